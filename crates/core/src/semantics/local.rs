//! One node on its own: a step whose effects are handed back to the engine.

use super::step::{Host, crash, step};
use super::workload::is_counted;
use super::{Action, Records};
use crate::property::JUDGEABLE;
use crate::{Activity, AnyNode, AnyParams, AnyValue, Effect, Place, Port, Problem, Status, System};
use crate::{Timer, Violation};
use std::collections::BTreeSet;

/// Everything about one node that changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Local {
    /// The algorithm's state.
    pub node: AnyNode,
    /// What the problem remembers of it.
    pub record: AnyValue,
    /// Whether it is to start, has halted or has crashed.
    pub status: Status,
    /// Its armed timers.
    pub timers: BTreeSet<Timer>,
    /// How much of its quota its application has used.
    pub requests: u32,
}

impl Records<AnyValue> for Vec<Local> {
    fn of(&self, node: usize) -> &AnyValue {
        &self[node].record
    }

    fn of_mut(&mut self, node: usize) -> Option<&mut AnyValue> {
        self.get_mut(node).map(|local| &mut local.record)
    }
}

/// One call of [`Context::choose`](crate::Context::choose) that had several answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The answer given.
    pub picked: usize,
    /// How many there were.
    pub among: usize,
}

/// What one step did. The record has seen its effects; the monitor has not.
#[derive(Clone, Debug, PartialEq)]
pub struct Stepped {
    /// Its effects, in order.
    pub effects: Vec<Effect<AnyNode>>,
    /// Its choices, in order.
    pub choices: Vec<Choice>,
    /// The first property that it broke.
    pub violation: Option<Violation>,
}

impl Stepped {
    /// The answers that its choices got.
    pub fn answers(&self) -> Vec<usize> {
        self.choices.iter().map(|choice| choice.picked).collect()
    }

    /// The timers that it set.
    pub fn timers_set(&self) -> impl Iterator<Item = Timer> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::SetTimer(timer, _) => Some(*timer),
            _ => None,
        })
    }
}

impl Local {
    /// The node at `place` before any event.
    pub fn new(system: &System, place: &Place) -> Result<Self, Violation> {
        Ok(Self {
            node: system.new_node(place)?,
            record: system.problem.new_record(place),
            status: Status::initial(place),
            timers: BTreeSet::new(),
            requests: 0,
        })
    }

    /// Lets `action` happen to it. Its choices get these `answers`, and 0 beyond them.
    pub fn step(
        &mut self,
        system: &System,
        place: &Place,
        action: Action,
        answers: &[usize],
    ) -> Stepped {
        const USUAL_EFFECTS: usize = 12;
        if let Action::Request { request } = &action {
            let _problem = place.unwatched();
            self.requests += u32::from(is_counted(&system.problem, place, &self.record, request));
        }
        let effects = Vec::with_capacity(USUAL_EFFECTS);
        let stepped = Stepped { effects, choices: Vec::new(), violation: None };
        let (record, timers) = (&mut self.record, &mut self.timers);
        let mut host = Buffer { system, place, record, timers, answers, stepped };
        if action == Action::Crash {
            crash(&mut self.status, &mut host);
        } else if let Some(input) = action.map_message(|envelope| envelope.body).input() {
            step(&mut self.node, &mut self.status, input, &mut host);
        }
        let stepped = host.stepped;
        if !self.status.is_live() {
            self.timers.clear();
        }
        stepped
    }
}

struct Buffer<'a> {
    system: &'a System,
    place: &'a Place,
    record: &'a mut AnyValue,
    timers: &'a mut BTreeSet<Timer>,
    answers: &'a [usize],
    stepped: Stepped,
}

impl Buffer<'_> {
    /// A handler that chooses this often with no answer given is looping until it gets another.
    const MOST_UNANSWERED: usize = 1 << 10;

    fn keep(&mut self, effect: Effect<AnyNode>) {
        let _problem = self.place.unwatched();
        if let Some(seen) = effect.observation()
            && let Err(violation) = self.system.problem.note(self.place, seen, self.record)
        {
            self.violate(violation);
        }
        self.stepped.effects.push(effect);
    }
}

impl Host<AnyNode> for Buffer<'_> {
    fn place(&self) -> &Place {
        self.place
    }

    fn params(&self) -> &AnyParams {
        &self.system.params
    }

    fn send(&mut self, port: Port, message: AnyValue) {
        self.keep(Effect::Send(port, message));
    }

    fn requested(&mut self, request: &AnyValue) {
        self.keep(Effect::Requested(request.clone()));
    }

    fn indicated(&mut self, indication: AnyValue) {
        self.keep(Effect::Indicated(indication));
    }

    fn did(&mut self, activity: Activity) {
        self.keep(Effect::Did(activity));
    }

    fn arm(&mut self, timer: Timer, delays: f64) -> bool {
        self.keep(Effect::SetTimer(timer, delays));
        self.timers.insert(timer)
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        self.timers.remove(&timer)
    }

    fn choose(&mut self, among: usize) -> usize {
        let (asked, most) = (self.stepped.choices.len(), Self::MOST_UNANSWERED);
        if asked >= self.answers.len() + most {
            let id = self.system.scenario.ids[self.place.position()];
            self.stepped.violation = Some(JUDGEABLE.broken(format!(
                "a handler of node {id} chooses {most} times or more, and a check follows every answer"
            )));
            panic!("it chooses without end");
        }
        let picked = self.answers.get(asked).map_or(0, |&answer| answer.min(among - 1));
        self.stepped.choices.push(Choice { picked, among });
        picked
    }

    fn violate(&mut self, violation: Violation) {
        self.stepped.violation.get_or_insert(violation);
    }
}
