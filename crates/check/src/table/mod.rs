//! All that has been learnt of one system: its local states, inputs and link contents, each under
//! a small number, and every local step taken so far. Only this module calls the algorithm.

mod cache;
mod fields;
mod judge;
mod monitor;
mod receive_counts;
mod recurrence;
mod shared;
mod starts;
pub(crate) mod steps;

pub use cache::{SuccessorCache, Transition};
pub use fields::Fields;
pub use recurrence::{recurrent_among, recurrent_steps};
pub use shared::Shared;
pub use steps::{Step, Write};

use crate::budget::Flow;
use foldhash::fast::FixedState;
use jeton_core::{Action, AnyValue, Channels, Environment, Local, Offer, Stepper, System};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::{ops::Range, sync::Arc};

pub type Map<K, V> = hashbrown::HashMap<K, V, FixedState>;
pub type IndexSet<T> = indexmap::IndexSet<T, FixedState>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, FixedState>;

/// The contents of a link, as the inputs that its receiver will get.
type Queue = SmallVec<[u32; 4]>;
/// Each input that a link could give now, with what it would then hold.
pub type Heads = SmallVec<[(u32, u32); 2]>;

/// The shortcuts that an earlier search of the same system has found to be wrong.
#[derive(Clone, Default)]
pub struct Cautions {
    /// A late start looked idle, and is not always. See [`starts`].
    keeps_starts: bool,
    /// The problem understated its interest in these. See [`monitor`].
    distrusted: Vec<monitor::Class>,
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

/// A start, timer or call that a local state allows.
#[derive(Clone, Copy)]
pub struct OwnMove {
    pub input: u32,
    /// Whether a fair run must make it in the end.
    pub due: bool,
    /// The link that must be empty both ways first.
    pub silence: Option<u32>,
}

/// What is known of a local state.
#[derive(Default)]
pub struct LocalInfo {
    pub own: Vec<OwnMove>,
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
    /// What the scheduler may still do. The first is that of a whole run.
    environments: IndexSet<Environment>,
    locals: Vec<IndexMap<Identity, LocalInfo>>,
    received: IndexSet<receive_counts::Received>,
    /// Every event met, faults included, with its node.
    inputs: IndexSet<(usize, Action)>,
    queues: Vec<IndexSet<Queue>>,
    monitors: IndexSet<AnyValue>,
    observations: IndexMap<(usize, monitor::Observed), jeton_core::Interest>,
    pub steps: Vec<Step>,
    /// The steps for an input and a local state, one for each way to choose.
    memo: Map<(u32, u32), Range<u32>>,
    /// The possible steps, in the order that they were found to be.
    pub possible: Vec<u32>,
    /// Those that the search has met.
    pub met: Vec<u32>,
    /// Whether any node has armed a timer that waits for silence.
    pub has_silence_timers: bool,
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
            queues: fields.links().map(|_| IndexSet::from_iter([Queue::new()])).collect(),
            monitors: IndexSet::default(),
            observations: IndexMap::default(),
            steps: Vec::new(),
            memo: Map::default(),
            possible: Vec::new(),
            met: Vec::new(),
            has_silence_timers: false,
            bytes: 0,
            fields,
        }
    }

    /// The state that `stepper` is in.
    pub fn state_of(&mut self, stepper: &Stepper) -> Vec<u32> {
        let mut state = vec![0; self.fields.count()];
        for (node, local) in stepper.locals().iter().enumerate() {
            state[node] = self.number_local(node, local.clone());
        }
        for (node, port, envelope) in stepper.in_transit() {
            let (link, message) = (self.fields.arriving(node, port), envelope.body.clone().into());
            let input = self.number_input(node, Action::Deliver { port, message });
            state[link] = self.insert(link, state[link], input);
        }
        state[self.fields.monitor] = self.monitors.insert_full(stepper.monitor().clone()).0 as u32;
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
        let environment = self.environments[0];
        let offers = environment.at_node(&self.system, &self.system.place(node), local);
        let has_own_moves = !offers.is_empty();
        let own = offers.into_iter().filter(|offer| !offer.kind.is_fault()).map(|offer| {
            let silence =
                offer.awaited_silence().map(|port| self.fields.arriving(node, port) as u32);
            self.has_silence_timers |= silence.is_some();
            OwnMove { due: offer.due, input: self.number_own(node, offer), silence }
        });
        let awaits_start = environment.awaits_start(local.status);
        LocalInfo { own: own.collect(), has_own_moves, awaits_start, ..LocalInfo::default() }
    }

    fn number_own(&mut self, node: usize, offer: Offer) -> u32 {
        self.number_input(node, offer.kind.map_message(|_| unreachable!("no link is involved")))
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

    fn queue(&self, link: usize, queue: u32) -> &Queue {
        &self.queues[link - self.fields.nodes][queue as usize]
    }

    fn number_queue(&mut self, link: usize, queue: Queue) -> u32 {
        let bytes = Self::ENTRY_BYTES / 2 + 4 * queue.len() as u64;
        let (number, is_new) = self.queues[link - self.fields.nodes].insert_full(queue);
        self.bytes += if is_new { bytes } else { 0 };
        number as u32
    }

    /// `queue` with one more message. An unordered link is kept sorted, which makes it a multiset.
    fn insert(&mut self, link: usize, queue: u32, input: u32) -> u32 {
        let mut queue = self.queue(link, queue).clone();
        let place =
            if self.is_fifo() { queue.len() } else { queue.partition_point(|&it| it < input) };
        queue.insert(place, input);
        self.number_queue(link, queue)
    }

    /// The deliveries from `link` while it holds `queue`.
    pub fn heads(&mut self, link: usize, queue: u32) -> Heads {
        self.on_link(Environment::default(), link, queue, false)
    }

    /// The faults that may befall a node or a link, whose `field` has this `value`.
    pub fn faults(&mut self, environment: u32, field: usize, value: u32) -> Heads {
        let environment = self.environments[environment as usize];
        if field >= self.fields.nodes {
            return self.on_link(environment, field, value, true);
        }
        let offers =
            environment.at_node(&self.system, &self.system.place(field), self.local(field, value));
        let faults = offers.into_iter().filter(|offer| offer.kind.is_fault());
        faults.map(|offer| (self.number_own(field, offer), value)).collect()
    }

    fn on_link(
        &mut self,
        environment: Environment,
        link: usize,
        queue: u32,
        faults: bool,
    ) -> Heads {
        let (queue, end) = (self.queue(link, queue).clone(), *self.fields.link(link));
        let mut heads = Heads::new();
        for Offer { kind, .. } in
            environment.on_link(self.system.scenario.channels, end.port, queue.len())
        {
            let (_, &place) = kind.message().expect("it is on a link");
            if kind.is_fault() != faults || place > 0 && queue[place - 1] == queue[place] {
                continue;
            }
            let (mut rest, mut input) = (queue.clone(), queue[place]);
            match kind {
                jeton_core::EventKind::Duplicate { .. } => rest.insert(place, input),
                _ => _ = rest.remove(place),
            }
            if faults {
                let envelope = self.action(input).message().expect("it is a delivery").1.clone();
                input = self.number_input(end.receiver, kind.map_message(|_| envelope));
            }
            heads.push((input, self.number_queue(link, rest)));
        }
        heads
    }

    /// Whether a state with this `environment` may still have a fault.
    pub fn has_faults_left(&self, environment: u32) -> bool {
        self.environments[environment as usize].faults.any()
    }

    /// The steps for `input` in `local`, which the search has met in a real state.
    pub fn meet(&mut self, input: u32, local: u32) -> Flow<Range<u32>> {
        // Faults are finitely many, so they lie on no cycle, and the reduction waits for the last.
        if self.action(input).is_fault() {
            return self.steps_of(input, local);
        }
        // Counts never come round again, so cycles show only in the plain steps.
        if let Some((plain, _)) = self.uncounted(self.inputs[input as usize].0, local) {
            self.meet(input, plain)?;
        }
        let steps = self.steps_of(input, local)?;
        for step in steps.clone() {
            if !std::mem::replace(&mut self.steps[step as usize].is_met, true) {
                self.met.push(step);
                self.admit(step)?;
            }
        }
        Ok(steps)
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
