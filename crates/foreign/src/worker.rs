//! One child process.

use crate::declaration::Declaration;
use crate::launch::Launch;
use crate::protocol::{Answer, Outcome, Question};
use crate::text::Text;
use foldhash::HashMap;
use jeton_core::{Error, Result, refuse};
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

trait Link: Read + Write + Send {}
impl<T: Read + Write + Send> Link for T {}

/// Gives `command` a socket for its input and output, since a pipe cannot time out.
#[cfg(unix)]
fn connect(command: &mut Command, timeout: Duration) -> std::io::Result<Box<dyn Link>> {
    use std::os::{fd::OwnedFd, unix::net::UnixStream};
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(timeout))?;
    ours.set_write_timeout(Some(timeout))?;
    command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
    Ok(Box::new(ours))
}

#[cfg(not(unix))]
fn connect(_: &mut Command, _: Duration) -> std::io::Result<Box<dyn Link>> {
    Err(std::io::Error::other("algorithms in other languages need Unix"))
}

/// A process that answers questions. Dropping it ends the process.
pub(crate) struct Worker {
    child: Child,
    link: BufReader<Box<dyn Link>>,
    longest_silence: Duration,
    /// The number by which the process knows each place.
    places: HashMap<Text, usize>,
    line: String,
}

impl Worker {
    /// No state or burst of messages comes near this; a process that never ends its line does.
    const LONGEST_LINE: u64 = 1 << 28;
    /// Numbers are given out again after this many, so that a sweep does not hoard places.
    const MOST_PLACES: usize = 1 << 20;
    /// Questions are written before any answer is read, so they must fit the socket's buffer.
    const BURST_BYTES: usize = 1 << 12;

    pub fn start(launch: &Launch) -> Result<(Self, Declaration)> {
        let longest_silence = launch.options.patience * 5;
        let mut command = launch.command();
        let mut spawn = || {
            let ours = connect(&mut command, longest_silence)?;
            if !launch.options.shows_prints {
                command.stderr(Stdio::null());
            }
            Ok((command.spawn()?, BufReader::new(ours)))
        };
        let (child, link) = spawn().map_err(|cause| launch.cannot_start(&command, cause))?;
        // It holds the child's end of the socket, which would hide the child's exit.
        drop(command);
        let (places, line) = (HashMap::default(), launch.preamble.clone());
        let mut worker = Self { child, link, longest_silence, places, line };
        worker.write()?;
        let declaration = Declaration::parse(worker.read()?)?;
        Ok((worker, declaration))
    }

    /// Adds the answers to `questions`, in order. False if it stopped at a refusal, after which
    /// the process cannot be trusted.
    pub fn ask(&mut self, mut questions: &[&Question], answers: &mut Vec<Answer>) -> bool {
        while !questions.is_empty() {
            let burst = self.compose(questions);
            let written = self.write();
            for _ in 0..burst {
                let answer = written.clone().and_then(|()| Answer::parse(self.read()?));
                let answer = answer.unwrap_or_else(|Error(cause)| Answer::refusal(cause));
                let is_refusal = matches!(answer.outcome, Outcome::Refused(_));
                answers.push(answer);
                if is_refusal {
                    return false;
                }
            }
            questions = &questions[burst..];
        }
        true
    }

    /// Makes the lines of the first few `questions`, and says how many.
    fn compose(&mut self, questions: &[&Question]) -> usize {
        self.line.clear();
        if self.places.len() >= Self::MOST_PLACES {
            self.places.clear();
        }
        for (count, question) in questions.iter().enumerate() {
            let (known, start) = (self.places.get(&question.place).copied(), self.line.len());
            let node = known.unwrap_or(self.places.len());
            question.write(node, known.is_none(), &mut self.line).expect("a string takes any text");
            if count > 0 && self.line.len() > Self::BURST_BYTES {
                self.line.truncate(start);
                return count;
            }
            if known.is_none() {
                self.places.insert(question.place.clone(), node);
            }
        }
        questions.len()
    }

    fn write(&mut self) -> Result<()> {
        let written = self.link.get_mut().write_all(self.line.as_bytes());
        written.map_err(|cause| self.lost(cause.kind()))
    }

    fn read(&mut self) -> Result<&str> {
        self.line.clear();
        match (&mut self.link).take(Self::LONGEST_LINE).read_line(&mut self.line) {
            Ok(_) if self.line.ends_with('\n') => Ok(&self.line),
            Ok(bytes) if bytes as u64 == Self::LONGEST_LINE => {
                refuse!("its answer is longer than {} MiB", Self::LONGEST_LINE >> 20)
            }
            Ok(_) => Err(self.lost(ErrorKind::UnexpectedEof)),
            Err(cause) => Err(self.lost(cause.kind())),
        }
    }

    fn lost(&mut self, kind: ErrorKind) -> Error {
        Error(match kind {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => format!(
                "it gave no answer in {:?}: it is in an endless loop, waits for something, or \
                 does not flush its output",
                self.longest_silence
            ),
            ErrorKind::InvalidData => "its answer is not UTF-8".to_owned(),
            _ => match self.child.kill().and_then(|()| self.child.wait()) {
                Ok(status) => format!("its process ended without an answer ({status})"),
                Err(cause) => format!("its process was lost: {cause}"),
            },
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // An error means that it has ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
