//! Random machines, on which the reduced search, the full search and the reference must agree.

use crate::reference::{Answer, answer};
use crate::toy::{self, Ask, Ctx, Game, Sign, TIMERS, Toy, replayed};
use jeton_check::{Faults, Limits, Options, check};
use jeton_core::{
    Channels, Ending, Input, Interest, Network, Port, Property, Rng, Scenario, Verdict,
};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The habits of one machine. Its reactions are drawn from `seed` and the situation.
#[derive(Clone, Copy)]
struct Machine {
    seed: u64,
    /// How far a reaction depends on what the node has seen before: the bits that it may read.
    memory: u32,
    /// In how many reactions of 100 each of these happens.
    again: u64,
    relays: u64,
    forgets: u64,
    timers: u64,
    /// Sets the timer again as it passes a message on.
    rearms: u64,
    chooses: u64,
    halts: u64,
    enters: u64,
    panics: u64,
}

impl Machine {
    fn draw(seed: u64, rng: &mut Rng) -> Self {
        let memory = [0, u32::MAX, rng.below(1 << 12) as u32][rng.below(3) as usize];
        let mut trait_of = |one_in, rate| if rng.below(one_in) == 0 { rate } else { 0 };
        Self {
            seed,
            memory,
            again: trait_of(5, 50),
            relays: trait_of(3, 90),
            forgets: trait_of(6, 25),
            timers: trait_of(4, 25),
            rearms: trait_of(2, 70),
            chooses: trait_of(5, 20),
            halts: trait_of(5, 10),
            enters: trait_of(4, 20),
            panics: trait_of(3, 4),
        }
    }

    /// A state is the set of inputs seen, so that many steps commute and some nearly do.
    fn react(&self, state: &mut u32, input: Input<Toy>, ctx: &mut Ctx) {
        let set = |ctx: &mut Ctx, index: usize| {
            ctx.set_timer(TIMERS[index], 1.0);
            ctx.indicate(Sign::Set(index));
        };
        let event = match input {
            Input::Start => 0,
            Input::Timer(timer) => 1 + u32::from(timer == TIMERS[1]),
            Input::Request(ask) => 3 + u32::from(ask == Ask::Close),
            Input::Receive(port, message) => 5 + 2 * port.index() as u32 + message,
        };
        let (node, is_repeated) = (ctx.rank(), *state >> event & 1 == 1);
        let situation = |state: u32, salt: usize| {
            Rng::new(
                self.seed << 32 | u64::from(state << 16 | event << 8 | (node << 4 | salt) as u32),
                "toy",
            )
        };
        assert!(situation(*state, 2).below(100) >= self.panics, "a trap");
        // Passing on one message for one makes cycles without endless queues.
        let mut relay = situation(*state & self.memory, 5);
        if matches!(input, Input::Receive(_, 1)) && relay.below(100) < self.relays {
            ctx.send(Port::new(relay.below(ctx.degree() as u64) as usize), 1);
            if relay.below(100) < self.rearms {
                // Only the timer's own handler can then make this node done.
                return set(ctx, 0);
            }
            return ctx.indicate(if relay.below(3) == 0 { Sign::Undone } else { Sign::Done });
        }
        let chooses = situation(0, 3).below(100) < self.chooses;
        let choice = if chooses { ctx.choose(2) } else { 0 };
        let reads = if situation(0, 4).below(2) == 0 { self.memory } else { 0 };
        let mut rng = situation(*state & reads, choice);
        let mut happens = |rate| rng.below(100) < rate;
        let is_idle_start = event == 0 && *state != 0 && happens(70);
        if is_idle_start || is_repeated && !happens(self.again) {
            return;
        }
        *state = if happens(self.forgets) { 0 } else { *state | 1 << event };
        ctx.indicate(Sign::Is(*state));
        let rate = if event < 5 { 60 } else { 55 / ctx.degree() as u64 };
        for port in ctx.ports() {
            if happens(rate) {
                ctx.send(port, happens(30).into());
            }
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
            set(ctx, usize::from(happens(20)));
        } else if happens(self.timers) {
            ctx.cancel_timer(TIMERS[0]);
        }
        if happens(self.halts) {
            ctx.halt();
        }
    }
}

fn draw_scenario(rng: &mut Rng) -> Scenario {
    let network = match rng.below(5) {
        0 => Network::complete(2),
        1 => Network::from_links(3, [(0, 1), (1, 2)].into_iter()),
        2 => Network::from_links(4, [(0, 1), (0, 2), (1, 2), (2, 3)].into_iter()),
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

const INVARIANT: Property = Property::safety("invariant", "One state in a hundred is bad.");

fn keeps(seed: u64, nodes: &[u32], sent: &mut [(usize, u32)]) -> bool {
    sent.sort_unstable();
    Rng::new(seed, &format!("{nodes:?} {sent:?}")).below(100) > 0
}

/// How many machines showed each thing, so that the test cannot pass by testing nothing.
#[derive(Debug, Default)]
struct Census {
    referenced: u64,
    held: u64,
    reduced: u64,
    unbounded: u64,
    violated: u64,
    lassos: u64,
    /// Loops that are fair only because they set a timer again.
    rearmed: u64,
    invariants_broken: u64,
    invariants_kept: u64,
    undecided: u64,
}

fn compare(seed: u64, limits: Limits, census: &mut Census) {
    let mut rng = Rng::new(seed, "machine");
    let (machine, mut scenario) = (Machine::draw(seed, &mut rng), draw_scenario(&mut rng));
    scenario.ids[0] = -(seed as i64);
    let finishers = (0..scenario.nodes()).filter(|_| rng.below(5) == 0).collect();
    let understates = [Interest::None, Interest::MayHasten].get(rng.below(6) as usize).copied();
    let game = Game { finishers, understates, ..Game::default() };
    let ending = if rng.below(2) == 0 { Ending::Forever } else { Ending::FallsSilent };
    let rules = move |state: &mut u32, input, ctx: &mut Ctx| machine.react(state, input, ctx);
    let bare = toy::system(scenario, (game.clone(), ending), rules);
    let (mut system, has_invariant) = (bare.clone(), rng.below(6) == 0);
    if has_invariant {
        system.invariants = Some(|all| {
            let nodes: Vec<u32> = all.nodes.iter().map(|node| node.0.get::<Toy>().0).collect();
            let sent = all.in_transit.iter().map(|it| (it.to.node as usize, *it.message.get()));
            let is_kept = keeps(-all.scenario.ids[0] as u64, &nodes, &mut sent.collect::<Vec<_>>());
            if is_kept { Ok(()) } else { Err(INVARIANT.broken("a rare state")) }
        });
    }
    let [losses, duplicates, crashes] = [(); 3].map(|()| u32::from(rng.below(10) == 0));
    let (faults, early_starts) = (Faults { losses, duplicates, crashes }, rng.below(3) == 0);
    let options =
        Options { faults, early_starts, costs: true, threads: 1, limits, ..USUAL.clone() };

    let search = |reduction| {
        let checked = check(&system, &Options { reduction, ..options.clone() }).unwrap();
        let answer = match checked.verdict() {
            Verdict::Inconclusive | Verdict::Unjudged => None,
            Verdict::Violated => Some(Answer::Violated),
            Verdict::Holds => {
                checked.costs.as_ref().map(|costs| Answer::Holds(costs.min, costs.max))
            }
        };
        checked.counterexample.iter().for_each(|schedule| drop(replayed(schedule)));
        (answer, checked, std::mem::take(&mut *game.seen.lock().unwrap()))
    };
    let (Some(full), whole, all_rests) = search(false) else { return };
    let (reduced, part, rests) = search(true);
    if reduced.is_none() && full == Answer::Violated {
        // Where states never end, the reduced search may spend its limit elsewhere.
        census.undecided += 1;
        return;
    }
    assert_eq!(reduced.as_ref(), Some(&full), "seed {seed}");
    if full != Answer::Violated {
        assert_eq!(rests, all_rests, "seed {seed}: the states at rest differ");
    }
    let invariant = |nodes: &[u32], sent: &mut [_]| !has_invariant || keeps(seed, nodes, sent);
    if let Some(expected) = answer(&bare, &options, &invariant, 250) {
        assert_eq!(full, expected, "seed {seed}");
        census.referenced += 1;
    }
    census.held += u64::from(full != Answer::Violated);
    census.reduced += u64::from(full != Answer::Violated && 2 * part.states < whole.states);
    census.unbounded += u64::from(matches!(full, Answer::Holds(_, None)));
    census.violated += u64::from(full == Answer::Violated);
    census.invariants_kept += u64::from(has_invariant && full != Answer::Violated);
    if let Some(run) = whole.counterexample {
        let turn = &run.moves[run.loop_start.unwrap_or(run.moves.len())..];
        let is_armed =
            run.stepper().unwrap().locals().iter().any(|it| it.timers.contains(&TIMERS[0]));
        let fires = turn.iter().any(|step| matches!(step.action, jeton_core::Action::Timer { .. }));
        census.lassos += u64::from(!turn.is_empty());
        census.rearmed += u64::from(!turn.is_empty() && is_armed && !fires);
        census.invariants_broken += u64::from(replayed(&run) == INVARIANT.name);
    }
}

static USUAL: std::sync::LazyLock<Options> = std::sync::LazyLock::new(Options::default);

fn compare_all(seeds: std::ops::Range<u64>, most_states: u64) {
    let limits = Limits { states: Some(most_states), bytes: 4000 * most_states, ..USUAL.limits };
    let (mut census, count) = (Census::default(), seeds.end - seeds.start);
    let fails = |&seed: &u64| {
        catch_unwind(AssertUnwindSafe(|| compare(seed, limits, &mut census))).is_err()
    };
    let failed: Vec<u64> = seeds.filter(fails).take(10).collect();
    println!("{census:?}");
    assert!(failed.is_empty(), "the searches disagree on the seeds {failed:?}");
    let Census { referenced, held, reduced, unbounded, violated, lassos, undecided, .. } = census;
    assert!(census.rearmed.min(census.invariants_broken).min(census.invariants_kept) > count / 400);
    assert!(referenced > count / 2 && held.min(violated) > count / 5 && reduced > count / 10);
    assert!(unbounded.min(lassos) > count / 400 && undecided < count / 100);
}

#[test]
fn three_searches_agree() {
    compare_all(0..4000, 2000);
}

#[test]
#[ignore = "takes minutes"]
fn three_searches_agree_on_more_and_larger_machines() {
    compare_all(4000..100_000, 20_000);
}
