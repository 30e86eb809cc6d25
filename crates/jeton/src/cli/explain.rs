//! `jeton explain`.

use super::Exit;
use super::output::{print, print_json};
use crate::{Detector, Timing};
use crate::{Ending, Entry, Param, Program, Relation, Workbench};
use serde::Serialize;
use std::process::ExitCode;

/// Give an algorithm's idea, assumptions, cost and source
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jeton explain franklin")]
pub struct Explain {
    /// An algorithm or layer from `jeton list`, or a lecture's label such as CR79
    algorithm: String,
    /// Print one JSON object and nothing else
    #[arg(long)]
    json: bool,
}

/// A catalogue entry as `list` and `explain` give it.
#[derive(Serialize)]
pub struct Description {
    pub name: &'static str,
    pub problem: &'static str,
    pub layer: bool,
    pub summary: &'static str,
    pub fault: Option<&'static str>,
    idea: &'static str,
    source: &'static str,
    assumes: Vec<String>,
    ending: Ending,
    bounds: Vec<Cost>,
    params: Vec<Param>,
    example: String,
}

#[derive(Serialize)]
struct Cost {
    measure: String,
    relation: Relation,
    formula: &'static str,
}

impl Description {
    /// Every algorithm, then every layer.
    pub fn all(workbench: &Workbench) -> Vec<Self> {
        let layers = workbench
            .layers()
            .map(|entry| Self::new(entry, workbench.layer_problem(entry.name), true, entry.params));
        workbench.programs().iter().map(Self::of).chain(layers).collect()
    }

    /// The lecture's label for it, which ends its source in brackets.
    pub fn label(&self) -> Option<&'static str> {
        Some(self.source.strip_suffix(']')?.rsplit_once('[')?.1).filter(|_| self.fault.is_none())
    }

    /// Whether `word` is its name or its label.
    pub fn is_called(&self, word: &str) -> bool {
        self.name == word || self.label().is_some_and(|label| label.eq_ignore_ascii_case(word))
    }

    fn of(program: &Program) -> Self {
        Self::new(&program.entry, program.problem, false, &program.params)
    }

    fn new(entry: &Entry, problem: &'static str, layer: bool, params: &[Param]) -> Self {
        let cost = |bound: &crate::Bound| Cost {
            measure: bound.measure.to_string(),
            relation: bound.relation,
            formula: bound.formula,
        };
        let Entry { name, idea, source, fault, ending, example, .. } = *entry;
        Self {
            name,
            problem,
            layer,
            summary: entry.summary(),
            fault,
            idea,
            source,
            assumes: entry.needs.describe().into_iter().chain(time_and_detector(entry)).collect(),
            ending,
            bounds: entry.bounds.iter().map(cost).collect(),
            params: params.to_vec(),
            example: if layer {
                format!("jeton check {example} --with {name}")
            } else {
                format!("jeton check {name} {example}")
            },
        }
    }

    fn text(&self) -> String {
        let ending = match self.ending {
            Ending::Halts => "every node halts",
            Ending::FallsSilent => "the links fall silent; nodes need not halt",
            Ending::Forever => "messages may flow for ever; a run ends when its workload is served",
        };
        let cost =
            |cost: &Cost| format!("{} {} {}", cost.measure, cost.relation.describe(), cost.formula);
        let param = |param: &Param| {
            let default =
                param.default.map(|value| format!(" (default {value})")).unwrap_or_default();
            format!("{}: {}{default}", param.name, param.about)
        };
        let sections: [(&str, Vec<String>); 7] = [
            ("wrong", self.fault.iter().map(|fault| fault.to_string()).collect()),
            ("assumes", self.assumes.clone()),
            ("ends", vec![ending.to_owned()]),
            ("cost", self.bounds.iter().map(cost).collect()),
            ("--param", self.params.iter().map(param).collect()),
            ("source", vec![self.source.to_owned()]),
            ("try", vec![self.example.clone()]),
        ];
        let kind = if self.layer { "a layer for " } else { "" };
        let mut text =
            format!("{} ({kind}{})\n\n{}\n", self.name, self.problem, wrap("", self.idea));
        for (title, lines) in sections {
            for (index, line) in lines.iter().filter(|line| !line.is_empty()).enumerate() {
                let margin = format!("{:9}", if index == 0 { title } else { "" });
                text +=
                    &if title == "try" { format!("{margin}{line}\n") } else { wrap(&margin, line) };
            }
        }
        if !self.bounds.is_empty() {
            text += "\nn nodes, m links, k initiators, diameter D; time is counted in largest delays.\n";
        }
        text
    }
}

fn time_and_detector(entry: &Entry) -> impl Iterator<Item = String> {
    let assumptions = [
        (entry.timing == Timing::Bounded, "delays up to 1, and timers on time"),
        (entry.timing == Timing::Rounds, "lock-step rounds"),
        (entry.detector == Some(Detector::Perfect), "a perfect failure detector"),
        (
            entry.detector == Some(Detector::EventuallyPerfect),
            "an eventually perfect failure detector",
        ),
    ];
    assumptions.into_iter().filter(|(is_made, _)| *is_made).map(|(_, words)| words.to_owned())
}

/// `text` after `margin`, in lines that fit a terminal.
pub fn wrap(margin: &str, text: &str) -> String {
    const WIDTH: usize = 100;
    let blank = " ".repeat(margin.len());
    let options = textwrap::Options::new(WIDTH).initial_indent(margin).subsequent_indent(&blank);
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}

impl Explain {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let description = match Description::all(workbench)
            .into_iter()
            .find(|entry| entry.is_called(&self.algorithm))
        {
            Some(description) => description,
            None => Description::of(&workbench.resolve(&self.algorithm, &[])?),
        };
        if self.json {
            print_json(&description)?
        } else {
            print(&description.text())?
        }
        Ok(ExitCode::SUCCESS)
    }
}
