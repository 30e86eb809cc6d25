//! A run's report, for people.

use super::output::{columns, counted, figure, note_lines, print_answer};
use super::{Exit, exit_code};
use crate::report::{PropertyReport, Report};
use crate::{Json, Program, Scenario, Verdict};
use std::collections::BTreeMap;

/// Prints `report`, of a run of `scenario` on the network called `network`, and gives its exit code.
pub fn conclude(
    report: &Report,
    scenario: &Scenario,
    network: &str,
    notes: &[String],
    json: bool,
) -> Exit {
    print_answer(report, Some(notes), json, || describe(report, scenario, network, notes))?;
    Ok(exit_code(report.verdict))
}

/// `report` as text.
pub fn describe(report: &Report, scenario: &Scenario, network: &str, notes: &[String]) -> String {
    let name = Program::name_of(report.algorithm, &report.layers);
    let size =
        [counted(report.network.nodes as u64, "node"), counted(report.network.links, "link")];
    let starters = scenario.initiators.len() as u64;
    let size: Vec<String> =
        size.into_iter().chain((starters > 0).then(|| counted(starters, "initiator"))).collect();
    let mut text = format!("{name} on {network}: {}\n{}", size.join(", "), note_lines(notes));
    text += &format!(
        "\n{}\n{}\n",
        columns("  ", &measurements(report, scenario)),
        properties(&report.properties)
    );
    if !report.broken_assumptions.is_empty() {
        text += &format!("The proved costs assume {}.\n", report.broken_assumptions.join(" and "));
    }
    text + &match (report.verdict, &report.stopped) {
        (Verdict::Holds, _) => match unjudged(&report.properties) {
            None => "holds: this run keeps every property\n".to_owned(),
            Some(left) => format!("holds: this run keeps what was judged, but {left}\n"),
        },
        (Verdict::Inconclusive | Verdict::Unjudged, limit) => {
            format!("inconclusive: {}\n", limit.as_deref().unwrap_or_default())
        }
        (Verdict::Violated, _) => format!("violated, after {}\n", counted(report.events, "event")),
    }
}

/// How many of `properties` were not judged, if any.
pub fn unjudged(properties: &[PropertyReport]) -> Option<String> {
    match properties.iter().filter(|property| property.verdict == Verdict::Unjudged).count() {
        0 => None,
        1 => Some("1 property is unjudged".to_owned()),
        count => Some(format!("{count} properties are unjudged")),
    }
}

/// One line for each property, with what broke it.
pub fn properties(properties: &[PropertyReport]) -> String {
    let row = |property: &PropertyReport| {
        let mark = match property.verdict {
            Verdict::Holds => "ok",
            Verdict::Unjudged => "unjudged",
            Verdict::Inconclusive => "?",
            Verdict::Violated => "VIOLATED",
        };
        let detail = property.detail.as_ref().or(property.reason.as_ref());
        let detail = detail.map(|detail| format!(": {detail}")).unwrap_or_default();
        vec![mark.to_owned(), format!("{}{detail}", property.name)]
    };
    columns("  ", &properties.iter().map(row).collect::<Vec<_>>())
}

fn measurements(report: &Report, scenario: &Scenario) -> Vec<Vec<String>> {
    let outcome = report.outcome.iter();
    let mut rows: Vec<_> = outcome
        .map(|(name, value)| vec![name.replace('_', " "), achieved(name, value, scenario)])
        .collect();
    let is_composed = report.messages_by_part.len() > 1;
    let bounds = |of_time: bool| {
        let bounds = report.bounds.iter().filter(move |bound| (bound.measure == "time") == of_time);
        bounds.map(move |bound| {
            let subject = match bound.measure.as_str() {
                "messages" if is_composed => format!("{}: ", bound.of),
                "messages" | "time" => String::new(),
                other => format!("{other}: "),
            };
            let missed = if bound.met { "" } else { " (not met)" };
            let (relation, value) = (bound.relation.describe(), figure(bound.value));
            vec![
                String::new(),
                format!("  {subject}{relation} {} = {value}{missed}", bound.formula),
            ]
        })
    };
    let shares = |counts: &BTreeMap<&str, u64>| {
        let shares: Vec<_> = counts
            .iter()
            .map(|(name, &count)| format!("{} {name}", figure(count as f64)))
            .collect();
        shares.join(", ")
    };
    let kinds = if report.messages == 0 {
        String::new()
    } else {
        format!(" ({})", shares(&report.messages_by_kind))
    };
    rows.push(vec!["messages".into(), format!("{}{kinds}", figure(report.messages as f64))]);
    rows.extend(bounds(false));
    if is_composed {
        rows.push(vec!["by part".into(), shares(&report.messages_by_part)]);
    }
    if let Some(rounds) = report.rounds {
        rows.push(vec!["rounds".into(), figure(rounds as f64)]);
    }
    if let Some(time) = report.time {
        rows.push(vec!["time".into(), format!("{} largest delays", figure(time))]);
        rows.extend(bounds(true));
    }
    rows
}

/// One value of an outcome. A node's id is followed by its label.
fn achieved(name: &str, value: &Json, scenario: &Scenario) -> String {
    match (name, value) {
        (_, Json::Null) => "none".to_owned(),
        ("leader" | "root", id) => {
            let node = id.as_i64().and_then(|id| scenario.position_of(id).ok());
            match node.zip(scenario.network.labels.as_ref()).map(|(node, labels)| labels.get(node))
            {
                Some(label) if !label.is_empty() && label.parse().ok() != id.as_i64() => {
                    format!("{id} ({label})")
                }
                _ => id.to_string(),
            }
        }
        (_, Json::Number(number)) => number.as_f64().map_or_else(|| number.to_string(), figure),
        (_, Json::String(text)) => text.clone(),
        (_, Json::Object(fields)) => {
            let field = |(name, value): (&String, &Json)| {
                format!("{name} {}", achieved(name, value, scenario))
            };
            fields.iter().map(field).collect::<Vec<_>>().join(", ")
        }
        (_, other) => other.to_string(),
    }
}
