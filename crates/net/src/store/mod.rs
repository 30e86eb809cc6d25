//! What a node keeps on disk across restarts: a snapshot, then what each save has changed.

mod records;

use crate::Seat;
use crate::cluster::Incarnation;
use blake2::{Blake2s256, Digest};
use jeton_core::{Error, Result, Saved, refuse};
use records::{Failure, Records};
use serde::{Deserialize, Serialize};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// A store is compacted at twice the size of its snapshot and so many bytes more. All compactions
/// together then write no more than a few times what the saves did.
const SLACK: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
enum Record {
    /// Follows the snapshot, and begins each later life.
    Label(Label),
    /// The first record, if it is one of these, is the snapshot.
    Save { state: Option<Splice>, log: Option<Vec<u8>>, history: Vec<u8> },
}

#[derive(Clone, Serialize, Deserialize)]
struct Label {
    /// Whose store it is, term by term.
    owner: Vec<(String, String)>,
    incarnation: Incarnation,
    /// How often the node has saved.
    saves: u64,
}

/// A change to some bytes: so many stay at each end, with this `middle` between them. A program in
/// another language gives its state whole, even if it has only added to a list.
#[derive(Serialize, Deserialize)]
struct Splice {
    kept: (usize, usize),
    middle: Vec<u8>,
}

impl Splice {
    fn between(old: &[u8], new: &[u8]) -> Self {
        let front = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let from_the_end = old[front..].iter().rev().zip(new[front..].iter().rev());
        let back = from_the_end.take_while(|(a, b)| a == b).count();
        Self { kept: (front, back), middle: new[front..new.len() - back].to_vec() }
    }

    fn apply(self, bytes: &mut Vec<u8>) -> Option<()> {
        let end = bytes.len().checked_sub(self.kept.1).filter(|&end| end >= self.kept.0)?;
        bytes.splice(self.kept.0..end, self.middle);
        Some(())
    }
}

/// All that a store holds for its node.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Contents {
    /// To be loaded in order.
    pub saved: Vec<Saved>,
    /// What the node's application has asked and been told.
    pub history: Vec<u8>,
}

/// An open store. No other process can open it meanwhile.
pub(crate) struct Store {
    path: PathBuf,
    records: Records,
    label: Label,
    /// See [`Saved::state`].
    state: Option<Vec<u8>>,
    snapshot_bytes: u64,
}

impl Store {
    /// The store at `path`, which must be that of the node in `seat`, as the node's next life
    /// finds it. It is created only if nothing at all is there.
    pub fn open(path: &Path, seat: &Seat) -> Result<(Self, Contents)> {
        let (owner, shown) = (owner(seat), path.display());
        if path.symlink_metadata().is_err_and(|it| it.kind() == ErrorKind::NotFound) {
            let label = Label { owner, incarnation: Incarnation::first(), saves: 0 };
            let records = Records::create(path, Record::Label(label.clone()).encode())
                .map_err(|cause| Error(format!("cannot create the store {shown}: {cause}")))?;
            let store = Self { path: path.into(), records, label, state: None, snapshot_bytes: 0 };
            return Ok((store, Contents::default()));
        }
        let (mut store, contents) = Self::read(path)?;
        let mut terms = store.label.owner.iter().zip(&owner);
        if let Some(((_, there), (name, here))) = terms.find(|(there, here)| there != here) {
            refuse!("the store {shown} is for another {name} ({there}, not {here})");
        }
        store.label.incarnation.life += 1;
        let label = Record::Label(store.label.clone()).encode();
        store.records.append(label).map_err(|cause| store.unwritable(cause))?;
        Ok((store, contents))
    }

    /// The store at `path` as it stands, whoever owns it.
    pub fn read(path: &Path) -> Result<(Self, Contents)> {
        let shown = path.display();
        let read = match Records::open(path) {
            Err(cause) if Records::is_in_use(&cause) => {
                refuse!("the store {shown} is in use; does this node run already?")
            }
            opened => opened,
        };
        let store = read.and_then(|(records, all)| {
            let (label, contents) = replay(&all)?;
            let state = contents.saved.last().and_then(|last| last.state.clone());
            let snapshot_bytes = all[0].len() as u64;
            Ok((Self { path: path.into(), records, label, state, snapshot_bytes }, contents))
        });
        store.map_err(|cause| {
            Error(format!("the store {shown} is damaged, unreadable or not Jeton's: {cause}"))
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn incarnation(&self) -> Incarnation {
        self.label.incarnation
    }

    /// How often [`save`](Self::save) has written, in all lives.
    pub fn saves(&self) -> u64 {
        self.label.saves
    }

    /// Whether these `changes` are none.
    pub fn has(&self, changes: &Saved) -> bool {
        changes.log.is_none() && changes.state == self.state
    }

    /// Makes the `changes` and adds to the `history`, both or neither, and syncs.
    pub fn save(&mut self, changes: Saved, history: Vec<u8>) -> Result<()> {
        let record = Record::save(self.state.as_deref(), &changes, history);
        self.records.append(record.encode()).map_err(|cause| self.unwritable(cause))?;
        (self.state, self.label.saves) = (changes.state, self.label.saves + 1);
        Ok(())
    }

    /// Whether it is time to [`compact`](Self::compact).
    pub fn is_overgrown(&self) -> bool {
        self.records.bytes > 2 * self.snapshot_bytes + SLACK
    }

    /// Replaces all saves by the `whole` that they add up to, and the history by any `summary`.
    pub fn compact(&mut self, whole: Saved, summary: Option<Vec<u8>>) -> Result<()> {
        let compact = || -> Result<_, Failure> {
            let history = match summary {
                Some(summary) => summary,
                None => replay(&self.records.all()?)?.1.history,
            };
            let records = [Record::save(None, &whole, history), Record::Label(self.label.clone())];
            self.records.replace(&records.map(|record| record.encode()))
        };
        compact().map_err(|cause| self.unwritable(cause))?;
        (self.state, self.snapshot_bytes) = (whole.state, self.records.bytes);
        Ok(())
    }

    fn unwritable(&self, cause: impl std::fmt::Display) -> Error {
        Error(format!("cannot write the store {}: {cause}", self.path.display()))
    }
}

impl Record {
    fn save(before: Option<&[u8]>, Saved { state, log }: &Saved, history: Vec<u8>) -> Self {
        let state = state.as_ref().map(|state| Splice::between(before.unwrap_or_default(), state));
        Self::Save { state, log: log.clone(), history }
    }

    fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("it is plain data")
    }
}

/// What these `records` add up to.
fn replay(records: &[Vec<u8>]) -> Result<(Label, Contents), Failure> {
    let (mut label, mut whole, mut contents) = (None, None, Contents::default());
    for record in records {
        match postcard::from_bytes(record)? {
            Record::Label(later) => label = Some(later),
            Record::Save { state, log, history } => {
                label.iter_mut().for_each(|label| label.saves += 1);
                match state {
                    Some(it) => it.apply(whole.get_or_insert_default()).ok_or("a save is lost")?,
                    None => whole = None,
                }
                contents.saved.extend(log.map(|log| Saved { state: None, log: Some(log) }));
                contents.history.extend(history);
            }
        }
    }
    contents.saved.push(Saved { state: whole, log: None });
    Ok((label.ok_or("it is empty")?, contents))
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

    fn seats() -> [Seat; 2] {
        Cluster::loopback("ricart-agrawala", &[]).unwrap()
    }

    /// What the next life finds in a file of these `bytes`, which the one after must find too.
    fn reopened(bytes: &[u8], seat: &Seat) -> Result<Contents> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let (_, contents) = Store::open(file.path(), seat)?;
        assert_eq!(contents, Store::open(file.path(), seat).unwrap().1);
        Ok(contents)
    }

    /// What so many `saves` of [`save`] add up to.
    fn contents(saves: u8) -> Contents {
        let logs = (1..=saves).map(|save| Saved { state: None, log: Some(vec![save]) });
        let state = Saved { state: Some(vec![saves; 1500]), log: None };
        Contents { saved: logs.chain([state]).collect(), history: (1..=saves).collect() }
    }

    fn save(store: &mut Store, save: u8) {
        store
            .save(Saved { state: Some(vec![save; 1500]), log: Some(vec![save]) }, vec![save])
            .unwrap();
    }

    #[test]
    fn a_torn_write_keeps_the_last_save() {
        const SECTOR: usize = 512;
        let ([seat, _], folder) = (seats(), tempfile::tempdir().unwrap());
        let path = folder.path().join("store");
        let (mut store, _) = Store::open(&path, &seat).unwrap();
        (1..=2).for_each(|round| save(&mut store, round));
        // A save is two commits, and the first is synced before the second begins.
        let before = fs::read(&path).unwrap();
        let third = Saved { state: Some(vec![3; 1500]), log: Some(vec![3]) };
        let record = Record::save(store.state.as_deref(), &third, vec![3]).encode();
        store.records.commit(&[record], false).unwrap();
        let between = fs::read(&path).unwrap();
        store.records.seal().unwrap();
        let after = fs::read(&path).unwrap();
        let mut rng = jeton_core::Rng::new(0, "sectors");
        let mut tear = |old: &[u8], new: &[u8]| {
            let mut torn = old.to_vec();
            torn.resize(old.len().max(new.len()), 0);
            let sectors = torn.chunks_mut(SECTOR).zip(new.chunks(SECTOR));
            sectors.filter(|_| rng.chance(0.5)).for_each(|(old, new)| old.copy_from_slice(new));
            reopened(&torn, &seat).unwrap()
        };
        for _ in 0..10 {
            assert!([contents(2), contents(3)].contains(&tear(&before, &between)));
            assert!(tear(&between, &after) == contents(3));
        }
    }

    #[test]
    fn damage_never_brings_back_an_earlier_state() {
        const PAGE: usize = 4096;
        let ([seat, _], folder) = (seats(), tempfile::tempdir().unwrap());
        let path = folder.path().join("store");
        let (mut store, _) = Store::open(&path, &seat).unwrap();
        (1..=3).for_each(|round| save(&mut store, round));
        let killed = fs::read(&path).unwrap();
        drop(store);
        for image in [killed, fs::read(&path).unwrap()] {
            let is_used = |&at: &usize| image[at..at + PAGE].iter().any(|&byte| byte != 0);
            let pages = (PAGE..image.len()).step_by(PAGE).filter(is_used).map(|at| at + 6);
            let (header_bits, mut refused) = ((0..8).map(|bit| (9, 1 << bit)), 0);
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
    fn a_save_writes_what_changed_and_compacting_loses_nothing() {
        let [seat, _] = seats();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let (mut store, _) = Store::open(&path, &seat).unwrap();
        let mut state = vec![0; 10_000];
        let whole = |state: &[u8]| Saved { state: Some(state.to_vec()), log: None };
        for save in 0..20 {
            let before = store.records.bytes;
            state.insert(5000, save);
            store.save(whole(&state), vec![save]).unwrap();
            assert!(save == 0 || store.records.bytes < before + 40);
            if save == 10 {
                store.compact(whole(&state), None).unwrap();
                assert!(
                    store.records.bytes < before + 150
                        && Store::read(&path).err().unwrap().0.contains("in use")
                );
            }
        }
        drop(store);
        let (mut store, found) = Store::open(&path, &seat).unwrap();
        assert!(found == Contents { saved: vec![whole(&state)], history: (0..20).collect() });
        store.compact(whole(&state), Some(vec![7])).unwrap();
        drop(store);
        let (store, found) = Store::read(&path).unwrap();
        assert_eq!((store.saves(), store.incarnation().life, found.history), (20, 1, vec![7]));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_store_is_overgrown_by_its_history_until_a_summary_replaces_that() {
        let ([seat, _], folder) = (seats(), tempfile::tempdir().unwrap());
        let path = folder.path().join("store");
        let (mut store, _) = Store::open(&path, &seat).unwrap();
        for is_overgrown in [false, true] {
            store.save(Saved::default(), vec![1; SLACK as usize * 2 / 3]).unwrap();
            assert_eq!(store.is_overgrown(), is_overgrown);
        }
        store.compact(Saved::default(), Some(vec![7])).unwrap();
        assert!(!store.is_overgrown());
        drop(store);
        let (store, found) = Store::read(&path).unwrap();
        assert!(!store.is_overgrown() && found.history == [7]);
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
        assert_eq!(Store::open(&path, &one).unwrap().0.incarnation().life, 1);
    }
}
