//! The command line: parse, call the library, print.

mod check;
#[cfg(unix)]
mod cluster;
mod explain;
mod files;
mod grade;
mod graph;
#[cfg(unix)]
mod init;
mod interrupt;
mod judge;
mod list;
#[cfg(unix)]
mod lock;
mod manuals;
mod network_file;
mod new;
#[cfg(unix)]
mod node;
mod output;
mod ranks;
mod replay;
mod report;
mod run;
mod search;
mod studio;
mod sweep;
mod view;

use crate::{Verdict, Workbench};
use clap::Parser;
use clap::error::ErrorKind;
use std::ops::ControlFlow;
use std::process::ExitCode;

/// Simulate, check, measure, watch and run distributed algorithms
#[derive(Parser)]
#[command(name = "jeton", version, after_help = AFTER_HELP)]
#[allow(clippy::large_enum_variant, reason = "one is made in the life of the process")]
enum Command {
    List(list::List),
    Explain(explain::Explain),
    Run(run::Run),
    Check(check::Check),
    Sweep(sweep::Sweep),
    Search(search::Search),
    Graph(graph::Graph),
    Replay(replay::Replay),
    View(view::View),
    Studio(studio::Studio),
    New(new::New),
    #[cfg(unix)]
    Cluster(cluster::Cluster),
    #[cfg(unix)]
    #[command(hide = true)]
    ClusterNode,
    #[cfg(unix)]
    Init(init::Init),
    #[cfg(unix)]
    Node(node::Node),
    #[cfg(unix)]
    Lock(lock::Lock),
    Grade(grade::Grading),
    Judge(judge::Judge),
    Completions(manuals::Completions),
    Man(manuals::Man),
}

const AFTER_HELP: &str = "Example:\n  jeton run chang-roberts ring:8\n\n\
Exit codes: 0 every property holds, 1 one is violated, 2 bad input, 3 inconclusive.";
const BAD_INPUT: u8 = 2;

/// What a command ends with.
type Exit = anyhow::Result<ExitCode>;

/// Runs the whole command line on the algorithms of `workbench`.
pub fn main(workbench: Workbench) -> ExitCode {
    crate::allocator::limit_arenas();
    let parsed = match ranks::share(Command::try_parse(), &workbench) {
        ControlFlow::Continue(parsed) => parsed,
        ControlFlow::Break(code) => return code,
    };
    let exit = match parsed {
        Ok(command) => execute(command, &workbench),
        Err(help)
            if !help.use_stderr()
                || help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            help.exit()
        }
        Err(usage) => Err(crate::one_line(&usage).into()),
    };
    exit.unwrap_or_else(|error| {
        complain(&format!("{error:#}"));
        ExitCode::from(BAD_INPUT)
    })
}

fn complain(cause: &str) {
    output::eprint(&format!("error: {cause}\n"));
}

fn execute(command: Command, workbench: &Workbench) -> Exit {
    match command {
        Command::List(list) => list.execute(workbench),
        Command::Explain(explain) => explain.execute(workbench),
        Command::Run(run) => run.execute(workbench, None),
        Command::Check(check) => check.execute(workbench, None),
        Command::Sweep(sweep) => sweep.execute(workbench, None),
        Command::Search(search) => search.execute(workbench),
        Command::Graph(graph) => graph.execute(),
        Command::Replay(replay) => replay.execute(workbench),
        Command::View(view) => view.execute(workbench),
        Command::Studio(studio) => studio.execute(workbench),
        Command::New(new) => new.execute(),
        #[cfg(unix)]
        Command::Cluster(cluster) => cluster.execute(workbench),
        #[cfg(unix)]
        Command::ClusterNode => cluster::work(workbench),
        #[cfg(unix)]
        Command::Init(init) => init.execute(workbench),
        #[cfg(unix)]
        Command::Node(node) => node.execute(workbench),
        #[cfg(unix)]
        Command::Lock(lock) => lock.execute(),
        Command::Grade(grading) => grading.execute(workbench),
        Command::Judge(judge) => judge.execute(workbench),
        Command::Completions(completions) => completions.execute(workbench),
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
