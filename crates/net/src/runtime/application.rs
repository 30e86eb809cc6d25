//! What an engine asks of the service above it.

use crate::transport::{Mesh, Tag};
use crate::{Error, Result};
use jeton_core::{
    AnyValue, EventKind, Judged, Node, Observation, Place, Port, Request, Saved, Timer,
};
use std::time::Duration;

/// An event at a node `N`, with its message or request.
pub(crate) type Event<N> = EventKind<<N as Node>::Message, Request<N>, Timer>;

/// Gives a node's durable state: whole if asked for that, and else what has changed.
pub(crate) type Saver<'a> = dyn FnMut(bool) -> Result<Saved> + 'a;

/// What sits on top of a node `N`. It runs under the node's lock, so it never waits.
#[allow(unused_variables)]
pub(crate) trait Application<N: Node>: Send + 'static {
    /// Whether it must [`commit`](Self::commit) each step before that step's messages leave.
    const COMMITS: bool = false;

    /// `event` is about to happen.
    #[inline]
    fn begin(&mut self, event: &Event<N>) {}

    /// The node's handler was given this answer to a choice.
    fn chose(&mut self, picked: usize) {}

    /// The node's handler made an output.
    fn output(&mut self, name: &'static str, value: &AnyValue) {}

    /// The node did something.
    fn observe(&mut self, place: &Place, seen: Observation<N::Problem>) -> Judged;

    /// A call to make now. Asked on opening, after every step and at the alarm.
    #[inline]
    fn settle(&mut self, mesh: &mut Mesh) -> Result<Option<Request<N>>> {
        Ok(None)
    }

    /// When it wants to be asked again, by the node's clock.
    #[inline]
    fn alarm(&self) -> Option<Duration> {
        None
    }

    /// Records the steps since the last commit.
    fn commit(&mut self, save: &mut Saver) -> Result<()> {
        Ok(())
    }

    /// A neighbour's application sent a record.
    fn receive(&mut self, port: Port, tag: Tag, body: &[u8], mesh: &mut Mesh) -> Result<()> {
        Err(Error::Stopped(format!("node {} sent a stray {tag:?}", mesh.neighbour(port))))
    }
}
