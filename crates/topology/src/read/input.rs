//! A file's bytes, unpacked and within limits.

use crate::ensure_fits;
use jeton_core::{Error, Result, refuse};
use std::io::{self, Read};

/// Ten million links take under 1 GiB in the wordiest format.
const MAX_BYTES: usize = 4 << 30;
/// Real network files shrink 3 to 40 times; deflate can reach 1,000.
const MAX_EXPANSION: usize = 100;
/// A gzip may expand to this size at any ratio.
const FREE_BYTES: usize = 16 << 20;
/// Only JSON and XML are written without line ends, and no row of a table is nearly this long.
const MAX_LINE_BYTES: usize = 64 << 20;
const GZIP: &[u8] = b"\x1f\x8b";
const CONTAINERS: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"),
    (b"BZh91AY", "compressed with bzip2; unpack it first"),
    (b"\xfd7zXZ", "compressed with xz; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
    (GZIP, "gzipped twice; unpack it first"),
];

pub(super) fn unpacked(mut source: impl Read) -> Result<Vec<u8>> {
    let mut magic = Vec::new();
    source.by_ref().take(2).read_to_end(&mut magic).map_err(unreadable)?;
    // What is left of this limit tells how much of the file has been read.
    let source = magic.chain(source).take(u64::MAX);
    if magic != GZIP {
        return bytes(source, io::Take::limit, unreadable);
    }
    let broken = |error| Error(format!("the gzip data is broken or cut off: {error}"));
    bytes(flate2::read::MultiGzDecoder::new(source), |gzip| gzip.get_ref().limit(), broken)
}

fn unreadable(error: io::Error) -> Error {
    Error(format!("cannot read it: {error}"))
}

/// Reads in growing steps, and checks the limits between them.
fn bytes<R: Read>(
    mut source: R,
    limit_left: fn(&R) -> u64,
    broken: fn(io::Error) -> Error,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let step = (bytes.len() / 2).max(64 << 10);
        let count = source.by_ref().take(step as u64).read_to_end(&mut bytes).map_err(broken)?;
        if let Some((_, what)) = CONTAINERS.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            refuse!("the file is {what}");
        }
        if bytes.len() == count && is_binary(&bytes) {
            refuse!("the file is binary, or an archive; Jeton reads text, plain or gzipped");
        }
        let last = bytes.len().checked_sub(MAX_LINE_BYTES).map(|start| &bytes[start..]);
        if last.is_some_and(|last| !last.contains(&b'\n') && !last.contains(&b'\r'))
            && !bytes[..8].iter().any(|byte| b"{[<".contains(byte))
        {
            refuse!("a line is longer than {} MiB", MAX_LINE_BYTES >> 20);
        }
        let consumed = (u64::MAX - limit_left(&source)) as usize;
        if bytes.len() > FREE_BYTES.max(MAX_EXPANSION * consumed) {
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

/// Text has few control characters, if we leave out the zeros that UTF-16 puts between letters.
fn is_binary(start: &[u8]) -> bool {
    const SEEN: usize = 4096;
    let is_control = |byte: &&u8| (1..8).contains(*byte);
    let is_utf_16 = start.first() >= Some(&0xfe);
    start.windows(4).any(|four| four == [0; 4])
        || (!is_utf_16 && start.iter().take(SEEN).filter(is_control).count() > SEEN / 64)
}
