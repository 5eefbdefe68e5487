//! The main view: columns of live intervals, registers, stack slots and GC map bits, aligned with
//! the source lines. Also draws the background bands behind the source text.

mod axis;
mod bands;
mod blocked_registers;
pub mod comparison;
mod conflicts;
mod constraints;
mod context;
mod exercise;
mod gc_maps;
mod groups;
mod header;
pub mod inserted_rows;
mod intervals;
mod jumps;
mod labels;
mod lanes;
mod legend;
mod live_sets;
mod minimap;
mod moves;
mod occupancy;
mod pressure;
mod row_layout;
mod segments;
mod storage;
mod visible_columns;

pub use jumps::JUMP_GUTTER_WIDTH;

use cranelift_entity::SecondaryMap;

use super::view_filter::ViewFilter;
use super::{
    DrawRequest, HEADER_HEIGHT, InsertedRowFilter, Layout, Rect, Scene, SourceLayout, Table, View,
    ViewCache, ViewModel, table,
};
use crate::allocation::{Slot, SlotKind};
use crate::ir::{Bank, Inst, Range, SlotPool, SourceKind, Value};
use crate::replay::{Replay, Selection, StepState};
use crate::target::RegisterSet;
use crate::trace::Phase;
use axis::Axis;
use context::RenderContext;
use labels::Layers;
use lanes::Lanes;
use minimap::Minimap;

pub static VIEW: View = View {
    name: "columns",
    title: |replay| {
        if replay.function().source_kind.is_program() { "Columns" } else { "Intervals" }
    },
    description: "Live intervals, registers, stack slots and GC maps, beside the lines of the program",
    layout: Layout::Aligned,
    is_available: |replay| replay.function().source_kind != SourceKind::Graph,
    legend: legend::get_legend,
    build_model: |replay| Ok(Box::new(Chart::new(replay))),
};

/// The size of a request's viewport, together with its [`SourceLayout`].
#[derive(Clone, Copy, Debug, PartialEq)]
struct Viewport {
    width: f64,
    height: f64,
    text_width: f64,
    top_row: f64,
    row_height: f64,
    inserted_row_scroll_offset: f64,
    inserted_rows: InsertedRowFilter,
    jump_gutter_right: Option<f64>,
}

impl From<&DrawRequest<'_>> for Viewport {
    fn from(request: &DrawRequest) -> Self {
        let Rect { width, height, .. } = request.viewport;
        let SourceLayout {
            text_width,
            top_row,
            row_height,
            inserted_row_scroll_offset,
            inserted_rows,
            jump_gutter_right,
        } = request.source;
        Self {
            width,
            height,
            text_width,
            top_row,
            row_height,
            inserted_row_scroll_offset,
            inserted_rows,
            jump_gutter_right,
        }
    }
}

impl Viewport {
    /// Whether a line of text that is centered on `y` is entirely visible.
    fn is_label_visible(self, y: f64) -> bool {
        (HEADER_HEIGHT + 6.0..=self.height - 6.0).contains(&y)
    }
}

/// Layout data for one allocation that does not depend on the step.
pub struct Chart {
    axis: Axis,
    lanes: Lanes,
    minimap: Minimap,
    /// The registers that get a column.
    registers: RegisterSet,
    slot_extents: SecondaryMap<Value, Option<Range>>,
    /// Empty if the function has no safepoints.
    pointer_slots: Vec<Slot>,
    jumps: Vec<Option<jumps::JumpGroup>>,
    /// Each bank that has a live count column, with its highest count.
    bank_peaks: Vec<(Bank, u32)>,
    clobber_sites: [Vec<Inst>; 2],
}

/// Returns `None` unless [`VIEW`] is available.
pub fn get_chart<'a>(cache: &'a ViewCache, replay: &Replay) -> Option<&'a Chart> {
    cache.get_concrete_model(&VIEW, replay)
}

impl ViewModel for Chart {
    fn draw(&self, state: &StepState, request: &DrawRequest) -> Scene {
        self.draw_columns(request.filter, state, request.into(), request.focus, true)
    }

    fn build_table(&self, state: &StepState, limit: usize) -> Table {
        table::build_value_table(state, limit)
    }
}

/// Draws only the bands behind the source text: blocks, the current line, the focus and errors.
/// The editor shows them with every view.
pub fn draw_source_bands(cache: &ViewCache, state: &StepState, request: &DrawRequest) -> Scene {
    let viewport = Viewport { text_width: request.viewport.width, ..request.into() };
    if let Some(exercise) = &state.replay.function().exercise {
        return exercise::draw_exercise(state, exercise, viewport, request.focus);
    }
    let chart = get_chart(cache, state.replay).expect("a program must have the columns view");
    chart.draw_columns(request.filter, state, viewport, request.focus, true)
}

impl Chart {
    pub fn new(replay: &Replay) -> Self {
        let (compiled, function) = (replay.compiled(), replay.function());
        let intervals = &compiled.analysis.intervals;
        let has_safepoints = function.insts().any(|inst| function.inst(inst).kind.is_safepoint());
        let pointer_slots = compiled.allocation.frame.slots.iter().filter(|(_, slot)| {
            has_safepoints && slot.kind == SlotKind::SlotPool(SlotPool::Pointer)
        });
        let axis = Axis::new(function);
        Self {
            lanes: Lanes::new(intervals),
            minimap: Minimap::new(replay, &axis),
            registers: compiled.compute_visible_registers(),
            slot_extents: storage::compute_slot_extents(replay.compiled()),
            pointer_slots: pointer_slots.map(|(slot, _)| slot).collect(),
            jumps: jumps::group_jumps(function),
            bank_peaks: pressure::select_banks(replay),
            clobber_sites: blocked_registers::collect_clobber_sites(function),
            axis,
        }
    }

    pub fn has_jumps(&self) -> bool {
        self.jumps.iter().any(Option::is_some)
    }

    /// If `viewport` is no wider than the text, draws only the background bands.
    fn draw_columns(
        &self,
        filter: &ViewFilter,
        state: &StepState,
        viewport: Viewport,
        focus: Option<Selection>,
        allows_minimap: bool,
    ) -> Scene {
        if let Some(exercise) = &state.replay.function().exercise {
            return exercise::draw_exercise(state, exercise, viewport, focus);
        }
        let context = RenderContext::new(self, filter, state, viewport, focus, allows_minimap);
        let mut scene = Scene::default();
        context.draw_bands(&mut scene);
        context.draw_jumps(&mut scene);
        if viewport.width <= viewport.text_width {
            return scene;
        }
        let (mut header, mut layers) = (Scene::default(), Layers::default());
        let named_values = context.draw_header(&mut header);
        context.draw_group_edges(&mut scene);
        context.draw_pressure(&mut scene);
        context.draw_scan_line(&mut layers.marks);
        context.draw_intervals(&named_values, &mut layers);
        context.draw_conflicts(&mut layers);
        let mut right = context.get_columns_right();
        if state.phase() < Phase::Allocate {
            context.draw_live_sets(&mut layers.bars);
            right = context.groups.intervals.right();
        } else {
            context.draw_blocked_registers(&mut layers);
            context.draw_storage(&mut layers);
            context.draw_moves(&mut layers.marks);
            context.draw_constraints(&mut layers.marks);
            context.draw_gc_maps(&mut layers);
        }
        let top_left = (context.groups.intervals.left, HEADER_HEIGHT);
        layers.paint(
            Rect::from_corners(top_left, (right, viewport.height.max(top_left.1))),
            &mut scene,
        );
        scene.append(header);
        context.draw_minimap(&mut scene);
        scene
    }

    fn needs_minimap(&self, viewport: Viewport) -> bool {
        let (top, bottom) = self.axis.extent();
        (bottom - top) * viewport.row_height > 2.0 * viewport.height
    }
}
