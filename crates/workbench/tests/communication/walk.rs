//! A run whose steps a test chooses as it goes.

use jeton_core::trace::Sent;
use jeton_core::{Json, Move, Stepper};
use jeton_workbench::Workbench;

#[derive(Clone)]
pub struct Walk {
    pub stepper: Stepper,
    /// Every message so far, by number.
    pub sent: Vec<Sent>,
    /// Every indication so far.
    pub told: Vec<Json>,
}

impl Walk {
    /// `algorithm` on the complete network of `nodes` with ids from 0, and further `options`.
    pub fn new(algorithm: &str, nodes: usize, options: &str) -> Self {
        let ids = (0..nodes).map(|id| id.to_string()).collect::<Vec<_>>().join(",");
        let spec = format!("{algorithm} complete:{nodes} --ids {ids} {options}").parse().unwrap();
        let stepper = Stepper::new(&Workbench::new().prepare(&spec).unwrap().system);
        Self { stepper, sent: Vec::new(), told: Vec::new() }
    }

    pub fn moves(&self) -> Vec<Move> {
        self.stepper.enabled().into_iter().map(|enabled| enabled.step).collect()
    }

    pub fn apply(&mut self, step: &Move) {
        let event = self.stepper.apply(step, None).unwrap();
        self.sent.extend(event.sends);
        self.told.extend(event.indications);
    }

    /// The algorithm's nodes and the messages in transit.
    pub fn state(&self) -> String {
        let nodes = Vec::from_iter(self.stepper.locals().iter().map(|local| &local.node));
        let links = self.stepper.in_transit().map(|(to, port, sent)| (to, port, &sent.body));
        format!("{nodes:?} {:?}", Vec::from_iter(links))
    }

    /// One `field` of each indication called `name`, in order.
    pub fn told(&self, name: &str, field: &str) -> Vec<u64> {
        self.told.iter().filter_map(|told| told[name][field].as_u64()).collect()
    }
}
