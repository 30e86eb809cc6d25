//! Whether a node runs, has halted or has crashed.

use crate::{Place, Timing};

/// Where a node stands in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum Status {
    /// An initiator that has not started yet. It can receive all the same.
    StartDue,
    /// Waiting for events.
    Running,
    /// It has halted.
    Halted,
    /// It has crashed for good: it does nothing more, and messages to it vanish.
    Crashed,
    /// It has crashed, and will restart.
    Down,
}

impl Status {
    /// The status of the node at `place` before any event.
    #[inline]
    pub fn initial(place: &Place) -> Self {
        let starts = place.scenario.timing() != Timing::Rounds && place.is_initiator();
        if starts { Status::StartDue } else { Status::Running }
    }

    /// Whether the node still handles events.
    #[inline]
    pub fn is_live(self) -> bool {
        matches!(self, Status::StartDue | Status::Running)
    }

    /// Whether the node has crashed, and has not come back.
    #[inline]
    pub fn is_crashed(self) -> bool {
        matches!(self, Status::Crashed | Status::Down)
    }

    /// Whether a message to the node counts as in transit.
    #[inline]
    pub fn may_receive(self) -> bool {
        self != Status::Crashed
    }
}
