//! A node's own names for its links.

use nonmax::NonMaxU32;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One of a node's links, numbered from 0. `Option<Port>` takes no more room than `Port`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Port(NonMaxU32);

impl Port {
    /// On an oriented ring, the port to the successor.
    pub const NEXT: Port = Port::new(0);
    /// On an oriented ring, the port to the predecessor.
    pub const PREVIOUS: Port = Port::new(1);

    /// The port with this number.
    #[inline(always)]
    pub const fn new(index: usize) -> Self {
        match NonMaxU32::new(index as u32) {
            Some(index) => Self(index),
            None => panic!("no port has so large a number"),
        }
    }

    /// Its number, to index a table with.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize
    }

    /// On a ring, the node's second port.
    #[inline]
    pub const fn other(self) -> Self {
        Self::new(self.index() ^ 1)
    }
}

impl fmt::Debug for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.index().fmt(f)
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.index().fmt(f)
    }
}

/// A set of ports, in increasing order. Ports below 64 need no allocation.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Port>", into = "Vec<Port>")]
pub struct PortSet {
    low: u64,
    /// Never empty, so that equal sets compare equal. Boxed to keep nodes small.
    #[allow(clippy::box_collection)]
    high: Option<Box<std::collections::BTreeSet<Port>>>,
}

impl PortSet {
    /// Adds `port`; false if it was there already.
    #[inline]
    pub fn insert(&mut self, port: Port) -> bool {
        match bit(port) {
            Some(bit) => {
                let added = self.low & bit == 0;
                self.low |= bit;
                added
            }
            None => self.high.get_or_insert_default().insert(port),
        }
    }

    /// Takes `port` out; false if it was not there.
    #[inline]
    pub fn remove(&mut self, port: Port) -> bool {
        let present = self.contains(port);
        match bit(port) {
            Some(bit) => self.low &= !bit,
            None => drop(self.high.take_if(|high| high.remove(&port) && high.is_empty())),
        }
        present
    }

    /// Whether `port` is in the set.
    #[inline]
    pub fn contains(&self, port: Port) -> bool {
        match bit(port) {
            Some(bit) => self.low & bit != 0,
            None => self.high.as_ref().is_some_and(|high| high.contains(&port)),
        }
    }

    /// How many ports it holds.
    #[inline]
    pub fn len(&self) -> usize {
        self.low.count_ones() as usize + self.high.as_ref().map_or(0, |high| high.len())
    }

    /// Whether it holds none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.low == 0 && self.high.is_none()
    }

    /// The lowest port.
    #[inline]
    pub fn first(&self) -> Option<Port> {
        self.iter().next()
    }

    /// The highest port.
    #[inline]
    pub fn last(&self) -> Option<Port> {
        match &self.high {
            Some(high) => high.last().copied(),
            None => self.low.checked_ilog2().map(|index| Port::new(index as usize)),
        }
    }

    /// The ports, lowest first.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Port> + '_ {
        let mut rest = self.low;
        let low = std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Port::new(rest.trailing_zeros() as usize));
            rest &= rest.wrapping_sub(1);
            lowest
        });
        low.chain(self.high.iter().flat_map(|high| high.iter().copied()))
    }
}

#[inline]
fn bit(port: Port) -> Option<u64> {
    1u64.checked_shl(port.index() as u32)
}

impl FromIterator<Port> for PortSet {
    fn from_iter<I: IntoIterator<Item = Port>>(ports: I) -> Self {
        let mut set = Self::default();
        for port in ports {
            set.insert(port);
        }
        set
    }
}

impl From<Vec<Port>> for PortSet {
    fn from(ports: Vec<Port>) -> Self {
        ports.into_iter().collect()
    }
}

impl From<PortSet> for Vec<Port> {
    fn from(set: PortSet) -> Self {
        set.iter().collect()
    }
}

impl fmt::Debug for PortSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
