//! What the threads of one search share.

use crate::budget::{Budget, Flow};
use crate::table::{Fields, Table};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, RwLock, RwLockReadGuard};

const POISONED: &str = "another thread of the search panicked";

/// The table, behind a lock that a thread takes only when its own tables lack an answer.
pub struct Shared<'a> {
    pub budget: Budget<'a>,
    pub fields: Arc<Fields>,
    pub has_formulas: bool,
    /// Whether time has a part, which takes a look at the whole of each state.
    pub is_timed: bool,
    /// By formula, whether some state has made it true.
    pub reached: Vec<AtomicBool>,
    table: RwLock<Table>,
    table_bytes: AtomicU64,
}

impl<'a> Shared<'a> {
    pub fn new(table: Table, budget: Budget<'a>) -> Self {
        Self {
            budget,
            fields: table.fields.clone(),
            is_timed: table.system.scenario.timing() != jeton_core::Timing::Asynchronous,
            has_formulas: !table.system.formulas.is_empty(),
            reached: table.system.formulas.iter().map(|_| AtomicBool::new(false)).collect(),
            table: RwLock::new(table),
            table_bytes: AtomicU64::new(0),
        }
    }

    pub fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().expect(POISONED)
    }

    pub fn learn<T>(&self, work: impl FnOnce(&mut Table) -> T) -> T {
        let mut table = self.table.write().expect(POISONED);
        let result = work(&mut table);
        self.table_bytes.store(table.bytes, Relaxed);
        result
    }

    pub fn table_bytes(&self) -> u64 {
        self.table_bytes.load(Relaxed)
    }

    /// Stops at a limit, counting so many `bytes` beside the table's.
    pub fn allows(&self, bytes: u64) -> Flow {
        Ok(self.budget.allows(self.table_bytes() + bytes)?)
    }
}
