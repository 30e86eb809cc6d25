//! The tree after Awerbuch, beside the costs of an independent prototype.

use jeton_algorithms::tree::awerbuch::{Awerbuch, Message};
use jeton_core::{Algorithm, Catalogue, Entry, Id, Input, Json, Verdict};
use jeton_workbench::Workbench;

fn check(words: &str) -> jeton_check::CheckReport {
    Workbench::new().check(&format!("awerbuch {words}").parse().unwrap()).unwrap()
}

#[test]
fn it_holds_on_fifo_links_only() {
    for words in ["all:1", "all:2 --ids all", "all:3 --ids all --ports all", "all:4 --ids all"] {
        assert_eq!(check(&format!("{words} --costs")).verdict, Verdict::Holds, "{words}");
    }
    assert_eq!(check("all:3 --ids all --channels unordered").verdict, Verdict::Violated);
}

#[test]
fn small_networks_cost_what_the_prototype_sends() {
    for (network, alone, together) in [
        ("path:2", 5, (12, 12)),
        ("path:3", 16, (20, 21)),
        ("complete:3", 18, (22, 23)),
        ("complete:4", 36, (42, 45)),
    ] {
        for (initiators, expected) in [("one", (alone, alone)), ("all", together)] {
            let words =
                format!("{network} --ids ascending --starts early --initiators {initiators}");
            let span = check(&format!("{words} --costs")).costs.unwrap().messages;
            assert_eq!((span.min.unwrap(), span.max.unwrap()), expected, "{words}");
        }
    }
}

#[test]
fn large_runs_count_the_nodes_within_the_bounds() {
    for (network, nodes) in [("path:500", 500), ("complete:60", 60), ("random:300,1200", 300)] {
        for seed in 0..5 {
            let words = format!("awerbuch {network} --initiators random --seed {seed}");
            let report = Workbench::new().run(&words.parse().unwrap()).unwrap();
            assert_eq!((report.verdict, report.bounds.len()), (Verdict::Holds, 2), "{words}");
            assert_eq!(report.outcome["count"], nodes);
        }
    }
}

/// Whether it deadlocks on some network of so many `nodes` when `change` alters or drops messages.
/// That sees the receiver's state.
fn deadlocks(
    nodes: usize,
    change: impl Fn(&Json, Message) -> Option<Message> + Copy + Send + Sync + 'static,
) -> bool {
    let mut workbench = Workbench::new();
    let entry = Entry { name: "changed", ..Awerbuch::ENTRY };
    workbench.variant::<Awerbuch>(entry, move |node, input, ctx| match input {
        Input::Receive(port, message) => {
            if let Some(message) = change(&serde_json::json!(node), message) {
                Input::Receive(port, message).dispatch(node, ctx)
            }
        }
        input => input.dispatch(node, ctx),
    });
    let words = format!("changed all:{nodes} --ids all --only every-node-joins");
    workbench.check(&words.parse().unwrap()).unwrap().verdict == Verdict::Violated
}

#[test]
fn two_tokens_of_one_quota_must_reach_the_same_root() {
    fn as_if_rooted_at<const ROOT: Id>(node: &Json, mut message: Message) -> Option<Message> {
        if let Message::Take(tree, _) = &mut message
            && node["tree"]["quota"] == tree.quota
        {
            tree.root = ROOT;
        }
        Some(message)
    }
    assert!(!deadlocks(3, |_, message| Some(message)));
    assert!(deadlocks(2, as_if_rooted_at::<{ Id::MAX }>), "every token goes home");
    assert!(deadlocks(2, as_if_rooted_at::<{ Id::MIN }>), "every token goes across");
    assert!(
        deadlocks(3, |node, message| {
            let (quota, root) = (&node["tree"]["quota"], node["tree"]["root"].as_i64()?);
            let climbs = match message {
                Message::Climb(of) => *quota == of,
                Message::Take(tree, _) => *quota == tree.quota && tree.root <= root,
                _ => false,
            };
            let is_second = !node["parent"].is_null() && node["climbers"] != 0;
            (!(climbs && is_second)).then_some(message)
        }),
        "only one token climbs"
    );
}
