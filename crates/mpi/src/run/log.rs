//! What a rank tells rank 0 of its nodes.

use foldhash::HashMap;
use jeton_core::{Activity, Error, EventKind, Problem, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// What one rank did since it last polled for messages from other ranks.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct LogBatch {
    /// Its causal dependencies: for each batch of messages received, the sending rank and how many
    /// log batches that rank had written. Rank 0 must read those before this one.
    pub after: Vec<(usize, u64)>,
    /// Nodes' positions, each with an [`Entry`].
    #[serde(with = "serde_bytes")]
    pub log: Vec<u8>,
    /// For an algorithm with invariants, its [`Step`]s as JSON, which requests need.
    #[serde(with = "serde_bytes")]
    pub steps: Vec<u8>,
}

/// One thing about one node, whose requests are `R` and indications `I`.
#[derive(Serialize, Deserialize)]
pub(super) enum Entry<R, I> {
    Requested(R),
    Indicated(I),
    Did(Activity),
    /// It indicated this. The indication and the resulting record get the next number of its rank.
    Numbered(I),
    /// It made the indication with this number, and has the same record after it.
    Became(u32),
    Halted,
}

/// Enough of one step to repeat it.
#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    pub node: usize,
    pub kind: EventKind,
    pub choices: Vec<usize>,
}

/// Writes the entries of one rank.
///
/// Most problems only want each node's record, and a million nodes of a tree or an election have
/// a few dozen distinct ones. So those are numbered, and rank 0 keeps a number for each node.
pub(super) struct Log<P: Problem> {
    pub bytes: Vec<u8>,
    tells_all: bool,
    numbers: HashMap<P::Record, (u32, P::Indication)>,
    /// Rises with each hit in `numbers` and falls with each miss. At 0 the records are too varied
    /// to be worth looking up.
    patience: usize,
}

impl<P: Problem> Log<P> {
    const MOST_NUMBERS: usize = 4096;

    pub fn new(problem: &P) -> Self {
        let tells_all = !problem.heeds_only_indications();
        let patience = if tells_all { 0 } else { 2 * Self::MOST_NUMBERS };
        Self { bytes: Vec::new(), tells_all, numbers: HashMap::default(), patience }
    }

    /// Tells of an `activity`, as far as the problem heeds it.
    #[inline(always)]
    pub fn activity(&mut self, node: usize, activity: Activity) {
        if self.tells_all {
            self.write(node, Entry::Did(activity));
        }
        if activity == Activity::Halted {
            self.write(node, Entry::Halted);
        }
    }

    pub fn request(&mut self, node: usize, request: &P::Request) {
        self.write(node, Entry::Requested(request));
    }

    /// Tells of an `indication` that has left `node` with this `record`.
    pub fn indication(&mut self, node: usize, indication: &P::Indication, record: &P::Record) {
        let mut entry = Entry::Indicated(indication);
        if self.patience > 0 {
            let known = self.numbers.get(record);
            if let Some(&(number, _)) = known.filter(|(_, told)| told == indication) {
                self.patience += 1;
                return self.write(node, Entry::Became(number));
            }
            self.patience -= 1;
            if known.is_none() && self.numbers.len() < Self::MOST_NUMBERS {
                let number = self.numbers.len() as u32;
                self.numbers.insert(record.clone(), (number, indication.clone()));
                entry = Entry::Numbered(indication);
            }
        }
        self.write(node, entry);
    }

    #[inline(never)]
    fn write(&mut self, node: usize, entry: Entry<&P::Request, &P::Indication>) {
        append(&mut self.bytes, &(node as u32, entry));
    }
}

#[inline]
pub(super) fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("a message can be encoded");
}

#[inline]
pub(super) fn read<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|cause| {
        Error(format!("cannot decode a {}: {cause}", std::any::type_name::<T>()))
    })?;
    *bytes = rest;
    Ok(value)
}
