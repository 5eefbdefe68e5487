//! The statements of a block, and the operands that they read.

use super::function::{FunctionGenerator, emit};
use super::kind::{DOUBLE, LONG, SINGLE, Variable, VariableKind, WIDE, WORD};
use crate::ir::ValueType;

pub type StatementEmitter = fn(&mut FunctionGenerator);

pub const DEFINE_STATEMENT: StatementEmitter = |generator| generator.define_variable();
pub const ASM_STATEMENT: StatementEmitter = |generator| generator.emit_asm();
/// Each function uses some of these beside [`DEFINE_STATEMENT`].
pub const STATEMENTS: [StatementEmitter; 10] = [
    |generator| generator.reassign_variable(),
    |generator| generator.reassign_on_one_path(),
    |generator| generator.define_on_one_path(),
    |generator| generator.add_random_variable_to_checksum(),
    |generator| generator.emit_call(),
    |generator| generator.emit_store(),
    |generator| generator.increment_cycle_pointer(),
    |generator| generator.emit_out_of_bounds_safepoint(),
    |generator| emit!(generator, "safepoint"),
    |generator| emit!(generator, "call $print(l %sum)"),
];

impl FunctionGenerator<'_> {
    pub fn choose_variable(&mut self, is_suitable: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let defined_variables =
            self.block.scope.iter().copied().filter(|variable| variable.guard_flag.is_none());
        let candidates: Vec<_> = defined_variables.filter(is_suitable).collect();
        (!candidates.is_empty()).then(|| self.random.choose(&candidates))
    }

    /// Returns a variable assignable to `kind`, emitting a definition if none is in scope.
    pub fn choose_or_define_variable(&mut self, kind: VariableKind) -> Variable {
        self.choose_variable(|variable| variable.kind.is_assignable_to(kind)).unwrap_or_else(|| {
            let variable = self.new_variable(kind);
            self.initialize_variable(variable);
            self.block.scope.push(variable);
            variable
        })
    }

    /// A variable or a literal.
    pub fn generate_operand(&mut self, kind: VariableKind) -> String {
        let literal = kind.generate_literal(self.random).filter(|_| self.random.sample_one_in(4));
        literal.unwrap_or_else(|| self.choose_or_define_variable(kind).to_string())
    }

    /// Emits a word that is zero about half the time and varies between loop iterations.
    pub fn emit_condition(&mut self) -> String {
        let (condition, bit) = (self.new_variable(WORD), 1 << self.random.next_below(4));
        let source = if self.random.sample_one_in(2) {
            self.generate_operand(WORD)
        } else {
            "%sum".to_owned()
        };
        emit!(self, "{condition} =w and {source}, {bit}");
        condition.to_string()
    }

    fn define_variable(&mut self) {
        let kind = self.random.choose(&self.kinds);
        let variable = self.new_variable(kind);
        self.emit_assignment(variable);
        self.block.scope.push(variable);
    }

    fn reassign_variable(&mut self) {
        if let Some(variable) = self.choose_variable(|variable| variable.is_reassignable) {
            self.emit_assignment(variable);
        }
    }

    fn reassign_on_one_path(&mut self) {
        let condition = self.emit_condition();
        self.emit_conditional(&condition, Self::reassign_variable);
    }

    fn define_on_one_path(&mut self) {
        let kind = self.random.choose(&self.kinds);
        let (flag, variable) = (self.new_variable(WORD), self.new_variable(kind));
        emit!(self, "{flag} =w and %sum, 2");
        self.emit_conditional(&flag.to_string(), |generator| generator.emit_assignment(variable));
        self.block.scope.push(Variable { guard_flag: Some(flag.number), ..variable });
    }

    /// Gives `result` a value without reading another of its kind.
    fn initialize_variable(&mut self, result: Variable) {
        match result.kind {
            VariableKind::Pointer { pointer_target: target, .. } => {
                self.emit_pointer_def(result, target)
            }
            WIDE => {
                let (buffer, high_address, low) =
                    (self.new_variable(LONG), self.new_variable(LONG), self.generate_operand(LONG));
                emit!(self, "{buffer} =l alloc16 16");
                emit!(self, "storel {low}, {buffer}");
                emit!(self, "{high_address} =l add {buffer}, 8");
                emit!(self, "storel %sum, {high_address}");
                emit!(self, "{result} =x loadx {buffer}");
            }
            kind => {
                let literal = kind.generate_literal(self.random).unwrap_or_default();
                emit!(self, "{result} ={} copy {literal}", kind.letter());
            }
        }
    }

    fn emit_assignment(&mut self, result: Variable) {
        match result.kind {
            kind if self.random.sample_one_in(4) => {
                let source = self.generate_operand(kind);
                emit!(self, "{result} ={} copy {source}", kind.letter());
            }
            WORD | LONG => self.emit_integer_operation(result),
            SINGLE | DOUBLE => self.emit_float_operation(result),
            VariableKind::Pointer { pointer_target: target, nullable } => {
                self.assign_pointer(result, target, nullable)
            }
            VariableKind::NonPointer(_) => self.initialize_variable(result),
        }
    }

    fn emit_integer_operation(&mut self, result: Variable) {
        let (suffix, a, b) = (
            result.kind.letter(),
            self.generate_operand(result.kind),
            self.generate_operand(result.kind),
        );
        match self.random.next_below(12) {
            0 => {
                let (divisor, op) =
                    (self.new_variable(result.kind), self.random.choose(&["div", "urem"]));
                emit!(self, "{divisor} ={suffix} and {b}, 255");
                emit!(self, "{divisor} ={suffix} add {divisor}, 1");
                emit!(self, "{result} ={suffix} {op} {a}, {divisor}");
            }
            1 => {
                let (op, count) =
                    (self.random.choose(&["shl", "shr", "sar"]), self.random.next_below(9));
                emit!(self, "{result} ={suffix} {op} {a}, {count}");
            }
            2 => {
                let condition_code = self.random.choose(&["ne", "slt", "uge"]);
                emit!(self, "{result} ={suffix} c{condition_code}{suffix} {a}, {b}");
            }
            3 => emit!(self, "{result} ={suffix} xor {a}, %sum"),
            4 if self.kinds.contains(&DOUBLE) => {
                let float = self.choose_or_define_variable(DOUBLE);
                emit!(self, "{result} ={suffix} dtosi {float}");
            }
            _ => {
                let op = self.random.choose(&["add", "add", "sub", "mul", "xor", "or"]);
                emit!(self, "{result} ={suffix} {op} {a}, {b}");
            }
        }
    }

    /// The result is never larger than the operands, or than 65,535.
    fn emit_float_operation(&mut self, result: Variable) {
        let suffix = result.kind.letter();
        match self.random.next_below(5) {
            0 => {
                let (narrow_integer, source) =
                    (self.new_variable(WORD), self.generate_operand(WORD));
                emit!(self, "{narrow_integer} =w extsh {source}");
                emit!(self, "{result} ={suffix} swtof {narrow_integer}");
            }
            1 => {
                let (op, source_kind) =
                    if suffix == 's' { ("truncd", DOUBLE) } else { ("exts", SINGLE) };
                let source = self.choose_or_define_variable(source_kind);
                emit!(self, "{result} ={suffix} {op} {source}");
            }
            _ => {
                let (a, b) =
                    (self.generate_operand(result.kind), self.generate_operand(result.kind));
                let op = self.random.choose(&["add", "sub"]);
                emit!(self, "{result} ={suffix} {op} {a}, {b}");
                emit!(self, "{result} ={suffix} mul {result}, {suffix}_0.5");
            }
        }
    }

    fn emit_call(&mut self) {
        let callees = self.callees;
        let Some(callee) = callees.get(self.random.next_index(callees.len())) else { return };
        let mut arguments = Vec::new();
        for (index, &kind) in callee.parameters.iter().chain(&callee.variadic).enumerate() {
            arguments.extend((index == callee.parameters.len()).then(|| "...".to_owned()));
            arguments.push(format!("{} {}", kind.letter(), self.generate_operand(kind)));
        }
        let call = format!("call {}({})", callee.name, arguments.join(", "));
        let Some(kind) = callee.result else { return emit!(self, "{call}") };
        let existing_variable = self.choose_variable(|existing_variable| {
            existing_variable.is_reassignable && existing_variable.kind == kind
        });
        let result =
            existing_variable.filter(|_| self.random.sample_one_in(2)).unwrap_or_else(|| {
                let result = self.new_variable(kind);
                self.block.scope.push(result);
                result
            });
        emit!(self, "{result} ={} {call}", kind.letter());
    }

    /// Up to three operands, each read, written, or changed in place.
    fn emit_asm(&mut self) {
        let (mut uses, mut defs) = (Vec::new(), Vec::<Variable>::new());
        for _ in 0..=self.random.next_below(3) {
            let kind = self.random.choose(&self.kinds);
            let tied_variable = self
                .choose_variable(|variable| variable.is_reassignable && !defs.contains(variable));
            match (self.random.next_below(3), tied_variable) {
                (0, Some(tied_variable)) => {
                    uses.push(tied_variable.to_string());
                    defs.push(tied_variable);
                }
                (1, _) => defs.push(self.new_variable(kind)),
                _ => uses.push(self.choose_or_define_variable(kind).to_string()),
            }
        }
        let format_placeholders =
            |list, count| (0..count).map(move |index| format!(" {{{list}{index}}}"));
        let template: String = format_placeholders("def", defs.len())
            .chain(format_placeholders("use", uses.len()))
            .collect();
        let typed_defs: Vec<_> =
            defs.iter().map(|def| format!("{} {def}", def.kind.letter())).collect();
        emit!(self, "asm \"op{template}\" use({}) def({})", uses.join(", "), typed_defs.join(", "));
        defs.retain(|def| !self.block.scope.contains(def));
        self.block.scope.extend(defs);
    }

    fn add_random_variable_to_checksum(&mut self) {
        if let Some(&variable) =
            self.block.scope.get(self.random.next_index(self.block.scope.len()))
        {
            self.add_variable_to_checksum(variable);
        }
    }

    /// Makes the output depend on `variable`.
    pub fn add_variable_to_checksum(&mut self, variable: Variable) {
        if let Some(flag) = variable.guard_flag {
            let defined_variable = Variable { guard_flag: None, ..variable };
            return self.emit_conditional(&format!("%w{flag}"), |generator| {
                generator.add_variable_to_checksum(defined_variable)
            });
        }
        let number = self.new_variable(LONG);
        match variable.kind.value_type() {
            ValueType::Pointer => return self.add_pointee_to_checksum(variable),
            ValueType::Long => return self.add_to_checksum(variable),
            ValueType::Word => emit!(self, "{number} =l extsw {variable}"),
            ValueType::Double => emit!(self, "{number} =l cast {variable}"),
            ValueType::Single => {
                let bits = self.new_variable(WORD);
                emit!(self, "{bits} =w cast {variable}");
                emit!(self, "{number} =l extuw {bits}");
            }
            ValueType::Wide => {
                let buffer = self.new_variable(LONG);
                emit!(self, "{buffer} =l alloc16 16");
                emit!(self, "storex {variable}, {buffer}");
                emit!(self, "{number} =l loadl {buffer}");
                self.add_to_checksum(number);
                emit!(self, "{buffer} =l add {buffer}, 8");
                emit!(self, "{number} =l loadl {buffer}");
            }
            ValueType::Bits { .. } => unreachable!("QBE has no untyped values"),
        }
        self.add_to_checksum(number);
    }

    pub fn add_to_checksum(&mut self, number: Variable) {
        emit!(self, "%sum =l mul %sum, 31");
        emit!(self, "%sum =l add %sum, {number}");
    }
}
