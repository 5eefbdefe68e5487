//! A derived pointer's base is tracked only through copies and phis. A function that loses the base
//! is rejected: its GC maps would be wrong, and no later check could detect that.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{InstKind, Value};
use crate::support::Span;
use crate::syntax::errors::Errors;
use crate::syntax::function_builder::InstBuilder;

#[derive(Default)]
pub struct DerivedPointerCheck {
    derived_pointers: Vec<Value>,
    /// The results of the copies and phis that read each pointer.
    copy_destinations: FxHashMap<Value, Vec<Value>>,
    /// The operands of instructions that pass a pointer on without its base, with their opcodes.
    untracked_operands: Vec<(Value, &'static str, Span)>,
    /// The pointers that a `gc.relocate` pairs with a different base.
    declared_derived_pointers: Vec<(Value, Span)>,
}

impl DerivedPointerCheck {
    /// Records `inst`, which defines a managed pointer.
    pub fn record(&mut self, inst: &InstBuilder) {
        match inst.kind {
            InstKind::DerivePointer => self.derived_pointers.push(inst.defs[0]),
            InstKind::Copy | InstKind::Phi => {
                for &source in &inst.uses {
                    self.copy_destinations.entry(source).or_default().push(inst.defs[0]);
                }
            }
            _ => {}
        }
    }

    /// Records that no use of `inst` may be a derived pointer.
    pub fn record_untracked(&mut self, inst: &InstBuilder, opcode: &'static str) {
        self.untracked_operands.extend(inst.uses.iter().map(|&value| (value, opcode, inst.span)));
    }

    pub fn require_known_base(&mut self, value: Value, span: Span) {
        self.declared_derived_pointers.push((value, span));
    }

    pub fn check(mut self, errors: &mut Errors) {
        // A phi of whole objects is its own base, although LLVM may compute an equal one.
        let copy_results = FxHashSet::from_iter(self.copy_destinations.values().flatten().copied());
        let mut derived_pointers = FxHashSet::default();
        while let Some(value) = self.derived_pointers.pop() {
            if derived_pointers.insert(value) {
                self.derived_pointers
                    .extend(self.copy_destinations.remove(&value).unwrap_or_default());
            }
        }
        if let Some(&(_, opcode, span)) =
            self.untracked_operands.iter().find(|(value, ..)| derived_pointers.contains(value))
        {
            let message = format!(
                "the base of a derived managed pointer cannot be followed through `{opcode}`"
            );
            errors.report(span, message, "choose with a branch and a phi");
        }
        let is_unknown = |value| !derived_pointers.contains(value) && !copy_results.contains(value);
        if let Some(&(_, span)) =
            self.declared_derived_pointers.iter().find(|(value, _)| is_unknown(value))
        {
            let message = "this `gc.relocate` names a base from which its pointer is not computed";
            errors.report(
                span,
                message,
                "derive the pointer with `getelementptr` in this function",
            );
        }
    }
}
