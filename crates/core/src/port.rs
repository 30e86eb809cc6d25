//! A node's own names for its links.

use nonmax::NonMaxU32;
use serde::{Deserialize, Serialize, Serializer, ser::SerializeSeq};
use std::{collections::BTreeMap, fmt, mem::ManuallyDrop};

/// One of a node's links, numbered from 0. `Option<Port>` takes no more room than `Port`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Port(NonMaxU32);

impl Port {
    /// On an oriented ring, the port to the successor.
    pub const NEXT: Port = Port::new(0);
    /// On an oriented ring, the port to the predecessor.
    pub const PREVIOUS: Port = Port::new(1);

    /// The link from a node to itself, which is not among its ports.
    pub const OWN: Port = Port::new(u32::MAX as usize - 1);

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
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "Vec<Port>")]
pub struct PortSet {
    low: u64,
    /// The other words of 64 ports, by number. Neither it nor a word is ever empty, so that equal
    /// sets compare equal. Boxed to keep nodes small.
    high: ManuallyDrop<Option<Words>>,
}

type Words = Box<BTreeMap<u32, u64>>;

/// Does `work` on the high words out of line, so that the usual case is small enough to inline.
#[cold]
#[inline(never)]
fn rarely<T>(work: impl FnOnce() -> T) -> T {
    work()
}

impl Clone for PortSet {
    #[inline]
    fn clone(&self) -> Self {
        let high = self.high.as_ref().map(|high| rarely(|| high.clone()));
        Self { low: self.low, high: ManuallyDrop::new(high) }
    }
}

impl Drop for PortSet {
    #[inline]
    fn drop(&mut self) {
        if let Some(high) = self.high.take() {
            rarely(|| drop(high));
        }
    }
}

impl PortSet {
    /// Adds `port`; false if it was there already.
    #[inline]
    pub fn insert(&mut self, port: Port) -> bool {
        let (number, bit) = locate(port);
        let word = match number {
            0 => &mut self.low,
            _ => rarely(|| self.high.get_or_insert_default().entry(number).or_default()),
        };
        let added = *word & bit == 0;
        *word |= bit;
        added
    }

    /// Takes `port` out; false if it was not there.
    #[inline]
    pub fn remove(&mut self, port: Port) -> bool {
        let (number, bit) = locate(port);
        let word = match number {
            0 => Some(&mut self.low),
            _ => self.high.as_mut().and_then(|high| high.get_mut(&number)),
        };
        let Some(word) = word.filter(|word| **word & bit != 0) else { return false };
        *word &= !bit;
        if *word == 0 && number > 0 {
            self.high.take_if(|high| high.remove(&number).is_some() && high.is_empty());
        }
        true
    }

    /// Whether `port` is in the set.
    #[inline]
    pub fn contains(&self, port: Port) -> bool {
        let (number, bit) = locate(port);
        let word = match number {
            0 => Some(&self.low),
            _ => rarely(|| self.high.as_ref()?.get(&number)),
        };
        word.is_some_and(|word| word & bit != 0)
    }

    /// How many ports it holds.
    #[inline]
    pub fn len(&self) -> usize {
        let count = |word: &u64| word.count_ones() as usize;
        count(&self.low)
            + self.high.as_ref().map_or(0, |high| rarely(|| high.values().map(count).sum()))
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
        let highest = self.high.as_ref().and_then(|high| rarely(|| high.last_key_value()));
        let (&number, word) = highest.unwrap_or((&0, &self.low));
        word.checked_ilog2().map(|index| port_at(number, index))
    }

    /// The ports, lowest first.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Port> + '_ {
        let high = self.high.iter().flat_map(|high| high.iter());
        ports_of(0, self.low).chain(high.flat_map(|(&number, &word)| ports_of(number, word)))
    }
}

#[inline]
fn ports_of(number: u32, mut word: u64) -> impl Iterator<Item = Port> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| port_at(number, word.trailing_zeros()));
        word &= word.wrapping_sub(1);
        lowest
    })
}

/// The number of the word that holds `port`, and its bit there.
#[inline]
fn locate(port: Port) -> (u32, u64) {
    (port.0.get() / u64::BITS, 1 << (port.0.get() % u64::BITS))
}

#[inline]
fn port_at(number: u32, bit: u32) -> Port {
    Port::new((number * u64::BITS + bit) as usize)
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

impl Serialize for PortSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut ports = serializer.serialize_seq(Some(self.len()))?;
        self.iter().try_for_each(|port| ports.serialize_element(&port))?;
        ports.end()
    }
}

impl fmt::Debug for PortSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
