//! What may happen next.

use super::faults::Faults;
use super::workload::may_ask;
use super::{Action, Envelope, EventKind, Local};
use crate::network::End;
use crate::{AnyValue, Channels, Detector, Place, Port, Problem, Scenario, Status, System};
use crate::{Timer, Timing};
use std::collections::BTreeMap;

/// Which runs of a system are considered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// Whether an initiator's first event is its start.
    pub early_starts: bool,
    /// What may go wrong.
    pub faults: Faults,
    /// A step that would put more messages than this on a link is left out.
    pub link_capacity: Option<u32>,
    /// Whether a step is taken even if it fails an [`assume`](crate::Context::assume).
    pub ignores_assumptions: bool,
}

/// The part of a global state that belongs to no node or link.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Environment {
    /// The scope of the rest of the run: faults use it up.
    pub scope: Scope,
    /// The nodes that are dead, for good or until they restart.
    dead: BTreeMap<usize, Status>,
    /// What is left of the problem's [`shared_quota`](Problem::shared_quota).
    calls_left: Option<u32>,
    phase: Phase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Phase {
    /// The nodes choose their first states in turn, and this one is next.
    Initialising(usize),
    /// The nodes compute a round in turn, and this one or a later one is next.
    Computing(usize),
    /// Messages arrive. Without rounds, so does all else.
    #[default]
    Running,
}

/// An event that may happen now.
#[derive(Clone, Debug)]
pub struct Offer {
    /// The event. Its message is named by its place on the link, from the oldest.
    pub kind: EventKind<usize, AnyValue, Timer>,
    /// See [`Envelope::is_last`].
    pub is_last: bool,
    /// Whether a fair run must make it in the end.
    pub due: bool,
    /// Whether time cannot pass while it is on offer.
    pub urgent: bool,
    /// The port whose link must be empty both ways before it is due.
    pub awaited_silence: Option<Port>,
}

impl Offer {
    fn new(kind: EventKind<usize, AnyValue, Timer>, due: bool, urgent: bool) -> Self {
        Self { kind, is_last: false, due, urgent, awaited_silence: None }
    }

    /// Its action, where `envelope` gives the message at a place on the link.
    pub fn action(&self, envelope: impl FnOnce(usize) -> Envelope) -> Action {
        self.kind.clone().map_message(|index| Envelope { is_last: self.is_last, ..envelope(index) })
    }

    /// Its action, if no link is involved.
    pub fn own_action(&self) -> Action {
        self.action(|_| unreachable!("no link is involved"))
    }
}

impl Environment {
    /// Before the first event of a run of `system` within `scope`.
    pub fn new(system: &System, scope: Scope) -> Self {
        let phase = if system.any_first_state { Phase::Initialising(0) } else { Phase::Running };
        Self { scope, dead: BTreeMap::new(), calls_left: system.problem.shared_quota(), phase }
    }

    /// What it has come to once it [is settled](Self::is_settled), but for the dead nodes.
    pub fn once_settled(&self) -> Self {
        let scope = Scope { early_starts: self.scope.early_starts, ..Scope::default() };
        Self { scope, calls_left: self.calls_left.and(Some(0)), ..Self::default() }
    }

    /// Whether formulas are judged in this state. First states and rounds count as made at once.
    pub fn is_observable(&self) -> bool {
        self.phase == Phase::Running
    }

    /// The nodes that are dead, with how.
    pub fn dead(&self) -> impl Iterator<Item = (usize, Status)> {
        self.dead.iter().map(|(&node, &status)| (node, status))
    }

    /// Whether, but for the messages of dead nodes, all that can happen from here on depends only
    /// on one node and one link.
    pub fn is_settled(&self, system: &System) -> bool {
        self.phase == Phase::Running
            && !self.scope.faults.any()
            && self.calls_left.is_none_or(|left| left == 0)
            && self.dead().all(|(_, status)| status == Status::Crashed)
            && system.scenario.timing() == Timing::Asynchronous
            && system.program.entry.detector.is_none()
    }

    /// Whether a node with this `status` handles nothing until it has started.
    pub fn awaits_start(&self, status: Status) -> bool {
        self.scope.early_starts && status == Status::StartDue
    }

    /// Whether the application of a node with this `status` may call. That of a halted node does,
    /// or halting would cancel its workload.
    pub fn admits_calls(&self, status: Status) -> bool {
        self.phase == Phase::Running && !status.is_crashed() && !self.awaits_start(status)
    }

    /// What may happen to the node at `place` without a message.
    pub fn at_node(&self, system: &System, place: &Place, local: &Local) -> Vec<Offer> {
        let (node, status, timing) = (place.position(), local.status, system.scenario.timing());
        let (is_timed, mut offers) = (timing == Timing::Bounded, Vec::new());
        match self.phase {
            Phase::Initialising(next) if next == node => {
                return vec![Offer::new(EventKind::Init, true, true)];
            }
            Phase::Initialising(_) => return offers,
            Phase::Computing(next) if next <= node && status.is_live() => {
                offers.push(Offer::new(EventKind::Round, true, true))
            }
            Phase::Computing(_) | Phase::Running => {}
        }
        if status == Status::StartDue {
            offers.push(Offer::new(EventKind::Start, true, is_timed));
        }
        for (&timer, _) in local.timers.iter().filter(|(_, delays_left)| **delays_left == 0) {
            let awaited_silence = timer.port.filter(|_| !is_timed);
            offers.push(Offer {
                awaited_silence,
                ..Offer::new(EventKind::Timer { timer }, true, is_timed)
            });
        }
        if self.admits_calls(status) && self.calls_left != Some(0) {
            let may_ask = may_ask(&system.problem, place, local.requests);
            let calls = system.problem.calls(place, &local.record).into_iter();
            for call in calls.filter(|call| call.due || may_ask) {
                offers.push(Offer::new(
                    EventKind::Request { request: call.request },
                    call.due,
                    false,
                ));
            }
        }
        if let Some(detector) = system.program.entry.detector
            && status.is_live()
            && !self.awaits_start(status)
        {
            let may_err = detector == Detector::EventuallyPerfect && self.scope.faults.mistakes > 0;
            for port in place.ports() {
                let neighbour = self.status_behind(&system.scenario, node, port);
                offers.extend(detection(port, local.suspected.contains(port), neighbour, may_err));
            }
        }
        let Faults { crashes, restarts, .. } = self.scope.faults;
        // Under rounds, a crash among the deliveries would look like one just before them.
        if !status.is_crashed() && (timing != Timing::Rounds || self.phase != Phase::Running) {
            offers.extend((crashes > 0).then(|| Offer::new(EventKind::Crash, false, false)));
            offers.extend((restarts > 0).then(|| Offer::new(EventKind::Outage, false, false)));
        }
        offers
            .extend((status == Status::Down).then(|| Offer::new(EventKind::Restart, true, false)));
        offers
    }

    /// What may happen to so many `messages` on their way `to` a node with this `status`. `is_old`
    /// tells which have been in transit for a whole delay.
    ///
    /// A message is lost or doubled only when it could be delivered, since no node can tell that
    /// from an earlier fault. Likewise a crash loses messages one by one while its node is dead.
    pub fn on_link(
        &self,
        scenario: &Scenario,
        (to, status): (End, Status),
        messages: usize,
        is_old: impl Fn(usize) -> bool,
    ) -> Vec<Offer> {
        use EventKind::{Deliver, Drop, Duplicate};
        let (port, faults, mut offers) = (to.port, self.scope.faults, Vec::new());
        if self.phase != Phase::Running || status == Status::Crashed || messages == 0 {
            return offers;
        }
        let is_orphaned = self.status_behind(scenario, to.node as usize, port).is_crashed();
        let is_fifo = scenario.channels == Channels::Fifo;
        for message in 0..scenario.channels.deliverable(messages) {
            let urgent = is_old(message) || scenario.timing() == Timing::Rounds;
            if status != Status::Down && !self.awaits_start(status) {
                offers.push(Offer::new(Deliver { port, message }, true, urgent));
                offers.extend(
                    (faults.duplicates > 0)
                        .then(|| Offer::new(Duplicate { port, message }, false, false)),
                );
            }
            let is_lost_with_sender = is_orphaned && (!is_fifo || messages == 1);
            if status == Status::Down || faults.losses > 0 && !is_lost_with_sender {
                offers.push(Offer::new(Drop { port, message }, false, urgent));
            }
        }
        // A crash loses any of its messages on an unordered link, and the newest on a FIFO link.
        let first_lost = if !is_orphaned {
            messages
        } else if is_fifo {
            messages - 1
        } else {
            0
        };
        let lost =
            |message| Offer { is_last: true, ..Offer::new(Drop { port, message }, false, false) };
        offers.extend((first_lost..messages).map(lost));
        offers
    }

    /// Applies the rules of time to all the `offers` of a state, each of which `describe` gives
    /// with its source, a node or a link, and whether that is a link and the offer urgent.
    ///
    /// Returns whether a [`Tick`](EventKind::Tick) is possible, if it is due at all: it is while
    /// some node is `waiting` for its timer or round, or a message is in transit.
    pub fn pace<T>(
        &self,
        timing: Timing,
        waiting: bool,
        offers: &mut Vec<T>,
        describe: impl Fn(&T) -> (usize, bool, bool),
    ) -> Option<bool> {
        if timing == Timing::Asynchronous || matches!(self.phase, Phase::Initialising(_)) {
            return None;
        }
        let first_urgent = offers.iter().map(&describe).find(|it| it.2).map(|it| it.0);
        // The steps of one phase of a round commute, so one order stands for all.
        if timing == Timing::Rounds {
            offers.retain(|it| {
                let (source, is_link, urgent) = describe(it);
                Some(source) == first_urgent || !is_link && !urgent
            });
        }
        (waiting || self.phase != Phase::Running).then_some(first_urgent.is_none())
    }

    fn status_behind(&self, scenario: &Scenario, node: usize, port: Port) -> Status {
        let neighbour = scenario.network.far_end(node, port).node as usize;
        self.dead.get(&neighbour).copied().unwrap_or(Status::Running)
    }

    /// Whether [`follow`](Self::follow) may change it for an event of this `kind`.
    pub fn heeds<M, R, T>(&self, kind: &EventKind<M, R, T>) -> bool {
        use EventKind::{Deliver, Request, Restore, Start, Timer};
        match kind {
            Request { .. } => self.calls_left.is_some(),
            _ => !matches!(kind, Start | Deliver { .. } | Timer { .. } | Restore { .. }),
        }
    }

    /// Notes that `action` has happened at `node`.
    pub fn follow(&mut self, scenario: &Scenario, node: usize, action: &Action) {
        let spend =
            |left: &mut u32| *left = left.saturating_sub(u32::from(*left != Faults::FOREVER));
        match action {
            Action::Drop { message, .. } if message.is_last || self.dead.contains_key(&node) => {}
            Action::Drop { .. } => spend(&mut self.scope.faults.losses),
            Action::Duplicate { .. } => spend(&mut self.scope.faults.duplicates),
            Action::Request { .. } => self.calls_left.iter_mut().for_each(spend),
            Action::Crash => {
                spend(&mut self.scope.faults.crashes);
                self.dead.insert(node, Status::Crashed);
            }
            Action::Outage => {
                spend(&mut self.scope.faults.restarts);
                self.dead.insert(node, Status::Down);
            }
            Action::Restart => _ = self.dead.remove(&node),
            Action::Suspect { port } if !self.status_behind(scenario, node, *port).is_crashed() => {
                spend(&mut self.scope.faults.mistakes)
            }
            Action::Init if node + 1 < scenario.nodes() => {
                self.phase = Phase::Initialising(node + 1)
            }
            Action::Init => self.phase = Phase::Running,
            Action::Round => self.phase = Phase::Computing(node + 1),
            Action::Tick if scenario.timing() == Timing::Rounds => {
                self.phase =
                    if self.phase == Phase::Running { Phase::Computing(0) } else { Phase::Running }
            }
            _ => {}
        }
    }
}

/// What a detector may say of the `neighbour` at `port`. A short absence may go unseen.
pub fn detection(
    port: Port,
    is_suspected: bool,
    neighbour: Status,
    may_err: bool,
) -> Option<Offer> {
    match (is_suspected, neighbour.is_crashed()) {
        (true, false) => Some(Offer::new(EventKind::Restore { port }, true, false)),
        (false, is_dead) if is_dead || may_err => {
            Some(Offer::new(EventKind::Suspect { port }, neighbour == Status::Crashed, false))
        }
        _ => None,
    }
}

impl Channels {
    /// How many of so many `messages` on a link, from the oldest, may be the next to arrive.
    pub fn deliverable(self, messages: usize) -> usize {
        if self == Channels::Fifo { messages.min(1) } else { messages }
    }
}
