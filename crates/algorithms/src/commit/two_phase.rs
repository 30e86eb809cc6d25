//! Two-phase commit. The first node coordinates.
//!
//! Only the coordinator may turn yes votes into a decision. A participant that has voted yes cannot
//! tell which it made, so it blocks for as long as the coordinator is down.

use super::{Abort, AtomicCommit, Commit, Vote};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::Topology;
use jeton_core::{Algorithm, Bound, Context, Detector, Durable, Ending, Entry, Facts, Initiators};
use jeton_core::{Knows, Needs, Node, Param, Params, Place, Port, PortSet, Result, Scenario};
use serde::{Deserialize, Serialize};

/// A node's part in the commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct TwoPhaseCommit {
    stable: Stable,
    /// At the coordinator, until it decides: who has voted yes.
    willing: PortSet,
}

/// What survives a restart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Stable {
    vote: Option<bool>,
    decision: Option<Decision>,
}

/// What becomes of the transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Decision {
    /// It takes effect.
    Commit,
    /// It does not.
    Abort,
}

/// What the coordinator and a participant send each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Asks for a vote.
    Prepare,
    /// Whether the participant can commit.
    Vote(bool),
    /// The coordinator's decision.
    Decided(Decision),
}

/// Its settings.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    is_unanimous: bool,
}

impl Params for Settings {
    fn read(scenario: &Scenario) -> Result<Self> {
        Ok(Self { is_unanimous: scenario.param("unanimous")? })
    }
}

/// A participant's only port.
const COORDINATOR: Port = Port::new(0);

impl TwoPhaseCommit {
    /// Its vote, which it casts now if it has none. Whoever has aborted votes no.
    fn vote(&mut self, ctx: &mut impl Context<Self>) -> bool {
        let is_open = self.stable.decision.is_none();
        let cast = || is_open && (ctx.params().is_unanimous || ctx.choose(2) == 0);
        let vote = *self.stable.vote.get_or_insert_with(cast);
        ctx.indicate(Vote(vote));
        if !vote {
            self.decide(Decision::Abort, ctx);
        }
        vote
    }

    /// Decides, unless it has.
    fn decide(&mut self, decision: Decision, ctx: &mut impl Context<Self>) {
        if self.stable.decision.is_none() {
            (self.stable.decision, self.willing) = (Some(decision), PortSet::default());
            Self::announce(decision, ctx);
        }
    }

    fn announce(decision: Decision, ctx: &mut impl Context<Self>) {
        ctx.indicate(if decision == Decision::Commit { Commit } else { Abort });
        if ctx.is_designated() {
            ctx.send_all(Message::Decided(decision));
        }
    }

    fn count_votes(&mut self, ctx: &mut impl Context<Self>) {
        if self.willing.len() == ctx.degree() {
            self.decide(Decision::Commit, ctx);
        }
    }
}

impl Node for TwoPhaseCommit {
    type Problem = AtomicCommit;
    type Message = Message;
    type Params = Settings;

    fn new(_: &Place, _: &Settings) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if self.vote(ctx) {
            ctx.send_all(Message::Prepare);
            self.count_votes(ctx);
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match (message, self.stable.decision) {
            (Message::Prepare, _) => {
                let vote = self.vote(ctx);
                ctx.send(port, Message::Vote(vote));
            }
            // The voter may have been down when the decision was sent.
            (Message::Vote(_), Some(decision)) => ctx.send(port, Message::Decided(decision)),
            (Message::Vote(true), None) => {
                self.willing.insert(port);
                self.count_votes(ctx);
            }
            (Message::Vote(false), None) => self.decide(Decision::Abort, ctx),
            (Message::Decided(decision), _) => self.decide(decision, ctx),
        }
    }

    fn suspect(&mut self, _: Port, ctx: &mut impl Context<Self>) {
        // A coordinator that died may have committed with this node's yes.
        if ctx.is_designated() || self.stable.vote.is_none() {
            self.decide(Decision::Abort, ctx);
        }
    }

    fn durable(&mut self) -> Option<&mut dyn Durable> {
        Some(&mut self.stable)
    }

    fn recover(&mut self, ctx: &mut impl Context<Self>) {
        match self.stable {
            Stable { decision: Some(decision), .. } => Self::announce(decision, ctx),
            Stable { vote: Some(true), .. } if !ctx.is_designated() => {}
            Stable { .. } => self.decide(Decision::Abort, ctx),
        }
        if !ctx.is_designated() {
            let vote = self.vote(ctx);
            ctx.send(COORDINATOR, Message::Vote(vote));
        }
    }
}

fn commits(facts: &Facts) -> bool {
    facts.achieved().get("decision").is_some_and(|decision| decision == "commit")
}

impl Algorithm for TwoPhaseCommit {
    const ENTRY: Entry = Entry {
        name: "two-phase-commit",
        idea: "The first node collects every vote, and commits if all are yes. It aborts on a no \
               or a crash. Nodes that restart learn the decision, but one that has voted yes \
               blocks while the coordinator is down.",
        source: "Gray, Notes on Data Base Operating Systems, 1978",
        needs: Needs {
            topology: Topology::Star,
            initiators: Initiators::First,
            ids: false,
            knows: Knows::DESIGNATED,
            ..Needs::NOTHING
        },
        ending: Ending::FallsSilent,
        detector: Some(Detector::Perfect),
        tolerates_crashes: true,
        params: &[Param::new("unanimous", "false", "whether all vote yes, in place of choosing")],
        bounds: &[
            Bound::messages(Exactly, "3(n-1), to commit", |f| {
                commits(f).then_some(3.0 * (f.n - 1.0))
            }),
            Bound::time(AtMost, "3", |_| Some(3.0)),
        ],
        example: "complete:3 --restarts 1",
        ..Entry::BLANK
    };
}
