//! The steps that build the interference graph of a program.

use crate::ir::Point;
use crate::regalloc::coloring::ColoringInput;
use crate::trace::{EventSink, StepEvent, Trace};

/// Emits a step for each line that can add an edge. A replay derives the edges from the nodes.
pub fn emit_def_steps(ColoringInput { function, machine, .. }: ColoringInput, trace: &mut Trace) {
    if !function.source_kind.is_program() {
        return;
    }
    for block in function.blocks() {
        if function.phis(block).next().is_some() {
            trace.emit_step(|| StepEvent::DefsScanned(function.get_block_range(block).first));
        }
        for inst in function.block_insts(block) {
            let kind = function.inst(inst).kind;
            if !function.defs(inst).is_empty()
                || !function.clobbers(inst, machine).is_empty()
                || kind.is_safepoint()
                || kind.is_call()
            {
                trace.emit_step(|| StepEvent::DefsScanned(Point::at(inst)));
            }
        }
    }
}
