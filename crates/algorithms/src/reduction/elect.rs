//! The stages that join an election to another problem, and need no message of their own.

use super::{Learning, Learnt, Sequel, Topic};
use crate::both::{Both, Either, OneShot};
use crate::election::{Decision, Elected, Election};
use crate::tree::ac1_lean::Ac1Lean;
use jeton_core::{Algorithm, Context, Id, NoRequest, Node, Place, Port};
use serde::Serialize;

/// After an election, the winner is the one initiator that AC1 needs.
impl Sequel<Election> for Ac1Lean {
    const PART: &'static str = Self::ENTRY.name;

    fn learn(&mut self, &Decision::Elected(leader): &Decision, place: &Place) -> bool {
        leader == place.id()
    }
}

/// Elects the id that every node has just learnt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Crown {
    leader: Option<Id>,
}

impl Node for Crown {
    type Problem = Election;
    type Message = NoRequest;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        ctx.indicate(Elected(self.leader.expect("it starts when it has learnt an id")));
        ctx.halt();
    }

    fn receive(&mut self, _: Port, never: NoRequest, _: &mut impl Context<Self>) {
        match never {}
    }
}

impl<P: OneShot, T: Topic> Sequel<Both<P, Learning<T>>> for Crown {
    const PART: &'static str = "crown";

    fn learn(&mut self, result: &Either<P::Indication, Learnt>, _: &Place) -> bool {
        if let Either::Second(Learnt::Value(id)) = *result {
            self.leader = Some(id);
        }
        self.leader.is_some()
    }
}
