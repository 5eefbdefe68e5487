//! Suggests pins for a value.

use super::Replay;
use crate::ir::{PinDirective, PinnedLocation, Value};
use crate::regalloc::pins::describe_conflict;
use crate::target::Register;

impl Replay {
    /// Returns the registers that `value` can be pinned to without a conflict.
    pub fn find_pinnable_registers(&self, value: Value) -> impl Iterator<Item = Register> {
        let (function, compiled) = (self.function(), self.compiled());
        let (intervals, machine) = (&compiled.analysis.intervals, &compiled.machine);
        let bank = machine.bank(function.value_type(value).bank()).iter();
        bank.filter(move |&register| {
            describe_conflict(function, intervals, machine, value, register).is_none()
        })
    }

    /// Explains why `value` cannot be pinned to the first register of its bank.
    pub fn explain_first_pin_conflict(&self, value: Value) -> Option<String> {
        let (function, compiled) = (self.function(), self.compiled());
        let register = compiled.machine.bank(function.value_type(value).bank()).first()?;
        describe_conflict(
            function,
            &compiled.analysis.intervals,
            &compiled.machine,
            value,
            register,
        )
    }

    /// The line before which a new pin directive is inserted.
    pub fn get_pin_insertion_line(&self) -> u32 {
        let function = self.function();
        // A pin directive between functions would force the entire module to be parsed.
        let is_inside_function =
            function.is_separately_parsable && function.span.line < function.last_line;
        function.span.line.max(1) + u32::from(is_inside_function)
    }

    /// Formats the pin directive for `value` and `location` as a source comment.
    pub fn format_pin_comment(&self, value: Value, location: PinnedLocation) -> String {
        let compiled = self.compiled();
        let location_name = match location {
            PinnedLocation::Register(register) => compiled.machine.register_name(register),
            PinnedLocation::Stack => PinDirective::STACK,
        };
        let (comment_prefix, name) =
            (compiled.printer().comment_prefix(), compiled.function.value_name(value));
        format!("{comment_prefix} {} {name} {location_name}", PinDirective::MARKER)
    }
}
