//! Persistent integer sets with structural sharing.
//!
//! A set is a hash-consed trie of fixed height. An operation reuses the nodes of its operands where
//! it can, so its cost is proportional to their difference. That keeps liveness near linear when
//! thousands of values are live through thousands of blocks. In most functions a set is one leaf.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::support::count_work;
use crate::trace::LiveSet;

const FANOUT: usize = 8;
const WORD_BITS: u32 = u32::BITS;

/// At level 0 these are bits, and above it the indexes of nodes.
type Node = [u32; FANOUT];
/// The index of the node of zeros, which is the empty set at every level.
const EMPTY: u32 = 0;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetArena {
    nodes: Vec<Node>,
    /// The level of every root: at most eight, which bounds the recursion here.
    height: u32,
    /// The hash-consing table. [`Self::finish`] frees it.
    #[serde(skip)]
    interned_nodes: FxHashMap<Node, u32>,
}

/// Returns how many integers one entry of a node at `level` covers.
fn compute_entry_span(level: u32) -> u32 {
    WORD_BITS << (level * FANOUT.ilog2())
}

/// Returns the lowest level at which one node covers the integers below `bound`.
fn compute_height(bound: usize) -> u32 {
    (0..).find(|&level| compute_entry_span(level + 1) as usize >= bound).unwrap_or_default()
}

impl SetArena {
    fn node(&self, index: u32) -> &Node {
        count_work();
        &self.nodes[index as usize]
    }

    pub fn are_equal(&self, a: LiveSet, b: LiveSet) -> bool {
        self.are_equal_nodes([a.0, b.0], self.height)
    }

    fn are_equal_nodes(&self, nodes: [u32; 2], level: u32) -> bool {
        let (a, b) = (self.node(nodes[0]), self.node(nodes[1]));
        let get_children = |index: u32| [a[index as usize % FANOUT], b[index as usize % FANOUT]];
        iter_set_bits(compute_difference_mask(a, b))
            .all(|index| level > 0 && self.are_equal_nodes(get_children(index), level - 1))
    }

    pub fn contains(&self, set: LiveSet, member: u32) -> bool {
        let mut word = set.0;
        for level in (0..self.height + 1).rev() {
            word = self.node(word)[compute_entry_index(member, level)];
        }
        word & 1 << (member % WORD_BITS) != 0
    }

    /// The members of `set` that are not in `other`, in ascending order.
    pub fn difference(&self, set: LiveSet, other: LiveSet) -> impl Iterator<Item = u32> {
        let mut words = Vec::new();
        self.for_each_differing_word(set, other, |first, left, right| {
            words.push((first, left & !right))
        });
        words.into_iter().flat_map(|(first, word)| iter_set_bits(word).map(move |bit| first + bit))
    }

    pub fn count_difference(&self, set: LiveSet, other: LiveSet) -> usize {
        let mut count = 0;
        self.for_each_differing_word(set, other, |_, left, right| {
            count += (left & !right).count_ones() as usize
        });
        count
    }

    /// Calls `visit` with each member of exactly one of `old` and `new`, and whether that is `new`.
    pub fn for_each_change(&self, old: LiveSet, new: LiveSet, mut visit: impl FnMut(u32, bool)) {
        self.for_each_differing_word(old, new, |first, old, new| {
            iter_set_bits(old ^ new).for_each(|bit| visit(first + bit, new >> bit & 1 != 0));
        });
    }

    /// Calls `visit(first, a_word, b_word)` for each differing word. Bit 0 represents `first`.
    fn for_each_differing_word(
        &self,
        a: LiveSet,
        b: LiveSet,
        mut visit: impl FnMut(u32, u32, u32),
    ) {
        self.compare_nodes([a.0, b.0], 0, self.height, &mut visit);
    }

    fn compare_nodes(
        &self,
        [left, right]: [u32; 2],
        first: u32,
        level: u32,
        visit: &mut impl FnMut(u32, u32, u32),
    ) {
        let (left, right) = (self.node(left), self.node(right));
        for index in iter_set_bits(compute_difference_mask(left, right)) {
            let (left, right) = (left[index as usize % FANOUT], right[index as usize % FANOUT]);
            match level {
                0 => visit(first + index * WORD_BITS, left, right),
                _ => self.compare_nodes(
                    [left, right],
                    first + index * compute_entry_span(level),
                    level - 1,
                    visit,
                ),
            }
        }
    }

    /// Creates an arena with capacity for about `set_count` sets of integers below `bound`.
    pub fn new(bound: usize, set_count: usize) -> Self {
        let mut nodes = Vec::with_capacity(set_count + 1);
        nodes.push(Node::default());
        Self { nodes, height: compute_height(bound), interned_nodes: FxHashMap::default() }
    }

    /// Copies the arena for a `bound` that is no lower. Its sets then need [`Self::extend_set_height`].
    pub fn clone_with_bound(&self, bound: usize) -> Self {
        Self { height: compute_height(bound), ..self.clone() }
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    /// Converts a `set` that was built when the arena had `source_height`.
    pub fn extend_set_height(&mut self, set: LiveSet, source_height: u32) -> LiveSet {
        let mut root = set.0;
        for _ in source_height..self.height {
            let mut parent = Node::default();
            parent[0] = root;
            root = self.push_node(parent);
        }
        LiveSet(root)
    }

    /// Returns `set` with `member` added if it is absent, and otherwise removed.
    pub fn toggle(&mut self, set: LiveSet, member: u32) -> LiveSet {
        LiveSet(self.toggle_in_node(set.0, member, self.height))
    }

    fn toggle_in_node(&mut self, index: u32, member: u32, level: u32) -> u32 {
        let mut node = *self.node(index);
        let entry = &mut node[compute_entry_index(member, level)];
        *entry = match level {
            0 => *entry ^ 1 << (member % WORD_BITS),
            _ => self.toggle_in_node(*entry, member, level - 1),
        };
        if node == Node::default() { EMPTY } else { self.push_node(node) }
    }

    /// The members of `set` in ascending order. Unlike [`Self::difference`], it visits only the nodes
    /// of the members that are consumed.
    pub fn iter_members(&self, set: LiveSet) -> impl Iterator<Item = u32> {
        // Each entry is a node's index or, at level 0, a word, with the first integer that it covers.
        let mut stack = vec![(set.0, 0, self.height + 1)];
        let words = std::iter::from_fn(move || {
            loop {
                let (entry, first, level) = stack.pop()?;
                if level == 0 {
                    return Some((first, entry));
                }
                for (index, &child) in self.node(entry).iter().enumerate().rev() {
                    if child != EMPTY {
                        let offset = index as u32 * compute_entry_span(level - 1);
                        stack.push((child, first + offset, level - 1));
                    }
                }
            }
        });
        words.flat_map(|(first, word)| iter_set_bits(word).map(move |bit| first + bit))
    }

    /// Frees the hash-consing table, which queries do not need.
    pub fn finish(self) -> Self {
        Self { interned_nodes: FxHashMap::default(), ..self }
    }

    /// Builds `count` sets with consecutive ids and returns the first. `members` holds
    /// `(set index, member)` pairs.
    pub fn build_sets(&mut self, count: usize, members: &[(u32, u32)]) -> LiveSet {
        let (first, nodes) = (self.nodes.len(), &mut self.nodes);
        nodes.resize(first + count, Node::default());
        for &(set, member) in members {
            let mut index = first + set as usize;
            for level in (1..self.height + 1).rev() {
                let entry = compute_entry_index(member, level);
                if nodes[index][entry] == EMPTY {
                    nodes[index][entry] = nodes.len() as u32;
                    nodes.push(Node::default());
                }
                index = nodes[index][entry] as usize;
            }
            nodes[index][compute_entry_index(member, 0)] |= 1 << (member % WORD_BITS);
        }
        LiveSet(first as u32)
    }

    /// Returns `(set - removed) | added`.
    #[inline]
    pub fn update(&mut self, set: LiveSet, removed: LiveSet, added: LiveSet) -> LiveSet {
        LiveSet(match self.height {
            // For single-leaf sets, storing a duplicate is faster than a hash lookup.
            0 => self.push_node(self.combine_leaves([set.0, removed.0, added.0])),
            height => self.combine_nodes([set.0, removed.0, added.0], height),
        })
    }

    pub fn union(&mut self, a: LiveSet, b: LiveSet) -> LiveSet {
        self.update(a, LiveSet(EMPTY), b)
    }

    fn push_node(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    fn intern(&mut self, node: Node) -> u32 {
        *self.interned_nodes.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        })
    }

    #[inline]
    fn combine_leaves(&self, [set, removed, added]: [u32; 3]) -> Node {
        let (mut node, removed, added) = (*self.node(set), self.node(removed), self.node(added));
        for index in 0..FANOUT {
            node[index] = node[index] & !removed[index] | added[index];
        }
        node
    }

    fn combine_nodes(&mut self, [set, removed, added]: [u32; 3], level: u32) -> u32 {
        if set == EMPTY || set == removed {
            return added;
        }
        let (set_node, removed_node, added_node) =
            (*self.node(set), *self.node(removed), *self.node(added));
        let mut node =
            if level == 0 { self.combine_leaves([set, removed, added]) } else { set_node };
        // Each stays zero while the result equals the empty node, `set` or `added` respectively.
        let (mut diff_from_empty, mut diff_from_set, mut diff_from_added) = (0, 0, 0);
        for index in 0..FANOUT {
            if level > 0
                && removed_node[index] | added_node[index] != EMPTY
                && set_node[index] != added_node[index]
            {
                node[index] = self.combine_nodes(
                    [set_node[index], removed_node[index], added_node[index]],
                    level - 1,
                );
            }
            diff_from_empty |= node[index];
            diff_from_set |= node[index] ^ set_node[index];
            diff_from_added |= node[index] ^ added_node[index];
        }
        match (diff_from_empty, diff_from_set, diff_from_added) {
            (0, _, _) => EMPTY,
            (_, 0, 0) => set.min(added),
            (_, 0, _) => set,
            (_, _, 0) => added,
            _ => self.intern(node),
        }
    }
}

/// Returns the index of the entry that covers `member` in a node at `level`.
fn compute_entry_index(member: u32, level: u32) -> usize {
    (member >> compute_entry_span(level).trailing_zeros()) as usize % FANOUT
}

/// A bit for each entry in which two nodes differ.
fn compute_difference_mask(a: &Node, b: &Node) -> u32 {
    (0..FANOUT).fold(0, |mask, index| mask | u32::from(a[index] != b[index]) << index)
}

fn iter_set_bits(mut word: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(bit)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::generate::Random;

    #[test]
    fn matches_btree_set_at_every_height() {
        let mut random = Random::new(0);
        for bound in [1, 256, 257, 2048, 2049, 1_000_000] {
            let mut sets = SetArena::new(bound as usize, 0);
            let mut cases = vec![(LiveSet::default(), BTreeSet::new())];
            for _ in 0..100 {
                let mut members: Vec<_> =
                    (0..random.next_below(9)).map(|_| random.next_below(bound)).collect();
                members.extend(random.sample_one_in(4).then_some(bound - 1));
                let indexed_members = Vec::from_iter(members.iter().map(|&member| (0, member)));
                cases.push((sets.build_sets(1, &indexed_members), members.into_iter().collect()));
                let [a, b, c] = [(); 3].map(|()| cases[random.next_index(cases.len())].clone());
                let (set, model) = (sets.update(a.0, b.0, c.0), &(&a.1 - &b.1) | &c.1);
                assert!(sets.difference(set, b.0).eq(model.difference(&b.1).copied()));
                assert_eq!(sets.count_difference(set, LiveSet::default()), model.len());
                assert!(
                    a.1.iter().all(|&member| sets.contains(set, member) == model.contains(&member))
                );
                assert!(
                    cases.iter().all(|other| sets.are_equal(other.0, set) == (other.1 == model))
                );
                let mut changes = Vec::new();
                sets.for_each_change(b.0, set, |member, is_new| changes.push((member, is_new)));
                let changed_members = model.symmetric_difference(&b.1);
                assert!(
                    changed_members.map(|&member| (member, model.contains(&member))).eq(changes)
                );
                let member = model.first().copied().unwrap_or(0);
                let toggled_set = sets.toggle(set, member);
                let expected = &model ^ &BTreeSet::from([member]);
                assert!(sets.iter_members(toggled_set).eq(expected));
                cases.push((set, model));
            }
        }
    }
}
