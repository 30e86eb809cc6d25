//! Ctrl-C and the other signals that end a command.

use anyhow::{Context, Result};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The signals on which a command winds up by itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Signals {
    CtrlC,
    /// Also SIGTERM, and the loss of the terminal.
    All,
}

/// What is to be done when a signal comes.
pub struct Handler {
    /// Temporary files, which are deleted before the process ends.
    pub drafts: Vec<PathBuf>,
    /// Temporary folders, likewise.
    pub folders: Vec<PathBuf>,
    wind_up: Option<(Signals, Box<dyn FnOnce() + Send>)>,
    is_listening: bool,
}

static HANDLER: Mutex<Handler> = Mutex::new(Handler {
    drafts: Vec::new(),
    folders: Vec::new(),
    wind_up: None,
    is_listening: false,
});

/// The handler, listening from now on. No signal ends the process while this is held.
pub fn handler() -> Result<MutexGuard<'static, Handler>> {
    let mut handler = HANDLER.lock().unwrap_or_else(PoisonError::into_inner);
    if !handler.is_listening {
        system::listen().context("cannot listen for signals")?;
        handler.is_listening = true;
    }
    Ok(handler)
}

/// Calls `stop` at the first of `signals`. The second ends the process, whatever it is doing.
pub fn wind_up_on(signals: Signals, stop: impl FnOnce() + Send + 'static) -> Result<()> {
    handler()?.wind_up = Some((signals, Box::new(stop)));
    #[cfg(unix)]
    system::insist_on_ctrl_c()?;
    Ok(())
}

/// Undoes an ignored SIGCHLD, which is inherited, and under which no child's exit code is kept.
#[cfg(unix)]
pub fn keep_exit_codes() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

fn handle(is_ctrl_c: bool, die: impl FnOnce()) {
    let mut handler = HANDLER.lock().unwrap_or_else(PoisonError::into_inner);
    match handler.wind_up.take_if(|(signals, _)| is_ctrl_c || *signals == Signals::All) {
        Some((_, stop)) => stop(),
        None => {
            handler.drafts.iter().for_each(|draft| drop(std::fs::remove_file(draft)));
            for folder in &handler.folders {
                // A child process that is still alive may add a file meanwhile.
                (0..10).any(|_| std::fs::remove_dir_all(folder).is_ok());
            }
            die();
        }
    }
}

#[cfg(unix)]
mod system {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::{Handle, Signals};
    use signal_hook::low_level::emulate_default_handler;
    use std::{io::Result, sync::OnceLock};

    static LISTENER: OnceLock<Handle> = OnceLock::new();

    pub fn listen() -> Result<()> {
        let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ];
        let mut signals = Signals::new(wanted.into_iter().filter(|&signal| !is_ignored(signal)))?;
        LISTENER.get_or_init(|| signals.handle());
        let listen = move || {
            // With SIGXFSZ caught, a file that outgrows `ulimit -f` is only a write that fails.
            for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
                super::handle(signal == SIGINT, || drop(emulate_default_handler(signal)));
            }
        };
        std::thread::Builder::new().spawn(listen).map(drop)
    }

    /// A script's background jobs ignore SIGINT, but `kill -INT` should still get their result.
    pub fn insist_on_ctrl_c() -> Result<()> {
        LISTENER.get().map_or(Ok(()), |listener| listener.add_signal(SIGINT))
    }

    /// Whether whoever started this process wants `signal` ignored, as nohup(1) does.
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: with no new action, sigaction(2) only fills in the current one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        }
    }
}

#[cfg(not(unix))]
mod system {
    pub fn listen() -> Result<(), ctrlc::Error> {
        const KILLED_BY_CTRL_C: i32 = 130;
        ctrlc::set_handler(|| super::handle(true, || std::process::exit(KILLED_BY_CTRL_C)))
    }
}
