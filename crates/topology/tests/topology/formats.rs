//! What each format's specification allows, and the convention that they share.

use crate::{assert_reads, gzipped, loaded, outline};
use jeton_topology::{Options, read};

/// One network, with a loop, a lone node and parallel links, in every format.
pub const SAME: [(&str, &str); 7] = [
    ("a.txt", "1 2 9\n2 1 4\n2 3 1.5\n4 4 1\n"),
    ("a.csv", "Source,Target,Weight\n1,2,9\n2,1,4\n2,3,1.5\n4,4,1\n"),
    ("a.gr", "c roads\np sp 4 4\na 1 2 9\na 2 1 4\na 2 3 1.5\na 4 4 1\n"),
    ("a.dot", "digraph {\n1->2 [weight=9]\n2->1 [weight=4]\n2->3 [weight=1.5]\n4->4\n}\n"),
    (
        "a.gml",
        "graph [\nnode [id 1] node [id 2] node [id 3] node [id 4]\n\
         edge [source 1 target 2 weight 9] edge [source 2 target 1 weight 4]\n\
         edge [source 2 target 3 weight 1.5] edge [source 4 target 4]\n]\n",
    ),
    (
        "a.graphml",
        "<graphml>\n<key id='w' for='edge' attr.name='weight'><default>4</default></key>\n\
         <graph><node id='1'/><node id='2'/><node id='3'/><node id='4'/>\n\
         <edge source='1' target='2'><data key='w'>9</data></edge><edge source='2' target='1'/>\n\
         <edge source='2' target='3'><data key='w'> 1.5 </data></edge><edge source='4' target='4'/>\n\
         </graph></graphml>\n",
    ),
    (
        "a.json",
        r#"{"links": [{"source": 1, "target": 2, "weight": 9}, {"source": 2, "target": 1, "weight": 4},
            {"source": 2, "target": 3, "weight": 1.5}, {"source": 4, "target": 4}],
            "nodes": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}]}"#,
    ),
];

#[test]
fn every_format_follows_the_convention_however_the_file_is_saved() {
    for (name, text) in SAME {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let (first, second) = text.split_at(20);
        for bytes in [
            text.into(),
            format!("\u{feff}{text}").into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', " \n\n").into(),
            text.trim_end().into(),
            text.replace("weight", "WEIGHT").into(),
            utf16,
            gzipped(text.as_bytes()),
            [gzipped(first.as_bytes()), gzipped(second.as_bytes())].concat(),
        ] {
            for name in [name, &name.to_uppercase(), "no-extension"] {
                let loaded = loaded(name, &bytes);
                assert_eq!(outline(&loaded), "1-2:4 2-3:1.5 4", "{name}");
                assert_eq!(loaded.ids, Some(vec![1, 2, 3, 4]));
                let note = "dropped 1 self-loop and merged 1 parallel or reverse link, keeping the least weight";
                assert_eq!(loaded.notes, [note]);
            }
        }
    }
}

#[test]
fn different_names_stay_different_nodes() {
    let spellings = loaded("a", "7 07\n+7 7.0\nx X\n99999999999999999999 99999999999999999998\n");
    assert_eq!((spellings.network.nodes(), spellings.ids), (8, None));
    assert_eq!(loaded("a", "7 07\n").ids, None);
    assert_eq!(loaded("a", "-7 08\n").ids, Some(vec![-7, 8]));
    assert_eq!(outline(&loaded("a", b"\xe9 \xe8\n")), "è-é");
}

#[test]
fn names_of_every_length_are_found_again() {
    // Each name begins as many others do, and occurs in two links of one ring.
    let name = |node: usize| format!("{}{}", "n".repeat(1 + node % 40), node / 40);
    let ends = |node: usize| [name(node), name((node + 1) % 4000)];
    let text: String = (0..4000).map(|node| ends(node * 7 % 4000).join(" ") + "\n").collect();
    let mut links = Vec::from_iter((0..4000).map(ends).map(|mut ends| {
        ends.sort();
        ends.join("-")
    }));
    links.sort();
    let ring = loaded("a", text);
    assert_eq!((ring.network.nodes(), outline(&ring)), (4000, links.join(" ")));
}

#[test]
fn gml_keeps_labels_and_places_and_never_identifies_by_label() {
    let text = b"Creator \"x\" # note\ngraph [ edge [ source 5 target 2 graphics [ weight 3 ] ]
        node [ id 2 label \"Orl&eacute;ans [\\\" Longitude 1.9 Latitude 47.9 graphics [ x 0 y 0 ] ]
        node [ label \"S\xe8te\" id 5 ] node [ id 6 label \"S\xe8te\" ] ]";
    let loaded = loaded("a", text);
    assert_eq!(outline(&loaded), "2-5 6");
    assert!(loaded.network.labels.unwrap().iter().eq(["Orléans [\\", "Sète", "Sète"]));
    assert_eq!(loaded.network.coordinates.unwrap(), [Some([1.9, 47.9]), None, None]);
}

#[test]
fn dot_follows_its_grammar() {
    for (body, expected) in [
        ("a -- {b c} -- d", "a-b a-c b-d c-d"),
        ("a, b -- c; rank = same; NODE [shape=box] e", "a-c b-c e"),
        ("a:p:n -- \"b:q\":s", "a-b:q"),
        ("\"a\" + \"b\" -- \"c\\\nd\" /* x -- y */ // z\n# 1 \"file\"\n", "ab-cd"),
        (r#""a\"" -- "b\\" -- <<i>c</i>>"#, r#"<i>c</i>-b\\ a"-b\\"#),
        ("-1.5--.5 \"node\"", "-1.5-.5 node"),
        ("subgraph s { a { b } } c -- subgraph s { d }", "a-c b-c c-d"),
        ("a -- b; edge [weight=2] { edge [weight=3] b -- c } c -- d", "a-b:1 b-c:3 c-d:2"),
        ("a -- b -- c [color=red; weight=5] [weight=\"6\"]", "a-b:6 b-c:6"),
    ] {
        assert_reads("a", &format!("Graph \"g\" {{ {body} }}"), expected);
    }
    assert_reads("a", "strict graph { a -- b [weight=2]; b -- a [weight=5]; a -- b }", "a-b:5");
    let network = loaded("a", r#"graph { a [label="x\ny", pos="1,2!"]; b [label="\N"] }"#).network;
    assert!(network.labels.unwrap().iter().eq(["x\ny", "b"]));
    assert_eq!(network.coordinates.unwrap(), [Some([1.0, 2.0]), None]);
}

#[test]
fn graphml_flattens_nested_graphs_and_reads_yeds_labels() {
    let text = r#"<?xml version="1.0"?><!-- <node id="no"/> --><g:graphml xmlns:g="g" xmlns:y="y">
        <g:key id="n" for="node" attr.name="weight"><g:default>50</g:default></g:key>
        <g:graph><g:edge source="a&amp;b" target="c" sourceport="p"/>
        <g:node id="a&#38;b"><g:port name="p"/><g:data key="d"><y:Shape><y:Geometry x="1" y="2"/>
        <y:NodeLabel>R&amp;<![CDATA[<D>]]></y:NodeLabel><node id="no"/></y:Shape></g:data>
        <g:graph><g:node id="c"/></g:graph></g:node></g:graph></g:graphml>"#;
    let loaded = loaded("a", text);
    assert_eq!(outline(&loaded), "a&b-c");
    assert!(loaded.network.labels.unwrap().iter().eq(["R&<D>", "c"]));
    assert_eq!(loaded.network.coordinates.unwrap(), [Some([1.0, -2.0]), None]);
}

#[test]
fn json_names_nodes_by_id_or_else_by_position() {
    for (nodes, source, target, expected) in [
        (r#"{"id": 1}, {"id": 0}, {"id": 2}"#, "0", "2", "0-2 1"),
        (r#"{"name": "2"}, {"name": "x"}, {}"#, "1", "2", "0 1-2"),
        (r#"{"name": "2"}, {"name": "x"}, {}"#, r#""x""#, r#""2""#, "0-1 2"),
        (r#"{"id": [0, 1]}, {"id": "\u00e9"}"#, "[0,1]", r#""é""#, "[0,1]-é"),
    ] {
        let text = format!(
            r#"{{"nodes": [{nodes}], "edges": [{{"source": {source}, "target": {target}}}]}}"#
        );
        assert_reads("a", &text, expected);
    }
    assert_reads("a", r#"[{"from": "a", "to": "b"}]"#, "a-b");
}

#[test]
fn dimacs_has_several_kinds_of_problem() {
    assert_reads("a", "p edge 3 1\nn 1 5\ne 1 2\n", "1-2 3");
    assert_reads("a", "c \"open\np tw 3 2\n1 2\n2 3\n", "1-2 2-3");
    let cost = Options { weight: Some("cost".into()), ..Options::default() };
    assert_eq!(outline(&read(&b"p min 2 1\na 1 2 0 9 4\n"[..], "a", &cost).unwrap()), "1-2:4");
}

#[test]
fn doubtful_weights_are_refused_only_where_they_matter() {
    let text = &b"source,target,id,km,kind\na,b,1,5,fibre\n"[..];
    let with = |weight: Option<&str>, weights_matter| {
        let options =
            Options { weight: weight.map(Into::into), weights_matter, ..Options::default() };
        read(text, "a", &options).map(|loaded| outline(&loaded)).unwrap_or_else(|error| error.0)
    };
    assert_eq!(with(None, false), "a-b");
    assert_eq!(with(Some("KM"), false), "a-b:5");
    assert!(with(None, true).contains(r#"choose one of "km" with --weight; to let"#));
    assert!(with(Some("cost"), false).ends_with(r#"the links have "id", "km", "kind""#));
    assert_eq!(loaded("a", "a b\n").notes, ["the file has no weights, so every link weighs 1"]);
}

#[test]
fn equal_weights_stand_in_for_those_of_a_file() {
    let options = Options { equal_weights: true, weights_matter: true, ..Options::default() };
    for text in ["source,target,km\na,b,5\nb,c,\n", "source,target,weight\na,b,5\nb,c,7\n"] {
        assert_eq!(outline(&read(text.as_bytes(), "a", &options).unwrap()), "a-b b-c");
    }
}

#[test]
fn the_largest_component_keeps_its_names_and_weights() {
    let options = Options { largest_component: true, ..Options::default() };
    let loaded = read(&b"x y 1\n5 3 2\n3 4 7\n"[..], "a", &options).unwrap();
    assert_eq!(outline(&loaded), "3-4:7 3-5:2");
    assert_eq!(loaded.ids, Some(vec![5, 3, 4]));
}

#[test]
fn a_code_page_is_read_as_declared_or_else_guessed_with_a_note() {
    let graphml = |encoding: &str, name: &[u8]| {
        let start =
            format!("<?xml version='1.0' encoding='{encoding}'?><graphml><graph><node id='");
        loaded("a", [start.as_bytes(), name, b"'/></graph></graphml>"].concat())
    };
    for (encoding, bytes, name) in [
        ("ISO-8859-2", &b"Gda\xf1sk"[..], "Gdańsk"),
        ("windows-1251", b"\xce\xec\xf1\xea", "Омск"),
        ("ISO-8859-1", "Sète".as_bytes(), "Sète"),
        ("UTF-16", "Sète".as_bytes(), "Sète"),
    ] {
        let loaded = graphml(encoding, bytes);
        assert!(outline(&loaded) == name && !loaded.notes.concat().contains("UTF-8"), "{name}");
    }
    for name in
        ["Sète", "Århus", "Tromsø", "A_Coruña", "Gießen", "São_João", "Þórshöfn", "À", "Forlì"]
    {
        // The first such letter may come long after the start.
        let text = format!("{}z {name}\n", "# a remark\n".repeat(10_000));
        let loaded = loaded("a", Vec::from_iter(text.chars().map(|letter| letter as u8)));
        assert_eq!(loaded.names.unwrap().get(1), name);
        assert!(loaded.notes.concat().contains("read as windows-1252"));
    }
}

#[test]
fn json_is_read_as_each_version_of_networkx_wrote_it() {
    let file = |graph: &str, [a, b, c]: [&str; 3]| {
        format!(
            r#"{{"multigraph": false, "graph": {graph}, "nodes": [{{"id": {a}}}, {{"id": {b}}}, {{"id": {c}}}],
            "links": [{{"source": 0, "target": 1, "cap": -Infinity, "a\" NaN": [NaN]}}, {{"source": 1, "target": 2}}]}}"#
        )
    };
    for (graph, ids, expected) in [
        ("{}", [r#""x""#, r#""NaN""#, r#""z""#], "NaN-x NaN-z"),
        ("{}", [r#""1""#, r#""0""#, r#""2""#], "0-1 0-2"),
        ("{}", ["1", "2", "3"], "1-2 2-3"),
        ("[]", ["1", "0", "2"], "0-1 0-2"),
        ("{}", ["1", "0", "2"], "0-1 1-2"),
    ] {
        let text = file(graph, ids);
        let loaded = jeton_topology::read(text.as_bytes(), "a", &Default::default()).unwrap();
        assert_eq!(outline(&loaded), expected, "{text}");
    }
}
