//! Showing properties all the states that a stored one stands for: each combination of the local
//! states that its nodes can reach [silently](super::late), and each image of those.
//!
//! Most of them look like one that has been judged. So local states fall into classes by their
//! [`View`], and only a new combination of classes is judged.

use super::Renamer;
use crate::budget::{Flow, Stop};
use crate::store::hash_of;
use crate::table::{Asker, IndexSet, Shared, Sight, View, index_of};
use hashbrown::HashTable;
use smallvec::SmallVec;

type Row = SmallVec<[u32; 16]>;
/// The classes that one node may be in, each with the index of a local state that has it.
type Options = SmallVec<[(u32, u32); 4]>;
const UNKNOWN: u32 = u32::MAX;
/// Judging more for one state would keep the search from all others.
const MOST_COMBINATIONS: f64 = 50_000.0;

const BETWEEN_LIMITS: usize = 1 << 8;

/// The table uses both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

pub struct Images<'a> {
    shared: &'a Shared<'a>,
    sight: Sight,
    /// The fields of the whole system that matter. A key has each node's class, then those.
    globals: Vec<usize>,
    generation: u64,
    /// How often it has forgotten everything.
    pub resets: u64,
    /// By node and local state.
    class_of: Vec<Vec<u32>>,
    classes: IndexSet<(usize, View)>,
    /// By class and swap.
    class_images: Vec<u32>,
    /// The keys that have been judged, one after another, and the number and hash of each.
    keys: Vec<u32>,
    numbers: HashTable<(u32, u32)>,
    /// The lists of classes of which every combination has been judged.
    products: IndexSet<Box<[u32]>>,
    /// For each state of the orbit at hand, its nodes and globals, then its parent and the swap.
    orbit: Vec<u32>,
    state: Vec<u32>,
    /// After a state was judged broken: which local state each node had, and then the swaps.
    pub culprit: (Vec<usize>, Vec<u8>),
}

impl<'a> Images<'a> {
    pub fn new(shared: &'a Shared<'a>, sight: Sight) -> Self {
        let fields = &shared.fields;
        Self {
            shared,
            sight,
            globals: match sight {
                Sight::Invariants => vec![fields.outputs],
                Sight::Debts => vec![fields.monitor],
                Sight::All => vec![fields.outputs, fields.monitor],
            },
            generation: 0,
            resets: 0,
            class_of: vec![Vec::new(); fields.nodes],
            classes: IndexSet::default(),
            class_images: Vec::new(),
            keys: Vec::new(),
            numbers: HashTable::new(),
            products: IndexSet::default(),
            orbit: Vec::new(),
            state: Vec::new(),
            culprit: Default::default(),
        }
    }

    pub fn bytes(&self) -> u64 {
        (4 * self.orbit.len() + 8 * self.keys.len() + 20 * self.numbers.len()) as u64
            + 256 * (self.products.len() + self.classes.len()) as u64
    }

    pub fn forget(&mut self) {
        let (globals, culprit) =
            (std::mem::take(&mut self.globals), std::mem::take(&mut self.culprit));
        let (generation, resets) = (self.shared.table().generation(), self.resets + 1);
        *self = Self { globals, culprit, generation, resets, ..Self::new(self.shared, self.sight) };
    }

    fn width(&self) -> usize {
        self.class_of.len() + self.globals.len()
    }

    /// Shows `judge` each new view of `state` and of its images, in the order of their numbers.
    /// `locals` gives the local states that each node may be in.
    pub fn visit<'l>(
        &mut self,
        renamer: &mut Renamer,
        (state, locals): (&[u32], impl Fn(usize) -> &'l [u32]),
        judge: &mut dyn FnMut(&mut Asker, &[u32]) -> Flow,
    ) -> Flow {
        self.culprit.0.clear();
        loop {
            let (resets, known) = (self.resets, self.keys.len());
            let mut options: SmallVec<[Options; 8]> = SmallVec::new();
            for node in 0..self.class_of.len() {
                let mut distinct = Options::new();
                for (index, &local) in locals(node).iter().enumerate() {
                    let class = self.class(renamer, node, local)?;
                    distinct.extend(
                        distinct.iter().all(|it| it.0 != class).then_some((class, index as u32)),
                    );
                }
                distinct.sort_unstable();
                options.push(distinct);
            }
            if resets != self.resets {
                continue;
            }
            let classes = options.iter().flatten().map(|it| it.0);
            let product: Row = classes.chain(self.globals.iter().map(|&it| state[it])).collect();
            let is_single = product.len() == self.width();
            if !is_single && self.products.contains(&product[..]) {
                return Ok(());
            }
            if options.iter().map(|it| it.len() as f64).product::<f64>() > MOST_COMBINATIONS {
                return Err(self
                    .shared
                    .give_up_late_steps("properties can tell too many silent steps apart"));
            }
            let mut picks: SmallVec<[usize; 16]> = options.iter().map(|_| 0).collect();
            loop {
                let picked = options.iter().zip(&picks).map(|(all, &pick)| all[pick]);
                let globals = &product[product.len() - self.globals.len()..];
                let key: Row =
                    picked.clone().map(|it| it.0).chain(globals.iter().copied()).collect();
                if self.insert(&key) {
                    self.state.clear();
                    self.state.extend_from_slice(state);
                    picked
                        .clone()
                        .enumerate()
                        .for_each(|(node, it)| self.state[node] = locals(node)[it.1 as usize]);
                    self.visit_orbit(renamer, judge).inspect_err(|_| {
                        self.culprit.0 = picked.map(|it| it.1 as usize).collect();
                        self.forget();
                    })?;
                }
                let Some(node) = (0..picks.len()).find(|&it| picks[it] + 1 < options[it].len())
                else {
                    break;
                };
                picks[node] += 1;
                picks[..node].fill(0);
            }
            // A formula that has just read more may tell apart what was taken for the same.
            let may_be_stale = self.sight == Sight::Invariants && self.keys.len() > known;
            if may_be_stale && self.generation != self.shared.table().generation() {
                self.forget();
                continue;
            }
            self.products.extend((!is_single).then(|| product[..].into()));
            return Ok(());
        }
    }

    /// Judges the `state` at hand, whose key is the last, and each of its images with a new key.
    fn visit_orbit(
        &mut self,
        renamer: &mut Renamer,
        judge: &mut dyn FnMut(&mut Asker, &[u32]) -> Flow,
    ) -> Flow {
        let (shared, first) = (self.shared, self.numbers.len() - 1);
        self.list_orbit(renamer, first)?;
        let (nodes, width, bytes) = (self.class_of.len(), self.width(), self.bytes());
        shared.asking(|asker| {
            for (index, values) in self.orbit.chunks_exact(width + 2).enumerate() {
                self.state[..nodes].copy_from_slice(&values[..nodes]);
                self.globals
                    .iter()
                    .zip(&values[nodes..])
                    .for_each(|(&at, &it)| self.state[at] = it);
                if (first + index).is_multiple_of(BETWEEN_LIMITS) {
                    shared.allows(bytes)?;
                }
                if let Err(stop) = judge(asker, &self.state) {
                    self.culprit.1 = if matches!(stop, Stop::Broken) {
                        self.swaps_to(index)
                    } else {
                        Vec::new()
                    };
                    return Err(stop);
                }
            }
            Ok(())
        })
    }

    /// Lists the images of the key with the number `first`. Each further swap brings one more
    /// node into play, which is moved to every earlier place in turn, as in an insertion sort. An
    /// image that is already listed need not be taken further, so few are made twice.
    fn list_orbit(&mut self, renamer: &mut Renamer, first: usize) -> Flow {
        let (nodes, width) = (self.class_of.len(), self.width());
        let fields: SmallVec<[usize; 16]> =
            (0..nodes).chain(self.globals.iter().copied()).collect();
        self.orbit.clear();
        self.orbit.extend(fields.iter().map(|&field| self.state[field]).chain([UNKNOWN; 2]));
        let key = &mut Row::from_elem(0, width)[..];
        for last in 0..renamer.swaps() {
            let mut latest = 0..self.numbers.len() - first;
            for swap in (0..=last).rev() {
                for index in latest.clone() {
                    self.key_image(renamer, first + index, swap, key)?;
                    if self.insert(key) {
                        for (at, &field) in fields.iter().enumerate() {
                            let source = renamer.fields[swap][field];
                            let at = index * (width + 2) + if at < nodes { source } else { at };
                            self.orbit.push(renamer.image(swap, source, self.orbit[at])?);
                        }
                        self.orbit.extend([index as u32, swap as u32]);
                        if self.numbers.len().is_multiple_of(BETWEEN_LIMITS) {
                            self.shared.allows(self.bytes())?;
                        }
                    }
                }
                latest = latest.end..self.numbers.len() - first;
            }
        }
        Ok(())
    }

    fn swaps_to(&self, index: usize) -> Vec<u8> {
        let origin = |index: usize| &self.orbit[(index + 1) * (self.width() + 2) - 2..][..2];
        let path =
            std::iter::successors(Some(index), |&it| (it > 0).then(|| origin(it)[0] as usize));
        let mut swaps = Vec::from_iter(path.filter(|&it| it > 0).map(|it| origin(it)[1] as u8));
        swaps.reverse();
        swaps
    }

    #[inline]
    fn key_image(
        &self,
        renamer: &mut Renamer,
        number: usize,
        swap: usize,
        image: &mut [u32],
    ) -> Flow {
        let (nodes, key) = (self.class_of.len(), &self.keys[number * self.width()..]);
        let sources = renamer.fields[swap][..nodes].iter();
        for (class, &node) in image.iter_mut().zip(sources) {
            *class = self.class_images[key[node] as usize * renamer.swaps() + swap];
        }
        for (&field, at) in self.globals.iter().zip(nodes..) {
            image[at] = renamer.image(swap, field, key[at])?;
        }
        Ok(())
    }

    /// The number of the view of a `state` that has been visited.
    pub fn number(&self, state: &[u32]) -> usize {
        let classes = self.class_of.iter().zip(state).map(|(all, &local)| all[index_of(local)]);
        self.number_of(&classes.chain(self.globals.iter().map(|&it| state[it])).collect::<Row>())
    }

    /// The number of the image of the view with this `number`.
    pub fn image(&self, renamer: &mut Renamer, number: usize, swap: usize) -> Flow<usize> {
        let mut key = Row::from_elem(0, self.width());
        self.key_image(renamer, number, swap, &mut key).map(|()| self.number_of(&key))
    }

    #[inline]
    fn find(&self, key: &[u32], hash: u32) -> Option<usize> {
        let is_it = |&(number, other): &(u32, u32)| {
            hash == other
                && self.keys[number as usize * key.len()..].iter().zip(key).all(|(a, b)| a == b)
        };
        self.numbers.find(spread(hash), is_it).map(|it| it.0 as usize)
    }

    fn number_of(&self, key: &[u32]) -> usize {
        self.find(key, hash_of(key) as u32).expect("it has been visited")
    }

    /// Whether `key` is new.
    #[inline]
    fn insert(&mut self, key: &[u32]) -> bool {
        let hash = hash_of(key) as u32;
        let is_new = self.find(key, hash).is_none();
        if is_new {
            self.numbers
                .insert_unique(spread(hash), (self.numbers.len() as u32, hash), |it| spread(it.1));
            self.keys.extend_from_slice(key);
        }
        is_new
    }

    #[inline]
    fn class(&mut self, renamer: &mut Renamer, node: usize, local: u32) -> Flow<u32> {
        match self.class_of[node].get(index_of(local)) {
            Some(&class) if class != UNKNOWN => Ok(class),
            _ => self.learn_orbit(renamer, node, local),
        }
    }

    /// Finds the class of `local` and of all its images. A swap must take all of one class to one
    /// class. If it does not, each local state becomes a class of its own.
    #[cold]
    fn learn_orbit(&mut self, renamer: &mut Renamer, node: usize, local: u32) -> Flow<u32> {
        let mut unfollowed = Vec::new();
        let class = self.classify(node, local, &mut unfollowed);
        while let Some((node, local, class)) = unfollowed.pop() {
            for swap in 0..renamer.swaps() {
                let image = renamer.image(swap, node, local)?;
                let image = self.classify(renamer.fields[swap][node], image, &mut unfollowed);
                self.class_images.resize(self.classes.len() * renamer.swaps(), UNKNOWN);
                let slot = &mut self.class_images[class as usize * renamer.swaps() + swap];
                if ![image, UNKNOWN].contains(&std::mem::replace(slot, image)) {
                    self.sight = Sight::All;
                    self.forget();
                    return Ok(UNKNOWN);
                }
            }
        }
        Ok(class)
    }

    fn classify(&mut self, node: usize, local: u32, new: &mut Vec<(usize, u32, u32)>) -> u32 {
        let known = &mut self.class_of[node];
        known.resize(known.len().max(index_of(local) + 1), UNKNOWN);
        if known[index_of(local)] == UNKNOWN {
            let view = self.shared.table().view(self.sight, node, local);
            known[index_of(local)] = self.classes.insert_full((node, view)).0 as u32;
            new.push((node, local, known[index_of(local)]));
        }
        known[index_of(local)]
    }
}
