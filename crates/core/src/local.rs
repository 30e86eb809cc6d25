//! One node on its own: a step whose effects are handed back to the engine.

use crate::step::{Host, step};
use crate::{Activity, AnyNode, Effect, Indication, Input, Node, Place, Port, Problem, Record};
use crate::{Request, Status, System, Timer, Violation};
use std::collections::BTreeSet;

/// Everything about one node that changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Local<N: Node = AnyNode> {
    /// The algorithm's state.
    pub node: N,
    /// What the problem remembers of it.
    pub record: Record<N>,
    /// Whether it is to start, has halted or has crashed.
    pub status: Status,
    /// Its armed timers.
    pub timers: BTreeSet<Timer>,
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
pub struct Stepped<N: Node = AnyNode> {
    /// Its effects, in order.
    pub effects: Vec<Effect<N>>,
    /// Its choices, in order.
    pub choices: Vec<Choice>,
    /// The first property that it broke.
    pub violation: Option<Violation>,
}

impl<N: Node> Local<N> {
    /// The node at `place` before any event.
    pub fn new(system: &System<N>, place: &Place) -> Result<Self, Violation> {
        Ok(Self {
            node: system.new_node(place)?,
            record: system.problem.new_record(place),
            status: Status::initial(place),
            timers: BTreeSet::new(),
        })
    }

    /// Handles `input`. `choose(k)` answers the handler's choices with one of `0..k`.
    pub fn step(
        &mut self,
        system: &System<N>,
        place: &Place,
        input: Input<N>,
        choose: &mut dyn FnMut(usize) -> usize,
    ) -> Stepped<N> {
        const USUAL_EFFECTS: usize = 12;
        let effects = Vec::with_capacity(USUAL_EFFECTS);
        let stepped = Stepped { effects, choices: Vec::new(), violation: None };
        let (record, timers) = (&mut self.record, &mut self.timers);
        let mut host = Buffer { system, place, record, timers, choose, stepped };
        step(&mut self.node, &mut self.status, input, &mut host);
        let stepped = host.stepped;
        if !self.status.is_live() {
            self.timers.clear();
        }
        stepped
    }

    /// Stops the node for good.
    pub fn crash(&mut self) {
        self.status = Status::Crashed;
        self.timers.clear();
    }
}

struct Buffer<'a, N: Node> {
    system: &'a System<N>,
    place: &'a Place,
    record: &'a mut Record<N>,
    timers: &'a mut BTreeSet<Timer>,
    choose: &'a mut dyn FnMut(usize) -> usize,
    stepped: Stepped<N>,
}

impl<N: Node> Buffer<'_, N> {
    fn keep(&mut self, effect: Effect<N>) {
        if let Some(seen) = effect.observation()
            && let Err(violation) = self.system.problem.note(self.place, seen, self.record)
        {
            self.violate(violation);
        }
        self.stepped.effects.push(effect);
    }
}

impl<N: Node> Host<N> for Buffer<'_, N> {
    fn place(&self) -> &Place {
        self.place
    }

    fn params(&self) -> &N::Params {
        &self.system.params
    }

    fn send(&mut self, port: Port, message: N::Message) {
        self.keep(Effect::Send(port, message));
    }

    fn requested(&mut self, request: &Request<N>) {
        self.keep(Effect::Requested(request.clone()));
    }

    fn indicated(&mut self, indication: Indication<N>) {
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
        let picked = (self.choose)(among);
        self.stepped.choices.push(Choice { picked, among });
        picked
    }

    fn violate(&mut self, violation: Violation) {
        self.stepped.violation.get_or_insert(violation);
    }
}
