//! A standalone figure: one view, with its source text, its legend and the explanation of the step.

use std::ops::RangeInclusive;

use super::drawing::svg::XmlEscaped;
use super::view_filter::ViewFilter;
use super::{
    Color, DrawRequest, InsertedRowFilter, Layout, LayoutOverrides, Rect, Scene, ScenePoint,
    SourceText, Text, View, ViewCache, ViewModel,
};
use crate::replay::{Selection, StepState};

/// A longer function is clipped to this many lines around the current step.
const MAX_LINES: u32 = 150;
const MAX_COLUMNS: usize = 80;
/// A larger graph or table is clipped to this size around the current step.
const MAX_PIXELS: f64 = 4000.0;
const CODE_SIZE: f64 = 13.0;
pub(super) const MARGIN: f64 = 12.0;
const MIN_WIDTH: f64 = 400.0;
/// The width of an aligned view, without the source text.
const ALIGNED_WIDTH: f64 = 600.0;
/// The size of a view that adapts to its viewport.
pub const DEFAULT_SIZE: ScenePoint = (760.0, 540.0);

pub struct Figure {
    pub scene: Scene,
    pub size: ScenePoint,
    pub(super) title: String,
}

/// What the user has selected and filtered on the page.
#[derive(Clone, Copy)]
pub struct ViewOptions<'a> {
    pub selection: Option<Selection>,
    pub filter: &'a ViewFilter,
    pub inserted_rows: InsertedRowFilter,
    pub overrides: &'a LayoutOverrides,
}

impl<'a> ViewOptions<'a> {
    pub fn apply(self, request: &DrawRequest<'a>) -> DrawRequest<'a> {
        let Self { selection, filter, overrides, .. } = self;
        DrawRequest { selection, focus: selection, filter, overrides, ..*request }
    }
}

/// Clips `range` to at most `MAX_LINES` elements, centered on `current_index` where possible.
pub(super) fn clip_range(
    range: RangeInclusive<u32>,
    current_index: Option<u32>,
) -> RangeInclusive<u32> {
    let max_start = range.end().saturating_sub(MAX_LINES - 1);
    let first =
        current_index.unwrap_or(0).saturating_sub(MAX_LINES / 2).min(max_start).max(*range.start());
    first..=(first + MAX_LINES - 1).min(*range.end())
}

impl Figure {
    pub fn new(scene: Scene, size: ScenePoint) -> Self {
        Self { scene, size, title: String::new() }
    }

    /// `get_line` returns a source line by its 1-based number. Fails if [`ViewCache::get_model`] does.
    pub fn from_view(
        view: &View,
        cache: &ViewCache,
        state: &StepState,
        get_line: &dyn Fn(u32) -> String,
    ) -> Result<Self, String> {
        let figure = Self::without_caption(view, cache, state, get_line)?;
        Ok(figure.with_legend((view.legend)(state)).with_explanation("", state))
    }

    /// Like [`Self::from_view`], but without the legend and the explanation.
    pub fn without_caption(
        view: &View,
        cache: &ViewCache,
        state: &StepState,
        get_line: &dyn Fn(u32) -> String,
    ) -> Result<Self, String> {
        let (filter, overrides) = (&ViewFilter::EMPTY, &LayoutOverrides::EMPTY);
        let view_options = ViewOptions {
            selection: None,
            filter,
            overrides,
            inserted_rows: InsertedRowFilter::All,
        };
        Self::with_view_options(view, cache, state, get_line, view_options)
    }

    /// Like [`Self::without_caption`], with a selection and a filter.
    pub fn with_view_options(
        view: &View,
        cache: &ViewCache,
        state: &StepState,
        get_line: &dyn Fn(u32) -> String,
        view_options: ViewOptions,
    ) -> Result<Self, String> {
        let model = cache.get_model(view, state.replay)?;
        let figure = match view.layout {
            Layout::Aligned => {
                let text = SourceText {
                    cache,
                    get_line,
                    inserted_rows: view_options.inserted_rows,
                    filter: view_options.filter,
                };
                text.draw_with_view(state, ALIGNED_WIDTH, |request| {
                    model.draw(state, &view_options.apply(request))
                })
            }
            Layout::Canvas | Layout::Listing => {
                let viewport = compute_viewport(model, state, view_options.overrides);
                let scene = model.draw(state, &view_options.apply(&DrawRequest::new(viewport)));
                Self::new(scene, (viewport.width, viewport.height))
            }
        };
        Ok(figure)
    }

    pub fn to_svg(&self) -> String {
        self.scene.to_svg(self.size, &self.title)
    }
}

/// Covers the content of `model`, or at most `MAX_PIXELS` squared around its current rectangle.
fn compute_viewport(model: &dyn ViewModel, state: &StepState, overrides: &LayoutOverrides) -> Rect {
    let (content_width, content_height) =
        model.compute_content_size(state, overrides).unwrap_or(DEFAULT_SIZE);
    let width = content_width.clamp(MIN_WIDTH, MAX_PIXELS);
    let height = content_height.min(MAX_PIXELS);
    let (center_x, center_y) =
        model.find_current_rect(state, overrides).map_or((0.0, 0.0), Rect::center);
    let x = (center_x - width / 2.0).min(content_width - width).max(0.0);
    let y = (center_y - height / 2.0).min(content_height - height).max(0.0);
    Rect::new(x, y, width, height)
}

pub(super) fn build_code_text(text: &str, position: ScenePoint) -> Text {
    let text = text.trim_end().trim_start_matches('\u{feff}').replace('\t', "    ");
    Text::code(text, position, Color::Text)
        .with_size(CODE_SIZE)
        .truncate_to(MAX_COLUMNS as f64 * CODE_SIZE * 0.6)
}

/// Returns an HTML document styled for printing. `body` is HTML and is not escaped.
pub fn render_printable_html(title: &str, body: &str) -> String {
    let title = XmlEscaped(title);
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 11pt/1.45 system-ui, sans-serif; max-width: 190mm; margin: 10mm auto; }}
svg {{ display: block; max-width: 100%; height: auto; margin: 5mm 0; break-inside: avoid; }}
section + section {{ break-before: page; }}
li {{ margin-bottom: 3mm; }}
code {{ font-weight: bold; }}
</style>
<h1>{title}</h1>
{body}</html>
"#
    )
}
