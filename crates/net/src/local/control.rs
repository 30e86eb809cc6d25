//! What the parent and its workers tell each other: JSON lines on a socket that is the worker's
//! standard input, so that an algorithm may still print.

use crate::workload::Step;
use crate::{Key, Timing};
use jeton_core::Json;
use jeton_core::trace::Header;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, BufRead, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

/// A worker says where it listens, and is then given its position, its store and this.
#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub header: Header,
    /// None for a node that is down.
    pub addresses: Vec<Option<String>>,
    pub key: Key,
    pub timing: Timing,
    pub seed: u64,
    /// The `FaultPlan` in postcard's format, since JSON has no infinity.
    pub faults: Vec<u8>,
    /// The time of the nodes' clocks, if the parent holds them.
    pub held: Option<Duration>,
}

pub(super) type Assignment<P = Plan> = (usize, Option<PathBuf>, P);

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Start or recover, in a run that began at this wall time.
    Open(u64),
    /// Answer with a [`Report`].
    Report,
    /// The same, and then do nothing but obey orders until [`Order::Resume`].
    Pause,
    /// Go on, with the clock at this time if it is held.
    Resume(Option<Duration>),
    /// Make this request.
    Call(Json),
    /// This node is dead, or its next life listens at this address.
    Relocate { node: usize, life: u64, address: Option<String> },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Line {
    /// Steps whose messages have not left yet. They stand once the store has so many saves.
    Steps(Vec<Step>, u64),
    Report(Report),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    /// Every later step comes after this wall time.
    pub at: u64,
    pub is_connected: bool,
    /// Whether the node acts again only if another does.
    pub is_idle: bool,
    /// When it next acts by itself, by its clock.
    pub alarm: Option<Duration>,
    /// How many messages have reached it and wait for their time.
    pub waiting: usize,
    /// How many saves its store has.
    pub saves: u64,
    pub failure: Option<String>,
}

pub(super) fn send(mut socket: &UnixStream, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    socket.write_all(&line)
}

pub(super) fn receive<T: DeserializeOwned>(socket: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    socket.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
