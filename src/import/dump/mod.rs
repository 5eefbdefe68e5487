//! Register-allocation dumps of production compilers. `docs/dumps.md` lists the producers.
//!
//! [`read`] parses a file into [`Phase`]s, which keep the compiler's own positions and names.
//! [`DumpFile::record_phase`] converts one to an ordinary recording. The instructions are opaque
//! text, so the checker cannot run on it: only [`Phase::find_conflicts`] does.

mod c1;
mod conflicts;
mod convert;
mod listing;
mod locations;
mod record;
mod steps;
mod turbo;

pub use conflicts::Conflict;
pub use record::RecordedPhase;

use rustc_hash::FxHashMap;

use crate::support::json::trim_input;
use crate::support::text_format::format_count;
use crate::support::{Diagnostic, Span};

/// Has at least one compilation, each with at least one phase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DumpFile {
    pub format: Format,
    pub compilations: Vec<Compilation>,
    /// Set if the file is truncated after `compilations`.
    pub truncation: Option<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Turbo,
    C1,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compilation {
    pub name: String,
    pub phases: Vec<Phase>,
}

/// The code and the intervals at one phase of a compilation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Phase {
    pub name: String,
    /// In order of position. Sections that follow one flow graph share them.
    pub rows: std::rc::Rc<[Row]>,
    pub values: Vec<String>,
    pub locations: Vec<Location>,
    pub intervals: Vec<Interval>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub position: u32,
    pub kind: RowKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    Label,
    Phi,
    /// Moves inserted between two instructions by the allocator or the pass before it.
    Moves,
    Instruction,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub name: String,
    pub kind: LocationKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LocationKind {
    Register,
    Slot,
    /// The value is rematerialized at its uses.
    Constant,
}

/// The live interval of a value or of a split child, or the fixed interval of a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The id as written in the file.
    pub id: String,
    /// An index into [`Phase::values`]. `None` for a fixed interval.
    pub value: Option<usize>,
    /// An index into [`Phase::locations`].
    pub location: Option<usize>,
    /// The size of the value, if the file addresses its slots by byte.
    pub bytes: Option<u8>,
    /// Half open, not empty, and in order.
    pub ranges: Vec<(u32, u32)>,
    pub uses: Vec<u32>,
}

/// Examines only the start of `text`, so that a truncated dump is still recognized.
pub fn detect_format(text: &str) -> Option<Format> {
    let text = trim_input(text);
    let key = text.strip_prefix('{').map(str::trim_start).unwrap_or("");
    if key.starts_with("\"function\"") || key.starts_with("\"phases\"") {
        return Some(Format::Turbo);
    }
    let first = text.split(char::is_whitespace).next()?;
    ["begin_compilation", "begin_cfg", "begin_intervals"].contains(&first).then_some(Format::C1)
}

pub fn read(text: &str) -> Result<DumpFile, Diagnostic> {
    let make_error =
        |message, help| Diagnostic::new(Span::from_substring(text, &text[..0]), message, help);
    let format = detect_format(text).ok_or_else(|| {
        let help = "regscope reads the JSON of V8's --trace-turbo, and c1visualizer's .cfg";
        make_error("this is not a compiler's dump", help)
    })?;
    let (mut compilations, truncation) = match format {
        Format::Turbo => (vec![turbo::read(text)?], None),
        Format::C1 => c1::read(text)?,
    };
    for compilation in &mut compilations {
        compilation.phases.retain(|phase| !phase.intervals.is_empty());
        // Without instructions, emit an empty row for each range boundary.
        for phase in compilation.phases.iter_mut().filter(|phase| phase.rows.is_empty()) {
            let build_row =
                |position| Row { position, kind: RowKind::Instruction, text: String::new() };
            phase.rows = phase.collect_event_positions().into_iter().map(build_row).collect();
        }
    }
    compilations.retain(|compilation| !compilation.phases.is_empty());
    if compilations.is_empty() {
        let help = match format {
            Format::Turbo => "the compilation was aborted before register allocation",
            Format::C1 => "newer V8 writes them only to its turbo-NAME.json, and ART writes none",
        };
        return Err(
            truncation.unwrap_or_else(|| make_error("this dump has no live intervals", help))
        );
    }
    Ok(DumpFile { format, compilations, truncation })
}

impl Format {
    pub fn title(self) -> &'static str {
        match self {
            Format::Turbo => "V8 --trace-turbo",
            Format::C1 => "c1visualizer",
        }
    }
}

impl Compilation {
    /// The indexes of the phases that no later one supersedes. Graal's stack slot allocator has phases
    /// of its own, whose values are virtual slots, so there can be two.
    pub fn find_final_phases(&self) -> Vec<usize> {
        let assigns_slots =
            |phase: &Phase| phase.values.first().is_some_and(|name| name.starts_with("vstack:"));
        let find_last =
            |expected| self.phases.iter().rposition(|phase| assigns_slots(phase) == expected);
        [false, true].into_iter().filter_map(find_last).collect()
    }

    /// The index of the first final phase that has a conflict, or else of the first.
    pub fn choose_default_phase(&self) -> usize {
        let indexes = self.find_final_phases();
        let has_conflict = |&index: &usize| !self.phases[index].find_conflicts().is_empty();
        indexes.iter().copied().find(has_conflict).unwrap_or(indexes[0])
    }
}

impl Interval {
    pub fn extent(&self) -> (u32, u32) {
        (self.ranges[0].0, self.ranges[self.ranges.len() - 1].1)
    }

    pub fn format_ranges(&self) -> String {
        Vec::from_iter(self.ranges.iter().map(|(start, end)| format!("[{start}, {end})"))).join(" ")
    }
}

impl Phase {
    pub fn location(&self, interval: &Interval) -> Option<&Location> {
        Some(&self.locations[interval.location?])
    }

    pub fn value_name<'a>(&'a self, interval: &Interval) -> &'a str {
        interval.value.map_or("a fixed use", |value| &self.values[value])
    }

    /// The sorted positions of all rows and range boundaries.
    pub fn collect_event_positions(&self) -> Vec<u32> {
        let mut positions = Vec::from_iter(self.rows.iter().map(|row| row.position));
        for interval in &self.intervals {
            positions.extend(interval.ranges.iter().flat_map(|&(start, end)| [start, end]));
        }
        positions.sort();
        positions.dedup();
        positions
    }

    /// Counts the non-fixed intervals that have a register or slot, and those with no location.
    pub fn count_assignments(&self) -> (usize, usize) {
        let kinds = self.intervals.iter().filter(|interval| interval.value.is_some());
        let kinds = kinds.map(|interval| self.location(interval).map(|location| location.kind));
        let assigned_kinds = kinds.clone().flatten().filter(|&kind| kind != LocationKind::Constant);
        (assigned_kinds.count(), kinds.filter(Option::is_none).count())
    }

    /// Summarizes what was and was not checked, given the `conflict_count` of this phase.
    pub fn format_check_summary(&self, conflict_count: usize) -> String {
        let (assigned_count, unassigned_count) = self.count_assignments();
        let (intervals, unassigned_text) =
            (format_count(assigned_count, "interval"), format_count(unassigned_count, "interval"));
        let summary = match (assigned_count, conflict_count) {
            (0, 0) => return "No value has a location here, so there is nothing to check.".into(),
            (_, 0) => format!("No two values are in one location at once, among {intervals}."),
            _ => format!("{} among {intervals}.", format_count(conflict_count, "conflict")),
        };
        let unassigned_note = format!(" The file has no location for {unassigned_text} more.");
        let unassigned_note = if unassigned_count > 0 { &unassigned_note } else { "" };
        format!("{summary}{unassigned_note} Moves, operands and GC maps are not checked.")
    }
}

/// Collects the intervals of one phase.
#[derive(Default)]
struct PhaseBuilder {
    phase: Phase,
    indexes: FxHashMap<(bool, String), usize>,
}

impl PhaseBuilder {
    /// `value` is `None` for a fixed interval. An interval with only empty ranges is dropped.
    fn add_interval(
        &mut self,
        id: &str,
        value: Option<&str>,
        location: Option<Location>,
        bytes: Option<u8>,
        mut ranges: Vec<(u32, u32)>,
        mut uses: Vec<u32>,
    ) {
        ranges.retain(|(start, end)| start < end);
        ranges.sort();
        ranges.dedup_by(|later, earlier| {
            let overlaps = later.0 < earlier.1;
            earlier.1 = if overlaps { earlier.1.max(later.1) } else { earlier.1 };
            overlaps
        });
        uses.sort();
        if ranges.is_empty() {
            return;
        }
        let Self { phase: Phase { values, locations, intervals, .. }, indexes } = self;
        let value = value.map(|name| {
            *indexes.entry((true, name.to_owned())).or_insert_with(|| {
                values.push(name.to_owned());
                values.len() - 1
            })
        });
        let location = location.map(|location| {
            *indexes.entry((false, location.name.clone())).or_insert_with(|| {
                locations.push(location);
                locations.len() - 1
            })
        });
        intervals.push(Interval { id: id.to_owned(), value, location, bytes, ranges, uses });
    }
}

impl Location {
    fn from_name(name: &str) -> Self {
        let kind = match name {
            _ if name.starts_with("const") => LocationKind::Constant,
            _ if name.contains("stack") || name.starts_with("in:") || name.starts_with("out:") => {
                LocationKind::Slot
            }
            _ => LocationKind::Register,
        };
        Self { name: name.to_owned(), kind }
    }

    /// The name without its type prefix: `fp_stack:5` is the slot `stack:5` holding a float.
    pub fn canonical_name(&self) -> &str {
        let strip_prefix = |prefix| self.name.strip_prefix(prefix);
        ["fp_", "double_", "dbl_"].into_iter().find_map(strip_prefix).unwrap_or(&self.name)
    }
}

/// Clamps `position` so that row positions never decrease, even in a malformed file.
fn push_row(rows: &mut Vec<Row>, position: u32, kind: RowKind, text: &str) {
    let position = rows.last().map_or(position, |last| last.position.max(position));
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    rows.push(Row { position, kind, text });
}

fn format_label(name: &str, successors: &[String], annotation: &str) -> String {
    let arrow = if successors.is_empty() { "" } else { " → " };
    format!("{name}{arrow}{} {annotation}", successors.join(" "))
}
