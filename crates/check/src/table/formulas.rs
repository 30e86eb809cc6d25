//! What formulas can see of a local state, and the outputs that they read.

use super::{Table, weight};
use jeton_core::{AnyNode, AnyValue, Formula, Node, Output, Status};

/// What is to be asked of a state.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// Its invariants.
    Invariants,
    /// Its debts.
    Debts,
    /// Anything.
    All,
}

/// As much of a local state as some [`Sight`] depends on.
#[derive(PartialEq, Eq, Hash)]
pub enum View {
    /// The node, unless every formula says which parts it reads, and its status if that is read.
    Read(Option<AnyNode>, Vec<String>, Option<Status>),
    Record(AnyValue, Status),
    Whole(u32),
}

impl Table {
    pub fn view(&self, sight: Sight, node: usize, number: u32) -> View {
        let (local, reads) = (self.local(node, number), &self.cautions.reads);
        match sight {
            Sight::All => View::Whole(number),
            Sight::Debts => View::Record(local.record.clone(), local.status),
            Sight::Invariants => {
                let inner = local.node.innermost(&self.system.params);
                let formulas = self.invariants().filter(|_| reads.nodes);
                let parts: Option<Vec<_>> =
                    formulas.map(|it| Some(it.projection.as_ref()?.project(inner))).collect();
                let whole = parts.is_none().then(|| local.node.clone());
                View::Read(whole, parts.unwrap_or_default(), reads.statuses.then_some(local.status))
            }
        }
    }

    /// A number that grows whenever the views of invariants do.
    pub fn generation(&self) -> u64 {
        self.invariants().filter_map(|it| Some(it.projection.as_ref()?.generation())).sum()
    }

    fn invariants(&self) -> impl Iterator<Item = &Formula> {
        self.system.formulas.iter().filter(|it| it.property.is_safety)
    }

    /// The number of `output`, if some formula reads it.
    pub(super) fn number_output(&mut self, output: &Output) -> Option<u32> {
        self.cautions.reads.order_of(output.name)?;
        Some(self.outputs.insert_full(output.clone()).0 as u32)
    }

    /// The number of `log` with one more `output`. Those whose order nothing reads come first,
    /// sorted by name and node, so that states which differ only in that order are one.
    pub(super) fn logged(&mut self, log: u32, output: u32) -> u32 {
        let rank = |&number: &u32| {
            let Output { name, node, .. } = self.outputs[number as usize];
            if self.cautions.reads.order_of(name) == Some(true) {
                (true, "", 0)
            } else {
                (false, name, node)
            }
        };
        let mut log = self.logs[log as usize].clone();
        log.insert(log.partition_point(|it| rank(it) <= rank(&output)), output);
        self.bytes += weight(&log);
        self.logs.insert_full(log).0 as u32
    }
}
