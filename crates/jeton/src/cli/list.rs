//! `jeton list`.

use super::Exit;
use super::explain::Description;
use super::output::{print, print_json};
use crate::{Error, Workbench};
use std::process::ExitCode;

/// List the algorithms and layers
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jeton list election")]
pub struct List {
    /// List only the algorithms for this problem, such as election or mutual-exclusion
    problem: Option<String>,
    /// Print one JSON object and nothing else
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let mut all = Description::all(workbench);
        if let Some(problem) = &self.problem {
            if all.iter().all(|entry| entry.problem != problem) {
                let mut known: Vec<_> = all.iter().map(|entry| entry.problem).collect();
                known.dedup();
                return Err(Error::unknown("problem", problem, known).into());
            }
            all.retain(|entry| entry.problem == problem);
        }
        if self.json {
            print_json(&serde_json::json!({ "algorithms": all }))?;
            return Ok(ExitCode::SUCCESS);
        }
        let heading = |entry: &Description| match entry {
            Description { fault: Some(_), .. } => (2, "wrong on purpose (check refutes each)"),
            Description { layer: true, .. } => (1, "layers (add with --with)"),
            Description { problem, .. } => (0, *problem),
        };
        let mut headings: Vec<_> = Vec::new();
        for found in all.iter().map(heading) {
            if !headings.contains(&found) {
                headings.push(found);
            }
        }
        headings.sort_by_key(|&(order, _)| order);
        let mut text = String::new();
        for wanted in headings {
            let members = || all.iter().filter(|entry| heading(entry) == wanted);
            let width = members().map(|entry| entry.name.len()).max().unwrap_or(0);
            text += &format!("{}\n", wanted.1);
            text.extend(members().map(|entry| {
                super::explain::wrap(&format!("  {:width$}  ", entry.name), entry.summary)
            }));
            text.push('\n');
        }
        print(&(text + "`jeton explain NAME` gives the idea, assumptions, cost and source.\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}
