//! The vertical axis: maps program points to positions among the source lines.
//!
//! Positions are measured in rows from the top of the source, so line 1 spans 0.0 to 1.0.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::ir::{Block, Function, Inst, InstKind, Point, Range, Value};

pub struct Axis {
    /// The start row of each point, followed by the end row of the function. An instruction's uses
    /// occupy the upper half of its height, and its defs the lower half.
    start_rows: Vec<f64>,
    middle_rows: Vec<f64>,
    /// The middle row of each phi, keyed by its result and the first point of its block.
    phi_rows: FxHashMap<(Value, Point), f64>,
    entry_gap_index: Option<u32>,
}

impl Axis {
    pub fn new(function: &Function) -> Self {
        let entry_gap_index = find_entry_gap_index(function);
        let has_source_row = |&inst: &Inst| match function.inst(inst).kind {
            InstKind::FallThrough => false,
            InstKind::Entry => entry_gap_index.is_none(),
            _ => true,
        };
        let source_insts: Vec<_> = function.insts().filter(has_source_row).collect();
        let mut extents = vec![None; function.insts().len()];
        for line_insts in
            source_insts.chunk_by(|&a, &b| function.inst(a).span.line == function.inst(b).span.line)
        {
            let (top, height) = (
                line_to_row(function.inst(line_insts[0]).span.line),
                1.0 / line_insts.len() as f64,
            );
            for (index, inst) in line_insts.iter().enumerate() {
                extents[inst.index()] = Some((top + index as f64 * height, height));
            }
        }

        let (mut start_rows, mut phi_rows) =
            (Vec::with_capacity(2 * extents.len() + 1), FxHashMap::default());
        let (mut middle_rows, mut bottom) = (Vec::with_capacity(extents.len()), 0.0f64);
        for block in function.blocks() {
            let label_row = line_to_row(function.block_span(block).line);
            if let Some(start) = start_rows.last_mut() {
                *start = bottom.max(label_row);
            }
            for (phi, result) in function.phis(block) {
                phi_rows.insert(
                    (result, function.get_block_range(block).first),
                    line_to_row(function.phi(phi).span.line) + 0.5,
                );
            }
            for inst in function.block_insts(block) {
                let next_row = match entry_gap_index {
                    // Neither the entry nor a fall-through that directly follows it has a line.
                    Some(gap) if bottom <= f64::from(gap) => f64::from(gap),
                    _ => line_to_row(function.inst(inst).span.line) + 1.0,
                };
                let (top, height) = extents[inst.index()].unwrap_or((next_row, 0.0));
                let top = top.max(bottom).max(start_rows.last().copied().unwrap_or(0.0));
                start_rows.extend([top, top + height / 2.0]);
                middle_rows.push(top + height / 2.0);
                bottom = top + height;
            }
        }
        start_rows.push(bottom);
        Self { start_rows, middle_rows, phi_rows, entry_gap_index }
    }

    /// The index of the gap with the entry instruction, if the function has no header line.
    pub fn entry_gap_index(&self) -> Option<u32> {
        self.entry_gap_index
    }

    pub fn get_start_row(&self, point: Point) -> f64 {
        self.start_rows[(point.0 as usize).min(self.start_rows.len() - 1)]
    }

    /// The row between the uses and the defs of `inst`.
    pub fn get_middle_row(&self, inst: Inst) -> f64 {
        self.middle_rows[inst.index()]
    }

    pub fn find_phi_row(&self, value: Value, label: Point) -> Option<f64> {
        self.phi_rows.get(&(value, label)).copied()
    }

    /// The rows from the label of `block` to the label of the next block.
    pub fn get_block_rows(&self, function: &Function, block: Block) -> (f64, f64) {
        let range = function.get_block_range(block);
        let is_last = block.index() + 1 == function.blocks().len();
        (
            self.get_start_row(range.first),
            self.get_start_row(if is_last { Point::MAX } else { range.last.next() }),
        )
    }

    pub fn extent(&self) -> (f64, f64) {
        (self.get_start_row(Point(0)), self.get_start_row(Point::MAX))
    }

    /// A slight superset of the points that overlap the rows from `top` to `bottom`.
    pub fn find_points_between(&self, top: f64, bottom: f64) -> Range {
        let last_point = self.start_rows.len() - 2;
        let get_point = |index: usize| Point(index.min(last_point) as u32);
        let first = self.start_rows.partition_point(|&start| start < top).saturating_sub(2);
        Range::new(
            get_point(first),
            get_point(self.start_rows.partition_point(|&start| start <= bottom)),
        )
    }
}

fn find_entry_gap_index(function: &Function) -> Option<u32> {
    let entry = function.inst(Inst::new(0));
    let is_entry = entry.kind == InstKind::Entry && function.exercise.is_none();
    let is_on_entry_line = |inst| {
        let instruction = function.inst(inst);
        let label = function.block_span(function.get_inst_block(inst));
        instruction.span.line == entry.span.line
            || function.get_inst_block(inst) != function.entry_block()
                && label.line == entry.span.line
    };
    let first_statement =
        function.insts().skip(1).find(|&inst| function.inst(inst).kind != InstKind::FallThrough)?;
    (is_entry && is_on_entry_line(first_statement)).then(|| entry.span.line.saturating_sub(1))
}

pub fn line_to_row(line: u32) -> f64 {
    f64::from(line) - 1.0
}
