//! Edge lists and CSV: one link a row, as two names and perhaps more columns.

mod decimals;
mod doubts;
mod layout;
mod rows;

pub(super) use rows::Rows;

use super::draft::Draft;
use super::weights::Weight;
use super::{digits, number, quoted};
use decimals::{Points, with_point};
use jeton_core::Result;
use layout::{HeaderSource, Layout};
use rows::{BLANKS, Row};

/// What the columns after the ends are called when no header says. KONECT and SNAP put a time
/// after the weight; more numbers than that are an adjacency list or matrix.
const UNNAMED: [&str; 2] = ["weight", "column4"];

/// Only a table that names its columns in a comment is known for one by its content.
pub(super) fn recognises(text: &str) -> bool {
    Layout::commented(text, BLANKS).is_some()
}

pub(super) fn read(draft: &mut Draft, extension: &str) -> Result<()> {
    let layout = Layout::of(draft.text, extension)?;
    read_rows(draft, &layout, false)?;
    if let Some(header) =
        layout.header.as_ref().filter(|_| layout.header_source == HeaderSource::Guess)
        && layout.ends.iter().any(|&end| draft.names.find(&header[end]).is_some())
    {
        draft.restart();
        read_rows(draft, &Layout::plain(layout.separator), false)?;
    }
    Ok(())
}

fn read_rows(draft: &mut Draft, layout: &Layout, group_thousands: bool) -> Result<()> {
    if layout.header.is_none() {
        doubts::refuse_other_notations(draft, layout)?;
    }
    let (mut rows, mut row) = (Rows::new(draft.text, layout.start, layout.separator), Row::new());
    let (mut width, mut count) = (layout.header.as_ref().map(Vec::len), 0);
    let names: Vec<(usize, &str)> = match &layout.header {
        Some(header) => header
            .iter()
            .map(|name| &**name)
            .enumerate()
            .filter(|(column, _)| !layout.ends.contains(column))
            .collect(),
        None => (2..).zip(UNNAMED).collect(),
    };
    draft.links_create_nodes = true;
    let mut batch = Vec::new();
    let mut points = Points::default();
    let has_decimal_commas = layout.separator != b',';
    while let Some(offset) = rows.next(&mut row)? {
        draft.offset = offset;
        // Joined files repeat their header.
        if layout.header_source != HeaderSource::NoRow && layout.header.as_ref() == Some(&row) {
            continue;
        }
        check_width(draft, layout, &mut row, &mut width)?;
        let mut weight = Weight::default();
        for &(column, name) in names.iter().take_while(|(column, _)| *column < row.len()) {
            let cell = &*row[column];
            if has_decimal_commas && draft.weighing.wants(name) && !cell.starts_with('{') {
                points.see(cell, offset);
            }
            if digits(cell).is_some() {
                draft.link_attribute(&mut weight, name, cell);
            } else if layout.header.is_none() && cell.starts_with('{') {
                python_attributes(draft, &mut weight, cell)?;
            } else {
                let cell = if has_decimal_commas {
                    with_point(cell, group_thousands)
                } else {
                    cell.into()
                };
                if layout.header.is_none() && layout.separator == BLANKS && number(&cell).is_none()
                {
                    let cell = quoted(&cell);
                    return Err(draft.fault(format!("expected a weight after two names, but found {cell}; put a name with spaces in quotes")));
                }
                draft.link_attribute(&mut weight, name, &cell);
            }
        }
        draft.link_named(&row[layout.ends[0]], &row[layout.ends[1]], weight);
        count += 1;
        // Rows of plain numbers that follow mean the same as this one.
        let is_plain = layout.ends == [0, 1] && width == Some(row.len()) && row.len() <= 3;
        if is_plain && row.iter().all(|cell| digits(cell).is_some()) {
            while rows.numbers(b"", row.len(), |_| true, &mut batch) {
                draft.look_up();
                let ends = batch.iter().flat_map(|&[a, b, _]| [a, b]);
                ends.for_each(|end| draft.names.prefetch_number(end as usize));
                for &[a, b, value] in &batch {
                    let (a, b) = (draft.names.numbered(a), draft.names.numbered(b));
                    draft.link(a, b, weight.with(value));
                }
                count += batch.len() as u64;
            }
        }
    }
    draft.look_up();
    if points.group_thousands() && !group_thousands {
        draft.restart();
        return read_rows(draft, layout, true);
    } else if let Some((offset, weight)) = points.ambiguity(layout.separator) {
        draft.weighing.refuse(offset, weight);
    }
    draft.notes.extend(layout.note.clone());
    doubts::note_promised_links(draft, count);
    if layout.header.is_none() { doubts::check_first_rows(draft, layout, count) } else { Ok(()) }
}

/// Rows of different widths are an adjacency list, a name with a separator in it, or a cut.
#[inline]
fn check_width(
    draft: &Draft,
    layout: &Layout,
    row: &mut Row,
    width: &mut Option<usize>,
) -> Result<()> {
    let needed = layout.ends[0].max(layout.ends[1]) + 1;
    while row.len() > width.unwrap_or(needed) && row.last().is_some_and(|cell| cell.is_empty()) {
        row.pop();
    }
    let (found, expected) = (row.len(), *width.get_or_insert(row.len()));
    // A header makes plain which cells a short row lacks.
    let may_be_short = layout.header.is_some() && layout.separator != BLANKS;
    let cause = if found < needed || layout.ends.iter().any(|&end| row[end].is_empty()) {
        format!("a link needs two ends, but this row is {}", quoted(&row.join(" ")))
    } else if found > expected || (found < expected && !may_be_short) {
        format!(
            "this row has {found} fields, but the first has {expected}; each row must be one link, with quotes around a name that holds a separator"
        )
    } else if layout.header.is_none() && found > 2 + UNNAMED.len() {
        format!(
            "a row of {found} fields needs a header that names source and target; Jeton reads no adjacency list or matrix"
        )
    } else {
        return Ok(());
    };
    Err(draft.fault(cause))
}

/// networkx writes a link's attributes as Python prints them: `{'weight': 2, 'name': 'a, b'}`.
fn python_attributes(draft: &mut Draft, weight: &mut Weight, dictionary: &str) -> Result<()> {
    let unquoted = |text| str::trim(text).trim_matches(['\'', '"']);
    let (mut depth, mut quote, mut escaped) = (0, None, false);
    let (mut start, mut name) = (1, "");
    for (place, byte) in dictionary.bytes().enumerate() {
        match (byte, quote) {
            _ if std::mem::take(&mut escaped) => {}
            (b'\\', Some(_)) => escaped = true,
            (_, Some(open)) => quote = Some(open).filter(|&open| open != byte),
            (b'\'' | b'"', _) => quote = Some(byte),
            (b':', _) if depth == 1 => {
                (name, start) = (unquoted(&dictionary[start..place]), place + 1)
            }
            (b',' | b'}', _) if depth == 1 => {
                let value = unquoted(&dictionary[start..place]);
                // NumPy 2 prints a number as `np.float64(2.5)`.
                let wrapped = value.strip_prefix("np.").and_then(|call| call.split_once('('));
                let value = wrapped.map_or(value, |(_, inner)| inner.trim_end_matches(')'));
                draft.link_attribute(weight, name, value);
                start = place + 1;
                if byte == b'}' {
                    return Ok(());
                }
            }
            (b'{' | b'[' | b'(', _) => depth += 1,
            (b'}' | b']' | b')', _) => depth -= 1,
            _ => {}
        }
    }
    Err(draft.fault("the attributes in braces are never closed"))
}
