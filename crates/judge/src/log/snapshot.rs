//! Telling the messages of a computation from those of the snapshot that observes it.

use super::script::Cue;
use jeton_algorithms::snapshot::Recorded;
use jeton_core::{Activity, AnyValue, LayeredIndication, NoRequest, Port};

/// The kind of the snapshot's own messages.
pub(super) const MARKER: &str = "Marker";

type Indication = LayeredIndication<Recorded, NoRequest>;

/// Adds to `cue` what the computation does in it: its sends, and its receipt on a port if any. A
/// state that is recorded in the step counts as recorded before them.
pub(super) fn add_computation(cue: &mut Cue, receipt: Option<Port>) {
    let sends = cue.sends.iter().zip(&cue.step.sends);
    let basic = sends.filter(|(_, logged)| logged.kind.as_deref() != Some(MARKER));
    let sent = basic.map(|(&(port, _), _)| Activity::Sent(port));
    let done = receipt.map(Activity::Delivered).into_iter().chain(sent);
    let state = AnyValue::new(Indication::Own(Recorded::State));
    let after = cue.indications.iter().position(|it| *it == state).map_or(0, |at| at + 1);
    cue.indications.splice(after..after, done.map(|it| AnyValue::new(Indication::InnerDid(it))));
}
