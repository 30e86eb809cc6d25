//! The detectors as the lecture prints them, and shortcuts that do not work.

use super::flawed::{Carried, Flaw, Flawed, entry_of};
use crate::termination::dijkstra_scholten::{self, DijkstraScholten};
use crate::termination::max_wave::MaxWave;
use crate::termination::safra::Safra;
use crate::termination::stop_flood::{Stop, StopFlood};
use jeton_core::{
    Algorithm, AnyNode, Catalogue, Context, Entry, Input, Layer, Port, Stack, Wrapped,
};
use serde::Serialize;

pub(super) fn register(catalogue: &mut impl Catalogue) {
    let entry = Entry {
        name: "stop-flood-as-printed",
        fault: Some(
            "It tests whether every neighbour has said stop only when one does, so a single node \
             never halts. The repair is to test on announcing too.",
        ),
        example: "path:1",
        ..StopFlood::ENTRY
    };
    catalogue.variant::<StopFlood>(entry, |node, input, ctx| match input {
        Input::Start => node.tell(Stop, ctx),
        input => input.dispatch(node, ctx),
    });

    catalogue.wrong_layer::<Flawed<WakesPassive>>();
    catalogue.wrong_layer::<Flawed<ReadsOnAnswering>>();
    catalogue.wrong_layer::<Flawed<ReadsOnJoining>>();
    catalogue.wrong_layer::<Flawed<NoBalance>>();
    catalogue.wrong_layer::<Flawed<NoColour>>();
}

/// Dijkstra-Scholten takes the initiator for passive until a basic message reaches it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct WakesPassive {
    has_received: bool,
}

impl Flaw for WakesPassive {
    type Right = DijkstraScholten;

    const ENTRY: Entry = Entry {
        name: "dijkstra-scholten-as-printed",
        fault: Some(
            "It wakes the initiator as passive. An initiator that is still at work then announces \
             the end as soon as its first messages are answered. The repair is to wake it as \
             active. An algorithm that works only inside its handlers, as dfs does, hides this.",
        ),
        example: "chatter path:2",
        ..entry_of::<DijkstraScholten>()
    };

    fn receive(
        &mut self,
        right: &mut DijkstraScholten,
        inner: &mut Wrapped<AnyNode>,
        port: Port,
        message: Carried<Self>,
        ctx: &mut impl Context<Stack<DijkstraScholten, AnyNode>>,
    ) {
        self.has_received |= matches!(message, dijkstra_scholten::Message::Basic(_));
        right.receive(inner, port, message, ctx);
        if !self.has_received {
            right.rest(ctx);
        }
    }
}

/// The repeated wave reads its bit at the instant that a node answers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct ReadsOnAnswering;

impl Flaw for ReadsOnAnswering {
    type Right = MaxWave;

    const ENTRY: Entry = Entry {
        name: "max-wave-as-printed",
        fault: Some(
            "Its bit says whether a node is active at the instant that it answers. A node can send \
             a message behind the wave and turn passive, so the end is announced with that message \
             in flight. The repair is a bit that covers the time from joining to answering.",
        ),
        example: "chatter path:2 --initiators one",
        ..entry_of::<MaxWave>()
    };

    fn spoil(right: &mut MaxWave, inner: &Wrapped<AnyNode>) {
        right.wave.iter_mut().for_each(|wave| wave.worked = !inner.is_passive());
    }
}

/// The repeated wave reads its bit at the instant that a node joins.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct ReadsOnJoining;

impl Flaw for ReadsOnJoining {
    type Right = MaxWave;

    const ENTRY: Entry = Entry {
        name: "max-wave-read-on-joining",
        fault: Some(
            "Its bit says whether a node is active at the instant that it joins the wave. A node \
             that the wave has yet to reach can wake one that it has passed, and turn passive. The \
             repair is a bit that covers the time from joining to answering.",
        ),
        example: "chatter path:2 --initiators one",
        ..entry_of::<MaxWave>()
    };

    fn receive(
        &mut self,
        right: &mut MaxWave,
        inner: &mut Wrapped<AnyNode>,
        port: Port,
        message: Carried<Self>,
        ctx: &mut impl Context<Stack<MaxWave, AnyNode>>,
    ) {
        let before = right.wave;
        right.receive(inner, port, message, ctx);
        if let (Some(wave), Some(before)) = (&mut right.wave, before) {
            wave.worked = before.worked;
        }
    }
}

/// Safra's token does not count messages.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct NoBalance;

impl Flaw for NoBalance {
    type Right = Safra;

    const ENTRY: Entry = Entry {
        name: "safra-without-balance",
        fault: Some(
            "Its token does not count messages, so it can find every node passive and white while \
             one is in flight.",
        ),
        example: "chatter ring:2 --initiators one --param messages=1",
        ..entry_of::<Safra>()
    };

    fn spoil(right: &mut Safra, _: &Wrapped<AnyNode>) {
        right.own.balance = 0;
    }
}

/// Safra's nodes never turn black.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct NoColour;

impl Flaw for NoColour {
    type Right = Safra;

    const ENTRY: Entry = Entry {
        name: "safra-without-colour",
        fault: Some(
            "Its nodes never turn black. The token can then count a receipt and miss its sending, \
             which cancels out another message and hides a node at work.",
        ),
        example: "chatter ring:2 --initiators one",
        ..entry_of::<Safra>()
    };

    fn spoil(right: &mut Safra, _: &Wrapped<AnyNode>) {
        right.own.black = false;
    }
}
