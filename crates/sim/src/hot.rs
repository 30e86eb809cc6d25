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
    let mut coming = batch[*delivered..].iter();
    while let Some(arriving) = coming.next() {
        fetch_ahead(coming.as_slice(), nodes, statuses, world);
        let Transit { to, message } = arriving.clone();
        let node = to.node as usize;
        *delivered += 1;
        world.enter(node);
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
    const FAR: usize = 48;
    const NEAR: usize = 24;
    if nodes.len() < PREFETCH_FROM || coming.len() <= FAR {
        return;
    }
    let (offsets, ends) = (world.offsets, world.ends);
    let (far, near) = (coming[FAR].to.node as usize, coming[NEAR].to.node as usize);
    prefetch(nodes, far..far + 1);
    prefetch(statuses, far..far + 1);
    prefetch(offsets, far..far + 2);
    prefetch(&world.records, near..near + 1);
    if let Some(row) = offsets.get(near..near + 2) {
        let slots = row[0] as usize..row[1] as usize;
        prefetch(ends, slots.clone());
        if !world.delays.last_arrivals.is_empty() {
            prefetch(&world.delays.last_arrivals, slots);
        }
    }
}

/// Asks the processor for both ends of `items[range]`, which may lie in two cache lines.
#[inline(always)]
#[allow(unused_variables)]
fn prefetch<T>(items: &[T], range: std::ops::Range<usize>) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that reads nothing, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let byte = |index| items.as_ptr().wrapping_add(index).cast::<i8>();
        _mm_prefetch::<_MM_HINT_T0>(byte(range.start));
        if size_of::<T>() > 1 {
            _mm_prefetch::<_MM_HINT_T0>(byte(range.end).wrapping_sub(1));
        }
    }
}
