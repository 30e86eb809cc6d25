//! The text of each format.

use super::Export;
use crate::{Loaded, Options};
use jeton_core::network::Labels;
use std::borrow::Cow;
use std::io::{Error, Result, Write};
use unicode_normalization::char::is_combining_mark;

/// Enough of an edge list to show how it will be read.
const ROWS_READ_BACK: usize = 10_000;

/// Each name as the format spells it, worked out once.
fn spelt(names: &Labels, spell: impl Fn(&str) -> Result<Cow<str>>) -> Result<Labels> {
    names.iter().map(spell).collect()
}

fn unwritable(text: &str, format: &str) -> Error {
    Error::other(format!("{format} cannot hold the text {text:?}; write JSON instead"))
}

/// An integer that every tool reads back as the same text.
fn is_plain_integer(name: &str) -> bool {
    name.parse::<i64>().is_ok_and(|id| id.unsigned_abs() < 1 << 53 && id.to_string() == name)
}

pub(super) fn dot(export: &Export, names: &Labels, out: &mut dyn Write) -> Result<()> {
    let ids =
        spelt(
            names,
            |name| if is_plain_integer(name) { Ok(name.into()) } else { dot_string(name) },
        )?;
    writeln!(out, "graph {{")?;
    for (node, id) in ids.iter().enumerate() {
        write!(out, "  {id}")?;
        if let Some(label) = export.label(node, names) {
            let label = label.replace('\\', r"\\").replace('\n', r"\n").replace('&', "&amp;");
            write!(out, " [label={}]", dot_string(&label)?)?;
        }
        if let Some([x, y]) = export.place(node) {
            write!(out, r#" [pos="{x},{y}"]"#)?;
        }
        writeln!(out, ";")?;
    }
    // Graphviz adds multiples of `weight` in 32 bits, and fails when they overflow. It ignores
    // `Weight`, which Jeton reads as the same attribute.
    let weights = || export.each_link().filter_map(|(_, _, weight)| weight.map(f64::abs));
    let overflows = weights().any(|weight| weight > 1e3) && weights().sum::<f64>() > 1e7;
    let key = if overflows { "Weight" } else { "weight" };
    for (a, b, weight) in export.each_link() {
        write!(out, "  {} -- {}", ids.get(a), ids.get(b))?;
        weight.map_or(Ok(()), |weight| write!(out, " [{key}={weight}]"))?;
        writeln!(out, ";")?;
    }
    writeln!(out, "}}")
}

/// DOT has no way to write a NUL, or a lone backslash before a quote or a line end.
fn dot_string(text: &str) -> Result<Cow<'_, str>> {
    let unpaired = text.replace(r"\\", "");
    if unpaired.ends_with('\\')
        || ["\\\"", "\\\n", "\\\r", "\0"].iter().any(|pair| unpaired.contains(pair))
    {
        return Err(unwritable(text, "DOT"));
    }
    Ok(format!("\"{}\"", text.replace('"', "\\\"")).into())
}

pub(super) fn graphml(export: &Export, names: &Labels, out: &mut dyn Write) -> Result<()> {
    let ids = spelt(names, xml_text)?;
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
    let has_places = export.network.coordinates.is_some();
    for (is_used, name, domain, kind) in [
        (export.network.labels.is_some(), "label", "node", "string"),
        (has_places, "x", "node", "double"),
        (has_places, "y", "node", "double"),
        (export.is_weighted(), "weight", "edge", "double"),
    ] {
        if is_used {
            writeln!(
                out,
                r#"  <key id="{name}" for="{domain}" attr.name="{name}" attr.type="{kind}"/>"#
            )?;
        }
    }
    writeln!(out, r#"  <graph edgedefault="undirected">"#)?;
    for (node, id) in ids.iter().enumerate() {
        write!(out, r#"    <node id="{id}">"#)?;
        if let Some(label) = export.label(node, names) {
            write!(out, r#"<data key="label">{}</data>"#, xml_text(label)?)?;
        }
        if let Some([x, y]) = export.place(node) {
            write!(out, r#"<data key="x">{x}</data><data key="y">{y}</data>"#)?;
        }
        writeln!(out, "</node>")?;
    }
    for (a, b, weight) in export.each_link() {
        write!(out, r#"    <edge source="{}" target="{}""#, ids.get(a), ids.get(b))?;
        match weight {
            Some(weight) => writeln!(out, r#"><data key="weight">{weight}</data></edge>"#)?,
            None => writeln!(out, "/>")?,
        }
    }
    writeln!(out, "  </graph>\n</graphml>")
}

/// A reader would turn a bare tab or line end in an attribute into a space.
fn xml_text(text: &str) -> Result<Cow<'_, str>> {
    if text.contains(
        |c| matches!(c, '\0'..'\t' | '\x0b' | '\x0c' | '\x0e'..' ' | '\u{fffe}' | '\u{ffff}'),
    ) {
        return Err(unwritable(text, "GraphML"));
    }
    let text = quick_xml::escape::escape(text);
    Ok(text.replace('\t', "&#9;").replace('\n', "&#10;").replace('\r', "&#13;").into())
}

pub(super) fn json(export: &Export, names: &Labels, out: &mut dyn Write) -> Result<()> {
    let are_numbers = names.iter().all(is_plain_integer);
    let ids = spelt(names, |name| {
        Ok(if are_numbers { name.into() } else { serde_json::to_string(name)?.into() })
    })?;
    let comma = |place: usize| if place == 0 { "" } else { "," };
    write!(out, r#"{{"directed": false, "multigraph": false, "graph": {{}}, "nodes": ["#)?;
    for (node, id) in ids.iter().enumerate() {
        write!(out, "{}\n  {{\"id\": {id}", comma(node))?;
        if let Some(label) = export.label(node, names) {
            write!(out, r#", "label": {}"#, serde_json::to_string(label)?)?;
        }
        if let Some([x, y]) = export.place(node) {
            write!(out, r#", "x": {x}, "y": {y}"#)?;
        }
        write!(out, "}}")?;
    }
    // networkx looks for `links` up to version 3.5, and for `edges` from then on.
    for key in ["links", "edges"] {
        write!(out, "\n], \"{key}\": [")?;
        for (place, (a, b, weight)) in export.each_link().enumerate() {
            write!(
                out,
                "{}\n  {{\"source\": {}, \"target\": {}",
                comma(place),
                ids.get(a),
                ids.get(b)
            )?;
            weight.map_or(Ok(()), |weight| write!(out, r#", "weight": {weight}"#))?;
            write!(out, "}}")?;
        }
    }
    writeln!(out, "\n]}}")
}

/// A node without links is written as a loop, which reading drops while it keeps the node.
pub(super) fn edge_list(export: &Export, names: &Labels, out: &mut dyn Write) -> Result<()> {
    let is_bare = |c: char| c.is_alphanumeric() || is_combining_mark(c) || "_-.:/@+'".contains(c);
    let ids = spelt(names, |name| match name {
        _ if name.is_empty() || name.contains('\0') => Err(unwritable(name, "an edge list")),
        _ if name.chars().all(is_bare) => Ok(name.into()),
        _ => Ok(format!("\"{}\"", name.replace('"', "\"\"")).into()),
    })?;
    let mut is_linked = vec![false; names.len()];
    export.each_link().for_each(|(a, b, _)| (is_linked[a], is_linked[b]) = (true, true));
    let lone = (0..names.len()).filter(|&node| !is_linked[node]);
    let loops = lone.map(|node| (node, node, export.is_weighted().then_some(0.0)));
    let rows = || export.each_link().chain(loops.clone());
    let write_row = |out: &mut dyn Write, (a, b, weight): (usize, usize, Option<f64>)| {
        write!(out, "{} {}", ids.get(a), ids.get(b))?;
        weight.map_or(Ok(()), |weight| write!(out, " {weight}"))?;
        writeln!(out)
    };
    // igraph takes no comment, so the columns are named only if Jeton would misread the rows.
    let (mut start, mut links) = (Vec::new(), 0);
    for row in rows().take(ROWS_READ_BACK) {
        links += u64::from(row.0 != row.1);
        write_row(&mut start, row)?;
    }
    let is_same = |read: Loaded| {
        let is_plain =
            read.notes.iter().all(|note| note.contains("self-loop") || note.contains("two nodes"));
        is_plain && read.network.links() == links && read.weights_refused.is_none()
    };
    let has_separators = ids.iter().any(|id| id.starts_with('"'));
    if has_separators || !crate::read(&start[..], "", &Options::default()).is_ok_and(is_same) {
        writeln!(out, "# source target{}", if export.is_weighted() { " weight" } else { "" })?;
    }
    rows().try_for_each(|row| write_row(out, row))
}
