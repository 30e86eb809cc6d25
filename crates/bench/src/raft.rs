//! Raft: long runs, the search for figure 8, and real processes beside etcd.

use crate::etcd::Etcd;
use crate::harness::{Bench, Target, best_of};
use anyhow::Result;
use std::time::Duration;

/// Ten times the history should take ten times as long.
pub fn long_runs(bench: &Bench) -> Result<()> {
    for (name, words, requests) in [
        ("raft, entries", "raft complete:5 --loss 0.01 --partition 1,2@9000..9900", 100_000),
        ("abd, operations", "abd complete:5", 20_000),
    ] {
        let seconds = |requests: u64| {
            let faults = "--crash 1@200..600,2@4000..5000,3@40000..50000";
            let words = format!("run {words} --requests {requests} {faults}");
            best_of(3, || Ok(bench.jeton(&words)?.processor_seconds))
        };
        let (short, long) = (seconds(requests)?, seconds(10 * requests)?);
        bench.note(&format!("{name}: a million, with faults"), long, "s");
        bench.judge("  against 100,000", long / short, "times", Target::AtMost(12.0));
    }
    Ok(())
}

pub fn searches(bench: &Bench) -> Result<()> {
    for subject in ["raft-commits-old-term complete:5", "paxos-forgets complete:5 --restarts 1"] {
        let (mut found, mut slowest) = (0.0, 0.0_f64);
        for seed in 0..10 {
            let (output, seconds) =
                bench.command(".", &format!("search {subject} --seed {seed}"))?;
            found += f64::from(output.status.code() == Some(1) && seconds < 60.0);
            slowest = slowest.max(seconds);
        }
        bench.judge(subject, found, "seeds of 10 in a minute", Target::AtLeast(9.0));
        bench.note("  the slowest", slowest, "s");
    }
    Ok(())
}

/// Both keep their data in the temporary folder, so `TMPDIR` chooses the disk.
pub fn beside_etcd(bench: &Bench) -> Result<()> {
    let version = Etcd::version();
    println!("{}", version.as_deref().unwrap_or("There is no etcd on the PATH to compare with."));
    for (clients, entries) in [(64, 300_000), (1, 10_000)] {
        let words = format!("raft complete:3 --requests {entries} --param clients={clients}");
        // Election timeouts near etcd's second. The default ones fire on a busy machine.
        let timing = "--delay-seconds 0.1 --initiators one --max-seconds 600";
        let ours = bench.jeton(&format!("cluster {words} {timing}"))?;
        // The whole command: starting the processes, the election and the judging count too.
        let ours = f64::from(entries) / ours.wall_seconds;
        bench.note(&format!("raft, clients: {clients}"), ours, "entries a second");
        if version.is_none() {
            continue;
        }
        let folder = tempfile::tempdir()?;
        let etcd = Etcd::start(folder.path())?;
        // The first warms it up.
        etcd.puts_per_second(clients, Duration::from_secs(1))?;
        let theirs = etcd.puts_per_second(clients, Duration::from_secs(5))?;
        bench.note("  etcd", theirs, "puts a second");
        match clients {
            1 => bench.note("  against etcd", ours / theirs, "times"),
            _ => bench.judge("  against etcd", ours / theirs, "times", Target::AtLeast(2.0)),
        }
    }
    Ok(())
}
