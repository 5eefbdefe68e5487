//! Finds the derived pointers and, for each, the value that supplies its base pointer.
//!
//! That value is the pointer's *base source*. If it is not derived, it is the base itself. If the
//! base depends on the path, or is redefined while the pointer is live, the pointer is its own
//! base source and gets a synthetic base, a new value that holds the base pointer.

use cranelift_entity::SecondaryMap;

use super::Intervals;
use crate::ir::{Function, Inst, InstKind, PhiInput, Point, Value, ValueType};
use crate::support::lists::EntityLists;

/// The base source of each derived pointer.
pub type BaseSources = SecondaryMap<Value, Option<Value>>;

/// Returns the pointer operand whose base the result of `inst` inherits, if any.
pub fn find_source_pointer(function: &Function, inst: Inst) -> Option<Value> {
    let inherits_base =
        matches!(function.inst(inst).kind, InstKind::Copy | InstKind::DerivePointer);
    let mut used_values = function.uses(inst).iter().map(|operand| operand.value);
    used_values.find(|&value| inherits_base && function.value_type(value) == ValueType::Pointer)
}

/// The definitions of a function's pointer values.
struct PointerDefs {
    /// For each pointer, the [`find_source_pointer`] result of each def or phi input.
    sources: EntityLists<Value, Option<Value>>,
    /// The inverse of `sources`.
    dependents: EntityLists<Value, Value>,
    /// In ascending order.
    def_points: EntityLists<Value, Point>,
    derive_results: Vec<Value>,
}

impl PointerDefs {
    fn new(function: &Function) -> Self {
        let is_pointer = |value| function.value_type(value) == ValueType::Pointer;
        let (mut sources, mut def_points, mut derive_results) =
            (Vec::new(), Vec::new(), Vec::new());
        for block in function.blocks() {
            for (phi, result) in function.phis(block).filter(|&(_, result)| is_pointer(result)) {
                def_points.push((result, function.get_block_range(block).first));
                for &edge in function.incoming_edges(block) {
                    sources.push(match function.phi_input(phi, edge) {
                        PhiInput::Value(input) if is_pointer(input) => (result, Some(input)),
                        _ => (result, None),
                    });
                }
            }
            for inst in function.block_insts(block) {
                for def in function.defs(inst).iter().filter(|def| is_pointer(def.value)) {
                    def_points.push((def.value, Point::after(inst)));
                    sources.push((def.value, find_source_pointer(function, inst)));
                    if function.inst(inst).kind == InstKind::DerivePointer {
                        derive_results.push(def.value);
                    }
                }
            }
        }
        let value_count = function.values().len();
        let dependents =
            sources.iter().filter_map(|&(dependent, source)| Some((source?, dependent)));
        Self {
            dependents: EntityLists::from_pairs(value_count, dependents),
            sources: EntityLists::from_pairs(value_count, sources.iter().copied()),
            def_points: EntityLists::from_pairs(value_count, def_points.iter().copied()),
            derive_results,
        }
    }

    /// Applies `mark` to `worklist`, and to the dependents of each value for which it returns true.
    fn propagate_to_dependents(
        &self,
        mut worklist: Vec<Value>,
        mut mark: impl FnMut(Value) -> bool,
    ) {
        while let Some(value) = worklist.pop() {
            if mark(value) {
                worklist.extend(&self.dependents[value]);
            }
        }
    }
}

/// `intervals` must use [`super::Numbering::DefsAfterUses`].
pub fn compute_base_sources(function: &Function, intervals: &Intervals) -> BaseSources {
    let pointer_defs = PointerDefs::new(function);
    let mut is_derived = SecondaryMap::<Value, bool>::new();
    pointer_defs.propagate_to_dependents(pointer_defs.derive_results.clone(), |value| {
        !std::mem::replace(&mut is_derived[value], true)
    });
    let derived_pointers = function.values().filter(|&value| is_derived[value]);

    // Propagate base sources to dependents. A pointer with two distinct candidates becomes
    // its own base source, as do its dependents.
    let mut base_sources = BaseSources::new();
    let mut candidates = Vec::new();
    for value in derived_pointers.clone() {
        let underived_sources = pointer_defs.sources[value]
            .iter()
            .filter(|source| source.is_none_or(|source| !is_derived[source]));
        candidates.extend(underived_sources.map(|source| (value, source.unwrap_or(value))));
    }
    while let Some((value, candidate)) = candidates.pop() {
        let is_consistent = base_sources[value].is_none_or(|base_source| base_source == candidate);
        let base_source = if is_consistent { candidate } else { value };
        if base_sources[value].replace(base_source) != Some(base_source) {
            let to_candidate = |&dependent| {
                (dependent, if base_source == value { dependent } else { base_source })
            };
            candidates.extend(pointer_defs.dependents[value].iter().map(to_candidate));
        }
    }

    // A pointer with a single source can share the synthetic base of that source.
    for value in derived_pointers.clone() {
        match pointer_defs.sources[value] {
            [Some(source)] if source < value && base_sources[value] == Some(value) => {
                base_sources[value] = base_sources[source].or(Some(source));
            }
            _ => base_sources[value] = base_sources[value].or(Some(value)),
        }
    }

    let outlives_base_source = |&value: &Value| {
        let base_source_defs = base_sources[value]
            .map_or(&[][..], |base_source| &pointer_defs.def_points[base_source]);
        let mut ranges = intervals.ranges[value].iter();
        ranges.any(|range| {
            let next_def = base_source_defs
                .get(base_source_defs.partition_point(|&point| point < range.first));
            next_def.is_some_and(|&point| point <= range.last)
        })
    };
    let invalidated_pointers = derived_pointers.filter(outlives_base_source).collect();
    pointer_defs.propagate_to_dependents(invalidated_pointers, |value| {
        base_sources[value].replace(value) != Some(value)
    });
    base_sources
}
