//! Results as one page that needs no other file and no script.

use super::{Plot, Table, describe_growth, title, verdict};
use crate::{Results, Row};
use html_escape::encode_text;

const STYLE: &str = "\
body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:72em;margin:2em auto;padding:0 1em}\
svg{max-width:48em;width:100%;height:auto;display:block}\
.wide{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\
th,td{padding:.15em .5em;border-bottom:1px solid #ddd;text-align:right;white-space:nowrap}\
th{white-space:normal}.word{text-align:left;white-space:normal;min-width:6em;overflow-wrap:anywhere}\
pre{background:#f4f4f4;padding:.6em;white-space:pre-wrap;overflow-wrap:anywhere}\
.violated,.inconclusive{color:#a40000;font-weight:bold}svg,tr{break-inside:avoid}h2{break-after:avoid}\
@media print{body{margin:0;padding:0}.wide{overflow:visible}table{font-size:8pt}}";

/// A report with a plot against `axis`, a table and the growth rates of each of `measures`.
pub fn html(results: &Results, measures: &[String], axis: &str) -> String {
    let mut algorithms: Vec<&str> = results.rows.iter().map(|row| row.algorithm).collect();
    algorithms.dedup();
    let heading = format!("The cost of {}", algorithms.join(", "));
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n\
         {}<style>{STYLE}</style>\n{}{}<p class=\"{}\">{}</p>\n",
        element("title", &heading),
        element("h1", &heading),
        element("pre", &results.command),
        results.verdict,
        encode_text(&verdict(results)),
    );
    page.extend(results.notes.iter().map(|note| element("p", &format!("Note: {note}"))));
    for (verdict, failure) in results.rows.iter().flat_map(Row::failures) {
        page +=
            &element("p", &format!("{verdict}, {} in this row: {}", failure.runs, failure.cause));
        page += &element("pre", &failure.command);
    }
    for measure in measures {
        page += &element("h2", &title(measure));
        page += &Plot::of(results, measure, axis).svg();
        let growth = results.growth_of(measure);
        page.extend(growth.iter().map(|growth| element("p", &describe_growth(growth))));
        page += &table(&Table::of(results, measure));
    }
    page + "</html>\n"
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", encode_text(text))
}

fn table(table: &Table) -> String {
    let line = |tag: &str, cells: &[String]| {
        let cell = |(column, text): (usize, &String)| {
            let class = if column < table.words { " class=\"word\"" } else { "" };
            format!("<{tag}{class}>{}</{tag}>", encode_text(text))
        };
        format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
    };
    let body: String = table.rows.iter().map(|cells| line("td", cells)).collect();
    format!("<div class=\"wide\"><table>\n{}{body}</table></div>\n", line("th", &table.header))
}
