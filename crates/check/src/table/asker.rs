//! Asking formulas about global states.

use super::{Shared, Table};
use crate::budget::{Flow, Stop};
use jeton_core::network::End;
use jeton_core::temporal::{Atom, Form, Goal, Reads, State};
use jeton_core::{Data, Error, Formula, Node, Output, Status, Transit, Violation};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A node, as formulas see it.
type Seen<'t> = (&'t dyn Data, Status);

/// Asks about one state after another, under one lock of the table.
pub struct Asker<'t> {
    pub table: &'t Table,
    reached: &'t [AtomicBool],
    /// The local states and the outputs of the last state, each after its number.
    nodes: SmallVec<[(u32, Seen<'t>); 8]>,
    outputs: (u32, Vec<Output>),
    /// What a formula has read for the first time, and its index if that cannot be seen.
    surprise: Option<(Reads, Option<usize>)>,
}

/// The goals of each liveness formula, after its index.
pub type Goals = SmallVec<[(usize, Vec<Goal>); 4]>;

impl Shared<'_> {
    /// Does `work`, which must not lock the table. The search begins again if a formula reads some
    /// part of a state for the first time, or what cannot be seen.
    pub fn asking<T>(&self, work: impl FnOnce(&mut Asker) -> Flow<T>) -> Flow<T> {
        let (result, surprise) = {
            let (table, (nodes, outputs, surprise)) = (&*self.table(), Default::default());
            let mut asker = Asker { table, reached: &self.reached, nodes, outputs, surprise };
            (work(&mut asker), asker.surprise)
        };
        if let Some((reads, hidden)) = surprise {
            self.learn(|table| {
                table.cautions.hidden.extend(hidden);
                table.cautions.reads.add(&reads);
            });
        }
        result
    }
}

impl Asker<'_> {
    /// Judges the invariants in `state`, and notes what it reaches. Tells whether that read the links.
    pub fn judge(&mut self, state: &[u32]) -> Flow<bool> {
        let reached = self.reached;
        let wanted = |index: usize, form| match form {
            Form::Reachable => !reached[index].load(Relaxed),
            form => form == Form::Always,
        };
        let question =
            |it: &Formula, view: &State| Ok((it.form, it.test(view, Atom::Whole)?.is_ok()));
        self.ask(state, wanted, question, |index, answer| {
            if answer == (Form::Reachable, true) {
                reached[index].store(true, Relaxed);
            }
            if answer == (Form::Always, false) { Err(Stop::Broken) } else { Ok(()) }
        })
    }

    /// The goals in `state`, and whether finding them read the links.
    pub fn goals(&mut self, state: &[u32]) -> Flow<(Goals, bool)> {
        let (mut all, wanted) =
            (Goals::new(), |_, form| !matches!(form, Form::Always | Form::Reachable));
        let reads_links = self.ask(state, wanted, Formula::goals, |index, goals| {
            all.push((index, goals));
            Ok(())
        })?;
        Ok((all, reads_links))
    }

    /// Puts a `question` on `state` to each formula that is `wanted`, given its index and form, and
    /// lets `take` have the answer. Tells whether any read the links.
    #[inline]
    fn ask<T>(
        &mut self,
        state: &[u32],
        wanted: impl Fn(usize, Form) -> bool,
        question: impl Fn(&Formula, &State) -> Result<T, Violation>,
        mut take: impl FnMut(usize, T) -> Flow,
    ) -> Flow<bool> {
        let (table, mut reads_links) = (self.table, false);
        if !table.environment(state[table.fields.environment]).is_observable() {
            return Ok(false);
        }
        self.move_to(state);
        let known = &self.nodes[..];
        let (nodes, in_transit) = (|node: usize| known[node].1, || table.in_transit(state));
        let view = table.system.state(&nodes, &in_transit, &self.outputs.1);
        for (index, formula) in table.system.formulas.iter().enumerate() {
            if wanted(index, formula.form) && !table.cautions.hidden.contains(&index) {
                let (answer, reads) = (question(formula, &view), view.take_reads());
                let (kept, is_hidden) = (&table.cautions.reads, view.hides(&reads));
                let is_new =
                    |(name, is_ordered): &(String, bool)| kept.order_of(name) < Some(*is_ordered);
                let reads_more = reads.in_transit && !kept.in_transit
                    || formula.property.is_safety
                        && (reads.nodes && !kept.nodes || reads.statuses && !kept.statuses);
                if is_hidden || reads_more || reads.outputs.iter().any(is_new) {
                    self.surprise = Some((reads, is_hidden.then_some(index)));
                    return Err(Stop::Restart);
                }
                reads_links |= reads.in_transit;
                take(index, answer.map_err(|cause| Error(cause.detail))?)?;
            }
        }
        Ok(reads_links)
    }

    /// Looks up the parts in which `state` differs from the last.
    #[inline]
    fn move_to(&mut self, state: &[u32]) {
        let table = self.table;
        let seen = |node: usize| {
            let local = table.local(node, state[node]);
            (state[node], (local.node.innermost(&table.system.params), local.status))
        };
        if self.nodes.is_empty() {
            self.nodes.extend((0..table.fields.nodes).map(seen));
        }
        for (node, (known, &local)) in self.nodes.iter_mut().zip(state).enumerate() {
            if known.0 != local {
                *known = seen(node);
            }
        }
        let log = state[table.fields.outputs];
        if self.outputs.0 != log {
            let outputs = table.logs[log as usize].iter();
            self.outputs = (log, outputs.map(|&it| table.outputs[it as usize].clone()).collect());
        }
    }
}

impl Table {
    fn in_transit(&self, state: &[u32]) -> Vec<Transit<&dyn Data>> {
        let mut all = Vec::with_capacity(self.fields.nodes);
        for link in self.fields.links().filter(|&link| self.fields.is_busy(state[link])) {
            for input in self.messages(link, state[link]) {
                let (node, action) = &self.inputs[input as usize];
                let (port, envelope) = action.message().expect("a link holds deliveries");
                let to = End { node: *node as u32, port };
                all.push(Transit { to, message: <dyn Data>::of(&envelope.body) });
            }
        }
        all
    }
}
