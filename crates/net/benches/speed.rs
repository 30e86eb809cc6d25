//! Times a service with one process for each node, and prints one JSON object.
//!
//! `cargo bench -p jeton-net --bench speed -- mutex|socket|channel SECONDS`. With `socket`, the
//! nodes serve the lock as `jeton node` does, to one thread of this process each.

use jeton_algorithms::flow::credits::ProducerConsumer;
use jeton_algorithms::mutex::naimi_trehel::NaimiTrehel;
use jeton_core::{Network, Scenario, System};
#[cfg(unix)]
use jeton_net::lock::{Client, Server};
use jeton_net::{Cluster, Key, Mutex, Receiver, Seat, Sender, Timing};
use serde_json::json;
use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
/// 64 bytes. Serde has no arrays longer than 32.
type Message = [[u8; 32]; 2];

const CAPACITY: &str = "4096";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => ["mutex", "socket", "channel"].iter().try_for_each(|service| measure(service, "3")),
        [service @ ("mutex" | "socket" | "channel"), seconds] => measure(service, seconds),
        [service, seconds, id, key, addresses @ ..] => {
            let addresses = addresses.iter().map(|it| it.to_string()).collect();
            let (system, key, timing) = (system(service)?, key.parse()?, Timing::default());
            let seat = Cluster { system, addresses, key, timing }.seat(id.parse()?)?;
            let length = Duration::from_secs_f64(seconds.parse()?);
            jeton_net::block_on(async {
                match *service {
                    "mutex" => hold(seat, length).await,
                    #[cfg(unix)]
                    "socket" => serve(seat).await,
                    _ => stream(seat, length).await,
                }
            })?
        }
        _ => Err("give mutex, socket or channel, and a number of seconds".into()),
    }
}

fn system(service: &str) -> Result<System> {
    if service != "channel" {
        return Ok(System::of::<NaimiTrehel>(Scenario::new(Network::complete(3)))?);
    }
    let mut scenario = Scenario::new(Network::complete(2));
    scenario.params.insert("buffer".into(), CAPACITY.into());
    Ok(System::of::<ProducerConsumer>(scenario)?)
}

/// A node's process, which ends when this is dropped.
struct Node(Child);

impl Node {
    fn output(&mut self) -> &mut impl Read {
        self.0.stdout.as_mut().expect("it is piped")
    }

    fn numbers(&mut self) -> Result<Vec<u64>> {
        Ok(serde_json::from_str(&std::io::read_to_string(self.output())?)?)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn measure(service: &str, seconds: &str) -> Result<()> {
    if service == "socket" && !cfg!(unix) {
        return Err("the lock's socket needs Unix".into());
    }
    let addresses = Cluster::loopback_of(&system(service)?)?.remove(0).cluster.addresses;
    let (key, folder) = (Key::generate().to_hex(), tempfile::tempdir()?);
    let start = |id: usize| {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([service, seconds, &id.to_string(), &key]).args(&addresses);
        command.current_dir(folder.path()).stdout(Stdio::piped()).spawn().map(Node)
    };
    let mut nodes = (1..=addresses.len()).map(start).collect::<std::io::Result<Vec<_>>>()?;
    let seconds: f64 = seconds.parse()?;
    let results: Vec<Vec<u64>> = match service {
        #[cfg(unix)]
        "socket" => contend(&mut nodes, folder.path(), Duration::from_secs_f64(seconds))?,
        _ => nodes.iter_mut().map(Node::numbers).collect::<Result<_>>()?,
    };
    if service == "channel" {
        println!("{}", json!({ "messages_per_second": results[0][0] as f64 / seconds }));
        return Ok(());
    }
    let fences = results.iter().enumerate();
    let mut grants: Vec<_> =
        fences.flat_map(|(node, all)| all.iter().map(move |it| (it, node))).collect();
    grants.sort_unstable();
    assert!(grants.windows(2).all(|pair| pair[0].0 < pair[1].0), "two grants share a fence");
    let moves = grants.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let (moves, grants) = (moves as f64 / seconds, grants.len() as f64 / seconds);
    println!("{}", json!({ "handoffs_per_second": moves, "grants_per_second": grants }));
    Ok(())
}

/// The fences that a client of each node gets within `length`.
#[cfg(unix)]
fn contend(
    nodes: &mut [Node],
    folder: &std::path::Path,
    length: Duration,
) -> Result<Vec<Vec<u64>>> {
    nodes.iter_mut().try_for_each(|node| node.output().read_exact(&mut [0]))?;
    let end = Instant::now() + length;
    let client = |id: usize| -> Result<Vec<u64>> {
        let (mut client, mut fences) = (Client::connect(&folder.join(id.to_string()))?, Vec::new());
        while let Some(fence) = client.lock(None)?.filter(|_| Instant::now() < end) {
            fences.push(fence);
            client.unlock()?;
        }
        Ok(fences)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (1..=nodes.len()).map(|id| scope.spawn(move || client(id))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a client panicked")).collect()
    })
}

#[cfg(unix)]
async fn serve(seat: Seat) -> Result<()> {
    let socket = seat.id().to_string();
    let server = Server::start(seat, socket.as_ref())?;
    Err(server.serve(|| println!("ready")).await.into())
}

/// Prints the fences that this node gets within `length`.
async fn hold(seat: Seat, length: Duration) -> Result<()> {
    let (mutex, mut fences) = (Mutex::join(seat).await?, Vec::new());
    let end = Instant::now() + length;
    while let (guard, true) = (mutex.lock().await?, Instant::now() < end) {
        fences.push(guard.fence());
    }
    mutex.close().await?;
    println!("{fences:?}");
    Ok(())
}

/// Prints how many messages this end handles within `length`.
async fn stream(seat: Seat, length: Duration) -> Result<()> {
    let message = |number: u64| -> Message { [[number as u8; 32], [(number >> 8) as u8; 32]] };
    let mut count = 0_u64;
    if seat.id() == 1 {
        let receiver = Receiver::<Message>::join(seat).await?;
        let end = Instant::now() + length;
        while !count.is_multiple_of(256) || Instant::now() < end {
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
    println!("[{count}]");
    Ok(())
}
