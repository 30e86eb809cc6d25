//! `jeton new`.

use super::Exit;
use super::output::print;
use crate::foreign::{PYTHON_API, Posed};
use crate::{Error, Initiators};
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
    /// election, spanning-tree, minimum-tree, mutual-exclusion, flow-control, rendezvous, order
    /// or replication
    #[arg(long)]
    problem: String,
    /// The copy of Jeton's source that a crate builds on [default: the one this was built from]
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
}

/// What a blank algorithm for one problem is made of.
struct Outline {
    problem: &'static str,
    /// The problem's module and type in Rust, and how it is made.
    rust: [&'static str; 3],
    /// What a node must do, in Rust and in Python.
    duty: [&'static str; 2],
    /// The Python handlers of its requests.
    requests: &'static [&'static str],
}

const JOIN: [&str; 2] =
    ["ctx.indicate(tree::Joined { parent, children }) once", "ctx.joined(parent, children) once"];

const OUTLINES: &[Outline] = &[
    Outline {
        problem: "election",
        rust: ["election", "Election", "Ok(election::Election::of_largest(scenario))"],
        duty: ["ctx.indicate(election::Elected(leader))", "ctx.elected(leader)"],
        requests: &[],
    },
    Outline {
        problem: "spanning-tree",
        rust: ["tree", "SpanningTree", "Ok(tree::SpanningTree)"],
        duty: JOIN,
        requests: &[],
    },
    Outline {
        problem: "minimum-tree",
        rust: ["tree", "MinimumTree", "Ok(tree::MinimumTree::default())"],
        duty: JOIN,
        requests: &[],
    },
    Outline {
        problem: "mutual-exclusion",
        rust: ["mutex", "MutualExclusion", "mutex::MutualExclusion::new(scenario)"],
        duty: ["ctx.indicate(mutex::Enter) for each Acquire", "ctx.enter() for each acquire"],
        requests: &["acquire(self", "release(self"],
    },
    Outline {
        problem: "flow-control",
        rust: ["flow", "FlowControl", "flow::FlowControl::new(scenario)"],
        duty: [
            "ctx.indicate with each flow::Indication that falls to it",
            "ctx.accepted() or, at rank 0, ctx.stored() and ctx.item(producer, item)",
        ],
        requests: &["produce(self, item: int", "consume(self"],
    },
    Outline {
        problem: "rendezvous",
        rust: ["rendezvous", "Rendezvous", "rendezvous::Rendezvous::new(scenario)"],
        duty: ["ctx.indicate with a rendezvous::Indication::Met", "ctx.met(partner, item)"],
        requests: &["meet(self, partners: list[int], item: int"],
    },
    Outline {
        problem: "order",
        rust: ["order", "Order", "order::Order::new(scenario)"],
        duty: ["ctx.indicate with an order::Indication::Deliver", "ctx.deliver(sender, item)"],
        requests: &["send(self, to: int, item: int"],
    },
    Outline {
        problem: "replication",
        rust: ["replication", "Replication", "replication::Replication::new(scenario)"],
        duty: ["ctx.indicate with a replication::Indication::Apply", "ctx.apply(author, update)"],
        requests: &["update(self, update: int"],
    },
];

impl New {
    pub fn execute(self) -> Exit {
        let posed = Posed::named(&self.problem)?;
        let known = || OUTLINES.iter().map(|outline| outline.problem);
        let outline = OUTLINES.iter().find(|outline| outline.problem == posed.name);
        let outline = outline.ok_or_else(|| Error::unknown("problem", posed.name, known()))?;
        let (path, example) = (self.name.display(), posed.entry.example);
        ensure!(!self.name.exists(), "{path} exists already; choose another name");
        let next = if self.name.extension().is_some_and(|extension| extension == "py") {
            self.write_python(posed, outline)?;
            format!("jeton check {path} {example}")
        } else {
            let name = self.write_crate(posed, outline)?;
            format!("cd {path} && cargo run -- check {name} {example}")
        };
        print(&format!("Made {path}. Its handlers are blank; to see what they owe:\n  {next}\n"))?;
        Ok(ExitCode::SUCCESS)
    }

    fn write_python(&self, posed: &Posed, outline: &Outline) -> Result<()> {
        let starts = (posed.entry.needs.initiators != Initiators::None).then_some("start(self");
        let handlers: String = (starts.iter().chain(outline.requests))
            .map(|opening| format!("\n    def {opening}, ctx: Context) -> None:\n        pass\n"))
            .collect();
        let text = include_str!("../../templates/algorithm.py.in")
            .replace("@PROBLEM@", posed.name)
            .replace("@TOPOLOGY@", &format!("{:?}", posed.entry.needs.topology).to_lowercase())
            .replace("@DUTY@", outline.duty[1])
            .replace("@HANDLERS@", &handlers);
        create(&self.name, &text)?;
        // For editors and type checkers only: Jeton supplies the module itself.
        let stub = self.name.with_file_name("jeton.pyi");
        if stub.exists() { Ok(()) } else { create(&stub, PYTHON_API) }
    }

    fn write_crate(&self, posed: &Posed, outline: &Outline) -> Result<&str> {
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
        let needs = posed.entry.needs;
        let facts = needs.knows.iter_names().map(|(fact, _)| format!("jeton::Knows::{fact}"));
        let knows = facts.reduce(|all, one| format!("{all}.union({one})"));
        let knows = knows.unwrap_or("jeton::Knows::empty()".to_owned());
        let [module, problem, made] = outline.rust;
        let fill = |template: &str| {
            template
                .replace("@NAME@", name)
                .replace("@EXAMPLE@", posed.entry.example)
                .replace("@MODULE@", module)
                .replace("@PROBLEM@", problem)
                .replace("@MADE@", made)
                .replace("@DUTY@", outline.duty[0])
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
