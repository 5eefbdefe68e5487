//! The menu of the registered allocators and their options.

use yew::prelude::*;

use super::widgets::{get_input_value, render_menu, render_menu_item};
use crate::app::state::Action;
use crate::app::state::ui::Menu;
use crate::ir::SourceKind;
use crate::pipeline::{Algorithm, Settings};
use crate::regalloc::{ColoringOption, MachineKind, Switch};
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub is_open: bool,
    /// The algorithm must support `source_kind`.
    pub settings: Settings,
    pub source_kind: SourceKind,
    pub machine_kind: MachineKind,
    pub dispatch: Dispatch,
}

#[component]
pub fn AlgorithmMenu(props: &Props) -> Html {
    let Settings { algorithm, coloring_options, .. } = props.settings;
    let mut options = ColoringOption::ALL.to_vec();
    options.retain(|&option| algorithm.uses_option(option, props.source_kind));
    let switches = props.settings.resolve_switches(props.machine_kind);
    let is_customized = switches != algorithm.get_default_switches(props.machine_kind)
        || options.iter().any(|&option| !coloring_options.is_default(option));
    let label = format!("{}{}", algorithm.title(), if is_customized { "*" } else { "" });
    let content = props.is_open.then(|| render_content(props, &options));
    render_menu(&props.dispatch, Menu::Algorithm, &label, content)
}

fn render_content(props: &Props, options: &[ColoringOption]) -> Html {
    let Props { settings, source_kind, dispatch, .. } = props;
    let render_algorithm = |algorithm: Algorithm| {
        let action = Action::Configure(settings.with_algorithm(algorithm));
        let is_current = algorithm == settings.algorithm;
        render_menu_item(dispatch, algorithm.title(), algorithm.summary(), is_current, action)
    };
    let algorithms =
        Algorithm::ALL.into_iter().filter(|algorithm| algorithm.supports_source_kind(*source_kind));
    html! {
        <div class="menu-columns">
            <div><h2>{ "Algorithm" }</h2>{ for algorithms.map(render_algorithm) }</div>
            if !options.is_empty() {
                <div class="switches">
                    <h2>{ "Conventions" }</h2>
                    <div>{ for options.iter().map(|&option| render_option(dispatch, *settings, option)) }</div>
                </div>
            }
            if settings.algorithm.has_switches() {
                <div class="switches">
                    <h2>{ "Improvements on Factor" }</h2>
                    { for Switch::ALL.map(|switch| render_switch(props, switch)) }
                </div>
            }
        </div>
    }
}

fn render_switch(props: &Props, switch: Switch) -> Html {
    let &Props { settings, machine_kind, ref dispatch, .. } = props;
    let switches = settings.resolve_switches(machine_kind);
    let (is_enabled, defaults) =
        (switches.has(switch), settings.algorithm.get_default_switches(machine_kind));
    let switch_overrides = switches.with(switch, !is_enabled).compute_overrides(defaults);
    let toggled_settings = Settings { switch_overrides, ..settings };
    html! {
        <label class="switch">
            <input type="checkbox" checked={is_enabled} onchange={dispatch.bind(Action::Configure(toggled_settings))} />
            <b>{ switch.name() }</b>
            <small>{ switch.summary() }</small>
        </label>
    }
}

fn render_option(dispatch: &Dispatch, settings: Settings, option: ColoringOption) -> Html {
    let options = settings.coloring_options;
    let current_choice = options.get(option);
    let onchange = dispatch.map(move |event: Event| {
        let coloring_options = options.with(option, &get_input_value(event)).unwrap_or(options);
        Action::Configure(Settings { coloring_options, ..settings })
    });
    let render_choice = |&(name, _): &(&'static str, _)| {
        html! { <option value={name} selected={name == current_choice}>{ name }</option> }
    };
    let choices = option.choices();
    let summary =
        choices.iter().find(|(name, _)| *name == current_choice).map(|&(_, summary)| summary);
    html! {
        <label class="convention" key={option.name()}>
            <b>{ option.title() }</b>
            <select data-testid={option.name()} {onchange}>{ for choices.iter().map(render_choice) }</select>
            <small>{ summary }</small>
        </label>
    }
}
