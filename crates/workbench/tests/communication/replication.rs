use crate::Shape::Ends;
use crate::{CHANNELS, breaks, figure, holds, proved, refused, refuted};
use jeton_algorithms::replication::{ALL_APPLIED, SAME_ORDER};

#[test]
fn acknowledgements_or_causal_order_keep_replicas_alike() {
    for channels in CHANNELS {
        proved(&format!("replica-acked complete:3 {channels}"));
        proved(&format!("replica-causal complete:3 {channels}"));
    }
    proved("replica-acked complete:4 --requests 1 --channels unordered");
    proved("replica-unacked complete:2");
}

#[test]
#[ignore = "a larger check"]
fn four_replicas_agree_on_every_schedule() {
    proved("replica-acked complete:4 --channels unordered");
    proved("replica-causal complete:4 --requests 1 --channels unordered");
}

#[test]
fn an_update_costs_one_or_two_messages_for_each_other_node() {
    for (seed, channels) in CHANNELS.iter().enumerate() {
        let options = format!("--requests 2 --seed {seed} {channels}");
        let acked = holds(&format!("replica-acked complete:200 {options}")).messages_by_kind;
        assert_eq!((acked["Change"], acked["Ack"]), (400 * 199, 400 * 199));
        let causal = holds(&format!("replica-causal complete:50 {options}"));
        assert_eq!(causal.messages - causal.messages_by_kind["Token"], 100 * 49);
    }
}

#[test]
fn waiting_for_acknowledgements_triples_the_time() {
    let load = "complete:4 --delay unit --param think=0 --requests 500";
    let rate = |name| figure(&holds(&format!("{name} {load}")), "throughput");
    assert_eq!((rate("replica-acked"), rate("replica-causal")), (0.3334, 1.0));
}

#[test]
fn without_either_replicas_diverge() {
    refuted("replica-unacked complete:3", SAME_ORDER, Ends);
    refuted("replica-unacked complete:2 --channels unordered", SAME_ORDER, Ends);
    assert_eq!(breaks("replica-unacked complete:5"), SAME_ORDER.name);
}

#[test]
fn causal_layers_repair_them_and_fifo_does_not() {
    for layer in ["causal", "causal-by-history"] {
        proved(&format!("replica-unacked complete:3 --with {layer}"));
        holds(&format!("replica-unacked complete:5 --with {layer} --channels unordered"));
    }
    refuted("replica-unacked complete:3 --with fifo", SAME_ORDER, Ends);
}

#[test]
fn a_token_with_few_laps_stops_and_a_lost_one_is_missed() {
    let report = holds("replica-acked complete:4 --param laps=3 --param think=0");
    assert_eq!((figure(&report, "updates"), report.messages_by_kind["Token"]), (12.0, 12));
    assert_eq!(breaks("replica-acked complete:4 --loss 1"), ALL_APPLIED.name);
    refused("replica-acked complete:4 --param laps=0", "laps=0");
    refused("replica-acked complete:4 --param writers=5", "from 1 to 4");
}
