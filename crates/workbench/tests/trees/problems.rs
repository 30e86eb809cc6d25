//! Each property fails when it should: algorithms that cheat are caught.

use jeton_algorithms::both::Either;
use jeton_algorithms::election::{Elected, Winner};
use jeton_algorithms::reduction::{Broadcast, Learnt};
use jeton_algorithms::termination::{Reached, ShortestPaths, Termination};
use jeton_algorithms::tree::{ElectedTree, Joined, MinimumTree, SpanningTree};
use jeton_core::Observation::{self, Did, Indicated, WrappedDid};
use jeton_core::network::Weights;
use jeton_core::{Activity, Debts, Network, Place, Port, Problem, Scenario, Status, View};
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
        if let Err(violation) = noted.and_then(|()| problem.watch(&place, seen, &mut monitor)) {
            return Some(violation.detail);
        }
    }
    let mut debts = Debts::default();
    let (records, statuses) = (&|node: usize| &records[node], &|_| Status::Halted);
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
    assert_eq!(detail, "the link of weight 1 between 2 and 3 is left out");
}

#[test]
fn cycles_and_disagreements_are_caught() {
    let cycle = [joined(Some(0), &[1]), joined(Some(1), &[0]), joined(Some(0), &[1])];
    assert!(fault_in(SpanningTree, cycle).unwrap().contains("cycle"));
    let orphan = [joined(None, &[0]), joined(Some(0), &[]), joined(Some(0), &[])];
    assert_eq!(fault_in(SpanningTree, orphan).unwrap(), "3 is not a child of its parent 1");
}

#[test]
fn a_leader_that_is_not_the_root_is_caught() {
    let (leader, root) = (Either::First(Elected(2)), Either::Second(joined(None, &[0, 1])));
    let run = [(0, Indicated(&leader)), (0, Indicated(&root))];
    let detail = fault(ElectedTree::rooted_at(Winner::Any, SpanningTree), &run);
    assert_eq!(detail.unwrap(), "the root 1 names 2");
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
    assert_eq!(last(5.0, 0).unwrap(), "3 is at 2, not 5");
    assert_eq!(last(2.0, 0).unwrap(), "3 has a parent on no shortest path");
}

#[test]
fn shortest_paths_refuse_negative_weights() {
    let mut scenario = triangle();
    Arc::make_mut(&mut scenario.network).weights = Weights::Listed(vec![-1.0; 6]);
    assert!(ShortestPaths::new(&scenario).unwrap_err().0.contains("weighs -1"));
}

#[test]
fn a_wrong_or_missing_value_is_caught() {
    let problem = || Broadcast::new(&triangle());
    assert_eq!(fault_in(problem(), [1, 1, 3].map(Learnt::Value)).unwrap(), "3 learns 3, not 1");
    assert_eq!(fault(problem(), &[]).unwrap(), "1 never learns the value");
}

#[test]
fn detectors_that_cheat_are_caught() {
    use Activity::{Delivered, Halted, Sent, Started, TimerSet};
    let port = Port::new(0);
    let over = Indicated(&jeton_algorithms::termination::Announcement::Terminated);
    let after_start = |run: &[(usize, Observation<Termination>)]| {
        fault(Termination::detected(), &[&[(0, WrappedDid(Started))], run].concat())
    };
    let (sent, forwarded) = ((0, WrappedDid(Sent(port))), (0, Did(Sent(port))));
    let (timer, halt) = ((0, WrappedDid(TimerSet)), (0, WrappedDid(Halted)));
    let cases: [(&[_], _); 6] = [
        (&[timer, (1, over)], "2 announces the end while 1 is active"),
        (&[sent, forwarded, (0, over)], "1 announces the end while a basic message is in flight"),
        (&[sent, (0, Did(Delivered(port)))], "1 holds a basic message back"),
        (&[(1, WrappedDid(Delivered(port)))], "2 is handed a basic message too many"),
        (&[(0, over), (1, over)], "3 never announces the end"),
        (&[(0, over), (1, over), (2, over), sent, forwarded], "a basic message never arrives"),
    ];
    for (run, detail) in cases {
        assert_eq!(after_start(run).as_deref(), Some(detail));
    }
    // A halt disarms timers.
    assert_eq!(after_start(&[timer, halt, timer, (0, over), (1, over), (2, over)]), None);
    assert!(fault(Termination::detected(), &[(1, over)]).unwrap().contains("1 is active"));
}
