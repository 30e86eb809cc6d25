//! Rank 0 reads the ranks' log batches as they come, each after those that could have caused it.
//! In that order they are one possible run, and the problem judges it as it would any other.

use super::log::{LogBatch, Step};
use super::monitor::AnyMonitor;
use jeton_core::property::{JUDGEABLE, Unjudged};
use jeton_core::report::{Conditions, Finish};
use jeton_core::schedule::merge::{CausalMerge, Turn};
use jeton_core::{Action, EventKind, Timing};
use jeton_core::{AnyValue, Ending, Judged, Move, Outcome, Result, Stepper, System, Violation};

pub(super) struct Judge<'a> {
    monitor: Box<dyn AnyMonitor + 'a>,
    /// Invariants read every node and message at once, and a node's state cannot travel. So, for
    /// an algorithm that has any, rank 0 repeats the steps of all ranks on nodes of its own.
    replica: Option<Stepper>,
    /// Under rounds, how many have begun.
    rounds: Option<u64>,
    /// The steps of the present round. The replica takes them in lock step, once all are here.
    round_steps: Vec<Step>,
    never_rests: bool,
    /// For each rank, the log batches that wait for their causes.
    logs: CausalMerge<LogBatch>,
    broken: Option<Violation>,
}

impl<'a> Judge<'a> {
    pub fn new(system: &'a System, monitor: Box<dyn AnyMonitor + 'a>, ranks: usize) -> Self {
        let replica = (!system.formulas.is_empty()).then(|| Stepper::new(system));
        let broken = replica.as_ref().and_then(|replica| replica.violation().cloned());
        Self {
            monitor,
            replica,
            rounds: (system.scenario.timing() == Timing::Rounds).then_some(0),
            round_steps: Vec::new(),
            never_rests: system.program.ending == Ending::Forever,
            logs: CausalMerge::new(ranks),
            broken,
        }
    }

    /// Takes the next `log batch` of `rank`, and reads all that can now be read. After each,
    /// `progress` is told its rank and how many of that rank's have been read.
    pub fn take(
        &mut self,
        rank: usize,
        logged: LogBatch,
        mut progress: impl FnMut(usize, u64),
    ) -> Result<()> {
        self.logs.push(rank, logged);
        let turn = |_, it: &LogBatch, read: &[u64]| Turn::after(it.after.iter().copied(), read, ());
        while let Some((rank, logged)) = self.logs.pop(None, turn) {
            if self.broken.is_none() {
                self.broken = self.monitor.enter(rank, &logged.log)?.err();
                let steps = serde_json::Deserializer::from_slice(&logged.steps).into_iter();
                let steps = steps.map(|step| step.expect("a rank wrote it"));
                match self.rounds {
                    Some(1..) => self.round_steps.extend(steps),
                    _ => self.repeat(steps),
                }
            }

            progress(rank, self.logs.taken(rank));
        }
        Ok(())
    }

    /// Repeats `steps`, whose causes have all been repeated.
    fn repeat(&mut self, steps: impl IntoIterator<Item = Step>) {
        if let Some(replica) = self.replica.as_mut().filter(|_| self.broken.is_none()) {
            self.broken = steps.into_iter().try_for_each(|step| repeat(replica, step)).err();
        }
    }

    /// Ends the present round, now that all ranks rest. True if there is a next one.
    pub fn begin_round(&mut self) -> bool {
        let Some(rounds) = self.rounds else { return false };
        let steps = std::mem::take(&mut self.round_steps).into_iter();
        let (mut computed, others): (Vec<_>, _) = steps.partition(|it| it.kind == EventKind::Round);
        if !computed.is_empty() {
            let tick = || Step { node: 0, kind: EventKind::Tick, choices: Vec::new() };
            computed.sort_by_key(|step| step.node);
            self.repeat([tick()].into_iter().chain(computed).chain([tick()]));
        }
        self.repeat(others);
        let goes_on = !self.has_seen_enough() && !self.monitor.have_all_halted();
        self.rounds = Some(rounds + u64::from(goes_on));
        goes_on
    }

    /// The number of the last round that has begun, under rounds.
    pub fn last_round(&self) -> Option<u64> {
        self.rounds.map(|rounds| rounds.saturating_sub(1))
    }

    fn is_served(&self) -> bool {
        self.never_rests && self.monitor.is_served()
    }

    /// Whether the run need go no further, although the nodes could.
    pub fn has_seen_enough(&self) -> bool {
        self.broken.is_some() || self.is_served()
    }

    /// The call that some node's application makes now that all ranks rest.
    pub fn call_at_rest(&mut self) -> Option<(usize, AnyValue)> {
        self.monitor.call_at_rest()
    }

    /// Judges the run, all of which it has read. Ranks have given these reasons to end it `early`.
    pub fn conclude(mut self, early: Vec<Finish>) -> (Finish, Outcome, Vec<Unjudged>) {
        assert!(self.logs.waiting().next().is_none(), "a log batch waits for a lost one");
        let repeated = self.replica.as_ref().map(|it| it.run(it.finish(), Conditions::default()));
        let (last_look, unjudged) = repeated.map(|run| (run.finish, run.unjudged)).unzip();
        let last_look = last_look.filter(|finish| matches!(finish, Finish::Broke(_)));
        let broken = self.broken.take().map(Finish::Broke).or(last_look);
        let counts = |finish: &Finish| !(matches!(finish, Finish::Stopped(_)) && self.is_served());
        let early = early.into_iter().filter(counts).min_by_key(|it| it.violations().is_empty());
        let early = broken.or(early);
        let (outcome, debts) = self.monitor.conclude(early.is_none());
        (early.unwrap_or_else(|| Finish::owing(debts)), outcome, unjudged.unwrap_or_default())
    }
}

fn repeat(replica: &mut Stepper, Step { node, kind, choices }: Step) -> Judged {
    let action = replica.action_logged(node, kind);
    let make = |action: Action| replica.advance(&Move { node, action, choices }, None);
    if let Err(cause) = action.and_then(make) {
        let detail = "a step cannot be repeated, so a handler is not a pure function";
        return Err(JUDGEABLE.broken(format!("{detail}: {cause}")));
    }
    replica.violation().cloned().map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::super::log::Log;
    use super::super::monitor::TypedMonitor;
    use super::*;
    use jeton_algorithms::mutex::{Enter, MutualExclusion, Request, token_ring::TokenRing};
    use jeton_core::property::NO_MESSAGE_LEFT;
    use jeton_core::{EventKind, Formula, Network, Port, Scenario, temporal::Form};

    fn ring_of_two() -> System {
        let scenario = Scenario::with(Network::ring(&[0, 1]), vec![1, 2], vec![0]);
        System::of::<TokenRing>(scenario).unwrap()
    }

    /// The properties that these log batches, each with its rank, break.
    fn broken(system: &System, logs: Vec<(usize, LogBatch)>) -> Vec<String> {
        let problem = MutualExclusion::new(&system.scenario).unwrap();
        let mut judge = Judge::new(system, Box::new(TypedMonitor::new(system, problem, 2, 0)), 2);
        for (rank, logged) in logs {
            judge.take(rank, logged, |_, _| {}).unwrap();
        }
        judge.conclude(Vec::new()).0.violations().iter().map(|it| it.property.to_string()).collect()
    }

    #[test]
    fn a_log_is_read_after_its_causes() {
        let system = ring_of_two();
        let logged = |node, request, after: &[(usize, u64)]| {
            let mut log = Log::new(&MutualExclusion::new(&system.scenario).unwrap());
            log.request(node, &request);
            if request == Request::Acquire {
                log.indication(node, &Enter, &Default::default());
            }
            (node, LogBatch { after: after.to_vec(), log: log.bytes, steps: Vec::new() })
        };
        let arrivals = |written| {
            vec![
                logged(1, Request::Acquire, &[]),
                logged(0, Request::Acquire, &[(1, written)]),
                logged(1, Request::Release, &[]),
            ]
        };
        assert_eq!(broken(&system, arrivals(2)), [""; 0]);
        assert_eq!(broken(&system, arrivals(1)), ["at most one inside"]);
    }

    #[test]
    fn invariants_see_the_repeated_steps() {
        let mut system = ring_of_two();
        let claim = Formula::new((NO_MESSAGE_LEFT.name, ""), Form::Always, |state, _| {
            Ok(if state.in_transit().iter().any(|it| it.to.node == 0) {
                Err("on its way back".into())
            } else {
                Ok(())
            })
        });
        system.formulas = [claim].into();
        let token = || AnyValue::new(jeton_algorithms::mutex::token_ring::Message::Token);
        let step = |node, kind| {
            let steps = serde_json::to_vec(&Step { node, kind, choices: Vec::new() }).unwrap();
            (node, LogBatch { steps, ..LogBatch::default() })
        };
        let (start, pass) = (
            || step(0, EventKind::Start),
            || step(1, EventKind::Deliver { port: Port::PREVIOUS, message: token().digest() }),
        );
        assert_eq!(broken(&system, vec![start()]), [""; 0]);
        assert_eq!(broken(&system, vec![start(), pass()]), [NO_MESSAGE_LEFT.name]);
        assert_eq!(broken(&system, vec![pass()]), [JUDGEABLE.name]);
    }
}
