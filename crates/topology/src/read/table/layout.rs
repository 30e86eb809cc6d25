//! Works out from a table's first rows how it is laid out: separator, title, header and columns.

use super::rows::{BLANKS, Row, Rows};
use crate::read::{digits, fault_at, filled_lines, line_of, number, quoted};
use jeton_core::Result;

/// Rows looked at. A title or an export's details take fewer.
const PREVIEW: usize = 30;
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];

/// Names of the two end columns, in lower case and without punctuation.
const END_COLUMNS: [(&str, &str); 17] = [
    ("source", "target"),
    ("sourceid", "targetid"),
    ("sourcenode", "targetnode"),
    ("source", "destination"),
    ("source", "dest"),
    ("source", "cible"),
    ("src", "dst"),
    ("src", "dest"),
    ("origin", "destination"),
    ("from", "to"),
    ("fromid", "toid"),
    ("fromnode", "tonode"),
    ("fromnodeid", "tonodeid"),
    ("startid", "endid"),
    ("startnode", "endnode"),
    ("sourcename", "targetname"),
    ("srcid", "dstid"),
];
/// These could as well be the names of two nodes.
const LIKELY_END_COLUMNS: [(&str, &str); 5] =
    [("node1", "node2"), ("nodea", "nodeb"), ("id1", "id2"), ("u", "v"), ("start", "end")];
/// Under a header with one of these, or that starts with a row name, the first two columns are
/// not a link's ends: an end is missing, or the table lists nodes.
const LONE_COLUMNS: [&str; 6] = ["source", "target", "from", "to", "lat", "latitude"];
const ROW_NAMES: [&str; 5] = ["", "id", "index", "name", "label"];

#[derive(PartialEq)]
pub(super) enum HeaderSource {
    /// There is none, or it stands in a comment, so every row is a link.
    NoRow,
    KnownNames,
    /// It is only a link after all if its cells turn out to name nodes.
    Guess,
}

pub(super) struct Layout<'a> {
    pub separator: u8,
    /// Where the first link is, and the header if there is one.
    pub start: usize,
    pub header: Option<Row<'a>>,
    pub header_source: HeaderSource,
    pub ends: [usize; 2],
    pub note: Option<String>,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, extension: &str) -> Result<Self> {
        let separator = separator(text, extension);
        let mut separators = [separator].into_iter().chain(DELIMITERS).chain([BLANKS]);
        let commented = Self::commented(text, separator).or_else(|| Self::commented(text, BLANKS));
        match commented.or_else(|| separators.find_map(|separator| Self::named(text, separator))) {
            Some(layout) => Ok(layout),
            None => Self::guessed(text, separator),
        }
    }

    /// Links from the first row on.
    pub fn plain(separator: u8) -> Self {
        Self {
            separator,
            start: 0,
            header: None,
            header_source: HeaderSource::NoRow,
            ends: [0, 1],
            note: None,
        }
    }

    /// A comment such as `# source target km` names the columns.
    pub fn commented(text: &'a str, separator: u8) -> Option<Self> {
        let comments =
            filled_lines(text).take(PREVIEW).take_while(|line| line.starts_with(['#', '%']));
        let line = comments.last()?.trim_start_matches(['#', '%']);
        let (_, header) = preview(line, separator).pop()?;
        let ends =
            end_columns(&header, &END_COLUMNS).or(end_columns(&header, &LIKELY_END_COLUMNS))?;
        let after = line.as_ptr().addr() - text.as_ptr().addr() + line.len();
        let (_, first) = preview(&text[after..], separator).into_iter().next()?;
        let fits = ends == [0, 1] && first.len() == header.len();
        fits.then(|| Self { start: after, header: Some(header), ..Self::plain(separator) })
    }

    /// A header with the usual names for the ends, perhaps below a title.
    fn named(text: &'a str, separator: u8) -> Option<Self> {
        let rows = preview(text, separator);
        let is_header = |(place, (_, row)): (usize, &(usize, Row))| {
            let ends = end_columns(row, &END_COLUMNS).filter(|_| !has_number(row))?;
            // Among words, "from" and "to" also occur in titles and as the names of nodes.
            let is_as_wide = |(_, other): &(usize, Row)| other.len() == row.len();
            let stands_out =
                rows.get(place + 1).is_none_or(is_as_wide) && !rows[..place].iter().any(is_as_wide);
            (separator != BLANKS || stands_out).then_some((place, ends))
        };
        let (place, ends) = rows.iter().enumerate().find_map(is_header)?;
        let (start, header) = rows[place].clone();
        let note = (place > 0)
            .then(|| format!("skipped what is above the header on line {}", line_of(text, start)));
        Some(Self {
            separator,
            start,
            header: Some(header),
            header_source: HeaderSource::KnownNames,
            ends,
            note,
        })
    }

    /// Rows of text above rows of numbers are a title or a header.
    fn guessed(text: &'a str, separator: u8) -> Result<Self> {
        let rows = preview(text, separator);
        let Some((_, last)) = rows.last() else { return Ok(Self::plain(separator)) };
        let numeric_columns = |row: &Row| Vec::from_iter(row.iter().map(|cell| is_numeric(cell)));
        let is_link = |row: &Row| numeric_columns(row) == numeric_columns(last);
        let first = rows.iter().rposition(|(_, row)| !is_link(row)).map_or(0, |above| above + 1);
        let is_prose = |(_, row): &(usize, Row)| row.len() != last.len() || !has_number(row);
        let is_link_like = |(_, row): &(usize, Row)| row.iter().take(2).all(|it| is_numeric(it));
        let is_heading = |row: &(usize, Row)| is_prose(row) && !is_link_like(row);
        let ends_are_numbers =
            last.len() >= 2 && last[..2].iter().all(|cell| digits(cell).is_some());
        let likely_ends =
            end_columns(&rows[0].1, &LIKELY_END_COLUMNS).filter(|_| !has_number(&rows[0].1));
        let above = match likely_ends {
            Some(_) if rows.len() > 1 => &rows[..1],
            _ if has_number(last) && rows[..first].iter().all(is_heading) => &rows[..first],
            _ => &[],
        };
        let Some((start, header)) = above.last().cloned() else {
            return Ok(Self::plain(separator));
        };
        let is_title = header.len() != last.len();
        // Above named nodes, a row of another width may be a link with a space or a gap in it.
        let is_set_apart = |(start, row): &(usize, Row)| {
            row.len() == 1 || line_of(text, rows[above.len()].0) > line_of(text, *start) + 1
        };
        let links_may_hide = if is_title {
            !above.iter().all(is_set_apart)
        } else {
            above.len() > 1
                && above[..above.len() - 1].iter().any(|(_, row)| row.len() == last.len())
        };
        if links_may_hide && !(is_title && ends_are_numbers) {
            return Ok(Self::plain(separator));
        }
        let line = line_of(text, start);
        if is_title {
            let note = Some(format!("took the text down to line {line} for a title"));
            return Ok(Self { start: rows[above.len()].0, note, ..Self::plain(separator) });
        }
        let is_lone_end = |cell: &str| LONE_COLUMNS.contains(&&*plain(cell));
        let is_row_name = ROW_NAMES.contains(&&*plain(&header[0]));
        if likely_ends.is_none()
            && (header.len() < 2 || is_row_name || header.iter().any(|cell| is_lone_end(cell)))
        {
            let cause = "cannot tell which columns are a link's ends; name them source and target";
            return Err(fault_at(text, start, cause));
        }
        let ends = likely_ends.unwrap_or([0, 1]);
        let [a, b] = ends.map(|end| quoted(&header[end]));
        let note = Some(format!("took line {line} for a header, with the ends in {a} and {b}"));
        Ok(Self {
            separator,
            start,
            header: Some(header),
            header_source: HeaderSource::Guess,
            ends,
            note,
        })
    }
}

/// The first rows, each with its offset.
pub(super) fn preview(text: &str, separator: u8) -> Vec<(usize, Row<'_>)> {
    let mut rows = Rows::new(text, 0, separator);
    let mut next = || {
        let mut row = Row::new();
        Some((rows.next(&mut row).ok()??, row))
    };
    std::iter::from_fn(&mut next).take(PREVIEW).collect()
}

fn plain(cell: &str) -> String {
    cell.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn end_columns(row: &Row, known: &[(&str, &str)]) -> Option<[usize; 2]> {
    let cells: Vec<String> = row.iter().map(|cell| plain(cell)).collect();
    let column = |name: &str| cells.iter().position(|cell| cell == name);
    known.iter().find_map(|(a, b)| Some([column(a)?, column(b)?]))
}

fn is_numeric(cell: &str) -> bool {
    number(&cell.replacen(',', ".", 1)).is_some()
}

fn has_number(row: &Row) -> bool {
    row.iter().any(|cell| is_numeric(cell))
}

/// The first delimiter that splits most rows, unless blanks explain the rows better.
fn separator(text: &str, extension: &str) -> u8 {
    let words = preview(text, BLANKS);
    let splits = |&delimiter: &u8| {
        let rows = preview(text, delimiter);
        let is_split =
            |(_, row): &&(usize, Row)| row.iter().filter(|cell| !cell.is_empty()).count() > 1;
        let blanks_explain = |(_, row): &(usize, Row)| {
            let within =
                |word: &str| word.trim_matches(delimiter as char).contains(delimiter as char);
            let is_clear = |word: &str| !word.contains(delimiter as char);
            // As in `0,0 0,1`, in `a b 2,5` and in networkx's `a b {'x': 1, 'y': 2}`.
            let is_value = |word: &str| is_numeric(word) || word.starts_with('{');
            matches!(&row[..], [a, b, rest @ ..] if (within(a) && within(b))
                || (is_clear(a) && is_clear(b) && rest.iter().all(|word| is_value(word))))
        };
        let is_named_so = matches!(extension, "csv" | "tsv");
        let are_words = !words.is_empty() && words.iter().all(blanks_explain);
        2 * rows.iter().filter(is_split).count() > rows.len() && (is_named_so || !are_words)
    };
    DELIMITERS.into_iter().find(splits).unwrap_or(BLANKS)
}
