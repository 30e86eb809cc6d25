//! `jeton new`.

use super::Exit;
use super::output::print;
use crate::Initiators;
use crate::foreign::{PYTHON_API, ProblemSpec};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Start an algorithm of your own: a Rust crate, or a Python file
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  jeton new peterson.py --problem election\n  \
    jeton new raymond --problem mutual-exclusion")]
pub struct New {
    /// The crate's folder, or a file whose name ends in .py
    name: PathBuf,
    /// election, spanning-tree, minimum-tree, mutual-exclusion, flow-control, rendezvous, order,
    /// replication or, in Python, any other that `jeton list` shows
    #[arg(long)]
    problem: String,
    /// The copy of Jeton's source that a crate builds on [default: the one this was built from]
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
}

const JOINED: &str = "indicate tree::Joined { parent, children } once, in ports";

/// For each problem that has a blank crate: its module and type, how it is made, and what a node
/// must do.
const OUTLINES: &[(&str, [&str; 4])] = &[
    (
        "election",
        [
            "election",
            "Election",
            "Ok(election::Election::of_largest(scenario))",
            "indicate election::Elected(id), with the largest id",
        ],
    ),
    ("spanning-tree", ["tree", "SpanningTree", "Ok(tree::SpanningTree)", JOINED]),
    ("minimum-tree", ["tree", "MinimumTree", "Ok(tree::MinimumTree::default())", JOINED]),
    (
        "mutual-exclusion",
        [
            "mutex",
            "MutualExclusion",
            "mutex::MutualExclusion::new(scenario)",
            "answer mutex::Request::Acquire by indicating mutex::Enter. Release follows",
        ],
    ),
    (
        "flow-control",
        [
            "flow",
            "FlowControl",
            "flow::FlowControl::new(scenario)",
            "answer flow::Request::Produce(item) with flow::Indication::Accepted.\n//! Rank 0 \
             indicates Stored for each item, and answers Consume with Item { producer, item }",
        ],
    ),
    (
        "rendezvous",
        [
            "rendezvous",
            "Rendezvous",
            "rendezvous::Rendezvous::new(scenario)",
            "answer rendezvous::Request::Meet { partners, item } with\n//! \
             rendezvous::Indication::Met { partner, item }. Nodes are named by rank",
        ],
    ),
    (
        "order",
        [
            "order",
            "Order",
            "order::Order::new(scenario)",
            "indicate order::Indication::Deliver { from, item } for each\n//! \
             order::Request::Send { to, item } that names it. Nodes are named by rank",
        ],
    ),
    (
        "replication",
        [
            "replication",
            "Replication",
            "replication::Replication::new(scenario)",
            "indicate replication::Indication::Apply { author, update } for every node's\n//! \
             replication::Request::Update(update). Nodes are named by rank",
        ],
    ),
];

impl New {
    pub fn execute(self) -> Exit {
        let problem_spec = ProblemSpec::named(&self.problem)?;
        let (path, example) = (self.name.display(), problem_spec.entry.example);
        ensure!(!self.name.exists(), "{path} exists already; choose another name");
        let next = if self.name.extension().is_some_and(|extension| extension == "py") {
            self.write_python(problem_spec)?;
            format!("jeton check {path} {example}")
        } else {
            let name = self.write_crate(problem_spec)?;
            format!("cd {path} && cargo run -- check {name} {example}")
        };
        print(&format!("Made {path}. Its handlers are blank; to see what they owe:\n  {next}\n"))?;
        Ok(ExitCode::SUCCESS)
    }

    fn write_python(&self, problem_spec: &ProblemSpec) -> Result<()> {
        let starts =
            (problem_spec.entry.needs.initiators != Initiators::None).then_some(("start", &[][..]));
        let handlers: String = (starts.iter().chain(problem_spec.handlers))
            .map(|&(name, arguments)| {
                let arguments = [&["self"], arguments, &["ctx: Context"]].concat().join(", ");
                format!("\n    def {name}({arguments}) -> None:\n        pass\n")
            })
            .collect();
        let text = include_str!("../../templates/algorithm.py.in")
            .replace("@PROBLEM@", problem_spec.name)
            .replace(
                "@TOPOLOGY@",
                &format!("{:?}", problem_spec.entry.needs.topology).to_lowercase(),
            )
            .replace(
                "@INITIATORS@",
                &format!("{:?}", problem_spec.entry.needs.initiators).to_lowercase(),
            )
            .replace("\"@ENDING@\"", &serde_json::json!(problem_spec.entry.ending).to_string())
            .replace("@DUTY@", problem_spec.duty)
            .replace("@HANDLERS@", &handlers);
        create(&self.name, &text)?;
        // For editors and type checkers only: Jeton supplies the module itself.
        let stub = self.name.with_file_name("jeton.pyi");
        // A stub would hide the rest of the wheel's package from them.
        if stub.exists() || crate::foreign::has_package() {
            Ok(())
        } else {
            create(&stub, PYTHON_API)
        }
    }

    fn write_crate(&self, problem_spec: &ProblemSpec) -> Result<&str> {
        let outline = OUTLINES.iter().find(|(problem, _)| *problem == problem_spec.name);
        let &(_, [module, problem, made, duty]) = outline.with_context(|| {
            format!(
                "{} has no template in Rust; for Python, end the name in .py",
                problem_spec.name
            )
        })?;
        let name = self.name.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        ensure!(
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(is_plain)
                && !name.starts_with("jeton"),
            "{name:?} cannot name a crate: use letters, digits, - and _, and begin with a letter \
             but not with jeton"
        );
        let root = self.library_root()?;
        let needs = problem_spec.entry.needs;
        let facts = needs.knows.iter_names().map(|(fact, _)| format!("Knows::{fact}"));
        let knows = facts.reduce(|all, one| format!("{all}.union({one})"));
        let knows = knows.unwrap_or("Knows::empty()".to_owned());
        let fill = |template: &str| {
            template
                .replace("@NAME@", name)
                .replace("@EXAMPLE@", problem_spec.entry.example)
                .replace("@MODULE@", module)
                .replace("@PROBLEM@", problem)
                .replace("@MADE@", made)
                .replace("@DUTY@", duty)
                .replace("@TOPOLOGY@", &format!("{:?}", needs.topology))
                .replace("@INITIATORS@", &format!("{:?}", needs.initiators))
                .replace("@KNOWS@", &knows)
                // A JSON string is a TOML string too.
                .replace("@LIBRARY@", &serde_json::json!(root.join("crates/jeton")).to_string())
        };
        // The library's own versions, which building it has put in Cargo's cache.
        let lock = fs::read_to_string(root.join("Cargo.lock")).context("cannot read Cargo.lock")?;
        let source = self.name.join("src");
        fs::create_dir_all(&source).with_context(|| format!("cannot make {}", source.display()))?;
        for (file, text) in [
            ("Cargo.toml", fill(include_str!("../../templates/Cargo.toml.in"))),
            ("Cargo.lock", lock),
            (".gitignore", "/target\n".to_owned()),
            ("src/main.rs", fill(include_str!("../../templates/main.rs.in"))),
            ("src/algorithm.rs", fill(include_str!("../../templates/algorithm.rs.in"))),
        ] {
            create(&self.name.join(file), &text)?;
        }
        Ok(name)
    }

    /// The root of a copy of Jeton's repository.
    fn library_root(&self) -> Result<PathBuf> {
        let built_from = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
        let root = self.library.as_deref().or(built_from).unwrap_or(Path::new("."));
        ensure!(
            root.join("crates/jeton/Cargo.toml").is_file(),
            "Jeton's source is not in {}; give the folder of a copy with --library DIR",
            root.display()
        );
        let root = root.canonicalize()?;
        ensure!(root.to_str().is_some(), "Cargo cannot use the path {}", root.display());
        Ok(root)
    }
}

fn create(path: &Path, text: &str) -> Result<()> {
    let written = fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}
