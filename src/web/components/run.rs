//! The cards of the Run mode: status, output, arguments and fault injection.

use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::gc_map_bytes::render_bit_row;
use super::listing;
use super::step_context::StepContext;
use super::view_pane::RunProps;
use super::virtual_list::VirtualList;
use super::widgets::{format_height_style, get_input_value, render_card, render_inline_code};
use crate::allocation::Location;
use crate::allocation::listing::Line;
use crate::app::service::InjectedFault;
use crate::app::state::Action;
use crate::app::state::run::{Argument, RunAction, RunState};
use crate::ir::Inst;
use crate::replay::GcMapBit;
use crate::replay::rich_text::TextSpan;
use crate::run::Status;
use crate::support::text_format::{capitalize, format_count};
use crate::target::Register;
use crate::web::browser::Dispatch;

const BIT_HEIGHT: f64 = 24.0;
const MAX_VISIBLE_BITS: usize = 6;

#[component]
pub fn RunCards(RunProps { context, run }: &RunProps) -> Html {
    let output = run.report().map_or("", |report| &report.output);
    html! {
        <>
            { render_status_card(run) }
            if !output.is_empty() {
                { render_card("Output", "output", html! {
                    <div tabindex="0"><pre data-testid="output">{ output }</pre></div>
                }) }
            }
            { render_arguments_card(&context.dispatch, run) }
            { render_fault_injection_card(context, run) }
        </>
    }
}

fn render_status_card(run: &RunState) -> Html {
    let mut counter_text = "Run".to_owned();
    let ((title, body), is_error) = match &run.result {
        Some(Err(error)) => {
            let body = format!("{}. {}.", capitalize(&error.message), capitalize(&error.help));
            (("The run cannot start".to_owned(), body), true)
        }
        Some(Ok(report)) => {
            counter_text = format!("{} run", format_count(report.steps, "instruction"));
            (report.explain(run.stage), matches!(report.status, Status::Trapped(_)))
        }
        None => (("Starting…".to_owned(), String::new()), false),
    };
    let content = html! {
        <div data-testid="explanation" aria-live="polite"><h3>{ title }</h3><p>{ render_inline_code(&body) }</p></div>
    };
    let class = if is_error { "step is-bad" } else { "step" };
    render_card(html! { <span data-testid="step">{ counter_text }</span> }, class, content)
}

fn render_arguments_card(dispatch: &Dispatch, run: &RunState) -> Html {
    let render_argument = |(index, Argument { parameter, text }): (usize, &Argument)| {
        let oninput = dispatch.map(move |event: InputEvent| RunAction::SetArgument {
            index,
            text: get_input_value(event),
        });
        html! { <label><code>{ parameter }</code><input value={text.clone()} spellcheck="false" {oninput} /></label> }
    };
    let onchange = dispatch.bind(RunAction::SetGcStress(!run.gc_stress));
    let content = html! {
        <>
            <div class="fields">{ for run.arguments.iter().enumerate().map(render_argument) }</div>
            <label><input type="checkbox" checked={run.gc_stress} {onchange} />{ "Collect at every safepoint" }</label>
        </>
    };
    render_card("Arguments", "arguments", content)
}

fn render_fault_injection_card(context: &StepContext, run: &RunState) -> Html {
    let mut selectors = Vec::new();
    if let Some(inst) = find_highlighted_inst(context, run) {
        let instruction = context.model.replay.function().inst(inst);
        for operand in instruction.use_indexes() {
            selectors.extend(render_register_selector(context, "read ", operand));
        }
        for operand in instruction.def_indexes() {
            selectors.extend(render_register_selector(context, "write ", operand));
        }
    }
    let content = html! {
        <>
            { render_bit_list(context) }
            if selectors.is_empty() {
                <p class="quiet">{ "Step to an instruction to change one of its registers." }</p>
            } else {
                <p>{ "Change a register of the marked instruction:" }</p>
                <div class="fields">{ for selectors }</div>
            }
        </>
    };
    render_card("Break it", "damage", content)
}

/// `None` if the GC maps have no bits.
fn render_bit_list(context: &StepContext) -> Option<Html> {
    let layout = context.model.replay.inspect_gc_maps()?.decoder.layout;
    let count = layout.site_count * layout.root_slot_count;
    let row_context = context.clone();
    let row = Callback::from(move |index: usize| {
        let bit =
            GcMapBit { row: index / layout.root_slot_count, word: index % layout.root_slot_count };
        match row_context.model.replay.inspect_gc_maps() {
            Some(inspector) => render_bit_row(&row_context, &inspector, bit),
            None => html! {},
        }
    });
    (count > 0).then(|| html! {
        <>
            <p>{ "Flip a bit of a GC map:" }</p>
            <div style={format_height_style(count.min(MAX_VISIBLE_BITS), BIT_HEIGHT)}>
                <VirtualList label="Bits of the GC maps" {count} {row} row_height={BIT_HEIGHT} />
            </div>
        </>
    })
}

/// `None` in a callee, and at a line that the allocator inserted.
fn find_highlighted_inst(context: &StepContext, run: &RunState) -> Option<Inst> {
    let report = run.report().filter(|report| report.callee_code.is_empty())?;
    let rows = listing::get_rows(context);
    let index =
        rows.binary_search_by_key(&report.get_highlighted_line_index(), |row| row.index).ok()?;
    if let Line::Inst(inst) = rows[index].line { Some(inst) } else { None }
}

/// `None` unless the operand is in a register.
fn render_register_selector(
    context: &StepContext,
    access_label: &str,
    operand: usize,
) -> Option<Html> {
    let compiled = context.model.replay.compiled();
    let Some(Location::Register(current_register)) = compiled.allocation.operands[operand] else {
        return None;
    };
    let registers: Vec<Register> = compiled.machine.bank(current_register.bank()).iter().collect();
    let render_option = |&register: &Register| {
        html! { <option selected={register == current_register}>{ compiled.machine.register_name(register) }</option> }
    };
    let options: Html = registers.iter().map(render_option).collect();
    let onchange = context.dispatch.map(move |event: Event| {
        let index = event.target_unchecked_into::<HtmlSelectElement>().selected_index();
        let register = registers[index as usize];
        Action::ToggleFault(InjectedFault::SetRegister { operand, register })
    });
    let value = context.render_span(&TextSpan::Value(compiled.function.operands()[operand].value));
    Some(html! {
        <label key={format!("{operand} {current_register:?}")}>
            <span>{ access_label }{ value }</span><select {onchange}>{ options }</select>
        </label>
    })
}
