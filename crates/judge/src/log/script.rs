//! A node that does what its log says, so that a log is judged as any run is.

use super::Step;
use jeton_core::{AnyProblem, AnyValue, Context, Kind, Node, Params, Place, Port, Result};
use jeton_core::{Scenario, Timer, refuse};
use serde::Serialize;
use std::sync::Arc;

/// Fires for each step, after its start, that a node took by itself.
pub(super) const OWN_STEP: Timer = Timer::named("timer");

/// A logged step in the engine's terms.
pub(super) struct Cue {
    pub step: Step,
    /// Its place among all the lines read.
    pub order: usize,
    /// For a delivery, the `order` of the step that sent the message, and which of its sends it is.
    pub cause: Option<(usize, usize)>,
    pub is_start: bool,
    /// Its place among its node's steps.
    pub index: usize,
    pub request: Option<AnyValue>,
    /// The port and the kind of each message sent.
    pub sends: Vec<(Port, u32)>,
    pub indications: Vec<AnyValue>,
}

#[derive(Clone, Default)]
pub(crate) struct Script {
    pub(super) cues: Arc<Vec<Vec<Cue>>>,
    pub(super) kinds: Vec<&'static str>,
}

impl Params for Script {
    fn read(_: &Scenario) -> Result<Self> {
        refuse!("a script comes from a log")
    }
}

/// How many of its steps a node has taken.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Actor(usize);

impl Actor {
    fn act(&mut self, ctx: &mut impl Context<Self>) {
        let all = ctx.params().cues.clone();
        let cues = &all[ctx.position()];
        let cue = &cues[self.0];
        self.0 += 1;
        cue.sends.iter().for_each(|&(port, kind)| ctx.send(port, kind));
        cue.indications.iter().for_each(|indication| ctx.indicate(indication.clone()));
        if cue.step.halted {
            ctx.halt();
        } else if cues.get(self.0).is_some_and(|next| next.step.is_own() && !next.is_start) {
            ctx.set_timer(OWN_STEP, 0.0);
        }
    }
}

impl Node for Actor {
    type Problem = AnyProblem;
    type Message = u32;
    type Params = Script;

    fn new(_: &Place, _: &Script) -> Self {
        Self(0)
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.act(ctx);
    }

    fn receive(&mut self, _: Port, _: u32, ctx: &mut impl Context<Self>) {
        self.act(ctx);
    }

    fn request(&mut self, _: AnyValue, ctx: &mut impl Context<Self>) {
        self.act(ctx);
    }

    fn timer(&mut self, _: Timer, ctx: &mut impl Context<Self>) {
        self.act(ctx);
    }

    /// A fresh node is told where it is in its script as a choice.
    fn recover(&mut self, ctx: &mut impl Context<Self>) {
        self.0 = ctx.choose(ctx.params().cues[ctx.position()].len());
        self.act(ctx);
    }

    fn kind(&index: &u32, script: &Script) -> Kind {
        Kind { index, name: script.kinds[index as usize], part: "" }
    }
}

impl Script {
    /// This script as the parts of a program for `problem`.
    pub fn parts(&self, problem: AnyProblem) -> jeton_core::Parts {
        let mut parts = jeton_core::Parts::new::<Actor>(self.clone(), problem.clone());
        parts.problem = problem;
        parts
    }
}
