//! One node, stepped by its links, its timers and its application.

use super::application::{Application, Event};
use super::effects::{Effects, Surroundings};
use super::synchroniser::{Piece, Synchroniser};
use crate::cluster::Membership;
use crate::transport::{Handler, Mesh, Tag};
use crate::{Error, Result, Seat};
use jeton_core::step::{guarded, happen};
use jeton_core::{EventKind, Node, Place, Port, PortSet};
use jeton_core::{Request, Saved, Status, System, Timing, detection};
use std::time::Duration;

pub(crate) struct Engine<N: Node, A> {
    pub app: A,
    node: N,
    status: Status,
    around: Surroundings<N>,
    /// Whether it has yet to choose its first state.
    awaits_init: bool,
    /// The neighbours that its detector suspects, if it has one.
    suspected: Option<PortSet>,
    rounds: Option<Synchroniser<N::Message>>,
    /// Which durable log was saved last.
    saved_log: Option<std::num::NonZeroU64>,
}

impl<N: Node, A: Application<N>> Engine<N, A> {
    pub fn new(seat: &Seat, system: &System<N>, app: A) -> Result<Self> {
        seat.ensure_detectable()?;
        let place = system.place(seat.position);
        let in_rounds = system.scenario.timing() == Timing::Rounds;
        Ok(Self {
            app,
            node: system.new_node(&place).map_err(Error::Broken)?,
            status: Status::initial(&place),
            around: Surroundings {
                params: system.params.clone(),
                timers: Default::default(),
                waiting: Default::default(),
                arrivals: 0,
                injector: None,
                silenced: PortSet::default(),
                rng: seat.rng("choices"),
            },
            awaits_init: system.any_first_state,
            suspected: system.program.entry.detector.map(|_| PortSet::default()),
            rounds: in_rounds.then(|| Synchroniser::new(place.degree())),
            saved_log: None,
        })
    }

    /// Makes it a node that is down, and restarts on opening with the state that it has `saved`.
    pub fn take_down(&mut self, saved: &[Saved], place: &Place) -> jeton_core::Result<()> {
        (self.status, self.awaits_init) = (Status::Down, false);
        let load =
            || saved.iter().try_for_each(|it| it.load(&mut self.node, place, &self.around.params));
        guarded(load).map_err(jeton_core::Error)?
    }

    pub fn node(&self) -> &N {
        &self.node
    }

    pub fn has_halted(&self) -> bool {
        self.status == Status::Halted
    }

    /// Makes a call for the application. If the node has failed or fails now, so does the call.
    #[inline]
    pub fn call(&mut self, request: Request<N>, mesh: &mut Mesh) -> Result<()> {
        if mesh.is_over() {
            return Err(mesh.failure().cloned().unwrap_or(Error::Closed));
        }
        let handled = self.step(EventKind::Request { request }, mesh);
        let handled = handled.and_then(|()| self.settle(mesh));
        mesh.wake();
        handled.inspect_err(|error| mesh.fail(error.clone()))
    }

    /// Lets the node choose its first state, if it has that to do.
    pub fn initialise(&mut self, mesh: &mut Mesh) -> Result<()> {
        if std::mem::take(&mut self.awaits_init) {
            self.step(EventKind::Init, mesh)
        } else {
            Ok(())
        }
    }

    /// Makes the application's calls that are due, and sets the alarm.
    #[inline]
    pub fn settle(&mut self, mesh: &mut Mesh) -> Result<()> {
        if !self.is_in_rounds() {
            self.take_calls(mesh)?;
        }
        if !self.status.is_live() {
            self.around.timers.clear();
        }
        mesh.set_alarm(self.alarm(&mesh.place));
        Ok(())
    }

    #[inline]
    fn take_calls(&mut self, mesh: &mut Mesh) -> Result<()> {
        while let Some(request) = self.app.settle(mesh)? {
            self.step(EventKind::Request { request }, mesh)?;
        }
        Ok(())
    }

    /// When it next acts by itself.
    #[inline]
    pub fn alarm(&self, place: &Place) -> Option<Duration> {
        let message = self.around.waiting.first_key_value().map(|(&(due, _), _)| due);
        if self.is_in_rounds() {
            return message.or(self.may_compute(place).then_some(Duration::ZERO));
        }
        self.around.timers.values().copied().chain(message).chain(self.app.alarm()).min()
    }

    fn step(&mut self, event: Event<N>, mesh: &mut Mesh) -> Result<()> {
        let Self { app, node, status, around, .. } = self;
        app.begin(&event);
        mesh.is_uncommitted |= A::COMMITS;
        let mut host = Effects { app, mesh, around, failure: None };
        happen(node, status, event, &mut host);
        host.failure.map_or(Ok(()), Err)
    }

    /// Delivers `message`, unless the injector loses it, and twice if that doubles it.
    #[inline]
    fn deliver(&mut self, port: Port, message: N::Message, mesh: &mut Mesh) -> Result<()> {
        if self.rounds.is_some() && self.has_halted() {
            return Ok(());
        }
        if let Some(injector) = &mut self.around.injector {
            let round = self.rounds.as_ref().map(|rounds| rounds.computed as f64);
            let time = round.unwrap_or_else(|| injector.time(&mesh.clock));
            match injector.copies(&mesh.place, port, time) {
                0 => return self.step(EventKind::Drop { port, message }, mesh),
                1 => {}
                _ => {
                    self.step(EventKind::Duplicate { port, message: message.clone() }, mesh)?;
                    self.step(EventKind::Deliver { port, message: message.clone() }, mesh)?;
                }
            }
        }
        self.step(EventKind::Deliver { port, message }, mesh)
    }

    /// Tells the node if its detector has changed its mind about the neighbour at `port`.
    fn detect(&mut self, port: Port, mesh: &mut Mesh) -> Result<()> {
        let Some(suspected) = self.suspected.as_mut().filter(|_| self.status.is_live()) else {
            return Ok(());
        };
        let neighbour = if mesh.is_lost(port) { Status::Down } else { Status::Running };
        if detection(port, suspected.contains(port), neighbour, false).is_none() {
            return Ok(());
        }
        if suspected.insert(port) {
            return self.step(EventKind::Suspect { port }, mesh);
        }
        suspected.remove(port);
        self.step(EventKind::Restore { port }, mesh)
    }

    /// Whether it has rounds still to compute.
    #[inline]
    fn is_in_rounds(&self) -> bool {
        self.rounds.is_some() && self.status.is_live()
    }

    fn may_compute(&self, place: &Place) -> bool {
        self.rounds.as_ref().is_some_and(|rounds| {
            let mut injector = self.around.injector.iter();
            rounds.is_ready() && !injector.any(|it| it.dies_before(place, rounds.computed))
        })
    }

    fn compute_round(&mut self, mesh: &mut Mesh) -> Result<()> {
        let Some(rounds) = &mut self.rounds else { return Ok(()) };
        if let Some(injector) = &mut self.around.injector {
            self.around.silenced = injector.silenced(&mesh.place, rounds.computed);
        }
        let early = rounds.advance();
        self.step(EventKind::Round, mesh)?;
        // Only here, so that what a call sends comes before the round's marker.
        self.take_calls(mesh)?;
        for port in mesh.place.ports() {
            mesh.post(port, Tag::Marker, &self.has_halted())?;
        }
        early.into_iter().try_for_each(|(port, piece)| self.take_piece(port, piece, mesh))
    }

    fn take_piece(&mut self, port: Port, piece: Piece<N::Message>, mesh: &mut Mesh) -> Result<()> {
        // A node that has halted has no next round to keep anything for.
        let piece = match self.rounds.as_mut().filter(|_| self.status.is_live()) {
            Some(rounds) => rounds.admit(port, piece),
            None => Some(piece),
        };
        match piece {
            Some(Piece::Message(message)) => self.deliver(port, message, mesh),
            Some(Piece::Marker(_)) => mesh.post(port, Tag::MarkerSeen, &()).map(drop),
            None => Ok(()),
        }
    }
}

/// What the parent of a node in `jeton cluster` needs.
#[cfg(unix)]
impl<N: Node, A: Application<N>> Engine<N, A> {
    pub fn injector(&mut self) -> &mut Option<super::Injector> {
        &mut self.around.injector
    }

    /// How many messages are here, and wait for their time.
    pub fn waiting(&self) -> usize {
        self.around.waiting.len()
    }

    /// Whether the node acts again only if a neighbour does.
    pub fn is_idle(&self, place: &Place) -> bool {
        self.alarm(place).is_none() && self.rounds.iter().all(Synchroniser::is_acknowledged)
    }
}

impl<N: Node, A: Application<N>> Handler for Engine<N, A> {
    fn open(&mut self, mesh: &mut Mesh) -> Result<()> {
        self.initialise(mesh)?;
        match self.status {
            Status::StartDue => self.step(EventKind::Start, mesh)?,
            Status::Down => self.step(EventKind::Restart, mesh)?,
            _ => {}
        }
        for port in mesh.place.ports() {
            self.on_presence(port, mesh)?;
        }
        self.settle(mesh)
    }

    fn receive(&mut self, port: Port, tag: Tag, body: &[u8], mesh: &mut Mesh) -> Result<()> {
        match (tag, &mut self.rounds) {
            (Tag::Message, None) if self.around.injector.is_some() => {
                self.around.enqueue(port, mesh.decode(port, body)?, &mesh.clock, true)
            }
            (Tag::Message, None) => self.deliver(port, mesh.decode(port, body)?, mesh)?,
            (Tag::Message, Some(_)) => {
                self.take_piece(port, Piece::Message(mesh.decode(port, body)?), mesh)?
            }
            (Tag::Marker, Some(_)) => {
                self.take_piece(port, Piece::Marker(mesh.decode(port, body)?), mesh)?
            }
            (Tag::MarkerSeen, Some(rounds)) => rounds.acknowledge(port),
            _ => return self.app.receive(port, tag, body, mesh),
        }
        self.settle(mesh)
    }

    fn on_alarm(&mut self, mesh: &mut Mesh) -> Result<()> {
        let now = mesh.clock.now();
        let timers = self.around.timers.iter().map(|(&timer, &due)| (due, timer));
        let timer = timers.min().filter(|&(due, _)| due <= now);
        let first = self.around.waiting.first_entry();
        if let Some(first) = first.filter(|it| it.key().0 <= timer.map_or(now, |(due, _)| due)) {
            let (port, message) = first.remove();
            self.deliver(port, message, mesh)?;
        } else if let Some((_, timer)) = timer {
            self.step(EventKind::Timer { timer }, mesh)?;
        } else if self.is_in_rounds() && self.may_compute(&mesh.place) {
            self.compute_round(mesh)?;
        }
        mesh.wake();
        self.settle(mesh)
    }

    fn on_presence(&mut self, port: Port, mesh: &mut Mesh) -> Result<()> {
        if mesh.membership == Membership::Supervised && mesh.is_lost(port) {
            self.around.waiting.retain(|_, (from, _)| *from != port);
            self.rounds.iter_mut().for_each(|rounds| rounds.lose(port));
        }
        self.detect(port, mesh)?;
        self.settle(mesh)
    }

    fn commit(&mut self, mesh: &mut Mesh) -> Result<()> {
        mesh.is_uncommitted = false;
        let Self { app, node, around, saved_log, .. } = self;
        app.commit(&mut |whole| match mesh.failure() {
            // A step that failed may have left any state.
            Some(failure) => Err(failure.clone()),
            None => guarded(|| match whole {
                true => Saved::whole(node, &mesh.place, &around.params),
                false => Saved::changes(node, &mesh.place, &around.params, saved_log),
            })
            .map_err(|panic| Error::Stopped(format!("its state cannot be saved: {panic}"))),
        })
    }
}
