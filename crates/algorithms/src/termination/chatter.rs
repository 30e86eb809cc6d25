//! The hardest computation to watch: an active node may send anywhere or rest, at any moment.

use jeton_core::Relation::AtMost;
use jeton_core::Timer;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Needs, NoRequest, Node};
use jeton_core::{Param, Params, Place, Port, Result, Scenario};
use serde::{Deserialize, Serialize};

/// A node of any network. It is active while its timer is armed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Chatter {
    /// How many more messages its work may cause.
    budget: u64,
}

/// Some work, with the number of further messages that it may cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Work(pub u64);

/// What an initiator's work may cause.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    messages: u32,
    is_eager: bool,
}

impl Params for Budget {
    fn read(scenario: &Scenario) -> Result<Self> {
        let is_eager = scenario.optional_param("eager")?.unwrap_or(false);
        Ok(Self { messages: scenario.param("messages")?, is_eager })
    }
}

const BUSY: Timer = Timer::named("busy");

impl Chatter {
    fn work(&mut self, budget: u64, ctx: &mut impl Context<Self>) {
        self.budget += budget;
        ctx.set_timer(BUSY, 0.5);
    }
}

impl Node for Chatter {
    type Problem = Computation;
    type Message = Work;
    type Params = Budget;

    fn new(_: &Place, _: &Budget) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.work(ctx.params().messages.into(), ctx);
        if ctx.params().is_eager {
            self.timer(BUSY, ctx);
        }
    }

    fn receive(&mut self, _: Port, Work(budget): Work, ctx: &mut impl Context<Self>) {
        self.work(budget, ctx);
    }

    fn timer(&mut self, _: Timer, ctx: &mut impl Context<Self>) {
        let (budget, degree) = (std::mem::take(&mut self.budget), ctx.degree());
        // One choice in degree + 1 is to rest.
        if budget > 0
            && let Some(port) = ctx.choose(degree + 1).checked_sub(1)
        {
            let share = ctx.choose(budget as usize) as u64;
            ctx.send(Port::new(port), Work(share));
            self.work(budget - 1 - share, ctx);
        }
    }
}

jeton_core::empty_problem! {
    /// Work that has no result, and only has to end.
    pub Computation, super::Termination::NAME, requests: NoRequest
}

impl Algorithm for Chatter {
    const ENTRY: Entry = Entry {
        name: "chatter",
        idea: "A computation to test detectors on: an active node may send on any port or turn \
               passive, at any moment. Messages share out a budget, so it ends. An algorithm that \
               is active only inside its handlers would hide some faults of a detector.",
        source: "Dijkstra and Scholten, Information Processing Letters 11(1), 1980",
        needs: Needs { ids: false, ..Needs::NOTHING },
        ending: Ending::FallsSilent,
        params: &[
            Param {
                check_default: Some("2"),
                ..Param::new("messages", "20", "the most messages that one initiator's work causes")
            },
            Param::optional(
                "eager",
                "if true, an initiator may send as it starts, before its observer does",
            ),
        ],
        bounds: &[Bound::messages(AtMost, "k·messages", |f| {
            Some(f.k * f64::from(Budget::read(f.scenario).ok()?.messages))
        })],
        example: "path:2 --initiators any",
        ..Entry::BLANK
    };
}
