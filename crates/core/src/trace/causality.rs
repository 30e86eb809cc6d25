//! Happened-before on a trace, with the Lamport and vector time of each event.

use super::{Event, Line, Reader};
use crate::{EventKind, Result, refuse};
use std::collections::HashMap;
use std::io::BufRead;

/// The causal order of a run. Events are named by their index in the trace, from 0.
///
/// It keeps a few words for each event and no vectors, so a long run on many nodes stays small.
/// [`lamport`](Self::lamport) takes constant time, and every other question one pass at most.
///
/// A loss or a duplication happens on a link and not at a node. It has an index like any event,
/// but no time, and is ordered with nothing. A copy comes from the sender of its original.
#[derive(Clone, Debug)]
pub struct Causality {
    points: Vec<Point>,
    /// For each node, its latest event.
    latest: Vec<Option<usize>>,
    /// For each message, the event that sent it.
    senders: HashMap<u64, usize>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Point {
    node: usize,
    /// Its number among the events of its node, from 1; 0 for a link's fault.
    number: u64,
    lamport: u64,
    sender: Option<usize>,
}

impl Causality {
    /// The order of a run on so many nodes, before any event.
    pub fn new(nodes: usize) -> Self {
        Self { points: Vec::new(), latest: vec![None; nodes], senders: HashMap::new() }
    }

    /// The order of `events`, which are those of a trace from its beginning.
    pub fn of<'a>(nodes: usize, events: impl IntoIterator<Item = &'a Event>) -> Result<Self> {
        let mut order = Self::new(nodes);
        events.into_iter().try_for_each(|event| order.push(event))?;
        Ok(order)
    }

    /// The order of the whole `trace`.
    pub fn read(trace: impl BufRead) -> Result<Self> {
        let (header, lines) = Reader::new(trace)?;
        let mut order = Self::new(header.ids.len());
        for line in lines {
            if let Line::Event(event) = line? {
                order.push(&event)?;
            }
        }
        Ok(order)
    }

    /// Adds the next event, unless it names a node or a message that does not exist.
    pub fn push(&mut self, event: &Event) -> Result<()> {
        let (index, node) = (self.points.len(), event.node);
        let Some(&previous) = self.latest.get(node) else {
            refuse!("event {} is at position {node}, where there is no node", index + 1)
        };
        let sender_of = |message: u64| match self.senders.get(&message) {
            Some(&sender) => Ok::<_, crate::Error>(sender),
            None => refuse!("event {} names message {message}, which was not sent", index + 1),
        };
        let sender = match event.kind {
            EventKind::Deliver { message, .. } => Some(sender_of(message)?),
            EventKind::Drop { .. } | EventKind::Tick => return self.push_fault(node),
            EventKind::Duplicate { message, .. } => {
                let sender = sender_of(message)?;
                self.senders.extend(event.copy.map(|copy| (copy, sender)));
                return self.push_fault(node);
            }
            _ => None,
        };
        let [before, sent] =
            [previous, sender].map(|cause| cause.map_or(Point::default(), |at| self.points[at]));
        let lamport = before.lamport.max(sent.lamport) + 1;
        self.points.push(Point { node, number: before.number + 1, lamport, sender });
        self.latest[node] = Some(index);
        self.senders.extend(event.sends.iter().map(|sent| (sent.message, index)));
        Ok(())
    }

    fn push_fault(&mut self, node: usize) -> Result<()> {
        self.points.push(Point { node, ..Point::default() });
        Ok(())
    }

    /// How many events it holds. Asking about any other index panics.
    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// The event that sent what `event` receives.
    pub fn sender(&self, event: usize) -> Option<usize> {
        self.points[event].sender
    }

    /// The Lamport time of `event`: the length of the longest causal chain that ends with it.
    pub fn lamport(&self, event: usize) -> u64 {
        self.points[event].lamport
    }

    /// The vector time of `event`: for each node, how many of its events are `event` or before it.
    pub fn vector(&self, event: usize) -> Vec<u64> {
        self.vector_from(0, event)
    }

    /// The vector time of `event`, exact as far as it concerns events from `earliest` on.
    fn vector_from(&self, earliest: usize, event: usize) -> Vec<u64> {
        let mut vector = vec![0; self.latest.len()];
        vector[self.points[event].node] = self.points[event].number;
        for point in self.points[earliest..=event].iter().rev() {
            if let Some(sender) = point.sender.filter(|_| point.number <= vector[point.node]) {
                let Point { node, number, .. } = self.points[sender];
                vector[node] = vector[node].max(number);
            }
        }
        vector
    }

    /// Whether `a` happened before `b`.
    pub fn precedes(&self, a: usize, b: usize) -> bool {
        let Point { node, number, lamport, .. } = self.points[a];
        a < b && lamport < self.lamport(b) && (1..=self.vector_from(a, b)[node]).contains(&number)
    }

    /// Whether `a` and `b` are distinct and neither happened before the other.
    pub fn are_concurrent(&self, a: usize, b: usize) -> bool {
        a != b && !self.precedes(a, b) && !self.precedes(b, a)
    }

    /// The events that happened before `event`, in the trace's order.
    pub fn past(&self, event: usize) -> Vec<usize> {
        let vector = self.vector(event);
        let is_known = |point: Point| (1..=vector[point.node]).contains(&point.number);
        (0..event).filter(|&other| is_known(self.points[other])).collect()
    }

    /// The events that `event` happened before, in the trace's order.
    pub fn future(&self, event: usize) -> Vec<usize> {
        // For each node, the first of its events that is `event` or comes after it.
        let mut reached = vec![usize::MAX; self.latest.len()];
        let mut future = Vec::new();
        if self.points[event].number > 0 {
            reached[self.points[event].node] = event;
        }
        for (index, point) in self.points.iter().enumerate().skip(event + 1) {
            let is_reached = |at: usize| reached[self.points[at].node] <= at;
            if point.number > 0 && (is_reached(index) || point.sender.is_some_and(is_reached)) {
                reached[point.node] = reached[point.node].min(index);
                future.push(index);
            }
        }
        future
    }
}
