//! Times a service with one process for each node, and prints one JSON object.
//!
//! `cargo bench -p jeton-net --bench speed -- mutex|channel SECONDS`. `jeton-bench network` runs it.

use jeton_algorithms::flow::credits::ProducerConsumer;
use jeton_algorithms::mutex::naimi_trehel::NaimiTrehel;
use jeton_core::{Network, Scenario, System};
use jeton_net::{Cluster, Key, Mutex, Receiver, Seat, Sender, Timing};
use serde_json::json;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// 64 bytes. Serde has no arrays longer than 32.
type Message = [[u8; 32]; 2];

const CAPACITY: &str = "4096";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => ["mutex", "channel"].iter().try_for_each(|service| measure(service, "3")),
        [service @ ("mutex" | "channel"), seconds] => measure(service, seconds),
        [service, seconds, id, key, addresses @ ..] => {
            let addresses = addresses.iter().map(|it| it.to_string()).collect();
            let (system, key, timing) = (system(service)?, key.parse()?, Timing::default());
            let seat = Cluster { system, addresses, key, timing }.seat(id.parse()?)?;
            let length = Duration::from_secs_f64(seconds.parse()?);
            println!("{}", json!(jeton_net::block_on(node(service, seat, length))??));
            Ok(())
        }
        _ => Err("give mutex or channel, and a number of seconds".into()),
    }
}

fn system(service: &str) -> Result<System> {
    if service == "mutex" {
        return Ok(System::of::<NaimiTrehel>(Scenario::new(Network::complete(3)))?);
    }
    let mut scenario = Scenario::new(Network::complete(2));
    scenario.params.insert("buffer".into(), CAPACITY.into());
    Ok(System::of::<ProducerConsumer>(scenario)?)
}

fn measure(service: &str, seconds: &str) -> Result<()> {
    let addresses = Cluster::loopback_of(&system(service)?)?.remove(0).cluster.addresses;
    let key = Key::generate().to_hex();
    let start = |id: usize| {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([service, seconds, &id.to_string(), &key]).args(&addresses);
        command.stdout(Stdio::piped()).spawn()
    };
    let mut results: Vec<Vec<u64>> = Vec::new();
    for child in (1..=addresses.len()).map(start).collect::<std::io::Result<Vec<_>>>()? {
        results.push(serde_json::from_slice(&child.wait_with_output()?.stdout)?);
    }
    let per_second = |count: usize| seconds.parse().map(|seconds: f64| count as f64 / seconds);
    if service == "channel" {
        println!("{}", json!({ "messages_per_second": per_second(results[0][0] as usize)? }));
        return Ok(());
    }
    let fences = results.iter().enumerate();
    let mut grants: Vec<_> =
        fences.flat_map(|(node, all)| all.iter().map(move |it| (it, node))).collect();
    grants.sort_unstable();
    assert!(grants.windows(2).all(|pair| pair[0].0 < pair[1].0), "two grants share a fence");
    let moves = grants.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let (moves, grants) = (per_second(moves)?, per_second(grants.len())?);
    println!("{}", json!({ "handoffs_per_second": moves, "grants_per_second": grants }));
    Ok(())
}

/// A holder's fences, or the count of messages that the receiver got within `length`.
async fn node(service: &str, seat: Seat, length: Duration) -> Result<Vec<u64>> {
    if service == "mutex" {
        let (mutex, mut fences) = (Mutex::join(seat).await?, Vec::new());
        let end = Instant::now() + length;
        while let (guard, true) = (mutex.lock().await?, Instant::now() < end) {
            fences.push(guard.fence());
        }
        mutex.close().await?;
        return Ok(fences);
    }
    let message = |number: u64| -> Message { [[number as u8; 32], [(number >> 8) as u8; 32]] };
    let mut count = 0;
    if seat.id() == 1 {
        let receiver = Receiver::<Message>::join(seat).await?;
        let end = Instant::now() + length;
        while count % 256 != 0 || Instant::now() < end {
            assert_eq!(receiver.recv().await?, Some((2, message(count))));
            count += 1;
        }
        receiver.close().await?;
    } else {
        let sender = Sender::join(seat).await?;
        while sender.send(&message(count)).await.is_ok() {
            count += 1;
        }
        sender.close().await?;
    }
    Ok(vec![count])
}
