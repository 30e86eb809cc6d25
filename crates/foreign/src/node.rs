//! The node whose handlers ask a process.

use crate::lookahead::Lookahead;
use crate::oracle::{Oracle, held};
use crate::protocol::{Effect, Event, Outcome, Question, describe};
use crate::text::{Text, lasting};
use jeton_core::property::{JUDGEABLE, NO_FAILURE};
use jeton_core::{AnyProblem, AnyValue, Context, Error, Judged, Kind, Node, Params, Place, Port};
use jeton_core::{Problem, Result, Scenario, Timer, Violation, refuse};
use serde::Serialize;
use std::sync::{Arc, Mutex};

/// A node of an algorithm in another language: its state, as its process last wrote it.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub(crate) struct Foreign(Text);

impl std::fmt::Debug for Foreign {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// A file's algorithm in one scenario.
#[derive(Clone)]
pub(crate) struct Setting(Arc<Shared>);

struct Shared {
    oracle: Arc<Oracle>,
    /// Writes requests and reads indications.
    problem: AnyProblem,
    /// Each node's place and first state.
    nodes: Vec<(Text, Text)>,
    lookahead: Option<Mutex<Lookahead>>,
}

impl Shared {
    fn look_ahead<T: Default>(&self, work: impl FnOnce(&mut Lookahead) -> T) -> T {
        self.lookahead.as_ref().map(|ahead| work(&mut held(ahead))).unwrap_or_default()
    }
}

impl Setting {
    /// Builds every node now: that takes few round trips, and a failure needs no schedule.
    pub fn new(oracle: &Arc<Oracle>, scenario: &Scenario, problem: AnyProblem) -> Result<Self> {
        let mut place = Place::new(Arc::new(scenario.clone()), 0);
        let question = |node| {
            place.move_to(node);
            let place = describe(&place, scenario.knows());
            Question { place, state: None, event: Event::New, choices: Vec::new() }
        };
        let questions: Vec<_> = (0..scenario.nodes()).map(question).collect();
        let mut nodes = Vec::with_capacity(questions.len());
        for ((question, answer), &id) in
            questions.iter().zip(oracle.answer_all(&questions)).zip(&scenario.ids)
        {
            if let Some(printed) = &answer.printed {
                oracle.show_printed(question, id, printed);
            }
            let cause = match &answer.outcome {
                Outcome::Done(state, effects) if effects.is_empty() => {
                    nodes.push((question.place.clone(), state.clone()));
                    continue;
                }
                Outcome::Failed(cause) | Outcome::Refused(cause) => cause,
                Outcome::Done(..) | Outcome::Choose(_) => {
                    "it acts or chooses, which only a handler may"
                }
            };
            refuse!("{}: node {id} cannot be built: {cause}", oracle.launch.path);
        }
        let lookahead = Lookahead::new(scenario, &nodes).map(Mutex::new);
        Ok(Self(Arc::new(Shared { oracle: oracle.clone(), problem, nodes, lookahead })))
    }
}

impl Params for Setting {
    fn read(_: &Scenario) -> Result<Self> {
        refuse!("the settings of an algorithm in another language come from its file")
    }
}

impl Node for Foreign {
    type Problem = AnyProblem;
    type Message = Text;
    type Params = Setting;

    fn new(place: &Place, setting: &Setting) -> Self {
        Self(setting.0.nodes[place.position()].1.clone())
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.handle(Event::Start, ctx);
    }

    fn receive(&mut self, port: Port, message: Text, ctx: &mut impl Context<Self>) {
        self.handle(Event::Receive(port, message), ctx);
    }

    fn request(&mut self, request: AnyValue, ctx: &mut impl Context<Self>) {
        let request = ctx.params().0.problem.show_request(&request).to_string();
        self.handle(Event::Request(Text::new(&request)), ctx);
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        self.handle(Event::Timer(timer.name), ctx);
    }

    fn kind(message: &Text, setting: &Setting) -> Kind {
        setting.0.oracle.kind(message)
    }
}

impl Foreign {
    /// Each choice repeats the handler, and one that makes this many is waiting for an answer.
    const MOST_CHOICES: usize = 1 << 10;

    fn handle(&mut self, event: Event, ctx: &mut impl Context<Self>) {
        let setting = ctx.params().0.clone();
        let (place, state) = (setting.nodes[ctx.position()].0.clone(), Some(self.0.clone()));
        let mut question = Question { place, state, event, choices: Vec::new() };
        let answer = loop {
            let answer =
                setting.oracle.answer(&question, || setting.look_ahead(Lookahead::guesses));
            match answer.outcome {
                Outcome::Choose(count) if question.choices.len() < Self::MOST_CHOICES => {
                    question.choices.push(ctx.choose(count));
                }
                _ => break answer,
            }
        };
        if let Some(printed) = &answer.printed {
            setting.oracle.show_printed(&question, ctx.scenario().ids[ctx.position()], printed);
        }
        let judged: Judged = match &answer.outcome {
            Outcome::Done(state, effects) => {
                self.0 = state.clone();
                setting.look_ahead(|ahead| ahead.moved(ctx, state));
                let done = effects.iter().try_for_each(|effect| apply(effect, &setting, ctx));
                done.map_err(|Error(cause)| failure(&question.event, ctx, &cause))
            }
            Outcome::Failed(cause) => Err(failure(&question.event, ctx, cause)),
            Outcome::Refused(cause) => Err(refusal(&setting, &question.event, ctx, cause)),
            Outcome::Choose(_) => {
                Err(refusal(&setting, &question.event, ctx, "it chooses without end"))
            }
        };
        if let Err(violation) = judged {
            ctx.violate(violation);
        }
    }
}

fn apply(effect: &Effect, setting: &Shared, ctx: &mut impl Context<Foreign>) -> Result<()> {
    match effect {
        Effect::Send(port, _) if *port >= ctx.degree() => {
            refuse!("port {port} does not exist: this node has {}, numbered from 0", ctx.degree())
        }
        Effect::Send(port, message) => {
            setting.look_ahead(|ahead| ahead.sent(ctx, Port::new(*port), message));
            ctx.send(Port::new(*port), message.clone());
        }
        Effect::Indicate(json) => match setting.problem.parse_indication(json) {
            Ok(indication) => ctx.indicate(indication),
            Err(cause) => refuse!("{json} is no indication of its problem: {cause}"),
        },
        Effect::SetTimer(name, delays) => ctx.set_timer(Timer::named(lasting(name)?), *delays),
        Effect::CancelTimer(name) => ctx.cancel_timer(Timer::named(lasting(name)?)),
        Effect::Halt => ctx.halt(),
    }
    Ok(())
}

fn failure(event: &Event, place: &Place, cause: &str) -> Violation {
    let id = place.scenario().ids[place.position()];
    NO_FAILURE.broken(format!("{id} fails on {}: {cause}", name(event, place)))
}

fn refusal(setting: &Shared, event: &Event, place: &Place, cause: &str) -> Violation {
    let (path, id) = (&setting.oracle.launch.path, place.scenario().ids[place.position()]);
    JUDGEABLE.broken(format!("{path}: when {id} handles {}, {cause}", name(event, place)))
}

fn name(event: &Event, place: &Place) -> String {
    match event {
        Event::New | Event::Start => "its start".to_owned(),
        Event::Receive(port, message) => {
            let scenario = place.scenario();
            let sender = scenario.network.far_end(place.position(), *port).node;
            format!("{message:?} from {}", scenario.ids[sender as usize])
        }
        Event::Request(request) => format!("the request {request:?}"),
        Event::Timer(name) => format!("its timer {name}"),
    }
}
