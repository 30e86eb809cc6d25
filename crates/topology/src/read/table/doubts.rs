//! Signs that a well-formed table is not the list of links that it seems.

use super::layout::{Layout, preview};
use super::rows::{Row, Rows};
use crate::read::draft::Draft;
use crate::read::{digits, fault_at, filled_lines, foreign, line_of, number};
use jeton_core::{Result, refuse};

/// Other ways to type a network, whose punctuation would end up in the names.
pub(super) fn refuse_other_notations(draft: &mut Draft, layout: &Layout) -> Result<()> {
    let rows = preview(&draft.text[layout.start..], layout.separator);
    let Some((offset, _)) = rows.first() else { return Ok(()) };
    let all = |holds: fn(&Row) -> bool| rows.iter().all(|(_, row)| row.len() > 1 && holds(row));
    let column_has = |column: usize, name: &str| rows.iter().any(|(_, row)| row[column] == name);
    // A middle column that never names a node, between two that share their names.
    let has_relations = || {
        all(|row| row.len() > 2 && number(&row[2]).is_none())
            && rows.iter().any(|(_, row)| column_has(0, &row[2]))
            && !rows.iter().any(|(_, row)| column_has(0, &row[1]) || column_has(2, &row[1]))
    };
    let counts_first = |(_, first): &(usize, Row)| {
        matches!(&first[..], [nodes, links] if digits(nodes).and(digits(links)).is_some())
            && digits(&first[1])
                == Some(filled_lines(&draft.text[layout.start + offset..]).count() as u64 - 1)
    };
    let cause = if all(|row| row.len() > 2 && row[1].chars().all(|sign| "-<=>→".contains(sign))) {
        "a link is two names with no dash or arrow between them"
    } else if all(|row| row.len() > 2 && (row[1] == "pp" || row[1] == "pd")) || has_relations() {
        return Err(foreign::unsupported(foreign::SIF));
    } else if rows.len() > 1 && rows[1].1.len() > 2 && counts_first(&rows[0]) {
        "this line counts the nodes and links, which an edge list does not; delete it"
    } else if all(|row| row[0].ends_with(':')) {
        "this is an adjacency list, which Jeton does not read; put one link on each line"
    } else if all(|row| row[0].starts_with(['(', '[']) && !row[0].ends_with([')', ']'])) {
        "a link is two names with no brackets around them"
    } else if rows.len() > 1
        && all(|row| matches!(&row[..], [e, a, _] if e == "e" && digits(a).is_some()))
    {
        "these are DIMACS links, but the line `p edge NODES LINKS` is missing"
    } else {
        return Ok(());
    };
    draft.offset = layout.start + offset;
    Err(draft.fault(cause))
}

/// An edge list that is cut between two lines shows it only if a comment counts its links.
pub(super) fn note_promised_links(draft: &mut Draft, count: u64) {
    let comments = filled_lines(draft.text).take_while(|line| line.starts_with('#'));
    let promised = comments.filter_map(|line| digits(line.split_once("Edges:")?.1.trim())).next();
    if let Some(promised) = promised.filter(|&promised| promised > count) {
        draft.notes.push(format!(
            "a comment counts {promised} links, but the file lists {count}; is it cut off?"
        ));
    }
}

/// Looks for signs that a table without a header is not just links.
pub(super) fn check_first_rows(draft: &mut Draft, layout: &Layout, count: u64) -> Result<()> {
    let (mut rows, mut first) = (Rows::new(draft.text, layout.start, layout.separator), Row::new());
    let Some(offset) = rows.next(&mut first)? else { return Ok(()) };
    if count == first.len() as u64 && count > 2 {
        let mut square = vec![first.clone(); first.len()];
        square[1..].iter_mut().try_for_each(|row| rows.next(row).map(drop))?;
        let mirrors = |i: usize| (0..i).all(|j| square[i][j] == square[j][i]);
        if (0..square.len()).all(|i| number(&square[i][i]) == Some(0.0) && mirrors(i)) {
            refuse!("this is an adjacency matrix, which Jeton does not read; list the links");
        }
    }
    let line = line_of(draft.text, offset);
    let nodes = draft.names.count() as u64;
    let counts_nodes =
        digits(&first[0]).is_some_and(|claimed| (claimed..=claimed + 2).contains(&nodes));
    let is_apart = || draft.links.iter().skip(1).all(|(link, _)| link.ends().0 > 1);
    let counts_links = digits(&first[1]) == Some(count - 1);
    let named_below = || {
        let ends = draft.links.iter().skip(1).flat_map(|(link, _)| <[u32; 2]>::from(link.ends()));
        ends.collect::<foldhash::HashSet<u32>>().len() as u64
    };
    if counts_links && count > 2 && first.len() == 2 && digits(&first[0]) == Some(named_below()) {
        let cause = "this may be a link, or count the nodes and links; delete it if it counts them, or else put `# source target` above it";
        return Err(fault_at(draft.text, offset, cause));
    } else if counts_nodes && counts_links {
        draft.notes.push(format!(
            "read line {line} as a link; delete it if it counts the nodes and links"
        ));
    } else if count > 2 && first.iter().all(|cell| number(cell).is_none()) && is_apart() {
        draft.notes.push(format!(
            "read line {line} as a link; if it is a header, name its columns source and target"
        ));
    }
    Ok(())
}
