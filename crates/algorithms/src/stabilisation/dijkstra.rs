//! Dijkstra's first self-stabilising ring. The paper's nodes read their neighbour; these are told.
//!
//! Only the first node makes new values, and the others copy. With n values it comes to one that
//! is nowhere else on the ring, and that one wipes out all others before it returns.

use super::Stabilisation;
use crate::application::positive_param;
use jeton_core::{Algorithm, Context, Ending, Entry, Knows, Needs, Node, Param, Params, Place};
use jeton_core::{Port, Result, Scenario, Topology};
use serde::{Deserialize, Serialize};

/// A node of the ring.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct DijkstraRing {
    x: usize,
    has_begun: bool,
}

/// What a node tells the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Its value.
    Value(usize),
}

/// Its settings.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    values: usize,
    has_strays: bool,
}

impl Params for Settings {
    fn read(scenario: &Scenario) -> Result<Self> {
        let values = positive_param(scenario, "values")?.unwrap_or(scenario.nodes());
        Ok(Self { values, has_strays: scenario.param("strays")? })
    }
}

impl Node for DijkstraRing {
    type Problem = Stabilisation;
    type Message = Message;
    type Params = Settings;

    fn new(_: &Place, _: &Settings) -> Self {
        Self::default()
    }

    fn init(&mut self, ctx: &mut impl Context<Self>) {
        let Settings { values, has_strays } = *ctx.params();
        self.x = ctx.choose(values);
        if has_strays {
            let stray = ctx.choose(values);
            ctx.send(Port::NEXT, Message::Value(stray));
        }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if !std::mem::replace(&mut self.has_begun, true) {
            ctx.send(Port::NEXT, Message::Value(self.x));
        }
    }

    fn receive(&mut self, _: Port, Message::Value(v): Message, ctx: &mut impl Context<Self>) {
        self.start(ctx);
        self.x = match ctx.rank() {
            0 if v == self.x => (self.x + 1) % ctx.params().values,
            1.. if v != self.x => v,
            _ => return,
        };
        ctx.send(Port::NEXT, Message::Value(self.x));
    }
}

impl Algorithm for DijkstraRing {
    const ENTRY: Entry = Entry {
        name: "dijkstra-stabilising",
        idea: "From any values on a ring, one token is left in the end. The first node counts up \
               when its own value comes back, and each other node copies a value that differs \
               from its own. A lap then costs n messages.",
        source: "Dijkstra, CACM 17(11), 1974",
        needs: Needs {
            topology: Topology::OneWayRing,
            fifo: true,
            ids: false,
            knows: Knows::RANK,
            ..Needs::NOTHING
        },
        ending: Ending::Forever,
        any_first_state: true,
        params: &[
            Param::optional("values", "how many values there are; by default n, which it needs"),
            Param::new("strays", "false", "whether each link begins with any value on it"),
        ],
        ..Entry::BLANK
    };
}
