//! A small pseudorandom generator whose sequence is stable across versions and platforms.

/// The SplitMix64 generator of Steele, Lea and Flood.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let hash = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        hash ^ hash >> 31
    }

    /// Returns a number in `0..bound`, or 0 if `bound` is 0.
    pub fn next_below(&mut self, bound: u32) -> u32 {
        (((self.next_u64() >> 32) * u64::from(bound)) >> 32) as u32
    }

    pub fn next_index(&mut self, length: usize) -> usize {
        self.next_below(length as u32) as usize
    }

    pub fn sample_one_in(&mut self, denominator: u32) -> bool {
        self.next_below(denominator) == 0
    }

    /// `items` must not be empty.
    pub fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.next_index(items.len())]
    }
}
