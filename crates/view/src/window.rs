//! A stretch of a trace.

use jeton_core::{Error, Result, refuse};

/// The steps from one to another, both included and counted from 1. Written `5000..9000`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

impl Window {
    /// Every step.
    pub const ALL: Self = Self { first: 1, last: u64::MAX };
}

impl std::str::FromStr for Window {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let end = |digits: &str, open: u64| match digits.trim() {
            "" => Some(open),
            digits => digits.replace([',', '_'], "").parse().ok(),
        };
        let ends = text.split_once("..");
        match ends.and_then(|(first, last)| end(first, 1).zip(end(last, u64::MAX))) {
            Some((first, last)) if first.max(1) <= last => Ok(Self { first: first.max(1), last }),
            Some(_) => refuse!("the window ends before it starts"),
            None => refuse!("write FROM..TO, such as 5000..9000; either end may be left out"),
        }
    }
}
