//! The recording of one function, and the cached data that the page derives from it.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::allocation::Stats;
use crate::allocation::listing::Line;
use crate::app::service::Parameter;
use crate::ir::{Bank, Value};
use crate::pipeline::{Compiled, Settings};

use crate::replay::rich_text::RichText;
use crate::replay::{Recording, Replay, Selection};
use crate::scene::ViewCache;
use crate::support::text_format::format_count;

pub struct FunctionModel {
    pub replay: Replay,
    pub views: ViewCache,
    pub stats: Stats,
    /// The width that the function's text needs, in characters.
    pub text_columns: u32,
    pub parameters: Vec<Parameter>,
    has_floats: OnceCell<bool>,
    values_by_name: OnceCell<FxHashMap<String, Value>>,
}

impl FunctionModel {
    pub fn new(recording: Recording, text_columns: u32, parameters: Vec<Parameter>) -> Self {
        let replay = Replay::new(recording);
        Self {
            stats: replay.compiled().stats(),
            replay,
            views: ViewCache::default(),
            text_columns,
            parameters,
            has_floats: OnceCell::new(),
            values_by_name: OnceCell::new(),
        }
    }

    pub fn has_floats(&self) -> bool {
        let function = self.replay.function();
        let is_float = |value| function.value_type(value).bank() == Bank::FLOAT;
        *self.has_floats.get_or_init(|| function.values().any(is_float))
    }

    /// The number of allocatable integer registers.
    pub fn register_count(&self) -> u8 {
        self.replay.compiled().machine.bank(Bank::INTEGER).len() as u8
    }

    pub fn last_step(&self) -> usize {
        self.replay.step_count() - 1
    }

    pub fn contains_line(&self, line: u32) -> bool {
        let function = self.replay.function();
        (function.span.line..=function.last_line).contains(&line)
    }

    /// The first value that is called `name`.
    pub fn find_value(&self, name: &str) -> Option<Value> {
        let function = self.replay.function();
        let to_entry = |value| (function.value_name(value).to_owned(), value);
        let build_index = || function.values().rev().map(to_entry).collect();
        self.values_by_name.get_or_init(build_index).get(name).copied()
    }

    /// Whether a selection from a link or a draft refers to something in this model.
    pub fn contains_selection(&self, selection: Selection) -> bool {
        let Compiled { machine, allocation, .. } = self.replay.compiled();
        let function = self.replay.function();
        match selection {
            Selection::Value(value) => function.values().any(|other| other == value),
            Selection::Register(register) => machine.has_register(register),
            Selection::Slot(slot) => allocation.frame.slots.iter().any(|(other, _)| other == slot),
            Selection::Byte(offset) => offset < allocation.gc_maps.bytes.len(),
            Selection::Bit(bit) => self.replay.inspect_gc_maps().is_some_and(|inspector| {
                let layout = inspector.decoder.layout;
                bit.row < layout.site_count && bit.word < layout.root_slot_count
            }),
            Selection::Move(position, inserted_move) => {
                let mut is_found = false;
                let code = allocation.code(function);
                code.for_each_line(|line, _| {
                    is_found |= line == Line::Move(position, inserted_move)
                });
                is_found
            }
            // These are never the selection.
            Selection::Line(_)
            | Selection::Loop(_)
            | Selection::OverflowMarker(..)
            | Selection::Edge(..)
            | Selection::MoveEdge(_) => false,
        }
    }

    /// Maps `step` of `other` to the step of this model that has the same number in the same phase.
    pub fn map_step_from(&self, step: usize, other: &FunctionModel) -> usize {
        let phase = other.replay.step_event(step).phase();
        let other_steps = other.replay.phase_steps(phase);
        let last = self.replay.phase_steps(phase).end.saturating_sub(1);
        if step + 1 == other_steps.end {
            last
        } else {
            self.replay.find_step(&other.replay.build_step_selector(step)).unwrap_or(last)
        }
    }

    /// Formats `text` without links.
    pub fn format_plain(&self, text: impl Into<RichText>) -> String {
        text.into().spell(self.replay.compiled())
    }

    /// For example, "Linear scan −hints, 3 registers".
    pub fn format_configuration(&self) -> String {
        let settings @ Settings { algorithm, coloring_options, .. } =
            self.replay.recording.settings;
        let mut text = algorithm.title().to_owned();
        if coloring_options != Default::default() {
            text.push('*');
        }
        let machine_kind = settings.classify_machine(self.replay.function().machine.as_deref());
        let defaults = algorithm.get_default_switches(machine_kind);
        let overrides = settings.resolve_switches(machine_kind).compute_overrides(defaults);
        for (switch, is_enabled) in overrides.iter() {
            text += if is_enabled { " +" } else { " −" };
            text += switch.name();
        }
        text += &format!(", {}", format_count(self.register_count(), "register"));
        let machine = &self.replay.compiled().machine;
        if machine.has_constraints() {
            text += &format!(" of {}", machine.name());
        }
        if self.replay.recording.override_scores.is_some() {
            text += ", with your choices";
        }
        text
    }
}
