//! What a node keeps on disk across restarts, in one redb file.

use crate::Seat;
use crate::cluster::Incarnation;
use blake2::{Blake2s256, Digest};
use jeton_core::step::guarded;
use jeton_core::{Error, Result, refuse};
use redb::{Database, ReadableDatabase, ReadableTable, ReadableTableMetadata, TableDefinition};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// One row: the [`Record`].
const NODE: TableDefinition<(), &[u8]> = TableDefinition::new("jeton node 1");
/// What the node's application has asked and been told, in order.
const HISTORY: TableDefinition<u64, &[u8]> = TableDefinition::new("history");
const CACHE_BYTES: usize = 16 << 20;

type Failure = Box<dyn std::error::Error>;

#[derive(Serialize, Deserialize)]
struct Record {
    /// Whose store it is, term by term.
    owner: Vec<(String, String)>,
    incarnation: Incarnation,
    /// How often the node has saved.
    saves: u64,
    /// See [`Node::save`](jeton_core::Node::save).
    state: Option<Vec<u8>>,
}

/// An open store. No other process can open it meanwhile.
pub(crate) struct Store {
    path: PathBuf,
    database: Database,
    record: Record,
}

impl Store {
    /// The store at `path`, which must be that of the node in `seat`, as the node's next life
    /// finds it. It is created only if nothing at all is there.
    pub fn open(path: &Path, seat: &Seat) -> Result<Self> {
        let (owner, shown) = (owner(seat), path.display());
        if path.symlink_metadata().is_err_and(|it| it.kind() == std::io::ErrorKind::NotFound) {
            let record = Record { owner, incarnation: Incarnation::first(), saves: 0, state: None };
            return Self::create(path, record)
                .map_err(|cause| Error(format!("cannot create the store {shown}: {cause}")));
        }
        let mut store = Self::read(path)?;
        let mut terms = store.record.owner.iter().zip(&owner);
        if let Some(((_, there), (name, here))) = terms.find(|(there, here)| there != here) {
            refuse!("the store {shown} is for another {name} ({there}, not {here})");
        }
        store.record.incarnation.life += 1;
        store.write(&[]).map_err(|cause| store.unwritable(cause))?;
        Ok(store)
    }

    /// It gets its name only once it is whole, so a crash cannot leave half a store.
    fn create(path: &Path, record: Record) -> Result<Self, Failure> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().ok_or("it has no folder")?;
        let draft = tempfile::NamedTempFile::new_in(folder)?;
        let database = Database::builder().set_cache_size(CACHE_BYTES).create(draft.path())?;
        let store = Self { path: path.clone(), database, record };
        store.write(&[])?;
        draft.persist_noclobber(&path)?;
        #[cfg(unix)]
        std::fs::File::open(folder)?.sync_all()?;
        Ok(store)
    }

    /// The store at `path` as it stands, whoever owns it.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Self, Failure> {
            let mut builder = Database::builder();
            builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
            let database = builder.open(path)?;
            let table = database.begin_read()?.open_table(NODE)?;
            let record = postcard::from_bytes(table.get(())?.ok_or("it is empty")?.value())?;
            Ok(Self { path: path.into(), database, record })
        };
        let shown = path.display();
        match guarded(read).unwrap_or_else(|panic| Err(panic.into())) {
            Ok(store) => Ok(store),
            Err(cause) => match cause.downcast_ref() {
                Some(redb::DatabaseError::DatabaseAlreadyOpen) => {
                    refuse!("the store {shown} is in use; does this node run already?")
                }
                _ => refuse!("the store {shown} is damaged, unreadable or not Jeton's: {cause}"),
            },
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn incarnation(&self) -> Incarnation {
        self.record.incarnation
    }

    /// How often [`save`](Self::save) has written, in all lives.
    pub fn saves(&self) -> u64 {
        self.record.saves
    }

    /// The durable state that was last saved.
    pub fn state(&self) -> Option<&[u8]> {
        self.record.state.as_deref()
    }

    /// Every entry of the application's history, oldest first.
    pub fn history(&self) -> Result<Vec<Vec<u8>>> {
        let read = || -> Result<_, Failure> {
            let table = self.database.begin_read()?.open_table(HISTORY)?;
            table.iter()?.map(|row| Ok(row?.1.value().to_vec())).collect()
        };
        read().map_err(|cause| Error(format!("cannot read {}: {cause}", self.path.display())))
    }

    /// Replaces the durable `state` and adds to the `history`, both or neither, and syncs.
    pub fn save(&mut self, state: Option<Vec<u8>>, history: &[Vec<u8>]) -> Result<()> {
        (self.record.state, self.record.saves) = (state, self.record.saves + 1);
        self.write(history).map_err(|cause| self.unwritable(cause))
    }

    fn write(&self, history: &[Vec<u8>]) -> Result<(), Failure> {
        self.commit(history)?;
        // Damage to the last commit passes for a torn write and is rolled back, and the bit that
        // says which commit is last has no checksum. So the last one is empty.
        Ok(self.database.begin_write()?.commit()?)
    }

    fn commit(&self, history: &[Vec<u8>]) -> Result<(), Failure> {
        let transaction = self.database.begin_write()?;
        transaction.open_table(NODE)?.insert((), &*postcard::to_stdvec(&self.record)?)?;
        let mut table = transaction.open_table(HISTORY)?;
        for (index, entry) in (table.len()?..).zip(history) {
            table.insert(index, &**entry)?;
        }
        drop(table);
        Ok(transaction.commit()?)
    }

    fn unwritable(&self, cause: Failure) -> Error {
        Error(format!("cannot write the store {}: {cause}", self.path.display()))
    }
}

/// What gives the saved state its meaning. Addresses, timeouts and Jeton's release may change.
fn owner(seat: &Seat) -> Vec<(String, String)> {
    let (system, key) = (&seat.cluster.system, &seat.cluster.key);
    let (scenario, network) = (&system.scenario, &system.scenario.network);
    let digest = |bytes: &[u8]| hex::encode(&Blake2s256::digest(bytes)[..8]);
    let links = (&scenario.ids, Vec::from_iter(network.neighbours(seat.position)));
    let terms = [
        ("node", seat.id().to_string()),
        ("algorithm", system.program.name()),
        ("set of ids and links", digest(&serde_json::to_vec(&links).expect("they are numbers"))),
        ("set of parameters", serde_json::json!(scenario.params).to_string()),
        ("cluster key", digest(&key.0)),
    ];
    terms.map(|(name, value)| (name.to_owned(), value)).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cluster;
    use std::fs;

    const PAGE: usize = 4096;

    fn seats() -> [Seat; 2] {
        Cluster::loopback("ricart-agrawala", &[]).unwrap()
    }

    /// What the next life finds in a file of these `bytes`.
    fn reopened(bytes: &[u8], seat: &Seat) -> Result<(Vec<u8>, Vec<Vec<u8>>)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let store = Store::open(file.path(), seat)?;
        Ok((store.state().unwrap_or_default().to_vec(), store.history()?))
    }

    fn contents(round: u8) -> (Vec<u8>, Vec<Vec<u8>>) {
        (vec![round; 3 * PAGE], (1..=round).map(|entry| vec![entry]).collect())
    }

    /// The file after three saves, as a `kill -9` would leave it, and after it is closed.
    fn images(seat: &Seat) -> [Vec<u8>; 2] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let mut store = Store::open(&path, seat).unwrap();
        (1..=3).for_each(|round| store.save(Some(contents(round).0), &[vec![round]]).unwrap());
        let killed = fs::read(&path).unwrap();
        drop(store);
        [killed, fs::read(&path).unwrap()]
    }

    #[test]
    fn a_torn_write_keeps_the_last_save() {
        const SECTOR: usize = 512;
        let [seat, _] = seats();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let mut store = Store::open(&path, &seat).unwrap();
        (1..=2).for_each(|round| store.save(Some(contents(round).0), &[vec![round]]).unwrap());
        // A save is two commits, and the first is synced before the second begins.
        let before = fs::read(&path).unwrap();
        store.record.state = Some(contents(3).0);
        store.commit(&[vec![3]]).unwrap();
        let between = fs::read(&path).unwrap();
        store.database.begin_write().unwrap().commit().unwrap();
        let after = fs::read(&path).unwrap();
        let mut rng = jeton_core::Rng::new(0, "sectors");
        let mut tear = |old: &[u8], new: &[u8]| {
            let mut torn = old.to_vec();
            torn.resize(old.len().max(new.len()), 0);
            for (old, new) in torn.chunks_mut(SECTOR).zip(new.chunks(SECTOR)) {
                if rng.chance(0.5) {
                    old.copy_from_slice(new);
                }
            }
            reopened(&torn, &seat).unwrap()
        };
        for _ in 0..10 {
            assert!([contents(2), contents(3)].contains(&tear(&before, &between)));
            assert!(tear(&between, &after) == contents(3));
        }
    }

    #[test]
    fn damage_never_brings_back_an_earlier_state() {
        let [seat, _] = seats();
        for image in images(&seat) {
            let is_used = |&at: &usize| image[at..at + PAGE].iter().any(|&byte| byte != 0);
            let pages = (PAGE..image.len()).step_by(PAGE).filter(is_used).map(|at| at + 6);
            let mut refused = 0;
            let header_bits = (0..8).map(|bit| (9, 1 << bit));
            for (at, bits) in
                (0..320).step_by(9).chain(pages).map(|at| (at, 0xff)).chain(header_bits)
            {
                let mut damaged = image.clone();
                damaged[at] ^= bits;
                match reopened(&damaged, &seat) {
                    Ok(found) => assert!(found == contents(3), "byte {at} loses a save"),
                    Err(_) => refused += 1,
                }
            }
            assert!(refused > 3, "only {refused} were refused");
            for cut in [&[][..], &image[..100], &image[..2 * PAGE], b"some text"] {
                assert!(reopened(cut, &seat).unwrap_err().0.contains("damaged"));
            }
        }
    }

    #[test]
    fn a_store_serves_one_process_of_one_node() {
        let ([one, two], [elsewhere, _]) = (seats(), seats());
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let refusal = |seat| Store::open(&path, seat).err().unwrap().0;
        let first = Store::open(&path, &one).unwrap();
        assert!(refusal(&one).contains("is in use"));
        drop(first);
        assert!(refusal(&two).contains("another node (1, not 2)"));
        assert!(refusal(&elsewhere).contains("another cluster key"));
        assert_eq!(Store::open(&path, &one).unwrap().incarnation().life, 1);
    }
}
