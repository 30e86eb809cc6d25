//! Catching the panics of an algorithm's code, which are reported as violations.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs an algorithm's code, and returns the text of its panic if there is one.
#[inline(always)]
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let outer = set_guarded(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    set_guarded(outer);
    result.map_err(panic_text)
}

#[inline]
fn set_guarded(is_guarded: bool) -> bool {
    GUARDED.replace(is_guarded)
}

#[cold]
fn panic_text(payload: Box<dyn std::any::Any + Send>) -> String {
    let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
    literal.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_default()
}

/// Keeps [`guarded`] panics off standard error: they are reported as violations, and the checker
/// provokes some that no real run reaches.
pub(crate) fn silence_guarded_panics() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !GUARDED.get() {
                usual(info);
            }
        }));
    });
}
