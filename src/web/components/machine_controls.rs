//! The controls for the target machine and its register count.

use yew::prelude::*;

use super::widgets::{render_menu, render_menu_item};
use crate::app::state::function_model::FunctionModel;
use crate::app::state::ui::{Menu, UiAction};
use crate::app::state::{Action, CowRc};
use crate::pipeline::Settings;
use crate::support::text_format::format_count;
use crate::target::{Bank, MAX_REGISTERS_PER_BANK, Machine, Target};
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub is_open: bool,
    pub settings: Settings,
    /// Its function may declare a machine, which overrides the target in `settings`.
    pub model: Option<CowRc<FunctionModel>>,
    pub dispatch: Dispatch,
}

#[component]
pub fn MachineControls(props: &Props) -> Html {
    let target = props.settings.target;
    let declared_machine =
        props.model.as_ref().and_then(|model| model.replay.function().machine.as_deref());
    let label = declared_machine.map_or(target.name(), Machine::name);
    let content = props.is_open.then(|| render_content(props, declared_machine));
    html! {
        <>
            { render_menu(&props.dispatch, Menu::Machine, label, content) }
            { render_register_stepper(props, declared_machine.or(target.builtin_machine())) }
        </>
    }
}

fn render_content(
    Props { settings, dispatch, .. }: &Props,
    declared_machine: Option<&Machine>,
) -> Html {
    let render_target = |target: Target| {
        let action = Action::Configure(Settings { target, limit: None, ..*settings });
        let is_current = target == settings.target;
        render_menu_item(dispatch, target.name(), target.summary(), is_current, action)
    };
    let summary = "The text itself selects this machine";
    html! {
        <div class="menu-columns">
            <div>
                <h2>{ "Machine" }</h2>
                if let Some(machine) = declared_machine {
                    { render_menu_item(dispatch, machine.name(), summary, true, UiAction::Dismiss.into()) }
                } else {
                    { for Target::ALL.map(render_target) }
                }
            </div>
        </div>
    }
}

/// `machine` is `None` for the teaching machine. Other machines can only have their register
/// count reduced.
fn render_register_stepper(props: &Props, machine: Option<&Machine>) -> Html {
    let settings = props.settings;
    let (count, max_count) = match machine {
        Some(machine) => {
            let max_count = machine.bank(Bank::INTEGER).len() as u8;
            (settings.limit.unwrap_or(max_count).min(max_count), max_count)
        }
        None => (settings.registers, MAX_REGISTERS_PER_BANK),
    };
    let bind_count_delta = |delta: i8| {
        let count = count.saturating_add_signed(delta).clamp(1, max_count);
        props.dispatch.bind(Action::Configure(match machine {
            Some(_) => Settings { limit: (count < max_count).then_some(count), ..settings },
            None => Settings { registers: count, ..settings },
        }))
    };
    html! {
        <div class="stepper" role="group" aria-label="Registers in each class">
            <button aria-label="Fewer registers" onclick={bind_count_delta(-1)}>{ "−" }</button>
            <span data-testid="registers">{ format_count(count, "register") }</span>
            <button aria-label="More registers" onclick={bind_count_delta(1)}>{ "+" }</button>
        </div>
    }
}
