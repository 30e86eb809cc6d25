//! Plays a schedule written in short, on nodes whose ids are 0, 1, 2...
//!
//! | word | event |
//! |---|---|
//! | `start`, `T1` | the first node starts; the timer of 1 fires |
//! | `P1`, `C`, `U1` | 1 produces; the consumer asks; 1 asks for an update |
//! | `M0{1,2}` | 0 asks to meet 1 or 2 |
//! | `S0>1:a` | 0 sends to 1 a message that the script calls `a` |
//! | `0>1:X` | 1 receives from 0 the message called X, or the oldest of that kind |

use jeton_core::trace::Sent;
use jeton_core::{Action, Move, Stepper};
use jeton_core::{Json, Problem, Situation};
use jeton_workbench::Workbench;
use serde_json::json;
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Script {
    pub stepper: Stepper,
    /// Every message so far, by number.
    pub sent: Vec<Sent>,
    /// Every indication so far, with its node.
    pub told: Vec<(usize, Json)>,
    names: BTreeMap<String, u64>,
}

impl Script {
    /// `algorithm` on the complete network of `nodes`, with further `options`.
    pub fn new(algorithm: &str, nodes: usize, options: &str) -> Self {
        let ids = (0..nodes).map(|id| id.to_string()).collect::<Vec<_>>().join(",");
        let spec = format!("{algorithm} complete:{nodes} --ids {ids} {options}").parse().unwrap();
        let stepper = Stepper::new(&Workbench::new().prepare(&spec).unwrap().system);
        Self { stepper, sent: Vec::new(), told: Vec::new(), names: BTreeMap::new() }
    }

    pub fn play(&mut self, words: &str) -> &mut Self {
        for word in words.split_whitespace() {
            let step = self.moves().into_iter().find(|step| self.is_meant(word, step));
            let step = step.unwrap_or_else(|| panic!("{word} is not possible in {words}"));
            if let (Action::Request { .. }, Some((_, name))) = (&step.action, word.split_once(':'))
            {
                self.names.insert(name.to_owned(), self.sent.len() as u64);
            }
            self.apply(&step);
        }
        self
    }

    pub fn moves(&self) -> Vec<Move> {
        self.stepper.enabled().into_iter().map(|enabled| enabled.step).collect()
    }

    pub fn apply(&mut self, step: &Move) {
        let event = self.stepper.apply(step, None).unwrap();
        self.sent.extend(event.sends);
        self.told.extend(event.indications.into_iter().map(|told| (step.node, told)));
    }

    fn is_meant(&self, word: &str, step: &Move) -> bool {
        let (head, name) = word.split_once(':').unwrap_or((word, ""));
        let nodes: Vec<usize> =
            head.chars().filter_map(|c| Some(c.to_digit(10)? as usize)).collect();
        let system = self.stepper.system();
        match &step.action {
            Action::Start => word == "start",
            Action::Timer { .. } => word == format!("T{}", step.node),
            Action::Request { request } if step.node == nodes.first().copied().unwrap_or(0) => {
                let request = system.problem.show_request(request);
                match &word[..1] {
                    "C" => request == "Consume",
                    "P" | "U" => request != "Consume",
                    "M" => request["Meet"]["partners"] == json!(nodes[1..]),
                    "S" => request["Send"]["to"] == nodes[1],
                    _ => false,
                }
            }
            Action::Deliver { port, message } => {
                let from = system.scenario.network.far_end(step.node, *port).node;
                let number = message.number.unwrap();
                head == format!("{from}>{}", step.node)
                    && (self.names.get(name) == Some(&number)
                        || self.sent[number as usize].kind == name)
            }
            _ => false,
        }
    }

    /// The property that the last event broke, with what went wrong.
    pub fn broken(&self) -> Option<String> {
        self.stepper.violation().map(|broken| format!("{}: {}", broken.property, broken.detail))
    }

    /// What is owed for ever, if nothing more has to happen.
    pub fn stuck(&self) -> Option<String> {
        let unpaid = self.stepper.finish().violations().first()?.detail.clone();
        self.broken().is_none().then_some(unpaid)
    }

    /// Asserts that `words` lead back to the present state, and returns what stays owed.
    pub fn goes_round(&mut self, words: &str) -> String {
        let before = self.state();
        assert_eq!(self.play(words).state(), before);
        self.stepper.debts(Situation::BusyCycle)[0].violation.detail.clone()
    }

    /// The algorithm's nodes and the messages in transit.
    pub fn state(&self) -> String {
        let nodes: Vec<_> = self.stepper.locals().iter().map(|local| &local.node).collect();
        let links = self.stepper.in_transit().map(|(to, port, it)| (to, port, it.body.clone()));
        format!("{nodes:?} {:?}", links.collect::<Vec<_>>())
    }

    /// One `field` of each indication called `name`, in order.
    pub fn told(&self, name: &str, field: &str) -> Vec<u64> {
        self.told.iter().filter_map(|(_, told)| told[name][field].as_u64()).collect()
    }
}
