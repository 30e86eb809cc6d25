use crate::Shape::{Ends, Loops};
use crate::walk::Walk;
use crate::{CHANNELS, figure, holds, proved, refused, refuted};
use jeton_algorithms::rendezvous::{MATCHED, PROGRESS};
use jeton_core::property::TERMINATES;
use jeton_core::{Catalogue, Ending, Verdict};
use jeton_workbench::Workbench;
use std::collections::{BTreeSet, HashSet};

const ANY: &str = "--param partners=any";

#[test]
fn it_holds_on_every_schedule() {
    for channels in CHANNELS {
        proved(&format!("rendezvous complete:2 {channels}"));
        proved(&format!("rendezvous complete:3 {channels}"));
    }
}

#[test]
#[ignore = "a larger check"]
fn it_holds_on_four_nodes() {
    for channels in CHANNELS {
        proved(&format!("rendezvous complete:4 --param partners=all {channels}"));
    }
    proved("rendezvous complete:4 --requests 1");
}

#[test]
fn seeded_runs_hold_at_hundreds_of_nodes() {
    for (seed, channels) in CHANNELS.iter().enumerate() {
        let all = holds(&format!("rendezvous complete:200 --requests 1 --seed {seed} {channels}"));
        assert_eq!((figure(&all, "meetings"), figure(&all, "unanswered")), (100.0, 0.0));
        let row = holds(&format!("rendezvous complete:300 --param partners=neighbours {channels}"));
        assert!(figure(&row, "meetings") > 1000.0);
        holds(&format!("rendezvous complete:16 {ANY} --ports random {channels}"));
    }
}

/// The messages and meetings of every run in which each node calls once and names all the others.
fn totals(nodes: usize) -> BTreeSet<(usize, usize)> {
    let mut open = vec![Walk::new("rendezvous", nodes, "--requests 1")];
    let (mut seen, mut totals) = (HashSet::new(), BTreeSet::new());
    while let Some(walk) = open.pop() {
        let moves = walk.moves();
        if moves.is_empty() {
            totals.insert((walk.sent.len(), walk.told.len() / 2));
        }
        for step in moves {
            let mut next = walk.clone();
            next.apply(&step);
            if seen.insert((next.state(), next.stepper.locals().to_vec(), next.sent.len())) {
                open.push(next);
            }
        }
    }
    totals
}

#[test]
fn one_call_each_costs_what_was_worked_out() {
    assert_eq!(totals(2), [(2, 1), (4, 1)].into());
    assert_eq!(totals(3), (4..=18).step_by(2).map(|messages| (messages, 1)).collect());
}

#[test]
fn symmetric_designs_pass_on_two_nodes_and_fail_on_three() {
    for (name, shape) in [("always-reject", Loops), ("always-delay", Ends), ("withdraw", Loops)] {
        proved(&format!("rendezvous-{name} complete:2"));
        refuted(&format!("rendezvous-{name} complete:3"), PROGRESS, shape);
    }
}

#[test]
fn retrying_is_safe_and_live_but_never_rests() {
    refuted("rendezvous-retry complete:3", TERMINATES, Loops);
    let mut workbench = Workbench::new();
    let mut restless = workbench.resolve("rendezvous-retry", &[]).unwrap();
    restless.ending = Ending::Forever;
    workbench.program(restless);
    let report = workbench.check(&"rendezvous-retry complete:3".parse().unwrap()).unwrap();
    assert_eq!(report.verdict, Verdict::Holds, "{report:?}");
}

#[test]
fn returning_before_the_reset_blocks_or_misleads() {
    let report = Workbench::new().check(&"rendezvous-as-printed complete:3".parse().unwrap());
    assert_eq!(report.unwrap().verdict, Verdict::Violated);
}

#[test]
fn a_late_wakeup_has_two_faults() {
    refuted("rendezvous-late-wakeup complete:3", MATCHED, Ends);
    refuted("rendezvous-late-wakeup complete:3 --param repair=reject", MATCHED, Ends);
    refuted("rendezvous-late-wakeup complete:3 --param repair=partner", PROGRESS, Ends);
    proved("rendezvous-late-wakeup complete:3 --param repair=both");
}

#[test]
fn bad_settings_are_refused() {
    refused("rendezvous complete:1", "at least two nodes");
    refused("rendezvous complete:17 --param partners=any", "at most 16 nodes");
    refused("rendezvous complete:3 --param partners=neighbors", "did you mean neighbours");
}

#[test]
fn a_token_in_the_wrong_pair_is_noticed_on_many_nodes() {
    use jeton_algorithms::rendezvous::bagrodia::Bagrodia;
    use jeton_core::{Algorithm, Node, Snapshot};
    let words = "rendezvous complete:20 --ids ascending".parse().unwrap();
    let system = Workbench::new().prepare(&words).unwrap().system;
    let mut nodes = Vec::from_iter((0..20).map(|node| Bagrodia::new(&system.place(node), &())));
    let check = |nodes: &[Bagrodia]| {
        let (scenario, nodes, in_transit) = (&*system.scenario, nodes.iter().collect(), Vec::new());
        (Bagrodia::INVARIANTS[0].check)(&Snapshot { scenario, params: &(), nodes, in_transit })
    };
    assert_eq!(check(&nodes), Ok(()));
    // The total stays, but the first node now has tokens that others have too.
    nodes.swap(0, 19);
    assert!(check(&nodes).unwrap_err().contains("two tokens"));
}
