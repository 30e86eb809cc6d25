//! The faults of the printed text, each on a schedule written out step by step.

use crate::schedule::{broken, follow, on_links};
use crate::{system, try_run};
use jeton_core::{Channels, Verdict};

#[test]
fn a_leaf_of_ac1_as_printed_never_halts() {
    let run = |algorithm| follow(&system(&format!("{algorithm} path:2 --ids 1,2")), "1>2 2>1");
    assert_eq!(broken(&run("ac1-as-printed")), ["one spanning tree", "every node halts"]);
    assert!(broken(&run("ac1")).is_empty());
}

#[test]
fn ac1_needs_fifo() {
    let triangle = system("ac1 complete:3 --ids 1,2,3 --channels unordered");
    let run = follow(&triangle, "1>2 1>3 3>2 2>3:No 2>3:Question");
    assert_eq!(broken(&run), ["no message left"]);
}

#[test]
fn acx_needs_fifo() {
    let link = system("acx path:2 --ids 1,2 --channels unordered");
    let run = follow(&link, "2>1 1>2:Ok 1>2:Connect 2>1:Cousin 2>1:Update");
    assert_eq!(broken(&run), ["no message left"]);
}

fn deadlocks(wrong: &str, links: &[(u32, u32, u32)], script: &str) {
    let run = follow(&on_links(wrong, links, Channels::Fifo), script);
    assert!(broken(&run).contains(&"every node halts".to_owned()));
}

#[test]
fn a_nok_from_a_new_child_deadlocks_acx_as_printed() {
    let script = "3>1:Connect 1>3:Connect 3>1:Nok 2>3:Connect 3>2:Nok 1>3:Ok";
    deadlocks("acx-as-printed", &[(1, 3, 1), (2, 3, 1)], script);
}

#[test]
fn an_update_that_crosses_the_token_deadlocks_acx() {
    let script = "2>1 3>1 4>1 1>2 2>1 1>2 1>2 2>3 3>2 2>1 1>3 1>3 3>2 2>3 1>4 4>1 3>1 1>3 3>1 2>1";
    deadlocks("acx-stale-update", &[(1, 2, 1), (1, 3, 1), (1, 4, 1), (2, 3, 1)], script);
}

#[test]
fn a_lone_node_of_the_printed_stop_flood_never_halts() {
    assert_eq!(broken(&follow(&system("stop-flood-as-printed path:1"), "")), ["every node halts"]);
    let pair = try_run("stop-flood-as-printed path:2").unwrap();
    assert_eq!(pair.verdict, Verdict::Holds);
}
