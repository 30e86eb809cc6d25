//! A list of records in a redb file, which grows until it is replaced as a whole.

use jeton_core::step::guarded;
use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition};
use std::path::Path;

pub(super) type Failure = Box<dyn std::error::Error>;

const RECORDS: TableDefinition<u64, &[u8]> = TableDefinition::new("jeton records 1");
const CACHE_BYTES: usize = 16 << 20;

/// An open list. No other process can open it meanwhile.
pub(super) struct Records {
    database: Database,
    count: u64,
    /// The length of all its records.
    pub bytes: u64,
}

impl Records {
    /// A new list of one `record`. It gets its name only once it is whole.
    pub fn create(path: &Path, record: Vec<u8>) -> Result<Self, Failure> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().ok_or("it has no folder")?;
        let draft = tempfile::NamedTempFile::new_in(folder)?;
        let database = Database::builder().set_cache_size(CACHE_BYTES).create(draft.path())?;
        let mut list = Self { database, count: 0, bytes: 0 };
        list.append(record)?;
        draft.persist_noclobber(&path)?;
        #[cfg(unix)]
        std::fs::File::open(folder)?.sync_all()?;
        Ok(list)
    }

    /// The list at `path`, and its records.
    pub fn open(path: &Path) -> Result<(Self, Vec<Vec<u8>>), Failure> {
        let open = || -> Result<_, Failure> {
            let mut builder = Database::builder();
            builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
            let list = Self { database: builder.open(path)?, count: 0, bytes: 0 };
            let all = list.all()?;
            let (count, bytes) = (all.len() as u64, all.iter().map(|it| it.len() as u64).sum());
            Ok((Self { count, bytes, ..list }, all))
        };
        // Some damage makes redb panic.
        guarded(open).unwrap_or_else(|panic| Err(panic.into()))
    }

    /// Whether [`open`](Self::open) failed because another process has the file.
    pub fn is_in_use(cause: &Failure) -> bool {
        matches!(cause.downcast_ref(), Some(redb::DatabaseError::DatabaseAlreadyOpen))
    }

    /// Every record, oldest first.
    pub fn all(&self) -> Result<Vec<Vec<u8>>, Failure> {
        let table = self.database.begin_read()?.open_table(RECORDS)?;
        table.iter()?.map(|row| Ok(row?.1.value().to_vec())).collect()
    }

    pub fn append(&mut self, record: Vec<u8>) -> Result<(), Failure> {
        self.commit(&[record], false).and_then(|()| self.seal())
    }

    /// Puts these `records` in place of all that it has.
    pub fn replace(&mut self, records: &[Vec<u8>]) -> Result<(), Failure> {
        self.commit(records, true).and_then(|()| self.seal())
    }

    pub(super) fn commit(&mut self, records: &[Vec<u8>], replaces: bool) -> Result<(), Failure> {
        let transaction = self.database.begin_write()?;
        if replaces {
            transaction.delete_table(RECORDS)?;
            (self.count, self.bytes) = (0, 0);
        }
        let mut table = transaction.open_table(RECORDS)?;
        for record in records {
            table.insert(self.count, &record[..])?;
            (self.count, self.bytes) = (self.count + 1, self.bytes + record.len() as u64);
        }
        drop(table);
        Ok(transaction.commit()?)
    }

    /// Damage to the last commit passes for a torn write and is rolled back, and the bit that says
    /// which commit is last has no checksum. So the last one is empty.
    pub(super) fn seal(&self) -> Result<(), Failure> {
        Ok(self.database.begin_write()?.commit()?)
    }
}
