//! A check of every schedule, from its options to its report.

use crate::words::{non_negative, parse_words};
use crate::{DrawWeights, Ids, Ports, Requests, Setup, Starters, Workbench};
use jeton_check::{CheckReport, Family, Limits, Options, Varying, connected_graphs, placings};
use jeton_core::network::Weights;
use jeton_core::{Error, Initiators, Knows, Network, Program, Result, Scenario, refuse};
use jeton_core::{Problem, System, Topology};
use std::sync::Arc;

/// What `jeton check` takes. It parses from the same words: `"echo all:4 --costs".parse()`.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct CheckSpec {
    /// An algorithm from `jeton list`, or your own .py file or ./executable
    pub algorithm: String,
    /// A file, a network such as ring:4, or all:5 for every connected graph on five nodes
    pub network: String,
    /// The scenario.
    #[command(flatten)]
    pub setup: Setup,
    /// The search.
    #[command(flatten)]
    pub options: CheckOptions,
}

/// When initiators start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Starts {
    /// A message may reach an initiator before its start
    #[default]
    Late,
    /// An initiator starts before anything else happens to it
    Early,
}

/// The options that say which schedules a check explores, and how.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Search", about = None, long_about = None)]
pub struct CheckOptions {
    /// When initiators start
    #[arg(long, value_enum, default_value_t)]
    pub starts: Starts,
    /// What may go wrong.
    #[command(flatten)]
    pub faults: crate::FaultLimits,
    /// Leave out any step that would put more messages than this on a link
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    pub link_capacity: Option<u32>,
    /// Find the least and greatest number of messages, and judge the bounds
    #[arg(long)]
    pub costs: bool,
    /// Judge safety alone, which lets the reductions skip far more
    #[arg(long)]
    pub safety_only: bool,
    /// Visit every state, even one that another stands for
    #[arg(long)]
    pub no_reduction: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Stop as inconclusive after so many seconds
    #[arg(long, value_name = "S", value_parser = non_negative)]
    pub max_seconds: Option<f64>,
    /// Stop as inconclusive at so much memory, such as 500M or 8G [default: half of what is free]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    pub max_memory: Option<u64>,
    /// Stop as inconclusive after so many states of one instance
    #[arg(long, value_name = "N")]
    pub max_states: Option<u64>,
}

fn bytes(text: &str) -> Result<u64> {
    let config = parse_size::Config::new().with_byte_suffix(parse_size::ByteSuffix::Allow);
    config.parse_size(text).map_err(|_| Error("write a size such as 500M or 8G".to_owned()))
}

impl std::str::FromStr for CheckSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_words(text.split_whitespace())
    }
}

impl CheckOptions {
    /// These options as the checker takes them, for `program`.
    pub fn for_checker(&self, program: &Program) -> Result<Options> {
        let usual = Options::default();
        Ok(Options {
            faults: self.faults.for_program(program)?,
            link_capacity: self.link_capacity,
            early_starts: self.starts == Starts::Early,
            reduction: !self.no_reduction,
            safety_only: self.safety_only,
            costs: self.costs,
            threads: self.threads.map_or(usual.threads, usize::from),
            limits: Limits {
                seconds: self.max_seconds,
                bytes: self.max_memory.unwrap_or(usual.limits.bytes),
                states: self.max_states,
                depth: None,
            },
            ..usual
        })
    }
}

/// A check that is ready to be made, with [`Family::judge`].
pub struct PreparedCheck {
    /// The instances.
    pub family: Family,
    /// How they are searched.
    pub options: Options,
    /// What the user should know, a line each.
    pub notes: Vec<String>,
}

impl Workbench {
    /// Explores and judges every schedule that `spec` describes.
    ///
    /// ```
    /// let report = jeton_workbench::Workbench::new().check(&"echo all:4 --initiators any".parse()?)?;
    /// assert_eq!((report.verdict, report.instances), (jeton_core::Verdict::Holds, 24));
    /// # Ok::<(), jeton_core::Error>(())
    /// ```
    pub fn check(&self, spec: &CheckSpec) -> Result<CheckReport> {
        let PreparedCheck { family, options, .. } = self.prepare_check(spec)?;
        family.judge(&options)
    }

    /// Builds the family of `spec`, or says what is wrong with it.
    pub fn prepare_check(&self, spec: &CheckSpec) -> Result<PreparedCheck> {
        spec.prepare(&self.program_for(&spec.algorithm, &spec.setup)?)
    }
}

impl CheckSpec {
    /// The check of `program`, in place of the algorithm and layers that are named.
    pub fn prepare(&self, program: &Program) -> Result<PreparedCheck> {
        let mut notes = Vec::new();
        let (one, varying) = self.split();
        let mut scenarios = match self.network.strip_prefix("all:") {
            Some(nodes) => {
                notes.extend(crate::setup::general_only(program));
                every_graph(program, &one, nodes, varying)?
            }
            None => {
                let mut loaded = one.load(program, &self.network, false)?;
                if varying.weights && !loaded.generated {
                    refuse!("--draw-weights is for generated networks; a file keeps its own");
                }
                notes.append(&mut loaded.notes);
                vec![one.scenario(program, loaded)?]
            }
        };
        let options = self.options.for_checker(program)?;
        let fault_free = program.entry.fault_free.iter().filter(|_| options.faults.any());
        notes.extend(scenarios.first().and_then(|first| note_of_check_defaults(program, first)));
        for scenario in &mut scenarios {
            scenario.selection.fault_free =
                fault_free.clone().map(|&name| name.to_owned()).collect();
            add_check_defaults(program, scenario);
        }
        let requests = self.requests(program, &scenarios, &mut notes)?;
        scenarios.iter_mut().for_each(|scenario| scenario.requests = requests);
        let weights = varying.weights && program.needs.knows.contains(Knows::WEIGHTS);
        let asks_for_ever = program.has_application && program.check_requests.is_none();
        let endless_first = self.options.costs && asks_for_ever && self.setup.requests.is_none();
        let family =
            Family::new(program, scenarios, Varying { weights, endless_first, ..varying })?;
        Ok(PreparedCheck { family, options, notes })
    }

    /// The options of one instance, and what differs in the others.
    fn split(&self) -> (Setup, Varying) {
        let mut one = Setup { requests: None, ..self.setup.clone() };
        let varying = Varying {
            ids: one.ids == Some(Ids::All),
            initiators_follow_ids: matches!(one.initiators, Some(Starters::List(_))),
            initiators: one.initiators.take_if(|starters| *starters == Starters::Any).is_some(),
            ports: one.ports == Ports::All,
            weights: one.draw_weights == DrawWeights::All,
            endless_first: false,
        };
        if varying.ids {
            one.ids = Some(Ids::Ascending);
        }
        if varying.ports {
            one.ports = Ports::Sorted;
        }
        if varying.weights {
            one.draw_weights = DrawWeights::Equal;
        }
        (one, varying)
    }

    fn requests(
        &self,
        program: &Program,
        scenarios: &[Scenario],
        notes: &mut Vec<String>,
    ) -> Result<Option<u32>> {
        Ok(match (self.setup.requests, program.check_requests) {
            _ if !program.has_application => Some(0),
            (Some(Requests(given)), _) => given,
            (None, None) if !self.options.costs => None,
            (None, bound) => {
                let why = match bound {
                    None => "for the costs, once it holds with requests for ever",
                    Some(_) => "which keeps the states finite",
                };
                let bound = match (bound, scenarios.first()) {
                    (Some(bound), Some(first)) => {
                        bound.max(System::new(program, first.clone())?.problem.least_requests())
                    }
                    _ => bound.unwrap_or(1),
                };
                notes.push(format!("--requests {bound} is assumed, {why}"));
                Some(bound)
            }
        })
    }
}

fn note_of_check_defaults(program: &Program, scenario: &Scenario) -> Option<String> {
    let open = program.params.iter().filter(|it| !scenario.params.contains_key(it.name));
    let assumed = open.filter_map(|it| Some(format!("{}={}", it.name, it.check_default?)));
    let assumed = Vec::from_iter(assumed).join(", ");
    let advice = "other values are checked only with --param";
    (!assumed.is_empty()).then(|| format!("the check assumes {assumed}; {advice}"))
}

/// Gives each parameter that `scenario` leaves open the value that suits a check of `program`.
pub fn add_check_defaults(program: &Program, scenario: &mut Scenario) {
    for param in &program.params {
        if let Some(value) = param.check_default {
            scenario.params.entry(param.name.to_owned()).or_insert_with(|| value.to_owned());
        }
    }
}

/// Above the 26,704 connected graphs on six numbered nodes, and the 262,144 trees on eight.
const MOST_NETWORKS: usize = 300_000;

/// A scenario on each connected graph with so many `nodes` that `program` accepts.
fn every_graph(
    program: &Program,
    setup: &Setup,
    nodes: &str,
    varying: Varying,
) -> Result<Vec<Scenario>> {
    let Ok(nodes) = nodes.parse() else {
        refuse!("write all:N with a number of nodes, as in all:4")
    };
    let (mut networks, mut overlays): (Vec<Arc<Network>>, _) = (Vec::new(), Vec::new());
    for mut graph in connected_graphs(nodes)? {
        if setup.draw_weights == DrawWeights::Random {
            graph.weights = Weights::Drawn(setup.seed);
        }
        match program.fit(&Arc::new(graph.clone())) {
            // A ring or star cut out of the complete graph is one that the list has already.
            Ok(fitted) if fitted.links() != graph.links() => overlays.push(fitted),
            Ok(fitted) => networks.push(fitted),
            Err(_) => {}
        }
    }
    if networks.is_empty() {
        networks = overlays;
    }
    if networks.is_empty() {
        let (name, kind) = (program.name(), program.needs.topology.describe());
        refuse!("{name} needs {kind}, and no graph on {nodes} nodes is one");
    }
    let mut first = setup.scenario_on(program, &networks[0], &Ids::Random)?;
    add_check_defaults(program, &mut first);
    let first = System::new(program, first)?;
    let initiators_move = (varying.initiators || varying.ids && varying.initiators_follow_ids)
        && program.needs.initiators != Initiators::First;
    let initiators = if initiators_move { &[][..] } else { &first.scenario.initiators };
    let mut scenarios = Vec::new();
    for placing in networks.iter().flat_map(|network| placings(network, program, initiators)) {
        let Ok(placing) = program.fit(&Arc::new(placing)) else { continue };
        scenarios.push(setup.scenario_on(program, &placing, &Ids::Random)?);
        if scenarios.len() > MOST_NETWORKS {
            refuse!(
                "{} can tell the nodes apart, and all:{nodes} places them in over {MOST_NETWORKS} ways; use fewer nodes",
                program.name()
            );
        }
    }
    let are_named = matches!(setup.initiators, Some(Starters::List(_)));
    let are_tied_to_ranks =
        are_named && program.tells_ranks() || program.needs.initiators == Initiators::First;
    if program.needs.topology == Topology::Star && !are_tied_to_ranks && !initiators_move {
        scenarios.extend(with_other_hub(&first.scenario, are_named));
    }
    Ok(scenarios)
}

/// This `star`, with a hub that starts only if its own does not. No renumbering gives that, since
/// the hub is always the first node. Initiators that `are_named` keep their ids.
fn with_other_hub(star: &Scenario, are_named: bool) -> Option<Scenario> {
    let leaf = (1..star.nodes()).find(|&leaf| star.is_initiator(leaf) != star.is_initiator(0))?;
    let swapped =
        |&node: &u32| if node == 0 || node == leaf as u32 { leaf as u32 - node } else { node };
    let mut other = star.clone();
    if are_named {
        other.ids.swap(0, leaf);
    }
    other.initiators = star.initiators.iter().map(swapped).collect();
    other.initiators.sort_unstable();
    Some(other)
}
