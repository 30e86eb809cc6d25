//! How a file becomes a process.

use jeton_core::{Error, Json, Result, Topology, refuse};
use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The text of the module that algorithms in Python import as `jeton`.
pub const PYTHON_API: &str = include_str!("../python/jeton/node.py");

/// The Python modules that speak the protocol for a user's class. Each imports only those before it.
const SHIM: [(&str, &str); 11] = [
    ("jeton", PYTHON_API),
    ("jeton_class", include_str!("../python/jeton_class.py")),
    ("jeton_values", include_str!("../python/jeton_values.py")),
    ("jeton_states", include_str!("../python/jeton_states.py")),
    ("jeton_lazy", include_str!("../python/jeton_lazy.py")),
    ("jeton_sources", include_str!("../python/jeton_sources.py")),
    ("jeton_guards", include_str!("../python/jeton_guards.py")),
    ("jeton_shared", include_str!("../python/jeton_shared.py")),
    ("jeton_world", include_str!("../python/jeton_world.py")),
    ("jeton_properties", include_str!("../python/jeton_properties.py")),
    ("jeton_serve", include_str!("../python/jeton_serve.py")),
];

/// On Windows, `python3` is often only a shortcut to the Microsoft Store.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const MOST_SOURCE_BYTES: u64 = 1 << 24;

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
    /// Whether the properties and requests that stand beside the algorithm count.
    pub heeds_own_properties: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            patience: Duration::from_secs(2),
            shows_prints: true,
            deadline: None,
            topology: None,
            heeds_own_properties: true,
        }
    }
}

/// Whether the file `name` is run by Python.
pub fn is_python(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|end| end.eq_ignore_ascii_case("py"))
}

fn python() -> OsString {
    std::env::var_os("JETON_PYTHON").unwrap_or(PYTHON.into())
}

/// Whether the wheel's package is installed for the Python that runs algorithms, or for the one in
/// the folder that this program was called from, as in `venv/bin/jeton`.
pub fn has_package() -> bool {
    const PROBE: &str = "import sys; sys.path[:] = filter(None, sys.path); import jeton.commands";
    let beside = std::env::args_os().next().map(|own| Path::new(&own).with_file_name(PYTHON));
    beside.map(OsString::from).into_iter().chain([python()]).any(|python| {
        Command::new(python).args(["-c", PROBE]).output().is_ok_and(|it| it.status.success())
    })
}

/// Why a process is started.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// To answer the engines. Only such a process is heard when it prints.
    Worker,
    /// To answer the same questions again.
    Auditor,
}

/// What a Python file is loaded as.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Purpose {
    Algorithm,
    Properties,
    /// Only to declare its sources and their digest.
    Fingerprint,
}

/// All that is needed to start one more process for a file.
pub(crate) struct Launch {
    pub path: String,
    pub options: Options,
    purpose: Purpose,
    /// The handlers that a class needs for each problem, with their arguments.
    requests: Json,
    /// A Python file as it was when first loaded, with one character for each byte. Decoding is
    /// left to Python's `compile`, which follows PEP 263.
    source: Option<String>,
}

impl Launch {
    pub fn new(
        path: &str,
        options: Options,
        purpose: Purpose,
        requests: Json,
    ) -> Result<Arc<Self>> {
        let source = is_python(path).then(|| read_source(path)).transpose()?;
        Ok(Arc::new(Self { path: path.to_owned(), options, purpose, requests, source }))
    }

    pub fn is_python(&self) -> bool {
        self.source.is_some()
    }

    /// What the process reads before any question: for Python, the shim and the user's file.
    pub fn preamble(&self) -> String {
        let Some(source) = &self.source else { return String::new() };
        let given = serde_json::json!({
            "modules": SHIM,
            "path": self.path,
            "source": source,
            "seconds": self.options.patience.as_secs_f64(),
            "purpose": self.purpose,
            "requests": self.requests,
        });
        format!("{given}\n")
    }

    pub fn command(&self, role: Role) -> Command {
        let mut command = Command::new(&self.path);
        if self.is_python() {
            command = Command::new(python());
            // A fixed hash seed gives sets of strings the same order in every process.
            command.env("PYTHONHASHSEED", "0").env_remove("PYTHONOPTIMIZE");
            command.args(["-B", "-c", include_str!("../python/bootstrap.py")]);
        }
        if role != Role::Worker || !self.options.shows_prints {
            command.stderr(Stdio::null());
        }
        command
    }

    /// Python starts with SIGINT blocked, until the shim has seen to it that Ctrl-C ends the
    /// process without a traceback.
    pub fn spawn(&self, command: &mut Command) -> std::io::Result<Child> {
        #[cfg(unix)]
        if self.is_python() {
            use nix::sys::signal::{SigSet, SigmaskHow, Signal};
            let mask = SigSet::from(Signal::SIGINT).thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
            let child = command.spawn();
            mask.thread_set_mask()?;
            return child;
        }
        command.spawn()
    }

    pub fn keep_deadline(&self) -> Result<()> {
        if self.options.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            refuse!("its time has run out");
        }
        Ok(())
    }

    pub fn cannot_start(&self, command: &Command, cause: std::io::Error) -> Error {
        let advice = match self.source {
            Some(_) => "install Python 3.10 or later, or name it in JETON_PYTHON",
            None => "an algorithm's file is a .py file or an executable",
        };
        Error(format!("cannot start {}: {cause}; {advice}", command.get_program().display()))
    }
}

fn read_source(path: &str) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MOST_SOURCE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error(format!("cannot read it: {cause}")))?;
    if bytes.len() as u64 > MOST_SOURCE_BYTES {
        refuse!("a Python file has at most {} MiB", MOST_SOURCE_BYTES >> 20);
    }
    Ok(bytes.into_iter().map(char::from).collect())
}
