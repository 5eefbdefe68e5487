//! GC maps and their bytes, in the format of the Factor compiler.
//!
//! The bytes end a code block and are read backwards from its end: padding, the root bitmap, the
//! base table, the return addresses, and then the three counts R, D and N as little-endian words.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The base-table entry of a slot that is not derived.
pub const NO_BASE: u32 = u32::MAX;
const BLOCK_ALIGNMENT: usize = 16;

/// What the collector must know at one safepoint. Slots are word indexes into the frame.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GcSite {
    pub return_address: u32,
    /// In ascending order.
    pub roots: Vec<u32>,
    /// Pairs of a derived pointer's slot and its base's slot, in ascending order.
    pub derived: Vec<(u32, u32)>,
}

impl GcSite {
    pub fn is_empty(&self) -> bool {
        self.roots.is_empty() && self.derived.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GcMaps {
    /// The sites that are not empty, in the order of the code.
    pub sites: Vec<GcSite>,
    pub code_size: u32,
    /// Everything after the code, including padding. The checker and interpreter read only this.
    pub bytes: Vec<u8>,
}

impl GcMaps {
    pub fn to_hex(&self) -> String {
        let digits = self.bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
    }

    /// Leaves out the empty sites, and pads so that the code and its maps end on a 16-byte boundary.
    pub fn new(mut sites: Vec<GcSite>, code_size: u32) -> Self {
        sites.retain(|site| !site.is_empty());
        let mut bytes = encode_sites(&sites);
        let unpadded_bytes = code_size as usize + bytes.len();
        bytes.splice(
            ..0,
            std::iter::repeat_n(
                0,
                unpadded_bytes.next_multiple_of(BLOCK_ALIGNMENT) - unpadded_bytes,
            ),
        );
        Self { sites, code_size, bytes }
    }
}

/// The three counts, which determine the offset of every field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GcMapLayout {
    /// R: bits in each row of the bitmap.
    pub root_slot_count: usize,
    /// D: entries in each row of the base table.
    pub derived_slot_count: usize,
    /// N: rows.
    pub site_count: usize,
}

/// Where each field lies in the bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldRanges {
    pub padding: Range<usize>,
    pub bitmap: Range<usize>,
    pub bases: Range<usize>,
    pub addresses: Range<usize>,
    pub counts: Range<usize>,
}

impl GcMapLayout {
    pub fn from_sites(sites: &[GcSite]) -> Self {
        let get_row_width =
            |highest_slot: Option<u32>| highest_slot.map_or(0, |slot| slot as usize + 1);
        let roots = sites.iter().flat_map(|site| &site.roots).copied();
        let derived = sites.iter().flat_map(|site| &site.derived).map(|&(slot, _)| slot);
        Self {
            root_slot_count: get_row_width(roots.max()),
            derived_slot_count: get_row_width(derived.max()),
            site_count: sites.len(),
        }
    }

    /// The sizes of the fields after the padding, unless they overflow.
    fn compute_field_sizes(self) -> Option<[usize; 4]> {
        let column_bytes = self.site_count.checked_mul(4)?;
        let bitmap = self.site_count.checked_mul(self.root_slot_count)?.div_ceil(8);
        let counts = if self.site_count == 0 { 4 } else { 12 };
        Some([bitmap, column_bytes.checked_mul(self.derived_slot_count)?, column_bytes, counts])
    }

    /// The bytes after the padding, unless that overflows.
    pub fn compute_byte_length(self) -> Option<usize> {
        self.compute_field_sizes()?.into_iter().try_fold(0, usize::checked_add)
    }

    /// The fields of maps that end at byte `end`, if they fit.
    pub fn compute_field_ranges(self, end: usize) -> Option<FieldRanges> {
        let padding = 0..end.checked_sub(self.compute_byte_length()?)?;
        let mut start = padding.end;
        let [bitmap, bases, addresses, counts] = self.compute_field_sizes()?.map(|size| {
            start += size;
            start - size..start
        });
        Some(FieldRanges { padding, bitmap, bases, addresses, counts })
    }

    /// The bitmap's byte, and the bit within it, for a slot in a row. Rows are not byte-aligned.
    pub fn compute_bit_position(self, row: usize, slot: usize) -> (usize, u8) {
        let index = row * self.root_slot_count + slot;
        (index / 8, (index % 8) as u8)
    }
}

/// The bytes for exactly these sites, without padding.
pub fn encode_sites(sites: &[GcSite]) -> Vec<u8> {
    let layout = GcMapLayout::from_sites(sites);
    let length = layout.compute_byte_length().expect("GC map size fits in usize");
    let fields =
        layout.compute_field_ranges(length).expect("`length` is the sum of the field sizes");
    let mut bytes = Vec::with_capacity(length + BLOCK_ALIGNMENT);
    bytes.resize(length, 0);
    if sites.is_empty() {
        return bytes;
    }
    bytes[fields.bases.clone()].as_chunks_mut().0.fill(NO_BASE.to_le_bytes());
    let write_word = |bytes: &mut [u8], index: usize, word: u32| {
        bytes.as_chunks_mut().0[index] = word.to_le_bytes();
    };
    for (row, site) in sites.iter().enumerate() {
        for &root in &site.roots {
            let (byte, bit) = layout.compute_bit_position(row, root as usize);
            bytes[byte] |= 1 << bit;
        }
        for &(slot, base) in &site.derived {
            write_word(
                &mut bytes[fields.bases.clone()],
                row * layout.derived_slot_count + slot as usize,
                base,
            );
        }
        write_word(&mut bytes[fields.addresses.clone()], row, site.return_address);
    }
    for (index, count) in [layout.root_slot_count, layout.derived_slot_count, layout.site_count]
        .into_iter()
        .enumerate()
    {
        write_word(&mut bytes[fields.counts.clone()], index, count as u32);
    }
    bytes
}

/// The trailing counts describe more bytes than the input has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TruncatedError;

impl fmt::Display for TruncatedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the GC maps are shorter than the counts at their end say")
    }
}

impl std::error::Error for TruncatedError {}

/// Reads sites straight from the bytes, as a collector would.
pub struct Decoder<'a> {
    bytes: &'a [u8],
    pub layout: GcMapLayout,
    pub fields: FieldRanges,
}

impl<'a> Decoder<'a> {
    /// `bytes` must end where the maps end. It may begin with padding or code.
    pub fn new(bytes: &'a [u8]) -> Result<Self, TruncatedError> {
        let read_word_from_end = |word_count: usize| {
            let start = bytes.len().checked_sub(4 * word_count).ok_or(TruncatedError)?;
            Ok(read_word(bytes, start) as usize)
        };
        let layout = match read_word_from_end(1)? {
            0 => GcMapLayout::from_sites(&[]),
            site_count => GcMapLayout {
                root_slot_count: read_word_from_end(3)?,
                derived_slot_count: read_word_from_end(2)?,
                site_count,
            },
        };
        Ok(Self {
            bytes,
            layout,
            fields: layout.compute_field_ranges(bytes.len()).ok_or(TruncatedError)?,
        })
    }

    pub fn return_address(&self, row: usize) -> u32 {
        read_word(self.bytes, self.fields.addresses.start + 4 * row)
    }

    pub fn is_root(&self, row: usize, slot: usize) -> bool {
        let (byte, bit) = self.layout.compute_bit_position(row, slot);
        slot < self.layout.root_slot_count
            && self.bytes[self.fields.bitmap.start + byte] & 1 << bit != 0
    }

    pub fn base(&self, row: usize, slot: usize) -> Option<u32> {
        let entry = self.fields.bases.start + 4 * (row * self.layout.derived_slot_count + slot);
        let base = (slot < self.layout.derived_slot_count).then(|| read_word(self.bytes, entry));
        base.filter(|&base| base != NO_BASE)
    }

    pub fn decode_site(&self, row: usize) -> GcSite {
        let roots = (0..self.layout.root_slot_count).filter(|&slot| self.is_root(row, slot));
        let start = self.fields.bases.start + 4 * row * self.layout.derived_slot_count;
        let bases = self.bytes[start..].as_chunks().0[..self.layout.derived_slot_count].iter();
        let derived = (0..)
            .zip(bases.map(|&word| u32::from_le_bytes(word)))
            .filter(|entry| entry.1 != NO_BASE);
        GcSite {
            return_address: self.return_address(row),
            roots: roots.map(|slot| slot as u32).collect(),
            derived: derived.collect(),
        }
    }

    pub fn sites(&self) -> impl Iterator<Item = GcSite> {
        (0..self.layout.site_count).map(|row| self.decode_site(row))
    }

    /// The site with exactly this return address. An unlisted address has no roots.
    pub fn find_site(&self, return_address: u32) -> Option<GcSite> {
        let row =
            (0..self.layout.site_count).find(|&row| self.return_address(row) == return_address)?;
        Some(self.decode_site(row))
    }
}

fn read_word(bytes: &[u8], start: usize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|index| bytes[start + index]))
}
