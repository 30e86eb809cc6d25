//! The innermost loop, and fetching its memory ahead.

use crate::world::World;
use jeton_core::step::step_unguarded;
use jeton_core::{Input, Node, Status, Transit};

/// From this many nodes on, they outgrow the cache and are worth fetching ahead.
const PREFETCH_FROM: usize = 1 << 15;

/// Delivers `batch` from `delivered` on, until a step needs following up. `delivered` counts a
/// message before its handler runs, so that it names the one that panicked.
#[inline(never)]
pub(crate) fn deliver_until_eventful<N: Node>(
    batch: &[Transit<N::Message>],
    delivered: &mut usize,
    nodes: &mut [N],
    statuses: &mut [Status],
    world: &mut World<N>,
) {
    let statuses = &mut statuses[..nodes.len()];
    for index in *delivered..batch.len() {
        fetch_ahead(&batch[index..], nodes, statuses, world);
        let Transit { to, message } = batch[index].clone();
        let node = to.node as usize;
        *delivered = index + 1;
        world.place.move_to(node);
        step_unguarded(
            &mut nodes[node],
            &mut statuses[node],
            Input::Receive(to.port, message),
            world,
        );
        if world.eventful {
            return;
        }
    }
}

/// Fetches a node well ahead, and its links once its row's offset has had time to arrive.
#[inline(always)]
pub(crate) fn fetch_ahead<N: Node>(
    coming: &[Transit<N::Message>],
    nodes: &[N],
    statuses: &[Status],
    world: &World<N>,
) {
    const FAR: usize = 16;
    const NEAR: usize = 8;
    if nodes.len() < PREFETCH_FROM || coming.len() <= FAR {
        return;
    }
    let (offsets, ends) = world.place.scenario().network.adjacency();
    let (far, near) = (coming[FAR].to.node as usize, coming[NEAR].to.node as usize);
    prefetch(nodes, far);
    prefetch(statuses, far);
    prefetch(offsets, far);
    prefetch(&world.records, near);
    if let Some(&first) = offsets.get(near) {
        prefetch(ends, first as usize);
        if !world.delays.last_arrivals.is_empty() {
            prefetch(&world.delays.last_arrivals, first as usize);
        }
    }
}

/// Asks the processor to fetch `items[index]`, which need not exist.
#[inline(always)]
#[allow(unused_variables)]
fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that reads nothing, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
}
