//! Jeton's whole command line, with three more algorithms in its catalogue.

mod colouring;
mod peterson;
mod raymond;

use jeton::{Catalogue, Workbench};

fn workbench() -> Workbench {
    let mut workbench = Workbench::new();
    workbench.algorithm::<peterson::Peterson>();
    workbench.algorithm::<raymond::Raymond>();
    workbench.algorithm::<colouring::Greedy>();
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
