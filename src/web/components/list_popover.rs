//! The whole of a list that a picture has truncated, in a popover at the pointer.

use std::rc::Rc;

use web_sys::HtmlElement;
use yew::prelude::*;

use super::expandable_list::{EXPANSION_COUNT, ExpandableList};
use crate::replay::Selection;

#[derive(Clone, PartialEq)]
pub struct ExpandedList {
    pub items: Rc<[(String, Selection)]>,
    /// In CSS pixels from the top left corner of the window.
    pub position: (i32, i32),
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub list: ExpandedList,
    pub on_select: Callback<Selection>,
    /// Called when an item is selected, and when the browser dismisses the popover.
    pub on_close: Callback<()>,
}

#[component]
pub fn ListPopover(Props { list, on_select, on_close }: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), list.clone()), |(node, _)| {
        if let Some(element) = node.cast::<HtmlElement>() {
            _ = element.show_popover();
            _ = element.focus();
        }
    });
    let (items, on_select, close_popover) =
        (list.items.clone(), on_select.clone(), on_close.clone());
    let render = move |count: usize| {
        let render_item = |&(ref name, selection): &(String, Selection)| {
            let (on_select, on_close) = (on_select.clone(), close_popover.clone());
            let onclick = move |_| {
                on_select.emit(selection);
                on_close.emit(());
            };
            let is_line = matches!(selection, Selection::Line(_));
            html! { <button class={classes!("chip", is_line.then_some("is-line"))} {onclick}>{ name }</button> }
        };
        items[..count].iter().map(render_item).collect::<Html>()
    };
    // The page handles Escape, which stops the browser from dismissing the popover.
    let on_escape = on_close.clone();
    let onkeydown = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            on_escape.emit(());
        }
    };
    let on_close = on_close.clone();
    let ontoggle = move |event: Event| {
        if event.target_unchecked_into::<HtmlElement>().matches(":popover-open") == Ok(false) {
            on_close.emit(());
        }
    };
    let style = format!("--x:{}px;--y:{}px", list.position.0, list.position.1);
    html! {
        <div
            ref={node}
            class="list-popover"
            popover="auto"
            tabindex="-1"
            data-testid="list-popover"
            {style}
            {onkeydown}
            {ontoggle}
        >
            <ExpandableList count={list.items.len()} initial_count={EXPANSION_COUNT} {render} />
        </div>
    }
}
