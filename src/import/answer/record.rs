//! Checks a parsed answer and converts it to a recording for replay.

use std::borrow::Cow;

use super::names::{NameResolver, resolve_name};
use super::occupancy::ValueFlow;
use super::{clobber_trace, complete, conflicts, metadata, rules, steps};

use crate::allocation::{Allocation, Segment};
use crate::analysis::Analysis;
use crate::ir::{Function, SourceKind, Value};
use crate::pipeline::{Compiled, Settings};
use crate::recording::{AnswerData, AnswerEvent, LocationConflict, Origin, Recording};
use crate::support::Diagnostic;
use crate::support::json::Object;
use crate::support::lists::EntityLists;
use crate::target::Machine;
use crate::trace::{LocationState, Trace};
use crate::verify::{self, CheckError, CheckSummary};

/// An answer for a program with more values than this is not shown as a colored graph.
const MAX_GRAPH_VALUES: usize = 1_000;

/// The checker's result, and the flow of the values if it has been computed.
type CheckResult = Result<(CheckSummary, Option<ValueFlow>), CheckError>;

pub struct ParsedAnswer<'a> {
    pub function: Cow<'a, Function>,
    pub machine: Machine,
    pub analysis: Analysis,
    pub assigned_segments: EntityLists<Value, Segment>,
    pub is_split: bool,
    pub imported_events: Vec<AnswerEvent>,
    pub code: Option<Allocation>,
}

pub fn parse_events(object: &Object, names: &NameResolver) -> Result<Vec<AnswerEvent>, Diagnostic> {
    let mut imported_events = Vec::new();
    for event in object.get_array("events")? {
        let event = event.parse_object()?.reject_unknown_keys(&["value", "at", "in", "reason"])?;
        let value =
            event.get("value").map(|json| resolve_name(json, |name| names.find_value(name)));
        let point = event.get("at").map(|json| resolve_name(json, |name| names.find_point(name)));
        let location =
            event.get("in").map(|json| resolve_name(json, |name| names.find_location(name)));
        imported_events.push(AnswerEvent {
            value: value.transpose()?,
            point: point.transpose()?,
            location: location.transpose()?.map_or(LocationState::Undecided, |register| {
                register.map_or(LocationState::Stack, LocationState::Register)
            }),
            reason: event
                .get("reason")
                .map_or(Ok("".into()), |json| json.parse_string())?
                .into_owned(),
        });
    }
    Ok(imported_events)
}

impl ParsedAnswer<'_> {
    /// `trace` has the steps of the analysis.
    pub fn into_recording(
        mut self,
        settings: &Settings,
        mut trace: Trace,
    ) -> Result<Recording, Diagnostic> {
        let is_coloring = self.is_coloring();
        let code_result = self.check_code();
        self.emit_allocation_steps(&mut trace);
        let Self { function, machine, analysis, assigned_segments, imported_events, code, .. } =
            self;
        let has_inserted_code = code.is_some();
        let (allocation, missing_root_error) = match code {
            Some(allocation) => (allocation, None),
            None => complete::complete_allocation(
                &function,
                &analysis,
                &machine,
                &assigned_segments,
                &mut trace,
            )?,
        };
        let compiled = Compiled { function, machine, analysis, allocation }.into_owned();
        if has_inserted_code {
            steps::emit_rewrite_steps(&compiled, &mut trace);
        }
        let check_result =
            code_result.unwrap_or_else(|| compiled.check().map(|summary| (summary, None)));
        let (verdict, location_conflict) = compute_verdict(
            &compiled,
            check_result,
            (!has_inserted_code).then_some(&assigned_segments),
            missing_root_error,
        );
        let answer_data = AnswerData {
            events: imported_events,
            has_inserted_code,
            is_coloring,
            conflict: location_conflict,
        };
        Ok(Recording {
            origin: Origin::Answer(answer_data),
            ..Recording::new(*settings, compiled, trace, verdict)
        })
    }

    /// Checks the answer's own code, if it has any. If the code is correct, what it does replaces the
    /// locations that the answer declares.
    fn check_code(&mut self) -> Option<CheckResult> {
        let (function, allocation) = (&*self.function, self.code.as_mut()?);
        let summary = match verify::check(function, &self.machine, allocation) {
            Ok(summary) => summary,
            Err(error) => return Some(Err(error)),
        };
        let flow = ValueFlow::compute(function, allocation);
        metadata::derive_metadata(function, self.analysis.intervals.numbering, &flow, allocation);
        self.assigned_segments = allocation.segments.clone();
        Some(Ok((summary, Some(flow))))
    }

    /// Whether the answer is shown as a coloring of the interference graph.
    pub fn is_coloring(&self) -> bool {
        match self.function.source_kind {
            SourceKind::Graph => true,
            SourceKind::Intervals => false,
            _ => {
                !self.is_split
                    && self.code.is_none()
                    && self.assigned_segments.key_count() <= MAX_GRAPH_VALUES
            }
        }
    }
}

/// `assigned_segments` is `Some` if regscope generated the moves. Those could mask an error by chance, so
/// two values assigned to one register fail the answer even if the resulting code is correct.
fn compute_verdict(
    compiled: &Compiled,
    check_result: CheckResult,
    assigned_segments: Option<&EntityLists<Value, Segment>>,
    missing_root_error: Option<CheckError>,
) -> (Result<CheckSummary, CheckError>, Option<LocationConflict>) {
    let overlap = assigned_segments
        .and_then(|assigned_segments| conflicts::find_conflict(compiled, assigned_segments));
    let is_program = compiled.function.exercise.is_none();
    let traced_conflict = check_result
        .as_ref()
        .err()
        .filter(|_| is_program)
        .and_then(|error| clobber_trace::trace_clobber(compiled, error));
    match (check_result, traced_conflict, overlap, missing_root_error) {
        (Err(_), _, None, Some(error)) => (Err(error), None),
        (Err(error), Some(traced_conflict), ..) => (
            Err(conflicts::describe_conflict(compiled, &traced_conflict, error)),
            Some(traced_conflict),
        ),
        (_, _, Some(overlap), _) => {
            (Err(conflicts::describe_overlap(compiled, &overlap)), Some(overlap))
        }
        (Err(error), ..) => (Err(error), None),
        (Ok((summary, flow)), ..) if is_program => {
            let flow = flow
                .unwrap_or_else(|| ValueFlow::compute(&compiled.function, &compiled.allocation));
            (rules::check_rules(compiled, &flow).map(|()| summary), None)
        }
        (Ok((summary, _)), ..) => (Ok(summary), None),
    }
}
