//! Network files. Each format's reader tells a [`Draft`] what it finds, and the draft applies the
//! one reading convention.

mod dimacs;
mod dot;
mod draft;
mod foreign;
mod gml;
mod graphml;
mod input;
mod json;
mod names;
mod table;
mod weights;
mod words;

pub(crate) use names::integer_ids;

use crate::{Loaded, Options};
use draft::Draft;
use jeton_core::{Error, Result, refuse};
use std::io::Read;
use words::{digits, fault_at, filled_lines, line_of, number, quoted};

/// Far deeper than any tool nests lists, subgraphs or elements.
const MAX_NESTING: usize = 100;
const TOO_DEEP: &str = "this is nested more than 100 deep";

/// Reads a network, perhaps gzipped, from a file or from bytes in memory. The content decides the
/// format; `name` appears in messages, and its extension decides when the content does not.
///
/// ```
/// let text = "graph { a -- b -- c }";
/// let loaded = jeton_topology::read(text.as_bytes(), "upload", &Default::default())?;
/// assert_eq!(loaded.network.links(), 2);
/// # Ok::<(), jeton_core::Error>(())
/// ```
pub fn read(source: impl Read, name: &str, options: &Options) -> Result<Loaded> {
    let named = |error: Error| Error(format!("{name}: {error}"));
    let bytes = input::unpacked(source).map_err(named)?;
    let declared = graphml::declared_encoding(&bytes);
    let (text, guessed) = jeton_core::text::decode(&bytes, declared.as_deref()).map_err(named)?;
    let text = json::with_infinities_quoted(text);
    let mut draft = Draft::new(&text, options);
    parse(&mut draft, &extension(name)).map_err(named)?;
    let build = draft.finish().map_err(named)?;
    drop(text);
    drop(bytes);
    let mut loaded = build();
    loaded.weights_refused = loaded.weights_refused.map(named);
    loaded
        .notes
        .extend(guessed.map(|name| format!("the text is not UTF-8, and was read as {name}")));
    if options.largest_component {
        loaded.keep_largest_component();
    }
    Ok(loaded)
}

/// In lower case, and without a final `.gz`.
pub(crate) fn extension(name: &str) -> String {
    let name = name.to_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, last)| last).to_owned()
}

fn parse(draft: &mut Draft, extension: &str) -> Result<()> {
    let text = draft.text;
    let starts_line = |&(at, _): &(usize, &str)| at == 0 || text[..at].ends_with('\n');
    if text.trim_start().is_empty() {
        refuse!("the file is empty");
    } else if let Some(offset) = text.find('\0') {
        let cause = "a NUL byte, which no text holds; if this is UTF-16, save it as UTF-8";
        return Err(fault_at(text, offset, cause));
    } else if let Some((offset, _)) = text.match_indices('\u{feff}').find(starts_line) {
        let cause = "a byte-order mark, as if a second file started here; delete it";
        return Err(fault_at(text, offset, cause));
    }
    match extension {
        _ if graphml::recognises(text) => graphml::read(draft),
        _ if json::recognises(text) => json::read(draft),
        _ if dot::recognises(text) => dot::read(draft),
        _ if gml::recognises(text) => gml::read(draft),
        _ if table::recognises(text) => table::read(draft, extension),
        _ if dimacs::recognises(text) => dimacs::read(draft),
        _ if let Some(refusal) = foreign::refusal(text, extension) => Err(refusal),
        "graphml" | "xml" => graphml::read(draft),
        "json" => json::read(draft),
        "dot" | "gv" => dot::read(draft),
        "gml" => gml::read(draft),
        "gr" | "col" | "clq" | "dimacs" => dimacs::read(draft),
        _ => table::read(draft, extension),
    }
}
