//! From bytes, perhaps gzipped, to text.

use crate::ensure_fits;
use jeton_core::{Error, Result, refuse};
use std::cell::Cell;
use std::io::{self, Read};

/// Ten million links take under 1 GiB in the wordiest format.
const MAX_BYTES: usize = 4 << 30;
/// Real network files shrink 3 to 40 times; deflate can reach 1,000.
const MAX_EXPANSION: usize = 100;
/// A gzip may expand to this size at any ratio.
const FREE_BYTES: usize = 16 << 20;
const GZIP: &[u8] = b"\x1f\x8b";
const CONTAINERS: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"),
    (b"BZh91AY", "compressed with bzip2; unpack it first"),
    (b"\xfd7zXZ", "compressed with xz; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
    (GZIP, "gzipped twice; unpack it first"),
];

pub(super) fn text(mut source: impl Read) -> Result<String> {
    let mut magic = Vec::new();
    source.by_ref().take(2).read_to_end(&mut magic).map_err(unreadable)?;
    let consumed = Cell::new(0);
    let source = Counted { source: magic.chain(source), consumed: &consumed };
    let bytes = match magic == GZIP {
        true => bytes(flate2::read::MultiGzDecoder::new(source), &consumed, |error| {
            Error(format!("the gzip data is broken or cut off: {error}"))
        }),
        false => bytes(source, &consumed, unreadable),
    };
    let mut text = String::from_utf8(bytes?).or_else(|not_utf8| {
        // This honours a byte-order mark, and without one gives each byte its own letter.
        match encoding_rs::WINDOWS_1252.decode(not_utf8.as_bytes()) {
            (_, marked, true) => refuse!("the text is not the {} that it claims", marked.name()),
            (text, ..) => Ok::<_, Error>(text.into_owned()),
        }
    })?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    match text.find('\0') {
        Some(offset) => Err(super::fault_at(&text, offset, "a NUL byte, which no text holds")),
        None => Ok(text),
    }
}

fn unreadable(error: io::Error) -> Error {
    Error(format!("cannot read it: {error}"))
}

/// Reads in growing steps, and checks the limits between them.
fn bytes(
    mut source: impl Read,
    consumed: &Cell<usize>,
    broken: fn(io::Error) -> Error,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let step = (bytes.len() / 2).max(64 << 10);
        let count = source.by_ref().take(step as u64).read_to_end(&mut bytes).map_err(broken)?;
        if let Some((_, what)) = CONTAINERS.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            refuse!("the file is {what}");
        }
        if bytes.len() == count && bytes.windows(4).any(|four| four == [0; 4]) {
            refuse!("the file is binary, or an archive; Jeton reads text, plain or gzipped");
        }
        if bytes.len() > FREE_BYTES.max(MAX_EXPANSION * consumed.get()) {
            refuse!("the gzip data expands more than {MAX_EXPANSION} times; unpack it first");
        }
        if bytes.len() > MAX_BYTES {
            refuse!("the file holds more than {} GiB of text", MAX_BYTES >> 30);
        }
        if count < step {
            return Ok(bytes);
        }
        // The network made from a terse edge list takes about four times the room of its text.
        ensure_fits("reading on", 4 * bytes.len() as u128)?;
    }
}

struct Counted<'a, R> {
    source: R,
    consumed: &'a Cell<usize>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer).inspect(|count| self.consumed.update(|sum| sum + count))
    }
}
