//! Makes an ordinary recording of one phase of a dump.

use cranelift_entity::EntityRef;

use super::convert::Converter;
use super::{Conflict, DumpFile, steps};
use crate::ir::Value;
use crate::pipeline::Settings;
use crate::recording::dump::DumpData;
use crate::recording::{LocationConflict, Origin, Recording};
use crate::support::Span;
use crate::verify::{CheckError, CheckSummary};

/// One phase of a dump in regscope's own model.
pub struct RecordedPhase {
    /// One line for each row. The spans of the recording's function point into it.
    pub listing: String,
    /// Value `i` of its function is [`super::Phase::values`]`[i]`.
    pub recording: Recording,
    /// In order of position.
    pub conflicts: Vec<Conflict>,
}

impl DumpFile {
    /// The error is a lower-case sentence that names what the model cannot represent.
    pub fn record_phase(
        &self,
        compilation_index: usize,
        phase_index: usize,
    ) -> Result<RecordedPhase, String> {
        let compilation = &self.compilations[compilation_index];
        let phase = &compilation.phases[phase_index];
        let add_context = |cause: String| {
            format!("phase `{}` of `{}` cannot be shown: {cause}", phase.name, compilation.name)
        };
        let converter = Converter::new(phase, self.format.title()).map_err(add_context)?;
        let compiled = converter.build_compiled(&compilation.name).map_err(add_context)?;

        let conflicts = phase.find_conflicts();
        let mut location_conflicts =
            Vec::from_iter(conflicts.iter().map(|&it| convert_conflict(&converter, it)));
        let verdict = match location_conflicts.first() {
            None => Ok(CheckSummary::default()),
            Some(first) => {
                let line = compiled.function.get_line_at(first.write_point());
                let span = converter.listing.spans[line as usize - 1];
                Err(build_check_error(first, span, phase.describe_conflict(conflicts[0])))
            }
        };
        location_conflicts.sort_by_key(|conflict| conflict.value);
        let dump = DumpData {
            location_ranges: converter.collect_location_ranges(),
            fixed_intervals: converter.collect_fixed_intervals(),
            conflicts: location_conflicts,
            interval_starts: converter.collect_interval_starts(),
        };
        let trace = steps::build_trace(&converter, &dump.interval_starts);
        let origin = Origin::Dump(dump);
        let recording = Recording {
            settings: Settings::default(),
            compiled,
            trace,
            verdict,
            origin,
            override_scores: None,
        };
        Ok(RecordedPhase { listing: converter.listing.text, recording, conflicts })
    }
}

fn convert_conflict(converter: &Converter, conflict: Conflict) -> LocationConflict {
    let intervals = conflict.intervals.map(|index| &converter.phase.intervals[index]);
    let mut values = intervals.iter().filter_map(|interval| interval.value).map(Value::new);
    // A location that only fixed intervals occupy is not in the machine.
    let location = intervals.iter().find_map(|interval| converter.find_location(interval));
    LocationConflict {
        value: values.next().expect("two fixed intervals never conflict"),
        conflicting_value: values.next(),
        location: location.expect("a conflict has a location"),
        path: vec![converter.listing.to_range(conflict.range)],
    }
}

fn build_check_error(conflict: &LocationConflict, span: Span, message: String) -> CheckError {
    CheckError {
        span,
        message,
        help: "a location holds one value at a time".to_owned(),
        value: Some(conflict.value),
        location: Some(conflict.location),
    }
}
