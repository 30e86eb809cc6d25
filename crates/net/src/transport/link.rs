//! One end of a link: records in and out, numbered frames between. No I/O.

use super::noise::MAX_FRAME;
use crate::cluster::Incarnation;
use jeton_algorithms::link::{Incoming, Outgoing};
use serde::{Deserialize, Serialize};
use std::task::Waker;
use tokio::sync::watch;
use tokio::time::Instant;

/// The most bytes that one message or one value of a service may take, once encoded.
pub const MAX_MESSAGE: usize = 16 << 20;
/// Calls wait while a link holds this many bytes that are not acknowledged.
const CONGESTED: usize = 4 << 20;
/// Handlers cannot wait, so an algorithm that outruns a link by this much stops the cluster.
const FULL: usize = 256 << 20;
/// Acknowledgements ride on other frames, unless this much has arrived since the last.
const ACKNOWLEDGE_AFTER: usize = CONGESTED / 16;
/// What keeping a frame costs beyond its bytes, so that many tiny ones count too.
const FRAME_COST: usize = 64;

/// A frame starts with the count of frames received, then its own number.
const FRAME_HEADER: usize = 16;
/// A record starts with its tag, then its length.
const RECORD_HEADER: usize = 5;

/// What a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) enum Tag {
    /// A message of the algorithm.
    Message,
    /// A user's value, ahead of the message that carries its handle.
    Payload,
    /// How many bytes of payloads the application has taken.
    Taken,
    /// A round of the opening barrier.
    Opening,
    /// A round of the closing barrier.
    Closing,
    /// Why the cluster stops.
    Abort,
    /// The end of the sender's round.
    Marker,
    /// The sender has handled a marker, and so all of that round.
    MarkerSeen,
}

pub(super) struct Link {
    /// The neighbour's process, once met. Only its later lives can take its place.
    pub peer: Option<Incarnation>,
    /// The neighbour's lives before this one are known to have ended.
    pub earliest_life: u64,
    /// Where the neighbour listens, unless it is known to be dead.
    pub address: watch::Sender<Option<String>>,
    /// Whether the neighbour is dead, or has been silent for the timeout.
    pub is_lost: bool,
    /// When the neighbour last gave a sign of life.
    pub heard: Instant,
    /// What last went wrong, for the message if the neighbour is lost.
    pub last_error: Option<String>,
    pub inbox: Inbox,
    /// Records that no frame holds yet.
    unsent: Vec<u8>,
    scratch: Vec<u8>,
    outgoing: Outgoing<Vec<u8>>,
    /// The cost of the frames in `outgoing`.
    kept: usize,
    /// The next frame for the present connection.
    next: u64,
    incoming: Incoming<()>,
    /// The cost of the frames received since the last acknowledgement.
    unacknowledged: usize,
    writer: Option<Waker>,
}

impl Link {
    pub fn new(address: String) -> Self {
        Self {
            peer: None,
            earliest_life: 0,
            address: watch::Sender::new(Some(address)),
            is_lost: false,
            heard: Instant::now(),
            last_error: None,
            inbox: Inbox::default(),
            unsent: Vec::new(),
            scratch: Vec::new(),
            outgoing: Outgoing::default(),
            kept: 0,
            next: 0,
            incoming: Incoming::default(),
            unacknowledged: 0,
            writer: None,
        }
    }

    /// Queues a record and returns the size of its body, or queues nothing and says why.
    #[inline]
    pub fn post(&mut self, tag: Tag, body: &impl Serialize) -> Result<usize, String> {
        // A crash may lose what is sent to a node, and a lost node may never come back.
        if self.is_lost && (self.is_congested() || self.address.borrow().is_none()) {
            return Ok(0);
        }
        self.scratch.clear();
        let encoded = postcard::to_extend(body, std::mem::take(&mut self.scratch));
        self.scratch = encoded.map_err(|cause| format!("the value cannot be encoded: {cause}"))?;
        let size = self.scratch.len();
        if size > MAX_MESSAGE {
            self.scratch = Vec::new();
            return Err(format!("{size} bytes is over the limit of {MAX_MESSAGE} for a message"));
        }
        if self.backlog() > FULL {
            return Err(format!("the link is {} MiB behind the algorithm", FULL >> 20));
        }
        let [a, b, c, d] = (size as u32).to_le_bytes();
        self.unsent.extend_from_slice(&[tag as u8, a, b, c, d]);
        self.unsent.extend_from_slice(&self.scratch);
        self.wake_writer();
        Ok(size)
    }

    #[inline]
    fn backlog(&self) -> usize {
        self.kept + self.unsent.len()
    }

    #[inline]
    pub fn is_congested(&self) -> bool {
        self.backlog() >= CONGESTED
    }

    /// Whether both ends know that they have all that was sent.
    pub fn is_drained(&self) -> bool {
        self.backlog() == 0 && self.unacknowledged == 0
    }

    /// Makes a frame leave even if there is nothing to put in it.
    pub fn acknowledge_soon(&mut self) {
        self.unacknowledged = ACKNOWLEDGE_AFTER;
        self.wake_writer();
    }

    #[inline]
    fn wake_writer(&mut self) {
        if let Some(writer) = self.writer.take() {
            writer.wake();
        }
    }

    /// Whether a connection to this life of the neighbour may still be used.
    pub fn leads_to(&self, peer: Incarnation) -> bool {
        self.peer == Some(peer) && peer.life >= self.earliest_life
    }

    /// Forgets the neighbour's last life. What was on its way there is lost: it may have been
    /// handled, and must not be handled twice. What has not left yet goes to the next life.
    pub fn reset(&mut self) {
        (self.inbox, self.outgoing, self.incoming) = Default::default();
        (self.kept, self.next, self.unacknowledged) = Default::default();
        self.wake_writer();
    }

    pub fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub fn discard_unsent(&mut self) {
        self.unsent.clear();
        self.wake_writer();
    }

    /// A new connection starts again from the oldest frame that is not acknowledged.
    pub fn reconnect(&mut self) {
        (self.next, self.heard, self.last_error) = (0, Instant::now(), None);
        self.acknowledge_soon();
    }

    /// Puts the next frame in `frame`. If there is none, `writer` is woken when there may be.
    pub fn next_frame(&mut self, frame: &mut Vec<u8>, writer: &Waker) -> bool {
        for records in self.unsent.chunks(MAX_FRAME - FRAME_HEADER) {
            self.kept += records.len() + FRAME_COST;
            self.outgoing.push(records.to_vec());
        }
        self.unsent.clear();
        let (number, records) = match self.outgoing.since(self.next).next() {
            Some((number, records)) => {
                self.next = number + 1;
                (number, &records[..])
            }
            None if self.unacknowledged >= ACKNOWLEDGE_AFTER => (0, &[][..]),
            None => {
                self.writer = Some(writer.clone());
                return false;
            }
        };
        frame.clear();
        frame.extend_from_slice(&self.incoming.received().to_le_bytes());
        frame.extend_from_slice(&number.to_le_bytes());
        frame.extend_from_slice(records);
        self.unacknowledged = 0;
        true
    }

    /// Takes in a frame. Its records join the inbox, unless they have come before.
    pub fn accept(&mut self, frame: &[u8]) {
        let Some((received, rest)) = frame.split_first_chunk() else { return };
        let Some((number, records)) = rest.split_first_chunk() else { return };
        let (received, number) = (u64::from_le_bytes(*received), u64::from_le_bytes(*number));
        self.heard = Instant::now();
        let arrived = self.outgoing.unacknowledged().take_while(|&(number, _)| number < received);
        let freed: usize = arrived.map(|(_, records)| records.len() + FRAME_COST).sum();
        if self.outgoing.acknowledge(received) {
            self.kept -= freed;
        }
        if !records.is_empty() {
            self.unacknowledged += records.len() + FRAME_COST;
            // Each connection goes on from an acknowledged frame, so none ever comes early.
            if self.incoming.accept(number, ()).is_some() {
                self.inbox.0.extend_from_slice(records);
            }
        }
        if self.unacknowledged >= ACKNOWLEDGE_AFTER {
            self.wake_writer();
        }
    }
}

/// Bytes that have arrived in order and are not handled yet.
#[derive(Default)]
pub(super) struct Inbox(Vec<u8>);

impl Inbox {
    /// Offers each whole record to `take` until it declines one. False if the bytes are no records.
    pub fn drain(&mut self, mut take: impl FnMut(Tag, &[u8]) -> bool) -> bool {
        let mut rest = &self.0[..];
        while let Some((&[tag, size @ ..], after)) = rest.split_first_chunk::<RECORD_HEADER>() {
            let size = u32::from_le_bytes(size) as usize;
            let Some(tag) = postcard::from_bytes(&[tag]).ok().filter(|_| size <= MAX_MESSAGE)
            else {
                self.0.clear();
                return false;
            };
            match after.split_at_checked(size) {
                Some((body, after)) if take(tag, body) => rest = after,
                _ => break,
            }
        }
        let taken = self.0.len() - rest.len();
        self.0.drain(..taken);
        true
    }
}
