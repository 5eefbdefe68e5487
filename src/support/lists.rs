//! One list per entity id, stored in a single vector (compressed sparse row layout).

use std::marker::PhantomData;
use std::ops::{Index, Range};

use cranelift_entity::EntityRef;
use serde::{Deserialize, Serialize};

use super::count_work;

/// A map from dense ids to slices.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntityLists<K, T> {
    /// The list of key `k` is `items[starts[k]..starts[k + 1]]`.
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<K, T> Default for EntityLists<K, T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new(), key: PhantomData }
    }
}

impl<K: EntityRef, T: Copy> EntityLists<K, T> {
    /// Reserves capacity for `key_count` keys and `item_count` items.
    pub fn with_capacity(key_count: usize, item_count: usize) -> Self {
        let mut starts = Vec::with_capacity(key_count + 1);
        starts.push(0);
        Self { starts, items: Vec::with_capacity(item_count), key: PhantomData }
    }

    /// Adds to the list of the next key, which exists once [`Self::end_list`] has been called.
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn end_list(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    /// Groups `pairs` by key in linear time. Items of one key keep their order.
    #[inline]
    pub fn from_pairs(key_count: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        let mut starts = vec![0u32; key_count + 2];
        pairs.clone().for_each(|(key, _)| starts[key.index() + 2] += 1);
        if pairs.size_hint().1 == Some(0) {
            starts.pop();
            return Self { starts, items: Vec::new(), key: PhantomData };
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let first_pair = pairs.clone().next();
        let mut items =
            first_pair.map_or(Vec::new(), |(_, item)| vec![item; starts[key_count + 1] as usize]);
        // The write cursor of key `k` is `starts[k + 1]`, so it ends as the start of key `k + 1`.
        pairs.for_each(|(key, item)| {
            let cursor = &mut starts[key.index() + 1];
            items[*cursor as usize] = item;
            *cursor += 1;
        });
        starts.pop();
        Self { starts, items, key: PhantomData }
    }

    /// The index range of the list of `key` within [`Self::items`].
    #[inline]
    pub fn get_index_range(&self, key: K) -> Range<usize> {
        count_work();
        self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize
    }

    /// The concatenation of the lists of `keys`.
    pub fn get_concatenated_lists(&self, keys: Range<K>) -> &[T] {
        &self.items
            [self.starts[keys.start.index()] as usize..self.starts[keys.end.index()] as usize]
    }

    /// All items, ordered by key.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }

    pub fn key_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (K, &[T])> + Clone {
        let bounds = self.starts.array_windows().enumerate();
        bounds.map(|(key, &[start, end])| (K::new(key), &self.items[start as usize..end as usize]))
    }

    pub fn iter_lengths(&self) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.starts.array_windows().map(|[start, end]| end - start)
    }

    /// The inverse of [`Self::from_pairs`].
    pub fn pairs(&self) -> impl Iterator<Item = (K, T)> + Clone {
        self.iter().flat_map(|(key, items)| items.iter().map(move |&item| (key, item)))
    }
}

impl<K: EntityRef, T: Copy> Index<K> for EntityLists<K, T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: K) -> &[T] {
        &self.items[self.get_index_range(key)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Key(u32);
    cranelift_entity::entity_impl!(Key);

    #[test]
    fn grouping_keeps_order_and_empty_lists() {
        let [a, b, c] = [0, 1, 2].map(Key::new);
        let lists = EntityLists::from_pairs(3, [(c, 1), (a, 2), (c, 3)].into_iter());
        assert_eq!((&lists[a], &lists[b], &lists[c]), (&[2][..], &[][..], &[1, 3][..]));
    }
}
