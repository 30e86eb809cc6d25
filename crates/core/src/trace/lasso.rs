//! Judging a loop that is claimed to repeat for ever.

use crate::report::Finish;
use crate::stepper::{Action, Move, Parcel, Stepper};
use crate::{AnyValue, Channels, Debt, Local, Port, Result, Situation, refuse};
use std::collections::HashMap;

/// Follows a run round a loop, to see that it closes, is fair and leaves a debt unpaid.
pub struct Lasso {
    first: State,
    /// Due in every state so far, and not yet done.
    neglected: Vec<(usize, Duty)>,
    unpaid: Vec<Debt>,
    moves: usize,
    has_calls: bool,
}

/// A due move, up to what may stand in for it: an equal message, or any call.
#[derive(Debug, PartialEq)]
enum Duty {
    Call,
    Do(Action),
}

impl Duty {
    fn of(action: &Action) -> Self {
        match action {
            Action::Request(_) => Duty::Call,
            Action::Deliver(parcel) => {
                Duty::Do(Action::Deliver(Parcel { number: None, ..parcel.clone() }))
            }
            other => Duty::Do(other.clone()),
        }
    }

    fn all(stepper: &Stepper) -> Vec<(usize, Self)> {
        let due = stepper.enabled().into_iter().filter(|enabled| enabled.due);
        due.map(|enabled| (enabled.step.node, Self::of(&enabled.step.action))).collect()
    }
}

#[derive(PartialEq)]
struct State {
    locals: Vec<Local>,
    monitor: AnyValue,
    /// For each link and message, its places in a FIFO queue, or one zero for each copy.
    links: HashMap<(usize, Port, AnyValue), Vec<usize>>,
}

impl State {
    fn of(stepper: &Stepper) -> Self {
        let is_fifo = stepper.system().scenario.channels == Channels::Fifo;
        let mut links: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, (node, Parcel { port, message, .. })) in stepper.in_transit().enumerate() {
            links.entry((node, port, message)).or_default().push(if is_fifo { index } else { 0 });
        }
        Self { locals: stepper.locals().to_vec(), monitor: stepper.monitor().clone(), links }
    }
}

impl Lasso {
    /// A loop that starts in the state of `stepper`.
    pub fn new(stepper: &Stepper) -> Self {
        let unpaid = if stepper.violation().is_none() {
            stepper.debts(Situation::IdleCycle)
        } else {
            Vec::new()
        };
        Self {
            first: State::of(stepper),
            neglected: Duty::all(stepper),
            unpaid,
            moves: 0,
            has_calls: false,
        }
    }

    /// Notes that `step` led to the state of `stepper`.
    pub fn follow(&mut self, step: &Move, stepper: &Stepper) {
        let (done, due) = ((step.node, Duty::of(&step.action)), Duty::all(stepper));
        self.moves += 1;
        self.has_calls |= done.1 == Duty::Call;
        self.neglected.retain(|duty| *duty != done && due.contains(duty));
        let open =
            stepper.debts(if self.has_calls { Situation::BusyCycle } else { Situation::IdleCycle });
        self.unpaid.retain(|debt| open.iter().any(|other| debt.is(other)));
    }

    /// The debts that repeating the loop never pays, or why it proves nothing.
    pub fn close(self, stepper: &Stepper) -> Result<Finish> {
        if self.moves == 0 || State::of(stepper) != self.first {
            refuse!("the loop does not return to its first state");
        }
        if let Some((node, duty)) = self.neglected.first() {
            let id = stepper.system().scenario.ids[*node];
            let what = match duty {
                Duty::Do(Action::Deliver(parcel)) => format!("receives {:?}", parcel.message),
                Duty::Do(Action::Timer(timer)) => format!("sees its timer {timer} fire"),
                Duty::Do(_) => "starts".to_owned(),
                Duty::Call => "makes the call that is due".to_owned(),
            };
            refuse!("the loop is not fair: {id} never {what}");
        }
        Ok(Finish::owing(self.unpaid))
    }
}
