//! Local states that also count what their node has received.
//!
//! A node that only counts its replies looks, on its own, as if one neighbour could send them all.
//! That refutes independence assumptions which hold in every real run. Counting the messages of each kind on each
//! link tells such histories apart, and seldom adds a global state: the senders remember as much.

use super::{Identity, LocalInfo, Step, Table, index_of};
use crate::budget::Flow;
use std::ops::Range;

/// For each message received, its link and the index of its kind, in order of those.
pub type Received = smallvec::SmallVec<[(u32, u32); 8]>;

impl Table {
    /// `local`, counting from now.
    pub fn counting(&mut self, node: usize, local: u32) -> u32 {
        let received = self.received.insert_full(Received::new()).0 as u32;
        self.number_counted(node, local, received)
    }

    /// The local state that `local` refines, and its receive counts, if it counts them.
    pub(super) fn uncounted(&self, node: usize, local: u32) -> Option<(u32, u32)> {
        match self.locals[node].get_index(index_of(local))? {
            (&Identity::Counted { plain, received }, _) => Some((plain, received)),
            (Identity::Plain(_), _) => None,
        }
    }

    fn number_counted(&mut self, node: usize, plain: u32, received: u32) -> u32 {
        let identity = Identity::Counted { plain, received };
        let index = self.locals[node].get_index_of(&identity).unwrap_or_else(|| {
            self.bytes += Self::ENTRY_BYTES;
            let LocalInfo { ref own, has_own_moves, awaits_start, .. } = *self.info(node, plain);
            let info =
                LocalInfo { own: own.clone(), has_own_moves, awaits_start, ..LocalInfo::default() };
            self.locals[node].insert_full(identity, info).0
        });
        (index as u32) << 1 | plain & 1
    }

    /// Copies the steps for `input` in `plain` to `local`, which adds `received` to it.
    pub(super) fn counted_steps(
        &mut self,
        (input, local): (u32, u32),
        (plain, mut received): (u32, u32),
    ) -> Flow<Range<u32>> {
        let originals = self.steps_of(input, plain)?;
        if let Some((link, kind)) = self.link_of(input).zip(self.kind(input)) {
            let (mut all, new) =
                (self.received[received as usize].clone(), (link as u32, kind.index));
            all.insert(all.partition_point(|&other| other < new), new);
            self.bytes += size_of_val(&all[..]) as u64;
            received = self.received.insert_full(all).0 as u32;
        }
        let first = self.steps.len() as u32;
        for original in originals {
            let step = self.steps[original as usize].clone();
            let to = self.number_counted(step.node, step.to, received);
            self.push_step(Step { from: local, to, is_possible: false, is_met: false, ..step });
        }
        Ok(first..self.steps.len() as u32)
    }
}
