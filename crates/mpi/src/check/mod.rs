//! A family of instances on many ranks, with a journal to resume from.

mod gathering;
mod part;

use crate::farm::Farm;
use crate::{Ranks, fingerprint};
use gathering::Gathering;
use jeton_check::{CheckReport, Family, Limits, Options};
use jeton_core::{Error, Result, refuse};
use part::{Answer, End};
use std::path::Path;
use std::time::Instant;

/// What rank 0 is asked to keep.
#[derive(Clone, Copy, Default)]
pub struct Keeping<'a> {
    /// The file that keeps finished instances.
    pub journal: Option<&'a Path>,
    /// Tells this version of the algorithm from others, whose lines in the journal do not count.
    pub build: &'a str,
    /// Whether the run that costs most is wanted, which takes a second search of its instance.
    pub dearest: bool,
}

/// At rank 0: judges `family` with all ranks, as [`Family::judge`] would alone. Also tells how
/// many instances came from the journal. The other ranks call [`serve`].
pub fn lead(
    ranks: &Ranks,
    family: &Family,
    options: &Options,
    keeping: Keeping,
) -> Result<(CheckReport, u64)> {
    let (started, mut gathering) = (Instant::now(), Gathering::new(family, options));
    on_farm(ranks, family, options, |farm| {
        if let Some(path) = keeping.journal {
            gathering.resume(path, fingerprint::of((farm.fingerprint, keeping.build)))?;
        }
        farm.lead(&mut gathering)
    })?;
    // A run refers to its program, so it cannot travel. Its instance is searched again here.
    let limits = Limits { seconds: None, ..options.limits };
    let again = |index: u64| family.check(index..index + 1, &Options { limits, ..options.clone() });
    let (violated, is_whole) = (gathering.violated(), gathering.is_whole());
    let Gathering { mut sum, end, stopped, resumed, .. } = gathering;
    match (violated, end) {
        (Some(index), _) => {
            let found = again(index)?;
            if found.last.is_none() {
                refuse!("instance {index} broke a property once, and held when it was repeated");
            }
            sum.tally.merge(found);
        }
        (None, Some((_, End::Refused(cause)))) => return Err(Error(cause)),
        (None, Some((_, End::Stopped(limit, begun)))) => {
            sum.merge(begun.sum(&family.program));
            sum.tally.checked.stopped = Some(limit);
        }
        _ if stopped.is_some() => sum.tally.checked.stopped = stopped,
        _ if !is_whole => refuse!("the journal is damaged: its instances overlap; name another"),
        _ => {
            if let Some((costs, index)) = sum.tally.checked.costs.as_mut().zip(sum.dearest)
                && keeping.dearest
            {
                costs.dearest = again(index)?.checked.costs.and_then(|costs| costs.dearest);
            }
        }
    }
    Ok((CheckReport::new(family, options, sum.tally, started.elapsed().as_secs_f64())?, resumed))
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
    /// With fewer instances than this for each thread, a rank's threads work on one at a time.
    const INSTANCES_PER_THREAD: usize = 4;
    let threads = options.threads.max(1);
    let is_many = family.len() >= (INSTANCES_PER_THREAD * threads * ranks.count()) as u64;
    let lanes = if is_many { threads } else { 1 };
    let share = Options {
        threads: threads / lanes,
        limits: Limits { bytes: options.limits.bytes / lanes as u64, ..options.limits },
        progress: Default::default(),
        ..options.clone()
    };
    let Options { faults, early_starts, reduction, safety_only, costs, prefix, .. } = options;
    let search = (early_starts, reduction, safety_only, costs, prefix);
    let asked = format!("{:?} {faults:?}", family.varying);
    act(&Farm {
        ranks,
        fingerprint: fingerprint::of((family.program.name(), &family.scenarios, search, asked)),
        threads: lanes,
        work: &|job| Ok(Answer::to(job, family, &share)),
        dismissed: &share.progress.interrupted,
    })
}
