//! Splits intervals, and trims each fragment to the range in which it needs a register.

use super::events::SplitReason;
use super::interval::Interval;
use super::split_positions::SplitPositions;
use crate::analysis::Use;
use crate::ir::{Point, Range, Value};
use crate::regalloc::{Switch, Switches};

pub struct Splitter<'a> {
    pub switches: Switches,
    /// `None` for intervals that belong to no function.
    pub split_positions: Option<SplitPositions<'a>>,
    /// The value and size of each planned store or reload, in order. `None` if slots are shared.
    pub slot_requests: Option<Vec<(Value, u8)>>,
}

/// The fragments of a split interval that still need a register.
pub struct SplitResult<'a> {
    pub head: Option<Interval<'a>>,
    pub tail: Option<(Interval<'a>, SplitReason)>,
}

/// The size in bytes of a value after `use_position`.
pub fn get_size_after_use(use_position: &Use) -> u8 {
    if use_position.bytes_written > 0 {
        use_position.bytes_written
    } else {
        use_position.bytes_read
    }
}

impl<'a> Splitter<'a> {
    pub fn is_label(&self, point: Point) -> bool {
        self.split_positions.as_ref().is_some_and(|split_positions| split_positions.is_label(point))
    }

    fn request_slot(&mut self, value: Value, bytes: u8) {
        self.slot_requests.iter_mut().for_each(|requests| requests.push((value, bytes)));
    }

    fn get_enabled_split_positions(&self) -> Option<&SplitPositions<'a>> {
        self.split_positions.as_ref().filter(|_| self.switches.has(Switch::SplitPlacement))
    }

    /// Spills `interval` at `point`. A use exactly at `point` belongs to neither fragment and
    /// accesses the slot.
    pub fn spill_at(&mut self, interval: Interval<'a>, point: Point) -> SplitResult<'a> {
        let mut split =
            self.spill_between(interval.clip_before(point), point, interval.clip_after(point));
        // Trimming can add a point. If that is this label, the register's next interval needs it.
        if self.is_label(point) {
            split.head = split.head.and_then(|head| head.clip_before(point));
        }
        split
    }

    /// Spills a value between the fragments `head` and `tail`, at least at `point`.
    #[inline]
    pub fn spill_between(
        &mut self,
        head: Option<Interval<'a>>,
        point: Point,
        tail: Option<Interval<'a>>,
    ) -> SplitResult<'a> {
        let head = head.and_then(|head| self.trim_end(head));
        let previous_extent = head.map(|head| head.ranges.bounds);
        SplitResult {
            head,
            tail: tail.and_then(|tail| self.trim_start(tail, point, previous_extent)),
        }
    }

    /// Returns `None` if `fragment` has no uses.
    pub fn trim_end(&mut self, fragment: Interval<'a>) -> Option<Interval<'a>> {
        let last_use = fragment.uses.last()?;
        self.request_slot(fragment.value, get_size_after_use(last_use));
        // Factor extends the fragment one point past its last use, unless that point may belong to
        // a result or a callee. The last use of a late operand is already at that point.
        let ends_at_use = self.switches.has(Switch::ReuseDyingInputs)
            || self.split_positions.is_some() && !last_use.point.is_use_point()
            || self.switches.has(Switch::RegisterArguments) && last_use.bytes_written == 0;
        let ranges = match self.get_enabled_split_positions() {
            Some(split_positions) => fragment
                .ranges
                .clip_through(split_positions.find_spill_point(&fragment, last_use.point)),
            None if ends_at_use => fragment.ranges.with_end(last_use.point),
            None => fragment.ranges.with_end(last_use.point.next()),
        };
        Some(Interval { ranges: ranges?, ..fragment })
    }

    /// Finds the first use for which `fragment` would be reloaded.
    pub fn find_first_use(&self, fragment: &Interval<'a>) -> Option<&'a Use> {
        let is_lazy_reload = self.switches.has(Switch::LazyReload);
        fragment.uses.iter().find(|use_position| use_position.needs_register() || !is_lazy_reload)
    }

    /// Moves the start of `fragment` to a reload point after `position`. The value was last in a
    /// register during `previous_extent`.
    pub fn trim_start(
        &mut self,
        fragment: Interval<'a>,
        position: Point,
        previous_extent: Option<Range>,
    ) -> Option<(Interval<'a>, SplitReason)> {
        let first_use = self.find_first_use(&fragment)?;
        let mut reload = None;
        if first_use.bytes_read > 0 {
            self.request_slot(fragment.value, first_use.bytes_read);
            reload = self.get_enabled_split_positions().and_then(|split_positions| {
                let live_range_start = fragment.ranges.skip_to(first_use.point)?.bounds.first;
                split_positions.find_reload_point(
                    position,
                    Range::new(live_range_start, first_use.point),
                    previous_extent,
                )
            });
        }
        let (point, reason) = reload.unwrap_or((first_use.point, SplitReason::AtUse));
        Some((fragment.with_start(point)?, reason))
    }
}
