//! Live intervals: the live ranges and use positions of each value.

use serde::{Deserialize, Serialize};

use crate::ir::{Inst, OperandSite, Point, Range, Value};
use crate::support::lists::EntityLists;

/// The program point at which an instruction defines its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Numbering {
    /// One point after its uses, so a def can take the register of an operand that dies.
    DefsAfterUses,
    /// At the same point as its uses, so defs overlap uses.
    DefsAtUses,
}

/// A use position: the accesses to a value at one program point. Phis have no use positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    pub point: Point,
    /// The bytes read and written, or 0.
    pub bytes_read: u8,
    pub bytes_written: u8,
    /// The first use position, starting at this one, that requires a register. Cached because
    /// thousands of calls can lie between two such positions.
    pub next_register_use: Point,
}

impl Use {
    pub fn needs_register(&self) -> bool {
        self.next_register_use == self.point
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intervals {
    pub numbering: Numbering,
    /// Ascending and non-adjacent. A phi whose result is never read adds no range.
    pub ranges: EntityLists<Value, Range>,
    /// Ascending.
    pub uses: EntityLists<Value, Use>,
    /// The indexes of the operands with machine constraints, cached for several passes.
    pub constrained_operands: Vec<u32>,
}

impl Numbering {
    pub fn def_point(self, inst: Inst) -> Point {
        Point(Point::at(inst).0 + u32::from(self == Numbering::DefsAfterUses))
    }

    /// Where the operand at `site` is read or written, unless it is late.
    pub fn operand_point(self, site: OperandSite) -> Point {
        let is_after = site.is_def() & (self == Numbering::DefsAfterUses);
        Point(Point::at(site.inst()).0 + u32::from(is_after))
    }
}

impl Intervals {
    /// The range from the first to the last point at which `value` is live.
    pub fn extent(&self, value: Value) -> Option<Range> {
        let ranges = &self.ranges[value];
        Some(Range::new(ranges.first()?.first, ranges.last()?.last))
    }

    /// The ranges of `value` that overlap `query`, unclipped.
    pub fn find_overlapping_ranges(&self, value: Value, query: Range) -> &[Range] {
        let ranges = &self.ranges[value];
        &ranges[query.find_overlapping(ranges, |&range| range)]
    }

    pub fn find_range_at(&self, value: Value, point: Point) -> Option<Range> {
        let ranges = &self.ranges[value];
        let range = match ranges {
            [single] => single,
            _ => ranges.get(ranges.partition_point(|range| range.last < point))?,
        };
        range.contains(point).then_some(*range)
    }

    /// The uses of `value` at `point` and later.
    pub fn get_uses_from(&self, value: Value, point: Point) -> &[Use] {
        let uses = &self.uses[value];
        &uses[uses.partition_point(|use_position| use_position.point < point)..]
    }

    pub fn iter_uses_in(&self, value: Value, range: Range) -> impl Iterator<Item = Use> + Clone {
        let later_uses = self.get_uses_from(value, range.first).iter().copied();
        later_uses.take_while(move |use_position| use_position.point <= range.last)
    }

    /// Whether `value` is live both just before and at `point`, and not merely redefined there.
    pub fn is_live_into(&self, value: Value, point: Point) -> bool {
        let is_pure_def =
            |use_position: &Use| use_position.point == point && use_position.bytes_read == 0;
        let is_within = |range: Range| (range.first < point) & (point <= range.last);
        let ranges = &self.ranges[value];
        self.extent(value).is_some_and(is_within)
            && (ranges.len() == 1 || self.find_range_at(value, point).is_some_and(is_within))
            && !self.get_uses_from(value, point).first().is_some_and(is_pure_def)
    }
}
