//! Hatches the registers that the value being allocated cannot keep, because an instruction clobbers
//! them while it is live.

use super::labels::{Annotation, Layers};
use super::{HEADER_HEIGHT, RenderContext};
use crate::ir::{Function, Inst, OpcodeKind, Operator, Point, Range, Value};
use crate::scene::{Color, Rect, Text};
use crate::target::RegisterSet;
use crate::trace::Phase;

/// The number of a value's live ranges that are searched for a clobber.
const MAX_SEARCHED_RANGES: usize = 256;

/// The calls of `function`, and its other instructions that clobber registers. Both are sorted.
pub fn collect_clobber_sites(function: &Function) -> [Vec<Inst>; 2] {
    let is_call = |&inst: &Inst| function.inst(inst).kind.is_call();
    let clobbering_insts = function.clobbering_insts().map(|(inst, _)| inst);
    [
        function.safepoints().iter().copied().filter(is_call).collect(),
        clobbering_insts.filter(|inst| !is_call(inst)).collect(),
    ]
}

/// For example, "call, line 39".
fn format_cause(function: &Function, inst: Inst) -> String {
    let noun = match function.opcode_kind(inst) {
        _ if function.inst(inst).kind.is_call() => "call",
        OpcodeKind::Arithmetic { operator: Operator::Shift, .. } => "shift",
        OpcodeKind::Arithmetic { operator: Operator::Divide | Operator::Remainder, .. } => {
            "division"
        }
        _ => "clobber",
    };
    format!("{noun}, line {}", function.inst(inst).span.line)
}

impl RenderContext<'_> {
    /// The first of `sites` from `point` on that `value` is live across.
    fn find_crossed_site(&self, sites: &[Inst], value: Value, point: Point) -> Option<Inst> {
        let replay = self.state.replay;
        let intervals = &replay.compiled().analysis.intervals;
        let ranges = intervals.find_overlapping_ranges(value, Range::new(point, Point::MAX));
        for range in ranges.iter().take(MAX_SEARCHED_RANGES) {
            let start = range.first.max(point);
            let &site = sites.get(sites.partition_point(|&inst| Point::at(inst) < start))?;
            if range.contains(Point::after(site)) && replay.is_live_across(value, site) {
                return Some(site);
            }
        }
        None
    }

    /// Hatches each register from the scan down to its first clobber, which may be off screen.
    pub(super) fn draw_blocked_registers(&self, layers: &mut Layers) {
        let (replay, context) = (self.state.replay, self.state.context());
        let machine = &replay.compiled().machine;
        if self.state.phase() != Phase::Allocate
            || replay.capabilities().has_graph()
            || machine.convention.is_none()
            || self.state.dump().is_some()
        {
            return;
        }
        let (Some(point), Some(&value)) = (self.state.point(), context.focused_values().first())
        else {
            return;
        };
        let site_lists = self.chart.clobber_sites.iter();
        let mut sites = Vec::from_iter(
            site_lists.filter_map(|sites| self.find_crossed_site(sites, value, point)),
        );
        sites.sort();
        let mut free_registers = self.registers.in_bank(self.function.value_type(value).bank());
        for site in sites {
            let blocked_registers =
                self.function.clobbers(site, machine).intersection(free_registers);
            free_registers = free_registers.difference(blocked_registers);
            self.draw_clobber(site, blocked_registers, self.compute_start_y(point), layers);
        }
    }

    fn draw_clobber(&self, site: Inst, registers: RegisterSet, scan_y: f64, layers: &mut Layers) {
        let (top, bottom) =
            (scan_y.max(HEADER_HEIGHT), self.compute_middle_y(site).min(self.viewport.height));
        if registers.is_empty() || bottom <= top {
            return;
        }
        let width = 0.7 * self.groups.registers.column_width();
        let mut x_sum = 0.0;
        for x in registers.iter().map(|register| self.compute_register_x(register)) {
            let rect = Rect::new(x - width / 2.0, top, width, bottom - top);
            layers.bars.fill_rect(rect, 0.0, Color::Hatch);
            layers.bars.fill_rect(rect, 0.0, Color::Dim);
            x_sum += x;
        }
        let position = (x_sum / registers.len() as f64, bottom + 14.0);
        let text = Text::label(format_cause(self.function, site), position, Color::Background);
        layers.annotations.push(Annotation {
            text: text.with_size(11.0),
            fill: Color::Muted,
            max_distance: f64::INFINITY,
        });
    }
}
