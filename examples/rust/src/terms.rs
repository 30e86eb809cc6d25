//! Raft's election without a log, with an invariant on the nodes' own fields.

use jeton::{Algorithm, Context, Durable, Ending, Entry, Knows, Needs, NoProblem, Node, Param};
use jeton::{Params, Place, Port, PortSet, Result, Scenario, Temporal, Timer, Topology};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Terms {
    stable: Stable,
    role: Role,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Stable {
    term: u32,
    voted: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
enum Role {
    #[default]
    Follower,
    /// With the ports of its voters.
    Candidate(PortSet),
    Leader,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    Request(u32),
    Vote(u32),
    Heartbeat(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct LastTerm(u32);

impl Params for LastTerm {
    fn read(scenario: &Scenario) -> Result<Self> {
        scenario.param("terms").map(Self)
    }
}

const ELECTION: Timer = Timer::named("election");

impl Terms {
    fn reset_timer(&self, ctx: &mut impl Context<Self>) {
        if self.role != Role::Leader && self.stable.term < ctx.params().0 {
            ctx.set_timer(ELECTION, 10.0);
        } else {
            ctx.cancel_timer(ELECTION);
        }
    }
}

impl Node for Terms {
    type Problem = NoProblem;
    type Message = Message;
    type Params = LastTerm;

    fn new(_: &Place, _: &LastTerm) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if self.stable.term == 0 {
            self.timer(ELECTION, ctx);
        }
    }

    fn timer(&mut self, _: Timer, ctx: &mut impl Context<Self>) {
        self.stable = Stable { term: self.stable.term + 1, voted: Some(ctx.rank()) };
        self.role = Role::Candidate(PortSet::default());
        ctx.send_all(Message::Request(self.stable.term));
        self.reset_timer(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        let (Message::Request(term) | Message::Vote(term) | Message::Heartbeat(term)) = message;
        if term > self.stable.term {
            *self = Self { stable: Stable { term, voted: None }, role: Role::Follower };
            self.reset_timer(ctx);
        }
        match (message, &mut self.role) {
            _ if term < self.stable.term => {}
            (Message::Request(_), _) if self.stable.voted.is_none() => {
                self.stable.voted = Some(ctx.neighbour_rank(port));
                ctx.send(port, Message::Vote(term));
            }
            (Message::Vote(_), Role::Candidate(voters)) => {
                voters.insert(port);
                if voters.len() >= ctx.n() / 2 {
                    self.role = Role::Leader;
                    ctx.send_all(Message::Heartbeat(term));
                    self.reset_timer(ctx);
                }
            }
            (Message::Heartbeat(_), Role::Candidate(_)) => self.role = Role::Follower,
            _ => {}
        }
    }

    fn durable(&mut self) -> Option<&mut dyn Durable> {
        Some(&mut self.stable)
    }

    fn recover(&mut self, ctx: &mut impl Context<Self>) {
        self.reset_timer(ctx);
    }
}

impl Algorithm for Terms {
    const ENTRY: Entry = Entry {
        name: "terms",
        idea: "A node that times out stands in the next term, and leads it with a majority.",
        needs: Needs {
            topology: Topology::Complete,
            knows: Knows::SIZE.union(Knows::RANK),
            ..Needs::NOTHING
        },
        ending: Ending::FallsSilent,
        tolerates_crashes: true,
        params: &[Param::new("terms", "2", "how many terms there are")],
        example: "complete:3",
        ..Entry::BLANK
    };

    const PROPERTIES: &'static [Temporal<Self>] =
        &[Temporal::always("one leader a term", "No two leaders have the same term.", |world| {
            let terms = world.nodes().filter(|it| it.role == Role::Leader).map(|it| it.stable.term);
            terms
                .clone()
                .enumerate()
                .all(|(index, term)| terms.clone().take(index).all(|it| it != term))
        })];

    fn problem(_: &Scenario) -> Result<NoProblem> {
        Ok(NoProblem)
    }
}
