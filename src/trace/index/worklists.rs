//! The entries of each worklist, in order, after any step.
//!
//! A worklist is a partially persistent linked list: each link keeps its history. An insertion or a
//! removal changes at most two links, and following a link is one binary search.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::locations::truncate_history;
use crate::ir::id;
use crate::support::lists::EntityLists;
use crate::trace::{
    Action, Item, Trace, WorklistDescriptor, WorklistEntry, WorklistId, WorklistOrder,
};

id! {
    /// One insertion of an item into a worklist.
    EntryId, "entry"
}

pub struct WorklistHistory {
    /// Each entry, with the step that inserted it.
    entries: PrimaryMap<EntryId, (WorklistEntry, u32)>,
    /// `(step, next entry)` for each change to the link from an entry.
    links: EntityLists<EntryId, (u32, Option<EntryId>)>,
    /// `(step, head)` for each step that changed a worklist.
    heads: Vec<(WorklistId, Vec<(u32, ListHead)>)>,
}

#[derive(Clone, Copy, Default)]
struct ListHead {
    first: Option<EntryId>,
    len: u32,
}

type SortKey = (u64, Item);

/// The current entries of one worklist, and the history of its head.
struct ListBuilder {
    descriptor: WorklistDescriptor,
    entries: BTreeMap<SortKey, EntryId>,
    heads: Vec<(u32, ListHead)>,
}

#[derive(Default)]
struct HistoryBuilder {
    entries: PrimaryMap<EntryId, (WorklistEntry, u32)>,
    /// The current link from each entry.
    next: PrimaryMap<EntryId, Option<EntryId>>,
    links: Vec<(EntryId, (u32, Option<EntryId>))>,
    lists: Vec<ListBuilder>,
    /// The index in `lists` and the priority of each listed item.
    memberships: FxHashMap<Item, (usize, u64)>,
    step: u32,
}

impl WorklistHistory {
    pub(super) fn new(trace: &Trace, descriptors: &[WorklistDescriptor]) -> Self {
        let mut builder = HistoryBuilder::default();
        for &descriptor in descriptors {
            builder.lists.push(ListBuilder { descriptor, entries: BTreeMap::new(), heads: vec![] });
        }
        for step in 0..trace.step_count() {
            builder.step = step as u32;
            for &action in trace.actions(step) {
                match action {
                    Action::Enqueue(id, entry) => builder.insert(id, entry),
                    Action::Dequeue(item) => builder.remove(item),
                    Action::Restart => builder.clear(),
                    _ => {}
                }
            }
        }
        Self {
            links: EntityLists::from_pairs(builder.entries.len(), builder.links.iter().copied()),
            entries: builder.entries,
            heads: builder.lists.into_iter().map(|list| (list.descriptor.id, list.heads)).collect(),
        }
    }

    /// A worklist that the allocator does not have is empty.
    fn find_head(&self, id: WorklistId, step: usize) -> ListHead {
        let Some((_, heads)) = self.heads.iter().find(|list| list.0 == id) else {
            return ListHead::default();
        };
        truncate_history(heads, step).last().map_or_else(ListHead::default, |head| head.1)
    }

    pub fn count_entries(&self, id: WorklistId, step: usize) -> usize {
        self.find_head(id, step).len as usize
    }

    /// Iterates over the entries after `step`, each with the step that inserted it.
    pub fn iter_entries(
        &self,
        id: WorklistId,
        step: usize,
    ) -> impl Iterator<Item = (WorklistEntry, usize)> {
        let find_next =
            move |&entry: &EntryId| truncate_history(&self.links[entry], step).last()?.1;
        std::iter::successors(self.find_head(id, step).first, find_next).map(|entry| {
            let (entry, insertion_step) = self.entries[entry];
            (entry, insertion_step as usize)
        })
    }
}

impl ListBuilder {
    fn head(&self) -> ListHead {
        self.heads.last().map_or_else(ListHead::default, |head| head.1)
    }

    fn set_first(&mut self, first: Option<EntryId>, step: u32) {
        self.heads.pop_if(|head| head.0 == step);
        self.heads.push((step, ListHead { first, len: self.entries.len() as u32 }));
    }
}

impl HistoryBuilder {
    fn insert(&mut self, id: WorklistId, entry: WorklistEntry) {
        self.remove(entry.item);
        let list = self.lists.iter().position(|list| list.descriptor.id == id);
        let list = list.expect("the allocator declares each worklist that it uses");
        let entry_id = self.entries.push((entry, self.step));
        self.next.push(None);
        let priority = match self.lists[list].descriptor.order {
            WorklistOrder::OldestFirst => u64::from(entry_id.as_u32()),
            WorklistOrder::NewestFirst => !u64::from(entry_id.as_u32()),
            WorklistOrder::Priority => entry.priority,
        };
        self.memberships.insert(entry.item, (list, priority));
        self.lists[list].entries.insert((priority, entry.item), entry_id);
        let next = self.replace_link_to(list, (priority, entry.item), Some(entry_id));
        self.set_link(entry_id, next);
    }

    fn remove(&mut self, item: Item) {
        if let Some((list, priority)) = self.memberships.remove(&item)
            && let Some(entry_id) = self.lists[list].entries.remove(&(priority, item))
        {
            self.replace_link_to(list, (priority, item), self.next[entry_id]);
        }
    }

    fn clear(&mut self) {
        self.memberships.clear();
        for list in &mut self.lists {
            list.entries.clear();
            list.set_first(None, self.step);
        }
    }

    /// Redirects the link that leads to the position of `key`, and returns its previous target.
    fn replace_link_to(
        &mut self,
        list: usize,
        key: SortKey,
        target: Option<EntryId>,
    ) -> Option<EntryId> {
        let list = &mut self.lists[list];
        let first = list.head().first;
        let Some((_, &predecessor)) = list.entries.range(..key).next_back() else {
            list.set_first(target, self.step);
            return first;
        };
        list.set_first(first, self.step);
        self.set_link(predecessor, target)
    }

    /// Returns the previous target.
    fn set_link(&mut self, from: EntryId, target: Option<EntryId>) -> Option<EntryId> {
        let previous = std::mem::replace(&mut self.next[from], target);
        if previous != target {
            self.links.push((from, (self.step, target)));
        }
        previous
    }
}
