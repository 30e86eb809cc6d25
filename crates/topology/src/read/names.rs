//! Numbers the nodes by name, in the order they come. Names are compared as exact text.

use jeton_core::{network::Labels, prefetch};
use std::hash::BuildHasher;
use unicode_normalization::UnicodeNormalization;

pub(super) struct Names {
    texts: Labels,
    /// One more than the node that each small plain number names, or 0. Most files name their
    /// nodes so, and the pages of this table cost nothing until they are written.
    by_number: Vec<u32>,
    /// The other nodes, by open addressing: each one's key, and one more than its number, or 0.
    /// Unlike a library's table, it finds a short name in one cache miss, which can be foreseen.
    by_key: Vec<(Key, u32)>,
    keys: usize,
    hasher: foldhash::fast::RandomState,
}

/// A short name, or else a hash, filled up with a byte that no text holds.
type Key = [u8; 16];

impl Names {
    pub fn for_text_of(bytes: usize) -> Self {
        let (texts, keys, hasher) = Default::default();
        let by_key = vec![Default::default(); 16];
        Self { texts, by_number: vec![0; bytes / 2], by_key, keys, hasher }
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        let Some(number) = self.small_number(name) else {
            let is_it = |&node: &u32| is_short(name) || self.texts.get(node as usize) == name;
            return self.with_key(self.key(name)).find(is_it);
        };
        self.by_number[number].checked_sub(1)
    }

    /// Adds a name that [`Self::find`] did not find.
    pub fn add(&mut self, name: &str) -> u32 {
        let node = self.texts.len() as u32;
        self.texts.push(name);
        if let Some(number) = self.small_number(name) {
            self.by_number[number] = node + 1;
            return node;
        }
        self.keys += 1;
        if 3 * self.keys > 2 * self.by_key.len() {
            let larger = vec![Default::default(); 2 * self.by_key.len()];
            let old = std::mem::replace(&mut self.by_key, larger);
            old.into_iter().filter(|entry| entry.1 > 0).for_each(|entry| self.insert(entry));
        }
        self.insert((self.key(name), node + 1));
        node
    }

    /// Starts to bring the entry of `name` into the cache.
    #[inline]
    pub fn prefetch(&self, name: &str) {
        match self.small_number(name) {
            Some(number) => self.prefetch_number(number),
            None => {
                let first = self.first_slot(self.key(name));
                prefetch(&self.by_key, first..first + 2);
            }
        }
    }

    #[inline]
    pub fn prefetch_number(&self, number: usize) {
        prefetch(&self.by_number, number..number + 1);
    }

    /// Brings the texts that long `names` will be compared with into the cache together.
    pub fn prefetch_long(&self, names: &Labels) {
        let long = names.iter().filter(|name| !is_short(name));
        let nodes: Vec<_> = long.filter_map(|name| self.with_key(self.key(name)).next()).collect();
        std::hint::black_box(Vec::from_iter(
            nodes.into_iter().map(|node| self.texts.get(node as usize)),
        ));
    }

    /// The node that a plain number names, added if it is new.
    #[inline]
    pub fn numbered(&mut self, number: u32) -> u32 {
        match self.by_number.get(number as usize) {
            Some(&known) if known > 0 => known - 1,
            _ => {
                let mut buffer = itoa::Buffer::new();
                let name = buffer.format(number);
                self.find(name).unwrap_or_else(|| self.add(name))
            }
        }
    }

    pub fn count(&self) -> usize {
        self.texts.len()
    }

    pub fn into_texts(self) -> Labels {
        self.texts
    }

    #[inline]
    fn key(&self, name: &str) -> Key {
        let mut key = [0xff; size_of::<Key>()];
        match is_short(name) {
            true => key[..name.len()].copy_from_slice(name.as_bytes()),
            false => key[1..9].copy_from_slice(&(self.hasher.hash_one(name) >> 1).to_le_bytes()),
        }
        key
    }

    #[inline]
    fn first_slot(&self, key: Key) -> usize {
        self.hasher.hash_one(u128::from_ne_bytes(key)) as usize & (self.by_key.len() - 1)
    }

    /// The slots in which `key` may lie, in order.
    #[inline]
    fn slots(&self, key: Key) -> impl Iterator<Item = usize> + use<> {
        let mask = self.by_key.len() - 1;
        (self.first_slot(key)..).map(move |slot| slot & mask)
    }

    #[inline]
    fn with_key(&self, key: Key) -> impl Iterator<Item = u32> {
        let entries = self.slots(key).map(|slot| &self.by_key[slot]).take_while(|it| it.1 > 0);
        entries.filter(move |entry| entry.0 == key).map(|entry| entry.1 - 1)
    }

    fn insert(&mut self, entry: (Key, u32)) {
        let free = self.slots(entry.0).find(|&slot| self.by_key[slot].1 == 0);
        self.by_key[free.expect("a third of the slots are free")] = entry;
    }

    /// `07` is another name than `7`.
    #[inline]
    fn small_number(&self, name: &str) -> Option<usize> {
        let is_plain = name.len() == 1 || !name.starts_with('0');
        let number = super::digits(name).filter(|&n| is_plain && n < self.by_number.len() as u64);
        number.map(|number| number as usize)
    }
}

fn is_short(name: &str) -> bool {
    name.len() <= size_of::<Key>()
}

/// The names as integers, if they are integers and stay distinct as such.
pub(crate) fn integer_ids(names: &Labels) -> Option<Vec<i64>> {
    let ids: Vec<i64> = names.iter().map(|name| name.parse().ok()).collect::<Option<_>>()?;
    let has_other_spellings =
        |name: &str| name != "0" && (name.starts_with(['0', '+']) || name.starts_with("-0"));
    let are_distinct = || foldhash::HashSet::from_iter(&ids).len() == ids.len();
    (!names.iter().any(has_other_spellings) || are_distinct()).then_some(ids)
}

/// Points out two names that differ only as a slip of the hand would make them. Large files are
/// not typed, and are not searched.
pub(super) fn look_alikes(names: &Labels) -> Option<String> {
    const MOST_TYPED: usize = 10_000;
    let mut seen = foldhash::HashMap::default();
    names.iter().take(if names.len() <= MOST_TYPED { MOST_TYPED } else { 0 }).find_map(|name| {
        let letters = name
            .trim_end_matches(".0")
            .trim_end_matches('.')
            .nfkc()
            .filter(|letter| !letter.is_whitespace());
        let other = seen.insert(letters.flat_map(char::to_lowercase).collect::<String>(), name)?;
        let (other, name) = (super::quoted(other), super::quoted(name));
        Some(format!("{other} and {name} are two nodes, since names are compared exactly"))
    })
}
