//! Runs as people see them: one self-contained page, exports, and the studio's server.
//!
//! It knows no particular algorithm. The page is drawn from a trace alone, by the front end in
//! `web/`; the catalogue only adds first states, properties and bounds where it has the algorithm.
//!
//! ```
//! let workbench = jeton_workbench::Workbench::new();
//! let (run, mut trace) = (workbench.prepare(&"echo grid:4x3".parse()?)?, Vec::new());
//! workbench.run_prepared(&run, Some(&mut trace), &mut |_| {})?;
//! assert!(jeton_view::page(&workbench, &trace[..])?.starts_with("<!doctype html>"));
//! # Ok::<(), jeton_core::Error>(())
//! ```

mod body;
mod capture;
mod chart;
mod events;
mod export;
mod html;
mod opening;
mod recording;
#[cfg(feature = "studio")]
pub mod studio;
mod window;

pub use capture::Capture;
pub use recording::{FailedTest, Recording};
pub use window::Window;

/// The page for the whole of `trace`, whose algorithm need not be one of `workbench`'s.
pub fn page(
    workbench: &jeton_workbench::Workbench,
    trace: impl std::io::BufRead,
) -> jeton_core::Result<String> {
    Ok(Recording::read(workbench, trace, Window::ALL)?.page())
}
