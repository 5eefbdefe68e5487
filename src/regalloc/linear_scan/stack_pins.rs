//! Keeps a value that is pinned to the stack out of registers, except at uses that require one.

use super::actions::record_decision;
use super::events::{Reason, SplitReason};
use super::interval::Interval;
use super::scan::LinearScan;
use crate::ir::Point;
use crate::trace::EventSink;

impl<'a, S: EventSink> LinearScan<'a, S> {
    /// Returns the fragment that the first instruction of `current` needs in a register, if any,
    /// and requeues the remainder.
    #[cold]
    pub fn split_stack_pinned(&mut self, current: Interval<'a>) -> Option<Interval<'a>> {
        let (start, def_point) = (current.start(), Point::after(current.start().inst()));
        let needs_register = |point| current.find_next_register_use(point) == point;
        let extends_past_inst = needs_register(def_point)
            || current
                .find_use_at(start)
                .is_some_and(|use_position| use_position.bytes_written > 0);
        let last = if needs_register(start) && extends_past_inst { def_point } else { start };
        let next_use = current.find_next_register_use(last.next());
        self.requeue(current.with_start(next_use).map(|tail| (tail, SplitReason::AtUse)));
        if needs_register(start) {
            return current.clip_before(last.next());
        }
        self.sink.record(|trace| {
            record_decision(
                trace,
                Reason::SpilledUntilUse { fragment: current.fragment(), first_use: next_use },
            )
        });
        None
    }
}
