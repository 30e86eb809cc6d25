//! Itai-Rodeh: Chang-Roberts on an anonymous ring, with ids drawn at random.
//!
//! A claim counts its hops, so a node knows its own when that has made n. If it met an equal draw
//! on the way, the node draws again. On FIFO links rounds need no numbers (Fokkink and Pang 2006),
//! which keeps the states finite.

use super::{AnonymousElection, Won};
use crate::application::positive_param;
use jeton_core::{Algorithm, Context, Ending, Entry, Knows, Needs, Node, Param, Params, Place};
use jeton_core::{Port, Result, Scenario, Topology};
use serde::{Deserialize, Serialize};

/// A node's part in the election.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum ItaiRodeh {
    /// It has not drawn yet.
    Asleep,
    /// Its claim with this draw is on its way.
    Active(usize),
    /// It has seen a larger draw.
    Passive,
    /// Its claim came home untied.
    Leader,
}

/// What goes round the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// An active node's claim.
    Claim {
        /// What it drew.
        draw: usize,
        /// How many links the claim has taken.
        hops: usize,
        /// Whether it has met an equal draw.
        tied: bool,
    },
}

/// Its settings.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    values: usize,
    is_fair: bool,
}

impl Params for Settings {
    fn read(scenario: &Scenario) -> Result<Self> {
        let values = positive_param(scenario, "values")?.unwrap_or(scenario.nodes());
        Ok(Self { values, is_fair: scenario.param("fair")? })
    }
}

impl ItaiRodeh {
    fn draw(&mut self, ctx: &mut impl Context<Self>) {
        let Settings { values, is_fair } = *ctx.params();
        let draw = if is_fair { ctx.coin(values) } else { ctx.choose(values) };
        *self = Self::Active(draw);
        ctx.send(Port::NEXT, Message::Claim { draw, hops: 1, tied: false });
    }
}

impl Node for ItaiRodeh {
    type Problem = AnonymousElection;
    type Message = Message;
    type Params = Settings;

    fn new(_: &Place, _: &Settings) -> Self {
        Self::Asleep
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if *self == Self::Asleep {
            self.draw(ctx);
        }
    }

    fn receive(&mut self, _: Port, claim: Message, ctx: &mut impl Context<Self>) {
        self.start(ctx);
        let Message::Claim { draw, hops, tied } = claim;
        let (is_home, onward) =
            (hops == ctx.n(), |tied| Message::Claim { draw, hops: hops + 1, tied });
        match *self {
            Self::Passive if !is_home => ctx.send(Port::NEXT, onward(tied)),
            Self::Active(_) if is_home && tied => self.draw(ctx),
            Self::Active(_) if is_home => {
                *self = Self::Leader;
                ctx.indicate(Won);
            }
            Self::Active(own) if draw > own => {
                *self = Self::Passive;
                ctx.send(Port::NEXT, onward(tied));
            }
            Self::Active(own) if draw == own => ctx.send(Port::NEXT, onward(true)),
            Self::Asleep | Self::Active(_) | Self::Passive | Self::Leader => {}
        }
    }
}

impl Algorithm for ItaiRodeh {
    const ENTRY: Entry = Entry {
        name: "itai-rodeh",
        idea: "Nodes without ids draw some at random, and those that tie for the largest draw \
               again. One wins with probability 1, after O(n log n) messages on average. No \
               algorithm without chance can elect on such a ring.",
        source: "Itai and Rodeh, Information and Computation 88(1), 1990; Fokkink and Pang, 2006",
        needs: Needs {
            topology: Topology::OneWayRing,
            fifo: true,
            ids: false,
            knows: Knows::SIZE,
            ..Needs::NOTHING
        },
        ending: Ending::FallsSilent,
        params: &[
            Param {
                check_default: Some("2"),
                ..Param::optional("values", "how many values a node draws from; by default n")
            },
            Param::new("fair", "true", "whether a coin makes the draws, in place of an adversary"),
        ],
        example: "ring:3 --anonymous",
        ..Entry::BLANK
    };
}
