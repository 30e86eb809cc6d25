//! Each wrong version fails on a schedule that can be followed by hand. Position p has id p + 1.

use crate::script::{drain, faults, play};

/// Two requests cross, and both are answered.
const CROSSING: &str = "A0 A1 0>1:Request 1>0:Request 0>1:Reply 1>0:Reply";
const BOTH_INSIDE: &str = "1 enters while 2 is inside";

#[track_caller]
fn fails(words: &str, schedule: &str, detail: &str) {
    assert_eq!(faults(&play(words, &schedule.replace('X', CROSSING))), [detail], "{words}");
}

#[test]
fn the_printed_lamport_lets_nobody_in() {
    let stuck = "1 asks and never enters";
    fails("lamport-as-printed complete:2", "A0 0>1:Request 1>0:Reply", stuck);
    fails("lamport-as-printed complete:1", "A0", stuck);
}

#[test]
fn each_hidden_fault_of_the_printed_lamport_shows_alone() {
    let unasked = "1 enters without having asked";
    fails("lamport-no-cleanup complete:2", "X R0 0>1:Released R1 1>0:Released", unasked);
    fails("lamport-local-stamp complete:2", "X", BOTH_INSIDE);
    fails("lamport-release-stamp complete:2", "X R0 0>1:Released", "2 asks and never enters");
    fails("lamport-loopback complete:2", "A0 A1 T1 T1 T0 T0", BOTH_INSIDE);
}

#[test]
fn the_right_algorithms_survive_crossing_requests() {
    let schedules = [
        ("lamport", "X R0 0>1:Released R1 1>0:Released"),
        ("ricart-agrawala", "A0 A1 0>1:Request 1>0:Request 1>0:Reply R0 0>1:Reply R1"),
    ];
    for (algorithm, schedule) in schedules {
        let end = play(&format!("{algorithm} complete:2"), &schedule.replace('X', CROSSING));
        assert_eq!(faults(&end), [""; 0]);
    }
}

#[test]
fn lamport_needs_fifo_links() {
    let overtaking = "A0 A1 1>0:Request 0>1:Reply 0>1:Request 1>0:Reply";
    fails("lamport complete:2 --channels unordered", overtaking, BOTH_INSIDE);
}

#[test]
fn ricart_agrawala_needs_ids_to_break_ties() {
    fails("ricart-agrawala-tie-yields complete:2", "X", BOTH_INSIDE);
    fails("ricart-agrawala complete:2 --anonymous", "X", BOTH_INSIDE);
    let crossed = "A0 A1 0>1:Request 1>0:Request";
    fails("ricart-agrawala-tie-defers complete:2", crossed, "1 asks and never enters");
}

#[test]
fn carvalho_roucairol_must_defer_inside_and_ask_again() {
    let again = "A0 R0 A0 A1 1>0:Request 0>1:Permit";
    fails("carvalho-roucairol-inside-yields complete:2", again, "2 enters while 1 is inside");

    let yielding = "A1 A2 1>0:Request A0 0>1:Permit R1 0>1:Request 2>0:Request";
    for (variant, expected) in [("-asks-once", &["1 asks and never enters"][..]), ("", &[])] {
        let mut run = play(&format!("carvalho-roucairol{variant} complete:3"), yielding);
        drain(&mut run);
        assert_eq!(faults(&run), expected);
    }
}
