//! Cluster files, as written and as people edit them.

use super::error;
use jeton_algorithms::election::franklin::Franklin;
use jeton_core::trace::Wiring;
use jeton_core::{Knows, Network, Program, Rng, Scenario, network::Weights};
use jeton_net::{Cluster, ClusterFile, Key, Timing};

const FILE: &str = r#"jeton_cluster = 1
algorithm = "static-credits"
key_file = "secret"
timeout_seconds = 3

[params]
buffer = 8

[[node]]
id = 7
address = "db-1.example:7100"

[[node]]
id = -2
address = "[::1]:7100"
"#;

fn load<T>(text: &str, key: &str, read: impl Fn(&std::path::Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cluster.toml"), text).unwrap();
    std::fs::write(folder.path().join("secret"), key).unwrap();
    read(&folder.path().join("cluster.toml"))
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let key = Key::generate();
    let windows = |text: &str| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    for (text, hex) in [(FILE.into(), key.to_hex()), (windows(FILE), windows(&key.to_hex()))] {
        let cluster = load(&text, &hex, |path| Cluster::load(path)).unwrap();
        assert_eq!((cluster.key, cluster.timing.timeout.as_secs()), (key.clone(), 3));
        assert_eq!(cluster.system.scenario.ids, [7, -2]);
        assert_eq!(cluster.system.scenario.params["buffer"], "8");
    }
}

#[test]
fn each_mistake_gets_one_line_with_its_cause() {
    let key = Key::generate().to_hex();
    for (old, new, cause) in [
        ("jeton_cluster = 1", "jeton_cluster = 2\nnovelty = 1", "format 2"),
        ("jeton_cluster = 1", "", "lacks the line jeton_cluster"),
        ("timeout_seconds", "timeout", "line 4: unknown field `timeout`"),
        ("= 3", "= 0", "timeout_seconds is 0"),
        ("= 3", "= nan", "timeout_seconds is NaN"),
        ("= 3", "= 3 s", "line 4"),
        ("= 3", "= 3\ninitiators = [9]", "no node has the id 9"),
        ("static-credits", "static-credit", "did you mean static-credits?"),
        ("buffer", "bufer", "did you mean buffer?"),
        ("id = -2", "id = 7", "two nodes have the id 7"),
        ("id = -2", "id = -2\nneighbours = [7]", "7 does not list it back"),
        ("id = -2", "id = -2\nweights = [1]", "one finite weight for each"),
        ("[::1]:7100", "db-1.example:7100", "two nodes have the address"),
        ("[::1]:7100", "db-2", "write host:port"),
        ("[::1]:7100", "tcp://db-2:7100", "write host:port"),
        ("\"secret\"", "\"absent\"", "cannot read the key"),
    ] {
        let told = error(load(&FILE.replace(old, new), &key, |path| Cluster::load(path)));
        assert!(told.contains(cause) && !told.contains('\n'), "{new}: {told}");
    }
    let told = error(load(FILE, &key[1..], |path| Cluster::load(path)));
    assert!(told.contains("64 hexadecimal digits") && !told.contains(&key[1..]), "{told}");
}

#[test]
fn a_written_file_keeps_ports_weights_and_initiators() {
    let mut program = Program::of::<Franklin>();
    program.needs.knows = Knows::WEIGHTS;
    for nodes in [1, 2, 7] {
        let ring = Network::ring(&(0..nodes).collect::<Vec<_>>());
        let mut network =
            if nodes > 2 { ring.with_random_ports(&mut Rng::new(0, "ports")) } else { ring };
        network.weights = Weights::Drawn(5);
        let scenario = Scenario::with(network, (0..nodes.into()).rev().collect(), vec![nodes - 1]);
        let addresses: Vec<_> = (1..=nodes).map(|port| format!("localhost:{port}")).collect();
        let file =
            ClusterFile::new(&program, &scenario, &addresses, "secret".into(), Timing::default());
        let read = load(&file.unwrap().to_toml().unwrap(), &Key::generate().to_hex(), |path| {
            Cluster::load_with(path, &|_, _| Ok(program.clone())).unwrap().system.scenario
        });
        let weights = |network: &Network| -> Vec<f64> {
            network
                .all_links()
                .map(|(end, _)| network.weight(end.node as usize, end.port))
                .collect()
        };
        assert_eq!((&read.ids, &read.initiators), (&scenario.ids, &scenario.initiators));
        assert_eq!(Wiring::of(&read.network).ports, Wiring::of(&scenario.network).ports);
        assert_eq!(weights(&read.network), weights(&scenario.network));
    }
}
