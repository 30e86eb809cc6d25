//! The problems that can be named, each set up for an algorithm that Jeton has never seen.

use crate::application::Application;
use crate::codec::Codec;
use crate::node::Instance;
use crate::observer::{Detecting, Observer, Purpose, Recording};
use crate::properties::Properties;
use jeton_algorithms::election::{AnonymousElection, Election, RepeatedElection};
use jeton_algorithms::reduction::{Broadcast, Extremum, Query};
use jeton_algorithms::termination::{ShortestPaths, chatter::Chatter};
use jeton_algorithms::tree::{MinimumTree, SpanningTree};
use jeton_algorithms::{broadcast, log::ReplicatedLog, register::Register};
use jeton_algorithms::{commit::AtomicCommit, consensus::Consensus, stabilisation::Stabilisation};
use jeton_algorithms::{flow::FlowControl, mutex::MutualExclusion, order::Order};
use jeton_algorithms::{rendezvous::Rendezvous, replication::Replication};
use jeton_core::{Algorithm, AnyProblem, Ending, Entry, Error, Initiators, Knows};
use jeton_core::{Json, NoProblem, refuse};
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
    /// What each node must do, in Python's terms.
    pub duty: &'static str,
    /// The Python handler of each request, with its typed arguments between `self` and `ctx`.
    pub handlers: &'static [(&'static str, &'static [&'static str])],
    program: fn(Entry, Build) -> Program,
    pub(crate) codec: Codec,
    /// If its algorithms are layers that observe a computation, what builds them.
    pub(crate) observer: Option<fn(Instance, &Scenario) -> Result<Parts>>,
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

    /// The problem called `name` or, without one, what `files` of properties leave or define.
    pub fn of(name: Option<&str>, files: &[Properties]) -> Result<&'static Self> {
        const NONE: ProblemSpec = ProblemSpec::usual::<NoProblem>(ONE_SHOT);
        // `program_with` replaces the problem by the one that the file defines.
        const REQUESTS: ProblemSpec =
            ProblemSpec::new::<Application>(service(Topology::Any, "complete:3"), NONE.problem);
        let mut defining = files.iter().filter(|file| file.application().is_some());
        match (name, defining.next(), defining.next()) {
            (None, None, _) => Ok(&NONE),
            (Some(name), None, _) => Self::named(name),
            (None, Some(_), None) => Ok(&REQUESTS),
            (Some(name), Some(file), _) => Err(file.cannot_drive(name)),
            (None, Some(first), Some(second)) => {
                refuse!(
                    "{} and {} both define requests; keep them in one",
                    first.path(),
                    second.path()
                )
            }
        }
    }

    /// [`program`](Self::program), with the properties and requests of these `files`.
    pub fn program_with(
        &self,
        entry: Entry,
        files: &[Properties],
        build: impl Fn(&Scenario, AnyProblem) -> Result<Parts> + Send + Sync + 'static,
    ) -> Program {
        let requests = files.iter().find_map(Properties::application).cloned();
        let program = self.program(entry, move |scenario, usual| match &requests {
            Some(requests) => {
                build(scenario, AnyProblem::new(Application::new(requests, scenario)))
            }
            None => build(scenario, usual),
        });
        files.iter().fold(program, |program, file| file.add_to(program))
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
        let (program, codec) = (Program::new::<P>, Codec::of::<P>());
        Self {
            name: P::NAME,
            entry,
            problem,
            duty: "",
            handlers: &[],
            program,
            codec,
            observer: None,
        }
    }

    const fn observing<P: Purpose>(usual: Entry) -> Self {
        let entry =
            Entry { params: <Chatter as Algorithm>::ENTRY.params, example: "path:2", ..usual };
        let observer = Some(Observer::<P>::parts as _);
        Self { observer, ..Self::new::<P::Problem>(entry, Observer::<P>::any_problem) }
    }

    const fn usual<P: Problem>(entry: Entry) -> Self {
        Self::new::<P>(entry, |scenario| P::SET_UP(scenario).map(AnyProblem::new))
    }

    const fn python(
        self,
        handlers: &'static [(&'static str, &'static [&'static str])],
        duty: &'static str,
    ) -> Self {
        Self { handlers, duty, ..self }
    }
}

/// For the Python shim: the names of the arguments of each problem's handlers. A class that names
/// no problem, under the empty name, handles the requests of `properties`.
pub(crate) fn handlers(properties: Option<&Properties>) -> Json {
    let untyped = |argument: &&'static str| argument.split(':').next();
    let of_problem = |spec: &ProblemSpec| -> Json {
        let each = spec.handlers.iter();
        each.map(|&(name, typed)| (name, typed.iter().map(untyped).collect::<Json>())).collect()
    };
    let stated = properties.and_then(Properties::application).into_iter().flat_map(|it| &it.stated);
    let own: Json = stated.map(|request| (&request.name, Json::Null)).collect();
    PROBLEMS.iter().map(|spec| (spec.name, of_problem(spec))).chain([("", own)]).collect()
}

/// Nodes need not halt unless they promise to.
const ONE_SHOT: Entry = Entry { ending: Ending::FallsSilent, ..Entry::BLANK };

/// Requests and indications call nodes by rank.
const fn service(topology: Topology, example: &'static str) -> Entry {
    let (initiators, knows) = (Initiators::None, Knows::RANK.union(Knows::SIZE));
    Entry { needs: Needs { topology, initiators, knows, ..Needs::NOTHING }, example, ..ONE_SHOT }
}

const fn from_one(knows: Knows) -> Entry {
    Entry { needs: Needs { initiators: Initiators::One, knows, ..Needs::NOTHING }, ..ONE_SHOT }
}

/// Every node starts, and can count a majority.
const PEERS: Entry = Entry {
    needs: Needs { initiators: Initiators::Any, ..service(Topology::Complete, "").needs },
    example: "complete:3",
    ..ONE_SHOT
};

const JOIN: &str = "call ctx.joined(parent, children) once, with ports; the root's parent is None";

/// Every problem that an algorithm in another language can solve.
pub const PROBLEMS: &[ProblemSpec] = &[
    ProblemSpec::new::<Election>(
        Entry { params: &[Param::new("winner", "any", WINNER)], ..ONE_SHOT },
        election,
    )
    .python(&[], "call ctx.elected(leader), with the same id as the others"),
    ProblemSpec::usual::<RepeatedElection>(ONE_SHOT).python(
        &[],
        "call ctx.elected(leader) with the largest living id, as often as that changes",
    ),
    ProblemSpec::usual::<AnonymousElection>(ONE_SHOT)
        .python(&[], "help to single out one node, which calls ctx.won()"),
    ProblemSpec::new::<Consensus>(Entry { params: &[PROPOSALS], ..PEERS }, |scenario| {
        let proposes_ids = match &*scenario.param::<String>(PROPOSALS.name)? {
            "any" => false,
            "ids" => true,
            other => return Err(Error::unknown(PROPOSALS.name, other, ["any", "ids"])),
        };
        Ok(AnyProblem::new(Consensus { proposes_ids, ..Consensus::default() }))
    })
    .python(&[], "call ctx.decide(value), with the one value that some node gave to ctx.propose"),
    ProblemSpec::new::<AtomicCommit>(Entry { params: &[AGAINST], ..PEERS }, |scenario| {
        Ok(AnyProblem::new(AtomicCommit { against: scenario.optional_param(AGAINST.name)? }))
    })
    .python(&[], "call ctx.vote(yes), and then ctx.commit() or ctx.abort() as all others do"),
    ProblemSpec::usual::<Stabilisation>(Entry {
        needs: Needs { knows: Knows::RANK.union(Knows::SIZE), ..Needs::NOTHING },
        ending: Ending::Forever,
        ..ONE_SHOT
    })
    .python(
        &[],
        "pass on the only message that is left, whatever state ctx.choose gives it in __init__",
    ),
    ProblemSpec::usual::<SpanningTree>(from_one(Knows::empty())).python(&[], JOIN),
    ProblemSpec::usual::<MinimumTree>(Entry {
        needs: Needs { knows: Knows::WEIGHTS.union(Knows::NEIGHBOURS), ..Needs::NOTHING },
        ..ONE_SHOT
    })
    .python(&[], JOIN),
    ProblemSpec::usual::<ShortestPaths>(from_one(Knows::WEIGHTS))
        .python(&[], "call ctx.reached(distance, parent) each time it finds a shorter path"),
    ProblemSpec::usual::<Broadcast>(from_one(Knows::empty()))
        .python(&[], "call ctx.learnt(value), with the initiator's id"),
    ProblemSpec::usual::<Extremum>(Entry { params: Query::PARAMS, ..from_one(Knows::empty()) })
        .python(&[], "call ctx.learnt(value), with the extremum that ctx.params asks for"),
    ProblemSpec::usual::<MutualExclusion>(service(Topology::Any, "complete:3")).python(
        &[("acquire", &[]), ("release", &[])],
        "answer acquire with ctx.enter(); release follows",
    ),
    ProblemSpec::usual::<FlowControl>(service(Topology::Star, "star:3")).python(
        &[("produce", &["item: int"]), ("consume", &[])],
        "answer produce with ctx.accepted(). The one of rank 0 calls ctx.stored() for\n\
         each item, and answers consume with ctx.item(producer, item)",
    ),
    ProblemSpec::usual::<Rendezvous>(service(Topology::Complete, "complete:3")).python(
        &[("meet", &["partners: list[int]", "item: int"])],
        "answer meet with ctx.met(partner, item). Nodes are named by rank",
    ),
    ProblemSpec::usual::<Order>(Entry {
        params: &[Param::new("order", "causal", "the order promised: fifo or causal")],
        ..service(Topology::Complete, "complete:3")
    })
    .python(
        &[("send", &["to: int", "item: int"])],
        "call ctx.deliver(sender, item) for each send to it. Nodes are named by rank",
    ),
    ProblemSpec::usual::<Replication>(service(Topology::Any, "complete:3")).python(
        &[("update", &["update: int"])],
        "call ctx.apply(author, update) for every node's update. Nodes are named by rank",
    ),
    ProblemSpec::usual::<broadcast::Broadcast>(Entry {
        params: &[broadcast::UNIFORM],
        ..service(Topology::Complete, "complete:3")
    })
    .python(
        &[("broadcast", &["item: int"])],
        "call ctx.deliver(sender, item) for every node's broadcast. Nodes are named by rank",
    ),
    ProblemSpec::usual::<Register>(service(Topology::Complete, "complete:3")).python(
        &[("read", &[]), ("write", &["value: int"])],
        "answer read with ctx.read(value), which is 0 at first, and write with ctx.written()",
    ),
    ProblemSpec::usual::<ReplicatedLog>(PEERS).python(
        &[("submit", &["command: int"])],
        "call ctx.committed(index, command) for each entry, from 1. Commands are\n\
         submitted to a node between its ctx.lead(term) and its ctx.follow()",
    ),
    ProblemSpec::observing::<Recording>(ONE_SHOT).python(
        &[("forward", &["port: int", "work: int"])],
        "send on what it is told to forward, and call ctx.work(work) when that arrives.\n\
         It calls ctx.recorded_state() once, and ctx.recorded_link(port, count) for each port",
    ),
    ProblemSpec::observing::<Detecting>(from_one(Knows::empty())).python(
        &[("forward", &["port: int", "work: int"]), ("rest", &[])],
        "send on what it is told to forward, call ctx.work(work) when that arrives,\n\
         and call ctx.terminated() once every node is at rest and no work is in transit",
    ),
];

const PROPOSALS: Param = Param::new(
    "proposals",
    "any",
    "what a node may propose: any value, or with ids only its own id",
);
const AGAINST: Param = Param::optional(
    "against",
    "how many nodes, from the last, must vote no while the others vote yes; by default each chooses",
);
const WINNER: &str = "who must win: any, largest, smallest, largest-starter or smallest-starter";

fn election(scenario: &Scenario) -> Result<AnyProblem> {
    let name = scenario.params.get("winner").map_or("any", String::as_str);
    Ok(AnyProblem::new(Election { winner: jeton_core::choice("winner", name)? }))
}
