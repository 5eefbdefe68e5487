//! Generates statements that use managed objects and derived pointers.

use super::function::{FunctionGenerator, emit};
use super::kind::{
    CYCLE_OFFSETS, LONG, OBJECT, OBJECT_BYTES, OBJECT_OR_NULL, PointerTarget, Variable,
    VariableKind, WORD,
};

impl FunctionGenerator<'_> {
    /// Points `result` at a new object, or into one that is in scope.
    pub fn emit_pointer_def(&mut self, result: Variable, target: PointerTarget) {
        let offset = match target {
            PointerTarget::Start => {
                let (size, field) =
                    (OBJECT_BYTES + 8 * self.random.next_below(3), self.new_variable(OBJECT));
                emit!(self, "{result} =p new {size}");
                emit!(self, "storel {CYCLE_OFFSETS}, {result}");
                emit!(self, "{field} =p add {result}, 8");
                return emit!(self, "storel %sum, {field}");
            }
            PointerTarget::OffsetCycle => self.random.next_below(8),
            PointerTarget::NumberField => self.random.choose(&[8, 8, 16]),
            PointerTarget::PointerField => self.random.choose(&[24, 24, 32]),
        };
        let object = self.choose_or_define_variable(OBJECT);
        match self.random.next_below(4) {
            0 => emit!(self, "{result} =p sub {object}, -{offset}"),
            1 => emit!(self, "{result} =p add {offset}, {object}"),
            _ => emit!(self, "{result} =p add {object}, {offset}"),
        }
    }

    pub fn assign_pointer(&mut self, result: Variable, target: PointerTarget, nullable: bool) {
        match target {
            PointerTarget::Start if nullable && !self.random.sample_one_in(3) => {
                let field_pointer = self
                    .choose_or_define_variable(VariableKind::pointer(PointerTarget::PointerField));
                emit!(self, "{result} =p loadp {field_pointer}");
            }
            PointerTarget::OffsetCycle if self.random.sample_one_in(2) => {
                let source = self.choose_or_define_variable(result.kind);
                self.emit_pointer_increment(result, source);
            }
            _ => self.emit_pointer_def(result, target),
        }
    }

    fn emit_pointer_increment(&mut self, result: Variable, source: Variable) {
        let step = self.new_variable(LONG);
        emit!(self, "{step} =l loadsb {source}");
        emit!(self, "{result} =p add {source}, {step}");
    }

    /// Advances a derived pointer in place.
    pub fn increment_cycle_pointer(&mut self) {
        let cycle_kind = VariableKind::pointer(PointerTarget::OffsetCycle);
        if let Some(cursor) =
            self.choose_variable(|cursor| cursor.is_reassignable && cursor.kind == cycle_kind)
        {
            self.emit_pointer_increment(cursor, cursor);
        }
    }

    /// Moves a derived pointer outside its object across a safepoint, then restores it.
    pub fn emit_out_of_bounds_safepoint(&mut self) {
        let is_derived = |kind| matches!(kind, VariableKind::Pointer { pointer_target, nullable: false } if pointer_target != PointerTarget::Start);
        if let Some(pointer) =
            self.choose_variable(|pointer| pointer.is_reassignable && is_derived(pointer.kind))
        {
            emit!(self, "{pointer} =p add {pointer}, 64");
            emit!(self, "safepoint");
            emit!(self, "{pointer} =p sub {pointer}, 64");
        }
    }

    pub fn emit_store(&mut self) {
        if !self.kinds.iter().any(|kind| matches!(kind, VariableKind::Pointer { .. })) {
            return;
        }
        let (target, kind) = self.random.choose(&[
            (PointerTarget::NumberField, LONG),
            (PointerTarget::PointerField, OBJECT_OR_NULL),
        ]);
        let (address, stored_value) = (
            self.choose_or_define_variable(VariableKind::pointer(target)),
            self.generate_operand(kind),
        );
        emit!(self, "store{} {stored_value}, {address}", kind.letter());
    }

    /// Adds the data that `pointer` refers to, never the address, to the checksum.
    pub fn add_pointee_to_checksum(&mut self, pointer: Variable) {
        let VariableKind::Pointer { pointer_target: target, nullable } = pointer.kind else {
            return;
        };
        if nullable {
            let is_non_null = self.new_variable(WORD);
            emit!(self, "{is_non_null} =w cnel {pointer}, 0");
            let non_null_pointer = Variable { kind: VariableKind::pointer(target), ..pointer };
            return self.emit_conditional(&is_non_null.to_string(), |generator| {
                generator.add_pointee_to_checksum(non_null_pointer)
            });
        }
        let (next, number) = (self.new_variable(OBJECT_OR_NULL), self.new_variable(LONG));
        match target {
            PointerTarget::PointerField => {
                emit!(self, "{next} =p loadp {pointer}");
                return self.add_pointee_to_checksum(next);
            }
            PointerTarget::NumberField => emit!(self, "{number} =l loadl {pointer}"),
            PointerTarget::Start | PointerTarget::OffsetCycle => {
                let load = if target == PointerTarget::Start { "loadl" } else { "loadub" };
                emit!(self, "{next} =p add {pointer}, 8");
                emit!(self, "{number} =l {load} {next}");
            }
        }
        self.add_to_checksum(number);
    }
}
