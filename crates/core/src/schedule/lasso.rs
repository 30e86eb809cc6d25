//! Judging a loop that is claimed to repeat for ever.

use crate::report::Finish;
use crate::{Action, AnyValue, Channels, Debt, Local, Move, Obligation, Port, Result, Situation};
use crate::{Stepper, refuse};
use std::collections::HashMap;

/// Follows a run round a loop, to see that it closes, is fair and leaves a debt unpaid.
pub struct Lasso {
    first: State,
    /// Due in every state so far, and not yet met.
    neglected: Vec<(usize, Obligation)>,
    unpaid: Vec<Debt>,
    moves: usize,
    has_calls: bool,
}

fn obligations(stepper: &Stepper) -> Vec<(usize, Obligation)> {
    let due = stepper.enabled().into_iter().filter(|enabled| enabled.due);
    due.map(|enabled| (enabled.step.node, Obligation::of(&enabled.step.action))).collect()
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
        for (index, (node, port, envelope)) in stepper.in_transit().enumerate() {
            links.entry((node, port, envelope.body.clone())).or_default().push(if is_fifo {
                index
            } else {
                0
            });
        }
        Self { locals: stepper.locals().to_vec(), monitor: stepper.monitor().clone(), links }
    }
}

impl Lasso {
    /// A loop that starts in the state of `stepper`.
    pub fn new(stepper: &Stepper) -> Self {
        Self {
            first: State::of(stepper),
            neglected: obligations(stepper),
            unpaid: stepper.debts(Situation::IdleCycle),
            moves: 0,
            has_calls: false,
        }
    }

    /// Notes that `step` led to the state of `stepper`.
    pub fn follow(&mut self, step: &Move, stepper: &Stepper) {
        let met: Vec<_> = stepper.met_by(step).map(|met| (step.node, met)).collect();
        let due = obligations(stepper);
        self.moves += 1;
        self.has_calls |= matches!(step.action, Action::Request { .. });
        self.neglected.retain(|it| !met.contains(it) && due.contains(it));
        let open =
            stepper.debts(if self.has_calls { Situation::BusyCycle } else { Situation::IdleCycle });
        self.unpaid.retain(|debt| open.iter().any(|other| debt.is(other)));
    }

    /// The debts that repeating the loop never pays, or why it proves nothing.
    pub fn close(&self, stepper: &Stepper) -> Result<Finish> {
        if self.moves == 0 || State::of(stepper) != self.first {
            refuse!("the loop does not return to its first state");
        }
        if let Some((node, obligation)) = self.neglected.first() {
            let id = stepper.system().scenario.ids[*node];
            let what = match obligation {
                Obligation::Event(Action::Deliver { message, .. }) => {
                    format!("receives {:?}", message.body)
                }
                Obligation::Event(Action::Timer { timer }) => {
                    format!("sees its timer {timer} fire")
                }
                Obligation::Event(_) => "starts".to_owned(),
                Obligation::Call => "makes the call that is due".to_owned(),
            };
            refuse!("the loop is not fair: {id} never {what}");
        }
        Ok(Finish::owing(self.unpaid.clone()))
    }
}
