//! Running a handler once for each local state and input, and keeping what it did.

use super::Table;
use crate::budget::Flow;
use jeton_core::property::JUDGEABLE;
use jeton_core::{Action, AnyNode, Effect, Interest, Kind, Local, Move, Node, Place, Result};
use jeton_core::{Stepped, Timer, refuse};
use smallvec::SmallVec;
use std::ops::Range;

/// What a step does beyond its node: a message put on a link, something shown to the monitor, or
/// a fault used up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Write {
    pub field: u32,
    /// The receiver's input, the number of what the monitor sees, or the fault's input.
    pub letter: u32,
}

/// One way in which a node handles an input in a local state.
#[derive(Clone)]
pub struct Step {
    pub node: usize,
    pub input: u32,
    pub from: u32,
    pub to: u32,
    pub writes: SmallVec<[Write; 2]>,
    /// The most that the monitor cares about any of it.
    pub interest: Interest,
    /// Whether it breaks a property.
    pub fails: bool,
    /// Whether the handler has no other way to choose.
    pub is_alone: bool,
    pub choices: Box<[usize]>,
    pub timers_set: Box<[Timer]>,
    /// Whether the node's idle start is taken along with it.
    pub absorbs_start: bool,
    pub is_possible: bool,
    pub(super) is_met: bool,
}

pub(crate) const UNDECLARED_RANK: &str =
    "reads position() or scenario(), which give away its rank; declare Knows::RANK";

impl Table {
    /// More ways to choose in one handler than any search could follow.
    const MOST_OUTCOMES: usize = 1 << 16;

    /// The steps for `input` in `local`, one for each way to choose.
    pub fn steps_of(&mut self, input: u32, local: u32) -> Flow<Range<u32>> {
        if let Some(known) = self.memo.get(&(input, local)) {
            return Ok(known.clone());
        }
        let steps = match self.uncounted(self.inputs[input as usize].0, local) {
            Some(counted) => self.counted_steps((input, local), counted)?,
            None => self.run_steps(input, local)?,
        };
        self.memo.insert((input, local), steps.clone());
        Ok(steps)
    }

    pub(super) fn push_step(&mut self, step: Step) {
        self.bytes += Self::ENTRY_BYTES + 16 * step.writes.len() as u64;
        self.steps.push(step);
    }

    fn run_steps(&mut self, input: u32, local: u32) -> Flow<Range<u32>> {
        let (node, action) = self.inputs[input as usize].clone();
        let (place, first) = (self.system.place(node), self.steps.len() as u32);
        for (after, stepped) in self.outcomes(&place, self.local(node, local), &action)? {
            let step = self.describe(&place, (input, local), after, stepped)?;
            self.push_step(step);
        }
        Ok(first..self.steps.len() as u32)
    }

    /// Each way in which `action` may go. Remembering a step would hide a handler that is not a
    /// pure function, so each runs twice.
    pub(super) fn outcomes(
        &self,
        place: &Place,
        before: &Local,
        action: &Action,
    ) -> Result<Vec<(Local, Stepped)>> {
        let (mut all, watched) = (Vec::new(), place.watched());
        let mut again = before.outcomes(&self.system, place, action);
        for once in before.outcomes(&self.system, &watched, action) {
            if watched.gave_away_rank() && once.1.violation.is_none() {
                refuse!("{} {UNDECLARED_RANK}", self.name(place, action));
            }
            if let Some(broken) = once.1.violation.as_ref().filter(|v| v.property == JUDGEABLE.name)
            {
                refuse!("{}", broken.detail);
            }
            if again.next().as_ref() != Some(&once) {
                refuse!(
                    "{} is not a pure function: run twice from {:?}, it gave two results; a handler \
                     may not read a clock, a global or the order of a HashMap",
                    self.name(place, action),
                    before.node
                );
            }
            if all.len() == Self::MOST_OUTCOMES {
                let (who, most) = (self.name(place, action), Self::MOST_OUTCOMES);
                refuse!("{who} has over {most} ways to choose, and a check follows each");
            }
            all.push(once);
        }
        Ok(all)
    }

    /// The handler for `action` at `place`, in words.
    fn name(&self, place: &Place, action: &Action) -> String {
        let event = match action {
            Action::Deliver { port, message } => format!("{:?} on port {port}", message.body),
            Action::Request { request } => format!("the request {request:?}"),
            Action::Timer { timer } => format!("its timer {timer}"),
            _ => "its start".to_owned(),
        };
        format!("the handler of node {} for {event}", self.system.scenario.ids[place.position()])
    }

    fn describe(
        &mut self,
        place: &Place,
        (input, from): (u32, u32),
        mut after: Local,
        stepped: Stepped,
    ) -> Flow<Step> {
        let (node, is_fault) = (place.position(), self.action(input).is_fault());
        let (mut writes, mut interest) = (SmallVec::new(), Interest::None);
        let (fails, choices) = (stepped.violation.is_some(), stepped.answers());
        let timers_set = stepped.timers_set().collect();
        if is_fault {
            writes.push(Write { field: self.fields.environment as u32, letter: input });
        }
        for effect in stepped.effects {
            if let Some(seen) = effect.observation() {
                let (letter, level) = self.number_observation(place, seen)?;
                interest = interest.max(level);
                if level != Interest::None {
                    writes.push(Write { field: self.fields.monitor as u32, letter });
                }
            } else if let Effect::Send(port, message) = effect {
                let field = self.fields.link(self.fields.arriving(node, port)).back;
                let link = *self.fields.link(field);
                let delivery = Action::Deliver { port: link.port, message: message.into() };
                let letter = self.number_input(link.receiver, delivery);
                writes.push(Write { field: field as u32, letter });
            }
        }
        let absorbs_start = !fails && !is_fault && self.absorb_start(place, &mut after)?;
        Ok(Step {
            node,
            input,
            from,
            to: self.number_local(node, after),
            writes,
            interest,
            fails,
            is_alone: choices.is_empty(),
            choices: choices.into(),
            timers_set,
            absorbs_start,
            is_possible: false,
            is_met: false,
        })
    }

    /// The value of a field after `write`, unless the monitor objects.
    pub fn written(&mut self, Write { field, letter }: Write, value: u32) -> Flow<Option<u32>> {
        self.bytes += Self::ENTRY_BYTES / 4;
        match field as usize {
            field if field == self.fields.monitor => self.watched(value, letter),
            field if field == self.fields.environment => {
                let after = self.environments[value as usize].after(self.action(letter));
                let after = after.expect("only a fault that is allowed is offered");
                Ok(Some(self.environments.insert_full(after).0 as u32))
            }
            link => Ok(Some(self.insert(link, value, letter))),
        }
    }

    /// The inputs that `step` puts on links.
    pub fn sends<'a>(&self, step: &'a Step) -> impl Iterator<Item = u32> + use<'a> {
        let links = self.fields.links();
        step.writes
            .iter()
            .filter(move |write| links.contains(&(write.field as usize)))
            .map(|write| write.letter)
    }

    /// What the message that `input` delivers is counted as.
    pub fn kind(&self, input: u32) -> Option<Kind> {
        match self.action(input) {
            Action::Deliver { message, .. } => {
                Some(AnyNode::kind(&message.body, &self.system.params))
            }
            _ => None,
        }
    }

    /// The moves that the step with this `number` stands for.
    pub fn moves_of(&self, number: u32) -> impl Iterator<Item = Move> {
        let Step { node, input, ref choices, absorbs_start, .. } = self.steps[number as usize];
        let step = Move { node, action: self.action(input).clone(), choices: choices.to_vec() };
        std::iter::once(step).chain(absorbs_start.then(|| Move::new(node, Action::Start)))
    }
}
