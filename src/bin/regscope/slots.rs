//! `regscope slots`.

use std::borrow::Cow;
use std::io::{self, Write};

use regscope::allocation::{Frame, SlotData, SlotKind};
use regscope::analysis::{self, Numbering};
use regscope::ir::{Function, SlotPool};
use regscope::regalloc::rewrite::slots::{self, SlotSpan};
use regscope::trace::Untraced;
use serde::Serialize;
use serde_json::{Value as Json, json};

pub struct Report<'a> {
    function: Cow<'a, Function>,
    spans: Vec<SlotSpan>,
    frame: Frame,
}

impl<'a> Report<'a> {
    pub fn new(source: &'a Function) -> Self {
        let (function, analysis) =
            analysis::analyze(source, Numbering::DefsAfterUses, &mut Untraced);
        let spans = slots::compute_spans(
            &function,
            &analysis.intervals,
            &Vec::from_iter(function.values()),
        );
        let frame = slots::pack_slots(&function, &spans, &mut Untraced);
        Self { function, spans, frame }
    }

    fn iter_rows(&self) -> impl Iterator<Item = (&str, SlotSpan, SlotData)> {
        self.spans.iter().filter_map(|&span| {
            let slot = self.frame.slots[self.frame.spill_slot(span.value)?];
            Some((self.function.value_name(span.value), span, slot))
        })
    }

    fn count_slots_by_pool(&self) -> [(&'static str, u32); 3] {
        SlotPool::ALL.map(|pool| (pool.name(), self.frame.slot_count(SlotKind::SlotPool(pool))))
    }
}

impl crate::output::Report for Report<'_> {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let [pointer, scalar, wide] =
            self.count_slots_by_pool().map(|(pool, count)| format!("{count} {pool}"));
        let (name, bytes, saved_bytes) =
            (&self.function.name, self.frame.bytes(), self.frame.slot_sharing_savings());
        writeln!(
            out,
            "{name}: {pointer}, {scalar} and {wide} slots in {bytes} bytes; sharing saved {saved_bytes}"
        )?;
        let width =
            self.iter_rows().map(|(name, ..)| name.chars().count()).fold(9, usize::max).min(40);
        writeln!(
            out,
            "  {:width$}  {:>6}  {:>6}  {:7}  {:>6}",
            "temporary", "start", "end", "slot", "offset"
        )?;
        for (name, SlotSpan { start, end, .. }, slot) in self.iter_rows() {
            writeln!(
                out,
                "  {name:width$}  {start:>6}  {end:>6}  {:7}  {:>6}",
                slot.name(),
                slot.offset
            )?;
        }
        Ok(())
    }

    fn to_json(&self) -> impl Serialize {
        let temps = self.iter_rows().map(|(name, SlotSpan { value, start, end }, slot)| {
            let pool = self.function.value_type(value).pool();
            (name, json!({ "start": start, "end": end, "pool": pool, "slot": slot.number }))
        });
        json!({
            "name": self.function.name,
            "temps": Json::from_iter(temps),
            "counts": Json::from_iter(self.count_slots_by_pool()),
        })
    }
}
