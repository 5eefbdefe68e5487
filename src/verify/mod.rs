//! The checker: executes the allocated code symbolically, along all paths at once.
//!
//! **It proves**, for the blocks that the entry can reach, that
//! - every read finds the newest value of its operand at its location;
//! - every operand is in a location that its instruction accepts, every move is one the machine
//!   has, and the slots are aligned, disjoint and large enough;
//! - the machine's rules hold: the calling convention, two-address forms, division, shifts,
//!   precolored values, register classes, reuses and the constraints of inline assembly. Nothing is
//!   read from a register unit that was clobbered or overwritten through an alias, and each
//!   callee-saved register holds the caller's value at every return;
//! - no move is on an edge of an indirect jump, none that an abnormal edge skips is relied on, and none
//!   overwrites the exception before its landing pad;
//! - every managed pointer that lives across a safepoint is in a slot that the map's bytes tell the
//!   collector to update, a derived pointer together with its true base, and that the map names
//!   nothing else.
//!
//! **It cannot prove** that the prepared function is equivalent to the source, that the parser gave
//! each instruction its true operands, or anything about memory, callers and callees: a pointer
//! that is loaded, passed in or returned is taken to be the start of an object. It knows no
//! arithmetic and takes every branch both ways, so it rejects code that is right only because two
//! computations agree or a path is never taken.
//!
//! # Method
//!
//! A *symbol* represents a run-time value. The state maps each register unit, slot, value and
//! pointer base to a byte range of a symbol. A def creates a new symbol; moves, copies and phis
//! propagate an existing one. A use is correct when the value and its location have the same bytes.
//! At a join, two cells share a symbol only if they share one on every incoming path. A collection
//! gives each live pointer a new symbol, which only the slots in the GC map receive.
//!
//! The result depends on no allocator metadata: not on segments, spill slot assignments, bases or
//! GC sites, nor on the `value` field of a move.

mod control;
mod convention;
mod dataflow;
mod errors;
mod executor;
mod gc_maps;
mod keys;
mod liveness;
mod loops;
mod machine;
mod operand_rules;
mod operands;
pub(crate) mod order;
mod registers;
mod safepoint;
mod state;
mod structure;
mod symbols;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::allocation::{Allocation, Location, listing::Printer};
use crate::ir::{Function, OperandConstraint, Value};
use crate::support::{Diagnostic, Span};
use crate::target::Machine;

/// Counts of what was verified, in reachable code only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckSummary {
    /// Operands that instructions read.
    pub reads: u32,
    pub safepoints: u32,
}

/// The first error found in an allocation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckError {
    /// The span of the failing instruction, or of the function's header.
    pub span: Span,
    /// What is wrong, as a lower-case phrase.
    pub message: String,
    /// The rule that was broken.
    pub help: String,
    pub value: Option<Value>,
    /// Always a location that the machine or the frame has.
    pub location: Option<Location>,
}

impl CheckError {
    fn new(span: Span, message: impl Into<String>, help: &str) -> Self {
        Self { span, message: message.into(), help: help.to_owned(), value: None, location: None }
    }

    fn with_operand(
        self,
        value: impl Into<Option<Value>>,
        location: impl Into<Option<Location>>,
    ) -> Self {
        Self { value: value.into(), location: location.into(), ..self }
    }
}

impl From<CheckError> for Diagnostic {
    fn from(error: CheckError) -> Self {
        Diagnostic::new(error.span, error.message, error.help)
    }
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for CheckError {}

/// The inputs of the checker.
#[derive(Clone, Copy)]
struct CheckContext<'a> {
    function: &'a Function,
    machine: &'a Machine,
    allocation: &'a Allocation,
}

impl CheckContext<'_> {
    fn location_name(self, location: Location) -> String {
        let Self { function, machine, allocation } = self;
        Printer { function, machine, allocation }.location_name(location)
    }

    /// Builds an error that is reported at the function's header.
    fn make_function_error(self, message: impl Into<String>, help: &str) -> CheckError {
        let entry = self.function.first_inst(self.function.entry_block());
        CheckError::new(self.function.inst(entry).span, message, help)
    }
}

/// Verifies `allocation` for the prepared `function`. Never panics on a malformed allocation.
pub fn check(
    function: &Function,
    machine: &Machine,
    allocation: &Allocation,
) -> Result<CheckSummary, CheckError> {
    let context = CheckContext { function, machine, allocation };
    let order = order::BlockOrder::compute(function);
    structure::check_structure(context, &order)?;
    control::check_control_transfers(context)?;
    let maps = gc_maps::DecodedMaps::decode(context)?;

    // Overlapping slots and GC map layout errors are reported last, because an error about a value
    // that they corrupt is more informative.
    let overlapping_slots = structure::find_overlapping_slots(&allocation.frame);
    let live_pointers = liveness::compute_live_pointers(function, &order);
    dataflow::run_dataflow(
        executor::SymbolicExecutor::new(context, &maps, &live_pointers, overlapping_slots),
        &order,
    )?;
    if let Some(slots) = overlapping_slots {
        return Err(structure::make_overlap_error(context, slots));
    }
    maps.check_layout(context)?;

    let mut summary = CheckSummary::default();
    for inst in order.blocks().iter().flat_map(|&block| function.block_insts(block)) {
        let reads = function
            .uses(inst)
            .iter()
            .filter(|operand| operand.constraint != OperandConstraint::KeepAlive);
        summary.reads += reads.count() as u32;
        summary.safepoints += u32::from(function.inst(inst).kind.is_safepoint());
    }
    Ok(summary)
}
