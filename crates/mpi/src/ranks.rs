//! Letters between ranks, and how a job begins, fails and ends.

use jeton_core::{Error, Result, refuse};
use serde::{Serialize, de::DeserializeOwned};
use std::cell::RefCell;
use std::time::{Duration, Instant};

/// Letters on one topic keep their order from one rank to another.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    RollCall,
    Work,
    Failure,
}

/// What carries bytes between ranks. It never waits for another rank to call it.
pub(crate) trait Post {
    fn send(&mut self, to: usize, topic: Topic, bytes: Vec<u8>);
    fn receive(&mut self, topic: Topic) -> Option<(usize, Vec<u8>)>;
    /// Says that this rank will send no more, and tells whether all have said so.
    fn all_are_leaving(&mut self) -> bool;
    /// Ends every rank.
    fn abort(&mut self, code: u8);
}

/// The processes of one job, as one of them sees them. Each must end with [`Ranks::leave`] or
/// [`Ranks::fail`].
pub struct Ranks {
    pub(crate) rank: usize,
    pub(crate) count: usize,
    pub(crate) on_this_machine: usize,
    pub(crate) post: RefCell<Box<dyn Post>>,
}

impl Ranks {
    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// How many share this machine's memory, this one included.
    pub fn on_this_machine(&self) -> usize {
        self.on_this_machine
    }

    /// Whether this is rank 0, which alone prints and writes files.
    pub fn leads(&self) -> bool {
        self.rank == 0
    }

    /// Ends this rank's share of a job that went well, once all ranks have.
    pub fn leave(self) {
        let (mut post, since) = (self.post.into_inner(), Instant::now());
        while !post.all_are_leaving() {
            // Taken and dropped, since a sender cannot leave before its letters are received.
            for topic in [Topic::RollCall, Topic::Work, Topic::Failure] {
                while post.receive(topic).is_some() {}
            }
            pause(since);
        }
    }

    /// Ends the job for this `cause`. Rank 0 gives it to `tell`, then ends all ranks with the exit
    /// `code`. Any other rank passes it to rank 0, as the error of what that is doing.
    pub fn fail(self, cause: &str, code: u8, tell: impl FnOnce(&str)) {
        if self.leads() {
            tell(cause);
            self.post.borrow_mut().abort(code);
        } else {
            self.send_on(Topic::Failure, 0, &cause);
            self.leave();
        }
    }

    /// Waits until all ranks have prepared their work, whose `fingerprint` must be the same. Each
    /// learns how many `threads` the others have.
    pub(crate) fn roll_call(&self, fingerprint: u64, threads: usize) -> Result<Vec<usize>> {
        let fingerprint = crate::fingerprint::of((env!("CARGO_PKG_VERSION"), fingerprint));
        let all = self.all_gather((fingerprint, threads))?;
        if let Some(rank) = all.iter().position(|it| it.0 != all[0].0) {
            refuse!(
                "rank {rank} has other work than rank 0; \
                 every rank needs the same jeton, options and files"
            );
        }
        Ok(all.into_iter().map(|(_, threads)| threads).collect())
    }

    /// Waits for all ranks, and returns what each of them has as its `own`, in their order.
    pub(crate) fn all_gather<T: Clone + Serialize + DeserializeOwned>(
        &self,
        own: T,
    ) -> Result<Vec<T>> {
        if !self.leads() {
            self.send_on(Topic::RollCall, 0, &own);
            return Ok(self.wait_on(Topic::RollCall)?.1);
        }
        let mut all = vec![own; self.count];
        for _ in 1..self.count {
            let (rank, theirs) = self.wait_on(Topic::RollCall)?;
            all[rank] = theirs;
        }
        (1..self.count).for_each(|rank| self.send_on(Topic::RollCall, rank, &all));
        Ok(all)
    }

    pub(crate) fn send(&self, to: usize, letter: &impl Serialize) {
        self.send_on(Topic::Work, to, letter);
    }

    pub(crate) fn send_to_others(&self, letter: &impl Serialize) {
        (0..self.count).filter(|&rank| rank != self.rank).for_each(|rank| self.send(rank, letter));
    }

    /// A letter that has come, with its sender. At rank 0, another's failure is an error.
    pub(crate) fn receive<T: DeserializeOwned>(&self) -> Result<Option<(usize, T)>> {
        self.receive_on(Topic::Work)
    }

    pub(crate) fn wait<T: DeserializeOwned>(&self) -> Result<(usize, T)> {
        self.wait_on(Topic::Work)
    }

    fn send_on(&self, topic: Topic, to: usize, letter: &impl Serialize) {
        let bytes = postcard::to_stdvec(letter).expect("a letter is plain data");
        self.post.borrow_mut().send(to, topic, bytes);
    }

    fn take<T: DeserializeOwned>(&self, topic: Topic) -> Result<Option<(usize, T)>> {
        let Some((from, bytes)) = self.post.borrow_mut().receive(topic) else { return Ok(None) };
        let letter = postcard::from_bytes(&bytes)
            .map_err(|cause| Error(format!("cannot read what rank {from} sent: {cause}")))?;
        Ok(Some((from, letter)))
    }

    fn receive_on<T: DeserializeOwned>(&self, topic: Topic) -> Result<Option<(usize, T)>> {
        let letter = self.take(topic)?;
        if letter.is_none()
            && self.leads()
            && let Some((rank, cause)) = self.take::<String>(Topic::Failure)?
        {
            refuse!("rank {rank}: {cause}");
        }
        Ok(letter)
    }

    fn wait_on<T: DeserializeOwned>(&self, topic: Topic) -> Result<(usize, T)> {
        let since = Instant::now();
        loop {
            match self.receive_on(topic)? {
                Some(letter) => return Ok(letter),
                None => pause(since),
            }
        }
    }
}

/// MPI's own waits spin, which takes the core from threads and ranks that share it. This answers
/// fast at first, and sleeps once it has waited `since` a while.
fn pause(since: Instant) {
    const MOMENT: Duration = Duration::from_millis(1);
    match since.elapsed() {
        waited if waited < MOMENT => std::thread::yield_now(),
        waited => std::thread::sleep(MOMENT.min(waited / 16)),
    }
}
