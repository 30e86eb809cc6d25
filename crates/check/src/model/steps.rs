//! Running a handler once for each local state and input, and keeping what it did.

use super::{Model, weight};
use crate::options::Flow;
use jeton_core::property::JUDGEABLE;
use jeton_core::{Activity, AnyNode, AnyProblem, AnyValue, Effect, Input, Interest, Kind, Local};
use jeton_core::{Node, Observation, Place, Problem, Result, Stepped, refuse};
use smallvec::SmallVec;
use std::ops::Range;

/// What a step does beyond its node: a message put on a link, or something shown to the monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Write {
    pub field: u32,
    /// The receiver's input, or the number of what the monitor sees.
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
    /// Whether the node's idle start is taken along with it.
    pub absorbs_start: bool,
    pub is_possible: bool,
    pub(super) is_met: bool,
}

/// An observation that the monitor cares about.
#[derive(PartialEq, Eq, Hash)]
pub enum Sight {
    Requested(AnyValue),
    Indicated(AnyValue),
    Did(Activity),
}

impl Sight {
    fn of(seen: Observation<AnyProblem>) -> Self {
        match seen {
            Observation::Requested(request) => Sight::Requested(request.clone()),
            Observation::Indicated(indication) => Sight::Indicated(indication.clone()),
            Observation::Did(activity) | Observation::WrappedDid(activity) => Sight::Did(activity),
        }
    }

    fn observation(&self) -> Observation<'_, AnyProblem> {
        match self {
            Sight::Requested(request) => Observation::Requested(request),
            Sight::Indicated(indication) => Observation::Indicated(indication),
            Sight::Did(activity) => Observation::Did(*activity),
        }
    }
}

impl Model {
    /// More ways to choose in one handler than any search could follow.
    const MOST_OUTCOMES: usize = 1 << 16;
    /// A handler that chooses this often is looping until it gets a certain answer.
    const MOST_CHOICES: usize = 1 << 10;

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
        let (node, event) = self.inputs[input as usize].clone();
        let place = self.system.place(node);
        let (first, mut answers) = (self.steps.len(), Vec::new());
        loop {
            let (after, stepped) =
                self.run_twice(&place, self.local(node, local), &event, &answers)?;
            let mut choices = stepped.choices.clone();
            let step = self.describe(&place, (input, local), after, stepped)?;
            self.push_step(step);
            // Counts through the answers like an odometer.
            while choices.pop_if(|last| last.picked + 1 == last.among).is_some() {}
            let Some(last) = choices.last_mut() else { break };
            last.picked += 1;
            answers = choices.iter().map(|choice| choice.picked).collect();
            if self.steps.len() - first >= Self::MOST_OUTCOMES {
                let (who, most) = (self.name(&place, &event), Self::MOST_OUTCOMES);
                refuse!("{who} has over {most} ways to choose, and a check follows each");
            }
        }
        Ok(first as u32..self.steps.len() as u32)
    }

    /// Remembering a step would hide a handler that is not a pure function, so each runs twice.
    pub(super) fn run_twice(
        &self,
        place: &Place,
        before: &Local,
        input: &Input<AnyNode>,
        answers: &[usize],
    ) -> Result<(Local, Stepped)> {
        let run = || {
            let (mut local, mut asked) = (before.clone(), 0);
            let mut choose = |among: usize| {
                asked += 1;
                assert!(asked <= Self::MOST_CHOICES, "it chooses without end");
                answers.get(asked - 1).map_or(0, |&answer| answer.min(among - 1))
            };
            let stepped = local.step(&self.system, place, input.clone(), &mut choose);
            (local, stepped)
        };
        let (once, again) = (run(), run());
        if let Some(broken) = once.1.violation.as_ref().filter(|v| v.property == JUDGEABLE.name) {
            refuse!("{}", broken.detail);
        }
        if once.1.choices.len() >= Self::MOST_CHOICES {
            let (who, most) = (self.name(place, input), Self::MOST_CHOICES);
            refuse!("{who} chooses {most} times or more, and a check follows every answer");
        }
        if once != again {
            refuse!(
                "{} is not a pure function: run twice from {:?}, it gave two results; a handler \
                 may not read a clock, a global or the order of a HashMap",
                self.name(place, input),
                before.node
            );
        }
        Ok(once)
    }

    /// The handler for `input` at `place`, in words.
    fn name(&self, place: &Place, input: &Input<AnyNode>) -> String {
        let event = match input {
            Input::Start => "its start".to_owned(),
            Input::Receive(port, message) => format!("{message:?} on port {port}"),
            Input::Request(request) => format!("the request {request:?}"),
            Input::Timer(timer) => format!("its timer {timer}"),
        };
        format!("the handler of node {} for {event}", self.system.scenario.ids[place.position()])
    }

    fn describe(
        &mut self,
        place: &Place,
        (input, from): (u32, u32),
        mut after: Local,
        stepped: Stepped,
    ) -> Result<Step> {
        let node = place.position();
        let (mut writes, mut interest) = (SmallVec::new(), Interest::None);
        let fails = stepped.violation.is_some();
        for effect in stepped.effects {
            if let Some(seen) = effect.observation() {
                if let Some(level) = self.interest_in(place, seen) {
                    interest = interest.max(level);
                    let letter = self.sights.insert_full((node, Sight::of(seen))).0 as u32;
                    writes.push(Write { field: self.fields.monitor as u32, letter });
                }
            } else if let Effect::Send(port, message) = effect {
                let field = self.fields.link(self.fields.arriving(node, port)).back;
                let link = *self.fields.link(field);
                let letter = self.number_input(link.receiver, Input::Receive(link.port, message));
                writes.push(Write { field: field as u32, letter });
            }
        }
        let absorbs_start = !fails && self.absorb_start(place, &mut after)?;
        Ok(Step {
            node,
            input,
            from,
            to: self.number_local(node, after),
            writes,
            interest,
            fails,
            is_alone: stepped.choices.is_empty(),
            choices: stepped.choices.iter().map(|choice| choice.picked).collect(),
            absorbs_start,
            is_possible: false,
            is_met: false,
        })
    }

    /// How much the monitor cares about `seen`, if at all. A monitor without state is taken not
    /// to care, yet it may still object, so its word is tested on the first one.
    pub(super) fn interest_in(
        &self,
        place: &Place,
        seen: Observation<AnyProblem>,
    ) -> Option<Interest> {
        let (problem, first) = (&self.system.problem, &self.monitors[0]);
        match problem.interest(seen) {
            Interest::None => {
                let mut monitor = first.clone();
                let is_ignored = problem.watch(place, seen, &mut monitor).is_ok();
                (!is_ignored || monitor != *first).then_some(Interest::Ordered)
            }
            level => Some(level),
        }
    }

    /// The value of a field after `write`, unless the monitor objects.
    pub fn written(&mut self, write: Write, value: u32) -> Option<u32> {
        let field = write.field as usize;
        self.bytes += Self::ENTRY_BYTES / 4;
        if field != self.fields.monitor {
            return Some(self.insert(field, value, write.letter, false));
        }
        let (node, sight) = &self.sights[write.letter as usize];
        let mut monitor = self.monitors[value as usize].clone();
        let place = self.system.place(*node);
        self.system.problem.watch(&place, sight.observation(), &mut monitor).ok()?;
        let bytes = weight(&monitor);
        let (number, is_new) = self.monitors.insert_full(monitor);
        self.bytes += if is_new { bytes } else { 0 };
        Some(number as u32)
    }

    /// The inputs that `step` puts on links.
    pub fn sends<'a>(&self, step: &'a Step) -> impl Iterator<Item = u32> + use<'a> {
        let monitor = self.fields.monitor as u32;
        step.writes.iter().filter(move |write| write.field != monitor).map(|write| write.letter)
    }

    /// What the message that `input` delivers is counted as.
    pub fn kind(&self, input: u32) -> Option<Kind> {
        match &self.inputs[input as usize].1 {
            Input::Receive(_, message) => Some(AnyNode::kind(message, &self.system.params)),
            _ => None,
        }
    }
}
