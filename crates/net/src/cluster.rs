//! A cluster, and one node's seat in it.

use crate::Key;
use jeton_core::{Algorithm, AnyNode, Catalogue, Error, Id, Layer, Network, Program, Result};
use jeton_core::{Detector, Entry, Handler, Rng, Scenario, System, refuse};
use serde::{Deserialize, Serialize};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::{sync::Arc, time::Duration};

/// How long nodes wait. All nodes of a cluster must agree on `timeout`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// A neighbour that is silent for this long is lost.
    pub timeout: Duration,
    /// How long a node waits for a neighbour that it has never heard from.
    pub join_timeout: Duration,
    /// What the algorithm's timers call one largest delay.
    pub delay: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self { timeout: seconds(10), join_timeout: seconds(120), delay: Duration::from_millis(10) }
    }
}

/// A system whose nodes have addresses.
#[derive(Clone)]
pub struct Cluster {
    /// What runs, and on which network.
    pub system: System,
    /// Where this machine reaches each node, by position, as `host:port`.
    pub addresses: Vec<String>,
    /// The shared secret.
    pub key: Key,
    /// How long nodes wait.
    pub timing: Timing,
}

impl Cluster {
    /// Whether its nodes can go on when one is lost. Rounds cannot: they need to know for sure
    /// that a silent neighbour is dead.
    pub fn tolerates_crashes(&self) -> bool {
        self.system.program.entry.tolerates_crashes
            && self.system.scenario.timing() != jeton_core::Timing::Rounds
    }

    /// The seat of the node `id`, listening at its address. If this machine takes that host name
    /// for a loopback address while other machines must reach it, it listens on every interface.
    pub fn seat(&self, id: Id) -> Result<Seat> {
        let own = &self.addresses[self.system.scenario.position_of(id)?];
        let resolved = own.to_socket_addrs().map(Vec::from_iter).unwrap_or_default();
        match unreachable_port(own, &resolved, &self.addresses) {
            Some(port) => self.seat_at(id, &format!("0.0.0.0:{port}")),
            None => self.seat_at(id, own),
        }
    }

    /// The seat of the node `id`, listening at `address`, such as `0.0.0.0:7100`.
    pub fn seat_at(&self, id: Id, address: &str) -> Result<Seat> {
        let position = self.system.scenario.position_of(id)?;
        match TcpListener::bind(address) {
            Ok(listener) => Ok(Seat::new(self.clone(), position, listener)),
            Err(cause) => refuse!("node {id} cannot listen at {address}: {cause}"),
        }
    }

    /// Every seat of a new cluster on free ports of this machine, for tests and examples. It runs
    /// the built-in `algorithm` with `params` on `N` linked nodes with ids from 1.
    pub fn loopback<const N: usize>(algorithm: &str, params: &[(&str, &str)]) -> Result<[Seat; N]> {
        let mut scenario = Scenario::new(Network::complete(N));
        scenario.params.extend(params.iter().map(|&(name, value)| (name.into(), value.into())));
        scenario.requests = None;
        let program = built_in(algorithm)?;
        scenario.initiators.truncate(default_initiators(&program, N));
        let seats = Self::loopback_of(&System::new(&program, scenario)?)?;
        Ok(seats.try_into().unwrap_or_else(|_| unreachable!("one seat for each node")))
    }

    /// Every seat of a new cluster of `system`, on free ports of this machine.
    pub fn loopback_of(system: &System) -> Result<Vec<Seat>> {
        let bound: Result<Vec<_>> = (0..system.scenario.nodes()).map(|_| free_port()).collect();
        let (listeners, addresses): (Vec<_>, _) = bound?.into_iter().unzip();
        let (key, timing) = (Key::generate(), Timing::default());
        let cluster = Self { system: system.clone(), addresses, key, timing };
        let seat = |(position, listener)| Seat::new(cluster.clone(), position, listener);
        Ok(listeners.into_iter().enumerate().map(seat).collect())
    }
}

/// The port of `own`, if listening where that has `resolved` would shut out a node of `all`.
/// Debian's /etc/hosts gives the machine's own name the address 127.0.1.1.
fn unreachable_port(own: &str, resolved: &[SocketAddr], all: &[String]) -> Option<u16> {
    let host = |address: &str| {
        let host = address.rsplit_once(':').map_or(address, |(host, _)| host);
        host.trim_matches(['[', ']']).to_ascii_lowercase()
    };
    let means_loopback = |host: &str| {
        host.split('.').next_back() == Some("localhost")
            || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    let own = host(own);
    let is_shared = all.iter().map(|it| host(it)).any(|it| it != own && !means_loopback(&it));
    let first = resolved.first().filter(|first| first.ip().is_loopback())?;
    (is_shared && !means_loopback(&own)).then_some(first.port())
}

/// A listener on a free port of this machine, with its address.
pub(crate) fn free_port() -> Result<(TcpListener, String)> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .and_then(|listener| listener.local_addr().map(|address| (listener, address.to_string())))
        .map_err(|cause| Error(format!("cannot listen on this machine: {cause}")))
}

/// How many of the first `nodes` start unless the user says.
pub(crate) fn default_initiators(program: &Program, nodes: usize) -> usize {
    if program.needs.initiators == jeton_core::Initiators::Any { nodes } else { 1 }
}

/// Refuses a `program` with a perfect detector.
pub(crate) fn ensure_heartbeats_suffice(program: &Program) -> Result<()> {
    if program.entry.detector == Some(Detector::Perfect) {
        refuse!(
            "{} needs a perfect detector, and heartbeats cannot tell a dead node from a slow one; `jeton cluster` can run it",
            program.name()
        );
    }
    Ok(())
}

/// Distinguishes a restarted node from its earlier process.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Incarnation {
    /// Drawn with the node's store, or with its process if it has none.
    identity: [u8; 16],
    /// How often it has restarted from that store.
    pub life: u64,
}

impl Incarnation {
    pub fn first() -> Self {
        Self { identity: crate::key::random(), life: 0 }
    }

    /// Whether it is `earlier`, or has restarted from the same store since.
    pub fn continues(self, earlier: Self) -> bool {
        self.identity == earlier.identity && self.life >= earlier.life
    }
}

/// What the loss of a neighbour means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Membership {
    /// The whole cluster stops.
    FailStop,
    /// The node goes on, and takes it back when it is heard again.
    Heartbeats,
    /// The same, but the parent that kills and restarts the nodes says who is there.
    Supervised,
}

pub(crate) type Notices = Arc<dyn Fn(&str) + Send + Sync>;

/// One node's right to join a cluster. It listens already, and a service takes it to start.
pub struct Seat {
    /// The cluster as this node sees it.
    pub cluster: Cluster,
    /// Seeds the algorithm's choices. Random unless set.
    pub seed: u64,
    pub(crate) position: usize,
    pub(crate) listener: TcpListener,
    pub(crate) notices: Notices,
    pub(crate) membership: Membership,
    pub(crate) incarnation: Incarnation,
}

impl Seat {
    /// The seat at `position`, whose neighbours reach it through `listener`.
    pub fn new(cluster: Cluster, position: usize, listener: TcpListener) -> Self {
        let seed = u64::from_le_bytes(crate::key::random());
        let (membership, incarnation) = (Membership::FailStop, Incarnation::first());
        let notices = Arc::new(|_: &str| {});
        Self { cluster, seed, position, listener, notices, membership, incarnation }
    }

    /// The generator for one `purpose` of this node, in this life.
    pub(crate) fn rng(&self, purpose: &str) -> Rng {
        let seed = self.seed ^ self.incarnation.life.rotate_right(24);
        Rng::new(seed, &format!("{purpose} at {}", self.position))
    }

    /// Refuses a perfect detector, unless the node is told of every crash by whoever makes it.
    pub(crate) fn ensure_detectable(&self) -> Result<()> {
        match self.membership {
            Membership::Supervised => Ok(()),
            _ => ensure_heartbeats_suffice(&self.cluster.system.program),
        }
    }

    /// The node's id.
    pub fn id(&self) -> Id {
        self.cluster.system.scenario.ids[self.position]
    }

    /// Calls `tell` with a line for the log when a connection breaks or is turned away.
    pub fn with_notices(self, tell: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { notices: Arc::new(tell), ..self }
    }
}

/// The algorithm of Jeton's own catalogue that is called `name`.
// Inlined, so that only programs that use it compile the whole catalogue.
#[inline]
pub(crate) fn built_in(name: &str) -> Result<Program> {
    struct Programs(Vec<Program>);

    impl Catalogue for Programs {
        fn algorithm<A: Algorithm>(&mut self) {
            self.0.push(Program::of::<A>());
        }

        fn program(&mut self, program: Program) {
            self.0.push(program);
        }

        fn layer<L: Layer<AnyNode>>(&mut self) {}

        fn erratum<A: Algorithm>(&mut self) {}

        fn variant<A: Algorithm>(&mut self, _: Entry, _: impl Handler<A>) {}
    }

    let mut all = Programs(Vec::new());
    jeton_algorithms::register(&mut all);
    let names = all.0.iter().map(|program| program.entry.name);
    let found = all.0.iter().find(|program| program.entry.name == name);
    found.cloned().ok_or_else(|| Error::unknown("algorithm", name, names))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_name_that_other_machines_use_widens_the_listener() {
        for (own, resolved, other, port) in [
            ("db1:7100", "127.0.1.1:7100", "db2:7100", Some(7100)),
            ("db1:7100", "[::1]:7100", "10.0.0.2:7100", Some(7100)),
            ("db1:7100", "10.0.0.1:7100", "db2:7100", None),
            ("db1:7100", "127.0.1.1:7100", "DB1:7101", None),
            ("db1:7100", "127.0.1.1:7100", "[::1]:7101", None),
            ("localhost:7100", "127.0.0.1:7100", "db2:7100", None),
            ("127.0.1.1:7100", "127.0.1.1:7100", "db2:7100", None),
        ] {
            let (resolved, all) = ([resolved.parse().unwrap()], [own, other].map(String::from));
            assert_eq!(super::unreachable_port(own, &resolved, &all), port, "{own} and {other}");
        }
    }
}
