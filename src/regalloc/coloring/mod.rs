//! Graph coloring: the driver shared by `chaitin-briggs`, `irc`, `chordal` and `dsatur`.
//!
//! The function is never rewritten. A *node* is a set of ranges of one value, and spilling a node
//! replaces it by a spill temporary at each instruction that needs the value in a register. The
//! rewrite passes then insert the loads and stores between the temporaries and the slot.
//!
//! A round builds the graph of the current nodes and tries to color it. Every failed round enables
//! a callee-saved register, spills a node or preassigns the temporaries of an instruction. Each
//! happens at most once per register, node or instruction, so the loop terminates.

mod actions;
mod coalesced_sets;
pub(super) mod conservative;
mod constraints;
pub mod cost;
mod def_steps;
mod events;
pub(super) mod explain;
mod graph;
mod node_queue;
mod nodes;
mod pressure;
mod round;
mod select;
mod simplify;
mod ssa;
mod state;
mod tie_break;
pub mod worklists;

use cranelift_entity::EntityRef;

pub use constraints::{FixedConstraints, ForbidReason};
pub use events::{CoalesceTest, ColoringDetail, ColoringEvent, Cost, SelectReason};
pub use graph::InterferenceGraph;
pub(super) use node_queue::NodeQueue;
pub use nodes::{NodeData, NodeMap, NodeOwner, Nodes};
pub use pressure::MAX_LIVE_NODES;
pub(super) use round::Round;
pub(super) use select::{ColorSelector, RoundResult};
pub(super) use simplify::MutableGraph;
pub use state::{CodeLine, ColoringHistory, ColoringState, DefScan, Neighborhood, NodeState};
pub use worklists::Worklist;

use super::{
    Assignment, Capabilities, ColoringOptions, GraphCapabilities, Input, NodeOrder, SlotStrategy,
    StoreStrategy,
};
use crate::analysis::{Analysis, Use};
use crate::ir::{Function, Inst, OperandConstraint, Range, Value};
use crate::support::Diagnostic;
use crate::target::{Bank, MAX_BANKS, Machine, RegisterSet};
use crate::trace::{EventSink, Node, StepEvent};

/// The members of the family differ in how they build and spill nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColoringMethod {
    Poletto,
    ChaitinBriggs,
    Irc,
    Chordal,
    Dsatur,
    /// The nodes and graph of a coloring that was made elsewhere.
    Imported,
}

impl ColoringMethod {
    pub const fn capabilities(self) -> Capabilities {
        let order = match self {
            ColoringMethod::Poletto => {
                return Capabilities {
                    splits_intervals: false,
                    graph: None,
                    coloring_method: Some(self),
                };
            }
            ColoringMethod::ChaitinBriggs | ColoringMethod::Irc => NodeOrder::Simplify,
            ColoringMethod::Chordal => NodeOrder::MaximumCardinality,
            ColoringMethod::Dsatur => NodeOrder::Saturation,
            ColoringMethod::Imported => NodeOrder::Imported,
        };
        let graph = Some(GraphCapabilities { order });
        Capabilities { splits_intervals: false, graph, coloring_method: Some(self) }
    }
}

#[derive(Clone, Copy)]
pub struct ColoringInput<'a> {
    pub function: &'a Function,
    pub analysis: &'a Analysis,
    pub machine: &'a Machine,
    pub method: ColoringMethod,
    pub options: ColoringOptions,
}

impl<'a> ColoringInput<'a> {
    pub fn new(input: Input<'a>, method: ColoringMethod) -> Self {
        let Input { function, analysis, machine, options } = input;
        Self { function, analysis, machine, method, options: options.coloring }
    }

    pub fn find_uses(self, value: Value, range: Range) -> impl Iterator<Item = Use> + Clone + 'a {
        self.analysis.intervals.iter_uses_in(value, range)
    }

    fn is_tied(self, inst: Inst, value: Value) -> bool {
        self.function
            .defs(inst)
            .iter()
            .any(|def| def.value == value && def.constraint == OperandConstraint::Tied)
    }

    /// The allocatable registers in the bank of `node`.
    pub fn bank_registers(self, nodes: &Nodes, node: Node) -> RegisterSet {
        self.machine.bank(nodes[node].bank)
    }

    /// Returns the callee-saved registers that the first round of `irc` excludes. A bank without
    /// caller-saved registers is exempt.
    pub fn compute_disabled_registers(self) -> RegisterSet {
        let callee_saved = self.machine.registers.intersection(self.machine.callee_saved());
        let has_caller_saved = |bank| !self.machine.bank(bank).difference(callee_saved).is_empty();
        callee_saved
            .iter()
            .filter(|register| {
                self.method == ColoringMethod::Irc && has_caller_saved(register.bank())
            })
            .collect()
    }

    /// Builds the error for an instruction whose spill temporaries cannot all be assigned.
    pub(super) fn build_unallocatable_error(self, inst: Inst) -> Diagnostic {
        let text = self.function.format_inst(inst);
        let message = format!("the operands of `{text}` do not fit in the available registers");
        Diagnostic::new(self.function.inst(inst).span, message, "use more registers")
    }
}

/// Runs `color_graph` on each round until no node fails.
pub(super) fn allocate<S: EventSink>(
    coloring_input: ColoringInput,
    color_graph: fn(&Round, &mut S) -> RoundResult,
    sink: &mut S,
) -> Result<Assignment, Diagnostic> {
    let method = coloring_input.method;
    sink.record(|trace| def_steps::emit_def_steps(coloring_input, trace));
    let mut nodes = Nodes::new(coloring_input);
    if method == ColoringMethod::Chordal {
        // The cost of renaming is proportional to the size of the live-in sets, so reduce it first.
        pressure::reduce_pressure(coloring_input, &mut nodes, false, sink);
        nodes.rename_to_ssa(coloring_input, sink);
    }
    for node in nodes.collect_current() {
        if nodes[node].is_unallocatable(coloring_input.bank_registers(&nodes, node)) {
            nodes.spill(coloring_input, node, sink);
            nodes.emit_enqueue(node, Worklist::Spilled, None, sink);
            nodes.emit_event(ColoringEvent::Unallocatable(node), sink);
        }
    }
    pressure::reduce_pressure(coloring_input, &mut nodes, method == ColoringMethod::Chordal, sink);

    let mut disabled_registers = coloring_input.compute_disabled_registers();
    let mut preassigned_insts = vec![false; coloring_input.function.insts().len()];
    for round_number in 1.. {
        let round = Round::new(
            coloring_input,
            &nodes,
            round_number,
            disabled_registers,
            &preassigned_insts,
        )?;
        round.emit_restart(sink);
        let RoundResult { colors, failed_nodes } = color_graph(&round, sink);
        if failed_nodes.is_empty() {
            sink.emit_step(|| StepEvent::AllocationFinished);
            return Ok(Assignment {
                segments: nodes.build_segments(coloring_input, |node| colors[node.index()]),
                slots: SlotStrategy::ShareSpilled,
                stores: StoreStrategy::AtDef,
                scratch_register: true,
            });
        }
        if !enable_callee_saved(&nodes, &failed_nodes, &mut disabled_registers, sink) {
            spill_failed_nodes(
                coloring_input,
                &mut nodes,
                round_number,
                &failed_nodes,
                &mut preassigned_insts,
                sink,
            )?;
        }
    }
    unreachable!("the range of round numbers is unbounded")
}

/// Enables one disabled register in each bank with a failed node, or all of them if the failed
/// nodes outnumber them. Returns whether any register was enabled.
fn enable_callee_saved(
    nodes: &Nodes,
    failed_nodes: &[Node],
    disabled_registers: &mut RegisterSet,
    sink: &mut impl EventSink,
) -> bool {
    let previous = *disabled_registers;
    for bank in (0..MAX_BANKS).map(Bank::new) {
        let (remaining, failure_count) = (
            previous.in_bank(bank),
            failed_nodes.iter().filter(|&&node| nodes[node].bank == bank).count(),
        );
        let count =
            if failure_count > remaining.len() { remaining.len() } else { failure_count.min(1) };
        for register in remaining.iter().take(count) {
            disabled_registers.remove(register);
            sink.emit_decision_event(|| ColoringDetail::RegisterEnabled(register));
        }
    }
    if *disabled_registers != previous {
        nodes.emit_event(ColoringEvent::CalleeSavedEnabled, sink);
    }
    *disabled_registers != previous
}

fn spill_failed_nodes(
    coloring_input: ColoringInput,
    nodes: &mut Nodes,
    round: u32,
    failed_nodes: &[Node],
    preassigned_insts: &mut [bool],
    sink: &mut impl EventSink,
) -> Result<(), Diagnostic> {
    let (previous_node_count, mut spilled, mut has_new_preassignment) = (nodes.len(), 0, false);
    for &node in failed_nodes {
        let inst = nodes.extent(node).first.inst();
        if !nodes[node].is_temporary {
            nodes.spill(coloring_input, node, sink);
            spilled += 1;
        } else if !std::mem::replace(&mut preassigned_insts[inst.index()], true) {
            sink.emit_decision_event(|| ColoringDetail::Preassigned(inst));
            has_new_preassignment = true;
        }
    }
    if spilled == 0 && !has_new_preassignment {
        return Err(
            coloring_input.build_unallocatable_error(nodes.extent(failed_nodes[0]).first.inst())
        );
    }
    nodes.emit_event(
        ColoringEvent::Rewritten {
            round,
            spilled,
            temporaries: (nodes.len() - previous_node_count) as u32,
        },
        sink,
    );
    Ok(())
}
