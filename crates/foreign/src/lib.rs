//! Algorithms in Python and other languages. It knows no engine and no particular algorithm.
//!
//! A child process answers one question, "in this state, on this event, what do you do?", and
//! keeps nothing. States and messages are JSON texts that Jeton holds, so every engine treats the
//! algorithm as any other. `docs/protocol.md` gives the protocol.
//!
//! Each module uses only those below it:
//!
//! | modules | job |
//! |---|---|
//! | `program`, `problems` | from a file's declaration to a [`Program`] |
//! | `observer`, `node`, `durable`, `codec`, `prefetch` | the node whose handlers ask questions |
//! | `properties`, `formula`, `application` | the properties and requests that a file states |
//! | `oracle`, `audit`, `histories`, `cache` | answers: remembered, and verified in a second process |
//! | `pool`, `process`, `link`, `launch` | the child processes |
//! | `protocol`, `edits`, `text` | the lines that it reads and writes |

mod application;
mod audit;
mod cache;
mod codec;
mod durable;
mod edits;
mod formula;
mod histories;
mod launch;
mod link;
mod node;
mod observer;
mod oracle;
mod pool;
mod prefetch;
mod problems;
mod process;
mod program;
mod properties;
mod protocol;
mod text;

pub use launch::{Options, PYTHON_API, has_package, is_python};
pub use problems::{PROBLEMS, ProblemSpec};
pub use program::fact;
pub use properties::Properties;

use jeton_core::{Error, Json, Program, Result};
use launch::{Launch, Purpose, Role};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::path::PathBuf;

/// Whether `name` stands for a file: it ends in `.py` or has a folder, as no catalogue name does.
pub fn is_file_name(name: &str) -> bool {
    is_python(name) || name.contains(std::path::is_separator)
}

/// Starts the Python file or executable at `path`, with the user's rights, and gives the
/// algorithm that it declares. Its processes end when the last copy of the program is dropped.
pub fn load(path: &str, options: Options) -> Result<Program> {
    load_with(path, options, None)
}

/// [`load`], with a file of `properties` to judge the algorithm, and perhaps to make its requests.
pub fn load_with(path: &str, options: Options, properties: Option<&Properties>) -> Result<Program> {
    let started = || {
        let launch =
            Launch::new(path, options, Purpose::Algorithm, problems::handlers(properties))?;
        let (oracle, declaration) = oracle::Oracle::start(launch)?;
        program::declared(&declaration, oracle, properties)
    };
    started().map_err(|Error(cause)| Error(format!("{path}: {cause}")))
}

/// Adds to the error of a replay what may make an unchanged Python `program` diverge.
pub fn explain_divergence(program: &Program, cause: Error) -> Error {
    if !is_python(program.entry.name) || !cause.0.contains("diverges") {
        return cause;
    }
    program.audit().err().unwrap_or(Error(format!(
        "{cause}\nIf the file has not changed, look for a loop over a set: its order differs \
         between versions of Python, and sometimes between processes. Loop over sorted(..)."
    )))
}

/// A number that changes with the file at `path`. A Python file is loaded for this, and the number
/// also covers the interpreter, every module that the file can import and every file that it reads.
pub fn fingerprint(path: &str) -> u64 {
    let contents = match is_python(path) {
        true => inspect(path).and_then(|declaration| Some(declaration.fingerprint?.into_bytes())),
        false => std::fs::read(path).ok(),
    };
    // What cannot be read matches no earlier version.
    let Some(contents) = contents else { return RandomState::new().hash_one(path) };
    BuildHasherDefault::<DefaultHasher>::new().hash_one(contents)
}

/// Every file that the Python file at `path` can import or reads while it loads. It is loaded for this.
pub fn sources(path: &str) -> Vec<PathBuf> {
    is_python(path).then(|| inspect(path)).flatten().map(|it| it.sources).unwrap_or_default()
}

fn inspect(path: &str) -> Option<protocol::Declaration> {
    let launch = Launch::new(path, Options::default(), Purpose::Fingerprint, Json::Null).ok()?;
    process::Process::spawn(&launch, Role::Auditor).ok()?.declaration().ok()
}
