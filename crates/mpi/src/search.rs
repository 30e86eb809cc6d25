//! A search on many ranks.

use crate::Ranks;
use jeton_core::Result;
use jeton_sweep::search::Team;

impl Team for Ranks {
    fn member(&self) -> usize {
        self.rank()
    }

    fn gather(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        if !self.leads() {
            self.send(0, &own);
            return Ok(self.wait()?.1);
        }
        let mut all = vec![Vec::new(); self.count()];
        all[0] = own;
        for _ in 1..self.count() {
            let (rank, theirs) = self.wait()?;
            all[rank] = theirs;
        }
        self.send_to_others(&all);
        Ok(all)
    }
}
