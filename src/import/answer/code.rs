//! Parses the fully explicit part of an answer: slots, operand locations, moves and GC roots.

use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::FxHashMap;

use super::locations::find_register_at;
use super::names::{NameError, NameResolver, NameTable, resolve_name};
use crate::allocation::gc_map::{GcMapLayout, GcSite};
use crate::allocation::listing::AllocatedCode;
use crate::allocation::{
    Allocation, Frame, GcMaps, Location, Move, MoveSource, Segment, Slot, SlotData, SlotKind,
    WORD_BYTES,
};
use crate::ir::{Constant, Edge, Inst, OperandConstraint, PhiInput, Point, SlotPool, Value};
use crate::regalloc::rewrite;
use crate::support::Diagnostic;
use crate::support::json::{Json, Object};
use crate::support::limits;
use crate::support::lists::EntityLists;
use crate::syntax::QuotedText;
use crate::target::RegisterSet;

const SLOT_KINDS: [SlotKind; 5] = [
    SlotKind::SlotPool(SlotPool::Pointer),
    SlotKind::SlotPool(SlotPool::Scalar),
    SlotKind::SlotPool(SlotPool::Wide),
    SlotKind::Scratch,
    SlotKind::Saved,
];

struct CodeParser<'a> {
    names: &'a NameResolver<'a>,
    frame: Frame,
    slots: NameTable,
    constants: FxHashMap<&'a str, Constant>,

    operands: Vec<Option<Location>>,
}

/// Returns `None` if the answer has no `code`, or if the input is an exercise without instructions.
pub fn parse_allocation(
    object: &Object,
    names: &NameResolver,
    segments: &EntityLists<Value, Segment>,
) -> Result<Option<Allocation>, Diagnostic> {
    let function = names.function;
    let Some(code) = object.get("code").filter(|_| function.exercise.is_none()) else {
        return match object.get("slots").or(object.get("edges")) {
            Some(unused_json) if function.exercise.is_none() => Err(unused_json.error(
                "without `code`, regscope makes the slots and moves itself",
                "add `code`, or leave this out",
            )),
            _ => Ok(None),
        };
    };
    let mut parser = CodeParser::new(names);
    parser.parse_slots(&object.get_array("slots")?)?;
    parser.assign_default_locations(segments);
    let (mut visited_insts, mut before_moves, mut sites_by_inst) =
        (EntitySet::new(), Vec::new(), FxHashMap::default());
    for entry in code.parse_array()? {
        let keys = ["at", "text", "before", "uses", "defs", "roots", "derived"];
        let entry = entry.parse_object()?.reject_unknown_keys(&keys)?;
        let inst = resolve_name(entry.get_required("at")?, |name| names.find_inst(name))?;
        if !visited_insts.insert(inst) {
            return Err(entry
                .get_required("at")?
                .error("duplicate entry for this instruction", "keep one"));
        }
        for move_json in entry.get_array("before")? {
            before_moves.push((inst, parser.parse_move(move_json, inst.index() == 1)?));
        }
        parser.parse_operands(&entry, inst)?;
        sites_by_inst.insert(inst, parser.parse_site(&entry, inst)?);
    }
    let mut edge_moves = Vec::new();
    for entry in object.get_array("edges")? {
        let entry = entry.parse_object()?.reject_unknown_keys(&["from", "to", "moves"])?;
        let edge = parser.parse_edge(&entry)?;
        for move_json in entry.get_array("moves")? {
            edge_moves.push((edge, parser.parse_move(move_json, false)?));
        }
    }
    let CodeParser { frame, operands, .. } = parser;
    let moves_before =
        EntityLists::from_pairs(function.insts().len(), before_moves.iter().copied());
    let edge_moves = EntityLists::from_pairs(function.edges().len(), edge_moves.iter().copied());
    let (safepoints, size) = AllocatedCode {
        function,
        operands: &operands,
        moves_before: &moves_before,
        edge_moves: &edge_moves,
    }
    .compute_return_addresses();
    let take_site =
        |(inst, return_address)| Some(GcSite { return_address, ..sites_by_inst.remove(&inst)? });
    let sites: Vec<_> = safepoints.into_iter().filter_map(take_site).collect();
    if GcMapLayout::from_sites(&sites)
        .compute_byte_length()
        .is_none_or(|bytes| bytes > limits::MAX_GC_MAP_BYTES)
    {
        return Err(code.error("the GC maps would be too large", "put the pointers' slots first"));
    }
    let (gc_maps, segments) = (GcMaps::new(sites, size), segments.clone());
    Ok(Some(Allocation { operands, moves_before, edge_moves, frame, gc_maps, segments }))
}

/// The names of the slots of `frame` in an answer. Argument slots of two sizes can share a name.
pub fn build_slot_names(frame: &Frame) -> NameTable {
    let mut table = NameTable::default();
    frame.slots.values().for_each(|slot| table.add(slot.name()));
    table
}

/// The names of the edges out of `from` in an answer: their targets' names, which may repeat.
pub fn build_edge_names(names: &NameResolver, from: crate::ir::Block) -> NameTable {
    let mut table = NameTable::default();
    names.function.successors(from).for_each(|to| table.add(names.block_name(to).to_owned()));
    table
}

impl<'a> CodeParser<'a> {
    fn new(names: &'a NameResolver) -> Self {
        let NameResolver { function, machine, .. } = *names;
        let inputs = function.edges().flat_map(|edge| function.edge_copies(edge));
        let constants = inputs.filter_map(|(_, input)| match input {
            PhiInput::Constant(constant) => Some((function.constant_text(constant), constant)),
            PhiInput::Value(_) => None,
        });
        let constrained_operands = function.find_constrained_operands();
        let frame = rewrite::create_argument_frame(function, &constrained_operands, machine);
        Self {
            constants: constants.collect(),
            operands: vec![None; function.operands().len()],
            slots: build_slot_names(&frame),
            names,
            frame,
        }
    }

    /// Argument slots are determined by the function, so entries for them in `list` are ignored.
    fn parse_slots(&mut self, list: &[Json]) -> Result<(), Diagnostic> {
        let (mut locals, mut end) = (Vec::new(), self.frame.used_bytes());
        let max_offset = u64::from(end) + 32 * list.len() as u64 + limits::MAX_FRAME_PADDING;
        for slot in list {
            let slot =
                slot.parse_object()?.reject_unknown_keys(&["name", "offset", "bytes", "values"])?;
            let name = slot.get_required("name")?;
            if self.slots.find(&name.parse_string()?).is_some() {
                continue;
            }
            let mut data = resolve_name(name, parse_slot_name)?;
            data.bytes = slot.get("bytes").map_or(Ok(data.bytes), Json::parse_u32)?;
            if ![4, 8, 16].contains(&data.bytes) {
                return Err(slot
                    .get_required("bytes")?
                    .error(format!("invalid slot size {}", data.bytes), "use 4, 8 or 16"));
            }
            let next = end.next_multiple_of(data.bytes);
            data.offset = slot.get("offset").map_or(Ok(next), Json::parse_u32)?;
            if u64::from(data.offset) > max_offset {
                let help = format!("a frame may waste at most {} bytes", limits::MAX_FRAME_PADDING);
                return Err(slot.json.error(
                    format!("slot offset {} exceeds the maximum of {max_offset}", data.offset),
                    help,
                ));
            }
            end = end.max(data.offset + data.bytes);
            locals.push((data.offset, locals.len(), data, name, slot.get_array("values")?));
        }
        locals.sort_by_key(|local| (local.0, local.1));
        for (_, _, data, name, values) in locals {
            if self.slots.find(&data.name()).is_some() {
                return Err(
                    name.error(format!("duplicate slot name `{}`", data.name()), "keep one")
                );
            }
            self.slots.add(data.name());
            let slot = self.frame.add_imported_slot(data);
            for value in values {
                self.frame
                    .set_spill_slot(resolve_name(value, |name| self.names.find_value(name))?, slot);
            }
        }
        Ok(())
    }

    /// An operand that `code` does not mention takes its location from `values`.
    fn assign_default_locations(&mut self, segments: &EntityLists<Value, Segment>) {
        let function = self.names.function;
        for inst in function.insts() {
            let instruction = function.inst(inst);
            let operand_ranges = [instruction.use_indexes(), instruction.def_indexes()];
            for (indexes, point) in
                operand_ranges.into_iter().zip([Point::at(inst), Point::after(inst)])
            {
                for index in indexes.filter(|&index| {
                    function.operands()[index].constraint != OperandConstraint::KeepAlive
                }) {
                    let value = function.operands()[index].value;
                    let register =
                        find_register_at(&segments[value], point).map(Location::Register);
                    self.operands[index] =
                        register.or(self.frame.spill_slot(value).map(Location::Slot));
                }
            }
        }
    }

    fn find_slot(&self, name: &str) -> Result<Slot, NameError> {
        self.slots.resolve_index(name, "slot", "list it in `slots`").map(Slot::new)
    }

    fn find_location(
        &self,
        name: &str,
        allowed_registers: RegisterSet,
    ) -> Result<Location, NameError> {
        match (self.slots.find(name), self.names.find_register(name)) {
            (Some(slot), _) => Ok(Location::Slot(Slot::new(slot))),
            (_, Some(register)) if allowed_registers.contains(register) => {
                Ok(Location::Register(register))
            }
            (_, None) if parse_slot_name(name).is_ok() => self.find_slot(name).map(Location::Slot),
            _ => Err(self.names.make_unknown_register_error(name)),
        }
    }

    /// Saves do not count as spill code, so `may_save` restricts them to the function's start.
    fn parse_move(&self, json: Json, may_save: bool) -> Result<Move, Diagnostic> {
        let object =
            json.parse_object()?.reject_unknown_keys(&["from", "constant", "to", "value"])?;
        // A move may save or fill a register that is not allocatable; `check_rules` limits its use.
        let registers = self.names.machine.named_registers;
        let resolve_location =
            |json| resolve_name(json, |name| self.find_location(name, registers));
        let from = match object.get("constant") {
            Some(text) => {
                MoveSource::Constant(*self.constants.get(&*text.parse_string()?).ok_or_else(
                    || text.error("no phi takes this constant", "spell it as the phi does"),
                )?)
            }
            None => MoveSource::Location(resolve_location(object.get_required("from")?)?),
        };
        let value =
            object.get("value").map(|json| resolve_name(json, |name| self.names.find_value(name)));
        let parsed_move = Move {
            from,
            to: resolve_location(object.get_required("to")?)?,
            value: value.transpose()?,
        };
        let source = from.location().and_then(Location::register);
        let is_callee_save_move = may_save
            && source.is_some_and(|register| self.names.machine.callee_saved().contains(register));
        if parsed_move.to.slot().is_some_and(|slot| self.frame.slots[slot].kind == SlotKind::Saved)
            && !is_callee_save_move
        {
            let message =
                "a `save` slot takes only a callee-saved register, at the function's start";
            return Err(json.error(message, "use an `sc` slot"));
        }
        Ok(parsed_move)
    }

    fn parse_operands(&mut self, entry: &Object, inst: Inst) -> Result<(), Diagnostic> {
        let (names, function) = (self.names, self.names.function);
        let (uses, defs) = (function.inst(inst).use_indexes(), function.inst(inst).def_indexes());
        let allowed_registers =
            names.machine.registers.union(find_fixed_registers(names, uses.start..defs.end));
        for (key, verb, indexes) in [("uses", "read", uses), ("defs", "write", defs)] {
            let mut indexes_by_value = FxHashMap::<Value, Vec<usize>>::default();
            for index in indexes.filter(|&index| {
                function.operands()[index].constraint != OperandConstraint::KeepAlive
            }) {
                indexes_by_value.entry(function.operands()[index].value).or_default().push(index);
            }
            for (name, locations) in entry.get_members(key)? {
                let value = resolve_name(name, |name| names.find_value(name))?;
                let Some(indexes) = indexes_by_value.get(&value) else {
                    let (text, value) = (function.format_inst(inst), names.value_name(value));
                    let message = format!("{} does not {verb} {value}", QuotedText(&text));
                    return Err(name.error(message, "the answer may be for another text"));
                };
                let operand_locations = if locations.is_array() {
                    locations.parse_array()?
                } else {
                    vec![locations; indexes.len()]
                };
                if operand_locations.len() != indexes.len() {
                    let help = format!("give one location, or a list of {}", indexes.len());
                    return Err(locations
                        .error("expected one location for each occurrence of the operand", help));
                }
                for (&index, location_json) in indexes.iter().zip(operand_locations) {
                    let location = resolve_name(location_json, |name| {
                        self.find_location(name, allowed_registers)
                    })?;
                    if location.slot().is_some_and(|slot| self.frame.slots[slot].kind.is_argument())
                        && !function.operands()[index].constraint.is_fixed()
                    {
                        return Err(location_json
                            .error("this slot is only for arguments", "use an `sc` slot"));
                    }
                    self.operands[index] = Some(location);
                }
            }
        }
        Ok(())
    }

    fn parse_site(&self, entry: &Object, inst: Inst) -> Result<GcSite, Diagnostic> {
        let parse_slot_word = |json: Json| {
            let slot = self.frame.slots[resolve_name(json, |name| self.find_slot(name))?];
            let is_reserved = slot.kind.is_argument() || slot.kind == SlotKind::Saved;
            match slot.offset.is_multiple_of(WORD_BYTES) && !is_reserved {
                true => Ok(slot.word_index()),
                false => Err(json.error("a GC map cannot name this slot", "use a `ptr` slot")),
            }
        };
        let mut site = GcSite::default();
        for root in entry.get_array("roots")? {
            site.roots.push(parse_slot_word(root)?);
        }
        for (slot, base) in entry.get_members("derived")? {
            site.derived.push((parse_slot_word(slot)?, parse_slot_word(base)?));
        }
        if !site.is_empty() && !self.names.function.inst(inst).kind.is_safepoint() {
            let help = "only a call, `new` or `safepoint` has roots";
            return Err(entry
                .get_required("at")?
                .error("this instruction is not a safepoint", help));
        }
        site.roots.sort();
        site.roots.dedup();
        site.derived.sort();
        Ok(site)
    }

    fn parse_edge(&self, entry: &Object) -> Result<Edge, Diagnostic> {
        let from = resolve_name(entry.get_required("from")?, |name| self.names.find_block(name))?;
        let (targets, description) = (build_edge_names(self.names, from), "edge from there to");
        let index = resolve_name(entry.get_required("to")?, |to| {
            targets.resolve_index(to, description, "name a successor")
        })?;
        Ok(self
            .names
            .function
            .outgoing_edges(from)
            .nth(index)
            .expect("the name table has one entry per outgoing edge"))
    }
}

/// The fixed or pinned registers of the operands at `indexes`.
fn find_fixed_registers(names: &NameResolver, indexes: std::ops::Range<usize>) -> RegisterSet {
    let fixed_registers =
        names.function.operands()[indexes].iter().filter_map(|operand| match operand.constraint {
            OperandConstraint::Fixed(register) => Some(register),
            _ => names.function.pin(operand.value),
        });
    fixed_registers.collect()
}

/// A slot's name determines its kind and default size.
fn parse_slot_name(name: &str) -> Result<SlotData, NameError> {
    let number = name.trim_start_matches(char::is_alphabetic).parse().unwrap_or(0);
    let build_slot_data = |kind| {
        let bytes = if kind == SlotKind::SlotPool(SlotPool::Wide) { 16 } else { 8 };
        SlotData { kind, number, offset: 0, bytes }
    };
    SLOT_KINDS.map(build_slot_data).into_iter().find(|slot| slot.name() == name).ok_or_else(|| {
        let help = "a slot is `sc`, `ptr`, `wide`, `tmp` or `save`, and then a number";
        (format!("{} is not a valid slot name", QuotedText(name)), help.to_owned())
    })
}
