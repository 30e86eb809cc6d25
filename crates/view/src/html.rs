//! The HTML page: the front end's bundle, with a run's data embedded.

use serde::Serialize;
use serde_json::ser::Formatter;
use std::io::{self, Write};

const SCRIPT: &str = include_str!("../web/bundle/page.js");
const STYLE: &str = include_str!("../web/bundle/page.css");

/// The front end, opening on `data` under the name `key`. It can load nothing from elsewhere.
pub(crate) fn page(key: &str, data: &impl Serialize) -> String {
    let data = json(data);
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'">
<link rel="icon" href="data:,">
<title>Jeton</title>
<style>{STYLE}</style>
<div id="page"></div>
<noscript>This page needs JavaScript.</noscript>
<script id="data" type="application/json">{{"{key}":{data}}}</script>
<script>{SCRIPT}</script>
</html>
"#
    )
}

/// `value` as JSON that cannot end its `<script>`, and that JavaScript reads without rounding.
pub(crate) fn json(value: &impl Serialize) -> String {
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), ForScripts);
    value.serialize(&mut serializer).expect("the page's data has only text for keys");
    String::from_utf8(serializer.into_inner()).expect("JSON is UTF-8")
}

struct ForScripts;

/// Writes a whole number, as text if a double could not hold it.
fn exact<W: ?Sized + Write>(writer: &mut W, value: i128) -> io::Result<()> {
    let quote = if value.abs() >> f64::MANTISSA_DIGITS == 0 { "" } else { "\"" };
    write!(writer, "{quote}{value}{quote}")
}

impl Formatter for ForScripts {
    fn write_i64<W: ?Sized + Write>(&mut self, writer: &mut W, value: i64) -> io::Result<()> {
        exact(writer, value.into())
    }

    fn write_u64<W: ?Sized + Write>(&mut self, writer: &mut W, value: u64) -> io::Result<()> {
        exact(writer, value.into())
    }

    fn write_string_fragment<W>(&mut self, writer: &mut W, text: &str) -> io::Result<()>
    where
        W: ?Sized + Write,
    {
        writer.write_all(text.replace('<', "\\u003c").as_bytes())
    }
}
