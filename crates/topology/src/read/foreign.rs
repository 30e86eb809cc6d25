//! Formats that Jeton does not read, recognised so that none passes for an edge list.

use super::{digits, filled_lines};
use jeton_core::Error;
use std::hash::BuildHasher;

pub(super) const SIF: &str = "Cytoscape SIF";

/// Each format, the extensions that only it uses, and how one of its first lines starts.
const FORMATS: [(&str, &[&str], &[&str]); 14] = [
    ("Matrix Market", &["mtx"], &["%%matrixmarket", "%matrixmarket"]),
    ("Pajek", &["paj", "pajek"], &["*vertices", "*network", "*edges", "*arcs"]),
    ("SteinLib", &["stp"], &["33d32945 stp", "section graph", "section comment"]),
    ("METIS", &["metis"], &[]),
    ("UCINET DL", &["dl"], &["dl n=", "dl n ="]),
    ("LEDA", &[], &["leda.graph"]),
    ("GUESS GDF", &["gdf"], &["nodedef>"]),
    ("Tulip", &["tlp"], &["(tlp "]),
    ("SNDlib native", &[], &["?sndlib"]),
    ("Trivial Graph", &["tgf"], &[]),
    ("BRITE", &["brite"], &["topology: ("]),
    (SIF, &["sif"], &[]),
    ("LGL", &["lgl"], &[]),
    ("adjacency list", &["adjlist", "adj"], &[]),
];

pub(super) fn refusal(text: &str, extension: &str) -> Option<Error> {
    let start = |line: &str| line.chars().take(20).collect::<String>().to_lowercase();
    let starts: Vec<String> = filled_lines(text).take(50).map(start).collect();
    let has = |mark: &&str| starts.iter().any(|line| line.starts_with(mark));
    if has(&"```") {
        return Some(Error(
            "the text is inside a Markdown code fence; remove the ``` lines".into(),
        ));
    }
    let by_content = FORMATS.iter().find(|(_, _, marks)| marks.iter().any(has));
    let by_name = || FORMATS.iter().find(|(_, extensions, _)| extensions.contains(&extension));
    let format = by_content.or_else(by_name).map(|format| format.0);
    let format = format.or_else(|| is_trivial_graph(text).then_some("Trivial Graph"));
    format.or_else(|| is_metis(text, extension).map(|()| "METIS")).map(unsupported)
}

pub(super) fn unsupported(format: &str) -> Error {
    Error(format!(
        "this is the {format} format, which Jeton does not read; convert it to GML, GraphML, DOT, \
         JSON, CSV, DIMACS or an edge list"
    ))
}

/// Lines of a node's number and its label, then `#` alone, then the links.
fn is_trivial_graph(text: &str) -> bool {
    let is_node = |(line, node): &(&str, u64)| {
        line.split_once(' ').is_some_and(|(id, label)| {
            digits(id) == Some(*node) && !label.starts_with(|c: char| c.is_ascii_digit())
        })
    };
    matches!(filled_lines(text).zip(1..).find(|line| !is_node(line)), Some(("#", 2..)))
}

/// METIS has no signature, and a ring in METIS is also a well-formed edge list. So the whole file
/// is checked: a header `NODES LINKS [FLAGS [COUNT]]`, then each node's neighbours on a line, with
/// every link listed from both ends.
fn is_metis(text: &str, extension: &str) -> Option<()> {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let mut lines = text.split(line_end).map(str::trim).filter(|line| !line.starts_with('%'));
    let header = lines.find(|line| !line.is_empty())?.split_whitespace().take(5).map(digits);
    let (nodes, links, flags, node_weights) = match header.collect::<Option<Vec<u64>>>()?[..] {
        [nodes, links] => (nodes, links, 0, 1),
        [nodes, links, flags] => (nodes, links, flags, 1),
        [nodes, links, flags, count] => (nodes, links, flags, count),
        _ => return None,
    };
    if links == 0 || ![0, 1, 10, 11, 100, 101, 110, 111].contains(&flags) {
        return None;
    }
    let leading = flags / 100 + flags / 10 % 10 * node_weights;
    let hasher = foldhash::fast::FixedState::default();
    let (mut ends, mut unmatched, mut widths) = (0, 0, foldhash::HashSet::default());
    for (node, line) in (1..).zip(lines) {
        let words = line.split_whitespace().skip(leading as usize);
        let ends_before = ends;
        for word in words.step_by(1 + flags as usize % 10) {
            let fits =
                |&other: &u64| node <= nodes && other != node && (1..=nodes).contains(&other);
            let other = digits(word).filter(fits)?;
            unmatched ^= hasher.hash_one((node.min(other), node.max(other)));
            ends += 1;
        }
        widths.extend(Some(ends - ends_before).filter(|&width| width > 0));
        if ends > 2 * links {
            return None;
        }
    }
    let is_damaged = extension == "graph" && widths.len() > 1;
    (is_damaged || (ends == 2 * links && unmatched == 0)).then_some(())
}
