//! The scale of a view that has a content size.

use serde::{Deserialize, Serialize};

use super::ScenePoint;

/// A graph is enlarged at most this much to fill its pane.
const MAX_FIT_SCALE: f64 = 1.6;
/// The smallest scale at which code is comfortable to read.
const MIN_READABLE_SCALE: f64 = 0.75;
const MAX_SCALE: f64 = 4.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CanvasZoom {
    /// Like `Fit` if the content stays readable, and otherwise its natural size.
    #[default]
    Automatic,
    Fit,
    Scale(f64),
}

impl CanvasZoom {
    /// Returns the scale at which to show `content` in `pane`, which is at least `min_scale`.
    pub fn compute_scale(self, content: ScenePoint, pane: ScenePoint, min_scale: f64) -> f64 {
        // The spare pixel prevents a scroll bar that is due to rounding.
        let fit_scale =
            ((pane.0 - 1.0) / content.0).min((pane.1 - 1.0) / content.1).min(MAX_FIT_SCALE);
        let scale = match self {
            Self::Automatic if fit_scale < MIN_READABLE_SCALE => 1.0,
            Self::Automatic | Self::Fit => fit_scale,
            Self::Scale(scale) => scale,
        };
        scale.clamp(min_scale, MAX_SCALE)
    }
}
