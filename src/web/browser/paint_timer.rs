//! Records the `performance.measure` entries `edit-to-paint` and `step-to-paint`.

use gloo::render::{AnimationFrame, request_animation_frame};
use gloo::utils::window;

use crate::app::state::TimingMark;

const EDIT_MEASURE: &str = "edit-to-paint";
const STEP_MEASURE: &str = "step-to-paint";

#[derive(Default)]
pub struct PaintTimer {
    /// The start of an edit has been marked, and its analysis has not arrived yet.
    is_edit_pending: bool,
    edit_frame: Option<AnimationFrame>,
    step_frame: Option<AnimationFrame>,
}

fn set_performance_mark(name: &str) {
    if let Some(performance) = window().performance() {
        performance.clear_marks_with_mark_name(name);
        let _ = performance.mark(name);
    }
}

/// Rendering and painting the canvas are done before the next frame begins.
fn measure_at_next_frame(name: &'static str) -> AnimationFrame {
    request_animation_frame(move |_| {
        window()
            .performance()
            .map(|performance| performance.measure_with_start_mark(name, &format!("{name}-start")));
    })
}

impl PaintTimer {
    pub fn record(&mut self, timing_mark: TimingMark) {
        match timing_mark {
            TimingMark::EditStarted => {
                set_performance_mark(&format!("{EDIT_MEASURE}-start"));
                self.is_edit_pending = true;
                self.edit_frame = None;
            }
            TimingMark::EditAnalyzed => {
                if std::mem::take(&mut self.is_edit_pending) {
                    self.edit_frame = Some(measure_at_next_frame(EDIT_MEASURE));
                }
            }
            TimingMark::EditFailed => self.is_edit_pending = false,
            TimingMark::StepStarted => {
                set_performance_mark(&format!("{STEP_MEASURE}-start"));
                self.step_frame = Some(measure_at_next_frame(STEP_MEASURE));
            }
        }
    }
}
