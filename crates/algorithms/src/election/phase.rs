//! Phase: after D rounds of telling every neighbour the best id so far, all know the largest.

use super::{Elected, Election};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::{Algorithm, Bound, Context, Entry, Facts, Id, Knows, Needs, Node, Param, Params};
use jeton_core::{Place, Port, Result, Scenario, refuse};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

/// A node of any network.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Phase {
    best: Id,
    /// Rounds sent.
    sent: u32,
    /// Rounds received on each port.
    got: SmallVec<[u32; 4]>,
    /// The least of `got`, and how many ports are at it: a message then costs no scan.
    low: u32,
    lagging: u32,
}

/// The best id that the sender has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Elect(pub Id);

/// How many rounds all nodes agree to run: the diameter, or a bound on it.
#[derive(Clone, Copy, Debug)]
pub struct Rounds(u32);

impl Params for Rounds {
    fn read(scenario: &Scenario) -> Result<Self> {
        let told = scenario.optional_param("diameter")?;
        match told.map_or_else(|| scenario.affordable_diameter(), Ok) {
            Ok(rounds) => Ok(Self(rounds)),
            Err(range) => refuse!(
                "the diameter is between {} and {}, and too costly to find exactly; an upper bound serves: add --param diameter={1}",
                range.start(),
                range.end()
            ),
        }
    }
}

impl Phase {
    pub(crate) fn send_round(&mut self, ctx: &mut impl Context<Self>) {
        ctx.send_all(Elect(self.best));
        self.sent += 1;
    }

    fn advance(&mut self, ctx: &mut impl Context<Self>) {
        let Rounds(rounds) = *ctx.params();
        while self.low >= self.sent && self.sent < rounds {
            self.send_round(ctx);
        }
        if self.low >= rounds {
            ctx.indicate(Elected(self.best));
            ctx.halt();
        }
    }
}

impl Node for Phase {
    type Problem = Election;
    type Message = Elect;
    type Params = Rounds;

    fn new(place: &Place, &Rounds(rounds): &Rounds) -> Self {
        let degree = place.degree();
        let low = if degree == 0 { rounds } else { 0 };
        Self { best: place.id(), sent: low, got: smallvec![0; degree], low, lagging: degree as u32 }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.advance(ctx);
    }

    fn receive(&mut self, port: Port, Elect(id): Elect, ctx: &mut impl Context<Self>) {
        self.best = self.best.max(id);
        self.lagging -= u32::from(self.got[port.index()] == self.low);
        self.got[port.index()] += 1;
        if self.lagging == 0 {
            self.low += 1;
            self.lagging = self.got.iter().filter(|&&got| got == self.low).count() as u32;
        }
        self.advance(ctx);
    }
}

fn rounds(facts: &Facts) -> Option<f64> {
    Rounds::read(facts.scenario).ok().map(|Rounds(rounds)| rounds.into())
}

impl Algorithm for Phase {
    const ENTRY: Entry = Entry {
        name: "phase",
        idea: "After D rounds of telling every neighbour the best id so far, all know the largest. \
               A node sends round r + 1 once every neighbour's round r has come, so no clock is \
               needed, and each node halts by itself.",
        source: "Tel, Introduction to Distributed Algorithms; Butelle, Algorithmes distribués, 2022",
        needs: Needs { knows: Knows::DIAMETER, ..Needs::NOTHING },
        params: &[Param::optional(
            "diameter",
            "the D that nodes are told, if not the true one; too small a D fails",
        )],
        bounds: &[
            Bound::messages(Exactly, "2mD", |f| Some(2.0 * f.m * rounds(f)?)),
            Bound::time(AtMost, "D (all start)", |f| rounds(f).filter(|_| f.k == f.n)),
            Bound::time(AtMost, "2D", |f| rounds(f).filter(|_| f.k < f.n).map(|d| 2.0 * d)),
        ],
        example: "all:3 --ids all --initiators any",
        ..Entry::BLANK
    };
}
