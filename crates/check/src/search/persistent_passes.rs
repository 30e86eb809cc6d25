//! The passes of a search with persistent sets.

use super::{Commuting, Pruning, Search, TRIAL_MOVES};
use crate::budget::Flow;
use crate::reduction::used_links;
use crate::table::recurrent_steps;

/// Safe steps are judged by the share of the moves that are made at once. Above the first share
/// they clearly pay. Above the second they pay too, but not for the states that counting adds.
const PAYING_SHARES: (f64, f64) = (0.57, 0.35);

/// How a series of passes ended.
#[derive(PartialEq)]
enum Ended {
    Complete,
    /// Persistent sets are not sound.
    Inapplicable,
    /// Its trial is over.
    Tried,
}

/// Uses safe steps if they pay, if need be by counting receives. False if no persistent sets apply.
pub fn explore_persistent(search: &mut Search) -> Flow<bool> {
    let mut shares = Vec::new();
    for counts_receives in [false, true] {
        match in_passes(search, counts_receives, TRIAL_MOVES)? {
            Ended::Tried => shares.push(search.chained_share()),
            ended => return Ok(ended == Ended::Complete),
        }
        if search.chained_share() >= PAYING_SHARES.0 {
            break;
        }
        search.independence.with(search.shared, |assumptions, table| assumptions.forget(table));
    }
    let counts_receives = shares.get(1).is_some_and(|&share| share >= PAYING_SHARES.0);
    // A node may have been put off while others find new states without end.
    search.explore_fully(TRIAL_MOVES / 8)?;
    let ended = match counts_receives || shares[0] >= PAYING_SHARES.1 {
        true => in_passes(search, counts_receives, u64::MAX)?,
        false => persistent_only(search)?,
    };
    Ok(ended == Ended::Complete)
}

fn is_reducible(search: &Search) -> Flow<bool> {
    search.shared.learn(|table| table.limit_hastened(search.transitions().max(TRIAL_MOVES)))?;
    let table = search.shared.table();
    Ok(!table.waits_for_silence && !table.leaves_out && !recurrent_steps(&table).contains(&true))
}

/// One pass in the hot loop, which assumes nothing but that there is no cycle.
fn persistent_only(search: &mut Search) -> Flow<Ended> {
    let is_persistent = search.shared.table().is_fifo()
        && search.shared.fields.closed == 0
        && search.workers[0].expander.cache.is_settled(&search.first);
    search.start(Pruning { is_persistent, ..Pruning::default() })?;
    let mut next_look = TRIAL_MOVES;
    while !search.is_complete() {
        search.advance()?;
        if search.is_complete() || search.transitions() >= next_look {
            if !is_reducible(search)? {
                return Ok(Ended::Inapplicable);
            }
            next_look = 8 * search.transitions();
        }
    }
    Ok(Ended::Complete)
}

/// Searches in passes until one keeps its assumptions, or has made so many `trial` moves.
fn in_passes(search: &mut Search, counts_receives: bool, trial: u64) -> Flow<Ended> {
    let shared = search.shared;
    // After an independence assumption fails, search a little further: the local steps found make
    // the next pass less likely to fail.
    let mut patience = if trial == u64::MAX { 4 * TRIAL_MOVES } else { 1000 };
    loop {
        let used = used_links(&shared.table());
        search.independence.with(shared, |assumptions, _| assumptions.start_pass());
        let independence = search.independence.clone();
        let commuting = Some(Commuting { independence, used_links: used.clone(), counts_receives });
        search.start(Pruning { commuting, ..Pruning::default() })?;
        loop {
            search.advance_to(patience.min(trial))?;
            patience = patience.max(2 * search.transitions());
            if !is_reducible(search)? {
                return Ok(Ended::Inapplicable);
            }
            let stands = search
                .independence
                .with(shared, |assumptions, table| assumptions.stand(table, &shared.budget))?
                && used == used_links(&shared.table());
            if stands && search.is_complete() {
                return Ok(Ended::Complete);
            }
            if !search.is_complete() && search.transitions() >= trial {
                return Ok(Ended::Tried);
            }
            if !stands {
                break;
            }
        }
    }
}
