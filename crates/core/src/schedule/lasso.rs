//! Judging a loop that is claimed to repeat for ever.

use crate::report::Finish;
use crate::temporal::{Form, Reads};
use crate::{Action, AnyValue, Channels, Debt, Local, Move, Obligation, Port, Result, Situation};
use crate::{Stepper, Violation, refuse};
use std::collections::HashMap;

/// Follows a run round a loop, to see that it closes, is fair and leaves a debt unpaid.
pub struct Lasso {
    first: State,
    /// How many outputs came before it, and what formulas read in it.
    outputs: usize,
    reads: Reads,
    /// Due in every state so far, and taken on so far.
    due: Vec<(usize, Obligation)>,
    incurred: Vec<(usize, Obligation)>,
    met: Vec<(usize, Obligation)>,
    /// What the problem, and the formulas, have been owed in every state so far.
    unpaid: Option<Vec<Debt>>,
    goals: Option<Vec<Debt>>,
    /// What must stay true, and has been false in some state.
    unstable: Vec<Debt>,
    /// A formula cannot be judged.
    failure: Option<Violation>,
    pub(super) moves: Vec<Move>,
}

#[derive(PartialEq)]
struct State {
    locals: Vec<Local>,
    monitor: AnyValue,
    is_observable: bool,
    /// For each link, message and age, its places in a FIFO queue, or one zero for each copy.
    links: HashMap<(usize, Port, AnyValue, bool), Vec<usize>>,
}

impl State {
    fn of(stepper: &Stepper) -> Self {
        let is_fifo = stepper.system().scenario.channels == Channels::Fifo;
        let (mut links, mut places) = (HashMap::<_, Vec<usize>>::new(), HashMap::new());
        for (node, port, envelope) in stepper.in_transit() {
            let place = *places.entry((node, port)).and_modify(|place| *place += 1).or_insert(0);
            let key = (node, port, envelope.body.clone(), stepper.is_old(node, port, place));
            links.entry(key).or_default().push(if is_fifo { place } else { 0 });
        }
        let (locals, monitor) = (stepper.locals().to_vec(), stepper.monitor().clone());
        Self { locals, monitor, is_observable: stepper.environment().is_observable(), links }
    }
}

impl Lasso {
    /// A loop that starts in the state of `stepper`.
    pub fn new(stepper: &Stepper) -> Self {
        let (reads, incurred, met, unpaid, goals, unstable, failure, moves) = Default::default();
        let (first, outputs, due) =
            (State::of(stepper), stepper.outputs().len(), stepper.obligations());
        Self { first, outputs, reads, due, incurred, met, unpaid, goals, unstable, failure, moves }
    }

    /// Notes that `step` led to the state of `stepper`.
    pub fn follow(&mut self, step: &Move, stepper: &Stepper) {
        let due = stepper.obligations();
        self.moves.push(step.clone());
        self.due.retain(|it| due.contains(it));
        self.met.extend(stepper.met_by(step).map(|met| (step.node, met)));
        self.incurred.extend(Obligation::incurred_by(&step.action).map(|it| (step.node, it)));
        let is_call = matches!(step.action, Action::Request { .. });
        let open = stepper.debts(if is_call { Situation::BusyCycle } else { Situation::IdleCycle });
        keep_owed(&mut self.unpaid, open);
        if stepper.environment().is_observable() {
            let (owed, reads) = stepper.goals_owed();
            self.reads.add(&reads);
            let owed = owed.map_err(|failure| self.failure = Some(failure)).unwrap_or_default();
            let (unstable, goals): (Vec<_>, _) =
                owed.into_iter().partition(|it| it.0 == Form::EventuallyAlways);
            self.unstable.extend(unstable.into_iter().map(|it| it.1));
            keep_owed(&mut self.goals, goals.into_iter().map(|it| it.1).collect());
        }
    }

    /// The debts that repeating the loop never pays, or why it proves nothing.
    pub fn close(&self, stepper: &Stepper) -> Result<Finish> {
        let is_read = |output: &crate::Output| self.reads.order_of(output.name).is_some();
        let has_grown = stepper.outputs()[self.outputs..].iter().any(is_read);
        // Outputs that pile up leave formulas open, but no problem sees them.
        if self.moves.is_empty()
            || has_grown && self.unpaid.as_ref().is_none_or(Vec::is_empty)
            || State::of(stepper) != self.first
        {
            refuse!("the loop does not return to its first state");
        }
        let id = |node: usize| stepper.system().scenario.ids[node];
        let mut owed = self.due.iter().chain(&self.incurred);
        if let Some((node, obligation)) = owed.find(|it| !self.met.contains(it)) {
            let what = match obligation {
                Obligation::Event(Action::Deliver { message, .. }) => {
                    format!("receives {:?}", message.body)
                }
                Obligation::Event(Action::Timer { timer }) => {
                    format!("sees its timer {timer} fire")
                }
                Obligation::Event(Action::Tick) => "sees time pass".to_owned(),
                Obligation::Event(Action::Start | Action::Restart) => "starts".to_owned(),
                Obligation::Event(_) => "hears from its detector".to_owned(),
                Obligation::Call => "makes the call that is due".to_owned(),
            };
            refuse!("the loop is not fair: {} never {what}", id(*node));
        }
        if let Some(step) = self
            .moves
            .iter()
            .find(|it| !Obligation::may_recur(&it.action) || self.is_doubled_for_ever(it))
        {
            refuse!("the loop is not fair: a fault at {} comes back for ever", id(step.node));
        }
        let goals = self.goals.iter().flatten().chain(&self.unstable).filter(|_| !has_grown);
        let unpaid = self.unpaid.iter().flatten().chain(goals).cloned().collect();
        Ok(self.failure.clone().map_or_else(|| Finish::owing(unpaid), Finish::Broke))
    }

    /// Whether `step` doubles a message that the loop takes off its link only as often as it copies.
    fn is_doubled_for_ever(&self, step: &Move) -> bool {
        let message =
            |it: &Move| it.action.message().map(|(port, sent)| (it.node, port, sent.body.clone()));
        let is_copy = |it: &&Move| matches!(it.action, Action::Duplicate { .. });
        let same = || self.moves.iter().filter(|it| message(it) == message(step));
        is_copy(&step) && 2 * same().filter(is_copy).count() >= same().count()
    }
}

/// Keeps in `owed` the debts that are still `open`, or all of those in the first state looked at.
fn keep_owed(owed: &mut Option<Vec<Debt>>, open: Vec<Debt>) {
    match owed {
        Some(owed) => owed.retain(|debt| open.iter().any(|other| debt.is(other))),
        None => *owed = Some(open),
    }
}
