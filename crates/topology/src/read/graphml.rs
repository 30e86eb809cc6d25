//! GraphML 1.0, with yEd's labels and places. Nested graphs are flattened and ports are ignored.

use super::draft::{Draft, Look};
use super::weights::Weight;
use super::{MAX_NESTING, TOO_DEEP, foreign, quoted};
use jeton_core::Result;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::borrow::Cow;

pub(super) fn recognises(text: &str) -> bool {
    let text = text.trim_start();
    ["<?xml", "<graphml", "<gexf", "<!", "<html"].iter().any(|start| text.starts_with(start))
}

/// The encoding that an XML declaration at the start of `bytes` names.
pub(super) fn declared_encoding(bytes: &[u8]) -> Option<String> {
    match Reader::from_reader(Some(bytes).filter(|it| it.starts_with(b"<?xml"))?).read_event() {
        Ok(Event::Decl(declaration)) => Some(declaration.encoding()?.ok()?.into_owned()),
        _ => None,
    }
}

pub(super) fn read(draft: &mut Draft) -> Result<()> {
    let mut parser =
        Parser { reader: Reader::from_str(draft.text), draft, depth: 0, keys: Keys::default() };
    let Some(root) = parser.child()? else {
        return Err(parser.draft.fault("the file has no <graphml> element"));
    };
    match root.name() {
        "graphml" => parser.document(&root)?,
        "gexf" => return Err(foreign::unsupported("GEXF")),
        other => {
            let cause =
                format!("this XML starts with the element {}, so it is not GraphML", quoted(other));
            return Err(parser.draft.fault(cause));
        }
    }
    match parser.child()? {
        Some(_) => {
            Err(parser.draft.fault("more follows </graphml>; a file may hold only one graph"))
        }
        None => Ok(()),
    }
}

struct Element<'a> {
    tag: BytesStart<'a>,
    /// How deep its content lies; one more than the parser's depth if it has none.
    depth: usize,
    offset: usize,
}

impl Element<'_> {
    fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }
}

#[derive(Default)]
struct Keys {
    /// The attribute that each key's id stands for.
    names: foldhash::HashMap<String, String>,
    default_weight: Weight,
}

impl Keys {
    fn name<'k>(&'k self, key: &'k str) -> &'k str {
        self.names.get(key).map_or(key, String::as_str)
    }
}

struct Parser<'a, 'd> {
    reader: Reader<&'a [u8]>,
    draft: &'d mut Draft<'a>,
    depth: usize,
    keys: Keys,
}

impl<'a> Parser<'a, '_> {
    fn document(&mut self, root: &Element) -> Result<()> {
        let mut found = false;
        self.each_child(root, |parser, child| match child.name() {
            "key" if found => Err(parser.draft.fault("a <key> must come before the <graph>")),
            "key" => parser.key(child),
            "graph" if std::mem::replace(&mut found, true) => {
                Err(parser.draft.fault("a second graph; a file may hold only one"))
            }
            "graph" => parser.graph(child),
            "node" | "edge" => Err(parser.draft.fault("this element lies outside the <graph>")),
            _ => Ok(()),
        })
    }

    fn key(&mut self, key: &Element) -> Result<()> {
        let [id, name, domain] = self.attributes(key, ["id", "attr.name", "for"])?;
        let id = id.ok_or_else(|| self.draft.fault("this <key> has no id"))?;
        let name = name.unwrap_or_else(|| id.clone());
        let is_for_links = matches!(domain.as_deref(), None | Some("edge" | "all"));
        self.each_child(key, |parser, child| {
            if child.name() == "default" && is_for_links {
                let value = parser.content(child, &mut Look::default())?;
                parser.draft.link_attribute(&mut parser.keys.default_weight, &name, value.trim());
            }
            Ok(())
        })?;
        self.keys.names.insert(id.into_owned(), name.into_owned());
        Ok(())
    }

    fn graph(&mut self, graph: &Element) -> Result<()> {
        self.each_child(graph, |parser, child| match child.name() {
            "node" => parser.node(child),
            "edge" => parser.edge(child),
            "hyperedge" => Err(parser.draft.fault("a <hyperedge> is no link between two nodes")),
            "locator" => Err(parser.draft.fault("a <locator> puts this graph in another file")),
            _ => Ok(()),
        })
    }

    fn node(&mut self, element: &Element) -> Result<()> {
        let [id] = self.attributes(element, ["id"])?;
        let id = id.ok_or_else(|| self.draft.fault("this <node> has no id"))?;
        let (node, mut look) = (self.draft.declare(&id)?, Look::default());
        self.each_child(element, |parser, child| match child.name() {
            "data" => {
                let [key] = parser.attributes(child, ["key"])?;
                let value = parser.content(child, &mut look)?;
                look.attribute(parser.keys.name(&key.unwrap_or_default()), &value);
                Ok(())
            }
            "graph" => parser.graph(child),
            _ => Ok(()),
        })?;
        self.draft.set_look(node, look);
        Ok(())
    }

    fn edge(&mut self, element: &Element) -> Result<()> {
        let [Some(source), Some(target)] = self.attributes(element, ["source", "target"])? else {
            return Err(self.draft.fault("this <edge> lacks a source or target"));
        };
        let mut weight = self.keys.default_weight;
        self.each_child(element, |parser, child| match child.name() {
            "data" => {
                let [key] = parser.attributes(child, ["key"])?;
                let (key, value) =
                    (key.unwrap_or_default(), parser.content(child, &mut Look::default())?);
                parser.draft.link_attribute(&mut weight, parser.keys.name(&key), value.trim());
                Ok(())
            }
            "graph" => parser.graph(child),
            _ => Ok(()),
        })?;
        self.draft.offset = element.offset;
        self.draft.link_named(&source, &target, weight);
        Ok(())
    }

    /// An element's own text. What yEd's elements inside it say of a node goes to `look`.
    fn content(&mut self, element: &Element, look: &mut Look) -> Result<Cow<'a, str>> {
        let mut text = Cow::Borrowed("");
        while self.depth >= element.depth {
            match self.step()? {
                Step::Text(more) => text += more,
                Step::Opened(child) => {
                    if child.name() == "Geometry" {
                        let [x, y] = self.attributes(&child, ["x", "y"])?;
                        look.attribute("x", &x.unwrap_or_default());
                        look.attribute("y", &y.unwrap_or_default());
                        look.flip();
                    }
                    let inner = self.content(&child, look)?;
                    if child.name() == "NodeLabel" {
                        look.attribute("name", inner.trim());
                    }
                }
                Step::Closed | Step::Nothing => {}
            }
        }
        Ok(text)
    }

    /// Visits the elements directly inside `parent`, and skips what `visit` leaves of each.
    fn each_child(
        &mut self,
        parent: &Element,
        mut visit: impl FnMut(&mut Self, &Element<'a>) -> Result<()>,
    ) -> Result<()> {
        while self.depth >= parent.depth
            && let Some(child) = self.child()?
        {
            visit(self, &child)?;
            while self.depth >= child.depth {
                self.step()?;
            }
        }
        Ok(())
    }

    /// The next element to open, or none if the current one closes first.
    fn child(&mut self) -> Result<Option<Element<'a>>> {
        loop {
            match self.step()? {
                Step::Opened(element) => return Ok(Some(element)),
                Step::Closed => return Ok(None),
                Step::Text(_) | Step::Nothing => {}
            }
        }
    }

    #[inline]
    fn step(&mut self) -> Result<Step<'a>> {
        let offset = self.reader.buffer_position() as usize;
        self.draft.offset = offset;
        let broken = |error: quick_xml::Error| self.draft.fault(broken_xml(error));
        Ok(match self.reader.read_event().map_err(broken)? {
            Event::Start(_) if self.depth == MAX_NESTING => return Err(self.draft.fault(TOO_DEEP)),
            Event::Start(tag) => {
                self.depth += 1;
                Step::Opened(Element { tag, depth: self.depth, offset })
            }
            Event::Empty(tag) => Step::Opened(Element { tag, depth: self.depth + 1, offset }),
            Event::End(_) => {
                self.depth -= 1;
                Step::Closed
            }
            Event::Text(text) => Step::Text(text.into_inner()),
            Event::CData(text) => Step::Text(text.into_inner()),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                Step::Text(html_escape::decode_html_entities(&reference).into_owned().into())
            }
            Event::Eof if self.depth == 0 => Step::Closed,
            Event::Eof => {
                return Err(self.draft.fault("the file ends before </graphml>; it is cut off"));
            }
            Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) => Step::Nothing,
        })
    }

    fn attributes<'e, const N: usize>(
        &self,
        element: &'e Element,
        names: [&str; N],
    ) -> Result<[Option<Cow<'e, str>>; N]> {
        let broken = |error: quick_xml::Error| self.draft.fault(broken_xml(error));
        let mut values = [const { None }; N];
        // The library's own check for repeats allocates for every element.
        for attribute in element.tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| broken(error.into()))?;
            if let Some(index) = names.iter().position(|name| *name == attribute.key.0) {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(broken)?;
                if values[index].replace(value).is_some() {
                    return Err(self.draft.fault(format!("{} is given twice", names[index])));
                }
            }
        }
        Ok(values)
    }
}

enum Step<'a> {
    Opened(Element<'a>),
    Closed,
    Text(Cow<'a, str>),
    Nothing,
}

/// The library's message may quote any amount of the file.
fn broken_xml(error: quick_xml::Error) -> String {
    let cause: String = error.to_string().chars().filter(|c| !c.is_control()).take(150).collect();
    format!("the XML is broken or cut off: {cause}")
}
