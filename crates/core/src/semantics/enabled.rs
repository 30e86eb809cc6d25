//! What may happen next, and what must happen in the end.
//!
//! Fairness is weak: an endless run is fair unless some [`Obligation`] is due in every state from
//! some point on, and is never met.

use super::faults::Faults;
use super::workload::may_ask;
use super::{Action, Envelope, EventKind, Local};
use crate::{AnyValue, Channels, Place, Port, Problem, Status, System, Timer};

/// What the scheduler may do from now on. It is part of a global state, since faults use it up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Environment {
    /// Whether an initiator's first event is its start.
    pub early_starts: bool,
    /// The faults that may still come.
    pub faults: Faults,
}

/// An event that may happen now. Its message is named by its place on the link, from the oldest.
#[derive(Clone, Debug)]
pub struct Offer {
    /// The event.
    pub kind: EventKind<usize, AnyValue, Timer>,
    /// Whether a fair run must make it in the end.
    pub due: bool,
}

impl Offer {
    /// The port whose link must be empty both ways before this is due.
    pub fn awaited_silence(&self) -> Option<Port> {
        if let EventKind::Timer { timer } = self.kind { timer.port } else { None }
    }
}

impl Environment {
    /// Whether a node with this `status` takes no message, call or timer until it has started.
    pub fn awaits_start(&self, status: Status) -> bool {
        self.early_starts && status == Status::StartDue
    }

    /// Whether `kind` must wait for the start of a node with this `status`.
    pub fn holds_back<M, R, T>(&self, kind: &EventKind<M, R, T>, status: Status) -> bool {
        self.awaits_start(status) && !kind.is_fault() && !matches!(kind, EventKind::Start)
    }

    /// What may happen to the node at `place` without a message.
    pub fn at_node(&self, system: &System, place: &Place, local: &Local) -> Vec<Offer> {
        let mut offers = Vec::new();
        let mut offer = |kind, due| {
            if !self.holds_back(&kind, local.status) && self.after(&kind).is_some() {
                offers.push(Offer { kind, due });
            }
        };
        if local.status == Status::StartDue {
            offer(EventKind::Start, true);
        }
        local.timers.iter().for_each(|&timer| offer(EventKind::Timer { timer }, true));
        // The application of a halted node still calls, or halting would cancel its workload.
        if !local.status.is_crashed() {
            let may_ask = may_ask(&system.problem, place, local.requests);
            let calls = system.problem.calls(place, &local.record).into_iter();
            for call in calls.filter(|call| call.due || may_ask) {
                offer(EventKind::Request { request: call.request }, call.due);
            }
        }
        if local.status.is_live() {
            offer(EventKind::Crash, false);
        }
        offers
    }

    /// What may happen to so many `messages` on their way to `port`. One is lost or doubled only
    /// when it could be delivered, since no node can tell that from an earlier fault.
    pub fn on_link(
        self,
        channels: Channels,
        port: Port,
        messages: usize,
    ) -> impl Iterator<Item = Offer> {
        use EventKind::{Deliver, Drop, Duplicate};
        let kinds = (0..channels.deliverable(messages)).flat_map(move |message| {
            [Deliver { port, message }, Drop { port, message }, Duplicate { port, message }]
        });
        let allowed = kinds.filter(move |kind| self.after(kind).is_some());
        allowed.map(|kind| Offer { due: !kind.is_fault(), kind })
    }

    /// What is left after `kind`, unless that is a fault too many.
    pub fn after<M, R, T>(mut self, kind: &EventKind<M, R, T>) -> Option<Self> {
        let left = match kind {
            EventKind::Drop { .. } => &mut self.faults.losses,
            EventKind::Duplicate { .. } => &mut self.faults.duplicates,
            EventKind::Crash => &mut self.faults.crashes,
            _ => return Some(self),
        };
        *left = left.checked_sub(1)?;
        Some(self)
    }
}

impl Channels {
    /// How many of so many `messages` on a link, from the oldest, may be the next to arrive.
    pub fn deliverable(self, messages: usize) -> usize {
        if self == Channels::Fifo { messages.min(1) } else { messages }
    }
}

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
}
