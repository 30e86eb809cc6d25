//! The passes of a search with persistent sets.

use super::{Commuting, Pruning, Review, Search, TRIAL_MOVES};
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
        match with_safe_steps(search, counts_receives, TRIAL_MOVES)? {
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
    match counts_receives || shares[0] >= PAYING_SHARES.1 {
        true => Ok(with_safe_steps(search, counts_receives, u64::MAX)? == Ended::Complete),
        false => without_safe_steps(search),
    }
}

fn is_reducible(search: &Search) -> Flow<bool> {
    search.shared.learn(|table| table.limit_hastened(search.transitions().max(TRIAL_MOVES)))?;
    let table = search.shared.table();
    Ok(!table.waits_for_silence && !table.leaves_out && !recurrent_steps(&table).contains(&true))
}

/// One pass in the hot loop, which assumes nothing but that there is no cycle. False if there may be.
fn without_safe_steps(search: &mut Search) -> Flow<bool> {
    let is_persistent = search.shared.table().is_fifo()
        && search.shared.fields.closed == 0
        && search.workers[0].expander.cache.is_settled(&search.first);
    let pruning = Pruning { is_persistent, ..Pruning::default() };
    search.in_passes(pruning, (TRIAL_MOVES, u64::MAX), &mut |search| {
        let stands = is_reducible(search)?;
        Ok(if stands && !search.is_complete() { Review::GoOn } else { Review::End(stands) })
    })
}

/// Searches in passes until one keeps its assumptions, or has made so many `trial` moves.
fn with_safe_steps(search: &mut Search, counts_receives: bool, trial: u64) -> Flow<Ended> {
    let (shared, independence) = (search.shared, search.independence.clone());
    let new_pass = || {
        independence.with(shared, |assumptions, _| assumptions.start_pass());
        let (independence, used_links) = (independence.clone(), used_links(&shared.table()));
        let commuting = Some(Commuting { independence, used_links, counts_receives });
        Pruning { commuting, ..Pruning::default() }
    };
    // After an independence assumption fails, search a little further: the local steps found make
    // the next pass less likely to fail.
    let patience = if trial == u64::MAX { 4 * TRIAL_MOVES } else { 1000 };
    search.in_passes(new_pass(), (patience, trial), &mut |search| {
        if !is_reducible(search)? {
            return Ok(Review::End(Ended::Inapplicable));
        }
        let is_current = |it: &Commuting| it.used_links == used_links(&shared.table());
        let stands = independence.with(shared, |it, table| it.stand(table, &shared.budget))?
            && search.pruning.commuting.iter().all(is_current);
        Ok(match (stands, search.is_complete()) {
            (true, true) => Review::End(Ended::Complete),
            (_, false) if search.transitions() >= trial => Review::End(Ended::Tried),
            (true, false) => Review::GoOn,
            (false, _) => Review::Again(new_pass()),
        })
    })
}
