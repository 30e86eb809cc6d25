//! Graphviz's DOT language. A subgraph at the end of an edge stands for all its nodes, ports are
//! ignored, and a link with no weight weighs 1, as in Graphviz.

mod tokens;

use super::draft::Draft;
use super::weights::Weight;
use super::{MAX_NESTING, TOO_DEEP};
use foldhash::HashMap;
use jeton_core::Result;
use std::borrow::Cow;
use std::collections::BTreeSet;
use tokens::Token::{Edge, End, Keyword, Sign};
use tokens::Tokens;

/// `{a b c} -- {d e f}` multiplies. A file may make this many links beyond one for each byte.
const MAX_MULTIPLIED_LINKS: usize = 2_000_000;

pub(super) fn recognises(text: &str) -> bool {
    Tokens::new(text).and_then(|mut tokens| opening(&mut tokens)).is_ok()
}

/// Reads up to the first brace. Tells whether the graph is strict and whether it is directed.
fn opening(tokens: &mut Tokens) -> Result<(bool, bool)> {
    let strict = tokens.accept(Keyword("strict"))?;
    let directed = tokens.accept(Keyword("digraph"))?;
    if !directed && !tokens.accept(Keyword("graph"))? {
        return Err(tokens.expected("DOT's `graph` or `digraph`"));
    }
    tokens.id()?;
    if tokens.current == Sign(b'{') { Ok((strict, directed)) } else { Err(tokens.expected("a {")) }
}

pub(super) fn read(draft: &mut Draft) -> Result<()> {
    let mut tokens = Tokens::new(draft.text)?;
    let (strict, directed) = opening(&mut tokens)?;
    draft.default_weight = Some(1.0);
    let mut parser = Parser {
        tokens,
        links_left: MAX_MULTIPLIED_LINKS + draft.text.len(),
        draft,
        directed,
        strict_links: strict.then(HashMap::default),
        graphs: vec![Graph::default()],
        named: HashMap::default(),
        open: Vec::new(),
    };
    parser.body(0, Weight::default())?;
    parser.tokens.accept(Sign(b';'))?;
    match parser.tokens.current {
        End => Ok(()),
        _ => Err(parser.tokens.fault("more follows the closing }; a file may hold only one graph")),
    }
}

/// The graph or one of its subgraphs, which a later statement may open again.
#[derive(Default)]
struct Graph {
    /// Left empty for the outermost graph.
    nodes: BTreeSet<u32>,
    /// Set by its own `edge [...]` statements.
    default_weight: Option<Weight>,
}

/// One side of an edge statement.
enum Side {
    Node(u32),
    Nodes(Vec<u32>),
    Subgraph(usize),
}

struct Parser<'a, 'd> {
    tokens: Tokens<'a>,
    draft: &'d mut Draft<'a>,
    directed: bool,
    /// In a strict graph a repeated edge is the same edge: its place in the draft, by its ends.
    strict_links: Option<HashMap<(u32, u32), usize>>,
    links_left: usize,
    graphs: Vec<Graph>,
    /// Subgraphs by their parent and name.
    named: HashMap<(usize, Cow<'a, str>), usize>,
    /// The graphs around the current statement, outermost first, with their default weights.
    open: Vec<(usize, Weight)>,
}

impl<'a> Parser<'a, '_> {
    fn body(&mut self, graph: usize, inherited: Weight) -> Result<()> {
        if self.open.len() == MAX_NESTING {
            return Err(self.tokens.fault(TOO_DEEP));
        }
        self.tokens.require(b'{')?;
        self.open.push((graph, self.graphs[graph].default_weight.unwrap_or(inherited)));
        while !self.tokens.accept(Sign(b'}'))? {
            if !self.tokens.accept(Sign(b';'))? {
                self.statement()?;
            }
        }
        self.open.pop();
        Ok(())
    }

    fn innermost(&mut self) -> &mut (usize, Weight) {
        self.open.last_mut().expect("statements lie within a graph")
    }

    fn statement(&mut self) -> Result<()> {
        let (graph, default) = *self.innermost();
        if self.tokens.accept(Keyword("edge"))? {
            let weight = self.link_attributes(default)?;
            if weight.value != default.value {
                self.graphs[graph].default_weight = Some(weight);
            }
            self.innermost().1 = weight;
            return Ok(());
        }
        if self.tokens.accept(Keyword("node"))? || self.tokens.accept(Keyword("graph"))? {
            return self.attributes(|_, _, _| {});
        }
        let first = match self.tokens.id()? {
            Some(_) if self.tokens.accept(Sign(b'='))? => {
                return self.tokens.require_id("a value").map(drop);
            }
            Some(name) => self.nodes(&name)?,
            None => self.subgraph("a statement or a closing }")?,
        };
        if self.tokens.current == Edge { self.edges(first, default) } else { self.looks(first) }
    }

    fn looks(&mut self, side: Side) -> Result<()> {
        let nodes = if let Side::Subgraph(_) = side {
            Vec::new()
        } else {
            members(&self.graphs, &side).collect()
        };
        let (mut label, mut place) = (None, None);
        self.attributes(|_, name, value| match name {
            "label" => label = Some(label_text(value)),
            "pos" => place = Some(value.to_owned()),
            _ => {}
        })?;
        // One long text for a list of many nodes would multiply.
        let is_modest = |value: &&String| nodes.len() == 1 || value.len() <= 256;
        for (name, value) in [("label", label), ("pos", place)] {
            if let Some(value) = value.as_ref().filter(is_modest) {
                nodes.iter().for_each(|&node| self.draft.look(node).attribute(name, value));
            }
        }
        Ok(())
    }

    fn edges(&mut self, first: Side, default: Weight) -> Result<()> {
        let offset = self.tokens.offset;
        let mut sides = vec![first];
        while self.tokens.accept(Edge)? {
            sides.push(match self.tokens.id()? {
                Some(name) => self.nodes(&name)?,
                None => self.subgraph("the other end of an edge")?,
            });
        }
        let own = self.link_attributes(Weight::default())?;
        let weight = if own.value.is_some() { own } else { default };
        self.draft.offset = offset;
        for pair in sides.windows(2) {
            if members(&self.graphs, &pair[1]).next().is_none() {
                continue;
            }
            for a in members(&self.graphs, &pair[0]) {
                for b in members(&self.graphs, &pair[1]) {
                    let too_many =
                        || self.draft.fault("edges between subgraphs multiply into too many links");
                    self.links_left = self.links_left.checked_sub(1).ok_or_else(too_many)?;
                    let (ends, next) = (
                        if self.directed || a < b { (a, b) } else { (b, a) },
                        self.draft.links.len(),
                    );
                    let known = self.strict_links.as_mut().filter(|_| a != b);
                    match known.map_or(next, |known| *known.entry(ends).or_insert(next)) {
                        place if place == next => self.draft.link(a, b, weight),
                        place => self.draft.restate(place, own),
                    }
                }
            }
        }
        Ok(())
    }

    /// The node just named, and any that follow it after commas.
    fn nodes(&mut self, first: &str) -> Result<Side> {
        let first = self.node(first)?;
        if self.tokens.current != Sign(b',') {
            return Ok(Side::Node(first));
        }
        let mut nodes = vec![first];
        while self.tokens.accept(Sign(b','))? {
            let name = self.tokens.require_id("a node")?;
            nodes.push(self.node(&name)?);
        }
        Ok(Side::Nodes(nodes))
    }

    fn node(&mut self, name: &str) -> Result<u32> {
        while self.tokens.accept(Sign(b':'))? {
            self.tokens.require_id("a port")?;
        }
        let node = self.draft.node(name);
        // A subgraph that has the node already has passed it outwards.
        _ = self.open[1..].iter().rev().all(|&(graph, _)| self.graphs[graph].nodes.insert(node));
        Ok(node)
    }

    fn subgraph(&mut self, expected: &str) -> Result<Side> {
        let name = match self.tokens.accept(Keyword("subgraph"))? {
            true => self.tokens.id()?,
            false if self.tokens.current == Sign(b'{') => None,
            false => return Err(self.tokens.expected(expected)),
        };
        let ((parent, default), new) = (*self.innermost(), self.graphs.len());
        let graph = name.map_or(new, |name| *self.named.entry((parent, name)).or_insert(new));
        self.graphs.extend((graph == new).then(Graph::default));
        self.body(graph, default)?;
        Ok(Side::Subgraph(graph))
    }

    fn link_attributes(&mut self, mut weight: Weight) -> Result<Weight> {
        self.attributes(|draft, name, value| draft.link_attribute(&mut weight, name, value))?;
        Ok(weight)
    }

    fn attributes(&mut self, mut take: impl FnMut(&mut Draft, &str, &str)) -> Result<()> {
        while self.tokens.accept(Sign(b'['))? {
            while !self.tokens.accept(Sign(b']'))? {
                self.draft.offset = self.tokens.offset;
                let name = self.tokens.require_id("an attribute or a closing ]")?;
                // Old files set a flag by its name alone.
                if self.tokens.accept(Sign(b'='))? {
                    take(self.draft, &name, &self.tokens.require_id("a value")?);
                }
                _ = self.tokens.accept(Sign(b','))? || self.tokens.accept(Sign(b';'))?;
            }
        }
        Ok(())
    }
}

fn members<'s>(graphs: &'s [Graph], side: &'s Side) -> impl Iterator<Item = u32> + 's {
    let (listed, gathered) = match side {
        Side::Node(node) => (std::slice::from_ref(node), None),
        Side::Nodes(nodes) => (&nodes[..], None),
        Side::Subgraph(graph) => (&[][..], Some(&graphs[*graph].nodes)),
    };
    listed.iter().chain(gathered.into_iter().flatten()).copied()
}

/// Resolves a label's escapes. `\N` alone, the node's name, comes out empty and so means the name.
fn label_text(label: &str) -> String {
    let (mut text, mut letters) = (String::new(), label.chars());
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()).flatten() {
            None => text.push(letter),
            Some('n' | 'l' | 'r') => text.push('\n'),
            Some('N' | 'G') => {}
            Some(escaped) => text.push(escaped),
        }
    }
    html_escape::decode_html_entities(&text).into_owned()
}
