//! How a file becomes a process.

use crate::Options;
use jeton_core::{Error, Result};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

/// The text of the module that algorithms in Python import as `jeton`.
pub const PYTHON_API: &str = include_str!("../python/jeton.py");

/// Each imports only those before it.
const SHIM: [(&str, &str); 5] = [
    ("jeton", PYTHON_API),
    ("jeton_class", include_str!("../python/jeton_class.py")),
    ("jeton_values", include_str!("../python/jeton_values.py")),
    ("jeton_guards", include_str!("../python/jeton_guards.py")),
    ("jeton_serve", include_str!("../python/jeton_serve.py")),
];

pub(crate) fn is_python(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|end| end.eq_ignore_ascii_case("py"))
}

/// A number that changes with the algorithm in the file `name`, and with any Python beside it.
pub fn fingerprint(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::fs::read(name).ok().hash(&mut hasher);
    if is_python(name)
        && let Some(folder) = std::path::absolute(name).ok().as_deref().and_then(Path::parent)
    {
        hash_modules(folder, &mut hasher);
    }
    hasher.finish()
}

fn hash_modules(folder: &Path, hasher: &mut DefaultHasher) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    for path in paths {
        if is_python(&path.to_string_lossy()) && path.is_file() {
            std::fs::read(path).ok().hash(hasher);
        } else if path.join("__init__.py").is_file() && !path.is_symlink() {
            hash_modules(&path, hasher);
        }
    }
}

/// All that is needed to start one more process for a file.
pub(crate) struct Launch {
    pub path: String,
    pub options: Options,
    /// What the process reads first: for Python, the shim and the file as it was when loaded.
    pub preamble: String,
}

impl Launch {
    pub fn new(path: &str, options: Options) -> Result<Self> {
        let mut preamble = String::new();
        if is_python(path) {
            let source =
                std::fs::read(path).map_err(|cause| Error(format!("cannot read it: {cause}")))?;
            let given = serde_json::json!({
                "modules": SHIM,
                "path": path,
                "source": String::from_utf8_lossy(&source).trim_start_matches('\u{feff}'),
                "seconds": options.patience.as_secs_f64(),
            });
            preamble = format!("{given}\n");
        }
        Ok(Self { path: path.to_owned(), options, preamble })
    }

    pub fn command(&self) -> Command {
        if !is_python(&self.path) {
            return Command::new(&self.path);
        }
        let mut python = Command::new(std::env::var_os("JETON_PYTHON").unwrap_or("python3".into()));
        // A fixed hash seed gives sets of strings the same order in every process.
        python.env("PYTHONHASHSEED", "0").env_remove("PYTHONOPTIMIZE");
        python.args(["-B", "-c", include_str!("../python/bootstrap.py")]);
        python
    }

    pub fn cannot_start(&self, command: &Command, cause: std::io::Error) -> Error {
        let advice = match is_python(&self.path) {
            true => "install Python 3.10 or later, or name it in JETON_PYTHON",
            false => "an algorithm's file is a .py file or an executable",
        };
        Error(format!("cannot start {}: {cause}; {advice}", command.get_program().display()))
    }
}
