//! Which of two steps goes first when causality leaves it open.

use super::Trigger;
use super::script::{Cue, Script};
use jeton_algorithms::election::{Decision, Elected, RepeatedElection};
use jeton_core::{Id, Interest, Observation, Problem, System};

/// The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    Crash,
    /// It neither asks nor indicates, or nothing that another node's step could conflict with.
    Silent,
    Hastened,
    /// It takes the lead and gives it up.
    Fleeting,
    HeldBack,
    /// A call that is made late has the fewest ways to be answered rightly.
    LateCall,
}

/// The urgency of each step of each node.
pub(super) fn of_steps(system: &System, script: &Script) -> Vec<Vec<Urgency>> {
    let of_node = |(node, cues): (usize, &Vec<Cue>)| {
        let mut leads = false;
        let of_step = |cue: &Cue| match system.program.problem {
            RepeatedElection::NAME => in_election(cue, system.scenario.ids[node], &mut leads),
            _ => by_interest(system, cue),
        };
        cues.iter().map(of_step).collect()
    };
    script.cues.iter().enumerate().map(of_node).collect()
}

fn by_interest(system: &System, cue: &Cue) -> Urgency {
    let is_ordered = |seen| system.problem.interest(seen) == Interest::Ordered;
    match cue.step.event {
        Trigger::Crash => Urgency::Crash,
        _ if cue.request.iter().map(Observation::Requested).any(is_ordered) => Urgency::LateCall,
        _ if cue.indications.iter().map(Observation::Indicated).any(is_ordered) => {
            Urgency::HeldBack
        }
        _ if cue.request.is_none() && cue.indications.is_empty() => Urgency::Silent,
        _ => Urgency::Hastened,
    }
}

/// The lead is a critical section, which the node `id` enters early and leaves late.
fn in_election(cue: &Cue, id: Id, leads: &mut bool) -> Urgency {
    if cue.step.event == Trigger::Crash {
        *leads = false;
        return Urgency::Crash;
    }
    let (led, mut claims) = (*leads, false);
    for told in &cue.indications {
        *leads = *told.decoded::<Decision>() == Elected(id);
        claims |= *leads;
    }
    match (led, *leads) {
        (false, true) => Urgency::Hastened,
        (false, false) if claims => Urgency::Fleeting,
        (true, false) => Urgency::HeldBack,
        _ => Urgency::Silent,
    }
}
