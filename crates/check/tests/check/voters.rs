//! Random machines that treat their neighbours alike, as voting protocols do: they have terms,
//! ignore stale messages and count replies in silence. In some, one rank has a flaw.

use crate::toy::{Ask, Ctx, Sign, TIMERS, Toy};
use jeton_core::{AnyValue, Input, Port, Rng, Signal};

/// The habits of one machine. Its reactions are drawn from `seed` and what no renaming changes.
#[derive(Clone, Copy)]
pub struct Voters {
    seed: u64,
    last_term: u32,
    quorum: u32,
    /// The rank that reacts in its own way to one situation in so many.
    pub flaw: Option<(usize, u64)>,
    /// In how many reactions of 100 each of these happens.
    heeds_stale: u64,
    relays: u64,
    timers: u64,
    chooses: u64,
    enters: u64,
    panics: u64,
    halts: u64,
    tells: u64,
}

/// A toy's number, unpacked. The first three are in its lowest byte, which is durable.
#[derive(Clone, Copy, Default)]
struct Voter {
    term: u32,
    /// The port that it voted for, plus one; or [`ITSELF`].
    voted: u32,
    has_won: bool,
    /// A bit for each port.
    heard: u32,
    is_marked: bool,
}

const ITSELF: u32 = 7;

impl Voter {
    fn of(number: u32) -> Self {
        let bits = |first: u32, count: u32| number >> first & ((1 << count) - 1);
        Self {
            term: bits(0, 2),
            voted: bits(2, 3),
            has_won: bits(5, 1) == 1,
            heard: bits(8, 4),
            is_marked: bits(12, 1) == 1,
        }
    }

    fn number(self) -> u32 {
        self.term
            | self.voted << 2
            | u32::from(self.has_won) << 5
            | self.heard << 8
            | u32::from(self.is_marked) << 12
    }
}

impl Voters {
    pub fn draw(seed: u64, rng: &mut Rng) -> Self {
        let (last_term, quorum) = (1 + u32::from(rng.below(3) == 0), 1 + rng.below(2) as u32);
        let flaw = (rng.below(3) == 0).then(|| (rng.below(3) as usize, 2 + rng.below(8)));
        let mut trait_of = |one_in, rate| if rng.below(one_in) == 0 { rate } else { 0 };
        Self {
            seed,
            last_term,
            quorum,
            flaw,
            heeds_stale: trait_of(4, 30),
            relays: trait_of(2, 90),
            timers: trait_of(3, 50),
            chooses: trait_of(6, 30),
            enters: trait_of(3, 70),
            panics: trait_of(3, 3),
            halts: trait_of(10, 5),
            tells: trait_of(2, 100),
        }
    }

    pub fn react(&self, number: &mut u32, input: Input<Toy>, ctx: &mut Ctx) {
        let mut own = Voter::of(*number);
        let (event, port, term) = match input {
            Input::Receive(port, message) => (message % 4, Some(port.index() as u32), message / 4),
            Input::Suspect(port) => (4, Some(port.index() as u32), own.term),
            Input::Start if *number == 0 => (5, None, own.term),
            Input::Timer(_) => (6, None, own.term),
            Input::Request(ask) => (7 + u32::from(ask == Ask::Close), None, own.term),
            Input::Recover => (9, None, own.term),
            _ => return,
        };
        let knows = port.map(|port| (own.voted == port + 1, own.heard >> port & 1));
        let kept = (
            own.voted == 0,
            own.voted == ITSELF,
            own.has_won,
            own.heard.count_ones(),
            own.is_marked,
        );
        let situation = format!("{event} {term} {} {knows:?} {kept:?}", own.term);
        let mut rng = Rng::new(self.seed, &situation);
        let draw = rng.below(1 << 20);
        let is_flawed = self
            .flaw
            .is_some_and(|(rank, one_in)| rank == ctx.rank() && draw.is_multiple_of(one_in));
        let choice = if rng.below(100) < self.chooses { ctx.choose(2) } else { 0 };
        let mut rng = Rng::new(self.seed, &format!("{situation} {is_flawed} {choice}"));
        let mut happens = |rate| rng.below(100) < rate;
        assert!(!happens(self.panics + 20 * u64::from(is_flawed)), "a trap");
        if term < own.term && !happens(self.heeds_stale) {
            return;
        }
        if term > own.term {
            own = Voter { term, ..Voter::default() };
        }
        let to = |port: u32| Port::new(port as usize);
        match (event, port) {
            (5..=7, _) if own.term < self.last_term && happens(85) => {
                own = Voter { term: own.term + 1, voted: ITSELF, ..Voter::default() };
                ctx.ports().for_each(|port| ctx.send(port, 4 * own.term));
            }
            (0, Some(port)) if own.voted == 0 && happens(85) => {
                own.voted = port + 1;
                ctx.send(to(port), 4 * own.term + 1);
            }
            (1 | 4, Some(port)) if !own.has_won && happens(90) => {
                own.heard |= 1 << port;
                if own.heard.count_ones() >= self.quorum {
                    (own.has_won, own.heard) = (true, 0);
                    ctx.ports()
                        .filter(|_| draw.is_multiple_of(2))
                        .for_each(|port| ctx.send(port, 4 * own.term + 2));
                    ctx.signal(Signal::Output("seen", AnyValue::new(own.term)));
                    happens(self.enters).then(|| ctx.indicate(Sign::Enter));
                }
            }
            (2, Some(port)) if happens(self.relays) => ctx.send(to(port), 4 * term + 2),
            (2 | 6..=9, _) if happens(50) => own.is_marked = happens(60),
            _ => return *number = own.number(),
        }
        *number = own.number();
        for (rate, sign) in [
            (self.tells, Sign::Is(*number)),
            (70, Sign::Done),
            (self.relays / 6, Sign::Undone),
            (self.enters / 2, Sign::Leave),
        ] {
            happens(rate).then(|| ctx.indicate(sign));
        }
        if happens(self.timers) {
            ctx.set_timer(TIMERS[0], 1.0);
            ctx.indicate(Sign::Set(0));
        }
        happens(self.halts).then(|| ctx.halt());
    }
}
