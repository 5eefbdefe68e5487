//! Explains the GC maps.

use crate::explain::{Claim, CountKind, ValueFact};
use crate::replay::StepState;
use crate::replay::explain::{Explanation, details};
use crate::replay::rich_text::{TextList, rich_text};
use crate::support::text_format::format_count;
use crate::trace::{DetailEvent, StepEvent};

pub const MAPS_PSEUDOCODE: &[&str] = &[
    "at each safepoint:",
    "  set the bit of each live pointer",
    "  pair derived pointers with bases",
    "  leave the map out if it is empty",
    "append the maps to the code",
];

pub fn explain_gc_maps(state: &StepState) -> Explanation {
    let compiled = state.replay.compiled();
    let function = &compiled.function;
    let StepEvent::GcMapBuilt { safepoint, return_address } = state.event else {
        let maps = &compiled.allocation.gc_maps;
        let bytes = format_count(maps.bytes.len(), "byte");
        let (title, body) = match maps.sites.len() {
            0 => (
                "No GC maps are needed".to_owned(),
                "No managed pointer is live across a safepoint, so only padding and a count of zero follow the code.",
            ),
            sites => (
                format!("{} in {bytes}", format_count(sites, "GC map")),
                "The maps follow the code. The collector reads them backwards, and finds a frame's row by its return address.",
            ),
        };
        let claim = Claim::Count(maps.sites.len() as u64, CountKind::GcMaps);
        return Explanation::new(title, rich_text![body, claim], 4..5);
    };
    let live_pointers = details!(state, DetailEvent::Root(value) => value);
    let count =
        Claim::Count(live_pointers.clone().count() as u64, CountKind::GcMapPointers(safepoint));
    let title = rich_text!["The map for ", safepoint, count];
    let list_pointers = |is_derived: bool| {
        let values =
            live_pointers.clone().filter(|&value| function.base(value).is_some() == is_derived);
        TextList::non_empty(
            values.map(|value| ValueFact::InGcMap { safepoint, is_derived }.attach_to(value)),
        )
    };
    let Some(roots) = list_pointers(false) else {
        return Explanation::new(
            title,
            "No managed pointer is live across this safepoint. Its map would be empty, so it is left out.",
            3..4,
        );
    };
    let mut body = rich_text![
        &roots,
        roots.pluralize(
            " is live across it, so the collector must find and update it.",
            " are live across it, so the collector must find and update them."
        ),
    ];
    let derived_pointers = list_pointers(true);
    if let Some(derived_pointers) = &derived_pointers {
        body.push_sentence(rich_text![
            derived_pointers,
            derived_pointers
                .pluralize(" points inside an object: it gets", " point inside objects: each gets"),
            " no bit, but moves as far as its base does."
        ]);
    }
    body.push_sentence(rich_text!["The return address is ", return_address, "."]);
    let inspector = state.replay.inspect_gc_maps();
    let rows = inspector.iter().flat_map(|inspector| inspector.describe_entries(safepoint));
    Explanation::new(title, body, 1..2 + usize::from(derived_pointers.is_some()))
        .with_table(&["Pointer", "Slot", "Entry"], rows)
}
