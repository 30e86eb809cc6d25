//! Symmetry, found in the table of local steps with no annotation (compare Ip and Dill 1996).
//!
//! A *swap* exchanges two nodes that have the same neighbours. Nobody says how it renames a state
//! or a message. It pairs the first states, and whenever a step is taken, it takes the paired step
//! too and pairs what the two make: local states, messages, observations and outputs. The monitor,
//! the outputs and the environment are paired in the same way, write by write. A pairing must be a
//! function and its own inverse, and the first step that contradicts it refutes the swap.
//!
//! Why nothing is lost. The steps that are compared are closed under all the swaps. So if a search
//! expands a state, each *image* of that state under any series of swaps has just the images of
//! its transitions. By induction on a run, each reachable state is then an image of a stored one.
//! Swaps fix the first state, so each image of a run is a run too. Nothing is assumed of
//! properties: they are [judged on the images](crate::reduction::Images).

use super::links::CLOSE;
use super::{Fields, Map, Step, Table, Write};
use crate::budget::{Flow, Stop, speculating};
use jeton_core::{Action, Envelope, Port, Timer};
use smallvec::SmallVec;
use std::collections::VecDeque;

/// What a number stands for.
#[derive(Clone, Copy)]
enum Sort {
    /// A value of this field.
    Value(u32),
    Input,
    /// A letter that is written to this field.
    Letter(u32),
    Step,
}

impl Sort {
    fn row(self) -> usize {
        match self {
            Sort::Input => 0,
            Sort::Step => 1,
            Sort::Value(field) => 2 + 2 * field as usize,
            Sort::Letter(field) => 3 + 2 * field as usize,
        }
    }
}

/// A map from a row and a column, both of which are numbered from 0 with few gaps.
#[derive(Default)]
struct Grid(Vec<Vec<u32>>);

impl Grid {
    const EMPTY: u32 = u32::MAX;

    fn get(&self, row: usize, column: u32) -> Option<u32> {
        self.0.get(row)?.get(column as usize).copied().filter(|&it| it != Self::EMPTY)
    }

    fn get_or_insert(&mut self, row: usize, column: u32, value: u32) -> u32 {
        self.get(row, column).unwrap_or_else(|| {
            self.0.resize_with(self.0.len().max(row + 1), Vec::new);
            let cells = &mut self.0[row];
            cells.resize(cells.len().max(column as usize + 1), Self::EMPTY);
            cells[column as usize] = value;
            value
        })
    }
}

struct Swap {
    nodes: [usize; 2],
    /// The image of each field.
    fields: Vec<usize>,
    /// By sort and number.
    images: Grid,
}

/// What must be compared with its images.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    Steps(u32, u32, bool),
    Write(Write, u32),
}

/// Two nodes that have turned out to differ, and where that showed.
pub type Asymmetry = ([usize; 2], String);

#[derive(Default)]
pub struct Symmetry {
    /// Sets of nodes that are interchangeable, for all that has been seen.
    pub classes: Vec<Vec<usize>>,
    /// Class by class, one for each member and the next.
    swaps: Vec<Swap>,
    uncompared: VecDeque<Use>,
    /// A bit for each swap under which it has been compared.
    compared: Map<Use, u32>,
    /// By a field and a node, then by value, a number that they share with their images alone.
    colours: Grid,
    coloured: u32,
    /// A comparison has failed or stopped halfway, so that some images are missing.
    pub is_void: bool,
}

impl Symmetry {
    pub fn swaps(&self) -> usize {
        self.swaps.len()
    }

    /// How many permutations of the nodes the swaps make.
    pub fn order(&self) -> f64 {
        self.classes.iter().flat_map(|class| 1..=class.len()).map(|it| it as f64).product()
    }

    /// The image of each field under a `swap`.
    pub fn fields(&self, swap: usize) -> &[usize] {
        &self.swaps[swap].fields
    }

    /// The image of a `step` that a search has met, under one swap after another.
    pub fn step_image(&self, step: u32, swaps: &[u8]) -> u32 {
        swaps.iter().fold(step, |step, &swap| self.image(swap.into(), Sort::Step, step))
    }

    /// Notes that a search relies on the steps for `input` in `local`, and whether it takes them.
    pub(super) fn rely_on_steps(&mut self, input: u32, local: u32, are_taken: bool) {
        self.rely_on(Use::Steps(input, local, are_taken));
    }

    /// The same for a `write` to a field of the whole system, which has this `value`.
    pub(super) fn rely_on_write(&mut self, write: Write, value: u32) {
        self.rely_on(Use::Write(write, value));
    }

    fn rely_on(&mut self, used: Use) {
        self.uncompared.extend((!self.swaps.is_empty()).then_some(used));
    }

    fn image(&self, swap: usize, sort: Sort, number: u32) -> u32 {
        self.swaps[swap].image(sort, number).expect("it has been paired")
    }
}

impl Swap {
    fn new(fields: &Fields, nodes @ [one, other]: [usize; 2]) -> Self {
        let of_node =
            |node| nodes.iter().position(|&it| it == node).map_or(node, |at| [other, one][at]);
        let of_field = |field| {
            if !fields.links().contains(&field) {
                return of_node(field);
            }
            let [sender, receiver] =
                [fields.link(field).sender, fields.link(field).receiver].map(of_node);
            fields
                .inbound(receiver)
                .find(|&it| fields.link(it).sender == sender)
                .expect("they are twins")
        };
        Self { nodes, fields: (0..fields.count()).map(of_field).collect(), images: Grid::default() }
    }

    fn image(&self, sort: Sort, number: u32) -> Option<u32> {
        self.images.get(sort.row(), number)
    }

    /// Pairs `one`, of this `sort`, with `other`. False if either has another partner.
    fn pair(&mut self, sort: Sort, one: u32, other: u32) -> bool {
        let mirrored = if let Sort::Value(field) = sort {
            Sort::Value(self.fields[field as usize] as u32)
        } else {
            sort
        };
        self.images.get_or_insert(sort.row(), one, other) == other
            && self.images.get_or_insert(mirrored.row(), other, one) == one
    }

    fn port(&self, fields: &Fields, node: usize, port: Port) -> Port {
        fields.link(self.fields[fields.arriving(node, port)]).port
    }

    fn timer(&self, fields: &Fields, node: usize, mut timer: Timer) -> Timer {
        timer.port = timer.port.map(|port| self.port(fields, node, port));
        timer
    }
}

impl Table {
    /// Beyond this, finding the order of the nodes in a state would cost more than all else.
    pub const MOST_SYMMETRIC_NODES: usize = 32;

    /// Sorts the nodes into classes, by all that is known to tell them apart. A search begins
    /// again for each pair that differs, so a node is tried only in the last two classes of its twins.
    pub fn symmetric_classes(&self) -> Vec<Vec<usize>> {
        let neighbours = |node: usize, except: usize| {
            let mut all = Vec::from_iter(self.system.scenario.network.neighbours(node));
            all.retain(|&it| it != except);
            all.sort_unstable();
            all
        };
        // Nothing says which of two parallel links is the image of which.
        let has_parallel = |node| !neighbours(node, usize::MAX).is_sorted_by(|a, b| a < b);
        if (0..self.fields.nodes).any(has_parallel) {
            return Vec::new();
        }
        let mut classes: Vec<Vec<usize>> = Vec::new();
        for node in 0..self.fields.nodes {
            let last = |class: &[usize]| class[class.len() - 1];
            let twins = classes
                .iter_mut()
                .rev()
                .filter(|it| neighbours(last(it), node) == neighbours(node, last(it)));
            let differs = |other| self.cautions.asymmetries.iter().any(|it| it.0 == [other, node]);
            match twins.take(2).find(|class| !differs(last(class))) {
                Some(class) => class.push(node),
                None => classes.push(vec![node]),
            }
        }
        classes.retain(|class| class.len() > 1);
        classes
    }

    /// Takes the nodes of each class for interchangeable. No step has been met, and no link of the
    /// `first` state holds a message.
    pub fn assume_symmetry(&mut self, first: &[u32]) -> Flow {
        let (classes, fields) = (self.symmetric_classes(), self.fields.clone());
        let pairs = classes.iter().flat_map(|class| class.windows(2));
        let swaps = pairs.map(|pair| Swap::new(&fields, [pair[0], pair[1]])).collect();
        self.symmetry = Symmetry { classes, swaps, ..Symmetry::default() };
        for swap in 0..self.symmetry.swaps() {
            for (field, &value) in first.iter().enumerate().skip(fields.monitor) {
                self.symmetry.swaps[swap].pair(Sort::Value(field as u32), value, value);
            }
            let alike = |node| {
                self.pair_locals(swap, node, first[node], first[self.symmetry.fields(swap)[node]])
            };
            if !(0..fields.nodes).all(alike) {
                return Err(self.refute(swap, "they begin differently".to_owned()));
            }
        }
        Ok(())
    }

    /// Compares all that a search has come to rely on with its images, and those with theirs.
    pub(super) fn verify_symmetry(&mut self, allows: impl Fn(u64) -> Flow) -> Flow {
        if std::mem::replace(&mut self.symmetry.is_void, true) {
            return Err(Stop::Restart);
        }
        let mut orbit = Vec::new();
        // An orbit is finished first, since what comes later starts from its results.
        while let Some(used) = orbit.pop().or_else(|| self.symmetry.uncompared.pop_front()) {
            let done = std::mem::replace(self.symmetry.compared.entry(used).or_default(), u32::MAX);
            for swap in (0..self.symmetry.swaps()).filter(|swap| done >> swap & 1 == 0) {
                self.bytes += Self::ENTRY_BYTES / 2;
                let image = self.compare(swap, used)?;
                let known = self.symmetry.compared.entry(image).or_default();
                orbit.extend((*known == 0).then_some(image));
                *known |= 1 << swap;
            }
            if done != u32::MAX {
                allows(self.bytes)?;
            }
        }
        self.symmetry.is_void = false;
        Ok(())
    }

    /// The image of what is `used`, if the two agree.
    fn compare(&mut self, swap: usize, used: Use) -> Flow<Use> {
        match used {
            Use::Steps(input, local, is_taken) => {
                let node = self.inputs[input as usize].0;
                let image = (
                    self.input_image(swap, input),
                    self.symmetry.image(swap, Sort::Value(node as u32), local),
                );
                let own = self.steps_of(input, local)?;
                let others = speculating(self.steps_of(image.0, image.1))?.unwrap_or_default();
                if own.len() != others.len()
                    || !own.zip(others.clone()).all(|it| self.pair_steps(swap, it))
                {
                    let handler = self.name(&self.system.place(node), self.action(input));
                    return Err(self.refute(swap, format!("{handler} tells them apart")));
                }
                if is_taken {
                    self.note_met(others)?;
                }
                Ok(Use::Steps(image.0, image.1, is_taken))
            }
            Use::Write(write, value) => {
                let field = write.field as usize;
                let letter = match field == self.fields.environment {
                    true => self.input_image(swap, write.letter),
                    false => self.symmetry.image(swap, Sort::Letter(field as u32), write.letter),
                };
                let image = (
                    Write { letter, ..write },
                    self.symmetry.image(swap, Sort::Value(field as u32), value),
                );
                match (self.after_write(write, value)?, self.after_write(image.0, image.1)?) {
                    (None, None) => {}
                    (Some(one), Some(other))
                        if self.symmetry.swaps[swap].pair(
                            Sort::Value(field as u32),
                            one,
                            other,
                        ) => {}
                    _ => {
                        return Err(self.refute(
                            swap,
                            "the problem or the outputs tell them apart".to_owned(),
                        ));
                    }
                }
                Ok(Use::Write(image.0, image.1))
            }
        }
    }

    fn refute(&mut self, swap: usize, cause: String) -> Stop {
        self.cautions.asymmetries.push((self.symmetry.swaps[swap].nodes, cause));
        Stop::Restart
    }

    /// Pairs two steps and all that they make. False if they do not correspond.
    fn pair_steps(&mut self, swap: usize, (one, other): (u32, u32)) -> bool {
        let (fields, [a, b]) = (&*self.fields, [one, other].map(|it| &self.steps[it as usize]));
        let (node, to, renaming) = (a.node, [a.to, b.to], &mut self.symmetry.swaps[swap]);
        let traits = |it: &Step| {
            (it.fails, it.is_left_out, it.absorbs_start, it.writes.len(), it.timers_set.len())
        };
        let is_set = |&timer: &Timer| b.timers_set.contains(&renaming.timer(fields, node, timer));
        if traits(a) != traits(b) || a.choices != b.choices || !a.timers_set.iter().all(is_set) {
            return false;
        }
        renaming.pair(Sort::Step, one, other);
        if a.fails || a.is_left_out {
            return true;
        }
        // Only the order of the writes to one field matters.
        let (mut own, mut others): (SmallVec<[Write; 8]>, SmallVec<[Write; 8]>) =
            (a.writes[..].into(), b.writes[..].into());
        Write::sort(&mut own, &|write| (renaming.fields[write.field as usize] as u32, 0));
        Write::sort(&mut others, &|write| (write.field, 0));
        let agree = |(own, other): (&Write, &Write)| match own.field as usize {
            field if renaming.fields[field] != other.field as usize => false,
            field if field == fields.environment || own.letter == CLOSE => true,
            field if field < fields.monitor => renaming.pair(Sort::Input, own.letter, other.letter),
            field => renaming.pair(Sort::Letter(field as u32), own.letter, other.letter),
        };
        own.iter().zip(&others).all(agree) && self.pair_locals(swap, node, to[0], to[1])
    }

    /// Pairs a local state of `node` with one of its image, and their calls in the order offered.
    fn pair_locals(&mut self, swap: usize, node: usize, one: u32, other: u32) -> bool {
        let renaming = &mut self.symmetry.swaps[swap];
        let (image, is_known) =
            (renaming.fields[node], renaming.image(Sort::Value(node as u32), one).is_some());
        let is_paired = renaming.pair(Sort::Value(node as u32), one, other);
        if is_known || !is_paired {
            return is_paired;
        }
        // No later environment offers a call, a start or a timer that the first would not.
        let [own, others] = [(node, one), (image, other)].map(|it| self.offers(0, it, it.1));
        self.local(node, one).status == self.local(image, other).status
            && own.len() == others.len()
            && own.iter().zip(&others).all(|(own, beside)| match self.is_call(own.input) {
                true => {
                    self.is_call(beside.input)
                        && own.due == beside.due
                        && self.symmetry.swaps[swap].pair(Sort::Input, own.input, beside.input)
                }
                false => {
                    let input = self.input_image(swap, own.input);
                    others.iter().any(|it| it.input == input)
                }
            })
    }

    /// Messages and calls have been paired. Other inputs are renamed by their ports.
    fn input_image(&mut self, swap: usize, input: u32) -> u32 {
        if let Some(known) = self.symmetry.swaps[swap].image(Sort::Input, input) {
            return known;
        }
        let (node, mut action) = self.inputs[input as usize].clone();
        if let Action::Drop { port, message } | Action::Duplicate { port, message } = &mut action {
            let delivery = self.delivery_of(input).expect("it befalls a message");
            let image = self.action(self.symmetry.image(swap, Sort::Input, delivery));
            let (arrival, Envelope { body, .. }) = image.message().expect("it is a delivery");
            (*port, message.body) = (arrival, body.clone());
        }
        let renaming = &self.symmetry.swaps[swap];
        match &mut action {
            Action::Timer { timer } => *timer = renaming.timer(&self.fields, node, *timer),
            Action::Suspect { port } | Action::Restore { port } => {
                *port = renaming.port(&self.fields, node, *port)
            }
            Action::Deliver { .. } | Action::Request { .. } => unreachable!("it has been paired"),
            _ => {}
        }
        let image = self.number_input(renaming.fields[node], action);
        self.symmetry.swaps[swap].images.get_or_insert(Sort::Input.row(), input, image)
    }

    fn value_image(&mut self, swap: usize, field: usize, value: u32) -> u32 {
        let renaming = &self.symmetry.swaps[swap];
        if let Some(known) = renaming.image(Sort::Value(field as u32), value) {
            return known;
        }
        assert!(self.fields.links().contains(&field), "every other value has been paired");
        let messages = self
            .messages(field, value)
            .map(|input| self.symmetry.image(swap, Sort::Input, input))
            .collect();
        let image = match self.fields.is_busy(value) {
            true => self.queue_of(renaming.fields[field], messages),
            false => value,
        };
        self.symmetry.swaps[swap].pair(Sort::Value(field as u32), value, image);
        image
    }

    /// For a `value` of `field`: its image under each swap, then its colour beside each node.
    pub fn images_and_colours(&mut self, field: usize, value: u32) -> Flow<Vec<u32>> {
        if self.symmetry.is_void {
            return Err(Stop::Restart);
        }
        let swaps = 0..self.symmetry.swaps();
        let mut row =
            Vec::from_iter(swaps.clone().map(|swap| self.value_image(swap, field, value)));
        let (nodes, mut orbit) = (self.fields.nodes, Vec::new());
        for node in 0..nodes {
            let fresh = self.symmetry.coloured;
            orbit.push((field, value, node));
            while let Some((field, value, node)) = orbit.pop() {
                if self.symmetry.colours.get(field * nodes + node, value).is_none() {
                    self.symmetry.colours.get_or_insert(field * nodes + node, value, fresh);
                    self.symmetry.coloured += 1;
                    self.bytes += Self::ENTRY_BYTES / 8;
                    for swap in swaps.clone() {
                        let (value, fields) =
                            (self.value_image(swap, field, value), self.symmetry.fields(swap));
                        orbit.push((fields[field], value, fields[node]));
                    }
                }
            }
            row.extend(self.symmetry.colours.get(field * nodes + node, value));
        }
        Ok(row)
    }
}
