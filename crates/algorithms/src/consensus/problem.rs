//! The problem: all decide one value, which some node proposed.

use crate::application::{blame, outcome, owe_each};
use jeton_core::{Context, Debts, Interest, Judged, NoRequest, Node, Observation, Outcome, Place};
use jeton_core::{Problem, Property, Result, Scenario, View};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, ops::Range};

/// Uniform agreement. A node may repeat its decision, as after a restart.
pub const AGREEMENT: Property =
    Property::safety("agreement", "No two decisions differ, those of dead nodes included.");
/// Rules out deciding a constant.
pub const VALIDITY: Property =
    Property::safety("validity", "A value that is decided was proposed.");
/// Liveness.
pub const TERMINATION: Property =
    Property::new("termination", "In the end every living node has decided.");

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Indication {
    /// It proposes this value.
    Propose(u64),
    /// It decides this value.
    Decide(u64),
}

/// Agreeing on a value.
#[derive(Clone, Debug, Default)]
pub struct Consensus {
    /// The values that count as proposed from the outset, so that a check need not remember them.
    pub proposed: Range<u64>,
    /// Whether a node may propose only its own id, so that it cannot make agreement easy.
    pub proposes_ids: bool,
}

/// What consensus remembers across nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Values {
    proposed: BTreeSet<u64>,
    decided: Option<u64>,
}

/// Proposes one of `0..values`. Called in [`Node::init`], it has a check try all proposals.
pub fn propose_any<N: Node<Problem = Consensus>>(values: usize, ctx: &mut impl Context<N>) -> u64 {
    let proposal = ctx.choose(values) as u64;
    ctx.indicate(Indication::Propose(proposal));
    proposal
}

impl Problem for Consensus {
    const NAME: &'static str = "consensus";
    const SET_UP: fn(&Scenario) -> Result<Self> = |_| Ok(Self::default());
    const JUDGES_APART: bool = true;
    type Request = NoRequest;
    type Indication = Indication;
    /// Whether the node has decided.
    type Record = bool;
    type Monitor = Values;

    fn properties(&self) -> Vec<Property> {
        vec![AGREEMENT, VALIDITY, TERMINATION]
    }

    #[inline]
    fn note(&self, _: &Place, seen: Observation<Self>, has_decided: &mut bool) -> Judged {
        *has_decided |= matches!(seen, Observation::Indicated(Indication::Decide(_)));
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, values: &mut Values) -> Judged {
        match seen {
            Observation::Indicated(&Indication::Propose(value)) => {
                if !self.proposed.contains(&value) {
                    values.proposed.insert(value);
                }
                if self.proposes_ids && value != place.id().unsigned_abs() {
                    return blame(place, VALIDITY, format!("proposes {value}, not its id"));
                }
            }
            Observation::Indicated(&Indication::Decide(value)) => {
                let first = *values.decided.get_or_insert(value);
                if !self.proposed.contains(&value) && !values.proposed.contains(&value) {
                    let what = format!("decides {value}, which no node has proposed");
                    place.scenario().sift(blame(place, VALIDITY, what))?;
                }
                if first != value {
                    let what = format!("decides {value}, but {first} was decided");
                    return blame(place, AGREEMENT, what);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Indicated(Indication::Propose(value))
                if self.proposed.contains(value) && !self.proposes_ids =>
            {
                Interest::None
            }
            Observation::Indicated(Indication::Propose(_)) => Interest::Ordered,
            Observation::Indicated(Indication::Decide(_)) => Interest::MayHasten,
            _ => Interest::None,
        }
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        owe_each(view, debts, TERMINATION, "never decides", |has_decided| !has_decided);
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        outcome([("decision", view.monitor.decided.into())])
    }
}
