//! Describes the steps and the entities of a compiler's dump, using only what the file states.

use super::rich_text::{RichText, TextList, TextSpan, rich_text};
use super::{Explanation, LocationState, Selection, StepState};
use crate::ir::{Inst, Value};
use crate::recording::dump::{DumpData, IntervalStart};
use crate::support::text_format::format_count;

/// An explanation has a sentence for at most this many intervals.
const MAX_DESCRIBED_STARTS: usize = 40;

impl<'a> StepState<'a> {
    pub fn dump(&self) -> Option<&'a DumpData> {
        self.replay.recording.origin.dump()
    }

    /// Lists the intervals that start at the step's position, and quotes its line.
    pub(super) fn explain_dump_step(&self, dump: &DumpData) -> Explanation {
        let function = self.replay.function();
        let point = self.point().expect("every step of a dump has a point");
        let position = function.inst_positions[point.inst().as_u32() as usize];
        let mut body = RichText::default();
        let starts = dump.find_interval_starts(point);
        for &start in starts.iter().take(MAX_DESCRIBED_STARTS) {
            body.push_sentence(self.describe_interval_start(start));
        }
        match starts.len().saturating_sub(MAX_DESCRIBED_STARTS) {
            0 if starts.is_empty() => body.push_sentence("No value starts an interval here."),
            0 => {}
            count => body.push_sentence(format!("And {} more.", format_count(count, "interval"))),
        }
        if let Some(text) = self.find_line_text(point.inst()) {
            body.push_sentence(rich_text!["The line is ", TextSpan::Code(text)]);
        }
        Explanation::new(format!("Position {position}"), body, 0..0)
    }

    /// The text of the instruction that shares its line with `inst`. `None` for a label.
    fn find_line_text(&self, inst: Inst) -> Option<String> {
        let function = self.replay.function();
        if function.inst(inst).kind.is_pseudo() {
            return None;
        }
        let is_on_line = |&other: &Inst| function.inst(other).span == function.inst(inst).span;
        let earlier_insts = (0..inst.as_u32()).rev().map(Inst::from_u32).take_while(is_on_line);
        let later_insts = (inst.as_u32()..function.insts().len() as u32)
            .map(Inst::from_u32)
            .take_while(is_on_line);
        earlier_insts
            .chain(later_insts)
            .map(|other| function.format_inst(other))
            .find(|text| !text.is_empty())
    }

    fn describe_interval_start(&self, start: IntervalStart) -> RichText {
        let IntervalStart { value, location, previous_location, .. } = start;
        let describe_with_preposition = |preposition: &str, location| {
            Some(rich_text![" ", preposition, " ", self.describe_location(value, location)?])
        };
        match previous_location {
            Some(previous) => {
                let (from, to) = (
                    describe_with_preposition("from", previous),
                    describe_with_preposition("to", location),
                );
                rich_text![value, " is split, and goes on", from, to, "."]
            }
            None if location == LocationState::Constant => {
                rich_text![value, " starts as a constant."]
            }
            None => rich_text![value, " starts", describe_with_preposition("in", location), "."],
        }
    }

    /// The name of `location` as a location of `value`. `None` if it is undecided or unknown.
    pub fn describe_location(&self, value: Value, location: LocationState) -> Option<RichText> {
        match location {
            LocationState::Register(register) => Some(register.into()),
            LocationState::Stack => {
                self.replay.compiled().allocation.frame.spill_slot(value).map(RichText::from)
            }
            LocationState::Constant => Some("constant".into()),
            LocationState::Undecided | LocationState::Unknown => None,
        }
    }

    /// Describes a register or a slot without its bank, size or offset, which a dump omits.
    pub(super) fn describe_dump_location(&self, selection: Selection) -> Option<RichText> {
        match selection {
            Selection::Register(register) => Some(rich_text![register, " is a register"]),
            Selection::Slot(slot) => {
                let occupants = TextList::new(self.slot_occupants(slot).to_vec());
                Some(rich_text![slot, " is the stack slot of ", &occupants])
            }
            _ => None,
        }
    }
}
