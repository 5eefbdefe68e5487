//! The machine state between two steps, with names resolved and truncated for display.

use serde::{Deserialize, Serialize};

use crate::allocation::Slot;
use crate::ir::{Point, Value};
use crate::pipeline::Compiled;
use crate::run::{CellValue, FrameView, ObjectId, Run};
use crate::target::{Register, RegisterSet};

const MAX_FRAMES: usize = 6;
const MAX_SLOTS: usize = 24;
const MAX_OBJECTS: usize = 24;
const MAX_OBJECT_WORDS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub registers: Vec<(Register, String, CellValue)>,
    /// Innermost first.
    pub frames: Vec<FrameSnapshot>,
    pub depth: usize,
    /// The most recently allocated objects, in address order.
    pub objects: Vec<ObjectSnapshot>,
    pub object_count: usize,
    /// The index of the next line to execute within the innermost function.
    pub line_index: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameSnapshot {
    pub function: String,
    pub line: u32,
    pub slots: Vec<SlotSnapshot>,
    pub slot_count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotSnapshot {
    pub slot: Slot,
    pub name: String,
    /// The slot's bit index in a GC map row.
    pub word: usize,
    /// The live value that occupies the slot at this point, if any.
    pub occupant: Option<String>,
    pub content: CellValue,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectSnapshot {
    pub identity: ObjectId,
    pub address: u64,
    pub bytes: u32,
    pub words: Vec<CellValue>,
}

impl Snapshot {
    pub fn capture(run: &Run, functions: &[Compiled]) -> Self {
        let innermost_frame = run.frames().next().expect("a run must have at least one frame");
        let machine = &functions[innermost_frame.function].machine;
        let object_count = run.objects().len();
        let objects = run.objects().skip(object_count.saturating_sub(MAX_OBJECTS)).map(|object| {
            ObjectSnapshot {
                identity: object.identity,
                address: object.address,
                bytes: object.bytes,
                words: object.words().take(MAX_OBJECT_WORDS).collect(),
            }
        });
        let visible_registers = functions.iter().map(Compiled::compute_visible_registers);
        let visible_registers = visible_registers.fold(RegisterSet::EMPTY, RegisterSet::union);
        Self {
            registers: run
                .registers()
                .filter(|&(register, _)| visible_registers.contains(register))
                .map(|(register, content)| {
                    (register, machine.register_name(register).to_owned(), content)
                })
                .collect(),
            frames: run
                .frames()
                .take(MAX_FRAMES)
                .map(|frame| FrameSnapshot::capture(frame, &functions[frame.function]))
                .collect(),
            depth: run.depth(),
            objects: objects.collect(),
            object_count,
            line_index: innermost_frame.position.index as usize,
        }
    }
}

impl FrameSnapshot {
    fn capture(view: FrameView, compiled: &Compiled) -> Self {
        let (function, frame) = (&compiled.function, &compiled.allocation.frame);
        let point = Point::at(view.position.line.inst(function));
        let mut occupants = [None::<Value>; MAX_SLOTS];
        for (value, slot) in frame.spilled_values() {
            if let Some(occupant) = occupants.get_mut(slot.as_u32() as usize)
                && compiled.analysis.intervals.find_range_at(value, point).is_some()
            {
                *occupant = Some(value);
            }
        }
        let slots = frame.slots.iter().zip(view.contents()).zip(occupants).map(
            |(((slot, data), content), occupant)| SlotSnapshot {
                slot,
                name: data.name(),
                word: data.word_index() as usize,
                occupant: occupant.map(|value| function.value_name(value).to_owned()),
                content,
            },
        );
        Self {
            function: function.name.clone(),
            line: view.span.line,
            slots: slots.collect(),
            slot_count: frame.slots.len(),
        }
    }
}
