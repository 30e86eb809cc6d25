//! A search with nothing clever in it, which shares no code with the checker. It clones a stepper
//! for each move, and what is enabled is written here again, from the manual. A crash loses its
//! messages at once, and a state remembers what its property is owed.

use crate::case::Case;
use crate::claim::Seen;
use crate::cycles::{Duty, Edge, Explored};
use crate::toy::{Ask, Score, TIMERS, Toy};
use jeton_core::faults::Faults;
use jeton_core::temporal::{Atom, Form};
use jeton_core::{
    Action, AnyValue, Channels, Detector, Envelope, Local, Move, Node, Port, Situation,
};
use jeton_core::{Status, Stepper, Timing};
use std::collections::HashMap;

#[derive(Debug, PartialEq)]
pub enum Answer {
    Violated,
    /// Nothing breaks, but some step is left out.
    Bounded,
    /// With the least and greatest number of messages.
    Holds(Option<u64>, Option<u64>),
}

#[derive(Clone)]
struct State {
    stepper: Stepper,
    rest: Rest,
    /// The numbers of the messages that have been in transit for a whole delay.
    old: Vec<u64>,
}

/// What a state holds beside its nodes and links.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Rest {
    left: Faults,
    /// The nodes that have yet to choose their first state.
    unborn: Vec<usize>,
    /// While a round is computed, the nodes that have done so.
    computed: Option<Vec<usize>>,
    outputs: Vec<(usize, u32)>,
    owed: Vec<bool>,
}

/// A message's receiver, port, contents and whether it is old.
type Sent = (usize, Port, u32, bool);

/// Moves that are made together, whether the first is due, and the faults that are then left.
type Turn = (Vec<Move>, bool, Faults);

impl State {
    fn messages(&self) -> Vec<(Sent, Envelope)> {
        let is_old = |it: &Envelope| self.old.contains(&it.number.unwrap());
        self.stepper
            .in_transit()
            .map(|(to, port, it)| ((to, port, *it.body.get(), is_old(it)), it.clone()))
            .collect()
    }

    fn key(&self) -> (Vec<Local>, AnyValue, Vec<Sent>, Rest) {
        let mut links: Vec<_> = self.messages().into_iter().map(|it| it.0).collect();
        if self.stepper.system().scenario.channels == Channels::Unordered {
            links.sort_unstable();
        }
        (self.stepper.locals().to_vec(), self.stepper.monitor().clone(), links, self.rest.clone())
    }

    /// What a property reads, unless the state is half of something that happens at once.
    fn seen(&self) -> Option<Seen> {
        let (locals, params) = (self.stepper.locals(), &self.stepper.system().params);
        (self.rest.unborn.is_empty() && self.rest.computed.is_none()).then(|| Seen {
            nodes: locals.iter().map(|it| it.node.innermost(params).get::<Toy>().0).collect(),
            alive: locals.iter().map(|it| !it.status.is_crashed()).collect(),
            outputs: self.rest.outputs.clone(),
            in_transit: self.messages().into_iter().map(|(it, _)| (it.0, it.2)).collect(),
        })
    }

    /// What may happen, and whether time must pass in the end.
    fn turns(&self, case: &Case) -> (Vec<Turn>, bool) {
        let (locals, left, messages) = (self.stepper.locals(), self.rest.left, self.messages());
        if let Some(&node) = self.rest.unborn.first() {
            return (vec![(vec![Move::new(node, Action::Init)], true, left)], false);
        }
        let mut turns: Vec<Turn> =
            (0..locals.len()).flat_map(|node| self.turns_at(case, node, &messages)).collect();
        if self.rest.computed.is_none() {
            turns.extend(
                (0..messages.len()).flat_map(|index| self.turns_of(case, index, &messages)),
            );
        }
        let is_late =
            |it: &Local| it.status == Status::StartDue || it.timers.values().any(|&left| left == 0);
        let (waits, may_pass) = match (case.bare.scenario.timing(), &self.rest.computed) {
            (Timing::Asynchronous, _) => (false, false),
            (Timing::Bounded, _) => (
                !messages.is_empty() || locals.iter().any(|it| !it.timers.is_empty()),
                !locals.iter().any(is_late) && !messages.iter().any(|it| it.0.3),
            ),
            (Timing::Rounds, None) => (
                !messages.is_empty() || locals.iter().any(|it| it.status.is_live()),
                messages.is_empty(),
            ),
            (Timing::Rounds, Some(done)) => (
                true,
                (0..locals.len()).all(|it| done.contains(&it) || !locals[it].status.is_live()),
            ),
        };
        turns.extend((waits && may_pass).then(|| (vec![Move::new(0, Action::Tick)], true, left)));
        (turns, waits)
    }

    fn turns_at(&self, case: &Case, node: usize, messages: &[(Sent, Envelope)]) -> Vec<Turn> {
        let (locals, left, scenario) = (self.stepper.locals(), self.rest.left, &case.bare.scenario);
        let (local, timing, mut turns) = (&locals[node], scenario.timing(), Vec::new());
        let mut add = |action, due, left| turns.push((vec![Move::new(node, action)], due, left));
        let is_busy =
            |node: usize, port| messages.iter().any(|(it, _)| (it.0, it.1) == (node, port));
        let has_started = !(case.scope.early_starts && local.status == Status::StartDue);
        match local.status {
            Status::StartDue => add(Action::Start, true, left),
            Status::Down => add(Action::Restart, true, left),
            Status::Running
                if self.rest.computed.as_ref().is_some_and(|done| !done.contains(&node)) =>
            {
                add(Action::Round, true, left)
            }
            _ => {}
        }
        for (&timer, _) in local.timers.iter().filter(|(_, delays)| **delays == 0) {
            let far = timer
                .port
                .filter(|_| timing == Timing::Asynchronous)
                .map(|port| (port, scenario.network.far_end(node, port)));
            if far.is_none_or(|(port, far)| {
                !is_busy(node, port) && !is_busy(far.node as usize, far.port)
            }) {
                add(Action::Timer { timer }, true, left);
            }
        }
        let (score, ask) =
            (local.record.get::<Score>(), |ask| Action::Request { request: AnyValue::new(ask) });
        if has_started && !local.status.is_crashed() && self.rest.computed.is_none() {
            if score.is_open {
                add(ask(Ask::Close), true, left);
            } else if scenario.requests.is_none_or(|most| score.opened < most) {
                add(ask(Ask::Open), false, left);
            }
        }
        let detector =
            case.bare.program.entry.detector.filter(|_| has_started && local.status.is_live());
        for port in scenario.network.ports(node).filter(|_| detector.is_some()) {
            match (
                local.suspected.contains(port),
                locals[scenario.network.far_end(node, port).node as usize].status,
            ) {
                (true, Status::Crashed | Status::Down) => {}
                (true, _) => add(Action::Restore { port }, true, left),
                (false, Status::Crashed) => add(Action::Suspect { port }, true, left),
                (false, Status::Down) => add(Action::Suspect { port }, false, left),
                (false, _) if detector == Some(Detector::Perfect) || left.mistakes == 0 => {}
                (false, _) => add(
                    Action::Suspect { port },
                    false,
                    Faults { mistakes: left.mistakes - 1, ..left },
                ),
            }
        }
        let for_good =
            fewer(left.crashes).map(|crashes| (Action::Crash, Faults { crashes, ..left }));
        let for_now =
            fewer(left.restarts).map(|restarts| (Action::Outage, Faults { restarts, ..left }));
        let may_crash = !local.status.is_crashed()
            && (timing != Timing::Rounds || self.rest.computed.is_some());
        for (crash, left) in for_good.into_iter().chain(for_now).filter(|_| may_crash) {
            let is_its =
                |it: &&(Sent, _)| scenario.network.far_end(it.0.0, it.0.1).node as usize == node;
            let sent: Vec<_> = messages.iter().filter(is_its).collect();
            for lost in 0..1u32 << sent.len().min(8) {
                let is_lost = |index: usize| index < 8 && lost >> index & 1 == 1;
                let link = |at: usize| (sent[at].0.0, sent[at].0.1);
                let skips_one =
                    |at: usize| is_lost(at - 1) && !is_lost(at) && link(at - 1) == link(at);
                if scenario.channels == Channels::Unordered || !(1..sent.len()).any(skips_one) {
                    let lose = |((to, port, ..), message): (Sent, _)| {
                        Move::new(to, Action::Drop { port, message })
                    };
                    let drops =
                        (0..sent.len()).filter(|&it| is_lost(it)).map(|it| lose(sent[it].clone()));
                    turns.push((
                        [Move::new(node, crash.clone())].into_iter().chain(drops).collect(),
                        false,
                        left,
                    ));
                }
            }
        }
        turns
    }

    fn turns_of(&self, case: &Case, index: usize, messages: &[(Sent, Envelope)]) -> Vec<Turn> {
        let (((node, port, ..), message), left) = (messages[index].clone(), self.rest.left);
        let is_behind = messages[..index].iter().any(|(it, _)| (it.0, it.1) == (node, port));
        if is_behind && case.bare.scenario.channels == Channels::Fifo {
            return Vec::new();
        }
        let deliver = Move::new(node, Action::Deliver { port, message: message.clone() });
        let lose = Move::new(node, Action::Drop { port, message: message.clone() });
        let double = Move::new(node, Action::Duplicate { port, message });
        let (status, mut turns) = (self.stepper.locals()[node].status, Vec::new());
        if status == Status::Down {
            return vec![(vec![lose], false, left)];
        }
        turns.extend(
            fewer(left.losses).map(|losses| (vec![lose], false, Faults { losses, ..left })),
        );
        if !(case.scope.early_starts && status == Status::StartDue) {
            let doubling = if left.duplicates == Faults::FOREVER {
                vec![double, deliver.clone()]
            } else {
                vec![double]
            };
            turns.extend(
                fewer(left.duplicates)
                    .map(|duplicates| (doubling, false, Faults { duplicates, ..left })),
            );
            turns.push((vec![deliver], true, left));
        }
        turns
    }

    /// Makes `step`, and tells what it indicated and how many messages it sent.
    fn make(&mut self, case: &Case, step: &Move) -> jeton_core::trace::Event {
        let event = self.stepper.advance(step, None).unwrap();
        let (rest, timing) = (&mut self.rest, case.bare.scenario.timing());
        match &step.action {
            Action::Init => _ = rest.unborn.remove(0),
            Action::Round => rest.computed.iter_mut().for_each(|done| {
                done.insert(done.partition_point(|&it| it < step.node), step.node)
            }),
            Action::Tick if timing == Timing::Rounds => {
                rest.computed = rest.computed.is_none().then(Vec::new)
            }
            Action::Tick => {
                self.old = self.stepper.in_transit().filter_map(|it| it.2.number).collect()
            }
            Action::Duplicate { message, .. } if self.old.contains(&message.number.unwrap()) => {
                self.old.extend(event.copy)
            }
            _ => {}
        }
        let outputs =
            event.outputs.iter().filter(|_| case.claim.is_some_and(|it| it.outputs.is_some()));
        rest.outputs.extend(outputs.map(|(_, value)| (step.node, value.as_u64().unwrap() as u32)));
        event
    }

    /// Notes what the property is owed in this state, and tells whether its condition is true.
    fn judge(&mut self, case: &Case) -> Option<bool> {
        let (claim, seen) = case.claim.zip(self.seen())?;
        for (rank, owed) in self.rest.owed.iter_mut().enumerate() {
            *owed = match claim.form {
                Form::Eventually => *owed && !claim.is_true(&seen, Atom::Whole),
                Form::LeadsTo => {
                    seen.alive[rank]
                        && (*owed || claim.is_true(&seen, Atom::Premise(rank)))
                        && !claim.is_true(&seen, Atom::Goal(rank))
                }
                _ => false,
            }
        }
        Some(claim.form == Form::LeadsTo || claim.is_true(&seen, Atom::Whole))
    }
}

fn fewer(count: u32) -> Option<u32> {
    if count == Faults::FOREVER { Some(count) } else { count.checked_sub(1) }
}

fn duty(step: &Move) -> Duty {
    let action = step.action.clone().map_message(|it| Envelope::from(it.body));
    (step.node, Some(action).filter(|it| !matches!(it, Action::Request { .. })))
}

/// The answer for `case`, whose handlers choose at most once, of two; `None` beyond `most` states.
#[allow(clippy::mutable_key_type, reason = "an erased value only looks mutable")]
pub fn answer(case: &Case, most: usize) -> Option<Answer> {
    let (nodes, form) = (case.bare.scenario.nodes(), case.claim.map(|it| it.form));
    let unborn = (0..nodes).filter(|_| case.bare.any_first_state).collect();
    let owed = vec![form == Some(Form::Eventually); nodes];
    let rest = Rest { left: case.scope.faults, unborn, computed: None, outputs: Vec::new(), owed };
    let mut first = State { stepper: Stepper::new(&case.bare), rest, old: Vec::new() };
    let mut graph = Explored { truths: vec![first.judge(case)], ..Explored::default() };
    let (mut numbers, mut states, mut is_bounded) =
        (HashMap::from([(first.key(), 0)]), vec![first], false);
    while let Some(state) = states.get(graph.due.len()).cloned() {
        let (from, (mut turns, time_is_due)) = (graph.due.len(), state.turns(case));
        let due = turns.iter().filter(|it| it.1).map(|it| duty(&it.0[0]));
        graph.due.push(due.chain(time_is_due.then_some((0, Some(Action::Tick)))).collect());
        let is_at_rest = graph.due[from].is_empty();
        graph.finals.extend(
            (is_at_rest && turns.iter().all(|it| it.0[0].action.is_fault())).then_some(from),
        );
        let is_false = graph.truths[from] == Some(false);
        let owes = || {
            state.rest.owed.contains(&true)
                || is_false && matches!(form, Some(Form::AlwaysEventually | Form::EventuallyAlways))
                || !state.stepper.debts(Situation::AtRest).is_empty()
        };
        if is_false && form == Some(Form::Always) || is_at_rest && owes() {
            return Some(Answer::Violated);
        }
        while let Some((moves, due, left)) = turns.pop() {
            let mut next = state.clone();
            next.rest.left = left;
            let events: Vec<_> = moves.iter().map(|step| next.make(case, step)).collect();
            let (step, event) = (moves.last().unwrap(), events.last().unwrap());
            if event.choices == [0] {
                let other = Move { choices: vec![1], ..step.clone() };
                turns.push(([&moves[..moves.len() - 1], &[other]].concat(), due, left));
            }
            let said = |sign: &str| event.indications.iter().any(|it| it == sign);
            if !said("Unmet") && next.stepper.violation().is_some() {
                return Some(Answer::Violated);
            }
            let sent = next.messages();
            let is_over = |most| {
                sent.chunk_by(|a, b| (a.0.0, a.0.1) == (b.0.0, b.0.1)).any(|link| {
                    link.len() > most as usize
                        && link.iter().any(|it| {
                            event.sends.iter().any(|new| it.1.number == Some(new.message))
                        })
                })
            };
            if said("Unmet") || case.scope.link_capacity.is_some_and(is_over) {
                is_bounded = true;
                continue;
            }
            let truth = next.judge(case);
            let to = *numbers.entry(next.key()).or_insert_with(|| {
                graph.truths.push(truth);
                states.push(next);
                states.len() - 1
            });
            let set = event.indications.iter().filter_map(|told| told["Set"].as_u64());
            let set =
                set.map(|index| (step.node, Some(Action::Timer { timer: TIMERS[index as usize] })));
            let done = moves.iter().map(duty).chain(set).collect();
            let toss = said("Coin").then(|| {
                (moves.clone().into_iter().map(|it| it.action).collect(), event.choices[0])
            });
            graph.edges.push(Edge { from, to, done, toss, sent: event.sends.len() as i64 });
        }
        (states.len() <= most).then_some(())?;
    }
    let owed: Vec<_> = states.iter().map(|it| &it.rest.owed[..]).collect();
    let steppers: Vec<_> = states.iter().map(|it| &it.stepper).collect();
    let is_unreached = form == Some(Form::Reachable) && !graph.truths.contains(&Some(true));
    Some(if graph.starves(&steppers) || graph.misses(form, &owed) || is_unreached && !is_bounded {
        Answer::Violated
    } else if is_bounded {
        Answer::Bounded
    } else {
        Answer::Holds(graph.cost(-1), graph.cost(1))
    })
}
