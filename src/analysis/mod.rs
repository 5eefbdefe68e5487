//! What allocators need to know about a function: its loops, and where each value is live.

mod bases;
mod constrain;
mod flow;
mod interference;
mod interval_builder;
mod intervals;
mod liveness;
mod prepare;
mod sets;
mod worklist;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use constrain::apply_constraints;
pub use flow::CfgInfo;
pub use interference::Interference;
pub use interval_builder::RangeBuilder;
pub use intervals::{Intervals, Numbering, Use};
pub use liveness::{Liveness, ValueSet, ValueSetArena, has_liveness_step};

use crate::ir::{self, Function, Stage};
use crate::support::Diagnostic;
use crate::target::Machine;
use crate::trace::EventSink;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Analysis {
    pub flow: CfgInfo,
    pub liveness: Liveness,
    pub intervals: Intervals,
}

/// Prepares `source` for allocation and analyses the result. In a prepared function every value
/// is written before it is read, and every derived pointer has a base that lives as long.
pub fn analyze<'a>(
    source: &'a Function,
    numbering: Numbering,
    sink: &mut impl EventSink,
) -> (Cow<'a, Function>, Analysis) {
    analyze_owned(Cow::Borrowed(source), numbering, sink)
}

/// Runs [`apply_constraints`], then [`analyze`].
pub fn analyze_for_machine<'a>(
    source: &'a Function,
    machine: &Machine,
    numbering: Numbering,
    sink: &mut impl EventSink,
) -> Result<(Cow<'a, Function>, Analysis), Diagnostic> {
    Ok(analyze_owned(apply_constraints(source, machine, numbering)?, numbering, sink))
}

/// Like [`analyze`], but `function` may be owned.
pub fn analyze_owned<'a>(
    mut function: Cow<'a, Function>,
    numbering: Numbering,
    sink: &mut impl EventSink,
) -> (Cow<'a, Function>, Analysis) {
    // The preparation passes add no blocks or edges, so `flow` stays valid.
    let flow = CfgInfo::compute(&function);
    let mut liveness = Liveness::compute(&function, &flow, sink);
    for pass in [prepare::zero_undefined_values, prepare::track_bases] {
        if let Some(rewritten_function) = pass(&function, &liveness) {
            ir::debug_assert_valid(&rewritten_function, Stage::Constrained);
            sink.reset();
            liveness = Liveness::compute(&rewritten_function, &flow, sink);
            function = Cow::Owned(rewritten_function);
        }
    }
    debug_assert!(
        liveness.find_undefined_values(&function).is_empty(),
        "in a prepared function, only parameters are live into the entry block"
    );
    let intervals = Intervals::compute(&function, &liveness, numbering, sink);
    (function, Analysis { flow, liveness, intervals })
}
