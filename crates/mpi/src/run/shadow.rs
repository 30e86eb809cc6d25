//! An algorithm's own invariants read every node and every message at once, and a node's state
//! cannot travel. So rank 0 repeats the steps of all ranks on nodes of its own.

use super::append;
use super::log::{Cause, Step};
use jeton_core::network::End;
use jeton_core::property::JUDGEABLE;
use jeton_core::{AnyNode, AnyValue, Effect, Input, Judged, Local, Port, Snapshot, System};
use jeton_core::{Transit, Violation};
use std::collections::{BTreeMap, VecDeque};

pub(super) struct Shadow<'a> {
    system: &'a System,
    locals: Vec<Local>,
    /// Messages by the end that they arrive at, oldest first. No queue is empty.
    links: BTreeMap<(u32, Port), VecDeque<AnyValue>>,
    steps_until_judged: usize,
}

impl<'a> Shadow<'a> {
    pub fn new(system: &'a System) -> Result<Self, Violation> {
        let nodes = 0..system.scenario.nodes();
        let locals = nodes.map(|node| Local::new(system, &system.place(node)));
        let locals = locals.collect::<Result<_, _>>()?;
        let mut shadow = Self { system, locals, links: BTreeMap::new(), steps_until_judged: 0 };
        shadow.judge().map(|()| shadow)
    }

    /// Repeats `step`, whose causes have all been repeated.
    pub fn repeat(&mut self, Step { node, cause, choices }: Step) -> Judged {
        let (system, scenario) = (self.system, &self.system.scenario);
        let input = self.input(node, cause).ok_or_else(|| {
            let id = scenario.ids[node];
            JUDGEABLE.broken(format!(
                "a step of {id} cannot be repeated, so a handler is not a pure function"
            ))
        })?;
        let mut choices = choices.into_iter();
        let mut choose = |among: usize| choices.next().unwrap_or(0).min(among - 1);
        let stepped = self.locals[node].step(system, &system.place(node), input, &mut choose);
        stepped.violation.map_or(Ok(()), Err)?;
        for effect in stepped.effects {
            if let Effect::Send(port, message) = effect {
                let to = scenario.network.far_end(node, port);
                self.links.entry((to.node, to.port)).or_default().push_back(message);
            }
        }
        self.steps_until_judged = self.steps_until_judged.saturating_sub(1);
        if self.steps_until_judged == 0 { self.judge() } else { Ok(()) }
    }

    /// What `cause` is here, if it can happen here too.
    fn input(&mut self, node: usize, cause: Cause) -> Option<Input<AnyNode>> {
        Some(match cause {
            Cause::Start => Input::Start,
            Cause::Request(request) => Input::Request(request),
            Cause::Timer(name) => {
                let mut timers = self.locals[node].timers.iter();
                Input::Timer(*timers.find(|timer| timer.to_string() == name)?)
            }
            Cause::Message(port, arrived) => {
                let queue = self.links.get_mut(&(node as u32, port))?;
                let sent = queue.pop_front()?;
                if queue.is_empty() {
                    self.links.remove(&(node as u32, port));
                }
                (encoded(&sent) == encoded(&arrived)).then_some(Input::Receive(port, sent))?
            }
        })
    }

    /// Looks at the whole state. The next look is as late as keeps the cost for each step constant.
    pub fn judge(&mut self) -> Judged {
        let in_transit = self.links.iter().flat_map(|(&(node, port), queue)| {
            queue.iter().map(move |message| Transit { to: End { node, port }, message })
        });
        let snapshot = Snapshot {
            scenario: &self.system.scenario,
            params: &self.system.params,
            nodes: self.locals.iter().map(|local| &local.node).collect(),
            in_transit: in_transit.collect(),
        };
        const STATE_READ_PER_STEP: usize = 8;
        let size = snapshot.nodes.len() + snapshot.in_transit.len();
        self.steps_until_judged = size / STATE_READ_PER_STEP;
        self.system.invariants.map_or(Ok(()), |invariants| invariants(&snapshot))
    }
}

fn encoded(message: &AnyValue) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(&mut bytes, message);
    bytes
}
