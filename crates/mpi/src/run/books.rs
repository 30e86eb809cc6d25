//! What the problem knows of all nodes, kept at rank 0 from the ranks' logs.

use super::log::Entry;
use super::read;
use jeton_core::report::Finish;
use jeton_core::{AnyValue, Judged, Node, Observation, Outcome, Place, Problem, Result, Rng};
use jeton_core::{Situation, Status, System, View};
use jeton_sim::prefetch;

/// The books of a run, whatever its problem.
pub(super) trait Books {
    /// Enters the `log` of a chapter of `rank`, up to the first violation.
    fn enter(&mut self, rank: usize, log: &[u8]) -> Result<Judged>;
    fn is_served(&self) -> bool;
    /// See [`Problem::call_at_rest`].
    fn call_at_rest(&mut self) -> Option<(usize, AnyValue)>;
    /// How the run ends if it is complete as it stands.
    fn finish(&self) -> Finish;
    fn outcome(&self) -> Outcome;
}

pub(super) struct BooksOf<'a, N: Node> {
    system: &'a System<N>,
    known: Known<N::Problem>,
    rng: Rng,
}

struct Known<P: Problem> {
    /// This run's copy, which gathers its statistics.
    problem: P,
    place: Place,
    records: Records<P::Record>,
    statuses: Vec<Status>,
    monitor: P::Monitor,
    /// For each rank, the shared records that it has numbered.
    numbered: Vec<Vec<u32>>,
}

impl<'a, N: Node> BooksOf<'a, N> {
    pub fn new(system: &'a System<N>, ranks: usize, seed: u64) -> Self {
        let known = Known::new(system.problem.clone(), system.place(0), ranks);
        Self { system, known, rng: Rng::new(seed, "application") }
    }

    #[inline(always)]
    fn viewing<T>(&self, then: impl FnOnce(&View<N::Problem>) -> T) -> T {
        let Known { records, statuses, monitor, .. } = &self.known;
        then(&View {
            scenario: &self.system.scenario,
            records: &|node| records.get(node),
            statuses: &|node| statuses[node],
            monitor,
        })
    }
}

impl<N: Node> Books for BooksOf<'_, N> {
    fn enter(&mut self, rank: usize, log: &[u8]) -> Result<Judged> {
        self.known.enter(rank, log)
    }

    fn is_served(&self) -> bool {
        self.known.problem.is_served()
    }

    fn call_at_rest(&mut self) -> Option<(usize, AnyValue)> {
        let Known { problem, records, statuses, monitor, .. } = &mut self.known;
        let records = &*records;
        let view = View {
            scenario: &self.system.scenario,
            records: &|node| records.get(node),
            statuses: &|node| statuses[node],
            monitor,
        };
        let (node, request) = problem.call_at_rest(&view, &mut self.rng)?;
        Some((node, AnyValue::new(request)))
    }

    fn finish(&self) -> Finish {
        Finish::owing(self.viewing(|view| self.system.debts(view, Situation::AtRest)))
    }

    fn outcome(&self) -> Outcome {
        self.viewing(|view| self.known.problem.outcome(view))
    }
}

impl<P: Problem> Known<P> {
    fn new(problem: P, mut place: Place, ranks: usize) -> Self {
        let nodes = place.scenario().nodes();
        let records = Records::new((0..nodes).map(|node| {
            place.move_to(node);
            problem.new_record(&place)
        }));
        let (statuses, numbered) = (vec![Status::Running; nodes], vec![Vec::new(); ranks]);
        let monitor = problem.new_monitor(place.scenario());
        Self { problem, place, records, statuses, monitor, numbered }
    }

    fn enter(&mut self, rank: usize, mut log: &[u8]) -> Result<Judged> {
        /// So many entries are decoded while their nodes are fetched into the cache.
        const AT_ONCE: usize = 32;
        let mut entries = Vec::with_capacity(AT_ONCE);
        while !log.is_empty() {
            while !log.is_empty() && entries.len() < AT_ONCE {
                let (node, entry): (u32, _) = read(&mut log)?;
                let node = node as usize;
                prefetch(&self.records.places, node..node + 1);
                prefetch(&self.statuses, node..node + 1);
                entries.push((node, entry));
            }
            let judged =
                entries.drain(..).try_for_each(|(node, entry)| self.book(rank, node, entry));
            if judged.is_err() {
                return Ok(judged);
            }
        }
        Ok(Ok(()))
    }

    #[inline]
    fn book(
        &mut self,
        rank: usize,
        node: usize,
        entry: Entry<P::Request, P::Indication>,
    ) -> Judged {
        match entry {
            Entry::Requested(request) => self.see(node, Observation::Requested(&request))?,
            Entry::Indicated(told) => self.see(node, Observation::Indicated(&told))?,
            Entry::Did(activity) => self.see(node, Observation::Did(activity))?,
            Entry::Numbered(told) => self.number(rank, node, &told)?,
            Entry::Became(number) => self.records.set(node, self.numbered[rank][number as usize]),
            Entry::Halted => self.statuses[node] = Status::Halted,
        }
        Ok(())
    }

    fn see(&mut self, node: usize, seen: Observation<P>) -> Judged {
        self.place.move_to(node);
        // A run over ranks has no clock.
        self.problem.measure(0.0, &self.place, seen);
        self.problem.note(&self.place, seen, self.records.get_mut(node))?;
        self.problem.watch(&self.place, seen, &mut self.monitor)
    }

    fn number(&mut self, rank: usize, node: usize, indication: &P::Indication) -> Judged {
        self.place.move_to(node);
        let mut record = self.records.get(node).clone();
        self.problem.note(&self.place, Observation::Indicated(indication), &mut record)?;
        let shared = self.records.share(record);
        self.numbered[rank].push(shared);
        self.records.set(node, shared);
        Ok(())
    }
}

/// Every node's record, of which equal ones may be held once.
struct Records<R> {
    /// For each node, a place in `shared` or, with [`OWN`] added, in `own`.
    places: Vec<u32>,
    shared: Vec<R>,
    own: Vec<R>,
}

/// Above the number of nodes of any network.
const OWN: u32 = 1 << 31;

impl<R: Clone + Eq> Records<R> {
    fn new(initial: impl ExactSizeIterator<Item = R>) -> Self {
        let places = Vec::with_capacity(initial.len());
        let mut records = Self { places, shared: Vec::new(), own: Vec::new() };
        for record in initial {
            if records.shared.last() != Some(&record) {
                records.shared.push(record);
            }
            records.places.push(records.shared.len() as u32 - 1);
        }
        records
    }

    fn share(&mut self, record: R) -> u32 {
        self.shared.push(record);
        self.shared.len() as u32 - 1
    }

    #[inline]
    fn get(&self, node: usize) -> &R {
        match self.places[node] {
            place @ OWN.. => &self.own[(place - OWN) as usize],
            place => &self.shared[place as usize],
        }
    }

    fn get_mut(&mut self, node: usize) -> &mut R {
        if self.places[node] < OWN {
            self.own.push(self.get(node).clone());
            self.places[node] = OWN + self.own.len() as u32 - 1;
        }
        &mut self.own[(self.places[node] - OWN) as usize]
    }

    /// Gives `node` the `shared` record.
    #[inline]
    fn set(&mut self, node: usize, shared: u32) {
        match &mut self.places[node] {
            // Its place would otherwise be lost, and another taken at its next change.
            place @ OWN.. => {
                self.own[(*place - OWN) as usize].clone_from(&self.shared[shared as usize])
            }
            place => *place = shared,
        }
    }
}
