//! Weights as spreadsheets write them where 4.5 is `4,5`, and 1200 may be `1.200`.

use crate::read::{digits, number, quoted};
use std::borrow::Cow;

/// `cell` with a decimal point for its comma, and without the points if those `group_thousands`.
/// But `1,250` alone could be a thousand times more, so it stays and is refused.
pub(super) fn with_point(cell: &str, group_thousands: bool) -> Cow<'_, str> {
    let plain = match cell.split_once(',') {
        _ if group_thousands => cell.replace('.', "").replace(',', "."),
        Some((whole, part)) if is_decimal_comma(whole, part) => format!("{whole}.{part}"),
        _ => return cell.into(),
    };
    if number(&plain).is_some() { plain.into() } else { cell.into() }
}

fn is_decimal_comma(whole: &str, part: &str) -> bool {
    part.len() != 3 || whole == "0"
}

/// What the weights of a table show of their points.
#[derive(Default)]
pub(super) struct Points {
    /// The first weight whose points may group thousands, after the offset of its row.
    doubtful: Option<(usize, String)>,
    has_decimal_comma: bool,
    has_decimal_point: bool,
    has_whole_number: bool,
}

impl Points {
    pub fn see(&mut self, weight: &str, offset: usize) {
        let comma = weight.split_once(',');
        self.has_decimal_comma |= comma.is_some_and(|(whole, part)| is_decimal_comma(whole, part));
        let whole = comma.map_or(weight, |(whole, _)| whole).trim_start_matches('-');
        let Some((first, groups)) = whole.split_once('.') else {
            self.has_whole_number |= digits(weight).is_some();
            return;
        };
        let is_group = |group: &str| group.len() == 3 && digits(group).is_some();
        if matches!(digits(first), Some(1..1000)) && groups.split('.').all(is_group) {
            self.doubtful.get_or_insert_with(|| (offset, quoted(weight)));
        } else {
            self.has_decimal_point = true;
        }
    }

    pub fn group_thousands(&self) -> bool {
        self.doubtful.is_some() && self.has_decimal_comma && !self.has_decimal_point
    }

    /// A weight that could be read either way. Semicolons separate the fields in the countries
    /// that group by points, and a column with three decimals would have them on every number.
    pub fn ambiguity(self, separator: u8) -> Option<(usize, String)> {
        let is_ambiguous = match (self.has_decimal_comma, self.has_decimal_point) {
            (false, false) => separator == b';' && self.has_whole_number,
            (comma, point) => comma && point,
        };
        let (offset, weight) = self.doubtful.filter(|_| is_ambiguous)?;
        Some((offset, format!("{weight}, where the point may group thousands; write 1200 or 1,2")))
    }
}
