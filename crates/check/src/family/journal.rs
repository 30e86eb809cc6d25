//! A file of JSON lines that is only ever added to, and survives being cut off anywhere.

use jeton_core::{Error, Result, refuse};
use serde::{Serialize, de::DeserializeOwned};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

const HEADER: &str = "{\"jeton_journal\":1}\n";

/// The file of a journal: a header, then a line for each finished job.
pub struct JournalFile {
    path: PathBuf,
    file: File,
}

impl JournalFile {
    /// Opens or starts the file at `path`, and shows `restore` each line that is a `T`.
    pub fn open<T: DeserializeOwned>(path: &Path, restore: impl FnMut(T)) -> Result<Self> {
        let failure = |cause: std::io::Error| unusable(path, cause);
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.map_err(failure)?;
        if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
            refuse!("another sweep or check is writing {}", path.display());
        }
        let mut start = Vec::new();
        (&file).take(HEADER.len() as u64).read_to_end(&mut start).map_err(failure)?;
        if !HEADER.as_bytes().starts_with(&start) {
            refuse!("{} is no journal of this version of Jeton; name another", path.display());
        }
        (&file).write_all(&HEADER.as_bytes()[start.len()..]).map_err(failure)?;
        read_lines(&file, restore).map_err(failure)?;
        Ok(Self { path: path.into(), file })
    }

    /// Adds `line`.
    pub fn append(&mut self, line: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string(line).expect("a line is plain data") + "\n";
        self.file.write_all(text.as_bytes()).map_err(|cause| unusable(&self.path, cause))
    }

    /// Deletes the file.
    pub fn remove(self) -> Result<()> {
        std::fs::remove_file(&self.path).map_err(|cause| unusable(&self.path, cause))
    }
}

fn read_lines<T: DeserializeOwned>(
    mut file: &File,
    mut restore: impl FnMut(T),
) -> std::io::Result<()> {
    let (mut reader, mut text) = (BufReader::new(file), Vec::new());
    while reader.read_until(b'\n', &mut text)? > 0 {
        // A line that an interruption tore is skipped, and its job done again.
        if let Ok(line) = serde_json::from_slice(&text) {
            restore(line);
        }
        if !text.ends_with(b"\n") {
            return file.write_all(b"\n");
        }
        text.clear();
    }
    Ok(())
}

fn unusable(path: &Path, cause: std::io::Error) -> Error {
    Error(format!("cannot use the journal {}: {cause}", path.display()))
}
