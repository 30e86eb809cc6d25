//! What the problem knows of all nodes, kept at rank 0 from the ranks' logs.

use super::log::{Entry, read};
use jeton_core::prefetch;
use jeton_core::{AnyValue, Judged, Observation, Outcome, Place, Problem, Program, Result, Rng};
use jeton_core::{Debt, Monitor, Records, Status, System};

/// Rank 0's monitor, whatever its problem.
pub(super) trait AnyMonitor {
    /// Enters the `log` of a log batch of `rank`, up to the first violation.
    fn enter(&mut self, rank: usize, log: &[u8]) -> Result<Judged>;
    fn is_served(&self) -> bool;
    fn have_all_halted(&self) -> bool;
    /// See [`Problem::call_at_rest`].
    fn call_at_rest(&mut self) -> Option<(usize, AnyValue)>;
    /// What the run achieved, and what it still owes if it `is_complete`.
    fn conclude(&self, is_complete: bool) -> (Outcome, Vec<Debt>);
}

pub(super) struct TypedMonitor<'a, P: Problem> {
    program: &'a Program,
    place: Place,
    records: SharedRecords<P::Record>,
    statuses: Vec<Status>,
    monitor: Monitor<P>,
    /// For each rank, the indications that it has numbered, each with the shared record after it.
    numbered: Vec<Vec<(P::Indication, u32)>>,
    rng: Rng,
}

impl<P: Problem> AnyMonitor for TypedMonitor<'_, P> {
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
                entries.drain(..).try_for_each(|(node, entry)| self.read_entry(rank, node, entry));
            if judged.is_err() {
                return Ok(judged);
            }
        }
        Ok(Ok(()))
    }

    fn is_served(&self) -> bool {
        self.monitor.problem.is_served()
    }

    fn have_all_halted(&self) -> bool {
        self.statuses.iter().all(|status| !status.is_live())
    }

    fn call_at_rest(&mut self) -> Option<(usize, AnyValue)> {
        let (node, request) = self.monitor.call_at_rest(
            self.place.scenario(),
            (&self.records, |node| self.statuses[node]),
            &mut self.rng,
        )?;
        Some((node, AnyValue::new(request)))
    }

    fn conclude(&self, is_complete: bool) -> (Outcome, Vec<Debt>) {
        let setting = (self.program, self.place.scenario());
        self.monitor.conclude(setting, (&self.records, |node| self.statuses[node]), is_complete)
    }
}

impl<'a, P: Problem> TypedMonitor<'a, P> {
    /// The monitor of `system`, whose problem is `problem`, before any event.
    pub fn new(system: &'a System, problem: P, ranks: usize, seed: u64) -> Self {
        let (nodes, mut place) = (system.scenario.nodes(), system.place(0));
        let records = SharedRecords::new((0..nodes).map(|node| {
            place.move_to(node);
            problem.new_record(&place)
        }));
        Self {
            program: &system.program,
            monitor: Monitor::new(&problem, &system.scenario),
            place,
            records,
            statuses: vec![Status::Running; nodes],
            numbered: vec![Vec::new(); ranks],
            rng: Rng::new(seed, "application"),
        }
    }

    #[inline]
    fn read_entry(
        &mut self,
        rank: usize,
        node: usize,
        entry: Entry<P::Request, P::Indication>,
    ) -> Judged {
        match entry {
            Entry::Requested(request) => self.see(node, Observation::Requested(&request))?,
            Entry::Indicated(told) => self.see(node, Observation::Indicated(&told))?,
            Entry::Did(activity) => self.see(node, Observation::Did(activity))?,
            Entry::Numbered(told) => self.number(rank, node, told)?,
            Entry::Became(number) => self.adopt(rank, node, number as usize)?,
            Entry::Halted => self.statuses[node] = Status::Halted,
        }
        Ok(())
    }

    fn see(&mut self, node: usize, seen: Observation<P>) -> Judged {
        self.place.move_to(node);
        // A run over ranks has no clock.
        self.monitor.observe((0.0, &self.place), seen, &mut self.records)
    }

    fn number(&mut self, rank: usize, node: usize, indication: P::Indication) -> Judged {
        self.place.move_to(node);
        let mut record = self.records.of(node).clone();
        self.monitor.problem.note(&self.place, Observation::Indicated(&indication), &mut record)?;
        let shared = self.records.share(record);
        self.numbered[rank].push((indication, shared));
        self.adopt(rank, node, self.numbered[rank].len() - 1)
    }

    /// `node` has made the indication that `rank` gave this `number`.
    #[inline]
    fn adopt(&mut self, rank: usize, node: usize, number: usize) -> Judged {
        let (indication, shared) = &self.numbered[rank][number];
        self.records.set(node, *shared);
        self.place.move_to(node);
        self.monitor.watch((0.0, &self.place), Observation::Indicated(indication), &self.records)
    }
}

/// Every node's record, of which equal ones may be held once.
struct SharedRecords<R> {
    /// For each node, a place in `shared` or, with [`OWN`] added, in `own`.
    places: Vec<u32>,
    shared: Vec<R>,
    own: Vec<R>,
}

/// Above the number of nodes of any network.
const OWN: u32 = 1 << 31;

impl<R: Clone + Eq> SharedRecords<R> {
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

    /// Gives `node` the `shared` record.
    #[inline]
    fn set(&mut self, node: usize, shared: u32) {
        match &mut self.places[node] {
            // A node keeps its slot in `own`, or each later change would allocate a new one.
            place @ OWN.. => {
                self.own[(*place - OWN) as usize].clone_from(&self.shared[shared as usize])
            }
            place => *place = shared,
        }
    }
}

impl<R: Clone> Records<R> for SharedRecords<R> {
    #[inline]
    fn of(&self, node: usize) -> &R {
        match self.places[node] {
            place @ OWN.. => &self.own[(place - OWN) as usize],
            place => &self.shared[place as usize],
        }
    }

    fn of_mut(&mut self, node: usize) -> Option<&mut R> {
        if self.places[node] < OWN {
            self.own.push(self.of(node).clone());
            self.places[node] = OWN + self.own.len() as u32 - 1;
        }
        self.own.get_mut((self.places[node] - OWN) as usize)
    }
}
