//! What every suite needs: running programs, and setting figures beside targets.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::cell::Cell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

pub struct Bench {
    pub jeton: PathBuf,
    pub peers: Option<PathBuf>,
    missed: Cell<bool>,
}

/// What one process printed and cost.
pub struct Measured {
    pub json: Value,
    pub wall_seconds: f64,
    pub processor_seconds: f64,
    pub peak_bytes: f64,
}

impl Measured {
    /// The number at this key of the output; NaN, which meets no target, if there is none.
    pub fn number(&self, key: &str) -> f64 {
        self.json[key].as_f64().unwrap_or(f64::NAN)
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Bench {
    pub fn new(jeton: PathBuf, peers: Option<PathBuf>) -> Result<Self> {
        let hint = || format!("there is no {}; run cargo build --release first", jeton.display());
        let jeton = jeton.canonicalize().with_context(hint)?;
        if peers.is_none() {
            println!(
                "No --peers folder is given, so the comparisons with its programs are left out."
            );
        }
        Ok(Self { jeton, peers, missed: Cell::new(false) })
    }

    /// Runs `jeton WORDS --json`, which must succeed.
    pub fn jeton(&self, words: &str) -> Result<Measured> {
        measure(&self.jeton, words.split_whitespace().chain(["--json"]))
    }

    /// Runs `jeton WORDS` in `folder`, however it ends, and tells its seconds too.
    pub fn command(&self, folder: impl AsRef<Path>, words: &str) -> Result<(Output, f64)> {
        let started = Instant::now();
        let output = Command::new(&self.jeton).args(words.split(' ')).current_dir(folder).output();
        Ok((output?, started.elapsed().as_secs_f64()))
    }

    /// The engine's nanoseconds for each message of `jeton run WORDS`, judging included, and the
    /// peak bytes. Each is the least of so many `times`.
    pub fn per_message(&self, words: &str, times: usize) -> Result<(f64, f64)> {
        let mut peak_bytes = f64::NAN;
        let nanoseconds = best_of(times, || {
            let run = self.jeton(&format!("run {words}"))?;
            peak_bytes = peak_bytes.min(run.peak_bytes);
            Ok(run.number("seconds") * 1e9 / run.number("messages"))
        })?;
        Ok((nanoseconds, peak_bytes))
    }

    /// Runs the `run` script of one `family` of peers, if their folder was given.
    pub fn peer(&self, family: &str, words: &str) -> Result<Option<Measured>> {
        let script = self.peers.as_ref().map(|peers| peers.join(family).join("run"));
        script.map(|script| measure(script, words.split_whitespace())).transpose()
    }

    /// Prints a figure that has no target.
    pub fn note(&self, what: &str, value: f64, unit: &str) {
        println!("{what:60} {value:12.3} {unit}");
    }

    /// Prints a figure beside its target.
    pub fn judge(&self, what: &str, value: f64, unit: &str, target: Target) {
        let (relation, goal, met) = match target {
            Target::AtLeast(goal) => ("at least", goal, value >= goal),
            Target::AtMost(goal) => ("at most", goal, value <= goal),
        };
        self.missed.set(self.missed.get() || !met);
        self.note(
            what,
            value,
            &format!("{unit} (target {relation} {goal}: {})", if met { "met" } else { "MISSED" }),
        );
    }

    pub fn all_met(&self) -> bool {
        !self.missed.get()
    }
}

/// Runs a program that prints one JSON object, under GNU time for its peak memory.
pub fn measure(
    program: impl AsRef<OsStr>,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<Measured> {
    let mut command = Command::new("time");
    command.args(["-f", "%U %S %M"]).arg(program).args(arguments);
    let started = Instant::now();
    let output = command.output().context("cannot start GNU time (Debian package `time`)")?;
    let wall_seconds = started.elapsed().as_secs_f64();
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed: {errors}");
    let costs = errors.lines().last().unwrap_or_default().split(' ').map(str::parse);
    let [user, system, kibibytes] = costs.collect::<Result<Vec<f64>, _>>()?[..] else {
        anyhow::bail!("GNU time printed {errors}");
    };
    Ok(Measured {
        json: serde_json::from_slice(&output.stdout)?,
        wall_seconds,
        processor_seconds: user + system,
        peak_bytes: kibibytes * 1024.0,
    })
}

/// The least of `times` measurements, which is the one least disturbed.
pub fn best_of(times: usize, mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..times).try_fold(f64::NAN, |best, _| Ok(best.min(measure()?)))
}
