//! Any algorithm on the transport, with an application on top.

mod effects;
mod engine;
mod injector;
mod member;
mod synchroniser;

pub(crate) use engine::{Application, Engine, Event};
#[cfg(unix)]
pub(crate) use injector::Injector;
pub(crate) use member::Member;
