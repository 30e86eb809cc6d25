//! `jeton init`, `jeton node` and `jeton lock`.

use super::processes::{Running, eventually, is_alive, signal};
use super::{Ran, jeton_in, shell_in};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

/// Three nodes with their files.
struct Site {
    nodes: Vec<Running>,
    folder: tempfile::TempDir,
}

impl Site {
    fn new(options: &str) -> Self {
        let ports = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let addresses = ports.map(|port| port.local_addr().unwrap().to_string()).join(" ");
        let mut site = Self { nodes: Vec::new(), folder: tempfile::tempdir().unwrap() };
        assert_eq!(site.jeton(&format!("init {options} {addresses}")).stderr, "");
        site.nodes = ["1", "2", "3"].map(|id| site.start(&["node", id])).into();
        site
    }

    fn with_lock(timeout_seconds: u32) -> Self {
        let site = Self::new(&format!("ricart-agrawala --timeout {timeout_seconds}"));
        for id in 1..=3 {
            eventually("it serves", || site.jeton(&format!("lock --node {id} true")).code == 0);
        }
        site
    }

    fn restart(&mut self) {
        self.nodes.clear();
        self.nodes = ["1", "2", "3"].map(|id| self.start(&["node", id])).into();
        eventually("it serves again", || self.jeton("lock true").code == 0);
    }

    fn jeton(&self, words: &str) -> Ran {
        jeton_in(self.folder.path(), words)
    }

    fn start(&self, words: &[&str]) -> Running {
        Running::start(self.folder.path(), words)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn locked(&self, node: &str, script: &str) -> Running {
        self.start(&["lock", "--node", node, "--", "sh", "-c", script])
    }

    /// A holder at `node`, and the process of a daemon that its command has started. That has a
    /// session of its own, has lost its parent, inherits no descriptor and ignores SIGTERM.
    fn holder(&self, node: &str) -> (Running, u32) {
        let daemon = "setsid -f sh -c 'trap \"\" TERM; echo $$ > pid; exec sleep 100'; sleep 100";
        let words = ["lock", "-o", "--node", node, "timeout", "100", "sh", "-c", daemon];
        self.with_process(self.start(&words))
    }

    /// `holder`, and the process whose id its command writes to the file `pid`.
    fn with_process(&self, holder: Running) -> (Running, u32) {
        let read = || std::fs::read_to_string(self.file("pid")).ok()?.trim().parse().ok();
        eventually("the command runs", || read().is_some());
        let child = read().unwrap();
        std::fs::remove_file(self.file("pid")).unwrap();
        (holder, child)
    }
}

#[test]
fn commands_exclude_each_other_and_get_rising_fences() {
    let site = Site::with_lock(30);
    let script = "mkdir inside && echo $JETON_FENCE >> fences && sleep 0.01 && rmdir inside";
    let all: Vec<_> =
        ["1", "2", "3"].repeat(5).iter().map(|node| site.locked(node, script)).collect();
    all.into_iter().for_each(|mut locked| assert_eq!(locked.end().code, 0));
    let fences = std::fs::read_to_string(site.file("fences")).unwrap();
    let fences: Vec<u64> = fences.lines().map(|fence| fence.parse().unwrap()).collect();
    assert!(fences.len() == 15 && fences.is_sorted_by(|a, b| a < b), "{fences:?}");
}

#[test]
fn exit_codes_follow_flock() {
    let site = Site::with_lock(30);
    assert_eq!(site.locked("1", "exit 42").end().code, 42);
    assert_eq!(site.locked("1", "kill -s USR1 $$").end().code, 138);
    assert_eq!(site.jeton("lock -w 60 -- echo -n a b").stdout, "a b");
    assert_eq!(site.jeton("lock ./absent").code, 127);
    assert_eq!(site.jeton("lock ./cluster.toml").code, 126);
    let _holder = site.holder("2");
    assert_eq!(site.jeton("lock -n touch ran").code, 1);
    assert_eq!(site.jeton("lock --node 2 -w 0.1 -E 9 touch ran").code, 9);
    assert!(!site.file("ran").exists());
}

#[test]
fn a_killed_holder_s_command_ends_before_anyone_enters() {
    let site = Site::with_lock(30);
    for signal in ["KILL", "TERM"] {
        let (holder, child) = site.holder("1");
        // A process that is on its way out has no command line any more.
        let mut next = site.locked("2", &format!("! grep -qs sleep /proc/{child}/cmdline"));
        let killed_waiter = site.locked("3", "touch ran");
        std::thread::sleep(std::time::Duration::from_millis(300));
        drop(killed_waiter);
        holder.signal(signal);
        assert_eq!(next.end().code, 0, "{signal}");
        assert_eq!(site.jeton("lock --node 3 test ! -e ran").code, 0);
    }
}

#[test]
fn a_killed_node_stops_the_cluster_and_the_holder_s_command() {
    for victim in [0, 1] {
        let mut site = Site::with_lock(2);
        let (mut holder, child) = site.holder("1");
        let mut waiters = ["2", "3"].map(|node| site.locked(node, "touch ran"));
        eventually("both wait", || site.jeton("lock --node 3 -w 0.3 true").code == 1);
        drop(site.nodes.remove(victim));
        for ran in waiters.iter_mut().chain([&mut holder]).map(Running::end) {
            assert!(ran.code == 75 && ran.stderr.contains("the lock is lost"), "{}", ran.stderr);
        }
        for ran in site.nodes.iter_mut().map(Running::end) {
            let name = format!("node {} at", victim + 1);
            assert!(ran.code == 3 && ran.stderr.lines().last().unwrap().contains(&name));
        }
        assert!(!is_alive(child) && !site.file("ran").exists());
    }
}

#[test]
fn a_restarted_node_grants_nothing_until_all_are_restarted() {
    let mut site = Site::with_lock(3);
    drop(site.nodes.remove(0));
    let ran = site.start(&["node", "1"]).end();
    assert!(ran.code == 3 && ran.stderr.contains("restart them all"), "{}", ran.stderr);
    site.nodes.iter_mut().for_each(|node| assert_eq!(node.end().code, 3));
    site.nodes = ["3", "2", "1"].map(|id| site.start(&["node", id])).into();
    eventually("it serves again", || site.jeton("lock true").code == 0);
    site.nodes[0].signal("TERM");
    let codes: Vec<_> = site.nodes.iter_mut().map(|node| node.end().code).collect();
    assert_eq!(codes, [0, 3, 3]);
    assert!(site.jeton("lock true").stderr.contains("start one with `jeton node`"));
}

#[test]
fn a_frozen_local_node_does_not_hang_its_clients() {
    let site = Site::with_lock(2);
    let (mut holder, child) = site.holder("1");
    site.nodes[0].signal("STOP");
    assert!(holder.end().stderr.contains("the local node is silent for 2s"));
    assert!(!is_alive(child));
}

#[test]
fn the_flags_of_flock_are_taken() {
    let site = Site::with_lock(30);
    let shell = |script: &str| shell_in(site.folder.path(), script);
    let ran = shell("jeton lock -x --nonblocking -w 9 --verbose -c 'echo $0; exit 3'");
    assert!(ran.code == 3 && ran.stdout.ends_with("sh\n") && ran.stderr.contains("got the lock"));
    let sockets = |flag| shell(&format!("jeton lock {flag} ls -l /proc/self/fd | grep -c socket:"));
    assert_eq!([sockets("").stdout, sockets("-o").stdout], ["1\n", "0\n"]);
    assert_eq!(shell("trap '' CHLD; exec jeton lock sh -c 'exit 7'").code, 7);
    assert_eq!(shell("jeton lock -c 'kill -s RTMIN $$'").code, 128 + 34);
}

#[test]
fn sigterm_reaches_every_descendant() {
    let site = Site::with_lock(30);
    let daemon = "trap 'touch told; exit' TERM; echo \\$\\$ > pid; while :; do sleep 0.1; done";
    let script = format!(
        "trap : TERM; setsid -f sh -c \"{daemon}\"; until [ -e told ]; do sleep 0.1; done; exit 5"
    );
    let (mut holder, _) = site.with_process(site.locked("1", &script));
    holder.signal("TERM");
    assert_eq!(holder.end().code, 5);
}

#[test]
fn what_a_finished_command_leaves_behind_holds_nothing() {
    let mut site = Site::with_lock(2);
    let script = "sleep 100 > /dev/null 2>&1 & echo $! > pid";
    let (mut holder, left) = site.with_process(site.locked("1", script));
    assert_eq!(holder.end().code, 0);
    assert_eq!(site.jeton("lock --node 2 -w 30 true").code, 0);
    site.restart();
    assert!(is_alive(left));
    signal(left, "KILL");
}

#[test]
fn a_suspended_holder_s_command_ends_with_the_lock() {
    let mut site = Site::with_lock(2);
    let (mut holder, child) = site.holder("1");
    holder.signal("STOP");
    site.restart();
    assert!(!is_alive(child));
    holder.signal("CONT");
    assert_eq!(holder.end().code, 75);
}

#[test]
fn a_command_does_not_outlive_its_supervisor() {
    let site = Site::with_lock(30);
    let (mut holder, child) = site.holder("1");
    signal(holder.children()[0], "KILL");
    assert_eq!(holder.end().code, 75);
    assert!(!is_alive(child));
}

#[test]
fn a_node_does_not_restart_beside_a_holder_that_nothing_could_kill() {
    let mut site = Site::with_lock(2);
    let script = "setsid -f sh -c 'echo $$ > pid; exec sleep 100'; sleep 100";
    let (holder, child) = site.with_process(site.locked("1", script));
    let supervisor = holder.children()[0];
    holder.signal("STOP");
    signal(supervisor, "KILL");
    drop(holder);
    assert_eq!(site.jeton("lock --node 2 -w 0.3 true").code, 1);
    site.nodes.clear();
    let ran = site.jeton("node 1");
    signal(child, "KILL");
    assert!(ran.code == 2 && ran.stderr.contains("still runs"), "{}", ran.stderr);
    site.restart();
}

#[test]
fn a_grant_from_before_a_restart_starts_nothing() {
    let mut site = Site::with_lock(2);
    let (holder, _) = site.holder("2");
    let mut waiter = site.locked("1", "touch ran");
    assert_eq!(site.jeton("lock --node 3 -w 1 true").code, 1);
    waiter.signal("STOP");
    drop(holder);
    eventually("it is granted", || site.jeton("lock --node 3 -w 0.5 true").code == 1);
    site.restart();
    waiter.signal("CONT");
    assert_eq!(waiter.end().code, 75);
    assert!(!site.file("ran").exists());
}

#[test]
fn nodes_of_an_election_print_its_result_and_end() {
    let mut site = Site::new("chang-roberts --ids 2,3,1");
    for ran in site.nodes.iter_mut().map(Running::end) {
        assert_eq!((ran.code, &*ran.stdout), (0, "{\"Elected\":3}\n"), "{}", ran.stderr);
    }
}

#[test]
fn init_keeps_its_key_private_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (init, key) = (
        |words: &str| jeton_in(folder.path(), &format!("init {words}")),
        folder.path().join("cluster.key"),
    );
    for (words, cause) in [
        ("central a:1 b", "write host:port"),
        ("central a:1 b:1 --network star:3", "2 addresses are given for 3 nodes"),
        ("two-phase-commit a:1 b:1", "needs a perfect detector"),
        ("central a:1 b:1 --timeout 0", "timeout_seconds is 0"),
    ] {
        assert!(init(words).stderr.contains(cause), "{words}");
    }
    assert_eq!(init("central a:1,b:1").code, 0);
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let secret = std::fs::read(&key).unwrap();
    std::fs::remove_file(folder.path().join("cluster.toml")).unwrap();
    assert_eq!(init("central a:1 b:1").code, 2);
    assert_eq!(std::fs::read(&key).unwrap(), secret);
    assert!(!folder.path().join("cluster.toml").exists());
    std::fs::write(folder.path().join("a.py"), include_str!("../../../../examples/python/echo.py"))
        .unwrap();
    let printed = init("a.py a:1 b:1 --cluster c;d.toml").stdout;
    assert!(printed.contains("jeton node 2 --cluster 'c;d.toml' --algorithm a.py"), "{printed}");
}
