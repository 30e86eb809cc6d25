//! Asking formulas about a state, and keeping the outputs that they read.

use super::{Shared, Table, weight};
use crate::budget::{Flow, Stop};
use jeton_core::network::End;
use jeton_core::temporal::{Atom, Form, Goal, State};
use jeton_core::{AnyNode, AnyValue, Status};
use jeton_core::{Data, Error, Formula, Node, Output, Transit, Violation};
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Relaxed;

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

    fn viewing<T>(&self, state: &[u32], look: impl FnOnce(&State) -> T) -> T {
        let in_transit = || {
            let inputs = self.fields.links().flat_map(|link| self.messages(link, state[link]));
            let messages = inputs.filter_map(|input| {
                let (node, action) = &self.inputs[input as usize];
                let (port, envelope) = action.message()?;
                Some(Transit {
                    to: End { node: *node as u32, port },
                    message: <dyn Data>::of(&envelope.body),
                })
            });
            messages.collect()
        };
        let nodes = |node: usize| {
            let local = self.local(node, state[node]);
            (local.node.innermost(&self.system.params), local.status)
        };
        let log = self.logs[state[self.fields.outputs] as usize].iter();
        let outputs: Vec<Output> =
            log.map(|&number| self.outputs[number as usize].clone()).collect();
        look(&self.system.state(&nodes, &in_transit, &outputs))
    }
}

/// What some formulas said, each with its index, and whether any read the links.
type Answers<T> = (SmallVec<[(usize, T); 4]>, bool);

impl Shared<'_> {
    /// Puts a `question` on `state` to each formula that is `wanted`, given its index and form.
    /// The search begins again if one reads some part of a state for the first time, or what
    /// cannot be seen.
    fn ask<T>(
        &self,
        state: &[u32],
        wanted: impl Fn(usize, Form) -> bool,
        question: impl Fn(&Formula, &State) -> Result<T, Violation>,
    ) -> Flow<Answers<T>> {
        let table = self.table();
        let (mut answers, mut reads_links) = (SmallVec::new(), false);
        if !table.environment(state[self.fields.environment]).is_observable() {
            return Ok((answers, false));
        }
        let surprise = table.viewing(state, |view| {
            for (index, formula) in table.system.formulas.iter().enumerate() {
                if wanted(index, formula.form) && !table.cautions.hidden.contains(&index) {
                    let (answer, reads) = (question(formula, view), view.take_reads());
                    let kept = &table.cautions.reads;
                    let is_new = |(name, is_ordered): &(String, bool)| {
                        kept.order_of(name) < Some(*is_ordered)
                    };
                    let reads_more = reads.in_transit && !kept.in_transit
                        || formula.property.is_safety
                            && (reads.nodes && !kept.nodes || reads.statuses && !kept.statuses);
                    if view.hides(&reads) || reads_more || reads.outputs.iter().any(is_new) {
                        return Ok(Some((view.hides(&reads).then_some(index), reads)));
                    }
                    reads_links |= reads.in_transit;
                    answers.push((index, answer.map_err(|cause| Error(cause.detail))?));
                }
            }
            Ok::<_, Error>(None)
        })?;
        drop(table);
        let Some((hidden, reads)) = surprise else { return Ok((answers, reads_links)) };
        self.learn(|table| {
            table.cautions.hidden.extend(hidden);
            table.cautions.reads.add(&reads);
        });
        Err(Stop::Restart)
    }

    /// Judges the invariants in `state`, and notes what it reaches. Tells whether that read the links.
    pub fn judge_state(&self, state: &[u32]) -> Flow<bool> {
        let wanted = |index: usize, form| match form {
            Form::Reachable => !self.reached[index].load(Relaxed),
            form => form == Form::Always,
        };
        let question =
            |it: &Formula, view: &State| Ok((it.form, it.test(view, Atom::Whole)?.is_ok()));
        let (answers, reads_links) = self.ask(state, wanted, question)?;
        for (index, answer) in answers {
            match answer {
                (Form::Always, false) => return Err(Stop::Broken),
                (Form::Reachable, true) => self.reached[index].store(true, Relaxed),
                _ => {}
            }
        }
        Ok(reads_links)
    }

    /// The goals in `state` of each liveness formula.
    pub fn goals(&self, state: &[u32]) -> Flow<Answers<Vec<Goal>>> {
        self.ask(state, |_, form| !matches!(form, Form::Always | Form::Reachable), Formula::goals)
    }
}
