//! A termination detector or a snapshot in another language, over a computation that may do
//! anything.

use crate::node::{Foreign, Instance};
use crate::protocol::{Answer, Effect, Event, Outcome};
use crate::text::Text;
use jeton_algorithms::snapshot::Snapshot;
use jeton_algorithms::termination::chatter::{Budget, Chatter, Computation, Work};
use jeton_algorithms::termination::{Termination, UNDISTURBED};
use jeton_core::property::NO_FAILURE;
use jeton_core::{AnyProblem, Context, Entry, Error, Input, Kind, Layer, Layered, Node, Params};
use jeton_core::{LayeredIndication, Parts, Place, Port, Problem, Property, Result, Scenario};
use jeton_core::{Stack, Timer, Value, Wrapped, refuse};
use serde::{Deserialize, Serialize};
use std::{marker::PhantomData, sync::Arc};

/// Why the computation is observed.
pub(crate) trait Purpose: Value {
    type Problem: Problem;
    /// What making up or dropping work breaks.
    const FORGERY: Property;
    /// Whether its problem sees to it that work leaves.
    const JUDGES_SENDS: bool;
    /// Whether the file is told when its node turns passive.
    const HEEDS_REST: bool;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Detecting;

impl Purpose for Detecting {
    type Problem = Termination;
    const FORGERY: Property = UNDISTURBED;
    const JUDGES_SENDS: bool = true;
    const HEEDS_REST: bool = true;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Recording;

impl Purpose for Recording {
    type Problem = Snapshot;
    const FORGERY: Property = NO_FAILURE;
    const JUDGES_SENDS: bool = false;
    const HEEDS_REST: bool = false;
}

/// The file's node, as a layer. Its requests come from the computation under it.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub(crate) struct Observer<P> {
    node: Foreign,
    #[serde(skip)]
    is_active: bool,
    #[serde(skip)]
    purpose: PhantomData<P>,
}

type Watched<P> = Stack<Observer<P>, Chatter>;

impl<P> std::fmt::Debug for Observer<P> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.node.fmt(f)
    }
}

impl<P: Purpose> Observer<P> {
    pub fn any_problem(scenario: &Scenario) -> Result<AnyProblem> {
        Self::layered(scenario).map(AnyProblem::new)
    }

    pub fn parts(instance: Instance, scenario: &Scenario) -> Result<Parts> {
        if instance.has_first_choices() {
            refuse!("an algorithm for {} cannot choose its first state", P::Problem::NAME);
        }
        Ok(Parts::new::<Watched<P>>((instance, Budget::read(scenario)?), Self::layered(scenario)?))
    }

    fn layered(scenario: &Scenario) -> Result<Layered<P::Problem, Computation>> {
        Ok(Layered { own: P::Problem::SET_UP(scenario)?, inner: Computation, inner_halts: false })
    }

    /// Takes a step of the file's node, and gives its answer with the tickets that it hands to the
    /// computation.
    fn handle(
        &mut self,
        event: Event,
        ctx: &mut impl Context<Watched<P>>,
    ) -> (Arc<Answer>, Vec<u64>) {
        let (instance, mut handed) = (ctx.params().0.clone(), Vec::new());
        let is_receiving = matches!(event, Event::Receive(..));
        let answer = self.node.handle(event, &instance, ctx, |json, ctx| {
            let misfit = |cause: serde_json::Error| Error(cause.to_string());
            match json.get("Work").map(u64::deserialize).transpose().map_err(misfit)? {
                Some(ticket) if is_receiving => handed.push(ticket),
                Some(_) => refuse!("work is handed over in the step that receives it"),
                None => ctx.indicate(LayeredIndication::Own(
                    Deserialize::deserialize(json).map_err(misfit)?,
                )),
            }
            Ok(())
        });
        (answer, handed)
    }
}

impl<P: Purpose> Layer<Chatter> for Observer<P> {
    type Problem = P::Problem;
    type Message = Text;
    type Params = Instance;

    const ENTRY: Entry = Entry::BLANK;

    fn new(place: &Place, instance: &Instance) -> Self {
        let is_active = P::HEEDS_REST && place.is_initiator();
        Self { node: Foreign::new(place, instance), is_active, purpose: PhantomData }
    }

    fn carried(_: &Text) -> Option<&Work> {
        None
    }

    fn start(&mut self, inner: &mut Wrapped<Chatter>, ctx: &mut impl Context<Watched<P>>) {
        self.pass(inner, Input::Start, ctx);
        self.handle(Event::Start, ctx);
    }

    fn forward(&mut self, port: Port, Work(work): Work, ctx: &mut impl Context<Watched<P>>) {
        let (_own, network) = (ctx.unwatched(), &ctx.scenario().network);
        let far = network.far_end(ctx.position(), port);
        // The file is given a ticket that encodes the work and the link that it must arrive on. So
        // `receive` can tell if the file has changed the work, or sent it another way.
        let ticket =
            (work + 1) * network.slots() + network.slot(far.node as usize, far.port) as u64;
        let request = format!(r#"{{"Forward":{{"port":{port},"work":{ticket}}}}}"#);
        let (answer, _) = self.handle(Event::Request(Text::new(&request)), ctx);
        if let (false, Outcome::Done(_, effects)) = (P::JUDGES_SENDS, &answer.outcome)
            && !effects.iter().any(|it| matches!(it, Effect::Send(on, _) if *on == port.index()))
        {
            let id = ctx.scenario().ids[ctx.position()];
            let detail = format!(
                "node {id} is told to forward work on port {port}, but sends nothing there"
            );
            ctx.violate(P::FORGERY.broken(detail));
        }
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<Chatter>,
        port: Port,
        message: Text,
        ctx: &mut impl Context<Watched<P>>,
    ) {
        let (_own, network) = (ctx.unwatched(), &ctx.scenario().network);
        let (slots, slot) = (network.slots(), network.slot(ctx.position(), port) as u64);
        for ticket in self.handle(Event::Receive(port, message), ctx).1 {
            match (ticket / slots).checked_sub(1).filter(|_| ticket % slots == slot) {
                Some(work) => self.pass(inner, Input::Receive(port, Work(work)), ctx),
                None => {
                    let id = ctx.scenario().ids[ctx.position()];
                    let detail =
                        format!("node {id} hands over work that was not forwarded on that link");
                    ctx.violate(P::FORGERY.broken(detail));
                }
            }
        }
    }

    fn timer(
        &mut self,
        _: &mut Wrapped<Chatter>,
        timer: Timer,
        ctx: &mut impl Context<Watched<P>>,
    ) {
        self.handle(Event::Timer(timer.name), ctx);
    }

    fn settle(&mut self, inner: &mut Wrapped<Chatter>, ctx: &mut impl Context<Watched<P>>) {
        let is_active = P::HEEDS_REST && !inner.is_passive();
        if std::mem::replace(&mut self.is_active, is_active) && !self.is_active {
            self.handle(Event::Request(Text::new(r#""Rest""#)), ctx);
        }
    }

    fn kind(message: &Text, instance: &Instance) -> Kind {
        Foreign::kind(message, instance)
    }
}
