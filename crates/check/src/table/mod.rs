//! All that has been learnt of one system: its local states, inputs and link contents, each under
//! a small number, and every local step taken so far. Only this module calls the algorithm.

mod asker;
mod cache;
mod dead_messages;
mod fields;
mod formulas;
mod growth;
mod judge;
mod links;
mod monitor;
mod receive_counts;
mod recurrence;
mod shared;
mod starts;
mod steps;
mod symmetry;

pub use asker::Asker;
pub use cache::{SuccessorCache, Transition};
pub use fields::Fields;
pub use formulas::{Sight, View};
pub use links::FULL;
pub use recurrence::{recurrent_among, recurrent_steps};
pub use shared::Shared;
pub use steps::{Step, UNDECLARED_RANK, Write};

use crate::budget::Flow;
pub use crate::graph::Map;
use foldhash::fast::FixedState;
use jeton_core::temporal::Reads;
use jeton_core::{Action, AnyValue, Channels, Environment, Local, Offer, Output, Stepper, System};
use std::hash::{Hash, Hasher};
use std::{ops::Range, sync::Arc};

pub type IndexSet<T> = indexmap::IndexSet<T, FixedState>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, FixedState>;

/// The shortcuts that an earlier search of the same system has found to be wrong.
#[derive(Clone, Default)]
pub struct Cautions {
    /// A late start looked idle, and is not always. See [`starts`].
    keeps_starts: bool,
    /// The problem understated its interest in these. See [`monitor`].
    distrusted: Vec<monitor::Class>,
    /// Some node sends to itself.
    pub own_links: bool,
    /// What formulas read. No other outputs are kept.
    pub reads: Reads,
    /// The formulas, by index, that read what cannot be seen.
    pub hidden: Vec<usize>,
    /// Why persistent sets are not used, once that is settled.
    pub no_persistent_sets: Option<&'static str>,
    /// The nodes that are not interchangeable.
    pub asymmetries: Vec<symmetry::Asymmetry>,
    /// Why symmetry, and why late steps, have been given up.
    pub no_symmetry: Option<&'static str>,
    pub no_late_steps: Option<&'static str>,
}

/// Whether the node with this local state can move without a message. The lowest bit says so,
/// which lets a search pass over the others without looking them up.
#[inline]
pub fn has_own_moves(local: u32) -> bool {
    local & 1 == 1
}

/// The position of a local state among those of its node.
#[inline]
pub fn index_of(local: u32) -> usize {
    (local >> 1) as usize
}

/// An event that a node or a link offers.
#[derive(Clone, Copy)]
pub struct Possible {
    pub input: u32,
    /// What the link then holds. For a node, its state as it is.
    pub rest: u32,
    /// See [`Offer`].
    pub due: bool,
    pub urgent: bool,
    /// The link that must be empty both ways first.
    pub silence: Option<u32>,
}

/// What is known of a local state.
#[derive(Default)]
pub struct LocalInfo {
    /// Its starts, timers and calls, once the environment is settled.
    pub own: Vec<Possible>,
    /// Whether anything can happen to it without a message, a fault included.
    has_own_moves: bool,
    /// It must start before it receives.
    pub awaits_start: bool,
    /// The steps from it that some run may take.
    pub possible: Vec<u32>,
    /// It may also stand for the same state with an idle start still to come.
    hides_start: bool,
}

/// What a local state's number stands for.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Plain(Local),
    /// The local state with this number, after these [`receive_counts`].
    Counted {
        plain: u32,
        received: u32,
    },
}

pub struct Table {
    pub system: System,
    pub fields: Arc<Fields>,
    pub cautions: Cautions,
    /// The first is that of the first state.
    environments: IndexSet<Environment>,
    locals: Vec<IndexMap<Identity, LocalInfo>>,
    received: IndexSet<receive_counts::Received>,
    /// Every event met, faults included, with its node.
    inputs: IndexSet<(usize, Action)>,
    queues: Vec<IndexSet<links::Queue>>,
    monitors: IndexSet<AnyValue>,
    outputs: IndexSet<Output>,
    /// Lists of those.
    logs: IndexSet<Vec<u32>>,
    observations: IndexMap<(usize, monitor::Observed), jeton_core::Interest>,
    pub steps: Vec<Step>,
    /// The steps for an input and a local state, one for each way to choose.
    memo: Map<(u32, u32), Range<u32>>,
    /// The possible steps, in the order that they were found to be.
    pub possible: Vec<u32>,
    /// Those that the search has met.
    pub met: Vec<u32>,
    dead: dead_messages::DeadMessages,
    pub symmetry: symmetry::Symmetry,
    /// Whether any timer waits for silence, and whether any step is left out.
    pub waits_for_silence: bool,
    pub leaves_out: bool,
    /// Whether any step tosses a coin.
    pub has_coins: bool,
    /// An estimate of the memory held, with the threads' copies.
    pub bytes: u64,
}

impl Table {
    /// A table entry with its share of empty slots and copies.
    const ENTRY_BYTES: u64 = 256;

    pub fn new(
        system: &System,
        fields: Arc<Fields>,
        environment: Environment,
        cautions: Cautions,
    ) -> Self {
        Self {
            system: system.clone(),
            cautions,
            environments: IndexSet::from_iter([environment]),
            locals: (0..fields.nodes).map(|_| IndexMap::default()).collect(),
            received: IndexSet::default(),
            inputs: IndexSet::default(),
            queues: fields.links().map(|_| links::first_queues(&fields)).collect(),
            outputs: IndexSet::default(),
            logs: IndexSet::from_iter([Vec::new()]),
            monitors: IndexSet::default(),
            observations: IndexMap::default(),
            steps: Vec::new(),
            memo: Map::default(),
            possible: Vec::new(),
            met: Vec::new(),
            dead: Default::default(),
            symmetry: Default::default(),
            waits_for_silence: false,
            leaves_out: false,
            has_coins: false,
            bytes: 0,
            fields,
        }
    }

    /// The state that `stepper` is in. Its environment is the first.
    pub fn state_of(&mut self, stepper: &Stepper) -> Vec<u32> {
        let mut state = vec![0; self.fields.count()];
        for (node, local) in stepper.locals().iter().enumerate() {
            state[node] = self.number_local(node, local.clone());
            for link in self.fields.inbound(node) {
                state[link] = self.link_of_stepper(stepper, link);
            }
        }
        state[self.fields.monitor] = self.monitors.insert_full(stepper.monitor().clone()).0 as u32;
        let outputs: Vec<u32> =
            stepper.outputs().iter().filter_map(|it| self.number_output(it)).collect();
        state[self.fields.outputs] =
            outputs.into_iter().fold(0, |log, output| self.logged(log, output));
        state
    }

    fn number_input(&mut self, node: usize, input: Action) -> u32 {
        let bytes = weight(&input);
        let (number, is_new) = self.inputs.insert_full((node, input));
        self.bytes += if is_new { bytes } else { 0 };
        number as u32
    }

    fn number_local(&mut self, node: usize, local: Local) -> u32 {
        let identity = Identity::Plain(local);
        let index = match (self.locals[node].get_index_of(&identity), &identity) {
            (None, Identity::Plain(local)) => {
                self.bytes += weight(local);
                let info = self.new_info(node, local);
                self.locals[node].insert_full(identity, info).0
            }
            (known, _) => known.expect("the identity is plain"),
        };
        (index as u32) << 1 | u32::from(self.locals[node][index].has_own_moves)
    }

    fn new_info(&mut self, node: usize, local: &Local) -> LocalInfo {
        let first = &self.environments[0];
        let (is_settled, awaits_start) =
            (first.is_settled(&self.system), first.awaits_start(local.status));
        let own = self.at_node(&first.once_settled(), node, local);
        LocalInfo {
            has_own_moves: !own.is_empty() || !is_settled,
            own,
            awaits_start,
            ..LocalInfo::default()
        }
    }

    fn at_node(&mut self, environment: &Environment, node: usize, local: &Local) -> Vec<Possible> {
        let offers = environment.at_node(&self.system, &self.system.place(node), local);
        let possible = |offer: Offer| {
            let silence = offer.awaited_silence.map(|port| self.fields.arriving(node, port) as u32);
            self.waits_for_silence |= silence.is_some();
            let input = self.number_input(node, offer.own_action());
            Possible { input, rest: 0, due: offer.due, urgent: offer.urgent, silence }
        };
        offers.into_iter().map(possible).collect()
    }

    /// All that may befall a `field` with this `value`: a node, or a link to a node in `local`.
    pub fn offers(
        &mut self,
        environment: u32,
        (field, value): (usize, u32),
        local: u32,
    ) -> Vec<Possible> {
        let (environment, node) =
            (self.environments[environment as usize].clone(), self.fields.node_of(field));
        if field != node {
            return self.on_link(&environment, field, value, self.local(node, local).status);
        }
        let own = self.at_node(&environment, node, &self.local(node, local).clone());
        own.into_iter().map(|it| Possible { rest: local, ..it }).collect()
    }

    /// The input that lets time pass.
    pub fn tick(&mut self) -> u32 {
        self.number_input(0, Action::Tick)
    }

    /// Whether any run has got past the choice of first states.
    pub fn has_begun(&self) -> bool {
        self.environments.iter().any(Environment::is_observable)
    }

    pub fn environment(&self, number: u32) -> &Environment {
        &self.environments[number as usize]
    }

    pub fn local(&self, node: usize, local: u32) -> &Local {
        match self.locals[node].get_index(index_of(local)).expect("a number that was given out").0 {
            Identity::Plain(local) => local,
            Identity::Counted { plain, .. } => self.local(node, *plain),
        }
    }

    pub fn info(&self, node: usize, local: u32) -> &LocalInfo {
        &self.locals[node][index_of(local)]
    }

    /// How many local states of `node` are known.
    pub fn locals(&self, node: usize) -> usize {
        self.locals[node].len()
    }

    /// How many inputs are known.
    pub fn inputs(&self) -> usize {
        self.inputs.len()
    }

    pub fn is_call(&self, input: u32) -> bool {
        matches!(self.action(input), Action::Request { .. })
    }

    /// The event that `input` numbers.
    pub fn action(&self, input: u32) -> &Action {
        &self.inputs[input as usize].1
    }

    /// The link that `input` comes by, if it is a delivery.
    pub fn link_of(&self, input: u32) -> Option<usize> {
        match self.inputs[input as usize] {
            (node, Action::Deliver { port, .. }) => Some(self.fields.arriving(node, port)),
            _ => None,
        }
    }

    pub fn is_fifo(&self) -> bool {
        self.system.scenario.channels == Channels::Fifo
    }

    /// The steps for `input` in `local`, which the search has met in a real state.
    pub fn meet(&mut self, input: u32, local: u32) -> Flow<Range<u32>> {
        // Counts never come round again, so cycles show only in the plain steps.
        if let Some((plain, _)) = self.uncounted(self.inputs[input as usize].0, local) {
            self.meet(input, plain)?;
        }
        let steps = self.steps_of(input, local)?;
        self.symmetry.rely_on_steps(input, local, true);
        self.note_met(steps.clone()).map(|()| steps)
    }

    fn note_met(&mut self, steps: Range<u32>) -> Flow {
        for step in steps {
            if !std::mem::replace(&mut self.steps[step as usize].is_met, true) {
                self.met.push(step);
                self.admit(step)?;
            }
        }
        Ok(())
    }

    /// Notes that some run may take `step`.
    pub fn admit(&mut self, number: u32) -> Flow {
        let step = &mut self.steps[number as usize];
        if std::mem::replace(&mut step.is_possible, true) {
            return Ok(());
        }
        self.possible.push(number);
        self.locals[step.node][index_of(step.from)].possible.push(number);
        self.follow_hidden_start(number)
    }

    /// Whether `input` is known to be possible in `local`.
    pub fn is_possible(&self, input: u32, local: u32) -> bool {
        let steps = self.memo.get(&(input, local));
        steps.is_some_and(|steps| self.steps[steps.start as usize].is_possible)
    }
}

/// Roughly the memory that keeping `value` takes, from how much of it there is to hash.
fn weight(value: &impl Hash) -> u64 {
    struct Scale(u64);
    impl Hasher for Scale {
        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len() as u64;
        }

        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut scale = Scale(0);
    value.hash(&mut scale);
    Table::ENTRY_BYTES + 2 * scale.finish()
}
