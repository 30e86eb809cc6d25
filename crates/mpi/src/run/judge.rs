//! Rank 0 reads the ranks' chapters as they come, each after those that could have caused it.
//! In that order they are one possible run, and the problem judges it as it would any other.

use super::books::Books;
use super::log::Chapter;
use super::shadow::Shadow;
use jeton_core::report::Finish;
use jeton_core::schedule::merge::{CausalMerge, Turn};
use jeton_core::{AnyValue, Ending, Outcome, Result, System, Violation};

pub(super) struct Judge<'a> {
    books: Box<dyn Books + 'a>,
    shadow: Option<Shadow<'a>>,
    never_rests: bool,
    /// For each rank, the chapters that wait for their causes.
    chapters: CausalMerge<Chapter>,
    broken: Option<Violation>,
}

impl<'a> Judge<'a> {
    pub fn new(system: &'a System, books: Box<dyn Books + 'a>, ranks: usize) -> Self {
        let (shadow, broken) = match system.invariants.map(|_| Shadow::new(system)).transpose() {
            Ok(shadow) => (shadow, None),
            Err(violation) => (None, Some(violation)),
        };
        Self {
            books,
            shadow,
            never_rests: system.program.ending == Ending::Forever,
            chapters: CausalMerge::new(ranks),
            broken,
        }
    }

    /// Takes the next `chapter` of `rank`, and reads all that can now be read. After each,
    /// `progress` is told its rank and how many of that rank's have been read.
    pub fn take(
        &mut self,
        rank: usize,
        chapter: Chapter,
        mut progress: impl FnMut(usize, u64),
    ) -> Result<()> {
        self.chapters.push(rank, chapter);
        let turn = |_, it: &Chapter, read: &[u64]| Turn::after(it.after.iter().copied(), read, ());
        while let Some((rank, chapter)) = self.chapters.pop(None, turn) {
            if self.broken.is_none() {
                let mut steps = chapter.steps.into_iter();
                let repeat = |shadow: &mut Shadow| steps.try_for_each(|step| shadow.repeat(step));
                let entered = self.books.enter(rank, &chapter.log)?;
                self.broken =
                    entered.and_then(|()| self.shadow.as_mut().map_or(Ok(()), repeat)).err();
            }
            progress(rank, self.chapters.taken(rank));
        }
        Ok(())
    }

    fn is_served(&self) -> bool {
        self.never_rests && self.books.is_served()
    }

    /// Whether the run need go no further, although the nodes could.
    pub fn has_seen_enough(&self) -> bool {
        self.broken.is_some() || self.is_served()
    }

    /// The call that some node's application makes now that all ranks rest.
    pub fn call_at_rest(&mut self) -> Option<(usize, AnyValue)> {
        self.books.call_at_rest()
    }

    /// Judges the run, all of which it has read. Ranks have given these reasons to end it `early`.
    pub fn conclude(mut self, early: Vec<Finish>) -> (Finish, Outcome) {
        assert!(self.chapters.waiting().next().is_none(), "a chapter waits for a lost one");
        let broken = self.broken.take().or_else(|| self.shadow.take()?.judge().err());
        let counts = |finish: &Finish| !(matches!(finish, Finish::Stopped(_)) && self.is_served());
        let early = early.into_iter().filter(counts).min_by_key(|it| it.violations().is_empty());
        let finish = broken.map(Finish::Broke).or(early).unwrap_or_else(|| self.books.finish());
        (finish, self.books.outcome())
    }
}

#[cfg(test)]
mod tests {
    use super::super::books::BooksOf;
    use super::super::log::{Cause, Log, Step};
    use super::*;
    use jeton_algorithms::mutex::{Enter, MutualExclusion, Request, token_ring::TokenRing};
    use jeton_core::property::{JUDGEABLE, NO_MESSAGE_LEFT};
    use jeton_core::{Network, Port, Scenario};

    fn ring_of_two() -> System {
        let scenario = Scenario::with(Network::ring(&[0, 1]), vec![1, 2], vec![0]);
        System::of::<TokenRing>(scenario).unwrap()
    }

    /// The properties that these chapters, each with its rank, break.
    fn broken(system: &System, chapters: Vec<(usize, Chapter)>) -> Vec<String> {
        let problem = MutualExclusion::new(&system.scenario).unwrap();
        let mut judge = Judge::new(system, Box::new(BooksOf::new(system, problem, 2, 0)), 2);
        for (rank, chapter) in chapters {
            judge.take(rank, chapter, |_, _| {}).unwrap();
        }
        judge.conclude(Vec::new()).0.violations().iter().map(|it| it.property.to_string()).collect()
    }

    #[test]
    fn a_chapter_is_read_after_its_causes() {
        let system = ring_of_two();
        let chapter = |node, request, after: &[(usize, u64)]| {
            let mut log = Log::new(&MutualExclusion::new(&system.scenario).unwrap());
            log.request(node, &request);
            if request == Request::Acquire {
                log.indication(node, &Enter, &Default::default());
            }
            (node, Chapter { after: after.to_vec(), log: log.bytes, steps: Vec::new() })
        };
        let arrivals = |written| {
            vec![
                chapter(1, Request::Acquire, &[]),
                chapter(0, Request::Acquire, &[(1, written)]),
                chapter(1, Request::Release, &[]),
            ]
        };
        assert_eq!(broken(&system, arrivals(2)), [""; 0]);
        assert_eq!(broken(&system, arrivals(1)), ["at most one inside"]);
    }

    #[test]
    fn invariants_see_the_repeated_steps() {
        let mut system = ring_of_two();
        system.invariants = Some(|snapshot| match snapshot.in_transit[..] {
            [ref token] if token.to.node == 0 => Err(NO_MESSAGE_LEFT.broken("on its way back")),
            _ => Ok(()),
        });
        let token = || AnyValue::new(jeton_algorithms::mutex::token_ring::Message::Token);
        let step = |node, cause| {
            let steps = vec![Step { node, cause, choices: Vec::new() }];
            (node, Chapter { steps, ..Chapter::default() })
        };
        let (start, pass) =
            (|| step(0, Cause::Start), || step(1, Cause::Message(Port::PREVIOUS, token())));
        assert_eq!(broken(&system, vec![start()]), [""; 0]);
        assert_eq!(broken(&system, vec![start(), pass()]), [NO_MESSAGE_LEFT.name]);
        assert_eq!(broken(&system, vec![pass()]), [JUDGEABLE.name]);
    }
}
