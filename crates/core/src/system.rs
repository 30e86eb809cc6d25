//! A program on a scenario: what every engine runs.

use crate::network::{Shape, UNREACHED};
use crate::panics::{guarded, silence_guarded_panics};
use crate::problem::owe_halts;
use crate::property::{ALL_HALT, NO_FAILURE, NO_MESSAGE_LEFT, TERMINATES, Unjudged, WITHIN_BOUNDS};
use crate::temporal::{Messages, State, Tracker};
use crate::{Algorithm, AnyNode, Debt, Debts, Ending, Error, Formula};
use crate::{Data, Output, Status};
use crate::{Initiators, Network, Node, Parts, Place, Problem, Program, Property, Result};
use crate::{Scenario, Timing, View, Violation, refuse};
use std::{any::TypeId, sync::Arc};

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
    /// Its temporal properties, except those that are left out.
    pub formulas: Arc<[Formula]>,
    /// Whether each node [chooses its first state](Node::init).
    pub any_first_state: bool,
    /// A step by which a node has sent more fails an assumption.
    pub(crate) most_sends: Option<u32>,
    /// The temporal properties, left out or not.
    stated: Vec<Property>,
    left_out: Vec<Unjudged>,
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
        scenario.is_one_way = program.entry.needs.topology == crate::Topology::OneWayRing;
        fit_timing(&program, &mut scenario)?;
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
        let Parts { params, problem, mut formulas, any_first_state } = (program.build)(&scenario)?;
        for make in &program.added_formulas {
            formulas.extend(make(&scenario)?);
        }
        let stated: Vec<Property> = formulas.iter().map(|formula| formula.property).collect();
        let mut left_out = Vec::new();
        (scenario.left_out, scenario.ignores_problem) = (Vec::new(), false);
        if !stated.is_empty() || !scenario.selection.is_empty() {
            let mut all = program.properties(problem.properties(), &[]);
            all.push(WITHIN_BOUNDS);
            for property in &stated {
                if all.iter().any(|other| other.name == property.name) {
                    refuse!("two properties are called {:?}; rename one", property.name);
                }
                all.push(*property);
            }
            left_out = scenario.selection.left_out(&all)?;
            let is_left_out = |name: &&str| left_out.iter().any(|it| it.property == *name);
            scenario.left_out = all.iter().map(|it| it.name).filter(is_left_out).collect();
            scenario.ignores_problem = problem.properties().iter().all(|it| is_left_out(&it.name));
        }
        formulas.retain(|formula| scenario.judges(formula.property.name));
        let any_first_state = any_first_state || program.entry.any_first_state;
        let most_sends = scenario.optional_param(crate::program::MOST_SENDS.name)?;
        let (scenario, formulas) = (scenario.into(), formulas.into());
        Ok(Self {
            program,
            scenario,
            params,
            problem,
            formulas,
            any_first_state,
            most_sends,
            stated,
            left_out,
        })
    }

    /// The algorithm `A` on `scenario`.
    pub fn of<A: Algorithm>(scenario: Scenario) -> Result<Self> {
        Self::new(&Program::of::<A>(), scenario)
    }

    /// The type of its nodes, if a hot loop that knows it may run them. If a property is left out
    /// it may not, since only `AnyProblem` filters the violations.
    pub fn node_type(&self) -> Option<TypeId> {
        self.program.node.filter(|_| self.left_out.is_empty())
    }

    /// This system with its types back, for a hot loop, if its nodes are `N`s.
    pub fn typed<N: Node>(&self) -> Option<System<N>> {
        if self.node_type() != Some(TypeId::of::<N>()) {
            return None;
        }
        Some(System {
            params: self.params.get::<N::Params>().clone(),
            problem: self.problem.downcast_ref::<N::Problem>()?.clone(),
            program: self.program.clone(),
            scenario: self.scenario.clone(),
            formulas: self.formulas.clone(),
            any_first_state: self.any_first_state,
            most_sends: self.most_sends,
            stated: self.stated.clone(),
            left_out: Vec::new(),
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
        self.program.properties(self.problem.properties(), &self.stated)
    }

    /// The properties that are left out, and those that its runs so far give no way to judge.
    pub fn unjudged(&self) -> Vec<Unjudged> {
        let unfed = self.formulas.iter().filter_map(|it| it.unfed(self.program.entry.outputs));
        self.left_out.iter().cloned().chain(self.problem.unjudged()).chain(unfed).collect()
    }

    /// Its global state with these nodes, messages and outputs, as formulas see it.
    #[inline]
    pub fn state<'a>(
        &'a self,
        nodes: &'a dyn Fn(usize) -> (&'a dyn Data, Status),
        in_transit: &'a Messages<'a>,
        outputs: &'a [Output],
    ) -> State<'a> {
        let in_transit = self.program.layers.is_empty().then_some(in_transit);
        State::new(&self.scenario, nodes, in_transit, outputs)
    }

    /// Follows its formulas from the start of a run.
    pub fn tracker(&self) -> Tracker {
        Tracker::new(self.formulas.clone(), self.scenario.nodes())
    }

    /// What is still owed in the state that `view` shows.
    pub fn debts(&self, view: &View<N::Problem>, situation: Situation) -> Vec<Debt> {
        self.program.debts(&self.problem, view, situation)
    }
}

#[cold]
fn unbuilt(place: &Place, panic: &str) -> Violation {
    let id = place.scenario().ids[place.position()];
    NO_FAILURE.broken(format!("node {id} panicked while it was built: {panic}"))
}

impl Program {
    fn properties(&self, of_problem: Vec<Property>, stated: &[Property]) -> Vec<Property> {
        let halts = (self.ending == Ending::Halts).then_some(ALL_HALT);
        let terminates = (self.ending != Ending::Forever).then_some(TERMINATES);
        let standard = halts.into_iter().chain(terminates).chain([NO_MESSAGE_LEFT, NO_FAILURE]);
        let mut all: Vec<Property> = Vec::new();
        for property in of_problem.into_iter().chain(stated.iter().copied()).chain(standard) {
            if all.iter().all(|other| other.name != property.name) {
                all.push(property);
            }
        }
        all
    }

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
        let mut debts = debts.into_vec();
        debts.retain(|debt| view.scenario.judges(&debt.violation.property));
        debts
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

fn fit_timing(program: &Program, scenario: &mut Scenario) -> Result<()> {
    let (entry, name) = (&program.entry, || program.name());
    let in_rounds = entry.timing == Timing::Rounds;
    if (*scenario.timing.get_or_insert(entry.timing) == Timing::Rounds) != in_rounds {
        let has = if in_rounds { "works only in rounds" } else { "has no round handler" };
        refuse!("--timing switches between asynchronous and bounded, and {} {has}", name());
    }
    if in_rounds && entry.detector.is_some() {
        refuse!(
            "{} works in rounds, where a missing message shows a crash; it takes no detector",
            name()
        );
    }
    scenario.period = entry.period;
    Ok(())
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
