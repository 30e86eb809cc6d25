//! Worked values.

use crate::{holds, list};

const R: &str = "ring:8 --ids 16,4,12,9,20,18,7,13";

/// Leader, messages and time with unit delays.
fn cost(words: &str) -> (i64, u64, f64) {
    let report = holds(&format!("{words} --delay unit"));
    (report.outcome["leader"].as_i64().unwrap(), report.messages, report.time.unwrap())
}

fn messages(words: &str) -> u64 {
    let counts =
        ["unit", "uniform:1..100"].map(|delay| holds(&format!("{words} --delay {delay}")).messages);
    assert_eq!(counts[0], counts[1], "the count of {words} is fixed");
    counts[0]
}

fn orders(ids: Vec<i64>) -> Vec<Vec<i64>> {
    ids.into_iter().fold(vec![vec![]], |orders, id| {
        let insertions = |order: Vec<i64>| {
            (0..=order.len()).map(move |at| [&order[..at], &[id], &order[at..]].concat())
        };
        orders.into_iter().flat_map(insertions).collect()
    })
}

#[test]
fn chang_roberts() {
    assert_eq!(cost(&format!("chang-roberts {R} --initiators 9,12,13,16")), (20, 24, 17.0));
    assert_eq!(cost(&format!("chang-roberts {R}")), (20, 33, 16.0));
    assert_eq!(messages("chang-roberts ring:8 --ids descending"), 44);
    assert_eq!(messages("chang-roberts ring:8 --ids ascending"), 23);
    assert_eq!(messages("chang-roberts ring:10 --ids ascending"), 29);
    // The winner's successor starts alone.
    assert_eq!(cost("chang-roberts ring:8 --ids ascending --initiators 1").2, 23.0);
    assert_eq!(cost("chang-roberts ring:1"), (1, 2, 2.0));
}

#[test]
fn chang_roberts_costs_n_harmonic_n_plus_n_on_average() {
    for (n, total) in [(3, 17), (4, 74), (5, 394), (6, 2484), (7, 18108)] {
        let run = |order: Vec<i64>| {
            holds(&format!("chang-roberts ring:{n} --ids {n},{}", list(&order))).messages
        };
        assert_eq!(orders((1..n).collect()).into_iter().map(run).sum::<u64>(), total);
    }
}

#[test]
fn chang_roberts_among_initiators() {
    assert_eq!(
        cost(&format!("chang-roberts-initiators {R} --initiators 9,12,13,16")),
        (16, 26, 16.0)
    );
    assert_eq!(messages(&format!("chang-roberts-initiators {R}")), 33);
}

#[test]
fn franklin() {
    assert_eq!(cost(&format!("franklin {R} --initiators 9,16,18")), (9, 40, 19.0));
    let (leader, count, _) = cost(&format!("franklin {R}"));
    assert_eq!((leader, count), (4, 56));
    assert_eq!(messages("franklin ring:8 --ids 1,5,3,6,2,7,4,8"), 72);
    assert_eq!(messages("franklin ring:9 --ids ascending"), 45);
    assert_eq!(messages("franklin ring:2"), 10);
}

#[test]
fn hirschberg_sinclair() {
    assert_eq!(cost(&format!("hirschberg-sinclair {R}")), (20, 91, 30.0));
    assert_eq!(
        messages(&format!("hirschberg-sinclair {R} --initiators 4 --channels unordered")),
        91
    );
    for (n, count) in [(2, 12), (3, 26), (4, 32), (8, 72), (10, 116)] {
        assert_eq!(messages(&format!("hirschberg-sinclair ring:{n} --ids ascending")), count);
    }
}

#[test]
fn tree_election() {
    assert_eq!(messages("tree-election path:1"), 0);
    assert_eq!(messages("tree-election path:2 --initiators one"), 3);
    assert_eq!(messages("tree-election path:2"), 4);
    for tree in ["path:5", "star:5", "tree:5"] {
        assert_eq!(messages(&format!("tree-election {tree} --initiators one")), 12);
        assert_eq!(messages(&format!("tree-election {tree}")), 16);
    }
}

#[test]
fn grid_election() {
    for (sides, count) in
        [("1x1", 0), ("1x5", 24), ("2x2", 36), ("2x3", 64), ("3x3", 84), ("4x3", 112), ("5x5", 228)]
    {
        assert_eq!(messages(&format!("grid-election grid:{sides}")), count);
    }
    assert_eq!(
        cost("grid-election grid:3x3 --ids 1,9,2,8,7,6,4,5,3").0,
        4,
        "the largest corner wins"
    );
}

#[test]
fn phase() {
    assert_eq!(messages("phase ring:3"), 6);
    assert_eq!(messages("phase complete:4"), 12);
    assert_eq!(cost("phase grid:4x3 --initiators one"), (12, 170, 10.0));
    assert_eq!(cost("phase grid:4x3"), (12, 170, 5.0));
    assert_eq!(messages("phase grid:4x3 --param diameter=7"), 2 * 17 * 7);
    let short = crate::run("phase path:4 --ids ascending --param diameter=2");
    assert_eq!(
        crate::broken(&short),
        [("the right leader", "node 1 names 3 as leader, but node 4 should win")]
    );
}

#[test]
fn echo() {
    for (network, count, time) in
        [("ring:3", 6, 3.0), ("complete:4", 12, 3.0), ("grid:4x3", 34, 10.0), ("path:1", 0, 0.0)]
    {
        let report = holds(&format!("echo {network} --delay unit"));
        assert_eq!((report.messages, report.time), (count, Some(time)));
        assert_eq!(report.outcome["tree_links"], report.network.nodes - 1);
    }
}
