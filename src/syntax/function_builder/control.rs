//! Establishes the invariants that [`ControlTransfer`] states for indirect jumps and landing pads.

use cranelift_entity::SecondaryMap;

use super::{InstBuilder, LabelData, SourceBlock, SourceFunctionBuilder};
use crate::ir::{ControlTransfer, Label, OperandAnnotation};
use crate::syntax::errors::{Errors, ParseResult, QuotedText};

fn has_transfer(inst: &InstBuilder, transfer: ControlTransfer) -> bool {
    let annotation = OperandAnnotation::Control(transfer);
    inst.annotations.as_ref().is_some_and(|(_, annotations)| annotations.contains(&annotation))
}

impl SourceFunctionBuilder<'_> {
    /// Checks that each landing pad starts its block, and that only abnormal edges reach that block.
    pub fn check_landing_pads(&self, errors: &mut Errors) -> ParseResult<()> {
        const HELP: &str = "a landing pad starts the block after `unwind label`";
        let mut is_landing_pad = SecondaryMap::<Label, bool>::new();
        for (block_index, block) in self.blocks.iter().enumerate() {
            for (index, inst) in block.insts.iter().enumerate() {
                if has_transfer(inst, ControlTransfer::LandingPad) {
                    let Some(label) = block.label.filter(|_| index == 0 && block_index > 0) else {
                        return Err(errors.report(
                            inst.span,
                            "this landing pad is misplaced",
                            HELP,
                        ));
                    };
                    is_landing_pad[label] = true;
                }
            }
        }
        for jump in self.blocks.iter().filter_map(SourceBlock::terminator) {
            let normal_count = if has_transfer(jump, ControlTransfer::AbnormalEdges) {
                1
            } else {
                jump.targets.len()
            };
            for &label in jump.targets.iter().take(normal_count).flatten() {
                if is_landing_pad[label] {
                    let name = QuotedText(&self.labels[label].name);
                    let message = format!("this jumps to the landing pad {name} without unwinding");
                    return Err(errors.report(jump.span, message, HELP));
                }
            }
        }
        Ok(())
    }

    /// Splits each target of an indirect jump that has a phi or another predecessor. The label keeps
    /// an empty block, for the moves of the indirect edge. Other jumps go to the rest, `LABEL#body`.
    pub fn split_indirect_targets(&mut self, errors: &mut Errors) -> ParseResult<()> {
        // For each target, the label of the block that jumps to it indirectly.
        let mut indirect_sources = SecondaryMap::<Label, Option<Label>>::new();
        let mut has_direct_source = SecondaryMap::<Label, bool>::new();
        for block in &self.blocks {
            let Some(jump) = block.terminator() else { continue };
            let is_indirect = has_transfer(jump, ControlTransfer::IndirectJump);
            for &target in jump.targets.iter().flatten() {
                if !is_indirect {
                    has_direct_source[target] = true;
                } else if std::mem::replace(&mut indirect_sources[target], block.label).is_some() {
                    let name = QuotedText(&self.labels[target].name);
                    let message = format!("a second indirect jump to {name} is not supported");
                    let help = "branch to one block that has the only indirect jump, as clang does";
                    return Err(errors.report(jump.span, message, help));
                }
            }
        }

        let mut body_labels = SecondaryMap::<Label, Option<Label>>::new();
        for mut block in std::mem::take(&mut self.blocks) {
            if let Some(label) = block.label
                && indirect_sources[label].is_some()
                && (has_direct_source[label] || !block.phis.is_empty())
            {
                let data = &self.labels[label];
                let name = format!("{}#body", data.name).into();
                let (span, definition_line) = (data.span, data.definition_line);
                block.label = Some(self.labels.push(LabelData { name, span, definition_line }));
                body_labels[label] = block.label;
                self.blocks.push(SourceBlock::new(Some(label), block.span));
                for entry in block.phis.iter_mut().flat_map(|phi| &mut phi.phi_entries) {
                    if entry.from == indirect_sources[label] {
                        entry.from = None;
                    }
                }
            }
            self.blocks.push(block);
        }

        let get_body_label = |label: Label| body_labels[label].unwrap_or(label);
        let mut previous_label = None;
        for block in &mut self.blocks {
            for entry in block.phis.iter_mut().flat_map(|phi| &mut phi.phi_entries) {
                // An entry that was cleared above comes from the empty block just before this one.
                entry.from = entry.from.map(get_body_label).or(previous_label);
            }
            if let Some(jump) = block.insts.last_mut()
                && !has_transfer(jump, ControlTransfer::IndirectJump)
            {
                jump.targets
                    .iter_mut()
                    .flatten()
                    .for_each(|target| *target = get_body_label(*target));
            }
            previous_label = block.label;
        }
        Ok(())
    }
}
