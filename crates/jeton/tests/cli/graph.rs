//! `jeton graph` and `run --tree`.

use crate::{jeton, jeton_in};
use serde_json::{Value, json};
use std::fs;

#[test]
fn the_example_has_the_figures_that_networkx_gives() {
    let graph = jeton("graph examples/backbone.gml --json").json();
    assert_eq!([&graph["nodes"], &graph["links"], &graph["components"]], [18, 26, 1]);
    assert_eq!(graph["largest"]["diameter"], 6);
    assert_eq!(graph["largest"]["mst_weight"], 2908.0);
}

#[test]
fn a_disconnected_file_is_described_and_doubtful_weights_are_not_summed() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), "from,to,km\nx,y,9\na,b,0.1\nb,c,0.2\n").unwrap();
    let graph = jeton_in(folder.path(), "graph a.csv --json").json();
    assert_eq!([&graph["nodes"], &graph["components"], &graph["largest"]["nodes"]], [5, 2, 3]);
    assert_eq!(graph["largest"]["mst_weight"], Value::Null);
    let weighed = jeton_in(folder.path(), "graph a.csv --weight km --json").json();
    assert_eq!(weighed["largest"]["mst_weight"], 0.3);
    let missing = jeton_in(folder.path(), "graph a.csv --weight cost");
    assert!(missing.code == 2 && missing.stderr.contains("\"km\""), "{}", missing.stderr);
}

#[test]
fn a_search_that_stops_early_gives_a_range_and_no_diameter() {
    let largest = &jeton("graph grid:9x9 --max-seconds 0 --json").json()["largest"];
    let bound = |side: usize| largest["diameter_bounds"][side].as_u64().unwrap();
    assert!(largest["diameter"].is_null() && (bound(0)..=bound(1)).contains(&16), "{largest}");
}

#[test]
fn a_converted_network_is_the_same_network() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["a.dot", "a.graphml", "a.json.gz", "a.edgelist"] {
        let written = jeton_in(folder.path(), &format!("graph random:30,70 --out {file} --json"));
        let read = jeton_in(folder.path(), &format!("graph {file} --json"));
        assert_eq!(read.json()["largest"], written.json()["largest"], "{file}");
    }
    let listed = jeton("graph path:3 --draw-weights equal --to edgelist").stdout;
    assert_eq!(listed, "1 2\n2 3\n");
}

#[test]
fn a_failed_conversion_keeps_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.txt"), "x\\ y\n").unwrap();
    fs::write(folder.path().join("a.dot"), "old").unwrap();
    assert_eq!(jeton_in(folder.path(), "graph a.txt --out a.dot").code, 2);
    assert_eq!(fs::read_to_string(folder.path().join("a.dot")).unwrap(), "old");
}

#[test]
fn run_writes_its_tree_under_the_files_names() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.txt"), "hub a 1\nhub b 2\na b 3\n").unwrap();
    let words = "run echo a.txt --delay unit --ports random --tree tree.txt --json";
    assert_eq!(
        jeton_in(folder.path(), words).json()["outcome"],
        json!({"root": 1, "tree_links": 2})
    );
    let tree = fs::read_to_string(folder.path().join("tree.txt")).unwrap();
    assert_eq!(tree, "a hub 1\nb hub 2\n");
    assert_eq!(jeton_in(folder.path(), "run phase a.txt --tree none.txt").code, 2);
    assert!(!folder.path().join("none.txt").exists());
}

#[test]
fn a_small_weight_keeps_its_digits() {
    let folder = tempfile::tempdir().unwrap();
    for (weight, shown) in [("0.0004", "0.0004"), ("3e-20", "3.0e-20"), ("1234.5", "1,234.5")] {
        fs::write(folder.path().join("a.txt"), format!("a b {weight}\n")).unwrap();
        let text = jeton_in(folder.path(), "graph a.txt").stdout;
        assert!(text.contains(&format!("weighs {shown}\n")), "{text}");
    }
}
