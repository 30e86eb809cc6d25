//! Splits text into rows of fields. Quoting follows RFC 4180, but spaces around a field are
//! dropped, a quote that never closes is an error, and fields may also be separated by spaces.

use crate::read::fault_at;
use jeton_core::Result;
use std::borrow::Cow;

pub(in crate::read) type Row<'a> = Vec<Cow<'a, str>>;

/// Two ends and perhaps a value.
pub(in crate::read) type Numbers = [u32; 3];

/// Looking up many nodes in a row lets their cache misses overlap.
const BATCH: usize = 1024;

/// More than a spreadsheet has columns.
const MAX_FIELDS: usize = 20_000;

/// As a separator, this stands for any run of spaces and tabs.
pub(super) const BLANKS: u8 = b' ';

#[derive(Clone)]
pub(in crate::read) struct Rows<'a> {
    text: &'a str,
    offset: usize,
    separator: u8,
    has_quotes: bool,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, offset: usize, separator: u8) -> Self {
        Self { text, offset, separator, has_quotes: true }
    }

    /// Rows of plain words.
    pub fn unquoted(text: &'a str) -> Self {
        Self { has_quotes: false, ..Self::new(text, 0, BLANKS) }
    }

    /// Fills `row` with the next one that is neither empty nor a comment, and tells where it starts.
    #[inline]
    pub fn next(&mut self, row: &mut Row<'a>) -> Result<Option<usize>> {
        row.clear();
        loop {
            self.skip_blanks();
            let start = self.offset;
            match self.peek() {
                None => return Ok(None),
                Some(b'\n' | b'\r') => self.offset += 1,
                Some(b'#' | b'%') if self.is_comment() => _ = self.take_until(ends_line),
                Some(_) if self.separator == BLANKS => self.words(row)?,
                Some(_) => self.cells(row)?,
            }
            if row.len() > MAX_FIELDS {
                let cause =
                    format!("a row has more than {MAX_FIELDS} fields; each must be one link");
                return Err(fault_at(self.text, start, cause));
            } else if !row.is_empty() {
                return Ok(Some(start));
            }
        }
    }

    /// Takes the rows that are `prefix` and then `width` plain whole numbers with one separator
    /// between them, up to the first that is not, or that `fits` declines. Nearly every row of a
    /// large file is such a row, and needs none of the care of [`Self::next`]. False if there is none.
    pub fn numbers(
        &mut self,
        prefix: &[u8],
        width: usize,
        fits: impl Fn(u32) -> bool,
        batch: &mut Vec<Numbers>,
    ) -> bool {
        let bytes = self.text.as_bytes();
        let row_at = |mut at: usize| {
            let mut numbers = Numbers::default();
            at += prefix
                .iter()
                .enumerate()
                .all(|(i, byte)| bytes.get(at + i) == Some(byte))
                .then_some(prefix.len())?;
            for (column, number) in numbers.iter_mut().enumerate().take(width) {
                let (length, next);
                (*number, length, next) = leading_number(&bytes[at..])?;
                let is_separator =
                    next == self.separator || (self.separator, next) == (BLANKS, b'\t');
                at += length + 1;
                (if column + 1 < width { is_separator } else { ends_line(next) }).then_some(())?;
            }
            at += usize::from(bytes.get(at) == Some(&b'\n'));
            (fits(numbers[0]) && fits(numbers[1])).then_some((numbers, at))
        };
        batch.clear();
        let mut at = self.offset;
        at += bytes[at..].iter().take_while(|&&byte| ends_line(byte)).count();
        while batch.len() < BATCH
            && let Some((numbers, next)) = row_at(at)
        {
            batch.push(numbers);
            at = next;
        }
        self.offset = at;
        !batch.is_empty()
    }

    /// No spreadsheet quotes a name such as `#rust`, so where cells have a separator, a comment
    /// has none or starts with a space.
    fn is_comment(&self) -> bool {
        let line = self.clone().take_until(ends_line);
        let is_spaced = line.trim_start_matches(['#', '%']).starts_with(' ');
        self.separator == BLANKS || is_spaced || !line.as_bytes().contains(&self.separator)
    }

    #[inline]
    fn words(&mut self, row: &mut Row<'a>) -> Result<()> {
        loop {
            match self.peek() {
                None | Some(b'\n' | b'\r') => return Ok(()),
                _ if row.len() > MAX_FIELDS => return Ok(()),
                Some(b'#') if row.len() >= 2 => _ = self.take_until(ends_line),
                // The attributes that networkx writes after the two ends.
                Some(b'{') if row.len() == 2 => row.push(self.take_until(ends_line).trim().into()),
                Some(b'"') if self.has_quotes => row.push(self.quoted()?),
                Some(_) => row.push(self.take_until(|byte| byte <= b' ' && ends_word(byte)).into()),
            }
            self.skip_blanks();
        }
    }

    fn cells(&mut self, row: &mut Row<'a>) -> Result<()> {
        let separator = self.separator;
        loop {
            self.skip_blanks();
            row.push(match self.peek() {
                Some(b'"') => self.quoted()?,
                // The attributes that networkx writes after the two ends, with commas and no quotes.
                Some(b'{') if row.len() == 2 && self.text[self.offset..].starts_with("{'") => {
                    self.take_until(ends_line).trim().into()
                }
                _ => self.take_until(|byte| byte == separator || ends_line(byte)).trim().into(),
            });
            self.skip_blanks();
            if row.len() > MAX_FIELDS {
                return Ok(());
            } else if self.peek() != Some(separator) {
                break;
            }
            self.offset += 1;
        }
        if row.iter().all(|cell| cell.is_empty()) {
            row.clear();
        }
        Ok(())
    }

    fn quoted(&mut self) -> Result<Cow<'a, str>> {
        let (start, mut content) = (self.offset, Cow::Borrowed(""));
        loop {
            self.offset += 1;
            content += self.take_until(|byte| byte == b'"');
            if self.peek().is_none() {
                return Err(fault_at(self.text, start, "this quote is never closed"));
            }
            self.offset += 1;
            match self.peek() {
                Some(b'"') => content += "\"",
                _ => break,
            }
        }
        let mut after = self.clone();
        if self.separator != BLANKS {
            after.skip_blanks();
        }
        match after.peek().is_none_or(|byte| byte == self.separator || ends_word(byte)) {
            true => Ok(content),
            false => Err(fault_at(
                self.text,
                start,
                "text follows a closing quote; double a quote that is part of a name",
            )),
        }
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    #[inline]
    fn skip_blanks(&mut self) {
        while self
            .peek()
            .is_some_and(|byte| byte == b' ' || (byte == b'\t' && self.separator != b'\t'))
        {
            self.offset += 1;
        }
    }

    #[inline]
    fn take_until(&mut self, stops: impl Fn(u8) -> bool) -> &'a str {
        let start = self.offset;
        let rest = &self.text.as_bytes()[start..];
        self.offset += rest.iter().position(|&byte| stops(byte)).unwrap_or(rest.len());
        &self.text[start..self.offset]
    }
}

#[inline]
fn ends_line(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

#[inline]
fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// A number of up to eight digits with no leading zero: its value, its length and the next byte.
/// All eight bytes are handled as one word, since a loop would mispredict the length.
#[inline]
fn leading_number(bytes: &[u8]) -> Option<(u32, usize, u8)> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let bytes: &[u8; 9] = bytes.first_chunk()?;
    let digits = u64::from_le_bytes(*bytes.first_chunk()?) ^ (EACH_BYTE * u64::from(b'0'));
    let above_nine = (digits | digits.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
    let length = above_nine.trailing_zeros() as usize / 8;
    if length == 0 || (bytes[0] == b'0' && length > 1) {
        return None;
    }
    let digits = digits << (64 - 8 * length);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours as u32) * 10_000 + (fours >> 32) as u32, length, bytes[length]))
}
