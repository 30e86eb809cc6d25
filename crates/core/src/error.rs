//! Bad input, as opposed to a broken property.

use serde::de::{DeserializeOwned, value::StrDeserializer};

/// Input that Jeton refuses: one line with the cause and, where there is one, the way out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

/// A result whose error is the user's to fix.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns early with a formatted [`Error`].
#[macro_export]
macro_rules! refuse {
    ($($text:tt)*) => { return Err($crate::Error(format!($($text)*)).into()) };
}

impl Error {
    /// `what` needs a Cargo `feature` that this build has turned off.
    pub fn left_out(what: &str, feature: &str) -> Self {
        Self(format!(
            "{what} is left out of this build; add {feature:?} to jeton's features in Cargo.toml"
        ))
    }

    /// `name` is no known `what`. Suggests the nearest of `known`, or else lists the first few.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const LISTED: usize = 8;
        const CLOSE_ENOUGH: f64 = 0.7;
        let known: Vec<&str> = known.into_iter().collect();
        let typed = name.to_lowercase();
        let likeness = |other: &str| {
            let other = other.to_lowercase();
            let edits = strsim::normalized_damerau_levenshtein(&typed, &other);
            strsim::jaro_winkler(&typed, &other).max(edits)
        };
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let advice = match nearest {
            None => "there is none to choose from".to_owned(),
            Some(best) if likeness(best) >= CLOSE_ENOUGH => format!("did you mean {best}?"),
            Some(_) if known.len() > LISTED => format!("try {}, ...", known[..LISTED].join(", ")),
            Some(_) => format!("try {}", known.join(", ")),
        };
        Self(format!("unknown {what} {name:?}; {advice}"))
    }
}

/// The variant of the enum `T` that is called `name`, as serde spells it. `what` names the choice.
pub fn choice<T: DeserializeOwned>(what: &str, name: &str) -> Result<T> {
    T::deserialize(StrDeserializer::new(name))
        .map_err(|Variants(all)| Error::unknown(what, name, all.iter().copied()))
}

/// The names that serde would have taken.
#[derive(Debug, thiserror::Error)]
#[error("expected one of {0:?}")]
struct Variants(&'static [&'static str]);

impl serde::de::Error for Variants {
    fn custom<T>(_: T) -> Self {
        Self(&[])
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self(expected)
    }
}
