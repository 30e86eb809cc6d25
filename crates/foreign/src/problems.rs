//! The problems that can be named, each set up for an algorithm that Jeton has never seen.

use crate::codec::Codec;
use crate::detector::Detector;
use jeton_algorithms::election::{Election, Winner};
use jeton_algorithms::termination::{Termination, chatter::Chatter};
use jeton_algorithms::tree::{MinimumTree, SpanningTree};
use jeton_algorithms::{flow::FlowControl, mutex::MutualExclusion, order::Order};
use jeton_algorithms::{rendezvous::Rendezvous, replication::Replication};
use jeton_core::{Algorithm, AnyProblem, Ending, Entry, Error, Initiators, Knows};
use jeton_core::{Needs, Param, Parts, Problem, Program, Result, Scenario, Topology};

type Build = Box<dyn Fn(&Scenario) -> Result<Parts> + Send + Sync>;

/// A problem, with what an algorithm for it assumes unless it says otherwise.
#[derive(Clone, Copy)]
pub struct ProblemSpec {
    /// What users type.
    pub name: &'static str,
    /// The usual assumptions and ending, and the settings that say what is promised.
    pub entry: Entry,
    /// The problem in a scenario that [`System::new`](jeton_core::System::new) has completed.
    pub problem: fn(&Scenario) -> Result<AnyProblem>,
    program: fn(Entry, Build) -> Program,
    pub(crate) codec: Codec,
}

impl ProblemSpec {
    /// The problem called `name`.
    pub fn named(name: &str) -> Result<&'static Self> {
        let names = PROBLEMS.iter().map(|spec| spec.name);
        // "leader-election" is spelt more like "replication" than like "election".
        let within = names.clone().find(|known| name.contains(known));
        let likely = names.filter(|known| within.is_none_or(|within| within == *known));
        let found = PROBLEMS.iter().find(|spec| spec.name == name);
        found.ok_or_else(|| Error::unknown("problem", name, likely))
    }

    /// Whether its algorithms are layers that watch a computation.
    pub fn is_detection(&self) -> bool {
        self.name == Termination::NAME
    }

    /// A program for this problem, whose parts `build` makes from the scenario and the problem.
    pub fn program(
        &self,
        entry: Entry,
        build: impl Fn(&Scenario, AnyProblem) -> Result<Parts> + Send + Sync + 'static,
    ) -> Program {
        let problem = self.problem;
        (self.program)(entry, Box::new(move |scenario| build(scenario, problem(scenario)?)))
    }

    const fn new<P: Problem>(entry: Entry, problem: fn(&Scenario) -> Result<AnyProblem>) -> Self {
        Self { name: P::NAME, entry, problem, program: Program::new::<P>, codec: Codec::of::<P>() }
    }
}

/// Nodes need not halt unless they promise to.
const ONE_SHOT: Entry = Entry { ending: Ending::FallsSilent, ..Entry::BLANK };

/// Requests and indications call nodes by rank.
const fn service(topology: Topology, example: &'static str) -> Entry {
    let (initiators, knows) = (Initiators::None, Knows::RANK.union(Knows::SIZE));
    Entry { needs: Needs { topology, initiators, knows, ..Needs::NOTHING }, example, ..ONE_SHOT }
}

/// Every problem that an algorithm in another language can solve.
pub const PROBLEMS: &[ProblemSpec] = &[
    ProblemSpec::new::<Election>(
        Entry { params: &[Param::new("winner", "any", WINNER)], ..ONE_SHOT },
        election,
    ),
    ProblemSpec::new::<SpanningTree>(
        Entry { needs: Needs { initiators: Initiators::One, ..Needs::NOTHING }, ..ONE_SHOT },
        |_| Ok(AnyProblem::new(SpanningTree)),
    ),
    ProblemSpec::new::<MinimumTree>(
        Entry {
            needs: Needs { knows: Knows::WEIGHTS.union(Knows::NEIGHBOURS), ..Needs::NOTHING },
            ..ONE_SHOT
        },
        |_| Ok(AnyProblem::new(MinimumTree::default())),
    ),
    ProblemSpec::new::<MutualExclusion>(service(Topology::Any, "complete:3"), |scenario| {
        MutualExclusion::new(scenario).map(AnyProblem::new)
    }),
    ProblemSpec::new::<FlowControl>(service(Topology::Star, "star:3"), |scenario| {
        FlowControl::new(scenario).map(AnyProblem::new)
    }),
    ProblemSpec::new::<Rendezvous>(service(Topology::Complete, "complete:3"), |scenario| {
        Rendezvous::new(scenario).map(AnyProblem::new)
    }),
    ProblemSpec::new::<Order>(
        Entry {
            params: &[Param::new("order", "causal", "the order promised: fifo or causal")],
            ..service(Topology::Complete, "complete:3")
        },
        |scenario| Order::new(scenario).map(AnyProblem::new),
    ),
    ProblemSpec::new::<Replication>(service(Topology::Any, "complete:3"), |scenario| {
        Replication::new(scenario).map(AnyProblem::new)
    }),
    ProblemSpec::new::<Termination>(
        Entry {
            needs: Needs { initiators: Initiators::One, ..Needs::NOTHING },
            params: <Chatter as Algorithm>::ENTRY.params,
            example: "path:2",
            ..ONE_SHOT
        },
        |_| Ok(Detector::problem()),
    ),
];

const WINNER: &str = "who must win: any, largest, smallest, largest-starter or smallest-starter";

fn election(scenario: &Scenario) -> Result<AnyProblem> {
    let winners = [
        ("any", Winner::Any),
        ("largest", Winner::Largest),
        ("smallest", Winner::Smallest),
        ("largest-starter", Winner::LargestStarter),
        ("smallest-starter", Winner::SmallestStarter),
    ];
    let name = scenario.params.get("winner").map_or("any", String::as_str);
    Ok(AnyProblem::new(Election { winner: pick("winner", name, &winners)? }))
}

/// The one of `choices` that is called `name`.
pub(crate) fn pick<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(known, _)| *known == name).map(|&(_, value)| value);
    found.ok_or_else(|| Error::unknown(what, name, choices.iter().map(|(known, _)| *known)))
}
