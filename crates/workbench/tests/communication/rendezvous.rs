use crate::Shape::{Ends, Loops};
use crate::script::Script;
use crate::{CHANNELS, figure, holds, proved, refused, refuted};
use jeton_algorithms::rendezvous::{MATCHED, PROGRESS};
use jeton_core::property::TERMINATES;
use jeton_core::{Catalogue, Ending, Verdict};
use jeton_workbench::Workbench;
use std::collections::{BTreeSet, HashSet};

const ANY: &str = "--param partners=any";
/// Leaves a Req on each of 0>2, 2>1 and 1>0.
const CIRCLE: &str = "M1{0,2} M2{0,1} 2>0:Req M0{1,2} 0>2:Rej";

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
    let mut open = vec![Script::new("rendezvous", nodes, "--requests 1")];
    let (mut seen, mut totals) = (HashSet::new(), BTreeSet::new());
    while let Some(script) = open.pop() {
        let moves = script.moves();
        if moves.is_empty() {
            totals.insert((script.sent.len(), script.told.len() / 2));
        }
        for step in moves {
            let mut next = script.clone();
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
fn partners_swap_their_items_while_a_third_waits() {
    let mut script = Script::new("rendezvous", 3, ANY);
    script.play("M0{2} M2{0} 2>0:Req 0>2:Ack M0{1} M1{0} 1>0:Req 0>1:Ack");
    assert_eq!(script.told("Met", "partner"), [2, 0, 1, 0]);
    assert_eq!(script.told("Met", "item"), [0, 0, 0, 1]);
    // A call that nobody names owes nothing.
    assert_eq!(script.play("M2{1} 2>1:Req 1>2:Rej").stuck(), None);
}

#[test]
fn symmetric_designs_fail_on_the_circle() {
    let circle = |name: &str| Script::new(name, 3, ANY).play(CIRCLE).clone();
    let nobody_meets = "0 and 1 name each other, but nobody meets";
    let asked = "0>2:Req 2>1:Req 1>0:Req";
    let rejected = "2>0:Rej 1>2:Rej 0>1:Rej 0>1:Req 1>2:Req 2>0:Req 1>0:Rej 2>1:Rej 0>2:Rej";
    let owed = circle("rendezvous-always-reject").goes_round(&format!("{asked} {rejected}"));
    assert_eq!(owed, nobody_meets);
    assert_eq!(circle("rendezvous-always-delay").play(asked).stuck().unwrap(), nobody_meets);
    let withdrawn = "2>0:Ack 1>2:Ack 0>1:Ack 0>2:Cancel 2>1:Cancel 1>0:Cancel \
                     0>1:Req 1>2:Req 2>0:Req 1>0:Ack 2>1:Ack 0>2:Ack \
                     0>1:Cancel 1>2:Cancel 2>0:Cancel";
    let owed = circle("rendezvous-withdraw").goes_round(&format!("{asked} {withdrawn}"));
    assert_eq!(owed, nobody_meets);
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
    let play = |words| Script::new("rendezvous-as-printed", 3, ANY).play(words).clone();
    let stuck = play("M0{1,2} M1{0} M2{0,1} 1>0:Req 0>1:Ack M1{2} 2>0:Req").stuck();
    assert_eq!(stuck.unwrap(), "1 and 2 name each other, but nobody meets");
    let broken = play("M0{1,2} M1{0} M2{0} 1>0:Req 0>1:Ack 2>0:Req M0{1} 0>1:Req 1>0:Rej").broken();
    assert_eq!(broken.unwrap(), "meetings match: 0 meets 2, which its call does not name");
    let report = Workbench::new().check(&"rendezvous-as-printed complete:3".parse().unwrap());
    assert_eq!(report.unwrap().verdict, Verdict::Violated);
}

#[test]
fn a_late_wakeup_has_two_faults() {
    let play = |words| Script::new("rendezvous-late-wakeup", 3, ANY).play(words).clone();
    let stuck = play("M0{1,2} M1{0} T1 M2{0,1} T2 1>0:Req 0>1:Ack T1 M1{2} 2>0:Req T0").stuck();
    assert_eq!(stuck.unwrap(), "1 and 2 name each other, but nobody meets");
    let broken = play("M1{0,2} M2{1} T2 2>1:Req T1").broken();
    assert_eq!(broken.unwrap(), "meetings match: 1 meets 0, which is not waiting for it");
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
