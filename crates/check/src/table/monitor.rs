//! The problem's monitor, and verifying what the problem says of its interest.
//!
//! An observation in which the problem claims no interest is never shown to the monitor, and the
//! reduction moves one that may be hastened. A wrong claim could hide a violation, so each is tried
//! on every monitor state that the search meets. If one fails, the search begins again and treats
//! all observations of that class as ordered.

use super::{Table, weight};
use crate::budget::{Budget, Flow, Stop};
use jeton_core::step::guarded;
use jeton_core::{Activity, AnyProblem, AnyValue, Interest, Observation, Place, Problem};
use std::mem::{Discriminant, discriminant};

/// An [`Observation`] that owns its contents.
#[derive(PartialEq, Eq, Hash)]
pub enum Observed {
    Requested(AnyValue),
    Indicated(AnyValue),
    Did(Activity),
}

/// All requests, all indications, or one kind of activity.
pub type Class = (Discriminant<Observed>, Option<Discriminant<Activity>>);

impl Observed {
    fn of(seen: Observation<AnyProblem>) -> Self {
        match seen {
            Observation::Requested(request) => Self::Requested(request.clone()),
            Observation::Indicated(indication) => Self::Indicated(indication.clone()),
            Observation::Did(activity) | Observation::WrappedDid(activity) => Self::Did(activity),
        }
    }

    fn observation(&self) -> Observation<'_, AnyProblem> {
        match self {
            Self::Requested(request) => Observation::Requested(request),
            Self::Indicated(indication) => Observation::Indicated(indication),
            Self::Did(activity) => Observation::Did(*activity),
        }
    }

    fn class(&self) -> Class {
        (discriminant(self), if let Self::Did(did) = self { Some(discriminant(did)) } else { None })
    }
}

impl Table {
    /// The number of what was `seen` at `place`, and how much the monitor cares.
    pub(super) fn number_observation(
        &mut self,
        place: &Place,
        seen: Observation<AnyProblem>,
    ) -> Flow<(u32, Interest)> {
        let key = (place.position(), Observed::of(seen));
        if let Some((number, _, &interest)) = self.observations.get_full(&key) {
            return Ok((number as u32, interest));
        }
        let is_trusted = !self.cautions.distrusted.contains(&key.1.class());
        let interest =
            if is_trusted { self.system.problem.interest(seen) } else { Interest::Ordered };
        self.bytes += weight(&key);
        let number = self.observations.insert_full(key, interest).0;
        (0..self.monitors.len()).try_for_each(|monitor| self.verify_ignored(monitor, number))?;
        Ok((number as u32, interest))
    }

    /// The number of `monitor` once it has seen an `observation`, unless it objects.
    pub(super) fn watched(&mut self, monitor: u32, observation: u32) -> Flow<Option<u32>> {
        let after = self.after(self.monitors[monitor as usize].clone(), observation as usize);
        let Some(after) = after else { return Ok(None) };
        let (number, is_new) = self.monitors.insert_full(after);
        if is_new {
            self.bytes += weight(&self.monitors[number]);
            self.verify_ignored(number, 0)?;
        }
        Ok(Some(number as u32))
    }

    /// `monitor` once it has seen an `observation`, unless it objects. The two may never meet in a
    /// real run, so a panic is an objection too.
    fn after(&self, mut monitor: AnyValue, observation: usize) -> Option<AnyValue> {
        let ((node, observed), _) = self.observations.get_index(observation)?;
        let (place, problem) = (self.system.place(*node), &self.system.problem);
        let watch = || problem.watch(&place, observed.observation(), &mut monitor);
        guarded(watch).ok()?.ok().map(|()| monitor)
    }

    /// Verifies that the observations without interest, from the `first` on, leave `monitor` alone.
    fn verify_ignored(&mut self, monitor: usize, first: usize) -> Flow {
        let (before, mut place) = (&self.monitors[monitor], self.system.place(0));
        let mut after = before.clone();
        let mut observations = self.observations[first..].iter();
        let is_heeded = |((node, observed), &interest): (&(usize, Observed), _)| {
            interest == Interest::None && {
                place.move_to(*node);
                let watch =
                    || self.system.problem.watch(&place, observed.observation(), &mut after);
                guarded(watch) != Ok(Ok(())) || after != *before
            }
        };
        observations.position(is_heeded).map_or(Ok(()), |index| self.distrust(first + index))
    }

    /// Gives up hastening observations, if verifying that would take more than so many `moves`.
    pub fn limit_hastened(&mut self, moves: u64) -> Flow {
        let all = self.observations.values().enumerate();
        let hastened = Vec::from_iter(all.filter(|it| *it.1 == Interest::MayHasten).map(|it| it.0));
        let is_dear = (hastened.len() * self.monitors.len()) as u64 > moves;
        if is_dear { self.distrust(hastened[0]) } else { Ok(()) }
    }

    /// Verifies each observation that may be hastened: if the monitor accepts it just before
    /// another node's, it accepts it just after too, and ends the same.
    pub fn verify_hastened(&mut self, budget: &Budget) -> Flow {
        let with = |least| {
            let all = self.observations.iter().enumerate();
            let heeded = all.filter(move |(_, (_, interest))| **interest >= least);
            heeded.map(|(number, ((node, _), &interest))| (number, *node, interest))
        };
        let hastened = with(Interest::MayHasten).filter(|it| it.2 == Interest::MayHasten);
        for (early, node, _) in hastened {
            for monitor in &self.monitors {
                budget.allows(0)?;
                let Some(sooner) = self.after(monitor.clone(), early) else { continue };
                let differs = |(other, _, _)| {
                    let later = || self.after(self.after(monitor.clone(), other)?, early);
                    self.after(sooner.clone(), other).is_some_and(|end| Some(end) != later())
                };
                if with(Interest::MayHasten).filter(|other| other.1 != node).any(differs) {
                    return self.distrust(early);
                }
            }
        }
        Ok(())
    }

    fn distrust(&mut self, observation: usize) -> Flow {
        let ((_, observed), _) = self.observations.get_index(observation).expect("it is numbered");
        self.cautions.distrusted.push(observed.class());
        Err(Stop::Restart)
    }
}
