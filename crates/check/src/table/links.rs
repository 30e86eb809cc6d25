//! The contents of links, and what may befall them.

use super::{Fields, IndexSet, Possible, Table};
use jeton_core::network::End;
use jeton_core::{Action, Environment, EventKind, Status, Stepper};
use smallvec::SmallVec;

/// The contents of a link, as the inputs that its receiver will get, each perhaps with [`OLD`]
/// added. An unordered link is kept sorted, the old first among equals, which makes it a multiset.
pub type Queue = SmallVec<[u32; 4]>;

/// Marks a message that has been in transit for a whole delay.
const OLD: u32 = 1 << 31;
/// Written to a node or a link, it lets one delay pass there.
pub const TICK: u32 = u32::MAX;
/// Written to a link, it empties that for good.
pub const CLOSE: u32 = u32::MAX - 1;
/// In place of a link's contents: it has no room, so the step is left out.
pub const FULL: u32 = u32::MAX;

/// The empty queue, then the closed one if links may close.
pub fn first_queues(fields: &Fields) -> IndexSet<Queue> {
    (0..=fields.closed).map(|closed| Queue::from_elem(CLOSE, closed as usize)).collect()
}

impl Table {
    /// The deliveries that `link` holds, if its value is `queue`.
    pub fn messages(&self, link: usize, queue: u32) -> impl Iterator<Item = u32> {
        self.queue(link, queue).iter().filter(|&&it| it != CLOSE).map(|it| it & !OLD)
    }

    fn queue(&self, link: usize, queue: u32) -> &Queue {
        &self.queues[link - self.fields.nodes][queue as usize]
    }

    fn number_queue(&mut self, link: usize, queue: Queue) -> u32 {
        let bytes = Self::ENTRY_BYTES / 2 + 4 * queue.capacity() as u64;
        let (number, is_new) = self.queues[link - self.fields.nodes].insert_full(queue);
        self.bytes += if is_new { bytes } else { 0 };
        number as u32
    }

    /// The value of `link` when it holds the messages that were sent as `inputs`, in that order.
    pub(super) fn queue_of(&mut self, link: usize, mut inputs: Queue) -> u32 {
        if !self.is_fifo() {
            inputs.sort_unstable();
        }
        self.number_queue(link, inputs)
    }

    fn push(&self, queue: &mut Queue, entry: u32) {
        let place = match self.is_fifo() {
            true => queue.len(),
            false => queue.partition_point(|it| it & !OLD <= entry & !OLD),
        };
        queue.insert(place, entry);
    }

    /// The value of `link` in the state of `stepper`.
    pub(super) fn link_of_stepper(&mut self, stepper: &Stepper, link: usize) -> u32 {
        let (end, mut queue) = (*self.fields.link(link), Queue::new());
        if stepper.locals()[end.receiver].status == Status::Crashed {
            return self.fields.closed;
        }
        for (index, envelope) in stepper.arriving(end.receiver, end.port).enumerate() {
            let delivery =
                Action::Deliver { port: end.port, message: envelope.body.clone().into() };
            let input = self.number_input(end.receiver, delivery);
            self.push(
                &mut queue,
                input | (OLD * u32::from(stepper.is_old(end.receiver, end.port, index))),
            );
        }
        self.number_queue(link, queue)
    }

    /// The value of `link` once `letter` is written to its `queue`.
    pub(super) fn link_written(&mut self, link: usize, queue: u32, letter: u32) -> u32 {
        let known = self.queue(link, queue);
        if letter == CLOSE || known.first() == Some(&CLOSE) {
            return self.fields.closed;
        }
        let mut after = Queue::with_capacity(known.len() + 1);
        after.extend_from_slice(known);
        let capacity = self.environments[0].scope.link_capacity;
        match letter {
            TICK => after.iter_mut().for_each(|it| *it |= OLD),
            _ if capacity.is_some_and(|most| after.len() >= most as usize) => return FULL,
            input => self.push(&mut after, input),
        }
        self.number_queue(link, after)
    }

    /// The deliveries from `link` while it holds `queue`, once the environment is settled, each
    /// with what it then holds.
    pub fn heads(&mut self, link: usize, queue: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let offers = self.on_link(&Environment::default(), link, queue, Status::Running);
        offers.into_iter().map(|it| (it.input, it.rest))
    }

    pub(super) fn on_link(
        &mut self,
        environment: &Environment,
        link: usize,
        queue: u32,
        status: Status,
    ) -> Vec<Possible> {
        let (number, queue, end) =
            (queue, self.queue(link, queue).clone(), *self.fields.link(link));
        let (to, is_old) =
            (End { node: end.receiver as u32, port: end.port }, |at| queue[at] & OLD != 0);
        let mut all = Vec::new();
        for offer in environment.on_link(&self.system.scenario, (to, status), queue.len(), is_old) {
            let (_, &place) = offer.kind.message().expect("it is on a link");
            let (mut input, mut rest) = (queue[place] & !OLD, queue.clone());
            if !self.is_fifo() && place > 0 && queue[place - 1] & !OLD == input {
                continue;
            }
            let rest = match offer.kind {
                EventKind::Duplicate { .. } if self.doubles_for_ever() => number,
                EventKind::Duplicate { .. } => {
                    rest.insert(place, queue[place]);
                    self.number_queue(link, rest)
                }
                _ => {
                    rest.remove(place);
                    self.number_queue(link, rest)
                }
            };
            if offer.kind.is_fault() {
                let envelope = self.action(input).message().expect("it is a delivery").1.clone();
                input = self.number_input(end.receiver, offer.action(|_| envelope));
            }
            all.push(Possible { input, rest, due: offer.due, urgent: offer.urgent, silence: None });
        }
        all
    }

    /// Whether any number of messages may be doubled. Copies would then fill the links without
    /// end, so a duplication is taken to deliver its copy at once.
    pub fn doubles_for_ever(&self) -> bool {
        self.environments[0].scope.faults.duplicates == jeton_core::faults::Faults::FOREVER
    }
}
