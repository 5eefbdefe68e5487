//! Explains the rewrite passes: slots, moves and GC maps.

mod gc_maps;
mod moves;
mod slots;

pub use gc_maps::{MAPS_PSEUDOCODE, explain_gc_maps};
pub use moves::{MOVES_PSEUDOCODE, explain_moves};
pub use slots::{SLOTS_PSEUDOCODE, explain_slots};
