//! Every property of every problem has a wrong algorithm that a check with no options refutes.

use crate::jeton_in;
use jeton::algorithms::both::Either;
use jeton::algorithms::clock::{LamportClock, VectorClock};
use jeton::algorithms::commit::{Abort, Vote, two_phase::TwoPhaseCommit};
use jeton::algorithms::election::{Elected, Won, bully::Bully, itai_rodeh::ItaiRodeh};
use jeton::algorithms::errata::{Flaw, Flawed};
use jeton::algorithms::reduction::{Learnt, flood::Flood};
use jeton::algorithms::stabilisation::dijkstra::{self, DijkstraRing};
use jeton::algorithms::termination::{Reached, bellman_ford::BellmanFord};
use jeton::algorithms::tree::{Joined, extinction::Extinction};
use jeton::property::ALL_HALT;
use jeton::{Algorithm, AnyNode, Catalogue, Context, Entry, Layer, Port, PortSet, Problem};
use jeton::{Stack, Workbench, Wrapped};
use serde::Serialize;
use std::collections::BTreeSet;
use std::{fs, marker::PhantomData, path::Path};

/// A shipped exercise, with the example that solves it and a network to check that on.
struct Exercise {
    name: &'static str,
    solution: &'static str,
    network: &'static str,
    /// A property, some text of the solution, and what to put there to break that property.
    faults: &'static [[&'static str; 3]],
}

const JOIN: &str = "ctx.joined(self.parent, self.children)";
const ELECT: &str = "ctx.elected(leader)";
const EARLIER: &str = "(self.stamp, ctx.rank) < (stamp, rank)";
const DELIVER: &str = "ctx.deliver(sender, item)";
const TELL: &str = "self.tell(other, caller, item, ctx)";
const NEWEST_FIRST: &str = "self.early.append((ctx.neighbour_rank(port), message[1]))
        ctx.set_timer('flush', 1)

    def timer(self, name, ctx):
        while self.early:
            ctx.deliver(*self.early.pop())

    def unused(self):
        self.early = sorted(";

const EXERCISES: &[Exercise] = &[
    Exercise {
        name: "election",
        solution: "chang_roberts",
        network: "ring:3",
        faults: &[
            ["exactly one leader", ELECT, "ctx.elected(leader); ctx.elected(ctx.id)"],
            ["the right leader", "candidate > ctx.id", "candidate < ctx.id"],
            ["known to all", ELECT, "if leader == ctx.id: ctx.elected(leader)"],
        ],
    },
    Exercise {
        name: "spanning-tree",
        solution: "echo",
        network: "ring:3",
        faults: &[
            ["one spanning tree", JOIN, "ctx.joined(None, [])"],
            ["both ends agree", "self.children.add(port)", "pass"],
            ["every node joins", JOIN, "pass"],
        ],
    },
    Exercise {
        name: "minimum-tree",
        solution: "ghs",
        network: "ring:3",
        faults: &[
            ["one spanning tree", "joined(parent, children)", "joined(None, [])"],
            ["both ends agree", "joined(parent, children)", "joined(parent, [])"],
            ["every node joins", "ctx.joined(parent, children)", "pass"],
            ["the minimum tree", "return ctx.weight(port)", "return -ctx.weight(port)"],
        ],
    },
    Exercise {
        name: "mutual-exclusion",
        solution: "ricart_agrawala",
        network: "complete:3",
        faults: &[
            ["at most one inside", EARLIER, "self.stamp < stamp"],
            ["enters only on request", "= None, set()", "= None, set(); ctx.enter()"],
            ["every request is served", EARLIER, "self.stamp <= stamp"],
        ],
    },
    Exercise {
        name: "flow-control",
        solution: "static_credits",
        network: "star:2",
        faults: &[
            ["no overflow", "// (ctx.n - 1)", "+ 1"],
            ["no item is repeated", "(port, message[1])", "(port, 0)"],
            ["items in order", "popleft()", "pop()"],
            ["no producer starves", "self.credits += 1", "pass"],
        ],
    },
    Exercise {
        name: "rendezvous",
        solution: "matchmaker",
        network: "complete:3",
        faults: &[
            ["meetings match", TELL, "self.tell(other, caller, offered, ctx)"],
            ["both partners meet", TELL, "pass"],
            ["some meeting takes place", "self.calls[caller] = (partners, item)", "pass"],
        ],
    },
    Exercise {
        name: "order",
        solution: "causal_matrix",
        network: "complete:3",
        faults: &[
            [
                "delivered at most once",
                DELIVER,
                "ctx.deliver(sender, item); ctx.deliver(sender, item)",
            ],
            ["delivered exactly once", DELIVER, "pass"],
            ["FIFO order", "self.early = sorted(", NEWEST_FIRST],
            ["causal order", "self.sent = [list(", "_ = [list("],
        ],
    },
    Exercise {
        name: "replication",
        solution: "sequencer",
        network: "complete:3",
        faults: &[
            ["replicas agree", "(\"Update\", ctx.rank, update)", "(\"Update\", ctx.rank, 0)"],
            ["every update is applied", "ctx.send_all(message)", "pass"],
        ],
    },
    Exercise {
        name: "termination",
        solution: "dijkstra_scholten",
        network: "path:2",
        faults: &[
            ["never announced early", "self.active or ", ""],
            ["announced in the end", "ctx.terminated()", "pass"],
            ["basic algorithm undisturbed", "ctx.work(work)", "ctx.work(work); ctx.work(work)"],
            ["basic messages arrive", "ctx.work(work)", "pass"],
        ],
    },
    Exercise {
        name: "consensus",
        solution: "floodset",
        network: "complete:3 --crashes 1",
        faults: &[
            ["agreement", "number < ctx.n", "number < 1"],
            ["validity", "ctx.decide(self.least)", "ctx.decide(1)"],
            ["termination", "ctx.decide(self.least)", "pass"],
        ],
    },
    Exercise {
        name: "atomic-commit",
        solution: "central_commit",
        network: "complete:3 --restarts 1",
        faults: &[
            ["agreement", "durable = [\"decision\"]", ""],
            ["validity", "len(self.ready) == ctx.n", "len(self.ready) > 1"],
            ["termination", "ctx.send(port, self.decision)", "pass"],
        ],
    },
    Exercise {
        name: "reliable-broadcast",
        solution: "uniform_broadcast",
        network: "complete:3 --crashes 1",
        faults: &[
            ["integrity", "== ctx.n // 2", ">= ctx.n // 2"],
            ["validity", "ctx.deliver(*item)", "pass"],
            ["agreement", "ctx.deliver(*item)", "ctx.rank or ctx.deliver(*item)"],
            ["uniform agreement", "== ctx.n // 2 + 1", "== 1"],
        ],
    },
    Exercise {
        name: "register",
        solution: "abd",
        network: "complete:3 --param operations=one-writer",
        faults: &[
            ["linearizable", "self.replies <= ctx.n // 2", "False"],
            ["operations return", "ctx.written()", "pass"],
        ],
    },
    Exercise {
        name: "replicated-log",
        solution: "whole_log_raft",
        network: "complete:3 --param terms=2 --param entries=2 --initiators 1,2",
        faults: &[
            [
                "same order",
                "self.log[self.committed - 1][1]",
                "self.log[self.committed - 1][1] + 9 * (self.role != 'leader')",
            ],
            ["only submitted commands", "(self.term, command)", "(self.term, 9)"],
            ["no gaps", "ctx.committed(self.committed,", "ctx.committed(self.committed + 1,"],
            ["one leader a term", " and not self.has_voted", ""],
        ],
    },
    Exercise {
        name: "snapshot",
        solution: "chandy_lamport",
        network: "path:2",
        faults: &[
            ["no orphan", "ctx.send_all(\"Marker\")", "pass"],
            ["links recorded exactly", "+= self.has_recorded", "+= 1"],
            ["recording ends", "ctx.recorded_link(port, self.crossing[port])", "pass"],
        ],
    },
    Exercise {
        name: "self-stabilisation",
        solution: "dijkstra_ring",
        network: "ring:3",
        faults: &[
            ["convergence", "(self.value + 1) % ctx.n", "(self.value + 1) % 2"],
            ["closure", "% ctx.n\n", "% ctx.n; self.value or ctx.send(NEXT, 0)\n"],
            [
                "circulation",
                "return\n        ctx.send(NEXT,",
                "return\n        ctx.send(ctx.own_port if ctx.rank == 0 else NEXT,",
            ],
        ],
    },
    Exercise {
        name: "repeated-election",
        solution: "bully",
        network: "complete:3 --initiators any",
        faults: &[
            ["one leader at a time", "\"Answer\", 3", "\"Answer\", 1"],
            ["all name one leader", "ctx.elected(ctx.neighbour_id(port))", "pass"],
            ["none outranks the leader", "ctx.elected(", "(lambda _: ctx.elected(1))("],
        ],
    },
];

/// Mistakes that the smallest check misses: an exercise, some text of its solution, and what to put there.
const SUBTLE_FAULTS: &[[&str; 3]] = &[
    ["consensus", "number < ctx.n", "number < 2"],
    ["consensus", "number < ctx.n", "number < 3"],
    ["flow-control", "ctx.n) // (ctx.n - 1)", "ctx.n) // -(ctx.n - 1) * -1"],
    [
        "order",
        "zip(self.sent, stamp, strict=True)",
        "zip(self.sent, self.sent[:sender] + [stamp[sender]] + self.sent[sender + 1:])",
    ],
    ["register", "<= ctx.n // 2", "< ctx.n / 2"],
    ["reliable-broadcast", "== ctx.n // 2 + 1", "== 2"],
    [
        "register",
        "self.ask(\"Store\", ctx)",
        "self.ask(\"Store\", ctx) if self.writing else self.finish(self.latest[2], ctx)",
    ],
    [
        "register",
        "value\n        self.ask(\"Query\"",
        "value\n        self.latest = self.storing = (self.latest[0] + 1, ctx.rank, value); self.ask(\"Store\"",
    ],
    ["replicated-log", "reverse=True)[ctx.n // 2]", "reverse=True)[0]"],
    [
        "replicated-log",
        "ctx.set_timer(\"silence\", 6",
        "ctx.rank == ctx.n - 1 and ctx.set_timer(\"silence\", 6",
    ],
    ["replicated-log", ", \"log\"]", "]"],
    ["replicated-log", " and body >= recency(self.log)", ""],
];

#[test]
fn exercises_fail_solutions_that_are_nearly_right() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    for [name, from, to] in SUBTLE_FAULTS {
        let solution = EXERCISES.iter().find(|it| it.name == *name).unwrap().solution;
        let right = fs::read_to_string(examples.join(format!("python/{solution}.py"))).unwrap();
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("wrong.py"), right.replace(from, to)).unwrap();
        fs::copy(examples.join(format!("exercises/{name}.toml")), folder.path().join("exercise"))
            .unwrap();
        let graded =
            &jeton_in(folder.path(), "grade exercise wrong.py --json").json()["submissions"][0];
        assert_eq!(graded["standing"], "failed", "{from}\n{graded}");
    }
}

#[test]
fn each_exercise_passes_its_solution_and_like_a_check_refutes_each_wrong_one() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let files = fs::read_dir(examples.join("exercises")).unwrap();
    let texts = files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok());
    assert_eq!(texts.filter(|text| text.contains("\nproblem = ")).count(), EXERCISES.len());
    for &Exercise { name, solution, network, faults } in EXERCISES {
        let (folder, path) = (tempfile::tempdir().unwrap(), format!("python/{solution}.py"));
        let spec = format!("{} {network}", examples.join(&path).display());
        let broken = BTreeSet::from_iter(faults.iter().map(|[property, ..]| *property));
        assert_eq!(properties(&Workbench::new(), &spec), broken, "{name}");
        let right = fs::read_to_string(examples.join(path)).unwrap();
        fs::write(folder.path().join("right.py"), &right).unwrap();
        let exercise = examples.join(format!("exercises/{name}.toml"));
        fs::copy(exercise, folder.path().join("exercise")).unwrap();
        let graded = jeton_in(folder.path(), "grade exercise right.py");
        assert_eq!(graded.code, 0, "{}{}", graded.stdout, graded.stderr);
        for [property, from, to] in faults {
            assert!(right.contains(from), "{from}");
            fs::write(folder.path().join("wrong.py"), right.replace(from, to)).unwrap();
            let checked = jeton_in(folder.path(), &format!("check wrong.py {network}")).stdout;
            assert!(checked.contains(&format!("VIOLATED  {property}:")), "{property}\n{checked}");
            let graded = jeton_in(folder.path(), "grade exercise wrong.py --json").json();
            let graded = &graded["submissions"][0];
            assert_eq!(graded["standing"], "failed", "{property}\n{graded}");
            assert!(graded["marks"].to_string().contains(&format!("{property}:")), "{graded}");
        }
    }
}

/// The properties that the problem judges in `jeton check WORDS`.
fn properties(workbench: &Workbench, words: &str) -> BTreeSet<&'static str> {
    let family = workbench.prepare_check(&words.parse().unwrap()).unwrap().family;
    let system = jeton::System::new(&family.program, family.scenarios[0].clone()).unwrap();
    let own = system.problem.properties().into_iter().filter(|property| *property != ALL_HALT);
    own.map(|property| property.name).collect()
}

/// Adds `wrong` to a workbench: the algorithm `$of`, whose initiators only indicate `$told`.
macro_rules! starting_with {
    ($of:ty, |$ctx:ident| $told:expr) => {
        |workbench| {
            let entry = Entry { name: "wrong", ..<$of>::ENTRY };
            workbench.variant::<$of>(entry, |node, input, $ctx| match input {
                jeton::Input::Start => $told.into_iter().for_each(|told| $ctx.indicate(told)),
                input => input.dispatch(node, $ctx),
            })
        }
    };
}

/// A clock that goes back to zero before each message.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Forgetful<L>(PhantomData<L>);

impl<L> Default for Forgetful<L> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<L: Layer<AnyNode, Params = ()>> Flaw for Forgetful<L> {
    type Right = L;
    const ENTRY: Entry = Entry { name: "forgetful", ..L::ENTRY };

    fn receive(
        &mut self,
        clock: &mut L,
        inner: &mut Wrapped<AnyNode>,
        port: Port,
        message: L::Message,
        ctx: &mut impl Context<Stack<L, AnyNode>>,
    ) {
        *clock = L::new(ctx, &());
        clock.receive(inner, port, message, ctx);
    }
}

type Register = fn(&mut Workbench);

const WRONG: &str = "wrong ring:3";
const PAIR: &str = "wrong complete:2";
const FORGETFUL: &str = "echo ring:3 --with forgetful";

/// The properties of the problems that have no exercise, and other ways to break some that have.
const OTHERS: &[(&str, &str, Register)] = &[
    ("the right value", WRONG, starting_with!(Flood, |ctx| [Learnt::Value(ctx.id() + 1)])),
    ("learnt by all", WRONG, starting_with!(Flood, |ctx| [Learnt::Value(ctx.id())])),
    ("no distance is too short", WRONG, starting_with!(BellmanFord, |ctx| [at(-1.0)])),
    ("shortest paths", WRONG, starting_with!(BellmanFord, |ctx| [at(0.0)])),
    (
        "the leader is the root",
        "wrong path:2 --initiators one",
        starting_with!(Extinction, |ctx| [
            Either::First(Elected(ctx.id())),
            Either::Second(Joined { parent: Some(Port::new(0)), children: PortSet::default() })
        ]),
    ),
    ("clock condition", FORGETFUL, |it| it.wrong_layer::<Flawed<Forgetful<LamportClock>>>()),
    ("strong clock condition", FORGETFUL, |it| it.wrong_layer::<Flawed<Forgetful<VectorClock>>>()),
    ("validity", PAIR, starting_with!(TwoPhaseCommit, |ctx| [Vote(true), Abort])),
    ("validity", PAIR, starting_with!(TwoPhaseCommit, |ctx| [Vote(true), Vote(false)])),
    ("at most one wins", WRONG, starting_with!(ItaiRodeh, |ctx| [Won])),
    ("some node wins", WRONG, starting_with!(ItaiRodeh, |ctx| [Won; 0])),
    ("all name one leader", PAIR, starting_with!(Bully, |ctx| [Elected(3)])),
];

#[test]
fn every_engine_stops_a_send_against_a_one_way_ring() {
    let mut workbench = Workbench::new();
    let register: Register = starting_with!(DijkstraRing, |ctx| {
        ctx.send(Port::PREVIOUS, dijkstra::Message::Value(0));
        []
    });
    register(&mut workbench);
    for words in [WRONG, "wrong ring:3 --with lamport-clock", "wrong ring:3 --with reliable"] {
        let found = workbench.check(&words.parse().unwrap()).unwrap().counterexample.unwrap();
        assert!(found.detail.contains("leads backwards"), "{words}: {}", found.detail);
        let report = workbench.run(&words.parse().unwrap()).unwrap();
        assert!(serde_json::to_string(&report).unwrap().contains("leads backwards"), "{words}");
    }
    for layer in ["reliable", "chandy-lamport", "safra"] {
        let words = format!("chang-roberts ring:5 --with {layer}");
        assert_eq!(workbench.run(&words.parse().unwrap()).unwrap().verdict, jeton::Verdict::Holds);
    }
}

fn at(distance: f64) -> Reached {
    Reached { distance: distance.into(), parent: None }
}

#[test]
fn a_check_refutes_each_other_wrong_algorithm() {
    for (property, words, register) in OTHERS {
        let mut workbench = Workbench::new();
        register(&mut workbench);
        let found = workbench.check(&words.parse().unwrap()).unwrap().counterexample;
        assert_eq!(found.as_ref().map(|found| &*found.property), Some(*property));
    }
}

#[test]
fn no_property_of_the_catalogue_is_left_out() {
    let workbench = Workbench::new();
    let entries = workbench.programs().iter().map(|program| &program.entry);
    let algorithms = entries.map(|entry| format!("{} {}", entry.name, entry.example));
    let layers = workbench.layers().map(|entry| format!("{} --with {}", entry.example, entry.name));
    let judged = algorithms.chain(layers).flat_map(|words| properties(&workbench, &words));
    let faults = EXERCISES.iter().flat_map(|exercise| exercise.faults);
    let refuted = faults.map(|fault| fault[0]).chain(OTHERS.iter().map(|other| other.0));
    assert_eq!(BTreeSet::from_iter(judged), BTreeSet::from_iter(refuted));
}

/// What `jeton COMMAND` prints of `wrong.py`, which is an example with these `edits`.
fn edited(solution: &str, edits: &[[&str; 2]], command: &str) -> String {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let mut text = fs::read_to_string(examples.join(format!("python/{solution}.py"))).unwrap();
    for [from, to] in edits {
        assert!(text.contains(from), "{from}");
        text = text.replace(from, to);
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("wrong.py"), text).unwrap();
    let exercise = "title = ''\nproblem = 'flow-control'\n[[check]]\non = 'star:3'";
    fs::write(folder.path().join("exercise"), exercise).unwrap();
    jeton_in(folder.path(), command).stdout
}

#[test]
fn a_problem_does_not_take_the_algorithms_word() {
    let stores_late = [
        ["// (ctx.n - 1)", "+ 9"],
        ["ctx.stored()", "pass"],
        ["ctx.item(", "ctx.stored(); ctx.item("],
    ];
    // The items wait in a list of the consumer's, which asks for an empty message to store each in.
    let fetches_nothing = [
        ["// (ctx.n - 1)", "+ 9; self.hidden = []"],
        ["self.hungry = True", "self.hungry = True; self.hidden and ctx.send(0, 'Fetch')"],
        [
            "        if isinstance(message, str):",
            "        if message == 'Fetch': ctx.send(0, 'Empty')
        elif message == 'Empty': self.buffer.append(self.hidden.pop(0)); ctx.stored()
        elif ctx.rank == 0:
            self.hungry and not self.hidden and ctx.send(0, 'Fetch')
            self.hidden.append((port, message[1]))
        elif isinstance(message, str):",
        ],
    ];
    let own_cells = [
        ["// (ctx.n - 1)", "+ 9"],
        ["\"flow-control\"", "'flow-control'; params = {'shares': 12}"],
    ];
    let closes = [
        ["ctx.apply(*message[1:])", "ctx.apply(*message[1:]); ctx._indicate('Closed')"],
        [
            "if ctx.rank == 0:\n            self.publish",
            "if update % 2:\n            pass\n        elif ctx.rank == 0:\n            self.publish",
        ],
    ];
    let halts = [["= None, set()", "= None, set(); ctx.halt()"]];
    let in_disguise =
        [[", self.offered))", ", self.offered + 500))"], ["message[1]))", "message[1] - 500))"]];
    // One message brings two items, and an empty one pays for the second.
    let in_bulk = [
        ["// (ctx.n - 1)", "+ 9; self.held = []"],
        [
            "ctx.send(ctx.port_to(0), (\"Item\", self.offered))",
            "self.held.append(self.offered)
            if len(self.held) == 2: ctx.send(0, self.held); ctx.send(0, [])",
        ],
        [
            "self.buffer.append((port, message[1]))",
            "self.late = message or self.late; self.buffer.append((port, self.late.pop(0)))",
        ],
    ];
    // Only the first producer's items are plain, and each of those comes twice.
    let half_disguised = [
        [
            "ctx.send(ctx.port_to(0), (\"Item\", self.offered))",
            "ctx.send(0, ('Item', self.offered + 500 * (ctx.rank - 1)))
            if ctx.rank == 1: ctx.send(0, ('Again', self.offered))",
        ],
        ["        else:\n", "        elif message[0] == 'Item':\n"],
        ["message[1]))", "message[1] - 500 * (ctx.neighbour_rank(port) - 1)))"],
    ];
    let unsure = "unjudged  no overflow";
    let cases: [(_, &[_], _, _); _] = [
        ("static_credits", &fetches_nothing, "check wrong.py star:2 --with fifo", "stored nothing"),
        ("static_credits", &fetches_nothing, "run wrong.py star:2 --requests 1", unsure),
        ("static_credits", &in_disguise, "check wrong.py star:2", unsure),
        ("static_credits", &half_disguised, "check wrong.py star:3 --requests 1", unsure),
        (
            "static_credits",
            &in_disguise,
            "sweep wrong.py star:2 --only no-overflow",
            "inconclusive",
        ),
        (
            "static_credits",
            &in_disguise,
            "search wrong.py star:2 --only no-overflow --tries 9",
            "inconclusive",
        ),
        ("static_credits", &in_disguise, "run wrong.py star:2 --with lamport-clock", unsure),
        (
            "static_credits",
            &in_bulk,
            "check wrong.py star:2 --requests 2 --except no-producer-starves",
            unsure,
        ),
        ("static_credits", &fetches_nothing, "check wrong.py star:2", "step that stored nothing"),
        (
            "floodset",
            &[["ctx.propose(ctx.id)", "ctx.propose(1)"]],
            "check wrong.py complete:2 --param proposals=ids",
            "not its id",
        ),
        (
            "central_commit",
            &[["is_able = ", "is_able = False and "]],
            "check wrong.py complete:2",
            "able to commit",
        ),
        ("static_credits", &stores_late, "check wrong.py star:3", "kept outside the buffer"),
        ("static_credits", &own_cells, "grade exercise wrong.py", "4 items in a buffer of 3"),
        ("sequencer", &closes, "check wrong.py complete:2 --requests 2", "nobody applies"),
        ("ricart_agrawala", &halts, "check wrong.py complete:1 --requests 2", "never enters"),
        ("ricart_agrawala", &halts, "run wrong.py complete:1 --param order=1,1", "never enters"),
    ];
    for (solution, edits, command, detail) in cases {
        let printed = edited(solution, edits, command);
        assert!(printed.contains(detail), "{command}\n{printed}");
    }
    for words in ["wrong.py star:3", "credit-ring complete:4", "static-credits star:3"] {
        let lossy = "--with reliable --channels unordered --loss 0.2";
        for options in ["--requests 1500 --param buffer=9", lossy] {
            let printed = edited("static_credits", &[], &format!("run {words} {options}"));
            let mut lines = printed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
            assert!(lines.any(|line| line.starts_with(&["ok", "no", "overflow"])), "{printed}");
        }
    }
}

#[test]
fn an_item_that_finds_the_buffer_full_may_be_sent_again() {
    let edits = [
        ["// (ctx.n - 1)", "* 0 + 1"],
        ["ctx.send(port, \"Credit\")", "pass"],
        ["ctx.stored()", "ctx.stored(); ctx.send(port, 'Credit')"],
        [
            "        else:\n",
            "        elif ctx.rank or self.buffer: ctx.send(port, message)\n        else:\n",
        ],
    ];
    let printed = edited("static_credits", &edits, "check wrong.py star:2 --param buffer=1");
    assert!(printed.contains("holds") && !printed.contains("VIOLATED"), "{printed}");
}

#[test]
fn an_exercise_fails_a_solution_that_dodges_its_difficulty() {
    let cases: [(_, _, &[_], _); _] = [
        (
            "replicated-log",
            "whole_log_raft",
            &[
                ["ctx.lead(self.term)", "ctx.lead(self.term); self.replicate(ctx)"],
                [" and self.log[held - 1][0] == self.term", ""],
            ],
            "same order: node",
        ),
        (
            "repeated-election",
            "bully",
            &[[
                "if not larger:",
                "if larger:\n            ctx.elected(max(map(ctx.neighbour_id, larger)))\n        elif True:",
            ]],
            "without ever leading",
        ),
        (
            "snapshot",
            "chandy_lamport",
            &[["ctx.send(port, (\"Work\", work))", "pass"]],
            "sends nothing there",
        ),
        (
            "snapshot",
            "chandy_lamport",
            &[
                ["ctx.set_timer(\"begin\", 1)", "self.record(ctx)"],
                ["+= self.has_recorded", "+= 0"],
            ],
            "links recorded exactly",
        ),
    ];
    for (name, solution, edits, detail) in cases {
        let exercise =
            format!("{}/../../examples/exercises/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        let printed = edited(solution, edits, &format!("grade {exercise} wrong.py --json"));
        assert!(printed.contains("failed") && printed.contains(detail), "{name}\n{printed}");
    }
}

#[test]
fn a_check_of_a_log_says_that_it_leaves_progress_unjudged() {
    let printed = edited("whole_log_raft", &[], "check wrong.py complete:2");
    assert!(
        printed.lines().any(|line| line.contains("unjudged") && line.contains("progress")),
        "{printed}"
    );
}
