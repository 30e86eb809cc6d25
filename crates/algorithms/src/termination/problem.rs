//! The problem: every node learns that a computation is over, and none too soon.

use crate::application::blame;
use jeton_core::Observation::{Did, Indicated, Requested, WrappedDid};
use jeton_core::{Activity, Debts, Interest, Judged, LayeredIndication, NoRequest, Observation};
use jeton_core::{Outcome, Place, Problem, Property, Result, Scenario, View};
use serde::{Deserialize, Serialize};

/// Safety.
pub const NEVER_EARLY: Property = Property::safety(
    "never announced early",
    "When a node announces the end, all nodes are passive and no basic message is in flight.",
);
/// Liveness.
pub const ANNOUNCED: Property =
    Property::new("announced in the end", "In the end every node has announced termination.");
/// Non-interference.
pub const UNDISTURBED: Property = Property::safety(
    "basic algorithm undisturbed",
    "A basic message leaves before its node's next step, and no more arrive than were sent.",
);
/// The detector loses nothing.
pub const ALL_ARRIVE: Property =
    Property::new("basic messages arrive", "In the end every basic message has arrived.");

/// What a detector tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Announcement {
    /// The basic algorithm is over everywhere.
    Terminated,
}

impl<Inner> From<Announcement> for LayeredIndication<Announcement, Inner> {
    fn from(announcement: Announcement) -> Self {
        Self::Own(announcement)
    }
}

/// Detecting termination, or only spreading the news of it.
#[derive(Clone, Debug, Default)]
pub struct Termination {
    watches: bool,
    last_basic_event: f64,
    first_announcement: Option<f64>,
}

impl Termination {
    /// The problem of a layer that watches the algorithm under it.
    pub fn detected() -> Self {
        Self { watches: true, ..Self::default() }
    }

    /// The problem of initiators that know from the outset.
    pub fn known() -> Self {
        Self::default()
    }
}

/// What the problem remembers of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Notice {
    announced: bool,
    /// Basic messages that the detector has been handed and has not sent.
    held: u32,
}

/// What the basic algorithm has left to do. The rest of the global state determines it, so it
/// adds no state to a check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Work {
    in_flight: u64,
    /// For each node, its start if that is due and its armed timers; none once it has halted or
    /// crashed.
    prompts: Vec<Option<u32>>,
    all_prompts: u64,
    is_announced: bool,
    /// After a crash, a message that has not arrived may be lost rather than in flight. It then
    /// shows an announcement to be early only by arriving.
    has_crash: bool,
}

impl Work {
    #[inline]
    fn follow(&mut self, place: &Place, activity: Activity) -> Judged {
        let node = place.position();
        match activity {
            Activity::Halted | Activity::Crashed => {
                self.has_crash |= activity == Activity::Crashed;
                self.change_prompts(node, |_| None);
            }
            Activity::Restarted => self.prompts[node] = Some(0),
            Activity::Lost(_) | Activity::Doubled(_) => {}
            _ if self.is_announced => {
                return blame(place, NEVER_EARLY, "is at work after the end was announced");
            }
            Activity::Sent(_) => self.in_flight += 1,
            Activity::Delivered(_) if self.in_flight == 0 => {
                return blame(place, UNDISTURBED, "is handed a basic message too many");
            }
            Activity::Delivered(_) => self.in_flight -= 1,
            Activity::TimerSet => self.change_prompts(node, |prompts| Some(prompts + 1)),
            Activity::Started | Activity::TimerFired | Activity::TimerCancelled => {
                self.change_prompts(node, |prompts| Some(prompts.saturating_sub(1)));
            }
        }
        Ok(())
    }

    fn change_prompts(&mut self, node: usize, change: fn(u32) -> Option<u32>) {
        let prompts = &mut self.prompts[node];
        self.all_prompts -= u64::from(prompts.unwrap_or(0));
        *prompts = prompts.and_then(change);
        self.all_prompts += u64::from(prompts.unwrap_or(0));
    }

    fn announce(&mut self, place: &Place) -> Judged {
        if (self.in_flight == 0 || self.has_crash) && self.all_prompts == 0 {
            self.is_announced = true;
            return Ok(());
        }
        let ids = &place.scenario().ids;
        let left = match self.prompts.iter().position(|prompts| prompts.unwrap_or(0) > 0) {
            Some(active) => format!("node {} is active", ids[active]),
            None => "a basic message is in flight".to_owned(),
        };
        blame(place, NEVER_EARLY, format!("announces the end while {left}"))
    }
}

fn held_back(scenario: &Scenario, node: usize) -> String {
    format!("node {} holds a basic message back", scenario.ids[node])
}

impl Problem for Termination {
    const NAME: &'static str = "termination";
    const SET_UP: fn(&Scenario) -> Result<Self> = |_| Ok(Self::detected());
    type Request = NoRequest;
    type Indication = Announcement;
    type Record = Notice;
    type Monitor = Work;

    fn properties(&self) -> Vec<Property> {
        if self.watches {
            vec![NEVER_EARLY, UNDISTURBED, ALL_ARRIVE, ANNOUNCED]
        } else {
            vec![ANNOUNCED]
        }
    }

    fn new_monitor(&self, scenario: &Scenario) -> Work {
        if !self.watches {
            return Work::default();
        }
        let mut prompts = vec![Some(0); scenario.nodes()];
        scenario.initiators.iter().for_each(|&node| prompts[node as usize] = Some(1));
        Work { prompts, all_prompts: scenario.initiators.len() as u64, ..Work::default() }
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, notice: &mut Notice) -> Judged {
        match seen {
            Indicated(Announcement::Terminated) => notice.announced = true,
            WrappedDid(Activity::Sent(_)) => notice.held += 1,
            Did(Activity::Crashed) => notice.held = 0,
            Did(Activity::Sent(_)) => notice.held = notice.held.saturating_sub(1),
            Did(Activity::Started | Activity::Delivered(_) | Activity::TimerFired)
                if notice.held > 0 =>
            {
                return Err(UNDISTURBED.broken(held_back(place.scenario(), place.position())));
            }
            Did(_) | WrappedDid(_) | Requested(_) => {}
        }
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, work: &mut Work) -> Judged {
        match seen {
            _ if !self.watches => Ok(()),
            WrappedDid(activity) | Did(activity @ (Activity::Crashed | Activity::Restarted)) => {
                work.follow(place, activity)
            }
            Indicated(Announcement::Terminated) => work.announce(place),
            Did(_) | Requested(_) => Ok(()),
        }
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            _ if !self.watches => Interest::None,
            WrappedDid(_) | Did(Activity::Crashed | Activity::Restarted) => Interest::Ordered,
            // Termination is stable: an announcement that is early stays early if it comes sooner.
            Indicated(_) => Interest::MayHasten,
            Did(_) | Requested(_) => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        if view.monitor.in_flight > 0 && !view.monitor.has_crash {
            let key = view.scenario.nodes();
            debts.owe(ALL_ARRIVE, key, || "a basic message never arrives".to_owned());
        }
        for (node, notice) in view.survivors() {
            if notice.held > 0 {
                debts.owe(ALL_ARRIVE, node, || held_back(view.scenario, node));
            }
            if !notice.announced {
                let id = view.scenario.ids[node];
                debts.owe(ANNOUNCED, node, || format!("node {id} never announces the end"));
            }
        }
    }

    #[inline]
    fn measure(&mut self, time: f64, _: &Place, seen: Observation<Self>) {
        match seen {
            WrappedDid(_) => self.last_basic_event = time,
            Indicated(_) => _ = self.first_announcement.get_or_insert(time),
            Did(_) | Requested(_) => {}
        }
    }

    fn outcome(&self, _: &View<Self>) -> Outcome {
        // In a run without a clock, every time is 0.
        let announced = self.first_announcement.filter(|&time| time > 0.0);
        let times = announced.map(|announced| {
            [("terminated_at", self.last_basic_event), ("announced_at", announced)]
        });
        times.into_iter().flatten().map(|(name, time)| (name.to_owned(), time.into())).collect()
    }
}
