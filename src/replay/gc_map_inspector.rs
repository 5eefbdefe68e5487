//! Maps each byte and bit of the serialized GC maps to its meaning.

use super::rich_text::{RichText, rich_text};
use super::{Replay, Row};
use crate::allocation::Slot;
use crate::allocation::gc_map::Decoder;
use crate::ir::{Inst, Value};
use crate::support::text_format::format_count;
use crate::trace::{Phase, StepEvent};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GcMapSection {
    Padding,
    Bitmap,
    Bases,
    Addresses,
    Counts,
}

/// One bit of the bitmap: a row for a safepoint, and a column for a word of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct GcMapBit {
    pub row: usize,
    pub word: usize,
}

pub struct GcMapInspector<'a> {
    replay: &'a Replay,
    pub decoder: Decoder<'a>,
}

impl GcMapSection {
    pub const ALL: [GcMapSection; 5] = [
        GcMapSection::Padding,
        GcMapSection::Bitmap,
        GcMapSection::Bases,
        GcMapSection::Addresses,
        GcMapSection::Counts,
    ];

    pub fn name(self) -> &'static str {
        match self {
            GcMapSection::Padding => "padding",
            GcMapSection::Bitmap => "bitmap",
            GcMapSection::Bases => "bases",
            GcMapSection::Addresses => "addresses",
            GcMapSection::Counts => "counts",
        }
    }
}

impl Replay {
    /// `None` if the bytes cannot be decoded.
    pub fn inspect_gc_maps(&self) -> Option<GcMapInspector<'_>> {
        let decoder = Decoder::new(&self.compiled().allocation.gc_maps.bytes).ok()?;
        Some(GcMapInspector { replay: self, decoder })
    }
}

impl GcMapInspector<'_> {
    pub fn get_section_range(&self, section: GcMapSection) -> std::ops::Range<usize> {
        let fields = self.decoder.fields.clone();
        match section {
            GcMapSection::Padding => fields.padding,
            GcMapSection::Bitmap => fields.bitmap,
            GcMapSection::Bases => fields.bases,
            GcMapSection::Addresses => fields.addresses,
            GcMapSection::Counts => fields.counts,
        }
    }

    pub fn find_section_at(&self, byte: usize) -> GcMapSection {
        GcMapSection::ALL
            .into_iter()
            .find(|&section| byte < self.get_section_range(section).end)
            .unwrap_or(GcMapSection::Counts)
    }

    /// Returns the row of `safepoint`, or `None` if its map is empty and therefore omitted.
    pub fn find_row(&self, safepoint: Inst) -> Option<usize> {
        let (address, _) = self.replay.find_gc_map(safepoint)?;
        let sites = &self.replay.compiled().allocation.gc_maps.sites;
        sites.binary_search_by_key(&address, |site| site.return_address).ok()
    }

    pub(super) fn find_step(&self, row: usize) -> usize {
        let address = self.decoder.return_address(row);
        self.replay.partition_steps(|event| match event {
            StepEvent::GcMapBuilt { return_address, .. } => return_address < address,
            other => other.phase() < Phase::Maps,
        })
    }

    pub fn find_safepoint(&self, row: usize) -> Option<Inst> {
        match self.replay.step_event(self.find_step(row)) {
            StepEvent::GcMapBuilt { safepoint, .. } => Some(safepoint),
            _ => None,
        }
    }

    pub fn find_slot(&self, bit: GcMapBit) -> Option<Slot> {
        self.replay.compiled().allocation.frame.find_slot_at_word(bit.word as u32)
    }

    /// Names the bit's slot, or its frame word if no slot starts there (padding or a wide slot).
    pub fn describe_slot(&self, bit: GcMapBit) -> RichText {
        let describe_word = || rich_text!["word ", bit.word as u32, " of the frame"];
        self.find_slot(bit).map_or_else(describe_word, RichText::from)
    }

    /// The live pointer in the bit's slot at the bit's safepoint.
    pub fn find_value(&self, bit: GcMapBit) -> Option<Value> {
        let (frame, slot) = (&self.replay.compiled().allocation.frame, self.find_slot(bit)?);
        self.replay
            .iter_gc_roots(self.find_step(bit.row))
            .find(|&value| frame.spill_slot(value) == Some(slot))
    }

    /// Returns `None` if `bit.word` is beyond the row width.
    pub fn find_byte_offset(&self, bit: GcMapBit) -> Option<usize> {
        let (byte, _) = self.decoder.layout.compute_bit_position(bit.row, bit.word);
        (bit.word < self.decoder.layout.root_slot_count)
            .then_some(self.decoder.fields.bitmap.start + byte)
    }

    /// The bits that a byte of the bitmap uses, least significant first.
    pub fn iter_bits_in_byte(&self, byte: usize) -> impl Iterator<Item = GcMapBit> + use<> {
        let (layout, bitmap) = (self.decoder.layout, self.get_section_range(GcMapSection::Bitmap));
        let first = 8 * byte.saturating_sub(bitmap.start);
        let end = if bitmap.contains(&byte) {
            (first + 8).min(layout.site_count * layout.root_slot_count)
        } else {
            0
        };
        (first..end).map(move |index| GcMapBit {
            row: index / layout.root_slot_count,
            word: index % layout.root_slot_count,
        })
    }

    /// Describes the content of the bit's slot at the bit's safepoint.
    pub fn describe_content(&self, bit: GcMapBit) -> RichText {
        match self.find_value(bit).map(|value| (value, self.replay.function().base(value))) {
            Some((value, None)) => value.into(),
            Some((value, Some(base))) => rich_text![value, ", derived from ", base],
            None => "no live pointer".into(),
        }
    }

    /// The pointer, slot and encoded entry of each live pointer at `safepoint`, and then of each
    /// other slot whose bit is set. Entries are read from the bytes, so they show injected faults.
    pub fn describe_entries(&self, safepoint: Inst) -> Vec<Row> {
        let Some(row) = self.find_row(safepoint) else { return Vec::new() };
        let frame = &self.replay.compiled().allocation.frame;
        let build_row = |pointer: RichText, word: usize| {
            let is_root = self.decoder.is_root(row, word);
            let entry = match self.decoder.base(row, word) {
                Some(base) => rich_text![
                    "base in ",
                    self.describe_slot(GcMapBit { row, word: base as usize }),
                    is_root.then_some(", bit set")
                ],
                None if is_root => "bit set".into(),
                None => "bit clear".into(),
            };
            Row::new([pointer, self.describe_slot(GcMapBit { row, word }), entry])
        };
        let mut rows = Vec::new();
        for value in self.replay.iter_gc_roots(self.find_step(row)) {
            if let Some(slot) = frame.spill_slot(value) {
                rows.push(build_row(value.into(), frame.slots[slot].word_index() as usize));
            }
        }
        // The checker rejects a bit without a live pointer, so a valid row needs no scan.
        if self.replay.recording.verdict.is_err() {
            for word in 0..self.decoder.layout.root_slot_count {
                if self.decoder.is_root(row, word)
                    && self.find_value(GcMapBit { row, word }).is_none()
                {
                    rows.push(build_row("none".into(), word));
                }
            }
        }
        rows
    }

    pub fn describe_byte(&self, byte: usize) -> RichText {
        let (section, layout) = (self.find_section_at(byte), self.decoder.layout);
        let index = (byte - self.get_section_range(section).start) / 4;
        match section {
            GcMapSection::Padding => {
                let code_size =
                    format_count(self.replay.compiled().allocation.gc_maps.code_size, "byte");
                rich_text![
                    "Padding, so that ",
                    code_size,
                    " of code and the maps together end on a 16-byte boundary."
                ]
            }
            GcMapSection::Bitmap => {
                let bits = format_count(layout.root_slot_count, "bit");
                rich_text![
                    "The bitmap has ",
                    bits,
                    " for each safepoint, packed from the least significant bit up."
                ]
            }
            GcMapSection::Bases => {
                let bit = GcMapBit {
                    row: index / layout.derived_slot_count,
                    word: index % layout.derived_slot_count,
                };
                let prefix = rich_text![
                    "At ",
                    self.find_safepoint(bit.row),
                    ", word ",
                    bit.word as u32,
                    " of the frame"
                ];
                match self.decoder.base(bit.row, bit.word) {
                    Some(base) => rich_text![
                        prefix,
                        " (",
                        self.find_slot(bit),
                        ") holds ",
                        self.describe_content(bit),
                        ", which is in word ",
                        base,
                        "."
                    ],
                    None => {
                        rich_text![
                            prefix,
                            " holds no derived pointer, which is written as ffffffff."
                        ]
                    }
                }
            }
            GcMapSection::Addresses => {
                let (address, safepoint) =
                    (self.decoder.return_address(index), self.find_safepoint(index));
                rich_text![
                    "Return address ",
                    address,
                    ": the collector finds the map for ",
                    safepoint,
                    " by it."
                ]
            }
            GcMapSection::Counts => match index {
                _ if layout.site_count == 0 => "N = 0: no safepoint has a map.".into(),
                0 => format!("R = {}: the bits in each row of the bitmap.", layout.root_slot_count)
                    .into(),
                1 => format!(
                    "D = {}: the entries in each row of the base table.",
                    layout.derived_slot_count
                )
                .into(),
                _ => format!(
                    "N = {}: the safepoints that have a map. Reading starts here.",
                    layout.site_count
                )
                .into(),
            },
        }
    }
}
