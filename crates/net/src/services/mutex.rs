//! A mutex across nodes, with fencing numbers.

use crate::runtime::{Application, Member};
use crate::transport::Mesh;
use crate::{Error, Result, Seat};
use jeton_algorithms::clock::{LamportClock, Tick};
use jeton_algorithms::mutex::{Mode, MutualExclusion, ONLY_ON_REQUEST, Request};
use jeton_core::{AnyNode, AnyProblem, AnyValue, Judged, LayeredIndication, Observation, Place};
use jeton_core::{Scenario, System};

/// One node's end of the cluster's lock. Any number of tasks may share it, and are served in order.
///
/// ```
/// use jeton_net::{Cluster, Mutex};
///
/// # jeton_net::block_on(async {
/// let [one, two] = Cluster::loopback("naimi-trehel", &[])?;
/// let (one, two) = tokio::try_join!(Mutex::join(one), Mutex::join(two))?;
/// let first = one.lock().await?.fence();
/// let second = two.lock().await?.fence();
/// assert!(first < second);
/// tokio::try_join!(one.close(), two.close())?;
/// # Ok::<(), jeton_net::Error>(()) }).unwrap().unwrap();
/// ```
pub struct Mutex {
    pub(crate) member: Member<AnyNode, Holder>,
    /// The algorithm takes one request at a time from a node.
    turn: tokio::sync::Mutex<()>,
}

/// The lock, held until this is dropped.
#[must_use = "the lock is released when its guard is dropped"]
pub struct MutexGuard<'a> {
    mutex: &'a Mutex,
    fence: u64,
    _turn: tokio::sync::MutexGuard<'a, ()>,
}

pub(crate) struct Holder {
    mode: Mode,
    /// Whether a call or a guard still wants the lock. If not, it is released when granted.
    is_wanted: bool,
    clock: u64,
    clock_at_entry: u64,
}

impl Mutex {
    /// Waits until every node of the cluster is present.
    pub async fn join(seat: Seat) -> Result<Self> {
        let mutex = Self::start(seat)?;
        mutex.member.opened().await?;
        Ok(mutex)
    }

    pub(crate) fn start(seat: Seat) -> Result<Self> {
        let bare = super::solving::<MutualExclusion>(&seat)?;
        let stamped = bare.program.with::<LamportClock>()?;
        let system = System::new(&stamped, Scenario::clone(&bare.scenario))?;
        let holder = Holder { mode: Mode::Idle, is_wanted: false, clock: 0, clock_at_entry: 0 };
        Ok(Self {
            member: Member::start(seat, &system, "mutex", holder)?,
            turn: Default::default(),
        })
    }

    /// Waits for the lock. If the call is dropped, the next call at this node takes over its
    /// place in the queue, or else the lock is released as soon as it is granted.
    pub async fn lock(&self) -> Result<MutexGuard<'_>> {
        let turn = tokio::select! {
            biased;
            turn = self.turn.lock() => turn,
            failure = self.failure() => return Err(failure),
        };
        // Made first, so that dropping this call gives up the request.
        let mut guard = MutexGuard { mutex: self, fence: 0, _turn: turn };
        let mut attempts = 0;
        let entered = self.member.until(|engine, mesh| {
            mesh.ensure_not_closed()?;
            attempts += 1;
            engine.app.is_wanted = true;
            if engine.app.mode == Mode::Idle && mesh.is_open() {
                engine.call(AnyValue::new(Request::Acquire), mesh)?;
            }
            Ok((engine.app.mode == Mode::Inside).then_some(mesh.epoch + engine.app.clock_at_entry))
        });
        guard.fence = entered.await?;
        if attempts == 1 {
            // Lets the links run, or a task that keeps locking would never hear the others ask.
            tokio::task::yield_now().await;
        }
        Ok(guard)
    }

    /// Waits until the cluster stops. A holder should race its work against this, and give up.
    pub async fn failure(&self) -> Error {
        self.member.failure().await
    }

    /// Waits for the calls and the guard at this node, then serves the others until all have closed.
    pub async fn close(&self) -> Result<()> {
        let turn = self.turn.lock().await;
        self.member.with(|_, mesh| mesh.close());
        drop(turn);
        self.member.close().await
    }
}

impl MutexGuard<'_> {
    /// A number that is larger at each entry, across all nodes. A resource that refuses numbers
    /// below the largest it has seen is safe from a holder that was paused or cut off.
    ///
    /// It is the node's Lamport clock at entry, counted from the instant that the cluster
    /// started in nanoseconds, so it also grows across restarts unless wall clocks go back.
    pub fn fence(&self) -> u64 {
        self.fence
    }
}

impl Drop for MutexGuard<'_> {
    fn drop(&mut self) {
        self.mutex.member.with(|engine, mesh| {
            engine.app.is_wanted = false;
            if engine.app.mode == Mode::Inside {
                // If the cluster has stopped, the next call says so.
                engine.call(AnyValue::new(Request::Release), mesh).ok();
            }
        });
    }
}

impl Application<AnyNode> for Holder {
    fn observe(&mut self, place: &Place, seen: Observation<AnyProblem>) -> Judged {
        match seen {
            Observation::Requested(request) => {
                self.mode = match request.get() {
                    Request::Acquire => Mode::Waiting,
                    Request::Release => Mode::Idle,
                }
            }
            Observation::Indicated(told) => {
                match told.get::<LayeredIndication<Tick<u64>, AnyValue>>() {
                    LayeredIndication::Own(tick) => self.clock = tick.time,
                    LayeredIndication::Inner(_enter) if self.mode == Mode::Waiting => {
                        (self.mode, self.clock_at_entry) = (Mode::Inside, self.clock);
                    }
                    LayeredIndication::Inner(_enter) => {
                        let id = place.scenario().ids[place.position()];
                        return Err(
                            ONLY_ON_REQUEST.broken(format!("{id} enters while {:?}", self.mode))
                        );
                    }
                    LayeredIndication::InnerDid(_) => {}
                }
            }
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    fn settle(&mut self, _: &mut Mesh) -> Result<Option<AnyValue>> {
        let is_abandoned = self.mode == Mode::Inside && !self.is_wanted;
        Ok(is_abandoned.then(|| AnyValue::new(Request::Release)))
    }
}
