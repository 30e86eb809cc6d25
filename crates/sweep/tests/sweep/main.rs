//! Sweeps and searches, against formulas and against single runs.

mod fits;
mod outputs;
mod resuming;
mod searches;
mod sweeps;

use jeton_core::report::Report;
use jeton_sweep::Results;
use jeton_workbench::{Workbench, parse_words};

fn try_sweep(words: &str) -> jeton_core::Result<Results> {
    jeton_sweep::sweep(&Workbench::new(), &words.parse()?)
}

fn sweep(words: &str) -> Results {
    try_sweep(words).unwrap()
}

/// Does what a printed `jeton run` command says.
fn repeat(command: &str) -> Report {
    let words = shell_words::split(command.strip_prefix("jeton run ").unwrap()).unwrap();
    Workbench::new().run(&parse_words(words).unwrap()).unwrap()
}
