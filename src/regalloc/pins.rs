//! Applies the user's pin directives, or reports why one cannot be satisfied.

use super::feasibility::{check_feasibility, find_clobbering_inst};
use crate::analysis::Intervals;
use crate::ir::{Function, PinDirective, PinnedLocation, Value};
use crate::support::Diagnostic;
use crate::target::{Machine, Register};

/// `function` must be prepared and pass [`check_feasibility`]. On success it still passes.
pub fn apply_pins(
    directives: &[PinDirective],
    function: &mut Function,
    intervals: &Intervals,
    machine: &Machine,
) -> Result<(), Diagnostic> {
    function.pin_directives.clear();
    for directive in directives {
        let build_error = |message, help: &str| Diagnostic::new(directive.span, message, help);
        let (value, location) = resolve_directive(directive, function, machine)?;
        let name = function.value_name(value).to_owned();
        if function.find_pinned_location(value).is_some() {
            return Err(build_error(
                format!("{name} is already pinned"),
                "remove one of the two pins",
            ));
        } else if function.pin(value).is_some() {
            return Err(build_error(format!("{name} is precolored"), "remove this pin"));
        }
        function.apply_pin(directive.clone(), value, location);
        let PinnedLocation::Register(register) = location else { continue };
        let find_infeasibility = || {
            let error = check_feasibility(function, intervals, machine).err()?;
            Some(format!("on line {}, {}", error.span.line, error.message))
        };
        if let Some(cause) = describe_conflict(function, intervals, machine, value, register)
            .or_else(find_infeasibility)
        {
            let message =
                format!("{name} cannot stay in {}: {cause}", machine.register_name(register));
            return Err(build_error(message, "pin it elsewhere, or remove this pin"));
        }
    }
    Ok(())
}

fn resolve_directive(
    directive: &PinDirective,
    function: &Function,
    machine: &Machine,
) -> Result<(Value, PinnedLocation), Diagnostic> {
    let Some(value) = function.find_value(&directive.value) else {
        let message = format!("{} has no value `{}` to pin", function.name, directive.value);
        let help = "a pin is for the function that it is in, or else the next";
        return Err(Diagnostic::new(directive.span, message, help));
    };
    if directive.location == PinDirective::STACK {
        return Ok((value, PinnedLocation::Stack));
    }
    let bank = function.value_type(value).bank();
    let registers = machine.bank(bank);
    match machine.find_register(directive.location.trim_start_matches('%')) {
        Some(register) if registers.contains(register) => {
            Ok((value, PinnedLocation::Register(register)))
        }
        _ => Err(Diagnostic::new(
            directive.span,
            format!(
                "`{}` is not one of the {} registers",
                directive.location,
                machine.bank_name(bank)
            ),
            format!(
                "write `{}`, or one of {}",
                PinDirective::STACK,
                machine.format_registers(registers)
            ),
        )),
    }
}

/// Describes another use of `register` while `value` is live, as a clause of an error message.
pub fn describe_conflict(
    function: &Function,
    intervals: &Intervals,
    machine: &Machine,
    value: Value,
    register: Register,
) -> Option<String> {
    if let Some((inst, description)) =
        find_clobbering_inst(function, intervals, machine, (value, register))
    {
        let (text, line) = (function.format_inst(inst), function.inst(inst).span.line);
        return Some(format!("`{text}` on line {line} {description} while it is live"));
    }
    let mut other_pins = function
        .pins()
        .filter(|&(other, other_register)| other_register == register && other != value);
    other_pins.find_map(|(other, _)| {
        let overlap = intervals.ranges[value].iter().find_map(|&range| {
            intervals.find_overlapping_ranges(other, range).first()?.intersect(range)
        })?;
        let (name, line) = (function.value_name(other), function.get_line_at(overlap.first));
        Some(format!("{name} is there too, and both are live on line {line}"))
    })
}
