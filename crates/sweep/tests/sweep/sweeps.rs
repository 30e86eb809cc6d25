use crate::{repeat, sweep, try_sweep};
use jeton_core::{Facts, Verdict};
use jeton_sweep::{ClaimKind, Sizes};

/// Whether `value` lies within the confidence interval.
fn agrees(summary: &jeton_sweep::Summary, value: f64) -> bool {
    (summary.mean - value).abs() <= summary.ci95.unwrap_or(0.0) + 1e-12 * value.abs()
}

#[test]
fn chang_roberts_averages_n_h_n_plus_n() {
    let results = sweep("chang-roberts ring --sizes 8,16,32 --runs 1500");
    for row in &results.rows {
        let (n, messages) = (row.nodes as f64, row.messages.unwrap());
        assert!(agrees(&messages, n * Facts::harmonic(n) + n), "{n}: {messages:?}");
        assert!(!agrees(&messages, n * Facts::harmonic(n) + 1.1 * n), "{n}: {messages:?}");
        let lower = row.bounds.iter().find(|claim| claim.relation == ClaimKind::LowerBound);
        assert_eq!(lower.unwrap().value, n * Facts::harmonic(n));
    }
    let rates: Vec<_> = results.growth.iter().map(|g| (&*g.measure, g.fit.rate)).collect();
    assert_eq!(rates, [("messages", "n log n"), ("time", "n")]);
}

#[test]
fn naimi_trehel_averages_h_of_n_minus_1() {
    let results = sweep("naimi-trehel complete:6 --param order=random --requests 2000 --runs 8");
    let row = &results.rows[0];
    assert!(agrees(row.measure("messages_per_entry").unwrap(), 137.0 / 60.0), "{row:?}");
    assert!((row.claims("messages_per_entry")[1].value - 137.0 / 60.0).abs() < 1e-3);
}

#[test]
fn a_row_sums_up_the_runs_that_its_seeds_give() {
    for (subject, options) in [
        ("ghs random:12,24", "--initiators random --ports random"),
        ("ghs grid:3x4", ""),
        ("acx tree:9", "--initiators random:2"),
        ("echo torus:3x3", "--delay weight --initiators random"),
        ("franklin ring:9", "--with reliable --loss 0.2"),
        ("carvalho-roucairol complete:4", "--param load=3 --requests 2"),
    ] {
        let row = sweep(&format!("{subject} {options} --runs 10")).rows.remove(0);
        let run = |seed| repeat(&format!("jeton run {subject} {options} --seed {seed}"));
        let runs: Vec<_> = (0..10).map(run).collect();
        let times: Vec<f64> = runs.iter().map(|run| run.time.unwrap()).collect();
        let mean = times.iter().sum::<f64>() / 10.0;
        let variance = times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / 9.0;
        let time = row.time.unwrap();
        assert!((time.mean - mean).abs() < 1e-9, "{subject}");
        assert!((time.ci95.unwrap() / (variance / 10.0).sqrt() - 2.262).abs() < 1e-3, "{subject}");
        let most = runs.iter().map(|run| run.messages).max().unwrap();
        assert_eq!(row.messages.unwrap().max, most as f64, "{subject}");
        assert_eq!(repeat(row.costliest.as_ref().unwrap()).messages, most, "{subject}");
        let by_kind: f64 = row.messages_by_kind.values().map(|kind| kind.mean).sum();
        assert!((by_kind - row.messages.unwrap().mean).abs() < 1e-9, "{subject}");
    }
}

#[test]
fn a_violation_comes_with_the_command_that_repeats_it() {
    let results =
        sweep("chang-roberts ring:8 --vary loss=0,0.02 --vary with=none,reliable --seed 3");
    let verdicts: Vec<_> = results.rows.iter().map(|row| row.verdict).collect();
    assert_eq!(verdicts, [Verdict::Holds, Verdict::Holds, Verdict::Violated, Verdict::Holds]);
    assert_eq!(results.verdict, Verdict::Violated);
    let (row, failure) = (&results.rows[2], results.rows[2].violated.as_ref().unwrap());
    assert_eq!(repeat(&failure.command).verdict, Verdict::Violated);
    assert_eq!(row.messages.unwrap().runs + failure.runs, 100);
}

#[test]
fn runs_that_meet_a_limit_are_inconclusive_and_not_measured() {
    let results = sweep("chang-roberts ring --sizes 4,64 --max-events 100 --runs 5");
    assert_eq!(results.verdict, Verdict::Inconclusive);
    assert_eq!((results.rows[0].verdict, results.rows[1].messages), (Verdict::Holds, None));
}

#[test]
fn another_seed_gives_other_runs() {
    let costliest =
        |seed| sweep(&format!("franklin ring:9 --seed {seed}")).rows[0].time.unwrap().max;
    assert_ne!(costliest(0), costliest(1));
}

#[test]
fn families_take_numbers_of_nodes() {
    let results = sweep("echo grid,hypercube random --sizes 2,32 --degree 6 --runs 1");
    let names: Vec<_> = results.rows.iter().map(|row| &*row.network).collect();
    assert_eq!(
        names,
        ["grid:1x2", "grid:4x8", "hypercube:1", "hypercube:5", "random:2,1", "random:32,96"]
    );
    assert_eq!(sweep(results.command.strip_prefix("jeton sweep ").unwrap()), results);
    for (text, sizes) in [
        ("8..40", vec![8, 16, 32, 40]),
        ("10..1_000x10", vec![10, 100, 1000]),
        ("9, 5..7+1,5,", vec![5, 6, 7, 9]),
    ] {
        assert_eq!(text.parse(), Ok(Sizes(sizes)));
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for (words, cause) in [
        ("echo rign", "did you mean ring?"),
        ("echo,frankln ring", "did you mean franklin?"),
        (", ring", "name an algorithm"),
        ("franklin grid", "needs a two-way ring"),
        ("echo ring:8 --sizes 4", "--sizes needs a family"),
        ("echo hypercube --sizes 3", "no hypercube has 3"),
        ("echo ring --sizes 0", "above 0"),
        ("echo ring --sizes 9..4", "does not rise"),
        ("echo ring --sizes 1..99999999999+1", "at most 10000 rows"),
        ("echo grid --sizes 18446744073709551615", "memory"),
        ("echo ring --runs 0", "--runs"),
        ("echo ring --vary loss", "NAME=VALUES"),
        ("echo ring --vary loss=0,2", "between 0 and 1"),
        ("echo ring --vary loss=0,0.1 --loss 0.2", "given twice"),
        ("lamport complete --vary laod=1,2", "did you mean load?"),
        ("franklin ring --sizes 4,8 --initiators random:5", "only 4 nodes"),
    ] {
        let error = try_sweep(words).unwrap_err().0;
        assert!(error.contains(cause), "{words}: {error}");
    }
}

#[test]
fn every_right_algorithm_holds_in_a_sweep() {
    let workbench = jeton_workbench::Workbench::new();
    for program in workbench.programs().iter().filter(|program| program.entry.fault.is_none()) {
        let network = program.entry.example.split(' ').next().unwrap().replace("all:", "tree:");
        let words = format!("{} {network} --requests 2 --runs 3", program.entry.name);
        assert_eq!(sweep(&words).verdict, jeton_core::Verdict::Holds, "{words}");
    }
}
