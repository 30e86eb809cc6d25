//! `jeton completions` and `jeton man`, both made from the definition of the command line.

use super::output::print;
use super::{Command, Exit};
use crate::Workbench;
use anyhow::Context;
use clap::CommandFactory;
use std::{path::PathBuf, process::ExitCode};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(jeton completions bash)")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let algorithms: Vec<_> =
            workbench.programs().iter().map(|program| program.entry.name).collect();
        let layers: Vec<_> = workbench.layers().map(|layer| layer.name).collect();
        let with_names = |argument: clap::Arg| match argument.get_id().as_str() {
            "algorithm" | "algorithms" => argument.value_parser(algorithms.clone()),
            "layers" => argument.value_parser(layers.clone()),
            _ => argument,
        };
        let mut command =
            Command::command().mut_subcommands(|command| command.mut_args(with_names));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "jeton", &mut script);
        print(&String::from_utf8(script)?)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Print the man page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jeton man ~/.local/share/man/man1")]
pub struct Man {
    /// Where to write jeton.1, jeton-run.1 and the rest
    folder: Option<PathBuf>,
}

impl Man {
    pub fn execute(self) -> Exit {
        if let Some(folder) = self.folder {
            std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Command::command(), &folder))
                .with_context(|| format!("cannot write to {}", folder.display()))?;
        } else {
            let mut page = Vec::new();
            clap_mangen::Man::new(Command::command()).render(&mut page)?;
            print(&String::from_utf8(page)?)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
