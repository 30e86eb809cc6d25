//! What the simulator keeps beside each node, in one place, so that a step reads one cache line.

use jeton_core::{Records, Status};

/// A node's record, status and links.
pub(crate) struct Site<R> {
    pub record: R,
    pub status: Status,
    /// It may wrap round where links are not stored, and is then not used.
    pub first_slot: u32,
    /// `u16::MAX` if it is that or more.
    pub degree: u16,
}

/// Every site, as a problem's monitor reads them.
pub(crate) struct Sites<'s, R>(pub &'s mut [Site<R>]);

impl<R> Sites<'_, R> {
    /// The records and the statuses.
    #[inline(always)]
    pub fn view(&self) -> (&Self, impl Fn(usize) -> Status) {
        (self, |node| self.0[node].status)
    }
}

impl<R> Records<R> for Sites<'_, R> {
    #[inline(always)]
    fn of(&self, node: usize) -> &R {
        &self.0[node].record
    }

    #[inline(always)]
    fn of_mut(&mut self, node: usize) -> Option<&mut R> {
        self.0.get_mut(node).map(|site| &mut site.record)
    }
}
