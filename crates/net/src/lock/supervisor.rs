//! The process between `jeton lock` and its command, which kills the command if the lock is lost.
//!
//! It has a process group of its own and blocks every signal, so job control never stops it. In
//! case it is killed together with its parent, there are two more defences. A shell leads the
//! command's process group, and kills that group when the supervisor is gone. And the command
//! inherits the connection to the node and the [holders' file](super::holders), as flock(1)'s
//! command inherits its file, so nobody enters while one of its processes has them open.

use super::Client;
use super::descendants::Descendants;
use crate::Error;
use nix::libc;
use nix::sys::signal::{SigHandler, SigSet, Signal, kill, signal};
use nix::unistd::{Pid, dup, setpgid};
use serde::{Deserialize, Serialize};
use std::io::{self, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::thread::spawn;

/// The signals that are passed on to the command.
pub(super) const FORWARDED: [Signal; 4] =
    [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM];

/// What the supervisor tells its parent. All but `Stopped` are its last word.
#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    /// The command, whose process group is `group`, was suspended by `signal`.
    Stopped {
        group: i32,
        signal: i32,
    },
    /// With the exit code that a shell would give.
    Exited(u8),
    /// With the system's number for the error.
    NotStarted(i32),
    Lost(String),
}

enum Event {
    Command(ExitStatus),
    /// The parent passes on a signal. Its death counts as SIGKILL.
    Signal(Signal),
    Lost(Error),
}

/// Runs `command`. Each byte from `parent` is the number of a signal to pass on.
pub(super) fn supervise(client: Client, command: Command, parent: UnixStream) {
    let last = run(client, command, &parent)
        .unwrap_or_else(|cause| Report::Lost(unsupervised(cause).to_string()));
    tell(&parent, &last);
}

fn tell(parent: &UnixStream, report: &Report) {
    // A parent that has died needs no report.
    serde_json::to_writer(parent, report).ok();
}

fn run(mut client: Client, mut command: Command, parent: &UnixStream) -> io::Result<Report> {
    SigSet::all().thread_block()?;
    setpgid(Pid::from_raw(0), Pid::from_raw(0))?;
    // Under another name, it survives `killall -9 jeton` and clears up after it.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_name(c"lock-supervisor")?;
    let descendants = Descendants::adopt()?;
    let (mut socket, from_parent) = (client.socket().try_clone()?, parent.try_clone()?);
    let mut leader = group_leader(&socket)?;
    let group = leader.id() as i32;
    let holders = super::holders::join(&client.path);
    // The grant may be old. If the node still stands by it now, any later node waits for `holders`.
    if let Err(lost) = client.confirm() {
        descendants.kill();
        return Ok(Report::Lost(lost.to_string()));
    }
    let shared = [socket.as_fd()].into_iter().chain(holders.as_ref().map(AsFd::as_fd));
    let inherited = shared.filter(|_| client.is_inherited).map(dup);
    let inherited: Vec<OwnedFd> = inherited.collect::<nix::Result<_>>()?;
    let child = match command.process_group(group).spawn() {
        Ok(child) => Pid::from_raw(child.id() as i32),
        Err(cause) => {
            descendants.kill();
            return Ok(Report::NotStarted(cause.raw_os_error().unwrap_or(libc::EINVAL)));
        }
    };
    drop((inherited, command));
    leader.stdin.iter_mut().for_each(|input| drop(writeln!(input, "{child}")));

    let (sender, events) = channel();
    let [of_command, of_parent, of_node] = [sender.clone(), sender.clone(), sender];
    spawn(move || reap_until(child, &of_command));
    spawn(move || relay_signals(from_parent, &of_parent));
    spawn(move || of_node.send(Event::Lost(client.failure())));
    let (mut is_disturbed, mut lost) = (false, None);
    let code = loop {
        let to_send = match events.recv().expect("the command's end is the last event") {
            Event::Command(status) => {
                if let Some(signal) = status.stopped_signal() {
                    tell(parent, &Report::Stopped { group, signal });
                    continue;
                }
                is_disturbed |= status.signal().is_some();
                break status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8;
            }
            Event::Signal(kind) => kind,
            Event::Lost(cause) => {
                lost = Some(cause);
                Signal::SIGKILL
            }
        };
        is_disturbed = true;
        // This much works even where no process can be listed.
        if to_send == Signal::SIGKILL {
            kill(child, to_send).ok();
        }
        descendants.signal(to_send);
    };
    if is_disturbed {
        leader.stdin.take();
        descendants.kill();
    } else {
        // What the command left in the background goes on, without the lock.
        leader.kill().and_then(|()| leader.wait()).ok();
        holders.iter().for_each(|holders| drop(holders.unlock()));
        socket.write_all(b"unlock\n").ok();
    }
    Ok(lost.map_or(Report::Exited(code), |cause| Report::Lost(cause.to_string())))
}

/// Leads a new process group, and kills it when its standard input is closed. If it has read the
/// command's id, it also kills the group that a command such as timeout(1) starts for itself.
fn group_leader(socket: &UnixStream) -> io::Result<Child> {
    let mut shell = Command::new("/bin/sh");
    let script = "read command && { read end; kill -s KILL -- -$command; }; kill -s KILL 0";
    shell.args(["-c", script]).process_group(0);
    shell.stdin(Stdio::piped()).stdout(OwnedFd::from(socket.try_clone()?)).stderr(Stdio::null());
    let stops = [Signal::SIGTSTP, Signal::SIGTTIN, Signal::SIGTTOU];
    // SAFETY: between fork and exec this only calls signal(2), which is async-signal-safe.
    unsafe {
        shell.pre_exec(move || {
            let mut ignored = FORWARDED.into_iter().chain(stops);
            Ok(ignored.try_for_each(|kind| signal(kind, SigHandler::SigIgn).map(drop))?)
        })
    };
    shell.spawn()
}

/// Reports each change of `child` until it ends, and reaps adopted orphans meanwhile.
fn reap_until(child: Pid, events: &Sender<Event>) {
    loop {
        let mut raw = 0;
        // SAFETY: `raw` outlives the call. Nix's own waitpid loses a death by a real-time signal.
        if unsafe { libc::waitpid(-1, &mut raw, libc::WUNTRACED) } == child.as_raw() {
            events.send(Event::Command(ExitStatus::from_raw(raw))).ok();
            if !libc::WIFSTOPPED(raw) {
                return;
            }
        }
    }
}

fn relay_signals(parent: UnixStream, events: &Sender<Event>) {
    let numbers = BufReader::new(parent).bytes().map_while(Result::ok);
    let signals = numbers.filter_map(|number| Signal::try_from(i32::from(number)).ok());
    signals.chain([Signal::SIGKILL]).for_each(|kind| drop(events.send(Event::Signal(kind))));
}

pub(super) fn unsupervised(cause: io::Error) -> Error {
    Error::Stopped(format!("cannot watch over the command: {cause}"))
}
