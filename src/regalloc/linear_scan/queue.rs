//! The unhandled set: intervals and clobber sites, by start.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::interval::{Interval, RangeSlice};
use crate::analysis::Use;
use crate::ir::{InstKind, Point, Range, Value, ValueType, id};
use crate::support::lists::EntityLists;

id! {
    /// A program point, used as the key for grouping items by start.
    StartPoint, "start"
}

/// A call or safepoint at which active intervals may have to be spilled: Factor's "sync point".
#[derive(Clone, Copy, Debug)]
pub struct ClobberSite {
    pub point: Point,
    pub kind: InstKind,
}

#[derive(Clone, Copy, Debug)]
pub enum QueueItem<'a> {
    Interval(Interval<'a>),
    ClobberSite(ClobberSite),
}

impl QueueItem<'_> {
    /// At equal starts the shorter interval comes first, and a clobber site last.
    pub fn key(&self) -> (Point, Point, u32) {
        match self {
            QueueItem::Interval(interval) => {
                (interval.start(), interval.end(), interval.value.as_u32())
            }
            QueueItem::ClobberSite(site) => (site.point, Point::MAX, u32::MAX),
        }
    }
}

/// An item's key followed by its index, packed into one integer for fast moves and comparisons.
type PackedKey = u128;

/// The ranges, uses and types of the unsplit intervals.
#[derive(Clone, Copy)]
pub struct IntervalTables<'a> {
    pub ranges: &'a EntityLists<Value, Range>,
    pub uses: &'a EntityLists<Value, Use>,
    pub value_types: &'a [ValueType],
}

/// The initial items are sorted once. Only split children go through the heap.
pub struct UnhandledQueue<'a> {
    tables: IntervalTables<'a>,
    clobber_sites: Vec<ClobberSite>,
    /// Each start, with a value index or else a clobber site index offset by the value count.
    initial_items: Vec<(Point, u32)>,
    next_index: usize,
    split_children: Vec<Interval<'a>>,
    heap: BinaryHeap<Reverse<PackedKey>>,
}

fn pack_key(item: &QueueItem, index: u32) -> PackedKey {
    let (start, end, value) = item.key();
    [start.0, end.0, value, index]
        .into_iter()
        .fold(0, |packed, field| packed << 32 | PackedKey::from(field))
}

impl<'a> UnhandledQueue<'a> {
    /// Enqueues `clobber_sites` and each value that has a live range, unless it `is_excluded`.
    pub fn new(
        tables: IntervalTables<'a>,
        is_excluded: impl Fn(Value) -> bool,
        clobber_sites: Vec<ClobberSite>,
    ) -> Self {
        let start = |(value, ranges): (Value, &[Range])| {
            let first = ranges.first().filter(|_| !is_excluded(value));
            (first.map_or(Point::MAX, |range| range.first), value.as_u32())
        };
        let mut starts = Vec::with_capacity(tables.value_types.len() + clobber_sites.len());
        starts.extend(tables.ranges.iter().map(start));
        starts.retain(|&(start, _)| start != Point::MAX);
        starts.extend(
            clobber_sites.iter().map(|site| site.point).zip(tables.value_types.len() as u32..),
        );
        let point_count = starts.iter().map(|(start, _)| start.0 as usize + 1).max().unwrap_or(0);
        let entries_by_start = starts.iter().map(|&entry| (StartPoint::from_u32(entry.0.0), entry));
        let mut initial_items = EntityLists::from_pairs(point_count, entries_by_start).into_items();
        let (split_children, heap) = Default::default();
        let queue = Self {
            tables,
            clobber_sites,
            initial_items: Vec::new(),
            next_index: 0,
            split_children,
            heap,
        };
        for start_group in initial_items
            .chunk_by_mut(|a, b| a.0 == b.0)
            .filter(|start_group| start_group.len() > 1)
        {
            start_group.sort_unstable_by_key(|&(_, index)| queue.build_item(index).key());
        }
        Self { initial_items, ..queue }
    }

    #[inline]
    fn build_item(&self, index: u32) -> QueueItem<'a> {
        let (IntervalTables { ranges, uses, value_types }, value) =
            (self.tables, Value::from_u32(index));
        let Some(&value_type) = value_types.get(index as usize) else {
            return QueueItem::ClobberSite(self.clobber_sites[index as usize - value_types.len()]);
        };
        let ranges = RangeSlice::new(&ranges[value]).expect("a queued value has a live range");
        QueueItem::Interval(Interval { value, value_type, ranges, uses: &uses[value] })
    }

    pub fn push(&mut self, interval: Interval<'a>) {
        if self.split_children.is_empty() {
            self.split_children.reserve(self.initial_items.len() / 2);
            self.heap.reserve(16);
        }
        self.heap.push(Reverse(pack_key(
            &QueueItem::Interval(interval),
            self.split_children.len() as u32,
        )));
        self.split_children.push(interval);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<QueueItem<'a>> {
        let next_initial_item = self.initial_items.get(self.next_index).copied();
        let heap_key = self.heap.peek().map_or(PackedKey::MAX, |top| top.0);
        if let Some((start, index)) = next_initial_item {
            let item = self.build_item(index);
            if start.0 < (heap_key >> 96) as u32 || pack_key(&item, 0) < heap_key {
                self.next_index += 1;
                return Some(item);
            }
        }
        self.heap.pop().map(|_| QueueItem::Interval(self.split_children[heap_key as u32 as usize]))
    }
}
