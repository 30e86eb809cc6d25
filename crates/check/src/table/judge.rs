//! Judging a whole state: what its problem is still owed, and its records against each other.

use super::Table;
use jeton_core::{Debt, Problem, Situation, View};

impl Table {
    pub fn debts(&self, state: &[u32], situation: Situation) -> Vec<Debt> {
        let view = View {
            scenario: &self.system.scenario,
            records: &|node| &self.local(node, state[node]).record,
            statuses: &|node| self.local(node, state[node]).status,
            monitor: &self.monitors[state[self.fields.monitor] as usize],
        };
        self.system.debts(&view, situation)
    }

    /// Whether the records of `state` pass [`Problem::cross_check`].
    pub fn records_agree(&self, state: &[u32]) -> bool {
        let record = |(node, &local)| &self.local(node, local).record;
        let records = Vec::from_iter(state[..self.fields.nodes].iter().enumerate().map(record));
        self.cross_check(&|node| records[node])
    }

    /// Whether the problem compares records at all. If it reads none in `state`, its answer
    /// depends on none.
    pub fn compares_records(&self, state: &[u32]) -> bool {
        let has_read = std::cell::Cell::new(false);
        self.cross_check(&|node| {
            has_read.set(true);
            &self.local(node, state[node]).record
        });
        has_read.get()
    }

    fn cross_check<'a>(&self, records: &dyn Fn(usize) -> &'a jeton_core::AnyValue) -> bool {
        let mut place = self.system.place(0);
        (0..self.fields.nodes).all(|node| {
            place.move_to(node);
            self.system.problem.cross_check(&place, None, records).is_ok()
        })
    }
}
