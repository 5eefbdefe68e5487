//! The number of values that are live after each instruction, and where it is highest.

use super::Replay;
use super::causes::RegisterPressure;
use crate::ir::{Bank, Inst, Point, Range};

/// The first point at which `count` values of `bank`, the maximum, are live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaxLivePoint {
    pub bank: Bank,
    pub point: Point,
    pub count: u32,
}

impl Replay {
    pub fn pressure(&self) -> &RegisterPressure {
        self.pressure.get_or_init(|| RegisterPressure::new(self))
    }

    /// The number of values of `bank` that need a location after `inst`, including its unused defs.
    pub fn count_live_after(&self, bank: Bank, inst: Inst) -> u32 {
        let (function, liveness) = (self.function(), &self.compiled().analysis.liveness);
        let block = function.get_inst_block(inst);
        if inst != function.terminator(block) {
            return self.pressure().count_live_at(bank, Point::after(inst)) as u32;
        }
        // The point after a terminator is the label of the next block.
        let is_dead_after = |value| !liveness.contains(liveness.live_out(block), value);
        let mut last_uses = Vec::from_iter(function.uses(inst).iter().map(|operand| operand.value));
        last_uses
            .retain(|&value| function.value_type(value).bank() == bank && is_dead_after(value));
        last_uses.sort();
        last_uses.dedup();
        self.pressure().count_live_at(bank, Point::at(inst)).saturating_sub(last_uses.len()) as u32
    }

    pub(super) fn get_function_range(&self) -> Range {
        Range::new(Point(0), Point(2 * self.function().insts().len() as u32 - 1))
    }

    /// Yields the peak of each bank that has values.
    pub fn iter_pressure_peaks(&self) -> impl Iterator<Item = MaxLivePoint> {
        let function = self.function();
        let banks = self.compiled().machine.banks().filter(|&bank| function.uses_bank(bank));
        banks.filter_map(move |bank| {
            let point = self.pressure().find_peak(bank, &[self.get_function_range()])?;
            Some(MaxLivePoint {
                bank,
                point,
                count: self.pressure().count_live_at(bank, point) as u32,
            })
        })
    }
}
