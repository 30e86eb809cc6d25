//! The lock beside etcd and Redis, and the channel. They are timed by `crates/net/benches/speed.rs`.

use crate::harness::{Bench, Target::AtLeast, measure};
use anyhow::Result;

const CLIENTS: usize = 3;
const SECONDS: u64 = 3;

pub fn run(bench: &Bench) -> Result<()> {
    let speed = |service: &str| {
        let words = format!("bench -q -p jeton-net --bench speed -- {service} {SECONDS}");
        measure("cargo", words.split(' '))
    };
    let locks = [
        ("Mutex in each node's process", speed("mutex")?.number("handoffs_per_second")),
        ("clients on each node's socket", speed("socket")?.number("handoffs_per_second")),
    ];
    for (how, rate) in locks {
        bench.note(&format!("hand-offs, {how}"), rate, "a second");
    }
    for peer in ["etcd", "redis"] {
        let Some(measured) = bench.peer("locks", &format!("{peer} {CLIENTS} {SECONDS}"))? else {
            break;
        };
        let theirs = measured.number("handoffs_per_second");
        bench.note(&format!("grants, {peer}"), theirs, "a second");
        for (how, rate) in locks {
            let what = format!("{how}, against {peer}");
            match peer {
                "etcd" => bench.judge(&what, rate / theirs, "times", AtLeast(15.0)),
                _ => bench.note(&what, rate / theirs, "times"),
            }
        }
    }
    let messages = speed("channel")?.number("messages_per_second");
    bench.judge("channel, 64-byte messages", messages / 1e6, "million a second", AtLeast(2.0));
    Ok(())
}
