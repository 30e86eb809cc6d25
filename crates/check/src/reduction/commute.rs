//! Whether two steps of one node give the same result in either order.

use crate::budget::Flow;
use crate::table::{Step, Table, Write};
use smallvec::SmallVec;

/// The ways in which another input goes first, each with the step that then follows it.
pub type Squares = SmallVec<[(u32, u32); 1]>;

/// Whether `node` in `local` can take `input`, given a message to take.
pub fn offers(table: &Table, node: usize, local: u32, input: u32) -> bool {
    let info = table.info(node, local);
    match table.link_of(input) {
        Some(_) => !info.awaits_start,
        None => info.own.iter().any(|own| own.input == input),
    }
}

/// Compares taking `step` before and after the input `other`. `None` if the order matters.
pub fn commute(table: &mut Table, step: u32, other: u32) -> Flow<Option<Squares>> {
    let Step { node, input, from, to, .. } = table.steps[step as usize];
    if !offers(table, node, to, other) {
        return Ok(None);
    }
    let seconds = table.steps_of(other, to)?;
    if seconds.clone().any(|second| table.steps[second as usize].fails) {
        // Either `other` cannot really come now, or the search will meet this failure.
        return Ok(Some(Squares::new()));
    }
    let firsts = table.steps_of(other, from)?;
    if firsts.len() != seconds.len() {
        return Ok(None);
    }
    let mut squares = Squares::new();
    for (first, second) in firsts.zip(seconds) {
        let Step { to: between, fails, .. } = table.steps[first as usize];
        if fails || !offers(table, node, between, input) {
            return Ok(None);
        }
        let later = table.steps_of(input, between)?.start;
        let [early, second_step, first_step, late] =
            [step, second, first, later].map(|step| &table.steps[step as usize]);
        if late.fails
            || late.to != second_step.to
            || writes(table, early, second_step) != writes(table, first_step, late)
        {
            return Ok(None);
        }
        squares.push((first, later));
    }
    Ok(Some(squares))
}

/// What two steps write, in an order that keeps only what a receiver or the monitor can tell.
fn writes(table: &Table, first: &Step, second: &Step) -> SmallVec<[Write; 16]> {
    let mut writes: SmallVec<_> = first.writes.iter().chain(&second.writes).copied().collect();
    let is_ordered = |field: u32| table.is_fifo() || field as usize == table.fields.monitor;
    Write::sort(&mut writes, &|write| {
        (write.field, if is_ordered(write.field) { 0 } else { write.letter })
    });
    writes
}
