//! What faults and rounds cost, and full searches with faults beside Stateright.

use crate::harness::Target::{AtLeast, AtMost};
use crate::harness::{Bench, best_of};
use anyhow::Result;

const PAXOS: &str = "crates/bench/paxos.py --initiators 1,2 --only agreement";
const RAFT: &str = "crates/bench/raft.py";
const AS_THE_PEERS: &str = "--ids ascending --channels unordered --safety-only --threads 2";

pub fn run(bench: &Bench) -> Result<()> {
    runs(bench)?;
    checks(bench)
}

fn runs(bench: &Bench) -> Result<()> {
    let rate = |words: &str| anyhow::Ok(1e3 / bench.per_message(words, 5)?.0);
    // The faults spare the winner's message, or the run would not hold.
    const RING: &str = "chang-roberts ring:4000 --ids descending";
    for (workload, faults) in [
        (RING, "--loss 0.00001"),
        (&format!("{RING} --delay unit"), "--loss 0.00001"),
        (RING, "--crash 7@1500..1501 --partition 1,2,3@2000..2001"),
        ("raft complete:5 --requests 50000", "--loss 0.1 --duplicate 0.1 --crash 2@500..900"),
    ] {
        let (without, with) = (rate(workload)?, rate(&format!("{workload} {faults}"))?);
        bench.note(workload, without, "million messages a second");
        bench.judge(&format!("  {faults}"), with / without, "of that", AtLeast(0.5));
    }
    for network in ["hypercube:20", "random:1000000,3000000"] {
        let echo = rate(&format!("echo {network} --delay unit"))?;
        bench.note(&format!("echo {network}, unit delays"), echo, "million messages a second");
        let rounds = rate(&format!("sync-bfs {network}"))?;
        bench.judge("  sync-bfs, in rounds", rounds / echo, "of that", AtLeast(0.5));
    }
    Ok(())
}

fn checks(bench: &Bench) -> Result<()> {
    let nanoseconds = |words: &str| {
        best_of(2, || {
            let check = bench.jeton(&format!("check {words} {AS_THE_PEERS} --no-reduction"))?;
            Ok(1e9 * check.wall_seconds / check.number("transitions"))
        })
    };
    // The model without faults is the larger, so that both have about as many states.
    let without = nanoseconds(&format!("{RAFT} complete:3 --param terms=3"))?;
    bench.note("raft 3x3, full search", without, "ns a transition");
    let raft = nanoseconds(&format!("{RAFT} complete:3 --restarts forever"))?;
    bench.judge("  3x2 with restarts", raft / without, "times as long", AtMost(2.0));
    let paxos = nanoseconds(&format!("{PAXOS} complete:3 --restarts 1"))?;
    for (model, ours) in [("raft-recovery 3x2", raft), ("paxos-recovery 2x3x3", paxos)] {
        bench.note(model, 1e3 / ours, "million transitions a second");
        if let Some(peer) = bench.peer("faults", &format!("stateright {model} 2"))? {
            let theirs = 1e9 * peer.number("seconds") / peer.number("transitions");
            bench.judge("  against Stateright", theirs / ours, "times as many", AtLeast(4.0));
        }
    }
    Ok(())
}
