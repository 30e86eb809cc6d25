//! One node as a whole process, which runs until its cluster ends or a signal tells it to.

use crate::lock::Server;
use crate::{Result, Seat, Workload, block_on};
use std::path::Path;
use tokio::signal::unix::{SignalKind, signal};

const INTERRUPTED: &str = "it was told to end";

/// Takes over the signals that ask a service to end, and waits for one.
fn interruption() -> jeton_core::Result<impl Future<Output = ()>> {
    let deaf = |cause| jeton_core::Error(format!("cannot listen for signals: {cause}"));
    let mut interrupt = signal(SignalKind::interrupt()).map_err(deaf)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(deaf)?;
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

/// Serves the lock at `socket`, and tells `log` once every node is present.
pub fn serve_lock(seat: Seat, socket: &Path, log: fn(&str)) -> Result<()> {
    let ready = format!("node {} is ready, and serves the lock at {}", seat.id(), socket.display());
    block_on(async {
        let (interruption, server) = (interruption()?, Server::start(seat, socket)?);
        tokio::select! {
            failure = server.serve(|| log(&ready)) => return Err(failure),
            () = interruption => server.stop(INTERRUPTED).await,
        }
        Ok(())
    })?
}

/// Runs the problem's own application, and gives `print` what the node tells it, as JSON lines.
pub fn run_workload(
    seat: Seat,
    store: Option<&Path>,
    print: &dyn Fn(&str) -> jeton_core::Result<()>,
) -> Result<()> {
    block_on(async {
        let interruption = interruption()?;
        let workload = match store {
            Some(store) => Workload::start_durable(seat, store)?,
            None => Workload::start(seat)?,
        };
        let printed = async {
            while let Some(indications) = workload.indications().await? {
                print(&indications.iter().map(|told| format!("{told}\n")).collect::<String>())?;
            }
            Ok(())
        };
        tokio::select! {
            printed = printed => return printed,
            () = interruption => workload.stop(INTERRUPTED).await,
        }
        Ok(())
    })?
}
