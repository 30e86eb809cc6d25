//! State that Python code keeps outside its nodes, and code that changes under a journal.

use crate::jeton_in;
use crate::python::{expect, with, with_line};
use std::fs;

/// An election with no message: each node names whoever `first(id)` says has started first.
fn blackboard(top: &str) -> String {
    format!(
        "from jeton import Node\n{top}\nclass A(Node):\n  problem = 'election'\n  \
         def start(self, ctx): ctx.elected(first(ctx.id))\n  \
         def receive(self, port, message, ctx): pass\n"
    )
}

const CACHED: &str = "import functools\nboard = functools.cache(lambda: {})\n\
    def first(id): return board().setdefault(0, id)";

#[test]
fn shared_state_is_refused_wherever_it_lives() {
    for (top, words) in [
        (CACHED, "two answers"),
        ("def first(id):\n  import board\n  return vars(board).setdefault('x', id)", "two answers"),
        ("import json\ndef first(id): return vars(json).setdefault('x', id)", "two answers"),
        (
            "import builtins\ndef first(id): return vars(builtins).setdefault('x', id)",
            "two answers",
        ),
        (
            "import logging\ndef first(id): return vars(logging.getLogger()).setdefault('x', id)",
            "two answers",
        ),
        (
            "def keep():\n  id = yield\n  while True: yield id\n\
             keeper = keep(); next(keeper); first = keeper.send",
            "two answers",
        ),
        (
            "import contextvars\nv = contextvars.ContextVar('v')\n\
             def first(id): v.set(v.get(id)); return v.get()",
            "two answers",
        ),
        ("def first(id): return vars(first).setdefault('x', id)", "the attribute first.x"),
        ("import os\ndef first(id): return int(os.environ.setdefault('X', str(id)))", "outside"),
        (
            "import os\ndef first(id):\n  if not os.path.islink('b'): os.symlink(str(id), 'b')\n  \
             return int(os.readlink('b'))",
            "outside",
        ),
        (
            "f = open('b', 'a+')\n\
             def first(id): f.write(f'{id} '); f.seek(0); return int(f.read().split()[0])",
            "both reads and writes",
        ),
        ("import sqlite3\ndb = sqlite3.connect('b')", "both reads and writes"),
    ] {
        for command in ["check", "run"] {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("a.py"), blackboard(top)).unwrap();
            fs::write(folder.path().join("board.py"), "").unwrap();
            expect(&jeton_in(folder.path(), &format!("{command} a.py ring:3")), 2, words);
        }
    }
}

#[test]
fn no_command_says_that_shared_state_holds() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.py"), blackboard(CACHED)).unwrap();
    for words in [
        "check a.py ring:3 --ids all",
        "check a.py ring:3 --ids all --journal c",
        "check a.py ring:3 --ids all --journal c",
        "run a.py ring:100",
        "run a.py ring:3 --with lamport-clock",
        "search a.py ring:3 --tries 20",
        "sweep a.py ring:3 --runs 4 --journal s",
        "sweep a.py ring:3 --runs 4 --journal s",
    ] {
        expect(&jeton_in(folder.path(), words), 2, "two answers");
    }
    let exercise = "title = \"t\"\nproblem = \"election\"\n[[run]]\non = \"ring:3\"\n";
    fs::write(folder.path().join("e.toml"), exercise).unwrap();
    expect(&jeton_in(folder.path(), "grade e.toml a.py"), 1, "two answers");
    // Each process elects its own node, while their parent sees one board.
    expect(&jeton_in(folder.path(), "cluster a.py ring:3"), 2, "the node's process indicated");
}

#[cfg(target_os = "linux")]
#[test]
fn the_studio_does_not_say_that_shared_state_holds() {
    use std::io::{BufRead, BufReader, Write};
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.py"), blackboard(CACHED)).unwrap();
    let setup = serde_json::json!({"algorithm": "a.py", "network": "ring:3"});
    let starts = [0, 1, 2].map(|node| serde_json::json!({"node": node, "event": "start"}));
    for (action, moves) in [("check", &starts[..0]), ("step", &starts[..])] {
        let words = ["studio", "a.py", "--no-browser"];
        let mut studio = crate::processes::Running::start(folder.path(), &words);
        let mut printed = BufReader::new(studio.0.stdout.take().unwrap()).lines();
        let url = printed.next().unwrap().unwrap();
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/?").unwrap();
        let body = serde_json::json!({"setup": setup, "moves": moves}).to_string();
        let head = format!("Host: {host}\r\nConnection: close\r\nContent-Length: {}", body.len());
        let mut stream = std::net::TcpStream::connect(host).unwrap();
        let request = format!("POST /{action}?{token} HTTP/1.1\r\n{head}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        let answer = std::io::read_to_string(stream).unwrap();
        assert!(answer.contains(" 400 ") && answer.contains("two answers"), "{answer}");
    }
}

#[test]
fn state_that_one_node_hides_is_refused() {
    let top = "import functools\nnotes = functools.cache(lambda id: [])";
    let class = |start: &str, receive: &str| {
        format!(
            "from jeton import Node\n{top}\nclass A(Node):\n  problem = 'election'\n  \
             def start(self, ctx): ctx.elected(1); ctx.send(0, ctx.id); {start}\n  \
             def receive(self, port, message, ctx): {receive}\n"
        )
    };
    for (start, receive) in [
        // Who wrote first.
        ("pass", "notes(ctx.id).append(message); assert notes(ctx.id)[0] != 3"),
        // A count that matters only when it is high.
        ("pass", "notes(ctx.id).append(0); assert len(notes(ctx.id)) < 20"),
        // A flag that is set both before and after each step that reads it.
        ("notes(0).append(0)", "assert notes(0)"),
    ] {
        expect(&with(&class(start, receive), "check a.py path:3 --ids 1,2,3"), 2, "two answers");
    }
}

#[test]
fn hidden_state_is_refused_in_whichever_order_it_shows() {
    // The hub hears from three leaves, and keeps their order in a module of the standard library.
    for order in ["234", "243", "324", "342", "423", "432"] {
        for visible in ["pass", "self.count += 1"] {
            let source = format!(
                "import json\nfrom jeton import Node\nclass A(Node):\n  count = 0\n  \
                 def start(self, ctx):\n    if ctx.id != 1: ctx.send(0, ctx.id)\n  \
                 def receive(self, port, leaf, ctx):\n    {visible}\n    \
                 heard = vars(json).setdefault('heard', {{}}); heard[str(leaf)] = True\n    \
                 assert ''.join(heard) != '{order}'\n"
            );
            expect(&with(&source, "check a.py star:4 --ids 1,2,3,4"), 2, "not a pure function");
        }
    }
}

#[test]
fn an_attribute_on_a_collection_is_refused() {
    let top = "import collections as c\nclass Pair(c.namedtuple('Pair', 'a')): pass";
    for value in ["c.OrderedDict()", "c.Counter()", "Pair(1)"] {
        let line = format!("self.kept = {value}");
        expect(&with(&with_line(top, &line), "run a.py ring:3"), 0, "holds");
        let source = with_line(top, &format!("{line}; self.kept.mark = 1"));
        expect(&with(&source, "run a.py ring:3"), 2, "with the attribute mark");
    }
}

#[test]
fn no_output_replaces_a_file_that_is_read_while_loading() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let reads = "open('data').read()";
    write("a.py", &with_line(reads, "pass"));
    write("p.py", &format!("from jeton import *\n{reads}\n@always\ndef p(world): return True"));
    write("e", "title = ''\nproblem = 'election'\n[[run]]\non = 'ring:3'");
    write("data", "kept");
    for words in [
        "run a.py ring:3 --trace data",
        "check a.py ring:3 --costs --html ./data",
        "sweep a.py ring:3 --csv data",
        "run echo ring:3 --properties p.py --trace data",
        "grade e a.py --csv data",
    ] {
        expect(&jeton_in(folder.path(), words), 2, ".py reads it");
        assert_eq!(fs::read_to_string(folder.path().join("data")).unwrap(), "kept");
    }
    write("old", "");
    expect(&jeton_in(folder.path(), "run a.py ring:3 --trace old"), 0, "holds");
}

#[test]
fn a_journal_is_void_once_anything_that_the_algorithm_loads_changes() {
    for (top, line, file) in [
        ("import rule", "assert rule.IS_KEPT", "rule.py"),
        ("from lib.rule import IS_KEPT", "assert IS_KEPT", "lib/rule.py"),
        ("import sys; sys.path.append('lib')", "import rule; assert rule.IS_KEPT", "lib/rule.py"),
        ("", "from lib import relay; assert relay.IS_KEPT", "lib/rule.py"),
        ("from importlib import import_module as i", "assert i('lib.rule').IS_KEPT", "lib/rule.py"),
        ("text = open('rule.txt').read()", "assert 'True' in text", "rule.txt"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
        fs::create_dir(folder.path().join("lib")).unwrap();
        write("lib/relay.py", "from .rule import IS_KEPT");
        write("a.py", &with_line(top, line));
        for (is_kept, code) in [("True", 0), ("False", 1)] {
            write(file, &format!("IS_KEPT = {is_kept}"));
            for words in ["sweep a.py ring:4 --runs 2 --journal s", "check a.py ring:3 --journal c"]
            {
                expect(&jeton_in(folder.path(), words), code, "");
            }
        }
    }
}

#[test]
fn a_journal_serves_unchanged_code_and_no_module_escapes_it() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let words = "check a.py ring:3 --ids all --journal c";
    write("rule2.py", "");
    write("a.py", &with_line("", "import rule2"));
    expect(&jeton_in(folder.path(), words), 0, "holds");
    expect(&jeton_in(folder.path(), words), 0, "the journal gave");
    write("a.py", &with_line("", "__import__(f'rule{ctx.degree}')"));
    expect(&jeton_in(folder.path(), words), 2, "import that at the top of the file");
}

/// Each step edits some collections, and the next compares them with the same edits made at once.
const EDITOR: &str = r#"
from jeton import Node
ITEMS = [0, 1, True, 1.0, -0.0, 0.0, 300, "a, b", " ", "\r", (1, "x, y"), (True, ()), None]

def first():
    return dict(a=list(range(40)), b={i: (i, i) for i in range(40)}, c=set(range(40)), d=[], e={})

def edit(state, step):
    word = (step + 1) ** 5 * 0x9E3779B97F4A7C15 >> 20
    word, which = divmod(word, 5)
    word, how = divmod(word, 7)
    place, item = divmod(word, len(ITEMS))
    it, item = state["abcde"[which]], ITEMS[item]
    if type(it) is set:
        it.discard(item if how else place % 40)
        it.update([item, step] if how > 3 else [])
    elif how < 3 or not it:
        it.append(item) if type(it) is list else it.setdefault(step, item)
    elif how == 3:
        it.pop() if type(it) is list else it.popitem()
    else:
        key = place % len(it) if type(it) is list else list(it)[place % len(it)]
        if how == 4:
            del it[key]
        else:
            it[key] = [item] if which > 2 and how == 5 else item

def shown(state):
    return [sorted(map(repr, state[k])) if k == "c" else repr(state[k]) for k in "abcde"]

class Editor(Node):
    ending = "halts"
    def __init__(self, ctx):
        vars(self).update(first(), step=0)
    def start(self, ctx):
        self.timer("", ctx)
    def timer(self, name, ctx):
        expected = first()
        for step in range(self.step):
            edit(expected, step)
        assert shown(vars(self)) == shown(expected)
        edit(vars(self), self.step)
        self.step += 1
        ctx.set_timer("", 1) if self.step < 300 else ctx.halt()
"#;

#[test]
fn a_state_that_is_written_in_parts_loses_no_edit() {
    // Without `vars(self)`, a collection is built only when it is read.
    let by_name = EDITOR
        .replace("vars(self).update(first(), step=0)", "self.step = 0; FIELDS = first().values()")
        .replace("vars(self)", "dict(zip('abcde', (FIELDS)))")
        .replace("FIELDS", "self.a, self.b, self.c, self.d, self.e");
    for source in [EDITOR, &by_name] {
        let run = with(source, "run a.py path:1 --json").json();
        assert_eq!((&run["verdict"], &run["events"]), (&"holds".into(), &300.into()), "{run}");
    }
}

/// One node with a `padding` of so many bytes, which runs `line` in each of so many `steps`.
fn stepping(padding: usize, steps: u32, line: &str) -> String {
    format!(
        "import copy, json\nfrom jeton import Node\nSHARED = [1]\n\
         def names(node): return list(vars(node))\nclass A(Node):\n  \
         def __init__(self, ctx): self.a, self.b, self.step, self.padding = [1], [], 0, 'x' * {padding}\n  \
         def start(self, ctx): ctx.set_timer('', 1)\n  \
         def timer(self, name, ctx):\n    self.step += 1\n    {line}\n    \
         if self.step < {steps}: ctx.set_timer('', 1)\n"
    )
}

#[test]
fn a_long_state_behaves_as_a_short_one() {
    for (line, code, words) in [
        ("assert names(self) == ['a', 'b', 'step', 'padding']", 0, "holds"),
        ("assert 'a' in self.__dict__", 0, "holds"),
        ("assert (lambda: names(self))()[0] == 'a'", 0, "holds"),
        ("assert type(self) is A and copy.deepcopy(self).a == [1]", 0, "holds"),
        ("del self.a; self.a = [self.step]", 0, "holds"),
        ("self.a, self.b = self.b, self.a; assert len(self.b) == self.step % 2", 0, "holds"),
        ("assert self.step % 2 or self.b == 0; self.b = 0 if self.step % 2 else []", 0, "holds"),
        ("assert self.step == 1 or self.a[0] is True; self.a[0] = True", 0, "holds"),
        ("assert self.step == 1 or self.c == [2]; self.c = [2]", 0, "holds"),
        ("self.missing", 1, "'A' object has no attribute 'missing'"),
        ("self.b = self.a", 2, "holds in another place too"),
        ("self.b.append(self.a)", 2, "holds in another place too"),
        ("self.b = SHARED", 2, "all nodes share"),
        ("A.count = self.step", 2, "all nodes share"),
    ] {
        for padding in [0, 2000] {
            expect(&with(&stepping(padding, 4, line), "run a.py path:1"), code, words);
        }
    }
}

#[test]
fn a_class_method_of_a_long_state_sees_the_class() {
    let source = stepping(2000, 4, "assert self.usual() == (1, 2)")
        + "  a = (1, 2)\n  @classmethod\n  def usual(cls): return cls.a\n";
    expect(&with(&source, "run a.py path:1"), 0, "holds");
}

#[test]
fn steps_that_leave_a_full_cache_are_audited_too() {
    // The cache is full after every 64 steps, and is then audited while the run goes on.
    let hiding = |step: u32| {
        let line = format!(
            "self.b = [vars(json).setdefault('x', self.step)] if {step} <= self.step <= {step} + 1 else []"
        );
        with(&stepping(1 << 20, 140, &line), "run a.py path:1")
    };
    // The next full cache reports a fault of the first, and the verdict one of the last.
    expect(&hiding(20), 2, "an earlier step turns out to be at fault");
    expect(&hiding(100), 2, "two answers");
    expect(&hiding(1000), 0, "holds");
}

#[test]
fn a_cache_is_audited_in_orders_that_repeat_a_message() {
    let source = "import functools\nfrom jeton import Node\nheard = functools.cache(lambda: [])\n\
        class A(Node):\n  count = 0\n  \
        def start(self, ctx):\n    for m in ['', 'aa', 'b'][ctx.id - 1]: ctx.send(0, m)\n  \
        def receive(self, port, m, ctx):\n    self.count += 1\n    heard().append(m)\n    \
        assert ''.join(heard()) != 'aab'\n";
    expect(&with(source, "check a.py star:3 --ids 1,2,3"), 2, "two answers");
}
