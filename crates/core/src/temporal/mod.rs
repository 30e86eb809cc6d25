//! Properties that users state on global states: invariants, and what must happen in the end.

mod state;
mod tracker;
mod world;

pub(crate) use state::Messages;
pub use state::{Output, Reads, State};
pub use tracker::Tracker;
pub use world::{Invariant, Snapshot, Temporal, World};

use crate::panics::guarded;
use crate::property::{JUDGEABLE, Unjudged};
use crate::{Data, Property, Result, Violation};
use std::collections::BTreeMap;
use std::sync::{Arc, RwLock};

/// When a condition must be true. A run that comes to rest stays in its last state for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// In every state.
    Always,
    /// At some point of every fair run.
    Eventually,
    /// Again and again in every fair run.
    AlwaysEventually,
    /// From some point on in every fair run.
    EventuallyAlways,
    /// In some state of some run.
    Reachable,
    /// For each node, then or later, whenever its premise is true. A node that crashes owes nothing.
    LeadsTo,
}

/// Which condition of a formula is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// The only one, of any form but [`Form::LeadsTo`].
    Whole,
    /// The premise, for the node of this rank.
    Premise(usize),
    /// What that must lead to.
    Goal(usize),
}

/// True, or false with the user's words on why, which may be empty.
pub type Truth = std::result::Result<(), String>;

const POISONED: &str = "nothing panics while it is changed";

type Condition = dyn Fn(&State, Atom) -> Result<Truth> + Send + Sync;
type Goals = dyn Fn(&State) -> Result<Vec<Goal>> + Send + Sync;

/// The part of a node's state that a formula has read so far, if it can tell.
pub trait Projection: Send + Sync {
    /// The part of `node`. Each answer given so far is the same for any nodes with the same parts.
    fn project(&self, node: &dyn Data) -> String;
    /// A number that grows whenever the parts do.
    fn generation(&self) -> u64;
}

/// A temporal property, for nodes of any type.
#[derive(Clone)]
pub struct Formula {
    /// Its name and statement.
    pub property: Property,
    /// When its condition must be true.
    pub form: Form,
    /// Without one, it may read all of any node that it looks at.
    pub projection: Option<Arc<dyn Projection>>,
    condition: Arc<Condition>,
    goals: Option<Arc<Goals>>,
    /// The outputs that it has read, each with whether it has ever found one.
    outputs: Arc<RwLock<BTreeMap<String, bool>>>,
}

impl Formula {
    /// The formula of this `form`. An error from `condition` means that it cannot be judged. It
    /// must be a pure function of what it reads from the state, and read that on every call.
    pub fn new(
        (name, statement): (&'static str, &'static str),
        form: Form,
        condition: impl Fn(&State, Atom) -> Result<Truth> + Send + Sync + 'static,
    ) -> Self {
        let property =
            Property { name, statement, is_safety: matches!(form, Form::Always | Form::Reachable) };
        let (condition, outputs) = (Arc::new(condition), Arc::default());
        Self { property, form, projection: None, condition, goals: None, outputs }
    }

    /// This formula with a quicker way to find its [`goals`](Self::goals) than one at a time.
    pub fn with_goals(
        self,
        all: impl Fn(&State) -> Result<Vec<Goal>> + Send + Sync + 'static,
    ) -> Self {
        Self { goals: Some(Arc::new(all)), ..self }
    }

    /// Whether `atom` is true in `state`. A panic, like a failed assertion, means that it is not.
    #[inline]
    pub fn test(&self, state: &State, atom: Atom) -> std::result::Result<Truth, Violation> {
        let tested =
            guarded(|| (self.condition)(state, atom)).unwrap_or_else(|panic| Ok(Err(panic)));
        self.note_outputs(state);
        tested.map_err(|cause| JUDGEABLE.broken(cause.0))
    }

    fn note_outputs(&self, state: &State) {
        for (name, _) in &state.reads.borrow().outputs {
            let known = self.outputs.read().expect(POISONED).get(name).copied();
            let is_found = known == Some(true) || state.has_output(name);
            if known != Some(is_found) {
                *self.outputs.write().expect(POISONED).entry(name.clone()).or_default() |= is_found;
            }
        }
    }

    /// Why it is unjudged, if it has read an output that was never there and is not `declared`. A
    /// misspelt name would make most conditions true.
    pub(crate) fn unfed(&self, declared: &[&str]) -> Option<Unjudged> {
        let outputs = self.outputs.read().expect(POISONED);
        let (name, _) = outputs.iter().find(|it| !it.1 && !declared.contains(&it.0.as_str()))?;
        let nearest = declared.iter().min_by_key(|it| strsim::damerau_levenshtein(name, it));
        let hint = nearest.map(|it| format!("; the nearest name is {it:?}")).unwrap_or_default();
        Some(self.property.unjudged(format!("it reads the output {name:?}, and found none{hint}")))
    }

    /// What each of its goals is in `state`: one, or one for each node of a [`Form::LeadsTo`].
    pub fn goals(&self, state: &State) -> std::result::Result<Vec<Goal>, Violation> {
        if let Some(all) = &self.goals {
            let goals = all(state).map_err(|cause| JUDGEABLE.broken(cause.0));
            self.note_outputs(state);
            return goals;
        }
        let goal = |rank| {
            if state.status(rank).is_crashed() {
                return Ok(Goal { truth: Ok(()), is_triggered: false });
            }
            let truth = self.test(state, Atom::Goal(rank))?;
            let is_triggered = truth.is_err() && self.test(state, Atom::Premise(rank))?.is_ok();
            Ok(Goal { truth, is_triggered })
        };
        if self.form == Form::LeadsTo {
            return (0..state.scenario.nodes()).map(goal).collect();
        }
        let truth = self.test(state, Atom::Whole)?;
        let is_owed_anew = matches!(self.form, Form::AlwaysEventually | Form::EventuallyAlways);
        Ok(vec![Goal { is_triggered: is_owed_anew && truth.is_err(), truth }])
    }

    /// The violation for its goal with this `index`, which is false for this `reason`.
    pub fn broken(&self, state: &State, index: usize, reason: &str) -> Violation {
        let what = match self.form {
            Form::Always if !reason.is_empty() => return self.property.broken(reason),
            Form::Always => "it is false in this state".to_owned(),
            Form::Eventually => "it never comes true".to_owned(),
            Form::AlwaysEventually => "from some point on it is never true".to_owned(),
            Form::EventuallyAlways => "it never stays true".to_owned(),
            Form::Reachable => "it is true in no state".to_owned(),
            Form::LeadsTo => format!("it never comes true for node {}", state.scenario.ids[index]),
        };
        let what = if reason.is_empty() { what } else { format!("{what}: {reason}") };
        let read = self.outputs.read().expect(POISONED);
        self.property.broken(match read.keys().find(|name| !state.has_output(name)) {
            Some(name) if self.form != Form::Reachable => {
                format!("{what}; no node has output {name:?}")
            }
            _ => what,
        })
    }
}

/// What a formula wants, in one state. Once owed, it stays owed until a state in which it is true.
/// The goal of a [`Form::Eventually`] is owed from the first state.
pub struct Goal {
    /// Whether it is true.
    pub truth: Truth,
    /// Whether this state makes it owed.
    pub is_triggered: bool,
}
