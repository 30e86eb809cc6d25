//! The DIMACS challenge formats: a line `p KIND NODES LINKS`, then a line for each link between
//! nodes numbered from 1. The PACE challenges' variant leaves out the letter of a link's line.

use super::draft::Draft;
use super::table::Rows;
use super::weights::Weight;
use super::{digits, filled_lines, quoted};
use jeton_core::Result;
use std::borrow::Cow;

/// Nodes that a header may claim beyond one for each byte of the file.
const MAX_UNMENTIONED_NODES: u64 = 1_000_000;

pub(super) fn recognises(text: &str) -> bool {
    let first = filled_lines(text).find(|line| !line.starts_with(['c', 'C', '#', '%']));
    let words: Vec<&str> = first.unwrap_or_default().split_whitespace().take(5).collect();
    let is_count = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    matches!(words[..], ["p" | "P", _, nodes, links] if is_count(nodes) && is_count(links))
}

struct Problem {
    nodes: u64,
    links: u64,
    /// The names of the numbers after a link's ends.
    columns: &'static [&'static str],
}

pub(super) fn read(draft: &mut Draft) -> Result<()> {
    let (mut rows, mut row) = (Rows::unquoted(draft.text), Vec::new());
    let (mut problem, mut listed, mut batch) = (None, 0, Vec::new());
    while let Some(offset) = rows.next(&mut row)? {
        draft.offset = offset;
        let link = match (row[0].as_bytes(), &problem) {
            ([b'c' | b'C', ..], _) => continue,
            (b"p" | b"P", None) => {
                problem = Some(read_problem(draft, &row)?);
                continue;
            }
            (_, None) => return Err(draft.fault("expected DIMACS's line `p KIND NODES LINKS`")),
            (b"e" | b"a" | b"E" | b"A", _) => &row[1..],
            ([b'0'..=b'9', ..], _) => &row[..],
            // Supplies, terminals and the parameters of geometric graphs.
            (b"n" | b"d" | b"v" | b"x" | b"N" | b"D" | b"V" | b"X", _) => continue,
            _ => return Err(draft.fault(format!("no DIMACS link starts with {}", quoted(&row[0])))),
        };
        let problem = problem.as_ref().expect("links follow the problem");
        let weight = read_link(draft, problem, link)?;
        listed += 1;
        // Rows of plain numbers that follow mean the same as this one.
        let prefix = &draft.text.as_bytes()[offset..][..2 * (row.len() - link.len())];
        let is_node = |node: u32| (1..=problem.nodes).contains(&node.into());
        while link.len() <= 3 && rows.numbers(prefix, link.len(), is_node, &mut batch) {
            batch.iter().for_each(|&[a, b, value]| draft.link(a - 1, b - 1, weight.with(value)));
            listed += batch.len() as u64;
        }
    }
    let Some(Problem { links, .. }) = problem else {
        return Err(draft.fault("the file ends before DIMACS's line `p KIND NODES LINKS`"));
    };
    let mismatch = format!("the p line promises {links} links, but the file lists {listed}");
    // Published files differ on whether a link counts once or once in each direction.
    if links != listed && (links == 2 * listed || listed == 2 * links) {
        draft.notes.push(mismatch);
    } else if links != listed {
        let verdict = if listed < links { "; it is cut off" } else { "" };
        return Err(draft.fault(mismatch + verdict));
    }
    Ok(())
}

fn read_problem(draft: &mut Draft, row: &[Cow<str>]) -> Result<Problem> {
    let count = |word: &str| {
        digits(word)
            .ok_or_else(|| draft.fault(format!("{} is no count of nodes or links", quoted(word))))
    };
    let [_, kind, nodes, links] = row else {
        return Err(draft.fault("expected `p KIND NODES LINKS`"));
    };
    let (nodes, links) = (count(nodes)?, count(links)?);
    let columns: &[&str] = match &*kind.to_lowercase() {
        "cnf" | "wcnf" | "sat" => {
            return Err(draft.fault("this is a DIMACS formula, not a network"));
        }
        "min" => &["low", "capacity", "cost"],
        _ => &["weight"],
    };
    if nodes > MAX_UNMENTIONED_NODES + draft.text.len() as u64 {
        let cause =
            format!("the p line claims {nodes} nodes, far more than so short a file can link");
        return Err(draft.fault(cause));
    }
    let mut name = itoa::Buffer::new();
    (1..=nodes).for_each(|node| _ = draft.names.add(name.format(node)));
    Ok(Problem { nodes, links, columns })
}

#[inline]
fn read_link(draft: &mut Draft, problem: &Problem, fields: &[Cow<str>]) -> Result<Weight> {
    let [a, b, values @ ..] = fields else {
        return Err(draft.fault("this link has no second end; is the file cut off?"));
    };
    if values.len() > problem.columns.len() {
        return Err(draft.fault("this link has more numbers than its kind of problem allows"));
    }
    let node = |word: &str| match digits(word) {
        Some(node) if (1..=problem.nodes).contains(&node) => Ok(node as u32 - 1),
        _ => Err(draft.fault(format!("{} is no node from 1 to {}", quoted(word), problem.nodes))),
    };
    let (a, b, mut weight) = (node(a)?, node(b)?, Weight::default());
    for (name, value) in problem.columns.iter().zip(values) {
        draft.link_attribute(&mut weight, name, value);
    }
    draft.link(a, b, weight);
    Ok(weight)
}
