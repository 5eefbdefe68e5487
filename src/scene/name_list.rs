//! A set of names on one line, and the marker for the part of a list that does not fit.

use super::{Color, Rect, Scene, Stroke, Text};
use crate::replay::Selection;

const FONT_SIZE: f64 = 11.0;
const GAP: f64 = 6.0;

pub struct NameListItem {
    pub name: String,
    pub selection: Selection,
    pub color: Color,
    pub is_bold: bool,
}

fn build_text(text: impl Into<String>, x: f64, rect: Rect, color: Color) -> Text {
    Text::code(text, (x, rect.center().1), color).with_size(FONT_SIZE)
}

/// The width that [`draw_names`] needs to show all of `names`.
pub fn measure_names<'a>(names: impl Iterator<Item = &'a str>) -> f64 {
    names.map(|name| build_text(name, 0.0, Rect::default(), Color::Text).width() + GAP).sum()
}

/// Draws the whole `names` that fit in `rect`, and then how many of `count` remain, as in "+7".
pub fn draw_names(
    names: impl Iterator<Item = NameListItem>,
    count: usize,
    rect: Rect,
    focus: Option<Selection>,
    scene: &mut Scene,
) {
    let build_marker = |count: usize, x| build_text(format!("+{count}"), x, rect, Color::Muted);
    let (mut names, mut drawn_items, mut x) = (names.peekable(), Vec::new(), rect.x);
    for remaining_count in (1..=count).rev() {
        let reserved_width = match remaining_count {
            1 => 0.0,
            _ => GAP + build_marker(remaining_count - 1, x).width(),
        };
        let build_label = |item: &NameListItem| {
            build_text(&item.name, x, rect, item.color).with_bold(item.is_bold)
        };
        let Some(item) =
            names.next_if(|item| x + build_label(item).width() + reserved_width <= rect.right())
        else {
            let items =
                drawn_items.into_iter().chain(names).map(|item| (item.name, item.selection));
            return draw_overflow_marker(build_marker(remaining_count, x), items, focus, scene);
        };
        let text = build_label(&item);
        let label_rect = text.bounds().inflate(2.0);
        if focus == Some(item.selection) {
            scene.draw_box(label_rect, 4.0, Color::Focus, Stroke::solid(Color::Text, 1.0));
        }
        scene.add_hit_region(label_rect, item.selection);
        x += text.width() + GAP;
        scene.draw_text(text);
        drawn_items.push(item);
    }
}

/// Draws `marker` as a control that opens the list of `items`. They are read only while it is focused,
/// so a long list adds nothing to the cost of other frames.
pub fn draw_overflow_marker(
    marker: Text,
    items: impl Iterator<Item = (String, Selection)>,
    focus: Option<Selection>,
    scene: &mut Scene,
) {
    let selection = Selection::OverflowMarker(marker.position.0 as i32, marker.position.1 as i32);
    let rect = marker.bounds().inflate(1.5);
    scene.fill_rect(rect, 4.0, Color::Focus);
    if focus == Some(selection) {
        scene.stroke_rect(rect, 4.0, Stroke::solid(Color::Text, 1.0));
        scene.expanded_list = items.collect();
    }
    scene.add_hit_region(rect, selection);
    scene.draw_text(marker);
}
