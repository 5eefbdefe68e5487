//! Builds the GC map of each safepoint. Every pointer live across one must be in its slot there.

use crate::allocation::gc_map::{GcMapLayout, GcSite};
use crate::allocation::listing::AllocatedCode;
use crate::allocation::{Frame, GcMaps};
use crate::analysis::Intervals;
use crate::ir::{Function, Point, Range, Value, ValueType, id};
use crate::support::Diagnostic;
use crate::support::limits;
use crate::support::lists::EntityLists;
use crate::trace::{DetailEvent, EventSink, StepEvent};

id! {
    /// An index into the list of safepoints.
    SafepointIndex, "row"
}

pub fn build_gc_maps(
    code: AllocatedCode,
    intervals: &Intervals,
    frame: &Frame,
    sink: &mut impl EventSink,
) -> Result<GcMaps, Diagnostic> {
    let function = code.function;
    let (safepoints, code_size) = code.compute_return_addresses();
    let mut live_pointers = Vec::new();
    let values = function.values().take_while(|_| function.has_value_type(ValueType::Pointer));
    for value in values.filter(|&value| function.value_type(value) == ValueType::Pointer) {
        for range in &intervals.ranges[value] {
            let rows =
                range.find_overlapping(&safepoints, |&(inst, _)| Range::at(Point::after(inst)));
            let crossed_rows =
                rows.filter(|&row| !function.defines_value(safepoints[row].0, value));
            live_pointers
                .extend(crossed_rows.map(|row| (SafepointIndex::from_u32(row as u32), value)));
        }
    }
    let live_pointers = EntityLists::from_pairs(safepoints.len(), live_pointers.iter().copied());

    let get_word_index = |value: Value| {
        frame.slots[frame.spill_slot(value).expect("a live pointer has a slot")].word_index()
    };
    let mut sites = Vec::new();
    for ((_, pointers), &(safepoint, return_address)) in live_pointers.iter().zip(&safepoints) {
        let mut site = GcSite { return_address, ..GcSite::default() };
        for &value in pointers {
            match function.base(value) {
                Some(base) => site.derived.push((get_word_index(value), get_word_index(base))),
                None => site.roots.push(get_word_index(value)),
            }
            sink.emit_detail(|| DetailEvent::Root(value));
        }
        site.roots.sort_unstable();
        site.derived.sort_unstable();
        if !site.is_empty() {
            sites.push(site);
        }
        sink.emit_step(|| StepEvent::GcMapBuilt { safepoint, return_address });
    }
    sink.emit_step(|| StepEvent::GcMapsEncoded);
    if GcMapLayout::from_sites(&sites)
        .compute_byte_length()
        .is_none_or(|bytes| bytes > limits::MAX_GC_MAP_BYTES)
    {
        return Err(build_size_limit_error(function));
    }
    if cfg!(debug_assertions) {
        assert_sites_well_formed(&sites);
    }
    Ok(GcMaps::new(sites, code_size))
}

/// Postcondition: the collector updates each slot once, and finds each base among the roots.
fn assert_sites_well_formed(sites: &[GcSite]) {
    assert!(sites.is_sorted_by(|a, b| a.return_address < b.return_address));
    for GcSite { return_address, roots, derived } in sites {
        let is_root = |word| roots.binary_search(word).is_ok();
        assert!(
            roots.is_sorted_by(|a, b| a < b) && derived.is_sorted_by(|a, b| a.0 < b.0),
            "the map at {return_address} lists a slot twice"
        );
        for (word, base) in derived {
            assert!(!is_root(word), "word {word} is both derived and a root at {return_address}");
            assert!(is_root(base), "the base of word {word} is not a root at {return_address}");
        }
    }
}

fn build_size_limit_error(function: &Function) -> Diagnostic {
    let (name, limit) = (&function.name, limits::MAX_GC_MAP_BYTES >> 20);
    Diagnostic::new(
        function.inst(function.first_inst(function.entry_block())).span,
        format!("the GC maps of {name} would be larger than the limit of {limit} MiB"),
        "let pointers share slots (`share-slots`), or split the function",
    )
}
