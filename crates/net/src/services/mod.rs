//! The algorithms behind async calls. Dropping a pending call loses nothing.

mod causal;
mod channel;
mod election;
mod mutex;
mod payloads;
mod peer;
mod rendezvous;

pub use causal::Causal;
pub use channel::{Receiver, Sender};
pub use election::elect;
pub use mutex::{Mutex, MutexGuard};
pub use peer::Peer;
pub use rendezvous::{Meeting, Rendezvous};

use crate::Seat;
use jeton_core::{Algorithm, Problem, Result, System, refuse};

/// The system of `seat`, whose algorithm must be `A` with no layer.
fn typed<A: Algorithm>(seat: &Seat) -> Result<System<A>> {
    let system = &seat.cluster.system;
    match system.typed() {
        Some(typed) => Ok(typed),
        None => refuse!("this service runs {}, not {}", A::ENTRY.name, system.program.name()),
    }
}

/// The system of `seat`, whose algorithm must solve `P` with no layer.
fn solving<P: Problem>(seat: &Seat) -> Result<System> {
    let system = &seat.cluster.system;
    if system.problem.downcast_ref::<P>().is_none() {
        let (wanted, given) = (P::NAME, system.program.name());
        refuse!("this service runs an algorithm for {wanted} with no layer, not {given}");
    }
    Ok(system.clone())
}
