//! Several processes that make one search. Each runs some of the climbers, and after every round
//! all learn what the others found, so that all take the same decisions.

use jeton_core::{Error, Result, refuse};
use serde::{Serialize, de::DeserializeOwned};

/// The processes of a search, as one of them sees them.
pub trait Team {
    /// This process's number, from 0.
    fn member(&self) -> usize;
    /// Gives `own` to all members, and returns what each of them has given, in their order.
    fn gather(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>>;
}

/// What each member of `team` has as its `own`.
pub(super) fn gather<T: Serialize + DeserializeOwned>(team: &dyn Team, own: T) -> Result<Vec<T>> {
    let all = team.gather(postcard::to_stdvec(&own).expect("it is plain data"))?;
    let read = |bytes: &Vec<u8>| {
        postcard::from_bytes(bytes)
            .map_err(|cause| Error(format!("cannot read what another rank found: {cause}")))
    };
    let mut all = all.iter().map(read).collect::<Result<Vec<T>>>()?;
    // With the parts that cannot travel.
    all[team.member()] = own;
    Ok(all)
}

/// The member that has each thread of `team`, if all have the work with this `fingerprint`.
pub(super) fn threads(team: &dyn Team, own: usize, fingerprint: u64) -> Result<Vec<usize>> {
    let all = gather(team, (own, fingerprint))?;
    if let Some(member) = all.iter().position(|it| it.1 != all[0].1) {
        refuse!(
            "rank {member} has other work than rank 0; every rank needs the same jeton, options \
             and files, and time for one run"
        );
    }
    Ok(all.iter().enumerate().flat_map(|(member, it)| vec![member; it.0]).collect())
}
