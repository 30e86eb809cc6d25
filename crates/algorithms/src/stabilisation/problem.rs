//! The problem: from any first state, one token circulates in the end.
//!
//! A state is legitimate if every node has taken a step and exactly one message is in transit.
//! Convergence and closure together say that it is legitimate from some point on. The problem sees
//! sends and receipts, so a message that is lost still counts as in transit.

use crate::application::{id_at, outcome, positive_param};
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
    Property::safety("closure", "From then on, no second message is ever in transit.");
/// It does not rest.
pub const CIRCULATION: Property =
    Property::new("circulation", "That message reaches every node again and again.");

/// Coming to circulate one token.
#[derive(Clone, Debug)]
pub struct Stabilisation {
    /// How many more turns end a run.
    turns_left: u64,
    measured: Tokens,
    stabilised_at: Option<f64>,
}

/// The messages in transit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Tokens {
    /// By receiver, how many are on their way, and whether it has taken a step.
    nodes: Vec<(u32, bool)>,
    in_transit: u64,
    asleep: usize,
    was_legitimate: bool,
    /// The node whose receipt is awaited. The turn then passes to the next in the list.
    turn: usize,
}

impl Tokens {
    fn new(nodes: usize) -> Self {
        Self { nodes: vec![(0, false); nodes], asleep: nodes, ..Self::default() }
    }

    fn is_legitimate(&self) -> bool {
        self.asleep == 0 && self.in_transit == 1
    }

    fn follow(&mut self, place: &Place, activity: Activity) {
        let me = place.position();
        match activity {
            Activity::Sent(port) => {
                self.nodes[place.scenario().network.far_end(me, port).node as usize].0 += 1;
                self.in_transit += 1;
            }
            // These begin a step, so the state just before them is one between two steps.
            Activity::Started | Activity::Delivered(_) | Activity::TimerFired => {
                self.was_legitimate |= self.is_legitimate();
                let (coming, is_awake) = &mut self.nodes[me];
                self.asleep -= usize::from(!std::mem::replace(is_awake, true));
                if matches!(activity, Activity::Delivered(_)) && *coming > 0 {
                    (*coming, self.in_transit) = (*coming - 1, self.in_transit - 1);
                    if self.was_legitimate && self.turn % self.nodes.len() == me {
                        // Even a lone node's turn must change, to show progress.
                        self.turn = (self.turn + 1) % self.nodes.len().max(2);
                    }
                }
            }
            // A restart is a new first state.
            Activity::Restarted => {
                self.asleep += usize::from(std::mem::take(&mut self.nodes[me].1));
                self.was_legitimate = false;
            }
            _ => {}
        }
    }
}

impl Stabilisation {
    /// The problem in `scenario`.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        let laps = positive_param(scenario, "laps")?.unwrap_or(1) as u64;
        let turns_left = laps.saturating_mul(scenario.nodes() as u64);
        Ok(Self { turns_left, measured: Tokens::new(scenario.nodes()), stabilised_at: None })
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
            let id = id_at(place, place.position());
            return Err(
                CLOSURE.broken(format!("node {id} adds a message to the only one in transit"))
            );
        }
        Ok(())
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let (ids, tokens) = (&view.scenario.ids, view.monitor);
        if !tokens.is_legitimate() {
            debts.owe(CONVERGENCE, 0, || match tokens.nodes.iter().position(|node| !node.1) {
                Some(asleep) => format!("node {} never takes a step", ids[asleep]),
                None => format!("{} messages stay in transit", tokens.in_transit),
            });
        } else if !self.is_served() {
            let awaited = ids[tokens.turn % ids.len()];
            debts.owe(CIRCULATION, tokens.turn, || {
                format!("the token never reaches node {awaited}")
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
        let turn = self.measured.turn;
        self.measured.follow(place, activity);
        self.turns_left = self.turns_left.saturating_sub(u64::from(turn != self.measured.turn));
        self.stabilised_at =
            self.measured.was_legitimate.then(|| self.stabilised_at.unwrap_or(time));
    }

    fn is_served(&self) -> bool {
        self.turns_left == 0
    }
}
