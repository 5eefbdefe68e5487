//! A list that shows a prefix of its items, and a button that shows more.

use yew::prelude::*;

/// The number of items that one click adds. It bounds the time for which a click blocks the page.
pub const EXPANSION_COUNT: usize = 200;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub count: usize,
    pub initial_count: usize,
    /// Renders the given number of items, which is at most `count`.
    pub render: Callback<usize, Html>,
}

#[component]
pub fn ExpandableList(props: &Props) -> Html {
    let added_count = use_state(|| 0);
    let visible_count = props.count.min(props.initial_count + *added_count);
    let on_expand = Callback::from(move |()| added_count.set(*added_count + EXPANSION_COUNT));
    html! {
        <>
            { props.render.emit(visible_count) }
            { render_more_button(props.count - visible_count, &on_expand) }
        </>
    }
}

/// Renders nothing if `omitted_count` is 0.
pub fn render_more_button(omitted_count: usize, on_expand: &Callback<()>) -> Html {
    html! {
        if omitted_count > 0 {
            { " " }
            <button class="more" onclick={on_expand.reform(|_| ())}>
                { format!("and {omitted_count} more") }
            </button>
        }
    }
}
