//! Reading lines and numbers, and pointing at them in messages.

use jeton_core::Error;

/// The line, counted from 1, that holds this byte.
pub(super) fn line_of(text: &str, offset: usize) -> usize {
    let bytes = text.as_bytes();
    let ends_line = |&at: &usize| match bytes[at] {
        b'\r' => bytes.get(at + 1) != Some(&b'\n'),
        byte => byte == b'\n',
    };
    1 + (0..offset.min(text.trim_end().len())).filter(ends_line).count()
}

pub(super) fn fault_at(text: &str, offset: usize, cause: impl std::fmt::Display) -> Error {
    Error(format!("line {}: {cause}", line_of(text, offset)))
}

/// A piece of the file, fit for a one-line message.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The lines that hold something, trimmed, whichever way they end.
pub(super) fn filled_lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
}

/// The value of a string of at most 18 digits.
#[inline]
pub(super) fn digits(text: &str) -> Option<u64> {
    let add = |sum: u64, byte: u8| byte.is_ascii_digit().then(|| sum * 10 + u64::from(byte - b'0'));
    if (1..=18).contains(&text.len()) { text.bytes().try_fold(0, add) } else { None }
}

/// A finite number, with no sign on zero.
#[inline]
pub(super) fn number(text: &str) -> Option<f64> {
    let parsed = || text.trim().parse().ok().filter(|value: &f64| value.is_finite());
    digits(text).map(|whole| whole as f64).or_else(|| Some(parsed()? + 0.0))
}
