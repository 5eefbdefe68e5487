//! Views of a recording, as plain shapes.
//!
//! A view is one directory and one line of [`VIEWS`]. Its [`ViewModel`] turns a step and a viewport
//! into a [`Scene`], and builds only what is visible. The page, `regscope draw` and handouts show a
//! view through its [`View`] entry alone.

// Shared by the views.
mod cache;
mod canvas_zoom;
mod caption;
pub mod drawing;
pub mod figure;
mod legend;
mod legend_samples;
mod line_index;
mod name_list;
mod overrides;
pub mod plot;
mod source_text;
mod table;
mod view;
pub mod view_filter;

// The views.
pub mod columns;
pub mod flow;
pub mod interference;
pub mod liveness;
pub mod output;

pub use cache::ViewCache;
pub use canvas_zoom::CanvasZoom;
pub use drawing::{
    Align, Color, DragHandle, Font, Rect, RelativePosition, Scene, ScenePoint, Shape, Stroke, Text,
};
pub use legend::{LegendEntry, Symbol};
pub use overrides::LayoutOverrides;
pub use source_text::SourceText;
pub use table::{DEFAULT_TABLE_LIMIT, Table, TableCell};
pub use view::{
    DrawRequest, HEADER_HEIGHT, InsertedRowFilter, Layout, SourceLayout, View, ViewModel,
};

use crate::replay::Replay;

/// The view registry, in tab order.
pub static VIEWS: &[&View] = &[
    &columns::VIEW, // The default.
    &interference::VIEW,
    &flow::VIEW,
    &liveness::VIEW,
    &output::VIEW,
];

/// Returns the views that can show `replay`. There is at least one.
pub fn iterate_available_views(replay: &Replay) -> impl Iterator<Item = &'static View> {
    VIEWS.iter().copied().filter(|view| (view.is_available)(replay))
}
