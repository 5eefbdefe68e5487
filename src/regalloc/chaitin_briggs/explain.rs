//! The pseudocode and the worklists of Chaitin–Briggs.

use std::ops::Range;

use crate::regalloc::Explainer;
use crate::regalloc::coloring::explain::{build_explainer, explain_step};
use crate::regalloc::coloring::worklists::{COLORED, SPILLED, STACK};
use crate::regalloc::coloring::{ColoringEvent, Worklist};
use crate::trace::WorklistDescriptor;

const PSEUDOCODE: &[&str] = &[
    "spill what cannot be colored",
    "build the graph",
    "coalesce the moves",
    "compute the spill costs",
    "until the graph is empty:",
    "  push a node of degree < K",
    "  else remove a potential spill",
    "pop each node, and color it",
    "if any failed: rewrite, and repeat",
];

const WORKLISTS: &[WorklistDescriptor] = &[
    Worklist::Simplify.describe("low", "Nodes with fewer neighbors than there are registers"),
    Worklist::Spill
        .describe("high", "Nodes with at least as many neighbors as there are registers"),
    STACK,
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
        Some(CostsComputed) => 3..4,
        Some(Simplified { .. }) => 5..6,
        Some(PotentialSpill { .. }) => 6..7,
        Some(Colored { .. } | Uncolored(_)) => 7..8,
        Some(Rewritten { .. }) => 8..9,
        Some(_) => 2..3,
    }
}
