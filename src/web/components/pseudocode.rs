//! The card of the algorithm's pseudocode. Where space is short, it shrinks to the current lines.

use std::ops::Range;

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::element_size::use_element_size;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub lines: &'static [&'static str],
    pub current_lines: Range<usize>,
}

/// Scrolls `list` by whole lines, so that its `current_count` current lines are in the middle.
fn center_current_lines(list: &Element, current_count: usize) -> Option<()> {
    let first_line: HtmlElement =
        list.query_selector("[aria-current=true]").ok()??.unchecked_into();
    let line_height = first_line.get_bounding_client_rect().height();
    let spare_count =
        (f64::from(list.client_height()) / line_height).round() - current_count as f64;
    let margin = (spare_count / 2.0).floor().max(0.0) * line_height;
    list.scroll_to_with_x_and_y(0.0, f64::from(first_line.offset_top()) - margin);
    Some(())
}

#[component]
pub fn PseudocodeCard(Props { lines, current_lines }: &Props) -> Html {
    let (list, current_count) = (use_node_ref(), current_lines.len());
    // A change of size renders the card again.
    let _size = use_element_size(list.clone());
    let effect_list = list.clone();
    use_effect(move || {
        effect_list.cast().and_then(|list| center_current_lines(&list, current_count));
    });
    let render_line = |(index, &text): (usize, &&str)| {
        html! { <li aria-current={current_lines.contains(&index).to_string()}>{ text }</li> }
    };
    html! {
        <section class="card pseudocode" style={format!("--current-lines:{current_count}")}>
            <h2>{ "Algorithm" }</h2>
            <ol ref={list} tabindex="0">{ for lines.iter().enumerate().map(render_line) }</ol>
        </section>
    }
}
