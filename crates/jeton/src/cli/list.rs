//! `jeton list`.

use super::Exit;
use super::explain::Description;
use super::output::{print, print_json};
use crate::{Error, Workbench};
use std::collections::BTreeSet;
use std::process::ExitCode;

/// List the algorithms and layers
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jeton list election")]
pub struct List {
    /// List only the algorithms for this problem, such as election, or the one with this name or
    /// lecture's label, such as CR79
    problem: Option<String>,
    /// List the versions that are wrong on purpose, each with its fault
    #[arg(long)]
    wrong: bool,
    /// Print one JSON object and nothing else
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let mut all = Description::all(workbench);
        if let Some(word) = &self.problem {
            if all.iter().any(|entry| entry.problem == word) {
                all.retain(|entry| entry.problem == word);
            } else if let Some(found) = all.iter().find(|entry| entry.is_called(word)) {
                let (name, prefix) = (found.name, format!("{}-", found.name));
                let is_version =
                    |it: &Description| it.fault.is_some() && it.name.starts_with(&prefix);
                all.retain(|entry| entry.name == name || is_version(entry));
            } else {
                let known = BTreeSet::from_iter(all.iter().map(|entry| entry.problem));
                return Err(Error::unknown("problem", word, known).into());
            }
        }
        let wrong = all.iter().filter(|entry| entry.fault.is_some()).count();
        let is_wrong_wanted = self.wrong || wrong == all.len();
        // Scripts get the whole catalogue, in which `fault` tells the two kinds apart.
        all.retain(|entry| entry.fault.is_some() == is_wrong_wanted || self.json && !self.wrong);
        if self.json {
            print_json(&serde_json::json!({ "algorithms": all }))?;
            return Ok(ExitCode::SUCCESS);
        }
        let heading =
            |it: &Description| if it.layer { "layers (add with --with)" } else { it.problem };
        let (mut text, mut seen) = (String::new(), BTreeSet::new());
        for wanted in all.iter().map(heading).filter(|&heading| seen.insert(heading)) {
            let members = || all.iter().filter(|entry| heading(entry) == wanted);
            let width = members().map(|entry| entry.name.len()).max().unwrap_or(0);
            text += &format!("{wanted}\n");
            text.extend(members().map(|entry| {
                let label = entry.label().map(|label| format!(" [{label}]")).unwrap_or_default();
                let about = format!("{}{label}", entry.fault.unwrap_or(entry.summary));
                super::explain::wrap(&format!("  {:width$}  ", entry.name), &about)
            }));
            text.push('\n');
        }
        if wrong > 0 && !is_wrong_wanted {
            text += &format!("--wrong lists the versions that are wrong on purpose ({wrong}).\n");
        }
        print(&(text + "`jeton explain NAME` gives the idea, assumptions, cost and source.\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}
