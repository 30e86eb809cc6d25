//! Properties, and the two ways to break one: a bad step, or a debt that is never paid.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Something that every run must satisfy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Property {
    /// A few words, unique within a program.
    pub name: &'static str,
    /// What it says, as a sentence.
    pub statement: &'static str,
    /// Whether only a step can break it. Any other property may be owed, which takes the endless
    /// runs to judge.
    pub is_safety: bool,
}

/// Binds every algorithm.
pub const NO_FAILURE: Property =
    Property::safety("no handler fails", "No handler panics or misuses its context.");
/// Binds every algorithm.
pub const NO_MESSAGE_LEFT: Property =
    Property::safety("no message left", "No message reaches a node that has halted.");
/// Binds an algorithm that promises to halt.
pub const ALL_HALT: Property =
    Property::new("every node halts", "In the end every node has halted.");
/// Binds an algorithm that promises to halt or fall silent.
pub const TERMINATES: Property =
    Property::new("terminates", "Without new requests, the nodes stop sending in the end.");
/// Binds a run that meets its algorithm's assumptions.
pub const WITHIN_BOUNDS: Property =
    Property::safety("within its bounds", "The run costs what the algorithm's proof says.");
/// Breaking this is bad input, not a verdict: nothing can be said of such an algorithm.
pub const JUDGEABLE: Property =
    Property::safety("can be judged", "Handlers are pure functions of comparable state.");

impl Property {
    /// The property called `name`, which a step may break or a run may leave owing.
    pub const fn new(name: &'static str, statement: &'static str) -> Self {
        Self { name, statement, is_safety: false }
    }

    /// The property called `name`, which is never owed: it breaks in a step, or not at all.
    pub const fn safety(name: &'static str, statement: &'static str) -> Self {
        Self { name, statement, is_safety: true }
    }

    /// This property, not judged for this `reason`.
    pub fn unjudged(&self, reason: impl Into<String>) -> Unjudged {
        Unjudged { property: self.name.into(), reason: reason.into() }
    }

    /// This property, broken as `detail` says.
    #[cold]
    pub fn broken(&self, detail: impl Into<String>) -> Violation {
        Violation { property: self.name.into(), detail: detail.into() }
    }
}

/// A broken property.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Violation {
    /// The property's name.
    pub property: Cow<'static, str>,
    /// What went wrong, as a sentence. It calls the nodes that it is about by id, as in `node 7` or
    /// `nodes 1 and 2`, and a page marks those.
    pub detail: String,
}

/// A property that was not judged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unjudged {
    /// The property's name.
    pub property: Cow<'static, str>,
    /// Why not.
    pub reason: String,
}

/// Whether a step kept every property.
pub type Judged = Result<(), Violation>;

/// What is known of a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// True of everything that was asked for.
    Holds,
    /// It was left out, or could not be judged. Only a property has this verdict, never a whole
    /// report.
    Unjudged,
    /// The work stopped first.
    Inconclusive,
    /// A run breaks it.
    Violated,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// Something that must still happen. It is a violation if the run comes to rest first, or if the
/// same debt stays open all round a fair cycle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Debt {
    /// Tells it from other debts of the same property; usually the waiting node.
    pub key: u64,
    /// What is broken if it is never paid.
    pub violation: Violation,
}

impl Debt {
    /// Whether `other`, from another state, is this same debt.
    pub fn is(&self, other: &Debt) -> bool {
        self.key == other.key && self.violation.property == other.violation.property
    }
}

/// The debts of one state.
#[derive(Debug, Default)]
pub struct Debts {
    open: Vec<Debt>,
    counts: Vec<(&'static str, usize)>,
}

impl Debts {
    /// A failed run on millions of nodes need not describe each of them.
    const KEPT_PER_PROPERTY: usize = 1024;

    /// Notes an open debt.
    #[cold]
    pub fn owe(&mut self, property: Property, key: usize, detail: impl FnOnce() -> String) {
        if self.has_room_for(property) {
            self.keep(property, key, detail());
        }
    }

    fn has_room_for(&mut self, property: Property) -> bool {
        assert!(!property.is_safety, "\"{}\" is owed, so it is no safety property", property.name);
        let known = self.counts.iter().position(|(name, _)| *name == property.name);
        let index = known.unwrap_or_else(|| {
            self.counts.push((property.name, 0));
            self.counts.len() - 1
        });
        self.counts[index].1 += 1;
        self.counts[index].1 <= Self::KEPT_PER_PROPERTY
    }

    fn keep(&mut self, property: Property, key: usize, detail: String) {
        self.open.push(Debt { key: key as u64, violation: property.broken(detail) });
    }

    /// The debts, in the order noted.
    pub fn into_vec(self) -> Vec<Debt> {
        self.open
    }
}
