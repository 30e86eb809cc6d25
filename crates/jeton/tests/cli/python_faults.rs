//! Restarts, time, rounds, failure detectors and chance, from Python.

use crate::python::{expect, with};

/// A file whose class has these `members`, followed by `rest`.
fn file(members: &[&str], rest: &str) -> String {
    format!("from jeton import *\nclass A(Node):\n  {}\n{rest}\n", members.join("\n  "))
}

#[test]
fn a_restart_keeps_only_what_is_durable() {
    let source = file(
        &[
            "durable = ['kept', 'usual']",
            "usual = 5",
            "def __init__(self, ctx): self.lost, self.kept = 0, {1: (2,)}",
            "def start(self, ctx): self.lost, self.kept[3], self.usual = 1, {4}, 6",
            "def recover(self, ctx): ctx.output('back', (self.lost, self.kept, self.usual))",
        ],
        "NEW, STARTED = (0, {1: (2,)}, 5), (0, {1: (2,), 3: {4}}, 6)\n\
         @always\ndef only(world): return all(it in (NEW, STARTED) for it in world.outputs('back')[0])\n\
         @reachable\ndef kept(world): return STARTED in world.outputs('back')[0]",
    );
    expect(&with(&source, "check a.py path:2 --restarts 1"), 0, "holds");
    expect(&with(&source, "run a.py path:2 --ids 1,2 --crash 1@1..2 --only kept"), 0, "holds");
    let more = source.replace("['kept',", "['kept', 'lost',");
    expect(&with(&more, "check a.py path:2 --restarts 1"), 1, "VIOLATED  only");
}

#[test]
fn floodset_needs_one_round_more_than_there_are_crashes() {
    let source = file(
        &[
            "timing, ending, params = 'rounds', 'halts', {'rounds': 2}",
            "def __init__(self, ctx): self.least = ctx.id",
            "def round(self, number, inbox, ctx):",
            "  assert [port for port, _ in inbox] == sorted(port for port, _ in inbox)",
            "  self.least = min([self.least, *(value for _, value in inbox)])",
            "  if number < ctx.params['rounds']: ctx.send_all(self.least)",
            "  else: ctx.output('decide', self.least); ctx.halt()",
        ],
        "@always\ndef agreement(world): return len({v for _, v in world.history('decide')}) <= 1",
    );
    expect(&with(&source, "check a.py complete:3 --crashes 1"), 0, "holds");
    expect(&with(&source, "check a.py complete:3 --crashes 1 --param rounds=1"), 1, "agreement");
    assert_eq!(with(&source, "run a.py complete:40 --json").json()["messages"], 2 * 40 * 39);
}

#[test]
fn a_period_keeps_endless_rounds_finite() {
    let members = [
        "timing, ending, period = 'rounds', 'forever', 3",
        "def round(self, number, inbox, ctx): assert number < 3",
    ];
    expect(&with(&file(&members, ""), "check a.py path:2"), 0, "holds");
    expect(
        &with(&file(&members, "").replace("', 3", "', 4"), "check a.py path:2"),
        1,
        "AssertionError",
    );
}

#[test]
fn a_timeout_is_safe_only_if_it_is_long_enough_and_time_is_bounded() {
    let source = file(
        &[
            "timing, initiators, params = 'bounded', 'one', {'wait': 3}",
            "def start(self, ctx): ctx.send(0, 'Ping'); ctx.set_timer('late', ctx.params['wait'])",
            "def receive(self, port, message, ctx):",
            "  ctx.send(port, 'Pong') if message == 'Ping' else ctx.cancel_timer('late')",
            "def timer(self, name, ctx): assert False",
        ],
        "",
    );
    expect(&with(&source, "check a.py path:2"), 0, "holds");
    for option in ["--param wait=2", "--timing asynchronous"] {
        expect(&with(&source, &format!("check a.py path:2 {option}")), 1, "its timer late");
    }
}

#[test]
fn only_a_perfect_detector_never_suspects_the_living() {
    let source = file(
        &[
            "detector, suspects = 'perfect', False",
            "def suspect(self, port, ctx): self.suspects = True",
            "def restore(self, port, ctx): self.suspects = False",
        ],
        "def is_right(world): return all(world.nodes[r].suspects == (len(world.alive) < 2) for r in world.alive)\n\
         @always\ndef accurate(world): return len(world.alive) < 2 or is_right(world)\n\
         @eventually_always\ndef settles(world): return is_right(world)",
    );
    expect(&with(&source, "check a.py path:2 --crashes 1"), 0, "holds");
    let doubtful = source.replace("'perfect'", "'eventually-perfect'");
    expect(&with(&doubtful, "check a.py path:2 --crashes 1"), 1, "VIOLATED  accurate");
    expect(&with(&doubtful, "check a.py path:2 --crashes 1 --only settles"), 0, "holds");
}

#[test]
fn a_coin_is_fair_and_a_choice_is_not() {
    let source = file(
        &[
            "def start(self, ctx): ctx.send(ctx.own_port, 'Again')",
            "def receive(self, port, message, ctx):",
            "  if ctx.coin(2): ctx.send(port, message)",
        ],
        "",
    );
    expect(&with(&source, "check a.py path:2"), 0, "holds");
    expect(&with(&source.replace("coin", "choose"), "check a.py path:2"), 1, "terminates");
}

#[test]
fn a_node_that_chooses_when_it_is_built_starts_and_restarts_in_any_state() {
    let source = file(
        &[
            "def __init__(self, ctx): self.x = ctx.choose(4); ctx.assume(self.x != 0)",
            "def recover(self, ctx): ctx.output('back', self.x)",
        ],
        "@always\ndef assumed(world): return all(node.x for node in world.nodes)\n\
         @reachable\ndef first(world): return [node.x for node in world.nodes] == [3, 1]\n\
         @reachable\ndef again(world): return world.outputs('back')[0] == [2]",
    );
    expect(
        &with(&source, "check a.py path:2 --restarts 1 --only assumed --only first --only again"),
        0,
        "holds",
    );
    let acts = source.replace("ctx.assume(self.x != 0)", "self.x == 2 and ctx.halt()");
    expect(&with(&acts, "check a.py path:2 --only first"), 2, "only a handler may");
}

#[test]
fn each_wrong_declaration_is_named() {
    let round = "def round(self, number, inbox, ctx): self.round = number";
    for (members, words) in [
        (
            &["durable = ['trem']", "def __init__(self, ctx): self.term = 0"][..],
            "did you mean term?",
        ),
        (&["durabel = ['term']"], "did you mean durable?"),
        (&[round], "timing = \"rounds\""),
        (&["timing = 'bounded'", round], "timing = \"rounds\""),
        (&["timing = 'rounds'"], "lacks the handler def round(self, number, inbox, ctx)"),
        (
            &["timing = 'rounds'", round, "def start(self, ctx): ctx.halt()"],
            "start is never called",
        ),
        (&["timing = 'round'"], "did you mean rounds?"),
        (&["period = 2"], "a period needs"),
        (&["timing, period = 'rounds', 0", round], "1 or more"),
        (&["detector = 'perfect'"], "lacks the handler def suspect"),
        (&["def suspect(self, port, ctx): pass"], "detector = "),
        (&["def recover(self): pass"], "def recover(self, ctx)"),
    ] {
        expect(&with(&file(members, ""), "check a.py path:2"), 2, words);
    }
}

#[test]
fn a_class_may_use_those_words_for_its_own_ends() {
    let members = [
        "period, timing = 2, 0.5",
        "def start(self, ctx): self.restore(self.round(self.period) + self.recover(self.timing, 1))",
        "def round(self, x): return x",
        "def recover(self, a, b): return a",
        "def restore(self, x): self.x = x",
    ];
    expect(&with(&file(&members, ""), "check a.py path:2 --restarts 1"), 0, "holds");
}

#[test]
fn the_problems_that_outlive_crashes_judge_a_class() {
    let commit = "def start(self, ctx): ctx.vote(False); ctx.ANSWER()";
    let anonymous = "def start(self, ctx): ANSWER and ctx.won()";
    let repeated = "def start(self, ctx): ctx.elected(ANSWER)";
    let ring = "topology, initiators = 'one-way-ring', 'any'\n  \
        def __init__(self, ctx): self.x, self.is_awake = ctx.choose(ANSWER), False\n  \
        def start(self, ctx):\n    \
          if not self.is_awake: self.is_awake = True; ctx.send(NEXT, self.x)\n  \
        def receive(self, port, x, ctx):\n    self.start(ctx)\n    \
          if (x == self.x) == (ctx.rank == 0):\n      \
            self.x = x if ctx.rank else (x + 1) % ANSWER; ctx.send(NEXT, self.x)";
    let consensus = "def start(self, ctx): ctx.propose(ctx.rank); ctx.rank or ctx.send_all(0); ctx.rank or ctx.decide(0)\n  \
        def receive(self, port, value, ctx): ctx.decide(ANSWER)";
    for (problem, members, right, wrong, broken) in [
        ("consensus", consensus, "value", "ctx.rank", "VIOLATED"),
        ("atomic-commit", commit, "abort", "commit", "VIOLATED  validity"),
        ("anonymous-election", anonymous, "ctx.id == 1", "True", "VIOLATED  at most one wins"),
        ("repeated-election", repeated, "3", "2", "VIOLATED  none outranks"),
        ("self-stabilisation", ring, "3", "2", "VIOLATED  convergence"),
    ] {
        let problem = format!("problem = '{problem}'\n  def receive(self, port, m, ctx): pass");
        for (answer, code, words) in [(right, 0, "holds"), (wrong, 1, broken)] {
            let source = file(&[&problem, &members.replace("ANSWER", answer)], "");
            expect(&with(&source, "check a.py ring:3"), code, words);
        }
    }
}

#[test]
fn a_program_of_the_protocol_has_durable_state_and_properties() {
    let program = r#"#!/usr/bin/env perl
use JSON::PP;
$| = 1;
my $json = JSON::PP->new->canonical;
print qq({"jeton": 1, "durable": [KEPT], "properties": [{"name": "remembers", "form": "always"}]}\n);
while (<STDIN>) {
    my $q = decode_json($_);
    my $answer = {state => $q->{state} // {started => 0, other => 0}};
    if ($q->{event} eq "start") {
        $answer = {state => {started => 1, other => 0}, effects => [{output => ["up", 1]}]};
    } elsif ($q->{event} eq "property") {
        my ($said, $knows) = map { $_->[1] } @{$q->{state}};
        my @forgetful = grep { $knows && !$knows->[$_->[0]][1] } @{$said // []};
        $answer = !$said ? {read => {outputs => "up"}} : !$knows ? {read => {attribute => "started"}}
            : {truth => @forgetful ? "it has forgotten" : JSON::PP::true};
    }
    print $json->encode($answer), "\n";
}
"#;
    for (kept, code, words) in [("\"started\"", 0, "holds"), ("\"other\"", 1, "it has forgotten")] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("text"), program.replace("KEPT", kept)).unwrap();
        // Copied by another process: a file that this one has had open for writing may be busy.
        let script = "install text a.pl && jeton check ./a.pl path:2 --restarts 1";
        expect(&crate::shell_in(folder.path(), script), code, words);
    }
}

#[test]
fn broadcast_registers_and_logs_judge_a_class() {
    let broadcast = "problem = 'reliable-broadcast'\n  seen = frozenset()\n  \
        def broadcast(self, item, ctx): self.receive(None, (ctx.rank, item), ctx)\n  \
        def receive(self, port, data, ctx):\n    if data not in self.seen:\n      \
          self.seen |= {data}; ctx.deliver(*data)\n      if ANSWER: ctx.send_all(data, port)";
    let register = "problem, value = 'register', 0\n  \
        def read(self, ctx): ctx.send(ctx.port_to(ANSWER), ('Get', 0))\n  \
        def write(self, value, ctx): ctx.send(ctx.port_to(0), ('Put', value))\n  \
        def receive(self, port, message, ctx):\n    match message:\n      \
          case 'Get', _: ctx.send(port, ('Got', self.value))\n      \
          case 'Put', value: self.value = value; ctx.send(port, ('Done', 0))\n      \
          case 'Got', value: ctx.read(value)\n      case _: ctx.written()";
    let log = "problem, length = 'replicated-log', 0\n  \
        def start(self, ctx): ctx.lead(1) if ANSWER else ctx.follow()\n  \
        def submit(self, command, ctx): ctx.send_all(command); self.receive(0, command, ctx)\n  \
        def receive(self, port, command, ctx): self.length += 1; ctx.committed(self.length, command)";
    for (members, options, right, wrong, broken) in [
        (broadcast, "--crashes 1", "True", "port is None", "VIOLATED  agreement"),
        (register, "", "0", "ctx.rank", "VIOLATED  linearizable"),
        (log, "", "ctx.rank == 0", "True", "VIOLATED  one leader a term"),
    ] {
        for (answer, code, words) in [(right, 0, "holds"), (wrong, 1, broken)] {
            let source = file(&[&members.replace("ANSWER", answer)], "");
            expect(&with(&source, &format!("check a.py complete:3 {options}")), code, words);
        }
    }
}
