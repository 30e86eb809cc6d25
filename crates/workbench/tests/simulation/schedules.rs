//! Plays the schedules in `testdata`, so that a new case is a new text file.
//!
//! Each line is a command, which calls nodes by id. What it must print follows `----`, up to a
//! blank line. With `REGENERATE=1` the files get what is printed now: read the diff.
//!
//! | command | meaning |
//! |---|---|
//! | `setup WORDS` | begins the system of `jeton run WORDS` |
//! | `start 1`, `timer 1` | node 1 starts; its timer fires |
//! | `request 1 TEXT` | its application makes the call whose JSON, without quotes, holds `TEXT` |
//! | `deliver 1->2 TEXT` | the oldest message that begins with `TEXT` arrives; `1->2:0` is on port 0 |
//! | `drain` | makes every step that is due, so nobody asks again |
//! | `verdict` | prints what is broken, or what is owed at rest |
//! | `mark`, `loop` | `loop` must find the nodes and links as at `mark`, and prints what is owed |
//! | `indications`, `messages` | prints all so far |
//! | `state 1` | prints that node |

use jeton_core::report::Finish;
use jeton_core::trace::Event;
use jeton_core::{Action, Json, Move, Problem, Situation, Stepper, Violation};
use jeton_workbench::Workbench;
use std::{fs, path::Path};

struct Player {
    stepper: Stepper,
    events: Vec<Event>,
    mark: Option<String>,
}

impl Player {
    fn new(words: &str) -> Self {
        let system = Workbench::new().prepare(&words.parse().unwrap()).unwrap().system;
        Self { stepper: Stepper::new(&system), events: Vec::new(), mark: None }
    }

    /// The lines that `command` prints, or `None` if it is not possible.
    fn obey(&mut self, command: &str) -> Option<Vec<String>> {
        let scenario = self.stepper.system().scenario.clone();
        let (ids, events) = (&scenario.ids, self.events.iter());
        match command.split_once(' ').unwrap_or((command, "")) {
            ("verdict", "") => return self.verdict(),
            ("loop", "") => {
                let debts = self.stepper.debts(Situation::BusyCycle);
                let owed = debts.iter().map(|debt| line("owed", &debt.violation));
                return (self.mark == Some(self.nodes_and_links())).then(|| owed.collect());
            }
            ("indications", "") => {
                let each = events.flat_map(|at| at.indications.iter().map(|told| (at.node, told)));
                let show = |(node, told)| format!("{}: {}", ids[node], bare(told));
                return Some(each.map(show).collect());
            }
            ("messages", "") => {
                let each = events.flat_map(|at| at.sends.iter().map(|sent| (ids[at.node], sent)));
                let each = each.map(|(id, sent)| (id, ids[sent.to], bare(&sent.body)));
                return Some(each.map(|(from, to, body)| format!("{from}->{to} {body}")).collect());
            }
            ("state", id) => {
                let node = scenario.position_of(id.parse().ok()?).ok()?;
                return Some(vec![bare(&serde_json::json!(self.stepper.locals()[node].node))]);
            }
            ("mark", "") => self.mark = Some(self.nodes_and_links()),
            ("drain", "") => {
                while let Some(next) = self.stepper.enabled().into_iter().find(|next| next.due) {
                    self.apply(&next.step);
                }
            }
            _ => {
                let mut steps = self.stepper.enabled().into_iter().map(|next| next.step);
                self.apply(&steps.find(|step| self.is_meant(command, step))?);
            }
        }
        Some(Vec::new())
    }

    fn apply(&mut self, step: &Move) {
        self.events.push(self.stepper.apply(step, None).unwrap());
    }

    fn is_meant(&self, command: &str, Move { node, action, .. }: &Move) -> bool {
        let (system, words) = (self.stepper.system(), Vec::from_iter(command.splitn(3, ' ')));
        let (ids, text) = (&system.scenario.ids, words.get(2).copied().unwrap_or(""));
        let id = ids[*node].to_string();
        match (&words[..], action) {
            (["start", at], Action::Start) | (["timer", at], Action::Timer { .. }) => *at == id,
            (["request", at, _], Action::Request { request }) => {
                *at == id && bare(&system.problem.show_request(request)).contains(text)
            }
            (["deliver", at, ..], Action::Deliver { port, message }) => {
                let from = ids[system.scenario.network.far_end(*node, *port).node as usize];
                (*at == format!("{from}->{id}") || *at == format!("{from}->{id}:{port}"))
                    && format!("{:?}", message.body).starts_with(text)
            }
            _ => false,
        }
    }

    fn verdict(&self) -> Option<Vec<String>> {
        let finish = self.stepper.finish();
        Some(match (self.stepper.violation(), finish.violations()) {
            _ if matches!(finish, Finish::Stopped(_)) => return None,
            (Some(violation), _) => vec![line("broken", violation)],
            (None, []) => vec!["holds".to_owned()],
            (None, owed) => owed.iter().map(|violation| line("owed", violation)).collect(),
        })
    }

    fn nodes_and_links(&self) -> String {
        let nodes = Vec::from_iter(self.stepper.locals().iter().map(|local| &local.node));
        let links = self.stepper.in_transit().map(|(to, port, sent)| (to, port, &sent.body));
        format!("{nodes:?} {:?}", Vec::from_iter(links))
    }
}

fn line(how: &str, Violation { property, detail }: &Violation) -> String {
    format!("{how}: {property}: {detail}")
}

fn bare(json: &Json) -> String {
    json.to_string().replace('"', "")
}

/// `case` with what its commands print now.
fn play(case: &str, path: &Path) -> String {
    let (mut lines, mut played, mut player) = (case.lines().peekable(), Vec::new(), None);
    while let Some(line) = lines.next() {
        played.push(line.to_owned());
        if let Some(words) = line.strip_prefix("setup ") {
            player = Some(Player::new(words));
        } else if !line.is_empty() && !line.starts_with('#') {
            let printed = player.as_mut().and_then(|player| player.obey(line));
            let at = played.len();
            let printed =
                printed.unwrap_or_else(|| panic!("{path:?}:{at}: {line} is not possible"));
            if lines.peek() == Some(&"----") {
                while lines.next_if(|expected| !expected.is_empty()).is_some() {}
            }
            played.extend((!printed.is_empty()).then(|| format!("----\n{}", printed.join("\n"))));
        }
    }
    played.join("\n") + "\n"
}

#[test]
fn every_case_prints_what_it_says() {
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = Vec::from_iter(list(Path::new("tests/testdata")).flat_map(|folder| list(&folder)));
    let cases = paths.iter().filter(|path| path.extension().is_some_and(|end| end == "txt"));
    let mut differences = String::new();
    for path in cases {
        let case = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(case.contains("\n----\n"), "{path:?} expects nothing");
        let played = play(&case, path);
        if std::env::var_os("REGENERATE").is_some() {
            fs::write(path, played).unwrap();
        } else if played != case {
            differences += &format!("{path:?} now plays as\n{played}\n");
        }
    }
    assert!(!paths.is_empty() && differences.is_empty(), "{differences}");
}
