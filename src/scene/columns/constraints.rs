//! Register constraints in the register columns: a cross for each clobber and a dot for each
//! fixed-register operand.

use super::RenderContext;
use crate::ir::{Function, Inst, OperandConstraint};
use crate::replay::Selection;
use crate::scene::{Color, Rect, Scene, Stroke};
use crate::target::{Register, RegisterSet};

/// Yields the register of each fixed operand of `inst`, whether it is a def, and its value.
fn iter_fixed_operands(
    function: &Function,
    inst: Inst,
) -> impl Iterator<Item = (Register, bool, Selection)> {
    let uses = function.uses(inst).iter().map(|operand| (operand, false));
    let operands = uses.chain(function.defs(inst).iter().map(|operand| (operand, true)));
    operands.filter_map(|(operand, is_def)| match operand.constraint {
        OperandConstraint::Fixed(register) => {
            Some((register, is_def, Selection::Value(operand.value)))
        }
        _ => None,
    })
}

impl RenderContext<'_> {
    pub(super) fn draw_constraints(&self, scene: &mut Scene) {
        let machine = &self.state.replay.compiled().machine;
        let size = (self.groups.registers.column_width() * 0.2).min(3.5);
        for inst in self.iterate_visible_insts() {
            // Without a calling convention a call clobbers every register, so crosses are omitted.
            if self.function.inst(inst).kind.is_call() && machine.convention.is_none() {
                continue;
            }
            let (y, mut fixed_registers) = (self.compute_middle_y(inst), RegisterSet::EMPTY);
            let fixed_operands = iter_fixed_operands(self.function, inst)
                .filter(|operand| self.registers.contains(operand.0));
            for (register, is_def, selection) in fixed_operands {
                fixed_registers.insert(register);
                let offset = if is_def { size + 1.5 } else { -size - 1.5 };
                let rect = Rect::from_center(
                    (self.compute_register_x(register), y + offset),
                    2.0 * size + 1.0,
                    2.0 * size + 1.0,
                );
                let (fill, border) = if is_def {
                    (Color::Text, Color::Background)
                } else {
                    (Color::Background, Color::Text)
                };
                scene.draw_box(rect, size + 0.5, fill, Stroke::solid(border, 1.3));
                scene.add_hit_region(rect.inflate(2.0), selection);
            }
            let clobbered =
                self.function.compute_actual_clobbers(inst, machine).intersection(self.registers);
            for x in clobbered
                .difference(fixed_registers)
                .iter()
                .map(|register| self.compute_register_x(register))
            {
                for stroke in
                    [Stroke::solid(Color::Background, 3.4), Stroke::solid(Color::Muted, 1.5)]
                {
                    scene.draw_line((x - size, y - size), (x + size, y + size), stroke);
                    scene.draw_line((x - size, y + size), (x + size, y - size), stroke);
                }
            }
        }
    }
}
