//! What this build has left out, and how to turn it on.

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// Each Cargo feature that has commands, whether it is on, and those commands.
const FEATURES: [(&str, bool, &[&str]); 8] = [
    ("pages", cfg!(feature = "pages"), &["view"]),
    ("studio", cfg!(feature = "studio"), &["studio"]),
    ("sweep", cfg!(feature = "sweep"), &["sweep", "search"]),
    ("net", cfg!(feature = "net"), &["cluster", "init", "node", "lock"]),
    ("judge", cfg!(feature = "judge"), &["grade", "judge"]),
    ("files", cfg!(feature = "files"), &["graph"]),
    ("python", cfg!(feature = "python"), &["new"]),
    ("manuals", cfg!(feature = "manuals"), &["completions", "man"]),
];

/// Each command that is left out, with the feature that it needs.
fn missing() -> impl Iterator<Item = (&'static str, &'static str)> {
    let off = FEATURES.into_iter().filter(|(_, is_on, _)| !is_on);
    off.flat_map(|(feature, _, commands)| commands.iter().map(move |&command| (command, feature)))
}

/// The refusal of a command line that names a command which is left out.
pub fn explain(usage: &clap::Error) -> Option<crate::Error> {
    let Some(ContextValue::String(typed)) = usage.get(ContextKind::InvalidSubcommand) else {
        return None;
    };
    let (command, feature) = missing().find(|(command, _)| command == typed)?;
    (usage.kind() == ErrorKind::InvalidSubcommand).then(|| crate::Error::left_out(command, feature))
}

/// A paragraph for the help, if any command is left out.
pub fn help() -> String {
    let commands: Vec<_> = missing().map(|(command, _)| command).collect();
    if commands.is_empty() {
        return String::new();
    }
    format!("Left out of this build (try one to see how to add it):\n  {}\n\n", commands.join(", "))
}
