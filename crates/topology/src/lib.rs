//! Where networks come from: generators and files. Knows no algorithm and no engine.
//!
//! ```
//! let torus = jeton_topology::load("torus:3x4", &Default::default())?.network;
//! assert_eq!((torus.nodes(), torus.links()), (12, 24));
//! # Ok::<(), jeton_core::Error>(())
//! ```

#![cfg_attr(not(feature = "files"), allow(unused, reason = "some helpers serve only files"))]

mod allocator;
mod generators;
mod links;
mod memory;
#[cfg(feature = "files")]
mod read;
#[cfg(feature = "files")]
mod write;

pub use allocator::{HugePages, limit_arenas};
pub use generators::{FAMILIES, family};
pub use memory::{available_memory, ensure_fits};
#[cfg(feature = "files")]
pub use read::read;
#[cfg(feature = "files")]
pub use write::{Export, Format};

use jeton_core::network::Labels;
use jeton_core::{Error, Network, Result};
use std::path::Path;

/// How to make or read a network.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Fixes a generator's random links and weights.
    pub seed: u64,
    /// The link attribute of a file that holds the weights; by default `weight`.
    pub weight: Option<String>,
    /// Whether the caller uses weights, so that a file with doubtful ones is refused.
    pub weights_matter: bool,
    /// Every link weighs 1, unless `weight` names a file's attribute.
    pub equal_weights: bool,
    /// Keep only the component with most nodes.
    pub largest_component: bool,
    /// A regular network [computes](Network::computed) its links, which takes time and no memory.
    pub computes_links: bool,
}

/// A network, and what its source said besides.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// A simple graph, perhaps disconnected.
    pub network: Network,
    /// The name that identifies each node in its file. Labels for people are in the network.
    pub names: Option<Labels>,
    /// A file's node names, if all are distinct integers.
    pub ids: Option<Vec<i64>>,
    /// Why a file's weights could not be read, in which case every link weighs 1.
    pub weights_refused: Option<Error>,
    /// What the user should know, a line each: what was dropped, merged or assumed.
    pub notes: Vec<String>,
    /// Whether it came from a generator, not a file.
    pub generated: bool,
}

/// The network that `spec` names: a generator such as `ring:8`, or a file.
pub fn load(spec: &str, options: &Options) -> Result<Loaded> {
    let family = spec.split_once(':').map(|(family, _)| family);
    let is_file = match family {
        Some(family) if generators::family(family).is_some() => false,
        _ if Path::new(spec).exists() => true,
        // A drive letter is no misspelt generator.
        Some(family) => family.len() < 2 || !family.chars().all(char::is_alphabetic),
        None => generators::family(spec).is_none(),
    };
    if is_file {
        let file = std::fs::File::open(spec).map_err(|error| {
            let hint = if spec.contains(['.', '/']) { "" } else { "; give a file, or say ring:8" };
            Error(format!("cannot open {spec:?}: {error}{hint}"))
        })?;
        #[cfg(feature = "files")]
        return read(file, spec, options);
        #[cfg(not(feature = "files"))]
        return Err(Error::left_out(&format!("reading the file {spec}"), "files"));
    }
    let network = generators::generate(spec, options)?;
    let notes = Vec::new();
    Ok(Loaded { network, names: None, ids: None, weights_refused: None, notes, generated: true })
}

#[cfg(feature = "files")]
impl Loaded {
    /// Drops every component but the one with most nodes, and notes it. Tells how many there were.
    pub fn keep_largest_component(&mut self) -> usize {
        let components = self.network.components();
        if components.sizes.len() == 1 {
            return 1;
        }
        let (largest, nodes) = (components.largest(), self.network.nodes());
        let kept: Vec<usize> = (0..nodes).filter(|&node| components.of[node] == largest).collect();
        let texts = |all: &Labels| kept.iter().map(|&node| all.get(node)).collect();
        let mut part = links::induced(&self.network, &kept);
        part.labels = self.network.labels.as_ref().map(texts);
        part.coordinates = self
            .network
            .coordinates
            .as_ref()
            .map(|all| kept.iter().map(|&node| all[node]).collect());
        self.network = part;
        self.names = self.names.as_ref().map(texts);
        self.ids = self.names.as_ref().and_then(read::integer_ids);
        let (count, parts) = (kept.len(), components.sizes.len());
        self.notes
            .push(format!("kept the largest of {parts} components: {count} of {nodes} nodes"));
        parts
    }
}
