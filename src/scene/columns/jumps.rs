//! Draws the jumps as arrows in the gutter. All jumps to one block share a vertical line.

use super::RenderContext;
use crate::ir::{Block, EdgeData, Function, InstKind, Point};
use crate::scene::{Color, Scene, Stroke};

const LANE_COUNT: usize = 4;
const LANE_WIDTH: f64 = 5.5;
/// The distance from the innermost lane to the text, which holds the arrowheads.
const ARROW_LENGTH: f64 = 13.0;
/// The width that the text leaves free for the arrows.
pub const JUMP_GUTTER_WIDTH: f64 = ARROW_LENGTH + LANE_COUNT as f64 * LANE_WIDTH;

/// The jumps to one block.
#[derive(Clone, Copy)]
pub struct JumpGroup {
    target: Block,
    /// The first and last of the target and the sources.
    blocks: (Block, Block),
}

/// Whether control does not simply continue on the next line.
fn is_jump(function: &Function, EdgeData { from, to }: EdgeData) -> bool {
    function.inst(function.terminator(from)).kind != InstKind::FallThrough
        && to.as_u32() != from.as_u32() + 1
}

/// Indexed by target block.
pub fn group_jumps(function: &Function) -> Vec<Option<JumpGroup>> {
    let mut groups = vec![None; function.blocks().len()];
    for edge @ EdgeData { from, to } in function.edges().map(|edge| function.edge(edge)) {
        if is_jump(function, edge) {
            let group = groups[to.as_u32() as usize]
                .get_or_insert(JumpGroup { target: to, blocks: (to, to) });
            group.blocks = (group.blocks.0.min(from), group.blocks.1.max(from));
        }
    }
    groups
}

impl RenderContext<'_> {
    /// Draws the jumps that start or end on a visible line.
    pub(super) fn draw_jumps(&self, scene: &mut Scene) {
        let Some(right) = self.viewport.jump_gutter_right else { return };
        let function = self.function;
        let is_unfolded = |&block: &Block| {
            !self.filter.is_folded(function.inst(function.terminator(block)).span.line)
        };
        let mut jumps = Vec::new();
        for block in self.iterate_visible_blocks().filter(is_unfolded) {
            let edges = function.outgoing_edges(block).map(|edge| function.edge(edge));
            jumps.extend(edges.filter(|&edge| is_jump(function, edge)));
        }
        let mut targets = Vec::from_iter(self.iterate_visible_blocks().filter(is_unfolded));
        targets.extend(jumps.iter().map(|jump| jump.to));
        targets.sort();
        targets.dedup();
        let groups = targets.iter().filter_map(|target| self.chart.jumps[target.as_u32() as usize]);
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|group| group.blocks.1.as_u32() - group.blocks.0.as_u32());

        let mut lanes: [Vec<(f64, f64)>; LANE_COUNT] = Default::default();
        for group in groups {
            let (top, bottom) = self.compute_jump_span(group);
            let is_free = |lane: &Vec<(f64, f64)>| {
                lane.iter().all(|other| other.1 + 2.0 < top || bottom + 2.0 < other.0)
            };
            // Long jumps for which no lane is left share the outermost one.
            let lane = lanes.iter().position(is_free).unwrap_or(LANE_COUNT - 1);
            lanes[lane].push((top, bottom));
            let x = right - ARROW_LENGTH - lane as f64 * LANE_WIDTH;
            let sources = jumps.iter().filter(|jump| jump.to == group.target);
            self.draw_jump_group(group, sources.map(|jump| jump.from), (x, right), scene);
        }
    }

    fn compute_source_y(&self, block: Block) -> f64 {
        self.compute_middle_y(self.function.terminator(block)) + 2.0
    }

    /// The middle of the first row of `block`, which may be a row of inserted code.
    fn compute_target_y(&self, block: Block) -> f64 {
        let label = self.function.get_block_range(block).first;
        let (row, top) = (self.chart.axis.get_start_row(label), self.compute_start_y(label));
        let is_inserted_row = top < self.layout.point_to_y(row, Point::MAX);
        let height = if is_inserted_row {
            self.layout.inserted_row_height()
        } else {
            self.viewport.row_height
        };
        top + height / 2.0 - 2.0
    }

    fn compute_jump_span(&self, JumpGroup { target, blocks }: JumpGroup) -> (f64, f64) {
        let target_y = self.compute_target_y(target);
        let top = if blocks.0 < target { self.compute_source_y(blocks.0) } else { target_y };
        let is_loop = blocks.1 > target || self.function.successors(target).any(|to| to == target);
        (top, if is_loop { self.compute_source_y(blocks.1) } else { target_y })
    }

    fn draw_jump_group(
        &self,
        group: JumpGroup,
        visible_sources: impl Iterator<Item = Block>,
        (x, right): (f64, f64),
        scene: &mut Scene,
    ) {
        let stroke = match self.state.replay.compiled().analysis.flow.is_header(group.target) {
            true => Stroke::solid(Color::Muted, 1.9),
            false => Stroke::solid(Color::Outline, 1.1),
        };
        let ((top, bottom), target_y) =
            (self.compute_jump_span(group), self.compute_target_y(group.target));
        for y in [top, bottom].into_iter().filter(|&y| y != target_y) {
            scene.draw_arrow(vec![(right, y), (x, y), (x, target_y), (right, target_y)], stroke);
        }
        for y in visible_sources.map(|source| self.compute_source_y(source)) {
            if top < y && y < bottom {
                scene.draw_line((right, y), (x, y), stroke);
            }
        }
    }
}
