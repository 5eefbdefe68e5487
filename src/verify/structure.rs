//! Structural checks, each local to one table, slot, move or instruction.

use cranelift_entity::{EntityRef, EntitySet};

use super::order::BlockOrder;
use super::{CheckContext, CheckError};
use crate::allocation::{Frame, Location, Move, MoveSource, Slot, SlotKind};
use crate::ir::{Constant, Function, Inst, InstKind, Operand, OperandConstraint, PhiInput};
use crate::support::Span;
use crate::support::lists::EntityLists;

/// On success, indexing the allocation's tables and naming its locations cannot panic.
pub fn check_structure(context: CheckContext, order: &BlockOrder) -> Result<(), CheckError> {
    let CheckContext { function, allocation, .. } = context;
    check_tables(context)?;
    check_frame(context)?;
    let mut constants = EntitySet::new();
    constants.extend(iter_phi_constants(function));
    for block in function.blocks() {
        for inst in function.block_insts(block) {
            let instruction = function.inst(inst);
            let indexes = instruction.use_indexes().start..instruction.def_indexes().end;
            for &location in allocation.operands[indexes].iter().flatten() {
                check_location_exists(context, instruction.span, location)?;
            }
            check_moves(context, instruction.span, &allocation.moves_before[inst], &constants)?;
            if order.is_reachable(block) {
                check_operands(context, inst)?;
                check_defs(context, inst)?;
                super::machine::check_machine_rules(context, inst)?;
            }
        }
        for (phi, _) in function.phis(block) {
            let phi = function.phi(phi);
            let indexes = phi.use_indexes().start..phi.def_indexes().end;
            for &location in allocation.operands[indexes].iter().flatten() {
                check_location_exists(context, phi.span, location)?;
            }
        }
        let terminator = function.inst(function.terminator(block));
        for edge in function.outgoing_edges(block) {
            check_moves(context, terminator.span, &allocation.edge_moves[edge], &constants)?;
            if terminator.kind == InstKind::FallThrough && !allocation.edge_moves[edge].is_empty() {
                let name = function.block_name(block);
                let message =
                    format!("{name} has no jump that could lead to the moves on its edge");
                return Err(CheckError::new(
                    terminator.span,
                    message,
                    "put them at the block's end",
                ));
            }
        }
    }
    Ok(())
}

pub fn iter_phi_constants(function: &Function) -> impl Iterator<Item = Constant> {
    let inputs = function.edges().flat_map(|edge| function.edge_copies(edge));
    inputs.filter_map(|(_, input)| match input {
        PhiInput::Constant(constant) => Some(constant),
        PhiInput::Value(_) => None,
    })
}

/// How many bytes of a value fit in `location`.
pub fn get_location_capacity(context: CheckContext, location: Location) -> u8 {
    match location {
        Location::Register(register) => context.machine.register_bytes(register),
        Location::Slot(slot) => {
            context.allocation.frame.slots[slot].bytes.try_into().unwrap_or(u8::MAX)
        }
    }
}

/// Whether a write to `destination` changes the contents of `other`, apart from overlapping slots.
pub fn overwrites(context: CheckContext, destination: Location, other: Location) -> bool {
    match (destination, other) {
        (Location::Register(destination), Location::Register(other)) => {
            context.machine.overwrites(destination, other)
        }
        _ => destination == other,
    }
}

fn check_tables(context: CheckContext) -> Result<(), CheckError> {
    fn has_all_keys<K: EntityRef>(lists: &EntityLists<K, Move>, key_count: usize) -> bool {
        lists.key_count() == key_count
            && (0..key_count)
                .all(|key| lists.items().get(lists.get_index_range(K::new(key))).is_some())
    }
    let CheckContext { function, allocation, .. } = context;
    let message = if allocation.operands.len() != function.operands().len() {
        "the allocation does not have one location for each operand"
    } else if !has_all_keys(&allocation.moves_before, function.insts().len()) {
        "the allocation does not have one list of moves for each instruction"
    } else if !has_all_keys(&allocation.edge_moves, function.edges().len()) {
        "the allocation does not have one list of moves for each edge"
    } else if !allocation.moves_before[Inst::new(0)].is_empty() {
        "the allocation has moves before the function's entry"
    } else {
        return Ok(());
    };
    Err(context.make_function_error(message, "it may have been made for another function"))
}

fn check_frame(context: CheckContext) -> Result<(), CheckError> {
    let (frame, mut previous_key, mut outgoing_end) = (&context.allocation.frame, (0, 0), 0);
    for (slot, data) in &frame.slots {
        let (offset, bytes) = (data.offset, data.bytes);
        let area =
            [SlotKind::Outgoing, SlotKind::Incoming].iter().position(|&kind| kind == data.kind);
        let sort_key = (area.unwrap_or(2), offset);
        let problem = if !bytes.is_power_of_two() {
            "has a size that is not a power of two"
        } else if !offset.is_multiple_of(bytes) {
            "is not aligned to its size"
        } else if offset.checked_add(bytes).is_none() {
            "ends beyond the largest frame"
        } else if sort_key < previous_key {
            "lies before the slot that precedes it"
        } else if area.is_none() && offset < outgoing_end {
            "lies among the stack arguments"
        } else {
            previous_key = sort_key;
            if data.kind == SlotKind::Outgoing {
                outgoing_end = outgoing_end.max(offset + bytes);
            }
            continue;
        };
        let message = format!("{}, of {bytes} bytes at offset {offset}, {problem}", data.name());
        let help = "slots are listed by offset, and each is aligned to its size";
        return Err(context
            .make_function_error(message, help)
            .with_operand(None, Location::Slot(slot)));
    }
    let alignment = context.machine.frame_alignment;
    if !frame.alignment().is_multiple_of(alignment) {
        let message =
            format!("the frame is aligned to {} bytes, not {alignment}", frame.alignment());
        return Err(
            context.make_function_error(message, "the machine's stack pointer must stay aligned")
        );
    }
    Ok(())
}

/// The slots are in order of offset, so if any two overlap, two neighbours do.
pub fn find_overlapping_slots(frame: &Frame) -> Option<[Slot; 2]> {
    let mut adjacent_pairs = frame.locals().zip(frame.locals().skip(1));
    adjacent_pairs
        .find_map(|((a, low), (b, high))| (low.offset + low.bytes > high.offset).then_some([a, b]))
}

pub fn make_overlap_error(context: CheckContext, slots: [Slot; 2]) -> CheckError {
    let [a, b] = slots.map(Location::Slot);
    let message = format!(
        "{} and {} overlap in the frame",
        context.location_name(a),
        context.location_name(b)
    );
    context
        .make_function_error(
            message,
            "values may share a slot, but distinct slots must not overlap",
        )
        .with_operand(None, b)
}

fn check_location_exists(
    context: CheckContext,
    span: Span,
    location: Location,
) -> Result<(), CheckError> {
    let (exists, description) = match location {
        Location::Register(register) => {
            (context.machine.has_register(register), "a register that the machine")
        }
        Location::Slot(slot) => {
            (context.allocation.frame.slots.is_valid(slot), "a slot that the frame")
        }
    };
    if exists {
        return Ok(());
    }
    let message = format!("the code for line {} uses {description} does not have", span.line);
    Err(CheckError::new(span, message, "it may have been made for another machine or function"))
}

fn check_moves(
    context: CheckContext,
    span: Span,
    moves: &[Move],
    constants: &EntitySet<Constant>,
) -> Result<(), CheckError> {
    let allows_cross_bank_moves =
        context.machine.convention.as_ref().is_some_and(|convention| convention.floats_as_integers);
    for mov in moves {
        check_location_exists(context, span, mov.to)?;
        let from = match mov.from {
            MoveSource::Location(from) => from,
            MoveSource::Constant(constant) if constants.contains(constant) => continue,
            MoveSource::Constant(_) => {
                let message = format!("a move at line {} loads an unknown constant", span.line);
                let help = "a move can load only a constant that a phi takes";
                return Err(CheckError::new(span, message, help).with_operand(None, mov.to));
            }
        };
        check_location_exists(context, span, from)?;
        let help = match (from, mov.to) {
            (Location::Slot(_), Location::Slot(_)) => "go from slot to slot through a register",
            (Location::Register(a), Location::Register(b))
                if a.bank() != b.bank() && !allows_cross_bank_moves =>
            {
                "a move stays within one bank of registers"
            }
            _ => continue,
        };
        let (line, from, to) =
            (span.line, context.location_name(from), context.location_name(mov.to));
        let message =
            format!("the machine has no move from {from} to {to}, as used at line {line}");
        return Err(CheckError::new(span, message, help).with_operand(None, mov.to));
    }
    Ok(())
}

/// Checks that the location of each operand of `inst` satisfies its constraint, bank and size.
fn check_operands(context: CheckContext, inst: Inst) -> Result<(), CheckError> {
    let CheckContext { function, allocation, .. } = context;
    let instruction = function.inst(inst);
    for index in instruction.use_indexes().chain(instruction.def_indexes()) {
        let Operand { value, constraint, .. } = function.operands()[index];
        let (value_type, location) = (function.value_type(value), allocation.operands[index]);
        let expected = match location {
            _ if constraint == OperandConstraint::KeepAlive => continue,
            None => "a location".to_owned(),
            Some(Location::Register(register))
                if register.bank() != value_type.bank() && !constraint.is_fixed() =>
            {
                format!("one of the {} registers", context.machine.bank_name(value_type.bank()))
            }
            Some(Location::Slot(_)) if constraint.needs_register() => "a register".to_owned(),
            Some(location) if get_location_capacity(context, location) < value_type.bytes() => {
                format!("{} bytes", value_type.bytes())
            }
            Some(_) => continue,
        };
        let actual = location.map_or("none".to_owned(), |location| context.location_name(location));
        let (line, name) = (instruction.span.line, function.value_name(value));
        let message = format!("line {line} needs {expected} for {name}, but is given {actual}");
        let help = "an operand's location must satisfy its constraint, bank and size";
        return Err(CheckError::new(instruction.span, message, help).with_operand(value, location));
    }
    Ok(())
}

/// Checks that the defs of `inst` have distinct locations, and that tied operands share one.
fn check_defs(context: CheckContext, inst: Inst) -> Result<(), CheckError> {
    let CheckContext { function, allocation, .. } = context;
    let instruction = function.inst(inst);
    let (span, line) = (instruction.span, instruction.span.line);
    let get_value_and_location =
        |index: usize| Some((function.operands()[index].value, allocation.operands[index]?));
    let mut defs: smallvec::SmallVec<_, 2> =
        instruction.def_indexes().filter_map(get_value_and_location).collect();

    defs.sort_by_key(|&(value, location)| (location, value));
    if let Some(&[(a, location), (b, _)]) =
        defs.windows(2).find(|pair| pair[0].1 == pair[1].1 && pair[0].0 != pair[1].0)
    {
        let (first, second, name) =
            (function.value_name(a), function.value_name(b), context.location_name(location));
        let message = format!("line {line} writes both {first} and {second} to {name}");
        return Err(CheckError::new(span, message, "each result needs its own location")
            .with_operand(b, location));
    }

    let is_alias =
        |location: Location| location.register().is_some_and(|register| !register.is_full());
    for &(a, alias) in defs.iter().filter(|def| is_alias(def.1)) {
        for &(b, other) in &defs {
            if a != b && (overwrites(context, alias, other) || overwrites(context, other, alias)) {
                let message = format!(
                    "line {line} writes {} to {} and {} to {}, which overlap",
                    function.value_name(a),
                    context.location_name(alias),
                    function.value_name(b),
                    context.location_name(other)
                );
                return Err(CheckError::new(span, message, "each result needs its own location")
                    .with_operand(b, other));
            }
        }
    }

    defs.sort();
    let is_tied = |&index: &usize| function.operands()[index].constraint == OperandConstraint::Tied;
    for (value, use_location) in
        instruction.use_indexes().filter(is_tied).filter_map(get_value_and_location)
    {
        let candidate_defs = &defs[defs.partition_point(|def| def.0 < value)..];
        if let Some(&(_, def_location)) =
            candidate_defs.first().filter(|def| def.0 == value && def.1 != use_location)
        {
            let (name, from, to) = (
                function.value_name(value),
                context.location_name(use_location),
                context.location_name(def_location),
            );
            let message = format!("line {line} reads {name} from {from} but writes it to {to}");
            let help = "the instruction changes this operand in place";
            return Err(CheckError::new(span, message, help).with_operand(value, def_location));
        }
    }
    Ok(())
}
