//! Bottom-up local allocation, after Cooper and Torczon's *Engineering a Compiler*.
//!
//! Each block is allocated by itself, from its first instruction to its last, and every value is
//! in its slot between blocks. When no register is free, the value whose next use is the furthest
//! is evicted, which is Belady's rule for page replacement.

mod events;
mod explain;
mod register_file;
mod scan;

use super::{Algorithm, Allocator, Assignment, Capabilities, Input, SlotStrategy, StoreStrategy};
use crate::support::Diagnostic;
use crate::trace::EventSink;

pub const ALLOCATOR: Allocator = Allocator {
    name: "belady",
    title: "Belady",
    summary: "Bottom-up in each block: evict the furthest next use",
    default_switches: None,
    coloring_options: |_| &[],
    capabilities: Capabilities::INTERVALS,
    max_instructions: None,
    baseline: Algorithm::LinearScan,
    explainer: explain::EXPLAINER,
};

pub fn allocate(input: Input, sink: &mut impl EventSink) -> Result<Assignment, Diagnostic> {
    Ok(Assignment {
        segments: scan::compute_segments(input, sink),
        slots: SlotStrategy::ShareSpilled,
        stores: StoreStrategy::Cheapest,
        scratch_register: true,
    })
}
