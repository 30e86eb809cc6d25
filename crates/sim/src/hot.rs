//! The innermost loops, and fetching their memory ahead.

use crate::calendar::Bucket;
use crate::site::Site;
use crate::world::{Turn, World};
use jeton_core::prefetch;
use jeton_core::step::{failure, guarded, step_unguarded};
use jeton_core::{EventKind, Input, Node, Port, Record, Transit};
use std::ops::Range;

/// The nodes and their sites, by position.
pub(crate) struct Members<N: Node> {
    pub nodes: Vec<N>,
    pub sites: Vec<Site<Record<N>>>,
}

impl<N: Node> Members<N> {
    /// Whether they and their links outgrow a core's cache, and are worth fetching.
    #[inline(always)]
    fn outgrow_the_cache(&self) -> bool {
        const CACHE_BYTES: usize = 1 << 20;
        const LINK_BYTES: usize = 48;
        self.nodes.len()
            > CACHE_BYTES / (size_of::<N>() + size_of::<Site<Record<N>>>() + LINK_BYTES)
    }

    /// Both, with lengths that are visibly equal, so that one test of bounds serves.
    #[inline(always)]
    fn split(&mut self) -> (&mut [N], &mut [Site<Record<N>>]) {
        let sites = &mut self.sites[..self.nodes.len()];
        (&mut self.nodes, sites)
    }
}

/// How many messages are delivered between two rounds of fetching. A longer round stalls the core.
const STRIDE: usize = 8;
/// How many messages ahead a node is fetched, and how many its links.
const FAR: usize = 48;
const NEAR: usize = 24;

/// Delivers this `part` of `batch`, unless a property breaks. If it goes on `until` so many events,
/// it also delivers the batches that [`take_next`] gives.
pub(crate) fn deliver_by_copying<N: Node>(
    batch: &mut Bucket<N::Message>,
    (part, until): (Range<usize>, Option<u64>),
    members: &mut Members<N>,
    world: &mut World<N>,
) {
    let mut events_before = 0;
    // One guard for them all: one for each message would cost as much as its handler.
    if let Err(panic) = guarded(|| copy(batch, (part, until), &mut events_before, members, world)) {
        let Transit { to, message } = &batch[(world.scheduler.events - events_before - 1) as usize];
        world.fail(to.port, N::kind(message, &world.params).name, &panic);
    }
}

/// Keeps the number of events before the batch in `events_before`. After a panic, the events since
/// then give the message that caused it.
#[inline(never)]
fn copy<N: Node>(
    batch: &mut Bucket<N::Message>,
    (mut part, until): (Range<usize>, Option<u64>),
    events_before: &mut u64,
    members: &mut Members<N>,
    world: &mut World<N>,
) {
    let is_large = members.outgrow_the_cache();
    loop {
        *events_before = world.scheduler.events - part.start as u64;
        while !part.is_empty() {
            let mut end = part.end;
            if is_large && batch.len() > 1 {
                fetch(&batch[part.start..], part.start == 0, members, world);
                end = end.min(part.start + STRIDE);
            }
            let (nodes, sites) = members.split();
            for arriving in &batch[part.start..end] {
                if !receive(arriving.clone(), nodes, sites, world) {
                    return;
                }
            }
            part.start = end;
        }
        let Some(events) = until else { return };
        batch.clear();
        if !take_next(batch, world, events) {
            return;
        }
        part = 0..batch.len();
    }
}

/// Delivers `batch` and those that [`take_next`] gives, for messages that own memory.
pub(crate) fn deliver_by_moving<N: Node>(
    batch: &mut Bucket<N::Message>,
    events: u64,
    members: &mut Members<N>,
    world: &mut World<N>,
) {
    let mut last = (Port::OWN, "");
    let delivered = guarded(|| {
        loop {
            let (count, mut arrivals) = (batch.len(), batch.drain(..));
            for index in 0..count {
                fetch_ahead(arrivals.as_slice(), index, members, world);
                let Transit { to, message } = &arrivals.as_slice()[0];
                last = (to.port, N::kind(message, &world.params).name);
                let Some(arriving) = arrivals.next() else { break };
                if !receive(arriving, &mut members.nodes, &mut members.sites, world) {
                    return;
                }
            }
            drop(arrivals);
            if !take_next(batch, world, events) {
                return;
            }
        }
    });
    if let Err(panic) = delivered {
        world.fail(last.0, last.1, &panic);
    }
}

/// Delivers one message. False if that broke a property.
#[inline(always)]
fn receive<N: Node>(
    Transit { to, message }: Transit<N::Message>,
    nodes: &mut [N],
    sites: &mut [Site<Record<N>>],
    world: &mut World<N>,
) -> bool {
    let node = &mut nodes[to.node as usize];
    world.scheduler.events += 1;
    let mut turn = Turn { world, sites };
    turn.take(
        to.node as usize,
        #[inline(always)]
        |status, turn| step_unguarded(node, status, Input::Receive(to.port, message), turn),
    );
    turn.end(to.node as usize)
}

impl<N: Node> World<'_, N> {
    /// The last node entered has had a `panic` on a `message` from `port`.
    fn fail(&mut self, port: Port, message: &str, panic: &str) {
        let kind = EventKind::Deliver { port, message };
        self.scheduler.violate(failure(&self.scheduler.place, kind, panic));
    }
}

/// Moves on to the next tick and fills the empty `batch`, if only messages have to be seen to
/// before the run has had so many `events`.
#[inline(always)]
fn take_next<N: Node>(batch: &mut Bucket<N::Message>, world: &mut World<N>, events: u64) -> bool {
    let Some(tick) = world.calendar.next_tick(world.scheduler.now) else { return false };
    if world.scheduler.events >= events
        || world.scheduler.pending.next_tick().is_some_and(|pending_tick| pending_tick < tick)
        || world.calendar.marks.overflowed
        || world.is_served()
    {
        return false;
    }
    (world.scheduler.now, world.scheduler.last_delivery) = (tick, tick);
    world.calendar.take(tick, batch);
    true
}

/// For a loop that takes one message at a time: the one at `index` of its batch is the first of
/// those `coming`.
#[inline(always)]
pub(crate) fn fetch_ahead<N: Node>(
    coming: &[Transit<N::Message>],
    index: usize,
    members: &Members<N>,
    world: &World<N>,
) {
    if members.outgrow_the_cache() && coming.len() > 1 && index.is_multiple_of(STRIDE) {
        fetch(coming, index == 0, members, world);
    }
}

/// Of the messages `coming`, fetches a stride of nodes far ahead, and one of links nearer,
/// whose sites have had time to arrive. The messages that are `first` have had nothing fetched.
#[inline(never)]
fn fetch<N: Node>(
    coming: &[Transit<N::Message>],
    first: bool,
    Members { nodes, sites }: &Members<N>,
    world: &World<N>,
) {
    let ahead = |distance: usize| {
        let end = coming.len().min(distance + STRIDE);
        let start = if first { 0 } else { end.min(distance) };
        coming[start..end].iter().map(|arriving| arriving.to.node as usize)
    };
    let (arrivals, offsets) = (&world.scheduler.delays.last_arrivals, world.scheduler.read_offsets);
    for node in ahead(FAR) {
        prefetch(nodes, node..node + 1);
        prefetch(sites, node..node + 1);
        if !offsets.is_empty() {
            prefetch(offsets, node..node + 1);
        }
    }
    for node in ahead(NEAR) {
        let first = sites[node].first_slot as usize;
        let slots = first..first + usize::from(sites[node].degree);
        prefetch(world.scheduler.ends, slots.clone());
        if !arrivals.is_empty() {
            prefetch(arrivals, slots);
        }
    }
}
