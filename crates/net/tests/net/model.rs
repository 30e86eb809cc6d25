//! Restarts, detectors, rounds, first states and a node's link to itself, under `Workload`.

use super::{error, run};
use jeton_core::{Algorithm, Context, Detector, Durable, Ending, Entry, Json, Network, NoProblem};
use jeton_core::{Node, Place, Port, Result, Scenario, System, Timing};
use jeton_net::{Cluster, Seat, Workload};
use serde::Serialize;
use serde_json::json;
use std::net::TcpListener;
use std::time::Duration;

/// Counts its lives, durably, and tells its neighbours of each, by way of its link to itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Lives(u32);

impl Node for Lives {
    type Problem = NoProblem;
    type Message = u32;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self(0)
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.0 = 1;
        ctx.send(ctx.own_port(), self.0);
    }

    fn recover(&mut self, ctx: &mut impl Context<Self>) {
        self.0 += 1;
        ctx.send(ctx.own_port(), self.0);
    }

    fn receive(&mut self, port: Port, life: u32, ctx: &mut impl Context<Self>) {
        if port == ctx.own_port() { ctx.send_all(life) } else { ctx.output("heard", life) }
    }

    fn suspect(&mut self, _: Port, ctx: &mut impl Context<Self>) {
        ctx.output("trusts", false);
    }

    fn restore(&mut self, _: Port, ctx: &mut impl Context<Self>) {
        ctx.output("trusts", true);
    }

    fn durable(&mut self) -> Option<&mut dyn Durable> {
        Some(&mut self.0)
    }
}

impl Algorithm for Lives {
    const ENTRY: Entry = Entry {
        name: "lives",
        ending: Ending::FallsSilent,
        detector: Some(Detector::EventuallyPerfect),
        tolerates_crashes: true,
        ..Entry::BLANK
    };

    fn problem(_: &Scenario) -> Result<NoProblem> {
        Ok(NoProblem)
    }
}

/// Begins with its id. In each round it outputs its sum, and adds those of its neighbours. The
/// node with the id i halts in round i.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Sums(i64);

impl Node for Sums {
    type Problem = NoProblem;
    type Message = i64;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self(0)
    }

    fn init(&mut self, ctx: &mut impl Context<Self>) {
        self.0 = ctx.id();
    }

    fn round(&mut self, number: u64, inbox: &[(Port, i64)], ctx: &mut impl Context<Self>) {
        self.0 += inbox.iter().map(|it| it.1).sum::<i64>();
        ctx.output("sum", self.0);
        ctx.send_all(self.0);
        if number as i64 == ctx.id() {
            ctx.halt();
        }
    }
}

impl Algorithm for Sums {
    const ENTRY: Entry =
        Entry { name: "sums", timing: Timing::Rounds, any_first_state: true, ..Entry::BLANK };

    fn problem(_: &Scenario) -> Result<NoProblem> {
        Ok(NoProblem)
    }
}

/// The values of the next so many outputs of `node`.
async fn outputs(node: &Workload, count: usize) -> Json {
    let mut values = Vec::new();
    while values.len() < count {
        values.extend(
            node.indications().await.unwrap().unwrap().iter().map(|it| it["value"].clone()),
        );
    }
    values.into()
}

#[test]
fn nodes_go_on_alone_and_take_back_a_neighbour_that_kept_its_store() {
    run(async {
        let folder = tempfile::tempdir().unwrap();
        let system = System::of::<Lives>(Scenario::new(Network::complete(2))).unwrap();
        let mut cluster = Cluster::loopback_of(&system).unwrap().remove(0).cluster;
        let listeners = [0; 2].map(|_| TcpListener::bind("127.0.0.1:0").unwrap());
        cluster.addresses =
            listeners.iter().map(|it| it.local_addr().unwrap().to_string()).collect();
        cluster.timing.timeout = Duration::from_secs(2);
        let start = |node: usize, store: &str| {
            let seat = Seat::new(cluster.clone(), node, listeners[node].try_clone().unwrap());
            Workload::start_durable(seat, &folder.path().join(store)).unwrap()
        };
        let end = async |node: Workload| node.stop("").await;

        let one = start(0, "one");
        assert_eq!(outputs(&one, 1).await, json!([false]));
        let two = start(1, "two");
        assert_eq!(outputs(&one, 2).await, json!([true, 1]));
        assert_eq!(outputs(&two, 1).await, json!([1]), "what was sent early has waited");

        end(two).await;
        assert_eq!(outputs(&one, 1).await, json!([false]));
        let amnesiac = start(1, "another");
        assert!(error(amnesiac.indications().await).contains("store is new or out of date"));
        end(amnesiac).await;
        let two = start(1, "two");
        assert_eq!(outputs(&one, 2).await, json!([true, 2]));

        end(one).await;
        let _one = start(0, "one");
        assert_eq!(outputs(&two, 1).await, json!([2]), "a short absence goes unseen");
    });
}

#[test]
fn rounds_keep_in_step_while_nodes_halt_one_by_one() {
    run(async {
        const NODES: usize = 5;
        let system = System::of::<Sums>(Scenario::new(Network::ring(&[0, 1, 2, 3, 4]))).unwrap();
        let mut expected: Vec<Vec<i64>> = (1..=NODES as i64).map(|id| vec![id]).collect();
        for round in 1..=NODES {
            for node in round - 1..NODES {
                let sent = |node: usize| expected[node % NODES].get(round - 1).unwrap_or(&0);
                let sum = sent(node) + sent(node + 1) + sent(node + NODES - 1);
                expected[node].push(sum);
            }
        }
        let seats = Cluster::loopback_of(&system).unwrap().into_iter();
        let nodes: Vec<_> = seats.map(|seat| Workload::start(seat).unwrap()).collect();
        for (node, sums) in nodes.iter().zip(expected) {
            assert_eq!(outputs(node, sums.len()).await, json!(sums));
        }
    });
}
