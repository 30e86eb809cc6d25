//! All that has been learnt of one system: its local states, inputs and link contents, each under
//! a small number, and every local step taken so far. Only this module calls the algorithm.

mod fields;
mod judge;
mod receipts;
mod starts;
mod steps;

pub use fields::Fields;
pub use steps::{Step, Write};

use crate::options::Flow;
use foldhash::fast::FixedState;
use jeton_core::stepper::{Action, Move, Parcel, Stepper};
use jeton_core::{AnyNode, AnyValue, Channels, Input, Local, Problem, Status, System};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::{ops::Range, sync::Arc};

pub type Map<K, V> = hashbrown::HashMap<K, V, FixedState>;
pub type IndexSet<T> = indexmap::IndexSet<T, FixedState>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, FixedState>;

/// The contents of a link, as the inputs that its receiver will get.
type Queue = SmallVec<[u32; 4]>;
/// Each message that a link could deliver now, with what would remain.
pub type Heads = SmallVec<[(u32, u32); 2]>;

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
pub struct Standing {
    pub own: Vec<OwnMove>,
    /// It must start before it receives.
    pub is_deaf: bool,
    /// The steps from it that some run may take.
    pub possible: Vec<u32>,
    /// It may also stand for the same state with an idle start still to come.
    hides_start: bool,
}

/// What a local state's number stands for.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Plain(Local),
    /// The local state with this number, after these [`receipts`].
    Counted {
        plain: u32,
        receipts: u32,
    },
}

pub struct Model {
    pub system: System,
    pub fields: Arc<Fields>,
    early_starts: bool,
    absorbs_starts: bool,
    locals: Vec<IndexMap<Identity, Standing>>,
    receipts: IndexSet<receipts::Receipts>,
    inputs: IndexSet<(usize, Input<AnyNode>)>,
    queues: Vec<IndexSet<Queue>>,
    monitors: IndexSet<AnyValue>,
    sights: IndexSet<(usize, steps::Sight)>,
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

impl Model {
    /// A table entry with its share of empty slots and copies.
    const ENTRY_BYTES: u64 = 256;

    pub fn new(system: &System, fields: Arc<Fields>, early_starts: bool, absorbs: bool) -> Self {
        Self {
            system: system.clone(),
            early_starts,
            absorbs_starts: absorbs,
            locals: (0..fields.nodes).map(|_| IndexMap::default()).collect(),
            receipts: IndexSet::default(),
            inputs: IndexSet::default(),
            queues: fields.links().map(|_| IndexSet::from_iter([Queue::new()])).collect(),
            monitors: IndexSet::default(),
            sights: IndexSet::default(),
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
        for (node, Parcel { port, message, .. }) in stepper.in_transit() {
            let link = self.fields.arriving(node, port);
            let input = self.number_input(node, Input::Receive(port, message));
            state[link] = self.insert(link, state[link], input, false);
        }
        state[self.fields.monitor] = self.monitors.insert_full(stepper.monitor().clone()).0 as u32;
        state
    }

    fn number_input(&mut self, node: usize, input: Input<AnyNode>) -> u32 {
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
                let standing = self.new_standing(node, local);
                self.locals[node].insert_full(identity, standing).0
            }
            (known, _) => known.expect("the identity is plain"),
        };
        (index as u32) << 1 | u32::from(!self.locals[node][index].own.is_empty())
    }

    fn new_standing(&mut self, node: usize, local: &Local) -> Standing {
        let is_deaf = self.early_starts && local.status == Status::StartDue;
        let mut offers = Vec::new();
        if local.status == Status::StartDue {
            offers.push((Input::Start, true, None));
        }
        if local.status.is_live() && !is_deaf {
            offers
                .extend(local.timers.iter().map(|&timer| (Input::Timer(timer), true, timer.port)));
            let calls = self.system.problem.calls(&self.system.place(node), &local.record);
            offers.extend(
                calls.into_iter().map(|call| (Input::Request(call.request), call.due, None)),
            );
        }
        let own = offers.into_iter().map(|(input, due, port)| {
            let silence = port.map(|port| self.fields.arriving(node, port) as u32);
            self.has_silence_timers |= silence.is_some();
            OwnMove { input: self.number_input(node, input), due, silence }
        });
        Standing { own: own.collect(), is_deaf, ..Standing::default() }
    }

    pub fn local(&self, node: usize, local: u32) -> &Local {
        match self.locals[node].get_index(index_of(local)).expect("a number that was given out").0 {
            Identity::Plain(local) => local,
            Identity::Counted { plain, .. } => self.local(node, *plain),
        }
    }

    pub fn standing(&self, node: usize, local: u32) -> &Standing {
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

    /// The local state of `node` once it has crashed in `local`.
    pub fn crashed(&mut self, node: usize, local: u32) -> u32 {
        let mut local = self.local(node, local).clone();
        local.crash();
        self.number_local(node, local)
    }

    pub fn is_call(&self, input: u32) -> bool {
        matches!(self.inputs[input as usize].1, Input::Request(_))
    }

    /// The link that `input` comes by, if it is a message.
    pub fn link_of(&self, input: u32) -> Option<usize> {
        match self.inputs[input as usize] {
            (node, Input::Receive(port, _)) => Some(self.fields.arriving(node, port)),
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
    pub fn insert(&mut self, link: usize, queue: u32, input: u32, in_front: bool) -> u32 {
        let mut queue = self.queue(link, queue).clone();
        let place = match (self.is_fifo(), in_front) {
            (true, true) => 0,
            (true, false) => queue.len(),
            (false, _) => queue.partition_point(|&other| other < input),
        };
        queue.insert(place, input);
        self.number_queue(link, queue)
    }

    pub fn heads(&mut self, link: usize, queue: u32) -> Heads {
        let queue = self.queue(link, queue).clone();
        let reach = if self.is_fifo() { queue.len().min(1) } else { queue.len() };
        let places = (0..reach).filter(|&place| place == 0 || queue[place - 1] != queue[place]);
        let head = |place| {
            let mut rest = queue.clone();
            (rest.remove(place), self.number_queue(link, rest))
        };
        places.map(head).collect()
    }

    /// The steps for `input` in `local`, which the search has met in a real state.
    pub fn meet(&mut self, input: u32, local: u32) -> Flow<Range<u32>> {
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

    /// The move that gives `input` to its node, or else does `to_parcel` to that message.
    pub fn move_of(&self, input: u32, to_parcel: fn(Parcel) -> Action) -> Move {
        let (node, input) = self.inputs[input as usize].clone();
        let action = match input {
            Input::Start => Action::Start,
            Input::Receive(port, message) => to_parcel(Parcel { port, message, number: None }),
            Input::Request(request) => Action::Request(request),
            Input::Timer(timer) => Action::Timer(timer),
        };
        Move::new(node, action)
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
    Model::ENTRY_BYTES + 2 * scale.finish()
}
