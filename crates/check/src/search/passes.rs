//! Which reductions a search uses, and why it leaves out the others.

use super::persistent_passes::explore_persistent;
use super::{Pruning, Review, Search, TRIAL_MOVES};
use crate::budget::{Flow, Stop};
use crate::reduction::Lateness;
use crate::table::{Table, recurrent_steps};
use crate::{Faults, Options};
use jeton_core::Property;
use jeton_core::property::TERMINATES;
use serde::{Deserialize, Serialize};

/// Outside the hot loop, a move costs about so many times as much.
const SLOWDOWN: f64 = 12.0;

/// A step in another process costs as much as making states with so many fields in all.
const SLOW_STEP_FIELDS: usize = 10_000;

/// One way to store fewer states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reduction {
    /// What it is called.
    pub name: String,
    /// Whether the search used it.
    pub applied: bool,
    /// Why not or, for symmetry, among which nodes.
    pub detail: String,
}

/// Why a reduction cannot be used, if it cannot.
type Obstacle = Option<&'static str>;

fn first_of<const N: usize>(obstacles: [(bool, &'static str); N]) -> Obstacle {
    obstacles.into_iter().find(|it| it.0).map(|it| it.1)
}

impl Search<'_> {
    fn obstacle_to_all(&self) -> Obstacle {
        first_of([
            (!self.shared.budget.options.reduction, "--no-reduction is given"),
            (self.shared.is_timed, "the timing is not asynchronous"),
        ])
    }

    fn obstacle_to_persistent_sets(&self, table: &Table) -> Obstacle {
        let Options { faults, link_capacity, .. } = *self.shared.budget.options;
        let counts = [faults.losses, faults.duplicates, faults.restarts];
        first_of([
            (self.shared.has_formulas, "the algorithm has properties of its own"),
            (link_capacity.is_some(), "links have a capacity"),
            (counts.contains(&Faults::FOREVER), "faults never end"),
            (table.system.program.entry.detector.is_some(), "there is a failure detector"),
        ])
        .or(table.cautions.no_persistent_sets)
    }

    fn obstacle_to_symmetry(&self, table: &Table) -> Obstacle {
        let options = self.shared.budget.options;
        first_of([
            (options.costs, "--costs is given"),
            (!options.prefix.is_empty(), "the first moves are fixed"),
            (table.system.any_first_state, "nodes begin in any state"),
            (table.cautions.reads.in_transit, READS_LINKS),
            (self.compares_records, COMPARES_RECORDS),
            (table.fields.nodes > Table::MOST_SYMMETRIC_NODES, "there are over 32 nodes"),
        ])
        .or(table.cautions.no_symmetry)
    }

    fn obstacle_to_late_steps(&self, table: &Table) -> Obstacle {
        let options = self.shared.budget.options;
        obstacle_to_purging(table)
            .or(first_of([
                (options.costs, "--costs is given"),
                (options.link_capacity.is_some(), "links have a capacity"),
                (table.system.any_first_state, "nodes begin in any state"),
                (self.compares_records, COMPARES_RECORDS),
            ]))
            .or(table.cautions.no_late_steps)
    }

    fn obstacle_to_covering(&self, table: &Table) -> Obstacle {
        let own = first_of([
            (table.is_fifo(), "links are FIFO"),
            (self.shared.budget.options.limits.depth.is_some(), "the depth is limited"),
        ]);
        let advice =
            self.judges_liveness(table).then_some("they keep only safety; try --safety-only");
        own.or(self.obstacle_to_late_steps(table)).or(advice)
    }

    fn judges_liveness(&self, table: &Table) -> bool {
        !self.shared.budget.options.safety_only && !liveness_properties(table).is_empty()
    }
}

const READS_LINKS: &str = "a property reads the messages in transit";
const COMPARES_RECORDS: &str = "the problem compares the results of neighbours";

fn liveness_properties(table: &Table) -> Vec<Property> {
    let mut all = table.system.properties();
    all.retain(|it| !it.is_safety && table.system.scenario.judges(it.name));
    all
}

fn obstacle_to_purging(table: &Table) -> Obstacle {
    first_of([
        (table.waits_for_silence, "a timer waits for a silent link"),
        (table.cautions.reads.in_transit, READS_LINKS),
    ])
}

/// What became of each reduction in the last pass.
pub fn reductions(search: &Search) -> Vec<Reduction> {
    let (table, pruning) = (&*search.shared.table(), &search.pruning);
    let ids = |nodes: &[usize]| {
        Vec::from_iter(nodes.iter().map(|&it| table.system.scenario.ids[it].to_string()))
    };
    let classes = Vec::from_iter(table.symmetry.classes.iter().map(|class| ids(class).join(", ")));
    let mut symmetry = Vec::from_iter(
        pruning.is_symmetric.then(|| format!("among nodes {}", classes.join(" and among "))),
    );
    let asymmetry = table.cautions.asymmetries.last();
    symmetry.extend(
        asymmetry
            .map(|(nodes, cause)| format!("nodes {} differ: {cause}", ids(nodes).join(" and "))),
    );
    let no_twins = (table.fields.nodes <= Table::MOST_SYMMETRIC_NODES
        && asymmetry.is_none()
        && table.symmetric_classes().is_empty())
    .then_some("no two nodes have the same neighbours");
    let instead = pruning.follows_persistent_sets().then_some("persistent sets work alone");
    let is_needless = (!table.has_ignored_message()).then_some("no message is ignored");
    let all = [
        ("persistent sets", instead.is_some(), search.obstacle_to_persistent_sets(table), vec![]),
        (
            "dead messages",
            pruning.purges && is_needless.is_none(),
            obstacle_to_purging(table).or(is_needless),
            vec![],
        ),
        (
            "symmetry",
            pruning.is_symmetric,
            no_twins.or(search.obstacle_to_symmetry(table)),
            symmetry,
        ),
        ("late steps", pruning.is_late, search.obstacle_to_late_steps(table), vec![]),
        ("covered states", pruning.covers, search.obstacle_to_covering(table), vec![]),
    ];
    let report = |(name, applied, obstacle, notes): (&str, bool, Obstacle, Vec<String>)| {
        let detail = match search.obstacle_to_all().or(instead).or(obstacle).filter(|_| !applied) {
            Some(obstacle) => obstacle.to_owned(),
            None if !applied && notes.is_empty() => "it would save too little".to_owned(),
            None => notes.join("; "),
        };
        Reduction { name: name.to_owned(), applied, detail }
    };
    all.map(report).into()
}

/// Explores every state, or as few as the reductions allow.
pub fn explore(search: &mut Search) -> Flow {
    let shared = search.shared;
    if search.obstacle_to_all().is_some() {
        return search.explore_fully(u64::MAX);
    }
    if shared.table().cautions.no_persistent_sets.is_none() {
        let Some(obstacle) = explore_first(search)? else { return Ok(()) };
        shared.learn(|table| table.cautions.no_persistent_sets = Some(obstacle));
    }
    let table = shared.table();
    let is_symmetric =
        search.obstacle_to_symmetry(&table).is_none() && !table.symmetric_classes().is_empty();
    let (is_late, is_fresh) =
        (search.obstacle_to_late_steps(&table).is_none(), table.steps.is_empty());
    let (covers, is_safety_only) =
        (search.obstacle_to_covering(&table).is_none(), !search.judges_liveness(&table));
    drop(table);
    if is_symmetric {
        // Each step must be compared with its images from the first on.
        is_fresh.then_some(()).ok_or(Stop::Restart)?;
        shared.learn(|table| table.assume_symmetry(&search.first))?;
    }
    explore_in_passes(
        search,
        Pruning { is_symmetric, is_late, is_safety_only, covers, ..Pruning::default() },
    )
}

/// Tries what comes before symmetry. Says why persistent sets are not used, unless it has
/// explored everything.
fn explore_first(search: &mut Search) -> Flow<Obstacle> {
    let (shared, table) = (search.shared, search.shared.table());
    let obstacle = search.obstacle_to_persistent_sets(&table);
    let may_be_late = search.obstacle_to_late_steps(&table).is_none();
    let loses_rest = may_be_late && !search.judges_liveness(&table);
    // Persistent sets wait until no fault is left, and cannot use that links are unordered.
    let has_rival = shared.budget.options.faults.any() || loses_rest && !table.is_fifo();
    // A short full search comes first. It spares a small instance of a family all learning, and
    // finds the deadlocks that late steps would lose and the shallow bugs that they would put off.
    let loses_deadlocks =
        loses_rest && liveness_properties(&table).iter().any(|it| *it != TERMINATES);
    let moves = if shared.budget.is_one_of_many {
        5 * TRIAL_MOVES
    } else if loses_deadlocks || has_rival && obstacle.is_none() {
        TRIAL_MOVES
    } else if obstacle.is_some() && may_be_late && !shared.budget.options.is_taken_for_large {
        TRIAL_MOVES / 16
    } else {
        0
    };
    // Persistent sets try several local steps for each real one. So where steps are slow, the full
    // search goes on for as long as they take most of its time.
    let has_slow_steps = obstacle.is_none() && table.system.program.has_slow_steps;
    drop(table);
    let is_outdone = || has_rival && shared.table().has_ignored_message();
    if moves > 0 || has_slow_steps {
        let tried = search.in_passes(Pruning::default(), (moves, u64::MAX), &mut |search| {
            let learning =
                (SLOW_STEP_FIELDS * shared.table().steps.len() / shared.fields.count()) as u64;
            let goes_on = has_slow_steps && search.transitions() < learning && !is_outdone();
            Ok(if goes_on && !search.is_complete() { Review::GoOn } else { Review::End(()) })
        });
        match tried {
            // A reduction may yet stay within a limit on states or memory.
            Err(Stop::Limit(_))
                if has_slow_steps
                    && shared.budget.options.cut_short(shared.budget.started).is_none() => {}
            Ok(()) if search.is_complete() && (shared.budget.is_one_of_many || has_slow_steps) => {
                return Ok(None);
            }
            other => other?,
        }
    }
    if let Some(obstacle) = obstacle.or(is_outdone().then_some("dead messages save more")) {
        return Ok(Some(obstacle));
    }
    if explore_persistent(search)? {
        return shared.learn(|table| table.verify_hastened(&shared.budget)).map(|()| None);
    }
    Ok(Some("a run may loop, wait for a silent link or fail an assumption"))
}

/// Searches until a pass ends with its assumptions standing. After each stretch it drops the
/// reductions that have turned out wrong or not to pay, and begins again if that changes any.
fn explore_in_passes(search: &mut Search, mut pruning: Pruning) -> Flow {
    let shared = search.shared;
    pruning.purges = obstacle_to_purging(&shared.table()).is_none();
    search.in_passes(pruning.clone(), (1000, u64::MAX), &mut |search| {
        let stands = shared
            .learn_steps(|table| table.dead_messages_stand(|| Ok(shared.budget.allows(0)?)))?;
        let table = shared.table();
        let is_on_trial = search.is_complete() || search.transitions() < TRIAL_MOVES;
        let may_loop = !pruning.is_safety_only
            && (pruning.is_late || pruning.is_symmetric && shared.has_goals)
            && recurrent_steps(&table).contains(&true);
        let mut steps = table.met.iter().map(|&step| &table.steps[step as usize]);
        let pays = is_on_trial
            || table.symmetry.order() * search.mean_closure() > SLOWDOWN
            || pruning.covers
                && steps.any(|step| Lateness::of(&table, step, true) != Lateness::Visible);
        let may_purge = obstacle_to_purging(&table).is_none();
        let is_late = pruning.is_late && may_purge && pays && !may_loop;
        let purges = may_purge
            && if is_on_trial { pruning.purges } else { is_late || table.has_ignored_message() };
        let obstacle = first_of([
            (!pays, "too few nodes are interchangeable for it to pay"),
            (may_loop && shared.has_goals, "a goal of your own must be judged on loops"),
        ]);
        drop(table);
        if may_loop {
            shared.learn(|table| {
                table.cautions.no_late_steps = Some("a run may loop; try --safety-only")
            });
        } else if !pays && pruning.is_late {
            shared.learn(|table| {
                table.cautions.no_late_steps = Some("too few steps are silent for them to pay")
            });
        }
        if let Some(obstacle) = obstacle.filter(|_| pruning.is_symmetric) {
            return Err(shared.give_up_symmetry(obstacle));
        }
        if !stands || (is_late, purges) != (pruning.is_late, pruning.purges) {
            (pruning.is_late, pruning.purges) = (is_late, purges);
            pruning.covers &= is_late;
            return Ok(Review::Again(pruning.clone()));
        }
        Ok(if search.is_complete() { Review::End(()) } else { Review::GoOn })
    })
}
