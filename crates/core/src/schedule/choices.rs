//! Every way to answer a handler's choices.

use crate::{Action, Local, Place, Stepped, System};

impl Local {
    /// What `action` makes of this state, for each way to answer its choices in turn.
    pub fn outcomes(
        &self,
        system: &System,
        place: &Place,
        action: &Action,
    ) -> impl Iterator<Item = (Local, Stepped)> {
        let mut next = Some(Vec::new());
        std::iter::from_fn(move || {
            let (mut answers, mut after) = (next.take()?, self.clone());
            let stepped = after.step(system, place, action.clone(), &answers);
            // Counts through the answers like an odometer.
            if let Some(last) = stepped.choices.iter().rposition(|it| it.picked + 1 < it.among) {
                answers = stepped.answers();
                answers.truncate(last + 1);
                answers[last] += 1;
                next = Some(answers);
            }
            Some((after, stepped))
        })
    }
}
