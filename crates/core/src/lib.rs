//! What every algorithm and engine shares. No I/O, no clock, no particular algorithm.

mod error;
pub mod network;
mod port;
mod rng;

pub use error::{Error, Result};
pub use network::Network;
pub use port::{Port, PortSet};
pub use rng::Rng;
