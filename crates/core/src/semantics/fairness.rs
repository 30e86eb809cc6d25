//! Which endless runs are fair. One is fair if:
//!
//! - no [`Obligation`] is due in every state from some point on without ever being met;
//! - a link that loses the same message again and again also delivers it again and again;
//! - no one message is doubled for ever;
//! - its crashes, and its detectors' mistakes, are finitely many.

use super::{Action, Envelope};
use crate::Timer;

/// What fairness asks of one node: a due event, up to what may stand in for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Obligation {
    /// Its application makes some call.
    Call,
    /// This happens, to any of equal messages.
    Event(Action),
}

impl Obligation {
    /// The obligation that `action` is, when it is due.
    pub fn of(action: &Action) -> Self {
        match action.clone().map_message(|envelope| Envelope::from(envelope.body)) {
            Action::Request { .. } => Obligation::Call,
            action => Obligation::Event(action),
        }
    }

    /// The obligations that `action` meets, if its handler sets these `timers`. Setting a timer
    /// replaces its firing, so one that is set again for ever need never fire.
    pub fn met_by(action: &Action, timers: &[Timer]) -> impl Iterator<Item = Self> {
        let replaced = timers.iter().map(|&timer| Obligation::Event(Action::Timer { timer }));
        std::iter::once(Self::of(action)).chain(replaced)
    }

    /// The obligation that a run takes on by making `action` again and again.
    pub fn incurred_by(action: &Action) -> Option<Self> {
        let Action::Drop { port, message } = action.clone() else { return None };
        Some(Self::of(&Action::Deliver { port, message }))
    }

    /// Whether a fair run may make `action` again and again.
    pub fn may_recur(action: &Action) -> bool {
        use crate::EventKind::{Crash, Init, Outage, Restart, Restore, Suspect};
        !matches!(action, Crash | Outage | Restart | Suspect { .. } | Restore { .. } | Init)
    }
}
