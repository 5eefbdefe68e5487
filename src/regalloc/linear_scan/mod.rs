//! Linear scan with lifetime holes and interval splitting.
//!
//! With every [`Switch`] off this is the allocator of the Factor compiler, tie-breaks included.
//! Several switches follow Wimmer and Mössenböck, "Optimized interval splitting in a linear scan
//! register allocator" (2005).
//!
//! The scan processes intervals in order of start. An interval without a free register is
//! *blocked*: it evicts the intervals of the register with the furthest next use, unless its own
//! first use is later still, in which case it is spilled itself. The spilled interval is split,
//! and the fragment that starts at its next use is requeued.
//!
//! Clobbers and precolored values are fixed intervals, which cannot be evicted. An interval keeps
//! a register only until its first intersection with a fixed interval of that register.

mod actions;
mod candidates;
pub mod events;
mod eviction;
mod explain;
mod fixed_intervals;
mod hints;
mod inactive;
mod interval;
mod overrides;
mod queue;
mod registers;
mod saves;
mod scan;
mod split;
mod split_positions;
mod stack_pins;
#[cfg(test)]
mod vectors;
mod webs;
mod weights;

use super::{
    Algorithm, Allocator, Assignment, Capabilities, Input, MachineKind, SlotStrategy,
    StoreStrategy, Switch, Switches,
};
use crate::analysis::Intervals;
use crate::ir::{Function, Inst, Point};
use crate::support::Diagnostic;
use crate::support::lists::EntityLists;
use crate::target::{Machine, RegisterSet};
use crate::trace::{EventSink, Fragment};
use actions::record_decision;
use events::Reason;
use fixed_intervals::FixedIntervals;
use hints::Hints;
use queue::{ClobberSite, IntervalTables, UnhandledQueue};
use registers::RegisterState;
use scan::LinearScan;
use split::Splitter;
use split_positions::SplitPositions;
use weights::SpillWeights;

pub const ALLOCATOR: Allocator = Allocator {
    name: "linear-scan",
    title: "Linear scan",
    summary: "With lifetime holes, splitting and hints",
    // Courses teach the furthest next use, which is also easier to redo by hand.
    default_switches: Some(|machine_kind| {
        Switches::ALL.with(Switch::UseWeights, machine_kind == MachineKind::Real)
    }),
    coloring_options: |_| &[],
    capabilities: Capabilities::INTERVALS,
    max_instructions: None,
    baseline: Algorithm::Factor,
    explainer: explain::EXPLAINER,
};

pub fn allocate(input: Input, sink: &mut impl EventSink) -> Result<Assignment, Diagnostic> {
    let Input { function, analysis, machine, .. } = input;
    let switches = input.options.switches;
    let split_positions = SplitPositions::new(function, &analysis.flow);
    let has_webs = switches.has(Switch::Webs);
    let hints = switches
        .has(Switch::Hints)
        .then(|| Hints::new(function, analysis, &split_positions.calls, has_webs));
    let pinned_segments =
        Vec::from_iter(super::build_pinned_segments(function, &analysis.intervals));
    sink.record(|trace| {
        let clobber_sites = find_clobber_sites(function, switches);
        actions::record_initial_state(trace, function, &analysis.intervals, clobber_sites);
    });
    for &(value, segment) in &pinned_segments {
        sink.record(|trace| {
            record_decision(
                trace,
                Reason::Pinned {
                    fragment: Fragment { range: segment.range, value },
                    register: segment.register,
                },
            )
        });
    }
    let callee_saved = switches.has(Switch::CalleeSaved);
    // With uniform weights and no callee-saved registers across calls, furthest next use is best.
    let needs_weights = !analysis.flow.has_uniform_weights()
        || callee_saved
            && !split_positions.calls.points.is_empty()
            && !machine.callee_saved().is_empty();
    let last_point = Point(2 * function.insts().len() as u32);
    let mut scan = LinearScan {
        machine,
        fixed_intervals: FixedIntervals::new(
            function,
            &analysis.intervals,
            machine,
            &split_positions.calls.points,
            callee_saved,
        ),
        unhandled: build_queue(function, &analysis.intervals, switches),
        registers: RegisterState::new(
            compute_used_banks(function, machine).compute_index_bound(),
            last_point,
        ),
        splitter: Splitter {
            switches,
            split_positions: Some(split_positions),
            slot_requests: (!switches.has(Switch::ShareSlots)).then(Vec::new),
        },
        hints,
        weights: (switches.has(Switch::UseWeights) && needs_weights)
            .then(|| SpillWeights::new(function, analysis)),
        position: Point(0),
        sink,
    };
    scan.run().expect("`check_feasibility` guarantees enough registers");
    let mut segments = scan.registers.take_segments();
    let mut requests = scan.splitter.slot_requests.take().unwrap_or_default();
    if !switches.has(Switch::PointerSync) {
        saves::save_around_safepoints(
            function,
            &analysis.intervals,
            &mut segments,
            &mut requests,
            sink,
        );
    }
    segments.extend(pinned_segments);
    let select_by_switch = |switch, if_enabled, if_disabled| {
        if switches.has(switch) { if_enabled } else { if_disabled }
    };
    Ok(Assignment {
        segments: EntityLists::from_pairs(function.values().len(), segments.iter().copied()),
        slots: match switches.has(Switch::ShareSlots) {
            true if switches.has(Switch::PhiSlots) => SlotStrategy::ShareWithPhis,
            true => SlotStrategy::ShareSpilled,
            false => SlotStrategy::Unshared(requests),
        },
        stores: select_by_switch(
            Switch::StoreOnce,
            StoreStrategy::Cheapest,
            StoreStrategy::AtSpill,
        ),
        scratch_register: switches.has(Switch::ScratchRegister),
    })
}

/// Returns the registers of every bank in which `function` has a value.
fn compute_used_banks(function: &Function, machine: &Machine) -> RegisterSet {
    let value_types = function.distinct_value_types().iter();
    value_types
        .map(|value_type| machine.bank(value_type.bank()))
        .fold(RegisterSet::EMPTY, RegisterSet::union)
}

/// Returns the instructions at which the scan must spill active intervals.
fn find_clobber_sites(function: &Function, switches: Switches) -> impl Iterator<Item = Inst> {
    function.safepoints().iter().copied().filter(move |&inst| {
        let kind = function.inst(inst).kind;
        kind.is_call() || kind.is_safepoint() && switches.has(Switch::PointerSync)
    })
}

fn build_queue<'a>(
    function: &'a Function,
    intervals: &'a Intervals,
    switches: Switches,
) -> UnhandledQueue<'a> {
    let tables = IntervalTables {
        ranges: &intervals.ranges,
        uses: &intervals.uses,
        value_types: function.value_types(),
    };
    let has_pins = function.pins().next().is_some();
    let to_clobber_site =
        |inst| ClobberSite { point: Point::at(inst), kind: function.inst(inst).kind };
    let mut clobber_sites = Vec::with_capacity(function.safepoints().len());
    clobber_sites.extend(find_clobber_sites(function, switches).map(to_clobber_site));
    UnhandledQueue::new(tables, |value| has_pins && function.pin(value).is_some(), clobber_sites)
}
