//! From a trace to what a page shows. `web/src/model/recording.ts` reads its JSON.

use crate::body::Body;
use crate::chart::Chart;
use crate::events::Events;
use crate::opening::Opening;
use crate::{Window, html};
use jeton_core::report::{self, BoundReport, Conditions, Finish, PropertyReport, Report};
use jeton_core::trace::{Disconnection, Header, Line, Reader, Replay};
use jeton_core::{Channels, Error, Json, Knows, Outcome, Program, Result, Timing, Verdict, refuse};
use jeton_workbench::Workbench;
use serde::Serialize;
use std::io::BufRead;

/// A window of a trace, with all that is needed to show it.
#[derive(Debug, Serialize)]
pub struct Recording {
    algorithm: String,
    layers: Vec<String>,
    problem: String,
    origin: String,
    summary: Option<String>,
    channels: Channels,
    pub(crate) timing: Timing,
    has_faults: bool,
    disconnections: Vec<Disconnection>,
    broken_assumptions: Vec<&'static str>,
    pub(crate) network: Chart,
    pub(crate) opening: Opening,
    /// How many events come before the window, and how many the trace has.
    pub(crate) skipped: u64,
    total: u64,
    pub(crate) events: Events,
    #[serde(rename = "loop")]
    pub(crate) loop_start: Option<u64>,
    pub(crate) finish: Finish,
    properties: Vec<PropertyReport>,
    bounds: Vec<BoundReport>,
    outcome: Outcome,
    failed_test: Option<FailedTest>,
}

/// The test of an exercise that a submission fails.
#[derive(Debug, Serialize)]
pub struct FailedTest {
    /// The submission's file.
    pub submission: String,
    /// The exercise's title.
    pub exercise: String,
    /// The command that the test stands for.
    pub test: String,
    /// Why it fails.
    pub cause: String,
}

impl Recording {
    /// The most steps in one page. With the two limits below, it keeps a browser quick.
    pub const MAX_STEPS: usize = 250_000;
    /// The most messages in one page.
    pub const MAX_MESSAGES: usize = 500_000;
    /// The most bytes of distinct states and messages in one page.
    pub const MAX_BYTES: usize = 100_000_000;

    /// Reads the `window` of `trace`. If `workbench` has the algorithm and the trace replays on
    /// it, the page also shows first states, every property and the bounds.
    pub fn read(workbench: &Workbench, mut trace: impl BufRead, window: Window) -> Result<Self> {
        Self::read_from(workbench, &mut trace, window)
    }

    fn read_from(workbench: &Workbench, trace: &mut dyn BufRead, window: Window) -> Result<Self> {
        let (header, mut lines) = Reader::new(trace)?;
        let (nodes, conditions) = (header.ids.len(), header.conditions);
        let (mut recording, mut replay) = Self::before_any_event(workbench, header)?;
        while let Some(mut line) = lines.next().transpose()? {
            match replay.as_mut().map(|replay| replay.follow(&line)) {
                Some(Ok(Some(finish))) if ends_alike(&line, &finish) => line = Line::End(finish),
                Some(Ok(Some(_)) | Err(_)) => replay = None,
                Some(Ok(None)) | None => {}
            }
            let mut event = match line {
                Line::Event(event) => event,
                Line::Loop(_) => {
                    recording.loop_start = Some(recording.total);
                    continue;
                }
                Line::End(finish) => {
                    recording.finish = finish;
                    continue;
                }
            };
            if event.node >= nodes || event.sends.iter().any(|sent| sent.to >= nodes) {
                refuse!("line {} of the trace names a node beyond its {nodes}", lines.line());
            }
            for sent in &mut event.sends {
                sent.body = serde_json::json!(Body::of(&sent.kind, &sent.body));
            }
            recording.total += 1;
            if recording.total < window.first {
                recording.skipped += 1;
                recording.opening.absorb(event);
            } else if recording.total <= window.last {
                recording.events.push(event);
                recording.admit()?;
            }
        }
        if window.first > recording.total.max(1) {
            refuse!(
                "the window starts at step {}, but the trace has {}",
                window.first,
                recording.total
            );
        }
        recording.judge(replay, conditions);
        Ok(recording)
    }

    fn before_any_event(workbench: &Workbench, header: Header) -> Result<(Self, Option<Replay>)> {
        let network = header.network.network(header.ids.len());
        let network = network.map_err(|cause| Error(format!("the trace is damaged: {cause}")))?;
        Chart::admit(&network)?;
        let system = workbench.system_of(&header).ok();
        let replay = system.as_ref().map(Replay::new);
        let first_state = |node: usize| {
            let local = replay.as_ref()?.stepper().locals().get(node)?;
            serde_json::to_value(&local.node).ok()
        };
        let weights_matter = match &system {
            Some(system) => system.program.needs.knows.contains(Knows::WEIGHTS),
            None => header.problem.contains("minimum"),
        };
        let recording = Self {
            algorithm: header.algorithm.clone(),
            layers: header.layers.clone(),
            problem: header.problem.clone(),
            origin: header.origin.clone(),
            summary: system.as_ref().map(|system| summary(&system.program)),
            channels: header.channels,
            timing: header.timing.unwrap_or_default(),
            has_faults: header.conditions.faults,
            disconnections: header.disconnections.clone(),
            broken_assumptions: Vec::new(),
            opening: Opening::new(
                (0..network.nodes()).map(|node| first_state(node).unwrap_or(Json::Null)),
            ),
            network: Chart::new(header, &network, weights_matter),
            skipped: 0,
            total: 0,
            events: Events::default(),
            loop_start: None,
            finish: Finish::Completed(Vec::new()),
            properties: Vec::new(),
            bounds: Vec::new(),
            outcome: Outcome::new(),
            failed_test: None,
        };
        Ok((recording, replay))
    }

    /// Refuses a window that its latest event has made too large.
    fn admit(&self) -> Result<()> {
        let limit = if self.events.len() > Self::MAX_STEPS {
            format!("{} steps", Self::MAX_STEPS)
        } else if self.events.messages() + self.opening.in_transit.len() > Self::MAX_MESSAGES {
            format!("{} messages", Self::MAX_MESSAGES)
        } else if self.events.bytes() > Self::MAX_BYTES {
            format!("{} MB", Self::MAX_BYTES / 1_000_000)
        } else {
            return Ok(());
        };
        let fitting = self.events.len() as u64 - 1;
        let first = if fitting == 0 { 1 } else { self.skipped + 1 };
        let last = first + fitting.saturating_sub(1);
        refuse!(
            "the run is too large to draw: a page holds {limit}; pick a part of its trace, as in \
             jeton view TRACE --window {first}..{last}"
        )
    }

    fn judge(&mut self, replay: Option<Replay>, conditions: Conditions) {
        self.properties =
            PropertyReport::all(&[], self.finish.violations(), &[], Verdict::Inconclusive);
        let Some(replay) = replay else { return };
        let system = replay.stepper().system();
        let run = replay.stepper().run(self.finish.clone(), conditions);
        if let Ok(report) = Report::new(system, &run) {
            self.properties = report.properties;
            self.broken_assumptions = report.broken_assumptions;
            if report.verdict == Verdict::Holds {
                self.outcome = report.outcome;
            }
        }
        // A report has bounds only once the run is complete, but they are worth seeing before.
        // A run that loops has no total to bound.
        if self.loop_start.is_none() && self.broken_assumptions.is_empty() {
            self.bounds = report::bounds(&system.program, &system.scenario, &run);
        }
    }

    /// Says which `test` this run fails.
    pub fn failing(self, test: FailedTest) -> Self {
        Self { failed_test: Some(test), ..self }
    }

    /// One HTML file that works offline.
    pub fn page(&self) -> String {
        html::page("recording", self)
    }

    /// Whether the window includes the last event.
    pub(crate) fn reaches_end(&self) -> bool {
        self.skipped + self.events.len() as u64 == self.total
    }
}

/// Whether `line` ends a run as `finish` does, in whatever words.
fn ends_alike(line: &Line, finish: &Finish) -> bool {
    let broken = |finish: &Finish| {
        let properties = finish.violations().iter().map(|violation| violation.property.clone());
        (std::mem::discriminant(finish), Vec::from_iter(properties))
    };
    matches!(line, Line::End(recorded) if broken(recorded) == broken(finish))
}

/// What the algorithm does, and what each layer adds.
fn summary(Program { entry, layers, .. }: &Program) -> String {
    let layers = layers.iter().map(|layer| format!(" With {}: {}", layer.name, layer.summary()));
    std::iter::once(entry.summary().to_owned()).chain(layers).collect()
}
