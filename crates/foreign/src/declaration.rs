//! A process's first line, which is its catalogue entry.

use crate::detector::Detector;
use crate::node::{Foreign, Setting};
use crate::oracle::Oracle;
use crate::problems::{Posed, pick};
use crate::text::lasting;
use jeton_core::{Ending, Entry, Error, Initiators, Json, Knows, Param, Parts, Program, Result};
use jeton_core::{Topology, refuse};
use serde::Deserialize;
use std::{collections::BTreeMap, sync::Arc};

const PROTOCOL: u32 = 1;

const TOPOLOGIES: &[(&str, Topology)] = &[
    ("any", Topology::Any),
    ("tree", Topology::Tree),
    ("grid", Topology::Grid),
    ("ring", Topology::Ring),
    ("oriented-ring", Topology::OrientedRing),
    ("one-way-ring", Topology::OneWayRing),
    ("star", Topology::Star),
    ("complete", Topology::Complete),
];
const INITIATORS: &[(&str, Initiators)] = &[
    ("any", Initiators::Any),
    ("one", Initiators::One),
    ("first", Initiators::First),
    ("none", Initiators::None),
];
const ENDINGS: &[(&str, Ending)] = &[
    ("halts", Ending::Halts),
    ("falls-silent", Ending::FallsSilent),
    ("forever", Ending::Forever),
];
const FACTS: &[(&str, Knows)] = &[
    ("n", Knows::SIZE),
    ("rank", Knows::RANK),
    ("diameter", Knows::DIAMETER),
    ("neighbours", Knows::NEIGHBOURS),
    ("weights", Knows::WEIGHTS),
    ("designated", Knows::DESIGNATED),
];

/// The fact that a declaration or an exercise calls `name`.
pub fn fact(name: &str) -> Result<Knows> {
    pick("fact to know", name, FACTS)
}

/// What an algorithm says of itself. What it leaves out comes from its problem.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Declaration {
    jeton: u32,
    problem: String,
    topology: Option<String>,
    initiators: Option<String>,
    ending: Option<String>,
    #[serde(default)]
    knows: Vec<String>,
    #[serde(default)]
    fifo: bool,
    #[serde(default)]
    finite: bool,
    #[serde(default)]
    params: BTreeMap<String, Json>,
    idea: Option<String>,
    pub printed: Option<String>,
}

impl Declaration {
    pub fn parse(line: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Trouble {
            #[serde(alias = "failed")]
            refused: String,
        }
        if let Ok(Trouble { refused }) = serde_json::from_str(line) {
            return Err(Error(refused));
        }
        let declaration: Self = serde_json::from_str(line)
            .map_err(|cause| crate::protocol::misread("its declaration", line, &cause))?;
        if declaration.jeton != PROTOCOL {
            refuse!("it speaks version {} of the protocol, not {PROTOCOL}", declaration.jeton);
        }
        Ok(declaration)
    }

    pub fn program(&self, path: &str, oracle: Oracle) -> Result<Program> {
        let posed = Posed::named(&self.problem)?;
        let entry = self.entry(path, posed, oracle.launch.options.topology)?;
        let (oracle, is_one_way) = (Arc::new(oracle), entry.needs.topology == Topology::OneWayRing);
        let mut program = posed.program(entry, move |scenario, problem| {
            let setting = Setting::new(&oracle, scenario, posed, is_one_way)?;
            if posed.is_detection() {
                return Detector::parts(setting, scenario);
            }
            let mut parts = Parts::new::<Foreign>(setting, problem.clone());
            // Erased once is enough, and the checker asks it about every final state.
            parts.problem = problem;
            Ok(parts)
        });
        for (name, value) in &self.params {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let own = Param::new(lasting(name)?, lasting(&text)?, "a setting of this algorithm");
            match program.params.iter_mut().find(|param| param.name == name) {
                Some(param) => *param = Param { about: param.about, ..own },
                None => program.params.push(own),
            }
        }
        Ok(program)
    }

    fn entry(&self, path: &str, posed: &Posed, imposed: Option<Topology>) -> Result<Entry> {
        fn or<T: Copy>(
            what: &str,
            given: &Option<String>,
            all: &[(&str, T)],
            usual: T,
        ) -> Result<T> {
            given.as_ref().map_or(Ok(usual), |name| pick(what, name, all))
        }
        let Entry { mut needs, ending, .. } = posed.entry;
        let declared = or("topology", &self.topology, TOPOLOGIES, needs.topology)?;
        needs.topology = imposed.unwrap_or(declared);
        needs.initiators = or("initiators", &self.initiators, INITIATORS, needs.initiators)?;
        needs.fifo = self.fifo;
        for fact in &self.knows {
            needs.knows |= self::fact(fact)?;
        }
        Ok(Entry {
            // Not counted against the names that processes make up: a class hands in many files.
            name: path.to_owned().leak(),
            idea: self.idea.clone().map_or("An algorithm that a file defines.", |idea| idea.leak()),
            source: "a file",
            needs,
            ending: or("ending", &self.ending, ENDINGS, ending)?,
            check_requests: (!self.finite).then_some(1),
            // Small enough to check.
            example: match needs.topology {
                Topology::Any => posed.entry.example,
                Topology::Tree | Topology::Star => "star:3",
                Topology::Grid => "grid:2x2",
                Topology::Complete => "complete:3",
                _ => "ring:3",
            },
            ..posed.entry
        })
    }
}
