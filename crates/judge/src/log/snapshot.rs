//! Telling the messages of a computation from those of the snapshot that observes it.

use super::script::{Cue, Script};
use jeton_algorithms::snapshot::{Recorded, Snapshot};
use jeton_algorithms::termination::chatter::Computation;
use jeton_core::{
    Activity, AnyProblem, AnyValue, Layered, LayeredIndication, NoRequest, Passage, Place, Port,
    Problem, Scenario,
};

/// The kind of the snapshot's own messages.
pub(super) const MARKER: &str = "Marker";

type Indication = LayeredIndication<Recorded, NoRequest>;

/// The problem for `script`. A log shows a link only by its messages, so a direction that carries
/// none is no link, and needs no record.
pub(super) fn problem(scenario: &Scenario, script: &Script) -> AnyProblem {
    let network = &scenario.network;
    let sends = script.cues.iter().enumerate().flat_map(|(node, cues)| {
        cues.iter().flat_map(|cue| &cue.sends).map(move |&(port, _)| network.far_end(node, port))
    });
    let own = Snapshot::of_links(sends.map(|far| (far.node as usize, far.port)).collect());
    AnyProblem::new(Layered { own, inner: Computation, inner_halts: false })
}

/// Adds to `cue` what the computation does in it: its sends, and its receipt on a port if any. A
/// state that is recorded in the step counts as recorded before them.
pub(super) fn add_computation(cue: &mut Cue, place: &Place, receipt: Option<Port>) {
    // A message is told from others by its step, and its place among that step's sends.
    let read = |passage, message| {
        Snapshot::read_message(place, passage, &message).into_iter().map(Indication::Own)
    };
    let mut done = Vec::new();
    if let Some((port, message)) = receipt.zip(cue.cause) {
        done.extend(read(Passage::WrappedReceived(port), message));
    }
    for (index, (&(port, _), logged)) in cue.sends.iter().zip(&cue.step.sends).enumerate() {
        if logged.kind.as_deref() != Some(MARKER) {
            done.push(Indication::InnerDid(Activity::Sent(port)));
            done.extend(read(Passage::WrappedSent(port), (cue.order, index)));
        }
    }
    let state = AnyValue::new(Indication::Own(Recorded::State));
    let after = cue.indications.iter().position(|it| *it == state).map_or(0, |at| at + 1);
    cue.indications.splice(after..after, done.into_iter().map(AnyValue::new));
}
