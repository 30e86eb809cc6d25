//! What the options of a check mean, and how bad ones are refused.

use crate::{check, costs, holds};
use jeton_core::{Bound, Measure, Relation, Verdict};
use jeton_workbench::Workbench;

#[test]
fn families_have_as_many_instances_as_they_should() {
    for (words, instances) in [
        ("echo all:4 --initiators any", 6 * 4),
        ("echo complete:3 --ports all", 2 * 2 * 2),
        ("chang-roberts all:4", 1),
        ("chang-roberts ring:4 --ports all", 1),
        ("chang-roberts ring:4 --ids all --initiators 1,2", 6),
    ] {
        assert_eq!(holds(words).instances, instances, "{words}");
    }
    // At least the rooted graphs up to isomorphism, and at most each graph with each root.
    assert!((11..=6 * 4).contains(&holds("echo all:4").instances));
    assert!((20..=6 * 6).contains(&holds("tree-election all:6 --initiators one").instances));
}

#[test]
fn each_kind_of_fault_breaks_echo_in_a_trace_that_replays() {
    for fault in ["--losses 1", "--duplicates 1", "--crashes 1"] {
        let counterexample =
            check(&format!("echo ring:3 {fault}")).unwrap().counterexample.unwrap();
        let mut trace = Vec::new();
        counterexample.schedule.write_trace("a test", &mut trace).unwrap();
        let (_, replayed) = Workbench::new().replay(&trace[..]).unwrap();
        let broken =
            replayed.properties.iter().find(|property| property.name == counterexample.property);
        assert_eq!(broken.unwrap().verdict, Verdict::Violated, "{fault}");
    }
}

#[test]
fn costs_count_the_runs_that_serve_every_request() {
    // Each of 3 nodes enters twice, for 2(n-1) messages each time.
    assert_eq!(costs("ricart-agrawala complete:3 --requests 2"), (24, 24));
}

#[test]
fn a_false_bound_is_refuted_by_the_run_that_breaks_it() {
    const fn bound(measure: Measure, relation: Relation) -> [Bound; 1] {
        [Bound { measure, relation, formula: "9", value: |_| Some(9.0) }]
    }
    const TOO_LOW: [Bound; 1] = bound(Measure::Kind("Elect"), Relation::AtMost);
    const TOO_HIGH: [Bound; 1] = bound(Measure::Messages, Relation::AtLeast);
    let spec: jeton_workbench::CheckSpec = "false ring:4 --ids all --costs".parse().unwrap();
    for (bounds, measured) in [(&TOO_LOW, 10.0), (&TOO_HIGH, 8.0)] {
        let mut program = Workbench::new().resolve("chang-roberts", &[]).unwrap();
        program.entry.bounds = bounds;
        let prepared = spec.prepare(&program).unwrap();
        let report = prepared.family.judge(&prepared.options).unwrap();
        assert_eq!(report.counterexample.unwrap().property, "within its bounds");
        assert_eq!(report.bounds[0].measured, measured);
    }
}

#[test]
fn a_limit_leaves_every_property_inconclusive() {
    for limit in ["--max-seconds 0", "--max-memory 100k", "--max-states 1000"] {
        let report = check(&format!("echo complete:5 --no-reduction {limit}")).unwrap();
        assert!(report.stopped.unwrap().contains("limit"), "{limit}");
        assert!(report.properties.iter().all(|property| property.verdict == Verdict::Inconclusive));
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for (words, cause) in [
        ("echo all:9", "1 to 8 nodes"),
        ("echo all:four", "as in all:4"),
        ("chang-roberts ring:30 --ids all", "use a smaller network"),
        ("chang-roberts ring:100 --initiators any", "use a smaller network"),
        ("echo complete:1000", "use run or sweep"),
        ("echo ring:3 --max-memory lots", "such as 500M"),
        ("echo ring:3 --threads 0", "--threads"),
    ] {
        let error = check(words).unwrap_err().to_string();
        assert!(error.contains(cause), "{words}: {error}");
    }
}
