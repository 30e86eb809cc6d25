//! Which link attribute is the weight, and whether it can be trusted.

use super::{fault_at, number, quoted};
use crate::Options;
use jeton_core::{Error, Result};

/// Attributes remembered for a message.
const MAX_LISTED: usize = 24;
/// Numbers that name a link, and so are no rival to a missing `weight`.
const IDENTIFIERS: [&str; 4] = ["id", "key", "index", ""];

/// What a link's attributes have said of its weight so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Weight {
    pub value: Option<f64>,
    /// The attribute had the wanted letter case, so one in another case does not replace it.
    exact: bool,
}

impl Weight {
    /// The weight of a link that has `value` where this one has its own.
    #[inline]
    pub fn with(self, value: u32) -> Self {
        Self { value: self.value.map(|_| value.into()), ..self }
    }
}

pub(super) struct Weighing<'a> {
    wanted: &'a str,
    chosen_by_user: bool,
    /// Some link has a value for the wanted attribute.
    found: bool,
    /// The other attributes, and whether all their values are numbers.
    others: Vec<(String, bool)>,
    first_unreadable: Option<(usize, String)>,
    pub first_missing: Option<usize>,
}

impl<'a> Weighing<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            wanted: options.weight.as_deref().unwrap_or("weight"),
            chosen_by_user: options.weight.is_some(),
            found: false,
            others: Vec::new(),
            first_unreadable: None,
            first_missing: None,
        }
    }

    #[inline]
    pub fn attribute(&mut self, weight: &mut Weight, name: &str, value: &str, offset: usize) {
        let exact = name == self.wanted;
        if value.is_empty() {
            weight.value = weight.value.filter(|_| !exact);
        } else if !exact && !self.wants(name) {
            self.remember(name, value);
        } else if exact || !weight.exact {
            self.found = true;
            *weight = Weight { value: number(value), exact };
            if weight.value.is_none() {
                let cause = "which is not a finite number such as 2.5";
                self.refuse(offset, format!("{}, {cause}", quoted(value)));
            }
        }
    }

    pub fn wants(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case(self.wanted)
    }

    /// The weight at `offset` cannot be used. `what` gives its value, and why.
    pub fn refuse(&mut self, offset: usize, what: String) {
        self.first_unreadable.get_or_insert((offset, what));
    }

    fn remember(&mut self, name: &str, value: &str) {
        let has_room = self.others.len() < MAX_LISTED;
        match self.others.iter_mut().find(|(other, _)| other == name) {
            Some((_, numeric)) => *numeric = *numeric && number(value).is_some(),
            None if has_room => self.others.push((name.to_owned(), number(value).is_some())),
            None => {}
        }
    }

    /// Whether every link has a weight (true) or the file plainly has none (false).
    pub fn verdict(&self, text: &str) -> Result<bool> {
        let wanted = quoted(self.wanted);
        if let Some((offset, value)) = &self.first_unreadable {
            return Err(fault_at(text, *offset, format!("{wanted} is {value}")));
        }
        if self.found {
            let cause = format!("this link has no {wanted}, though others have");
            return self
                .first_missing
                .map_or(Ok(true), |offset| Err(fault_at(text, offset, cause)));
        }
        let is_rival = |(name, numeric): &&(String, bool)| {
            *numeric && !IDENTIFIERS.iter().any(|id| id.eq_ignore_ascii_case(name))
        };
        let listed = self.others.iter().filter(|other| self.chosen_by_user || is_rival(other));
        let listed = listed.map(|(name, _)| quoted(name)).collect::<Vec<_>>().join(", ");
        let advice = match (self.chosen_by_user, listed.is_empty()) {
            (false, true) => return Ok(false),
            (false, false) => format!("choose one of {listed} with --weight"),
            (true, true) => "the links have no attributes".to_owned(),
            (true, false) => format!("the links have {listed}"),
        };
        Err(Error(format!("no link has the attribute {wanted}; {advice}")))
    }
}
