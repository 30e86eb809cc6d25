//! Reusing one algorithm's handlers in another that has the same problem and messages.

use crate::{Context, Indication, Node, Place, Port};
use std::marker::PhantomData;

/// The context of a node `V`, lent to a node with the same problem, messages and settings.
/// A variant of an algorithm calls the original's handlers with `&mut Lent::new(ctx)`.
pub struct Lent<'a, V, C>(&'a mut C, PhantomData<V>);

impl<'a, V: Node, C: Context<V>> Lent<'a, V, C> {
    /// Lends `ctx`.
    pub fn new(ctx: &'a mut C) -> Self {
        Self(ctx, PhantomData)
    }
}

impl<V: Node, C: Context<V>> std::ops::Deref for Lent<'_, V, C> {
    type Target = Place;

    fn deref(&self) -> &Place {
        self.0
    }
}

/// The methods of a [`Context`] that name no type of its node, passed on to the field `0`.
macro_rules! forward_to_context {
    () => {
        fn set_timer(&mut self, timer: $crate::Timer, delays: f64) {
            self.0.set_timer(timer, delays);
        }

        fn cancel_timer(&mut self, timer: $crate::Timer) {
            self.0.cancel_timer(timer);
        }

        fn halt(&mut self) {
            self.0.halt();
        }

        fn choose(&mut self, count: usize) -> usize {
            self.0.choose(count)
        }

        fn signal(&mut self, signal: $crate::Signal) {
            self.0.signal(signal);
        }

        fn violate(&mut self, violation: $crate::Violation) {
            self.0.violate(violation);
        }
    };
}
pub(crate) use forward_to_context;

impl<V: Node, C: Context<V>, N> Context<N> for Lent<'_, V, C>
where
    N: Node<Problem = V::Problem, Message = V::Message, Params = V::Params>,
{
    fn params(&self) -> &N::Params {
        self.0.params()
    }

    fn send(&mut self, port: Port, message: N::Message) {
        self.0.send(port, message);
    }

    fn indicate(&mut self, indication: Indication<N>) {
        self.0.indicate(indication);
    }

    forward_to_context!();
}
