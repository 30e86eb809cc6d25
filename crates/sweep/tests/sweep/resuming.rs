use jeton_core::{Rng, Verdict};
use jeton_sweep::{Journal, Merger, Plan, SweepSpec};
use jeton_workbench::Workbench;
use std::path::Path;

/// Three rows of a few jobs each.
const SWEEP: &str = "echo complete --sizes 30,40,50 --runs 200";

#[test]
fn jobs_merge_alike_in_any_order_and_from_any_process() {
    let (workbench, spec): (_, SweepSpec) = (Workbench::new(), SWEEP.parse().unwrap());
    let sent = serde_json::from_str(&serde_json::to_string(&spec).unwrap()).unwrap();
    let (plan, remote) =
        (Plan::new(&workbench, &spec).unwrap(), Plan::new(&workbench, &sent).unwrap());
    let mut jobs = Vec::from_iter(0..plan.jobs());
    assert!(jobs.len() > 6);
    Rng::new(1, "order").shuffle(&mut jobs);
    let mut merger = Merger::new(&plan);
    for &job in jobs.iter().chain(&jobs[..2]) {
        assert_eq!(merger.results().verdict == Verdict::Holds, merger.missing().is_empty());
        let text = serde_json::to_string(&remote.run_job(job).unwrap()).unwrap();
        merger.add(job, serde_json::from_str(&text).unwrap());
    }
    assert_eq!(merger.results(), crate::sweep(SWEEP));
}

/// Opens the journal, does at most so many `jobs`, and tells how many runs it had held.
fn work(path: &Path, words: &str, build: &str, jobs: usize) -> (u64, jeton_sweep::Results) {
    let workbench = Workbench::new();
    let plan = Plan::new(&workbench, &words.parse().unwrap()).unwrap();
    let mut merger = Merger::new(&plan);
    let mut journal = Journal::open(path, &plan, build, &mut merger).unwrap();
    let resumed = merger.runs();
    for job in merger.missing().into_iter().take(jobs) {
        let tally = plan.run_job(job).unwrap();
        journal.record(job, &tally).unwrap();
        merger.add(job, tally);
    }
    (resumed, merger.results())
}

#[test]
fn a_journal_that_was_torn_loses_only_its_last_job() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    work(&path, SWEEP, "a", 3);
    let text = std::fs::read(&path).unwrap();
    std::fs::write(&path, &text[..text.len() - 20]).unwrap();
    let (resumed, results) = work(&path, SWEEP, "a", usize::MAX);
    assert_eq!((resumed, &results), (200, &crate::sweep(SWEEP)));
    assert_eq!(work(&path, SWEEP, "a", 0), (600, results));
    assert_eq!(work(&path, "echo complete --sizes 8,40 --runs 200", "a", 0).0, 200);
}

#[test]
fn nothing_is_resumed_once_the_program_the_options_or_the_file_differ() {
    let folder = tempfile::tempdir().unwrap();
    let (path, network) = (folder.path().join("journal"), folder.path().join("net.txt"));
    let words = format!("echo {} --runs 5", network.display());
    std::fs::write(&network, "1 2\n2 3\n").unwrap();
    work(&path, &words, "a", 1);
    assert_eq!(work(&path, &words, "a", 0).0, 5);
    assert_eq!(work(&path, &words, "b", 0).0, 0);
    assert_eq!(work(&path, &format!("{words} --seed 1"), "a", 0).0, 0);
    assert_eq!(work(&path, &format!("{words} --delay unit"), "a", 0).0, 0);
    std::fs::write(&network, "1 2\n1 3\n").unwrap();
    assert_eq!(work(&path, &words, "a", 0).0, 0);
}

#[test]
fn another_file_is_no_journal_and_stays_as_it_is() {
    let (workbench, file) = (Workbench::new(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "my thesis").unwrap();
    let plan = Plan::new(&workbench, &SWEEP.parse().unwrap()).unwrap();
    assert!(Journal::open(file.path(), &plan, "", &mut Merger::new(&plan)).is_err());
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "my thesis");
}
