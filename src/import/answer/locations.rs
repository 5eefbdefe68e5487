//! Parses and validates the location of each value in an answer.

use cranelift_entity::{EntityRef, EntitySet};

use super::names::{NameError, NameResolver, resolve_name};
use crate::allocation::Segment;
use crate::analysis::Intervals;
use crate::ir::{Function, Point, Range, SourceKind, Value};
use crate::support::json::{Json, Object};
use crate::support::lists::EntityLists;
use crate::support::{Diagnostic, Span};
use crate::syntax::QuotedText;
use crate::target::Register;

/// The maximum number of values that the missing-location error lists.
const MAX_MISSING_NAMES: usize = 8;

pub struct ValueLocations<'a> {
    text: &'a str,
    names: &'a NameResolver<'a>,
    intervals: &'a Intervals,
    declared_values: EntitySet<Value>,
    /// Each segment with the token that specifies it, for error spans.
    segments: Vec<(Value, Segment, &'a str)>,
    pub is_split: bool,
}

impl<'a> ValueLocations<'a> {
    pub fn new(text: &'a str, names: &'a NameResolver, intervals: &'a Intervals) -> Self {
        let pinned_segments = crate::regalloc::build_pinned_segments(names.function, intervals);
        let segments =
            pinned_segments.map(|(value, segment)| (value, segment, &text[..0])).collect();
        Self {
            text,
            names,
            intervals,
            declared_values: EntitySet::new(),
            segments,
            is_split: false,
        }
    }

    fn make_error(&self, token: &str, (message, help): NameError) -> Diagnostic {
        Diagnostic::new(Span::from_substring(self.text, token), message, help)
    }

    pub fn parse_list(
        &mut self,
        entries: &[[&'a str; 2]],
        source: &Function,
    ) -> Result<(), Diagnostic> {
        for &[name, location] in entries {
            let value = self.declare_value(name).map_err(|error| self.make_error(name, error))?;
            let register = self
                .parse_register(value, location)
                .map_err(|error| self.make_error(location, error))?;
            self.add_segment(value, Range::new(Point(0), Point::MAX), register, location);
        }
        let last =
            entries.last().map_or(&self.text[..0], |[_, location]| &location[location.len()..]);
        self.check_missing_locations(source).map_err(|error| self.make_error(last, error))
    }

    pub fn parse_json(&mut self, object: &Object<'a>, source: &Function) -> Result<(), Diagnostic> {
        let values = object.get_required("values")?;
        for (name, locations) in values.parse_object()?.members {
            let value = resolve_name(name, |name| self.declare_value(name))?;
            let changes = match locations.is_array() {
                true => self.parse_location_changes(value, locations)?,
                false => vec![(
                    Point(0),
                    resolve_name(locations, |name| self.parse_register(value, name))?,
                    locations,
                )],
            };
            self.is_split |= changes.len() > 1;
            for (index, &(from, register, json)) in changes.iter().enumerate() {
                let last = changes.get(index + 1).map_or(Point::MAX, |next| next.0.previous());
                self.add_segment(value, Range::new(from, last), register, json.raw);
            }
        }
        self.check_missing_locations(source).map_err(|(message, help)| values.error(message, help))
    }

    /// Parses each location of `value` together with the point from which it applies.
    fn parse_location_changes(
        &self,
        value: Value,
        list: Json<'a>,
    ) -> Result<Vec<(Point, Option<Register>, Json<'a>)>, Diagnostic> {
        let mut changes = Vec::<(Point, _, _)>::new();
        let start = self.intervals.extent(value).map_or(Point::MAX, |extent| extent.first);
        for change in list.parse_array()? {
            let change = change.parse_object()?.reject_unknown_keys(&["from", "in"])?;
            let (location, from_json) = (change.get_required("in")?, change.get("from"));
            let from = from_json.map_or(Ok(Point(0)), |json| {
                resolve_name(json, |json| self.names.find_point(json))
            })?;
            let (json, name) =
                (from_json.unwrap_or(location), QuotedText(self.names.value_name(value)));
            match changes.last() {
                None if from > start => {
                    let message = format!("{name} is live before this, and has no location there");
                    return Err(json.error(message, "leave out the first `from`"));
                }
                Some(previous) if from <= previous.0 => {
                    let message =
                        format!("the `from` points of {name} are not in increasing order");
                    return Err(json.error(message, "give each a `from`, in the order of the text"));
                }
                _ => changes.push((
                    from,
                    resolve_name(location, |name| self.parse_register(value, name))?,
                    json,
                )),
            }
        }
        changes.dedup_by_key(|change| change.1);
        let is_graph = self.names.function.source_kind == SourceKind::Graph;
        if changes.is_empty() || is_graph && changes.len() > 1 {
            return Err(list.error("expected one location here", "write a register or `spill`"));
        }
        Ok(changes)
    }

    fn declare_value(&mut self, name: &str) -> Result<Value, NameError> {
        let value = self.names.find_value(name)?;
        // Several nodes of a graph may stand for one register.
        if !self.declared_values.insert(value) && self.names.function.pin(value).is_none() {
            return Err((
                format!("duplicate location for {}", QuotedText(name)),
                "keep one".to_owned(),
            ));
        }
        Ok(value)
    }

    /// Parses `location` and checks that `value` may be assigned to it. `None` means the stack.
    fn parse_register(&self, value: Value, location: &str) -> Result<Option<Register>, NameError> {
        let NameResolver { function, machine, .. } = self.names;
        let (name, bank) =
            (QuotedText(self.names.value_name(value)), function.value_type(value).bank());
        match (self.names.find_location(location)?, function.pin(value)) {
            (register, Some(pin)) if register != Some(pin) => Err((
                match function.precolor(value) {
                    Some(_) => format!("{name} is precolored"),
                    None => format!("{name} is pinned"),
                },
                format!("it stays in {}", machine.register_name(pin)),
            )),
            (Some(register), None) if !machine.registers.contains(register) => {
                Err(self.names.make_unknown_register_error(location))
            }
            (Some(register), None) if register.bank() != bank => Err((
                format!(
                    "{name} needs one of the {} registers, not `{location}`",
                    machine.bank_name(bank)
                ),
                format!("they are {}", machine.format_registers(machine.bank(bank))),
            )),
            (register, _) => Ok(register),
        }
    }

    /// Adds a segment for `range`, trimmed to the first and last points at which `value` is live.
    fn add_segment(
        &mut self,
        value: Value,
        range: Range,
        register: Option<Register>,
        token: &'a str,
    ) {
        let live_ranges = self.intervals.find_overlapping_ranges(value, range);
        if let (Some(register), Some((first, last)), None) =
            (register, live_ranges.first().zip(live_ranges.last()), self.names.function.pin(value))
        {
            let range = Range::new(first.first.max(range.first), last.last.min(range.last));
            self.segments.push((value, Segment { range, register }, token));
        }
    }

    /// Requires a location for each live source value. Synthetic values are spilled by default.
    fn check_missing_locations(&self, source: &Function) -> Result<(), NameError> {
        let function = self.names.function;
        let is_missing = |&value: &Value| {
            value.index() < source.values().len()
                && source.va_snapshot != Some(value)
                && function.pin(value).is_none()
                && function.find_pinned_location(value).is_none()
                && self.intervals.extent(value).is_some()
                && !self.declared_values.contains(value)
        };
        let mut missing_names =
            function.values().filter(is_missing).map(|value| self.names.value_name(value));
        let mut name_list =
            Vec::from_iter(missing_names.by_ref().take(MAX_MISSING_NAMES)).join(", ");
        match missing_names.count() {
            0 if name_list.is_empty() => return Ok(()),
            0 => {}
            omitted_count => name_list += &format!(" and {omitted_count} more"),
        }
        let help = "give each value a register, or `spill`".to_owned();
        Err((format!("the answer has no location for {name_list}"), help))
    }

    /// Moves are inserted between instructions, so a live value cannot enter a register within one.
    pub fn check_segment_starts(&self) -> Result<(), Diagnostic> {
        let function = self.names.function;
        for &(value, Segment { range: Range { first, .. }, register }, token) in &self.segments {
            if !first.is_use_point()
                && function.find_label_at(first).is_none()
                && self.intervals.is_live_into(value, first)
            {
                let (name, register) =
                    (self.names.value_name(value), self.names.machine.register_name(register));
                let message =
                    format!("{name} enters {register} after an instruction that does not write it");
                let help = "a move runs just before an instruction: start from the next one";
                return Err(self.make_error(token, (message, help.to_owned())));
            }
        }
        Ok(())
    }

    pub fn build_segments(&self) -> EntityLists<Value, Segment> {
        let segments = self.segments.iter().map(|&(value, segment, _)| (value, segment));
        EntityLists::from_pairs(self.names.function.values().len(), segments)
    }
}

pub fn find_register_at(segments: &[Segment], point: Point) -> Option<Register> {
    segments[Range::at(point).find_overlapping(segments, |segment| segment.range)]
        .first()
        .map(|segment| segment.register)
}

/// The ranges in which a value is both live and in a register, sorted by start point.
pub fn compute_live_segments(
    segments: &EntityLists<Value, Segment>,
    intervals: &Intervals,
) -> Vec<(Value, Segment)> {
    let mut live_segments = Vec::new();
    for (value, segment) in segments.pairs() {
        let live_ranges = intervals.find_overlapping_ranges(value, segment.range).iter();
        let intersections = live_ranges.filter_map(|range| range.intersect(segment.range));
        live_segments.extend(intersections.map(|range| (value, Segment { range, ..segment })));
    }
    live_segments.sort_by_key(|&(value, segment)| (segment.range.first, value));
    live_segments
}
