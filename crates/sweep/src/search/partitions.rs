//! Runs in phases, in each of which one group of nodes hears only itself, and one of them acts.
//!
//! Many bugs of protocols with quorums take a few partitions at the right moments. Those are mostly
//! just after a node has been asked something or has announced something, when the others do not
//! know of it yet. No message is lost: what crosses the border waits for a later phase.

use super::case::{among, pick};
use jeton_core::{Action, Enabled, Network, Rng};

/// The chance that a group is a bare majority, since two of those overlap the least.
const BARE_MAJORITY: f64 = 0.7;
/// The chance that a phase ends after a move that is nothing special.
const END_ANYWHERE: f64 = 0.02;

/// The phases of one run.
pub(super) struct Partitions {
    /// By node, whether it is in the group.
    group: Vec<bool>,
    /// The only node that starts, times out or is called in this phase. None between phases.
    active: Option<usize>,
    /// The chances that a phase ends: after a call, after news, and once its group is quiet.
    end_after_call: f64,
    end_after_news: f64,
    end_when_quiet: f64,
    /// The chance that a call does not wait for the group to be quiet.
    eagerness: f64,
}

fn is_call(action: &Action) -> bool {
    matches!(action, Action::Request { .. })
}

fn is_spontaneous(action: &Action) -> bool {
    matches!(action, Action::Start | Action::Timer { .. } | Action::Request { .. })
}

impl Partitions {
    pub fn new(nodes: usize, rng: &mut Rng) -> Self {
        Self {
            group: vec![false; nodes],
            active: None,
            end_after_call: among(&[0.1, 0.5, 0.9], rng),
            end_after_news: among(&[0.1, 0.5], rng),
            end_when_quiet: among(&[0.3, 0.6], rng),
            eagerness: among(&[0.1, 0.5], rng),
        }
    }

    /// Whether the next move begins a phase.
    pub fn is_between_phases(&self) -> bool {
        self.active.is_none()
    }

    /// Notes that `action` has happened. It `is_news` if a problem or a property has noticed it.
    pub fn follow(&mut self, action: &Action, is_news: bool, rng: &mut Rng) {
        let end = match (is_call(action), is_news) {
            (true, _) => self.end_after_call,
            (false, true) => self.end_after_news,
            (false, false) => END_ANYWHERE,
        };
        self.active.take_if(|_| rng.chance(end));
    }

    /// The next of the `offered` moves, or none if the phase ends here.
    pub fn choose(
        &mut self,
        mut offered: Vec<Enabled>,
        network: &Network,
        rng: &mut Rng,
    ) -> Option<Enabled> {
        let sender = |Enabled { step, .. }: &Enabled| {
            step.action.message().map(|(port, _)| network.far_end(step.node, port).node as usize)
        };
        rng.shuffle(&mut offered);
        let Some(active) = self.active else {
            // A phase begins with a move, so that the run goes on whatever the group is.
            let node = pick(self.group.len(), rng);
            let first = offered
                .into_iter()
                .min_by_key(|it| (it.step.node != node, sender(it).is_some()))?;
            self.begin(first.step.node, sender(&first), rng);
            return Some(first);
        };
        offered.retain(|it| match &it.step.action {
            Action::Tick | Action::Round | Action::Init => true,
            action if is_spontaneous(action) => it.step.node == active,
            _ => self.group[it.step.node] && sender(it).is_none_or(|sender| self.group[sender]),
        });
        let find =
            |wanted: fn(&Action) -> bool| offered.iter().position(|it| wanted(&it.step.action));
        let chosen = find(is_call)
            .filter(|_| rng.chance(self.eagerness))
            .or_else(|| find(|action| !is_spontaneous(action)))
            .or_else(|| find(is_spontaneous).filter(|_| !rng.chance(self.end_when_quiet)));
        self.active = chosen.and(self.active);
        chosen.map(|index| offered.swap_remove(index))
    }

    /// Draws a group around the `active` node and the `sender` of its first message.
    fn begin(&mut self, active: usize, sender: Option<usize>, rng: &mut Rng) {
        let nodes = self.group.len();
        let size = if rng.chance(BARE_MAJORITY) { nodes / 2 + 1 } else { 1 + pick(nodes, rng) };
        let mut order = Vec::from_iter(0..nodes);
        rng.shuffle(&mut order);
        order.sort_by_key(|&node| node != active && Some(node) != sender);
        order.into_iter().enumerate().for_each(|(place, node)| self.group[node] = place < size);
        self.active = Some(active);
    }
}
