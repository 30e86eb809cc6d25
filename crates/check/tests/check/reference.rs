//! A search with nothing clever in it, which shares no code with the checker: it clones a stepper
//! for each move, and finds cycles by asking what reaches what.

use jeton_check::{Faults, Options};
use jeton_core::stepper::{Action, Enabled, Move, Parcel, Stepper};
use jeton_core::{Channels, Debt, Local, Situation, Status, System};
use std::collections::HashMap;

#[derive(Debug, PartialEq)]
pub enum Answer {
    Violated,
    /// With the least and greatest number of messages.
    Holds(Option<u64>, Option<u64>),
}

/// A move up to what may stand in for it; `None` is any call.
type Duty = (usize, Option<Action>);

struct Edge {
    from: usize,
    to: usize,
    duty: Duty,
    sent: i64,
}

#[derive(Default)]
struct Explored {
    states: Vec<(Stepper, Faults)>,
    due: Vec<Vec<Duty>>,
    finals: Vec<usize>,
    edges: Vec<Edge>,
}

fn duty(step: &Move) -> Duty {
    let action = match &step.action {
        Action::Request(_) => None,
        Action::Deliver(parcel) => Some(Action::Deliver(Parcel { number: None, ..parcel.clone() })),
        other => Some(other.clone()),
    };
    (step.node, action)
}

type Key = (Vec<Local>, jeton_core::AnyValue, Vec<(usize, usize, u32)>, [u32; 3]);

fn key(stepper: &Stepper, left: Faults) -> Key {
    let plain = |(to, parcel): (usize, Parcel)| (to, parcel.port.index(), *parcel.message.get());
    let mut links: Vec<_> = stepper.in_transit().map(plain).collect();
    if stepper.system().scenario.channels == Channels::Unordered {
        links.sort_unstable();
    }
    let left = [left.losses, left.duplicates, left.crashes];
    (stepper.locals().to_vec(), stepper.monitor().clone(), links, left)
}

fn allowed(stepper: &Stepper, options: &Options) -> Vec<Enabled> {
    let mut enabled = stepper.enabled();
    enabled.retain(|Enabled { step, due }| match step.action {
        Action::Start => true,
        Action::Timer(_) => *due,
        _ => !options.early_starts || stepper.locals()[step.node].status != Status::StartDue,
    });
    enabled
}

fn faults(stepper: &Stepper, left: Faults) -> Vec<(Move, Faults)> {
    let mut all = Vec::new();
    for (node, parcel) in stepper.in_transit() {
        let spend =
            |losses| (Move::new(node, Action::Drop(parcel.clone())), Faults { losses, ..left });
        all.extend(left.losses.checked_sub(1).map(spend));
        let spend = |duplicates| {
            (Move::new(node, Action::Duplicate(parcel)), Faults { duplicates, ..left })
        };
        all.extend(left.duplicates.checked_sub(1).map(spend));
    }
    for (node, _) in stepper.locals().iter().enumerate().filter(|(_, local)| local.status.is_live())
    {
        let spend = |crashes| (Move::new(node, Action::Crash), Faults { crashes, ..left });
        all.extend(left.crashes.checked_sub(1).map(spend));
    }
    all
}

/// The answer for `system`, whose handlers choose at most once, of two; `None` beyond `most` states.
#[allow(clippy::mutable_key_type, reason = "an erased value only looks mutable")]
pub fn answer(system: &System, options: &Options, most: usize) -> Option<Answer> {
    let mut graph =
        Explored { states: vec![(Stepper::new(system), options.faults)], ..Explored::default() };
    let mut numbers = HashMap::from([(key(&graph.states[0].0, options.faults), 0)]);
    while let Some((stepper, left)) = graph.states.get(graph.due.len()).cloned() {
        let (from, enabled) = (graph.due.len(), allowed(&stepper, options));
        graph.due.push(enabled.iter().filter(|one| one.due).map(|one| duty(&one.step)).collect());
        graph.finals.extend(enabled.is_empty().then_some(from));
        if graph.due[from].is_empty() && !stepper.debts(Situation::AtRest).is_empty() {
            return Some(Answer::Violated);
        }
        let mut moves = faults(&stepper, left);
        moves.extend(enabled.into_iter().map(|one| (one.step, left)));
        while let Some((step, left)) = moves.pop() {
            let mut next = stepper.clone();
            let event = next.apply(&step, None).unwrap();
            if next.violation().is_some() {
                return Some(Answer::Violated);
            }
            moves.extend(
                (event.choices == [0]).then(|| (Move { choices: vec![1], ..step.clone() }, left)),
            );
            let to = *numbers.entry(key(&next, left)).or_insert_with(|| {
                graph.states.push((next, left));
                graph.states.len() - 1
            });
            graph.edges.push(Edge { from, to, duty: duty(&step), sent: event.sends.len() as i64 });
        }
        (graph.states.len() <= most).then_some(())?;
    }
    Some(if graph.starves() {
        Answer::Violated
    } else {
        Answer::Holds(graph.cost(-1), graph.cost(1))
    })
}

impl Explored {
    fn starves(&self) -> bool {
        let all: Vec<&Edge> = self.edges.iter().collect();
        self.has_fair_cycle(&all)
            && [Situation::BusyCycle, Situation::IdleCycle].into_iter().any(|situation| {
                let owed: Vec<_> =
                    self.states.iter().map(|(state, _)| state.debts(situation)).collect();
                let mut debts: Vec<&Debt> = Vec::new();
                for debt in owed.iter().flatten() {
                    debts.extend(debts.iter().all(|other| !other.is(debt)).then_some(debt));
                }
                debts.iter().any(|debt| {
                    let mut edges = all.clone();
                    edges.retain(|edge| owed[edge.to].iter().any(|other| other.is(debt)));
                    edges.retain(|edge| situation == Situation::BusyCycle || edge.duty.1.is_some());
                    self.has_fair_cycle(&edges)
                })
            })
    }

    fn has_fair_cycle(&self, edges: &[&Edge]) -> bool {
        let count = self.states.len();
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
        let reaches: Vec<Vec<bool>> = (0..count).map(reached_from).collect();
        (0..count).filter(|&state| reaches[state][state]).any(|state| {
            let is_inside = |other: usize| reaches[state][other] && reaches[other][state];
            self.due[state].iter().all(|duty| {
                (0..count).any(|other| is_inside(other) && !self.due[other].contains(duty))
                    || edges.iter().any(|e| is_inside(e.from) && is_inside(e.to) && e.duty == *duty)
            })
        })
    }

    /// Bellman-Ford: the cost of the run to a final state for which `sign` times it is greatest.
    fn cost(&self, sign: i64) -> Option<u64> {
        let mut best = vec![None; self.states.len()];
        best[0] = Some(0);
        for _ in 0..=self.states.len() {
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
