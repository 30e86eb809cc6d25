//! Edge lists and CSV as people type and spreadsheets save them.

use crate::{assert_reads, loaded, outline};
use jeton_core::Rng;

#[test]
fn separators_titles_and_headers_change_nothing() {
    for text in [
        "Le Puy,Agen,2.5\nAgen,Pau,3\n",
        "Le Puy\tAgen\t2.5\nAgen\tPau\t3\n",
        "\"Le Puy\" Agen 2.5 # a remark\nAgen  Pau\t3\n",
        "sep=;\nsource;target;weight\nLe Puy;Agen;2,5\n;;\nAgen;Pau;3\n",
        "Roads, from north to south\n\nWeight , To , From ,\n2.5, \"Agen\", Le Puy,\n3,Pau,Agen,\n",
        "Exported by,me\nfrom|to|weight\nLe Puy|Agen|25e-1\nfrom|to|weight\nAgen|Pau|3\n",
        "town,other town,weight\nLe Puy,Agen,2.5\nAgen,Pau,3\n",
        "Le Puy,Agen,{'weight': 2.5, 'cap': inf}\nAgen,Pau,{'weight': 3}\n",
        "from;to;weight\nLe Puy;Agen;2.500\nAgen;Pau;3.000\n",
        "Roads\nLe Puy,Agen,2.5\nAgen,Pau,3\n",
        "# Roads\n# source target weight\n\"Le Puy\" Agen 2.5\nAgen Pau 3\n",
        "\"Le Puy\" Agen {'a': (1, '}'), 'weight': np.float64(2.5)}\nAgen Pau {'weight': 3}\n",
    ] {
        assert_reads("roads", text, "Agen-Le Puy:2.5 Agen-Pau:3");
    }
}

#[test]
fn a_link_is_never_taken_for_a_header_or_a_comment() {
    for (text, expected) in [
        ("u v\nv w\n", "u-v v-w"),
        ("hub spare\n1 2\n2 hub\n", "1-2 2-hub hub-spare"),
        ("source target 4\nsource a 1\n", "a-source:1 source-target:4"),
        ("a source\nsource target\n", "a-source source-target"),
        ("source,target\nsource,a\n", "a-source"),
        ("source,target\n# a remark, skipped\n#rust,#go\n", "#go-#rust"),
        ("# source target\nsource target\n", "source-target"),
        ("a#1 #b\n", "#b-a#1"),
        ("0,0 0,1\n0,1 1,1\n", "0,0-0,1 0,1-1,1"),
        ("c d\np q\n", "c-d p-q"),
        ("1 2\n2 3\n3 1\n", "1-2 1-3 2-3"),
        ("# source target\n3 2\n1 2\n1 3\n", "1-2 1-3 2-3"),
        ("graph node\n", "graph-node"),
    ] {
        assert_reads("a.txt", text, expected);
    }
}

#[test]
fn what_was_assumed_is_noted() {
    for (text, note) in [
        ("My small network\n1 2\n2 3\n", "for a title"),
        ("left right\n1 2\n2 3\n", "took line 1 for a header"),
        ("person,friend\nann,bob\nbob,cy\n", "if it is a header"),
        ("4 2\n1 2\n2 3\n", "if it counts the nodes and links"),
        ("Lyon Metz\nlyon Pau\n", "are two nodes"),
        ("\u{e9} a\ne\u{301} a\n", "are two nodes"),
        ("# Nodes: 9 Edges: 20\n1 2\n", "is it cut off?"),
    ] {
        assert!(loaded("a", text).notes.concat().contains(note), "{text}");
    }
}

#[test]
fn rows_of_plain_numbers_read_as_they_do_in_quotes() {
    let mut rng = Rng::new(0, "rows");
    let mut number = || match rng.below(12) {
        0 => format!("0{}", rng.below(9)),
        length => rng.below(10u64.pow(length as u32)).to_string(),
    };
    let rows: Vec<[String; 3]> = (0..3000).map(|_| [number(), number(), number()]).collect();
    for (separator, end) in [(" ", "\n"), ("\t", "\r\n"), (",", "\r")] {
        let text = |quote: &str| -> String {
            let line = |row: &[String; 3]| row.each_ref().map(|cell| [quote, cell, quote].concat());
            rows.iter().map(|row| line(row).join(separator) + end).collect()
        };
        assert_eq!(outline(&loaded("a", text(""))), outline(&loaded("a", text("\""))));
    }
}

#[test]
fn beside_a_decimal_comma_a_point_groups_thousands() {
    let text = "from;to;weight\na;b;2.500\nb;c;1.000.000,25\nc;d;7\n";
    assert_reads("a", text, "a-b:2500 b-c:1000000.25 c-d:7");
}
