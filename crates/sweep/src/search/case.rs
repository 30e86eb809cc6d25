//! What a search may vary, and the small changes that it tries.

use crate::TypedOptions;
use jeton_core::network::{Shape, Weights};
use jeton_core::{Id, Initiators, Knows, Network, Result, Rng, Scenario, System};
use jeton_sim::{Delay, Options};
use jeton_workbench::{DrawWeights, Ids, Ports, Prepared, RunSpec, Starters, Workbench};
use std::sync::Arc;

/// A link's own delay runs from 1 to this.
const SLOWEST_LINK: u64 = 32;
/// Above this many ports, links get no delay or weight of their own.
const MAX_PORTS: u64 = 1 << 22;

/// Makes a case plainer, with parts of the first case.
type Simplification = dyn Fn(&Case, Case) -> Case;

/// One input and one schedule.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Case {
    ids: Vec<Id>,
    starts: Vec<bool>,
    delay: Delay,
    /// A number for each port: its link's weight if the algorithm reads weights, and else its delay
    /// under [`Delay::Weight`]. Empty until one is changed.
    links: Arc<Vec<f64>>,
    seed: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Knob {
    Ids,
    Initiators,
    Delay,
    Links,
    Seed,
}

/// Every case that the options leave open.
pub(super) struct Space {
    pub run: RunSpec,
    options: TypedOptions,
    /// The case that `jeton run` would make.
    pub first: Prepared,
    reads_weights: bool,
    /// What may change, each as often as it should be tried.
    knobs: Vec<Knob>,
}

impl Space {
    pub fn new(
        workbench: &Workbench,
        mut run: RunSpec,
        options: TypedOptions,
        chooses_crashes: bool,
    ) -> Result<Self> {
        // What stands for every case in a check is simply left open here.
        let setup = &mut run.setup;
        setup.ids.take_if(|ids| *ids == Ids::All);
        setup.initiators.take_if(|starters| *starters == Starters::Any);
        let prepared = workbench.prepare(&run)?;
        let (needs, network) = (prepared.system.program.needs, &prepared.system.scenario.network);
        let reads_weights = needs.knows.contains(Knows::WEIGHTS);
        // A node that nobody wakes does nothing, so crashes of a few initiators stall any algorithm.
        let may_crash = chooses_crashes || !prepared.options.faults.crashes.is_empty();
        let may_choose =
            matches!(needs.initiators, Initiators::Any | Initiators::One) && !may_crash;
        let are_drawn = matches!(network.weights, Weights::Drawn(_));
        let links_are_open = match reads_weights {
            true => are_drawn && run.setup.draw_weights == DrawWeights::Random,
            false => !options.has("delay"),
        };
        let knobs = [
            (Knob::Ids, 12, run.setup.ids.is_none() && needs.ids && !run.setup.anonymous),
            (Knob::Initiators, 2, run.setup.initiators.is_none() && may_choose),
            (Knob::Delay, 1, !options.has("delay")),
            (Knob::Links, 6, links_are_open && (1..=MAX_PORTS).contains(&network.slots())),
            (Knob::Seed, 1, true),
        ];
        let open = knobs.into_iter().filter(|(.., is_open)| *is_open);
        Ok(Self {
            knobs: open.flat_map(|(knob, often, _)| std::iter::repeat_n(knob, often)).collect(),
            first: prepared,
            options,
            reads_weights,
            run,
        })
    }

    fn scenario(&self) -> &Scenario {
        &self.first.system.scenario
    }

    pub fn first_case(&self) -> Case {
        let (scenario, Options { delay, seed, .. }) = (self.scenario(), &self.first.options);
        let starts = (0..scenario.nodes()).map(|node| scenario.is_initiator(node)).collect();
        Case {
            ids: scenario.ids.clone(),
            starts,
            delay: *delay,
            links: Arc::default(),
            seed: *seed,
        }
    }

    /// A case with everything that is open drawn afresh.
    pub fn random_case(&self, rng: &mut Rng) -> Case {
        let mut case = self.first_case();
        if self.knobs.contains(&Knob::Ids) {
            rng.shuffle(&mut case.ids);
        }
        for knob in [Knob::Initiators, Knob::Links, Knob::Delay] {
            if self.knobs.contains(&knob) && rng.chance(0.5) {
                self.turn(knob, &mut case, rng);
            }
        }
        Case { seed: rng.word() >> 32, ..case }
    }

    /// `case` with one small change, or now and then a few.
    pub fn neighbour(&self, case: &Case, rng: &mut Rng) -> Case {
        let mut case = case.clone();
        loop {
            self.turn(self.knobs[pick(self.knobs.len(), rng)], &mut case, rng);
            if !rng.chance(0.2) {
                return case;
            }
        }
    }

    fn turn(&self, knob: Knob, case: &mut Case, rng: &mut Rng) {
        match knob {
            Knob::Ids => rearrange(&mut case.ids, rng),
            Knob::Initiators => {
                let is_single = self.first.system.program.needs.initiators == Initiators::One;
                change_initiators(&mut case.starts, is_single, rng)
            }
            Knob::Delay if rng.chance(0.5) => case.delay = Delay::Unit,
            Knob::Delay => case.delay = Delay::default(),
            Knob::Links => self.change_links(case, rng),
            Knob::Seed => case.seed = rng.word() >> 32,
        }
    }

    fn change_links(&self, case: &mut Case, rng: &mut Rng) {
        let (network, links) = (&self.scenario().network, Arc::make_mut(&mut case.links));
        let most = if self.reads_weights { Weights::HEAVIEST_DRAWN } else { SLOWEST_LINK };
        let set = |links: &mut [f64], node, port, rng: &mut Rng| {
            let is_extreme = !self.reads_weights && rng.chance(0.5);
            let above_1 = if is_extreme { rng.below(2) * (most - 1) } else { rng.below(most) };
            let far = network.far_end(node, port);
            links[network.slot(node, port)] = (1 + above_1) as f64;
            if self.reads_weights {
                links[network.slot(far.node as usize, far.port)] = (1 + above_1) as f64;
            }
        };
        if links.is_empty() {
            links.resize(network.slots() as usize, most as f64);
            if self.reads_weights || rng.chance(0.5) {
                for node in 0..network.nodes() {
                    network.ports(node).for_each(|port| set(links, node, port, rng));
                }
            }
        }
        let node = pick(network.nodes(), rng);
        set(links, node, jeton_core::Port::new(pick(network.degree(node), rng)), rng);
        if !self.options.has("delay") && (!self.reads_weights || rng.chance(0.1)) {
            case.delay = Delay::Weight;
        }
    }

    /// Whether `case` gives links numbers that no option of `jeton run` can.
    fn uses_links(&self, case: &Case) -> bool {
        !case.links.is_empty() && (self.reads_weights || case.delay == Delay::Weight)
    }

    pub fn prepare(&self, case: &Case) -> Result<Prepared> {
        let mut scenario = self.scenario().clone();
        scenario.ids.clone_from(&case.ids);
        scenario.initiators = (0..).zip(&case.starts).filter(|at| *at.1).map(|at| at.0).collect();
        if self.uses_links(case) {
            let mut network = Network::clone(&scenario.network);
            network.weights = Weights::Listed(case.links.to_vec());
            scenario.network = Arc::new(network);
        }
        let system = self.first.system.on(scenario)?;
        let options = self.run.options.for_scenario(&system.scenario, case.seed)?;
        let options = Options { delay: case.delay, ..options };
        Ok(Prepared { system, options, notes: Vec::new(), names: None })
    }

    /// The system that a trace of `case` shows. Delays are no part of it.
    pub fn system(&self, case: &Case) -> Result<System> {
        Ok(self.prepare(&Case { delay: Delay::Unit, ..case.clone() })?.system)
    }

    /// Plainer cases, each of which undoes one kind of change.
    pub fn simplifications(&self) -> [&Simplification; 5] {
        [
            &|case, first| Case { links: first.links, delay: first.delay, ..case.clone() },
            &|case, first| match case.delay == Delay::Weight && !case.links.is_empty() {
                true => Case { links: first.links, delay: Delay::Unit, ..case.clone() },
                false => case.clone(),
            },
            &|case, first| Case { seed: first.seed, ..case.clone() },
            &|case, first| Case { starts: first.starts, ..case.clone() },
            &|case, first| Case { ids: first.ids, ..case.clone() },
        ]
    }

    /// The `jeton run` command that makes `case`, if there is one.
    pub fn command(&self, case: &Case) -> Option<String> {
        let first = self.first_case();
        // Another seed would also draw other links, weights or ports.
        let is_drawn = matches!(self.scenario().network.shape, Shape::Tree | Shape::Unknown)
            || self.reads_weights
            || case.delay == Delay::Weight;
        let is_file = std::path::Path::new(&self.run.network).exists();
        let seed_shapes_network = is_drawn && !is_file || self.run.setup.ports == Ports::Random;
        if self.uses_links(case) || case.seed != first.seed && seed_shapes_network {
            return None;
        }
        let list = |is_listed: &dyn Fn(usize) -> bool| {
            let ids = case.ids.iter().enumerate().filter(|(node, _)| is_listed(*node));
            ids.map(|(_, id)| id.to_string()).collect::<Vec<_>>().join(",")
        };
        let replaced = ["ids", "initiators", "delay", "seed", "max-seconds"];
        let mut options = replaced.iter().fold(self.options.clone(), |all, name| all.without(name));
        options.set("ids", &list(&|_| true));
        match (case.starts.contains(&true), case.starts.contains(&false)) {
            (true, true) => options.set("initiators", &list(&|node| case.starts[node])),
            (true, false) => options.set("initiators", "all"),
            (false, _) => {}
        }
        options.set("delay", &case.delay.to_string());
        options.set("seed", &case.seed.to_string());
        let subject = [self.run.algorithm.clone(), self.run.network.clone()].into_iter();
        Some(format!("jeton run {}", shell_words::join(subject.chain(options.words()))))
    }
}

pub(super) fn pick(count: usize, rng: &mut Rng) -> usize {
    rng.below(count as u64) as usize
}

pub(super) fn among<T: Copy>(values: &[T], rng: &mut Rng) -> T {
    values[pick(values.len(), rng)]
}

/// Changes the order of `ids` a little, along the list of nodes or along the ids' own order.
fn rearrange(ids: &mut [Id], rng: &mut Rng) {
    let (a, b) = (pick(ids.len(), rng), pick(ids.len(), rng));
    let (from, to) = (ids[a], ids[b]);
    let stretch = &mut ids[a.min(b)..=a.max(b)];
    match rng.below(6) {
        0 => ids.swap(a, b),
        1 => stretch.reverse(),
        2 => stretch.rotate_left(1),
        3 => stretch.rotate_right(1),
        4 => stretch.rotate_left(pick(stretch.len(), rng)),
        // One node takes another's id, and the ids between move up or down to make room.
        _ => {
            let between = from.min(to)..=from.max(to);
            let mut nodes: Vec<usize> =
                (0..ids.len()).filter(|&n| between.contains(&ids[n])).collect();
            nodes.sort_unstable_by_key(|&node| ids[node].abs_diff(from));
            nodes[1..].iter().for_each(|&node| ids.swap(a, node));
        }
    }
}

fn change_initiators(starts: &mut [bool], is_single: bool, rng: &mut Rng) {
    let node = pick(starts.len(), rng);
    match if is_single { 0 } else { rng.below(5) } {
        0 => starts.fill(false),
        1 => starts.fill(true),
        2 => {
            let share = rng.fraction();
            starts.fill_with(|| rng.chance(share));
        }
        _ => starts[node] ^= true,
    }
    starts[node] |= !starts.contains(&true);
}
