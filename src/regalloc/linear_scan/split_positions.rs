//! Chooses split positions from the labels, loops and calls of a function.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::events::SplitReason;
use super::interval::Interval;
use crate::analysis::CfgInfo;
use crate::ir::{Block, Function, Point, Range};

/// A reload is hoisted out of at most this many loops.
const MAX_HOISTED_LOOPS: usize = 8;

pub struct SplitPositions<'a> {
    function: &'a Function,
    flow: &'a CfgInfo,
    /// For each block, the range from the first to the last terminator of its predecessors, if any.
    predecessor_exits: Vec<Range>,
    /// For each loop header, whether its loop makes a call.
    loop_has_call: SecondaryMap<Block, bool>,
    pub calls: CallSites,
}

pub struct CallSites {
    pub points: Vec<Point>,
    /// For each instruction, and for the end, how many calls come before it.
    prefix_counts: Vec<u32>,
}

impl CallSites {
    fn new(points: Vec<Point>, inst_count: usize) -> Self {
        let mut prefix_counts = vec![0; inst_count + 1];
        points.iter().for_each(|call| prefix_counts[call.inst().index() + 1] = 1);
        let mut count = 0;
        for entry in &mut prefix_counts {
            count += *entry;
            *entry = count;
        }
        Self { points, prefix_counts }
    }

    pub fn get_calls_before(&self, point: Point) -> &[Point] {
        &self.points[..self.prefix_counts[point.0.div_ceil(2) as usize] as usize]
    }

    /// Whether `range` contains a call and continues after it.
    pub fn has_call_within(&self, range: Range) -> bool {
        self.get_calls_before(range.first).len() < self.get_calls_before(range.last).len()
    }
}

impl<'a> SplitPositions<'a> {
    pub fn new(function: &'a Function, flow: &'a CfgInfo) -> Self {
        let mut predecessor_exits = vec![Range::new(Point::MAX, Point(0)); function.blocks().len()];
        for edge in function.edges().map(|edge| function.edge(edge)) {
            let (exit, exits) =
                (function.get_block_range(edge.from).last, &mut predecessor_exits[edge.to.index()]);
            *exits = Range::new(exits.first.min(exit), exits.last.max(exit));
        }
        let mut loop_has_call = SecondaryMap::new();
        let mut calls = Vec::with_capacity(function.safepoints().len());
        for &call in
            function.safepoints().iter().filter(|&&inst| function.inst(inst).kind.is_call())
        {
            calls.push(Point::at(call));
            for header in flow.iter_enclosing_loops(function.get_inst_block(call)) {
                if std::mem::replace(&mut loop_has_call[header], true) {
                    break;
                }
            }
        }
        Self {
            function,
            flow,
            predecessor_exits,
            loop_has_call,
            calls: CallSites::new(calls, function.insts().len()),
        }
    }

    pub fn is_label(&self, point: Point) -> bool {
        self.function.find_label_at(point).is_some()
    }

    /// Whether every edge into `block` leaves from within `range`.
    fn is_entered_only_from(&self, block: Block, range: Range) -> bool {
        let exits = self.predecessor_exits[block.index()];
        range.contains(exits.first) & range.contains(exits.last)
    }

    /// Finds the last point of `fragment`, which is being evicted. After `last_use` it keeps its
    /// register at no cost until the first label that some edge reaches with the value on the
    /// stack, where that edge would need a useless reload.
    pub fn find_spill_point(&self, fragment: &Interval, last_use: Point) -> Point {
        let function = self.function;
        let Some(trailing_ranges) = fragment.ranges.clip_after(last_use) else {
            return fragment.end();
        };
        for range in trailing_ranges.iter() {
            let first = function.get_block_at(range.first.previous()).as_u32() + 1;
            let mut blocks =
                (first..function.get_block_at(range.last).as_u32() + 1).map(Block::from_u32);
            if let Some(block) =
                blocks.find(|&block| !self.is_entered_only_from(block, fragment.ranges.bounds))
            {
                return function.get_block_range(block).first.previous();
            }
        }
        fragment.end()
    }

    /// Finds the best point after `position` to reload a value that is used at the end of
    /// `use_range`. The value was last in a register during `previous_extent`.
    pub fn find_reload_point(
        &self,
        position: Point,
        use_range: Range,
        previous_extent: Option<Range>,
    ) -> Option<(Point, SplitReason)> {
        let function = self.function;
        let barrier = self
            .calls
            .get_calls_before(use_range.last)
            .last()
            .map_or(position, |&call| call.max(position));
        let get_block_start = |block| function.get_block_range(block).first;
        let is_candidate = |&block: &Block| {
            barrier < get_block_start(block) && use_range.contains(get_block_start(block))
        };

        let block = function.get_block_at(use_range.last);
        let loops = self.flow.iter_enclosing_loops(block).take(MAX_HOISTED_LOOPS);
        let outermost_header =
            loops.take_while(|header| !self.loop_has_call[*header] && is_candidate(header)).last();
        let is_in_register_on_entry = is_candidate(&block)
            && previous_extent
                .is_some_and(|previous_extent| self.is_entered_only_from(block, previous_extent));
        match outermost_header {
            Some(header) => Some((get_block_start(header), SplitReason::AtLoop)),
            None => is_in_register_on_entry.then(|| (get_block_start(block), SplitReason::AtLabel)),
        }
    }
}
