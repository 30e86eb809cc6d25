//! The reference search's fair cycles and costs, found by asking what reaches what. What is fair is
//! written here again, from the manual.

use jeton_core::temporal::Form;
use jeton_core::{Action, Debt, Situation, Stepper};

/// A move up to what may stand in for it; `None` is any call.
pub type Duty = (usize, Option<Action>);

pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Its moves, then the timers that they set.
    pub done: Vec<Duty>,
    /// If it tosses a coin, what it does and how the coin falls.
    pub toss: Option<(Vec<Action>, usize)>,
    pub sent: i64,
}

#[derive(Default)]
pub struct Explored {
    pub due: Vec<Vec<Duty>>,
    /// Whether the property's condition is true, in a state that it can see.
    pub truths: Vec<Option<bool>>,
    pub finals: Vec<usize>,
    pub edges: Vec<Edge>,
}

impl Explored {
    /// Whether a fair cycle never pays some debt of the problem.
    pub fn starves(&self, states: &[&Stepper]) -> bool {
        self.has_fair_cycle(|_| true, |_| true)
            && [Situation::BusyCycle, Situation::IdleCycle].into_iter().any(|situation| {
                let owed: Vec<_> = states.iter().map(|state| state.debts(situation)).collect();
                let mut debts: Vec<&Debt> = Vec::new();
                for debt in owed.iter().flatten() {
                    debts.extend(debts.iter().all(|other| !other.is(debt)).then_some(debt));
                }
                debts.iter().any(|debt| {
                    let keeps = |edge: &Edge| {
                        owed[edge.to].iter().any(|other| other.is(debt))
                            && (situation == Situation::BusyCycle || edge.done[0].1.is_some())
                    };
                    self.has_fair_cycle(keeps, |_| true)
                })
            })
    }

    /// Whether a fair cycle breaks a property of this `form`, which each state has these goals `owed`.
    pub fn misses(&self, form: Option<Form>, owed: &[&[bool]]) -> bool {
        match form {
            Some(Form::AlwaysEventually) => {
                self.has_fair_cycle(|edge| self.truths[edge.to] != Some(true), |_| true)
            }
            Some(Form::EventuallyAlways) => {
                self.has_fair_cycle(|_| true, |state| self.truths[state] == Some(false))
            }
            Some(Form::Eventually | Form::LeadsTo) => (0..owed[0].len())
                .any(|rank| self.has_fair_cycle(|edge| owed[edge.to][rank], |_| true)),
            _ => false,
        }
    }

    fn has_fair_cycle(
        &self,
        keeps: impl Fn(&Edge) -> bool,
        passes: impl Fn(usize) -> bool,
    ) -> bool {
        use jeton_core::EventKind::{Crash, Deliver, Drop, Duplicate, Outage};
        let count = self.due.len();
        let mut edges: Vec<&Edge> = self.edges.iter().filter(|edge| keeps(edge)).collect();
        edges.retain(|edge| !matches!(edge.done[0].1, Some(Crash | Outage)));
        loop {
            let (reaches, before) = (self.reaches(&edges), edges.clone());
            let joins = |one: usize, other: usize| reaches[one][other] && reaches[other][one];
            let around = |state: usize| {
                before.iter().filter(move |it| joins(state, it.from) && joins(state, it.to))
            };
            edges.retain(|edge| {
                let node = edge.done[0].0;
                let is_fair = match edge.done[0].1.clone() {
                    Some(Drop { port, message }) => {
                        let delivery = (node, Some(Deliver { port, message }));
                        around(edge.from).any(|it| it.done.contains(&delivery))
                    }
                    Some(Duplicate { port, message }) => {
                        let removals =
                            [Drop { port, message: message.clone() }, Deliver { port, message }]
                                .map(|it| (node, Some(it)));
                        around(edge.from).any(|it| removals.contains(&it.done[0]))
                    }
                    _ => true,
                };
                let stays = |(moves, side): &(Vec<Action>, usize)| {
                    around(edge.from).any(|it| {
                        (it.from, it.done[0].0) == (edge.from, node)
                            && it.toss == Some((moves.clone(), 1 - side))
                    })
                };
                joins(edge.from, edge.to) && is_fair && edge.toss.as_ref().is_none_or(stays)
            });
            if edges.len() == before.len() {
                return (0..count).filter(|&state| reaches[state][state] && passes(state)).any(
                    |state| {
                        self.due[state].iter().all(|duty| {
                            (0..count)
                                .any(|other| joins(state, other) && !self.due[other].contains(duty))
                                || around(state).any(|edge| edge.done.contains(duty))
                        })
                    },
                );
            }
        }
    }

    /// For each two states, whether one or more `edges` lead from the first to the second.
    fn reaches(&self, edges: &[&Edge]) -> Vec<Vec<bool>> {
        let count = self.due.len();
        let mut targets = vec![Vec::new(); count];
        edges.iter().for_each(|edge| targets[edge.from].push(edge.to));
        let reached_from = |state: usize| {
            let (mut reached, mut pending) = (vec![false; count], targets[state].clone());
            while let Some(next) = pending.pop() {
                if !std::mem::replace(&mut reached[next], true) {
                    pending.extend(&targets[next]);
                }
            }
            reached
        };
        (0..count).map(reached_from).collect()
    }

    /// Bellman-Ford: the cost of the run to a final state for which `sign` times it is greatest.
    pub fn cost(&self, sign: i64) -> Option<u64> {
        let mut best = vec![None; self.due.len()];
        best[0] = Some(0);
        for _ in 0..=self.due.len() {
            let before = best.clone();
            for edge in &self.edges {
                best[edge.to] =
                    best[edge.to].max(best[edge.from].map(|gain| gain + sign * edge.sent));
            }
            if best == before {
                return self.finals.iter().map(|&state| best[state]).max()?.map(i64::unsigned_abs);
            }
        }
        None
    }
}
