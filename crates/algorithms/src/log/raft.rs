//! Raft, as in figure 2 of its paper, without changes of membership or compaction.
//!
//! A term has one leader, since a node votes once in it. A committed entry is held by a quorum, and
//! nobody votes for a log that is behind its own, so every later leader holds it too. That is so
//! only if the quorum got it in its own term, which is why a leader counts no older entry's copies.
//!
//! Unlike the figure, a node does not answer an older term or a vote that it denies, and a leader
//! sends the next entries without waiting for the last to be acknowledged.

use super::{Commit, Follow, Lead, ReplicatedLog, Request};
use crate::application::nodes_param;
use crate::quorum::{PEERS, is_quorum, random_timeout};
use jeton_core::{Algorithm, AnyLog, Context, Durable, DurableLog, Ending, Entry, Needs, Node};
use jeton_core::{Param, Params, Place, Port, PortSet, Result, Scenario, Temporal, Timer, World};
use serde::{Deserialize, Serialize};

/// Terms count from 1.
pub type Term = u64;

/// An entry of the log. Indices count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LogEntry {
    /// The term of the leader that made it.
    pub term: Term,
    /// What was submitted.
    pub command: u64,
}

/// A server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Raft {
    pub(crate) stable: Stable,
    pub(crate) log: DurableLog<LogEntry>,
    commit: usize,
    role: Role,
}

/// What survives a restart, with the log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stable {
    term: Term,
    /// The rank of the node that it voted for in that term.
    pub voted: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
enum Role {
    #[default]
    Follower,
    Candidate {
        votes: PortSet,
    },
    /// With each follower's progress, by port.
    Leader(Vec<Progress>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
struct Progress {
    /// The index of the next entry to send.
    next: usize,
    /// The highest index known to match the leader's log.
    matched: usize,
}

/// What servers send each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Message {
    /// RequestVote, with the term and index of the candidate's last entry.
    Request { term: Term, last: (Term, usize) },
    /// The vote is granted.
    Vote { term: Term },
    /// AppendEntries, with the term and index of the entry before them.
    Append { term: Term, previous: (Term, usize), entries: Vec<LogEntry>, commit: usize },
    /// The follower's log matches the leader's up to `index`.
    Appended { term: Term, index: usize },
    /// It does not match, so the leader should try the entries after `index`.
    Refused { term: Term, index: usize },
}

/// Its settings.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    last_term: Term,
    candidates: usize,
    has_heartbeats: bool,
    has_entries: bool,
}

impl Params for Settings {
    fn read(scenario: &Scenario) -> Result<Self> {
        Ok(Self {
            last_term: ReplicatedLog::last_term(scenario)?.unwrap_or(Term::MAX),
            candidates: nodes_param(scenario, "candidates")?,
            has_heartbeats: scenario.param("heartbeats")?,
            has_entries: ReplicatedLog::entries(scenario)? > 0,
        })
    }
}

const ELECTION: Timer = Timer::named("election");
const HEARTBEAT_PERIOD: f64 = 2.0;
/// Longer than two periods and a delay, so that one lost heartbeat deposes nobody.
const LEAST_ELECTION_TIMEOUT: f64 = 6.0;
/// Keeps a step short, however far behind a follower is.
const MOST_ENTRIES_IN_AN_APPEND: usize = 256;

const fn heartbeat(port: Port) -> Timer {
    Timer::on_silence("heartbeat", port)
}

/// Rules for all servers.
impl Raft {
    /// The term and index of the entry at `index`, if the log reaches it.
    fn at(&self, index: usize) -> Option<(Term, usize)> {
        let Some(offset) = index.checked_sub(1) else { return Some((0, 0)) };
        self.log.get(offset).map(|entry| (entry.term, index))
    }

    fn last(&self) -> (Term, usize) {
        (self.log.last().map_or(0, |entry| entry.term), self.log.len())
    }

    pub(crate) fn commit_up_to(&mut self, index: usize, ctx: &mut impl Context<Self>) {
        while self.commit < index {
            let command = self.log[self.commit].command;
            self.commit += 1;
            ctx.indicate(Commit { index: self.commit, command });
        }
    }

    fn may_stand(&self, ctx: &impl Context<Self>) -> bool {
        self.stable.term < ctx.params().last_term && ctx.rank() < ctx.params().candidates
    }

    fn reset_election_timer(&self, ctx: &mut impl Context<Self>) {
        if self.may_stand(ctx) {
            ctx.set_timer(ELECTION, random_timeout(LEAST_ELECTION_TIMEOUT, self.stable.term, ctx));
        } else {
            ctx.cancel_timer(ELECTION);
        }
    }
}

/// Followers.
impl Raft {
    fn follow(&mut self, ctx: &mut impl Context<Self>) {
        if let Role::Leader(_) = std::mem::take(&mut self.role) {
            ctx.ports().for_each(|port| ctx.cancel_timer(heartbeat(port)));
            ctx.indicate(Follow);
        }
        self.reset_election_timer(ctx);
    }

    fn vote(&mut self, port: Port, last: (Term, usize), ctx: &mut impl Context<Self>) {
        if self.stable.voted.is_none() && last >= self.last() {
            self.stable.voted = Some(ctx.neighbour_rank(port));
            self.reset_election_timer(ctx);
            ctx.send(port, Message::Vote { term: self.stable.term });
        }
    }

    /// Where the leader should go back to, after a mismatch at `index`. Skipping the whole term of
    /// a conflicting entry saves a round trip for each of them (section 5.3).
    fn retry_after(&self, index: usize) -> usize {
        let log = &self.log;
        let Some(conflict) = log.get(index - 1) else { return log.len() };
        log.partition_point(|entry| entry.term < conflict.term).max(self.commit).min(index - 1)
    }

    /// Puts `entries` after `index`, and returns the index of the last.
    fn append(&mut self, mut index: usize, entries: Vec<LogEntry>) -> usize {
        for entry in entries {
            // Only a conflict cuts the log: a late Append must not undo a later one.
            if self.log.get(index).is_none_or(|own| own.term != entry.term) {
                self.log.truncate(index);
                self.log.push(entry);
            }
            index += 1;
        }
        index
    }
}

/// Candidates.
impl Raft {
    fn stand(&mut self, ctx: &mut impl Context<Self>) {
        (self.stable.term, self.stable.voted) = (self.stable.term + 1, Some(ctx.rank()));
        self.role = Role::Candidate { votes: PortSet::default() };
        self.reset_election_timer(ctx);
        ctx.send_all(Message::Request { term: self.stable.term, last: self.last() });
        self.count_votes(ctx);
    }

    fn count_votes(&mut self, ctx: &mut impl Context<Self>) {
        if matches!(&self.role, Role::Candidate { votes } if is_quorum(votes, ctx)) {
            let progress = Progress { next: self.log.len().max(1), matched: 0 };
            self.role = Role::Leader(vec![progress; ctx.degree()]);
            ctx.cancel_timer(ELECTION);
            ctx.indicate(Lead(self.stable.term));
            ctx.ports().for_each(|port| self.beat(port, ctx));
        }
    }
}

/// Leaders.
impl Raft {
    fn beat(&mut self, port: Port, ctx: &mut impl Context<Self>) {
        self.replicate(port, ctx);
        if ctx.params().has_heartbeats {
            ctx.set_timer(heartbeat(port), HEARTBEAT_PERIOD);
        }
    }

    /// Sends the follower at `port` its next entries, if any.
    fn replicate(&mut self, port: Port, ctx: &mut impl Context<Self>) {
        let Role::Leader(followers) = &mut self.role else { return };
        let next = &mut followers[port.index()].next;
        let previous = *next - 1;
        let entries =
            Vec::from_iter(self.log[previous..].iter().take(MOST_ENTRIES_IN_AN_APPEND).copied());
        *next += entries.len();
        let previous = self.at(previous).expect("a leader's log only grows");
        let (term, commit) = (self.stable.term, self.commit);
        ctx.send(port, Message::Append { term, previous, entries, commit });
    }

    /// The highest index that a quorum is known to hold; 0 unless it leads.
    pub(crate) fn held_by_quorum(&self) -> usize {
        let Role::Leader(followers) = &self.role else { return 0 };
        let held = followers.iter().map(|it| it.matched).chain([self.log.len()]);
        let mut held = smallvec::SmallVec::<[usize; 8]>::from_iter(held);
        *held.select_nth_unstable(followers.len() / 2).1
    }

    fn advance_commit(&mut self, ctx: &mut impl Context<Self>) {
        let index = self.held_by_quorum();
        if self.at(index) == Some((self.stable.term, index)) {
            self.commit_up_to(index, ctx);
        }
    }
}

impl Node for Raft {
    type Problem = ReplicatedLog;
    type Message = Message;
    type Params = Settings;

    fn new(_: &Place, _: &Settings) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if self.stable.term == 0 && self.may_stand(ctx) {
            self.stand(ctx);
        }
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        match timer.port {
            Some(follower) => self.beat(follower, ctx),
            None => self.stand(ctx),
        }
    }

    fn request(&mut self, Request::Submit(command): Request, ctx: &mut impl Context<Self>) {
        if let Role::Leader(_) = self.role {
            self.log.push(LogEntry { term: self.stable.term, command });
            ctx.ports().for_each(|port| self.replicate(port, ctx));
            self.advance_commit(ctx);
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        use Message::{Append, Appended, Refused, Request, Vote};
        let (Request { term, .. }
        | Vote { term }
        | Append { term, .. }
        | Appended { term, .. }
        | Refused { term, .. }) = message;
        if term > self.stable.term {
            (self.stable.term, self.stable.voted) = (term, None);
            self.follow(ctx);
        }
        match (message, &mut self.role) {
            _ if term < self.stable.term => {}
            (Request { last, .. }, _) => self.vote(port, last, ctx),
            (Vote { .. }, Role::Candidate { votes }) => {
                votes.insert(port);
                self.count_votes(ctx);
            }
            (Append { previous, entries, commit, .. }, _) => {
                self.follow(ctx);
                if self.at(previous.1) == Some(previous) {
                    let index = self.append(previous.1, entries);
                    self.commit_up_to(commit.min(index), ctx);
                    ctx.send(port, Appended { term, index });
                } else {
                    ctx.send(port, Refused { term, index: self.retry_after(previous.1) });
                }
            }
            (Appended { index, .. }, Role::Leader(followers)) => {
                let Progress { next, matched } = &mut followers[port.index()];
                (*next, *matched) = ((index + 1).max(*next), index.max(*matched));
                if *next <= self.log.len() {
                    self.replicate(port, ctx);
                }
                self.advance_commit(ctx);
            }
            (Refused { index, .. }, Role::Leader(followers)) => {
                let Progress { next, matched } = &mut followers[port.index()];
                *next = index.max(*matched) + 1;
                self.replicate(port, ctx);
            }
            (Vote { .. } | Appended { .. } | Refused { .. }, _) => {}
        }
    }

    fn durable(&mut self) -> Option<&mut dyn Durable> {
        Some(&mut self.stable)
    }

    fn durable_log(&mut self) -> Option<&mut dyn AnyLog> {
        Some(&mut self.log)
    }

    fn recover(&mut self, ctx: &mut impl Context<Self>) {
        self.reset_election_timer(ctx);
    }
}

/// Logs that share an entry share all before it, so the last committed one stands for the rest.
fn leaders_are_complete(world: &World<Raft>) -> bool {
    let nodes = world.nodes().zip(world.ids());
    for (leader, id) in nodes.clone().filter(|(node, _)| matches!(node.role, Role::Leader(_))) {
        let term = leader.stable.term;
        for (other, other_id) in nodes.clone().filter(|(other, _)| other.stable.term <= term) {
            let index = other.commit;
            assert!(
                leader.at(index) == other.at(index),
                "node {id} leads term {term} without the entry that node {other_id} committed at index {index}"
            );
        }
    }
    true
}

impl Algorithm for Raft {
    const ENTRY: Entry = Entry {
        name: "raft",
        idea: "A majority elects a leader for a term, and the leader copies its log to the others. \
               An entry of its term is committed once a majority holds it. An unopposed election \
               costs at most 4(n-1) messages, and an entry 2(n-1).",
        source: "Ongaro and Ousterhout, USENIX ATC 2014",
        needs: Needs { reliable: false, ..PEERS },
        ending: Ending::Forever,
        tolerates_crashes: true,
        params: &[Param {
            check_default: Some("false"),
            ..Param::new("heartbeats", "true", "whether a leader sends Append at a fixed period")
        }],
        check_requests: None,
        example: "complete:3 --channels unordered",
        ..Entry::BLANK
    };

    const PROPERTIES: &'static [Temporal<Self>] = &[
        Temporal::always(
            "leader completeness",
            "A leader holds every entry that was committed in an earlier term.",
            leaders_are_complete,
        ),
        Temporal::reachable(
            "a commit is reachable",
            "If there are commands, one can be committed.",
            |world| !world.params.has_entries || world.nodes().any(|node| node.commit > 0),
        ),
    ];
}
