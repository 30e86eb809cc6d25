//! A search on many ranks.

use crate::Ranks;
use jeton_core::Result;
use jeton_sweep::search::Team;

impl Team for Ranks {
    fn member(&self) -> usize {
        self.rank()
    }

    fn gather(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        self.all_gather(own)
    }
}
