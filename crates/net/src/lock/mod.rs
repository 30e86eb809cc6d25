//! The cluster's lock for other processes, through a Unix socket of the local node.
//!
//! The protocol is lines of text. The node greets with `jeton-lock 1 TIMEOUT_MS`. A client says
//! `lock` and is answered `held FENCE`. It holds the lock until it says `unlock`, or until the
//! connection is closed by every process that has it. While a client waits or holds, the node says
//! `alive` several times in each timeout, and `lost CAUSE` if the cluster stops. It also answers a
//! holder's `ping` with `alive`.

mod client;
mod command;
mod descendants;
mod holders;
mod server;
mod supervisor;
mod terminal;

pub use client::Client;
pub use server::Server;

use jeton_core::Id;
use std::path::{Path, PathBuf};

const GREETING: &str = "jeton-lock 1";

/// Where the node `id` of the cluster file at `cluster` serves the lock unless told: beside that file.
pub fn socket_path(cluster: &Path, id: Id) -> PathBuf {
    cluster.with_extension(format!("{id}.sock"))
}
