//! The processes that answer the engines for one file.

use crate::launch::{Launch, Role};
use crate::process::Process;
use jeton_core::Result;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it is held")
}

/// Another process is started only when waiting for a busy one has cost as much as a start does.
pub(crate) struct Pool {
    start_time: Duration,
    state: Mutex<State>,
    has_changed: Condvar,
}

struct State {
    /// A thread takes back the one that it used last, which may hold answers to its guesses.
    idle: Vec<(ThreadId, Box<Process>)>,
    busy: usize,
    /// The threads that wait for one. Waking none would cost a system call.
    waiting: usize,
    /// By all threads together, since the last start.
    waited: Duration,
}

impl Pool {
    /// With a `first` process, which took so long to start.
    pub fn new(first: Process, start_time: Duration) -> Self {
        let idle = vec![(thread::current().id(), Box::new(first))];
        let state = Mutex::new(State { idle, busy: 0, waiting: 0, waited: Duration::ZERO });
        Self { start_time, state, has_changed: Condvar::new() }
    }

    /// Does `work` with a process, which it gives back unless that must end.
    pub fn lend<T>(
        &self,
        launch: &Arc<Launch>,
        work: impl FnOnce(Box<Process>) -> (T, Option<Box<Process>>),
    ) -> Result<T> {
        let thread = thread::current().id();
        let process = self
            .take(thread)
            .map_or_else(|| Process::spawn(launch, Role::Worker).map(Box::new), Ok);
        let mut done = process.map(work);
        let mut state = lock(&self.state);
        state.idle.extend(done.iter_mut().filter_map(|it| Some((thread, it.1.take()?))));
        state.busy -= 1;
        if state.waiting > 0 {
            self.has_changed.notify_one();
        }
        done.map(|it| it.0)
    }

    fn take(&self, thread: ThreadId) -> Option<Box<Process>> {
        let mut state = lock(&self.state);
        while state.idle.is_empty() && state.busy > 0 && state.waited < self.start_time {
            let (since, left) = (Instant::now(), self.start_time - state.waited);
            state.waiting += 1;
            state = self.has_changed.wait_timeout(state, left).expect("nothing panics with it").0;
            state.waiting -= 1;
            state.waited += since.elapsed();
        }
        state.busy += 1;
        if state.idle.is_empty() {
            state.waited = Duration::ZERO;
            return None;
        }
        let own = state.idle.iter().position(|(last, _)| *last == thread);
        Some(state.idle.swap_remove(own.unwrap_or(0)).1)
    }
}
