//! Orders in which the nodes could take the steps that a file has answered.

use crate::cache::Cached;
use crate::protocol::{Event, Outcome, Question};
use crate::text::Text;
use foldhash::quality::FixedState;
use indexmap::IndexMap;
use std::cmp::Reverse;
use std::hash::BuildHasher;

pub(crate) type Step = (Question, Cached);

/// One node's steps, by the state in which they are taken. Its earliest state comes first.
type Steps<'a> = IndexMap<Option<&'a Text>, Vec<&'a Step>>;

/// In each history the nodes take turns, and each takes a chain of distinct steps, every one in the
/// state that the last one left. If there are few enough, all orders of the nodes occur, and all
/// chains of each node. Otherwise all their beginnings do, with seeded endings.
pub(crate) struct Histories<'a> {
    nodes: Vec<Steps<'a>>,
    given: usize,
    most: usize,
    /// Otherwise a chain repeats an event only if no other is left.
    repeats_early: bool,
    /// How many it takes to cover the choices met so far.
    needed: usize,
}

impl<'a> Histories<'a> {
    const MOST_NODES: usize = 16;
    const LONGEST_CHAIN: usize = 8;
    /// In a large run, the nodes are picked from so many steps.
    const MOST_STEPS: usize = 1 << 14;

    /// At most `most` histories of `steps`, which are in the order first asked.
    pub fn new(steps: &'a [Step], most: usize, repeats_early: bool) -> Self {
        let mut places: IndexMap<&Text, Steps> = IndexMap::new();
        for step @ (question, first) in steps.iter().take(Self::MOST_STEPS) {
            let state = match (&question.event, &first.answer.outcome) {
                (_, Outcome::Read(..)) => continue,
                // Such a question may follow any other.
                (Event::Property(_) | Event::Requests, _) => None,
                (_, Outcome::Done(..)) => question.state.as_ref(),
                _ => continue,
            };
            places.entry(&question.place).or_default().entry(state).or_default().push(step);
        }
        let mut nodes: Vec<_> = places.into_values().collect();
        nodes.sort_by_cached_key(|steps| Reverse(steps.values().map(Vec::len).sum::<usize>()));
        nodes.truncate(Self::MOST_NODES);
        Self { nodes, given: 0, most, repeats_early, needed: 1 }
    }
}

impl<'a> Iterator for Histories<'a> {
    type Item = Vec<&'a Step>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.given >= self.most.min(self.needed) {
            return None;
        }
        let fresh = Choices { number: self.given, most: self.most, product: 1 };
        let (mut turns, mut waiting) = (fresh, self.nodes.iter().collect::<Vec<_>>());
        let mut history = Vec::new();
        while let Some(steps) = turns.take(&mut waiting) {
            let (mut choices, mut chain) = (fresh, Vec::<&Step>::new());
            let mut state = steps.first().and_then(|(state, _)| *state);
            while chain.len() < Self::LONGEST_CHAIN {
                let is_new = |question: &Question| chain.iter().all(|(it, _)| it != question);
                let open = steps.get(&state).into_iter().flatten().copied();
                let mut open: Vec<_> = open.filter(|(question, _)| is_new(question)).collect();
                let is_new_event =
                    |step: &&Step| chain.iter().all(|(it, _)| it.event != step.0.event);
                if !self.repeats_early && open.iter().any(is_new_event) {
                    open.retain(is_new_event);
                }
                let Some(step) = choices.take(&mut open) else { break };
                if let Outcome::Done(after, _) = &step.1.answer.outcome {
                    state = Some(after);
                }
                chain.push(step);
            }
            history.extend(chain);
            self.needed = self.needed.max(choices.product).max(turns.product);
        }
        self.given += 1;
        Some(history)
    }
}

/// Reads a series of choices from the digits of `number`, which is below `most`, in mixed radix.
#[derive(Clone, Copy)]
struct Choices {
    number: usize,
    most: usize,
    /// Of the numbers of options so far.
    product: usize,
}

impl Choices {
    fn take<T>(&mut self, options: &mut Vec<T>) -> Option<T> {
        let product = self.product.saturating_mul(options.len());
        let digits = match product <= self.most {
            true => self.number / self.product,
            false => FixedState::with_seed(0).hash_one((self.number, product)) as usize,
        };
        let index = digits.checked_rem(options.len())?;
        self.product = product;
        Some(options.swap_remove(index))
    }
}
