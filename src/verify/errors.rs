//! Builds the messages for verification failures. This runs once, so it may scan the whole state.

use super::CheckError;
use super::executor::SymbolicExecutor;
use super::gc_maps::MapEntry;
use super::keys::CellId;
use super::state::{Cell, State};
use super::symbols::{Derivation, Symbol, SymbolOrigin};
use crate::allocation::Location;
use crate::ir::{Block, Inst, Value, ValueType};

/// Where the provenances of a location's actual and expected symbols diverge.
struct Divergence {
    actual: Symbol,
    is_path_dependent: bool,
    loop_header: Option<Block>,
    /// The collection that updated the pointer but not this copy of it.
    invalidating_safepoint: Option<Inst>,
}

impl SymbolicExecutor<'_> {
    #[cold]
    pub fn explain_wrong_read(
        &self,
        state: &State,
        inst: Inst,
        value: Value,
        location: Location,
        [actual, expected]: [Cell; 2],
    ) -> CheckError {
        let span = self.context.function.inst(inst).span;
        let (line, name, location_name) =
            (span.line, self.value_name(value), self.context.location_name(location));

        let reason = if expected.is_empty() {
            format!("some path never writes {name}")
        } else if actual.symbol == expected.symbol && actual.offset != expected.offset {
            format!("{location_name} holds other bytes of {name}")
        } else if actual.symbol == expected.symbol
            && let Some(register) = location.register()
            && self.context.machine.units(register).len() > 1
        {
            format!("{location_name} holds only {} of its bytes", actual.bytes)
        } else if actual.symbol == expected.symbol {
            format!(
                "{location_name} holds only {} of its bytes, the rest lost in a small slot",
                actual.bytes
            )
        } else {
            self.describe_location(state, location, Some(value))
        };
        let message = format!("line {line} reads {name} from {location_name}, but {reason}");
        let help = "on every path, the location of a use must hold the value's latest definition";
        CheckError::new(span, message, help).with_operand(value, location)
    }

    /// At the return `inst`, the callee-saved register `location` does not hold the caller's value.
    #[cold]
    pub fn explain_unpreserved_register(
        &self,
        state: &State,
        inst: Inst,
        location: Location,
    ) -> CheckError {
        let (span, location_name) =
            (self.context.function.inst(inst).span, self.context.location_name(location));
        let description = self.describe_location(state, location, None);
        let message = format!(
            "line {} returns without the caller's {location_name}: {description}",
            span.line
        );
        let help =
            "save a callee-saved register before writing it, and restore it before returning";
        CheckError::new(span, message, help).with_operand(None, location)
    }

    /// The GC map lists a slot that holds no live pointer, or lists it with the wrong base.
    #[cold]
    pub fn explain_wrong_map_entry(
        &self,
        state: &State,
        safepoint: Inst,
        entry: MapEntry,
    ) -> CheckError {
        let (location, base_location) = (Location::Slot(entry.slot), Location::Slot(entry.base));
        let (location_name, base) =
            (self.context.location_name(location), self.context.location_name(base_location));
        let actual = self.get_slot_content(state, entry.slot);
        let is_in_slot = |&value: &Value| {
            self.get_pointer(state, value).is_some_and(|pointer| Some(pointer.0) == actual)
        };
        let mut pointers = self.live_pointers[safepoint].iter().map(|live| live.value);
        let live_value = pointers.clone().find(is_in_slot);
        let expected_value = pointers.find(|&value| {
            live_value.is_none() && self.find_spill_location(value) == Some(location)
        });
        let value = live_value.or(expected_value).or_else(|| self.find_occupant(state, location));
        let value = value.or_else(|| self.find_last_defined_value(state, location));

        let is_root = entry.slot == entry.base;
        let reason = match live_value.map(|value| self.value_name(value)) {
            Some(name) if is_root => {
                format!("{location_name} holds {name}, which is a derived pointer")
            }
            Some(name) if !entry.base_is_root => {
                format!(
                    "{base} is not a root, so {name} in {location_name} would not follow its object"
                )
            }
            Some(name) => {
                format!(
                    "{}, not the base of {name}",
                    self.describe_location(state, base_location, None)
                )
            }
            None => match self.find_occupant(state, location) {
                Some(value) => {
                    let is_pointer = self.context.function.value_type(value) == ValueType::Pointer;
                    let problem =
                        if is_pointer { "no longer live" } else { "not a managed pointer" };
                    format!("{location_name} holds {}, which is {problem}", self.value_name(value))
                }
                None => self.describe_location(state, location, value),
            },
        };
        let suffix = expected_value
            .map_or(String::new(), |value| format!("; {} should be there", self.value_name(value)));
        let entry_kind = if is_root { "a root".to_owned() } else { format!("derived from {base}") };
        let span = self.context.function.inst(safepoint).span;
        let message = format!(
            "the GC map of line {} lists {location_name} as {entry_kind}, but {reason}{suffix}",
            span.line
        );
        let help = "a root holds the start of a live object; a derived slot points into its base's";
        CheckError::new(span, message, help).with_operand(value, location)
    }

    /// `value` is live across `safepoint`, but no slot in the GC map holds it.
    #[cold]
    pub fn explain_missing_root(&self, state: &State, safepoint: Inst, value: Value) -> CheckError {
        let (machine, frame) = (self.context.machine, &self.context.allocation.frame);
        let expected = self.get(state, CellId::Value(value));
        let slots = frame.slots.keys().map(Location::Slot);
        let mut locations = slots.chain(machine.named_registers.iter().map(Location::Register));
        let mut location = locations.find(|&location| {
            !expected.is_empty()
                && self.get(state, CellId::Location(location)).symbol == expected.symbol
        });
        let name = self.value_name(value);
        let reason = match location.map(|location| (location, self.context.location_name(location)))
        {
            Some((Location::Slot(_), location_name)) => {
                format!(
                    "its GC map leaves out {location_name}, so {location_name} holds a stale {name} afterwards"
                )
            }
            Some((_, location_name)) => {
                format!("only {location_name} holds it, and the collector updates only slots")
            }
            None => {
                location = self.find_spill_location(value);
                let suffix = location.map(|location| {
                    format!(": {}", self.describe_location(state, location, Some(value)))
                });
                format!("no register or slot holds it on every path{}", suffix.unwrap_or_default())
            }
        };
        let span = self.context.function.inst(safepoint).span;
        let message =
            format!("line {} may move objects while {name} is live, but {reason}", span.line);
        let help = "a pointer survives a collection only in a slot that the map lists";
        CheckError::new(span, message, help).with_operand(value, location)
    }

    /// The spill slot that the allocator assigned to `value`. Used only in error messages.
    fn find_spill_location(&self, value: Value) -> Option<Location> {
        let frame = &self.context.allocation.frame;
        frame.spill_slot(value).filter(|&slot| frame.slots.is_valid(slot)).map(Location::Slot)
    }

    fn value_name(&self, value: Value) -> &str {
        self.context.function.value_name(value)
    }

    /// Returns the value whose def wrote the symbol in `location` on at least one path.
    fn find_last_defined_value(&self, state: &State, location: Location) -> Option<Value> {
        match self.symbols.provenance(self.get(state, CellId::Location(location)).symbol).origin {
            SymbolOrigin::Def(value, _) => Some(value),
            _ => None,
        }
    }

    /// Returns a value that `location` holds on every path.
    fn find_occupant(&self, state: &State, location: Location) -> Option<Value> {
        let actual = self.get(state, CellId::Location(location));
        let mut values = self
            .find_last_defined_value(state, location)
            .into_iter()
            .chain(self.context.function.values());
        values.find(|&value| {
            !actual.is_empty() && self.get(state, CellId::Value(value)).symbol == actual.symbol
        })
    }

    /// Formats "r0 holds …" for a `location` that does not hold `expected_value`.
    fn describe_location(
        &self,
        state: &State,
        location: Location,
        expected_value: Option<Value>,
    ) -> String {
        let (function, location_name) =
            (self.context.function, self.context.location_name(location));
        let get_line = |inst| function.inst(inst).span.line;
        let expected = expected_value.map(|value| self.get(state, CellId::Value(value)).symbol);
        let divergence = self.find_divergence(
            self.get(state, CellId::Location(location)).symbol,
            expected.unwrap_or_default(),
        );
        let path = match divergence.loop_header {
            Some(header) => format!("after a jump back to {}, ", function.block_name(header)),
            None if divergence.is_path_dependent => "on one path ".to_owned(),
            None => String::new(),
        };
        if let Some((safepoint, value)) = divergence.invalidating_safepoint.zip(expected_value) {
            let (name, line) = (self.value_name(value), get_line(safepoint));
            return format!(
                "{path}{location_name} holds a stale {name}, whose object line {line} may have moved"
            );
        }
        if let Some(value) = self.find_occupant(state, location) {
            return format!("{location_name} holds {}", self.value_name(value));
        }
        let description = match self.symbols.provenance(divergence.actual).origin {
            SymbolOrigin::Undefined => {
                return format!("{location_name} holds nothing: some path never writes it");
            }
            SymbolOrigin::Def(value, inst) => {
                let qualifier = if Some(value) == expected_value { "an outdated " } else { "" };
                format!("{qualifier}{} from line {}", self.value_name(value), get_line(inst))
            }
            SymbolOrigin::Constant(id) => format!("the constant {}", function.constant_text(id)),
            SymbolOrigin::Zero => "the constant 0".to_owned(),
            SymbolOrigin::Caller(register) => {
                format!("the caller's {}", self.context.machine.register_name(register))
            }
            SymbolOrigin::Clobber(inst) if !function.inst(inst).kind.is_call() => {
                format!("whatever line {}, which clobbers it, left there", get_line(inst))
            }
            SymbolOrigin::Clobber(inst) => {
                format!("whatever the call on line {} left there", get_line(inst))
            }
            SymbolOrigin::SubRegister(register) => {
                format!(
                    "whatever the write to {} left there",
                    self.context.machine.register_name(register)
                )
            }
            SymbolOrigin::Overlap(slot) => {
                format!(
                    "bytes written to {}, which overlaps another slot",
                    self.context.location_name(Location::Slot(slot))
                )
            }
        };
        format!("{path}{location_name} holds {description}")
    }

    /// Walks both provenance chains backward, newer symbol first, along inputs that still differ.
    fn find_divergence(&self, mut actual: Symbol, mut expected: Symbol) -> Divergence {
        let (mut is_path_dependent, mut loop_header, mut invalidating_safepoint) =
            (false, None, None);
        let find_differing_input =
            |inputs: [Symbol; 2], other| inputs[usize::from(inputs[0] == other)];
        loop {
            match (
                self.symbols.provenance(actual).derivation,
                self.symbols.provenance(expected).derivation,
            ) {
                (
                    Derivation::Merged { first, inputs },
                    Derivation::Merged { first: other_first, inputs: expected_inputs },
                ) if first == other_first => {
                    let input_index = usize::from(inputs[0] == expected_inputs[0]);
                    (actual, expected, is_path_dependent) =
                        (inputs[input_index], expected_inputs[input_index], true);
                }
                (Derivation::Merged { inputs, .. }, _) if actual > expected => {
                    (actual, is_path_dependent) = (find_differing_input(inputs, expected), true);
                }
                (_, Derivation::Merged { inputs, .. }) if expected > actual => {
                    (expected, is_path_dependent) = (find_differing_input(inputs, actual), true);
                }
                (_, Derivation::Relocated { from, safepoint }) if expected > actual => {
                    if from == actual {
                        invalidating_safepoint = Some(safepoint);
                        break;
                    }
                    expected = from;
                }
                (Derivation::LoopCarried(header), _) | (_, Derivation::LoopCarried(header)) => {
                    loop_header = Some(header);
                    break;
                }
                _ => break,
            }
        }
        Divergence { actual, is_path_dependent, loop_header, invalidating_safepoint }
    }
}
