//! Guesses a run's next steps, so that the process works while the engine does.
//!
//! A node's next event is most likely the oldest message on its way to it. A wrong guess is only
//! wasted: an answer is used for its exact question alone.

use crate::protocol::{Event, Question};
use crate::text::Text;
use jeton_core::{Place, Port, Scenario, Timing};
use std::collections::VecDeque;

pub(crate) struct Prefetcher {
    nodes: Vec<Forecast>,
    /// The nodes that may have something to guess.
    queued: VecDeque<usize>,
}

struct Forecast {
    place: Text,
    state: Text,
    /// The events on their way to the node, oldest first.
    coming: VecDeque<Event>,
    /// How many of those have been guessed in this state.
    guessed: usize,
    /// How many steps in a row have left this state unchanged. As many more are expected to, so
    /// that many further events can be guessed in it.
    steady: usize,
    /// How many events must still come in order before it is guessed again. Where many links race,
    /// a guess is nearly always wasted.
    doubt: u8,
    is_queued: bool,
}

impl Prefetcher {
    /// Smaller networks have few messages in flight. They are also the ones that get checked, and
    /// a check follows no single run that could be forecast.
    const FEWEST_NODES: usize = 32;
    /// A node that takes an event before so many older ones is in doubt.
    const OVERTAKEN: usize = 2;
    const DOUBT: u8 = 8;
    /// A lost message never comes, so the oldest are forgotten.
    const MOST_COMING: usize = 1 << 8;

    pub fn new(scenario: &Scenario, nodes: &[(Text, Text)]) -> Option<Self> {
        // In rounds no message is an event of its own.
        if nodes.len() < Self::FEWEST_NODES || scenario.timing() == Timing::Rounds {
            return None;
        }
        let forecast = |(place, state): (Text, Text)| {
            let coming = VecDeque::new();
            Forecast { place, state, coming, guessed: 0, steady: 0, doubt: 0, is_queued: false }
        };
        let nodes = nodes.iter().cloned().map(forecast).collect();
        let mut prefetcher = Self { nodes, queued: VecDeque::new() };
        scenario.initiators.iter().for_each(|&node| prefetcher.expect(node as usize, Event::Start));
        Some(prefetcher)
    }

    /// `event` has left `node` in `state`.
    pub fn moved(&mut self, node: usize, event: &Event, state: &Text) {
        let at = &mut self.nodes[node];
        if let Some(index) = at.coming.iter().position(|coming| coming == event) {
            at.forget(index);
            at.doubt =
                if index < Self::OVERTAKEN { at.doubt.saturating_sub(1) } else { Self::DOUBT };
        }
        if at.state == *state {
            at.steady += 1;
        } else {
            (at.state, at.guessed, at.steady) = (state.clone(), 0, 0);
        }
        self.enqueue(node);
    }

    pub fn sent(&mut self, place: &Place, port: Port, message: &Text) {
        let to = place.scenario().network.far_end(place.position(), port);
        self.expect(to.node as usize, Event::Receive(to.port, message.clone()));
    }

    /// A likely question that has not been guessed yet.
    pub fn guess(&mut self) -> Option<Question> {
        loop {
            let at = &mut self.nodes[*self.queued.front()?];
            let is_likely = at.doubt == 0 && at.guessed <= at.steady;
            if let Some(event) = at.coming.get(at.guessed).filter(|_| is_likely) {
                at.guessed += 1;
                return Some(Question::new(&at.place, Some(&at.state), event.clone()));
            }
            at.is_queued = false;
            self.queued.pop_front();
        }
    }

    fn expect(&mut self, node: usize, event: Event) {
        let at = &mut self.nodes[node];
        if at.coming.len() == Self::MOST_COMING {
            at.forget(0);
        }
        at.coming.push_back(event);
        self.enqueue(node);
    }

    fn enqueue(&mut self, node: usize) {
        let at = &mut self.nodes[node];
        if at.guessed < at.coming.len() && !std::mem::replace(&mut at.is_queued, true) {
            self.queued.push_back(node);
        }
    }
}

impl Forecast {
    fn forget(&mut self, index: usize) {
        self.coming.remove(index);
        self.guessed -= usize::from(index < self.guessed);
    }
}
