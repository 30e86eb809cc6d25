//! What every algorithm and engine shares. No file, no socket, no clock, no particular algorithm.
//!
//! An algorithm is a [`Node`] that solves a [`Problem`], described by an [`Entry`]. With its
//! [`Layer`]s it is a [`Program`], and on a [`Scenario`] a [`System`], which is what engines run.

mod catalogue;
mod durable;
mod entry;
mod erased;
mod error;
mod kind;
mod layer;
mod needs;
pub mod network;
mod node;
mod panics;
mod params;
mod place;
mod port;
mod prefetch;
mod problem;
mod program;
pub mod property;
pub mod report;
mod rng;
mod scenario;
pub mod schedule;
mod selection;
mod semantics;
mod status;
mod system;
pub mod temporal;
pub mod text;
mod timer;
pub mod trace;
mod value;

pub use catalogue::Catalogue;
pub use durable::{AnyLog, Durable, DurableLog};
pub use entry::{Bound, Entry, Facts, Measure, Relation};
pub use erased::{AnyContext, AnyNode, AnyParams, AnyProblem, Handler};
pub use error::{Error, Result, choice};
pub use kind::Kind;
pub use layer::{Layer, Layered, LayeredIndication, Stack, Wrapped};
pub use needs::{Detector, Ending, Initiators, Knows, Needs, Timing};
pub use network::{Network, Topology, Transit};
pub use node::{Context, Indication, Input, Lent, Node, Record, Request, Rounds, Saved, Signal};
pub use params::{Param, Params};
pub use place::Place;
pub use port::{Port, PortSet};
#[doc(hidden)]
pub use prefetch::{prefetch, prefetch_line};
pub use problem::{
    Activity, Call, Interest, Json, NoProblem, NoRequest, Observation, Outcome, Passage, Problem,
    Readings, View,
};
pub use program::{Algorithm, Parts, Program};
pub use property::{Debt, Debts, Judged, Property, Verdict, Violation};
pub use rng::Rng;
pub use scenario::{Channels, Id, Scenario};
pub use schedule::{Schedule, Walk};
pub use selection::Selection;
pub use semantics::step::{self, Effect};
pub use semantics::stepper::{Enabled, Stepper};
pub use semantics::{
    Action, Application, Choice, Envelope, Environment, EventKind, Local, Monitor, Move,
    Obligation, Offer, Records, Scope, Stepped, detection, faults,
};
pub use status::Status;
pub use system::{Situation, System};
pub use temporal::{Formula, Invariant, Output, Snapshot, Temporal, World};
pub use timer::Timer;
pub use value::{AnyValue, Data, Value, Wire};
