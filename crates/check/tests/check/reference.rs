//! A search with nothing clever in it, which shares no code with the checker: it clones a stepper
//! for each move, and finds cycles by asking what reaches what. What is enabled and what is fair
//! are written here again, from the manual.

use crate::toy::{Ask, Score, TIMERS, Toy};
use jeton_check::{Faults, Options};
use jeton_core::{Action, AnyValue, Channels, Debt, Local, Move, Port, Situation, Status};
use jeton_core::{Stepper, System};
use std::collections::HashMap;

/// A claim about the nodes' states and the messages in transit, each with its receiver.
pub type Invariant<'a> = &'a dyn Fn(&[u32], &mut [(usize, u32)]) -> bool;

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
    /// The move itself, then the timers that it sets.
    done: Vec<Duty>,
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
    (step.node, Some(step.action.clone()).filter(|it| !matches!(it, Action::Request { .. })))
}

/// Each message's receiver, port and contents.
fn links(stepper: &Stepper) -> Vec<(usize, Port, u32)> {
    stepper.in_transit().map(|(to, port, envelope)| (to, port, *envelope.body.get())).collect()
}

type Key = (Vec<Local>, AnyValue, Vec<(usize, Port, u32)>, [u32; 3]);

fn key(stepper: &Stepper, left: Faults) -> Key {
    let mut links = links(stepper);
    if stepper.system().scenario.channels == Channels::Unordered {
        links.sort_unstable();
    }
    let left = [left.losses, left.duplicates, left.crashes];
    (stepper.locals().to_vec(), stepper.monitor().clone(), links, left)
}

/// Every move but faults, with whether it is due.
fn enabled(stepper: &Stepper, options: &Options) -> Vec<(Move, bool)> {
    let (scenario, links, mut all) = (&stepper.system().scenario, links(stepper), Vec::new());
    let is_busy = |node: usize, port| links.iter().any(|it| (it.0, it.1) == (node, port));
    for (node, local) in stepper.locals().iter().enumerate() {
        let mut add = |action, due| all.push((Move::new(node, action), due));
        if local.status == Status::StartDue {
            add(Action::Start, true);
            if options.early_starts {
                continue;
            }
        }
        for &timer in &local.timers {
            let far = timer.port.map(|port| (port, scenario.network.far_end(node, port)));
            if far.is_none_or(|(port, far)| {
                !is_busy(node, port) && !is_busy(far.node as usize, far.port)
            }) {
                add(Action::Timer { timer }, true);
            }
        }
        let (score, ask) =
            (local.record.get::<Score>(), |ask| Action::Request { request: AnyValue::new(ask) });
        match local.status {
            Status::Crashed => {}
            _ if score.is_open => add(ask(Ask::Close), true),
            _ if scenario.requests.is_none_or(|most| score.opened < most) => {
                add(ask(Ask::Open), false)
            }
            _ => {}
        }
        for (index, &(to, port, body)) in links.iter().enumerate() {
            let is_first = !links[..index].iter().any(|it| (it.0, it.1) == (to, port));
            if to == node && (is_first || scenario.channels == Channels::Unordered) {
                add(Action::Deliver { port, message: AnyValue::new(body).into() }, true);
            }
        }
    }
    all
}

fn faults(stepper: &Stepper, left: Faults) -> Vec<(Move, Faults)> {
    let mut all = Vec::new();
    for (node, port, envelope) in stepper.in_transit() {
        let lose = Move::new(node, Action::Drop { port, message: envelope.clone() });
        all.extend(left.losses.checked_sub(1).map(|losses| (lose, Faults { losses, ..left })));
        let double = Move::new(node, Action::Duplicate { port, message: envelope.clone() });
        let fewer = left.duplicates.checked_sub(1);
        all.extend(fewer.map(|duplicates| (double, Faults { duplicates, ..left })));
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
pub fn answer(
    system: &System,
    options: &Options,
    invariant: Invariant,
    most: usize,
) -> Option<Answer> {
    let mut graph =
        Explored { states: vec![(Stepper::new(system), options.faults)], ..Explored::default() };
    let mut numbers = HashMap::from([(key(&graph.states[0].0, options.faults), 0)]);
    while let Some((stepper, left)) = graph.states.get(graph.due.len()).cloned() {
        let (from, enabled) = (graph.due.len(), enabled(&stepper, options));
        let nodes: Vec<u32> = stepper.locals().iter().map(|it| it.node.0.get::<Toy>().0).collect();
        let mut sent: Vec<_> = links(&stepper).into_iter().map(|it| (it.0, it.2)).collect();
        if !invariant(&nodes, &mut sent) {
            return Some(Answer::Violated);
        }
        graph.due.push(enabled.iter().filter(|one| one.1).map(|one| duty(&one.0)).collect());
        graph.finals.extend(enabled.is_empty().then_some(from));
        if graph.due[from].is_empty() && !stepper.debts(Situation::AtRest).is_empty() {
            return Some(Answer::Violated);
        }
        let mut moves = faults(&stepper, left);
        moves.extend(enabled.into_iter().map(|one| (one.0, left)));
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
            let set = event.indications.iter().filter_map(|told| told["Set"].as_u64());
            let set =
                set.map(|index| (step.node, Some(Action::Timer { timer: TIMERS[index as usize] })));
            let done = [duty(&step)].into_iter().chain(set).collect();
            graph.edges.push(Edge { from, to, done, sent: event.sends.len() as i64 });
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
                    edges.retain(|edge| {
                        situation == Situation::BusyCycle || edge.done[0].1.is_some()
                    });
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
                    || edges
                        .iter()
                        .any(|e| is_inside(e.from) && is_inside(e.to) && e.done.contains(duty))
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
