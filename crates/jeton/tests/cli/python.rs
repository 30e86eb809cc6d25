//! Algorithms in Python and other languages, and the mistakes that students make in them.

use crate::{Ran, jeton, jeton_in};
use std::fs;
use std::os::unix::fs::PermissionsExt;

const CHANG_ROBERTS: &str = include_str!("../../../../examples/python/chang_roberts.py");
const PETERSON: &str = include_str!("../../../../examples/python/peterson.py");
const RAYMOND: &str = include_str!("../../../../examples/python/raymond.py");

/// Runs `jeton WORDS` in a folder that holds only `source`, as `a.py`.
pub fn with(source: &str, words: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.py"), source).unwrap();
    jeton_in(folder.path(), words)
}

fn edited(source: &str, old: &str, new: &str) -> String {
    assert!(source.contains(old), "{old}");
    source.replacen(old, new, 1)
}

/// Chang-Roberts with `top` above its classes, and `line` run when a node stands.
pub fn with_line(top: &str, line: &str) -> String {
    let stands = "            self.status = \"candidate\"\n";
    let source = edited(CHANG_ROBERTS, stands, &format!("{stands}            {line}\n"));
    edited(&source, "class Elect(", &format!("{top}\nclass Elect("))
}

#[track_caller]
pub fn expect(ran: &Ran, code: i32, words: &str) {
    let said = format!("{}{}", ran.stdout, ran.stderr);
    assert!(ran.code == code && said.contains(words), "{words}: exit {}\n{said}", ran.code);
}

#[test]
fn chang_roberts_is_the_same_in_both_languages() {
    for (command, options, keys) in [
        ("check", "ring:5 --no-reduction", ["states", "transitions"]),
        ("check", "ring:3 --ids all --initiators any --costs", ["verdict", "costs"]),
        ("run", "ring:60 --seed 3", ["messages_by_kind", "time"]),
        ("run", "ring:5 --with dijkstra-scholten --initiators one", ["messages", "verdict"]),
    ] {
        let [rust, python] = ["chang-roberts", "examples/python/chang_roberts.py"]
            .map(|algorithm| jeton(&format!("{command} {algorithm} {options} --json")).json());
        assert_eq!(python["verdict"], "holds");
        for key in keys {
            assert!(!rust[key].is_null() && rust[key] == python[key], "{options}: {key}");
        }
    }
}

#[test]
fn the_examples_hold_and_their_planted_bugs_are_caught() {
    let election = "check a.py ring:4 --ids all --initiators any";
    expect(&with(PETERSON, election), 0, "holds");
    let wrong = edited(PETERSON, "self.nearest > max(", "self.nearest < min(");
    expect(&with(&wrong, election), 1, "should win");

    expect(&with(RAYMOND, "check a.py all:3"), 0, "holds");
    let wrong = edited(RAYMOND, "            self.asked = False\n", "");
    expect(&with(&wrong, "check a.py all:3"), 1, "asks and never enters");
    // A service knows ranks, and each of the three may be in the middle of the path.
    assert_eq!(with(RAYMOND, "check a.py all:3 --json").json()["instances"], 3);
}

#[test]
fn an_exception_has_its_traceback_and_the_shortest_schedule() {
    let source = edited(CHANG_ROBERTS, "ctx.send(NEXT, Fin(ctx.id))", "1 / 0");
    let report = with(&source, "check a.py ring:3 --json").json();
    let detail = report["counterexample"]["detail"].as_str().unwrap();
    assert!(detail.contains("ZeroDivisionError") && detail.contains("File \"a.py\", line 41"));
    assert!(!detail.contains("jeton_"), "{detail}");
    // The largest id starts, and makes three hops.
    assert_eq!(report["counterexample"]["steps"].as_array().unwrap().len(), 4);
}

#[test]
fn printing_breaks_nothing() {
    let line = "print('I stand'); os.write(1, b'{raw\\n')";
    let ran = with(&with_line("import os\nprint('loaded')", line), "run a.py ring:3 --json");
    assert_eq!(ran.json()["verdict"], "holds");
    assert_eq!(ran.stderr.matches("[2] I stand\n").count(), 1, "{}", ran.stderr);
    assert!(ran.stderr.starts_with("loaded\n"));
}

#[test]
fn each_mistake_is_named_and_never_holds() {
    let hidden = "import random\ndef draw():\n  try: return random.random()\n  except: return 0";
    let closure =
        "def make(k):\n  def tick():\n    nonlocal k; k += 1\n  return tick\ntick = make(0)";
    for (top, line, code, words) in [
        ("", "ctx.send(2, 'x')", 1, "port 2 does not exist"),
        ("", "ctx.send(-1, 'x')", 1, "port -1 does not exist"),
        ("", "ctx.send(1, 'x')", 1, "port 1 leads backwards"),
        ("", "ctx.id = 1", 1, "ctx.id cannot be set"),
        ("", "self.ctx = ctx", 2, "every handler is given ctx"),
        ("", "ChangRoberts.params['x'] = 1", 2, "class attribute ChangRoberts.params"),
        ("seen = {0: []}", "seen[0].append(1)", 2, "the global seen"),
        ("class B: pass\nall = [B()]", "all[0].last = ctx.id", 2, "the global all"),
        ("class B: __slots__ = ['x']\nb = {0: B()}", "b[0].x = ctx.id", 2, "the global b"),
        ("import queue\nq = queue.Queue()", "q.put(ctx.id)", 2, "the global q"),
        ("import enum\nclass E(enum.Enum): A = 1", "E.A.last = ctx.id", 2, "attribute E.A.last"),
        ("import jeton", "jeton.Node.last = ctx.id", 2, "class attribute Node.last"),
        (closure, "tick()", 2, "a variable that tick closes over"),
        ("", "ctx.n", 1, "knows = [\"n\"]"),
        ("import sys", "sys.exit(0)", 1, "SystemExit"),
        ("import os", "os._exit(0)", 2, "ended without an answer"),
        (
            "",
            "self.f = lambda: 1",
            2,
            "self.f holds a value of type function, which cannot be compared",
        ),
        ("", "ctx.send(0, object())", 2, "sends a message that holds"),
        ("", "self.rows = [[0]] * 2", 2, "in another place too"),
        ("seen = []", "seen.append(1)", 2, "the global seen, which all nodes share"),
        ("seen = []", "self.mine = seen", 2, "all nodes share"),
        ("count = 0", "global count; count += 1", 2, "the global count"),
        ("", "ChangRoberts.last = ctx.id", 2, "class attribute ChangRoberts.last"),
        ("def note(x, all=[]): all.append(x)", "note(1)", 2, "a default argument of note"),
        ("import random", "random.randrange(1)", 2, "uses randomness"),
        (hidden, "draw()", 2, "uses randomness"),
        ("from time import time", "time()", 2, "uses the clock"),
        ("from datetime import datetime", "datetime.now()", 2, "uses the clock"),
        ("import sys", "self.k = sys.k = getattr(sys, 'k', 0) + 1", 2, "two answers"),
        ("def broken(:", "pass", 2, "SyntaxError"),
    ] {
        for command in ["check", "run"] {
            expect(&with(&with_line(top, line), &format!("{command} a.py ring:3")), code, words);
        }
    }
    let endless = with(&with_line("", "while True: pass"), "check a.py ring:3");
    expect(&endless, 2, "endless loop");
    expect(&endless, 2, "while True: pass");
    for (old, new, words) in [
        ("def receive", "def recieve", "lacks the handler def receive(self, port, message, ctx)"),
        ("start(self, ctx: Context)", "start(self)", "must be written def start(self, ctx)"),
        ("\"election\"", "\"elections\"", "did you mean election?"),
        ("\"election\"", "\"leader-election\"", " election"),
        ("ending =", "endng =", "endng declares nothing; did you mean ending?"),
        ("\"halts\"", "True", "as in ending = 'halts', not True"),
    ] {
        expect(&with(&edited(CHANG_ROBERTS, old, new), "check a.py ring:3"), 2, words);
    }
}

#[test]
fn every_kind_of_value_comes_back_as_it_was() {
    let top = "import collections as c, dataclasses, enum\n\
        class Mode(enum.Enum):\n  ON = 1\n\
        @dataclasses.dataclass(frozen=True)\nclass Pair:\n  a: int\n\
        def sample(): return [None, True, 1.0, 2**80, 'é\\n', b'x', float('inf'), (1, [2]), {3}, \
        frozenset('a'), {(1,): 2, '$set': []}, c.deque([1], 2), c.defaultdict(list, a=[1]), \
        c.Counter('aab'), Mode.ON, Pair(1), Fin(2), range(3)]";
    let source = with_line(top, "self.kept = sample()");
    let compared = "assert repr(getattr(self, 'kept', sample())) == repr(sample())";
    let source = edited(&source, "ctx.halt()", &format!("ctx.halt(); {compared}"));
    expect(&with(&source, "check a.py ring:2"), 0, "holds");
}

#[test]
fn what_a_handler_changes_in_a_message_or_a_state_reaches_no_other_step() {
    let source = "from dataclasses import dataclass\nfrom jeton import Node\n\
        @dataclass\nclass Box:\n  k: int\n\
        class A(Node):\n  problem = 'election'\n  topology = 'one-way-ring'\n  \
        def __init__(self, ctx): self.flag, self.own = 1, ([], Box(0))\n  \
        def start(self, ctx): ctx.send(0, ([], Box(0)))\n  \
        def receive(self, port, message, ctx):\n    \
        for items, box in (message, self.own):\n      \
        assert (items, box.k) == ([], 0); items.append(1); box.k = 1\n    \
        ctx.elected(1)\n";
    for words in ["check a.py ring:3", "run a.py ring:40"] {
        expect(&with(source, words), 0, "holds");
    }
}

#[test]
fn a_detector_cannot_change_the_work_that_it_carries() {
    const DETECTOR: &str = include_str!("../../../../examples/python/dijkstra_scholten.py");
    for (old, new) in [("ctx.work(work)", "ctx.work(0)"), ("ctx.send(port, (", "ctx.send(0, (")] {
        expect(&with(&edited(DETECTOR, old, new), "check a.py ring:3"), 1, "was not forwarded");
    }
}

#[test]
fn a_misspelt_declaration_or_handler_is_refused_with_the_nearest_name() {
    let class = |members: &str| {
        format!(
            "from jeton import Node\nclass Base(Node):\n  problem = 'election'\n  {members}\n\
             class A(Base):\n  def receive(self, port, message, ctx): pass\n"
        )
    };
    for (members, meant) in [
        ("Ending = 'halts'", "ending"),
        ("FIFO = 1", "fifo"),
        ("Params = {'winner': 'largest'}", "params"),
        ("parameters = {'winner': 'largest'}", "params"),
        ("params = {'Winner': 'largest'}", "winner"),
        ("params = {'winer': 'largest'}", "winner"),
        ("know = ('n',)", "knows"),
        ("initiator = 'one'\n  def start(self, ctx): self.initiator = True", "initiators"),
        ("def strat(self, ctx): pass", "start"),
        ("def Start(self, ctx): pass\n  def timer(self, name, ctx): self.Start(ctx)", "start"),
        ("def on_timer(self, name, ctx): pass", "timer"),
        ("def _init_(self, ctx): pass", "__init__"),
        ("def __int__(self, ctx): pass", "__init__"),
    ] {
        expect(&with(&class(members), "run a.py ring:3"), 2, &format!("did you mean {meant}?"));
    }
    let innocent = "pending = 'no'; TIMER = 3; params = {'window': 2}\n  \
        def state(self): return self.pending\n  def restart(self, ctx): pass\n  \
        def timers(self, ctx): ctx.elected(1)\n  def start(self, ctx): self.timers(ctx)";
    expect(&with(&class(innocent), "run a.py ring:3"), 0, "holds");
}

#[test]
fn a_limit_of_the_serialiser_is_no_violation() {
    let top = "def deep(k):\n  value = ()\n  for _ in range(k): value = (value,)\n  return value\n\
        def ring():\n  items = []; items.append(items); return items\n\
        def again(ctx): ctx.send(0, ('x', (1,))); again(ctx)";
    for (line, code, words) in [
        ("self.chain = deep(5000)", 2, "self.chain holds a value that contains itself, or is too"),
        ("ctx.send(0, deep(5000))", 2, "too deeply nested"),
        ("ctx.send(0, ring())", 2, "contains itself"),
        ("again(ctx)", 1, "RecursionError"),
        ("self.chain = deep(150)", 0, "holds"),
        ("self.big = 10 ** 5000", 0, "holds"),
        ("self.odd = '\\ud800'; print(self.odd)", 0, "holds"),
    ] {
        expect(&with(&with_line(top, line), "check a.py ring:2"), code, words);
    }
}

#[test]
fn the_source_is_decoded_as_python_would() {
    let folder = tempfile::tempdir().unwrap();
    let source = with_line("", "assert [ord(c) for c in 'éè'] == [233, 232]");
    let latin_1 = |text: &str| text.chars().map(|c| c as u8).collect::<Vec<u8>>();
    let utf_16 = format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, code, words) in [
        (latin_1(&format!("# coding: latin-1\n{source}")), 0, "holds"),
        (format!("\u{feff}{}", source.replace('\n', "\r\n")).into_bytes(), 0, "holds"),
        (latin_1(&source), 2, "SyntaxError"),
        (utf_16, 2, "UTF-16"),
    ] {
        fs::write(folder.path().join("a.py"), bytes).unwrap();
        expect(&jeton_in(folder.path(), "run a.py ring:3"), code, words);
    }
}

#[test]
fn what_the_standard_library_caches_is_not_the_users_state() {
    let top = "import abc, copy, dataclasses, enum, functools, logging, pickle, re\n\
        @dataclasses.dataclass\nclass Token:\n  hops: int\n\
        class Base(abc.ABC): pass\nclass Mode(enum.Flag):\n  A = 1\n  B = 2\n\
        @functools.cache\ndef square(k): return k * k";
    let line = "self.token = copy.deepcopy(copy.copy(Token(square(ctx.id)))); \
        pickle.dumps(self.token); isinstance(1, Base); re.match('a+', 'a'); \
        self.mode = Mode.A | Mode.B; logging.warning('stands'); import heapq, fractions";
    expect(&with(&with_line(top, line), "check a.py ring:3"), 0, "holds");
}

#[test]
fn a_replay_that_diverges_points_to_the_order_of_sets() {
    let folder = tempfile::tempdir().unwrap();
    let (run, file) = (|words| jeton_in(folder.path(), words), folder.path().join("a.py"));
    let source = "from jeton import Node\nclass A(Node):\n  problem = 'election'\n  \
        def start(self, ctx):\n    ctx.elected(1)\n    \
        for word in {'a', 'b', 'c', 'd', 'e', 'f'}: ctx.send(0, word)\n  \
        def receive(self, port, message, ctx): pass\n";
    fs::write(&file, source).unwrap();
    expect(&run("run a.py ring:3 --trace t"), 0, "holds");
    expect(&run("replay t --algorithm a.py"), 0, "holds");
    // Another order, as another version of Python would give.
    fs::write(&file, source.replace("{'a'", "[*{'a'").replace("'f'}", "'f'}][::-1]")).unwrap();
    expect(&run("replay t --algorithm a.py"), 2, "Loop over sorted(..)");
}

/// Runs `jeton WORDS` on `source` with a Python that has first run `prelude`.
fn with_prelude(prelude: &str, source: &str, words: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.py"), source).unwrap();
    fs::write(folder.path().join("sitecustomize.py"), prelude).unwrap();
    crate::ran(crate::command_in(folder.path(), words).env("PYTHONPATH", folder.path()))
}

#[test]
fn an_old_python_is_named() {
    let ran = with_prelude("import sys; sys.version_info = (3, 9)", CHANG_ROBERTS, "explain a.py");
    expect(&ran, 2, "install 3.10 or later");
}

#[test]
fn the_shim_works_without_what_windows_lacks() {
    let prelude = "import os, select, signal, time\n\
        del os.fork, os.sched_yield, select.poll, time.clock_gettime, time.clock_gettime_ns\n\
        del signal.setitimer, signal.SIGALRM, signal.SIGPROF";
    for (top, line, code, words) in [
        ("", "pass", 0, "holds"),
        ("import itertools\nc = map(int, itertools.count())", "self.k = next(c)", 2, "two answers"),
        ("", "while True: pass", 2, "while True: pass"),
    ] {
        expect(&with_prelude(prelude, &with_line(top, line), "check a.py ring:3"), code, words);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_from_a_terminal_is_no_fault_of_the_handler() {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;
    let folder = tempfile::tempdir().unwrap();
    // A terminal signals the whole process group, here while a handler is running. Node 3 does so
    // only once, since the file that it leaves behind is there when Python next starts.
    let top = "import logging, os, signal\nif not os.path.exists('sent'):\n  \
        class Keys(logging.Handler):\n    \
        def emit(self, record): os.mkdir('sent'); os.killpg(0, signal.SIGINT)\n  \
        logging.root.addHandler(Keys())";
    let source = with_line(top, "if ctx.id == 3: logging.warning('now')");
    fs::write(folder.path().join("a.py"), source).unwrap();
    let mut command = crate::command_in(folder.path(), "check a.py ring:9 --ids all --threads 1");
    let ran = crate::ran(command.process_group(0).stdin(Stdio::null()));
    expect(&ran, 3, "interrupted");
    assert!(!ran.stderr.contains("Traceback"), "{}", ran.stderr);
}

#[test]
fn a_mistake_late_in_a_large_run_is_blamed_on_its_own_step() {
    for (line, words) in [("seen.append(1)", "the global seen"), ("time.time()", "the clock")] {
        let source = with_line("import time\nseen = []", &format!("if ctx.id == 390: {line}"));
        let ran = with(&source, "run a.py ring:400 --ids ascending");
        expect(&ran, 2, "when 390 handles its start");
        expect(&ran, 2, words);
    }
}

#[test]
fn states_larger_than_the_sockets_buffer_do_not_block_a_run() {
    let source = edited(
        CHANG_ROBERTS,
        "self.status = \"passive\"",
        "self.status = 'passive'; \
        self.ballast = 'x' * (300_000 if ctx.id % 16 == 0 else 3_000)",
    );
    expect(&with(&source, "run a.py ring:32"), 0, "holds");
}

#[test]
fn handlers_call_nodes_by_rank_whatever_their_ids() {
    let source = include_str!("../../../../examples/python/sequencer.py");
    let check = "check a.py complete:3 --ids 30,10,20";
    expect(&with(source, check), 0, "holds");
    let wrong = edited(source, "(\"Update\", ctx.rank,", "(\"Update\", ctx.id,");
    expect(&with(&wrong, check), 1, "ranks count from 0, and are not ids");
}

#[test]
fn a_check_follows_every_choice_and_timer() {
    let source = with_line("", "assert (ctx.choose(3), ctx.choose(4)) != (2, 3), 'unlucky'");
    expect(&with(&source, "check a.py ring:2"), 1, "unlucky");
    let source = with_line("", "ctx.set_timer('late', 1000)")
        + "\n    def timer(self, name, ctx):\n        raise TimeoutError(name)\n";
    expect(&with(&source, "run a.py ring:2"), 0, "holds");
    expect(&with(&source, "check a.py ring:2"), 1, "TimeoutError: late");
}

#[test]
fn a_trace_never_starts_the_file_that_it_names() {
    let folder = tempfile::tempdir().unwrap();
    let (run, mark) = (|words| jeton_in(folder.path(), words), folder.path().join("ran"));
    fs::write(folder.path().join("a.py"), with_line("open('ran', 'w')", "pass")).unwrap();
    expect(&run("run a.py ring:3 --trace a.jsonl"), 0, "holds");
    expect(&run("init a.py ring:3"), 0, "");
    fs::remove_file(&mark).unwrap();
    expect(&run("replay a.jsonl"), 2, "--algorithm");
    expect(&run("node 1"), 2, "--algorithm");
    expect(&run("view a.jsonl --html a.html"), 0, "");
    assert!(!mark.exists());
    expect(&run("replay a.jsonl --algorithm a.py"), 0, "holds");
    assert!(mark.exists());
}

#[test]
fn the_manuals_program_in_another_language_is_checked() {
    let manual = include_str!("../../../../docs/protocol.md");
    let (_, rest) = manual.split_once("```perl\n").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ring.pl");
    fs::write(folder.path().join("text"), rest.split_once("```").unwrap().0).unwrap();
    // Copied by another process: a file that this one has had open for writing may be busy.
    std::process::Command::new("cp").arg(folder.path().join("text")).arg(&file).status().unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    expect(&jeton_in(folder.path(), "check ./ring.pl ring:3 --ids all"), 0, "holds");
}

#[test]
fn a_new_file_for_each_problem_runs_and_owes_something() {
    let folder = tempfile::tempdir().unwrap();
    for posed in jeton::foreign::PROBLEMS {
        let (name, network) = (posed.name, posed.entry.example);
        let new = format!("new {name}.py --problem {name}");
        expect(&jeton_in(folder.path(), &new), 0, "jeton check");
        expect(&jeton_in(folder.path(), &new), 2, "exists already");
        let report = jeton_in(folder.path(), &format!("run {name}.py {network} --json")).json();
        assert_eq!(report["verdict"], "violated", "{name}");
        assert!(!report.to_string().contains("Traceback"), "{report}");
    }
}

#[test]
fn an_ignored_sigchld_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let ignores = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)";
    fs::write(folder.path().join("a.py"), with_line(ignores, "pass")).unwrap();
    fs::write(folder.path().join("b.py"), "import os; os._exit(7)").unwrap();
    for (words, code, said) in [
        ("run a.py", 0, "holds"),
        ("check a.py", 0, "holds"),
        ("cluster a.py", 0, "holds"),
        ("run b.py", 2, "exit status: 7"),
    ] {
        let exec = "import os, sys; os.execvp('jeton', sys.argv[1:])";
        let script = format!("python3 -c \"{ignores}; {exec}\" jeton {words} ring:3");
        expect(&crate::shell_in(folder.path(), &script), code, said);
    }
}

#[test]
fn ctrl_c_while_python_starts_prints_no_traceback() {
    let folder = tempfile::tempdir().unwrap();
    let once = "import os, signal\nif not os.path.exists('sent'):\n  os.mkdir('sent')\n  \
        os.kill(os.getpid(), signal.SIGINT)\n";
    fs::write(folder.path().join("sitecustomize.py"), once).unwrap();
    fs::write(folder.path().join("a.py"), CHANG_ROBERTS).unwrap();
    let mut command = crate::command_in(folder.path(), "run a.py ring:3");
    let ran = crate::ran(command.env("PYTHONPATH", folder.path()));
    assert!(folder.path().join("sent").exists());
    assert_eq!((ran.code, &*ran.stderr), (0, ""));
}

#[test]
fn a_send_to_itself_under_a_layer_is_refused_by_name() {
    let source = "from jeton import Node\nclass A(Node):\n  \
                  def start(self, ctx): ctx.send(ctx.own_port, 1)\n  \
                  def receive(self, port, message, ctx): pass\n";
    for command in ["run", "check"] {
        let words = format!("{command} a.py ring:3 --with chandy-lamport");
        expect(&with(source, &words), 2, "cannot send to itself");
    }
}
