//! The nodes that are live at a program point.

use super::{CodeLine, ColoringState};
use crate::ir::{Inst, Point, Range, Value};
use crate::regalloc::coloring::{ColoringEvent, ColoringInput, Nodes};
use crate::support::count_work;
use crate::trace::Node;

/// The ranges of a set of nodes and of the precolored values, indexed for stabbing queries.
pub(super) struct LiveNodeIndex {
    /// Level `k` has the ranges of 2^`k` to 2^(`k` + 1) − 1 points, sorted by start.
    levels: Vec<Vec<(Range, Value, Node)>>,
}

impl LiveNodeIndex {
    pub fn new(coloring_input: ColoringInput, nodes: &Nodes, members: &[Node]) -> Self {
        let mut levels = Vec::new();
        for (value, (range, node)) in nodes.build_node_map(coloring_input, members).iter_entries() {
            let level = (range.last.0 - range.first.0 + 1).ilog2() as usize;
            levels.resize(levels.len().max(level + 1), Vec::new());
            levels[level].push((range, value, node));
        }
        for level in &mut levels {
            level.sort_unstable();
        }
        Self { levels }
    }

    /// Visits only ranges that contain `point` or end less than their length before it.
    pub fn iter_live(&self, point: Point) -> impl Iterator<Item = (Value, Node)> {
        self.levels.iter().zip(0..).flat_map(move |(entries, level)| {
            let started_entries =
                &entries[..entries.partition_point(|entry| entry.0.first <= point)];
            let candidate_entries = started_entries.iter().rev().take_while(move |entry| {
                count_work();
                (point.0 - entry.0.first.0) >> level < 2
            });
            candidate_entries
                .filter(move |entry| point <= entry.0.last)
                .map(|&(_, value, node)| (value, node))
        })
    }

    /// The nodes that are live after `inst`, which excludes its dead defs.
    pub fn iter_live_after(
        &self,
        ColoringInput { function, analysis, .. }: ColoringInput,
        nodes: &Nodes,
        inst: Inst,
    ) -> impl Iterator<Item = Node> {
        let block = function.get_inst_block(inst);
        let is_terminator = function.terminator(block) == inst;
        let point = if is_terminator {
            Point::at(inst)
        } else {
            analysis.intervals.numbering.def_point(inst)
        };
        let is_live_after = move |&(value, node): &(Value, Node)| {
            if nodes[node].is_temporary && !function.defines_value(inst, value) {
                false
            } else if is_terminator {
                analysis.liveness.contains(analysis.liveness.live_out(block), value)
            } else {
                analysis.intervals.is_live_into(value, Point::after(inst).next())
            }
        };
        self.iter_live(point).filter(is_live_after).map(|(_, node)| node)
    }
}

impl<'a> ColoringState<'a> {
    /// The index of the nodes that exist after this step. `None` before the first round.
    fn get_live_index(self) -> Option<&'a LiveNodeIndex> {
        let is_round_end = matches!(self.event(), Some(ColoringEvent::Rewritten { .. }));
        let start = self.at_round(self.round + usize::from(is_round_end));
        let build_index = || LiveNodeIndex::new(self.coloring_input, self.nodes, start.graph().0);
        (is_round_end || start.step <= self.step)
            .then(|| self.coloring_history.rounds[start.round].live_index.get_or_init(build_index))
    }

    /// Returns the sorted nodes that are live after each of `lines`, which must be the result of
    /// [`Self::render_rewritten_inst`] for `inst`. The sets are empty before the first round, when
    /// their size is unbounded.
    pub fn compute_live_after_lines(self, inst: Inst, lines: &[CodeLine]) -> Vec<Vec<Node>> {
        let Some(index) = self.get_live_index() else { return vec![Vec::new(); lines.len()] };
        let function = self.coloring_input.function;
        let reload_count = lines.iter().position(|line| line.temporary.is_none()).unwrap_or(0);
        let is_live_before = |&(value, _): &(Value, Node)| {
            !function.defines_value(inst, value)
                || function.uses(inst).iter().any(|operand| operand.value == value)
        };
        let mut live_sets = Vec::new();
        for position in 0..lines.len() {
            // A temporary is dead until its reload, and after its store.
            let (mut live, dead_lines) = if position < reload_count {
                let entries = index.iter_live(Point::at(inst)).filter(is_live_before);
                (Vec::from_iter(entries.map(|(_, node)| node)), &lines[position + 1..reload_count])
            } else {
                let nodes = index.iter_live_after(self.coloring_input, self.nodes, inst);
                (Vec::from_iter(nodes), &lines[reload_count..=position])
            };
            live.retain(|&node| dead_lines.iter().all(|line| line.temporary != Some(node)));
            live.sort();
            live.dedup();
            live_sets.push(live);
        }
        live_sets
    }
}
