//! The programs in the page's menu. The first is the one that a new visitor sees.

use crate::pipeline::{Algorithm, Settings};
use crate::target::{DEFAULT_REGISTERS, Target};

#[derive(Debug, PartialEq, Eq)]
pub struct Example {
    /// The name of its file in `www/examples`.
    pub file: &'static str,
    pub title: &'static str,
    /// What the example demonstrates.
    pub summary: &'static str,
    pub text: &'static str,
    algorithm: Algorithm,
    target: Target,
    registers: u8,
}

macro_rules! example {
    ($file:literal, $title:literal, $summary:literal $(, $field:ident: $value:expr)*) => {
        Example {
            $($field: $value,)*
            ..Example {
                file: $file,
                title: $title,
                summary: $summary,
                text: include_str!(concat!("../../www/examples/", $file)),
                algorithm: Algorithm::LinearScan,
                target: Target::Teaching,
                registers: DEFAULT_REGISTERS,
            }
        }
    };
}

pub static EXAMPLES: &[Example] = &[
    example!(
        "sum-of-squares.tac",
        "Sum of squares",
        "A loop with a spill, a hole, a shared slot and a GC root"
    ),
    example!(
        "tour.ssa",
        "A first look",
        "Branches in QBE IL, with an inactive interval and two roots"
    ),
    example!("straight-line.ssa", "One spill", "The furthest next use loses its register"),
    example!(
        "hole.ssa",
        "A lifetime hole",
        "Another value uses the register of an inactive interval"
    ),
    example!("calls.ssa", "Calls", "A call clobbers every register"),
    example!("swap.ssa", "Phis that swap", "A cycle of moves on a critical edge"),
    example!("shared-slots.ssa", "Shared slots", "First fit in the scalar and pointer pools"),
    example!("list.ssa", "A list on the heap", "Why a moving collector needs maps"),
    example!("derived.ssa", "A derived pointer", "It keeps its base alive and moves with it"),
    example!("banks.ssa", "Integers and floats", "Two classes of registers"),
    example!("irreducible.ssa", "An irreducible loop", "Liveness needs a second round"),
    example!("asm.ssa", "Opaque instructions", "A template, a use list and a def list"),
    example!("constraints.ssa", "A real machine", "Fixed registers, clobbers and saves on x86-64", target: Target::X86_64),
    example!("appel-graph.tac", "Graph coloring", "Simplify, coalesce and select, after Appel", algorithm: Algorithm::Irc, registers: 4),
    example!("appel-precolored.tac", "Precolored nodes", "A spill and a second round, after Appel", algorithm: Algorithm::Irc),
    example!("square.graph", "An interference graph", "Where optimistic coloring wins", algorithm: Algorithm::ChaitinBriggs, registers: 2),
    example!("poletto.intervals", "A list of intervals", "The figure from the 1999 paper", algorithm: Algorithm::Poletto, registers: 2),
    example!("lecture-loop.tac", "Three-address code", "As lecture slides write it"),
    example!("local-block.iloc", "ILOC", "One block, as in a local-allocation lab"),
    example!("x86-variables.s", "x86 with variables", "Two addresses, and precolored registers"),
    example!("two-banks.bril", "Bril", "A loop over integers and floats"),
    example!("clang-loop.ll", "LLVM IR", "A loop around a call, as clang emits it"),
];

impl Example {
    pub fn find_by_file(file: &str) -> Option<&'static Self> {
        EXAMPLES.iter().find(|example| example.file == file)
    }

    pub fn settings(&self) -> Settings {
        Settings::new(self.algorithm, self.registers).with_target(self.target)
    }
}
