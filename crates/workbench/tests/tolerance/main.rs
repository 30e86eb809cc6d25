//! The algorithms that tolerate faults, beside verdicts that an independent explorer gave.

mod checks;
mod runs;

use jeton_core::Verdict;

/// What a report comes to: `holds`, with any properties left unjudged, or the first that breaks.
fn summary<'a>(verdict: Verdict, properties: impl Iterator<Item = (&'a str, Verdict)>) -> String {
    let wanted = if verdict == Verdict::Holds { Verdict::Unjudged } else { Verdict::Violated };
    let names = Vec::from_iter(properties.filter(|it| it.1 == wanted).map(|it| it.0));
    match (verdict, &names[..]) {
        (Verdict::Violated, [first, ..]) => format!("breaks {first}"),
        (Verdict::Holds, [_, ..]) => format!("holds without {}", names.join(", ")),
        _ => verdict.to_string(),
    }
}

/// Asserts each line of `table`, which is `WORDS => SUMMARY`.
fn assert_table(table: &str, summarise: impl Fn(&str) -> String) {
    let rows = table.lines().map(str::trim).filter(|row| !row.is_empty() && !row.starts_with('#'));
    let surprise = |row: &str| {
        let (words, expected) = row.split_once(" => ").expect("a row has an arrow");
        let found = summarise(words);
        (found != expected).then(|| format!("{row}\n    but: {found}\n"))
    };
    let surprises = String::from_iter(rows.filter_map(surprise));
    assert!(surprises.is_empty(), "{surprises}");
}
