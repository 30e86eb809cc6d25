//! Jeton's whole command line, with five more algorithms in its catalogue.

mod ballot;
mod colouring;
mod peterson;
mod raymond;
mod terms;

use jeton::{Catalogue, Workbench};

fn workbench() -> Workbench {
    let mut workbench = Workbench::new();
    workbench.algorithm::<peterson::Peterson>();
    workbench.algorithm::<raymond::Raymond>();
    workbench.algorithm::<colouring::Greedy>();
    workbench.algorithm::<ballot::Ballot>();
    workbench.algorithm::<terms::Terms>();
    workbench
}

fn main() -> std::process::ExitCode {
    jeton::cli::main(workbench())
}

#[test]
fn each_holds_on_every_schedule() -> jeton::Result<()> {
    for words in
        ["peterson ring:4 --ids all --initiators any", "raymond all:3", "greedy all:3 --ids all"]
    {
        assert_eq!(workbench().check(&words.parse()?)?.verdict, jeton::Verdict::Holds, "{words}");
    }
    Ok(())
}

#[test]
fn a_ballot_is_judged_by_its_own_properties() -> jeton::Result<()> {
    let broken = |options: &str| -> jeton::Result<_> {
        let report = workbench().check(&format!("ballot complete:3 {options}").parse()?)?;
        Ok(report.counterexample.map(|run| run.property))
    };
    assert_eq!(broken("--crashes 1")?, None);
    assert_eq!(broken("--restarts forever --except all-vote")?, None);
    // A node that restarts before its start misses every request, and is not started again.
    assert_eq!(broken("--restarts 1")?.unwrap(), "all vote");
    // Votes are counted, not voters.
    let four = workbench().check(&"ballot complete:4 --duplicates 2 --only one_winner".parse()?)?;
    assert_eq!(four.counterexample.unwrap().property, "one winner");
    let run = workbench()
        .run(&"ballot complete:9 --initiators one --crash 3@0.1..2 --only one-winner".parse()?)?;
    assert_eq!(run.verdict, jeton::Verdict::Holds);
    Ok(())
}
