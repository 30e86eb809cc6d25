//! Rank 0 shows the problem what all nodes did.

use super::read;
use jeton_core::report::Finish;
use jeton_core::{Activity, Indication, Node, Observation, Outcome, Problem, Result, Situation};
use jeton_core::{Status, System, View};
use serde::{Deserialize, Serialize};

/// An observation that changed a node's record, or that the monitor cares about.
#[derive(Serialize, Deserialize)]
pub(super) enum Seen<I> {
    Indicated(I),
    Did(Activity),
}

/// What one rank observed between two looks at its letters.
#[derive(Serialize, Deserialize)]
pub(super) struct Chapter {
    /// The rank's Lamport clock. In its order, the chapters of all ranks are one possible run.
    pub clock: u64,
    pub log: Vec<u8>,
}

/// Judges the run that `chapters` tell, which a rank may have ended `early`.
pub(super) fn judge<N: Node>(
    system: &System<N>,
    chapters: Vec<Chapter>,
    halted: &[bool],
    early: Option<Finish>,
) -> Result<(Finish, Outcome)> {
    let (scenario, problem, mut place) = (&*system.scenario, &system.problem, system.place(0));
    let new_record = |node| {
        place.move_to(node);
        problem.new_record(&place)
    };
    let mut records: Vec<_> = (0..scenario.nodes()).map(new_record).collect();
    let (mut monitor, mut broken) = (problem.new_monitor(scenario), None);
    for chapter in chapters {
        let mut log = &chapter.log[..];
        while !log.is_empty() && broken.is_none() {
            let (node, seen): (usize, Seen<Indication<N>>) = read(&mut log)?;
            let seen = match &seen {
                Seen::Indicated(indication) => Observation::Indicated(indication),
                Seen::Did(activity) => Observation::Did(*activity),
            };
            place.move_to(node);
            let noted = problem.note(&place, seen, &mut records[node]);
            broken = noted.and_then(|()| problem.watch(&place, seen, &mut monitor)).err();
        }
    }
    let view = View {
        scenario,
        records: &|node| &records[node],
        statuses: &|node| if halted[node] { Status::Halted } else { Status::Running },
        monitor: &monitor,
    };
    let at_rest = || Finish::owing(system.debts(&view, Situation::AtRest));
    Ok((broken.map(Finish::Broke).or(early).unwrap_or_else(at_rest), problem.outcome(&view)))
}
