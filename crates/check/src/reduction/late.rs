//! Late steps.
//!
//! A step is *silent* if it changes only its own node and the links to it: it sends nothing, and
//! shows nothing to the monitor or as an output. No other node can notice it, so in any run it can
//! wait until just before its node's next step that is not silent (Lipton 1975). A search therefore
//! stores only the states just after such steps. Each stands for its *closure*: all that its nodes
//! can reach silently, each on its own. A step is dropped if another with the same writes leads to
//! a closure that holds its result.
//!
//! By induction on a run, each reachable state is in the closure of a stored one. Invariants and
//! states at rest are judged on [every combination](super::Images) in it, so they may read anything
//! of a node. Cycles and paths are lost. This needs what dead messages need, links without a
//! capacity, and a problem that compares no records.
//!
//! For safety alone, it is enough that some stored closure holds a state with the nodes, monitor and
//! outputs of the reachable one, and with no fewer messages or faults left. So on unordered
//! links a node with more messages waiting *covers* one with fewer, and a lost message is one that
//! is never delivered. A crashed node is one that is never scheduled, and a restart is a step like
//! any other, if no invariant, monitor or detector sees the crash.

use super::covering::includes;
use crate::budget::Flow;
use crate::table::{IndexSet, Shared, Step, SuccessorCache, Table, Transition};
use jeton_core::faults::Faults;
use jeton_core::{Action, Status};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Lateness {
    /// A fault without which a run could break just the same properties.
    Needless,
    Silent,
    Visible,
}

impl Lateness {
    pub fn of(table: &Table, step: &Step, is_safety_only: bool) -> Self {
        let (action, faults) = (table.action(step.input), table.environment(0).scope.faults);
        let is_crash = matches!(action, Action::Crash | Action::Outage);
        let is_seen = step.fails
            || step.is_left_out
            || table.sends(step).next().is_some()
            || step.writes.iter().any(|it| {
                [table.fields.monitor, table.fields.outputs].contains(&(it.field as usize))
            })
            || is_crash
                && (table.cautions.reads.statuses || table.system.program.entry.detector.is_some());
        let never_restarts = || {
            faults.restarts == 0 && table.environment(0).dead().all(|it| it.1 == Status::Crashed)
        };
        match action {
            _ if is_seen => Self::Visible,
            Action::Drop { .. } if is_safety_only && !table.is_fifo() => Self::Needless,
            // Its sender is dead for good, so it can be lost at any later time.
            Action::Drop { message, .. } if message.is_last && never_restarts() => Self::Silent,
            _ if !is_safety_only && !step.writes.is_empty() => Self::Visible,
            Action::Crash => Self::Needless,
            Action::Outage if !table.is_fifo() => Self::Silent,
            Action::Restart if faults.restarts == Faults::FOREVER => Self::Silent,
            Action::Duplicate { .. } if table.doubles_for_ever() => Self::Silent,
            Action::Start
            | Action::Deliver { .. }
            | Action::Request { .. }
            | Action::Timer { .. }
                if step.writes.is_empty() =>
            {
                Self::Silent
            }
            _ => Self::Visible,
        }
    }
}

/// A node with the links to it: the environment, the node, its local state, and each link.
type Key = SmallVec<[u32; 12]>;
const LOCAL: usize = 2;

/// What is known of one [`Key`].
#[derive(Default)]
struct Site {
    /// The deliveries that wait, sorted.
    messages: SmallVec<[u32; 8]>,
    edges: Option<Range<u32>>,
    closure: Option<Arc<Closure>>,
    /// Each way to leave the closure by a step that is not silent, among the transitions.
    exits: Option<Box<[Range<u32>]>>,
    is_at_rest: bool,
}

#[derive(Clone)]
struct Edge {
    /// A step, and then the deliveries of the messages that it leaves dead.
    transitions: Range<u32>,
    is_silent: bool,
    /// Unless the step fails, is left out, or is a crash that is seen.
    to: Option<u32>,
}

#[derive(Default)]
struct Closure {
    /// Its sites, with the member and the edge that reach each. The first is where it begins.
    members: Vec<(u32, u32, u32)>,
    locals: Vec<u32>,
    /// The members in which nothing is due, and their local states.
    resting: (Vec<u32>, Vec<u32>),
    /// It was too large, so it has only its first member, and no step counts as silent.
    is_cut: bool,
}

/// One thread's part in one pass.
#[derive(Default)]
pub struct Late {
    keys: IndexSet<Key>,
    sites: Vec<Site>,
    edges: Vec<Edge>,
    transitions: Vec<Transition>,
    /// The site of each node in the state at hand.
    current: Vec<u32>,
    /// By cached step.
    lateness: Vec<Option<Lateness>>,
    pub is_safety_only: bool,
    /// Whether more messages cover fewer.
    covers: bool,
    /// Whether anything but its delivery may befall a message, and matter.
    has_link_faults: bool,
    pub bytes: u64,
}

impl Late {
    /// A node that counts its timeouts in silence has an endless closure.
    const MOST_MEMBERS: usize = 256;

    pub fn new(shared: &Shared, is_safety_only: bool) -> Self {
        let covers = is_safety_only && !shared.table().is_fifo();
        let has_link_faults = !covers || shared.budget.options.faults.duplicates > 0;
        Self { is_safety_only, covers, has_link_faults, ..Self::default() }
    }

    pub fn forget(&mut self) {
        let Self { is_safety_only, covers, has_link_faults, .. } = *self;
        *self = Self { is_safety_only, covers, has_link_faults, ..Self::default() };
    }

    /// Finds the closure of `state`, and the ways to leave it.
    pub fn look_at(&mut self, cache: &mut SuccessorCache, state: &[u32]) -> Flow {
        let fields = &cache.shared.fields;
        self.current.clear();
        for node in 0..fields.nodes {
            let mut key = Key::from_slice(&[state[fields.environment], node as u32, state[node]]);
            key.extend_from_slice(&state[fields.inbound(node)]);
            let site = self.site(cache.shared, key);
            if self.sites[site as usize].exits.is_none() {
                self.sites[site as usize].exits = Some(self.find_exits(cache, site)?);
            }
            self.current.push(site);
        }
        Ok(())
    }

    /// The local states that `node` can reach silently, or those of them that are `at_rest`.
    pub fn locals(&self, node: usize, at_rest: bool) -> &[u32] {
        let closure = self.closure_at(node);
        if at_rest { &closure.resting.1 } else { &closure.locals }
    }

    /// Adds the steps by which `node` reaches the one of those with this `index`.
    pub fn path_to(
        &self,
        (node, at_rest): (usize, bool),
        index: usize,
        path: &mut Vec<Transition>,
    ) {
        let closure = self.closure_at(node);
        path.extend(
            self.path(closure, if at_rest { closure.resting.0[index] as usize } else { index }),
        );
    }

    /// Each series of silent steps of one node, with one more that is not.
    pub fn exits(&self) -> impl Iterator<Item = &[Transition]> {
        let exits =
            self.current.iter().flat_map(|&site| self.sites[site as usize].exits.iter().flatten());
        exits.map(|exit| self.stretch(exit))
    }

    fn closure_at(&self, node: usize) -> &Closure {
        self.sites[self.current[node] as usize].closure.as_ref().expect("it has been looked at")
    }

    fn stretch(&self, range: &Range<u32>) -> &[Transition] {
        &self.transitions[range.start as usize..range.end as usize]
    }

    fn path(&self, closure: &Closure, mut member: usize) -> SmallVec<[Transition; 8]> {
        let mut path = SmallVec::new();
        while member > 0 {
            let (_, parent, edge) = closure.members[member];
            path.insert_from_slice(0, self.stretch(&self.edges[edge as usize].transitions));
            member = parent as usize;
        }
        path
    }

    #[inline]
    fn site(&mut self, shared: &Shared, key: Key) -> u32 {
        let (number, is_new) = self.keys.insert_full(key);
        if is_new {
            let (table, key) = (shared.table(), &self.keys[number]);
            let links = shared.fields.inbound(key[1] as usize).zip(&key[LOCAL + 1..]);
            let mut site = Site::default();
            site.messages.extend(links.flat_map(|(link, &queue)| table.messages(link, queue)));
            site.messages.sort_unstable();
            self.sites.push(site);
            self.bytes += 2 * (size_of::<Key>() + size_of::<Site>()) as u64;
        }
        number as u32
    }

    fn covers(&self, one: u32, other: u32) -> bool {
        let [more, fewer] = [one, other].map(|it| &self.sites[it as usize].messages);
        one == other || self.covers && includes(more, fewer)
    }

    /// Whether some member of `closure` covers `site`.
    fn reaches(&self, closure: &Closure, site: u32) -> bool {
        let local = self.keys[site as usize][LOCAL];
        let mut members = closure.locals.iter().zip(&closure.members);
        members.any(|(&other, member)| other == local && self.covers(member.0, site))
    }

    fn edges(&mut self, cache: &mut SuccessorCache, site: u32) -> Flow<Range<u32>> {
        if let Some(known) = &self.sites[site as usize].edges {
            return Ok(known.clone());
        }
        let (shared, key, mut found) = (cache.shared, self.keys[site as usize].clone(), Vec::new());
        let (environment, node, local) = (key[0], key[1] as usize, key[LOCAL]);
        let links = shared.fields.inbound(node);
        let mut reads_links = false;
        cache.transitions_of(
            (environment, local),
            (node, local),
            &mut |_| std::mem::replace(&mut reads_links, true),
            &mut found,
        )?;
        if reads_links {
            return Err(shared.give_up_late_steps("a timer waits for a silent link"));
        }
        let is_up = !cache.local(node, local).is_crashed;
        for source in links
            .clone()
            .zip(key[LOCAL + 1..].iter().copied())
            .filter(|it| shared.fields.is_busy(it.1))
        {
            if self.has_link_faults {
                cache.transitions_of((environment, local), source, &mut |_| true, &mut found)?;
            } else if is_up {
                cache.deliveries((node, local), source, &mut found)?;
            }
        }
        // The restart of a node that others have seen down is not silent.
        let is_seen_down =
            !is_up && shared.table().environment(environment).dead().any(|it| it.0 == node);
        let (first, first_transition) = (self.edges.len() as u32, self.transitions.len());
        self.sites[site as usize].is_at_rest = !found.iter().any(|it| it.due);
        self.lateness.resize(cache.steps.len(), None);
        for transition in found {
            let step = cache.step(transition).clone();
            let learn = || {
                let table = shared.table();
                Lateness::of(&table, &table.steps[step.number as usize], self.is_safety_only)
            };
            let is_silent = match *self.lateness[transition.step as usize].get_or_insert_with(learn)
            {
                Lateness::Needless => continue,
                lateness => lateness == Lateness::Silent && !is_seen_down,
            };
            let goes_on = is_silent
                || !(step.fails || step.is_left_out || cache.local(node, step.to).is_crashed);
            let (mut next, start) = (key.clone(), self.transitions.len() as u32);
            next[LOCAL] = step.to;
            self.transitions.push(transition);
            for (link, at) in links.clone().zip(LOCAL + 1..).filter(|_| goes_on) {
                let queue =
                    if link == transition.field as usize { transition.rest } else { next[at] };
                next[at] = match step.to == local && queue == key[at] {
                    true => queue,
                    false => cache.purged(step.to, (link, queue), &mut self.transitions)?,
                };
            }
            let to = goes_on.then(|| self.site(shared, next));
            self.edges.push(Edge {
                transitions: start..self.transitions.len() as u32,
                is_silent,
                to,
            });
        }
        let edges = first..self.edges.len() as u32;
        self.bytes += (2 * size_of::<Edge>() * edges.len()
            + 2 * size_of_val(&self.transitions[first_transition..])) as u64;
        Ok(self.sites[site as usize].edges.insert(edges).clone())
    }

    fn closure(&mut self, cache: &mut SuccessorCache, site: u32) -> Flow<Arc<Closure>> {
        if let Some(known) = &self.sites[site as usize].closure {
            return Ok(known.clone());
        }
        let locals = vec![self.keys[site as usize][LOCAL]];
        let (mut closure, mut index) =
            (Closure { members: vec![(site, 0, 0)], locals, ..Closure::default() }, 0);
        while let Some(&(member, ..)) = closure.members.get(index) {
            for edge in self.edges(cache, member)? {
                if let Edge { is_silent: true, to: Some(to), .. } = self.edges[edge as usize]
                    && !self.reaches(&closure, to)
                {
                    closure.members.push((to, index as u32, edge));
                    closure.locals.push(self.keys[to as usize][LOCAL]);
                }
            }
            index += 1;
            if closure.members.len() > Self::MOST_MEMBERS {
                closure.members.truncate(1);
                closure.locals.truncate(1);
                closure.is_cut = true;
            }
        }
        let members = closure.members.iter().zip(0..).zip(&closure.locals);
        let resting = members.filter(|((member, _), _)| self.sites[member.0 as usize].is_at_rest);
        closure.resting = resting.map(|((_, index), &local)| (index, local)).unzip();
        self.bytes += 192 + 32 * closure.members.len() as u64;
        Ok(self.sites[site as usize].closure.insert(Arc::new(closure)).clone())
    }

    #[cold]
    fn find_exits(&mut self, cache: &mut SuccessorCache, site: u32) -> Flow<Box<[Range<u32>]>> {
        let (closure, mut kept, mut exits) =
            (self.closure(cache, site)?, Vec::<(Transition, u32)>::new(), Vec::new());
        for (index, &(member, ..)) in closure.members.iter().enumerate() {
            'edges: for edge in self.edges(cache, member)? {
                let Edge { transitions, is_silent, to } = self.edges[edge as usize].clone();
                let step = self.transitions[transitions.start as usize];
                if is_silent && !closure.is_cut {
                    continue;
                }
                cache.shared.allows(self.bytes)?;
                if let Some(to) = to.filter(|_| !closure.is_cut) {
                    for &(other, result) in &kept {
                        if cache.writes_of(other) == cache.writes_of(step) {
                            let after = self.closure(cache, result)?;
                            if self.reaches(&after, to) {
                                continue 'edges;
                            }
                        }
                    }
                    kept.push((step, to));
                }
                let (path, start) = (self.path(&closure, index), self.transitions.len() as u32);
                self.transitions.extend(path.iter().copied().chain([step]));
                self.bytes += 2 * size_of_val(&self.transitions[start as usize..]) as u64;
                exits.push(start..self.transitions.len() as u32);
            }
        }
        Ok(exits.into())
    }
}
