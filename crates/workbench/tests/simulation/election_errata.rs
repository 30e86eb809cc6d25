//! Each fault of the printed elections, on a schedule that shows it.

use jeton_core::Port;
use jeton_core::report::Finish;
use jeton_core::{Action, Move, Stepper};
use jeton_workbench::Workbench;

/// Follows `schedule` and then any due moves. A step is an id, which starts, or `ID.PORT MESSAGE`,
/// which arrives. Returns what is broken, and the last states.
fn follow(words: &str, schedule: &[&str]) -> (Vec<String>, Vec<String>) {
    let system = Workbench::new().prepare(&words.parse().unwrap()).unwrap().system;
    let mut stepper = Stepper::new(&system);
    let position = |id: &str| system.scenario.position_of(id.parse().unwrap()).unwrap();
    for step in schedule {
        let step = match step.split_once('.') {
            None => Move::new(position(step), Action::Start),
            Some((id, rest)) => {
                let (port, message) = rest.split_once(' ').unwrap();
                let port = Port::new(port.parse().unwrap());
                let mut arriving = stepper.arriving(position(id), port);
                let found = arriving.find(|it| format!("{:?}", it.body) == message);
                Move::new(
                    position(id),
                    Action::Deliver { port, message: found.expect(step).clone() },
                )
            }
        };
        stepper.apply(&step, None).unwrap();
    }
    while let Finish::Stopped(_) = stepper.finish() {
        let next = stepper.enabled().remove(0).step;
        stepper.apply(&next, None).unwrap();
    }
    let details =
        stepper.finish().violations().iter().map(|violation| violation.detail.clone()).collect();
    (details, stepper.locals().iter().map(|local| format!("{:?}", local.node)).collect())
}

#[test]
fn printed_chang_roberts_unseats_its_winner_when_overtaken() {
    let schedule = ["1", "2", "1.1 Elect(2)", "2.1 Elect(2)", "2.1 Elect(1)", "1.1 Fin(2)"];
    let (broken, states) =
        follow("chang-roberts-as-printed ring:2 --ids 1,2 --channels unordered", &schedule);
    assert_eq!(broken, ["Elect(2) from 2 reached 1, which had halted"]);
    assert_eq!(states, ["Beaten", "Candidate"]);
    let (broken, states) = follow("chang-roberts ring:2 --ids 1,2 --channels unordered", &schedule);
    assert_eq!((broken.len(), &*states[1]), (0, "Leader"));
    crate::holds("chang-roberts-as-printed ring:20");
}

#[test]
fn printed_franklin_tells_nobody() {
    let report = crate::run("franklin-as-printed ring:2 --ids 1,2 --initiators 1");
    assert_eq!((report.messages, &report.outcome["leader"]), (4, &1.into()));
    assert_eq!(
        crate::broken(&report),
        [("known to all", "2 never learns the leader"), ("every node halts", "2 never halts")]
    );
}

#[test]
fn franklin_deadlocks_if_a_held_message_is_dropped() {
    let schedule = [
        "1",
        "2",
        "1.0 Elect(2)",
        "1.1 Elect(2)",
        "2.0 Elect(1)",
        "2.0 Elect(1)",
        "2.1 Elect(1)",
        "2.1 Elect(1)",
    ];
    assert_eq!(follow("franklin-drops-held ring:2 --ids 1,2", &schedule).0[0], "nobody is elected");
    assert_eq!(follow("franklin ring:2 --ids 1,2", &schedule).0, [""; 0]);
}

#[test]
fn printed_phase_leaves_a_lone_node_undecided() {
    assert_eq!(
        crate::broken(&crate::run("phase-as-printed path:1"))[0],
        ("exactly one leader", "nobody is elected")
    );
    crate::holds("phase-as-printed grid:3x3");
}

#[test]
fn a_late_start_breaks_the_unguarded_versions() {
    let cases: [(&str, &str, &[&str], &str); 3] = [
        ("chang-roberts", "ring:2 --ids 1,2", &["1", "2.1 Elect(1)", "2"], "which had halted"),
        (
            "franklin",
            "ring:2 --ids 1,2",
            &["2", "1.0 Elect(2)", "1.1 Elect(2)", "2.0 Elect(2)", "2.1 Elect(2)", "1"],
            "which had halted",
        ),
        ("phase", "star:3 --ids 1,2,3", &["2", "1.0 Elect(2)", "1"], "2 names 2, but 3 should win"),
    ];
    for (algorithm, scenario, schedule, detail) in cases {
        let (broken, _) = follow(&format!("{algorithm}-unguarded {scenario}"), schedule);
        assert!(
            broken.first().is_some_and(|first| first.contains(detail)),
            "{algorithm}: {broken:?}"
        );
        assert_eq!(follow(&format!("{algorithm} {scenario}"), schedule).0, [""; 0]);
    }
}
