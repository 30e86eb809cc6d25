//! The problem: from any first state, one token circulates in the end.
//!
//! A state is legitimate if every living node has taken a step and exactly one message is on its
//! way to one. Convergence and closure together say that it is legitimate from some point on. Each
//! fault makes a new first state.

use crate::application::{blame, outcome, positive_param};
use jeton_core::{Activity, Debts, Judged, NoRequest, Observation, Outcome, Param};
use jeton_core::{Place, Problem, Property, Result, Scenario, View};
use serde::Serialize;

/// It becomes legitimate.
pub const CONVERGENCE: Property = Property::new(
    "convergence",
    "In the end every node has taken a step, and exactly one message is in transit.",
);
/// It stays so.
pub const CLOSURE: Property =
    Property::safety("closure", "From then on, only a fault adds a second message.");
/// It does not rest.
pub const CIRCULATION: Property =
    Property::new("circulation", "That message reaches every node again and again.");

/// Coming to circulate one token.
#[derive(Clone, Debug)]
pub struct Stabilisation {
    /// How many turns end a run, and how many of them are left since the last crash or restart.
    turns: u64,
    turns_left: u64,
    measured: Tokens,
    stabilised_at: Option<f64>,
}

/// The messages in transit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Tokens {
    /// By position.
    nodes: Vec<Receiver>,
    /// Among the living nodes, the messages on their way and the nodes that have taken no step.
    in_transit: u64,
    asleep: u64,
    was_legitimate: bool,
    /// The node whose receipt is awaited. The turn then passes to the next that lives.
    turn: usize,
    /// Flips when the turn passes from a lone node to itself, so that it too shows progress.
    is_odd_lap: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Receiver {
    coming: u32,
    is_awake: bool,
    is_dead: bool,
}

impl Receiver {
    /// What it adds to the messages in transit, and to the nodes asleep.
    fn counts(self) -> (u64, u64) {
        if self.is_dead { (0, 0) } else { (self.coming.into(), (!self.is_awake).into()) }
    }
}

impl Tokens {
    fn new(nodes: usize) -> Self {
        Self { nodes: vec![Receiver::default(); nodes], asleep: nodes as u64, ..Self::default() }
    }

    fn is_legitimate(&self) -> bool {
        self.asleep == 0 && self.in_transit == 1
    }

    #[inline]
    fn update(&mut self, node: usize, change: impl FnOnce(&mut Receiver)) {
        let before = self.nodes[node].counts();
        change(&mut self.nodes[node]);
        let after = self.nodes[node].counts();
        self.in_transit = self.in_transit + after.0 - before.0;
        self.asleep = self.asleep + after.1 - before.1;
    }

    fn pass_turn(&mut self) {
        let mut later = (1..=self.nodes.len()).map(|ahead| (self.turn + ahead) % self.nodes.len());
        let next = later.find(|&node| !self.nodes[node].is_dead).unwrap_or(self.turn);
        self.is_odd_lap ^= std::mem::replace(&mut self.turn, next) == next;
    }

    /// A number that changes whenever the turn passes.
    fn progress(&self) -> usize {
        2 * self.turn + usize::from(self.is_odd_lap)
    }

    fn follow(&mut self, place: &Place, activity: Activity) {
        let me = place.position();
        match activity {
            Activity::Sent(port) => {
                let to = place.scenario().network.far_end(me, port).node as usize;
                self.update(to, |node| node.coming += 1);
            }
            // These begin a step, so the state just before them is one between two steps.
            Activity::Started | Activity::TimerFired => {
                self.was_legitimate |= self.is_legitimate();
                self.update(me, |node| node.is_awake = true);
            }
            Activity::Delivered(_) => {
                // Under a layer, a message that was doubled shows only when its copy arrives.
                let is_counted = self.nodes[me].coming > 0;
                self.was_legitimate = is_counted && (self.was_legitimate || self.is_legitimate());
                self.update(me, |node| {
                    (node.is_awake, node.coming) = (true, node.coming.saturating_sub(1))
                });
                if self.was_legitimate && self.turn == me {
                    self.pass_turn();
                }
            }
            Activity::Lost(_) => self.upset(me, |node| node.coming = node.coming.saturating_sub(1)),
            Activity::Doubled(_) => self.upset(me, |node| node.coming += 1),
            Activity::Crashed => self.upset(me, |node| node.is_dead = true),
            Activity::Restarted => {
                self.upset(me, |node| (node.is_dead, node.is_awake) = (false, false))
            }
            Activity::TimerSet | Activity::TimerCancelled | Activity::Halted => {}
        }
    }

    /// A fault befalls `node`.
    fn upset(&mut self, node: usize, change: impl FnOnce(&mut Receiver)) {
        self.update(node, change);
        self.was_legitimate = false;
        if self.nodes[self.turn].is_dead {
            self.pass_turn();
        }
    }
}

impl Stabilisation {
    /// The problem in `scenario`.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        let laps = positive_param(scenario, "laps")?.unwrap_or(1) as u64;
        let turns = laps.saturating_mul(scenario.nodes() as u64);
        let measured = Tokens::new(scenario.nodes());
        Ok(Self { turns, turns_left: turns, measured, stabilised_at: None })
    }
}

impl Problem for Stabilisation {
    const NAME: &'static str = "self-stabilisation";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    const PARAMS: &'static [Param] =
        &[Param::new("laps", "3", "how many laps of a single token end a run")];
    type Request = NoRequest;
    type Indication = NoRequest;
    type Record = ();
    type Monitor = Tokens;

    fn properties(&self) -> Vec<Property> {
        vec![CONVERGENCE, CLOSURE, CIRCULATION]
    }

    fn new_monitor(&self, scenario: &Scenario) -> Tokens {
        Tokens::new(scenario.nodes())
    }

    fn note(&self, _: &Place, _: Observation<Self>, _: &mut ()) -> Judged {
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, tokens: &mut Tokens) -> Judged {
        let Observation::Did(activity) = seen else { return Ok(()) };
        tokens.follow(place, activity);
        if matches!(activity, Activity::Sent(_)) && tokens.was_legitimate && tokens.in_transit > 1 {
            return blame(place, CLOSURE, "adds a message to the only one in transit");
        }
        Ok(())
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let (ids, tokens) = (&view.scenario.ids, view.monitor);
        if view.survivors().next().is_none() {
            return;
        }
        if !tokens.is_legitimate() {
            let asleep = || tokens.nodes.iter().position(|node| !node.is_awake && !node.is_dead);
            debts.owe(CONVERGENCE, 0, || match (tokens.in_transit, asleep()) {
                (0, _) => "no message is left".to_owned(),
                (_, Some(node)) => format!("node {} never takes a step", ids[node]),
                (count, None) => format!("{count} messages stay in transit"),
            });
        }
        if tokens.in_transit == 0 || tokens.is_legitimate() && !self.is_served() {
            debts.owe(CIRCULATION, tokens.progress(), || {
                format!("the token never reaches node {}", ids[tokens.turn])
            });
        }
    }

    fn outcome(&self, _: &View<Self>) -> Outcome {
        // In a run without a clock, every time is 0.
        outcome([("stabilised_by", self.stabilised_at.filter(|&time| time > 0.0).into())])
    }

    #[inline]
    fn measure(&mut self, time: f64, place: &Place, seen: Observation<Self>) {
        let Observation::Did(activity) = seen else { return };
        let progress = self.measured.progress();
        self.measured.follow(place, activity);
        self.turns_left = match activity {
            Activity::Crashed | Activity::Restarted => self.turns,
            _ => self.turns_left.saturating_sub((progress != self.measured.progress()).into()),
        };
        self.stabilised_at =
            self.measured.was_legitimate.then(|| self.stabilised_at.unwrap_or(time));
    }

    fn is_served(&self) -> bool {
        self.turns_left == 0 && self.measured.was_legitimate
    }
}
