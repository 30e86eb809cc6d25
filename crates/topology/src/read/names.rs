//! Numbers the nodes by name, in the order they come. Names are compared as exact text.

use hashbrown::HashTable;
use jeton_core::network::Labels;
use std::hash::BuildHasher;
use unicode_normalization::UnicodeNormalization;

pub(super) struct Names {
    texts: Labels,
    /// One more than the node that each small plain number names, or 0. Most files name their
    /// nodes so, and the pages of this table cost nothing until they are written.
    by_number: Vec<u32>,
    /// The other nodes, each with the low half of its hash.
    by_hash: HashTable<(u32, u32)>,
    hasher: foldhash::fast::RandomState,
}

impl Names {
    pub fn for_text_of(bytes: usize) -> Self {
        let (texts, by_hash, hasher) = Default::default();
        Self { texts, by_number: vec![0; bytes / 2], by_hash, hasher }
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        match self.small_number(name) {
            Some(number) => self.by_number[number].checked_sub(1),
            None => self.find_hashed(name),
        }
    }

    /// Adds a name that [`Self::find`] did not find.
    pub fn add(&mut self, name: &str) -> u32 {
        let node = self.texts.len() as u32;
        self.texts.push(name);
        match self.small_number(name) {
            Some(number) => self.by_number[number] = node + 1,
            None => {
                let hash = self.hasher.hash_one(name) as u32;
                self.by_hash.insert_unique(widened(hash), (node, hash), |entry| widened(entry.1));
            }
        }
        node
    }

    /// Brings these numbers' entries into the cache together, with no branch to wait on each.
    pub fn prefetch(&self, numbers: impl Iterator<Item = u32>) {
        let entries = numbers.filter_map(|number| self.by_number.get(number as usize));
        std::hint::black_box(entries.fold(0, |sum, entry| sum ^ entry));
    }

    /// The same for any `names`. Each pass fetches what the next one reads.
    pub fn prefetch_named(&self, names: &Labels) {
        let (mut numbers, mut hashes) = (Vec::new(), Vec::new());
        for name in names.iter() {
            match self.small_number(name) {
                Some(number) => numbers.push(number as u32),
                None => hashes.push(self.hasher.hash_one(name) as u32),
            }
        }
        self.prefetch(numbers.into_iter());
        let first_entry = |hash: &u32| self.by_hash.find(widened(*hash), |_| true);
        let entries: Vec<_> = hashes.iter().filter_map(first_entry).collect();
        let nodes: Vec<_> = entries.into_iter().map(|entry| entry.0 as usize).collect();
        let texts: Vec<_> = nodes.into_iter().map(|node| self.texts.get(node)).collect();
        std::hint::black_box(texts);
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

    fn find_hashed(&self, name: &str) -> Option<u32> {
        let hash = self.hasher.hash_one(name) as u32;
        let is_it =
            |entry: &(u32, u32)| entry.1 == hash && self.texts.get(entry.0 as usize) == name;
        self.by_hash.find(widened(hash), is_it).map(|entry| entry.0)
    }

    /// `07` is another name than `7`.
    #[inline]
    fn small_number(&self, name: &str) -> Option<usize> {
        let is_plain = name.len() == 1 || !name.starts_with('0');
        let number = super::digits(name).filter(|&n| is_plain && n < self.by_number.len() as u64);
        number.map(|number| number as usize)
    }
}

/// The table reads both ends of a hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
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
