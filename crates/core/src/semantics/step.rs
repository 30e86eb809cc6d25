//! What one event means, for every engine and layer alike.

pub use crate::panics::guarded;

use super::EventKind;
use crate::property::{NO_FAILURE, NO_MESSAGE_LEFT};
use crate::{Activity, Context, Indication, Input, Node, Observation, Place, Port, Request};
use crate::{Saved, Signal, Status, Timer, Timing, Violation};
use std::{marker::PhantomData, mem::ManuallyDrop};

/// One thing that a step did.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect<N: Node> {
    /// It sent a message. An [`Activity::Sent`] comes just before.
    Send(Port, N::Message),
    /// It took this request.
    Requested(Request<N>),
    /// It told its application this.
    Indicated(Indication<N>),
    /// It did this.
    Did(Activity),
    /// It set a timer, for so many largest delays.
    SetTimer(Timer, f64),
}

impl<N: Node> Effect<N> {
    /// What the problem sees of it.
    #[inline]
    pub fn observation(&self) -> Option<Observation<'_, N::Problem>> {
        match self {
            Effect::Requested(request) => Some(Observation::Requested(request)),
            Effect::Indicated(indication) => Some(Observation::Indicated(indication)),
            Effect::Did(activity) => Some(Observation::Did(*activity)),
            Effect::Send(..) | Effect::SetTimer(..) => None,
        }
    }
}

/// The engine or wrapper on whose behalf a node takes a [`step`].
pub trait Host<N: Node> {
    /// Whether its problem should [read](crate::Problem::read_message) each message.
    const SHOWS_MESSAGES: bool = true;
    /// The node's place.
    fn place(&self) -> &Place;
    /// The algorithm's settings.
    fn params(&self) -> &N::Params;
    /// Carries a message from a port that exists.
    fn send(&mut self, port: Port, message: N::Message);
    /// The node is about to handle `request`.
    fn requested(&mut self, request: &Request<N>);
    /// The node indicates.
    fn indicated(&mut self, indication: Indication<N>);
    /// The node does `activity`.
    fn did(&mut self, activity: Activity);
    /// Arms `timer`; false if it was armed already.
    fn arm(&mut self, timer: Timer, delays: f64) -> bool;
    /// Disarms `timer`; false if it was not armed.
    fn disarm(&mut self, timer: Timer) -> bool;
    /// One of `0..count`, where `count` is at least 2.
    fn choose(&mut self, count: usize) -> usize;
    /// A property broke.
    fn violate(&mut self, violation: Violation);
    /// The handler gives `signal`.
    fn signal(&mut self, _signal: Signal) {}
}

/// Lets `node` handle `input`, if it still takes such an event. A panic becomes a violation.
#[inline(always)]
pub fn step<N: Node>(node: &mut N, status: &mut Status, input: Input<N>, host: &mut impl Host<N>) {
    if const { N::BORROWS_INPUT } {
        return step_borrowing(node, status, &input, host);
    }
    let kind = named(&input, host.params());
    if let Err(text) = guarded(|| step_unguarded(node, status, input, host)) {
        host.violate(failure(host.place(), kind, &text));
    }
}

/// [`step`] for a node that [reads](Node::read_input) its input, which is named only if it panics.
#[inline(always)]
pub(crate) fn step_borrowing<N: Node>(
    node: &mut N,
    status: &mut Status,
    input: &Input<N>,
    host: &mut impl Host<N>,
) {
    let stepped = guarded(|| {
        if !status.is_live() {
            std::hint::cold_path();
            turn_away(*status, input.clone(), host);
        } else if admit(status, input, host) {
            node.read_input(input, &mut Acting { host, status, node: PhantomData });
        }
    });
    if let Err(text) = stepped {
        host.violate(failure(host.place(), named(input, host.params()), &text));
    }
}

#[inline(always)]
fn named<N: Node>(
    input: &Input<N>,
    params: &N::Params,
) -> EventKind<&'static str, (), &'static str> {
    input.kind().map(|message| N::kind(message, params).name, drop, |timer| timer.name)
}

/// Lets any event happen to `node`. Its engine then disarms the timers of a node that has stopped.
pub fn happen<N: Node>(
    node: &mut N,
    status: &mut Status,
    kind: EventKind<N::Message, Request<N>, Timer>,
    host: &mut impl Host<N>,
) {
    match kind {
        EventKind::Crash | EventKind::Outage => {
            *status = if matches!(kind, EventKind::Crash) { Status::Crashed } else { Status::Down };
            host.did(Activity::Crashed);
        }
        EventKind::Restart => {
            let (place, params) = (host.place(), host.params());
            let rebuilt = guarded(|| {
                let mut fresh = N::new(place, params);
                Saved::whole(node, place, params).load(&mut fresh, place, params).map(|()| fresh)
            });
            match rebuilt.and_then(|loaded| loaded.map_err(|cause| cause.0)) {
                Ok(fresh) => (*node, *status) = (fresh, Status::Running),
                Err(text) => return host.violate(failure(place, EventKind::Restart, &text)),
            }
            host.did(Activity::Restarted);
        }
        EventKind::Drop { port, ref message } => lose(port, message, host),
        EventKind::Duplicate { port, .. } => host.did(Activity::Doubled(port)),
        _ => {}
    }
    if let Some(input) = kind.input() {
        step(node, status, input, host);
    }
}

/// [`step`] for a hot loop, which is [`guarded`] as a whole and names a [`failure`] afterwards.
#[inline(always)]
pub fn step_unguarded<N: Node, H: Host<N>>(
    node: &mut N,
    status: &mut Status,
    input: Input<N>,
    host: &mut H,
) {
    if !status.is_live() {
        std::hint::cold_path();
        return turn_away(*status, input, host);
    }
    // With nothing to drop on a panic, it can stay in registers.
    let input = ManuallyDrop::new(input);
    let (is_admitted, input) = (admit(status, &input, host), ManuallyDrop::into_inner(input));
    if is_admitted {
        let ctx = &mut Acting { host, status, node: PhantomData };
        if H::SHOWS_MESSAGES {
            input.show_message(ctx);
        }
        input.dispatch(node, ctx);
    }
}

/// `input` reaches a node that has stopped.
#[inline(always)]
fn turn_away<N: Node>(status: Status, input: Input<N>, host: &mut impl Host<N>) {
    match (status, input) {
        (Status::Halted, Input::Receive(port, message)) if minds_left_overs(host.place()) => {
            host.violate(left_over(host.place(), port, message))
        }
        (Status::Crashed | Status::Down, Input::Receive(port, message)) => {
            lose(port, &message, host)
        }
        // The problem sees the call, which nothing will answer.
        (Status::Halted, Input::Request(request)) => host.requested(&request),
        _ => {}
    }
}

/// Tells `host` that `message` is lost on its way to `port`.
#[inline(always)]
fn lose<N: Node>(port: Port, message: &N::Message, host: &mut impl Host<N>) {
    host.did(Activity::Lost(port));
    for told in N::lose(port, message, host.params()) {
        host.indicated(told);
    }
}

/// Tells `host` that a living node has `input`. False if its handler is not to be called.
#[inline(always)]
fn admit<N: Node>(status: &mut Status, input: &Input<N>, host: &mut impl Host<N>) -> bool {
    match input {
        Input::Start if *status != Status::StartDue => return false,
        Input::Start => {
            *status = Status::Running;
            host.did(Activity::Started);
        }
        Input::Receive(port, _) => host.did(Activity::Delivered(*port)),
        Input::Request(request) => host.requested(request),
        Input::Timer(timer) if !host.disarm(*timer) => return false,
        Input::Timer(_) => host.did(Activity::TimerFired),
        Input::Round | Input::Init | Input::Recover | Input::Suspect(_) | Input::Restore(_) => {}
    }
    true
}

/// The violation for a panic with `text` while the node at `place` handled an event, whose
/// message or timer is given by name.
#[cold]
pub fn failure(place: &Place, kind: EventKind<&str, (), &str>, text: &str) -> Violation {
    let id = place.scenario.ids[place.position];
    let event = kind.map(|message| message, |()| "a request", |timer| timer).in_words(place);
    NO_FAILURE.broken(format!("node {id} panicked on {event}: {text}"))
}

impl<S: std::fmt::Display> EventKind<S, S, &str> {
    /// What the node at `place` handles, as the end of a sentence.
    pub fn in_words(self, place: &Place) -> String {
        let beyond = |port| ends(place, port).1;
        match self {
            Self::Deliver { port, message } => format!("{message} from {}", beyond(port)),
            Self::Duplicate { port, message } => {
                format!("a second {message} from {}", beyond(port))
            }
            Self::Request { request } => request.to_string(),
            Self::Timer { timer } => format!("its timer {timer}"),
            Self::Suspect { port } => format!("suspecting {}", beyond(port)),
            Self::Restore { port } => format!("restoring {}", beyond(port)),
            Self::Crash | Self::Outage => "its crash".to_owned(),
            Self::Restart => "its restart".to_owned(),
            Self::Round => "a round".to_owned(),
            _ => "its start".to_owned(),
        }
    }
}

/// The ids of the node at `place` and of its neighbour behind `port`.
fn ends(place: &Place, port: Port) -> (crate::Id, crate::Id) {
    let (scenario, node) = (&*place.scenario, place.position);
    (scenario.ids[node], scenario.ids[scenario.network.far_end(node, port).node as usize])
}

#[cold]
fn sent_backwards(place: &Place) -> Violation {
    let (from, to) = ends(place, Port::PREVIOUS);
    NO_FAILURE.broken(format!(
        "node {from} sends to node {to}, but port 1 leads backwards: a one-way ring sends on port 0, which is NEXT"
    ))
}

/// Under rounds, a message to a halted node is dropped.
#[cold]
fn minds_left_overs(place: &Place) -> bool {
    place.scenario.timing() != Timing::Rounds && place.scenario.judges(NO_MESSAGE_LEFT.name)
}

#[cold]
fn left_over(place: &Place, port: Port, message: impl std::fmt::Debug) -> Violation {
    describe_left_over(place, port, &message)
}

fn describe_left_over(place: &Place, port: Port, message: &dyn std::fmt::Debug) -> Violation {
    let (to, from) = ends(place, port);
    NO_MESSAGE_LEFT
        .broken(format!("{message:?} from node {from} reached node {to}, which had halted"))
}

struct Acting<'a, N, H> {
    host: &'a mut H,
    status: &'a mut Status,
    node: PhantomData<N>,
}

impl<N: Node, H: Host<N>> std::ops::Deref for Acting<'_, N, H> {
    type Target = Place;

    #[inline(always)]
    fn deref(&self) -> &Place {
        self.host.place()
    }
}

impl<N: Node, H: Host<N>> Context<N> for Acting<'_, N, H> {
    #[inline(always)]
    fn params(&self) -> &N::Params {
        self.host.params()
    }

    #[inline(always)]
    fn send(&mut self, port: Port, message: N::Message) {
        // Only a copy is lent, and none is dropped on a panic, so that it can stay in registers.
        let mut message = ManuallyDrop::new(message);
        if !self.leads_forwards(port) {
            std::hint::cold_path();
            let moved = ManuallyDrop::into_inner(message);
            // A layer's own messages may go either way.
            if self.own(port) != Port::OWN && N::kind(&moved, self.params()).part.is_empty() {
                self.host.violate(sent_backwards(self.host.place()));
            }
            message = ManuallyDrop::new(moved);
        }
        self.host.did(Activity::Sent(port));
        self.host.send(port, ManuallyDrop::into_inner(message));
    }

    #[inline(always)]
    fn indicate(&mut self, indication: Indication<N>) {
        self.host.indicated(indication);
    }

    fn set_timer(&mut self, timer: Timer, delays: f64) {
        assert!(delays >= 0.0 && delays.is_finite(), "timer {timer} cannot wait for {delays}");
        assert!(
            self.scenario.timing() != Timing::Rounds,
            "there are no timers in rounds; count rounds"
        );
        timer.port.map(|port| self.own(port));
        if self.host.arm(timer, delays) {
            self.host.did(Activity::TimerSet);
        }
    }

    fn cancel_timer(&mut self, timer: Timer) {
        if self.host.disarm(timer) {
            self.host.did(Activity::TimerCancelled);
        }
    }

    #[inline]
    fn halt(&mut self) {
        if std::mem::replace(self.status, Status::Halted) != Status::Halted {
            self.host.did(Activity::Halted);
        }
    }

    fn choose(&mut self, count: usize) -> usize {
        assert!(count > 0, "choose(0) has nothing to choose from");
        if count == 1 { 0 } else { self.host.choose(count) }
    }

    fn violate(&mut self, violation: Violation) {
        if let Err(violation) = self.scenario.sift(Err(violation)) {
            self.host.violate(violation);
        }
    }

    #[inline]
    fn signal(&mut self, signal: Signal) {
        self.host.signal(signal);
    }
}
