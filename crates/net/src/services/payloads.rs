//! Users' values. Each travels just ahead of the message that carries its handle.

use crate::Result;
use crate::transport::{Mesh, Tag};
use jeton_core::Port;
use serde::{Serialize, de::DeserializeOwned};
use std::collections::VecDeque;

/// A value that has arrived, with the bytes that it took.
pub(super) struct Payload<T> {
    pub value: T,
    pub size: usize,
}

struct Lane<T> {
    sent: u64,
    taken: u64,
    arrived: VecDeque<Payload<T>>,
}

/// The values on each link. A handle is a value's number on its link.
pub(super) struct Payloads<T>(Vec<Lane<T>>);

impl<T> Payloads<T> {
    pub fn new(degree: usize) -> Self {
        Self((0..degree).map(|_| Lane { sent: 0, taken: 0, arrived: VecDeque::new() }).collect())
    }

    /// Sends `value`, and returns its handle and size.
    #[inline]
    pub fn send(
        &mut self,
        port: Port,
        value: &impl Serialize,
        mesh: &mut Mesh,
    ) -> Result<(u64, usize)> {
        let size = mesh.post(port, Tag::Payload, value)?;
        let lane = &mut self.0[port.index()];
        lane.sent += 1;
        Ok((lane.sent - 1, size))
    }

    #[inline]
    pub fn receive(&mut self, port: Port, body: &[u8], mesh: &Mesh) -> Result<()>
    where
        T: DeserializeOwned,
    {
        let payload = Payload { value: mesh.decode(port, body)?, size: body.len() };
        self.0[port.index()].arrived.push_back(payload);
        Ok(())
    }

    /// The oldest value that came by `port`.
    #[inline]
    pub fn next(&mut self, port: Port) -> Option<Payload<T>> {
        let lane = &mut self.0[port.index()];
        lane.arrived.pop_front().inspect(|_| lane.taken += 1)
    }

    /// The value that an algorithm has delivered `handle` to.
    #[inline]
    pub fn take(&mut self, port: Port, handle: u64) -> Payload<T> {
        assert_eq!(
            handle,
            self.0[port.index()].taken,
            "one sender's values are delivered in order"
        );
        self.next(port).expect("a value travels ahead of its handle")
    }
}
