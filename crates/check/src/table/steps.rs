//! Running a handler once for each local state and input, and keeping what it did.

use super::Table;
use super::links::{CLOSE, TICK};
use crate::budget::{Flow, Stop};
use jeton_core::faults::Faults;
use jeton_core::property::JUDGEABLE;
use jeton_core::{Action, AnyNode, Effect, Interest, Kind, Local, Move, Node, Place, Result};
use jeton_core::{Choice, Envelope, Obligation, Port, Timing};
use jeton_core::{Stepped, Timer, refuse};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::ops::Range;

/// What a step does beyond its node: a message put on a link, something shown to the monitor, an
/// output, or its effect on the environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Write {
    pub field: u32,
    /// The receiver's input, the number of the observation or output, or the step's own input.
    pub letter: u32,
}

impl Write {
    /// Sorts `writes` by `key`, and keeps the order of equals.
    pub fn sort(writes: &mut [Self], key: &dyn Fn(&Self) -> (u32, u32)) {
        writes.sort_by_key(key);
    }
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
    pub choices: Box<[Choice]>,
    /// Whether it fails an assumption, so that it is not taken.
    pub is_left_out: bool,
    /// Whether a fair run may take it again and again.
    pub may_recur: bool,
    /// The delivery of the message that it befalls.
    pub message: Option<u32>,
    pub timers_set: Box<[Timer]>,
    /// Whether the node's idle start is taken along with it.
    pub absorbs_start: bool,
    pub is_possible: bool,
    pub(super) is_met: bool,
}

pub const UNDECLARED_RANK: &str =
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
        let (node, action) = &self.inputs[input as usize];
        let (place, first) = (self.system.place(*node), self.steps.len() as u32);
        let (mut before, mut doubling) = (Cow::Borrowed(self.local(*node, local)), Vec::new());
        let copy = self.copy_delivered(input);
        if copy.is_some() {
            doubling = before.to_mut().step(&self.system, &place, action.clone(), &[]).effects;
        }
        for (after, mut stepped) in
            self.outcomes(&place, &before, copy.as_ref().unwrap_or(action))?
        {
            stepped.effects.splice(..0, doubling.clone());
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
    pub(super) fn name(&self, place: &Place, action: &Action) -> String {
        let (message, request) =
            (|it: Envelope| format!("{:?}", it.body), |it| format!("the request {it:?}"));
        let event = action.clone().map(message, request, |it| it.name).in_words(place);
        format!("the handler of node {} for {event}", self.system.scenario.ids[place.position()])
    }

    /// The delivery that comes with `input`, if that doubles a message and any number may be.
    pub fn copy_delivered(&self, input: u32) -> Option<Action> {
        let Action::Duplicate { port, message } = self.action(input) else { return None };
        self.doubles_for_ever().then(|| Action::Deliver { port: *port, message: message.clone() })
    }

    /// The delivery of the message that `input` befalls, if it befalls one.
    pub(super) fn delivery_of(&mut self, input: u32) -> Option<u32> {
        let (node, action) = &self.inputs[input as usize];
        let (port, envelope) = action.message()?;
        if !action.is_fault() {
            return Some(input);
        }
        Some(
            self.number_input(
                *node,
                Action::Deliver { port, message: envelope.body.clone().into() },
            ),
        )
    }

    fn describe(
        &mut self,
        place: &Place,
        (input, from): (u32, u32),
        mut after: Local,
        stepped: Stepped,
    ) -> Flow<Step> {
        let (node, scope) = (place.position(), self.environments[0].scope);
        let is_left_out = !stepped.is_assumed && !scope.ignores_assumptions;
        let fails = stepped.violation.is_some() && !is_left_out;
        let (timers_set, choices) = (stepped.timers_set().collect(), stepped.choices.clone());
        let (writes, interest) = self.writes(place, input, stepped)?;
        self.leaves_out |= is_left_out;
        self.has_coins |= choices.iter().any(|choice| choice.is_coin);
        let may_absorb = !fails && !is_left_out && !self.environments[0].heeds(self.action(input));
        let absorbs_start = may_absorb && self.absorb_start(place, &mut after)?;
        let may_recur = match self.action(input) {
            Action::Drop { message, .. } => {
                scope.faults.losses == Faults::FOREVER && !message.is_last
            }
            Action::Duplicate { .. } => self.doubles_for_ever(),
            action => Obligation::may_recur(action),
        };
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
            is_left_out,
            may_recur,
            message: self.delivery_of(input),
            timers_set,
            absorbs_start,
            is_possible: false,
            is_met: false,
        })
    }

    /// What a step for `input` writes, and the most that the monitor cares about it.
    fn writes(
        &mut self,
        place: &Place,
        input: u32,
        stepped: Stepped,
    ) -> Flow<(SmallVec<[Write; 2]>, Interest)> {
        let (node, fields) = (place.position(), self.fields.clone());
        let is_timed = self.system.scenario.timing() == Timing::Bounded;
        let (mut writes, mut interest) = (SmallVec::new(), Interest::None);
        let mut write = |field: usize, letter| writes.push(Write { field: field as u32, letter });
        match self.action(input) {
            Action::Crash => fields.inbound(node).for_each(|link| write(link, CLOSE)),
            Action::Tick if is_timed => {
                (1..fields.links().end).for_each(|field| write(field, TICK))
            }
            _ => {}
        }
        if self.environments[0].heeds(self.action(input)) {
            write(fields.environment, input);
        }
        for output in &stepped.outputs {
            self.number_output(output).into_iter().for_each(|letter| write(fields.outputs, letter));
        }
        for effect in stepped.effects {
            if let Some(seen) = effect.observation() {
                let (letter, level) = self.number_observation(place, seen)?;
                interest = interest.max(level);
                if level != Interest::None {
                    write(fields.monitor, letter);
                }
            }
            match effect {
                Effect::Send(Port::OWN, _)
                | Effect::SetTimer(Timer { port: Some(Port::OWN), .. }, _)
                    if !fields.own_links =>
                {
                    self.cautions.own_links = true;
                    return Err(Stop::Restart);
                }
                Effect::Send(port, message) => {
                    let field = fields.link(fields.arriving(node, port)).back;
                    let delivery =
                        Action::Deliver { port: fields.link(field).port, message: message.into() };
                    write(field, self.number_input(fields.link(field).receiver, delivery));
                }
                Effect::SetTimer(timer, delays)
                    if is_timed && (delays < 1.0 || delays.fract() != 0.0) =>
                {
                    refuse!(
                        "the timer {timer} waits for {delays} delays, and under bounded timing a check counts \
                     whole delays, from 1; round it"
                    )
                }
                _ => {}
            }
        }
        Ok((writes, interest))
    }

    /// The value of a field after `write`, unless the monitor objects.
    pub fn written(&mut self, write: Write, value: u32) -> Flow<Option<u32>> {
        if write.field as usize >= self.fields.monitor {
            self.symmetry.rely_on_write(write, value);
        }
        self.after_write(write, value)
    }

    pub(super) fn after_write(
        &mut self,
        Write { field, letter }: Write,
        value: u32,
    ) -> Flow<Option<u32>> {
        self.bytes += Self::ENTRY_BYTES / 4;
        Ok(Some(match field as usize {
            field if field == self.fields.monitor => return self.watched(value, letter),
            field if field == self.fields.outputs => self.logged(value, letter),
            field if field == self.fields.environment => {
                let (mut after, (node, action)) =
                    (self.environment(value).clone(), &self.inputs[letter as usize]);
                after.follow(&self.system.scenario, *node, action);
                self.environments.insert_full(after).0 as u32
            }
            node if node < self.fields.nodes => {
                let tick = self.number_input(node, Action::Tick);
                let step = self.meet(tick, value)?.start;
                self.steps[step as usize].to
            }
            link => self.link_written(link, value, letter),
        }))
    }

    /// The inputs that `step` puts on links.
    pub fn sends<'a>(&self, step: &'a Step) -> impl Iterator<Item = u32> + use<'a> {
        let links = self.fields.links();
        step.writes
            .iter()
            .filter(move |write| links.contains(&(write.field as usize)) && write.letter < CLOSE)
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

    /// The steps that differ from `step` only in their choices, with itself.
    pub fn siblings(&self, step: &Step) -> Range<u32> {
        self.memo[&(step.input, step.from)].clone()
    }

    /// The moves that the step with this `number` stands for.
    pub fn moves_of(&self, number: u32) -> impl Iterator<Item = Move> {
        let Step { node, input, ref choices, absorbs_start, .. } = self.steps[number as usize];
        let (action, copy) = (self.action(input).clone(), self.copy_delivered(input));
        let choices = choices.iter().map(|choice| choice.picked).collect();
        let doubling = copy.is_some().then(|| Move::new(node, action.clone()));
        let step = Move { node, action: copy.unwrap_or(action), choices };
        doubling
            .into_iter()
            .chain([step])
            .chain(absorbs_start.then(|| Move::new(node, Action::Start)))
    }
}
