//! A termination detector in another language, over a computation that may do anything.

use crate::node::{Foreign, Instance};
use crate::protocol::Event;
use crate::text::Text;
use jeton_algorithms::termination::chatter::{Budget, Chatter, Computation, Work};
use jeton_algorithms::termination::{Announcement, Termination, UNDISTURBED};
use jeton_core::{
    AnyProblem, Context, Entry, Error, Input, Kind, Layer, Layered, Node, Params, Parts,
};
use jeton_core::{Place, Port, Result, Scenario, Stack, Timer, Wrapped, refuse};
use serde::{Deserialize, Serialize};

/// The file's node, as a layer. Its requests come from the computation under it.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub(crate) struct Detector {
    node: Foreign,
    #[serde(skip)]
    is_active: bool,
}

type Watched = Stack<Detector, Chatter>;

#[derive(Deserialize)]
enum Indication {
    Work(u64),
    Terminated,
}

impl std::fmt::Debug for Detector {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.node.fmt(f)
    }
}

impl Detector {
    pub fn problem() -> AnyProblem {
        AnyProblem::new(Self::layered())
    }

    pub fn parts(instance: Instance, scenario: &Scenario) -> Result<Parts> {
        if instance.has_first_choices() {
            refuse!("a termination detector cannot choose its first state");
        }
        Ok(Parts::new::<Watched>((instance, Budget::read(scenario)?), Self::layered()))
    }

    fn layered() -> Layered<Termination, Computation> {
        Layered { own: Termination::detected(), inner: Computation, inner_halts: false }
    }

    /// Takes a step of the file's node, and gives the tickets that it hands to the computation.
    fn handle(&mut self, event: Event, ctx: &mut impl Context<Watched>) -> Vec<u64> {
        let (instance, mut handed) = (ctx.params().0.clone(), Vec::new());
        let is_receiving = matches!(event, Event::Receive(..));
        self.node.handle(event, &instance, ctx, |json, ctx| {
            match Indication::deserialize(json).map_err(|cause| Error(cause.to_string()))? {
                Indication::Work(ticket) if is_receiving => handed.push(ticket),
                Indication::Work(_) => refuse!("work is handed over in the step that receives it"),
                Indication::Terminated => ctx.indicate(Announcement::Terminated.into()),
            }
            Ok(())
        });
        handed
    }
}

impl Layer<Chatter> for Detector {
    type Problem = Termination;
    type Message = Text;
    type Params = Instance;

    const ENTRY: Entry = Entry::BLANK;

    fn new(place: &Place, instance: &Instance) -> Self {
        Self { node: Foreign::new(place, instance), is_active: place.is_initiator() }
    }

    fn carried(_: &Text) -> Option<&Work> {
        None
    }

    fn start(&mut self, inner: &mut Wrapped<Chatter>, ctx: &mut impl Context<Watched>) {
        self.pass(inner, Input::Start, ctx);
        self.handle(Event::Start, ctx);
    }

    fn forward(&mut self, port: Port, Work(work): Work, ctx: &mut impl Context<Watched>) {
        let (_own, network) = (ctx.unwatched(), &ctx.scenario().network);
        let far = network.far_end(ctx.position(), port);
        // The file is given a ticket that encodes the work and the link that it must arrive on. So
        // `receive` can tell if the detector has changed the work, or sent it another way.
        let ticket =
            (work + 1) * network.slots() + network.slot(far.node as usize, far.port) as u64;
        let request = format!(r#"{{"Forward":{{"port":{port},"work":{ticket}}}}}"#);
        self.handle(Event::Request(Text::new(&request)), ctx);
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<Chatter>,
        port: Port,
        message: Text,
        ctx: &mut impl Context<Watched>,
    ) {
        let (_own, network) = (ctx.unwatched(), &ctx.scenario().network);
        let (slots, slot) = (network.slots(), network.slot(ctx.position(), port) as u64);
        for ticket in self.handle(Event::Receive(port, message), ctx) {
            match (ticket / slots).checked_sub(1).filter(|_| ticket % slots == slot) {
                Some(work) => self.pass(inner, Input::Receive(port, Work(work)), ctx),
                None => {
                    let id = ctx.scenario().ids[ctx.position()];
                    let detail =
                        format!("node {id} hands over work that was not forwarded on that link");
                    ctx.violate(UNDISTURBED.broken(detail));
                }
            }
        }
    }

    fn timer(&mut self, _: &mut Wrapped<Chatter>, timer: Timer, ctx: &mut impl Context<Watched>) {
        self.handle(Event::Timer(timer.name), ctx);
    }

    fn settle(&mut self, inner: &mut Wrapped<Chatter>, ctx: &mut impl Context<Watched>) {
        if std::mem::replace(&mut self.is_active, !inner.is_passive()) && !self.is_active {
            self.handle(Event::Request(Text::new(r#""Rest""#)), ctx);
        }
    }

    fn kind(message: &Text, instance: &Instance) -> Kind {
        Foreign::kind(message, instance)
    }
}
