//! Where networks come from: generators and files. Knows no algorithm and no engine.
//!
//! ```
//! let torus = jeton_topology::load("torus:3x4", &Default::default())?.network;
//! assert_eq!((torus.nodes(), torus.links()), (12, 24));
//! # Ok::<(), jeton_core::Error>(())
//! ```

mod generators;
mod memory;

pub use generators::FAMILIES;
pub use memory::{available_memory, ensure_fits};

use jeton_core::{Network, Result};

/// How to make or read a network.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Fixes a generator's random links and weights.
    pub seed: u64,
    /// The link attribute of a file that holds the weights; by default `weight`.
    pub weight: Option<String>,
    /// Whether the caller uses weights, so that a file with doubtful ones is refused.
    pub weights_matter: bool,
    /// Every generated link weighs 1.
    pub equal_weights: bool,
    /// Keep only the component with most nodes.
    pub largest_component: bool,
}

/// A network, and what its source said besides.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// A simple graph, perhaps disconnected.
    pub network: Network,
    /// A file's node names, if all are distinct integers.
    pub ids: Option<Vec<i64>>,
    /// What the user should know, a line each: what was dropped, merged or assumed.
    pub notes: Vec<String>,
    /// Whether it came from a generator, not a file.
    pub generated: bool,
}

/// The network that `spec` names: a generator such as `ring:8`, or a file.
pub fn load(spec: &str, options: &Options) -> Result<Loaded> {
    let network = generators::generate(spec, options)?;
    Ok(Loaded { network, ids: None, notes: Vec::new(), generated: true })
}
