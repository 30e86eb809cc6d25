//! The node whose handlers ask a process.

use crate::application::{Asked, Requests};
use crate::codec::Codec;
use crate::durable::Durable;
use crate::oracle::{Guess, Oracle};
use crate::pool::lock;
use crate::prefetch::Prefetcher;
use crate::protocol::{Answer, Effect, Event, Outcome, Question, describe};
use crate::text::{Text, intern};
use jeton_core::property::{JUDGEABLE, NO_FAILURE};
use jeton_core::{
    AnyProblem, AnyValue, Context, Data, Error, Json, Judged, Kind, Node, Params, Place,
};
use jeton_core::{Port, Result, Scenario, Signal, Timer, Violation, refuse};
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

/// A file's algorithm.
pub(crate) struct Algorithm {
    pub oracle: Arc<Oracle>,
    pub codec: Codec,
    /// None if it is not to be told of restarts.
    pub durable: Option<Durable>,
    /// Its application's requests, if a file defines them.
    pub requests: Option<Arc<Requests>>,
}

/// A file's algorithm in one scenario.
#[derive(Clone)]
pub(crate) struct Instance(Arc<Shared>);

struct Shared {
    algorithm: Arc<Algorithm>,
    /// Each node's place and first state. Where it has a choice, that is its first answer's.
    nodes: Vec<(Text, Text)>,
    has_first_choices: bool,
    prefetcher: Option<Mutex<Prefetcher>>,
}

impl std::ops::Deref for Shared {
    type Target = Algorithm;

    fn deref(&self) -> &Algorithm {
        &self.algorithm
    }
}

impl Shared {
    fn prefetch<T: Default>(&self, work: impl FnOnce(&mut Prefetcher) -> T) -> T {
        self.prefetcher.as_ref().map(|ahead| work(&mut lock(ahead))).unwrap_or_default()
    }
}

const ACTS_EARLY: &str = "it acts, which only a handler may";

impl Instance {
    /// Builds every node now: that takes few round trips, and a failure needs no schedule.
    pub fn new(algorithm: &Arc<Algorithm>, scenario: &Scenario) -> Result<Self> {
        let (oracle, path) = (&algorithm.oracle, &algorithm.oracle.launch.path);
        let mut place = Place::new(Arc::new(scenario.clone()), 0);
        let question = |node| {
            place.move_to(node);
            Question::new(&describe(&place, scenario.knows()), None, Event::New)
        };
        let questions: Vec<_> = (0..scenario.nodes()).map(question).collect();
        let (mut nodes, mut guessed) = (Vec::with_capacity(questions.len()), 0);
        let mut has_first_choices = false;
        for (index, (question, &id)) in questions.iter().zip(&scenario.ids).enumerate() {
            let mut question = question.clone();
            let mut guess = || {
                guessed = guessed.max(index) + 1;
                questions.get(guessed).cloned()
            };
            let answer = ask(oracle, &mut question, &mut guess, |_| 0);
            has_first_choices |= !question.choices.is_empty() || !answer.is_assumed;
            if let Some(printed) = &answer.printed {
                oracle.show_printed(&question, id, printed);
            }
            let cause = match &answer.outcome {
                Outcome::Done(state, effects) if effects.is_empty() => {
                    nodes.push((question.place, state.clone()));
                    continue;
                }
                Outcome::Done(..) => ACTS_EARLY.to_owned(),
                Outcome::Failed(cause) => cause.clone(),
                other => unusable(other),
            };
            refuse!("{path}: node {id} cannot be built: {cause}");
        }
        if let Some(durable) = &algorithm.durable {
            let checked = durable.check(nodes.iter().map(|(_, state)| state));
            checked.map_err(|cause| Error(format!("{path}: {cause}")))?;
        }
        let prefetcher = Prefetcher::new(scenario, &nodes).map(Mutex::new);
        let algorithm = algorithm.clone();
        Ok(Self(Arc::new(Shared { algorithm, nodes, has_first_choices, prefetcher })))
    }

    /// Whether some node chooses or assumes while it is built.
    pub fn has_first_choices(&self) -> bool {
        self.0.has_first_choices
    }
}

/// The last answer to `question`, which gains what `pick` makes of each choice or coin.
fn ask(
    oracle: &Oracle,
    question: &mut Question,
    guess: Guess,
    mut pick: impl FnMut(&Outcome) -> usize,
) -> Arc<Answer> {
    /// A handler that makes this many choices is looping until it gets a certain one.
    const MOST_CHOICES: usize = 1 << 10;
    loop {
        let answer = oracle.answer(question, guess);
        let is_open = matches!(answer.outcome, Outcome::Choose(_) | Outcome::Coin(_));
        if !is_open || question.choices.len() == MOST_CHOICES {
            return answer;
        }
        question.choices.push(pick(&answer.outcome));
    }
}

fn unusable(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Choose(_) | Outcome::Coin(_) => "it chooses without end".to_owned(),
        other => other.unexpected(),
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
        for told in (ctx.params().0.codec.read_message)(ctx, &message) {
            ctx.indicate(told);
        }
        self.step(Event::Receive(port, message), ctx);
    }

    fn request(&mut self, request: AnyValue, ctx: &mut impl Context<Self>) {
        let instance = &ctx.params().0;
        let written = if instance.requests.is_some() {
            let asked = request.decoded::<Asked>();
            let name = intern(&asked.name).expect("a stated request's name is kept");
            // Properties see the request, whatever the algorithm makes of it.
            ctx.output(name, asked.value.clone().unwrap_or_else(|| Text::new("null")));
            asked.written().to_string()
        } else {
            (instance.codec.write_request)(&request)
        };
        self.step(Event::Request(Text::new(&written)), ctx);
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        self.step(Event::Timer(timer.name), ctx);
    }

    fn round(&mut self, number: u64, inbox: &[(Port, Text)], ctx: &mut impl Context<Self>) {
        let pairs: Vec<_> =
            inbox.iter().map(|(port, it)| format!("[{port},{}]", it.as_str())).collect();
        self.step(Event::Round(number, Text::new(&format!("[{}]", pairs.join(",")))), ctx);
    }

    fn init(&mut self, ctx: &mut impl Context<Self>) {
        self.step(Event::New, ctx);
    }

    fn recover(&mut self, ctx: &mut impl Context<Self>) {
        let Instance(instance) = ctx.params().clone();
        let kept =
            instance.durable.as_ref().and_then(|durable| Some((durable, durable.save(&self.0)?)));
        if instance.has_first_choices {
            // A fresh node chooses afresh.
            self.init(ctx);
            if let Some((durable, saved)) = kept {
                self.0 = durable.load(&self.0, &saved).expect("it has just been saved");
            }
        }
        if instance.durable.is_some() {
            self.step(Event::Recover, ctx);
        }
    }

    fn suspect(&mut self, port: Port, ctx: &mut impl Context<Self>) {
        self.step(Event::Suspect(port), ctx);
    }

    fn restore(&mut self, port: Port, ctx: &mut impl Context<Self>) {
        self.step(Event::Restore(port), ctx);
    }

    fn save(&mut self, _: &Place, instance: &Instance) -> Option<Vec<u8>> {
        instance.0.durable.as_ref()?.save(&self.0)
    }

    fn load(&mut self, saved: &[u8], _: &Place, instance: &Instance) -> Result<()> {
        let nothing = Durable(Vec::new());
        self.0 = instance.0.durable.as_ref().unwrap_or(&nothing).load(&self.0, saved)?;
        Ok(())
    }

    fn innermost(&self, _: &Instance) -> &dyn Data {
        &self.0
    }

    fn kind(message: &Text, instance: &Instance) -> Kind {
        instance.0.oracle.kind(message)
    }
}

impl Foreign {
    fn step(&mut self, event: Event, ctx: &mut impl Context<Self>) {
        let instance = ctx.params().clone();
        self.handle(event, &instance, ctx, |json, ctx| {
            if instance.0.requests.is_some() {
                refuse!("it names no problem, and answers requests with ctx.output");
            }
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
    ) -> Arc<Answer> {
        // The file is told only what it declares.
        let _own = ctx.unwatched();
        let state = (event != Event::New).then_some(&self.0);
        let mut question = Question::new(&instance.nodes[ctx.position()].0, state, event);
        let mut guess = || instance.prefetch(Prefetcher::guess);
        let answer = ask(&instance.oracle, &mut question, &mut guess, |open| match *open {
            Outcome::Coin(count) => ctx.coin(count),
            Outcome::Choose(count) => ctx.choose(count),
            _ => unreachable!("no other answer leaves a step open"),
        });
        ctx.assume(answer.is_assumed);
        if let Some(printed) = &answer.printed {
            instance.oracle.show_printed(&question, ctx.scenario().ids[ctx.position()], printed);
        }
        let judged: Judged = match &answer.outcome {
            Outcome::Done(_, effects) if let Some(Error(limit)) = exceeded_limit(effects) => {
                Err(refusal(instance, &question.event, ctx, &limit))
            }
            Outcome::Done(_, effects) if question.event == Event::New && !effects.is_empty() => {
                Err(refusal(instance, &question.event, ctx, ACTS_EARLY))
            }
            Outcome::Done(state, effects) => {
                self.0 = state.clone();
                instance.prefetch(|ahead| ahead.moved(ctx.position(), &question.event, state));
                let done =
                    effects.iter().try_for_each(|act| apply(act, instance, ctx, &mut indicate));
                done.map_err(|Error(cause)| failure(&question.event, ctx, &cause))
            }
            Outcome::Failed(cause) => Err(failure(&question.event, ctx, cause)),
            other => Err(refusal(instance, &question.event, ctx, &unusable(other))),
        };
        if let Err(violation) = judged {
            ctx.violate(violation);
        }
        answer
    }
}

/// The limit of Jeton's own that `effects` pass, which would be no fault of the algorithm.
fn exceeded_limit(effects: &[Effect]) -> Option<Error> {
    effects.iter().find_map(|effect| match effect {
        Effect::SetTimer(name, _) | Effect::CancelTimer(name) | Effect::Output(name, _) => {
            intern(name).err()
        }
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
        Effect::Send(port, message) if *port == Port::OWN.index() => {
            ctx.send(Port::OWN, message.clone())
        }
        Effect::Send(port, _) if *port >= ctx.degree() => {
            refuse!("port {port} does not exist: this node has {}, numbered from 0", ctx.degree())
        }
        Effect::Send(port, message) => {
            instance.prefetch(|ahead| ahead.sent(ctx, Port::new(*port), message));
            ctx.send(Port::new(*port), message.clone());
        }
        Effect::Indicate(json) => indicate(json, ctx)
            .map_err(|cause| Error(format!("it cannot indicate {json}: {cause}")))?,
        Effect::Output(name, value) => {
            let stated = || instance.requests.iter().flat_map(|requests| &requests.stated);
            if stated().any(|request| request.name == *name) {
                refuse!("it cannot output {name}, which is the name of a request");
            }
            ctx.signal(Signal::Output(intern(name)?, AnyValue::new(value.clone())));
            if stated().any(|request| request.answer.as_ref() == Some(name)) {
                answered(name, ctx);
            }
        }
        Effect::SetTimer(name, delays) => ctx.set_timer(Timer::named(intern(name)?), *delays),
        Effect::CancelTimer(name) => ctx.cancel_timer(Timer::named(intern(name)?)),
        Effect::Halt => ctx.halt(),
    }
    Ok(())
}

/// Tells the application that a file defines of the output `name`. Its nodes indicate erased values.
fn answered<N: Node>(name: &str, ctx: &mut impl Context<N>) {
    let erased = AnyValue::new(name.to_owned());
    ctx.indicate(erased.get::<jeton_core::Indication<N>>().clone());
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
