//! Finds the assigned location of each operand at its instruction.

use cranelift_entity::EntityRef;

use crate::allocation::{Frame, Location, Segment};
use crate::analysis::Intervals;
use crate::ir::{Function, Operand, OperandConstraint, OperandSite, Point, Value};
use crate::support::lists::EntityLists;
use crate::target::Register;

pub fn locate_operands(
    function: &Function,
    intervals: &Intervals,
    segments: &EntityLists<Value, Segment>,
    frame: &Frame,
) -> Vec<Option<Location>> {
    // Most values have one register for their whole lifetime and need no search.
    let find_sole_register = |(value, segments): (Value, &[Segment])| match segments {
        [segment] if frame.spill_slot(value).is_none() => Some(segment.register),
        _ => None,
    };
    let sole_registers = Vec::from_iter(segments.iter().map(find_sole_register));
    let (operands, sites) = (function.operands(), function.sites());
    let (mut unresolved_indexes, mut unresolved_count) = (vec![0; operands.len()], 0);
    let get_initial_location = |((operand, site), index): ((&Operand, &OperandSite), u32)| {
        let register = sole_registers[operand.value.index()];
        unresolved_indexes[unresolved_count] = index;
        unresolved_count += usize::from(
            register.is_none()
                | site.is_phi()
                | (operand.constraint == OperandConstraint::KeepAlive),
        );
        register.map(Location::Register)
    };
    let mut locations = Vec::from_iter(
        operands.iter().zip(sites).zip(0..operands.len() as u32).map(get_initial_location),
    );
    for index in unresolved_indexes[..unresolved_count].iter().map(|&index| index as usize) {
        let (Operand { value, late, constraint }, site) = (operands[index], sites[index]);
        if site.is_phi() || constraint == OperandConstraint::KeepAlive {
            locations[index] = None;
            continue;
        }
        let point =
            if late { Point::after(site.inst()) } else { intervals.numbering.operand_point(site) };
        let register = find_register_at(&segments[value], point).map(Location::Register);
        locations[index] = register.or(frame.spill_slot(value).map(Location::Slot));
    }
    locations
}

pub fn find_register_at(segments: &[Segment], point: Point) -> Option<Register> {
    let segment = match segments {
        [only_segment] => only_segment,
        _ => segments.get(segments.partition_point(|segment| segment.range.last < point))?,
    };
    segment.range.contains(point).then_some(segment.register)
}
