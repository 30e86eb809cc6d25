//! A random machine, with a random scenario, faults and a temporal property.

use crate::claim::{Claim, Judged};
use crate::machine::Machine;
use crate::toy::{self, Ctx, DONE, Game};
use crate::voters::Voters;
use jeton_core::faults::Faults;
use jeton_core::property::TERMINATES;
use jeton_core::temporal::Form;
use jeton_core::{Channels, Detector, Ending, Entry, Interest, Network, Program, Rng, Scenario};
use jeton_core::{Scope, System, Timing};

/// One random thing to check.
pub struct Case {
    pub system: System,
    /// The same without its claim.
    pub bare: System,
    pub claim: Option<Claim>,
    pub scope: Scope,
    pub game: Game,
    pub judged: Judged,
    pub wants_costs: bool,
    /// If its nodes are [`Voters`], whether one has a flaw.
    pub has_flaw: Option<bool>,
}

impl Case {
    pub fn draw(seed: u64) -> Self {
        let rng = &mut Rng::new(seed, "machine");
        let timing = [Timing::Bounded, Timing::Rounds]
            .get(rng.below(12) as usize)
            .copied()
            .unwrap_or_default();
        let voters =
            (timing == Timing::Asynchronous && rng.below(2) == 0).then(|| Voters::draw(seed, rng));
        let is_safety_only = rng.below(5) < if voters.is_some() { 2 } else { 1 };
        let (machine, mut scenario) =
            (Machine::draw(seed, timing, rng), draw_scenario(voters.is_some(), rng));
        let all_finish = voters.is_some() && rng.below(2) == 0;
        let finishers = (0..scenario.nodes()).filter(|_| all_finish || rng.below(5) == 0).collect();
        let understates = [Interest::None, Interest::MayHasten].get(rng.below(6) as usize).copied();
        let game = Game { finishers, understates, ..Game::default() };
        let in_rounds = timing == Timing::Rounds;
        let detector = [Detector::Perfect, Detector::EventuallyPerfect].get(rng.below(24) as usize);
        let entry = Entry {
            ending: if rng.below(if voters.is_some() { 4 } else { 2 }) > 0 {
                Ending::Forever
            } else {
                Ending::FallsSilent
            },
            timing,
            period: Some(1),
            detector: detector.copied().filter(|_| !in_rounds),
            any_first_state: rng.below(20) == 0,
            ..Entry::BLANK
        };
        if is_safety_only {
            let ends = (entry.ending == Ending::FallsSilent).then_some(TERMINATES);
            scenario.selection.except =
                [DONE].into_iter().chain(ends).map(|it| it.name.to_owned()).collect();
            scenario.channels =
                if rng.below(2) == 0 { Channels::Unordered } else { scenario.channels };
        }
        let scale = if is_safety_only { 2 } else { 1 };
        let mut count = |one_in: u64, may_be_endless: bool| match rng.below(one_in / scale) {
            0 => 1,
            1 if may_be_endless => Faults::FOREVER,
            _ => 0,
        };
        let faults = Faults {
            losses: count(16, true),
            duplicates: count(20, true),
            crashes: count(
                if entry.detector.is_some() || in_rounds { 2 * scale } else { 6 },
                false,
            ),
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
        let rules = move |state: &mut u32, input, ctx: &mut Ctx| match voters {
            Some(voters) => voters.react(state, input, ctx),
            None => machine.react(state, input, ctx),
        };
        let bare = toy::declared(scenario.clone(), (game.clone(), entry), rules);
        use Form::*;
        let forms = [Always, Reachable, Eventually, AlwaysEventually, EventuallyAlways, LeadsTo];
        let forms = if is_safety_only {
            &[[Always; 9].as_slice(), &[Reachable; 2]].concat()
        } else {
            &forms[..]
        };
        // Symmetry is given up for a goal on a loop, so fewer voters have one.
        let claim = forms
            .get(rng.below(if voters.is_some() && !is_safety_only { 32 } else { 16 }) as usize)
            .map(|&form| Claim {
                form,
                seed,
                // A round's outputs come in order of rank, and the reference takes any order.
                outputs: [false, !in_rounds].get(rng.below(6) as usize).copied(),
                reads_alive: rng.below(2) == 0,
                reads_parts: rng.below(3) == 0,
                reads_links: rng.below(3 * scale) == 0
                    && !in_rounds
                    && (faults.crashes, faults.restarts) == (0, 0)
                    && faults.duplicates < 2,
            });
        let (judged, wants_costs) =
            (Judged::default(), !is_safety_only && (voters.is_none() || rng.below(8) == 0));
        let shown = judged.clone();
        let program = Program::clone(&bare.program)
            .with_formulas(move |_| Ok(claim.iter().map(|it| it.formula(shown.clone())).collect()));
        let (system, has_flaw) =
            (System::new(&program, scenario).unwrap(), voters.map(|it| it.flaw.is_some()));
        Self { system, bare, claim, scope, game, judged, wants_costs, has_flaw }
    }
}

fn draw_scenario(is_regular: bool, rng: &mut Rng) -> Scenario {
    let network = match rng.below(6) {
        0 if is_regular => Network::complete(4),
        1 if rng.below(3) == 0 => Network::from_links(2, [(0, 1), (0, 1)].into_iter()),
        0 | 1 => Network::complete(2),
        2 => Network::from_links(3, [(0, 1), (1, 2)].into_iter()),
        3 => Network::from_links(4, [(0, 1), (0, 2), (1, 2), (2, 3)].into_iter()),
        _ => Network::complete(3),
    };
    let mut scenario = Scenario::new(network);
    let all_start = is_regular && scenario.nodes() < 4 && rng.below(2) == 0;
    scenario.initiators.retain(|&node| node == 0 || all_start || !is_regular && rng.below(2) == 0);
    scenario.channels = if rng.below(3) == 0 { Channels::Unordered } else { Channels::Fifo };
    scenario.requests = match rng.below(16) {
        0 => None,
        3 | 4 if is_regular => None,
        1 | 2 => Some(1),
        _ => Some(0),
    };
    scenario
}

impl std::fmt::Debug for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self { claim, scope, has_flaw, .. }, scenario) = (self, &self.system.scenario);
        let Entry { timing, detector, any_first_state, .. } = self.system.program.entry;
        let model = (timing, detector, any_first_state, scenario.channels, scenario.requests);
        write!(
            f,
            "{} nodes, {model:?}, {scope:?}, {claim:?}, flaw {has_flaw:?}",
            scenario.nodes()
        )?;
        write!(f, ", {:?}", scenario.selection.except)
    }
}
