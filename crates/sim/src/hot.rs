//! The innermost loop, and fetching its memory ahead.

use crate::calendar::Bucket;
use crate::world::World;
use jeton_core::prefetch;
use jeton_core::step::step_unguarded;
use jeton_core::{Input, Node, Record, Status, Transit};

/// Whether `nodes`, with their records and links, outgrow a core's cache and are worth fetching.
#[inline(always)]
fn outgrow_the_cache<N: Node>(nodes: &[N]) -> bool {
    const CACHE_BYTES: usize = 1 << 20;
    const LINK_BYTES: usize = 48;
    nodes.len() > CACHE_BYTES / (size_of::<N>() + size_of::<Record<N>>() + LINK_BYTES)
}

/// How many messages ahead a node is fetched, and how many its links.
const FAR: usize = 48;
const NEAR: usize = 24;

/// How much the loop is to deliver.
#[derive(Clone, Copy)]
pub(crate) enum Until {
    /// The batch up to this message.
    Message(usize),
    /// The batch, and those that [`take_next`] gives before so many events.
    Events(u64),
}

/// Delivers `batch` from the message `begun` on, unless a property breaks. `begun` counts a message
/// before its handler runs, so that it names the one that panicked.
#[inline(never)]
pub(crate) fn deliver<N: Node>(
    batch: &mut Bucket<N::Message>,
    begun: &mut usize,
    nodes: &mut [N],
    statuses: &mut [Status],
    world: &mut World<N>,
    until: Until,
) {
    let statuses = &mut statuses[..nodes.len()];
    loop {
        let mut fetched = 0;
        if outgrow_the_cache(nodes) && batch.len() > 1 {
            if *begun == 0 {
                fetch_first(batch, nodes, statuses, world);
            }
            fetched = batch.len().saturating_sub(NEAR);
        }
        let end = if let Until::Message(end) = until { end } else { batch.len() };
        for (index, arriving) in (*begun..).zip(&batch[*begun..end]) {
            if index < fetched {
                fetch(&batch[index..], nodes, statuses, world);
            }
            let Transit { to, message } = arriving.clone();
            let (node, input) = (to.node as usize, Input::Receive(to.port, message));
            *begun = index + 1;
            world.scheduler.enter(node);
            step_unguarded(&mut nodes[node], &mut statuses[node], input, world);
            if world.scheduler.eventful {
                std::hint::cold_path();
                if !world.follow_up(node, statuses[node]) {
                    return;
                }
            }
        }
        let Until::Events(events) = until else { return };
        world.scheduler.events += batch.len() as u64;
        *begun = 0;
        batch.clear();
        if !take_next(batch, world, events) {
            return;
        }
    }
}

/// Moves on to the next tick and fills the empty `batch`, if only messages have to be seen to
/// before the run has had so many `events`.
#[inline(always)]
pub(crate) fn take_next<N: Node>(
    batch: &mut Bucket<N::Message>,
    world: &mut World<N>,
    events: u64,
) -> bool {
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

/// Fetches a node well ahead, and its links once its row's offset has had time to arrive.
#[inline(always)]
pub(crate) fn fetch_ahead<N: Node>(
    coming: &[Transit<N::Message>],
    nodes: &[N],
    statuses: &[Status],
    world: &World<N>,
) {
    if outgrow_the_cache(nodes) {
        fetch(coming, nodes, statuses, world);
    }
}

#[inline(always)]
fn fetch<N: Node>(
    coming: &[Transit<N::Message>],
    nodes: &[N],
    statuses: &[Status],
    world: &World<N>,
) {
    if let Some(far) = coming.get(FAR) {
        fetch_node(far.to.node as usize, nodes, statuses, world);
    }
    if let Some(near) = coming.get(NEAR) {
        fetch_links(near.to.node as usize, world);
    }
}

/// Fetches for the first messages of a batch, which nothing comes before. They are a good part of
/// all messages when a run is spread thinly over time.
#[inline(never)]
fn fetch_first<N: Node>(
    batch: &[Transit<N::Message>],
    nodes: &[N],
    statuses: &[Status],
    world: &World<N>,
) {
    for arriving in batch.iter().take(FAR + 1) {
        fetch_node(arriving.to.node as usize, nodes, statuses, world);
    }
    for arriving in batch.iter().take(NEAR + 1) {
        fetch_links(arriving.to.node as usize, world);
    }
}

#[inline(always)]
fn fetch_node<N: Node>(node: usize, nodes: &[N], statuses: &[Status], world: &World<N>) {
    prefetch(nodes, node..node + 1);
    prefetch(statuses, node..node + 1);
    prefetch(world.scheduler.offsets, node..node + 2);
}

#[inline(always)]
fn fetch_links<N: Node>(node: usize, world: &World<N>) {
    prefetch(&world.records, node..node + 1);
    if let Some(row) = world.scheduler.offsets.get(node..node + 2) {
        let slots = row[0] as usize..row[1] as usize;
        prefetch(world.scheduler.ends, slots.clone());
        if !world.scheduler.delays.last_arrivals.is_empty() {
            prefetch(&world.scheduler.delays.last_arrivals, slots);
        }
    }
}
