//! The scale of the main pane, and the division of its width between the text and the picture.

use serde::{Deserialize, Serialize};

use crate::replay::Replay;
use crate::scene::HEADER_HEIGHT;
use crate::scene::columns::inserted_rows::INSERTED_ROW_HEIGHT;

/// The size of a character at scale 1, in pixels. It must match `editor.css`.
const CHARACTER_WIDTH: f64 = 7.8;
pub const LINE_HEIGHT: f64 = 25.0;
/// The text's width is a multiple of this many characters, so typing seldom moves the picture.
const WIDTH_STEP: u32 = 4;
const MIN_TEXT_COLUMNS: u32 = 28;
/// A small program is enlarged only while its picture keeps this width, in scene units.
const MIN_SCENE_WIDTH: f64 = 500.0;
/// The factor by which the page may be larger than the text before the text grows with it.
const MAX_SCALE_RATIO: f64 = 1.4;
const MIN_SCALE: f64 = 0.44;
const MAX_SCALE: f64 = 4.0;
const ZOOM_FACTOR: f64 = 1.2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Zoom {
    /// Enlarges a small program, and keeps a large one legible.
    #[default]
    Auto,
    /// Shows the whole function, down to the minimum scale.
    Fit,
    /// The scale of the text.
    Fixed(f64),
}

/// The main pane and its content. Lengths are in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PaneLayout {
    pub width: f64,
    pub height: f64,
    /// The page's font size divided by 16 px.
    pub page_scale: f64,
    pub is_presenting: bool,
    /// The length of the longer lines, in characters.
    pub text_columns: u32,
    /// The width of the line numbers and jump arrows at scale 1.
    pub gutter_width: f64,
    pub max_text_fraction: f64,
}

impl Zoom {
    /// The next larger or smaller zoom from `text_scale`.
    pub fn from_adjacent_scale(text_scale: f64, is_larger: bool) -> Self {
        Zoom::Fixed(if is_larger { text_scale * ZOOM_FACTOR } else { text_scale / ZOOM_FACTOR })
    }
}

/// The height of the function with its inputs and, if `shows_spill_code`, its inserted code, in lines.
pub fn measure_function_height(replay: &Replay, shows_spill_code: bool) -> f64 {
    let (function, allocation) = (replay.function(), &replay.compiled().allocation);
    let move_count = match shows_spill_code && function.source_kind.is_program() {
        true => allocation.moves_before.items().len() + allocation.edge_moves.items().len(),
        false => 0,
    };
    // The comments above a function that starts on the first screen are shown with it.
    let first_line = if function.span.line <= 10 { 1 } else { function.span.line };
    f64::from(function.last_line.saturating_sub(first_line) + 1)
        + (move_count + 1) as f64 * INSERTED_ROW_HEIGHT
}

/// The width of the line numbers at scale 1.
pub fn measure_line_numbers(last_line: u32) -> f64 {
    f64::from(last_line.max(10).ilog10() + 3) * CHARACTER_WIDTH
}

impl PaneLayout {
    /// The scale of the text unless it is zoomed. A larger screen shows more lines.
    fn compute_default_scale(self) -> f64 {
        if self.is_presenting || self.page_scale < 1.0 {
            self.page_scale
        } else {
            (self.page_scale / MAX_SCALE_RATIO).max(1.0)
        }
    }

    /// The picture's labels stay legible when the text is zoomed out, and grow with the page.
    pub fn compute_scene_scale(self, text_scale: f64) -> f64 {
        let label_scale = self.page_scale.midpoint(1.0).min(self.page_scale);
        text_scale.max(self.compute_default_scale()).max(label_scale)
    }

    fn compute_unscaled_text_width(self) -> f64 {
        let columns = self.text_columns.max(MIN_TEXT_COLUMNS).next_multiple_of(WIDTH_STEP);
        f64::from(columns + 3) * CHARACTER_WIDTH + self.gutter_width
    }

    pub fn compute_text_width(self, text_scale: f64) -> f64 {
        (self.compute_unscaled_text_width() * text_scale).min(self.width * self.max_text_fraction)
    }

    /// `function_height` is in lines. A line of the result is a whole number of pixels high.
    pub fn compute_text_scale(self, zoom: Zoom, function_height: f64) -> f64 {
        let base_scale = self.compute_default_scale();
        let lines_height = (function_height + 0.5) * LINE_HEIGHT;
        let enlarged_scale = (self.height / (HEADER_HEIGHT + lines_height))
            .min(self.width / (self.compute_unscaled_text_width() + MIN_SCENE_WIDTH))
            .min(self.page_scale * MAX_SCALE_RATIO);
        let reduced_scale =
            ((self.height - HEADER_HEIGHT * base_scale) / lines_height).min(base_scale);
        let scale = match zoom {
            Zoom::Fixed(scale) => scale,
            _ if enlarged_scale >= base_scale => enlarged_scale,
            Zoom::Fit => reduced_scale,
            // A slightly smaller text is worth it if the whole function then fits.
            Zoom::Auto if reduced_scale >= 0.8 * base_scale.max(1.0) => reduced_scale,
            Zoom::Auto => base_scale,
        };
        (scale.clamp(MIN_SCALE, MAX_SCALE) * LINE_HEIGHT + 0.01).floor() / LINE_HEIGHT
    }
}
