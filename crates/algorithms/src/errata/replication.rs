//! The replicated database without acknowledgements.

use crate::replication::Replication;
use crate::replication::replica::{REPLICA, Unacked, replication};
use jeton_core::{Algorithm, Catalogue, Entry, Needs, Result, Scenario};

pub(super) fn register(catalogue: &mut impl Catalogue) {
    catalogue.erratum::<Unacked>();
}

impl Algorithm for Unacked {
    const ENTRY: Entry = Entry {
        name: "replica-unacked",
        idea: "The token's holder sends its update to all and passes the token at once. That is \
               right for two nodes on FIFO links, and for any number under --with causal.",
        needs: Needs { fifo: true, ..REPLICA.needs },
        check_requests: Some(2),
        fault: Some(
            "The token and the next holder's update can reach a third node before the first \
             update does, so replicas apply them in different orders.",
        ),
        ..REPLICA
    };

    fn problem(scenario: &Scenario) -> Result<Replication> {
        replication(scenario)
    }
}
