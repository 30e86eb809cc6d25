//! The transitions of a global state, made from one thread's copy of the table's answers.

use super::links::FULL;
use super::{Map, Possible, Shared, Write, has_own_moves, index_of};
use crate::budget::{Flow, Stop};
use jeton_core::{Interest, Timing};
use std::ops::Range;

/// A local step, as a thread keeps it.
#[derive(Clone)]
pub struct CachedStep {
    /// Its number in the table.
    pub number: u32,
    pub node: u32,
    pub to: u32,
    pub writes: Range<u32>,
    pub fails: bool,
    pub is_fault: bool,
    pub is_left_out: bool,
    /// Whether it halts its node.
    pub halts: bool,
    /// Whether the monitor lets it be taken sooner.
    pub may_hasten: bool,
}

/// A local step taken in a global state.
#[derive(Clone, Copy, Debug)]
pub struct Transition {
    /// Its place among the cached steps.
    pub step: u32,
    /// The link that it takes a message from, and what that then holds. For a step without a
    /// message, its node and that node's state.
    pub field: u32,
    pub rest: u32,
    /// Whether a fair run cannot put it off for ever.
    pub due: bool,
    /// Whether time waits for it.
    pub urgent: bool,
    /// Whether it is time that must pass, and must first wait.
    pub is_blocked: bool,
}

impl Transition {
    #[inline]
    fn new(step: u32, field: usize, rest: u32, due: bool) -> Self {
        Self { step, field: field as u32, rest, due, urgent: false, is_blocked: false }
    }
}

/// A local state, as a thread keeps it.
#[derive(Clone)]
pub struct CachedLocal {
    pub own: Range<u32>,
    pub is_live: bool,
    pub is_crashed: bool,
    awaits_start: bool,
    awaits_time: bool,
}

/// Answers from the table, which one thread reads without a lock.
pub struct SuccessorCache<'a> {
    pub shared: &'a Shared<'a>,
    locals: Vec<Vec<Option<CachedLocal>>>,
    own_moves: Vec<Possible>,
    /// By field and contents; empty until looked up.
    heads: Vec<Vec<Range<u32>>>,
    /// Deliveries, each with what its link then holds.
    head_list: Vec<(u32, u32)>,
    /// By environment, field, value and local state.
    offers: Map<[u32; 4], Range<u32>>,
    offered: Vec<Possible>,
    /// For each environment that is settled, the links from its dead nodes.
    settled: Vec<Option<Vec<usize>>>,
    timing: Timing,
    /// The input that lets time pass.
    tick: Option<u32>,
    outcomes: Map<u64, Range<u32>>,
    pub steps: Vec<CachedStep>,
    pub writes: Vec<Write>,
    /// By field, then by value and letter.
    written: Vec<Map<u64, Option<u32>>>,
    /// By link, then by its contents and its receiver's local state, the deliveries that purge it.
    /// Empty in a search that keeps dead messages.
    purges: Vec<Map<u64, Range<u32>>>,
    purging: Vec<Transition>,
    /// By delivery and local state.
    dead: Map<u64, bool>,
}

#[inline]
fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl<'a> SuccessorCache<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        Self {
            shared,
            locals: vec![Vec::new(); shared.fields.nodes],
            own_moves: Vec::new(),
            heads: vec![Vec::new(); shared.fields.count()],
            head_list: Vec::new(),
            offers: Map::default(),
            offered: Vec::new(),
            settled: Vec::new(),
            tick: None,
            timing: shared.table().system.scenario.timing(),
            outcomes: Map::default(),
            steps: Vec::new(),
            writes: Vec::new(),
            written: vec![Map::default(); shared.fields.count()],
            purges: Vec::new(),
            purging: Vec::new(),
            dead: Map::default(),
        }
    }

    /// Begins a pass, which `purges` dead messages or keeps them.
    pub fn start(&mut self, purges: bool) {
        self.purges = vec![Map::default(); if purges { self.heads.len() } else { 0 }];
        self.purging.clear();
        self.dead.clear();
    }

    pub fn purges(&self) -> bool {
        !self.purges.is_empty()
    }

    /// What `link` holds once it has delivered the [dead messages](super::dead_messages) of `queue`
    /// to a node in `local`. Those deliveries are added to `made`.
    #[inline]
    pub fn purged(
        &mut self,
        local: u32,
        (link, queue): (usize, u32),
        made: &mut Vec<Transition>,
    ) -> Flow<u32> {
        if !self.shared.fields.is_busy(queue) {
            return Ok(queue);
        }
        let Range { start, end } = match self.purges[link].get(&pair(queue, local)) {
            Some(known) => known.clone(),
            None => self.learn_purge(local, link, queue)?,
        };
        let deliveries = &self.purging[start as usize..end as usize];
        deliveries.iter().for_each(|&it| made.push(it));
        Ok(deliveries.last().map_or(queue, |it| it.rest))
    }

    #[cold]
    fn learn_purge(&mut self, local: u32, link: usize, first: u32) -> Flow<Range<u32>> {
        self.shared.allows(0)?;
        let (mut queue, mut index, start) = (first, 0, self.purging.len() as u32);
        while self.shared.fields.is_busy(queue)
            && let Some(head) = self.heads(link, queue).nth(index)
        {
            let (input, rest) = self.head_list[head as usize];
            if self.is_dead(input, local)? {
                let step = self.outcomes(input, local)?.start;
                self.purging.push(Transition::new(step, link, rest, true));
                queue = rest;
            } else {
                index += 1;
            }
        }
        let bytes = 48 + size_of_val(&self.purging[start as usize..]) as u64;
        self.shared.pass_bytes.fetch_add(bytes, std::sync::atomic::Ordering::Relaxed);
        self.purges[link].insert(pair(first, local), start..self.purging.len() as u32);
        Ok(start..self.purging.len() as u32)
    }

    fn is_dead(&mut self, input: u32, local: u32) -> Flow<bool> {
        if let Some(&known) = self.dead.get(&pair(input, local)) {
            return Ok(known);
        }
        let is_dead = self.shared.learn_steps(|table| table.may_be_purged(input, local))?;
        self.dead.insert(pair(input, local), is_dead);
        Ok(is_dead)
    }

    #[inline]
    pub fn local(&mut self, node: usize, local: u32) -> CachedLocal {
        match self.locals[node].get(index_of(local)) {
            Some(Some(cached)) => cached.clone(),
            _ => self.learn_local(node, local),
        }
    }

    /// Whether `node` must start before it receives.
    #[inline(always)]
    pub fn awaits_start(&mut self, node: usize, local: u32) -> bool {
        has_own_moves(local) && self.local(node, local).awaits_start
    }

    #[cold]
    fn learn_local(&mut self, node: usize, local: u32) -> CachedLocal {
        let (table, first) = (self.shared.table(), self.own_moves.len() as u32);
        let info = table.info(node, local);
        self.own_moves.extend(&info.own);
        let cached = CachedLocal {
            own: first..self.own_moves.len() as u32,
            is_live: table.local(node, local).status.is_live(),
            is_crashed: table.local(node, local).status.is_crashed(),
            awaits_start: info.awaits_start,
            awaits_time: table.local(node, local).awaits_time(self.timing),
        };
        self.locals[node].resize(table.locals(node), None);
        self.locals[node][index_of(local)].insert(cached).clone()
    }

    /// Where the list has the messages that `link` could deliver from `queue`.
    #[inline(always)]
    fn heads(&mut self, link: usize, queue: u32) -> Range<u32> {
        match self.heads[link].get(queue as usize) {
            Some(heads) if heads.end > 0 => heads.clone(),
            _ => self.learn_heads(link, queue as usize),
        }
    }

    #[cold]
    fn learn_heads(&mut self, link: usize, queue: usize) -> Range<u32> {
        let (known, first) = (&mut self.heads[link], self.head_list.len() as u32);
        self.head_list.extend(self.shared.learn(|table| table.heads(link, queue as u32)));
        known.resize(known.len().max(queue + 1), 0..0);
        known[queue] = first..self.head_list.len() as u32;
        known[queue].clone()
    }

    /// The steps for `input` in `local`.
    #[inline(always)]
    fn outcomes(&mut self, input: u32, local: u32) -> Flow<Range<u32>> {
        match self.outcomes.get(&pair(input, local)) {
            Some(steps) => Ok(steps.clone()),
            None => self.learn_outcomes(input, local),
        }
    }

    #[cold]
    fn learn_outcomes(&mut self, input: u32, local: u32) -> Flow<Range<u32>> {
        // A handler may be a slow call to another process, so the clock is read before each.
        self.shared.allows(0)?;
        let first = self.steps.len() as u32;
        self.shared.learn_steps(|table| {
            for number in table.meet(input, local)? {
                let (step, first_write) = (&table.steps[number as usize], self.writes.len() as u32);
                let is_fault = table.action(input).is_fault();
                self.writes.extend(&step.writes);
                self.steps.push(CachedStep {
                    number,
                    node: step.node as u32,
                    to: step.to,
                    writes: first_write..self.writes.len() as u32,
                    fails: step.fails,
                    is_fault,
                    is_left_out: step.is_left_out,
                    halts: !table.local(step.node, step.to).status.is_live(),
                    may_hasten: step.interest <= Interest::MayHasten && !is_fault,
                });
            }
            Ok(())
        })?;
        let steps = first..self.steps.len() as u32;
        self.outcomes.insert(pair(input, local), steps.clone());
        Ok(steps)
    }

    /// The value of a field after `write`, unless the monitor objects.
    #[inline]
    pub fn written(&mut self, write: Write, value: u32) -> Flow<Option<u32>> {
        match self.written[write.field as usize].get(&pair(value, write.letter)) {
            Some(&after) => Ok(after),
            None => self.learn_written(write, value),
        }
    }

    #[cold]
    fn learn_written(&mut self, write: Write, value: u32) -> Flow<Option<u32>> {
        // One step may send thousands of messages, each of which makes a longer queue.
        self.shared.allows(0)?;
        let after = self.shared.learn_steps(|table| table.written(write, value))?;
        self.written[write.field as usize].insert(pair(value, write.letter), after);
        Ok(after)
    }

    #[inline]
    fn is_silent(&self, link: Option<u32>, mut is_busy: impl FnMut(usize) -> bool) -> bool {
        link.is_none_or(|it| {
            !is_busy(it as usize) && !is_busy(self.shared.fields.link(it as usize).back)
        })
    }

    /// Adds the starts, timers and calls of `node`. `is_busy` says which links hold a message.
    #[inline]
    fn own_transitions(
        &mut self,
        (node, local): (usize, u32),
        mut is_busy: impl FnMut(usize) -> bool,
        found: &mut Vec<Transition>,
    ) -> Flow {
        for index in self.local(node, local).own {
            let Possible { input, due, silence, .. } = self.own_moves[index as usize];
            if self.is_silent(silence, &mut is_busy) {
                for step in self.outcomes(input, local)? {
                    found.push(Transition::new(step, node, local, due));
                }
            }
        }
        Ok(())
    }

    /// Adds the deliveries from `link`, which holds `queue` and leads to `node` in `local`.
    #[inline(always)]
    pub fn deliveries(
        &mut self,
        (node, local): (usize, u32),
        (link, queue): (usize, u32),
        found: &mut Vec<Transition>,
    ) -> Flow {
        if self.awaits_start(node, local) {
            return Ok(());
        }
        for index in self.heads(link, queue) {
            let (input, rest) = self.head_list[index as usize];
            for step in self.outcomes(input, local)? {
                found.push(Transition::new(step, link, rest, true));
            }
        }
        Ok(())
    }

    /// Adds every transition of `node`, in a state that is [settled](Self::is_settled).
    #[inline(always)]
    pub fn transitions_at(
        &mut self,
        state: &[u32],
        node: usize,
        found: &mut Vec<Transition>,
    ) -> Flow {
        let (fields, local) = (&*self.shared.fields, state[node]);
        if has_own_moves(local) {
            self.own_transitions((node, local), |link| fields.is_busy(state[link]), found)?;
        }
        let (links, idle) = (fields.inbound(node), fields.closed);
        for (link, &queue) in links.clone().zip(&state[links]).filter(|it| *it.1 > idle) {
            self.deliveries((node, local), (link, queue), found)?;
        }
        Ok(())
    }

    /// Whether no fault, detector or clock has a part in what happens from `state` on.
    #[inline]
    pub fn is_settled(&mut self, state: &[u32]) -> bool {
        let fields = &self.shared.fields;
        let orphaned = self.orphaned(state[fields.environment]);
        orphaned.is_some_and(|links| links.iter().all(|&link| !fields.is_busy(state[link])))
    }

    /// The links from the dead nodes of `environment`, if it is settled.
    #[inline]
    fn orphaned(&mut self, environment: u32) -> Option<&[usize]> {
        let fields = &self.shared.fields;
        for next in self.settled.len() as u32..environment + 1 {
            let table = self.shared.table();
            let environment = table.environment(next);
            let inbound = environment.dead().flat_map(|(node, _)| fields.inbound(node));
            let outbound = inbound.map(|link| fields.link(link).back).collect();
            self.settled.push(environment.is_settled(&table.system).then_some(outbound));
        }
        self.settled[environment as usize].as_deref()
    }

    /// Adds all that may befall a `field` with this `value`: a node in `local`, or a link to it.
    #[inline(never)]
    pub fn transitions_of(
        &mut self,
        (environment, local): (u32, u32),
        (field, value): (usize, u32),
        mut is_busy: &mut dyn FnMut(usize) -> bool,
        found: &mut Vec<Transition>,
    ) -> Flow {
        let (fields, node) = (&self.shared.fields, self.shared.fields.node_of(field));
        if self.orphaned(environment).is_some_and(|links| !links.contains(&field)) {
            return match field == node {
                true => self.own_transitions((node, local), is_busy, found),
                false if fields.is_busy(value) => {
                    self.deliveries((node, local), (field, value), found)
                }
                false => Ok(()),
            };
        }
        let learn = || {
            let first = self.offered.len() as u32;
            self.offered.extend(self.shared.learn(|table| {
                table.bytes += super::Table::ENTRY_BYTES / 2;
                table.offers(environment, (field, value), local)
            }));
            first..self.offered.len() as u32
        };
        for index in self
            .offers
            .entry([environment, field as u32, value, local])
            .or_insert_with(learn)
            .clone()
        {
            let Possible { input, rest, due, urgent, silence } = self.offered[index as usize];
            if self.is_silent(silence, &mut is_busy) {
                for step in self.outcomes(input, local)? {
                    found.push(Transition { urgent, ..Transition::new(step, field, rest, due) });
                }
            }
        }
        Ok(())
    }

    /// Adds every transition of `state`.
    #[inline]
    pub fn transitions(&mut self, state: &[u32], found: &mut Vec<Transition>) -> Flow {
        let fields = &self.shared.fields;
        if self.is_settled(state) {
            return (0..fields.nodes).try_for_each(|node| self.transitions_at(state, node, found));
        }
        let (environment, is_busy) =
            (state[fields.environment], |link: usize| fields.is_busy(state[link]));
        for field in (0..fields.nodes).chain(fields.links().filter(|&link| is_busy(link))) {
            let local = state[fields.node_of(field)];
            self.transitions_of(
                (environment, local),
                (field, state[field]),
                &mut { is_busy },
                found,
            )?;
        }
        if self.timing != Timing::Asynchronous {
            let waiting = fields.links().any(is_busy)
                || (0..fields.nodes).any(|it| self.local(it, state[it]).awaits_time);
            let describe =
                |it: &Transition| (it.field as usize, it.field as usize >= fields.nodes, it.urgent);
            let tick = self.shared.table().environment(environment).pace(
                self.timing,
                waiting,
                found,
                describe,
            );
            if let Some(is_possible) = tick {
                let input =
                    *self.tick.get_or_insert_with(|| self.shared.learn(|table| table.tick()));
                let step = self.outcomes(input, state[0])?.start;
                found.push(Transition {
                    is_blocked: !is_possible,
                    ..Transition::new(step, 0, state[0], true)
                });
            }
        }
        Ok(())
    }

    /// Makes `transition` in `state`. False if it is left out, which spoils `state`.
    #[inline]
    pub fn apply(&mut self, state: &mut [u32], transition: Transition) -> Flow<bool> {
        let step = self.step(transition);
        if step.is_left_out {
            return Ok(false);
        }
        if step.fails {
            return Err(Stop::Broken);
        }
        state[transition.field as usize] = transition.rest;
        state[step.node as usize] = step.to;
        let mut has_room = true;
        for index in step.writes.clone() {
            let write = self.writes[index as usize];
            let value = &mut state[write.field as usize];
            match self.written(write, *value)? {
                None => return Err(Stop::Broken),
                Some(FULL) => has_room = false,
                Some(after) => *value = after,
            }
        }
        Ok(has_room)
    }

    #[inline]
    pub fn step(&self, transition: Transition) -> &CachedStep {
        &self.steps[transition.step as usize]
    }

    /// What `transition` writes.
    pub fn writes_of(&self, transition: Transition) -> &[Write] {
        let Range { start, end } = self.step(transition).writes;
        &self.writes[start as usize..end as usize]
    }

    /// The numbers in the table of the steps of `transitions`.
    pub fn numbers(&self, transitions: &[Transition]) -> impl Iterator<Item = u32> {
        transitions.iter().map(|&it| self.step(it).number)
    }
}
