//! The command line: parse, call the library, print.

#![cfg_attr(
    not(all(feature = "judge", feature = "sweep")),
    allow(unused, reason = "some helpers serve only commands that are left out")
)]

mod check;
#[cfg(all(unix, feature = "net"))]
mod cluster;
mod explain;
mod features;
mod files;
#[cfg(feature = "judge")]
mod grade;
#[cfg(feature = "files")]
mod graph;
#[cfg(all(unix, feature = "net"))]
mod init;
mod interrupt;
#[cfg(feature = "judge")]
mod judge;
mod list;
#[cfg(all(unix, feature = "net"))]
mod lock;
#[cfg(feature = "manuals")]
mod manuals;
#[cfg(feature = "files")]
mod network_file;
#[cfg(feature = "python")]
mod new;
#[cfg(all(unix, feature = "net"))]
mod node;
mod output;
mod ranks;
mod replay;
mod report;
mod run;
#[cfg(feature = "sweep")]
mod search;
#[cfg(feature = "studio")]
mod studio;
#[cfg(feature = "sweep")]
mod sweep;
#[cfg(feature = "pages")]
mod view;

use crate::{Verdict, Workbench};
use clap::Parser;
use clap::error::ErrorKind;
use std::ops::ControlFlow;
use std::process::ExitCode;

/// Simulate, check, measure, watch and run distributed algorithms
#[derive(Parser)]
#[command(name = "jeton", version, after_help = features::help() + AFTER_HELP)]
#[allow(clippy::large_enum_variant, reason = "one is made in the life of the process")]
enum Command {
    List(list::List),
    Explain(explain::Explain),
    Run(run::Run),
    Check(check::Check),
    #[cfg(feature = "sweep")]
    Sweep(sweep::Sweep),
    #[cfg(feature = "sweep")]
    Search(search::Search),
    #[cfg(feature = "files")]
    Graph(graph::Graph),
    Replay(replay::Replay),
    #[cfg(feature = "pages")]
    View(view::View),
    #[cfg(feature = "studio")]
    Studio(studio::Studio),
    #[cfg(feature = "python")]
    New(new::New),
    #[cfg(all(unix, feature = "net"))]
    Cluster(cluster::Cluster),
    #[cfg(all(unix, feature = "net"))]
    #[command(hide = true)]
    ClusterNode,
    #[cfg(all(unix, feature = "net"))]
    Init(init::Init),
    #[cfg(all(unix, feature = "net"))]
    Node(node::Node),
    #[cfg(all(unix, feature = "net"))]
    Lock(lock::Lock),
    #[cfg(feature = "judge")]
    Grade(grade::Grading),
    #[cfg(feature = "judge")]
    Judge(judge::Judge),
    #[cfg(feature = "manuals")]
    Completions(manuals::Completions),
    #[cfg(feature = "manuals")]
    Man(manuals::Man),
}

const AFTER_HELP: &str = "Example:\n  jeton run chang-roberts ring:8\n\n\
Exit codes: 0 every property holds, 1 one is violated, 2 bad input, 3 inconclusive.";
const BAD_INPUT: u8 = 2;

/// What a command ends with.
type Exit = anyhow::Result<ExitCode>;

/// Runs the whole command line on the algorithms of `workbench`.
pub fn main(workbench: Workbench) -> ExitCode {
    jeton_topology::limit_arenas();
    #[cfg(unix)]
    interrupt::keep_exit_codes();
    let parsed = match ranks::share(Command::try_parse(), &workbench) {
        ControlFlow::Continue(parsed) => parsed,
        ControlFlow::Break(code) => return code,
    };
    let exit = match parsed {
        Ok(command) => execute(command, &workbench, None),
        Err(help)
            if !help.use_stderr()
                || help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            help.exit()
        }
        Err(usage) => {
            Err(features::explain(&usage).unwrap_or_else(|| crate::one_line(&usage)).into())
        }
    };
    exit.unwrap_or_else(|error| {
        complain(&format!("{error:#}"));
        ExitCode::from(BAD_INPUT)
    })
}

fn complain(cause: &str) {
    output::eprint(&format!("error: {cause}\n"));
}

fn execute(command: Command, workbench: &Workbench, ranks: Option<&crate::mpi::Ranks>) -> Exit {
    match command {
        Command::List(list) => list.execute(workbench),
        Command::Explain(explain) => explain.execute(workbench),
        Command::Run(run) => run.execute(workbench, ranks),
        Command::Check(check) => check.execute(workbench, ranks),
        #[cfg(feature = "sweep")]
        Command::Sweep(sweep) => sweep.execute(workbench, ranks),
        #[cfg(feature = "sweep")]
        Command::Search(search) => search.execute(workbench, ranks),
        #[cfg(feature = "files")]
        Command::Graph(graph) => graph.execute(),
        Command::Replay(replay) => replay.execute(workbench),
        #[cfg(feature = "pages")]
        Command::View(view) => view.execute(workbench),
        #[cfg(feature = "studio")]
        Command::Studio(studio) => studio.execute(workbench),
        #[cfg(feature = "python")]
        Command::New(new) => new.execute(),
        #[cfg(all(unix, feature = "net"))]
        Command::Cluster(cluster) => cluster.execute(workbench),
        #[cfg(all(unix, feature = "net"))]
        Command::ClusterNode => cluster::work(workbench),
        #[cfg(all(unix, feature = "net"))]
        Command::Init(init) => init.execute(workbench),
        #[cfg(all(unix, feature = "net"))]
        Command::Node(node) => node.execute(workbench),
        #[cfg(all(unix, feature = "net"))]
        Command::Lock(lock) => lock.execute(),
        #[cfg(feature = "judge")]
        Command::Grade(grading) => grading.execute(workbench),
        #[cfg(feature = "judge")]
        Command::Judge(judge) => judge.execute(workbench),
        #[cfg(feature = "manuals")]
        Command::Completions(completions) => completions.execute(workbench),
        #[cfg(feature = "manuals")]
        Command::Man(man) => man.execute(),
    }
}

fn exit_code(verdict: Verdict) -> ExitCode {
    ExitCode::from(match verdict {
        Verdict::Holds => 0,
        Verdict::Violated => 1,
        Verdict::Inconclusive | Verdict::Unjudged => 3,
    })
}
