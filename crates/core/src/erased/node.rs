//! A node of any algorithm.

use super::AnyProblem;
use crate::{AnyLog, AnyValue, Data, Timer, refuse};
use crate::{Context, Indication, Input, Kind, Node, Params, Place, Port, Result, Scenario};
use serde::Serialize;
use std::any::{Any, TypeId};
use std::{fmt, marker::PhantomData, sync::Arc};

/// A node whose algorithm is chosen at run time, by its [`AnyParams`].
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct AnyNode(pub AnyValue);

impl fmt::Debug for AnyNode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Takes every event of a node `N`. [`Input::dispatch`] leaves one to the node's own handler.
pub trait Handler<N: Node>:
    Fn(&mut N, Input<N>, &mut AnyContext<N>) + Copy + Sync + Send + 'static
{
}
impl<N: Node, F> Handler<N> for F where
    F: Fn(&mut N, Input<N>, &mut AnyContext<N>) + Copy + Sync + Send + 'static
{
}

type Handle = dyn Fn(&mut AnyValue, &Input<AnyNode>, &mut dyn Context<AnyNode>) + Sync;
type Lose = fn(Port, &AnyValue, &AnyParams) -> Vec<AnyValue>;

/// An algorithm's settings, with its handlers.
#[derive(Clone)]
pub struct AnyParams {
    value: Arc<dyn Any + Send + Sync>,
    /// The type of `value`, which would take a virtual call to ask.
    value_type: TypeId,
    new: fn(&Place, &AnyParams) -> AnyValue,
    handle: &'static Handle,
    kind: fn(&AnyValue, &AnyParams) -> Kind,
    /// Only a layer has one.
    pub(crate) lose: Option<Lose>,
    save: fn(&mut AnyValue, &Place, &AnyParams) -> Option<Vec<u8>>,
    load: fn(&mut AnyValue, &[u8], &Place, &AnyParams) -> Result<()>,
    log: for<'a> fn(&'a mut AnyValue, &AnyParams) -> Option<&'a mut dyn AnyLog>,
    write_json: fn(&AnyValue, &mut Vec<u8>) -> serde_json::Result<()>,
    innermost: for<'a> fn(&'a AnyValue, &AnyParams) -> &'a dyn Data,
}

impl AnyParams {
    /// The algorithm `N` with these settings.
    pub fn new<N: Node>(params: N::Params) -> Self {
        Self {
            value: Arc::new(params),
            value_type: TypeId::of::<N::Params>(),
            new: |place, params| AnyValue::new(N::new(place, params.get())),
            handle: erase::<N>(|node, input, ctx| input.dispatch(node, ctx)),
            kind: |message, params| N::kind(&*message.decoded(), params.get()),
            lose: None,
            save: |node, place, params| node.get_mut::<N>().save(place, params.get()),
            load: |node, saved, place, params| node.get_mut::<N>().load(saved, place, params.get()),
            log: |node, params| node.get_mut::<N>().innermost_log(params.get()),
            write_json: |node, text| serde_json::to_writer(text, node.get::<N>()),
            innermost: |node, params| node.get::<N>().innermost(params.get()),
        }
    }

    /// The same with `handler` in place of the handlers of its nodes, which must be `N`s.
    pub(crate) fn handled_by<N: Node>(self, handler: impl Handler<N>) -> Self {
        Self { handle: erase(handler), ..self }
    }

    /// The settings inside, which must be a `P`.
    #[inline]
    pub fn get<P: Params>(&self) -> &P {
        assert!(self.value_type == TypeId::of::<P>(), "the settings belong to the algorithm");
        // SAFETY: it is a `P`.
        unsafe { &*Arc::as_ptr(&self.value).cast() }
    }
}

impl Params for AnyParams {
    fn read(_: &Scenario) -> Result<Self> {
        refuse!("the settings of an erased node come from its program")
    }
}

fn erase<N: Node>(handler: impl Handler<N>) -> &'static Handle {
    assert!(size_of_val(&handler) == 0, "a handler captures nothing, so no memory is leaked");
    Box::leak(Box::new(
        move |node: &mut AnyValue, input: &Input<AnyNode>, ctx: &mut dyn Context<AnyNode>| {
            let input = input.map::<N>(
                |it| it.decoded::<N::Message>().into_owned(),
                |it| it.decoded::<crate::Request<N>>().into_owned(),
            );
            let ctx = &mut AnyContext(ctx, PhantomData);
            input.show_message(ctx);
            handler(node.get_mut(), input, ctx);
        },
    ))
}

impl AnyNode {
    /// Appends its state to `text`, several times faster than its erased `Serialize` does.
    pub(crate) fn write_json(
        &self,
        params: &AnyParams,
        text: &mut Vec<u8>,
    ) -> serde_json::Result<()> {
        (params.write_json)(&self.0, text)
    }

    #[inline(always)]
    fn pass(&mut self, input: Input<Self>, ctx: &mut impl Context<Self>) {
        self.read_input(&input, ctx);
    }
}

impl Node for AnyNode {
    type Problem = AnyProblem;
    type Message = AnyValue;
    type Params = AnyParams;
    const BORROWS_INPUT: bool = true;

    #[inline(always)]
    fn read_input(&mut self, input: &Input<Self>, ctx: &mut impl Context<Self>) {
        (ctx.params().handle)(&mut self.0, input, ctx);
    }

    fn new(place: &Place, params: &AnyParams) -> Self {
        Self((params.new)(place, params))
    }

    fn receive(&mut self, port: Port, message: AnyValue, ctx: &mut impl Context<Self>) {
        self.pass(Input::Receive(port, message), ctx);
    }

    fn request(&mut self, request: AnyValue, ctx: &mut impl Context<Self>) {
        self.pass(Input::Request(request), ctx);
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        self.pass(Input::Timer(timer), ctx);
    }

    crate::pass_on_handlers!(Self::pass);
    crate::pass_on_handlers!(Self::pass; start() Start next_round() Round);

    fn save(&mut self, place: &Place, params: &AnyParams) -> Option<Vec<u8>> {
        (params.save)(&mut self.0, place, params)
    }

    fn load(&mut self, saved: &[u8], place: &Place, params: &AnyParams) -> Result<()> {
        (params.load)(&mut self.0, saved, place, params)
    }

    fn innermost_log(&mut self, params: &AnyParams) -> Option<&mut dyn AnyLog> {
        (params.log)(&mut self.0, params)
    }

    fn innermost(&self, params: &AnyParams) -> &dyn Data {
        (params.innermost)(&self.0, params)
    }

    fn lose(port: Port, message: &AnyValue, params: &AnyParams) -> Vec<AnyValue> {
        params.lose.map_or_else(Vec::new, |lose| lose(port, message, params))
    }

    #[inline]
    fn kind(message: &AnyValue, params: &AnyParams) -> Kind {
        (params.kind)(message, params)
    }
}

/// The context of a node `N` that runs as an [`AnyNode`].
pub struct AnyContext<'a, N>(&'a mut dyn Context<AnyNode>, PhantomData<N>);

impl<N> std::ops::Deref for AnyContext<'_, N> {
    type Target = Place;

    fn deref(&self) -> &Place {
        self.0
    }
}

impl<N: Node> Context<N> for AnyContext<'_, N> {
    fn params(&self) -> &N::Params {
        self.0.params().get()
    }

    fn send(&mut self, port: Port, message: N::Message) {
        self.0.send(port, AnyValue::new(message));
    }

    fn indicate(&mut self, indication: Indication<N>) {
        self.0.indicate(AnyValue::new(indication));
    }

    crate::node::forward_to_context!();
}
