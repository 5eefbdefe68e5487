//! A contiguous memory region that tracks which words hold managed pointers.

use std::ops::Range;

const WORD_BYTES: usize = super::memory::WORD_BYTES as usize;

/// It starts on a word boundary. Callers pass only addresses that lie within it.
#[derive(Clone, Default)]
pub struct MemorySegment {
    start: u64,
    bytes: Vec<u8>,
    /// Whether each word holds a pointer, up to the last word that has ever held one.
    pointer_marks: Vec<bool>,
}

impl MemorySegment {
    pub fn new(start: u64, bytes: Vec<u8>) -> Self {
        Self { start, bytes, pointer_marks: Vec::new() }
    }

    pub fn start(&self) -> u64 {
        self.start
    }

    pub fn len(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn end(&self) -> u64 {
        self.start + self.len()
    }

    /// Grows with zeros, or shrinks.
    pub fn set_end(&mut self, end: u64) {
        self.bytes.resize((end - self.start) as usize, 0);
        self.pointer_marks.truncate(self.bytes.len() / WORD_BYTES);
    }

    #[inline]
    fn get_offset_range(&self, address: u64, bytes: u64) -> Range<usize> {
        let offset = (address - self.start) as usize;
        offset..offset + bytes as usize
    }

    #[inline]
    pub fn read(&self, address: u64, bytes: u64) -> &[u8] {
        &self.bytes[self.get_offset_range(address, bytes)]
    }

    /// Returns the bytes for writing, and clears the pointer marks of the words that they overlap.
    #[inline]
    pub fn write(&mut self, address: u64, bytes: u64) -> &mut [u8] {
        let offsets = self.get_offset_range(address, bytes);
        if offsets.start / WORD_BYTES < self.pointer_marks.len() && bytes > 0 {
            let end = offsets.end.div_ceil(WORD_BYTES).min(self.pointer_marks.len());
            self.pointer_marks[offsets.start / WORD_BYTES..end].fill(false);
        }
        &mut self.bytes[offsets]
    }

    pub fn read_word(&self, address: u64) -> u64 {
        let bytes = self.read(address, WORD_BYTES as u64);
        u64::from_le_bytes(std::array::from_fn(|index| bytes[index]))
    }

    /// `address` is on a word boundary.
    pub fn set_pointer(&mut self, address: u64, pointer: u64) {
        let offsets = self.get_offset_range(address, WORD_BYTES as u64);
        let word = offsets.start / WORD_BYTES;
        if self.pointer_marks.len() <= word {
            self.pointer_marks.resize(word + 1, false);
        }
        self.pointer_marks[word] = true;
        self.bytes[offsets].copy_from_slice(&pointer.to_le_bytes());
    }

    pub fn is_pointer(&self, address: u64) -> bool {
        self.pointer_marks.get(self.get_offset_range(address, 0).start / WORD_BYTES) == Some(&true)
    }

    /// The addresses of the pointers that lie wholly within these bytes.
    pub fn find_pointers(&self, address: u64, bytes: u64) -> impl Iterator<Item = u64> {
        let offsets = self.get_offset_range(address, bytes);
        let words = offsets.start.div_ceil(WORD_BYTES)
            ..(offsets.end / WORD_BYTES).min(self.pointer_marks.len());
        words
            .filter(|&word| self.pointer_marks[word])
            .map(|word| self.start + (word * WORD_BYTES) as u64)
    }

    /// The number of bytes that [`Self::update_pointers`] scans.
    pub fn pointer_scan_bytes(&self) -> u64 {
        (self.pointer_marks.len() * WORD_BYTES) as u64
    }

    pub fn update_pointers(&mut self, mut update: impl FnMut(u64) -> u64) {
        for address in (self.start..self.start + self.pointer_scan_bytes()).step_by(WORD_BYTES) {
            if self.is_pointer(address) {
                self.set_pointer(address, update(self.read_word(address)));
            }
        }
    }
}
