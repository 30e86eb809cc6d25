//! Guesses a run's next steps, so that one round trip answers many.
//!
//! A message that was sent will be received, and most likely in the state that its receiver has
//! now. A wrong guess is only wasted: an answer is used for its exact question alone.

use crate::protocol::{Event, Question};
use crate::text::Text;
use jeton_core::{Place, Port, Scenario};
use std::collections::VecDeque;

pub(crate) struct Lookahead {
    /// Each node's place and latest state.
    nodes: Vec<(Text, Text)>,
    coming: VecDeque<(usize, Event)>,
}

impl Lookahead {
    /// Smaller networks have little in flight, and are those on which a check jumps between states.
    const FEWEST_NODES: usize = 32;
    /// Few enough that their answers stay in memory until they are used.
    const MOST_COMING: usize = 1 << 14;

    pub fn new(scenario: &Scenario, nodes: &[(Text, Text)]) -> Option<Self> {
        let starters = scenario.initiators.iter().take(Self::MOST_COMING);
        let coming = starters.map(|&node| (node as usize, Event::Start)).collect();
        (nodes.len() >= Self::FEWEST_NODES).then(|| Self { nodes: nodes.to_vec(), coming })
    }

    pub fn moved(&mut self, place: &Place, state: &Text) {
        self.nodes[place.position()].1 = state.clone();
    }

    pub fn sent(&mut self, place: &Place, port: Port, message: &Text) {
        if self.coming.len() == Self::MOST_COMING {
            self.coming.pop_front();
        }
        let to = place.scenario().network.far_end(place.position(), port);
        self.coming.push_back((to.node as usize, Event::Receive(to.port, message.clone())));
    }

    /// The likely questions about all that has been sent since the last call.
    pub fn guesses(&mut self) -> Vec<Question> {
        let guess = |(node, event): (usize, Event)| {
            let (place, state) = self.nodes[node].clone();
            Question { place, state: Some(state), event, choices: Vec::new() }
        };
        self.coming.drain(..).map(guess).collect()
    }
}
