//! What a node knows that never changes.

use crate::{Id, Knows, Port, Scenario};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// One node's place in a scenario. Reading what the algorithm did not declare in
/// [`Needs::knows`](crate::Needs::knows) panics, so that the declaration can be trusted.
#[derive(Clone, Debug)]
pub struct Place {
    // This crate reads these two fields directly, so that its own reads do not set `was_read`.
    pub(crate) scenario: Arc<Scenario>,
    pub(crate) position: usize,
    degree: usize,
    /// How many of its last ports it may not send on: one on a one-way ring, and else none.
    backward_ports: usize,
    ids: VisibleIds,
    /// In a [`watched`](Place::watched) place, whether its position or scenario has been read.
    was_read: Option<Arc<AtomicBool>>,
}

/// The ids of a place's scenario, or none if it is anonymous. Reaching them through the scenario
/// costs a simple handler a tenth of its time.
#[derive(Clone, Debug)]
struct VisibleIds(*const [Id]);

// SAFETY: it is only read, like a shared reference.
unsafe impl Send for VisibleIds {}
// SAFETY: likewise.
unsafe impl Sync for VisibleIds {}

/// Restores `was_read` when it is dropped. See [`Place::unwatched`].
#[doc(hidden)]
pub struct Unwatched(Option<(Arc<AtomicBool>, bool)>);

impl Drop for Unwatched {
    fn drop(&mut self) {
        self.0.iter().for_each(|(was_read, before)| was_read.store(*before, Relaxed));
    }
}

impl Place {
    /// The id of every node in an anonymous network.
    pub const ANONYMOUS: Id = crate::scenario::ANONYMOUS;

    /// The place of the node at `position`.
    pub fn new(scenario: Arc<Scenario>, position: usize) -> Self {
        let (degree, backward_ports) =
            (scenario.network.degree(position), scenario.is_one_way.into());
        let ids = VisibleIds(if scenario.anonymous { &[][..] } else { &scenario.ids[..] });
        Self { scenario, position, degree, backward_ports, ids, was_read: None }
    }

    /// This node's id.
    #[inline]
    pub fn id(&self) -> Id {
        // SAFETY: they lie in the scenario, which cannot change or go while this place shares it.
        let Some(&id) = unsafe { &*self.ids.0 }.get(self.position) else {
            std::hint::cold_path();
            return Self::ANONYMOUS;
        };
        id
    }

    /// How many ports it has.
    #[inline]
    pub fn degree(&self) -> usize {
        self.degree
    }

    /// Its ports, in order.
    #[inline]
    pub fn ports(&self) -> impl ExactSizeIterator<Item = Port> + Clone + use<> {
        (0..self.degree).map(Port::new)
    }

    /// The link to itself. It is not among its [`ports`](Self::ports), and its messages are delayed
    /// like any others.
    #[inline]
    pub fn own_port(&self) -> Port {
        Port::OWN
    }

    /// Whether it is given [`Node::start`](crate::Node::start).
    #[inline]
    pub fn is_initiator(&self) -> bool {
        self.scenario.is_initiator(self.position)
    }

    /// Whether it is the initiator of lowest rank. Needs [`Knows::DESIGNATED`].
    #[inline]
    pub fn is_designated(&self) -> bool {
        self.knowing(Knows::DESIGNATED).initiators.first() == Some(&(self.position as u32))
    }

    /// The number of nodes. Needs [`Knows::SIZE`].
    #[inline]
    pub fn n(&self) -> usize {
        self.knowing(Knows::SIZE).network.nodes()
    }

    /// Its number in `0..n`. Needs [`Knows::RANK`].
    #[inline]
    pub fn rank(&self) -> usize {
        self.knowing(Knows::RANK);
        self.position
    }

    /// The rank of the node behind `port`. Needs [`Knows::RANK`].
    #[inline]
    pub fn neighbour_rank(&self, port: Port) -> usize {
        self.knowing(Knows::RANK).network.far_end(self.position, self.own(port)).node as usize
    }

    /// The port that leads to the node of this rank, if one does. Needs [`Knows::RANK`].
    #[inline]
    pub fn port_to(&self, rank: usize) -> Option<Port> {
        self.knowing(Knows::RANK).network.port_to(self.position, rank)
    }

    /// The id of the node behind `port`. Needs [`Knows::NEIGHBOURS`].
    #[inline]
    pub fn neighbour_id(&self, port: Port) -> Id {
        let scenario = self.knowing(Knows::NEIGHBOURS);
        scenario.visible_id(scenario.network.far_end(self.position, self.own(port)).node as usize)
    }

    /// The weight of the link at `port`. Needs [`Knows::WEIGHTS`].
    #[inline]
    pub fn weight(&self, port: Port) -> f64 {
        self.knowing(Knows::WEIGHTS).network.weight(self.position, self.own(port))
    }

    /// The network's diameter in hops. Needs [`Knows::DIAMETER`].
    pub fn diameter(&self) -> u32 {
        self.knowing(Knows::DIAMETER).diameter()
    }

    /// The whole scenario. For problems and engines: a check refuses a node that looks, unless it
    /// knows ranks.
    #[inline]
    pub fn scenario(&self) -> &Scenario {
        self.note_read();
        &self.scenario
    }

    /// Where this node is listed. For problems and engines: a node asks for its [`rank`](Self::rank).
    #[inline]
    pub fn position(&self) -> usize {
        self.note_read();
        self.position
    }

    /// This place as the checker hands it to a node. Its position and scenario give away the
    /// node's rank, and a check tries every placing only of ranks that are declared.
    #[doc(hidden)]
    pub fn watched(&self) -> Self {
        let was_read = (!self.scenario.knows.contains(Knows::RANK)).then(Arc::default);
        Self { was_read, ..self.clone() }
    }

    /// Whether this watched place has given away a rank since this was last asked.
    #[doc(hidden)]
    pub fn gave_away_rank(&self) -> bool {
        self.was_read.as_ref().is_some_and(|was_read| was_read.swap(false, Relaxed))
    }

    /// Reads do not count while the result lives: they are the problem's, or Jeton's own.
    #[doc(hidden)]
    #[must_use]
    pub fn unwatched(&self) -> Unwatched {
        Unwatched(self.was_read.as_ref().map(|was_read| (was_read.clone(), was_read.load(Relaxed))))
    }

    #[inline(always)]
    fn note_read(&self) {
        if let Some(was_read) = &self.was_read {
            std::hint::cold_path();
            was_read.store(true, Relaxed);
        }
    }

    /// Becomes the place of another node, so that an engine needs only one.
    #[inline]
    pub fn move_to(&mut self, position: usize) {
        self.move_to_known(position, self.scenario.network.degree(position));
    }

    /// [`move_to`](Self::move_to) for a hot loop that has the node's `degree` at hand.
    #[inline]
    pub fn move_to_known(&mut self, position: usize, degree: usize) {
        (self.position, self.degree) = (position, degree);
    }

    /// Whether `port` exists and the algorithm may send on it, in one comparison.
    #[inline(always)]
    pub(crate) fn leads_forwards(&self, port: Port) -> bool {
        port.index() + self.backward_ports < self.degree
    }

    /// `port`, which must be one of this node's.
    #[inline]
    pub(crate) fn own(&self, port: Port) -> Port {
        if port.index() >= self.degree() && port != Port::OWN {
            no_such_port(port, self.degree());
        }
        port
    }

    #[inline]
    fn knowing(&self, fact: Knows) -> &Scenario {
        if !self.scenario.knows.contains(fact) {
            undeclared(fact);
        }
        &self.scenario
    }
}

#[cold]
fn no_such_port(port: Port, degree: usize) -> ! {
    panic!("port {port} does not exist: this node has {degree}, numbered from 0")
}

#[cold]
fn undeclared(fact: Knows) -> ! {
    panic!("the algorithm does not declare that it knows {}", fact.describe().join(", "))
}
