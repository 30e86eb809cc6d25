//! Any bytes are read or refused in one line, and what is read survives every writer.

#![no_main]

use jeton_topology::{Export, Format, Options, read};
use std::sync::LazyLock;

static NAME: LazyLock<String> =
    LazyLock::new(|| std::env::var("FILE_NAME").expect("FILE_NAME picks the format"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = Options { largest_component: bytes.len() % 5 == 0, ..Options::default() };
    let loaded = match read(bytes, &NAME, &options) {
        Ok(loaded) if loaded.network.nodes() < 200 => loaded,
        Ok(_) => return,
        Err(error) => return assert!(!error.0.contains(['\n', '\r']), "{error}"),
    };
    let format = [Format::Dot, Format::GraphMl, Format::Json, Format::EdgeList][bytes.len() % 4];
    let mut written = Vec::new();
    if Export::from(&loaded).write(format, &mut written).is_ok() {
        let again = read(&written[..], "written", &Options::default()).unwrap().network;
        assert_eq!(again.nodes(), loaded.network.nodes());
        assert_eq!(again.links(), loaded.network.links());
        assert_eq!(again.minimum_tree_weight(), loaded.network.minimum_tree_weight());
    }
});
