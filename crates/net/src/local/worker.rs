//! The process of one node.

use super::control::{Assignment, Line, Order, Plan, Report, receive, send};
use crate::clock::wall_time;
use crate::cluster::Membership;
use crate::runtime::Injector;
use crate::store::Store;
use crate::{Cluster, Seat, Workload};
use jeton_core::faults::FaultPlan;
use jeton_core::trace::Header;
use jeton_core::{Error, Problem, Result, System};
use std::io::{self, BufReader};
use std::os::{fd::AsFd, unix::net::UnixStream};
use std::sync::{Arc, mpsc};
use tokio::sync::Notify;

/// Runs one node for the parent that started this process, until the parent is gone.
/// `resolve` builds the system that a header describes.
pub fn work(resolve: &dyn Fn(&Header) -> Result<System>) -> Result<()> {
    let unheard = |cause| Error(format!("only `jeton cluster` starts such a node: {cause}"));
    let parent = UnixStream::from(io::stdin().as_fd().try_clone_to_owned().map_err(unheard)?);
    let (listener, address) = crate::cluster::free_port()?;
    send(&parent, &address).map_err(unheard)?;
    let Ok((position, store, plan)) = receive::<Assignment>(&mut io::stdin().lock()) else {
        return Ok(());
    };
    let Plan { header, addresses, key, timing, seed, faults, held } = plan;
    let ((forward, orders), arrived) = (mpsc::channel(), Arc::new(Notify::new()));
    let arrival = arrived.clone();
    // On a thread of its own, so that the process ends with its parent even inside a handler.
    std::thread::spawn(move || {
        let mut input = BufReader::new(io::stdin());
        while let Ok(order) = receive::<Order>(&mut input) {
            forward.send(order).ok();
            arrival.notify_one();
        }
        std::process::exit(0);
    });
    let known = addresses.iter().map(|address| address.clone().unwrap_or_default()).collect();
    let cluster = Cluster { system: resolve(&header)?, addresses: known, key, timing };
    let mut seat = Seat::new(cluster, position, listener);
    (seat.seed, seat.membership) = (seed, Membership::Supervised);
    let faults: FaultPlan = postcard::from_bytes(&faults).expect("the parent wrote it");
    let injector = (faults.any() || held.is_some())
        .then(|| Injector::new(faults, seat.rng("faults"), timing.delay));
    let parent = Arc::new(parent);
    let log = parent.clone();
    let journal = Box::new(move |steps, saves| send(&log, &Line::Steps(steps, saves)));
    crate::block_on(async {
        let workload = Workload::launch(seat, store.as_deref(), Some(journal))
            .map_err(|cause| Error(cause.to_string()))?;
        for (node, _) in addresses.iter().enumerate().filter(|(_, address)| address.is_none()) {
            workload.0.as_transport(|state| state.relocate(node, 0, None));
        }
        workload.0.with(|engine, mesh| {
            (*engine.injector(), mesh.clock.held) = (injector, held);
            engine.initialise(mesh).unwrap_or_else(|error| mesh.fail(error));
        });
        let mut is_paused = false;
        loop {
            // A pause blocks the runtime's only thread, and so every task of the node.
            let order = if is_paused { orders.recv().ok() } else { orders.try_recv().ok() };
            let Some(order) = order else {
                arrived.notified().await;
                continue;
            };
            match order {
                Order::Pause | Order::Resume(_) => is_paused = matches!(order, Order::Pause),
                _ => {}
            }
            if let Some(report) = obey(&workload, order)?
                && send(&parent, &Line::Report(report)).is_err()
            {
                return Ok(());
            }
        }
    })?
}

fn obey(Workload(node): &Workload, order: Order) -> Result<Option<Report>> {
    match order {
        Order::Report | Order::Pause => {
            if node.with(|_, mesh| mesh.is_uncommitted) {
                node.as_transport(|state| state.commit());
            }
            return Ok(Some(node.with(|engine, mesh| Report {
                at: wall_time(),
                is_connected: mesh.is_connected(),
                is_idle: engine.is_idle(&mesh.place),
                alarm: engine.alarm(&mesh.place),
                waiting: engine.waiting(),
                saves: engine.app.store.as_ref().map_or(0, Store::saves),
                failure: mesh.failure().map(ToString::to_string),
            })));
        }
        Order::Open(start) => {
            node.with(|engine, _| engine.injector().iter_mut().for_each(|it| it.start = start));
            node.as_transport(|state| state.release());
        }
        Order::Resume(held) => node.with(|engine, mesh| {
            mesh.clock.held = held;
            mesh.set_alarm(engine.alarm(&mesh.place).filter(|_| mesh.is_open()));
        }),
        Order::Relocate { node: other, life, address } => {
            node.as_transport(|state| state.relocate(other, life, address.as_deref()))
        }
        Order::Call(request) => node.with(|engine, mesh| {
            let request = engine.app.problem.parse_request(&request);
            // A failure shows in the next report.
            engine.call(request.map_err(|cause| Error(cause.to_string()))?, mesh).ok();
            Ok::<_, Error>(())
        })?,
    }
    Ok(None)
}
