//! Which reduction a search uses, and its passes.

use super::{Pruning, Search};
use crate::budget::{Flow, Stop};
use crate::reduction::used_links;
use crate::table::recurrent_steps;
use crate::{Faults, Options};

/// The moves after which a reduction is judged by how it does. A smaller search is over at once.
const TRIAL_MOVES: u64 = 16_000;
/// With fewer moves than this for each state expanded, so little happens at once that independence assumptions cost
/// more than they save.
const WORTHWHILE_MOVES: f64 = 4.0;
/// A state costs ten times as much with assumptions. Over the catalogue, they pay for that when this
/// share of the moves is made at once; counting receives adds states, so it needs the second.
const PAYING_SHARES: (f64, f64) = (0.35, 0.55);
/// What assumptions save grows with the instance, so beyond this they are used whatever their trial.
const MOST_STATES_WITHOUT_INDEPENDENCE: u64 = 4_000_000;

/// Visiting so many states costs less than learning what commutes, which a family pays for again
/// at each instance.
const SMALL_STATES: u64 = 20_000;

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

/// Explores every state, or as few as the reduction allows.
pub fn explore(search: &mut Search) -> Flow {
    let shared = search.shared;
    let Options { reduction, faults, link_capacity, .. } = *shared.budget.options;
    if !reduction || shared.is_timed {
        return explore_fully(search, u64::MAX);
    }
    let never_settles = [faults.losses, faults.duplicates, faults.restarts]
        .contains(&Faults::FOREVER)
        || shared.table().system.program.entry.detector.is_some();
    let may_commute = !shared.has_formulas && link_capacity.is_none() && !never_settles;
    if may_commute && shared.budget.is_one_of_many {
        explore_fully(search, SMALL_STATES)?;
        if search.is_complete() {
            return Ok(());
        }
    }
    // Persistent sets wait until no fault is left, so with faults dead messages save more.
    let prefers_purging =
        may_commute && faults.any() && finds_ignored_message(search, TRIAL_MOVES)?;
    if may_commute && !prefers_purging && explore_reduced(search)? {
        return shared.learn(|table| table.verify_hastened(&shared.budget));
    }
    // Looking for an ignored message is itself the full search, if it finds none.
    let purges = prefers_purging || finds_ignored_message(search, u64::MAX)?;
    if !purges || explore_purging(search)? {
        return Ok(());
    }
    explore_fully(search, u64::MAX)
}

/// Explores every state, until some message is ignored or so many `moves` have been made.
fn finds_ignored_message(search: &mut Search, moves: u64) -> Flow<bool> {
    search.start(Pruning::None)?;
    let mut next_look = 0;
    while !search.is_complete() && search.transitions() < moves {
        search.advance()?;
        if search.transitions() >= next_look {
            let table = search.shared.table();
            if table.may_purge() && table.has_ignored_message() {
                return Ok(true);
            }
            next_look = 2 * search.transitions();
        }
    }
    Ok(false)
}

/// Searches without dead messages, in passes until one keeps its assumptions. False if that does
/// not apply.
fn explore_purging(search: &mut Search) -> Flow<bool> {
    let shared = search.shared;
    let mut patience = 1000;
    search.start(Pruning::DeadMessages)?;
    loop {
        advance_to(search, patience)?;
        patience = patience.max(2 * search.transitions());
        let allows = || Ok(shared.budget.allows(0)?);
        let stands = shared.learn(|table| table.dead_messages_stand(allows))?;
        if !shared.table().may_purge() || stands && search.is_complete() {
            return Ok(shared.table().may_purge());
        }
        if !stands {
            search.start(Pruning::DeadMessages)?;
        }
    }
}

/// Explores every state, level by level, until `most` are stored.
pub fn explore_fully(search: &mut Search, most: u64) -> Flow {
    search.start(Pruning::None)?;
    while !search.is_complete() && search.states < most {
        search.advance()?;
    }
    Ok(())
}

/// False if the reduction does not apply.
fn explore_reduced(search: &mut Search) -> Flow<bool> {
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

fn is_reducible(search: &Search) -> bool {
    let table = search.shared.table();
    !table.waits_for_silence && !table.leaves_out && !recurrent_steps(&table).contains(&true)
}

/// Advances to the end, or until at least `moves` have been made.
fn advance_to(search: &mut Search, moves: u64) -> Flow {
    search.advance()?;
    while !search.is_complete() && search.transitions() < moves {
        search.advance()?;
    }
    Ok(())
}

/// One pass in the hot loop, which assumes nothing but that there is no cycle.
fn persistent_only(search: &mut Search, most_states: u64) -> Flow<Ended> {
    search.start(Pruning::Persistent)?;
    let mut next_look = TRIAL_MOVES;
    while !search.is_complete() {
        if search.states > most_states {
            return Ok(Ended::Tried(Trial::of(search)));
        }
        search.advance()?;
        if search.is_complete() || search.transitions() >= next_look {
            if !is_reducible(search) {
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
        search.start(Pruning::Commuting { used_links: &used, counts_receives })?;
        loop {
            advance_to(search, patience.min(trial))?;
            patience = patience.max(2 * search.transitions());
            if !is_reducible(search) {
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
