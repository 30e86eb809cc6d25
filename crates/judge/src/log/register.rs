//! Finding an order of a register's log that is not linearizable, if causality allows one.
//!
//! An order is not linearizable exactly if two values must each precede the other (Gibbons and
//! Korach 1997): an operation on A returns before one on B is called, and one on B before one on A.
//! Of those two returns, let A's come first. Such an order exists exactly if A's return has heard of
//! neither call, and B's has not heard of A's.

use super::causes::Clocks;
use super::decisions::bring_forward;
use super::script::Cue;
use jeton_algorithms::register::{Indication, Register, Request};
use jeton_core::{Problem, Result, System, refuse};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

/// Each call may keep a clock of four bytes a client.
const MOST_CALLS_TIMES_CLIENTS: usize = 250_000_000;

/// The operations on one value. A client's first return and last call can do all that its others can.
#[derive(Default)]
struct Operations {
    /// By client.
    first_returns: BTreeMap<usize, Return>,
    /// By client, the fewest calls that any of those returns has heard of.
    least_heard: Option<Rc<Vec<u32>>>,
    /// By client, how many calls it had made before.
    last_calls: BTreeMap<usize, u32>,
}

impl Operations {
    fn note_return(&mut self, client: usize, order: Option<usize>, heard: &Rc<Vec<u32>>) {
        let Entry::Vacant(first) = self.first_returns.entry(client) else { return };
        first.insert(Return { order, heard: heard.clone() });
        let Some(least) = &mut self.least_heard else {
            self.least_heard = Some(heard.clone());
            return;
        };
        let pairs = Rc::make_mut(least).iter_mut().zip(heard.iter());
        pairs.for_each(|(least, &heard)| *least = heard.min(*least));
    }

    fn least_heard_of(&self, client: usize) -> u32 {
        self.least_heard.as_ref().map_or(u32::MAX, |least| least[client])
    }
}

struct Return {
    /// Its step's line. The first value has none.
    order: Option<usize>,
    /// By client, how many calls it has heard of.
    heard: Rc<Vec<u32>>,
}

/// Puts `run` in an order that is not linearizable, if there is one.
pub(super) fn expose(system: &System, run: &mut [(usize, &Cue)]) -> Result<()> {
    if system.program.problem != Register::NAME {
        return Ok(());
    }
    let (clients, values) = operations(run, system.scenario.nodes())?;
    let returns = (0..clients).find_map(|client| conflict_at(client, &values));
    for order in returns.into_iter().flatten().rev().flatten() {
        let step = run.iter().position(|it| it.1.order == order);
        bring_forward(run, step.expect("a return is a step"));
    }
    Ok(())
}

/// The lines of such returns on A and on B, if this `client` makes the call on A.
fn conflict_at(client: usize, values: &BTreeMap<u64, Operations>) -> Option<[Option<usize>; 2]> {
    let least_informed =
        |value: u64| values[&value].first_returns.values().min_by_key(|it| it.heard[client]);
    let heard = values.iter().map(|(&value, all)| (all.least_heard_of(client), value));
    let mut informed = BTreeSet::from_iter(heard);
    let calls = values.iter().filter_map(|(&a, all)| Some((*all.last_calls.get(&client)?, a)));
    // By client, its last calls on the values that can return before the call at hand.
    let mut rivals = BTreeMap::<usize, BTreeSet<(u32, u64)>>::new();
    for (call, a) in BTreeSet::from_iter(calls) {
        while let Some(&(_, b)) = informed.first().filter(|it| it.0 <= call) {
            informed.pop_first();
            for (&other, &last) in &values[&b].last_calls {
                rivals.entry(other).or_default().insert((last, b));
            }
        }
        for (&other, calls) in &rivals {
            let Some(&(last, b)) = calls.iter().rfind(|it| it.1 != a) else { continue };
            if values[&a].least_heard_of(other) > last {
                continue;
            }
            let is_unaware = |it: &&Return| it.heard[client] <= call && it.heard[other] <= last;
            if let Some(first) = values[&a].first_returns.values().find(is_unaware) {
                return Some([first.order, least_informed(b)?.order]);
            }
        }
    }
    None
}

/// How many nodes make calls, and their operations by value.
fn operations(run: &[(usize, &Cue)], nodes: usize) -> Result<(usize, BTreeMap<u64, Operations>)> {
    let callers = Vec::from_iter(run.iter().filter(|it| it.1.request.is_some()).map(|it| it.0));
    let calls = callers.len();
    let clients: HashMap<usize, usize> =
        BTreeSet::from_iter(callers).into_iter().zip(0..).collect();
    if calls.saturating_mul(clients.len()) > MOST_CALLS_TIMES_CLIENTS {
        refuse!(
            "this log has {calls} calls by {} clients; their product may be at most {MOST_CALLS_TIMES_CLIENTS}",
            clients.len()
        );
    }
    let (mut clocks, mut writing) = (Clocks::new(nodes, clients.len()), HashMap::new());
    let mut values = BTreeMap::<u64, Operations>::new();
    values.entry(0).or_default().note_return(clients.len(), None, &Rc::new(vec![0; clients.len()]));
    for &(node, cue) in run {
        let client = clients.get(&node).copied();
        let heard = clocks.follow(node, cue, client.filter(|_| cue.request.is_some()));
        let Some((client, call)) = client.and_then(|it| Some((it, heard[it].checked_sub(1)?)))
        else {
            continue;
        };
        if let Some(&Request::Write(value)) = cue.request.as_ref().map(|it| it.decoded()).as_deref()
        {
            writing.insert(client, value);
            values.entry(value).or_default().last_calls.insert(client, call);
        }
        for told in &cue.indications {
            let value = match *told.decoded() {
                Indication::Read(value) => Some(value),
                Indication::Written => writing.remove(&client),
            };
            if let Some(all) = value.map(|value| values.entry(value).or_default()) {
                all.last_calls.insert(client, call);
                all.note_return(client, Some(cue.order), heard);
            }
        }
    }
    Ok((clients.len(), values))
}

#[cfg(test)]
mod tests {
    use crate::Log;
    use jeton_core::{Rng, Verdict};
    use serde_json::json;

    #[derive(Clone, Copy)]
    struct Operation {
        is_write: bool,
        value: u64,
        /// Lines of the log.
        call: usize,
        answer: usize,
    }

    /// The definition, given the time of each line.
    fn is_linearizable(left: &[Operation], times: &[usize], register: u64) -> bool {
        left.is_empty()
            || left.iter().enumerate().any(|(index, next)| {
                left.iter().all(|other| times[other.answer] >= times[next.call])
                    && (next.is_write || next.value == register)
                    && is_linearizable(
                        &[&left[..index], &left[index + 1..]].concat(),
                        times,
                        next.value,
                    )
            })
    }

    /// Whether that is so in every order that puts each line after its `causes`. 0 is no time yet.
    fn in_every_order(all: &[Operation], causes: &[Vec<usize>], times: &mut [usize]) -> bool {
        let now = times.iter().filter(|&&it| it > 0).count() + 1;
        if now > times.len() {
            return is_linearizable(all, times, 0);
        }
        (0..times.len()).all(|line| {
            if times[line] > 0 || causes[line].iter().any(|&cause| times[cause] == 0) {
                return true;
            }
            times[line] = now;
            let holds = in_every_order(all, causes, times);
            times[line] = 0;
            holds
        })
    }

    #[test]
    fn too_many_clients_are_refused() {
        let read = |node| json!({"node": node, "event": "request", "request": "Read"}).to_string();
        let mut log = Log::default();
        log.read("log", Vec::from_iter((1..16_000).map(read)).join("\n").as_bytes()).unwrap();
        let error = log.judge("register", Default::default(), None).err().unwrap();
        assert!(error.0.contains("15999 calls by 15999 clients"), "{error}");
    }

    #[test]
    fn a_log_holds_exactly_if_every_order_is_linearizable() {
        let (mut rng, mut verdicts) = (Rng::new(0, "logs"), [0; 2]);
        for _ in 0..3000 {
            let (mut lines, mut causes, mut all) =
                (Vec::new(), Vec::new(), Vec::<Operation>::new());
            let (mut open, mut latest) = ([None::<usize>; 3], [None::<usize>; 3]);
            let mut known = [const { Vec::<u64>::new() }; 3];
            let mut known_at: Vec<(usize, Vec<u64>)> = Vec::new();
            while all.len() < 4 || open.iter().any(Option::is_some) {
                let (node, here) = (rng.below(3) as usize, lines.len());
                let mut line = json!({"node": node + 1, "event": "timer", "sends": []});
                let mut before = Vec::from_iter(latest[node]);
                if let Some(index) = open[node].take() {
                    let sender = rng.below(here as u64) as usize;
                    if known_at[sender].0 != node {
                        let sent: &mut serde_json::Value = &mut lines[sender];
                        sent["sends"]
                            .as_array_mut()
                            .unwrap()
                            .push(json!({"message": here, "to": node + 1}));
                        (line["event"], line["message"]) = ("deliver".into(), here.into());
                        known[node].extend(&known_at[sender].1);
                        before.push(sender);
                    }
                    let Operation { is_write, value, answer, .. } = &mut all[index];
                    if !*is_write && !known[node].is_empty() && rng.chance(0.9) {
                        *value = known[node][rng.below(known[node].len() as u64) as usize];
                    }
                    *answer = here;
                    line["indications"] =
                        if *is_write { json!(["Written"]) } else { json!([{"Read": value}]) };
                } else if all.len() < 4 {
                    let is_write = rng.chance(0.5);
                    let value = if is_write { here as u64 + 1 } else { 0 };
                    known[node].extend(is_write.then_some(value));
                    open[node] = Some(all.len());
                    all.push(Operation { is_write, value, call: here, answer: here });
                    line["event"] = "request".into();
                    line["request"] =
                        if is_write { json!({"Write": value}) } else { json!("Read") };
                } else {
                    continue;
                }
                latest[node] = Some(here);
                known_at.push((node, known[node].clone()));
                lines.push(line);
                causes.push(before);
            }
            let text = Vec::from_iter(lines.iter().map(ToString::to_string)).join("\n");
            let mut log = Log::default();
            log.read("log", text.as_bytes()).unwrap();
            let verdict = log.judge("register", Default::default(), None).unwrap().report.verdict;
            let holds = in_every_order(&all, &causes, &mut vec![0; lines.len()]);
            assert_eq!(verdict, if holds { Verdict::Holds } else { Verdict::Violated }, "{text}");
            verdicts[usize::from(holds)] += 1;
        }
        assert!(verdicts.iter().all(|&count| count > 300), "{verdicts:?}");
    }
}
