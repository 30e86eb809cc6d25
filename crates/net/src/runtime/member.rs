//! An application's handle to its running node.

use super::{Application, Engine};
use crate::transport::{Hub, Mesh};
use crate::{Error, Result, Seat};
use jeton_core::{Node, System};
use std::sync::Arc;

/// A node in its cluster. Dropping it before all have closed stops the cluster.
pub(crate) struct Member<N: Node, A: Application<N>>(Arc<Hub<Engine<N, A>>>);

impl<N: Node, A: Application<N>> Member<N, A> {
    /// Starts the node of `system` in `seat`, under `app`, without waiting for the others.
    pub fn start(seat: Seat, system: &System<N>, service: &str, app: A) -> Result<Self> {
        let engine = Engine::new(&seat, system, app)?;
        Self::start_engine(seat, service, engine)
    }

    /// The same with an `engine` that is made already.
    pub fn start_engine(seat: Seat, service: &str, engine: Engine<N, A>) -> Result<Self> {
        Ok(Self(Hub::start(seat, service, engine)?))
    }

    /// Acts on the node as its links do.
    #[cfg(unix)]
    pub fn as_transport(
        &self,
        action: impl FnOnce(&mut crate::transport::State<dyn crate::transport::Handler>),
    ) {
        action(&mut *self.0.lock());
    }

    /// Starts the node, and waits until every node of the cluster is present.
    pub async fn join(seat: Seat, system: &System<N>, service: &str, app: A) -> Result<Self> {
        let member = Self::start(seat, system, service, app)?;
        member.opened().await?;
        Ok(member)
    }

    /// Waits until every node of the cluster is present.
    pub async fn opened(&self) -> Result<()> {
        self.or_leave(self.until(|_, mesh| Ok(mesh.is_open().then_some(()))).await).await
    }

    /// Looks at the node, or acts on it.
    #[inline]
    pub fn with<T>(&self, action: impl FnOnce(&mut Engine<N, A>, &mut Mesh) -> T) -> T {
        let state = &mut *self.0.lock();
        action(&mut state.handler, &mut state.mesh)
    }

    /// Tries `attempt` after every change until it gives an answer or the node fails. Dropping
    /// the future has no effect but those of the attempts made.
    #[inline]
    pub fn until<T>(
        &self,
        attempt: impl FnMut(&mut Engine<N, A>, &mut Mesh) -> Result<Option<T>>,
    ) -> impl Future<Output = Result<T>> {
        self.0.until(attempt)
    }

    /// Waits until the node fails or all have closed.
    pub async fn failure(&self) -> Error {
        self.with(|_, mesh| mesh.over()).await;
        self.with(|_, mesh| mesh.failure().cloned().unwrap_or(Error::Closed))
    }

    /// Serves the algorithm until every node has closed, then leaves.
    pub async fn close(&self) -> Result<()> {
        self.with(|_, mesh| mesh.close());
        self.0.ended().await;
        self.with(|_, mesh| mesh.failure().cloned().map_or(Ok(()), Err))
    }

    /// Stops the whole cluster because of `cause`, and waits a moment for the neighbours to be told.
    pub async fn stop(&self, cause: &str) {
        self.with(|_, mesh| mesh.fail(Error::Stopped(cause.to_owned())));
        self.0.ended().await;
    }

    /// `result`, once the neighbours have been told if it is an error.
    pub async fn or_leave<T>(&self, result: Result<T>) -> Result<T> {
        if let Err(error) = &result {
            self.stop(&error.to_string()).await;
        }
        result
    }
}

impl<N: Node, A: Application<N>> Drop for Member<N, A> {
    fn drop(&mut self) {
        let cause = "its service was dropped without being closed".to_owned();
        self.with(|_, mesh| mesh.fail(Error::Stopped(cause)));
    }
}
