//! A problem that Jeton does not have, graph colouring, and a greedy algorithm for it.

use jeton::{Algorithm, Context, Debts, Ending, Entry, Judged, Knows, Needs, NoRequest, Node};
use jeton::{Observation, Place, Port, Problem, Property, Result, Scenario, View};
use serde::Serialize;
use std::collections::BTreeMap;

type Colour = usize;

const FEW: Property =
    Property::safety("few colours", "A node takes one colour, which is at most its degree.");
const PROPER: Property =
    Property::safety("neighbours differ", "No two neighbours have one colour.");
const COLOURED: Property = Property::new("all coloured", "In the end every node has a colour.");

#[derive(Clone)]
pub struct Colouring;

impl Problem for Colouring {
    const NAME: &'static str = "colouring";
    type Request = NoRequest;
    type Indication = Colour;
    type Record = Option<Colour>;
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        vec![FEW, PROPER, COLOURED]
    }

    fn note(&self, place: &Place, seen: Observation<Self>, record: &mut Option<Colour>) -> Judged {
        let Observation::Indicated(&colour) = seen else { return Ok(()) };
        if record.replace(colour).is_some() || colour > place.degree() {
            return Err(FEW.broken(format!("{} takes the colour {colour}", place.id())));
        }
        Ok(())
    }

    fn cross_check<'a>(
        &self,
        place: &Place,
        _: Option<&Colour>,
        records: &dyn Fn(usize) -> &'a Option<Colour>,
    ) -> Judged {
        let (network, node) = (&place.scenario().network, place.position());
        let colour = records(node);
        if colour.is_some() && network.neighbours(node).any(|other| records(other) == colour) {
            return Err(PROPER.broken(format!("{} has the colour of a neighbour", place.id())));
        }
        Ok(())
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        for (node, _) in view.survivors().filter(|(_, colour)| colour.is_none()) {
            debts.owe(COLOURED, node, || format!("{} has no colour", view.scenario.ids[node]));
        }
    }
}

/// A node takes the least free colour once its larger neighbours have taken theirs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Greedy {
    /// The colour behind each port that has told it.
    taken: BTreeMap<Port, Colour>,
    is_awake: bool,
}

impl Greedy {
    fn choose_if_ready(&self, ctx: &mut impl Context<Self>) {
        let (larger, smaller): (Vec<_>, Vec<_>) =
            ctx.ports().partition(|&port| ctx.neighbour_id(port) > ctx.id());
        if self.taken.len() == larger.len() {
            let free = (0..).find(|colour| self.taken.values().all(|taken| taken != colour));
            ctx.indicate(free.expect("only so many are taken"));
            smaller.into_iter().for_each(|port| ctx.send(port, free));
        }
    }
}

impl Node for Greedy {
    type Problem = Colouring;
    /// The sender's colour, or none to wake the receiver.
    type Message = Option<Colour>;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if !std::mem::replace(&mut self.is_awake, true) {
            ctx.send_all(None);
            self.choose_if_ready(ctx);
        }
    }

    fn receive(&mut self, port: Port, message: Option<Colour>, ctx: &mut impl Context<Self>) {
        self.start(ctx);
        if let Some(colour) = message {
            self.taken.insert(port, colour);
            self.choose_if_ready(ctx);
        }
    }
}

impl Algorithm for Greedy {
    const ENTRY: Entry = Entry {
        name: "greedy",
        idea: "A node takes the least free colour once its larger neighbours have taken theirs.",
        needs: Needs { knows: Knows::NEIGHBOURS, ..Needs::NOTHING },
        ending: Ending::FallsSilent,
        example: "all:3 --ids all",
        ..Entry::BLANK
    };

    fn problem(_: &Scenario) -> Result<Colouring> {
        Ok(Colouring)
    }
}
