//! The portable link: two pipes. A pipe cannot time out, so a thread waits on each.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Result, Write, pipe};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::{thread, time::Duration};

pub(crate) struct Link {
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<Vec<u8>>,
    unread: VecDeque<u8>,
    timeout: Duration,
}

impl Link {
    const CHUNK_BYTES: usize = 1 << 16;
    /// A child that writes without end fills only this many chunks.
    const MOST_CHUNKS: usize = 16;

    /// Gives `command` the other ends. The threads end with the child.
    pub fn connect(command: &mut Command, timeout: Duration) -> Result<Self> {
        let ((stdin, mut writer), (mut reader, stdout)) = (pipe()?, pipe()?);
        command.stdin(stdin).stdout(stdout);
        let (outgoing, to_write) = mpsc::channel::<Vec<u8>>();
        let (arrived, incoming) = mpsc::sync_channel(Self::MOST_CHUNKS);
        let write = move || to_write.iter().try_for_each(|bytes| writer.write_all(&bytes));
        thread::Builder::new().spawn(write)?;
        thread::Builder::new().spawn(move || {
            let mut chunk = vec![0; Self::CHUNK_BYTES];
            while let Ok(count @ 1..) = reader.read(&mut chunk)
                && arrived.send(chunk[..count].to_vec()).is_ok()
            {}
        })?;
        Ok(Self { outgoing, incoming, unread: VecDeque::new(), timeout })
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        if self.unread.is_empty() {
            match self.incoming.recv_timeout(self.timeout) {
                Ok(chunk) => self.unread = chunk.into(),
                Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.unread.read(buffer)
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.outgoing.send(bytes.to_vec()).map_err(|_| ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn start(program: &str, timeout: Duration) -> (std::process::Child, Link) {
        let mut command = Command::new(program);
        let link = Link::connect(&mut command, timeout).unwrap();
        (command.spawn().unwrap(), link)
    }

    #[test]
    fn more_than_a_pipe_holds_comes_back_and_then_the_end_is_seen() {
        let (mut child, mut link) = start("cat", Duration::from_secs(60));
        let sent: Vec<u8> = (0..3_000_000u32).map(|index| (index % 251) as u8).collect();
        link.write_all(&sent).unwrap();
        let mut echoed = vec![0; sent.len()];
        link.read_exact(&mut echoed).unwrap();
        assert!(echoed == sent);
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(link.read(&mut [0]).unwrap(), 0);
    }

    #[test]
    fn silence_times_out_and_the_child_ends_with_the_link() {
        let (mut child, mut link) = start("cat", Duration::from_millis(10));
        assert_eq!(link.read(&mut [0]).unwrap_err().kind(), ErrorKind::TimedOut);
        drop(link);
        assert!(child.wait().unwrap().success());
    }
}
