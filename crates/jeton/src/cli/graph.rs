//! `jeton graph`.

use super::Exit;
use super::files::Guard;
use super::network_file::NetworkFile;
use super::output::{
    ProgressLine, columns, counted, eprint, figure, note_lines, print, print_json,
};
use crate::DrawWeights;
use jeton_core::Network;
use jeton_core::network::Weights;
use jeton_topology::{Export, Format, Loaded, Options};
use serde::Serialize;
use std::io::{ErrorKind, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

/// Only a complete network has more, and weighing them all would take minutes.
const MAX_WEIGHED_LINKS: u64 = 1_000_000_000;

#[derive(clap::Args)]
#[command(about = "Describe a network, or convert it to another format", after_help = EXAMPLES)]
pub struct Graph {
    /// A file (GML, GraphML, DOT, JSON, edge list, CSV or DIMACS, perhaps gzipped), or ring:8,
    /// path:5, star:6, tree:20, complete:5, grid:4x3, torus:9x9, hypercube:4, random:100,400
    network: String,
    /// The link attribute that holds a file's weights [default: weight]
    #[arg(long, value_name = "ATTR")]
    weight: Option<String>,
    /// Use only the largest component of a disconnected file
    #[arg(long)]
    largest_component: bool,
    /// The weights of a generated network; equal also overrides a file's
    #[arg(long, value_enum, default_value_t, value_name = "HOW")]
    draw_weights: DrawWeights,
    /// Fixes a generated network's random links and weights
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Give the diameter as a range if the search takes longer than this
    #[arg(long, value_name = "S", default_value_t = 30)]
    max_seconds: u64,
    /// Print one JSON object and nothing else
    #[arg(long, conflicts_with = "to")]
    json: bool,
    /// Write the network to a .dot, .graphml, .json or .edgelist file, perhaps ending in .gz
    #[arg(long, short, value_name = "FILE", visible_alias = "output")]
    out: Option<PathBuf>,
    /// Write it as dot, graphml, json or edgelist; without --out, to standard output
    #[arg(long, value_name = "FORMAT")]
    to: Option<Format>,
}

const EXAMPLES: &str = "Examples:\n  jeton graph random:1000,4000 --seed 7\n  \
jeton graph backbone.gml --weight km --out backbone.graphml\n  \
jeton graph grid:4x3 --to dot | neato -Tsvg > grid.svg";

impl Graph {
    pub fn execute(self) -> Exit {
        let file = Guard::new([], [&self.network]).claim_if(&self.out)?;
        let file = file.map(|file| NetworkFile::new(file, self.to)).transpose()?;
        anyhow::ensure!(
            self.draw_weights != DrawWeights::All,
            "only check takes --draw-weights all"
        );
        let options = Options {
            seed: self.seed,
            weight: self.weight.clone(),
            weights_matter: false,
            equal_weights: self.draw_weights == DrawWeights::Equal,
            largest_component: self.largest_component,
            computes_links: false,
        };
        let started = Instant::now();
        let mut loaded = jeton_topology::load(&self.network, &options)?;
        let load_seconds = started.elapsed().as_secs_f64();
        loaded.notes.extend(
            loaded.weights_refused.iter().map(|why| format!("weights are left out: {why}")),
        );
        match (&file, self.to) {
            (Some(file), _) => file.write((&loaded).into())?,
            (None, Some(format)) if std::io::stdout().is_terminal() => {
                let mut text = Vec::new();
                Export::from(&loaded).write(format, &mut text)?;
                print(&String::from_utf8(text)?)?;
            }
            (None, Some(format)) => {
                match Export::from(&loaded).write(format, std::io::stdout().lock()) {
                    Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
                    written => written?,
                }
            }
            (None, None) => {}
        }
        if self.json {
            print_json(&Description::of(loaded, load_seconds, self.max_seconds))?;
        } else if file.is_some() || self.to.is_some() {
            eprint(&note_lines(&loaded.notes));
        } else {
            print(&Description::of(loaded, load_seconds, self.max_seconds).text(&self.network))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Serialize)]
struct Description {
    nodes: usize,
    links: u64,
    components: usize,
    degrees: Degrees,
    largest: Component,
    load_seconds: f64,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Degrees {
    min: usize,
    mean: f64,
    max: usize,
}

#[derive(Serialize)]
struct Component {
    nodes: usize,
    links: u64,
    diameter: Option<u32>,
    diameter_bounds: [u32; 2],
    mst_weight: Option<f64>,
    weighted: bool,
}

impl Description {
    fn of(mut loaded: Loaded, load_seconds: f64, max_seconds: u64) -> Self {
        let mut notes = std::mem::take(&mut loaded.notes);
        let network = &loaded.network;
        let (nodes, links) = (network.nodes(), network.links());
        let degrees =
            (0..if network.is_implicit() { 1 } else { nodes }).map(|node| network.degree(node));
        let (min, max) =
            degrees.fold((usize::MAX, 0), |(min, max), degree| (degree.min(min), degree.max(max)));
        let degrees = Degrees { min, mean: 2.0 * links as f64 / nodes as f64, max };
        let components = if loaded.generated { 1 } else { loaded.keep_largest_component() };
        let largest = Component::of(&loaded.network, loaded.weights_refused.is_none(), max_seconds);
        if largest.diameter.is_none() {
            notes.push(format!(
                "the search for the diameter stopped after {max_seconds} s; raise --max-seconds"
            ));
        }
        Self { nodes, links, components, degrees, largest, load_seconds, notes }
    }

    fn text(&self, name: &str) -> String {
        let size = |nodes: usize, links| {
            format!("{}, {}", counted(nodes as u64, "node"), counted(links, "link"))
        };
        let Self { degrees: Degrees { min, mean, max }, largest, .. } = self;
        let [min, mean, max] = [*min as f64, *mean, *max as f64].map(figure);
        let [least, most] = largest.diameter_bounds.map(|hops| counted(hops.into(), "hop"));
        let (parts, scope) = match self.components {
            1 => ("1".to_owned(), ""),
            count => {
                let part = size(largest.nodes, largest.links);
                (format!("{}; the largest has {part}", figure(count as f64)), ", in the largest")
            }
        };
        let tree = match (largest.mst_weight.map(figure), largest.weighted) {
            (None, _) => "not weighed".to_owned(),
            (Some(weight), true) => format!("weighs {weight}{scope}"),
            (Some(weight), false) => {
                format!("weighs {weight}{scope} (no weights, so every link weighs 1)")
            }
        };
        let rows = [
            ("components", parts),
            ("degrees", if min == max { min } else { format!("{min} to {max}, mean {mean}") }),
            (
                "diameter",
                if least == most { least } else { format!("between {least} and {most}") } + scope,
            ),
            ("minimum tree", tree),
        ];
        let rows = columns("  ", &rows.map(|(name, value)| vec![name.to_owned(), value]));
        format!("{name}: {}\n{}\n{rows}", size(self.nodes, self.links), note_lines(&self.notes))
    }
}

impl Component {
    fn of(network: &Network, weights_are_known: bool, max_seconds: u64) -> Self {
        let (line, started) = (ProgressLine::new(), Instant::now());
        let bounds = network.diameter_bounds(|bounds| {
            line.show(|| {
                format!("the diameter is between {} and {}", bounds.start(), bounds.end())
            });
            started.elapsed().as_secs() < max_seconds
        });
        let (nodes, links, (least, most)) = (network.nodes(), network.links(), bounds.into_inner());
        let weighted = network.weights != Weights::Unit;
        let mst_weight = match weighted {
            true => (links <= MAX_WEIGHED_LINKS).then(|| network.minimum_tree_weight()),
            false => weights_are_known.then_some(nodes as f64 - 1.0),
        };
        let diameter = (least == most).then_some(least);
        Self { nodes, links, diameter, diameter_bounds: [least, most], mst_weight, weighted }
    }
}
