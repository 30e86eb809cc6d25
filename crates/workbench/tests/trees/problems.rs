//! Each property fails when it should: algorithms that cheat are caught.

use jeton_algorithms::both::Either;
use jeton_algorithms::election::{Elected, Election, Winner};
use jeton_algorithms::mutex::{Enter, MutualExclusion, Request::Acquire};
use jeton_algorithms::reduction::{Broadcast, Learnt};
use jeton_algorithms::termination::{Reached, ShortestPaths, Termination};
use jeton_algorithms::tree::{ElectedTree, Joined, MinimumTree, SpanningTree};
use jeton_core::Activity::{Crashed, Delivered, Halted, Sent, Started, TimerSet};
use jeton_core::Observation::{self, Did, Indicated, Requested, WrappedDid};
use jeton_core::network::Weights;
use jeton_core::{Algorithm, Context, Entry, Node, System};
use jeton_core::{Debts, Network, Place, Port, Problem, Scenario, Status, View};
use std::sync::Arc;

/// A triangle started by position 0, whose link from 0 to 2 weighs 5 and the others 1.
fn triangle() -> Scenario {
    let mut network = Network::from_links(3, [(0, 1), (0, 2), (1, 2)].into_iter());
    network.weights = Weights::Listed(vec![1.0, 5.0, 1.0, 1.0, 5.0, 1.0]);
    Scenario::with(network, vec![1, 2, 3], vec![0])
}

/// The first thing that `problem` finds wrong with a complete run of these observations.
fn fault<P: Problem>(problem: P, run: &[(usize, Observation<P>)]) -> Option<String> {
    let scenario = Arc::new(triangle());
    let mut records = vec![P::Record::default(); 3];
    let mut monitor = problem.new_monitor(&scenario);
    for &(node, seen) in run {
        let place = Place::new(scenario.clone(), node);
        let noted = problem.note(&place, seen, &mut records[node]);
        let watched = noted.and_then(|()| problem.watch(&place, seen, &mut monitor));
        let compared = watched.and_then(|()| match seen {
            Indicated(told) => problem.cross_check(&place, Some(told), &|node| &records[node]),
            _ => Ok(()),
        });
        if let Err(violation) = compared {
            return Some(violation.detail);
        }
    }
    let mut debts = Debts::default();
    let has_crashed = |node| run.iter().any(|at| matches!(*at, (at, Did(Crashed)) if at == node));
    let statuses = &|node| if has_crashed(node) { Status::Crashed } else { Status::Halted };
    let records = &|node: usize| &records[node];
    problem.debts(&View { scenario: &scenario, records, statuses, monitor: &monitor }, &mut debts);
    debts.into_vec().into_iter().next().map(|debt| debt.violation.detail)
}

/// The same, where each node indicates one thing.
fn fault_in<P: Problem>(problem: P, told: [P::Indication; 3]) -> Option<String> {
    fault(problem, &told.iter().map(Indicated).enumerate().collect::<Vec<_>>())
}

fn joined(parent: Option<usize>, children: &[usize]) -> Joined {
    Joined {
        parent: parent.map(Port::new),
        children: children.iter().map(|&p| Port::new(p)).collect(),
    }
}

#[test]
fn a_heavier_tree_is_caught() {
    let path = [joined(None, &[0]), joined(Some(0), &[1]), joined(Some(1), &[])];
    assert_eq!(fault_in(MinimumTree::default(), path), None);
    let star = [joined(None, &[0, 1]), joined(Some(0), &[]), joined(Some(0), &[])];
    assert_eq!(fault_in(SpanningTree, star.clone()), None);
    let detail = fault_in(MinimumTree::default(), star).unwrap();
    assert_eq!(detail, "the link of weight 1 between nodes 2 and 3 is left out");
}

#[test]
fn cycles_and_disagreements_are_caught() {
    let cycle = [joined(Some(0), &[1]), joined(Some(1), &[0]), joined(Some(0), &[1])];
    assert!(fault_in(SpanningTree, cycle).unwrap().contains("cycle"));
    let orphan = [joined(None, &[0]), joined(Some(0), &[]), joined(Some(0), &[])];
    assert_eq!(
        fault_in(SpanningTree, orphan).unwrap(),
        "node 3 has node 1 as its parent, but is not among its children"
    );
}

#[test]
fn a_leader_that_is_not_the_root_is_caught() {
    let (leader, root) = (Either::First(Elected(2)), Either::Second(joined(None, &[0, 1])));
    let run = [(0, Indicated(&leader)), (0, Indicated(&root))];
    let detail = fault(ElectedTree::rooted_at(Winner::Any, SpanningTree), &run);
    assert_eq!(detail.unwrap(), "node 1 is the root, but names 2 as leader");
}

#[test]
fn longer_paths_are_caught() {
    let last = |distance: f64, parent| {
        let at = |distance: f64, parent: Option<usize>| Reached {
            distance: distance.into(),
            parent: parent.map(Port::new),
        };
        let told = [at(0.0, None), at(1.0, Some(0)), at(distance, Some(parent))];
        fault_in(ShortestPaths::new(&triangle()).unwrap(), told)
    };
    assert_eq!(last(2.0, 1), None);
    assert_eq!(last(1.5, 1).unwrap(), "node 3 takes its distance to be 1.5, but it is 2");
    assert_eq!(last(5.0, 0).unwrap(), "node 3 takes its distance to be 5, but it is 2");
    assert_eq!(last(2.0, 0).unwrap(), "node 3 has a parent on no shortest path");
}

#[test]
fn a_path_may_go_round_a_dead_node() {
    let at = |distance: f64, parent| Reached { distance: distance.into(), parent };
    let detour = |distance| {
        let (source, far) = (at(0.0, None), at(distance, Some(Port::new(0))));
        let run = [(1, Did(Crashed)), (0, Indicated(&source)), (2, Indicated(&far))];
        fault(ShortestPaths::new(&triangle()).unwrap(), &run)
    };
    assert_eq!(
        (detour(5.0), detour(6.0).as_deref()),
        (None, Some("node 3 takes its distance to be 6, but it is 5"))
    );
}

#[test]
fn a_dead_node_is_neither_inside_nor_a_root() {
    let (asks, enters) = (Requested(&Acquire), Indicated(&Enter));
    let entering = |dead| {
        let run = [(0, asks), (0, enters), (dead, Did(Crashed)), (1, asks), (1, enters)];
        fault(MutualExclusion::new(&crate::system("central star:3").scenario).unwrap(), &run)
    };
    assert_eq!(
        (entering(0), entering(2).as_deref()),
        (None, Some("node 2 enters while node 1 is inside"))
    );
    let (alone, root, leaf) = (joined(None, &[]), joined(None, &[1]), joined(Some(1), &[]));
    let mut run = vec![(0, Indicated(&alone)), (1, Indicated(&root)), (2, Indicated(&leaf))];
    assert_eq!(fault(SpanningTree, &run).unwrap(), "nodes 1 and 2 are both roots");
    run.insert(1, (0, Did(Crashed)));
    assert_eq!(fault(SpanningTree, &run), None);
}

#[test]
fn a_leader_is_judged_when_it_is_named() {
    use Winner::{Any, Largest, LargestStarter};
    let [one, two, three] = [&Elected(1), &Elected(2), &Elected(3)].map(Indicated);
    let (starts, dies, woken) = (Did(Started), Did(Crashed), Did(Delivered(Port::new(0))));
    let cases: [(_, &[_], _); 8] = [
        (Any, &[(0, one), (1, two)], Some("node 2 names 2 as leader, but another node names 1")),
        (
            Largest,
            &[(0, starts), (0, two)],
            Some("node 1 names 2 as leader, but node 3 should win"),
        ),
        (Largest, &[(0, starts), (2, dies), (0, two), (1, two)], None),
        (Largest, &[(2, starts), (2, dies), (0, three), (1, three)], None),
        (
            Largest,
            &[(2, dies), (0, three)],
            Some("node 3 is elected, but it was dead from the outset"),
        ),
        (
            LargestStarter,
            &[(2, starts), (0, two)],
            Some("node 2 is elected, but node 3 started and should win"),
        ),
        (LargestStarter, &[(1, starts), (2, starts), (2, dies), (0, two), (1, two)], None),
        (
            LargestStarter,
            &[(1, woken), (0, two)],
            Some("node 2 is elected, but a message reached it before it started"),
        ),
    ];
    for (winner, run, detail) in cases {
        assert_eq!(fault(Election { winner }, run).as_deref(), detail);
    }
}

/// Parents are drawn at random and joined in a random order, against a plain walk up from each.
#[test]
fn a_cycle_is_found_in_the_step_that_closes_it() {
    let scenario = crate::system("echo complete:9").scenario;
    let (network, mut cycles) = (&scenario.network, 0);
    for seed in 0..300 {
        let mut rng = jeton_core::Rng::new(seed, "parents");
        let parents = Vec::from_iter((0..9).map(|node| (node + 1 + rng.below(8) as usize) % 9));
        let mut order = Vec::from_iter(0..9);
        rng.shuffle(&mut order);
        let mut records = vec![<SpanningTree as Problem>::Record::default(); 9];
        for (step, &node) in order.iter().enumerate() {
            let port = |other| network.port_to(node, other).unwrap();
            let children = (0..9).filter(|&other| parents[other] == node).map(port).collect();
            let told = Joined { parent: Some(port(parents[node])), children };
            let place = Place::new(scenario.clone(), node);
            SpanningTree.note(&place, Indicated(&told), &mut records[node]).unwrap();
            let found = SpanningTree.cross_check(&place, Some(&told), &|node| &records[node]);
            let up = |at: &usize| order[..=step].contains(at).then(|| parents[*at]);
            let is_closed = std::iter::successors(up(&node), up).take(9).any(|at| at == node);
            assert_eq!(found.is_err(), is_closed, "seed {seed}");
            cycles += usize::from(is_closed);
        }
    }
    assert!(cycles >= 300);
}

#[test]
fn shortest_paths_refuse_negative_weights() {
    let mut scenario = triangle();
    Arc::make_mut(&mut scenario.network).weights = Weights::Listed(vec![-1.0; 7]);
    assert!(ShortestPaths::new(&scenario).unwrap_err().0.contains("weighs -1"));
}

#[test]
fn a_wrong_or_missing_value_is_caught() {
    let problem = || Broadcast::new(&triangle()).unwrap();
    assert_eq!(
        fault_in(problem(), [1, 1, 3].map(Learnt::Value)).unwrap(),
        "node 3 learns 3, not 1"
    );
    assert_eq!(fault(problem(), &[]).unwrap(), "node 1 never learns the value");
}

#[test]
fn detectors_that_cheat_are_caught() {
    let port = Port::new(0);
    let over = Indicated(&jeton_algorithms::termination::Announcement::Terminated);
    let after_start = |run: &[(usize, Observation<Termination>)]| {
        fault(Termination::detected(), &[&[(0, WrappedDid(Started))], run].concat())
    };
    let (sent, forwarded) = ((0, WrappedDid(Sent(port))), (0, Did(Sent(port))));
    let (timer, halt) = ((0, WrappedDid(TimerSet)), (0, WrappedDid(Halted)));
    let cases: [(&[_], _); 7] = [
        (&[timer, (1, over)], "node 2 announces the end while node 1 is active"),
        (
            &[sent, forwarded, (0, over)],
            "node 1 announces the end while a basic message is in flight",
        ),
        (&[sent, (0, Did(Delivered(port)))], "node 1 holds a basic message back"),
        (&[(1, WrappedDid(Delivered(port)))], "node 2 is handed a basic message too many"),
        (&[(0, over), (1, over)], "node 3 never announces the end"),
        (&[sent, forwarded], "a basic message never arrives"),
        (&[(0, over), sent], "node 1 is at work after the end was announced"),
    ];
    for (run, detail) in cases {
        assert_eq!(after_start(run).as_deref(), Some(detail));
    }
    // A halt disarms timers.
    assert_eq!(after_start(&[timer, halt, timer, (0, over), (1, over), (2, over)]), None);
    // So does a crash, and a message to the dead node is no longer awaited.
    let crashed = [(1, WrappedDid(TimerSet)), sent, forwarded, (1, Did(Crashed))];
    assert_eq!(after_start(&[&crashed[..], &[(0, over), (2, over)]].concat()), None);
    assert!(fault(Termination::detected(), &[(1, over)]).unwrap().contains("node 1 is active"));
}

#[test]
fn cross_checks_in_bulk_agree_with_those_of_each_step() {
    fn agree<P: Problem<Indication = Joined>>(problem: P, run: &[(usize, Observation<P>)]) {
        let (mut place, mut records) =
            (Place::new(triangle().into(), 0), vec![P::Record::default(); 3]);
        let mut all_pass = true;
        for &(node, seen) in run {
            place.move_to(node);
            problem.note(&place, seen, &mut records[node]).unwrap();
            all_pass &= problem.cross_check(&place, None, &|node| &records[node]).is_ok();
        }
        let in_bulk = problem.passes_cross_checks(&mut place, &|node| &records[node]);
        assert_eq!(in_bulk, all_pass, "{records:?}");
    }
    let children: [&[usize]; 4] = [&[], &[0], &[1], &[0, 1]];
    let places = [None, Some(0), Some(1)].map(|parent| children.map(|it| joined(parent, it)));
    // Of thirteen choices for each node, the last is not to join.
    for choices in 0..13_usize.pow(3) {
        let told = |node| {
            Some((node, places.as_flattened().get(choices / 13_usize.pow(node as u32) % 13)?))
        };
        let run = || (0..3).filter_map(told);
        agree(SpanningTree, &Vec::from_iter(run().map(|(node, it)| (node, Indicated(it)))));
        agree(
            MinimumTree::default(),
            &Vec::from_iter(run().map(|(node, it)| (node, Indicated(it)))),
        );
    }
}

/// Every node of a ring takes its successor as parent, and then passes a message on for ever.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
struct Circle;

impl Node for Circle {
    type Problem = SpanningTree;
    type Message = ();
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        ctx.indicate(joined(Some(0), &[1]));
        ctx.send(Port::NEXT, ());
    }

    fn receive(&mut self, _: Port, _: (), ctx: &mut impl Context<Self>) {
        ctx.send(Port::NEXT, ());
    }
}

impl Algorithm for Circle {
    const ENTRY: Entry = Entry { name: "circle", ..Entry::BLANK };
}

#[test]
fn a_large_run_ends_at_the_step_that_fails_a_cross_check() {
    let ring = Network::ring(&Vec::from_iter(0..2000));
    let system = System::of::<Circle>(Scenario::new(ring)).unwrap().typed::<Circle>().unwrap();
    for events in [None, Some(3000)] {
        let limits = jeton_sim::Limits { events, ..Default::default() };
        let options = jeton_sim::Options { limits, ..Default::default() };
        let run = jeton_sim::simulate(&system, &options, Default::default()).unwrap();
        assert_eq!(run.finish.violations()[0].detail, "the parents of node 2000 go round a cycle");
        assert_eq!(run.events, 2000);
    }
}
