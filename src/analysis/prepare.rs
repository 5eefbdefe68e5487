//! Rewrites that establish the allocators' preconditions. Those that return an `Option` return
//! `None` if nothing changes. Blocks, edges, values and constants keep their ids.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Intervals, Liveness, Numbering, bases};
use crate::ir::{
    Block, Function, FunctionBuilder, Inst, InstKind, InstOrigin, Label, NewInstruction,
    OpcodeKind, Operand, OperandAnnotation, OperandConstraint, PassingRule, Phi, PhiInput,
    SyntheticInst, Value, ValueType,
};
use crate::target::{Abi, Machine};
use crate::trace::Untraced;

/// Zeroes at the entry each value that some path reads before writing. Otherwise the collector
/// could find garbage in a root.
pub fn zero_undefined_values(function: &Function, liveness: &Liveness) -> Option<Function> {
    let undefined_values = liveness.find_undefined_values(function);
    if undefined_values.is_empty() {
        return None;
    }
    let mut rewriter = Rewriter::new(function);
    for block in function.blocks() {
        rewriter.start_block(block);
        for inst in function.block_insts(block) {
            rewriter.copy_inst(inst, &[]);
            if function.inst(inst).kind == InstKind::Entry {
                for &value in &undefined_values {
                    rewriter.emit_copy_or_zero(inst, value, None);
                }
            }
        }
    }
    Some(rewriter.finish())
}

/// Gives each derived pointer a base, and adds a keep-alive use of it at each use of the pointer.
pub fn track_bases(function: &Function, liveness: &Liveness) -> Option<Function> {
    let is_derive = |inst| function.inst(inst).kind == InstKind::DerivePointer;
    if !(function.has_value_type(ValueType::Pointer) && function.insts().any(is_derive)) {
        return None;
    }
    let intervals = Intervals::compute(function, liveness, Numbering::DefsAfterUses, &mut Untraced);
    let base_sources = bases::compute_base_sources(function, &intervals);
    let mut rewriter = Rewriter::new(function);

    let mut synthetic_bases = SecondaryMap::<Value, Option<Value>>::new();
    for value in function.values().filter(|&value| base_sources[value] == Some(value)) {
        let name = format!("base({})", function.value_name(value));
        synthetic_bases[value] = Some(rewriter.builder.add_value(&name, ValueType::Pointer));
    }
    let get_base = |value: Value| {
        base_sources[value].map(|base_source| synthetic_bases[base_source].unwrap_or(base_source))
    };
    for value in function.values() {
        if let Some(base) = get_base(value) {
            rewriter.builder.set_base(value, base);
        }
    }

    for block in function.blocks() {
        rewriter.start_block(block);
        for (phi, result) in function.phis(block) {
            if let Some(synthetic_base) = synthetic_bases[result] {
                rewriter.emit_base_phi(block, phi, synthetic_base, |input| {
                    get_base(input).unwrap_or(input)
                });
            }
        }
        for inst in function.block_insts(block) {
            let edges =
                function.outgoing_edges(block).filter(|_| inst == function.terminator(block));
            let phi_inputs = edges.flat_map(|edge| function.edge_copies(edge));
            let phi_inputs = phi_inputs.filter_map(|(_, input)| input.value());
            let used_values =
                function.uses(inst).iter().map(|operand| operand.value).chain(phi_inputs);
            let mut live_bases: Vec<_> = used_values.filter_map(get_base).collect();
            live_bases.sort();
            live_bases.dedup();
            rewriter.copy_inst(inst, &live_bases);
            for def in function.defs(inst) {
                let source = bases::find_source_pointer(function, inst);
                let base_value =
                    source.map_or(def.value, |source| get_base(source).unwrap_or(source));
                if let Some(synthetic_base) = synthetic_bases[def.value]
                    .filter(|&synthetic_base| synthetic_base != base_value)
                {
                    rewriter.emit_copy_or_zero(inst, synthetic_base, Some(base_value));
                }
            }
        }
    }
    Some(rewriter.finish())
}

/// Each of `insts`, which must be sorted, defines a value that it also uses late. Inserts a copy
/// of that value and redirects the late use to it.
pub fn copy_late_uses(function: &Function, insts: &[Inst]) -> Function {
    let mut rewriter = Rewriter::new(function);
    for block in function.blocks() {
        rewriter.start_block(block);
        for inst in function.block_insts(block) {
            let (mut uses, has_late_use_conflict) =
                (function.uses(inst).to_vec(), insts.binary_search(&inst).is_ok());
            let late_uses = uses.iter_mut().filter(|operand| has_late_use_conflict && operand.late);
            // Uses of one value share a copy, so that they still need only one register.
            let mut copies = FxHashMap::default();
            for operand in late_uses.filter(|operand| function.defines_value(inst, operand.value)) {
                let value = operand.value;
                operand.value = *copies.entry(value).or_insert_with(|| {
                    let name = format!("old({})", function.value_name(value));
                    let copy = rewriter.builder.add_value(&name, function.value_type(value));
                    let (kind, template) =
                        (SyntheticInst::CopyLateOperand, &function.listing_syntax.copy);
                    rewriter.emit_synthetic(kind, template, inst, copy, Some(value));
                    copy
                });
            }
            rewriter.copy_inst_with_uses(inst, &uses);
        }
    }
    rewriter.finish()
}

/// Turns the operations that `machine` lacks into calls. Under System V, also makes each return use
/// the address of a result in memory, which the callee must hand back.
pub fn specialize_calls(function: &Function, machine: &Machine) -> Option<Function> {
    let convention = machine.convention.as_ref()?;
    let mut library_calls = Vec::new();
    for (inst, operation) in function.optional_operations() {
        if convention.library_operations.contains(operation) {
            library_calls.push(*inst);
        }
    }
    let result_address = find_result_address(function).filter(|_| convention.abi == Abi::SystemV);
    if library_calls.is_empty() && result_address.is_none() {
        return None;
    }
    let mut rewriter = Rewriter::new(function);
    for block in function.blocks() {
        rewriter.start_block(block);
        for inst in function.block_insts(block) {
            let mut uses = function.uses(inst).to_vec();
            if function.opcode_kind(inst) == OpcodeKind::Return {
                uses.extend(
                    result_address.map(|value| Operand::new(value, OperandConstraint::Anywhere)),
                );
            }
            if library_calls.binary_search(&inst).is_ok() {
                rewriter.copy_inst_as(inst, InstKind::Call, &uses);
                let annotations = function.annotations(inst).iter().copied();
                rewriter.builder.set_constraint_info(OpcodeKind::Other, annotations);
            } else {
                rewriter.copy_inst_with_uses(inst, &uses);
            }
        }
    }
    Some(rewriter.finish())
}

/// The parameter that is marked [`PassingRule::ResultAddress`].
fn find_result_address(function: &Function) -> Option<Value> {
    let entry = function.first_inst(function.entry_block());
    function.annotations(entry).array_windows().find_map(|pair| match *pair {
        [
            OperandAnnotation::PassingRule(PassingRule::ResultAddress),
            OperandAnnotation::Argument(def),
        ] => Some(function.operands()[function.get_operand_index(entry, def)].value),
        _ => None,
    })
}

/// Copies a function while inserting instructions and phis.
struct Rewriter<'a> {
    function: &'a Function,
    builder: FunctionBuilder,
}

fn to_label(block: Block) -> Label {
    Label::from_u32(block.as_u32())
}

impl<'a> Rewriter<'a> {
    fn new(function: &'a Function) -> Self {
        Self { function, builder: FunctionBuilder::with_values_of(function) }
    }

    /// Copies the label and the phis.
    fn start_block(&mut self, block: Block) {
        let function = self.function;
        self.builder.start_block(
            to_label(block),
            function.block_name(block),
            function.block_span(block),
        );
        for phi in function.source_phis(block) {
            self.builder.copy_phi(function, block, phi, to_label);
        }
    }

    /// Emits a phi for `result` whose value inputs are those of `original_phi` mapped by `base`.
    fn emit_base_phi(
        &mut self,
        block: Block,
        original_phi: Phi,
        result: Value,
        base: impl Fn(Value) -> Value,
    ) {
        let function = self.function;
        let inputs = function.incoming_edges(block).iter().map(|&edge| {
            let input = function.phi_input(original_phi, edge);
            let input = input.value().map_or(input, |value| PhiInput::Value(base(value)));
            (to_label(function.edge(edge).from), input)
        });
        let inputs: Vec<_> = inputs.collect();
        self.builder.add_phi(
            "{def0} =p phi",
            Some(result),
            &inputs,
            function.phi(original_phi).span,
        );
    }

    fn copy_inst(&mut self, inst: Inst, keep_alive_values: &[Value]) {
        let mut uses = self.function.uses(inst).to_vec();
        uses.extend(
            keep_alive_values
                .iter()
                .map(|&value| Operand::new(value, OperandConstraint::KeepAlive)),
        );
        self.copy_inst_with_uses(inst, &uses);
    }

    fn copy_inst_with_uses(&mut self, inst: Inst, uses: &[Operand]) {
        self.copy_inst_as(inst, self.function.inst(inst).kind, uses);
    }

    fn copy_inst_as(&mut self, inst: Inst, kind: InstKind, uses: &[Operand]) {
        let function = self.function;
        let instruction = function.inst(inst);
        let successors = function.successors(function.get_inst_block(inst));
        let targets: Vec<_> =
            successors.filter(|_| instruction.kind.is_terminator()).map(to_label).collect();
        let new_inst = NewInstruction {
            kind,
            template: function.template(instruction),
            uses,
            defs: function.defs(inst),
            span: instruction.span,
        };
        self.builder.push_with_origin(function.origin(inst), &new_inst, &targets);
        self.builder.copy_constraint_info(function, inst);
    }

    /// Emits `result = source`, or `result = 0`, with the span of `source_inst`.
    fn emit_copy_or_zero(&mut self, source_inst: Inst, result: Value, source: Option<Value>) {
        let (synthetic, template) = match source {
            Some(_) => (SyntheticInst::CopyBasePointer, "{def0} =p copy {use0}".to_owned()),
            None => {
                let type_letter = self.function.value_type(result).letter();
                (SyntheticInst::ZeroInit, format!("{{def0}} ={type_letter} copy 0"))
            }
        };
        self.emit_synthetic(synthetic, &template, source_inst, result, source);
    }

    fn emit_synthetic(
        &mut self,
        synthetic: SyntheticInst,
        template: &str,
        source_inst: Inst,
        result: Value,
        source: Option<Value>,
    ) {
        let kind = if source.is_some() { InstKind::Copy } else { InstKind::Plain };
        let build_register_operand = |value| Operand::new(value, OperandConstraint::Register);
        let source = source.map(build_register_operand);
        let new_inst = NewInstruction {
            kind,
            template,
            uses: source.as_slice(),
            defs: &[build_register_operand(result)],
            span: self.function.inst(source_inst).span,
        };
        self.builder.push_with_origin(InstOrigin::Synthetic(synthetic), &new_inst, &[]);
    }

    fn finish(self) -> Function {
        self.builder.finish(self.function.span, self.function.last_line)
    }
}
