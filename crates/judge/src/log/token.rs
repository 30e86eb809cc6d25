//! Whether a token still circulates at the end of its log.

use super::{Trigger, script::Cue};
use jeton_algorithms::stabilisation::Stabilisation;
use jeton_core::{Problem, System};

/// Why `run` leaves circulation open, though it may have shown its laps: at its end, a living node
/// has waited for over twice as many deliveries as a lap or any earlier wait.
pub(super) fn overdue(system: &System, run: &[(usize, &Cue)]) -> Option<String> {
    if system.program.problem != Stabilisation::NAME {
        return None;
    }
    let nodes = system.scenario.nodes();
    let (mut waits_since, mut deliveries, mut longest) = (vec![Some(0); nodes], 0, nodes);
    for &(node, cue) in run {
        match cue.step.event {
            Trigger::Deliver => {
                deliveries += 1;
                let since = waits_since[node].replace(deliveries);
                longest = longest.max(since.map_or(0, |since| deliveries - since));
            }
            Trigger::Crash => waits_since[node] = None,
            Trigger::Restart => waits_since[node] = Some(deliveries),
            _ => {}
        }
    }
    let waits = (0..nodes).filter_map(|node| Some((deliveries - waits_since[node]?, node)));
    let (wait, node) = waits.max().filter(|&(wait, _)| wait > 2 * longest)?;
    let id = system.scenario.ids[node];
    Some(format!("the token has not reached node {id} in the log's last {wait} deliveries"))
}
