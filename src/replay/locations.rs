//! The location of each value, as far as it has been decided at a given step.

use super::{Replay, StepState};
use crate::ir::{Inst, Point, Range, Value};
use crate::trace::{LocationState, Phase, partition_by_segments};

impl Replay {
    /// Whether some path from just after `inst` uses `value` before any def.
    pub(super) fn is_live_after(&self, value: Value, inst: Inst) -> bool {
        let (function, analysis) = (self.function(), &self.compiled().analysis);
        if function.inst(inst).kind.is_terminator() {
            let live_out = analysis.liveness.live_out(function.get_inst_block(inst));
            return analysis.liveness.contains(live_out, value);
        }
        analysis.intervals.is_live_into(value, Point::after(inst).next())
    }

    pub fn is_live_across(&self, value: Value, inst: Inst) -> bool {
        self.is_live_after(value, inst) && !self.function().defines_value(inst, value)
    }
}

impl StepState<'_> {
    /// The earliest point that the backward interval-building pass has reached.
    pub fn get_interval_scan_position(&self) -> Point {
        match self.phase() {
            Phase::Liveness => Point::MAX,
            Phase::Intervals => self.point().unwrap_or(Point(0)),
            _ => Point(0),
        }
    }

    /// This step with the locations from before its decision, which shows the conflict.
    #[must_use]
    pub fn rewind_locations(&self) -> Self {
        Self { location_step: self.step.saturating_sub(1), ..*self }
    }

    /// Whether the allocator has finished.
    pub fn is_allocated(&self) -> bool {
        self.replay.index.is_finished(self.step)
    }

    /// Partitions `live_range` by location. It must lie within one live range of `value`.
    pub fn compute_location_ranges(
        &self,
        value: Value,
        live_range: Range,
    ) -> Vec<(Range, LocationState)> {
        // A dump does not say when anything was decided, so every step shows all of it.
        if let Some(dump) = self.dump() {
            return dump.clip_location_ranges(value, live_range);
        }
        if !self.is_allocated() && self.replay.function().pin(value).is_none() {
            return self.replay.index.locations.compute_ranges(
                value,
                live_range,
                self.location_step,
            );
        }
        partition_by_segments(&self.replay.compiled().allocation.segments[value], live_range)
    }
}
