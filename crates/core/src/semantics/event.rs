//! What can happen in a run, faults included.

use crate::{AnyValue, Input, Json, Node, Port, Problem, Request, Timer};
use serde::{Deserialize, Serialize};
use std::convert::Infallible;

/// What happens at a node, or on a link that leads to it.
///
/// Each user names a message (`M`), a request (`R`) and a timer (`T`) in its own way. The defaults
/// are those of a trace: by number, as JSON, and by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum EventKind<M = u64, R = Json, T = String> {
    /// The node starts.
    Start,
    /// A message arrives on `port`.
    Deliver { port: Port, message: M },
    /// The application calls.
    Request { request: R },
    /// A timer fires.
    Timer { timer: T },
    /// A message on its way to `port` is lost.
    Drop { port: Port, message: M },
    /// A message on its way to `port` gains a copy, just behind it.
    Duplicate { port: Port, message: M },
    /// The node crashes, for good.
    Crash,
    /// The node crashes, and will restart.
    Outage,
    /// The node comes back, with its durable state.
    Restart,
    /// The node's detector suspects the neighbour at `port`.
    Suspect { port: Port },
    /// The node's detector no longer suspects the neighbour at `port`.
    Restore { port: Port },
    /// The node chooses its first state.
    Init,
    /// The node computes its next round.
    Round,
    /// Time passes for all nodes: one delay under bounded timing, or from computing a round to
    /// delivering its messages and back. It is said to happen at the first node.
    Tick,
}

impl<M, R, T> EventKind<M, R, T> {
    /// Whether it is something that goes wrong.
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Drop { .. } | Self::Duplicate { .. } | Self::Crash | Self::Outage)
    }

    /// Whether one of the node's handlers runs for it.
    pub fn is_handled(&self) -> bool {
        !self.is_fault() && !matches!(self, Self::Tick)
    }

    /// The message that it befalls, with the port that this is going to.
    pub fn message(&self) -> Option<(Port, &M)> {
        match self {
            Self::Deliver { port, message }
            | Self::Drop { port, message }
            | Self::Duplicate { port, message } => Some((*port, message)),
            _ => None,
        }
    }

    /// The same event with its message, request or timer named in another way, unless that fails.
    #[inline(always)]
    pub fn try_map<M2, R2, T2, E>(
        self,
        on_message: impl FnOnce(Port, M) -> Result<M2, E>,
        on_request: impl FnOnce(R) -> Result<R2, E>,
        on_timer: impl FnOnce(T) -> Result<T2, E>,
    ) -> Result<EventKind<M2, R2, T2>, E> {
        use EventKind::*;
        Ok(match self {
            Start => Start,
            Deliver { port, message } => Deliver { port, message: on_message(port, message)? },
            Request { request } => Request { request: on_request(request)? },
            Timer { timer } => Timer { timer: on_timer(timer)? },
            Drop { port, message } => Drop { port, message: on_message(port, message)? },
            Duplicate { port, message } => Duplicate { port, message: on_message(port, message)? },
            Crash => Crash,
            Outage => Outage,
            Restart => Restart,
            Suspect { port } => Suspect { port },
            Restore { port } => Restore { port },
            Init => Init,
            Round => Round,
            Tick => Tick,
        })
    }

    /// [`try_map`](Self::try_map) where nothing can fail.
    #[inline(always)]
    pub fn map<M2, R2, T2>(
        self,
        on_message: impl FnOnce(M) -> M2,
        on_request: impl FnOnce(R) -> R2,
        on_timer: impl FnOnce(T) -> T2,
    ) -> EventKind<M2, R2, T2> {
        let Ok(mapped) = self.try_map::<_, _, _, Infallible>(
            |_, message| Ok(on_message(message)),
            |request| Ok(on_request(request)),
            |timer| Ok(on_timer(timer)),
        );
        mapped
    }

    /// The same event with its message named in another way.
    #[inline(always)]
    pub fn map_message<M2>(self, on_message: impl FnOnce(M) -> M2) -> EventKind<M2, R, T> {
        self.map(on_message, |request| request, |timer| timer)
    }
}

impl<M, R> EventKind<M, R, Timer> {
    /// What a handler of `N` is given for it, if one runs.
    #[inline(always)]
    pub fn input<N: Node<Message = M, Problem: Problem<Request = R>>>(self) -> Option<Input<N>> {
        Some(match self {
            Self::Start => Input::Start,
            Self::Deliver { port, message } => Input::Receive(port, message),
            Self::Request { request } => Input::Request(request),
            Self::Timer { timer } => Input::Timer(timer),
            Self::Restart => Input::Recover,
            Self::Suspect { port } => Input::Suspect(port),
            Self::Restore { port } => Input::Restore(port),
            Self::Init => Input::Init,
            Self::Round => Input::Round,
            Self::Drop { .. } | Self::Duplicate { .. } => return None,
            Self::Crash | Self::Outage | Self::Tick => return None,
        })
    }
}

impl<N: Node> Input<N> {
    /// The event that it is.
    #[inline(always)]
    pub fn kind(&self) -> EventKind<&N::Message, &Request<N>, Timer> {
        match self {
            Input::Start => EventKind::Start,
            Input::Receive(port, message) => EventKind::Deliver { port: *port, message },
            Input::Request(request) => EventKind::Request { request },
            Input::Timer(timer) => EventKind::Timer { timer: *timer },
            Input::Round => EventKind::Round,
            Input::Init => EventKind::Init,
            Input::Recover => EventKind::Restart,
            Input::Suspect(port) => EventKind::Suspect { port: *port },
            Input::Restore(port) => EventKind::Restore { port: *port },
        }
    }

    /// Enough of it for another process to repeat it on FIFO links: its message is named by its
    /// [digest](AnyValue::digest).
    pub fn logged(&self, problem: &N::Problem) -> EventKind {
        let digest = |message: &N::Message| AnyValue::new(message.clone()).digest();
        self.kind().map(digest, |request| problem.show_request(request), |timer| timer.to_string())
    }
}

/// A message in transit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Envelope {
    /// What was sent.
    pub body: AnyValue,
    /// Its number in the trace. Without one, the oldest equal message on the link is meant.
    pub number: Option<u64>,
    /// Whether it is lost with its sender. On a FIFO link, the newest equal message is then meant.
    pub is_last: bool,
}

impl From<AnyValue> for Envelope {
    fn from(body: AnyValue) -> Self {
        Self { body, number: None, is_last: false }
    }
}

/// An event with all that is needed to make it happen.
pub type Action = EventKind<Envelope, AnyValue, Timer>;

/// One step of a schedule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    /// The node's position.
    pub node: usize,
    /// What happens there.
    pub action: Action,
    /// The answers to the handler's choices; 0 for any beyond these.
    pub choices: Vec<usize>,
}

impl Move {
    /// `action` at `node`, with no choice given.
    pub fn new(node: usize, action: Action) -> Self {
        Self { node, action, choices: Vec::new() }
    }
}
