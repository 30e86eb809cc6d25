//! Whatever Jeton writes, it reads back unchanged.

use crate::{loaded, outline};
use jeton_topology::{Export, Format, Options, load};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn awkward_text() -> impl Strategy<Value = String> {
    prop_oneof![
        "-?[0-2]{1,2}",
        "source|target|graph|node|p|c|&amp;|leda[.]graph|\n```",
        r#"[a-c é中"'\\#%,;<>&{}\[\]\t\n\r-]{1,5}"#,
    ]
}

prop_compose! {
    /// A network as JSON, which the library writes and so can hold any text.
    fn network()(
        nodes in prop::collection::btree_map(
            awkward_text(),
            (prop::option::of(awkward_text()), prop::option::of([-1e3..1e3, -1e3..1e3])),
            1..8,
        ),
        links in prop::collection::vec((0..8usize, 0..8usize, prop::num::f64::NORMAL), 0..12),
        weighted: bool,
    ) -> String {
        let id = |node: usize| nodes.keys().nth(node % nodes.len());
        let links = links.iter().map(|&(a, b, weight)| {
            json!({"source": id(a), "target": id(b), "weight": weighted.then_some(weight)})
        });
        let nodes = nodes.iter().map(|(id, (label, pos))| json!({"id": id, "label": label, "pos": pos}));
        json!({"links": Vec::from_iter(links), "nodes": Vec::from_iter(nodes)}).to_string()
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_format_round_trips(text in network()) {
        let original = loaded("original", text);
        for format in [Format::Dot, Format::GraphMl, Format::Json, Format::EdgeList] {
            let mut bytes = Vec::new();
            if let Err(error) = Export::from(&original).write(format, &mut bytes) {
                let has_backslash = original.names.as_ref().unwrap().iter().any(|name| name.contains('\\'));
                prop_assert!(format == Format::Dot && has_backslash, "{error}");
                continue;
            }
            let again = loaded("again", &bytes);
            prop_assert_eq!(outline(&again), outline(&original), "{:?}", format);
            if format != Format::EdgeList {
                prop_assert_eq!(&again.names, &original.names);
                prop_assert_eq!(&again.network.labels, &original.network.labels);
                prop_assert_eq!(&again.network.coordinates, &original.network.coordinates);
            }
        }
    }
}

#[test]
fn a_tree_is_written_with_every_node_and_its_own_links() {
    let network = load("complete:30", &Options::default()).unwrap().network;
    let tree = Vec::from_iter(network.minimum_tree(|a, b| (a, b)).iter().map(|link| link.1));
    let mut bytes = Vec::new();
    let export = Export { network: &network, names: None, links: Some(&tree) };
    export.write_gzipped(Format::of_file("tree.DOT.gz").unwrap(), &mut bytes).unwrap();
    let again = loaded("again", bytes).network;
    assert_eq!((again.nodes(), again.links()), (30, 29));
    assert_eq!(again.minimum_tree_weight(), network.minimum_tree_weight());
}

#[test]
fn a_name_that_a_format_cannot_hold_is_refused() {
    let original = loaded("original", r#"[{"source": "a\u0000", "target": "b"}]"#);
    for format in [Format::Dot, Format::GraphMl, Format::EdgeList] {
        let error = Export::from(&original).write(format, Vec::new()).unwrap_err();
        assert!(error.to_string().ends_with("write JSON instead"), "{error}");
    }
}

#[test]
fn what_is_written_suits_the_defaults_of_other_tools() {
    let written = |text: &str, format| {
        let (original, mut bytes) = (loaded("a", format!("from,to,weight\n{text}")), Vec::new());
        Export::from(&original).write(format, &mut bytes).unwrap();
        assert_eq!(outline(&loaded("again", &bytes)), outline(&original));
        String::from_utf8(bytes).unwrap()
    };
    let json: serde_json::Value = serde_json::from_str(&written("a,b,2", Format::Json)).unwrap();
    let links = json!([{"source": "a", "target": "b", "weight": 2}]);
    assert_eq!([&json["links"], &json["edges"]], [&links; 2]);
    assert_eq!(written("a,b:1,2", Format::EdgeList), "a b:1 2\n");
    assert!(written("a,b,2000", Format::Dot).contains("[weight=2000]"));
    assert!(!written("a,b,1e10", Format::Dot).contains("weight"));
}
