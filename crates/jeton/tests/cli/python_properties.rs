//! Properties and requests that users state in Python.

use crate::python::{expect, with};
use crate::{jeton, jeton_in};
use std::fs;

/// Each node tells its neighbours once, and counts what it hears.
const COUNT: &str = r#"
from jeton import *
class Count(Node):
    def __init__(self, ctx):
        self.heard, self.log = 0, [2, 1]
    def start(self, ctx):
        ctx.send_all(("Hello", ctx.id))
    def receive(self, port, message, ctx):
        self.heard += 1
        ctx.output("heard", message[1])
    def is_done(self):
        return self.heard == 2
"#;

fn stating(decorator: &str, body: &str) -> String {
    let arguments = if decorator.starts_with("leads_to") { "world, rank" } else { "world" };
    format!("@{decorator}\ndef claim({arguments}):\n    {body}\n")
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

#[test]
fn each_form_and_each_fact_can_hold_and_can_fail() {
    let total = "sum(node.heard for node in world.nodes)";
    let first = "leads_to(lambda world, rank: world.nodes[rank].heard == 1)";
    // On a triangle six messages are sent, and each node hears two.
    for (decorator, right, wrong) in [
        ("always", "TOTAL <= 6", "TOTAL <= 5"),
        ("eventually", "TOTAL == 3", "world.nodes[0].heard > world.nodes[1].heard"),
        ("always_eventually", "TOTAL == 6", "TOTAL == 3"),
        ("eventually_always", "world.nodes[0].is_done()", "TOTAL < 6"),
        ("reachable", "world.nodes[0].heard - world.nodes[1].heard == 2", "TOTAL == 7"),
        (first, "world.nodes[rank].heard == 2", "world.nodes[rank].heard == 0"),
        ("always", "len(world.in_transit) + TOTAL <= 6", "len(world.in_transit) < 6"),
        (
            "always",
            "all(m == ('Hello', world.ids[a]) for a, b, m in world.in_transit)",
            "all(m == ('Hello', world.ids[b]) for a, b, m in world.in_transit)",
        ),
        (
            "eventually",
            "sorted(world.outputs('heard')[0]) == sorted(world.ids[r] for r in world.neighbours(0))",
            "world.outputs('heard')[0] == [world.ids[1], world.ids[2]]",
        ),
        (
            "reachable",
            "[rank for rank, _ in world.history('heard')] == [2, 0, 1, 2]",
            "[rank for rank, _ in world.history('heard')] == [2, 2, 2]",
        ),
        ("always", "world.alive == [0, 1, 2]", "vars(world.nodes[0]) == vars(world.nodes[1])"),
    ] {
        for (condition, code, words) in [(right, 0, "holds"), (wrong, 1, "VIOLATED  claim")] {
            let body = format!("return {}", condition.replace("TOTAL", total));
            let source = COUNT.to_owned() + &stating(decorator, &body);
            println!("{decorator}: {condition}");
            expect(&with(&source, "check a.py complete:3"), code, words);
        }
    }
}

#[test]
fn a_node_can_be_matched_copied_and_cached() {
    let top = "import copy, functools\n@functools.cache\ndef count(node): return node.heard\n";
    for body in [
        "return not isinstance(node, Count) or node.heard != MOST",
        "return node.__class__ is not Count or node.heard != MOST",
        "match node:\n        case Count(heard=MOST): return False\n    return True",
        "own = copy.copy(node); own.heard += 1; return own.heard <= MOST",
        "own = copy.deepcopy(node); own.log.sort(); return own.heard != MOST",
        "return world.nodes[1].log == [2, 1] and count(node) != MOST",
    ] {
        for (most, code, words) in [("3", 0, "holds"), ("2", 1, "VIOLATED  claim")] {
            let body = format!("node = world.nodes[0]\n    {}", body.replace("MOST", most));
            let source = [COUNT, top, &stating("always", &body)].concat();
            expect(&with(&source, "check a.py complete:3"), code, words);
        }
    }
    let claim = stating("always", "return not isinstance(world.nodes[0], Count)");
    let folder = folder_with(&[("a.py", COUNT), ("p.py", &format!("from a import *\n{claim}"))]);
    expect(&jeton_in(folder.path(), "check a.py path:2 --properties p.py"), 2, "a node's class");
}

#[test]
fn a_list_of_outputs_is_true_once_it_has_any() {
    let source = COUNT.replace("message[1]", "False");
    let source = source + &stating("eventually", "return world.outputs('heard')[0]");
    let ran = with(&source, "check a.py path:2");
    expect(&ran, 0, "holds");
    assert!(!ran.stdout.contains("note"), "{}", ran.stdout);
}

#[test]
fn a_property_of_an_output_that_nothing_makes_is_unjudged() {
    let reason = r#"it reads the output "herd", and found none; the nearest name is "heard""#;
    let count = COUNT.to_owned() + "    def unused(self, ctx): ctx.output('never', 1)\n";
    for (read, verdict) in [
        ("any(world.outputs('herd'))", "unjudged"),
        ("world.history('herd')", "unjudged"),
        ("any(world.outputs('never'))", "holds"),
        ("[it for it in world.history('heard') if it[1] < 0]", "holds"),
    ] {
        let claim = stating("always", &format!("return not {read}"));
        let (both, alone) = (count.clone() + &claim, format!("from jeton import *\n{claim}"));
        let folder = folder_with(&[("a.py", &count), ("both.py", &both), ("p.py", &alone)]);
        for words in ["check both.py path:2", "run a.py path:2 --properties p.py"] {
            let report = jeton_in(folder.path(), &format!("{words} --json")).json();
            assert_eq!(report["properties"][0]["verdict"], verdict, "{read}: {report}");
            assert_eq!(report["properties"][0]["reason"] == reason, verdict == "unjudged");
        }
    }
    let misspelt = count + &stating("eventually", "return any(world.outputs('herd'))");
    let folder = folder_with(&[("a.py", &misspelt)]);
    expect(&jeton_in(folder.path(), "check a.py path:2"), 1, r#"no node has output "herd""#);
}

#[test]
fn a_property_is_called_once_for_each_value_of_what_it_reads() {
    let source =
        COUNT.to_owned() + &stating("always", "print('called'); return world.nodes[0].heard < 9");
    for option in ["", "--no-reduction"] {
        let words = "check a.py complete:3 --threads 1 --channels unordered --json";
        let ran = with(&source, &format!("{words} {option}"));
        // Three nodes have each heard 0, 1 or 2 messages.
        assert_eq!(ran.stderr.matches("[claim] called").count(), 27);
        assert!(option.is_empty() || ran.json()["states"].as_u64().unwrap() > 27);
    }
}

#[test]
fn a_file_of_properties_judges_in_every_command_and_no_trace_runs_it() {
    let claim =
        stating("always", "assert world.nodes[0].heard < 2, 'one too many'\n    return True");
    let folder =
        folder_with(&[("a.py", COUNT), ("p.py", &format!("from jeton import *\n{claim}"))]);
    let run = |words: &str| jeton_in(folder.path(), words);
    expect(&run("check a.py complete:3"), 0, "only the general ones");
    for command in ["check", "run", "search", "sweep --runs 2", "cluster"] {
        if command != "cluster" || cfg!(target_os = "linux") {
            expect(
                &run(&format!("{command} a.py complete:3 --properties p.py")),
                1,
                "one too many",
            );
        }
    }
    expect(&run("check a.py complete:3 --properties p.py --except claim"), 0, "unjudged");
    expect(&run("check a.py complete:3 --properties p.py --only clam"), 2, "did you mean claim?");
    expect(&run("run a.py complete:3 --properties p.py --trace p.py"), 2, "p.py");

    expect(&run("check a.py complete:3 --properties p.py --trace t --html t.html"), 1, "claim");
    expect(&run("replay t --algorithm a.py"), 2, "only if you name it with --properties");
    expect(&run("replay t --algorithm a.py --properties p.py"), 1, "one too many");
    expect(&run("view t --algorithm a.py --properties p.py --html u.html"), 0, "");

    let journal = "check a.py path:2 --ids all --properties p.py --journal j";
    expect(&run(journal), 0, "holds");
    expect(&run(journal), 0, "the journal gave");
    let stricter = fs::read_to_string(folder.path().join("p.py")).unwrap().replace("< 2", "< 1");
    fs::write(folder.path().join("p.py"), stricter).unwrap();
    assert_ne!(run(journal).code, 0);
}

#[test]
fn a_file_of_properties_reads_the_catalogue_and_types_that_it_lacks() {
    let typed = "import dataclasses, enum\nfrom jeton import *\n\
        class Role(enum.Enum): LEADER = 1\n\
        @dataclasses.dataclass\nclass Entry: index: int\n\
        class A(Node):\n  def __init__(self, ctx): self.role, self.log = Role.LEADER, [Entry(7)]\n";
    let reads = "node = world.nodes[0]; return node.role == 'LEADER' and node.log[0].index == 7";
    let file = |body| format!("from jeton import *\n{}", stating("always", body));
    // Three claims can be under way at once, but never a fourth.
    let (three, two) =
        (file("return len(world.in_transit) <= 3"), file("return len(world.in_transit) <= 2"));
    let folder =
        folder_with(&[("a.py", typed), ("p.py", &file(reads)), ("3.py", &three), ("2.py", &two)]);
    let run = |words: &str| jeton_in(folder.path(), words);
    expect(&run("check a.py path:2 --properties p.py"), 0, "holds");
    expect(&run("check chang-roberts ring:3 --properties 3.py"), 0, "holds");
    expect(&run("check chang-roberts ring:3 --properties 2.py"), 1, "VIOLATED  claim");
    expect(&run("run chang-roberts ring:3 --properties p.py"), 2, "no attribute 'role'");
    expect(&run("run chang-roberts ring:3 --properties a.py"), 2, "states no property");
}

#[test]
fn each_mistake_in_a_property_is_named_with_its_line() {
    let always = |body| stating("always", body);
    for (text, words) in [
        (always("return 1 / 0"), "line 15"),
        (always("assert True"), "claim on line 13 cannot be judged: it returns None"),
        (always("return (False for _ in world.nodes)"), "returns a generator"),
        (always("return [node.heard < 2 for node in world.nodes]"), "would count as true"),
        (always("return {0: [world.nodes[0].heard < 2]}"), "would count as true"),
        (always("return world.nodes[0].heard, 'deaf'"), "(0, 'deaf'), which would count as true"),
        (always("return world.nodes[0].heard < 2 or 'twice'"), "'twice', which would count"),
        (always("return world.outputs('heard')"), "would count as true"),
        (always("world.nodes[0].heard = 1"), "cannot change the world"),
        (always("world.nodes[0].log.sort()\n    return True"), "changes the world on line 15"),
        (always("world.alive.pop()\n    return True"), "changes the world on line 15"),
        (always("return world.node"), "no attribute 'node'"),
        (always("while True: pass"), "endless loop"),
        (always("import random; return random.random() < 2"), "randomness"),
        (always("seen.append(1); return True\nseen = []"), "the global seen"),
        (always("return world.nodes[0].heard + next(c) < 50\nc = iter(range(9999))"), "pure"),
        (always("return True").replace("(world)", "()"), "claim on line 13 must take (world)"),
        (always("return True").repeat(2), "the name of the one on line 13"),
        (format!("@eventually\n{}", always("return True")), "two decorators"),
        (stating("leads_to", "return True"), "lacks its premise"),
        ("def claim(world): return False".to_owned(), "claim on line 13 is never judged"),
        ("    @always\n    def claim(self, world): return True".to_owned(), "beside the class"),
        ("    def safe(self, world): return False".to_owned(), "Count.safe is never judged"),
        ("    invariants = []".to_owned(), "Count.invariants is never judged"),
        ("    def on_crash(self, ctx): pass".to_owned(), "Count.on_crash is never called"),
    ] {
        expect(&with(&(COUNT.to_owned() + &text), "check a.py complete:3"), 2, words);
    }
}

#[test]
fn an_assumption_bounds_a_check_and_nothing_else() {
    let bounded = COUNT.replace(
        "self.heard += 1",
        "self.heard += 1; ctx.assume(self.heard < 2); assert self.heard < 2",
    );
    let source = bounded + &stating("eventually", "return False");
    let report = with(&source, "check a.py complete:3 --json").json();
    assert_eq!(
        (&report["verdict"], &report["properties"][0]["verdict"]),
        (&"holds".into(), &"unjudged".into())
    );
    expect(&with(&source, "run a.py complete:3"), 1, "AssertionError");
}

#[test]
fn the_examples_give_the_textbook_verdicts() {
    let commit = "check examples/python/two_phase_commit.py star:3";
    expect(&jeton(&format!("{commit} --restarts 1")), 0, "holds");
    expect(&jeton(&format!("{commit} --crashes 1")), 1, "VIOLATED  all_decide");
    let forgetful = include_str!("../../../../examples/python/two_phase_commit.py")
        .replace(r#", "decision"]"#, "]");
    expect(&with(&forgetful, "check a.py star:3 --restarts 1"), 1, "VIOLATED  agreement");

    let maekawa = "check examples/python/maekawa.py complete:3";
    expect(
        &jeton(&format!("{maekawa} --only at-most-one-inside --only one_vote_each --requests 1")),
        0,
        "holds",
    );
    expect(&jeton(&format!("{maekawa} --only votes_arrive")), 1, "VIOLATED  votes_arrive");
}

#[test]
fn requests_have_values_answers_and_duties() {
    let problem = "from jeton import *\n\
        @request(answer='held')\ndef hold(client): return [(client.rank, 'é')] * (client.last != 'hold')\n\
        @request(due=True)\ndef drop(client): return client.last == 'hold'\n\
        @eventually_always\ndef dropped(world):\n  \
          return list(map(len, world.outputs('hold'))) == list(map(len, world.outputs('drop')))\n";
    let right = "from jeton import *\nclass A(Node):\n  \
        def hold(self, value, ctx): assert value == (ctx.rank, 'é'); ctx.output('held')\n  \
        def drop(self, ctx): pass\n";
    let restless = "  ending, initiators = 'forever', 'one'\n  \
        def start(self, ctx): ctx.send(0, 0)\n  def receive(self, port, m, ctx): ctx.send(0, m)\n";
    let changed = |from: &str, to: &str| right.replace(from, to);
    let folder = folder_with(&[
        ("p.py", problem),
        ("broken.py", &problem.replace("client.rank", "1 / client.rank")),
        ("a.py", right),
        ("restless.py", &format!("{right}{restless}")),
        ("mute.py", &changed("ctx.output('held')", "pass")),
        ("forges.py", &changed("'held'", "'drop'")),
        ("lacks.py", &changed("def drop", "def put_down")),
    ]);
    let run = |words: &str| jeton_in(folder.path(), &format!("{words} --properties p.py"));
    expect(&run("check a.py path:2 --requests 2"), 0, "holds");
    expect(&run("run a.py path:2 --trace t"), 0, "holds");
    expect(&run("replay t --algorithm a.py"), 0, "holds");
    expect(&run("run restless.py path:2 --max-events 10000"), 0, "holds");
    expect(&run("check mute.py path:2"), 1, "never answers hold");
    expect(&run("check forges.py path:2"), 1, "the name of a request");
    expect(&run("check lacks.py path:2"), 2, "lacks the handler def drop");
    expect(&run("check echo path:2"), 2, "defines requests");
    expect(
        &jeton_in(folder.path(), "run mute.py path:2 --properties broken.py"),
        2,
        "ZeroDivisionError",
    );
}

#[test]
fn a_submission_cannot_escape_an_exercise() {
    let properties = format!(
        "from jeton import *\n{}",
        stating("always", "return len(world.outputs('heard')[0]) < 2")
    );
    let exercise = "title = 't'\nproperties = 'p.py'\n[[check]]\non = 'complete:3'\n";
    let pruned = COUNT.replace("self.heard += 1", "ctx.assume(False)");
    let declaring = |line: &str| COUNT.replace("(Node):", &format!("(Node):\n    {line}"));
    let watchful = declaring("detector = 'perfect'") + "    def suspect(self, port, ctx): pass";
    let timely = "from jeton import *\nclass A(Node):\n  timing = 'bounded'\n  \
        def start(self, ctx): ctx.set_timer('a', 1); ctx.set_timer('b', 2); self.done = False; ctx.output('heard', 1)\n  \
        def timer(self, name, ctx): assert self.done == (name == 'b'); self.done = True\n";
    for (more, submission, standing, words) in [
        ("", pruned.clone(), "failed", "claim"),
        ("assume = true\n", pruned, "inconclusive", "was not judged"),
        ("", COUNT.to_owned() + &stating("always", "return True"), "failed", "claim"),
        ("", watchful, "broken", "failure detector"),
        ("", declaring("problem = 'election'"), "broken", "the exercise has none"),
        ("", timely.to_owned(), "failed", "AssertionError"),
        ("timing = 'bounded'\n", timely.to_owned(), "passed", ""),
    ] {
        let folder = folder_with(&[
            ("p.py", &properties),
            ("e", &format!("{more}{exercise}")),
            ("a.py", &submission),
        ]);
        let marks = &jeton_in(folder.path(), "grade e a.py --json").json()["submissions"][0];
        assert!(
            marks["standing"] == standing && marks.to_string().contains(words),
            "{words}: {marks}"
        );
    }
}

#[test]
fn every_problem_of_the_catalogue_can_be_named() {
    for program in jeton::Workbench::new().programs() {
        let is_known = jeton::foreign::PROBLEMS.iter().any(|spec| spec.name == program.problem);
        assert!(is_known, "{}", program.problem);
    }
    let flood = "from jeton import *\nclass A(Node):\n  problem = 'broadcast'\n  known = None\n  \
        def start(self, ctx): self.receive(None, ctx.id, ctx)\n  \
        def receive(self, port, value, ctx):\n    \
          if self.known is None: self.known = value; ctx.learnt(value); ctx.send_all(value, port)\n";
    expect(&with(flood, "check a.py all:3"), 0, "holds");
    expect(
        &with(&flood.replace("broadcast", "extremum"), "check a.py path:3 --ids all"),
        1,
        "the right value",
    );
    let paths = "from jeton import *\nclass A(Node):\n  problem = 'shortest-paths'\n  best = 1e9\n  \
        def start(self, ctx): self.receive(None, 0, ctx)\n  \
        def receive(self, port, far, ctx):\n    \
          if far < self.best:\n      self.best = far; ctx.reached(far, port)\n      \
            for out in ctx.ports: ctx.send(out, far + ctx.weight(out))\n";
    expect(&with(paths, "run a.py random:20,50"), 0, "holds");
    expect(&with(&paths.replace("ctx.weight(out)", "0"), "run a.py ring:4"), 1, "too short");
}
