//! The rules of the model, each defined once. An engine only chooses the next event and stores
//! the state.

mod enabled;
mod event;
mod fairness;
pub mod faults;
mod local;
mod monitor;
mod recorded;
pub mod step;
pub mod stepper;
mod workload;

pub use enabled::{Environment, Offer, Scope, detection};
pub use event::{Action, Envelope, EventKind, Move};
pub use fairness::Obligation;
pub use local::{Choice, Local, Stepped};
pub use monitor::{Monitor, Records};
pub use recorded::{Event, Sent};
pub use workload::Application;
