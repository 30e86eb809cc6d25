//! What a node keeps for each link that it has used.

use jeton_core::Port;
use serde::{Serialize, Serializer, ser::SerializeMap};
use std::collections::BTreeMap;
use std::fmt;

/// A map from ports. The low ones are indexed directly, since a search would mispredict.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct ByPort<T> {
    low: Vec<Option<T>>,
    high: BTreeMap<Port, T>,
}

impl<T> ByPort<T> {
    const LOW: usize = 32;

    /// The value at `port`, which is added if it is missing.
    #[inline]
    pub fn at(&mut self, port: Port) -> &mut T
    where
        T: Default,
    {
        if port.index() >= self.low.len() {
            std::hint::cold_path();
            if port.index() >= Self::LOW {
                return self.high.entry(port).or_default();
            }
            self.low.resize_with(port.index() + 1, || None);
        }
        self.low[port.index()].get_or_insert_default()
    }

    fn iter(&self) -> impl Iterator<Item = (Port, &T)> {
        let low = self.low.iter().enumerate();
        low.filter_map(|(index, value)| Some((Port::new(index), value.as_ref()?)))
            .chain(self.high.iter().map(|(&port, value)| (port, value)))
    }
}

impl<T: fmt::Debug> fmt::Debug for ByPort<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<T: Serialize> Serialize for ByPort<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.iter().count()))?;
        self.iter().try_for_each(|(port, value)| map.serialize_entry(&port, value))?;
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_shows_as_an_ordered_map_does() {
        let (mut ours, mut plain) = (ByPort::<u8>::default(), BTreeMap::<Port, u8>::new());
        for port in [5, 1000, 0, 32, 5, 31, 1000].map(Port::new) {
            *ours.at(port) += 1;
            *plain.entry(port).or_default() += 1;
            assert_eq!(format!("{ours:?}"), format!("{plain:?}"));
            assert_eq!(serde_json::to_string(&ours).ok(), serde_json::to_string(&plain).ok());
        }
    }
}
