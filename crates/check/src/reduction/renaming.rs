//! Choosing which image of a state to store.
//!
//! The nodes of each class are sorted by colour refinement (McKay and Piperno 2014), without its
//! search: nodes that still look alike keep their order. An orbit may then be stored twice, which
//! costs time and loses nothing.

use crate::budget::Flow;
use crate::store::mix;
use crate::table::Shared;
use std::num::Wrapping;

/// One thread's copy of what the table knows of symmetry.
pub struct Renamer<'a> {
    shared: &'a Shared<'a>,
    classes: Vec<Vec<usize>>,
    /// By swap, the image of each field.
    pub fields: Vec<Vec<usize>>,
    /// By field and value, where its row begins.
    row_of: Vec<Vec<u32>>,
    /// Each has a field, a value, the row of their image under each swap, and their colour beside
    /// each node.
    rows: Vec<u32>,
    /// The rows of the state at hand, without its empty links. The nodes come first.
    parts: Vec<u32>,
    /// For each node, what it has to do with each node: as it sees that, and as both do.
    one_way: Vec<Colour>,
    relations: Vec<Colour>,
    /// For each node, the colour of its local state, and that of its surroundings.
    own: Vec<u32>,
    colours: Vec<Colour>,
    scrambled: Vec<Colour>,
    order: Vec<usize>,
}

const UNKNOWN: u32 = u32::MAX;
/// Where the images begin in a row.
const IMAGES: usize = 2;

/// The low half leaves out the links, which only the high half takes in; no sum or product carries
/// downwards. The low half decides, so that states which differ only in their links get the same
/// order, and one can [cover](super::covering) the other.
type Colour = Wrapping<u64>;

#[inline]
fn scramble(colour: Colour) -> Colour {
    let folded = colour ^ (colour >> 15 & Wrapping(0x0001_ffff_0001_ffff));
    folded * Wrapping(0x9e37_79b9_7f4a_7c15) + Wrapping(0x243f_6a88_85a3_08d3)
}

impl<'a> Renamer<'a> {
    /// It renames nothing, unless it `is_symmetric`.
    pub fn new(shared: &'a Shared<'a>, is_symmetric: bool) -> Self {
        let symmetry = &shared.table().symmetry;
        let [swaps, fields, nodes] = [symmetry.swaps(), shared.fields.count(), shared.fields.nodes]
            .map(|count| if is_symmetric { count } else { 0 });
        Self {
            shared,
            classes: if is_symmetric { symmetry.classes.clone() } else { Vec::new() },
            fields: (0..swaps).map(|swap| symmetry.fields(swap).to_vec()).collect(),
            row_of: vec![Vec::new(); fields],
            rows: Vec::new(),
            parts: Vec::new(),
            one_way: vec![Wrapping(0); nodes * nodes],
            relations: vec![Wrapping(0); nodes * nodes],
            own: vec![0; nodes],
            colours: vec![Wrapping(0); nodes],
            scrambled: vec![Wrapping(0); nodes],
            order: Vec::new(),
        }
    }

    pub fn swaps(&self) -> usize {
        self.fields.len()
    }

    /// Where the row for a `value` of `field` begins.
    #[inline(always)]
    fn row(&mut self, field: usize, value: u32) -> Flow<u32> {
        match self.row_of[field].get(value as usize) {
            Some(&row) if row != UNKNOWN => Ok(row),
            _ => self.learn_orbit(field, value),
        }
    }

    /// Makes the row for a `value` of `field`, and those for all its images. If it fails it leaves
    /// blank rows, so the search must drop this renamer.
    #[cold]
    fn learn_orbit(&mut self, field: usize, value: u32) -> Flow<u32> {
        let (first, swaps) = (self.new_row(field, value), self.swaps());
        let mut row = first as usize;
        while let Some(&[field, value]) = self.rows.get(row..row + IMAGES) {
            let field = field as usize;
            let found = self.shared.learn(|table| table.images_and_colours(field, value))?;
            for (index, found) in found.into_iter().enumerate() {
                self.rows[row + IMAGES + index] = match index < swaps {
                    true => self.new_row(self.fields[index][field], found),
                    false => mix(found.into()) as u32,
                };
            }
            row += IMAGES + swaps + self.own.len();
        }
        Ok(first)
    }

    /// The row for a `value` of `field`, which is added blank if there is none.
    fn new_row(&mut self, field: usize, value: u32) -> u32 {
        let (blank, known) = (self.swaps() + self.own.len(), &mut self.row_of[field]);
        known.resize(known.len().max(value as usize + 1), UNKNOWN);
        if known[value as usize] == UNKNOWN {
            known[value as usize] = self.rows.len() as u32;
            self.rows.extend([field as u32, value]);
            self.rows.resize(self.rows.len() + blank, 0);
        }
        known[value as usize]
    }

    /// What a `value` of `field` becomes under `swap`.
    #[inline(always)]
    pub fn image(&mut self, swap: usize, field: usize, value: u32) -> Flow<u32> {
        let row = self.row(field, value)? as usize;
        Ok(self.rows[self.rows[row + IMAGES + swap] as usize + 1])
    }

    /// Gives each node colours that no renaming changes.
    fn colour(&mut self) {
        let (fields, beside, nodes) = (&self.shared.fields, IMAGES + self.swaps(), self.own.len());
        let Self { one_way, relations, colours, scrambled, .. } = self;
        one_way.fill(Wrapping(0));
        colours.fill(Wrapping(0));
        for row in self.parts.iter().map(|&row| &self.rows[row as usize..]) {
            let field = row[0] as usize;
            let totals = match field < fields.monitor {
                true => &mut one_way[fields.node_of(field) * nodes..],
                false => &mut colours[..],
            };
            let shift = if fields.links().contains(&field) { 32 } else { 0 };
            for (total, &colour) in totals.iter_mut().zip(&row[beside..][..nodes]) {
                *total += u64::from(colour) << shift;
            }
        }
        for (node, row) in relations.chunks_exact_mut(nodes).enumerate() {
            for (other, (both, &out)) in row.iter_mut().zip(&one_way[node * nodes..]).enumerate() {
                *both = scramble(out + out + out + one_way[other * nodes + node]);
            }
        }
        for _ in 0..2 {
            scrambled
                .iter_mut()
                .zip(&*colours)
                .for_each(|(it, &own)| *it = scramble(own) | Wrapping(1));
            for (colour, row) in colours.iter_mut().zip(relations.chunks_exact(nodes)) {
                *colour += row.iter().zip(&*scrambled).map(|(a, b)| a * b).sum::<Colour>();
            }
        }
    }

    /// Lists in `made` the swaps that sort each class.
    fn sort(&mut self, made: &mut Vec<u8>) {
        let (own, nodes) = (&self.own, self.own.len());
        let is_tied = |all: &[usize]| {
            (1..all.len()).any(|at| all[..at].iter().any(|&it| own[it] == own[all[at]]))
        };
        let has_ties = self.classes.iter().any(|class| is_tied(class));
        if has_ties {
            self.colour();
        }
        let Self { order, own, colours, relations, .. } = self;
        let mut first_swap = 0;
        for class in &self.classes {
            order.clone_from(class);
            for place in 0..order.len() - 1 {
                let key = |node: usize| {
                    u128::from(own[node]) << 64 | u128::from(colours[node].0.rotate_left(32))
                };
                let least = (place..order.len()).min_by_key(|&at| key(order[at]));
                for at in (place..least.expect("some node is left")).rev() {
                    order.swap(at, at + 1);
                    made.push((first_swap + at) as u8);
                }
                if has_ties {
                    // The node that is placed now tells the others apart.
                    for (colour, &relation) in
                        colours.iter_mut().zip(&relations[order[place] * nodes..])
                    {
                        *colour = scramble(*colour) + relation;
                    }
                }
            }
            first_swap += order.len() - 1;
        }
    }

    /// Turns `state` into the image that is stored, and lists the swaps that do so in `made`.
    pub fn canonicalise(&mut self, state: &mut [u32], made: &mut Vec<u8>) -> Flow {
        made.clear();
        if self.classes.is_empty() {
            return Ok(());
        }
        let (fields, beside) = (&self.shared.fields, IMAGES + self.swaps());
        self.parts.clear();
        for (field, &value) in state[..fields.mark].iter().enumerate() {
            if value != 0 || !fields.links().contains(&field) {
                let row = self.row(field, value)?;
                self.parts.push(row);
            }
        }
        for (node, (own, &row)) in self.own.iter_mut().zip(&self.parts).enumerate() {
            *own = self.rows[row as usize + beside + node];
        }
        self.sort(made);
        for &swap in &*made {
            let images = &self.rows[IMAGES + usize::from(swap)..];
            self.parts.iter_mut().for_each(|row| *row = images[*row as usize]);
        }
        state[fields.links()].fill(0);
        for row in self.parts.iter().map(|&row| &self.rows[row as usize..]) {
            state[row[0] as usize] = row[1];
        }
        Ok(())
    }
}
