//! Transient state of the user interface: menus, notices and presentation.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::drafts::{self, DraftSummary};
use super::history::WatchError;
use super::layout::LayoutPreferences;
use super::{Effect, State, Storage, TransitionContext, autosave};
use crate::scene::{LayoutOverrides, RelativePosition};

const THEME_KEY: &str = "regscope.theme";

#[derive(Clone, Default)]
pub struct Ui {
    pub menu: Option<Menu>,
    pub notice: Option<String>,
    /// Set from sharing a link until the next command.
    pub share_status: Option<ShareStatus>,
    /// The URL fragment of the open link, until the state differs from it.
    pub fragment: String,
    /// As of the last time that the documents menu was opened.
    pub drafts: Rc<[DraftSummary]>,
    pub function_query: String,
    pub function_order: FunctionOrder,
    /// The steps of a handout, if the user has entered them since the menu was opened.
    pub handout_range: Option<[usize; 2]>,
    pub theme: Theme,
    pub layout: LayoutPreferences,
    pub display: DisplayOptions,
    /// Whether a phone shows all the controls of the header.
    pub is_header_expanded: bool,
    pub is_presenting: bool,
    pub is_playing: bool,
    pub is_first_visit: bool,
    pub is_embedded: bool,
    /// Whether the page follows a file that `regscope view` serves.
    pub is_watching: bool,
    pub watch_error: Option<WatchError>,
}

/// The part of [`Ui`] that links, drafts and history entries store.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DisplayOptions {
    pub shows_table: bool,
    /// Whether the editor omits the rows of inserted code.
    pub hides_spill_code: bool,
    /// Hidden only while presenting.
    pub hidden_panes: Vec<Pane>,
    pub overrides: LayoutOverrides,
}

#[derive(Clone)]
pub enum UiAction {
    ToggleMenu(Menu),
    /// Closes the menu, or else clears the selection, or else ends the presentation.
    Dismiss,
    DismissNotice,
    SearchFunctions(String),
    SortFunctions(FunctionOrder),
    SetHandoutRange([usize; 2]),
    SetTheme(Theme),
    /// Drags the node of the interference graph that has this name.
    MoveNode(String, RelativePosition),
    ResetNodes,
    ToggleHeader,
    TogglePresenting,
    TogglePane(Pane),
    ToggleTable,
    ToggleSpillCode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Menu {
    Documents,
    Algorithm,
    Machine,
    Functions,
    Notation,
    Learn,
    Export,
    Help,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShareStatus {
    Copied,
    /// The clipboard is unavailable, so the link is only in the address bar.
    InAddressBar,
}

/// Sort order of the function picker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FunctionOrder {
    #[default]
    Source,
    Size,
    Spills,
}

/// A pane that can be hidden while presenting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pane {
    Phases,
    Explanation,
    State,
    Pseudocode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

impl Theme {
    /// The name in storage and in the style sheets. The system theme has none.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Theme::System => None,
            Theme::Light => Some("light"),
            Theme::Dark => Some("dark"),
        }
    }

    pub(super) fn load(storage: &dyn Storage) -> Self {
        let name = storage.get_item(THEME_KEY);
        let has_name = |theme: &Theme| theme.name() == name.as_deref();
        [Theme::Light, Theme::Dark].into_iter().find(has_name).unwrap_or_default()
    }

    fn save(self, storage: &mut dyn Storage) {
        match self.name() {
            Some(name) => _ = storage.set_item(THEME_KEY, name),
            None => storage.remove_item(THEME_KEY),
        }
    }
}

impl Ui {
    /// Whether the header is hidden, so that the footer has the help menu.
    pub fn is_header_hidden(&self) -> bool {
        self.is_presenting || self.is_embedded
    }

    pub(super) fn report_open_error(&mut self, file_name: &str, cause: &str) {
        self.notice = Some(format!("Cannot open {file_name}: {cause}"));
    }
}

pub(super) fn apply_action(state: &mut State, context: &mut TransitionContext, action: UiAction) {
    let ui = &mut *state.ui;
    match action {
        UiAction::ToggleMenu(menu) if ui.menu == Some(menu) => ui.menu = None,
        UiAction::ToggleMenu(menu) => {
            ui.menu = Some(menu);
            ui.handout_range = None;
            if menu == Menu::Documents {
                autosave::save_state(state, context);
                state.ui.drafts = drafts::summarize_drafts(context.host);
            }
        }
        UiAction::Dismiss if ui.menu.is_some() => ui.menu = None,
        UiAction::Dismiss if state.session.selection.is_some() => state.session.selection = None,
        UiAction::Dismiss if !ui.is_presenting => {}
        UiAction::Dismiss | UiAction::TogglePresenting => {
            ui.is_presenting = !ui.is_presenting;
            context.emit(Effect::SetPresenting(ui.is_presenting));
        }
        UiAction::ToggleHeader => ui.is_header_expanded = !ui.is_header_expanded,
        UiAction::DismissNotice => ui.notice = None,
        UiAction::SearchFunctions(query) => ui.function_query = query,
        UiAction::SortFunctions(order) => ui.function_order = order,
        UiAction::SetHandoutRange(range) => ui.handout_range = Some(range),
        UiAction::MoveNode(name, position) => {
            _ = ui.display.overrides.node_positions.insert(name, position)
        }
        UiAction::ResetNodes => ui.display.overrides.node_positions.clear(),
        UiAction::SetTheme(theme) => {
            ui.theme = theme;
            theme.save(context.host);
            context.emit(Effect::SetTheme(theme));
        }
        UiAction::TogglePane(pane) if ui.display.hidden_panes.contains(&pane) => {
            ui.display.hidden_panes.retain(|&hidden_pane| hidden_pane != pane);
        }
        UiAction::TogglePane(pane) => ui.display.hidden_panes.push(pane),
        UiAction::ToggleSpillCode => ui.display.hides_spill_code = !ui.display.hides_spill_code,
        UiAction::ToggleTable => ui.display.shows_table = !ui.display.shows_table,
    }
}
