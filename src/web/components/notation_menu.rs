//! The menu of the registered notations.

use yew::prelude::*;

use super::widgets::{render_menu, render_menu_item};
use crate::app::state::Action;
use crate::app::state::ui::Menu;
use crate::syntax::Notation;
use crate::web::browser::Dispatch;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub is_open: bool,
    /// `None` if the notation is detected.
    pub selected_notation: Option<Notation>,
    pub effective_notation: Notation,
    pub dispatch: Dispatch,
}

#[component]
pub fn NotationMenu(
    Props { is_open, selected_notation, effective_notation, dispatch }: &Props,
) -> Html {
    let render_item = |notation: Option<Notation>| {
        let title = notation.map_or("Go by the text", Notation::title);
        render_menu_item(
            dispatch,
            title,
            "",
            notation == *selected_notation,
            Action::SetNotation(notation),
        )
    };
    let choices = [None].into_iter().chain(Notation::ALL.iter().copied().map(Some));
    let content = is_open.then(|| choices.map(render_item).collect());
    render_menu(dispatch, Menu::Notation, effective_notation.title(), content)
}
