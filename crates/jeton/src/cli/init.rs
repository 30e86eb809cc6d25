//! `jeton init`.

use super::Exit;
use super::cluster::seconds;
use super::output::print;
use crate::net::{ClusterFile, Key, Timing};
use crate::{Channels, Ids, Setup, Workbench};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{fs, process::ExitCode, time::Duration};

/// Write a cluster file and its key, for `jeton node`
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  jeton init naimi-trehel 10.0.0.1:7100 10.0.0.2:7100 10.0.0.3:7100",
    mut_arg("ids", |ids| ids.help("ascending, descending, random or a list [default: ascending]")),
    mut_arg("requests", |requests| requests.help(
        "Let each node's own application ask so often, in place of serving `jeton lock`"
    )),
    mut_arg("channels", |channels| channels.hide(true)),
    mut_arg("properties", |properties| properties.hide(true))
)]
pub struct Init {
    /// An algorithm from `jeton list`
    algorithm: String,
    /// Each node's host:port
    #[arg(required = true, value_name = "ADDRESS", value_delimiter = ',')]
    addresses: Vec<String>,
    /// The file to write; the key goes beside it, ending in .key
    #[arg(long, value_name = "FILE", default_value = super::node::CLUSTER_FILE)]
    cluster: PathBuf,
    /// Which nodes are linked: a file, or ring:4, star:4, ... [default: all]
    #[arg(long)]
    network: Option<String>,
    /// A node that is silent for so many seconds is lost [default: 10]
    #[arg(long, value_name = "S", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How many seconds a node waits for the others to start [default: 120]
    #[arg(long, value_name = "S", value_parser = seconds)]
    join_timeout: Option<Duration>,
    #[command(flatten)]
    setup: Setup,
}

impl Init {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let (path, key_path) = (&self.cluster, self.cluster.with_extension("key"));
        let key_name = key_path.file_name().filter(|_| key_path != *path);
        let key_name = key_name.context("--cluster needs a file name such as cluster.toml")?;
        let file = self.describe(workbench, key_name.into())?;
        create(path, &file.to_toml()?, 0o666)?;
        create(&key_path, &(Key::generate().to_hex() + "\n"), 0o600)
            .inspect_err(|_| drop(fs::remove_file(path)))?;
        let (path, key_path) = (path.display().to_string(), key_path.display());
        // A cluster file never causes a file to run.
        let is_file = workbench.programs().iter().all(|it| it.entry.name != self.algorithm);
        let algorithm = is_file.then_some(["--algorithm", &*self.algorithm]).into_iter().flatten();
        let options = shell_words::join(["--cluster", &*path].into_iter().chain(algorithm));
        let mut text = format!(
            "Wrote {path} and the secret {key_path}. Copy both to each machine, and start its node:\n"
        );
        for (id, address) in file.ids().iter().zip(&self.addresses) {
            text += &format!("  jeton node {id} {options}    # at {address}\n");
        }
        print(&text)?;
        Ok(ExitCode::SUCCESS)
    }

    fn describe(&self, workbench: &Workbench, key_file: PathBuf) -> Result<ClusterFile> {
        ensure!(self.setup.channels == Channels::Fifo, "real links are FIFO; leave out --channels");
        ensure!(
            self.setup.properties.is_none(),
            "no node sees the whole run; give --properties to `jeton cluster`"
        );
        let program = workbench.resolve(&self.algorithm, &self.setup.layers)?;
        let complete = format!("complete:{}", self.addresses.len());
        let loaded =
            self.setup.load(&program, self.network.as_ref().unwrap_or(&complete), false)?;
        let ids = loaded.ids.map_or(Ids::Ascending, Ids::List);
        let mut scenario = self.setup.scenario_on(&program, &loaded.network.into(), &ids)?;
        scenario.requests = self.setup.requests.and_then(|requests| requests.0);
        let usual = Timing::default();
        let timing = Timing {
            timeout: self.timeout.unwrap_or(usual.timeout),
            join_timeout: self.join_timeout.unwrap_or(usual.join_timeout),
            ..usual
        };
        Ok(ClusterFile::new(&program, &scenario, &self.addresses, key_file, timing)?)
    }
}

/// Writes a new file. One that exists is never replaced: a running cluster may depend on it.
fn create(path: &Path, text: &str, mode: u32) -> Result<()> {
    let failure = || format!("cannot create {}", path.display());
    let opened = fs::File::options().write(true).create_new(true).mode(mode).open(path);
    let written = opened.with_context(failure)?.write_all(text.as_bytes());
    written.inspect_err(|_| drop(fs::remove_file(path))).with_context(failure)
}
