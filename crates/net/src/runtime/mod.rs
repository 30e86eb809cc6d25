//! Any algorithm on the transport, with an application on top.

mod engine;
mod member;

pub(crate) use engine::{Application, Engine, after};
pub(crate) use member::Member;
