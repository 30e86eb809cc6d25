//! Packing a state into words. Each bit of each field gets its place when it is first needed, and
//! keeps it, so states that are already stored never have to be packed again.

/// A field, and a bit of its value.
pub type Bit = (u32, u32);

const UNPLACED: u32 = u32::MAX;

pub struct Layout {
    /// For each field and each bit of its value, the place in the words.
    places: Vec<Vec<u32>>,
    /// For each place, what it holds.
    pub holders: Vec<Bit>,
}

/// The positions of the set bits of `word`.
#[inline]
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then_some(word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(position)
    })
}

impl Layout {
    pub fn new(fields: usize) -> Self {
        Self { places: vec![Vec::new(); fields], holders: Vec::new() }
    }

    /// The words of a packed state. Rounded up, since each increase copies the store.
    pub fn words(&self) -> usize {
        match self.holders.len().div_ceil(64).max(1) {
            words @ ..=4 => words,
            words => words.next_multiple_of((words.next_power_of_two() / 8).max(2)),
        }
    }

    pub fn place(&mut self, (field, bit): Bit) {
        let places = &mut self.places[field as usize];
        places.resize(places.len().max(bit as usize + 1), UNPLACED);
        if places[bit as usize] == UNPLACED {
            places[bit as usize] = self.holders.len() as u32;
            self.holders.push((field, bit));
        }
    }

    /// Flips the `bits` of `field` in `words`. Those that have no place are added to `wanted`.
    #[inline]
    pub fn flip(&self, words: &mut [u64], field: usize, bits: u32, wanted: &mut Vec<Bit>) {
        for bit in ones(bits.into()) {
            match self.places[field].get(bit) {
                Some(&place) if place != UNPLACED => {
                    words[place as usize / 64] ^= 1 << (place % 64)
                }
                _ => wanted.push((field as u32, bit as u32)),
            }
        }
    }

    /// Turns `words` from the packing of `before` into that of `after`.
    #[inline]
    pub fn repack(&self, words: &mut [u64], before: &[u32], after: &[u32], wanted: &mut Vec<Bit>) {
        // A mask of the changes first, so that no branch depends on a single field.
        for (block, (before, after)) in before.chunks(64).zip(after.chunks(64)).enumerate() {
            let pairs = before.iter().zip(after).enumerate();
            let changed =
                pairs.fold(0, |mask, (index, (old, new))| mask | u64::from(old != new) << index);
            for index in ones(changed) {
                self.flip(words, 64 * block + index, before[index] ^ after[index], wanted);
            }
        }
    }

    pub fn unpack(&self, words: &[u64], state: &mut Vec<u32>) {
        state.clear();
        state.resize(self.places.len(), 0);
        for (index, &word) in words.iter().enumerate() {
            for position in ones(word) {
                let (field, bit) = self.holders[64 * index + position];
                state[field as usize] |= 1 << bit;
            }
        }
    }

    pub fn get(&self, words: &[u64], field: usize) -> u32 {
        let placed = self.places[field].iter().enumerate().filter(|&(_, &place)| place != UNPLACED);
        placed
            .map(|(bit, &place)| (words[place as usize / 64] >> (place % 64) & 1) << bit)
            .sum::<u64>() as u32
    }
}
