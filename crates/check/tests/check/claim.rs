//! Random temporal properties.

use crate::toy::Toy;
use jeton_core::temporal::{Atom, Form, Projection};
use jeton_core::{Data, Formula, Rng};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// What a random property may read of a state.
pub struct Seen {
    pub nodes: Vec<u32>,
    pub alive: Vec<bool>,
    /// Each output with its node, in the order made or else by node.
    pub outputs: Vec<(usize, u32)>,
    /// Each message with its receiver, in any order.
    pub in_transit: Vec<(usize, u32)>,
}

/// A random temporal property.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub form: Form,
    pub seed: u64,
    /// Whether it reads outputs and, if so, their order.
    pub outputs: Option<bool>,
    pub reads_links: bool,
    pub reads_alive: bool,
    /// Whether it reads only a [`part`] of each node, and says so.
    pub reads_parts: bool,
}

/// What an invariant has been shown, in words.
pub type Judged = Arc<Mutex<BTreeSet<String>>>;

/// Whether a claim that reads parts reads the lowest byte of each node, and not just two bits.
fn reads_more(nodes: &[u32]) -> bool {
    nodes.iter().filter(|&&node| node & 3 != 0).count() > 1 && nodes[0] & 3 != 0
}

fn part(node: u32, reads_more: bool) -> u32 {
    node & if reads_more { 0xff } else { 3 }
}

/// Says that only the two lowest bits are read, until more has been.
#[derive(Default)]
struct Parts(AtomicBool);

impl Projection for Parts {
    fn project(&self, node: &dyn Data) -> String {
        part(node.get::<Toy>().0, self.0.load(Relaxed)).to_string()
    }

    fn generation(&self) -> u64 {
        self.0.load(Relaxed).into()
    }
}

impl Claim {
    fn words(&self, seen: &Seen) -> String {
        let (mut outputs, mut sent) = (seen.outputs.clone(), seen.in_transit.clone());
        sent.sort_unstable();
        if self.outputs == Some(false) {
            outputs.sort_by_key(|it| it.0);
        }
        let nodes = Vec::from_iter(
            seen.nodes
                .iter()
                .map(|&it| if self.reads_parts { part(it, reads_more(&seen.nodes)) } else { it }),
        );
        let (outputs, sent) = (self.outputs.map(|_| outputs), self.reads_links.then_some(sent));
        format!("{nodes:?} {:?} {outputs:?} {sent:?}", self.reads_alive.then_some(&seen.alive))
    }

    pub fn is_true(&self, seen: &Seen, atom: Atom) -> bool {
        let rate = match (self.form, atom) {
            (Form::Always, _) if self.seed.is_multiple_of(2) => 100,
            (Form::Always, _) => 99,
            (Form::Reachable, _) => 5,
            (Form::Eventually, _) | (_, Atom::Premise(_)) => 35,
            _ => 85,
        };
        Rng::new(self.seed, &format!("{atom:?} {}", self.words(seen))).below(100) < rate
    }

    pub fn formula(self, judged: Judged) -> Formula {
        let parts = Arc::new(Parts::default());
        let projection = self.reads_parts.then(|| parts.clone() as Arc<dyn Projection>);
        let mut formula = Formula::new(("claim", ""), self.form, move |state, atom| {
            let ranks = 0..state.scenario.nodes();
            let by_node = || state.outputs("seen").into_iter().enumerate();
            let seen = Seen {
                nodes: ranks.clone().map(|rank| state.node(rank).get::<Toy>().0).collect(),
                alive: ranks
                    .map(|rank| self.reads_alive && !state.status(rank).is_crashed())
                    .collect(),
                outputs: match self.outputs {
                    None => Vec::new(),
                    Some(true) => state
                        .history(&["seen"])
                        .iter()
                        .map(|it| (it.node, *it.value.get()))
                        .collect(),
                    Some(false) => by_node()
                        .flat_map(|(node, all)| all.into_iter().map(move |it| (node, *it.get())))
                        .collect(),
                },
                in_transit: match self.reads_links {
                    true => state
                        .in_transit()
                        .iter()
                        .map(|it| (it.to.node as usize, *it.message.get()))
                        .collect(),
                    false => Vec::new(),
                },
            };
            parts.0.fetch_or(reads_more(&seen.nodes), Relaxed);
            judged.lock().unwrap().extend((self.form == Form::Always).then(|| self.words(&seen)));
            Ok(if self.is_true(&seen, atom) { Ok(()) } else { Err(String::new()) })
        });
        formula.projection = projection;
        formula
    }
}
