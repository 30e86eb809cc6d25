//! Jobs under `mpirun`, against the same commands on one machine.

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_says_so_once_and_does_no_work() {
    for words in
        ["run echo ring:5", "sweep echo ring --sizes 4", "check echo ring:3", "search echo ring:3"]
    {
        let rank = |rank| {
            let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_jeton"));
            command.args(words.split(' ')).env("OMPI_COMM_WORLD_RANK", rank).output().unwrap()
        };
        let (first, second) = (rank("0"), rank("1"));
        assert_eq!(first.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&first.stderr).contains("--features mpi"));
        assert!(first.stdout.is_empty() && second.stdout.is_empty() && second.stderr.is_empty());
    }
}

#[cfg(unix)]
#[test]
fn tasks_that_cannot_meet_are_refused() {
    let launcher = if cfg!(feature = "mpi") { "not of the MPI library" } else { "--features mpi" };
    for (environment, code, said) in [
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0", 2, "no PMI"),
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=3", 2, "no PMI"),
        ("PMI_SIZE=4 PMI_RANK=0", 2, launcher),
        ("SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0", 0, "holds"),
        ("SLURM_NTASKS=4 SLURM_PROCID=0", 0, "holds"),
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=9", 0, "holds"),
    ] {
        let script = format!("{environment} jeton check echo ring:3 2>&1");
        let ran = crate::shell_in(".".as_ref(), &script);
        assert!(ran.code == code && ran.stdout.contains(said), "{environment}: {}", ran.stdout);
    }
}

#[test]
fn a_check_resumes_from_its_own_lines_of_a_journal() {
    let folder = tempfile::tempdir().unwrap();
    let check = |words: &str| crate::jeton_in(folder.path(), &format!("{words} --json")).json();
    let words = "check echo all:4 --initiators any --costs";
    let whole = check(words);
    check(&format!("{words} --journal kept"));
    let path = folder.path().join("kept");
    let journal = std::fs::read_to_string(&path).unwrap();
    // One job is lost from the middle, and the last is torn.
    let lines = journal.split_inclusive('\n').enumerate().filter(|(number, _)| *number != 2);
    let damaged: String = lines.map(|(_, line)| line).collect();
    std::fs::write(&path, &damaged[..damaged.len() - 9]).unwrap();
    let resumed = check(&format!("{words} --journal kept"));
    assert!(resumed["notes"][0].as_str().unwrap().starts_with("the journal gave"));
    for key in ["verdict", "instances", "states", "transitions", "costs", "bounds"] {
        assert_eq!(resumed[key], whole[key], "{key}");
    }
    let other = check(&format!("{words} --losses 1 --journal kept"));
    assert_eq!(other["verdict"], "violated");
}

#[cfg(feature = "mpi")]
mod with_the_feature {
    use crate::{Ran, jeton, jeton_in};
    use serde_json::Value;
    use std::path::Path;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    const JETON: &str = env!("CARGO_BIN_EXE_jeton");
    const RANKS: [usize; 3] = [1, 2, 5];
    const SHARED_MEMORY: &str = "--mca btl self,vader";
    const TCP: &str = "--mca btl self,tcp --mca btl_tcp_if_include lo";

    /// `mpirun WORDS`, where the word `jeton` is the program. A hang ends in a failure.
    fn launcher(folder: &Path, words: &str) -> Command {
        let usual =
            "--allow-run-as-root --oversubscribe --bind-to none --timeout 240 --mca pml ob1";
        let words = words.split_whitespace().map(|word| if word == "jeton" { JETON } else { word });
        let mut command = Command::new("mpirun");
        command.args(usual.split(' ')).args(words).current_dir(folder).stdin(Stdio::null());
        // Jobs that share Open MPI's folder may find it deleted by one that has just ended.
        static JOBS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        let job = JOBS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let own = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mpi-{job}"));
        std::fs::create_dir_all(&own).unwrap();
        command.env("OMPI_MCA_orte_tmpdir_base", own);
        command
    }

    fn mpirun_in(folder: &Path, words: &str) -> Ran {
        let output = launcher(folder, words).output().expect("mpirun is installed");
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().unwrap();
        Ran { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn over(ranks: usize, words: &str) -> Ran {
        mpirun_in(Path::new("."), &format!("{SHARED_MEMORY} -n {ranks} jeton {words} --json"))
    }

    fn result(ran: &Ran) -> (i32, Value) {
        let mut json = ran.json();
        for key in ["seconds", "resumed"] {
            json.as_object_mut().unwrap().remove(key);
        }
        (ran.code, json)
    }

    fn assert_as_on_one_machine(words: &str, code: i32, ranks: &[usize]) {
        let alone = result(&jeton(&format!("{words} --threads 1 --json")));
        assert_eq!(alone.0, code, "{words}");
        for &ranks in ranks {
            assert_eq!(result(&over(ranks, words)), alone, "{words} on {ranks} ranks");
        }
    }

    #[test]
    fn a_sweep_is_as_on_one_machine() {
        assert_as_on_one_machine(
            "sweep chang-roberts,franklin ring --sizes 4..64 --runs 50",
            0,
            &RANKS,
        );
    }

    #[test]
    fn a_family_with_a_violation_is_as_on_one_machine() {
        let words = "check acx-stale-update all:4 --ids ascending --starts early";
        assert!(jeton(&format!("{words} --json")).json()["instances"].as_u64() > Some(1));
        assert_as_on_one_machine(words, 1, &RANKS);
    }

    #[test]
    fn sweeps_and_families_with_faults_are_as_on_one_machine() {
        assert_as_on_one_machine(
            "sweep paxos complete --sizes 3,5 --runs 40 --loss 0.1 --crash 1@1..3",
            0,
            &[3],
        );
        assert_as_on_one_machine("check echo all:3 --crashes 1", 1, &[3]);
    }

    #[test]
    fn a_search_is_as_on_one_machine() {
        let words =
            "search paxos-forgets complete:3 --restarts 2 --param proposers=2 --tries 20000";
        assert_as_on_one_machine(words, 1, &[2, 5]);
        assert_as_on_one_machine("search chang-roberts ring:8 --tries 2000", 0, &[3]);
    }

    #[test]
    fn rounds_and_first_states_are_as_simulated() {
        for ranks in RANKS {
            let report = over(ranks, "run floodset complete:9 --param faults=3").json();
            assert_eq!(report["verdict"], "holds");
            assert_eq!((&report["rounds"], &report["messages"]), (&4.into(), &(4 * 9 * 8).into()));
        }
        assert_as_simulated(3, "dijkstra-stabilising ring:7", 0);
    }

    #[test]
    fn properties_see_only_whole_rounds() {
        const SOURCE: &str = r#"
from jeton import Node, always

class Count(Node):
    timing = "rounds"
    heard = 0
    number = -1

    def round(self, number, inbox, ctx):
        self.number = number
        self.heard += len(inbox)
        ctx.send_all(number)
        if number == 4:
            ctx.halt()

@always
def in_step(world):
    """All are in the same round."""
    return len({(node.number, node.heard) for node in world.nodes}) == 1

@always
def hears_little(world):
    """False after the last round."""
    return world.nodes[0].heard < 8
"#;
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("count.py");
        std::fs::write(&file, SOURCE).unwrap();
        for (property, code) in [("in_step", 0), ("hears_little", 1)] {
            assert_as_simulated(3, &format!("{} ring:7 --only {property}", file.display()), code);
        }
    }

    #[test]
    fn costs_and_limits_are_as_on_one_machine() {
        assert_as_on_one_machine(
            "check chang-roberts ring:4 --ids all --initiators any --costs",
            0,
            &[5],
        );
        assert_as_on_one_machine("check echo all:4 --no-reduction --max-states 50", 3, &[2]);
    }

    #[test]
    fn the_costliest_run_is_saved() {
        let folder = tempfile::tempdir().unwrap();
        let words = "check chang-roberts ring:4 --ids all --costs --trace dear.jsonl";
        assert_eq!(mpirun_in(folder.path(), &format!("-n 2 jeton {words}")).code, 0);
        let replayed = jeton_in(folder.path(), "replay dear.jsonl --json").json();
        assert_eq!(replayed["messages"], 4 * 5 / 2 + 4);
    }

    #[test]
    fn ghs_finds_the_simulators_tree_also_over_tcp() {
        let folder = tempfile::tempdir().unwrap();
        let words = "run ghs random:300,1200 --seed 5 --json --tree tree.edgelist";
        let tree = |ran: Ran| {
            assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
            let path = folder.path().join("tree.edgelist");
            let text = std::fs::read_to_string(&path).unwrap();
            std::fs::remove_file(path).unwrap();
            let link = |line: &str| {
                let mut ends: Vec<_> = line.split_whitespace().take(2).map(String::from).collect();
                ends.sort();
                ends
            };
            let links: std::collections::BTreeSet<_> = text.lines().map(link).collect();
            (links, ran.json()["outcome"]["tree_weight"].clone())
        };
        let simulated = tree(jeton_in(folder.path(), words));
        assert!(simulated.0.len() >= 299);
        for (transport, ranks) in
            RANKS.map(|ranks| (SHARED_MEMORY, ranks)).into_iter().chain([(TCP, 3)])
        {
            let ran = mpirun_in(folder.path(), &format!("{transport} -n {ranks} jeton {words}"));
            assert_eq!(tree(ran), simulated, "{transport} on {ranks} ranks");
        }
    }

    /// What any schedule of a run must share with the simulator's.
    fn essence(ran: &Ran) -> (i32, Value, Vec<Value>) {
        const FIXED: &str = "tree_links tree_weight broadcast extremum largest_distance entries \
                             items updates delivered";
        let json = ran.json();
        let fixed = FIXED.split(' ').filter(|_| ran.code == 0);
        let fixed = fixed.map(|key| json["outcome"][key].clone()).collect();
        let properties = json["properties"].as_array().unwrap().iter();
        // Some algorithms have bounds only on time, and ranks have no clock.
        let properties = properties.filter(|property| property["name"] != "within its bounds");
        (ran.code, properties.cloned().collect(), fixed)
    }

    fn assert_as_simulated(ranks: usize, words: &str, code: i32) {
        let simulated = essence(&jeton(&format!("run {words} --json")));
        assert_eq!(simulated.0, code, "{words}");
        assert_eq!(essence(&over(ranks, &format!("run {words}"))), simulated, "{words}");
    }

    #[test]
    fn the_whole_catalogue_holds_on_three_ranks() {
        let workbench = jeton::Workbench::new();
        let right = workbench.programs().iter().filter(|program| program.entry.fault.is_none());
        let right = right.filter(|program| program.entry.timing != jeton::Timing::Bounded);
        let algorithms = right.map(|program| {
            let on = |network| format!("{} {network} --requests 3", program.entry.name);
            let usual = on(program.needs.topology.example());
            let is_accepted = workbench.prepare(&usual.parse().unwrap()).is_ok();
            if is_accepted { usual } else { on(program.entry.example) }
        });
        let layers = workbench.layers().filter(|layer| layer.fault.is_none()).map(|layer| {
            let wrapped = if layer.needs.topology == jeton::Topology::Complete {
                "ricart-agrawala complete:5 --requests 3"
            } else {
                "chatter ring:8 --initiators one"
            };
            format!("{wrapped} --with {}", layer.name)
        });
        let runs: Vec<String> = algorithms.chain(layers).collect();
        // Most of a small job's time goes in waiting for MPI to start.
        std::thread::scope(|scope| {
            for some in runs.chunks(runs.len().div_ceil(3)) {
                scope.spawn(move || some.iter().for_each(|words| assert_as_simulated(3, words, 0)));
            }
        });
    }

    #[test]
    fn records_too_varied_to_number_and_ranks_without_nodes_are_judged() {
        assert_as_simulated(2, "bellman-ford path:20000", 0);
        assert_as_simulated(5, "echo path:3", 0);
        assert_as_simulated(1, "token-ring ring:5", 0);
    }

    #[test]
    fn requests_that_wait_for_an_empty_network_cost_what_they_do_in_the_simulator() {
        let words = "run naimi-trehel complete:6 --ids ascending --param order=4,6,1,4,2,2,5";
        let costs = |ran: Ran| ran.json()["outcome"]["messages_by_entry"].clone();
        let simulated = costs(jeton(&format!("{words} --json")));
        assert_eq!(simulated.as_array().unwrap().len(), 7);
        assert_eq!([1, 3].map(|ranks| costs(over(ranks, words))), [simulated.clone(), simulated]);
    }

    #[test]
    fn a_run_that_goes_wrong_or_meets_a_limit_never_holds() {
        assert_eq!(over(3, "run ac1-as-printed path:9").code, 1);
        assert_as_simulated(3, "credit-ring-no-token complete:3", 1);
        assert_as_simulated(2, "no-flow-control path:2 --param think=0 --param work=1000", 1);
        let endless = over(2, "run token-ring ring:4 --requests 4000000000 --max-seconds 0.1");
        assert!(
            endless.code == 3 && endless.stdout.contains("--max-seconds"),
            "{}",
            endless.stdout
        );
        assert_eq!(over(3, "run echo torus:30x30 --max-events 100").code, 3);
        // Only the monitor sees this one. On one rank the seed fixes the schedule.
        let ran =
            over(1, "run ricart-agrawala-tie-yields complete:4 --param think=0 --param hold=5");
        assert!(ran.code == 1 && ran.stdout.contains("enters while"), "{}", ran.stdout);
    }

    #[test]
    fn a_failure_on_any_rank_ends_the_job_with_one_message() {
        let folder = tempfile::tempdir().unwrap();
        for (name, links) in [("a", "1 2\n2 3\n"), ("b", "1 2\n2 3\n3 1\n")] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
            std::fs::write(folder.path().join(name).join("net.edgelist"), links).unwrap();
        }
        for (command, first, others, expected) in [
            ("run", "a", ".", "error: rank "),
            ("check", ".", "a", "net.edgelist"),
            ("sweep", "a", "b", "has other work than rank 0"),
        ] {
            let job = format!("jeton {command} echo net.edgelist");
            let [first, others] = [first, others].map(|name| folder.path().join(name));
            let (first, others) = (first.display(), others.display());
            let words = format!("-n 1 --wdir {first} {job} : -n 2 --wdir {others} {job}");
            let Ran { code, stdout, stderr } = mpirun_in(folder.path(), &words);
            assert_eq!((code, &*stdout, stderr.matches("error:").count()), (2, "", 1), "{stderr}");
            assert!(stderr.contains(expected), "{stderr}");
        }
    }

    #[test]
    fn a_job_that_loses_a_rank_ends_and_resumes() {
        let folder = tempfile::tempdir().unwrap();
        let sweep = "sweep echo torus:16x16 --runs 5000 --json";
        // The shell notes its process number, which the rank inherits.
        let noting = ["sh", "-c", "echo $$ > rank.pid; exec \"$@\"", "sh", JETON];
        let mut job = launcher(folder.path(), &format!("-n 1 jeton {sweep} --journal kept : -n 1"));
        job.args(noting).args(sweep.split(' ')).stdout(Stdio::null()).stderr(Stdio::null());
        let mut job = job.spawn().unwrap();
        let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap_or_default();
        while read("kept").lines().count() < 3 {
            assert_eq!(job.try_wait().unwrap(), None, "the job ended too soon");
            std::thread::sleep(Duration::from_millis(2));
        }
        Command::new("sh").args(["-c", &format!("kill -9 {}", read("rank.pid"))]).status().unwrap();
        assert_eq!(job.wait().unwrap().code(), Some(128 + 9));
        let resumed = mpirun_in(folder.path(), &format!("-n 3 jeton {sweep} --journal kept"));
        assert!((1..5000).contains(&resumed.json()["resumed"].as_u64().unwrap()));
        assert_eq!(result(&resumed), result(&jeton(sweep)));
    }
}
