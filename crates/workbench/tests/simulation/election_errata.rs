//! The faults of the printed elections that any run shows. The others are in `testdata`.

#[test]
fn printed_chang_roberts_holds_on_fifo_links() {
    crate::holds("chang-roberts-as-printed ring:20");
}

#[test]
fn printed_franklin_tells_nobody() {
    let report = crate::run("franklin-as-printed ring:2 --ids 1,2 --initiators 1");
    assert_eq!((report.messages, &report.outcome["leader"]), (4, &1.into()));
    assert_eq!(
        crate::broken(&report),
        [
            ("known to all", "node 2 never learns the leader"),
            ("every node halts", "node 2 never halts")
        ]
    );
}

#[test]
fn printed_phase_leaves_a_lone_node_undecided() {
    assert_eq!(
        crate::broken(&crate::run("phase-as-printed path:1"))[0],
        ("known to all", "nobody is elected")
    );
    crate::holds("phase-as-printed grid:3x3");
}
