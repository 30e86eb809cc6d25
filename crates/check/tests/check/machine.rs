//! Random machines, with random scenarios, faults and temporal properties.

use crate::toy::{self, Ask, Ctx, Game, Sign, TIMERS, Toy};
use jeton_core::faults::Faults;
use jeton_core::temporal::{Atom, Form};
use jeton_core::{AnyValue, Channels, Detector, Ending, Entry, Formula, Input, Interest, Network};
use jeton_core::{Port, Program, Rng, Scenario, Scope, Signal, System, Timing};

/// The habits of one machine. Its reactions are drawn from `seed` and the situation.
#[derive(Clone, Copy)]
struct Machine {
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
    fn draw(seed: u64, timing: Timing, rng: &mut Rng) -> Self {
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
            enters: trait_of(4, 20),
            panics: trait_of(3, 4),
            assumes: if in_rounds { 0 } else { trait_of(15, 10) },
            echoes: trait_of(15, 30),
        }
    }

    /// A state is the set of inputs seen, so that many steps commute and some nearly do.
    fn react(&self, state: &mut u32, input: Input<Toy>, ctx: &mut Ctx) {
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

/// What a random property may read of a state.
pub struct Seen {
    pub nodes: Vec<u32>,
    pub alive: Vec<bool>,
    /// Each output with its node, in the order made or else by node.
    pub outputs: Vec<(usize, u32)>,
    /// Each message with its receiver, in any order.
    pub in_transit: Vec<(usize, u32)>,
}

/// A random temporal property.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub form: Form,
    seed: u64,
    /// Whether it reads outputs and, if so, their order.
    pub outputs: Option<bool>,
    pub reads_links: bool,
}

impl Claim {
    pub fn is_true(&self, seen: &Seen, atom: Atom) -> bool {
        let (mut outputs, mut sent) = (seen.outputs.clone(), seen.in_transit.clone());
        sent.sort_unstable();
        if self.outputs == Some(false) {
            outputs.sort_by_key(|it| it.0);
        }
        let rate = match (self.form, atom) {
            (Form::Always, _) => 99,
            (Form::Reachable, _) => 5,
            (Form::Eventually, _) | (_, Atom::Premise(_)) => 35,
            _ => 85,
        };
        let (outputs, sent) = (self.outputs.map(|_| outputs), self.reads_links.then_some(sent));
        Rng::new(
            self.seed,
            &format!("{atom:?} {:?} {:?} {outputs:?} {sent:?}", seen.nodes, seen.alive),
        )
        .below(100)
            < rate
    }

    fn formula(self) -> Formula {
        Formula::new(("claim", ""), self.form, move |state, atom| {
            let ranks = 0..state.scenario.nodes();
            let by_node = || state.outputs("seen").into_iter().enumerate();
            let seen = Seen {
                nodes: ranks.clone().map(|rank| state.node(rank).get::<Toy>().0).collect(),
                alive: ranks.map(|rank| !state.status(rank).is_crashed()).collect(),
                outputs: match self.outputs {
                    None => Vec::new(),
                    Some(true) => state
                        .history(&["seen"])
                        .iter()
                        .map(|it| (it.node, *it.value.get()))
                        .collect(),
                    Some(false) => by_node()
                        .flat_map(|(node, all)| all.into_iter().map(move |it| (node, *it.get())))
                        .collect(),
                },
                in_transit: match self.reads_links {
                    true => state
                        .in_transit()
                        .iter()
                        .map(|it| (it.to.node as usize, *it.message.get()))
                        .collect(),
                    false => Vec::new(),
                },
            };
            Ok(if self.is_true(&seen, atom) { Ok(()) } else { Err(String::new()) })
        })
    }
}

/// One random thing to check.
pub struct Case {
    pub system: System,
    /// The same without its claim.
    pub bare: System,
    pub claim: Option<Claim>,
    pub scope: Scope,
    pub game: Game,
}

impl Case {
    pub fn draw(seed: u64) -> Self {
        let rng = &mut Rng::new(seed, "machine");
        let timing = [Timing::Bounded, Timing::Rounds]
            .get(rng.below(12) as usize)
            .copied()
            .unwrap_or_default();
        let (machine, scenario) = (Machine::draw(seed, timing, rng), draw_scenario(rng));
        let finishers = (0..scenario.nodes()).filter(|_| rng.below(5) == 0).collect();
        let understates = [Interest::None, Interest::MayHasten].get(rng.below(6) as usize).copied();
        let game = Game { finishers, understates, ..Game::default() };
        let in_rounds = timing == Timing::Rounds;
        let detector = [Detector::Perfect, Detector::EventuallyPerfect].get(rng.below(24) as usize);
        let entry = Entry {
            ending: if rng.below(2) == 0 { Ending::Forever } else { Ending::FallsSilent },
            timing,
            period: Some(1),
            detector: detector.copied().filter(|_| !in_rounds),
            any_first_state: rng.below(20) == 0,
            ..Entry::BLANK
        };
        let mut count = |one_in, may_be_endless: bool| match rng.below(one_in) {
            0 => 1,
            1 if may_be_endless => Faults::FOREVER,
            _ => 0,
        };
        let faults = Faults {
            losses: count(16, true),
            duplicates: count(20, true),
            crashes: count(if entry.detector.is_some() || in_rounds { 2 } else { 10 }, false),
            restarts: if in_rounds { 0 } else { count(20, true) },
            mistakes: u32::from(entry.detector == Some(Detector::EventuallyPerfect)),
        };
        let link_capacity = (rng.below(15) == 0).then_some(2);
        let scope = Scope {
            faults,
            early_starts: rng.below(3) == 0,
            link_capacity,
            ignores_assumptions: false,
        };
        let rules = move |state: &mut u32, input, ctx: &mut Ctx| machine.react(state, input, ctx);
        let bare = toy::declared(scenario.clone(), (game.clone(), entry), rules);
        use Form::*;
        let forms = [Always, Reachable, Eventually, AlwaysEventually, EventuallyAlways, LeadsTo];
        let claim = forms.get(rng.below(16) as usize).map(|&form| Claim {
            form,
            seed,
            outputs: [false, true].get(rng.below(6) as usize).copied(),
            reads_links: rng.below(3) == 0
                && !in_rounds
                && (faults.crashes, faults.restarts) == (0, 0)
                && faults.duplicates < 2,
        });
        let program = Program::clone(&bare.program)
            .with_formulas(move |_| Ok(claim.iter().map(|it| it.formula()).collect()));
        Self { system: System::new(&program, scenario).unwrap(), bare, claim, scope, game }
    }
}

fn draw_scenario(rng: &mut Rng) -> Scenario {
    let network = match rng.below(6) {
        0 | 1 => Network::complete(2),
        2 => Network::from_links(3, [(0, 1), (1, 2)].into_iter()),
        3 => Network::from_links(4, [(0, 1), (0, 2), (1, 2), (2, 3)].into_iter()),
        _ => Network::complete(3),
    };
    let mut scenario = Scenario::new(network);
    scenario.initiators.retain(|&node| node == 0 || rng.below(2) == 0);
    scenario.channels = if rng.below(3) == 0 { Channels::Unordered } else { Channels::Fifo };
    scenario.requests = match rng.below(16) {
        0 => None,
        1 | 2 => Some(1),
        _ => Some(0),
    };
    scenario
}
