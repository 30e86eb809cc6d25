//! A node whose handlers are one closure, and a problem with one property of each kind.

use jeton_core::{
    Call, Context, Debts, Ending, Entry, Input, Interest, Judged, Knows, Needs, Node,
};
use jeton_core::{Formula, temporal::Form};
use jeton_core::{Network, Observation, Params, Parts, Place, Port, Problem, Program, Property};
use jeton_core::{Result, Rounds, Scenario, System, Timer, Timing, View};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

pub const DONE: Property = Property::new("eventually done", "Certain nodes are done in the end.");
pub const EXCLUSION: Property = Property::safety("exclusion", "No two nodes are inside.");

pub const INVARIANT: Property = Property::safety("invariant", "");
pub const TIMERS: [Timer; 2] = [Timer::named("t"), Timer::on_silence("s", Port::new(0))];

pub type Ctx<'a> = dyn Context<Toy> + 'a;
type Handler = dyn Fn(&mut u32, Input<Toy>, &mut Ctx) + Send + Sync;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Toy(pub u32);

#[derive(Clone)]
pub struct Rules(Arc<Handler>);

impl Params for Rules {
    fn read(_: &Scenario) -> Result<Self> {
        jeton_core::refuse!("a toy's rules come with its program")
    }
}

impl Toy {
    fn handle(&mut self, input: Input<Self>, ctx: &mut Ctx) {
        ctx.params().0.clone()(&mut self.0, input, ctx);
    }
}

impl Node for Toy {
    type Problem = Game;
    type Message = u32;
    type Params = Rules;

    fn new(_: &Place, _: &Rules) -> Self {
        Toy(0)
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.handle(Input::Start, ctx);
    }

    fn receive(&mut self, port: Port, message: u32, ctx: &mut impl Context<Self>) {
        self.handle(Input::Receive(port, message), ctx);
    }

    fn request(&mut self, request: Ask, ctx: &mut impl Context<Self>) {
        self.handle(Input::Request(request), ctx);
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        self.handle(Input::Timer(timer), ctx);
    }

    jeton_core::pass_on_handlers!(Self::handle);

    fn round(&mut self, _: u64, inbox: &[(Port, u32)], ctx: &mut impl Context<Self>) {
        inbox.iter().for_each(|&(port, message)| self.handle(Input::Receive(port, message), ctx));
        self.handle(Input::Round, ctx);
    }

    /// Only the lowest byte is durable.
    fn save(&mut self, _: &Place, _: &Rules) -> Option<Vec<u8>> {
        Some(vec![self.0 as u8])
    }

    fn load(&mut self, saved: &[u8], _: &Place, _: &Rules) -> Result<()> {
        self.0 = saved[0].into();
        Ok(())
    }
}

pub fn send(ctx: &mut Ctx, rank: usize, message: u32) {
    ctx.send(ctx.port_to(rank).expect("a neighbour"), message);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sign {
    Done,
    Undone,
    Enter,
    Leave,
    /// The node's state, for a test to collect.
    Is(u32),
    /// It has set this one of the [`TIMERS`].
    Set(usize),
    /// Its choice is a coin.
    Coin,
    /// It fails an assumption.
    Unmet,
}

/// The application may open, and must then close.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ask {
    Open,
    Close,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Score {
    is_done: bool,
    pub is_open: bool,
    pub opened: u32,
    state: u32,
}

/// The records of each state whose debts were asked for.
pub type Seen = Arc<Mutex<BTreeSet<Vec<Score>>>>;

#[derive(Clone, Default)]
pub struct Game {
    /// The nodes that must be done.
    pub finishers: Vec<usize>,
    pub seen: Seen,
    /// What it says of its interest in leaving, if not the truth.
    pub understates: Option<Interest>,
}

impl Problem for Game {
    const NAME: &'static str = "game";
    type Request = Ask;
    type Indication = Sign;
    type Record = Score;
    type Monitor = Option<usize>;

    fn properties(&self) -> Vec<Property> {
        vec![DONE, EXCLUSION]
    }

    fn note(&self, place: &Place, seen: Observation<Self>, score: &mut Score) -> Judged {
        match seen {
            Observation::Indicated(Sign::Done) => score.is_done = true,
            Observation::Indicated(Sign::Undone) => score.is_done = false,
            Observation::Indicated(&Sign::Is(state)) => score.state = state,
            Observation::Requested(Ask::Open) => {
                score.is_open = true;
                score.opened += u32::from(place.scenario().requests.is_some());
            }
            Observation::Requested(Ask::Close) => score.is_open = false,
            _ => {}
        }
        Ok(())
    }

    fn watch(&self, place: &Place, seen: Observation<Self>, inside: &mut Option<usize>) -> Judged {
        let node = place.position();
        match seen {
            Observation::Indicated(Sign::Enter)
                if inside.replace(node).is_some_and(|was| was != node) =>
            {
                return Err(EXCLUSION.broken("two are inside"));
            }
            Observation::Indicated(Sign::Leave) if *inside == Some(node) => *inside = None,
            _ => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Indicated(Sign::Enter) => Interest::MayHasten,
            Observation::Indicated(Sign::Leave) => self.understates.unwrap_or(Interest::Ordered),
            _ => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let scores = (0..view.scenario.nodes()).map(|node| view.record(node).clone()).collect();
        self.seen.lock().unwrap().insert(scores);
        for (node, score) in view.survivors() {
            if self.finishers.contains(&node) && !score.is_done {
                debts.owe(DONE, node, || format!("{node} is never done"));
            }
        }
    }

    /// It leaves the number of requests to the engine.
    fn calls(&self, _: &Place, score: &Score) -> Vec<Call<Ask>> {
        vec![Call {
            request: if score.is_open { Ask::Close } else { Ask::Open },
            due: score.is_open,
        }]
    }
}

/// All nodes linked and starting, with no application.
pub fn scenario(nodes: usize) -> Scenario {
    let mut scenario = Scenario::new(Network::complete(nodes));
    scenario.requests = Some(0);
    scenario
}

pub fn system(
    scenario: Scenario,
    (game, ending): (Game, Ending),
    rules: impl Fn(&mut u32, Input<Toy>, &mut Ctx) + Send + Sync + 'static,
) -> System {
    declared(scenario, (game, Entry { ending, ..Entry::BLANK }), rules)
}

pub fn declared(
    scenario: Scenario,
    (game, entry): (Game, Entry),
    rules: impl Fn(&mut u32, Input<Toy>, &mut Ctx) + Send + Sync + 'static,
) -> System {
    let needs = Needs { knows: Knows::RANK, ..Needs::NOTHING };
    let (entry, rules) = (Entry { name: "toy", needs, ..entry }, Rules(Arc::new(rules)));
    let parts =
        if entry.timing == Timing::Rounds { Parts::new::<Rounds<Toy>> } else { Parts::new::<Toy> };
    let build = move |_: &Scenario| Ok(parts(rules.clone(), game.clone()));
    System::new(&Program::new::<Game>(entry, build), scenario).unwrap()
}

/// Saves `schedule`, replays the trace, and returns the first property that the replay breaks.
pub fn replayed(schedule: &jeton_check::Schedule) -> String {
    let mut trace = Vec::new();
    schedule.write_trace("a test", &mut trace).unwrap();
    let (header, lines) = jeton_core::trace::Reader::new(&trace[..]).unwrap();
    let run = jeton_core::trace::replay(&schedule.system, header.conditions, lines).unwrap();
    assert_eq!(run.finish, schedule.run().unwrap().finish);
    run.finish.violations()[0].property.to_string()
}

/// `system` with one invariant, which is given the nodes' states and how many messages are in transit.
pub fn with_invariant(system: &System, holds: fn(&[u32], usize) -> bool) -> System {
    let program = Program::clone(&system.program).with_formulas(move |_| {
        Ok(vec![Formula::new((INVARIANT.name, ""), Form::Always, move |state, _| {
            let nodes: Vec<u32> =
                (0..state.scenario.nodes()).map(|it| state.node(it).get::<Toy>().0).collect();
            Ok(if holds(&nodes, state.in_transit().len()) { Ok(()) } else { Err(String::new()) })
        })])
    });
    System::new(&program, Scenario::clone(&system.scenario)).unwrap()
}
