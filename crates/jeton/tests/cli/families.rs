//! A family leaves out no instance that could have another verdict.

use crate::jeton;
use crate::python::{expect, with};

#[test]
fn every_graph_has_a_lone_initiator_on_each_node() {
    // The middle of a path is its first node.
    let named = ["one", "1", "2", "3", "random:1"].map(|it| format!("--initiators {it}"));
    for (declared, option) in named.iter().map(|it| ("any", &**it)).chain([("one", "")]) {
        let source = format!(
            "from jeton import Node\nclass A(Node):\n  initiators = '{declared}'\n  \
             def start(self, ctx): assert ctx.degree > 1, 'a leaf starts'\n  \
             def receive(self, port, message, ctx): pass\n"
        );
        expect(&with(&source, format!("check a.py all:3 {option}").trim()), 1, "a leaf starts");
    }
}

#[test]
fn every_graph_has_an_applications_roles_on_each_node() {
    let networks = |words: &str| jeton(words).json()["covered"]["networks"].clone();
    let source = "from jeton import Node, request\n@request()\ndef poke(client): return [0]\n\
                  class A(Node):\n  def poke(self, value, ctx): pass\n  \
                  def receive(self, port, message, ctx): pass\n";
    assert_eq!(with(source, "check a.py all:3 --json").json()["covered"]["networks"], 4);
    assert_eq!(networks("check echo all:3 --initiators any --json"), 2);
}

#[test]
fn rotations_of_a_ring_differ_in_rounds() {
    // There are two leaders only if node 3 takes the second round before node 1 does.
    let source = "from jeton import Node\nclass A(Node):\n  \
                  problem, timing, topology, ending = 'repeated-election', 'rounds', 'ring', 'halts'\n  \
                  def round(self, number, inbox, ctx):\n    \
                  ctx.elected(3 if number else 1)\n    if number: ctx.halt()\n";
    expect(&with(source, "check a.py ring:3 --ids 1,2,3"), 0, "holds");
    expect(&with(source, "check a.py ring:3 --ids all"), 1, "one leader at a time");
}

#[test]
fn every_graph_has_several_initiators_on_each_set_of_nodes() {
    let source = "from jeton import Node\nclass A(Node):\n  \
                  def __init__(self, ctx): self.heard = 0\n  \
                  def start(self, ctx): ctx.send_all(ctx.degree)\n  \
                  def receive(self, port, degree, ctx):\n    \
                  self.heard += degree == 1\n    assert self.heard < 2, 'both leaves start'\n";
    for pair in ["1,2", "1,3", "2,3", "random:2"] {
        expect(
            &with(source, &format!("check a.py all:3 --initiators {pair}")),
            1,
            "both leaves start",
        );
    }
}

#[test]
fn a_star_is_started_from_its_hub_and_from_a_leaf() {
    for (test, knows, option) in [
        (">", "", ""),
        (">", "'rank'", ""),
        ("==", "", "--initiators 2"),
        (">", "", "--initiators 1"),
    ] {
        let source = format!(
            "from jeton import Node\nclass A(Node):\n  topology = 'star'\n  initiators = 'one'\n  \
             knows = [{knows}]\n  \
             def start(self, ctx): assert ctx.degree {test} 1, 'the other kind starts'\n  \
             def receive(self, port, message, ctx): pass\n"
        );
        let words = format!("check a.py all:3 --ids ascending {option}");
        expect(&with(&source, &words), 1, "the other kind starts");
    }
}

#[test]
fn the_designated_node_takes_each_place_whichever_nodes_start() {
    let source = "from jeton import Node\nclass A(Node):\n  topology = 'tree'\n  \
                  knows = ['designated']\n  def start(self, ctx):\n    \
                  if ctx.is_designated and ctx.degree == 1: ctx.send_all(1)\n  \
                  def receive(self, port, hops, ctx):\n    \
                  assert (hops, ctx.is_initiator, ctx.degree) != (2, True, 2), 'planted'\n    \
                  ctx.send_all(hops + 1, but=port)\n";
    for pair in ["1,2", "2,3", "3,4"] {
        let words = format!("check a.py all:4 --ids ascending --initiators {pair}");
        expect(&with(source, &words), 1, "planted");
    }
}
