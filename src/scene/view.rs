//! The contract between a view and whatever shows it.

use std::any::Any;
use std::fmt;

use super::view_filter::ViewFilter;
use super::{
    LayoutOverrides, LegendEntry, Rect, Scene, ScenePoint, Table, VIEWS, iterate_available_views,
};
use crate::replay::{Replay, Selection, StepState};

/// The height of an aligned view's headings, under which the source text scrolls.
pub const HEADER_HEIGHT: f64 = 56.0;

/// An entry of [`VIEWS`]. Two entries are equal if their names are.
pub struct View {
    /// The name in links, drafts, lessons and `--view`. It must never change.
    pub name: &'static str,
    /// The label of the view's tab.
    pub title: fn(&Replay) -> &'static str,
    /// The accessible name of the picture.
    pub description: &'static str,
    pub layout: Layout,
    /// Depends on what the recording contains, and never on which algorithm made it.
    pub is_available: fn(&Replay) -> bool,
    pub legend: fn(&StepState) -> &'static [LegendEntry],
    /// Requires `is_available`. [`super::ViewCache`] calls it at most once per recording.
    pub build_model: fn(&Replay) -> ModelResult,
}

/// The error tells the user which size limit the recording exceeds.
pub(super) type ModelResult = Result<Box<dyn ViewModel>, String>;

/// Where a view is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Behind and beside the source lines, with which it scrolls. See [`SourceLayout`].
    Aligned,
    /// In a pane of its own, which scrolls if the model has a content size.
    Canvas,
    /// In a pane of its own, where the page shows the rows of [`super::output::Listing`] as
    /// selectable text. Figures draw it like a canvas.
    Listing,
}

/// The data that a view derives from one recording, independent of the step.
///
/// Every `state` must come from that recording. The cost of `draw` should depend on the viewport,
/// and not on the size of the function.
pub trait ViewModel: Any {
    /// Draws the visible part of the view, with the viewport's top left corner at the origin.
    fn draw(&self, state: &StepState, request: &DrawRequest) -> Scene;

    /// The size of the scrollable content, or `None` if the view adapts to its viewport.
    fn compute_content_size(&self, _: &StepState, _: &LayoutOverrides) -> Option<ScenePoint> {
        None
    }

    /// How far the user may zoom out of a view that has a content size.
    fn get_min_scale(&self) -> f64 {
        0.4
    }

    /// The part of the content for a source line, which follows the editor's cursor into view.
    fn find_line_rect(&self, _: &StepState, _: &LayoutOverrides, _line: u32) -> Option<Rect> {
        None
    }

    /// The part of the content that the step is about, which is scrolled into view.
    fn find_current_rect(&self, _: &StepState, _: &LayoutOverrides) -> Option<Rect> {
        None
    }

    /// The same information as text, for screen readers. `limit` is the maximum number of rows, and
    /// of items in a cell.
    fn build_table(&self, state: &StepState, limit: usize) -> Table;
}

/// What is visible and highlighted in one frame.
#[derive(Clone, Copy, Debug)]
pub struct DrawRequest<'a> {
    /// The visible part of the content. Its origin is zero unless the model has a content size.
    pub viewport: Rect,
    /// The zoom at which a view with a content size is shown. It may omit details that are too small.
    pub scale: f64,
    pub source: SourceLayout,
    pub filter: &'a ViewFilter,
    pub overrides: &'a LayoutOverrides,
    /// What the user last clicked. A view may center on it.
    pub selection: Option<Selection>,
    /// What to highlight: the hovered entity, or else `selection`.
    pub focus: Option<Selection>,
}

/// The position of the source text within the viewport of a [`Layout::Aligned`] view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SourceLayout {
    /// The width of the text. The view starts to its right.
    pub text_width: f64,
    /// The first row below [`HEADER_HEIGHT`], where 0.0 is the top of line 1.
    pub top_row: f64,
    pub row_height: f64,
    /// How far the inserted rows below the line at `top_row` are scrolled out too, in lines.
    pub inserted_row_scroll_offset: f64,
    pub inserted_rows: InsertedRowFilter,
    /// The right edge of the gutter for jump arrows, if the text leaves one free.
    pub jump_gutter_right: Option<f64>,
}

/// The rows that the text has between its lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InsertedRowFilter {
    #[default]
    None,
    /// Only the inputs of a function that has no header line.
    Inputs,
    /// Also the inserted stores, reloads and moves.
    All,
}

impl DrawRequest<'_> {
    /// A request without a filter or a selection. An aligned view also needs `source` to be set.
    pub fn new(viewport: Rect) -> Self {
        static EMPTY_FILTER: ViewFilter = ViewFilter::EMPTY;
        static NO_OVERRIDES: LayoutOverrides = LayoutOverrides::EMPTY;
        let source = SourceLayout::default();
        Self {
            viewport,
            scale: 1.0,
            source,
            filter: &EMPTY_FILTER,
            overrides: &NO_OVERRIDES,
            selection: None,
            focus: None,
        }
    }
}

impl View {
    /// Returns `self` if it is available for `replay`, or else the first view that is.
    pub fn or_first_available(&'static self, replay: &Replay) -> &'static View {
        if (self.is_available)(replay) {
            return self;
        }
        iterate_available_views(replay).next().expect("every recording must have an available view")
    }
}

impl Default for &'static View {
    fn default() -> Self {
        VIEWS[0]
    }
}

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for View {}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
