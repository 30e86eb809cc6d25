//! Naming what grows, when a search does not end.

use super::{Map, Table};
use jeton_core::{Json, Node};
use std::hash::BuildHasher;

impl Table {
    /// The attribute, link or memory of the problem that has had the most values, in words.
    pub fn what_grows(&self) -> Option<String> {
        let (fields, ids) = (&self.fields, &self.system.scenario.ids);
        let node = (0..fields.nodes).max_by_key(|&node| self.locals(node))?;
        let links = fields.links().map(|field| {
            let [from, to] =
                [fields.link(field).sender, fields.link(field).receiver].map(|it| ids[it]);
            (
                self.queues[field - fields.nodes].len(),
                format!("the link from node {from} to node {to}"),
            )
        });
        let memories = [
            (self.monitors.len(), "the problem's monitor"),
            (self.logs.len(), "the list of outputs"),
        ];
        let attributes = self.attributes(node).into_iter();
        let all = attributes.map(|(name, count)| (count, format!("{name} of node {}", ids[node])));
        let (count, what) =
            all.chain(links).chain(memories.map(|it| (it.0, it.1.to_owned()))).max()?;
        // A part with few values is not what makes the states many.
        (count > 16).then(|| format!("{what} has had the most values, {count}"))
    }

    /// How many values each part of `node` has had, in the latest of its local states.
    fn attributes(&self, node: usize) -> Map<String, usize> {
        const SAMPLE: usize = 10_000;
        let hasher = foldhash::fast::FixedState::default();
        let mut values =
            Map::<String, hashbrown::HashSet<u64, foldhash::fast::FixedState>>::default();
        for index in (0..self.locals(node)).rev().take(SAMPLE) {
            let local = self.local(node, (index as u32) << 1);
            let mut note = |name: &str, hash| _ = values.entry_ref(name).or_default().insert(hash);
            note("the problem's record", hasher.hash_one((&local.record, local.requests)));
            match serde_json::to_value(local.node.innermost(&self.system.params)) {
                Ok(Json::Object(members)) => members
                    .iter()
                    .for_each(|(name, it)| note(&format!("`{name}`"), hasher.hash_one(it))),
                _ => note("the state", hasher.hash_one(&local.node)),
            }
            if !self.system.program.layers.is_empty() {
                note("the layered state", hasher.hash_one(&local.node));
            }
        }
        values.into_iter().map(|(name, all)| (name, all.len())).collect()
    }
}
