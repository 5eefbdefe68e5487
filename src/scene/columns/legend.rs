//! The legend of the columns, which depends on the phase.

use crate::replay::StepState;
use crate::scene::{LegendEntry, Symbol};
use crate::trace::Phase;

const DEF: LegendEntry = Symbol::FilledDot.with_label("def");
const USE: LegendEntry = Symbol::HollowDot.with_label("use");
const IN_REGISTER: LegendEntry = Symbol::RegisterBar.with_label("in a register");
const ON_STACK: LegendEntry = Symbol::StackBar.with_label("spilled");
const UNDECIDED: LegendEntry = Symbol::HollowBar.with_label("undecided");
const HOLE: LegendEntry = Symbol::DottedBar.with_label("lifetime hole");

const EXERCISE_LEGEND: &[LegendEntry] = &[
    IN_REGISTER,
    Symbol::StackBar.with_label("spilled"),
    UNDECIDED,
    HOLE,
    Symbol::HollowDot.with_label("use"),
    Symbol::ClosedEnd.with_label("closed end"),
];
const LIVENESS_LEGEND: &[LegendEntry] = &[
    DEF,
    USE,
    Symbol::LiveMarker.with_label("live between two lines"),
    Symbol::NewLiveMarker.with_label("found in this step"),
];
const INTERVALS_LEGEND: &[LegendEntry] = &[DEF, USE, Symbol::HollowBar.with_label("live"), HOLE];
const ALLOCATION_LEGEND: &[LegendEntry] = &[DEF, USE, IN_REGISTER, ON_STACK, UNDECIDED, HOLE];
const CODE_LEGEND: &[LegendEntry] = &[
    DEF,
    USE,
    ON_STACK,
    HOLE,
    Symbol::Arrow.with_label("store"),
    Symbol::LeftArrow.with_label("reload"),
    Symbol::FilledBadge.with_label("×10: runs in a loop"),
];
const GC_MAP_LEGEND: &[LegendEntry] = &[
    DEF,
    USE,
    ON_STACK,
    HOLE,
    Symbol::Arrow.with_label("store"),
    Symbol::LeftArrow.with_label("reload"),
    Symbol::RootBit.with_label("live pointer that the GC must update"),
];
const CONSTRAINED_ALLOCATION_LEGEND: &[LegendEntry] = &[
    DEF,
    USE,
    IN_REGISTER,
    ON_STACK,
    HOLE,
    Symbol::Cross.with_label("clobbered"),
    Symbol::HollowDot.with_label("in a register column: fixed operand"),
];
const DUMP_LEGEND: &[LegendEntry] = &[
    Symbol::FilledDot.with_label("def"),
    Symbol::HollowDot.with_label("use"),
    IN_REGISTER,
    ON_STACK,
    Symbol::PaleBar.with_label("constant"),
    Symbol::HollowBar.with_label("no location"),
    HOLE,
    Symbol::GrayBlock.with_label("fixed use of a register"),
];

pub fn get_legend(state: &StepState) -> &'static [LegendEntry] {
    if state.dump().is_some() {
        return DUMP_LEGEND;
    }
    if !state.replay.function().source_kind.is_program() {
        return EXERCISE_LEGEND;
    }
    match state.phase() {
        Phase::Liveness => LIVENESS_LEGEND,
        Phase::Intervals | Phase::Interference => INTERVALS_LEGEND,
        _ if state.replay.compiled().machine.has_constraints() => CONSTRAINED_ALLOCATION_LEGEND,
        Phase::Allocate | Phase::Slots => ALLOCATION_LEGEND,
        Phase::Maps | Phase::Result if state.replay.has_phase(Phase::Maps) => GC_MAP_LEGEND,
        _ => CODE_LEGEND,
    }
}
