//! Writes a network, or some of its links, so that Jeton and other tools read back the same.

mod formats;

use crate::Loaded;
use jeton_core::network::{End, Labels, Weights};
use jeton_core::{Error, Network, Result, refuse};
use std::io::{self, BufWriter, Write};

/// A format that Jeton writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Graphviz's language.
    Dot,
    /// GraphML.
    GraphMl,
    /// Node-link JSON, as networkx reads it.
    Json,
    /// Two names and perhaps a weight on each line.
    EdgeList,
}

const FORMATS: [(&str, Format); 7] = [
    ("dot", Format::Dot),
    ("graphml", Format::GraphMl),
    ("json", Format::Json),
    ("edgelist", Format::EdgeList),
    ("gv", Format::Dot),
    ("txt", Format::EdgeList),
    ("edges", Format::EdgeList),
];

impl std::str::FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match FORMATS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some(&(_, format)) => Ok(format),
            None => refuse!("Jeton writes dot, graphml, json or edgelist, not {name:?}"),
        }
    }
}

impl Format {
    /// The format that a file's extension names, before any `.gz`.
    pub fn of_file(name: &str) -> Result<Self> {
        crate::read::extension(name).parse().map_err(|_| {
            Error(format!(
                "cannot tell a format from {name:?}; end it in .dot, .graphml, .json or .edgelist"
            ))
        })
    }
}

/// What to write.
#[derive(Clone, Copy)]
pub struct Export<'a> {
    /// The nodes, with their labels, places and weights.
    pub network: &'a Network,
    /// Each node's name; by default its position, counted from 1.
    pub names: Option<&'a Labels>,
    /// The links to write, each by one of its ends; by default all.
    pub links: Option<&'a [End]>,
}

impl<'a> From<&'a Loaded> for Export<'a> {
    fn from(loaded: &'a Loaded) -> Self {
        Self { network: &loaded.network, names: loaded.names.as_ref(), links: None }
    }
}

impl Export<'_> {
    /// Writes it. A name or label that the format cannot hold is an error, never changed.
    pub fn write(&self, format: Format, mut out: impl Write) -> io::Result<()> {
        self.write_to(format, &mut out)
    }

    fn write_to(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let names: &Labels = match self.names {
            Some(names) => names,
            None => &(1..=self.network.nodes()).map(|node| node.to_string()).collect(),
        };
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let write = match format {
            Format::Dot => formats::dot,
            Format::GraphMl => formats::graphml,
            Format::Json => formats::json,
            Format::EdgeList => formats::edge_list,
        };
        write(self, names, &mut out)?;
        out.flush()
    }

    /// Writes it gzipped.
    pub fn write_gzipped(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let mut out = flate2::write::GzEncoder::new(out, flate2::Compression::default());
        self.write(format, &mut out)?;
        out.finish()?.flush()
    }

    fn is_weighted(&self) -> bool {
        self.network.weights != Weights::Unit
    }

    /// Each link's ends, and its weight if the network has weights.
    fn each_link(&self) -> impl Iterator<Item = (usize, usize, Option<f64>)> {
        let all = self.links.is_none().then(|| self.network.all_links().map(|(near, _)| near));
        let chosen = self.links.into_iter().flatten().copied();
        let weighted = self.is_weighted();
        all.into_iter().flatten().chain(chosen).map(move |End { node, port }| {
            let (node, network) = (node as usize, self.network);
            (
                node,
                network.far_end(node, port).node as usize,
                weighted.then(|| network.weight(node, port)),
            )
        })
    }

    /// A node's label, if it says more than its name.
    fn label(&self, node: usize, names: &Labels) -> Option<&str> {
        self.network
            .labels
            .as_ref()
            .map(|labels| labels.get(node))
            .filter(|&label| label != names.get(node))
    }

    fn place(&self, node: usize) -> Option<[f64; 2]> {
        self.network.coordinates.as_ref()?[node]
    }
}
