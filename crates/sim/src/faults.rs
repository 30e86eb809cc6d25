//! Choosing what befalls messages and nodes, from a run's plan and its seed.

use crate::queue::Pending;
use crate::simulation::{Going, Simulation};
use jeton_core::network::End;
use jeton_core::{Channels, Port, Status, detection};
use std::collections::HashSet;
use std::ops::Range;

impl Simulation<'_, '_, '_> {
    /// Queues the crashes and restarts of the plan, and crashes the nodes that never start.
    pub fn plan_crashes(&mut self) -> Going {
        if let Some(time) = self.options.faults.last_change() {
            let scheduler = self.nodes.scheduler();
            scheduler.earliest_end = scheduler.tick_after(time) + 1;
        }
        for crash in self.options.faults.crashes_in_order() {
            let fault = if crash.restart.is_some() { Pending::Outage } else { Pending::Crash };
            if crash.time > 0.0 {
                self.nodes.scheduler().expect_fault(crash.node, crash.time, fault);
            } else if !self.nodes.status(crash.node).is_crashed() {
                self.crash(crash.node, fault)?;
            }
            if let Some(time) = crash.restart {
                self.nodes.scheduler().expect_fault(crash.node, time, Pending::Restart);
            }
        }
        Ok(())
    }

    /// Delivers the messages due now, but for faults. Unless the run `is_watched`, the hot loop takes
    /// each stretch of messages that no fault befalls.
    pub fn deliver_batch(&mut self, is_watched: bool) -> Going {
        let (count, mut delivered) = (self.nodes.open_batch(), 0);
        let scheduler = self.nodes.scheduler();
        scheduler.last_delivery = scheduler.now;
        while let Some((message, is_lost, is_doubled)) =
            self.next_apart(delivered..count, is_watched)
        {
            self.deliver_plainly(delivered..message)?;
            self.in_batch.arriving = message + 1..count;
            self.deliver(message, is_lost, is_doubled)?;
            delivered = message + 1;
        }
        self.in_batch.arriving = 0..0;
        self.deliver_plainly(delivered..count)
    }

    /// The first of these `messages` that is watched, lost or doubled, and which of the last two.
    fn next_apart(
        &mut self,
        mut messages: Range<usize>,
        is_watched: bool,
    ) -> Option<(usize, bool, bool)> {
        let (faults, scheduler) = (&self.options.faults, self.nodes.scheduler());
        if !faults.affects_links() {
            return messages.find(|_| is_watched).map(|message| (message, false, false));
        }
        let time = scheduler.time_of(scheduler.now);
        // A copy of the generator stays in registers.
        let (has_cut, mut rng) = (faults.has_cut(time), self.fault_stream.rng().clone());
        let found = messages.find_map(|message| {
            let is_cut = has_cut && {
                let End { node, port } = self.nodes.arrival(message);
                let from = self.scenario.network.far_end(node as usize, port);
                faults.is_cut(from.node as usize, node as usize, time)
            };
            let is_lost = is_cut || rng.chance(faults.loss);
            let is_doubled = !is_lost && rng.chance(faults.duplicate);
            (is_lost || is_doubled || is_watched).then_some((message, is_lost, is_doubled))
        });
        *self.fault_stream.rng() = rng;
        found
    }

    fn deliver_plainly(&mut self, part: Range<usize>) -> Going {
        if part.is_empty() {
            return Ok(());
        }
        self.nodes.deliver_part(part);
        self.goes_on()
    }

    fn deliver(&mut self, message: usize, is_lost: bool, is_doubled: bool) -> Going {
        let End { node, port } = self.nodes.arrival(message);
        let node = node as usize;
        if is_lost || self.nodes.status(node).is_crashed() {
            return self.handle(node, Pending::Drop { port, message });
        }
        if is_doubled {
            let from = self.scenario.network.far_end(node, port);
            (self.in_batch.arriving.start, self.in_batch.doubled) = (message, Some(message));
            self.handle(node, Pending::Duplicate { port, message })?;
            self.in_batch.doubled = None;
            match self.scenario.channels {
                Channels::Fifo => self.handle(node, Pending::Deliver { port, message })?,
                Channels::Unordered => self.nodes.resend(message, from),
            }
            self.in_batch.arriving.start = message + 1;
        }
        self.handle(node, Pending::Deliver { port, message })
    }

    /// Crashes `node`, and loses each of its messages with probability one half, from the newest.
    /// On a FIFO link, one that survives saves all before it.
    pub fn crash(&mut self, node: usize, fault: Pending) -> Going {
        self.nodes.scheduler().pending.disarm_all(node);
        self.nodes.cancel_call(node);
        self.suspected.retain(|it| it.0 != node);
        self.handle(node, fault)?;
        let mut saved = HashSet::new();
        for (tick, index, End { node: to, port }) in self.nodes.sent_by(node).into_iter().rev() {
            if !saved.contains(&to) && self.crash_stream.rng().chance(0.5) {
                self.nodes.withdraw(tick, index);
                self.is_lost_with_sender = true;
                self.handle(to as usize, Pending::Drop { port, message: 0 })?;
                self.is_lost_with_sender = false;
            } else if self.scenario.channels == Channels::Fifo {
                saved.insert(to);
            }
        }
        self.alert_detectors(node);
        Ok(())
    }

    pub fn restart(&mut self, node: usize) -> Going {
        self.handle(node, Pending::Restart)?;
        if self.nodes.scheduler().has_application {
            self.nodes.plan_call(node);
        }
        self.alert_detectors(node);
        Ok(())
    }

    /// Has the detectors at both ends of each link of `node` look at it, within two delays.
    fn alert_detectors(&mut self, node: usize) {
        for port in self.scenario.network.ports(node).filter(|_| self.has_detector) {
            let far = self.scenario.network.far_end(node, port);
            for (node, port) in [(node, port), (far.node as usize, far.port)] {
                let (wait, scheduler) =
                    (2.0 * self.crash_stream.rng().fraction(), self.nodes.scheduler());
                scheduler.pending.add(scheduler.tick_after(wait), node, Pending::Suspect { port });
            }
        }
    }

    /// Lets the detector of `node` say what it now finds at `port`.
    pub fn detect(&mut self, node: usize, port: Port) -> Going {
        let neighbour: Status =
            self.nodes.status(self.scenario.network.far_end(node, port).node as usize);
        if detection(port, self.suspected.contains(&(node, port)), neighbour, false).is_none() {
            return Ok(());
        }
        let is_restored = self.suspected.remove(&(node, port));
        self.suspected.extend((!is_restored).then_some((node, port)));
        self.handle(
            node,
            if is_restored { Pending::Restore { port } } else { Pending::Suspect { port } },
        )
    }
}
