//! The system's MPI library as a [`Post`].

use crate::ranks::{Post, Ranks, Topic};
use jeton_core::{Error, Result};
use mpi::environment::{Threading, Universe};
use mpi::point_to_point::MatchedReceiveVec;
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use std::{cell::RefCell, collections::VecDeque};

struct Library {
    /// Sends under way, each with the bytes that MPI is reading.
    sending: VecDeque<(Request<'static, [u8]>, Vec<u8>)>,
    barrier: Option<Request<'static, ()>>,
    world: SimpleCommunicator,
    /// Finalises MPI when dropped, so it comes last.
    _universe: Universe,
}

pub(crate) fn join() -> Result<Ranks> {
    // Other threads compute, and never call MPI.
    let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)
        .ok_or_else(|| Error("MPI has been started already".to_owned()))?;
    let world = universe.world();
    let (rank, count) = (world.rank() as usize, world.size() as usize);
    let on_this_machine = world.split_shared(0).size() as usize;
    let library = Library { sending: VecDeque::new(), barrier: None, world, _universe: universe };
    Ok(Ranks { rank, count, on_this_machine, post: RefCell::new(Box::new(library)) })
}

impl Library {
    /// Frees what has been sent, and tells whether that is everything.
    fn has_sent_all(&mut self) -> bool {
        while let Some((request, bytes)) = self.sending.pop_front() {
            if let Err(request) = request.test() {
                self.sending.push_front((request, bytes));
                return false;
            }
        }
        true
    }
}

impl Post for Library {
    fn send(&mut self, to: usize, topic: Topic, bytes: Vec<u8>) {
        // SAFETY: `sending` keeps the vector, untouched, until its request is complete.
        let lent: &'static [u8] =
            unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) };
        let receiver = self.world.process_at_rank(to as i32);
        let request = receiver.immediate_send_with_tag(StaticScope, lent, topic as i32);
        self.sending.push_back((request, bytes));
    }

    fn receive(&mut self, topic: Topic) -> Option<(usize, Vec<u8>)> {
        self.has_sent_all();
        let anyone = self.world.any_process();
        let probe = || anyone.immediate_matched_probe_with_tag(topic as i32);
        // A probe that finds nothing is what makes the library look at the network.
        let (bytes, status) = probe().or_else(probe)?.matched_receive_vec::<u8>();
        Some((status.source_rank() as usize, bytes))
    }

    fn all_are_leaving(&mut self) -> bool {
        if self.has_sent_all() {
            let barrier = self.barrier.take().unwrap_or_else(|| self.world.immediate_barrier());
            self.barrier = barrier.test().err();
            return self.barrier.is_none();
        }
        false
    }

    fn abort(&mut self, code: u8) {
        self.world.abort(code.into())
    }
}
