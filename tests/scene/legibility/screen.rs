//! The viewport that the page gives a view on each screen.

use regscope::app::pane_layout::{self, LINE_HEIGHT, PaneLayout, Zoom};
use regscope::app::service::estimate_text_columns;
use regscope::replay::{Replay, StepState};
use regscope::scene::columns::{Chart, JUMP_GUTTER_WIDTH};
use regscope::scene::{
    CanvasZoom, DrawRequest, HEADER_HEIGHT, InsertedRowFilter, LayoutOverrides, Rect, ScenePoint,
    SourceLayout, ViewModel,
};
use serde::Deserialize;

/// An entry of `screens.json`.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Screen {
    window_size: (u32, u32),
    is_presenting: bool,
    /// The size of the element that holds the text and the picture, in CSS pixels.
    pane_size: ScenePoint,
    page_scale: f64,
}

pub fn load_screens() -> Vec<Screen> {
    serde_json::from_str(include_str!("screens.json")).unwrap()
}

/// The screen of 1280×720, outside a presentation.
pub fn load_laptop_screen() -> Screen {
    let mut screens = load_screens().into_iter();
    screens.find(|screen| screen.window_size == (1280, 720) && !screen.is_presenting).unwrap()
}

/// The main pane, laid out for one function.
pub struct Pane {
    layout: PaneLayout,
    text_scale: f64,
    has_jumps: bool,
}

impl Screen {
    /// `text` is the source of `replay`.
    pub fn build_pane(
        self,
        replay: &Replay,
        chart: Option<&Chart>,
        text: &str,
        zoom: Zoom,
    ) -> Pane {
        let (function, has_jumps) = (replay.function(), chart.is_some_and(Chart::has_jumps));
        let layout = PaneLayout {
            width: self.pane_size.0,
            height: self.pane_size.1,
            page_scale: self.page_scale,
            is_presenting: self.is_presenting,
            text_columns: estimate_text_columns(function, text),
            gutter_width: pane_layout::measure_line_numbers(function.last_line)
                + if has_jumps { JUMP_GUTTER_WIDTH } else { 0.0 },
            max_text_fraction: 0.45,
        };
        let text_scale =
            layout.compute_text_scale(zoom, pane_layout::measure_function_height(replay, true));
        Pane { layout, text_scale, has_jumps }
    }
}

impl Pane {
    /// A request for an aligned view, in which `line` is at `fraction` of the height of the lines.
    pub fn build_aligned_request(&self, line: u32, fraction: f64) -> DrawRequest<'static> {
        let scale = self.layout.compute_scene_scale(self.text_scale);
        let viewport = Rect::new(0.0, 0.0, self.layout.width / scale, self.layout.height / scale);
        let row_height = LINE_HEIGHT * self.text_scale / scale;
        let top_row =
            f64::from(line) - 1.0 - fraction * (viewport.height - HEADER_HEIGHT) / row_height;
        let source = SourceLayout {
            text_width: self.layout.compute_text_width(self.text_scale) / scale,
            top_row: top_row.max(0.0),
            row_height,
            // At the top of the text, the inserted rows above line 1 are visible.
            inserted_row_scroll_offset: top_row.clamp(-2.0, 0.0),
            inserted_rows: InsertedRowFilter::All,
            jump_gutter_right: self.has_jumps.then_some(self.layout.gutter_width),
        };
        DrawRequest { source, ..DrawRequest::new(viewport) }
    }

    /// A request for a view beside the text, at its automatic zoom and centered on the step.
    pub fn build_canvas_request(
        &self,
        model: &dyn ViewModel,
        state: &StepState,
    ) -> DrawRequest<'static> {
        let PaneLayout { width, height, page_scale, .. } = self.layout;
        let size = (
            (width - self.layout.compute_text_width(self.text_scale)) / page_scale,
            height / page_scale,
        );
        let mut request = DrawRequest::new(Rect::new(0.0, 0.0, size.0, size.1));
        let overrides = &LayoutOverrides::EMPTY;
        if let Some(content) = model.compute_content_size(state, overrides) {
            request.scale =
                CanvasZoom::Automatic.compute_scale(content, size, model.get_min_scale());
            let target = model
                .find_current_rect(state, overrides)
                .or(model.find_line_rect(state, overrides, 1));
            let (width, height) = (size.0 / request.scale, size.1 / request.scale);
            let Rect { x, y, .. } =
                Rect::from_center(target.unwrap_or_default().center(), width, height);
            request.viewport = Rect::new(
                x.min(content.0 - width).max(0.0),
                y.min(content.1 - height).max(0.0),
                width,
                height,
            );
        }
        request
    }
}
