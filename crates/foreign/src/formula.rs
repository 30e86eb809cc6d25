//! A property that a process judges, as a formula that seldom asks it.
//!
//! The process is shown only the facts that the property has asked for so far, such as one
//! attribute of every node. Its answer therefore holds in every state that agrees on those facts,
//! and is remembered by them. When it asks for another, that is added and all is forgotten.
//!
//! An attribute is shown only for the nodes that look like one of which it was read: a property
//! that reads the term of leaders is not asked again when a follower's term changes.

use crate::oracle::Oracle;
use crate::protocol::{Answer, Event, Fact, Outcome, Question, StatedProperty, params};
use crate::text::Text;
use foldhash::HashMap;
use jeton_core::temporal::{Form, Goal, Projection, State};
use jeton_core::{Data, Error, Formula, Result, Scenario};
use serde_json::json;
use std::borrow::Cow;
use std::fmt::Write;
use std::sync::{Arc, RwLock};

/// A property as its file declares it.
#[derive(Clone)]
pub(crate) struct Stated {
    oracle: Arc<Oracle>,
    words: (&'static str, &'static str),
    form: Form,
    line: Option<u32>,
}

impl Stated {
    pub fn new(oracle: &Arc<Oracle>, property: &StatedProperty) -> Self {
        let StatedProperty { name, statement, form, line } = property.clone();
        Self { oracle: oracle.clone(), words: (name.leak(), statement.leak()), form, line }
    }

    /// Its formula in `scenario`, for an algorithm whose values are those `of_python` or plain JSON.
    pub fn formula(&self, scenario: &Scenario, of_python: bool) -> Formula {
        let memory = RwLock::new(Memory::new(scenario, of_python, Wanted::default()));
        let judge = Arc::new(Judge { stated: self.clone(), of_python, memory });
        let all = judge.clone();
        let mut formula = Formula::new(self.words, self.form, move |state, _| {
            match &judge.answer(state)?.outcome {
                Outcome::Truth(found) => Ok(found.truth()),
                other => Err(judge.error(&other.unexpected())),
            }
        });
        formula.projection = Some(all.clone());
        match self.form {
            Form::LeadsTo => formula.with_goals(move |state| all.goals(state)),
            _ => formula,
        }
    }
}

/// One property in one scenario.
struct Judge {
    stated: Stated,
    of_python: bool,
    memory: RwLock<Memory>,
}

/// What a property has asked for, in any state.
#[derive(Clone, Default)]
struct Wanted {
    facts: Vec<Fact>,
    /// The attributes that are shown for every node, by their index among the facts.
    everywhere: Vec<usize>,
    /// The attribute that is shown next, for a node that has shown these.
    next: HashMap<Attributes, usize>,
    generation: u64,
}

impl Wanted {
    /// An attribute that is read of more kinds of node than this is shown for all.
    const MOST_KINDS: usize = 4;

    /// Adds `fact`, for all nodes or for those that have `shown` the same. False if it was there.
    fn add(&mut self, fact: &Fact, shown: Option<Attributes>) -> bool {
        let known = self.facts.iter().position(|other| other == fact);
        let index = known.unwrap_or(self.facts.len());
        self.facts.extend(known.is_none().then(|| fact.clone()));
        self.generation += 1;
        if !matches!(fact, Fact::Attribute(_)) {
            return known.is_none();
        }
        if self.everywhere.contains(&index) || shown.iter().flatten().any(|it| it.0 == index) {
            return false;
        }
        let kinds = self.next.values().filter(|&&other| other == index).count();
        match shown.filter(|shown| !shown.is_empty() && kinds < Self::MOST_KINDS) {
            Some(shown) => _ = self.next.insert(shown, index),
            None => {
                self.everywhere.push(index);
                self.next.clear();
            }
        }
        true
    }

    fn attributes_of(&self, node: &Text) -> Attributes {
        let members = node.members().unwrap_or_default();
        let value = |&index: &usize| match &self.facts[index] {
            Fact::Attribute(name) => (index, members.get(name).map(|it| Text::new(it.get()))),
            _ => unreachable!("only attributes are listed"),
        };
        let mut shown: Attributes = self.everywhere.iter().map(value).collect();
        while let Some(index) = self.next.get(&shown) {
            shown.push(value(index));
        }
        shown
    }
}

struct Memory {
    wanted: Wanted,
    /// The scenario, with those of the facts that never change.
    place: Text,
    /// For each state of a node, the attributes that are shown.
    attributes: HashMap<Text, Attributes>,
    answers: HashMap<Vec<Row>, Arc<Answer>>,
    bytes: usize,
}

/// Each with its index among the facts, and its value if the node has one.
type Attributes = Vec<(usize, Option<Text>)>;

/// One item of the fact with this index: a node, another node or the index of a name, and a value.
#[derive(PartialEq, Eq, Hash)]
struct Row {
    fact: usize,
    node: usize,
    other: usize,
    value: Option<Text>,
}

impl Projection for Judge {
    fn project(&self, node: &dyn Data) -> String {
        let (memory, whole) = (self.memory.read().expect(POISONED), text_of(node));
        if memory.wanted.facts.contains(&Fact::Nodes) {
            return whole.as_str().to_owned();
        }
        let shown = memory.wanted.attributes_of(&whole);
        let line = |(fact, value): &(_, Option<Text>)| {
            format!("{fact} {}\n", value.as_ref().map_or("", Text::as_str))
        };
        shown.iter().map(line).collect()
    }

    fn generation(&self) -> u64 {
        self.memory.read().expect(POISONED).wanted.generation
    }
}

const POISONED: &str = "nothing panics while it is changed";

impl Judge {
    /// A property that reads more makes up its names from data.
    const MOST_FACTS: usize = 1 << 10;

    fn goals(&self, state: &State) -> Result<Vec<Goal>> {
        let answer = self.answer(state)?;
        let Outcome::Unmet(unmet) = &answer.outcome else {
            return Err(self.error(&answer.outcome.unexpected()));
        };
        let met = |_| Goal { truth: Ok(()), is_triggered: false };
        let mut goals: Vec<_> = (0..state.scenario.nodes()).map(met).collect();
        for (rank, found, premise) in unmet {
            let unknown = || self.error(&format!("no node has the rank {rank}"));
            let (goal, truth) = (goals.get_mut(*rank).ok_or_else(unknown)?, found.truth());
            if !state.status(*rank).is_crashed() {
                *goal = Goal { is_triggered: *premise && truth.is_err(), truth };
            }
        }
        Ok(goals)
    }

    fn answer(&self, state: &State) -> Result<Arc<Answer>> {
        let Stated { oracle, words: (name, _), .. } = &self.stated;
        loop {
            let memory = self.memory.read().expect(POISONED);
            let (mut unseen, known) = (Vec::new(), memory.wanted.generation);
            let rows = memory.rows(state, &mut unseen);
            let remembered = match memory.answers.get(&rows) {
                Some(answer) if unseen.is_empty() => return Ok(answer.clone()),
                Some(answer) => Ok(answer.clone()),
                None => Err(Question::new(
                    &memory.place,
                    Some(&memory.written(&rows)),
                    Event::Property(name),
                )),
            };
            drop(memory);
            let answer = remembered.unwrap_or_else(|question| {
                let answer = oracle.answer(&question, &mut || None);
                let is_final = !matches!(answer.outcome, Outcome::Read(..));
                if let Some(printed) = answer.printed.as_ref().filter(|_| is_final) {
                    oracle.print(&format!("[{name}] "), printed);
                }
                answer
            });
            let mut memory = self.memory.write().expect(POISONED);
            // Another thread may have added a fact meanwhile.
            let is_current = memory.wanted.generation == known;
            let Outcome::Read(fact, rank) = &answer.outcome else {
                if is_current {
                    memory.keep(rows, &answer, unseen);
                }
                return Ok(answer);
            };
            if is_current {
                let mut wanted = memory.wanted.clone();
                let rank = rank.filter(|&rank| rank < state.scenario.nodes());
                if !wanted.add(fact, rank.map(|it| wanted.attributes_of(&text_of(state.node(it)))))
                {
                    return Err(self.error("it asks for a fact that it was given"));
                }
                if wanted.facts.len() > Self::MOST_FACTS {
                    let most = Self::MOST_FACTS;
                    return Err(
                        self.error(&format!("it reads over {most} names, which is Jeton's limit"))
                    );
                }
                *memory = Memory::new(state.scenario, self.of_python, wanted);
            }
        }
    }

    fn error(&self, cause: &str) -> Error {
        let Stated { oracle, words: (name, _), line, .. } = &self.stated;
        let line = line.map(|line| format!(" on line {line}")).unwrap_or_default();
        Error(format!(
            "{}: the property {name}{line} cannot be judged: {cause}",
            oracle.launch.path
        ))
    }
}

impl Memory {
    /// A run with a counter never repeats a state, so all is forgotten at this size.
    const MOST_BYTES: usize = 1 << 25;
    const ENTRY_BYTES: usize = 128;

    fn new(scenario: &Scenario, of_python: bool, wanted: Wanted) -> Self {
        let nodes = scenario.nodes();
        let neighbours = |node| scenario.network.neighbours(node).collect::<Vec<_>>();
        let constant = |fact: &Fact| match fact {
            Fact::Ids => Some(json!([fact, scenario.ids])),
            Fact::Neighbours => Some(json!([fact, (0..nodes).map(neighbours).collect::<Vec<_>>()])),
            _ => None,
        };
        let constants: Vec<_> = wanted.facts.iter().filter_map(constant).collect();
        let place = json!({"n": nodes, "params": params(scenario), "python": of_python, "facts": constants});
        let (attributes, answers) = Default::default();
        Self { wanted, place: Text::new(&place.to_string()), attributes, answers, bytes: 0 }
    }

    /// The facts in `state`. The states of nodes that had to be parsed go to `unseen`.
    fn rows(&self, state: &State, unseen: &mut Vec<(Text, Attributes)>) -> Vec<Row> {
        let nodes = 0..state.scenario.nodes();
        let mut rows = Vec::with_capacity(self.wanted.facts.len() * nodes.len());
        if !self.wanted.everywhere.is_empty() {
            for node in nodes.clone() {
                let whole = text_of(state.node(node));
                let attributes = self.attributes.get(&whole).unwrap_or_else(|| {
                    unseen.push((whole.clone().into_owned(), self.wanted.attributes_of(&whole)));
                    &unseen[unseen.len() - 1].1
                });
                let row = |(fact, value): &(usize, Option<Text>)| Row {
                    fact: *fact,
                    node,
                    other: 0,
                    value: value.clone(),
                };
                rows.extend(attributes.iter().map(row));
            }
        }
        for (fact, read) in self.wanted.facts.iter().enumerate() {
            let row = |node, other, value| Row {
                fact,
                node,
                other,
                value: Some(text_of(value).into_owned()),
            };
            let output = |node, other, value| row(node, other, <dyn Data>::of(value));
            match read {
                Fact::Ids | Fact::Neighbours | Fact::Attribute(_) => {}
                Fact::Alive => {
                    let alive = nodes.clone().filter(|&node| !state.status(node).is_crashed());
                    rows.extend(alive.map(|node| Row { fact, node, other: 0, value: None }));
                }
                Fact::Nodes => {
                    rows.extend(nodes.clone().map(|node| row(node, 0, state.node(node))))
                }
                Fact::Outputs(name) => {
                    for (node, values) in state.outputs(name).into_iter().enumerate() {
                        rows.extend(values.into_iter().map(|value| output(node, 0, value)));
                    }
                }
                Fact::History(names) => {
                    let names: Vec<&str> = names.iter().map(String::as_str).collect();
                    rows.extend(state.history(&names).into_iter().map(|made| {
                        let name = names.iter().position(|&name| name == made.name);
                        output(made.node, name.expect("it was asked for by name"), &made.value)
                    }));
                }
                Fact::InTransit => {
                    let first = rows.len();
                    rows.extend(state.in_transit().into_iter().map(|it| {
                        let to = it.to.node as usize;
                        row(
                            state.scenario.network.far_end(to, it.to.port).node as usize,
                            to,
                            it.message,
                        )
                    }));
                    // Engines list them in different orders.
                    rows[first..].sort_unstable_by(|a, b| a.order().cmp(&b.order()));
                }
            }
        }
        rows
    }

    /// `rows` as the protocol has them: a list of each fact with its own.
    fn written(&self, rows: &[Row]) -> Text {
        let mut lists = vec![String::new(); self.wanted.facts.len()];
        for row @ Row { fact, node, other, .. } in rows {
            let (list, value) = (&mut lists[*fact], row.order().2);
            list.push_str(if list.is_empty() { "" } else { "," });
            let written = match &self.wanted.facts[*fact] {
                _ if row.value.is_none() => write!(list, "[{node}]"),
                Fact::History(names) => write!(list, "[{node},{},{value}]", json!(names[*other])),
                Fact::InTransit => write!(list, "[{node},{other},{value}]"),
                _ => write!(list, "[{node},{value}]"),
            };
            written.expect("a string takes any text");
        }
        let changing = self
            .wanted
            .facts
            .iter()
            .zip(lists)
            .filter(|(fact, _)| !matches!(fact, Fact::Ids | Fact::Neighbours));
        let pairs: Vec<_> =
            changing.map(|(fact, list)| format!("[{},[{list}]]", json!(fact))).collect();
        // Python's states hold carriage returns, where another program might see the end of a line.
        Text::new(&format!("[{}]", pairs.join(",")).replace('\r', ""))
    }

    fn keep(&mut self, rows: Vec<Row>, answer: &Arc<Answer>, unseen: Vec<(Text, Attributes)>) {
        if self.bytes > Self::MOST_BYTES {
            (self.attributes, self.answers, self.bytes) = Default::default();
        }
        for (whole, attributes) in unseen {
            self.bytes += Self::ENTRY_BYTES + 2 * whole.as_str().len();
            self.attributes.insert(whole, attributes);
        }
        let size: usize = rows.iter().map(|row| size_of::<Row>() + row.order().2.len()).sum();
        if self.answers.insert(rows, answer.clone()).is_none() {
            self.bytes += Self::ENTRY_BYTES + answer.bytes + size;
        }
    }
}

impl Row {
    fn order(&self) -> (usize, usize, &str) {
        (self.node, self.other, self.value.as_ref().map_or("", Text::as_str))
    }
}

/// A state, message or output as JSON; as its debug text if JSON cannot hold it, as in a trace.
fn text_of(value: &dyn Data) -> Cow<'_, Text> {
    let written =
        || serde_json::to_string(value).unwrap_or_else(|_| json!(format!("{value:?}")).to_string());
    value.downcast_ref().map_or_else(|| Cow::Owned(Text::new(&written())), Cow::Borrowed)
}
