//! Any algorithm on the transport, with an application on top.

mod application;
mod effects;
mod engine;
mod injector;
mod member;
mod synchroniser;

pub(crate) use application::{Application, Event, Saver};
pub(crate) use engine::Engine;
#[cfg(unix)]
pub(crate) use injector::Injector;
pub(crate) use member::Member;
