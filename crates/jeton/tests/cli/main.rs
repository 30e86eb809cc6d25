//! The command line, as a user or a script meets it.

#[cfg(target_os = "linux")]
mod cluster;
#[cfg(unix)]
mod families;
mod grade;
mod graph;
mod help;
mod inputs;
mod judge;
#[cfg(target_os = "linux")]
mod lock;
mod mpi;
#[cfg(target_os = "linux")]
mod outputs;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(unix)]
mod python;
#[cfg(unix)]
mod python_faults;
#[cfg(unix)]
mod python_properties;
#[cfg(unix)]
mod python_state;
#[cfg(target_os = "linux")]
mod real_faults;
#[cfg(unix)]
mod reductions;
#[cfg(unix)]
mod refutations;
mod run;
mod sweep;
#[cfg(unix)]
mod tutorial;
mod verdicts;
#[cfg(unix)]
mod view;

use std::path::Path;
use std::process::Command;

/// What a command printed, and its exit code.
struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no JSON: {}{}", self.stdout, self.stderr))
    }
}

/// Runs `jeton WORDS` in `folder`.
fn jeton_in(folder: &Path, words: &str) -> Ran {
    ran(&mut command_in(folder, words))
}

fn command_in(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jeton"));
    command.args(words.split_whitespace()).current_dir(folder);
    command
}

fn ran(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// Runs `jeton WORDS` at the root of the repository.
fn jeton(words: &str) -> Ran {
    jeton_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), words)
}

/// Runs the shell's `script` in `folder`, with `jeton` on the PATH.
#[cfg(unix)]
fn shell_in(folder: &Path, script: &str) -> Ran {
    let programs = Path::new(env!("CARGO_BIN_EXE_jeton")).parent().unwrap().display();
    let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
    ran(Command::new("bash").args(["-c", script]).env("PATH", path).current_dir(folder))
}
