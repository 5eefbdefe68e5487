//! The pseudocode and the worklists of iterated register coalescing.

use std::ops::Range;

use crate::regalloc::Explainer;
use crate::regalloc::coloring::explain::{build_explainer, explain_step};
use crate::regalloc::coloring::worklists::{COLORED, SPILLED, STACK};
use crate::regalloc::coloring::{ColoringEvent, Worklist};
use crate::trace::WorklistDescriptor;

const PSEUDOCODE: &[&str] = &[
    "spill what cannot be colored",
    "build the graph and the worklists",
    "do the first that can be done:",
    "  simplify: degree < K, no moves",
    "  coalesce: test a move",
    "  freeze: give up a node's moves",
    "  remove a potential spill",
    "pop each node, and color it",
    "if any failed: add a callee-saved,",
    "  or else rewrite; and repeat",
];

const WORKLISTS: &[WorklistDescriptor] = &[
    Worklist::Simplify
        .describe("simplify", "Nodes of low degree with no move that may be coalesced"),
    Worklist::Freeze.describe("freeze", "Nodes of low degree with a move that may be coalesced"),
    Worklist::Spill
        .describe("spill", "Nodes with at least as many neighbors as there are registers"),
    Worklist::Moves.describe("moves", "Moves that are ready to be tested"),
    WorklistDescriptor {
        title: "active",
        ..Worklist::ActiveMoves.describe(
            "held",
            "Moves that failed their test, and are tested again when a degree falls",
        )
    },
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
        Some(Simplified { .. }) => 3..4,
        Some(Frozen { .. }) => 5..6,
        Some(PotentialSpill { .. }) => 6..7,
        Some(Colored { .. } | Uncolored(_)) => 7..8,
        Some(CalleeSavedEnabled) => 8..9,
        Some(Rewritten { .. }) => 9..10,
        Some(_) => 4..5,
    }
}
