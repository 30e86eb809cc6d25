//! Named timers.

use crate::Port;
use serde::Serialize;
use std::fmt;
use std::hash::{Hash, Hasher};

/// The name of a timer. A node has at most one pending firing for each.
#[derive(Clone, Copy, Debug, Eq, PartialOrd, Ord, Serialize)]
pub struct Timer {
    /// What the algorithm calls it.
    pub name: &'static str,
    /// The link whose silence it waits for, if any.
    pub port: Option<Port>,
    /// Which wrapped node set it: two bits for each level of wrapping, the outermost lowest.
    owners: u32,
}

impl Timer {
    const OWNER_BITS: u32 = 2;

    /// The timer called `name`.
    pub const fn named(name: &'static str) -> Self {
        Self { name, port: None, owners: 0 }
    }

    /// A retransmission timer for the link at `port`. The checker fires it only when that link is
    /// empty both ways, which keeps queues finite.
    pub const fn on_silence(name: &'static str, port: Port) -> Self {
        Self { name, port: Some(port), owners: 0 }
    }

    /// This timer of wrapped node `owner` (1 to 3), as the wrapper sets it.
    pub(crate) fn outward(self, owner: u8) -> Self {
        Self { owners: self.owners << Self::OWNER_BITS | u32::from(owner), ..self }
    }

    /// The timer as wrapped node `owner` set it, if it did.
    pub(crate) fn inward(self, owner: u8) -> Option<Self> {
        (self.owners % (1 << Self::OWNER_BITS) == u32::from(owner))
            .then_some(Self { owners: self.owners >> Self::OWNER_BITS, ..self })
    }
}

/// Equal names are nearly always one constant, whose text then need not be read.
impl PartialEq for Timer {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.port, self.owners) == (other.port, other.owners)
            && (std::ptr::eq(self.name, other.name) || self.name == other.name)
    }
}

impl Hash for Timer {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.name, self.port.map_or(u32::MAX, |port| port.index() as u32), self.owners)
            .hash(hasher);
    }
}

impl fmt::Display for Timer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)?;
        if let Some(port) = self.port {
            write!(f, "@{port}")?;
        }
        if self.owners != 0 {
            write!(f, "#{}", self.owners)?;
        }
        Ok(())
    }
}
