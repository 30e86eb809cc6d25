//! Files that must never be read as some other network.

use crate::formats::SAME;
use crate::gzipped;
use jeton_topology::{Options, load, read};
use std::io::Read;

#[track_caller]
fn assert_refused(name: &str, source: impl Read, cause: &str) {
    let options = Options { weights_matter: true, ..Options::default() };
    match read(source, name, &options) {
        Ok(loaded) => panic!("read {}, not refused for {cause}", crate::outline(&loaded)),
        Err(error) => {
            assert!(error.0.contains(cause) && !error.0.contains('\n'), "{cause}: {error}")
        }
    }
}

#[test]
fn other_formats_are_named_whatever_the_file_is_called() {
    for (text, format) in [
        ("% a ring\n4 4\n2 4\n1 3\n2 4\n1 3\n", "METIS"),
        ("4 2\n2\n1 3\n2\n\n", "METIS"),
        ("2 1 001\n2 7\n1 7\n", "METIS"),
        ("3 2 11 2\n5 5 2 7\n5 5 1 7 3 8\n5 5 2 8\n", "METIS"),
        ("% by hand\n*VERTICES 2\n*Edges\n1 2\n", "Pajek"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n", "Matrix Market"),
        ("SECTION Graph\nNodes 2\nEdges 1\n", "SteinLib"),
        ("<?xml version='1.0'?><gexf/>", "GEXF"),
        ("0 1 1\n1 0 1\n1 1 0\n", "adjacency matrix"),
        ("1: 2 3\n2: 1 3\n3: 1 2\n", "adjacency list"),
        ("1 Pau\n2 Agen\n#\n1 2\n", "Trivial Graph"),
        ("ras pp raf\nraf pp mek\n", "SIF"),
        ("ras\tbinds\traf\nraf\tactivates\tmek\n", "SIF"),
        ("Topology: ( 2 Nodes, 1 Edges )\nModel (2 - RTBarabasi): 2\n", "BRITE"),
        ("p cnf 2 1\n1 2 0\n", "formula"),
        ("PK\x03\x04", "zip"),
        ("```\na b\n```\n", "Markdown"),
    ] {
        assert_refused("a.txt", text.as_bytes(), format);
        assert_refused("a.txt.gz", &gzipped(text.replace('\n', "\r\n").as_bytes())[..], format);
    }
}

#[test]
fn a_broken_file_gets_its_line_and_the_cause() {
    for (text, cause) in [
        (" \n", "empty"),
        ("source,target\n", "no node"),
        ("1 2 5\r\n2 3 5\r\n3 4\r\n", "line 3: this row has 2 fields"),
        ("1 2\n2 3\n3", "line 3: a link needs two ends"),
        ("a b\nLe Puy b\n", "line 2: this row has 3 fields"),
        ("Le Puy b\na b\n", "line 1: expected a weight"),
        ("1 2 3 4 5\n", "adjacency list"),
        ("1 -> 2\n2 -> 3\n", "line 1: a link is two names with no dash"),
        ("(1, 2)\n(2, 3)\n", "line 1: a link is two names with no brackets"),
        ("e 1 2\ne 2 3\n", "is missing"),
        ("town,lat,lon\nPau,43.3,-0.4\n", "line 1: cannot tell which columns"),
        ("id,x,y\na,1,2\n", "line 1: cannot tell which columns"),
        ("source,target\na,b\n\"c,d\ne,f\n", "line 3: this quote is never closed"),
        ("source,target,weight\na,b,1\nTotal,,1\n", "line 3: a link needs two ends"),
        ("source,target,weight\na,b,1\nb,c,\n", "line 3: this link has no \"weight\""),
        ("source,target,weight\na,b,NaN\n", "line 2: \"weight\" is \"NaN\""),
        ("source;target;weight\na;b;1,250\n", "line 2: \"weight\" is \"1,250\""),
        (
            "source;target;weight\na;b;2.500\nb;c;0,5\nc;d;1.5\n",
            "line 2: \"weight\" is \"2.500\", where",
        ),
        ("source;target;weight\na;b;950\nb;c;2.500\n", "line 3: \"weight\" is \"2.500\", where"),
        ("3 2\n1 2 8\n2 3 9\n", "line 1: this line counts the nodes and links"),
        ("4 3\n1 2\n2 3\n3 4\n", "line 1: this may be a link, or count"),
        ("7,8,x,y\n8,9,1\n9,6,2\n", "line 2: this row has 3 fields"),
        (r#"[{"source": 1, "target": 2, "weight": NaN}]"#, "\"weight\" is \"NaN\""),
        ("a b\n\u{feff}b c\n", "line 2: a byte-order mark"),
        ("a b\nb c\0\n", "line 2: a NUL"),
        ("graph [ node [ id 1 ]\nnode [ id 1 ] ]", "line 2: a second node has the id"),
        ("graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]", "line 2: no node has the id \"2\""),
        ("graph [ node [ id 1 ] ]\ngraph [ ]", "line 2: a second graph"),
        ("graph { a }\ngraph { b }", "line 2: more follows"),
        ("graph {\n\u{a0} a }", "line 2: a no-break space"),
        ("graph {\n2a -- b }", "line 2: \"2a\" is no number"),
        ("<graphml><graph>\n<hyperedge/></graph></graphml>", "line 2: a <hyperedge>"),
        ("<graphml><graph>\n</node></graph></graphml>", "line 2: the XML is broken"),
        ("{\"nodes\": [{\"id\": 1},\n{\"id\": \"1\"}], \"links\": []}", "line 2: a second node"),
        (
            "{\"nodes\": [{}],\n\"links\": [{\"source\": 0, \"target\": 1}]}",
            "line 2: no single node",
        ),
        ("p edge 2 1\ne 1 3\n", "line 2: \"3\" is no node from 1 to 2"),
        ("p edge 3 3\ne 1 2\ne 2 3\n", "line 3: the p line promises 3 links"),
    ] {
        assert_refused("a", text.as_bytes(), cause);
    }
}

#[test]
fn a_file_with_a_closing_mark_is_refused_wherever_it_is_cut() {
    for (name, text) in &SAME[3..] {
        for length in 1..text.trim_end().len() {
            assert_refused(name, &text.as_bytes()[..length], name);
        }
    }
    let packed = gzipped(SAME[0].1.as_bytes());
    (2..packed.len()).for_each(|length| assert_refused("a", &packed[..length], "cut off"));
}

#[test]
fn a_gzip_without_end_is_refused() {
    struct Endless<I>(I);
    impl<I: Iterator<Item = u8>> Read for Endless<I> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            Ok(buffer.iter_mut().zip(&mut self.0).map(|(place, byte)| *place = byte).count())
        }
    }
    let member = gzipped("1 2\n".repeat(1 << 18).as_bytes());
    assert_refused("a.gz", Endless(member.into_iter().cycle()), "expands more than 100 times");
    assert_refused("one word", std::io::repeat(b'a'), "a line is longer than 64 MiB");
    assert_refused("noise", Endless((1..=255).cycle()), "binary");
    assert_refused("zeros", std::io::repeat(0), "binary");
}

#[test]
fn sizes_and_nesting_have_limits() {
    let many = |prefix: &str| String::from_iter((0..1500).map(|node| format!("{prefix}{node} ")));
    for (text, cause) in [
        ("p edge 1000000000000 1\ne 1 2\n".into(), "claims 1000000000000 nodes"),
        ("a b ".repeat(20_000), "more than 20000 fields"),
        (format!("graph [ {}", "a [ ".repeat(100_000)), "nested more than 100"),
        (format!("graph {}", "{".repeat(100_000)), "nested more than 100"),
        (format!("<graphml>{}", "<a>".repeat(100_000)), "nested more than 100"),
        (format!("{{\"a\": {}", "[".repeat(100_000)), "cut off"),
        (format!("graph {{ {{{}}} -- {{{}}} }}", many("a"), many("b")), "too many links"),
    ] {
        assert_refused("a", text.as_bytes(), cause);
    }
}

#[test]
fn a_missing_file_is_no_unknown_generator() {
    let error = load("nowhere/net.gml", &Options::default()).unwrap_err();
    assert!(error.0.starts_with("cannot open \"nowhere/net.gml\""), "{error}");
}
