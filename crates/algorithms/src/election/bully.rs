//! The bully election, in the textbooks' short form: a node wins if no larger id answers it.
//!
//! Silence proves a crash only because time is bounded. The paper also halts the other nodes before
//! a new leader takes over; without that, a node that restarts leads beside the old leader a while.

use super::{Elected, RepeatedElection};
use crate::application::positive_param;
use jeton_core::{Algorithm, Context, Ending, Entry, Knows, Needs, Node, Param, Params, Place};
use jeton_core::{Port, Result, Scenario, Timer, Timing, Topology};
use serde::{Deserialize, Serialize};

/// A node's part in the election.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Bully {
    /// It has seen nothing yet.
    Asleep,
    /// It has called the larger ids, and none has answered.
    Calling,
    /// A larger id has answered, and should soon announce a leader.
    Answered,
    /// It follows another node.
    Follower,
    /// It has won.
    Leader,
}

/// What nodes send each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// To a larger id: are you alive?
    Election,
    /// Yes, and the sender takes over.
    Answer,
    /// To a smaller id: the sender is the leader.
    Coordinator,
}

/// Its settings.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    answer_wait: f64,
}

impl Params for Settings {
    fn read(scenario: &Scenario) -> Result<Self> {
        Ok(Self { answer_wait: positive_param(scenario, "wait")?.unwrap_or(1) as f64 })
    }
}

pub(crate) const WAIT: Param =
    Param::new("wait", "3", "how many delays it waits for an Answer; a round trip may take 2");
const TIMEOUT: Timer = Timer::named("timeout");
/// Longer than it takes the node that answered to call, wait and announce itself.
const COORDINATOR_WAIT: f64 = 5.0;

impl Bully {
    fn call(&mut self, ctx: &mut impl Context<Self>) {
        let larger = Vec::from_iter(ctx.ports().filter(|&port| ctx.neighbour_id(port) > ctx.id()));
        if larger.is_empty() {
            return self.win(ctx);
        }
        *self = Self::Calling;
        larger.into_iter().for_each(|port| ctx.send(port, Message::Election));
        ctx.set_timer(TIMEOUT, ctx.params().answer_wait);
    }

    fn win(&mut self, ctx: &mut impl Context<Self>) {
        *self = Self::Leader;
        ctx.indicate(Elected(ctx.id()));
        for port in ctx.ports() {
            if ctx.neighbour_id(port) < ctx.id() {
                ctx.send(port, Message::Coordinator);
            }
        }
    }
}

impl Node for Bully {
    type Problem = RepeatedElection;
    type Message = Message;
    type Params = Settings;

    fn new(_: &Place, _: &Settings) -> Self {
        Self::Asleep
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if *self == Self::Asleep {
            self.call(ctx);
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Election => {
                ctx.send(port, Message::Answer);
                if !matches!(self, Self::Calling | Self::Answered) {
                    self.call(ctx);
                }
            }
            Message::Answer if *self == Self::Calling => {
                *self = Self::Answered;
                ctx.set_timer(TIMEOUT, COORDINATOR_WAIT);
            }
            Message::Answer => {}
            Message::Coordinator => {
                *self = Self::Follower;
                ctx.cancel_timer(TIMEOUT);
                ctx.indicate(Elected(ctx.neighbour_id(port)));
            }
        }
    }

    fn timer(&mut self, _: Timer, ctx: &mut impl Context<Self>) {
        if *self == Self::Calling { self.win(ctx) } else { self.call(ctx) }
    }

    fn recover(&mut self, ctx: &mut impl Context<Self>) {
        self.call(ctx);
    }
}

impl Algorithm for Bully {
    const ENTRY: Entry = Entry {
        name: "bully",
        idea: "A node calls every larger id, and wins if none answers in time. One that is called \
               answers, and calls in its turn, so the largest living id wins. Calls cost n(n-1) \
               messages if each node makes one.",
        source: "Garcia-Molina, IEEE Transactions on Computers 31(1), 1982",
        needs: Needs { topology: Topology::Complete, knows: Knows::NEIGHBOURS, ..Needs::NOTHING },
        ending: Ending::FallsSilent,
        timing: Timing::Bounded,
        tolerates_crashes: true,
        params: &[WAIT],
        example: "complete:3 --crashes 1",
        ..Entry::BLANK
    };
}
