//! The pseudocode and the worklists of chordal coloring.

use std::ops::Range;

use crate::regalloc::Explainer;
use crate::regalloc::coloring::explain::{build_explainer, explain_step};
use crate::regalloc::coloring::worklists::{COLORED, SPILLED};
use crate::regalloc::coloring::{ColoringEvent, Worklist};
use crate::trace::WorklistDescriptor;

const PSEUDOCODE: &[&str] = &[
    "give each def its own name",
    "spill what cannot be colored",
    "spill until at most K are live",
    "build the graph",
    "order: most ordered neighbors next",
    "color the nodes in that order",
    "if any failed: rewrite, and repeat",
    "phis become moves on the edges",
];

const WORKLISTS: &[WorklistDescriptor] = &[
    WorklistDescriptor {
        title: "unordered",
        ..Worklist::Pending.describe("waiting", "Nodes that are not yet in the order")
    },
    Worklist::Ordered.describe("order", "Nodes in the order in which they will be colored"),
    COLORED,
    SPILLED,
];

pub const EXPLAINER: Explainer =
    build_explainer(PSEUDOCODE, WORKLISTS, |step| explain_step(step, find_pseudocode_lines));

fn find_pseudocode_lines(event: Option<ColoringEvent>) -> Range<usize> {
    use ColoringEvent::*;
    match event {
        Some(Renamed { .. }) => 0..1,
        Some(Unallocatable(_)) => 1..2,
        Some(PressureSpill { .. }) => 2..3,
        Some(GraphBuilt { .. }) => 3..4,
        Some(Ordered { .. }) => 4..5,
        Some(Rewritten { .. }) => 6..7,
        Some(_) => 5..6,
        None => 7..8,
    }
}
