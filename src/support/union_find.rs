//! Disjoint sets of entity ids.

use std::cell::Cell;

use cranelift_entity::EntityRef;

use super::count_work;

/// A union-find forest with path halving. The caller of `union` chooses the surviving root.
pub struct UnionFind<K> {
    /// `Cell` lets a lookup through a shared reference shorten its path.
    parents: Vec<Cell<K>>,
}

impl<K: EntityRef> UnionFind<K> {
    /// Puts each of the first `key_count` ids in a set of its own.
    pub fn new(key_count: usize) -> Self {
        Self { parents: (0..key_count).map(|index| Cell::new(K::new(index))).collect() }
    }

    pub fn find_root(&self, mut key: K) -> K {
        loop {
            count_work();
            let parent = self.parents[key.index()].get();
            if parent == key {
                return key;
            }
            let grandparent = self.parents[parent.index()].get();
            self.parents[key.index()].set(grandparent);
            key = grandparent;
        }
    }

    /// Merges two sets. The root of `representative` becomes the root of the union.
    pub fn union(&mut self, representative: K, other: K) {
        self.parents[self.find_root(other).index()].set(self.find_root(representative));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Key(u32);
    cranelift_entity::entity_impl!(Key, "key");

    #[test]
    fn union_keeps_root_of_representative() {
        let mut sets = UnionFind::new(5);
        sets.union(Key(1), Key(0));
        sets.union(Key(3), Key(2));
        sets.union(Key(2), Key(0));
        assert_eq!([0, 1, 2, 3, 4].map(|key| sets.find_root(Key(key)).0), [3, 3, 3, 3, 4]);
    }
}
