//! A write-ahead log: a file of checksummed records, which only grows until it is replaced.
//!
//! The first sector says up to where the file has been synced. A bad record before that point is
//! damage, and one after it is a write that a crash has torn. The sector is rewritten after each
//! sync and goes to disk with the next, so an append costs one sync.

use blake2::{Blake2s256, Digest};
use std::fs::{File, TryLockError};
use std::io::{Error, ErrorKind, Read, Result, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const MAGIC: &[u8] = b"jeton store 1\n";
/// Where the records begin. A disk writes so many bytes whole or not at all.
const SECTOR: usize = 512;

/// An open log. No other process can open it meanwhile.
pub(super) struct Wal {
    path: PathBuf,
    file: File,
    length: u64,
}

impl Wal {
    /// A new log of these `records`. It gets its name only once it is whole.
    pub fn create(path: &Path, records: &[Vec<u8>]) -> Result<Self> {
        Self::draft(std::path::absolute(path)?, records, false)
    }

    /// Puts these `records` in place of all that it has.
    pub fn replace(&mut self, records: &[Vec<u8>]) -> Result<()> {
        Self::draft(self.path.clone(), records, true).map(|new| *self = new)
    }

    fn draft(path: PathBuf, records: &[Vec<u8>], replaces: bool) -> Result<Self> {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
        let prefix = format!(".{}.draft", name.display());
        let mut builder = tempfile::Builder::new();
        if replaces {
            // The lock keeps rivals away, and with a fixed name crashes leave one draft at most.
            std::fs::remove_file(folder.join(&prefix)).ok();
            builder.rand_bytes(0);
        }
        let (file, draft) = builder.prefix(&prefix).tempfile_in(folder)?.into_parts();
        file.try_lock()?;
        let mut wal = Self { path: path.clone(), file, length: SECTOR as u64 };
        wal.append(records)?;
        wal.file.sync_data()?;
        if replaces { draft.persist(&path) } else { draft.persist_noclobber(&path) }?;
        #[cfg(unix)]
        File::open(folder)?.sync_all()?;
        Ok(wal)
    }

    /// The log at `path` and its records, unchanged as yet. If another process has it open, the
    /// error is [`ErrorKind::WouldBlock`].
    pub fn open(path: &Path) -> Result<(Self, Vec<Vec<u8>>)> {
        let file = File::options().read(true).write(true).open(path)?;
        file.try_lock()?;
        // Its owner may have replaced it, and so unlocked it, since it was opened.
        if !matches!(File::open(path)?.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(ErrorKind::WouldBlock.into());
        }
        let mut wal = Self { path: path.canonicalize()?, file, length: 0 };
        let records = wal.records()?;
        Ok((wal, records))
    }

    /// Every record, oldest first.
    pub fn records(&mut self) -> Result<Vec<Vec<u8>>> {
        let mut bytes = Vec::new();
        self.file.rewind()?;
        (&self.file).take(SECTOR as u64).read_to_end(&mut bytes)?;
        let header = bytes.starts_with(MAGIC).then(|| record_at(&bytes, MAGIC.len())).flatten();
        let synced = header.and_then(|(it, _)| it.try_into().ok()).map(u64::from_le_bytes);
        let synced = synced.ok_or_else(|| Error::other("its header is wrong"))?;
        self.file.read_to_end(&mut bytes)?;
        let (mut records, mut end) = (Vec::new(), SECTOR);
        while let Some((record, next)) = record_at(&bytes, end) {
            records.push(record.to_vec());
            end = next;
        }
        self.length = end as u64;
        if self.length < synced {
            return Err(Error::other(format!("the record at byte {end} is wrong or missing")));
        }
        Ok(records)
    }

    /// Cuts off what a torn write has left.
    pub fn trim(&mut self) -> Result<()> {
        self.file.set_len(self.length)
    }

    /// Adds `records`, and syncs.
    pub fn append(&mut self, records: &[Vec<u8>]) -> Result<()> {
        for record in records {
            self.length += self.write_at(self.length, record)?;
        }
        self.file.sync_data()?;
        self.file.rewind()?;
        self.file
            .write_all(&[MAGIC, &framed(MAGIC.len() as u64, &self.length.to_le_bytes())].concat())
    }

    fn write_at(&self, at: u64, record: &[u8]) -> Result<u64> {
        let bytes = framed(at, record);
        (&self.file).seek(SeekFrom::Start(at))?;
        (&self.file).write_all(&bytes).map(|()| bytes.len() as u64)
    }

    /// Its size in bytes.
    pub fn length(&self) -> u64 {
        self.length
    }
}

/// It covers the place too, so that a record is valid only `at` its own.
fn checksum(at: u64, record: &[u8]) -> [u8; 8] {
    let digest = Blake2s256::new().chain_update(at.to_le_bytes()).chain_update(record).finalize();
    *digest.first_chunk().expect("a digest has 32 bytes")
}

fn framed(at: u64, record: &[u8]) -> Vec<u8> {
    [&(record.len() as u64).to_le_bytes()[..], &checksum(at, record), record].concat()
}

/// The record that is [`framed`] `at` this place in `bytes`, and where it ends.
fn record_at(bytes: &[u8], at: usize) -> Option<(&[u8], usize)> {
    let (length, rest) = bytes.get(at..)?.split_first_chunk()?;
    let (sum, rest) = rest.split_first_chunk()?;
    let (record, rest) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    (*sum == checksum(at as u64, record)).then_some((record, bytes.len() - rest.len()))
}
