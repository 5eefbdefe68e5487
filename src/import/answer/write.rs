//! Serializes an allocation in the answer format.

use cranelift_entity::EntityRef;
use serde_json::{Map, Value as Json, json};

use super::code::{build_edge_names, build_slot_names};
use super::names::{NameResolver, NameTable};
use crate::allocation::gc_map::GcSite;
use crate::allocation::{Location, Move, MoveSource};
use crate::analysis::Numbering;
use crate::ir::{Inst, OperandConstraint, Point, Range, Value};
use crate::pipeline::Compiled;

struct AnswerSerializer<'a> {
    compiled: &'a Compiled<'a>,
    names: NameResolver<'a>,
    slots: NameTable,
}

/// Wraps a command's per-function reports in a versioned JSON document.
pub fn build_document(functions: Vec<Json>) -> Json {
    Json::from_iter([("version", json!(super::VERSION)), ("functions", functions.into())])
}

/// One function, as `regscope alloc` reports it.
pub fn build_report(compiled: &Compiled, is_checked: bool) -> Json {
    let Compiled { function, machine, allocation, .. } = compiled;
    let spilled_names =
        allocation.frame.spilled_values().map(|(value, _)| function.value_name(value));
    let saved_register_names =
        allocation.collect_saved_registers().iter().map(|register| machine.register_name(register));
    let maps = &allocation.gc_maps;
    let mut report = json!({
        "name": function.name,
        "machine": machine.name(),
        "checked": is_checked,
        "spilled": Json::from_iter(spilled_names),
        "saved": Json::from_iter(saved_register_names),
        "stats": compiled.stats(),
        "gc_maps": { "sites": maps.sites, "code_size": maps.code_size, "bytes": maps.to_hex() },
        "listing": compiled.printer().listing(),
    });
    for (key, value) in serialize_function(compiled) {
        report[key] = value;
    }
    if let Some(answer) = compiled.printer().format_answer() {
        report["answer"] = Json::from_iter(answer);
    }
    report
}

/// The keys of one function that [`super::Answers`] reads.
pub fn serialize_function(compiled: &Compiled) -> Map<String, Json> {
    let Compiled { function, machine, analysis, allocation } = compiled;
    let (names, slots) =
        (NameResolver::new(function, machine), build_slot_names(&allocation.frame));
    let serializer = AnswerSerializer { compiled, names, slots };
    let is_closed = analysis.intervals.numbering == Numbering::DefsAtUses;
    let values = function.values().filter_map(|value| {
        Some((serializer.names.value_name(value), serializer.serialize_locations(value)?))
    });
    let mut fields = vec![
        ("name", json!(function.name)),
        ("machine", json!(machine.name())),
        ("ends", json!(if is_closed { "closed" } else { "half-open" })),
        ("values", Json::from_iter(values)),
        ("slots", serializer.serialize_slots()),
    ];
    if function.exercise.is_none() {
        fields.extend([
            ("code", serializer.serialize_code()),
            ("edges", serializer.serialize_edges()),
        ]);
    }
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

impl AnswerSerializer<'_> {
    /// A point that is named by its line alone is written as a JSON number.
    fn serialize_point(&self, point: Point) -> Json {
        let name = self.names.format_point(point);
        name.parse::<u32>().map_or(name.into(), Json::from)
    }

    fn location_name(&self, location: Location) -> &str {
        match location {
            Location::Register(register) => self.compiled.machine.register_name(register),
            Location::Slot(slot) => &self.slots.names[slot.index()],
        }
    }

    /// Returns `None` if `value` is never live.
    fn serialize_locations(&self, value: Value) -> Option<Json> {
        let Compiled { machine, analysis, allocation, .. } = self.compiled;
        let (mut changes, mut next) = (Vec::new(), Point(0));
        let mut add_location_change = |range: Range, location| {
            let live = analysis.intervals.find_overlapping_ranges(value, range).first();
            changes.extend(live.map(|live| (live.first.max(range.first), location)));
        };
        for segment in &allocation.segments[value] {
            if next < segment.range.first {
                add_location_change(Range::new(next, segment.range.first.previous()), "spill");
            }
            add_location_change(segment.range, machine.register_name(segment.register));
            next = segment.range.last.next();
        }
        add_location_change(Range::new(next, Point::MAX), "spill");
        changes.dedup_by_key(|change| change.1);
        let serialize_change = |&(from, location): &(Point, &str)| json!({ "from": self.serialize_point(from), "in": location });
        match changes[..] {
            [] => None,
            [(_, location)] => Some(location.into()),
            _ => Some(changes.iter().map(serialize_change).collect()),
        }
    }

    fn serialize_slots(&self) -> Json {
        let frame = &self.compiled.allocation.frame;
        let occupants = frame.group_values_by_slot();
        Json::from_iter(frame.slots.iter().map(|(slot, data)| {
            let values =
                Json::from_iter(occupants[slot].iter().map(|&value| self.names.value_name(value)));
            let name = self.location_name(Location::Slot(slot));
            json!({ "name": name, "offset": data.offset, "bytes": data.bytes, "values": values })
        }))
    }

    fn serialize_moves(&self, moves: &[Move]) -> Json {
        Json::from_iter(moves.iter().map(|inserted_move| {
            let from = match inserted_move.from {
                MoveSource::Location(location) => ("from", self.location_name(location)),
                MoveSource::Constant(constant) => {
                    ("constant", self.compiled.function.constant_text(constant))
                }
            };
            let value = inserted_move.value.map(|value| ("value", self.names.value_name(value)));
            Json::from_iter(
                [from, ("to", self.location_name(inserted_move.to))].into_iter().chain(value),
            )
        }))
    }

    /// A value that is read from several locations maps to a list of them.
    fn serialize_operands(&self, indexes: std::ops::Range<usize>) -> Json {
        let Compiled { function, allocation, .. } = self.compiled;
        let mut locations = Map::new();
        for index in indexes
            .filter(|&index| function.operands()[index].constraint != OperandConstraint::KeepAlive)
        {
            let name = self.names.value_name(function.operands()[index].value);
            if let Json::Array(list) = locations.entry(name).or_insert(json!([])) {
                list.extend(
                    allocation.operands[index].map(|location| self.location_name(location).into()),
                );
            }
        }
        for list in locations.values_mut() {
            if list
                .as_array()
                .is_some_and(|entries| entries.iter().all(|location| *location == entries[0]))
            {
                *list = list.get(0).cloned().unwrap_or_default();
            }
        }
        locations.into()
    }

    fn serialize_inst(&self, inst: Inst, site: Option<&GcSite>) -> Option<Json> {
        let Compiled { function, allocation, .. } = self.compiled;
        let get_slot_name = |word| {
            allocation
                .frame
                .find_slot_at_word(word)
                .map_or("", |slot| self.location_name(Location::Slot(slot)))
        };
        let derived = site.into_iter().flat_map(|site| &site.derived);
        let mut fields = vec![
            ("before", self.serialize_moves(&allocation.moves_before[inst])),
            ("uses", self.serialize_operands(function.inst(inst).use_indexes())),
            ("defs", self.serialize_operands(function.inst(inst).def_indexes())),
            (
                "roots",
                site.into_iter()
                    .flat_map(|site| &site.roots)
                    .map(|&word| get_slot_name(word))
                    .collect(),
            ),
            (
                "derived",
                derived.map(|&(word, base)| (get_slot_name(word), get_slot_name(base))).collect(),
            ),
        ];
        fields.retain(|(_, value)| *value != json!([]) && *value != json!({}));
        let header = [
            ("at", self.serialize_point(Point::at(inst))),
            ("text", function.format_inst(inst).into()),
        ];
        (!fields.is_empty()).then(|| header.into_iter().chain(fields).collect())
    }

    fn serialize_code(&self) -> Json {
        let Compiled { function, allocation, .. } = self.compiled;
        let (safepoints, sites) =
            (allocation.code(function).compute_return_addresses().0, &allocation.gc_maps.sites);
        let find_gc_site = |inst| {
            let (_, address) =
                safepoints[safepoints.binary_search_by_key(&inst, |safepoint| safepoint.0).ok()?];
            sites.get(sites.binary_search_by_key(&address, |site| site.return_address).ok()?)
        };
        function.insts().filter_map(|inst| self.serialize_inst(inst, find_gc_site(inst))).collect()
    }

    fn serialize_edges(&self) -> Json {
        let Compiled { function, allocation, .. } = self.compiled;
        let mut edges = Vec::new();
        for from in function.blocks() {
            for (edge, to) in
                function.outgoing_edges(from).zip(build_edge_names(&self.names, from).names)
            {
                if let moves @ [_, ..] = &allocation.edge_moves[edge] {
                    let (from, moves) = (self.names.block_name(from), self.serialize_moves(moves));
                    edges.push(json!({ "from": from, "to": to, "moves": moves }));
                }
            }
        }
        edges.into()
    }
}
