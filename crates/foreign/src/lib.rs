//! Algorithms in Python and other languages. It knows no engine and no particular algorithm.
//!
//! A child process answers one question, "in this state, on this event, what do you do?", and
//! keeps nothing. States and messages are JSON texts that Jeton holds, so every engine treats the
//! algorithm as any other. `docs/python.md` gives the protocol.

mod declaration;
mod detector;
mod launch;
mod link;
mod lookahead;
mod memory;
mod node;
mod oracle;
mod problems;
mod protocol;
mod text;
mod worker;

pub use declaration::fact;
pub use launch::{PYTHON_API, fingerprint};
pub use problems::{PROBLEMS, Posed};

use jeton_core::{Error, Program, Result, Topology};
use std::time::{Duration, Instant};

/// Whether `name` stands for a file: it ends in `.py` or has a `/`, as no catalogue name does.
pub fn is_file_name(name: &str) -> bool {
    launch::is_python(name) || name.contains('/')
}

/// How a file is run.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// A Python handler that computes for longer is taken to be in an endless loop. Any process
    /// that is silent for five times as long is ended.
    pub patience: Duration,
    /// Whether what the file prints goes to standard error, or nowhere.
    pub shows_prints: bool,
    /// From this instant on, every step that needs the process is refused.
    pub deadline: Option<Instant>,
    /// Replaces the topology that the file declares.
    pub topology: Option<Topology>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            patience: Duration::from_secs(2),
            shows_prints: true,
            deadline: None,
            topology: None,
        }
    }
}

/// Starts the Python file or executable at `path`, with the user's rights, and gives the
/// algorithm that it declares. Its processes end when the last copy of the program is dropped.
pub fn load(path: &str, options: Options) -> Result<Program> {
    let started = || {
        let (oracle, declaration) = oracle::Oracle::start(launch::Launch::new(path, options)?)?;
        declaration.program(path, oracle)
    };
    started().map_err(|Error(cause)| Error(format!("{path}: {cause}")))
}
