//! Leader election.

use crate::runtime::{Application, Member};
use crate::{Result, Seat};
use jeton_algorithms::election::{Decision, Election};
use jeton_core::{AnyNode, AnyProblem, Id, Judged, Observation, Place};

/// Runs the cluster's election, and returns the leader's id once every node knows it.
///
/// The connections then end: nothing watches the leader, and there is no second election.
pub async fn elect(seat: Seat) -> Result<Id> {
    let system = super::solving::<Election>(&seat)?;
    let member = Member::start(seat, &system, "election", Voter(None))?;
    let leader = member.or_leave(member.until(|engine, _| Ok(engine.app.0)).await).await?;
    member.close().await?;
    Ok(leader)
}

struct Voter(Option<Id>);

impl Application<AnyNode> for Voter {
    fn observe(&mut self, _: &Place, seen: Observation<AnyProblem>) -> Judged {
        if let Observation::Indicated(decision) = seen {
            let Decision::Elected(leader) = *decision.decoded();
            self.0 = Some(leader);
        }
        Ok(())
    }
}
