//! The zoom and the pane edges. They suit one screen, so the browser stores them and links do not.

use serde::{Deserialize, Serialize};

use super::{State, Storage};
use crate::app::pane_layout::Zoom;
use crate::scene::CanvasZoom;

const LAYOUT_KEY: &str = "regscope.layout";

/// An edge is a fraction of its parent's width, or `None` for the default position.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LayoutPreferences {
    pub text_zoom: Zoom,
    /// The last view that was zoomed in a pane of its own, by its key, and its zoom.
    view_zoom: Option<(String, CanvasZoom)>,
    pub text_edge: Option<f64>,
    pub panel_edge: Option<f64>,
}

#[derive(Clone)]
pub enum LayoutAction {
    ZoomText(Zoom),
    /// The string identifies one view of one function.
    ZoomView(String, CanvasZoom),
    MoveTextSplitter(Option<f64>),
    MovePanelSplitter(Option<f64>),
}

impl LayoutPreferences {
    /// Returns the defaults if nothing valid is stored.
    pub(super) fn load(storage: &dyn Storage) -> Self {
        let json = storage.get_item(LAYOUT_KEY).unwrap_or_default();
        serde_json::from_str(&json).unwrap_or_default()
    }

    pub fn get_view_zoom(&self, view_key: &str) -> CanvasZoom {
        match &self.view_zoom {
            Some((key, zoom)) if key == view_key => *zoom,
            _ => CanvasZoom::default(),
        }
    }
}

pub(super) fn apply_action(state: &mut State, storage: &mut dyn Storage, action: LayoutAction) {
    let ui = &mut *state.ui;
    match action {
        LayoutAction::ZoomText(zoom) => ui.layout.text_zoom = zoom,
        LayoutAction::ZoomView(key, zoom) => ui.layout.view_zoom = Some((key, zoom)),
        LayoutAction::MoveTextSplitter(edge) => ui.layout.text_edge = edge,
        LayoutAction::MovePanelSplitter(edge) => ui.layout.panel_edge = edge,
    }
    if !ui.is_embedded {
        let json = serde_json::to_string(&ui.layout).expect("a layout must be serializable");
        storage.set_item(LAYOUT_KEY, &json);
    }
}
