//! The library and the studio's server. The page itself is tested in a browser, from `web/test`.

mod exports;
mod pages;
mod server;

use jeton_core::Result;
use jeton_view::Recording;
use jeton_workbench::Workbench;

/// The trace of the run that `words` describe.
fn trace(words: &str) -> String {
    let (workbench, mut trace) = (Workbench::new(), Vec::new());
    let run = workbench.prepare(&words.parse().unwrap()).unwrap();
    workbench.run_prepared(&run, Some(&mut trace), &mut |_| {}).unwrap();
    String::from_utf8(trace).unwrap()
}

fn read(trace: &str, window: &str) -> Result<Recording> {
    Recording::read(&Workbench::new(), trace.as_bytes(), window.parse()?)
}
