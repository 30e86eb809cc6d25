//! Decisions, which only what a chain of messages has brought to their node can justify.

use super::Trigger;
use super::script::Cue;
use jeton_algorithms::commit::{Abort, AtomicCommit, Commit, Indication, Vote};
use jeton_algorithms::consensus::{self, Consensus, Decide, Propose};
use jeton_core::{AnyValue, Problem, System};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// Steps with their nodes, in an order that causality allows.
type Run<'a> = [(usize, &'a Cue)];

/// Puts first the past of a decision that has no grounds, so that the problem sees it lack them. If
/// there is none, puts first the past of a crash that excuses every abort.
pub(super) fn expose(system: &System, run: &mut Run) {
    let nodes = system.scenario.nodes();
    let first = match system.program.problem {
        Consensus::NAME => unproposed(run, nodes),
        AtomicCommit::NAME => unvoted(run, nodes).or_else(|| abort_or_excuse(run, nodes)),
        _ => None,
    };
    if let Some(step) = first {
        bring_forward(run, step);
    }
}

/// The first step that decides a value without having heard of its proposal. One value is enough,
/// since a second one breaks agreement in any order.
fn unproposed(run: &Run, nodes: usize) -> Option<usize> {
    let read = |told: &AnyValue| *told.decoded::<consensus::Indication>();
    let mut told = run.iter().flat_map(|(_, cue)| &cue.indications).map(read);
    let value = told.find_map(|it| if let Decide(value) = it { Some(value) } else { None })?;
    let grounds = |_, told: &AnyValue| (read(told) == Propose(value)).then_some(0);
    groundless(run, nodes, (grounds, 1), |told| read(told) == Decide(value)).first().copied()
}

/// The first step that commits without having heard every node's yes.
fn unvoted(run: &Run, nodes: usize) -> Option<usize> {
    let grounds = |node, told: &AnyValue| is(told, Vote(true)).then_some(node);
    groundless(run, nodes, (grounds, nodes), |told| is(told, Commit)).first().copied()
}

/// If some aborts have heard no no: a crash that can precede them all, or else the first of them.
fn abort_or_excuse(run: &Run, nodes: usize) -> Option<usize> {
    let grounds = |_, told: &AnyValue| is(told, Vote(false)).then_some(0);
    let aborts = groundless(run, nodes, (grounds, 1), |told| is(told, Abort));
    let first = *aborts.first()?;
    let (mut is_later, mut later_steps) = (vec![false; nodes], HashSet::new());
    for (step, &(node, cue)) in run.iter().enumerate() {
        is_later[node] |= aborts.binary_search(&step).is_ok()
            || cue.cause.is_some_and(|(send, _)| later_steps.contains(&send));
        if is_later[node] {
            later_steps.insert(cue.order);
        } else if cue.step.event == Trigger::Crash {
            return Some(step);
        }
    }
    Some(first)
}

fn is(told: &AnyValue, indication: Indication) -> bool {
    *told.decoded::<Indication>() == indication
}

/// The steps that make a decision with fewer than `needed` distinct `grounds` in their past.
fn groundless(
    run: &Run,
    nodes: usize,
    (grounds, needed): (impl Fn(usize, &AnyValue) -> Option<usize>, usize),
    is_decision: impl Fn(&AnyValue) -> bool,
) -> Vec<usize> {
    let nothing = Rc::new(BTreeSet::new());
    let mut heard = vec![nothing; nodes];
    let (mut in_transit, mut found) = (HashMap::<_, Rc<BTreeSet<usize>>>::new(), Vec::new());
    for (step, &(node, cue)) in run.iter().enumerate() {
        let known = &mut heard[node];
        if let Some(mut news) = cue.cause.and_then(|cause| in_transit.remove(&cause)) {
            // The smaller set joins the larger, which stays shared unless it grows.
            if news.len() > known.len() {
                std::mem::swap(known, &mut news);
            }
            if known.len() < needed && !news.is_subset(known) {
                Rc::make_mut(known).extend(news.iter());
            }
        }
        for told in &cue.indications {
            if let Some(ground) = grounds(node, told) {
                Rc::make_mut(known).insert(ground);
            } else if is_decision(told) && known.len() < needed {
                found.push(step);
            }
        }
        in_transit.extend((0..cue.sends.len()).map(|send| ((cue.order, send), known.clone())));
    }
    found
}

/// Moves `run[last]`, with the steps that happened before it, ahead of all others.
pub(super) fn bring_forward(run: &mut Run, last: usize) {
    let (mut nodes, mut past) = (HashSet::from([run[last].0]), HashSet::new());
    for &(node, cue) in run[..=last].iter().rev() {
        if nodes.contains(&node) || past.contains(&cue.order) {
            nodes.insert(node);
            past.insert(cue.order);
            past.extend(cue.cause.map(|(send, _)| send));
        }
    }
    run.sort_by_cached_key(|(_, cue)| !past.contains(&cue.order));
}
