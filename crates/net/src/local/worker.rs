//! The process of one node.

use super::control::{Order, Plan, Report, receive, send};
use crate::workload::clock;
use crate::{Cluster, Seat, Workload};
use jeton_core::trace::Header;
use jeton_core::{Error, Problem, Result, System};
use std::io::{self, BufReader};
use std::os::{fd::AsFd, unix::net::UnixStream};
use tokio::sync::mpsc;

/// Runs one node for the parent that started this process, until the parent is gone.
/// `resolve` builds the system that a header describes.
pub fn work(resolve: &dyn Fn(&Header) -> Result<System>) -> Result<()> {
    let unheard = |cause| Error(format!("only `jeton cluster` starts such a node: {cause}"));
    let parent = UnixStream::from(io::stdin().as_fd().try_clone_to_owned().map_err(unheard)?);
    let (listener, address) = crate::cluster::free_port()?;
    send(&parent, &address).map_err(unheard)?;
    let Ok((position, plan)) = receive::<(usize, Plan)>(&mut io::stdin().lock()) else {
        return Ok(());
    };
    let Plan { header, addresses, key, timing, seed } = plan;
    let (forward, mut orders) = mpsc::unbounded_channel();
    // On a thread of its own, so that the process ends with its parent even inside a handler.
    std::thread::spawn(move || {
        let mut input = BufReader::new(io::stdin());
        while let Ok(order) = receive::<Order>(&mut input) {
            forward.send(order).ok();
        }
        std::process::exit(0);
    });
    let cluster = Cluster { system: resolve(&header)?, addresses, key, timing };
    let mut seat = Seat::new(cluster, position, listener);
    seat.seed = seed;
    crate::block_on(async {
        let workload = Workload::start(seat).map_err(|cause| Error(cause.to_string()))?;
        while let Some(order) = orders.recv().await {
            if let Some(report) = obey(&workload, order)?
                && send(&parent, &report).is_err()
            {
                break;
            }
        }
        Ok(())
    })?
}

fn obey(workload: &Workload, order: Order) -> Result<Option<Report>> {
    workload.0.with(|engine, mesh| match order {
        Order::Report => Ok(Some(Report {
            steps: std::mem::take(&mut engine.app.steps),
            at: clock(),
            is_idle: mesh.is_open() && engine.is_idle(),
            failure: mesh.failure().map(ToString::to_string),
        })),
        Order::Call(request) => {
            let request = engine.app.problem.parse_request(&request);
            // A failure shows in the next report.
            engine.call(request.map_err(|cause| Error(cause.to_string()))?, mesh).ok();
            Ok(None)
        }
    })
}
