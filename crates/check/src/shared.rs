//! What the threads of one search share.

use crate::model::{Fields, Model};
use crate::options::{Budget, Flow};
use crate::reduction::Claims;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock, RwLockReadGuard};

const POISONED: &str = "another thread of the search panicked";

/// The model, behind a lock that a thread takes only when its own tables lack an answer.
pub struct Shared<'a> {
    pub budget: Budget<'a>,
    pub fields: Arc<Fields>,
    pub has_invariants: bool,
    model: RwLock<Model>,
    claims: Mutex<Claims>,
    model_bytes: AtomicU64,
}

impl<'a> Shared<'a> {
    pub fn new(model: Model, budget: Budget<'a>) -> Self {
        Self {
            budget,
            fields: model.fields.clone(),
            has_invariants: model.system.invariants.is_some(),
            model: RwLock::new(model),
            claims: Mutex::default(),
            model_bytes: AtomicU64::new(0),
        }
    }

    pub fn model(&self) -> RwLockReadGuard<'_, Model> {
        self.model.read().expect(POISONED)
    }

    pub fn learn<T>(&self, work: impl FnOnce(&mut Model) -> T) -> T {
        let mut model = self.model.write().expect(POISONED);
        let result = work(&mut model);
        self.model_bytes.store(model.bytes, Relaxed);
        result
    }

    pub fn with_claims<T>(&self, work: impl FnOnce(&mut Claims, &mut Model) -> T) -> T {
        self.learn(|model| work(&mut self.claims.lock().expect(POISONED), model))
    }

    pub fn model_bytes(&self) -> u64 {
        self.model_bytes.load(Relaxed)
    }

    /// Stops at a limit, counting so many `bytes` beside the model's.
    pub fn allows(&self, bytes: u64) -> Flow {
        Ok(self.budget.allows(self.model_bytes() + bytes)?)
    }
}
