//! The layout of the page. Only this module reads the whole [`State`]. Each component gets the
//! parts that it shows, and is rendered again only when they change.

use yew::prelude::*;

use super::browser::{Dispatch, Editor};
use super::components::*;
use crate::app::state::document::DocumentAction;
use crate::app::state::session::Mode;
use crate::app::state::ui::{Menu, Pane, Ui, UiAction};
use crate::app::state::{Action, State, comparison, export};

pub fn render_page(
    state: &State,
    dispatch: &Dispatch,
    editor_elements: &EditorElements,
    editor: Option<&Editor>,
) -> Html {
    let State { session, analysis, debugger, ui, .. } = state;
    let context = analysis.model.clone().map(|model| StepContext {
        model,
        step: session.step,
        selection: session.selection,
        hovered: state.hovered,
        dispatch: dispatch.clone(),
    });
    let view = state.get_effective_view();
    let class = classes!(
        "page",
        get_hidden_pane_classes(ui),
        analysis.is_outdated.then_some("is-outdated")
    );
    html! {
        <div {class} aria-busy={state.is_busy().to_string()}>
            { render_header(state, dispatch) }
            if let Mode::Dump(dump) = &session.mode {
                <DumpPickers dump={dump.clone()} dispatch={dispatch.clone()} />
            } else {
                <Tabs session={session.clone()} analysis={analysis.clone()} {view} dispatch={dispatch.clone()} />
            }
            <ResizableMain splitter_position={ui.layout.panel_edge} dispatch={dispatch.clone()}>
                <MainPane
                    session={session.clone()}
                    analysis={analysis.clone()}
                    context={context.clone()}
                    {view}
                    view_filter={debugger.view_filter.clone()}
                    ui={ui.clone()}
                    cursor_line={debugger.cursor_line}
                    editor={editor.cloned()}
                    editor_elements={editor_elements.clone()}
                    text_header={render_text_header(state, dispatch)}
                    dispatch={dispatch.clone()}
                />
                <SidePanel
                    session={session.clone()}
                    analysis={analysis.clone()}
                    debugger={debugger.clone()}
                    {context}
                    sides={comparison::get_compared_settings(state)}
                    is_first_visit={ui.is_first_visit}
                    dispatch={dispatch.clone()}
                />
            </ResizableMain>
            <Footer session={session.clone()} analysis={analysis.clone()} ui={ui.clone()} dispatch={dispatch.clone()} />
            { render_notice(state, dispatch) }
        </div>
    }
}

fn render_header(state: &State, dispatch: &Dispatch) -> Html {
    let State { session, ui, .. } = state;
    let is_open = |menu| ui.menu == Some(menu);
    let settings = state.get_effective_settings();
    html! {
        <header class={classes!(ui.is_header_expanded.then_some("is-expanded"))}>
            <h1>{ "regscope" }</h1>
            <DocumentsMenu
                is_open={is_open(Menu::Documents)}
                source={session.document.source.clone()}
                drafts={ui.drafts.clone()}
                dispatch={dispatch.clone()}
            />
            <LearnMenu
                is_open={is_open(Menu::Learn)}
                has_graph={settings.algorithm.capabilities().has_graph()}
                dispatch={dispatch.clone()}
            />
            if let Mode::Dump(dump) = &session.mode {
                { render_open_button(dispatch) }
                <DumpVerdict dump={dump.clone()} dispatch={dispatch.clone()} />
                { render_share_button(dispatch, ui.share_status) }
            } else {
                { render_document_controls(state, dispatch) }
            }
        </header>
    }
}

fn render_open_button(dispatch: &Dispatch) -> Html {
    render_file_button(dispatch, |file| Action::Document(DocumentAction::OpenFile(file)))
}

/// A phone shows the `collapsible` controls only while the header is expanded.
fn render_document_controls(state: &State, dispatch: &Dispatch) -> Html {
    let State { session, analysis, ui, .. } = state;
    let is_open = |menu| ui.menu == Some(menu);
    let settings = state.get_effective_settings();
    let declared_machine =
        analysis.model.as_ref().and_then(|model| model.replay.function().machine.as_deref());
    let is_analysis_pending = analysis.is_opening || state.scheduler.is_analysis_slow();
    html! {
        <>
            <div class="collapsible">
                { render_open_button(dispatch) }
                <AlgorithmMenu
                    is_open={is_open(Menu::Algorithm)}
                    {settings}
                    source_kind={analysis.source_kind()}
                    machine_kind={settings.classify_machine(declared_machine)}
                    dispatch={dispatch.clone()}
                />
                <MachineControls
                    is_open={is_open(Menu::Machine)}
                    settings={session.settings}
                    model={analysis.model.clone()}
                    dispatch={dispatch.clone()}
                />
            </div>
            <span class="spacer" />
            <Verdict analysis={analysis.clone()} {is_analysis_pending} has_watch_error={ui.watch_error.is_some()} />
            <button
                class="header-toggle"
                aria-expanded={ui.is_header_expanded.to_string()}
                onclick={dispatch.bind(UiAction::ToggleHeader)}
            >
                { if ui.is_header_expanded { "Less" } else { "More" } }
            </button>
            <Toolbar
                ui={ui.clone()}
                is_comparing={matches!(session.mode, Mode::Compare { .. })}
                formats={export::list_formats(state)}
                handout_range={export::get_handout_range(state)}
                dispatch={dispatch.clone()}
            />
        </>
    }
}

fn render_text_header(state: &State, dispatch: &Dispatch) -> Html {
    let State { session, analysis, ui, .. } = state;
    if let Mode::Dump(_) = session.mode {
        return html! { <span class="document-name">{ "Positions and instructions" }</span> };
    }
    let name = &session.document.name;
    html! {
        <>
            <span class="document-name" title={name.clone()}>{ name }</span>
            <FunctionPicker
                selected_name={session.function.clone()}
                analysis={analysis.clone()}
                ui={ui.clone()}
                dispatch={dispatch.clone()}
            />
            <NotationMenu
                is_open={ui.menu == Some(Menu::Notation)}
                selected_notation={session.notation}
                effective_notation={analysis.notation}
                dispatch={dispatch.clone()}
            />
        </>
    }
}

fn render_notice(state: &State, dispatch: &Dispatch) -> Html {
    html! {
        if let Some(notice) = &state.ui.notice {
            <p class="notice" role="alert">
                { notice }
                <button onclick={dispatch.bind(UiAction::DismissNotice)}>{ "Close" }</button>
            </p>
        } else if let Some(error) = state.get_persistent_error() {
            <p class="notice" role="alert">{ error }</p>
        }
    }
}

fn get_hidden_pane_classes(ui: &Ui) -> Classes {
    let get_class = |pane: &Pane| match pane {
        Pane::Phases => "no-phases",
        Pane::Explanation => "no-explanation",
        Pane::State => "no-state",
        Pane::Pseudocode => "no-pseudocode",
    };
    if ui.is_presenting {
        ui.display.hidden_panes.iter().map(get_class).collect()
    } else {
        Classes::new()
    }
}
