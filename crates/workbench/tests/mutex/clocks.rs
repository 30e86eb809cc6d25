//! The two clocks and happened-before, against each other and against the definition.

use crate::{ALGORITHMS, entries, events, figure, holds, state, traced};
use jeton_algorithms::clock::{LogicalTime, Tick, Time, Vector};
use jeton_core::EventKind;
use jeton_core::trace::{Causality, Event, Sent};
use jeton_core::{Json, Network, Observation, Place, Port, Problem, Scenario};
use serde_json::json;

/// An event of `node` that may receive one message and send one.
fn event(node: usize, receives: Option<u64>, sends: Option<u64>) -> Event {
    let port = Port::new(0);
    let kind = receives.map_or(EventKind::Start, |message| EventKind::Deliver { port, message });
    let sent = |message| Sent { message, port, to: 0, kind: "".into(), body: Json::Null };
    Event { sends: sends.map(sent).into_iter().collect(), ..Event::new(None, node, kind) }
}

#[test]
fn the_worked_example_has_its_times() {
    // Events a, b, h at node 0; c, d, e at node 1; f, g at node 2. b sends to d, and e to g.
    let worked = [
        (event(0, None, None), 1, [1, 0, 0]),
        (event(0, None, Some(0)), 2, [2, 0, 0]),
        (event(0, None, None), 3, [3, 0, 0]),
        (event(1, None, None), 1, [0, 1, 0]),
        (event(1, Some(0), None), 3, [2, 2, 0]),
        (event(1, None, Some(1)), 4, [2, 3, 0]),
        (event(2, None, None), 1, [0, 0, 1]),
        (event(2, Some(1), None), 5, [2, 3, 2]),
    ];
    let order = Causality::of(3, worked.iter().map(|(event, ..)| event)).unwrap();
    for (index, (_, lamport, vector)) in worked.iter().enumerate() {
        assert_eq!((order.lamport(index), order.vector(index)), (*lamport, vector.to_vec()));
    }
    assert_eq!((0..8).map(|event| order.past(event).len()).sum::<usize>(), 16);
    let (h, e) = (2, 5);
    assert!(order.lamport(h) < order.lamport(e) && order.are_concurrent(h, e));
}

#[test]
fn a_trace_that_names_what_does_not_exist_is_refused() {
    assert!(Causality::of(2, [&event(2, None, None)]).unwrap_err().0.contains("no node"));
    assert!(Causality::of(2, [&event(0, Some(7), None)]).unwrap_err().0.contains("not sent"));
}

fn is_fault(event: &Event) -> bool {
    matches!(event.kind, EventKind::Drop { .. } | EventKind::Duplicate { .. })
}

/// For each event, which events came before it, straight from the definition.
fn closure(events: &[Event]) -> Vec<Vec<bool>> {
    let mut before = vec![vec![false; events.len()]; events.len()];
    let mut originals = std::collections::BTreeMap::new();
    for (b, later) in events.iter().enumerate() {
        let original = |message| originals.get(&message).copied().unwrap_or(message);
        let received = match later.kind {
            EventKind::Deliver { message, .. } => Some(original(message)),
            EventKind::Duplicate { message, .. } => {
                originals.insert(later.copy.unwrap(), original(message));
                continue;
            }
            EventKind::Drop { .. } => continue,
            _ => None,
        };
        for (a, earlier) in events[..b].iter().enumerate().filter(|(_, event)| !is_fault(event)) {
            let sends_it = earlier.sends.iter().any(|sent| Some(sent.message) == received);
            if earlier.node == later.node || sends_it {
                before[b] =
                    (0..events.len()).map(|c| c == a || before[a][c] || before[b][c]).collect();
            }
        }
    }
    before
}

const RUNS: [&str; 4] = [
    "echo grid:3x3",
    "franklin ring:5",
    "ricart-agrawala complete:3 --requests 3 --channels unordered",
    "echo complete:3 --channels unordered --loss 0.2 --duplicate 0.3 --with reliable",
];

#[test]
fn happened_before_is_the_closure_of_its_definition() {
    for (words, seed) in RUNS.into_iter().flat_map(|words| [(words, 1), (words, 2)]) {
        let words = format!("{words} --seed {seed}");
        let (before, order) = (closure(&events(&words)), Causality::read(&traced(&words).1[..]));
        let (order, all) = (order.unwrap(), 0..before.len());
        for a in all.clone() {
            assert_eq!(order.past(a), Vec::from_iter(all.clone().filter(|&b| before[a][b])));
            assert_eq!(order.future(a), Vec::from_iter(all.clone().filter(|&b| before[b][a])));
            assert!(all.clone().all(|b| order.precedes(a, b) == before[b][a]), "{words}");
        }
    }
}

#[test]
fn the_layers_give_each_event_the_time_that_the_trace_does() {
    for words in RUNS {
        for layer in ["lamport-clock", "vector-clock"] {
            let words = format!("{words} --with {layer}");
            let (events, nodes) = (events(&words), holds(&words).network.nodes);
            let order = Causality::of(nodes, &events).unwrap();
            for (index, event) in events.iter().enumerate().filter(|(_, event)| !is_fault(event)) {
                let expected = match layer {
                    "lamport-clock" => json!(order.lamport(index)),
                    _ => json!(order.vector(index)),
                };
                assert_eq!(event.state.as_ref().unwrap()["layer"]["time"], expected, "{words}");
            }
        }
    }
}

#[test]
fn a_clock_changes_nothing_else() {
    for (words, layer) in
        [("echo torus:20x20", "lamport-clock"), ("echo torus:7x7", "vector-clock")]
    {
        let (bare, clocked) = (holds(words), holds(&format!("{words} --with {layer}")));
        assert_eq!((bare.messages_by_kind, bare.time), (clocked.messages_by_kind, clocked.time));
    }
    // The question goes down four links and the answer comes back, after the start.
    assert_eq!(figure(&holds("echo path:5 --with lamport-clock"), "lamport_time"), 9.0);
}

#[test]
fn lamport_time_at_entry_only_grows_so_it_can_fence() {
    for algorithm in ALGORITHMS {
        let events = events(&format!("{algorithm} complete:4 --with lamport-clock"));
        let times: Vec<_> = entries(&events).map(|event| state(event, "/layer/time")).collect();
        assert!(times.len() == 40 && times.is_sorted_by(|a, b| a < b), "{algorithm}: {times:?}");
    }
}

/// Whether the law lets the clock of node 0 go from `before` to `time` on receiving `stamp`.
fn is_lawful<T: Time>(mut before: T, stamp: Option<T>, time: T) -> bool {
    let place = Place::new(Scenario::new(Network::complete(2)).into(), 0);
    let tick = Tick { time, received: stamp };
    LogicalTime::default().note(&place, Observation::Indicated(&tick), &mut before).is_ok()
}

#[test]
fn the_laws_catch_a_wrong_clock() {
    assert!(is_lawful(3u64, Some(7), 8));
    assert!(!is_lawful(3u64, Some(7), 7));
    assert!(!is_lawful(3u64, None, 3));
    let after =
        |time: [u64; 2]| is_lawful::<Vector>([2, 0].into(), Some([1, 4].into()), time.into());
    assert_eq!([[3, 4], [2, 4], [3, 0], [3, 5]].map(after), [true, false, false, false]);
}
