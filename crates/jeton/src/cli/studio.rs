//! `jeton studio`.

use super::Exit;
use super::output::print;
use crate::Workbench;
use crate::view::studio::{self, Options};
use std::process::ExitCode;

/// Drive an algorithm in the browser: choose each delivery, drop messages, crash nodes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jeton studio ricart-agrawala complete:3")]
pub struct Studio {
    /// The algorithm to open with
    algorithm: Option<String>,
    /// The network to open with, then any other files to choose from
    networks: Vec<String>,
    /// Also judge the properties in this Python file
    #[arg(long, value_name = "FILE.py")]
    properties: Option<String>,
    /// The port to listen on, on this machine only [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
}

impl Studio {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let Self { algorithm, networks, properties, port, no_browser } = self;
        let options = Options { algorithm, networks, properties, port: port.unwrap_or(0) };
        let studio = studio::Studio::bind(workbench, &options)?;
        print(&format!("{}\nThe studio runs until you press Ctrl-C.\n", studio.url()))?;
        if !no_browser {
            super::view::browse(studio.url());
        }
        studio.serve();
        Ok(ExitCode::SUCCESS)
    }
}
