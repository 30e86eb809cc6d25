//! Judging a whole state: what it still owes, and the algorithm's own invariants.

use super::Model;
use jeton_core::network::End;
use jeton_core::{Debt, Input, Situation, Snapshot, Transit, View};

impl Model {
    pub fn debts(&self, state: &[u32], situation: Situation) -> Vec<Debt> {
        let view = View {
            scenario: &self.system.scenario,
            records: &|node| &self.local(node, state[node]).record,
            statuses: &|node| self.local(node, state[node]).status,
            monitor: &self.monitors[state[self.fields.monitor] as usize],
        };
        self.system.debts(&view, situation)
    }

    pub fn keeps_invariants(&self, state: &[u32]) -> bool {
        let Some(invariants) = self.system.invariants else { return true };
        let inputs = self.fields.links().flat_map(|link| self.queue(link, state[link]));
        let in_transit = inputs.filter_map(|&input| match &self.inputs[input as usize] {
            &(node, Input::Receive(port, ref message)) => {
                Some(Transit { to: End { node: node as u32, port }, message })
            }
            _ => None,
        });
        let snapshot = Snapshot {
            scenario: &self.system.scenario,
            params: &self.system.params,
            nodes: (0..self.fields.nodes).map(|node| &self.local(node, state[node]).node).collect(),
            in_transit: in_transit.collect(),
        };
        invariants(&snapshot).is_ok()
    }
}
