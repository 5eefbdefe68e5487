//! The state for rendering one frame, and its conversions from program points to y coordinates.

use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::{ColumnGroups, NARROW_WIDTH};
use super::lanes::Lanes;
use super::row_layout::RowLayout;
use super::segments::Segment;
use super::visible_columns::OmittedColumns;
use super::{Chart, Viewport, inserted_rows, intervals, minimap};
use crate::allocation::listing::MovePosition;
use crate::allocation::{Move, Slot};
use crate::ir::{Block, Function, Inst, Point, Range, Value};
use crate::recording::LocationConflict;
use crate::replay::{Selection, StepState};
use crate::scene::view_filter::ViewFilter;
use crate::scene::{Color, HEADER_HEIGHT, Scene, Stroke};
use crate::target::RegisterSet;
use crate::trace::{Phase, Position, StepEvent};

const MAX_HIGHLIGHTED_MOVES: usize = 128;

pub(super) struct RenderContext<'a> {
    pub chart: &'a Chart,
    pub state: &'a StepState<'a>,
    pub function: &'a Function,
    pub viewport: Viewport,
    pub filter: &'a ViewFilter,
    pub layout: RowLayout,
    /// The visible points.
    pub points: Range,
    /// The values whose intervals overlap `points` and pass the filter, and their visible segments.
    pub values: Vec<Value>,
    pub segments: FxHashMap<Value, Vec<Segment>>,
    pub step_values: FxHashSet<Value>,
    /// The moves that the step inserts, as many as a screen can show.
    pub current_moves: Vec<(MovePosition, Move)>,
    pub conflicts: Vec<&'a LocationConflict>,
    pub focus: Option<Selection>,
    pub has_minimap: bool,
    pub groups: ColumnGroups,
    /// Replaces the lanes of the chart if those do not fit.
    pub visible_lanes: Option<Lanes>,
    pub registers: RegisterSet,
    /// The slots that have a column in the slot group and in the GC map group. Both are sorted.
    pub slots: Vec<Slot>,
    pub gc_map_slots: Vec<Slot>,
    pub omitted_columns: OmittedColumns,
}

impl<'a> RenderContext<'a> {
    /// Selects no columns if `viewport` is no wider than the text.
    pub(super) fn new(
        chart: &'a Chart,
        filter: &'a ViewFilter,
        state: &'a StepState,
        viewport: Viewport,
        focus: Option<Selection>,
        allows_minimap: bool,
    ) -> Self {
        let layout = RowLayout::new(chart, state, filter, viewport);
        let [top_row, bottom_row] = layout.get_visible_row_range();
        let points = chart.axis.find_points_between(top_row, bottom_row);
        let columns_width = viewport.width - viewport.text_width;
        let mut context = Self {
            chart,
            state,
            function: state.replay.function(),
            viewport,
            filter,
            layout,
            points,
            values: chart.lanes.iterate_overlapping_values(points).collect(),
            segments: FxHashMap::default(),
            step_values: state.collect_involved_values().into_iter().collect(),
            current_moves: state.iter_new_moves().take(MAX_HIGHLIGHTED_MOVES).collect(),
            conflicts: Vec::new(),
            focus,
            has_minimap: allows_minimap
                && columns_width >= NARROW_WIDTH + minimap::WIDTH
                && chart.needs_minimap(viewport),
            groups: ColumnGroups::default(),
            visible_lanes: None,
            registers: RegisterSet::EMPTY,
            slots: Vec::new(),
            gc_map_slots: Vec::new(),
            omitted_columns: OmittedColumns::default(),
        };
        context.conflicts = context.collect_conflicts();
        if columns_width > 0.0 {
            context.collect_segments();
            context.select_columns();
        }
        context
    }

    /// The x coordinate at which the columns end and the minimap starts.
    pub(super) fn get_columns_right(&self) -> f64 {
        self.viewport.width - if self.has_minimap { minimap::WIDTH } else { 0.0 }
    }

    pub(super) fn is_span_visible(&self, top: f64, bottom: f64) -> bool {
        bottom > HEADER_HEIGHT && top < self.viewport.height
    }

    pub(super) fn row_to_y(&self, row: f64) -> f64 {
        self.layout.row_to_y(row)
    }

    pub(super) fn compute_start_y(&self, point: Point) -> f64 {
        match self.find_inputs_y() {
            Some(y) if point <= Point(1) => y - intervals::MARK_OFFSET,
            _ => self.layout.point_to_y(self.chart.axis.get_start_row(point), point),
        }
    }

    pub(super) fn compute_middle_y(&self, inst: Inst) -> f64 {
        match self.find_inputs_y() {
            Some(y) if inst.as_u32() == 0 => y,
            _ => self.layout.point_to_y(self.chart.axis.get_middle_row(inst), Point::after(inst)),
        }
    }

    /// The middle of the row that stands for the entry instruction, if it is visible.
    pub(super) fn find_inputs_y(&self) -> Option<f64> {
        let &(row, top) = self.layout.inserted_rows.first()?;
        matches!(row.content, inserted_rows::InsertedRowContent::Inputs { .. })
            .then(|| top + self.layout.inserted_row_height() / 2.0)
    }

    /// The top and bottom of `block`, with its inserted rows.
    pub(super) fn compute_block_y_span(&self, block: Block) -> (f64, f64) {
        let (top, bottom) = self.chart.axis.get_block_rows(self.function, block);
        let Range { first, last } = self.function.get_block_range(block);
        (self.layout.point_to_y(top, first), self.layout.point_to_y(bottom, last.next()))
    }

    pub(super) fn is_label_visible(&self, y: f64) -> bool {
        self.viewport.is_label_visible(y)
    }

    /// Whether the step is about other values than `value`.
    pub(super) fn is_dimmed(&self, value: Value) -> bool {
        self.state.phase() >= Phase::Allocate
            && self.state.dump().is_none()
            && !self.step_values.is_empty()
            && !self.step_values.contains(&value)
            && !self.is_focused(value)
    }

    /// The instructions in the viewport that are not folded.
    pub(super) fn iterate_visible_insts(&self) -> impl Iterator<Item = Inst> + use<'a> {
        let (function, filter) = (self.function, self.filter);
        let indices = self.points.first.inst().as_u32()..=self.points.last.inst().as_u32();
        indices.map(Inst::from_u32).filter(|&inst| !filter.is_folded(function.inst(inst).span.line))
    }

    pub(super) fn iterate_visible_blocks(&self) -> impl Iterator<Item = Block> + use<> {
        let [first, last] = [self.points.first, self.points.last]
            .map(|point| self.function.get_block_at(point).as_u32());
        (first..=last).map(Block::from_u32)
    }

    pub(super) fn is_focused(&self, value: Value) -> bool {
        match self.focus {
            Some(Selection::Value(focused_value)) => focused_value == value,
            Some(Selection::Bit(bit)) => {
                self.state.replay.inspect_gc_maps().and_then(|inspector| inspector.find_value(bit))
                    == Some(value)
            }
            _ => false,
        }
    }

    /// Draws a horizontal line at the current position of the scan.
    pub(super) fn draw_scan_line(&self, scene: &mut Scene) {
        let y = match (self.state.phase(), self.state.event.position(), self.state.point()) {
            (_, Some(Position::LiveThrough(inst)), _) => self.compute_middle_y(inst),
            (_, Some(Position::Operands(inst)), _) => {
                self.compute_start_y(Point::after(inst).next())
            }
            (Phase::Allocate, ..) if self.state.replay.capabilities().has_graph() => {
                return;
            }
            (Phase::Allocate, _, Some(point)) => self.compute_start_y(point),
            (Phase::Intervals, _, Some(_)) => self.compute_scan_y(),
            _ => return,
        };
        let right = if self.state.phase() == Phase::Allocate {
            self.viewport.width
        } else {
            self.groups.intervals.right()
        };
        scene.draw_line(
            (self.groups.intervals.left, y),
            (right, y),
            Stroke::solid(Color::CurrentLine, 2.0),
        );
    }

    /// The y coordinate that interval construction, which runs backwards, has reached.
    pub(super) fn compute_scan_y(&self) -> f64 {
        match self.state.event {
            StepEvent::BlockEndScanned(block) => self.compute_block_y_span(block).1 - 6.0,
            _ => self.compute_start_y(self.state.get_interval_scan_position()),
        }
    }
}
