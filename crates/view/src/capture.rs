//! Keeping a trace for a page while an engine writes it.

use crate::Recording;
use jeton_core::{Result, refuse};
use jeton_workbench::Workbench;
use std::io::{self, Write};

/// The header, the loop's mark and the end.
const OTHER_LINES: usize = 3;
const TOO_LARGE: &str = "the run is too large to draw whole; save it with --trace FILE, then pick \
                         a part, as in jeton view FILE --window 1..100000";

/// Somewhere to write a trace that is to become a page. It keeps no more than a page can hold.
pub struct Capture<W> {
    /// None once the trace has outgrown a page.
    kept: Option<Vec<u8>>,
    lines: usize,
    copy: Option<W>,
}

impl<W: Write> Capture<W> {
    /// One that also hands the whole trace to `copy`.
    pub fn new(copy: Option<W>) -> Self {
        Self { kept: Some(Vec::new()), lines: 0, copy }
    }

    /// The page of what was written.
    pub fn page(self, workbench: &Workbench) -> Result<String> {
        match self.kept {
            Some(trace) => crate::page(workbench, &trace[..]),
            None => refuse!("{TOO_LARGE}"),
        }
    }
}

#[inline(never)]
fn lines_in(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

impl<W: Write> Write for Capture<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(kept) = &mut self.kept {
            kept.extend_from_slice(bytes);
            self.lines += lines_in(bytes);
            if self.lines > Recording::MAX_STEPS + OTHER_LINES || kept.len() > Recording::MAX_BYTES
            {
                self.kept = None;
            }
        }
        self.copy.iter_mut().try_for_each(|copy| copy.write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.copy.as_mut().map_or(Ok(()), Write::flush)
    }
}
