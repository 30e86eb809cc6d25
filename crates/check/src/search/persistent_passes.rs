//! The passes of a search with persistent sets.

use super::passes::{TRIAL_MOVES, advance_to, explore_fully};
use super::{Commuting, Pruning, Search};
use crate::budget::{Flow, Stop};
use crate::reduction::used_links;
use crate::table::recurrent_steps;

/// With fewer moves than this for each state expanded, so little happens at once that independence assumptions cost
/// more than they save.
const WORTHWHILE_MOVES: f64 = 4.0;
/// A state costs ten times as much with assumptions. Over the catalogue, they pay for that when this
/// share of the moves is made at once; counting receives adds states, so it needs the second.
const PAYING_SHARES: (f64, f64) = (0.35, 0.55);
/// What assumptions save grows with the instance, so beyond this they are used whatever their trial.
const MOST_STATES_WITHOUT_INDEPENDENCE: u64 = 4_000_000;

/// How a series of passes ended.
enum Ended {
    Complete,
    /// No reduction is sound.
    Inapplicable,
    /// Its trial is over.
    Tried(Trial),
}

/// How a reduction did on its first states.
struct Trial {
    /// The moves made for each state expanded.
    moves: f64,
    /// The share of those that were made at once.
    at_once: f64,
}

impl Trial {
    fn of(search: &Search) -> Self {
        Self { moves: search.moves_per_state(), at_once: search.chained_share() }
    }
}

/// False if the reduction does not apply.
pub fn explore_persistent(search: &mut Search) -> Flow<bool> {
    let ended = match in_passes(search, false, TRIAL_MOVES)? {
        Ended::Tried(trial) => {
            // The reduction may put a node off while others find new states without end.
            explore_fully(search, TRIAL_MOVES / 8)?;
            after_trial(search, trial)?
        }
        ended => ended,
    };
    Ok(matches!(ended, Ended::Complete))
}

fn after_trial(search: &mut Search, plain: Trial) -> Flow<Ended> {
    if plain.moves < WORTHWHILE_MOVES {
        return persistent_only(search, u64::MAX);
    }
    let shared = search.shared;
    let (mut counts_receives, mut pays) = (false, plain.at_once >= PAYING_SHARES.0);
    if search.independence.with(shared, |assumptions, _| assumptions.often_fall_later()) {
        search.independence.with(shared, |assumptions, table| assumptions.forget(table));
        match in_passes(search, true, TRIAL_MOVES)? {
            Ended::Tried(counted) if counted.moves > plain.moves => {
                counts_receives = true;
                pays |= counted.at_once >= PAYING_SHARES.1;
            }
            Ended::Tried(_) => {
                search.independence.with(shared, |assumptions, table| assumptions.forget(table))
            }
            ended => return Ok(ended),
        }
    }
    if !pays {
        match persistent_only(search, MOST_STATES_WITHOUT_INDEPENDENCE) {
            Ok(Ended::Tried(_)) => {}
            // Independence assumptions may need fewer states and less memory, if there is time left.
            Err(Stop::Limit(_)) if shared.allows(0).is_ok() => {}
            ended => return ended,
        }
    }
    in_passes(search, counts_receives, u64::MAX)
}

fn is_reducible(search: &Search) -> Flow<bool> {
    search.shared.learn(|table| table.limit_hastened(search.transitions().max(TRIAL_MOVES)))?;
    let table = search.shared.table();
    Ok(!table.waits_for_silence && !table.leaves_out && !recurrent_steps(&table).contains(&true))
}

/// One pass in the hot loop, which assumes nothing but that there is no cycle.
fn persistent_only(search: &mut Search, most_states: u64) -> Flow<Ended> {
    let is_persistent = search.shared.table().is_fifo()
        && search.shared.fields.closed == 0
        && search.workers[0].expander.cache.is_settled(&search.first);
    search.start(Pruning { is_persistent, ..Pruning::default() })?;
    let mut next_look = TRIAL_MOVES;
    while !search.is_complete() {
        if search.states > most_states {
            return Ok(Ended::Tried(Trial::of(search)));
        }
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
            advance_to(search, patience.min(trial))?;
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
                return Ok(Ended::Tried(Trial::of(search)));
            }
            if !stands {
                break;
            }
        }
    }
}
