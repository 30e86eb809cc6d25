//! What every algorithm and engine shares. No file, no socket, no clock, no particular algorithm.
//!
//! An algorithm is a [`Node`] that solves a [`Problem`], described by an [`Entry`]. With its
//! [`Layer`]s it is a [`Program`], and on a [`Scenario`] a [`System`], which is what engines run.

mod catalogue;
mod erased;
mod error;
mod kind;
mod layer;
pub mod network;
mod node;
mod place;
mod port;
mod problem;
pub mod property;
pub mod report;
mod rng;
mod scenario;
pub mod schedule;
mod selection;
mod semantics;
mod system;
pub mod temporal;
pub mod text;
mod timer;
pub mod trace;

pub use catalogue::{
    Algorithm, Bound, Catalogue, Detector, Ending, Entry, Facts, Initiators, Invariant, Knows,
    Measure, Needs, Param, Params, Program, Relation, Snapshot, Timing, Topology, Transit,
};
pub use erased::{AnyNode, AnyParams, AnyProblem, AnyValue, Data};
pub use error::{Error, Result};
pub use kind::Kind;
pub use layer::{Layer, Layered, LayeredIndication, Lent, Rounds, Sends, Stack, Wrapped};
pub use network::Network;
pub use node::{
    Context, Durable, Id, Indication, Input, Node, Record, Request, Signal, Value, Wire,
};
pub use place::Place;
pub use port::{Port, PortSet};
pub use problem::{Activity, Call, Interest, Json, NoRequest, Observation, Outcome, Problem, View};
pub use property::{Debt, Debts, Judged, Property, Verdict, Violation};
pub use rng::Rng;
pub use scenario::{Channels, Scenario};
pub use schedule::{Schedule, Walk};
pub use selection::Selection;
pub use semantics::step::{self, Effect, Status};
pub use semantics::stepper::{Enabled, Stepper};
pub use semantics::{
    Action, Application, Choice, Envelope, Environment, EventKind, Local, Monitor, Move,
    Obligation, Offer, Records, Scope, Stepped, detection, faults,
};
pub use system::{Parts, Situation, System};
pub use temporal::{Formula, NoProblem, Output, Temporal, World};
pub use timer::Timer;
