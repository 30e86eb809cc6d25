//! Users' text: from the bytes of any input file, and to a terminal.

use crate::{Error, Result, refuse};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

/// The bytes that the detector sees. It is far slower than decoding.
const SAMPLE_BYTES: usize = 64 << 10;

fn detect(bytes: &[u8]) -> &'static Encoding {
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // A stream's sample may end within a letter.
    detector.feed(&bytes[..end], end == bytes.len() && end != SAMPLE_BYTES);
    // A few names are little to go on. This domain makes Latin-1 the answer in case of doubt.
    detector.guess(Some(b"fr"), Utf8Detection::Allow)
}

/// The text in `bytes`, with the name of its encoding if that is a guess among code pages. The
/// code page that a file has `declared` takes the place of such a guess.
pub fn decode<'a>(
    bytes: &'a [u8],
    declared: Option<&str>,
) -> Result<(Cow<'a, str>, Option<&'static str>)> {
    let is_code_page = |encoding: &'static Encoding| encoding.output_encoding() != UTF_8;
    let detected = detect(bytes);
    let declared = declared.and_then(|label| Encoding::for_label(label.as_bytes()));
    let declared = declared.filter(|&declared| is_code_page(declared) && is_code_page(detected));
    match declared.unwrap_or(detected).decode(bytes) {
        (_, used, true) => refuse!("the text is not {} throughout; save it as UTF-8", used.name()),
        (text, used, false) => {
            Ok((text, (is_code_page(used) && declared.is_none()).then(|| used.name())))
        }
    }
}

/// The text of a file of settings, such as an exercise or a cluster file, if it `opened`.
pub fn read(opened: io::Result<impl Read>) -> Result<String> {
    const MOST_BYTES: usize = 16 << 20;
    let mut bytes = Vec::new();
    let source = opened.map_err(unreadable)?;
    source.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MOST_BYTES {
        refuse!("the file is larger than {} MiB", MOST_BYTES >> 20);
    }
    Ok(decode(&bytes, None)?.0.into_owned())
}

fn unreadable(cause: io::Error) -> Error {
    Error(cause.to_string())
}

/// Reads a file that has a JSON object on each line, and holds one line at a time.
pub struct JsonLines<R> {
    input: BufReader<Decoder<R>>,
    line: String,
    number: u64,
    most_bytes: usize,
}

type Decoder<R> = DecodeReaderBytes<Chain<Cursor<Vec<u8>>, R>, Vec<u8>>;

impl<R: Read> JsonLines<R> {
    /// Stands before the first line of `source`. A line of `most_bytes` or more is refused.
    pub fn new(mut source: R, most_bytes: usize) -> Result<Self> {
        let mut sample = Vec::new();
        source.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut sample).map_err(unreadable)?;
        let decoder = DecodeReaderBytesBuilder::new()
            // UTF-8 passes through, so that a broken letter is refused and not replaced.
            .encoding(Some(detect(&sample)).filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .bom_override(true)
            .build(Cursor::new(sample).chain(source));
        let input = BufReader::with_capacity(SAMPLE_BYTES, decoder);
        Ok(Self { input, line: String::new(), number: 0, most_bytes })
    }

    /// Moves to the next line that is not blank, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.number += 1;
            let mut bytes = std::mem::take(&mut self.line).into_bytes();
            bytes.clear();
            while !bytes.ends_with(b"\n") {
                // Only an object may be long, so a binary file or a device is refused at once.
                if bytes.len() == SAMPLE_BYTES && (bytes.contains(&0) || !bytes.contains(&b'{')) {
                    refuse!("this is no JSON object, and the line does not end");
                } else if bytes.len() >= self.most_bytes {
                    refuse!("the line is longer than {} MiB", self.most_bytes >> 20);
                }
                bytes
                    .try_reserve(SAMPLE_BYTES)
                    .map_err(|_| Error("the line is too long".into()))?;
                let mut piece = self.input.by_ref().take(SAMPLE_BYTES as u64);
                if piece.read_until(b'\n', &mut bytes).map_err(unreadable)? == 0 {
                    break;
                }
            }
            self.line = String::from_utf8(bytes)
                .map_err(|_| Error("the text is not UTF-8 throughout; save it as UTF-8".into()))?;
            if self.line.is_empty() {
                self.number -= 1;
                return Ok(false);
            } else if !self.line().is_empty() {
                return Ok(true);
            }
        }
    }

    /// The current line, without the blanks around it.
    pub fn line(&self) -> &str {
        // U+FEFF, the space of no width, also starts each of the files that `cat` has joined.
        self.line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
    }

    /// Its number, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }
}

/// `text` with each character that could drive a terminal or reorder a line spelt as JSON spells
/// it, so JSON keeps its value. Line ends and tabs stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let sets_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match sets_direction || (c.is_control() && c != '\n' && c != '\t') {
            true => shown += &format!("\\u{:04x}", u32::from(c)),
            false => shown.push(c),
        }
    }
    shown
}
