//! Delays, timers, faults and limits, seen through a node that is scripted by a parameter.

use crate::traces::{record, round_trip};
use crate::{broken, holds, run};
use jeton_algorithms::election::{Elected, Election, Winner};
use jeton_core::report::Report;
use jeton_core::*;
use jeton_workbench::Workbench;
use serde::Serialize;

#[derive(Clone)]
struct Script(String);

impl Params for Script {
    fn read(scenario: &Scenario) -> Result<Self> {
        scenario.param("script").map(Self)
    }
}

/// Counts the messages that it has had.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Probe(u32);

const ALARM: Timer = Timer::named("alarm");

impl Node for Probe {
    type Problem = Election;
    type Message = u32;
    type Params = Script;

    fn new(place: &Place, script: &Script) -> Self {
        assert!(script.0 != "unbuildable" || place.id() == 1, "no room");
        Self(0)
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        ctx.indicate(Elected(1));
        match &*ctx.params().0.clone() {
            "numbered" => (0..50).for_each(|number| ctx.send(Port::new(0), number)),
            "rearm" => [1.0, 3.0].into_iter().for_each(|delays| ctx.set_timer(ALARM, delays)),
            "cancel" => {
                ctx.set_timer(ALARM, 1.0);
                ctx.send_all(0);
            }
            "choose" => (0..ctx.choose(1000)).for_each(|_| ctx.send_all(0)),
            "stray" => ctx.send(Port::new(7), 0),
            "nosy" => ctx.send_all(ctx.n() as u32),
            _ => ctx.send_all(0),
        }
    }

    fn receive(&mut self, port: Port, number: u32, ctx: &mut impl Context<Self>) {
        match &*ctx.params().0.clone() {
            "numbered" => assert!(number == self.0, "out of order"),
            "bounce" => ctx.send(port, number),
            "cancel" => ctx.cancel_timer(ALARM),
            "panic" => panic!("boom"),
            _ => {}
        }
        self.0 += 1;
    }

    fn timer(&mut self, _: Timer, ctx: &mut impl Context<Self>) {
        ctx.send_all(0);
    }
}

impl Algorithm for Probe {
    const ENTRY: Entry = Entry {
        name: "probe",
        ending: Ending::FallsSilent,
        params: &[Param::optional("script", "what to do")],
        ..Entry::BLANK
    };

    fn problem(_: &Scenario) -> Result<Election> {
        Ok(Election { winner: Winner::Any })
    }
}

fn workbench() -> Workbench {
    let mut workbench = Workbench::new();
    workbench.algorithm::<Probe>();
    workbench
}

fn probe(script: &str, options: &str) -> Report {
    round_trip(&workbench(), &format!("probe path:2 --ids 1,2 --param script={script} {options}"))
}

#[test]
fn fifo_links_keep_order_and_unordered_ones_do_not() {
    assert_eq!(probe("numbered", "").verdict, Verdict::Holds);
    assert!(broken(&probe("numbered", "--channels unordered"))[0].1.ends_with("out of order"));
    // So large a complete network keeps its links' arrivals in a map.
    let large = workbench()
        .run(&"probe complete:2100 --param script=numbered --initiators one".parse().unwrap())
        .unwrap();
    assert_eq!(
        (large.messages, broken(&large).len(), broken(&large)[0].0),
        (50, 1, "known to all")
    );
}

#[test]
fn delays_stay_within_their_range_and_fill_it() {
    let (_, trace) =
        record(&workbench(), "probe complete:30 --param script=once --delay uniform:3..5");
    let events = trace.lines().filter(|line| line.contains("\"deliver\""));
    let mut times: Vec<f64> = events
        .map(|line| serde_json::from_str::<Json>(line).unwrap()["time"].as_f64().unwrap())
        .collect();
    times.dedup();
    assert_eq!(times, [0.6, 0.8, 1.0]);
}

#[test]
fn a_timer_set_twice_fires_once_and_a_cancelled_one_never() {
    let rearmed = probe("rearm", "--delay unit");
    assert_eq!((rearmed.messages, rearmed.time), (2, Some(4.0)));
    // The message and the timer are due at the same instant.
    assert_eq!(probe("cancel", "--delay unit").messages, 2);
}

#[test]
fn choices_follow_the_seed_and_are_replayed() {
    assert_ne!(probe("choose", "--seed 1").messages, probe("choose", "--seed 2").messages);
}

#[test]
fn a_failing_handler_is_a_violation_that_names_its_event() {
    let cases = [
        ("panic", "node 2 panicked on Message from 1: boom"),
        (
            "stray",
            "node 1 panicked on its start: port 7 does not exist: this node has 1, numbered from 0",
        ),
        (
            "nosy",
            "node 1 panicked on its start: the algorithm does not declare that it knows the number of nodes",
        ),
        ("unbuildable", "node 2 panicked while it was built: no room"),
    ];
    for (script, detail) in cases {
        assert_eq!(broken(&probe(script, "--delay unit")), [("no handler fails", detail)]);
    }
}

#[test]
fn an_endless_run_is_inconclusive() {
    let report = workbench().run(&"probe path:2 --param script=bounce".parse().unwrap()).unwrap();
    assert!(report.stopped.unwrap().contains("limit of 1000048 events"));
    assert!(report.properties.iter().all(|property| property.verdict == Verdict::Inconclusive));
    assert!(run("echo ring:3 --max-seconds 0").stopped.unwrap().contains("--max-seconds"));
}

#[test]
fn losses_and_duplicates_come_at_their_rates() {
    for (option, word) in [("loss", "\"drop\""), ("duplicate", "\"duplicate\"")] {
        let (_, trace) =
            record(&workbench(), &format!("probe complete:60 --param script=once --{option} 0.2"));
        // 3,540 messages: 708 expected, with a standard deviation of 24.
        assert!((620..800).contains(&trace.matches(word).count()));
    }
}

#[test]
fn a_cut_may_be_one_way_and_may_heal() {
    let ring = "chang-roberts ring:4 --ids ascending --delay unit";
    // Elect(4) crosses from 2 to 3 at time 3, and Fin at time 7. Nothing goes the other way.
    for harmless in ["3to2", "2-3@4..7", "2to3@8", "2-3@0..3"] {
        assert_eq!(holds(&format!("{ring} --cut {harmless}")).messages, 11);
    }
    for fatal in ["2to3", "3-2", "2-3@3..4", "2>3@7"] {
        assert_eq!(run(&format!("{ring} --cut {fatal}")).verdict, Verdict::Violated, "{fatal}");
    }
}

#[test]
fn a_crashed_node_owes_nothing_but_others_do() {
    holds("phase star:4 --ids 4,1,2,3 --delay unit --crash 1@1.6 --param diameter=1");
    holds("chang-roberts ring:3 --ids ascending --delay unit --crash 3@4");
    assert_eq!(broken(&run("chang-roberts ring:3 --crash 2"))[0].1, "nobody is elected");
}

#[test]
fn anonymous_nodes_all_think_that_they_won() {
    assert_eq!(broken(&run("phase ring:4 --anonymous"))[0].0, "exactly one leader");
}

#[test]
fn a_node_may_have_more_ports_than_sixteen_bits_count() {
    for nodes in [65_536, 65_537, 70_000] {
        assert_eq!(holds(&format!("echo star:{nodes}")).messages, 2 * (nodes - 1));
    }
}

/// The first node throws a ball on each link, and every node returns what it gets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Juggler(u32);

impl Node for Juggler {
    type Problem = NoProblem;
    type Message = String;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self(0)
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.0 = 1;
        ctx.send_all("ball".into());
    }

    fn receive(&mut self, port: Port, ball: String, ctx: &mut impl Context<Self>) {
        self.0 += 1;
        ctx.send(port, ball);
    }
}

impl Algorithm for Juggler {
    const ENTRY: Entry = Entry { name: "juggler", ending: Ending::FallsSilent, ..Entry::BLANK };
    const INVARIANTS: &'static [Invariant<Self>] = &[Invariant {
        property: Property::safety("balls", "All three are in the air."),
        check: |state| {
            assert!(state.nodes[0].0 <= 100, "tired");
            match state.in_transit.len() {
                3 => Ok(()),
                0 if state.nodes[0].0 == 0 => Ok(()),
                balls => Err(format!("{balls} balls")),
            }
        },
    }];
}

#[test]
fn an_invariant_breaks_in_the_same_step_typed_and_erased() {
    let (mut typed, mut erased) = (Workbench::new(), Workbench::new());
    typed.algorithm::<Juggler>();
    erased.program(Program::of::<Juggler>());
    for (options, detail) in [
        ("", "tired"),
        ("--delay unit", "tired"),
        ("--loss 0.1", "2 balls"),
        ("--duplicate 0.1 --delay unit", "4 balls"),
        ("--crash 2@2.5 --delay unit", "2 balls"),
    ] {
        let words = format!("juggler star:4 --ids ascending --initiators one {options}");
        let [typed, erased] = [&typed, &erased].map(|it| it.run(&words.parse().unwrap()).unwrap());
        assert_eq!(broken(&typed), [("balls", detail)], "{words}");
        assert_eq!((typed.events, broken(&typed)), (erased.events, broken(&erased)), "{words}");
    }
}
