//! One child process.

use crate::declaration::Declaration;
use crate::launch::Launch;
use crate::link::{Link, connect};
use crate::protocol::{Answer, Question};
use crate::text::Text;
use foldhash::HashMap;
use jeton_core::{Error, Result, refuse};
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::process::{Child, Stdio};
use std::{sync::Arc, time::Duration};

/// A question whose answer has not been read.
pub(crate) struct Asked {
    pub question: Question,
    /// It is asked again next, and this answer only serves to be compared with that one.
    pub is_rehearsal: bool,
    bytes: usize,
}

/// A process that answers questions in order, while more are posted. Dropping it ends the process.
pub(crate) struct Worker {
    child: Child,
    link: BufReader<Box<dyn Link>>,
    longest_silence: Duration,
    /// The number by which the process knows each place.
    places: HashMap<Text, usize>,
    awaited: VecDeque<Asked>,
    /// How many of those have been written, and their bytes.
    written: (usize, usize),
    /// The lines of the others.
    unwritten: String,
    line: String,
    /// Many nodes do the same thing, so each line is parsed once.
    parsed: HashMap<Box<str>, Arc<Answer>>,
    parsed_bytes: usize,
}

impl Worker {
    /// No state or burst of messages comes near this; a process that never ends its line does.
    const LONGEST_LINE: u64 = 1 << 28;
    /// Numbers are given out again after this many, so that a sweep does not hoard places.
    const MOST_PLACES: usize = 1 << 20;
    /// Unanswered questions must fit the socket's buffer, or both ends could wait to write.
    const WINDOW_BYTES: usize = 1 << 13;
    /// Less is not worth a write while there are answers to read.
    const BURST_BYTES: usize = 1 << 11;
    const MOST_PARSED_BYTES: usize = 1 << 20;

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
        let mut worker = Self {
            child,
            link,
            longest_silence,
            places: HashMap::default(),
            awaited: VecDeque::new(),
            written: (0, 0),
            unwritten: launch.preamble.clone(),
            line: String::new(),
            parsed: HashMap::default(),
            parsed_bytes: 0,
        };
        worker.write(launch.preamble.len())?;
        let declaration = Declaration::parse(worker.read()?)?;
        Ok((worker, declaration))
    }

    pub fn has_room(&self) -> bool {
        self.written.1 + self.unwritten.len() < Self::WINDOW_BYTES
    }

    pub fn awaits(&self, question: &Question) -> bool {
        self.awaited.iter().any(|asked| !asked.is_rehearsal && asked.question == *question)
    }

    pub fn post(&mut self, question: Question, is_rehearsal: bool) {
        if self.places.len() >= Self::MOST_PLACES {
            self.places.clear();
        }
        let (known, start) = (self.places.get(&question.place).copied(), self.unwritten.len());
        let node = known.unwrap_or(self.places.len());
        if known.is_none() {
            self.places.insert(question.place.clone(), node);
        }
        let written = question.write(node, known.is_none(), &mut self.unwritten);
        written.expect("a string takes any text");
        let bytes = self.unwritten.len() - start;
        self.awaited.push_back(Asked { question, is_rehearsal, bytes });
    }

    /// The oldest question posted, and its answer. After a refusal the process cannot be trusted.
    pub fn next(&mut self) -> (Asked, Arc<Answer>) {
        let answer = self.flush().and_then(|()| self.read_answer());
        let asked = self.awaited.pop_front().expect("a question was posted");
        self.written = (self.written.0 - 1, self.written.1 - asked.bytes);
        (asked, answer.unwrap_or_else(|Error(cause)| Arc::new(Answer::refusal(cause))))
    }

    fn flush(&mut self) -> Result<()> {
        let (mut count, before) = self.written;
        let has_answer = count > 0 && !self.link.buffer().is_empty();
        if has_answer && self.unwritten.len() < Self::BURST_BYTES {
            return Ok(());
        }
        let mut bytes = before;
        while let Some(asked) = self.awaited.get(count)
            && (count == 0 || bytes + asked.bytes <= Self::WINDOW_BYTES)
        {
            (count, bytes) = (count + 1, bytes + asked.bytes);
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
        if let Some(answer) = self.parsed.get(self.line.as_str()) {
            return Ok(answer.clone());
        }
        let answer = Arc::new(Answer::parse(&self.line)?);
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
