//! Random machines in which each node has its own ways.

use crate::toy::{Ask, Ctx, Sign, TIMERS, Toy};
use jeton_core::{AnyValue, Input, Port, Rng, Signal, Timing};

/// The habits of one machine. Its reactions are drawn from `seed` and the situation.
#[derive(Clone, Copy)]
pub struct Machine {
    seed: u64,
    /// How far a reaction depends on what the node has seen before: the bits that it may read.
    memory: u32,
    timing: Timing,
    has_coins: bool,
    /// In how many reactions of 100 each of these happens.
    again: u64,
    relays: u64,
    forgets: u64,
    timers: u64,
    rearms: u64,
    chooses: u64,
    halts: u64,
    enters: u64,
    panics: u64,
    assumes: u64,
    echoes: u64,
}

impl Machine {
    pub fn draw(seed: u64, timing: Timing, rng: &mut Rng) -> Self {
        let memory = [0, u32::MAX, rng.below(1 << 12) as u32][rng.below(3) as usize];
        let mut trait_of = |one_in, rate| if rng.below(one_in) == 0 { rate } else { 0 };
        let (in_rounds, is_timed) = (timing == Timing::Rounds, timing == Timing::Bounded);
        Self {
            seed,
            memory,
            timing,
            has_coins: trait_of(2, 1) == 1,
            again: trait_of(5, 50),
            relays: trait_of(3, 90),
            forgets: trait_of(6, 25),
            timers: if in_rounds { 0 } else { trait_of(if is_timed { 1 } else { 4 }, 25) },
            rearms: if in_rounds { 0 } else { trait_of(2, 70) },
            chooses: if in_rounds { 0 } else { trait_of(4, 30) },
            halts: trait_of(if in_rounds { 1 } else { 5 }, 10),
            // A monitor sees a round in order of rank, and the reference takes any order.
            enters: if in_rounds { 0 } else { trait_of(4, 20) },
            panics: trait_of(3, 4),
            assumes: if in_rounds { 0 } else { trait_of(15, 10) },
            echoes: trait_of(15, 30),
        }
    }

    /// A state is the set of inputs seen, so that many steps commute and some nearly do.
    pub fn react(&self, state: &mut u32, input: Input<Toy>, ctx: &mut Ctx) {
        let set = |ctx: &mut Ctx, index: usize, delays: u64| {
            ctx.set_timer(TIMERS[index], delays as f64);
            ctx.indicate(Sign::Set(index));
        };
        let event = match input {
            Input::Init => return *state = 3 * ctx.choose(2) as u32,
            Input::Start | Input::Round => 0,
            Input::Timer(timer) => 1 + u32::from(timer == TIMERS[1]),
            Input::Request(ask) => 3 + u32::from(ask == Ask::Close),
            Input::Receive(Port::OWN, _) => 11,
            Input::Receive(port, message) => 5 + 2 * port.index() as u32 + message,
            Input::Recover => 12,
            Input::Suspect(_) => 13,
            Input::Restore(_) => 14,
        };
        let (node, is_repeated) = (ctx.rank(), *state >> event & 1 == 1);
        let situation = |state: u32, salt: usize| {
            Rng::new(
                self.seed << 32 | u64::from(state << 16 | event << 8 | (node << 4 | salt) as u32),
                "toy",
            )
        };
        if situation(*state, 6).below(100) < self.assumes {
            ctx.indicate(Sign::Unmet);
            return ctx.assume(false);
        }
        assert!(situation(*state, 2).below(100) >= self.panics, "a trap");
        let choice = match situation(0, 3).below(100) < self.chooses {
            false => 0,
            true if self.has_coins => {
                ctx.indicate(Sign::Coin);
                ctx.coin(2)
            }
            true => ctx.choose(2),
        };
        // Passing on one message for one makes cycles without endless queues.
        let mut relay = situation(*state & self.memory, 8 + choice);
        if matches!(input, Input::Receive(_, 1)) && relay.below(100) < self.relays {
            ctx.send(Port::new(relay.below(ctx.degree() as u64) as usize), 1);
            if relay.below(100) < self.rearms {
                // Only the timer's own handler can then make this node done.
                return set(ctx, 0, 1 + relay.below(3));
            }
            return ctx.indicate(if relay.below(3) == 0 { Sign::Undone } else { Sign::Done });
        }
        let reads = if situation(0, 4).below(2) == 0 { self.memory } else { 0 };
        let mut rng = situation(*state & reads, choice);
        let mut happens = |rate| rng.below(100) < rate;
        let is_idle_start = matches!(input, Input::Start) && *state != 0 && happens(70);
        if is_idle_start || is_repeated && !happens(self.again) {
            return;
        }
        *state = if happens(self.forgets) { 0 } else { *state | 1 << event };
        ctx.indicate(Sign::Is(*state));
        if !is_repeated && happens(30) {
            ctx.signal(Signal::Output("seen", AnyValue::new(event)));
        }
        let rate = if !(5..12).contains(&event) { 60 } else { 55 / ctx.degree() as u64 };
        for port in ctx.ports() {
            if happens(rate) {
                ctx.send(port, happens(30).into());
            }
        }
        if happens(self.echoes) {
            ctx.send(ctx.own_port(), 0);
        }
        let signs = [
            (self.enters, Sign::Enter),
            (2 * self.enters, Sign::Leave),
            (70, Sign::Done),
            (self.again / 4, Sign::Undone),
        ];
        signs
            .into_iter()
            .filter(|(rate, _)| happens(*rate))
            .for_each(|(_, sign)| ctx.indicate(sign));
        if happens(self.timers) {
            set(ctx, usize::from(happens(20)), 1 + u64::from(happens(50)));
        } else if happens(self.timers) {
            ctx.cancel_timer(TIMERS[0]);
        }
        if happens(self.halts) || self.timing == Timing::Rounds && is_repeated {
            ctx.halt();
        }
    }
}
