//! Explains what linear scan does at a call or a safepoint.

use super::{CLOBBER_LINES, collect_assigned, explain_requeued, list_victims};
use crate::explain::rich_text::{RichText, TextList, TextSpan, rich_text};
use crate::explain::{Claim, CountKind, Explanation, ValueFact, get_instruction_noun};
use crate::ir::{Inst, InstKind, Point, ValueType};
use crate::regalloc::linear_scan::actions::ACTIVE;
use crate::regalloc::linear_scan::events::DecisionEvent;
use crate::regalloc::{Step, Switch, decision_events};

pub fn explain_clobber_site(step: Step, inst: Inst) -> Explanation {
    let function = step.function();
    let is_call = function.inst(inst).kind.is_call();
    let (machine, switches) = (&step.compiled.machine, step.options.switches);
    let has_register_arguments = switches.has(Switch::RegisterArguments);
    let clobbers_all = Claim::Count(0, CountKind::PreservedRegisters(None, inst));
    let mut body: RichText = match function.inst(inst).kind {
        _ if is_call && !machine.callee_saved().is_empty() => match switches.has(Switch::CalleeSaved) {
            true => "A value may cross a call in a callee-saved register, unless it is 16 bytes wide or a managed pointer, which the collector finds only in a slot.".into(),
            false => "The callee-saved switch is off, so every value that is live across a call is spilled.".into(),
        },
        InstKind::Allocate => rich_text!["The instruction ", TextSpan::Code("new".to_owned()), " may run the garbage collector, and clobbers every register.", clobbers_all],
        InstKind::Call if has_register_arguments => rich_text!["A call clobbers every register.", clobbers_all],
        InstKind::Call => rich_text!["A call clobbers every register, and takes its operands from slots.", clobbers_all],
        _ => "The collector may move objects here, and it finds pointers only in slots.".into(),
    };
    let victims = Some(list_victims(step)).filter(|victims| victims.count > 0);
    match &victims {
        Some(victims) => body.push_sentence(rich_text![
            victims,
            victims.pluralize(" is", " are"),
            " still needed afterwards, and so spilled."
        ]),
        None if is_call => body.push_sentence("No active interval has to be spilled here."),
        None => body.push_sentence("No live pointer is in a register."),
    }
    let retained_values = collect_assigned(step, ACTIVE).into_iter().filter(|(fragment, _)| {
        fragment.range.last > Point::at(inst)
            && function.value_type(fragment.value) != ValueType::Pointer
    });
    if let Some(retained_values) = TextList::non_empty(
        retained_values.map(|(fragment, _)| ValueFact::IsPointer(false).attach_to(fragment.value)),
    )
    .filter(|_| !is_call)
    {
        body.push_sentence(rich_text![
            &retained_values,
            retained_values
                .pluralize(" is not a pointer, and stays.", " are not pointers, and stay.")
        ]);
    }
    body.push(explain_requeued(step));
    let inst_name = get_instruction_noun(function, inst);
    let title = match &victims {
        Some(victims) => rich_text!["Spill ", victims, " across ", inst_name],
        None => rich_text!["Pass ", inst_name, " on ", inst],
    };
    Explanation::new(title, body, CLOBBER_LINES)
}

pub fn explain_save_restore(step: Step, inst: Inst) -> Explanation {
    let saved_values =
        TextList::new(decision_events!(step, DecisionEvent::Saved { value, register } => {
            rich_text![ValueFact::LiveAcross(inst).attach_to(value), " in ", register]
        }));
    let body = rich_text![
        "Factor splits no interval at a safepoint. Whatever is in a register is stored before it and reloaded after it: ",
        &saved_values,
        "."
    ];
    Explanation::new(rich_text!["Save registers around ", inst], body, 0..0)
}
