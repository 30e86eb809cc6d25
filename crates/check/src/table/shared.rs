//! What the threads of one search share.

use crate::budget::{Budget, Flow, Stop};
use crate::table::{Fields, Table};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

const POISONED: &str = "another thread of the search panicked";

/// The table, behind a lock that a thread takes only when its own tables lack an answer.
pub struct Shared<'a> {
    pub budget: Budget<'a>,
    pub fields: Arc<Fields>,
    pub has_formulas: bool,
    /// Whether some of those are for liveness.
    pub has_goals: bool,
    /// Whether time has a part, which takes a look at the whole of each state.
    pub is_timed: bool,
    /// By formula, whether some state has made it true.
    pub reached: Vec<AtomicBool>,
    table: RwLock<Table>,
    table_bytes: AtomicU64,
    /// When it was made, and how long it has been locked for writing since.
    made: Instant,
    locked_nanoseconds: AtomicU64,
    /// What the threads keep for one pass.
    pub pass_bytes: AtomicU64,
}

impl<'a> Shared<'a> {
    pub fn new(table: Table, budget: Budget<'a>) -> Self {
        Self {
            budget,
            fields: table.fields.clone(),
            is_timed: table.system.scenario.timing() != jeton_core::Timing::Asynchronous,
            has_formulas: !table.system.formulas.is_empty(),
            has_goals: table.system.formulas.iter().any(|it| !it.property.is_safety),
            reached: table.system.formulas.iter().map(|_| AtomicBool::new(false)).collect(),
            table: RwLock::new(table),
            table_bytes: AtomicU64::new(0),
            made: Instant::now(),
            locked_nanoseconds: AtomicU64::new(0),
            pass_bytes: AtomicU64::new(0),
        }
    }

    pub fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().expect(POISONED)
    }

    pub fn into_table(self) -> Table {
        self.table.into_inner().expect(POISONED)
    }

    pub fn learn<T>(&self, work: impl FnOnce(&mut Table) -> T) -> T {
        let (mut table, locked) = (self.table.write().expect(POISONED), Instant::now());
        let result = work(&mut table);
        self.table_bytes.store(table.bytes, Relaxed);
        self.locked_nanoseconds.fetch_add(locked.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    /// [`learn`](Self::learn), for `work` that takes steps: those are compared with their images.
    pub fn learn_steps<T>(&self, work: impl FnOnce(&mut Table) -> Flow<T>) -> Flow<T> {
        self.learn(|table| {
            let result = work(table)?;
            table.verify_symmetry(|bytes| Ok(self.budget.allows(bytes)?)).map(|()| result)
        })
    }

    /// Whether the table learns so much that more threads would only queue for its lock.
    pub fn is_bottleneck(&self) -> bool {
        const MOST_SHARE: f64 = 0.3;
        let locked = Duration::from_nanos(self.locked_nanoseconds.load(Relaxed));
        locked > self.made.elapsed().mul_f64(MOST_SHARE)
    }

    /// The search must begin again without symmetry, for this `reason`.
    pub fn give_up_symmetry(&self, reason: &'static str) -> Stop {
        self.learn(|table| table.cautions.no_symmetry = Some(reason));
        Stop::Restart
    }

    /// The same without late steps.
    pub fn give_up_late_steps(&self, reason: &'static str) -> Stop {
        self.learn(|table| table.cautions.no_late_steps = Some(reason));
        Stop::Restart
    }

    pub fn table_bytes(&self) -> u64 {
        self.table_bytes.load(Relaxed) + self.pass_bytes.load(Relaxed)
    }

    /// Stops at a limit, counting so many `bytes` beside the table's.
    pub fn allows(&self, bytes: u64) -> Flow {
        Ok(self.budget.allows(self.table_bytes() + bytes)?)
    }
}
