//! A network being read. The reading convention is here: direction is ignored, loops are dropped,
//! parallel links merge into the lightest, and a node is its name, never its label.

use super::names::{Names, integer_ids, look_alikes};
use super::weights::{Weighing, Weight};
use super::{fault_at, number, quoted};
use crate::links::{Link, merged};
use crate::{Loaded, Options};
use jeton_core::network::Labels;
use jeton_core::{Error, Result, refuse};
use std::fmt::Display;

/// What a node's attributes say of how to show it.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Look {
    label: Option<String>,
    /// Longitude and latitude.
    on_earth: [Option<f64>; 2],
    on_page: [Option<f64>; 2],
}

impl Look {
    pub fn attribute(&mut self, name: &str, value: &str) {
        let is = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        if is(&["label"]) || (is(&["name"]) && self.label.is_none()) {
            self.label = Some(value.to_owned()).filter(|label| !label.is_empty());
        } else if is(&["longitude", "lon", "lng", "long"]) {
            self.on_earth[0] = number(value);
        } else if is(&["latitude", "lat"]) {
            self.on_earth[1] = number(value);
        } else if is(&["x", "y"]) {
            self.on_page[usize::from(is(&["y"]))] = number(value);
        } else if is(&["pos"]) {
            let mut parts = value.trim_matches(['[', ']', '(', ')', '!']).split(',').map(number);
            self.on_page = [parts.next().flatten(), parts.next().flatten()];
        }
    }

    /// For tools whose y grows down the screen.
    pub fn flip(&mut self) {
        self.on_page[1] = self.on_page[1].map(|y| 0.0 - y);
    }
}

pub(super) struct Draft<'a> {
    pub text: &'a str,
    /// The byte that a fault is blamed on. Readers move it along.
    pub offset: usize,
    pub names: Names,
    pub links: Vec<(Link, f64)>,
    pub notes: Vec<String>,
    /// The weight of a link that has none, if the format defines one.
    pub default_weight: Option<f64>,
    options: &'a Options,
    pub weighing: Weighing<'a>,
    looks: Vec<Look>,
    loops: usize,
    restated: usize,
    /// Links whose ends have yet to be looked up: their names in pairs, and their weights and offsets.
    queued: (Labels, Vec<(Weight, usize)>),
    /// Whether naming a node in a link creates it.
    pub links_create_nodes: bool,
    /// Links that came before the declaration of an end.
    early: Vec<([String; 2], Weight, usize)>,
}

impl<'a> Draft<'a> {
    pub fn new(text: &'a str, options: &'a Options) -> Self {
        Self {
            text,
            offset: 0,
            names: Names::for_text_of(text.len()),
            links: Vec::new(),
            notes: Vec::new(),
            default_weight: None,
            restated: 0,
            options,
            weighing: Weighing::new(options),
            looks: Vec::new(),
            loops: 0,
            queued: Default::default(),
            links_create_nodes: false,
            early: Vec::new(),
        }
    }

    /// Forgets all that was read.
    pub fn restart(&mut self) {
        *self = Self::new(self.text, self.options);
    }

    #[cold]
    pub fn fault(&self, cause: impl Display) -> Error {
        fault_at(self.text, self.offset, cause)
    }

    /// Blames later faults on `part`, a slice of the text.
    #[inline]
    pub fn blame(&mut self, part: &str) {
        self.offset = part.as_ptr().addr() - self.text.as_ptr().addr();
    }

    /// The node of this name, in a format where naming a node creates it.
    #[inline]
    pub fn node(&mut self, name: &str) -> u32 {
        self.names.find(name).unwrap_or_else(|| self.names.add(name))
    }

    /// A new node, in a format that declares each once.
    pub fn declare(&mut self, name: &str) -> Result<u32> {
        match self.names.find(name) {
            Some(_) => Err(self.fault(format!("a second node has the id {}", quoted(name)))),
            None => Ok(self.names.add(name)),
        }
    }

    pub fn look(&mut self, node: u32) -> &mut Look {
        self.looks.resize(self.looks.len().max(node as usize + 1), Look::default());
        &mut self.looks[node as usize]
    }

    pub fn set_look(&mut self, node: u32, look: Look) {
        if look != Look::default() {
            *self.look(node) = look;
        }
    }

    /// Takes in one attribute of a link, which may turn out to be its `weight`.
    #[inline]
    pub fn link_attribute(&mut self, weight: &mut Weight, name: &str, value: &str) {
        self.weighing.attribute(weight, name, value, self.offset);
    }

    #[inline]
    pub fn link(&mut self, a: u32, b: u32, weight: Weight) {
        if a == b {
            self.loops += 1;
            return;
        }
        let weight =
            weight.value.or(self.default_weight.filter(|_| self.options.weight_is_plain()));
        if weight.is_none() {
            self.weighing.first_missing.get_or_insert(self.offset);
        }
        self.links.push((Link::new(a, b), weight.unwrap_or(1.0)));
    }

    /// The file mentions `links[place]` again, and a weight given now replaces the earlier one.
    pub fn restate(&mut self, place: usize, weight: Weight) {
        self.restated += 1;
        self.links[place].1 = weight.value.unwrap_or(self.links[place].1);
    }

    /// A link between nodes that are declared before or after it, or that it creates. It joins
    /// `links` at the next [`look_up`](Self::look_up).
    #[inline]
    pub fn link_named(&mut self, a: &str, b: &str, weight: Weight) {
        const BATCH: usize = 256;
        for name in [a, b] {
            self.names.prefetch(name);
            self.queued.0.push(name);
        }
        self.queued.1.push((weight, self.offset));
        if self.queued.1.len() == BATCH {
            self.look_up();
        }
    }

    /// Finds the ends of the queued links, whose entries have reached the cache by now.
    pub fn look_up(&mut self) {
        let ((names, links), offset) = (std::mem::take(&mut self.queued), self.offset);
        self.names.prefetch_long(&names);
        for (index, (weight, offset)) in links.into_iter().enumerate() {
            self.offset = offset;
            let ends = [2 * index, 2 * index + 1].map(|end| names.get(end));
            let find = |name| match self.links_create_nodes {
                true => Some(self.node(name)),
                false => self.names.find(name),
            };
            match ends.map(find) {
                [Some(a), Some(b)] => self.link(a, b, weight),
                _ => self.early.push((ends.map(str::to_owned), weight, offset)),
            }
        }
        self.offset = offset;
    }

    /// Judges all that was read. What it returns builds the network, and no longer needs the text.
    pub fn finish(mut self) -> Result<impl FnOnce() -> Loaded + use<>> {
        self.look_up();
        for ([a, b], weight, offset) in std::mem::take(&mut self.early) {
            self.offset = offset;
            let unknown = |name| self.fault(format!("no node has the id {}", quoted(name)));
            let find = |name| self.names.find(name).ok_or_else(|| unknown(name));
            self.link(find(&a)?, find(&b)?, weight);
        }
        let (names, mut notes) = (self.names.into_texts(), self.notes);
        if names.is_empty() {
            refuse!("the file holds no node and no link");
        }
        let is_equal = self.options.equal_weights && self.options.weight.is_none();
        let weighted = if is_equal { Ok(false) } else { self.weighing.verdict(self.text) };
        match &weighted {
            _ if is_equal => {}
            Err(why) if self.options.weights_matter => {
                let instead =
                    if self.options.weight.is_some() { " in place of --weight" } else { "" };
                refuse!("{why}; to let every link weigh 1, use --draw-weights equal{instead}");
            }
            Err(why) if self.options.weight.is_some() => return Err(why.clone()),
            Ok(false) if self.options.weights_matter => {
                notes.push("the file has no weights, so every link weighs 1".to_owned());
            }
            _ => {}
        }
        let Self { links, looks, loops, restated, .. } = self;
        Ok(move || {
            let (listed, has_weights) = (links.len() + restated, weighted == Ok(true));
            let mut network = merged(names.len(), links, has_weights);
            notes.extend(tidied(loops, listed - network.links() as usize, has_weights));
            let ids = integer_ids(&names);
            if ids.is_none() {
                notes.extend(look_alikes(&names));
            }
            network.labels = labels(&looks, &names, ids.is_some());
            network.coordinates = coordinates(&looks, names.len());
            let weights_refused = weighted.err();
            Loaded { network, names: Some(names), ids, weights_refused, notes, generated: false }
        })
    }
}

impl Options {
    /// A format's default for `weight` says nothing of another attribute.
    fn weight_is_plain(&self) -> bool {
        self.weight.as_ref().is_none_or(|name| name.eq_ignore_ascii_case("weight"))
    }
}

fn tidied(loops: usize, repeats: usize, weighted: bool) -> Option<String> {
    let plural = |count| if count == 1 { "" } else { "s" };
    let kept = if weighted { ", keeping the least weight" } else { "" };
    let dropped = (loops > 0).then(|| format!("dropped {loops} self-loop{}", plural(loops)));
    let merged = (repeats > 0)
        .then(|| format!("merged {repeats} parallel or reverse link{}{kept}", plural(repeats)));
    dropped.into_iter().chain(merged).reduce(|first, second| format!("{first} and {second}"))
}

/// A name stands in for a missing label, unless it only repeats the node's id.
fn labels(looks: &[Look], names: &Labels, names_are_ids: bool) -> Option<Labels> {
    let label = |node: usize| looks.get(node).and_then(|look| look.label.as_deref());
    let adds_something = |node| label(node).is_some_and(|label| label != names.get(node));
    (!names_are_ids || (0..looks.len()).any(adds_something))
        .then(|| (0..names.len()).map(|node| label(node).unwrap_or(names.get(node))).collect())
}

/// Places on Earth if the file has any, else places on a page; never a mixture.
fn coordinates(looks: &[Look], nodes: usize) -> Option<Vec<Option<[f64; 2]>>> {
    let all = |pick: fn(&Look) -> [Option<f64>; 2]| {
        let point = |node| looks.get(node).map(pick).and_then(|[x, y]| Some([x?, y?]));
        (0..looks.len()).any(|node| point(node).is_some()).then(|| (0..nodes).map(point).collect())
    };
    all(|look| look.on_earth).or_else(|| all(|look| look.on_page))
}
