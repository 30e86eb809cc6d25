//! The steps of all nodes, put in one order and repeated.

use crate::workload::Step;
use jeton_core::report::Finish;
use jeton_core::schedule::merge::{CausalMerge, Turn};
use jeton_core::trace::{Event, Header, Line, Writer};
use jeton_core::{Error, Json, Result, System, refuse};
use jeton_core::{Move, Stepper};
use std::io::Write;

pub(super) struct Merge<'a> {
    pub stepper: Stepper,
    pub events: u64,
    /// Each node's steps that are not repeated yet, by their times.
    steps: CausalMerge<Step, u64>,
    trace: Option<Writer<&'a mut dyn Write>>,
}

impl<'a> Merge<'a> {
    pub fn new(system: &System, header: &Header, trace: Option<&'a mut dyn Write>) -> Result<Self> {
        Ok(Self {
            stepper: Stepper::new(system),
            events: 0,
            steps: CausalMerge::new(header.ids.len()),
            trace: trace.map(|output| Writer::new(output, header)).transpose()?,
        })
    }

    pub fn add(&mut self, node: usize, steps: Vec<Step>) {
        steps.into_iter().for_each(|step| self.steps.push(node, step));
    }

    pub fn is_over(&self) -> bool {
        self.stepper.violation().is_some() || self.stepper.is_served()
    }

    /// Whether every step is repeated and every message has arrived.
    pub fn is_silent(&self) -> bool {
        self.steps.waiting().next().is_none() && self.stepper.in_transit().next().is_none()
    }

    /// Repeats the steps made up to the time `until`, earliest first. Whatever the clock says, a
    /// message is sent before it arrives.
    pub fn advance(&mut self, until: u64) -> Result<()> {
        while !self.is_over() {
            let turn = |node, step: &Step, taken: &[u64]| match step.kind.message() {
                Some((port, _)) if self.stepper.arriving(node, port).next().is_none() => {
                    let sender = self.stepper.system().scenario.network.far_end(node, port).node;
                    Turn::After { log: sender as usize, count: taken[sender as usize] + 1 }
                }
                _ => Turn::Ready(step.at),
            };
            let Some((node, step)) = self.steps.pop(Some(until), turn) else { break };
            self.events += 1;
            let event = self.repeat(node, step).map_err(|cause| {
                Error(format!(
                    "event {} cannot be repeated, so a handler is not a pure function: {cause}",
                    self.events
                ))
            })?;
            if let Some(trace) = &mut self.trace {
                trace.write(&Line::Event(event))?;
            }
        }
        Ok(())
    }

    fn repeat(&mut self, node: usize, Step { kind, choices, told, .. }: Step) -> Result<Event> {
        let action = self.stepper.action_logged(node, kind)?;
        let event = self.stepper.apply(&Move { node, action, choices }, None)?;
        // The verdict is about the processes. Either side may stop early in a step that fails.
        let repeated = &event.indications[..];
        let is_prefix = told.starts_with(repeated) || repeated.starts_with(&told);
        if told != repeated && !(is_prefix && self.stepper.violation().is_some()) {
            let (told, repeated) = (Json::from(told), Json::from(repeated));
            refuse!("the node's process indicated {told}, and the repetition {repeated}");
        }
        Ok(event)
    }

    pub fn end(self, finish: Finish) -> Result<()> {
        self.trace.map_or(Ok(()), |trace| trace.end(finish).map(drop))
    }
}
