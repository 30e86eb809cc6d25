//! Results as CSV.

use crate::{Failure, Results, Row, Summary};
use jeton_workbench::spreadsheet_text as text;
use std::io::Write;

/// Writes a header and a line for each row, with four columns for each measure.
pub fn csv(results: &Results, output: impl Write) -> std::io::Result<()> {
    let mut writer = csv::Writer::from_writer(output);
    let measures = results.measures();
    let varied = results.rows.iter().take(1).flat_map(|row| row.varied.keys());
    let fixed = ["algorithm", "layers", "network", "nodes", "links", "runs"];
    let figures = measures.iter().flat_map(|measure| {
        ["mean", "ci95", "min", "max"].map(|figure| text(&format!("{measure}_{figure}")))
    });
    let last = ["verdict", "violated", "inconclusive", "repeat"];
    let header = fixed.map(text).into_iter().chain(varied.map(|name| text(name)));
    writer.write_record(header.chain(figures).chain(last.map(text)))?;
    for row in &results.rows {
        writer.write_record(record(row, &measures))?;
    }
    writer.flush()
}

fn record(row: &Row, measures: &[&str]) -> Vec<String> {
    let mut cells = [row.algorithm, &row.layers.join(" "), &row.network].map(text).to_vec();
    cells.extend([row.nodes as u64, row.links, row.runs].map(|count| count.to_string()));
    cells.extend(row.varied.values().map(|value| text(value)));
    for measure in measures {
        let figures = |of: &Summary| [Some(of.mean), of.ci95, Some(of.min), Some(of.max)];
        let figures = row.measure(measure).map(figures).unwrap_or_default();
        cells.extend(figures.map(|figure| figure.map(|f| f.to_string()).unwrap_or_default()));
    }
    let count = |failure: &Option<Failure>| failure.as_ref().map_or(0, |f| f.runs).to_string();
    let repeat = row.failures().next().map_or("", |(_, failure)| &failure.command);
    cells.extend([row.verdict.to_string(), count(&row.violated), count(&row.inconclusive)]);
    cells.push(text(repeat));
    cells
}
