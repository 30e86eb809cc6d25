//! Learning that every node has reached a point, by talking to neighbours only.

use jeton_core::Port;

/// A node starts round `r + 1` once all its neighbours have started round `r`. So when it has
/// heard `r` rounds from each, every node within `r` hops has arrived.
pub(super) struct Barrier {
    rounds: u32,
    sent: u32,
    heard: Vec<u32>,
    /// Whether this node has reached the point.
    pub has_arrived: bool,
}

impl Barrier {
    pub fn new(rounds: u32, degree: usize) -> Self {
        Self { rounds, sent: 0, heard: vec![0; degree], has_arrived: false }
    }

    pub fn hear(&mut self, port: Port) {
        self.heard[port.index()] += 1;
    }

    /// The neighbour behind `port` has restarted.
    pub fn forget(&mut self, port: Port) {
        self.heard[port.index()] = 0;
    }

    /// Starts the next round, if it is due.
    pub fn advance(&mut self) -> bool {
        let due = self.has_arrived && !self.has_sent_all() && self.all_reached(self.sent);
        self.sent += u32::from(due);
        due
    }

    /// Whether the neighbour behind `port` has arrived.
    pub fn has_heard(&self, port: Port) -> bool {
        self.heard[port.index()] > 0
    }

    pub fn has_heard_all(&self, port: Port) -> bool {
        self.heard[port.index()] >= self.rounds
    }

    pub fn has_sent_all(&self) -> bool {
        self.sent == self.rounds
    }

    pub fn is_passed(&self) -> bool {
        self.has_sent_all() && self.all_reached(self.rounds)
    }

    fn all_reached(&self, round: u32) -> bool {
        self.heard.iter().all(|&heard| heard >= round)
    }
}
