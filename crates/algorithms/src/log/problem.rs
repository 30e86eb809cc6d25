//! The problem: all nodes commit one sequence of commands, which clients submit to a leader.

use crate::application::{blame, fresh_item, id_at, origin_of, outcome, positive_param, ratio};
use jeton_core::{Activity, Call, Debts, Interest, Judged, Observation, Outcome, Param, Place};
use jeton_core::{Problem, Property, Result, Rng, Scenario, View};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// State machine safety.
pub const SAME_ORDER: Property =
    Property::safety("same order", "No two nodes commit different commands at one index.");
/// Validity.
pub const ONLY_SUBMITTED: Property = Property::safety(
    "only submitted commands",
    "A command is committed only if it was submitted, and at one index only.",
);
/// A node may begin again from an earlier index, as after a restart.
pub const NO_GAPS: Property =
    Property::safety("no gaps", "A node commits an index only after all those before it.");
/// Election safety.
pub const ONE_LEADER_A_TERM: Property =
    Property::safety("one leader a term", "No two nodes ever lead the same term.");
/// Liveness, which is owed only where the terms are not limited.
pub const PROGRESS: Property =
    Property::new("progress", "In the end every living node has committed the entries asked for.");

/// What the application asks, of a node that leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    /// Append this command, which no other call has. It may be lost with its leader.
    Submit(u64),
}

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Indication {
    /// It leads this term, and takes commands.
    Lead(u64),
    /// It no longer leads.
    Follow,
    /// An entry is committed.
    Commit {
        /// Its place in the log, from 1.
        index: usize,
        /// Its command.
        command: u64,
    },
}

/// Replicating a log.
#[derive(Clone, Debug)]
pub struct ReplicatedLog {
    entries: usize,
    clients: u64,
    owes_progress: bool,
    /// By position, whether the node has committed all the entries, and whether it is down.
    measured: Vec<(bool, bool)>,
    /// How many nodes have, and how many are up but have not.
    done: usize,
    lagging: usize,
    last_commit: f64,
    restarts: u64,
}

/// The application at one node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Clients {
    /// The highest index that the node has committed.
    committed: usize,
    made: u64,
    /// While it leads, its commands of this term: how many there are, and how many are uncommitted.
    term: Option<(u64, u64)>,
}

/// What the problem remembers across nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Agreed {
    log: Vec<u64>,
    uncommitted: BTreeSet<u64>,
    /// By term, the position of its leader.
    leaders: BTreeMap<u64, usize>,
}

impl Agreed {
    fn commit(&mut self, place: &Place, index: usize, command: u64) -> Judged {
        let what = || format!("commits {command} at index {index}");
        if index == self.log.len() + 1 {
            self.log.push(command);
            if !self.uncommitted.remove(&command) {
                let detail = what() + ", but it was not submitted or has another index";
                place.scenario().sift(blame(place, ONLY_SUBMITTED, detail))?;
            }
        }
        match self.log.get(index.wrapping_sub(1)) {
            Some(&other) if other != command => {
                blame(place, SAME_ORDER, format!("{}, where {other} was committed", what()))
            }
            _ => Ok(()),
        }
    }
}

impl ReplicatedLog {
    /// The problem with the application that the settings of `scenario` describe.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        let (entries, nodes) = (Self::entries(scenario)?, scenario.nodes());
        Ok(Self {
            entries,
            clients: positive_param(scenario, "clients")?.unwrap_or(1) as u64,
            owes_progress: Self::last_term(scenario)?.is_none(),
            measured: vec![(false, false); nodes],
            done: 0,
            lagging: nodes,
            last_commit: 0.0,
            restarts: 0,
        })
    }

    /// How many entries are asked for in `scenario`.
    pub fn entries(scenario: &Scenario) -> Result<usize> {
        Ok(scenario.optional_param("entries")?.unwrap_or(scenario.requests.unwrap_or(1) as usize))
    }

    /// The last term that an algorithm may begin in `scenario`, if there is one.
    pub fn last_term(scenario: &Scenario) -> Result<Option<u64>> {
        Ok(positive_param(scenario, "terms")?.map(|terms| terms as u64))
    }

    /// Whether the node leads, and its application has a command to submit now.
    fn wants_to_submit(&self, clients: &Clients) -> bool {
        clients.term.is_some_and(|(made, open)| {
            // Each leader gets one command at least, since it may need that to commit older ones.
            let is_wanted = made == 0 || clients.committed + (open as usize) < self.entries;
            is_wanted && open < self.clients
        })
    }

    fn update(&mut self, node: usize, change: impl FnOnce(&mut (bool, bool))) {
        let before = self.measured[node];
        change(&mut self.measured[node]);
        let (after, lags) = (self.measured[node], |it| usize::from(it == (false, false)));
        self.done += usize::from(after.0 && !before.0);
        self.lagging = self.lagging + lags(after) - lags(before);
    }
}

impl Problem for ReplicatedLog {
    const NAME: &'static str = "replicated-log";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    const PARAMS: &'static [Param] = &[
        Param {
            check_default: Some("1"),
            ..Param::optional(
                "entries",
                "how many entries a run commits, by default --requests; in a check or a \
                 search, how many commands there are in all",
            )
        },
        Param {
            check_default: Some("1"),
            ..Param::optional("terms", "how many terms there are; by default no limit")
        },
        Param::optional("candidates", "how many nodes, from the first, stand; by default all"),
        Param::new("clients", "1", "in a run, how many commands a leader has open at once"),
    ];
    const HAS_APPLICATION: bool = true;
    type Request = Request;
    type Indication = Indication;
    type Record = Clients;
    type Monitor = Agreed;

    fn properties(&self) -> Vec<Property> {
        let safety = [SAME_ORDER, ONLY_SUBMITTED, NO_GAPS, ONE_LEADER_A_TERM];
        safety.into_iter().chain(self.owes_progress.then_some(PROGRESS)).collect()
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, clients: &mut Clients) -> Judged {
        match seen {
            Observation::Requested(_) => {
                clients.made += 1;
                clients.term = clients.term.map(|(made, open)| (made + 1, open + 1));
            }
            Observation::Indicated(Indication::Lead(_)) => clients.term = Some((0, 0)),
            Observation::Indicated(Indication::Follow) | Observation::Did(Activity::Crashed) => {
                clients.term = None
            }
            Observation::Indicated(&Indication::Commit { index, command }) => {
                let (me, next) = (place.position(), clients.committed + 1);
                clients.committed = clients.committed.max(index);
                if let Some((_, open)) = &mut clients.term
                    && let Some((_, earlier)) = origin_of(place, command).filter(|it| it.0 == me)
                {
                    *open = clients.made.saturating_sub(earlier + 1).min(*open);
                }
                if !(1..=next).contains(&index) {
                    let what = format!("commits index {index}, but its next is {next}");
                    return blame(place, NO_GAPS, what);
                }
            }
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, agreed: &mut Agreed) -> Judged {
        match seen {
            Observation::Requested(&Request::Submit(command)) => {
                agreed.uncommitted.insert(command);
            }
            Observation::Indicated(&Indication::Lead(term)) => {
                let first = *agreed.leaders.entry(term).or_insert(place.position());
                if first != place.position() {
                    let what =
                        format!("leads term {term}, and so did node {}", id_at(place, first));
                    return blame(place, ONE_LEADER_A_TERM, what);
                }
            }
            Observation::Indicated(&Indication::Commit { index, command }) => {
                agreed.commit(place, index, command)?
            }
            _ => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Requested(_) | Observation::Indicated(Indication::Commit { .. }) => {
                Interest::Ordered
            }
            Observation::Indicated(Indication::Lead(_)) => Interest::MayHasten,
            _ => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        // No call is ever due, so a run may rest with the next move left to the application.
        if view.survivors().any(|(_, clients)| self.wants_to_submit(clients)) {
            return;
        }
        let owes = |it: &(usize, &Clients)| self.owes_progress && it.1.committed < self.entries;
        for (node, Clients { committed, .. }) in view.survivors().filter(owes) {
            let id = view.scenario.ids[node];
            debts
                .owe(PROGRESS, node, || format!("node {id} never commits index {}", committed + 1));
        }
    }

    fn item(&self, place: &Place, seen: Observation<Self>) -> Option<(usize, u64)> {
        match seen {
            Observation::Requested(&Request::Submit(command))
            | Observation::Indicated(&Indication::Commit { command, .. }) => {
                Some((origin_of(place, command).map_or(0, |it| it.0), command))
            }
            _ => None,
        }
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        let Agreed { log, leaders, .. } = view.monitor;
        outcome([
            ("committed", log.len().into()),
            ("leaders", leaders.len().into()),
            ("restarts", self.restarts.into()),
            ("throughput", ratio(log.len() as f64, self.last_commit)),
        ])
    }

    /// The `entries` limit the calls, since a run cannot know which nodes will lead.
    fn quota(&self, _: &Place) -> Option<u32> {
        None
    }

    fn shared_quota(&self) -> Option<u32> {
        Some(self.entries.try_into().unwrap_or(u32::MAX))
    }

    fn calls(&self, place: &Place, clients: &Clients) -> Vec<Call<Request>> {
        let request = Request::Submit(fresh_item(place, clients.made));
        Vec::from_iter(clients.term.map(|_| Call { request, due: false }))
    }

    /// Another program's clients have commands of their own.
    fn allows(&self, _: &Place, clients: &Clients, _: &Request) -> bool {
        clients.term.is_some()
    }

    fn parse_record(&self, json: &jeton_core::Json) -> Option<Clients> {
        Clients::deserialize(json).ok()
    }

    fn is_due(&self, _: &Place, _: &Clients, _: &Request) -> bool {
        false
    }

    fn next_call(
        &self,
        place: &Place,
        clients: &Clients,
        _: bool,
        _: &mut Rng,
    ) -> Option<(f64, Request)> {
        let request = Request::Submit(fresh_item(place, clients.made));
        self.wants_to_submit(clients).then_some((0.0, request))
    }

    #[inline]
    fn measure(&mut self, time: f64, place: &Place, seen: Observation<Self>) {
        match seen {
            Observation::Indicated(&Indication::Commit { index, .. }) => {
                self.last_commit = time;
                if index >= self.entries {
                    self.update(place.position(), |node| node.0 = true);
                }
            }
            Observation::Did(fate @ (Activity::Crashed | Activity::Restarted)) => {
                self.restarts += u64::from(fate == Activity::Restarted);
                self.update(place.position(), |node| node.1 = fate == Activity::Crashed)
            }
            _ => {}
        }
    }

    fn is_served(&self) -> bool {
        self.done > 0 && self.lagging == 0
    }
}
