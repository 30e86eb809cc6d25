use crate::Shape::{Ends, Loops};
use crate::walk::Walk;
use crate::{breaks, figure, holds, proved, refused, refuted};
use jeton_algorithms::flow::{CREDITS_CONSERVED, IN_ORDER, NO_OVERFLOW, NO_REPEAT, NO_STARVATION};
use jeton_core::{Action, Move};

const CHANNELS: [&str; 2] = ["", "--channels unordered --param in-order=false"];

#[test]
fn fixed_credits_hold_on_every_schedule() {
    for channels in CHANNELS {
        for cells in 1..=4 {
            proved(&format!("producer-consumer path:2 --param buffer={cells} {channels}"));
        }
        proved(&format!("static-credits star:3 {channels}"));
    }
    proved(&format!("static-credits star:4 --param shares=2,1,1 {}", CHANNELS[1]));
}

#[test]
fn the_ring_holds_on_every_schedule() {
    for channels in CHANNELS {
        for cells in 1..=3 {
            proved(&format!("credit-ring complete:3 --param buffer={cells} {channels}"));
        }
        proved(&format!("credit-ring complete:2 --param outbox=2 {channels}"));
        proved(&format!("credit-ring complete:3 --param buffer=1 --param outbox=2,1 {channels}"));
        proved(&format!("credit-ring-unbuffered-marked complete:3 {channels}"));
    }
    for threshold in 0..=2 {
        proved(&format!("credit-ring complete:3 --param buffer=2 --param threshold={threshold}"));
    }
}

#[test]
#[ignore = "a larger check"]
fn three_producers_share_the_ring_on_every_schedule() {
    proved("credit-ring complete:4 --param buffer=1");
    proved(&format!("credit-ring complete:4 --param buffer=2 {}", CHANNELS[1]));
    proved(&format!("credit-ring complete:4 --param buffer=1 --param outbox=2 {}", CHANNELS[1]));
}

#[test]
fn seeded_runs_hold_at_hundreds_of_nodes() {
    for seed in 0..3 {
        let fixed = holds(&format!("static-credits star:300 --seed {seed}"));
        assert_eq!((figure(&fixed, "items"), fixed.messages), (2990.0, 2 * 2990));
        let ring = holds(&format!("credit-ring complete:300 --seed {seed} --param buffer=40"));
        assert_eq!((figure(&ring, "items"), ring.messages_by_kind["Data"]), (2990.0, 2990));
        let pair = holds(&format!("producer-consumer path:2 --requests 500 --seed {seed}"));
        assert_eq!(pair.messages, 1000);
    }
}

#[test]
fn statistics_agree_with_a_run_worked_out() {
    // One cell and no pauses: item k arrives at 2k - 1. The first is accepted at once, and each
    // of the others waits for a round trip.
    let instant = "--delay unit --param think=0 --param work=0";
    let report =
        holds(&format!("producer-consumer path:2 --param buffer=1 --requests 5 {instant}"));
    let figures = ["throughput", "mean_wait", "buffer_peak", "buffer_mean"];
    assert_eq!(figures.map(|name| figure(&report, name)), [0.5556, 1.6, 1.0, 0.0]);
}

#[test]
fn the_static_split_wastes_the_buffer() {
    let load = "complete:9 --param buffer=32 --param busy=1 --param think=0 --requests 2000";
    let fixed = holds(&format!("static-credits {load}"));
    let ring = holds(&format!("credit-ring {load} --param outbox=32"));
    // The busy producer's share is 32 / 8 cells.
    assert!(figure(&fixed, "buffer_peak") <= 4.0);
    assert!(figure(&ring, "buffer_peak") > 24.0);
    assert!(figure(&ring, "throughput") > 1.5 * figure(&fixed, "throughput"));
}

/// The first six senders when outboxes stay full and each item is consumed before the token moves.
fn senders(algorithm: &str, cells: u32, outbox: u32) -> Vec<u64> {
    let options = format!("--param buffer={cells} --param outbox={outbox} --requests 20");
    let mut walk = Walk::new(algorithm, 4, &options);
    while walk.told("Item", "producer").len() < 6 {
        let is_token = |step: &Move| matches!(&step.action, Action::Deliver { message, .. } if format!("{message:?}").contains("Token"));
        let next = walk.moves().into_iter().min_by_key(is_token).unwrap();
        walk.apply(&next);
    }
    walk.told("Item", "producer")
}

#[test]
fn the_mark_shares_the_credits() {
    assert_eq!(senders("credit-ring-as-printed", 1, 1), [1; 6]);
    assert_eq!(senders("credit-ring", 1, 1), [1, 2, 3, 1, 2, 3]);
    assert_eq!(senders("credit-ring-as-printed", 3, 2), [1, 1, 2, 1, 1, 2]);
    assert_eq!(senders("credit-ring", 3, 2), [1, 1, 2, 1, 1, 3]);
}

#[test]
fn the_printed_ring_starves_a_producer() {
    for cells in 1..=4 {
        let ring = "credit-ring-as-printed complete:3 --param in-order=false";
        refuted(&format!("{ring} --param buffer={cells}"), NO_STARVATION, Loops);
    }
    proved("credit-ring-as-printed complete:3 --requests 3");
}

#[test]
fn only_a_high_threshold_cures_the_printed_ring() {
    for (nodes, outboxes) in [(4, "1,1,1"), (3, "2,1")] {
        let ring = format!(
            "credit-ring-as-printed complete:{nodes} --param buffer=3 --param outbox={outboxes} \
             --param in-order=false --param threshold"
        );
        refuted(&format!("{ring}=1"), NO_STARVATION, Loops);
        refuted(&format!("{ring}=2"), NO_STARVATION, Loops);
        proved(&format!("{ring}=3"));
    }
}

#[test]
fn each_wrong_version_is_refuted_with_default_options() {
    refuted("no-flow-control path:2", NO_OVERFLOW, Ends);
    refuted("no-flow-control star:3", NO_OVERFLOW, Ends);
    refuted("credit-ring-no-token complete:3", NO_STARVATION, Ends);
    for name in ["as-printed", "unbuffered", "eager-mark", "empty-token"] {
        refuted(&format!("credit-ring-{name} complete:3"), NO_STARVATION, Loops);
    }
}

#[test]
fn each_assumption_is_needed() {
    refuted("producer-consumer path:2 --channels unordered", IN_ORDER, Ends);
    refuted("credit-ring complete:2 --channels unordered", IN_ORDER, Ends);
    let eager = "credit-ring-eager-mark complete:3 --param buffer=1 --param outbox=2,1";
    refuted(eager, NO_STARVATION, Loops);
}

#[test]
fn faulty_links_are_noticed() {
    assert_eq!(breaks("static-credits star:4 --loss 0.2"), CREDITS_CONSERVED.name);
    assert_eq!(breaks("credit-ring complete:4 --loss 1"), CREDITS_CONSERVED.name);
    let roomy = "no-flow-control path:2 --param buffer=99";
    assert_eq!(breaks(&format!("{roomy} --duplicate 1")), NO_REPEAT.name);
    assert_eq!(breaks(&format!("{roomy} --loss 1")), NO_STARVATION.name);
}

#[test]
fn bad_settings_are_refused() {
    refused("producer-consumer star:3", "static-credits takes more");
    refused("static-credits star:1", "at least two nodes");
    refused("static-credits star:3 --param buffer=0", "not 0");
    refused("static-credits star:3 --param shares=1,2,3", "each of the 2 producers");
    refused("static-credits star:3 --param shares=1,2 --param buffer=4", "add up to 3");
    refused("static-credits star:3 --param busy=3", "from 1 to 2");
    refused("static-credits star:3 --param think=NaN", "think=NaN");
    refused("credit-ring complete:3 --param outbox=1,0", "at least one cell");
}
