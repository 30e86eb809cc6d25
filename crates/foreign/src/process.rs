//! One child process.

use crate::edits::{self, Kept, Sent};
use crate::launch::{Launch, Role};
use crate::link::Link;
use crate::protocol::{Answer, Declaration, Question};
use crate::text::Text;
use foldhash::HashMap;
use jeton_core::{Error, Result, refuse};
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::process::{Child, ExitStatus};
use std::sync::Arc;

/// A process that answers questions in order, while more are posted. Dropping it ends the process.
pub(crate) struct Process {
    launch: Arc<Launch>,
    role: Role,
    child: Child,
    link: BufReader<Link>,
    declaration: Option<Declaration>,
    /// Whether it seems to have been ended by Ctrl-C.
    was_interrupted: bool,
    restarts: u32,
    /// The number by which the process knows each place.
    places: HashMap<Text, usize>,
    kept: Kept,
    /// The questions whose answers have not been read, with the length of each line.
    awaited: VecDeque<(Question, usize)>,
    /// How many of those have been written, and their bytes.
    written: (usize, usize),
    /// The lines of the others.
    unwritten: String,
    line: String,
    /// Many nodes do the same thing, so each line is parsed once.
    parsed: HashMap<Box<str>, Arc<Answer>>,
    parsed_bytes: usize,
}

impl Process {
    /// No state or burst of messages comes near this; a process that never ends its line does.
    const LONGEST_LINE: u64 = 1 << 28;
    /// Numbers are given out again after this many, so that a sweep does not hoard places.
    const MOST_PLACES: usize = 1 << 20;
    /// Unanswered questions must fit the socket's buffer, or both ends could wait to write.
    const WINDOW_BYTES: usize = if cfg!(target_os = "linux") { 1 << 16 } else { 1 << 13 };
    /// Guesses that lie further ahead are mostly wrong.
    const WINDOW_QUESTIONS: usize = 80;
    /// Less is not worth a write while there are answers to read.
    const BURST_BYTES: usize = 1 << 11;
    const MOST_PARSED_BYTES: usize = 1 << 20;
    /// A process that is interrupted more often does it to itself.
    const MOST_RESTARTS: u32 = 3;

    /// Starts it, and does not wait until it is ready.
    pub fn spawn(launch: &Arc<Launch>, role: Role) -> Result<Self> {
        let mut command = launch.command(role);
        let spawned = Link::connect(&mut command, launch.options.patience * 5)
            .and_then(|link| Ok((launch.spawn(&mut command)?, link)));
        let (child, mut link) = spawned.map_err(|cause| launch.cannot_start(&command, cause))?;
        // It holds the child's end of the link, which would hide the child's exit.
        drop(command);
        // If this fails, so does the first read, which finds out why.
        let _ = link.write_all(launch.preamble().as_bytes());
        Ok(Self {
            launch: launch.clone(),
            role,
            child,
            link: BufReader::with_capacity(Self::WINDOW_BYTES, link),
            declaration: None,
            was_interrupted: false,
            restarts: 0,
            places: HashMap::default(),
            kept: Kept::default(),
            awaited: VecDeque::new(),
            written: (0, 0),
            unwritten: String::new(),
            line: String::new(),
            parsed: HashMap::default(),
            parsed_bytes: 0,
        })
    }

    /// Its first line.
    pub fn declaration(&mut self) -> Result<Declaration> {
        self.exchange(|process| Ok(process.declaration.clone().expect("it has been read")))
    }

    /// Returns it to the state in which it was just after loading. It must have declared `resets`,
    /// and owe no answer.
    pub fn reset(&mut self) -> Result<()> {
        self.forget_places();
        self.exchange(|process| {
            process.unwritten.push('\n');
            process.write(1).and_then(|()| process.read().map(drop))
        })
    }

    pub fn has_room(&self) -> bool {
        self.awaited.len() < Self::WINDOW_QUESTIONS
            && self.written.1 + self.unwritten.len() < Self::WINDOW_BYTES
    }

    pub fn awaits(&self, question: &Question) -> bool {
        self.awaited.iter().any(|(asked, _)| asked == question)
    }

    pub fn post(&mut self, question: Question) {
        if self.places.len() >= Self::MOST_PLACES || self.kept.is_full() {
            self.forget_places();
        }
        let (known, start) = (self.places.get(&question.place).copied(), self.unwritten.len());
        let node = known.unwrap_or(self.places.len());
        if known.is_none() {
            self.places.insert(question.place.clone(), node);
        }
        let sent = self.long_state(&question).map_or(Sent::Whole, |it| self.kept.send(node, it));
        let written = question.write(node, known.is_none(), sent, &mut self.unwritten);
        written.expect("a string takes any text");
        self.awaited.push_back((question, self.unwritten.len() - start));
    }

    fn forget_places(&mut self) {
        self.places.clear();
        self.kept = Kept::default();
    }

    /// The state of `question`, if the process is to keep it.
    fn long_state<'a>(&self, question: &'a Question) -> Option<&'a Text> {
        question.state.as_ref().filter(|state| edits::suit(state) && self.launch.is_python())
    }

    /// The oldest question posted, and its answer. After a refusal the process must be dropped.
    pub fn next(&mut self) -> (Question, Arc<Answer>) {
        let answer = self.exchange(|process| {
            process.launch.keep_deadline()?;
            process.flush()?;
            let answer = process.read_answer()?;
            process.written = (process.written.0 - 1, process.written.1 - process.awaited[0].1);
            Ok(answer)
        });
        let (question, _) = self.awaited.pop_front().expect("a question was posted");
        (question, answer.unwrap_or_else(|Error(cause)| Arc::new(Answer::refusal(cause))))
    }

    /// Does `work` once the declaration has been read.
    ///
    /// A terminal sends Ctrl-C to the child as well as to Jeton. That is no fault of the algorithm,
    /// and a process keeps nothing, so a new one takes over until Jeton has stopped in good order.
    fn exchange<T>(&mut self, work: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        loop {
            let result = self.read_declaration().and_then(|()| work(self));
            if !self.was_interrupted || self.restarts == Self::MOST_RESTARTS {
                return result;
            }
            let mut successor = Self::spawn(&self.launch, self.role)?;
            successor.restarts = self.restarts + 1;
            self.awaited.drain(..).for_each(|(question, _)| successor.post(question));
            *self = successor;
        }
    }

    fn read_declaration(&mut self) -> Result<()> {
        if self.declaration.is_none() {
            self.declaration = Some(Declaration::parse(self.read()?)?);
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let (mut count, before) = self.written;
        let has_answer = count > 0 && !self.link.buffer().is_empty();
        if has_answer && self.unwritten.len() < Self::BURST_BYTES {
            return Ok(());
        }
        let mut bytes = before;
        while let Some((_, length)) = self.awaited.get(count)
            && (count == 0 || bytes + length <= Self::WINDOW_BYTES)
        {
            (count, bytes) = (count + 1, bytes + length);
        }
        self.written = (count, bytes);
        self.write(bytes - before)
    }

    fn write(&mut self, bytes: usize) -> Result<()> {
        let written = self.link.get_mut().write_all(&self.unwritten.as_bytes()[..bytes]);
        self.unwritten.drain(..bytes);
        written.map_err(|cause| self.lost(cause.kind()))
    }

    fn read_answer(&mut self) -> Result<Arc<Answer>> {
        self.read()?;
        if let kept @ Some(_) = self.long_state(&self.awaited[0].0) {
            return Answer::parse(&self.line, kept).map(Arc::new);
        }
        if let Some(answer) = self.parsed.get(self.line.as_str()) {
            return Ok(answer.clone());
        }
        let answer = Arc::new(Answer::parse(&self.line, None)?);
        if self.parsed_bytes > Self::MOST_PARSED_BYTES {
            self.parsed.clear();
            self.parsed_bytes = 0;
        }
        self.parsed_bytes += self.line.len();
        self.parsed.insert(self.line.as_str().into(), answer.clone());
        Ok(answer)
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
                self.launch.options.patience * 5
            ),
            ErrorKind::InvalidData => "its answer is not UTF-8".to_owned(),
            _ => match self.child.kill().and_then(|()| self.child.wait()) {
                Ok(status) => {
                    // While Python starts, Ctrl-C ends it as any other error would.
                    let was_starting = self.declaration.is_none() && self.launch.is_python();
                    self.was_interrupted = is_ctrl_c(status) || was_starting && self.restarts == 0;
                    format!("its process ended without an answer ({status})")
                }
                Err(cause) => format!("its process was lost: {cause}"),
            },
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // An error means that it has ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn is_ctrl_c(status: ExitStatus) -> bool {
    const SIGINT: i32 = 2;
    const WINDOWS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGINT) {
        return true;
    }
    status.code().is_some_and(|code| code == 128 + SIGINT || code == WINDOWS_CONTROL_C_EXIT)
}
