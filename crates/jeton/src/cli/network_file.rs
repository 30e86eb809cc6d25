//! Saving a network, or the tree that a run found.

use super::files::Output;
use crate::report::Report;
use crate::{Json, Prepared, Verdict};
use anyhow::{Result, bail};
use jeton_topology::{Export, Format};

/// A file to write a network to, whose format is settled before any work is done.
pub struct NetworkFile {
    output: Output,
    format: Format,
}

impl NetworkFile {
    pub fn new(output: Output, format: Option<Format>) -> Result<Self> {
        let format =
            format.map_or_else(|| Format::of_file(&output.path().to_string_lossy()), Ok)?;
        Ok(Self { output, format })
    }

    pub fn write(&self, export: Export) -> Result<()> {
        let ending = self.output.path().extension();
        self.output.write(|file| match ending.is_some_and(|last| last.eq_ignore_ascii_case("gz")) {
            true => export.write_gzipped(self.format, file),
            false => export.write(self.format, file),
        })
    }

    /// Moves the tree out of `report` and into the file. Nodes keep a file's names, or their ids.
    pub fn write_tree(&self, report: &mut Report, prepared: &mut Prepared) -> Result<()> {
        let ports = report.outcome.shift_remove("parent_ports");
        if report.verdict != Verdict::Holds {
            let path = self.output.path().display();
            prepared.notes.push(format!("{path} is not written, since no sound tree was found"));
            return Ok(());
        }
        let Some(Json::Array(ports)) = ports else {
            bail!("{} builds no spanning tree, so --tree has nothing to write", report.algorithm);
        };
        let (names, links) = prepared.take_tree(&ports);
        let scenario = &prepared.system.scenario;
        self.write(Export { network: &scenario.network, names: Some(&names), links: Some(&links) })
    }
}
