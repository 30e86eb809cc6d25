//! A family of instances on many ranks.

use crate::Ranks;
use crate::farm::{Dispatcher, Farm, Job};
use jeton_check::{Answer, CheckReport, Coordinator, Family, Keeping, Options, Searcher};
use jeton_core::{Error, Result};

/// At rank 0: judges `family` with all ranks, as [`Family::judge_keeping`] would alone. The other
/// ranks call [`serve`].
pub fn lead(
    ranks: &Ranks,
    family: &Family,
    options: &Options,
    keeping: Keeping,
) -> Result<(CheckReport, u64)> {
    let mut coordinator = Coordinator::new(family, options, keeping)?;
    on_farm(ranks, family, options, |farm| farm.lead(&mut coordinator))?;
    coordinator.conclude()
}

/// Checks the instances of `family` that rank 0 asks for.
pub fn serve(ranks: &Ranks, family: &Family, options: &Options) -> Result<()> {
    on_farm(ranks, family, options, |farm| farm.serve())
}

fn on_farm<R>(
    ranks: &Ranks,
    family: &Family,
    options: &Options,
    act: impl FnOnce(&Farm<Answer>) -> R,
) -> R {
    if cfg!(not(feature = "mpi")) {
        unreachable!("{}", crate::NO_RANKS);
    }
    let searcher = Searcher::new(family, options, ranks.count());
    act(&Farm {
        ranks,
        fingerprint: family.fingerprint(options),
        threads: searcher.lanes(),
        work: &|job| Ok(searcher.answer(job)),
        dismissed: &searcher.dismissed,
    })
}

impl Dispatcher<Answer> for Coordinator<'_> {
    type Error = Error;
    /// Jobs grow until they outlast an exchange of letters, and later instances may be far larger.
    const MOST_JOBS_AHEAD: u64 = 1;

    fn left(&self) -> u64 {
        Coordinator::left(self)
    }

    fn next(&mut self, threads: u64) -> Option<Job> {
        Coordinator::next(self, threads)
    }

    fn receive(&mut self, finished: Option<(Job, Answer)>) -> Result<bool> {
        Coordinator::receive(self, finished.map(|(_, answer)| answer))
    }
}
