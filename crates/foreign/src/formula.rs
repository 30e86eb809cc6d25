//! A property that a process judges, as a formula that seldom asks it.
//!
//! The process is shown only the facts that the property has asked for so far, such as one
//! attribute of every node. Its answer therefore holds in every state that agrees on those facts,
//! and is remembered by them. When it asks for another, that is added and all is forgotten.

use crate::oracle::{Oracle, lock};
use crate::protocol::{Answer, Event, Fact, Outcome, Question, StatedProperty, params};
use crate::text::Text;
use foldhash::HashMap;
use jeton_core::temporal::{Atom, Form, Goal, State};
use jeton_core::{AnyValue, Data, Error, Formula, Result, Scenario};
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
        let memory = RwLock::new(Memory::new(scenario, of_python, Vec::new()));
        let judge = Arc::new(Judge { stated: self.clone(), of_python, memory });
        let all = judge.clone();
        let formula = Formula::new(self.words, self.form, move |state, atom| {
            let answer = judge.answer(state)?;
            match (&answer.outcome, atom) {
                (Outcome::Truth(found), Atom::Whole) => Ok(found.truth()),
                (_, Atom::Whole) => Err(judge.error(&answer.outcome.unexpected())),
                (_, Atom::Goal(rank)) => Ok(judge.goals(state)?.swap_remove(rank).truth),
                // It is asked for only where the goal is false.
                (_, Atom::Premise(rank)) => {
                    Ok(judge.goals(state)?[rank].is_triggered.then_some(()).ok_or_else(String::new))
                }
            }
        });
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

struct Memory {
    /// What the property has asked for, in any state.
    facts: Vec<Fact>,
    /// The scenario, with those of the facts that never change.
    place: Text,
    /// For each state of a node, its value for each of the facts that are attributes.
    attributes: HashMap<Text, Attributes>,
    answers: HashMap<Vec<Row>, Arc<Answer>>,
    bytes: usize,
}

type Attributes = Vec<(usize, Text)>;

/// One item of the fact with this index: a node, another node or the index of a name, and a value.
#[derive(PartialEq, Eq, Hash)]
struct Row {
    fact: usize,
    node: usize,
    other: usize,
    value: Option<Text>,
}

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
            let memory = self.memory.read().expect("nothing panics while it is changed");
            let (mut unseen, known) = (Vec::new(), memory.facts.len());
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
            if remembered.is_err() {
                let shown = |row: &Row| memory.facts[row.fact].outputs().get(row.other).cloned();
                lock(&oracle.outputs).made.extend(rows.iter().filter_map(shown));
            }
            drop(memory);
            let answer = remembered.unwrap_or_else(|question| {
                let answer = oracle.answer(&question, &mut || None);
                let is_final = !matches!(answer.outcome, Outcome::Read(_));
                if let Some(printed) = answer.printed.as_ref().filter(|_| is_final) {
                    oracle.print(&format!("[{name}] "), printed);
                }
                answer
            });
            let mut memory = self.memory.write().expect("nothing panics while it is changed");
            let Outcome::Read(fact) = &answer.outcome else {
                // Another thread may have added a fact meanwhile.
                if memory.facts.len() == known {
                    memory.keep(rows, &answer, unseen);
                }
                return Ok(answer);
            };
            match memory.facts.iter().position(|other| other == fact) {
                Some(index) if index < known => {
                    return Err(self.error("it asks for a fact that it was given"));
                }
                Some(_) => {}
                None if known >= Self::MOST_FACTS => {
                    return Err(
                        self.error(&format!("it reads over {known} names, which is Jeton's limit"))
                    );
                }
                None => {
                    let facts = [&memory.facts[..], std::slice::from_ref(fact)].concat();
                    *memory = Memory::new(state.scenario, self.of_python, facts);
                }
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

    fn new(scenario: &Scenario, of_python: bool, facts: Vec<Fact>) -> Self {
        let nodes = scenario.nodes();
        let neighbours = |node| scenario.network.neighbours(node).collect::<Vec<_>>();
        let constant = |fact: &Fact| match fact {
            Fact::Ids => Some(json!([fact, scenario.ids])),
            Fact::Neighbours => Some(json!([fact, (0..nodes).map(neighbours).collect::<Vec<_>>()])),
            _ => None,
        };
        let constants: Vec<_> = facts.iter().filter_map(constant).collect();
        let place = json!({"n": nodes, "params": params(scenario), "python": of_python, "facts": constants});
        let (attributes, answers) = Default::default();
        Self { facts, place: Text::new(&place.to_string()), attributes, answers, bytes: 0 }
    }

    /// The facts in `state`. The states of nodes that had to be parsed go to `unseen`.
    fn rows(&self, state: &State, unseen: &mut Vec<(Text, Attributes)>) -> Vec<Row> {
        let nodes = 0..state.scenario.nodes();
        let mut rows = Vec::with_capacity(self.facts.len() * nodes.len());
        if self.facts.iter().any(|fact| matches!(fact, Fact::Attribute(_))) {
            for node in nodes.clone() {
                let whole = text_of(state.node(node));
                let attributes = self.attributes.get(&whole).unwrap_or_else(|| {
                    unseen.push((whole.clone().into_owned(), self.attributes_of(&whole)));
                    &unseen[unseen.len() - 1].1
                });
                let row = |(fact, value): &(usize, Text)| Row {
                    fact: *fact,
                    node,
                    other: 0,
                    value: Some(value.clone()),
                };
                rows.extend(attributes.iter().map(row));
            }
        }
        for (fact, read) in self.facts.iter().enumerate() {
            let row = |node, other, value| Row {
                fact,
                node,
                other,
                value: Some(text_of(value).into_owned()),
            };
            let output = |node, other, value: &'_ AnyValue| Row {
                fact,
                node,
                other,
                value: Some(text_of(<dyn Data>::of(value)).into_owned()),
            };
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

    fn attributes_of(&self, node: &Text) -> Attributes {
        let members = node.members().unwrap_or_default();
        let value = |(index, fact): (usize, &Fact)| match fact {
            Fact::Attribute(name) => Some((index, Text::new(members.get(name)?.get()))),
            _ => None,
        };
        self.facts.iter().enumerate().filter_map(value).collect()
    }

    /// `rows` as the protocol has them: a list of each fact with its own.
    fn written(&self, rows: &[Row]) -> Text {
        let mut lists = vec![String::new(); self.facts.len()];
        for row @ Row { fact, node, other, .. } in rows {
            let (list, value) = (&mut lists[*fact], row.order().2);
            list.push_str(if list.is_empty() { "" } else { "," });
            let written = match &self.facts[*fact] {
                Fact::Alive => write!(list, "[{node}]"),
                Fact::History(names) => write!(list, "[{node},{},{value}]", json!(names[*other])),
                Fact::InTransit => write!(list, "[{node},{other},{value}]"),
                _ => write!(list, "[{node},{value}]"),
            };
            written.expect("a string takes any text");
        }
        let changing = self
            .facts
            .iter()
            .zip(lists)
            .filter(|(fact, _)| !matches!(fact, Fact::Ids | Fact::Neighbours));
        let pairs: Vec<_> =
            changing.map(|(fact, list)| format!("[{},[{list}]]", json!(fact))).collect();
        Text::new(&format!("[{}]", pairs.join(",")))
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
