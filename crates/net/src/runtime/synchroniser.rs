//! Rounds on links that have no clock: Awerbuch's synchroniser alpha (JACM 32(4), 1985). No I/O.
//!
//! A node follows the messages of a round with a marker on every link. It leaves the round once it
//! has its neighbours' markers, and they have acknowledged its own. So a node that crashes has
//! reached all living neighbours in every round but its last.

use jeton_core::Port;

/// What a neighbour sends in a round.
pub(super) enum Piece<M> {
    Message(M),
    /// The end of its round, and whether it has halted.
    Marker(bool),
}

#[derive(Clone, Copy, Default)]
struct Neighbour {
    markers: u64,
    acknowledgements: u64,
    has_halted: bool,
    has_crashed: bool,
}

pub(super) struct Synchroniser<M> {
    /// How many rounds this node has computed.
    pub computed: u64,
    neighbours: Vec<Neighbour>,
    /// What has come for the round that this node has yet to compute.
    early: Vec<(Port, Piece<M>)>,
}

impl<M> Synchroniser<M> {
    pub fn new(degree: usize) -> Self {
        Self { computed: 0, neighbours: vec![Neighbour::default(); degree], early: Vec::new() }
    }

    /// Gives `piece` back if it belongs to the present round, and keeps it otherwise.
    pub fn admit(&mut self, port: Port, piece: Piece<M>) -> Option<Piece<M>> {
        let neighbour = &mut self.neighbours[port.index()];
        if neighbour.markers >= self.computed {
            self.early.push((port, piece));
            return None;
        }
        if let Piece::Marker(has_halted) = piece {
            (neighbour.markers, neighbour.has_halted) = (neighbour.markers + 1, has_halted);
        }
        Some(piece)
    }

    pub fn acknowledge(&mut self, port: Port) {
        self.neighbours[port.index()].acknowledgements += 1;
    }

    /// The neighbour at `port` has crashed for good.
    pub fn lose(&mut self, port: Port) {
        self.neighbours[port.index()].has_crashed = true;
        self.early.retain(|(from, _)| *from != port);
    }

    /// Whether every living neighbour has handled all that this node has sent.
    pub fn is_acknowledged(&self) -> bool {
        self.neighbours.iter().all(|it| it.has_crashed || it.acknowledgements == self.computed)
    }

    /// Whether the node may compute its next round.
    pub fn is_ready(&self) -> bool {
        let has_ended =
            |it: &Neighbour| it.has_crashed || it.has_halted || it.markers == self.computed;
        self.is_acknowledged() && self.neighbours.iter().all(has_ended)
    }

    /// The node has computed a round. Returns what has come for it already.
    pub fn advance(&mut self) -> Vec<(Port, Piece<M>)> {
        self.computed += 1;
        std::mem::take(&mut self.early)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_ends_only_once_its_own_messages_are_acknowledged() {
        let (near, far) = (Port::new(0), Port::new(1));
        let mut node = Synchroniser::new(2);
        assert!(node.is_ready() && node.advance().is_empty());
        for port in [near, far] {
            assert!(node.admit(port, Piece::Marker(false)).is_some());
        }
        node.acknowledge(near);
        assert!(node.admit(near, Piece::Message("of round 1")).is_none());
        assert!(!node.is_ready());
        node.lose(far);
        assert!(node.is_ready());
        assert!(matches!(node.advance()[..], [(_, Piece::Message("of round 1"))]));
    }
}
