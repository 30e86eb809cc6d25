//! A program on a scenario: what every engine runs.

use crate::network::{Shape, UNREACHED};
use crate::property::{ALL_HALT, NO_FAILURE, NO_MESSAGE_LEFT, TERMINATES, Unjudged};
use crate::step::{guarded, silence_guarded_panics};
use crate::{Algorithm, AnyNode, AnyParams, AnyProblem, Debt, Debts, Ending, Error, Initiators};
use crate::{Judged, Network, Node, Params, Place, Problem, Program, Property, Result, Scenario};
use crate::{Layer, Snapshot, Stack, Transit, View, Violation, refuse};
use std::{any::TypeId, sync::Arc};

type Invariants<N> = fn(&Snapshot<N>) -> Judged;

/// What a [`Program`] builds for a scenario.
pub struct Parts {
    /// The node's settings and handlers.
    pub params: AnyParams,
    /// Its problem.
    pub problem: AnyProblem,
    invariants: Option<Invariants<AnyNode>>,
    pub(crate) claims: Vec<Property>,
}

impl Parts {
    /// The node `N` with these settings and this problem.
    pub fn new<N: Node>(params: N::Params, problem: N::Problem) -> Self {
        let (params, problem) = (AnyParams::new::<N>(params), AnyProblem::new(problem));
        Self { params, problem, invariants: None, claims: Vec::new() }
    }

    /// The algorithm `A` in `scenario`, with its invariants.
    pub fn of<A: Algorithm>(scenario: &Scenario) -> Result<Self> {
        let mut parts = Self::new::<A>(A::Params::read(scenario)?, A::problem(scenario)?);
        if const { !A::INVARIANTS.is_empty() } {
            parts.invariants = Some(erased_invariants::<A>);
            let claim = |it: &crate::Invariant<A>| Property { is_safety: true, ..it.property };
            parts.claims = A::INVARIANTS.iter().map(claim).collect();
        }
        Ok(parts)
    }
}

fn erased_invariants<A: Algorithm>(snapshot: &Snapshot<AnyNode>) -> Judged {
    let in_transit = snapshot.in_transit.iter();
    let in_transit = in_transit.map(|sent| Transit { to: sent.to, message: sent.message.get() });
    invariants::<A>(&Snapshot {
        scenario: snapshot.scenario,
        params: snapshot.params.get(),
        nodes: snapshot.nodes.iter().map(|node| node.0.get()).collect(),
        in_transit: in_transit.collect(),
    })
}

fn invariants<A: Algorithm>(snapshot: &Snapshot<A>) -> Judged {
    A::INVARIANTS.iter().try_for_each(|invariant| {
        let checked = guarded(|| (invariant.check)(snapshot)).flatten();
        checked.map_err(|detail| invariant.property.broken(detail))
    })
}

/// Why a state's debts are asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    /// Nothing more has to happen in it, or its workload is served.
    AtRest,
    /// It lies on a cycle in which the application makes some call.
    BusyCycle,
    /// It lies on a cycle with no call, so the nodes keep themselves going.
    IdleCycle,
}

/// A program on a scenario that it accepts.
#[derive(Clone)]
pub struct System<N: Node = AnyNode> {
    /// What runs.
    pub program: Arc<Program>,
    /// Where, with the network fitted to the algorithm and every default filled in.
    pub scenario: Arc<Scenario>,
    /// The nodes' settings.
    pub params: N::Params,
    /// What judges them.
    pub problem: N::Problem,
    /// Judges the algorithm's own invariants, if it has any.
    pub invariants: Option<Invariants<N>>,
    claims: Vec<Property>,
}

impl System {
    /// `program` on `scenario`, or why it cannot run there.
    pub fn new(program: &Program, mut scenario: Scenario) -> Result<Self> {
        silence_guarded_panics();
        scenario.network = program.fit(&scenario.network)?;
        scenario.diameter.take();
        Self::fitted(Arc::new(program.clone()), scenario)
    }

    /// Its program on another `scenario`. That is quick if the two share their network.
    pub fn on(&self, mut scenario: Scenario) -> Result<Self> {
        if !Arc::ptr_eq(&scenario.network, &self.scenario.network) {
            return Self::new(&self.program, scenario);
        }
        scenario.diameter = self.scenario.diameter.clone();
        Self::fitted(self.program.clone(), scenario)
    }

    fn fitted(program: Arc<Program>, mut scenario: Scenario) -> Result<Self> {
        scenario.knows = program.needs.knows;
        check_ids(&program, &scenario)?;
        check_initiators(&program, &mut scenario)?;
        let known = || program.params.iter().map(|param| param.name);
        if let Some(name) = scenario.params.keys().find(|name| known().all(|known| known != *name))
        {
            return Err(Error::unknown(&format!("{} parameter", program.name()), name, known()));
        }
        for param in &program.params {
            if let Some(default) = param.default {
                scenario.params.entry(param.name.to_owned()).or_insert_with(|| default.to_owned());
            }
        }
        let Parts { params, problem, invariants, claims } = (program.build)(&scenario)?;
        Ok(Self { program, scenario: scenario.into(), params, problem, invariants, claims })
    }

    /// The algorithm `A` on `scenario`.
    pub fn of<A: Algorithm>(scenario: Scenario) -> Result<Self> {
        Self::new(&Program::of::<A>(), scenario)
    }

    /// This system with its types back, for a hot loop, if it is `A` with no layer.
    pub fn typed<A: Algorithm>(&self) -> Option<System<A>> {
        let mut typed = self.typed_nodes::<A>()?;
        if const { !A::INVARIANTS.is_empty() } {
            typed.invariants = Some(invariants::<A>);
        }
        Some(typed)
    }

    /// This system with the type of its outermost layer back, if that is `L`.
    pub fn typed_layer<L: Layer<AnyNode>>(&self) -> Option<System<Stack<L, AnyNode>>> {
        self.typed_nodes()
    }

    fn typed_nodes<N: Node>(&self) -> Option<System<N>> {
        if self.program.node != Some(TypeId::of::<N>()) {
            return None;
        }
        Some(System {
            params: self.params.get::<N::Params>().clone(),
            problem: self.problem.downcast_ref::<N::Problem>()?.clone(),
            program: self.program.clone(),
            scenario: self.scenario.clone(),
            invariants: None,
            claims: self.claims.clone(),
        })
    }
}

impl<N: Node> System<N> {
    /// The place of `node`.
    pub fn place(&self, node: usize) -> Place {
        Place::new(self.scenario.clone(), node)
    }

    /// The algorithm's state at `place` before any event.
    #[inline]
    pub fn new_node(&self, place: &Place) -> Result<N, Violation> {
        guarded(|| N::new(place, &self.params)).map_err(|text| unbuilt(place, &text))
    }

    /// Every property that binds it: the problem's, the algorithm's, then those of all algorithms.
    pub fn properties(&self) -> Vec<Property> {
        let halts = (self.program.ending == Ending::Halts).then_some(ALL_HALT);
        let terminates = (self.program.ending != Ending::Forever).then_some(TERMINATES);
        let standard = halts.into_iter().chain(terminates).chain([NO_MESSAGE_LEFT, NO_FAILURE]);
        let mut all: Vec<Property> = Vec::new();
        for property in
            self.problem.properties().into_iter().chain(self.claims.clone()).chain(standard)
        {
            if all.iter().all(|other| other.name != property.name) {
                all.push(property);
            }
        }
        all
    }

    /// Judges the algorithm's own invariants in one state.
    pub fn judge_invariants(
        &self,
        nodes: Vec<&N>,
        in_transit: Vec<Transit<&N::Message>>,
    ) -> Judged {
        let snapshot =
            Snapshot { scenario: &self.scenario, params: &self.params, nodes, in_transit };
        self.invariants.map_or(Ok(()), |invariants| invariants(&snapshot))
    }

    /// The algorithm's own invariants, none of which was judged for this `reason`.
    pub fn unjudged_invariants(&self, reason: &str) -> Vec<Unjudged> {
        self.claims.iter().map(|claim| claim.unjudged(reason)).collect()
    }

    /// The properties that no engine can judge.
    pub fn unjudged(&self) -> Vec<Unjudged> {
        match self.invariants {
            Some(_) => Vec::new(),
            None => self.unjudged_invariants("it cannot see the messages that a layer holds"),
        }
    }

    /// What is still owed in the state that `view` shows.
    pub fn debts(&self, view: &View<N::Problem>, situation: Situation) -> Vec<Debt> {
        self.program.debts(&self.problem, view, situation)
    }
}

#[cold]
fn unbuilt(place: &Place, panic: &str) -> Violation {
    let id = place.scenario().ids[place.position()];
    NO_FAILURE.broken(format!("{id} panicked while it was built: {panic}"))
}

#[inline(always)]
pub(crate) fn owe_halts<P: Problem>(view: &View<P>, debts: &mut Debts) {
    for node in (0..view.scenario.nodes()).filter(|&node| view.status(node).is_live()) {
        debts.owe(ALL_HALT, node, || format!("{} never halts", view.scenario.ids[node]));
    }
}

impl Program {
    /// [`System::debts`] for a hot loop, which then needs one copy for each problem.
    #[inline(always)]
    pub fn debts<P: Problem>(
        &self,
        problem: &P,
        view: &View<P>,
        situation: Situation,
    ) -> Vec<Debt> {
        let mut debts = Debts::default();
        problem.debts(view, &mut debts);
        if self.ending == Ending::Halts {
            owe_halts(view, &mut debts);
        }
        if situation == Situation::IdleCycle && self.ending != Ending::Forever {
            debts.owe(TERMINATES, 0, || "the nodes go on for ever with no new request".to_owned());
        }
        debts.into_vec()
    }

    /// `network` as this program uses it, or why it cannot.
    pub fn fit(&self, network: &Arc<Network>) -> Result<Arc<Network>> {
        if network.shape == Shape::Unknown && network.eccentricity(0) == UNREACHED {
            refuse!("the network is not connected; --largest-component keeps its largest part");
        }
        let topology = self.needs.topology;
        topology.fit(network).ok_or_else(|| {
            let (name, kind, example) = (self.name(), topology.describe(), topology.example());
            Error(format!("{name} needs {kind}, such as {example}, and this network is not one"))
        })
    }
}

fn check_ids(program: &Program, scenario: &Scenario) -> Result<()> {
    if scenario.ids.len() != scenario.nodes() {
        refuse!("{} ids are given for {} nodes", scenario.ids.len(), scenario.nodes());
    }
    // Generated ids are 1 to n, which takes no sorting to see.
    let mut unseen = smallvec::SmallVec::<[bool; 128]>::from_elem(true, scenario.nodes() + 1);
    let is_new = |&id: &crate::Id| {
        usize::try_from(id).ok().and_then(|id| unseen.get_mut(id)).is_some_and(std::mem::take)
    };
    if scenario.ids.iter().all(is_new) {
        return Ok(());
    }
    let mut sorted = scenario.ids.clone();
    sorted.sort_unstable();
    if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        refuse!(
            "{} needs distinct ids, but {} appears twice; change one, or use --anonymous to give all nodes the same",
            program.name(),
            pair[0]
        );
    }
    Ok(())
}

fn check_initiators(program: &Program, scenario: &mut Scenario) -> Result<()> {
    let nodes = scenario.nodes();
    let initiators = &mut scenario.initiators;
    initiators.sort_unstable();
    initiators.dedup();
    if let Some(last) = initiators.last().filter(|&&last| last as usize >= nodes) {
        refuse!("the initiator at position {last} is beyond the {nodes} nodes");
    }
    let name = || program.name();
    match (program.needs.initiators, &initiators[..]) {
        (Initiators::None, _) => initiators.clear(),
        (_, []) => refuse!("{} needs an initiator", name()),
        (Initiators::One, [_, _, ..]) => {
            refuse!("{} needs exactly one initiator; use --initiators one, or give one id", name())
        }
        (Initiators::First, listed) if listed != [0] => {
            refuse!("{} is started by the first node alone; use --initiators one", name())
        }
        _ => {}
    }
    Ok(())
}
