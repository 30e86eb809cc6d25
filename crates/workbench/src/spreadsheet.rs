//! Users' text in a CSV file.

/// `cell` as text that a spreadsheet will not run as a formula, even one that splits cells at
/// semicolons or tabs.
pub fn spreadsheet_text(cell: &str) -> String {
    let guarded = |part: &str| {
        let is_formula = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@'])
            && part.parse::<f64>().is_err();
        if is_formula { format!("'{part}") } else { part.to_owned() }
    };
    cell.split_inclusive([';', '\t', '\r', '\n']).map(guarded).collect()
}
