//! Schedules and faults that no distribution of delays would give.

use super::case::{among, pick};
use super::partitions::Partitions;
use jeton_core::faults::FaultPlan;
use jeton_core::report::Conditions;
use jeton_core::{Action, Enabled, Move, Rng, Scope, System, Walk};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem::discriminant;
use std::time::Instant;

/// How a run's next event is chosen.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) enum Strategy {
    /// Most things happen soon, and a few messages, links or nodes are held back for very long.
    HoldBack,
    /// Partial-order sampling (Yuan, Yang and Gu 2018). Every delivery has a random priority, which
    /// is drawn again when another event happens at its node, and the highest goes first. Each partial
    /// order then has a chance that does not fall with the number of its interleavings.
    PartialOrder,
    /// See [`Partitions`].
    Partitions,
}

/// The chance that a fault of the budget comes between two phases of [`Partitions`].
const FAULT_BETWEEN_PHASES: f64 = 0.3;

/// One random run. Each draws its own mix, since each bug needs a different one.
pub(super) struct Adversary<'a> {
    walk: Walk,
    plan: &'a FaultPlan,
    rng: &'a mut Rng,
    salt: u64,
    /// The share of messages, of links, and of nodes' other steps that are held back.
    held: [f64; 3],
    /// The chance that something held back happens all the same, each time it is offered.
    leak: f64,
    /// The same for what need never happen, such as a new request.
    eagerness: f64,
    /// How many more of those there may be. Few make short counterexamples.
    optional: usize,
    /// The chance that a crash loses a message.
    fragility: f64,
    /// The weight of a timer against a delivery.
    impatience: f64,
    /// After how many moves each fault of the budget comes, latest first. They are uniform over the
    /// run's beginning, like the points of change in PCT (Burckhardt and others 2010).
    fault_times: Vec<usize>,
    /// By node, how many moves it has made.
    epochs: Vec<u64>,
    /// Under that strategy, its phases. Faults then come between them.
    partitions: Option<Partitions>,
}

impl<'a> Adversary<'a> {
    pub fn new(
        system: &System,
        scope: Scope,
        plan: &'a FaultPlan,
        usual_moves: usize,
        rng: &'a mut Rng,
    ) -> Self {
        const MOST_FAULTS: u32 = 12;
        let (faults, early_starts) = (scope.faults, scope.early_starts);
        let conditions = Conditions {
            early_starts,
            faults: plan.any() || faults.any(),
            ..Conditions::default()
        };
        let budget =
            [faults.losses, faults.duplicates, faults.crashes, faults.restarts, faults.mistakes];
        let most: u32 = budget.map(|count| count.min(MOST_FAULTS)).iter().sum();
        let horizon = ((4 * usual_moves) >> pick(6, rng)).max(2 * system.scenario.nodes());
        let count = pick(most as usize + 1, rng).max(pick(most.min(3) as usize + 1, rng));
        let mut fault_times: Vec<usize> = (0..count).map(|_| pick(horizon, rng)).collect();
        fault_times.sort_unstable_by(|a, b| b.cmp(a));
        let mut among = |values: &[f64]| among(values, rng);
        Self {
            walk: Walk::new(system, conditions, scope),
            plan,
            held: [
                among(&[0.0, 0.02, 0.1, 0.3]),
                among(&[0.0, 0.0, 0.1, 0.4]),
                among(&[0.0, 0.3, 1.0]),
            ],
            leak: among(&[0.0, 0.02, 0.1]),
            eagerness: among(&[0.01, 0.1, 0.5]),
            optional: among(&[2.0, 3.0, 5.0, 12.0, f64::INFINITY]) as usize,
            fragility: among(&[0.1, 0.5, 0.9]),
            impatience: among(&[0.01, 0.05, 0.2, 1.0]),
            fault_times,
            epochs: vec![0; system.scenario.nodes()],
            partitions: None,
            salt: rng.word(),
            rng,
        }
    }

    /// Makes at most about `most_moves`, and stops at `deadline`.
    pub fn run(mut self, strategy: Strategy, most_moves: usize, deadline: Instant) -> Walk {
        if let Strategy::Partitions = strategy {
            self.partitions = Some(Partitions::new(self.epochs.len(), self.rng));
            self.optional = usize::MAX;
        }
        while !self.walk.is_over() && self.walk.moves() < most_moves && Instant::now() < deadline {
            let enabled = self.walk.stepper().enabled().into_iter();
            let (faults, mut offered): (Vec<_>, Vec<_>) = enabled.partition(|it| self.is_fault(it));
            offered.retain(|enabled| enabled.due || self.optional > 0);
            if let Some(fault) = self.choose_fault(faults, offered.is_empty()) {
                self.make(fault);
                continue;
            }
            if offered.is_empty() {
                break;
            }
            let network = &self.walk.stepper().system().scenario.network;
            let chosen = match (strategy, &mut self.partitions) {
                (_, Some(phases)) => Vec::from_iter(phases.choose(offered, network, self.rng)),
                (Strategy::HoldBack, None) => self.hold_back(offered),
                (_, None) => Vec::from_iter(self.highest(offered)),
            };
            for Enabled { step, due } in chosen {
                if due || self.optional > 0 {
                    self.optional -= usize::from(!due);
                    self.make(step);
                }
            }
        }
        self.walk
    }

    fn is_fault(&self, Enabled { step, due }: &Enabled) -> bool {
        step.action.is_fault() || matches!(step.action, Action::Suspect { .. }) && !due
    }

    /// The fault to make now, if any. One that is planned comes early if the run `is_resting`.
    fn choose_fault(&mut self, faults: Vec<Enabled>, is_resting: bool) -> Option<Move> {
        let locals = self.walk.stepper().locals();
        let is_free = |it: &Move| match &it.action {
            Action::Drop { message, .. } => message.is_last || locals[it.node].status.is_crashed(),
            _ => false,
        };
        let (mut free, mut dear): (Vec<_>, Vec<_>) =
            faults.into_iter().map(|it| it.step).partition(is_free);
        if !free.is_empty() && self.rng.chance(self.fragility) {
            return Some(free.swap_remove(pick(free.len(), self.rng)));
        }
        let mut has_come = |time: usize| match &self.partitions {
            Some(phases) => phases.is_between_phases() && self.rng.chance(FAULT_BETWEEN_PHASES),
            None => time <= self.walk.moves(),
        };
        self.fault_times.pop_if(|time| !dear.is_empty() && (is_resting || has_come(*time)))?;
        // Each kind of fault is as likely as another, however many messages are in transit.
        self.rng.shuffle(&mut dear);
        let mut kinds = std::collections::HashSet::new();
        dear.retain(|it| kinds.insert(discriminant(&it.action)));
        Some(dear.swap_remove(pick(dear.len(), self.rng)))
    }

    /// A number in 0..1 that is fixed by this run and `name`.
    fn fraction(&self, name: impl std::hash::Hash) -> f64 {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((self.salt, name));
        (hash >> 11) as f64 / (1u64 << 53) as f64
    }

    fn is_held(&self, &Move { node, ref action, .. }: &Move, epoch: u64) -> bool {
        let is_among = |group: u8, name: (u64, u64)| {
            self.fraction((group, name)) < self.held[usize::from(group)]
        };
        match action.message() {
            Some((port, message)) => {
                is_among(0, (message.number.unwrap_or(0), 0))
                    || is_among(1, ((node as u64) << 32 | port.index() as u64, epoch))
            }
            None => is_among(2, (node as u64, epoch)),
        }
    }

    fn hold_back(&mut self, mut offered: Vec<Enabled>) -> Vec<Enabled> {
        self.rng.shuffle(&mut offered);
        let chance = |it: &Enabled| match it.due {
            false => self.eagerness,
            true if self.is_held(&it.step, 0) => self.leak,
            true => 0.6,
        };
        let chances: Vec<f64> = offered.iter().map(chance).collect();
        // The likeliest is made in any case, so what is held back comes once nothing else can.
        let likeliest = (0..chances.len()).max_by(|&a, &b| chances[a].total_cmp(&chances[b]));
        let mut indices = 0..;
        offered.retain(|_| {
            indices.next().is_some_and(|it| Some(it) == likeliest || self.rng.chance(chances[it]))
        });
        offered
    }

    fn highest(&self, offered: Vec<Enabled>) -> Option<Enabled> {
        // The slow links change now and then, as partitions do.
        let period = (self.walk.moves() >> (3 + self.salt % 4)) as u64;
        let priority = |(index, it): (usize, Enabled)| {
            let Move { node, ref action, .. } = it.step;
            let (name, weight) = match action.message() {
                Some((_, message)) => {
                    (message.number, if self.is_held(&it.step, period) { 1e-4 } else { 1.0 })
                }
                None if !it.due => (None, self.eagerness),
                None if matches!(action, Action::Timer { .. }) => (None, self.impatience),
                None => (None, 1.0),
            };
            let name = name.ok_or((self.walk.moves() as u64, index as u64));
            (self.fraction((node as u64, self.epochs[node], name)).ln() / weight, it)
        };
        offered
            .into_iter()
            .enumerate()
            .map(priority)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|it| it.1)
    }

    fn make(&mut self, Move { node, action, .. }: Move) {
        const CHOICES: usize = 4;
        if self.walk.is_over() {
            return;
        }
        self.epochs[node] += 1;
        let choices = (0..CHOICES).map(|_| pick(1 << 30, self.rng)).collect();
        let noticed = |walk: &Walk| {
            (walk.stepper().locals()[node].record.clone(), walk.stepper().outputs().len())
        };
        let before = self.partitions.is_some().then(|| (action.clone(), noticed(&self.walk)));
        match action {
            Action::Deliver { port, message } if self.rng.chance(self.plan.loss) => {
                self.walk.force(Move::new(node, Action::Drop { port, message }))
            }
            Action::Deliver { port, message } if self.rng.chance(self.plan.duplicate) => {
                self.walk.force(Move::new(node, Action::Duplicate { port, message }))
            }
            action => self.walk.attempt(&Move { node, action, choices }),
        }
        if let Some((phases, (action, before))) = self.partitions.as_mut().zip(before) {
            phases.follow(&action, noticed(&self.walk) != before, self.rng);
        }
    }
}
