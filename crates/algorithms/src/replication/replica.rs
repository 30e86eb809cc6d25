//! Replicas with a token: only its holder may update, and it tells all the others.

use super::{Indication, Replication, Request};
use crate::application::port_to;
use crate::link::Carriage;
use crate::order::layers::ByMatrix;
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Facts, Initiators, Knows, Layer};
use jeton_core::{Layered, Measure, Needs, Node, Param, Params, Parts, Place, Port, Program};
use jeton_core::{Result, Scenario, Stack, Topology};
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

/// The holder keeps the token until all have acknowledged its update.
pub type Acked = Replica<true>;
/// The holder passes the token at once, which is right only over causal delivery.
pub type Unacked = Replica<false>;

/// One replica.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Replica<const ACKED: bool> {
    /// The update that waits for the token.
    pending: Option<u64>,
    /// The acknowledgements that it waits for.
    missing: usize,
    /// How often the token will come again, unless that is for ever.
    visits_left: Option<u32>,
}

/// What travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// The right to update.
    Token,
    /// The sender's update.
    Change(u64),
    /// The update is applied here.
    Ack,
}

/// How often the token goes round, unless for ever.
#[derive(Clone, Copy, Debug)]
pub struct Laps(Option<NonZeroU32>);

impl Params for Laps {
    fn read(scenario: &Scenario) -> Result<Self> {
        scenario.optional_param(LAPS.name).map(Self)
    }
}

impl<const ACKED: bool> Replica<ACKED> {
    fn pass(&self, ctx: &mut impl Context<Self>) {
        // Each lap ends at the first node.
        if ctx.rank() > 0 || self.visits_left != Some(0) {
            ctx.send(port_to(ctx, (ctx.rank() + 1) % ctx.n()), Message::Token);
        }
    }
}

impl<const ACKED: bool> Node for Replica<ACKED> {
    type Problem = Replication;
    type Message = Message;
    type Params = Laps;

    fn new(_: &Place, laps: &Laps) -> Self {
        Self { pending: None, missing: 0, visits_left: laps.0.map(NonZeroU32::get) }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.pass(ctx);
    }

    fn request(&mut self, Request::Update(update): Request, _: &mut impl Context<Self>) {
        self.pending = Some(update);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Token => {
                if let Some(update) = self.pending.take() {
                    ctx.indicate(Indication::Apply { author: ctx.rank(), update });
                    ctx.send_all(Message::Change(update));
                    self.missing = if ACKED { ctx.degree() } else { 0 };
                }
                self.visits_left = self.visits_left.map(|left| left.saturating_sub(1));
                if self.visits_left == Some(0) {
                    ctx.indicate(Indication::Closed);
                }
                if self.missing == 0 {
                    self.pass(ctx);
                }
            }
            Message::Change(update) => {
                ctx.indicate(Indication::Apply { author: ctx.neighbour_rank(port), update });
                if ACKED {
                    ctx.send(port, Message::Ack);
                }
            }
            Message::Ack => {
                self.missing = self.missing.checked_sub(1).expect("an Ack answers a Change");
                if self.missing == 0 {
                    self.pass(ctx);
                }
            }
        }
    }
}

const LAPS: Param =
    Param::optional("laps", "how often the token goes round; by default for as long as needed");

/// The problem of every form of the replica.
pub(crate) fn replication(scenario: &Scenario) -> Result<Replication> {
    let problem = Replication::new(scenario)?;
    Ok(if Laps::read(scenario)?.0.is_some() { problem.closing() } else { problem })
}

const fn one_for_each_other_node(kind: &'static str) -> Bound {
    let value = |f: &Facts| Some((f.n - 1.0) * f.served("updates")?);
    Bound { measure: Measure::Kind(kind), relation: Exactly, formula: "n - 1 per update", value }
}

/// What the entries of all three forms share.
pub(crate) const REPLICA: Entry = Entry {
    source: "El Haddad, La Communication (lecture)",
    needs: Needs {
        topology: Topology::Complete,
        initiators: Initiators::First,
        ids: false,
        knows: Knows::RANK.union(Knows::SIZE),
        ..Needs::NOTHING
    },
    ending: Ending::Forever,
    params: &[LAPS],
    bounds: &[one_for_each_other_node("Change")],
    example: "complete:3",
    ..Entry::BLANK
};

impl Algorithm for Acked {
    const ENTRY: Entry = Entry {
        name: "replica-acked",
        idea: "Only the holder of a circulating token may update the database. It sends its update \
               to all, and keeps the token until each has acknowledged, so every update waits for \
               the slowest node.",
        bounds: &[one_for_each_other_node("Change"), one_for_each_other_node("Ack")],
        check_requests: None,
        ..REPLICA
    };

    fn problem(scenario: &Scenario) -> Result<Replication> {
        replication(scenario)
    }
}

/// `replica-causal`: [`Unacked`] under the layer `causal`, as one algorithm.
pub fn causal() -> Program {
    type Causal = ByMatrix<Message>;
    const ENTRY: Entry = Entry {
        name: "replica-causal",
        idea: "The token's holder sends its update to all and passes the token at once. Updates \
               and token go through causal delivery, so no update overtakes the one before it. \
               That halves the messages, and nobody waits for the slowest node.",
        // The token ticks the matrix, so a check must bound its laps.
        params: &[Param { check_default: Some("2"), ..LAPS }],
        check_requests: Some(2),
        ..REPLICA
    };
    Program::new::<Replication>(ENTRY, |scenario| {
        let own: Carriage = <Causal as Layer<Unacked>>::problem(scenario)?;
        let problem = Layered { own, inner: replication(scenario)?, inner_halts: false };
        Ok(Parts::new::<Stack<Causal, Unacked>>(Params::read(scenario)?, problem))
    })
}
