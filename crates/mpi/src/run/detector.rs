//! The end of a run, found by the catalogue's Safra on a ring of the ranks.
//!
//! The basic algorithm that it wraps is a stand-in for a whole rank, and a basic message is a
//! batch. Safra only counts those, so they may go straight to any rank.

use super::letter::Letter;
use crate::Ranks;
use jeton_algorithms::termination::safra::{Message, Safra};
use jeton_core::{Action, AnyValue, Context, Effect, Entry, Local};
use jeton_core::{Network, Node, Parts, Place, Port, Program};
use jeton_core::{Result, Scenario, System, Timer};
use serde::Serialize;

/// A rank as the detector sees it: active while its timer is armed. It sends a batch on request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct StandIn;

const BUSY: Timer = Timer::named("busy");

impl Node for StandIn {
    type Problem = Batches;
    type Message = ();
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        ctx.set_timer(BUSY, 1.0);
    }

    fn receive(&mut self, _: Port, _: (), ctx: &mut impl Context<Self>) {
        ctx.set_timer(BUSY, 1.0);
    }

    fn request(&mut self, _: (), ctx: &mut impl Context<Self>) {
        ctx.send(Port::NEXT, ());
    }
}

jeton_core::empty_problem!(Batches, "rank", requests: ());

/// This rank's node of the ring.
pub(super) struct Detector<'a> {
    ranks: &'a Ranks,
    system: System,
    place: Place,
    local: Local,
    /// The same just after its start.
    fresh: Local,
    /// The tokens and stops that it has sent.
    pub signals: u64,
}

impl<'a> Detector<'a> {
    /// The detector of an active rank, which must not be alone.
    pub fn new(ranks: &'a Ranks) -> Result<Self> {
        let entry = Entry { name: "rank", ..Entry::BLANK };
        let basic = Program::new::<Batches>(entry, |_| Ok(Parts::new::<StandIn>((), Batches)));
        let ring = Network::ring(&Vec::from_iter(0..ranks.count() as u32));
        let system = System::new(&basic.with::<Safra>()?, Scenario::new(ring))?;
        let place = system.place(ranks.rank());
        let local = Local::new(&system, &place).expect("the stand-in cannot fail");
        let mut detector = Self { ranks, system, place, fresh: local.clone(), local, signals: 0 };
        detector.handle(Action::Start);
        detector.fresh = detector.local.clone();
        Ok(detector)
    }

    pub fn batch_sent(&mut self) {
        self.handle(Action::Request { request: AnyValue::new(()) });
    }

    pub fn batch_received(&mut self) {
        self.signal(Port::PREVIOUS, AnyValue::new(Message::Basic(AnyValue::new(()))));
    }

    /// The rank has nothing left to do, until a batch comes. True if it is known that all ranks
    /// rest, with no batch on its way; the detector then starts afresh, as that of an active rank.
    pub fn rest(&mut self) -> bool {
        if let Some(&busy) = self.local.timers.keys().next() {
            self.handle(Action::Timer { timer: busy });
        }
        let is_over = !self.local.status.is_live();
        if is_over {
            self.local = self.fresh.clone();
        }
        is_over
    }

    /// Another rank's detector sent `message`.
    pub fn signal(&mut self, port: Port, message: AnyValue) {
        self.handle(Action::Deliver { port, message: message.into() });
    }

    fn handle(&mut self, action: Action) {
        let stepped = self.local.step(&self.system, &self.place, action, &[]);
        assert_eq!(stepped.violation, None, "the detector was misused");
        for effect in stepped.effects {
            if let Effect::Send(port, message) = effect
                && !matches!(message.get::<Message<AnyValue>>(), Message::Basic(_))
            {
                let far = self.system.scenario.network.far_end(self.place.position(), port);
                self.ranks.send(far.node as usize, &Letter::Signal(far.port, message));
                self.signals += 1;
            }
        }
    }
}
