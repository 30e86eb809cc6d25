//! One node on its own: a step whose effects are handed back to the engine.

use super::step::{Host, happen};
use super::workload::is_counted;
use super::{Action, Records};
use crate::property::JUDGEABLE;
use crate::{Activity, AnyNode, AnyParams, AnyValue, Effect, Place, Port, Problem, Status, System};
use crate::{Output, PortSet, Signal, Timer, Timing, Violation};
use std::collections::BTreeMap;

/// Everything about one node that changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Local {
    /// The algorithm's state.
    pub node: AnyNode,
    /// What the problem remembers of it.
    pub record: AnyValue,
    /// Whether it is to start, has halted or has crashed.
    pub status: Status,
    /// Its armed timers, each with the whole delays until it fires. Without bounded timing, none.
    pub timers: BTreeMap<Timer, u32>,
    /// The ports whose neighbours its detector suspects.
    pub suspected: PortSet,
    /// How much of its quota its application has used.
    pub requests: u32,
    /// How many messages it has sent, if those are bounded.
    sent: u32,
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
    /// Whether it was a fair [coin](crate::Context::coin).
    pub is_coin: bool,
}

/// What one step did. The record has seen its effects; the monitor has not.
#[derive(Clone, Debug, PartialEq)]
pub struct Stepped {
    /// Its effects, in order.
    pub effects: Vec<Effect<AnyNode>>,
    /// Its choices, in order.
    pub choices: Vec<Choice>,
    /// Its outputs, in order.
    pub outputs: Vec<Output>,
    /// Whether it kept every [`assume`](crate::Context::assume), up to any violation.
    pub is_assumed: bool,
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
            timers: BTreeMap::new(),
            suspected: PortSet::default(),
            requests: 0,
            sent: 0,
        })
    }

    /// Lets `action` happen to it. Its choices get these `answers`, each modulo its range, and then 0.
    pub fn step(
        &mut self,
        system: &System,
        place: &Place,
        action: Action,
        answers: &[usize],
    ) -> Stepped {
        const USUAL_EFFECTS: usize = 12;
        match &action {
            Action::Request { request } => {
                let _problem = place.unwatched();
                self.requests +=
                    u32::from(is_counted(&system.problem, place, &self.record, request))
            }
            Action::Suspect { port } => _ = self.suspected.insert(*port),
            Action::Restore { port } => _ = self.suspected.remove(*port),
            Action::Tick => {
                self.timers.values_mut().for_each(|left| *left = left.saturating_sub(1))
            }
            _ => {}
        }
        let (effects, choices, outputs) =
            (Vec::with_capacity(USUAL_EFFECTS), Vec::new(), Vec::new());
        let stepped = Stepped { effects, choices, outputs, is_assumed: true, violation: None };
        let (record, timers) = (&mut self.record, &mut self.timers);
        let mut host = Buffer { system, place, record, timers, answers, is_coin: false, stepped };
        happen(&mut self.node, &mut self.status, action.map_message(|it| it.body), &mut host);
        let mut stepped = host.stepped;
        if let Some(most) = system.most_sends {
            self.sent +=
                stepped.effects.iter().filter(|it| matches!(it, Effect::Send(..))).count() as u32;
            stepped.is_assumed &= self.sent <= most || stepped.violation.is_some();
        }
        if !self.status.is_live() {
            (self.timers, self.suspected) = Default::default();
        }
        stepped
    }

    /// Whether it waits for time to pass: for a timer or, under rounds, until it halts.
    pub fn awaits_time(&self, timing: Timing) -> bool {
        !self.timers.is_empty() || timing == Timing::Rounds && self.status.is_live()
    }
}

struct Buffer<'a> {
    system: &'a System,
    place: &'a Place,
    record: &'a mut AnyValue,
    timers: &'a mut BTreeMap<Timer, u32>,
    answers: &'a [usize],
    /// Whether the next choice is a coin.
    is_coin: bool,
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
        let is_timed = self.system.scenario.timing() == Timing::Bounded;
        self.timers.insert(timer, if is_timed { delays.ceil() as u32 } else { 0 }).is_none()
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        self.timers.remove(&timer).is_some()
    }

    fn choose(&mut self, among: usize) -> usize {
        let (asked, most) = (self.stepped.choices.len(), Self::MOST_UNANSWERED);
        if asked >= self.answers.len() + most {
            let id = self.system.scenario.ids[self.place.position];
            self.stepped.violation = Some(JUDGEABLE.broken(format!(
                "a handler of node {id} chooses {most} times or more, and a check follows every answer"
            )));
            panic!("it chooses without end");
        }
        let picked = self.answers.get(asked).map_or(0, |&answer| answer % among);
        self.stepped.choices.push(Choice {
            picked,
            among,
            is_coin: std::mem::take(&mut self.is_coin),
        });
        picked
    }

    fn violate(&mut self, violation: Violation) {
        self.stepped.violation.get_or_insert(violation);
    }

    fn signal(&mut self, signal: Signal) {
        match signal {
            Signal::Output(name, value) => {
                self.stepped.outputs.push(Output { node: self.place.position, name, value })
            }
            Signal::UnmetAssumption => self.stepped.is_assumed &= self.stepped.violation.is_some(),
            Signal::Coin => self.is_coin = true,
        }
    }
}
