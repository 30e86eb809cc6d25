//! The lock beside etcd and Redis, and the channel.

use crate::harness::{Bench, Target::AtLeast, measure};
use anyhow::{Result, ensure};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

const NODES: usize = 3;
const SECONDS: u64 = 3;

pub fn run(bench: &Bench) -> Result<()> {
    let library = |service: &str| {
        let words = format!("bench -q -p jeton-net --bench speed -- {service} {SECONDS}");
        measure("cargo", words.split(' '))
    };
    let locks = [
        ("Mutex in each node's process", library("mutex")?.number("handoffs_per_second")),
        ("clients of jeton node", through_sockets(bench)?),
    ];
    for (how, rate) in locks {
        bench.note(&format!("hand-offs, {how}"), rate, "a second");
    }
    for peer in ["etcd", "redis"] {
        let Some(measured) = bench.peer("locks", &format!("{peer} {NODES} {SECONDS}"))? else {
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
    let messages = library("channel")?.number("messages_per_second");
    bench.judge("channel, 64-byte messages", messages / 1e6, "million a second", AtLeast(2.0));
    Ok(())
}

struct Node(Child);

impl Drop for Node {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Hand-offs a second between threads that each have a connection to their own `jeton node`.
fn through_sockets(bench: &Bench) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let jeton = |words: &[&str]| {
        let mut command = Command::new(&bench.jeton);
        command.args(words).current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    let free =
        (0..NODES).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<Result<Vec<_>, _>>()?;
    let addresses = free.into_iter().map(|port| port.local_addr().map(|it| it.to_string()));
    let addresses = addresses.collect::<Result<Vec<_>, _>>()?;
    ensure!(jeton(&["init", "naimi-trehel"]).args(addresses).status()?.success(), "init failed");
    let start = |id: usize| jeton(&["node", &id.to_string()]).spawn().map(Node);
    let _nodes = (1..=NODES).map(start).collect::<Result<Vec<_>, _>>()?;
    for id in 1..=NODES {
        let serves = || jeton(&["lock", "--node", &id.to_string(), "true"]).status();
        ensure!(
            (0..1000).any(|_| serves().is_ok_and(|it| it.success())),
            "node {id} did not start"
        );
    }
    let (section, end) = (&Section::default(), Instant::now() + Duration::from_secs(SECONDS));
    std::thread::scope(|scope| {
        let client = |id| {
            let socket = folder.path().join(format!("cluster.{id}.sock"));
            scope.spawn(move || section.contend(id, &socket, end))
        };
        let clients: Vec<_> = (1..=NODES).map(client).collect();
        clients.into_iter().try_for_each(|client| client.join().expect("a client panicked"))
    })?;
    Ok(section.moves.load(SeqCst) as f64 / SECONDS as f64)
}

#[derive(Default)]
struct Section {
    is_held: AtomicBool,
    last_holder: AtomicUsize,
    moves: AtomicUsize,
}

impl Section {
    fn contend(&self, id: usize, socket: &Path, end: Instant) -> Result<()> {
        let mut stream = &UnixStream::connect(socket)?;
        let mut lines = BufReader::new(stream).lines();
        loop {
            stream.write_all(b"lock\n")?;
            let grant = lines.find(|line| line.as_ref().map_or(true, |it| it.starts_with("held")));
            ensure!(grant.transpose()?.is_some(), "node {id} hung up");
            if Instant::now() >= end {
                return Ok(());
            }
            ensure!(!self.is_held.swap(true, SeqCst), "two clients hold the lock");
            self.moves.fetch_add(usize::from(self.last_holder.swap(id, SeqCst) != id), SeqCst);
            self.is_held.store(false, SeqCst);
            stream.write_all(b"unlock\n")?;
        }
    }
}
