//! The node whose handlers ask a process.

use crate::codec::Codec;
use crate::oracle::{Oracle, lock};
use crate::prefetch::Prefetcher;
use crate::protocol::{Effect, Event, Outcome, Question, describe};
use crate::text::{Text, intern};
use jeton_core::property::{JUDGEABLE, NO_FAILURE};
use jeton_core::{AnyProblem, AnyValue, Context, Error, Json, Judged, Kind, Node, Params, Place};
use jeton_core::{Port, Result, Scenario, Timer, Violation, refuse};
use serde::Serialize;
use std::sync::{Arc, Mutex};

/// A node of an algorithm in another language: its state, as its process last wrote it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Foreign(Text);

impl Serialize for Foreign {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self.0.shown().serialize(serializer),
            false => self.0.serialize(serializer),
        }
    }
}

impl std::fmt::Debug for Foreign {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// A file's algorithm in one scenario.
#[derive(Clone)]
pub(crate) struct Instance(Arc<Shared>);

struct Shared {
    oracle: Arc<Oracle>,
    codec: Codec,
    is_one_way: bool,
    /// Each node's place and first state.
    nodes: Vec<(Text, Text)>,
    prefetcher: Option<Mutex<Prefetcher>>,
}

impl Shared {
    fn prefetch<T: Default>(&self, work: impl FnOnce(&mut Prefetcher) -> T) -> T {
        self.prefetcher.as_ref().map(|ahead| work(&mut lock(ahead))).unwrap_or_default()
    }
}

impl Instance {
    /// Builds every node now: that takes few round trips, and a failure needs no schedule.
    pub fn new(
        oracle: &Arc<Oracle>,
        scenario: &Scenario,
        codec: Codec,
        is_one_way: bool,
    ) -> Result<Self> {
        let mut place = Place::new(Arc::new(scenario.clone()), 0);
        let question = |node| {
            place.move_to(node);
            Question::new(&describe(&place, scenario.knows()), None, Event::New)
        };
        let questions: Vec<_> = (0..scenario.nodes()).map(question).collect();
        let (mut nodes, mut guessed) = (Vec::with_capacity(questions.len()), 0);
        for (index, (question, &id)) in questions.iter().zip(&scenario.ids).enumerate() {
            let answer = oracle.answer(question, &mut || {
                guessed = guessed.max(index) + 1;
                questions.get(guessed).cloned()
            });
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
        let prefetcher = Prefetcher::new(scenario, &nodes).map(Mutex::new);
        Ok(Self(Arc::new(Shared { oracle: oracle.clone(), codec, is_one_way, nodes, prefetcher })))
    }
}

impl Params for Instance {
    fn read(_: &Scenario) -> Result<Self> {
        refuse!("the settings of an algorithm in another language come from its file")
    }
}

impl Node for Foreign {
    type Problem = AnyProblem;
    type Message = Text;
    type Params = Instance;

    fn new(place: &Place, instance: &Instance) -> Self {
        let _own = place.unwatched();
        Self(instance.0.nodes[place.position()].1.clone())
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.step(Event::Start, ctx);
    }

    fn receive(&mut self, port: Port, message: Text, ctx: &mut impl Context<Self>) {
        self.step(Event::Receive(port, message), ctx);
    }

    fn request(&mut self, request: AnyValue, ctx: &mut impl Context<Self>) {
        let request = (ctx.params().0.codec.write_request)(&request);
        self.step(Event::Request(Text::new(&request)), ctx);
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        self.step(Event::Timer(timer.name), ctx);
    }

    fn kind(message: &Text, instance: &Instance) -> Kind {
        instance.0.oracle.kind(message)
    }
}

impl Foreign {
    /// A handler that makes this many choices is looping until it gets a certain one.
    const MOST_CHOICES: usize = 1 << 10;

    fn step(&mut self, event: Event, ctx: &mut impl Context<Self>) {
        let instance = ctx.params().clone();
        self.handle(event, &instance, ctx, |json, ctx| {
            let indication = instance.0.codec.read_indication(json, ctx.scenario().nodes())?;
            ctx.indicate(indication);
            Ok(())
        });
    }

    /// Takes one step as part of the node `N`, which knows how to `indicate`.
    pub fn handle<N: Node<Message = Text>, C: Context<N>>(
        &mut self,
        event: Event,
        Instance(instance): &Instance,
        ctx: &mut C,
        mut indicate: impl FnMut(&Json, &mut C) -> Result<()>,
    ) {
        // The file is told only what it declares.
        let _own = ctx.unwatched();
        let mut question = Question::new(&instance.nodes[ctx.position()].0, Some(&self.0), event);
        let answer = loop {
            let mut guess = || instance.prefetch(Prefetcher::guess);
            let answer = instance.oracle.answer(&question, &mut guess);
            match answer.outcome {
                Outcome::Choose(count) if question.choices.len() < Self::MOST_CHOICES => {
                    question.choices.push(ctx.choose(count));
                }
                _ => break answer,
            }
        };
        if let Some(printed) = &answer.printed {
            instance.oracle.show_printed(&question, ctx.scenario().ids[ctx.position()], printed);
        }
        let judged: Judged = match &answer.outcome {
            Outcome::Done(_, effects) if let Some(Error(limit)) = exceeded_limit(effects) => {
                Err(refusal(instance, &question.event, ctx, &limit))
            }
            Outcome::Done(state, effects) => {
                self.0 = state.clone();
                instance.prefetch(|ahead| ahead.moved(ctx.position(), &question.event, state));
                let done =
                    effects.iter().try_for_each(|act| apply(act, instance, ctx, &mut indicate));
                done.map_err(|Error(cause)| failure(&question.event, ctx, &cause))
            }
            Outcome::Failed(cause) => Err(failure(&question.event, ctx, cause)),
            Outcome::Refused(cause) => Err(refusal(instance, &question.event, ctx, cause)),
            Outcome::Choose(_) => {
                Err(refusal(instance, &question.event, ctx, "it chooses without end"))
            }
        };
        if let Err(violation) = judged {
            ctx.violate(violation);
        }
    }
}

/// The limit of Jeton's own that `effects` pass, which would be no fault of the algorithm.
fn exceeded_limit(effects: &[Effect]) -> Option<Error> {
    effects.iter().find_map(|effect| match effect {
        Effect::SetTimer(name, _) | Effect::CancelTimer(name) => intern(name).err(),
        Effect::Send(..) | Effect::Indicate(_) | Effect::Halt => None,
    })
}

fn apply<N: Node<Message = Text>, C: Context<N>>(
    effect: &Effect,
    instance: &Shared,
    ctx: &mut C,
    indicate: &mut impl FnMut(&Json, &mut C) -> Result<()>,
) -> Result<()> {
    match effect {
        Effect::Send(port, _) if *port >= ctx.degree() => {
            refuse!("port {port} does not exist: this node has {}, numbered from 0", ctx.degree())
        }
        Effect::Send(port, _) if instance.is_one_way && Port::new(*port) != Port::NEXT => {
            refuse!("port {port} leads backwards: a one-way ring sends on port 0, which is NEXT")
        }
        Effect::Send(port, message) => {
            instance.prefetch(|ahead| ahead.sent(ctx, Port::new(*port), message));
            ctx.send(Port::new(*port), message.clone());
        }
        Effect::Indicate(json) => indicate(json, ctx)
            .map_err(|cause| Error(format!("it cannot indicate {json}: {cause}")))?,
        Effect::SetTimer(name, delays) => ctx.set_timer(Timer::named(intern(name)?), *delays),
        Effect::CancelTimer(name) => ctx.cancel_timer(Timer::named(intern(name)?)),
        Effect::Halt => ctx.halt(),
    }
    Ok(())
}

fn failure(event: &Event, place: &Place, cause: &str) -> Violation {
    let id = place.scenario().ids[place.position()];
    NO_FAILURE.broken(format!("node {id} fails on {}: {cause}", name(event, place)))
}

fn refusal(instance: &Shared, event: &Event, place: &Place, cause: &str) -> Violation {
    let (path, id) = (&instance.oracle.launch.path, place.scenario().ids[place.position()]);
    JUDGEABLE.broken(format!("{path}: when {id} handles {}, {cause}", name(event, place)))
}

fn name(event: &Event, place: &Place) -> String {
    let Event::Receive(port, message) = event else { return event.to_string() };
    let scenario = place.scenario();
    let sender = scenario.network.far_end(place.position(), *port).node;
    format!("{message:?} from {}", scenario.ids[sender as usize])
}
