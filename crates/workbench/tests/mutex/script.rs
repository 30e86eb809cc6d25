//! Schedules written out by hand. Nodes are named by position.

use jeton_core::report::Finish;
use jeton_core::{Action, Move, Stepper};
use jeton_workbench::Workbench;

/// The system of `jeton run WORDS --ids ascending`, before any event.
pub fn begin(words: &str) -> Stepper {
    let spec = format!("{words} --ids ascending").parse().unwrap();
    Stepper::new(&Workbench::new().prepare(&spec).unwrap().system)
}

/// `A0` and `R0` acquire and release at 0, `T0` fires its timer, and `0>1:X` delivers X from 0 to 1.
fn name(stepper: &Stepper, Move { node, action, .. }: &Move) -> String {
    match action {
        Action::Request { request } => format!("{}{node}", &format!("{request:?}")[..1]),
        Action::Timer { .. } => format!("T{node}"),
        Action::Deliver { port, message } => {
            let from = stepper.system().scenario.network.far_end(*node, *port).node;
            let message = format!("{:?}", message.body);
            format!("{from}>{node}:{}", message.split(['(', ' ']).next().unwrap())
        }
        other => format!("{other:?}{node}"),
    }
}

/// The state after `schedule`, each step of which must be possible.
pub fn play(words: &str, schedule: &str) -> Stepper {
    let mut stepper = begin(words);
    for word in schedule.split_whitespace() {
        let mut steps = stepper.enabled().into_iter().map(|enabled| enabled.step);
        let step = steps.find(|step| name(&stepper, step) == word);
        stepper.apply(&step.unwrap_or_else(|| panic!("{words}: no {word}")), None).unwrap();
    }
    stepper
}

/// Makes every step that is due, so nobody asks again.
pub fn drain(stepper: &mut Stepper) {
    while let Some(next) = stepper.enabled().into_iter().find(|enabled| enabled.due) {
        stepper.apply(&next.step, None).unwrap();
    }
}

/// What is broken if the run ends here. It must be over.
pub fn faults(stepper: &Stepper) -> Vec<String> {
    let finish = stepper.finish();
    assert!(!matches!(finish, Finish::Stopped(_)), "the run is not over");
    finish.violations().iter().map(|violation| violation.detail.clone()).collect()
}

/// Calls `finished` with the nodes that entered and the messages sent, once for each way in which
/// the run can end with every request made.
pub fn every_ending(stepper: &Stepper, finished: &mut impl FnMut(&[usize], usize)) {
    let mut seen = std::collections::HashSet::new();
    let mut open = vec![(stepper.clone(), Vec::new(), 0)];
    while let Some((stepper, entered, sent)) = open.pop() {
        let enabled = stepper.enabled();
        if enabled.is_empty() {
            assert_eq!(faults(&stepper), [""; 0]);
            finished(&entered, sent);
        }
        for enabled in enabled {
            let (mut next, mut entered) = (stepper.clone(), entered.clone());
            let event = next.apply(&enabled.step, None).unwrap();
            entered.extend(event.indications.iter().map(|_| event.node));
            let sent = sent + event.sends.len();
            let links = next.in_transit().map(|(to, port, it)| (to, port, it.body.clone()));
            if seen.insert((next.locals().to_vec(), Vec::from_iter(links), entered.clone(), sent)) {
                open.push((next, entered, sent));
            }
        }
    }
}
