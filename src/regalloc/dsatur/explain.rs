//! The pseudocode and the worklists of DSatur.

use std::ops::Range;

use crate::regalloc::Explainer;
use crate::regalloc::coloring::explain::{build_explainer, explain_step};
use crate::regalloc::coloring::worklists::{COLORED, SPILLED};
use crate::regalloc::coloring::{ColoringEvent, Worklist};
use crate::trace::WorklistDescriptor;

const PSEUDOCODE: &[&str] = &[
    "spill what cannot be colored",
    "build the graph",
    "take the most saturated node",
    "  give it a register, or mark it",
    "if any failed: rewrite, and repeat",
];

const WORKLISTS: &[WorklistDescriptor] = &[
    WorklistDescriptor {
        title: "uncolored",
        ..Worklist::Pending.describe("waiting", "Nodes that have no register yet")
    },
    COLORED,
    SPILLED,
];

pub const EXPLAINER: Explainer =
    build_explainer(PSEUDOCODE, WORKLISTS, |step| explain_step(step, find_pseudocode_lines));

fn find_pseudocode_lines(event: Option<ColoringEvent>) -> Range<usize> {
    use ColoringEvent::*;
    match event {
        None => 0..0,
        Some(Unallocatable(_) | PressureSpill { .. }) => 0..1,
        Some(GraphBuilt { .. }) => 1..2,
        Some(Rewritten { .. }) => 4..5,
        Some(_) => 2..4,
    }
}
