//! Explains the last step: what was spilled and why, where the rest lives, and what it costs.

use std::collections::BTreeMap;

use crate::explain::rich_text::{RichText, TextList, rich_text};
use crate::explain::{Claim, CountKind, Explanation, Row, ValueFact, describe_instruction};
use crate::ir::Value;
use crate::replay::causes::count_preserved_registers;
use crate::replay::{MaxLivePoint, Replay};
use crate::target::RegisterSet;

/// A title names at most this many spilled values.
const MAX_TITLE_VALUES: usize = 4;
/// The registers of more values than this are not listed.
const MAX_LISTED_VALUES: usize = 24;

/// Takes time linear in the size of the function.
pub fn explain_result(replay: &Replay, row_limit: usize) -> Explanation {
    let ranking = replay.causes().query(replay).rank_spills(row_limit);
    let frame = &replay.compiled().allocation.frame;
    let format_spilled_value =
        |value| frame.spill_slot(value).map(|slot| ValueFact::HasSlot(slot).attach_to(value));
    let spilled_names =
        TextList::new(ranking.spills.iter().map(|spill| format_spilled_value(spill.value)));
    let count_claim = Claim::Count(ranking.spilled_count as u64, CountKind::SpilledValues);
    let title = match ranking.spilled_count {
        0 => "Nothing is spilled".into(),
        1..=MAX_TITLE_VALUES => {
            rich_text![&spilled_names, spilled_names.pluralize(" is spilled", " are spilled")]
        }
        count => format!("{count} values are spilled").into(),
    };
    let is_program = replay.function().source_kind.is_program();
    let mut body = RichText::default();
    let mut notes = Vec::from_iter(describe_registers(replay, ranking.spilled_count > 0));
    if is_program {
        let peaks = Vec::from_iter(replay.iter_pressure_peaks());
        for &peak in &peaks {
            describe_pressure(replay, peak, peaks.len() > 1, &mut body);
        }
        notes.extend(describe_first_root(replay));
    }
    if body.spans.is_empty() {
        body = notes.pop().unwrap_or_else(|| "No value has a register.".into());
    }

    let rows = ranking.spills.iter().map(|spill| {
        let cost = format!("cost {}", spill.cost);
        if !is_program {
            return Row::new([spill.value.into(), cost.into()]);
        }
        let separator = (!spill.access_summary.spans.is_empty()).then_some(" · ");
        let summary = rich_text![spill.access_summary.clone(), separator, cost];
        Row::new([spill.value.into(), frame.spill_slot(spill.value).into(), summary])
    });
    let explanation = Explanation::new(rich_text![title, count_claim], body, 0..0);
    Explanation { notes, ..explanation }.with_truncated_table(
        &[],
        rows,
        ranking.spilled_count,
        row_limit,
    )
}

/// States the most values that are live at once, and the call that leaves the fewest registers.
fn describe_pressure(
    replay: &Replay,
    peak: MaxLivePoint,
    includes_bank_name: bool,
    body: &mut RichText,
) {
    let (function, machine, bank) = (replay.function(), &replay.compiled().machine, peak.bank);
    let noun = if includes_bank_name {
        format!("{} value", machine.bank_name(bank))
    } else {
        "value".into()
    };
    let format_live_count = |count_kind: CountKind, count: usize| {
        rich_text![
            count_kind.format(count, &noun),
            if count == 1 { " is live" } else { " are live" }
        ]
    };
    let register_count = machine.bank(bank).len();
    let registers = CountKind::Registers(bank).format(register_count, "register");
    let live_count_text =
        format_live_count(CountKind::LiveAt(Some(bank), peak.point), peak.count as usize);
    let is_after_line = !peak.point.is_use_point() && function.find_label_at(peak.point).is_none();
    let call = replay.pressure().find_max_excess_call(bank, &[replay.get_function_range()]);
    match (peak.count as usize).saturating_sub(register_count) {
        // The call is then the whole cause.
        0 if call.is_some() => {}
        0 => body.push_sentence(rich_text![
            "At most ",
            live_count_text,
            " at once, for ",
            registers,
            "."
        ]),
        excess => body.push_sentence(rich_text![
            if is_after_line { "After " } else { "At " },
            peak.point,
            ", ",
            live_count_text,
            " for ",
            registers,
            format!(", so at least {excess} must be in memory.")
        ]),
    }
    let Some(call) = call else { return };
    let live_count = replay.pressure().count_live_across(replay, bank, call);
    let preserved_count_kind = CountKind::PreservedRegisters(Some(bank), call);
    body.push_sentence(rich_text![
        format_live_count(CountKind::LiveAcross(Some(bank), call), live_count),
        " across ",
        describe_instruction(function, call),
        ", which preserves ",
        match count_preserved_registers(replay, bank, call) {
            0 => rich_text!["no register", Claim::Count(0, preserved_count_kind)],
            count => preserved_count_kind.format(count, "register"),
        },
        "."
    ]);
}

/// Says what the first bit of the GC maps is for.
fn describe_first_root(replay: &Replay) -> Option<RichText> {
    let (function, frame) = (replay.function(), &replay.compiled().allocation.frame);
    let (safepoint, root) = function.safepoints().iter().find_map(|&safepoint| {
        let (_, mut pointers) = replay.find_gc_map(safepoint)?;
        Some((safepoint, pointers.find(|&value| function.base(value).is_none())?))
    })?;
    Some(rich_text![
        "The garbage collector may run at ",
        safepoint,
        " and move the object that ",
        ValueFact::InGcMap { safepoint, is_derived: false }.attach_to(root),
        " points to, so the GC map needs a 1 for ",
        frame.spill_slot(root)?,
        "."
    ])
}

/// Says where the values that were not spilled are.
fn describe_registers(replay: &Replay, has_spills: bool) -> Option<RichText> {
    let (function, allocation) = (replay.function(), &replay.compiled().allocation);
    let is_in_registers = |&value: &Value| {
        allocation.frame.spill_slot(value).is_none()
            && !allocation.segments[value].is_empty()
            && function.precolor(value).is_none()
    };
    let values = Vec::from_iter(function.values().filter(is_in_registers));
    if values.len() > MAX_LISTED_VALUES {
        let other = if has_spills { "The other" } else { "All" };
        return Some(format!("{other} {} values stay in registers.", values.len()).into());
    }
    let mut groups = BTreeMap::<Vec<_>, Vec<_>>::new();
    for value in values {
        let registers: RegisterSet =
            allocation.segments[value].iter().map(|segment| segment.register).collect();
        let first = allocation.segments[value][0];
        let name = ValueFact::InRegister(first.register, first.range.first).attach_to(value);
        groups.entry(registers.iter().collect()).or_default().push(name);
    }
    let mut text = RichText::from(if has_spills { "Not spilled: " } else { "Registers: " });
    for (index, (registers, values)) in groups.iter().enumerate() {
        let values = TextList::new(values.iter().cloned());
        text.push(rich_text![&values, " in ", &TextList::new(registers.iter().copied())]);
        text.push(if index + 1 < groups.len() { "; " } else { "." });
    }
    (!groups.is_empty()).then_some(text)
}
