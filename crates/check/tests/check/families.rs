//! Counting the instances of families.

use crate::toy::{self, Game};
use jeton_check::{Family, Options, Tally, Varying, connected_graphs, placings};
use jeton_core::{Context, Entry, Needs, Node, Parts, Place, Port, System, Topology};
use jeton_core::{Ending, Input, Knows, Network, Program, Scenario};
use std::collections::HashSet;

#[test]
fn the_connected_graphs_are_those_of_oeis_a001349() {
    let counts: Vec<usize> = (1..=7).map(|nodes| connected_graphs(nodes).unwrap().len()).collect();
    assert_eq!(counts, [1, 1, 2, 6, 21, 112, 853]);
}

/// Each initiator sends its id on port 0, and a node fails if it gets `fatal` while its id is 1.
fn program(knows: Knows, fatal: u32) -> Program {
    let rules = move |_: &mut u32, input, ctx: &mut toy::Ctx| match input {
        Input::Receive(_, id) => assert!((id, ctx.id()) != (fatal, 1)),
        _ => ctx.send(jeton_core::Port::NEXT, ctx.id() as u32),
    };
    let system = toy::system(toy::scenario(2), (Game::default(), Ending::Forever), rules);
    let mut program = Program::clone(&system.program);
    program.needs.knows = knows;
    program
}

fn ring(knows: Knows, fatal: u32, initiators: &[u32], varying: Varying) -> Family {
    let mut scenario = Scenario::new(Network::ring(&[0, 1, 2, 3]));
    (scenario.initiators, scenario.requests) = (initiators.to_vec(), Some(0));
    Family::new(&program(knows, fatal), vec![scenario], varying).unwrap()
}

/// How many instances are not skipped, all of which must differ.
fn distinct(family: &Family) -> usize {
    let systems = (0..family.len()).filter_map(|index| family.instance(index).unwrap());
    let texts: Vec<String> = systems.map(|system| format!("{:?}", system.scenario)).collect();
    assert_eq!(texts.iter().collect::<HashSet<_>>().len(), texts.len());
    texts.len()
}

#[test]
fn only_symmetries_that_the_program_cannot_see_skip_instances() {
    let (blind, all) = (Knows::empty(), [0, 1, 2, 3]);
    let ids = Varying { ids: true, ..Varying::default() };
    // Four rotations keep the ports of an oriented ring, and no reflection does.
    assert_eq!(distinct(&ring(blind, 0, &all, ids)), 24 / 4);
    assert_eq!(distinct(&ring(blind, 0, &[0, 2], ids)), 24 / 2);
    assert_eq!(distinct(&ring(blind, 0, &[0], ids)), 24);
    assert_eq!(distinct(&ring(blind, 0, &all, Varying { initiators: true, ..ids })), 24 * 15 / 4);
    assert_eq!(distinct(&ring(Knows::RANK, 0, &all, ids)), 24);
    assert_eq!(distinct(&ring(Knows::DESIGNATED, 0, &all, ids)), 24);
    let wiring = Varying { ports: true, weights: true, ..Varying::default() };
    assert_eq!(distinct(&ring(Knows::WEIGHTS, 0, &all, wiring)), 16 * 24);
}

#[test]
fn a_family_gives_one_result_however_it_is_shared_out() {
    let varying = Varying { ids: true, initiators: true, ..Varying::default() };
    let summary =
        |Tally { instances, skipped, checked, last }| (instances, skipped, checked.states, last);
    for fatal in [0, 2] {
        let family = ring(Knows::empty(), fatal, &[0], varying);
        let check = |indices, threads| {
            family.check(indices, &Options { threads, ..Options::default() }).unwrap()
        };
        let alone = summary(check(0..family.len(), 1));
        assert_eq!(alone.3.is_some(), fatal == 2);
        assert_eq!(summary(check(0..family.len(), 4)), alone);
        let mut merged = check(0..100, 2);
        merged.merge(check(100..family.len(), 3));
        assert_eq!(summary(merged), alone);
    }
}

#[test]
fn an_algorithm_that_knows_ranks_meets_every_numbered_graph() {
    let ranked = Needs { knows: Knows::RANK, ..Needs::NOTHING };
    let placings = |graph: &Network, needs| {
        let entry = Entry { needs, ..Entry::BLANK };
        placings(graph, &Program::new::<jeton_core::NoProblem>(entry, |_| unreachable!()), &[])
    };
    let count = |nodes, needs| -> usize {
        connected_graphs(nodes).unwrap().iter().map(|graph| placings(graph, needs).len()).sum()
    };
    // OEIS A001187.
    assert_eq!([1, 2, 3, 4, 5].map(|nodes| count(nodes, ranked)), [1, 1, 4, 38, 728]);
    assert_eq!(count(5, Needs::NOTHING), 21);
    let one_way = Needs { topology: Topology::OneWayRing, ..ranked };
    let rings = |nodes| placings(&Network::ring(&Vec::from_iter(0..nodes)), one_way).len();
    assert_eq!([1, 2, 3, 4, 5].map(rings), [1, 1, 2, 6, 24]);
}

#[test]
fn initiators_take_each_set_of_places_once() {
    let entry = Entry { needs: Needs::NOTHING, ..Entry::BLANK };
    let program = Program::new::<jeton_core::NoProblem>(entry, |_| unreachable!());
    // No symmetry maps this tree to itself, so there are 7 choose 2 placings.
    let tree = Network::from_links(7, [(0, 1), (0, 2), (2, 3), (0, 4), (4, 5), (5, 6)].into_iter());
    assert_eq!(placings(&tree, &program, &[1, 4]).len(), 21);
}

/// Reads its position when it is built, or the scenario when it starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
struct Peeking<const WHEN_BUILT: bool>(bool);

impl<const WHEN_BUILT: bool> Node for Peeking<WHEN_BUILT> {
    type Problem = Game;
    type Message = u32;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        Self(WHEN_BUILT && place.position() == 0)
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.0 = !WHEN_BUILT && ctx.scenario().ids[0] == ctx.id();
        ctx.send_all(0);
    }

    fn receive(&mut self, _: Port, _: u32, _: &mut impl Context<Self>) {}
}

#[test]
fn a_node_cannot_learn_its_rank_without_declaring_it() {
    fn checked<N: Node<Problem = Game, Params = ()>>(knows: Knows) -> jeton_core::Result<()> {
        let entry = Entry { needs: Needs { knows, ..Needs::NOTHING }, ..Entry::BLANK };
        let program = Program::new::<Game>(entry, |_| Ok(Parts::new::<N>((), Game::default())));
        let system = System::new(&program, Scenario::new(Network::complete(2)))?;
        jeton_check::check(&system, &Options::default()).map(drop)
    }
    for checked in [checked::<Peeking<true>>, checked::<Peeking<false>>] {
        assert!(checked(Knows::SIZE).unwrap_err().0.ends_with("declare Knows::RANK"));
        assert_eq!(checked(Knows::RANK), Ok(()));
    }
}
