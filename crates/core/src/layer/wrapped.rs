//! A node inside another.

use crate::step::{Host, step, step_borrowing};
use crate::{Activity, Context, Effect, Indication, Input, Node, Place, Port, Request, Status};
use crate::{Signal, Timer, Violation};
use serde::Serialize;
use std::collections::BTreeSet;

/// A node that a layer or a composition runs inside itself. Its timers, choices and failures go
/// straight to the engine; its halt ends it alone.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Wrapped<N> {
    /// Its state.
    pub node: N,
    status: Status,
    #[serde(skip)]
    timers: BTreeSet<Timer>,
    #[serde(skip)]
    owner: u8,
}

impl<N: std::fmt::Debug> std::fmt::Debug for Wrapped<N> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.node.fmt(f)
    }
}

impl<N: Node> Wrapped<N> {
    /// The node at `place`, which takes a start if that is an initiator.
    pub fn new(place: &Place, params: &N::Params) -> Self {
        let node = N::new(place, params);
        Self { node, status: Status::initial(place), timers: BTreeSet::new(), owner: 1 }
    }

    /// A later stage (1 or 2) of a composition, which takes no start until it is
    /// [allowed](Self::allow_start) one.
    pub fn stage(stage: u8, place: &Place, params: &N::Params) -> Self {
        assert!(matches!(stage, 1 | 2), "a node wraps at most three others");
        Self { owner: 1 + stage, status: Status::Running, ..Self::new(place, params) }
    }

    /// Makes it an initiator, unless it has halted.
    pub fn allow_start(&mut self) {
        if self.status.is_live() {
            self.status = Status::StartDue;
        }
    }

    /// Whether it is to start or has halted.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether only a message or a request can make it act again.
    pub fn is_passive(&self) -> bool {
        self.status != Status::StartDue && self.timers.is_empty()
    }

    /// `timer` as this node set it, if it is this node's.
    pub fn claim(&self, timer: Timer) -> Option<Timer> {
        timer.inward(self.owner)
    }

    /// Lets it handle `input`, calling `each` with its sends, indications and activities.
    /// `params` finds its settings among the wrapper's.
    #[inline(always)]
    pub fn handle<O: Node, C: Context<O>>(
        &mut self,
        input: Input<N>,
        ctx: &mut C,
        params: fn(&O::Params) -> &N::Params,
        each: impl FnMut(Effect<N>, &mut C),
    ) {
        self.host(ctx, params, each, |node, status, host| step(node, status, input, host));
    }

    /// The same for a node that only reads its `input`, which is then not moved.
    #[inline(always)]
    pub(crate) fn read<O: Node, C: Context<O>>(
        &mut self,
        input: &Input<N>,
        ctx: &mut C,
        params: fn(&O::Params) -> &N::Params,
        each: impl FnMut(Effect<N>, &mut C),
    ) {
        self.host(ctx, params, each, |node, status, host| {
            step_borrowing(node, status, input, host)
        });
    }

    #[inline(always)]
    fn host<O: Node, C: Context<O>, F: FnMut(Effect<N>, &mut C)>(
        &mut self,
        ctx: &mut C,
        params: fn(&O::Params) -> &N::Params,
        each: F,
        step: impl FnOnce(&mut N, &mut Status, &mut Wrapper<N, O, C, F>),
    ) {
        let (timers, owner) = (&mut self.timers, self.owner);
        let mut host: Wrapper<N, O, _, _> = Wrapper { ctx, params, each, timers, owner };
        step(&mut self.node, &mut self.status, &mut host);
        while !self.status.is_live()
            && let Some(timer) = self.timers.pop_first()
        {
            ctx.cancel_timer(timer.outward(owner));
        }
    }
}

struct Wrapper<'a, N: Node, O: Node, C, F> {
    ctx: &'a mut C,
    params: fn(&O::Params) -> &N::Params,
    each: F,
    timers: &'a mut BTreeSet<Timer>,
    owner: u8,
}

impl<N: Node, O: Node, C: Context<O>, F: FnMut(Effect<N>, &mut C)> Host<N>
    for Wrapper<'_, N, O, C, F>
{
    fn place(&self) -> &Place {
        self.ctx
    }

    fn params(&self) -> &N::Params {
        (self.params)(self.ctx.params())
    }

    #[inline(always)]
    fn send(&mut self, port: Port, message: N::Message) {
        if port == Port::OWN {
            let detail = "a node under a layer cannot send to itself";
            return self.ctx.violate(crate::property::JUDGEABLE.broken(detail));
        }
        (self.each)(Effect::Send(port, message), self.ctx);
    }

    fn requested(&mut self, _: &Request<N>) {}

    #[inline(always)]
    fn indicated(&mut self, indication: Indication<N>) {
        (self.each)(Effect::Indicated(indication), self.ctx);
    }

    #[inline(always)]
    fn did(&mut self, activity: Activity) {
        // The problems know no link from a node to itself, and `send` is about to refuse it.
        if activity != Activity::Sent(Port::OWN) {
            (self.each)(Effect::Did(activity), self.ctx);
        }
    }

    fn arm(&mut self, timer: Timer, delays: f64) -> bool {
        self.ctx.set_timer(timer.outward(self.owner), delays);
        self.timers.insert(timer)
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        self.ctx.cancel_timer(timer.outward(self.owner));
        self.timers.remove(&timer)
    }

    fn choose(&mut self, count: usize) -> usize {
        self.ctx.choose(count)
    }

    fn signal(&mut self, signal: Signal) {
        self.ctx.signal(signal);
    }

    fn violate(&mut self, violation: Violation) {
        self.ctx.violate(violation);
    }
}
