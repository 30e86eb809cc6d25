//! Options written as on the command line, for programs and tests.

use jeton_core::{Error, Result};

/// The options `T` that `words` spell out.
pub fn parse_words<T: clap::Args>(
    words: impl IntoIterator<Item = impl Into<std::ffi::OsString> + Clone>,
) -> Result<T> {
    let command = T::augment_args(clap::Command::new("jeton").no_binary_name(true));
    let parsed =
        command.try_get_matches_from(words).and_then(|matches| T::from_arg_matches(&matches));
    parsed.map_err(|error| one_line(&error))
}

/// A usage error as one line, like every other kind of bad input.
pub fn one_line(error: &clap::Error) -> Error {
    let text = error.to_string();
    let said = text
        .split("\n\n")
        .filter(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
    let parts: Vec<String> =
        said.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    Error(parts.join("; ").trim_start_matches("error: ").to_owned())
}

/// A number that is not negative, for times and limits.
pub(crate) fn non_negative(text: &str) -> Result<f64> {
    let number = text.trim().parse().ok().filter(|number: &f64| *number >= 0.0);
    number.ok_or_else(|| Error(format!("{text:?} is not a number of 0 or more")))
}
