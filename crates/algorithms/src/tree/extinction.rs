//! Echo with extinction: the wave of a smaller id wipes out those of larger ones.

use super::elected::conclude;
use super::{ElectedTree, Joined, SpanningTree};
use crate::election::Winner;
use jeton_core::Relation::AtMost;
use jeton_core::{Algorithm, Bound, Context, Entry, Id, Needs, Node, Place, Port, PortSet};
use jeton_core::{Result, Scenario};
use serde::{Deserialize, Serialize};

/// A node of any network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Extinction {
    /// The initiator of the wave that it is in.
    wave: Option<Id>,
    parent: Option<Port>,
    children: PortSet,
    /// Neighbours still to be heard from in that wave.
    waiting: u32,
}

/// Echo's messages, tagged with their wave, and the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Will you be my child in this wave?
    Question(Id),
    /// I am your child, and my whole subtree has joined this wave.
    Yes(Id),
    /// This wave came back.
    Fin(Id),
}

impl Extinction {
    fn join(&mut self, wave: Id, parent: Option<Port>, ctx: &mut impl Context<Self>) {
        let waiting = ctx.degree() as u32 - u32::from(parent.is_some());
        *self = Self { wave: Some(wave), parent, children: PortSet::default(), waiting };
        ctx.send_all_but(parent, Message::Question(wave));
    }

    fn answer_if_all_heard(&mut self, wave: Id, ctx: &mut impl Context<Self>) {
        match self.parent {
            _ if self.waiting > 0 => {}
            Some(parent) => ctx.send(parent, Message::Yes(wave)),
            None => self.finish(wave, ctx),
        }
    }

    fn finish(&mut self, leader: Id, ctx: &mut impl Context<Self>) {
        self.children.iter().for_each(|child| ctx.send(child, Message::Fin(leader)));
        conclude(leader, Joined { parent: self.parent, children: self.children.clone() }, ctx);
    }
}

impl Node for Extinction {
    type Problem = ElectedTree;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if self.wave.is_none() {
            self.join(ctx.id(), None, ctx);
            self.answer_if_all_heard(ctx.id(), ctx);
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Question(wave) if self.wave.is_none_or(|own| wave < own) => {
                self.join(wave, Some(port), ctx);
                self.answer_if_all_heard(wave, ctx);
            }
            Message::Question(wave) | Message::Yes(wave) if self.wave == Some(wave) => {
                if message == Message::Yes(wave) {
                    self.children.insert(port);
                }
                self.waiting -= 1;
                self.answer_if_all_heard(wave, ctx);
            }
            // A larger wave dies here, so it never comes back to its initiator.
            Message::Question(_) | Message::Yes(_) => {}
            Message::Fin(leader) => self.finish(leader, ctx),
        }
    }
}

impl Algorithm for Extinction {
    const ENTRY: Entry = Entry {
        name: "extinction",
        idea: "Every initiator starts an echo, and the wave of a smaller id wipes out those of \
               larger ones. Only the wave of the smallest id that started comes back. Its \
               initiator is the root and the leader, and sends the news down its tree.",
        source: "Butelle, Algorithmes distribués, 2022",
        needs: Needs { fifo: true, ..Needs::NOTHING },
        bounds: &[Bound::messages(AtMost, "2mk + n - 1", |f| Some(2.0 * f.m * f.k + f.n - 1.0))],
        example: "all:3 --ids all --initiators any",
        ..Entry::BLANK
    };

    fn problem(_: &Scenario) -> Result<ElectedTree> {
        Ok(ElectedTree::rooted_at(Winner::SmallestStarter, SpanningTree))
    }
}
