//! Saving a node, and loading it after a restart.

use super::Node;
use crate::{Place, Result, refuse};
use std::num::NonZeroU64;

/// The durable parts of a node, or what some steps have changed of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Saved {
    /// All of [`Node::durable`].
    pub state: Option<Vec<u8>>,
    /// The change to [`Node::durable_log`].
    pub log: Option<Vec<u8>>,
}

impl Saved {
    /// All that `node` keeps.
    pub fn whole<N: Node>(node: &mut N, place: &Place, params: &N::Params) -> Self {
        let log = node.innermost_log(params).map(|log| log.whole());
        Self { state: node.save(place, params), log }
    }

    /// The same, but of the log only what has changed since the last save. `last_saved` is for
    /// [`AnyLog::changes`](crate::AnyLog::changes), and begins as `None`.
    pub fn changes<N: Node>(
        node: &mut N,
        place: &Place,
        params: &N::Params,
        last_saved: &mut Option<NonZeroU64>,
    ) -> Self {
        let log = node.innermost_log(params).and_then(|log| log.changes(last_saved));
        Self { state: node.save(place, params), log }
    }

    /// Puts it into `node`, which is new but for the saves before this one.
    pub fn load<N: Node>(&self, node: &mut N, place: &Place, params: &N::Params) -> Result<()> {
        self.state.iter().try_for_each(|state| node.load(state, place, params))?;
        match (&self.log, node.innermost_log(params)) {
            (Some(change), Some(log)) => log.load(change),
            (Some(_), None) => refuse!("the saved state has a log"),
            (None, _) => Ok(()),
        }
    }
}
