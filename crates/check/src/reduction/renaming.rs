//! Choosing which image of a state to store.
//!
//! The nodes of each class are sorted by colour refinement (McKay and Piperno 2014), without its
//! search: nodes that still look alike keep their order. An orbit may then be stored twice, which
//! costs time and loses nothing.

use crate::budget::Flow;
use crate::table::Shared;

/// One thread's copy of what the table knows of symmetry.
pub struct Renamer<'a> {
    shared: &'a Shared<'a>,
    classes: Vec<Vec<usize>>,
    /// By swap, the image of each field.
    pub fields: Vec<Vec<usize>>,
    /// By field and value, a row: its image under each swap, its colour beside each node, and 1.
    rows: Vec<Vec<u32>>,
    width: usize,
    /// For each node, what it has to do with each node.
    relations: Vec<Colour>,
    /// For each node, the colour of its local state, and that of its surroundings.
    own: Vec<u32>,
    colours: Vec<Colour>,
    refined: Vec<Colour>,
    order: Vec<usize>,
    renamed: Vec<u32>,
}

/// Without the links, and with them. The first decides, so that states which differ only in their
/// links get the same order, and one can [cover](super::covering) the other.
type Colour = [u32; 2];

#[inline]
fn sum(one: Colour, other: Colour) -> Colour {
    [one[0].wrapping_add(other[0]), one[1].wrapping_add(other[1])]
}

#[inline]
fn scramble(colour: u32) -> u32 {
    let product = u64::from(colour ^ 0x85a3_08d3) * 0x9e37_79b9;
    product as u32 ^ (product >> 32) as u32
}

impl<'a> Renamer<'a> {
    /// It renames nothing, unless it `is_symmetric`.
    pub fn new(shared: &'a Shared<'a>, is_symmetric: bool) -> Self {
        let (symmetry, nodes) = (&shared.table().symmetry, shared.fields.nodes);
        let swaps = if is_symmetric { symmetry.swaps() } else { 0 };
        Self {
            shared,
            classes: if is_symmetric { symmetry.classes.clone() } else { Vec::new() },
            fields: (0..swaps).map(|swap| symmetry.fields(swap).to_vec()).collect(),
            rows: vec![Vec::new(); if is_symmetric { shared.fields.count() } else { 0 }],
            width: swaps + nodes + 1,
            relations: Vec::new(),
            own: Vec::new(),
            colours: Vec::new(),
            refined: Vec::new(),
            order: Vec::new(),
            renamed: Vec::new(),
        }
    }

    pub fn swaps(&self) -> usize {
        self.fields.len()
    }

    /// Where the row for a `value` of `field` begins.
    #[inline]
    fn row(&mut self, field: usize, value: u32) -> Flow<usize> {
        let first = value as usize * self.width;
        if self.rows[field].get(first + self.width - 1) != Some(&1) {
            self.learn_row(field, value)?;
        }
        Ok(first)
    }

    #[cold]
    fn learn_row(&mut self, field: usize, value: u32) -> Flow {
        let (first, swaps) = (value as usize * self.width, self.swaps());
        let mut row = self.shared.learn(|table| table.images_and_colours(field, value))?;
        row[swaps..].iter_mut().for_each(|colour| *colour = scramble(*colour));
        row.push(1);
        let rows = &mut self.rows[field];
        rows.resize(rows.len().max(first + self.width), 0);
        rows[first..][..self.width].copy_from_slice(&row);
        Ok(())
    }

    /// What a `value` of `field` becomes under `swap`.
    #[inline]
    pub fn image(&mut self, swap: usize, field: usize, value: u32) -> Flow<u32> {
        let first = self.row(field, value)?;
        Ok(self.rows[field][first + swap])
    }

    fn rename(&mut self, swap: usize, state: &mut Vec<u32>) -> Flow {
        self.renamed.resize(state.len(), 0);
        for (field, &value) in state.iter().enumerate() {
            let image = self.image(swap, field, value)?;
            self.renamed[self.fields[swap][field]] = image;
        }
        std::mem::swap(state, &mut self.renamed);
        Ok(())
    }

    /// Gives each node colours that no renaming changes.
    fn colour(&mut self, state: &[u32]) -> Flow {
        let (fields, swaps, nodes) = (&self.shared.fields, self.swaps(), self.shared.fields.nodes);
        self.relations.clear();
        self.relations.resize(nodes * nodes, [0; 2]);
        self.colours.clear();
        self.colours.resize(nodes, [0; 2]);
        self.own.clear();
        for (field, &value) in state[..fields.mark].iter().enumerate() {
            let is_link = fields.links().contains(&field);
            if is_link && !fields.is_busy(value) {
                continue;
            }
            let first = self.row(field, value)? + swaps;
            let beside = &self.rows[field][first..][..nodes];
            self.own.extend(beside.get(field));
            let totals = match field < fields.monitor {
                true => &mut self.relations[fields.node_of(field) * nodes..],
                false => &mut self.colours[..],
            };
            for (total, &colour) in totals.iter_mut().zip(beside) {
                *total = sum(*total, [if is_link { 0 } else { colour }, colour]);
            }
        }
        for _ in 0..2 {
            self.refined.clear();
            for node in 0..nodes {
                self.refined.push(
                    (0..nodes)
                        .map(|other| self.relation(node, other))
                        .fold(self.colours[node], sum),
                );
            }
            std::mem::swap(&mut self.colours, &mut self.refined);
        }
        Ok(())
    }

    /// What `node` has to do with `other`, and what that is like.
    #[inline]
    fn relation(&self, node: usize, other: usize) -> Colour {
        let nodes = self.own.len();
        let (out, back) =
            (self.relations[node * nodes + other], self.relations[other * nodes + node]);
        [0, 1].map(|it| {
            scramble(out[it] ^ back[it].rotate_left(11) ^ self.colours[other][it].rotate_left(22))
        })
    }

    /// Turns `state` into the image that is stored, and lists the swaps that do so in `made`.
    pub fn canonicalise(&mut self, state: &mut Vec<u32>, made: &mut Vec<u8>) -> Flow {
        made.clear();
        if self.classes.is_empty() {
            return Ok(());
        }
        self.colour(state)?;
        let mut first_swap = 0;
        for class in 0..self.classes.len() {
            self.order.clone_from(&self.classes[class]);
            for place in 0..self.order.len() - 1 {
                let key = |&at: &usize| (self.own[self.order[at]], self.colours[self.order[at]]);
                let least = (place..self.order.len()).min_by_key(key).expect("some node is left");
                self.order[place..=least].rotate_right(1);
                made.extend((place..least).rev().map(|at| (first_swap + at) as u8));
                // The node that is placed now tells the others apart.
                let placed = self.order[place];
                for node in (0..self.own.len()).filter(|&node| node != placed) {
                    self.colours[node] =
                        sum(self.colours[node].map(scramble), self.relation(node, placed));
                }
            }
            first_swap += self.order.len() - 1;
        }
        made.iter().try_for_each(|&swap| self.rename(swap.into(), state))
    }
}
