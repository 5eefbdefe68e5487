//! The animation of a step: a second canvas shows the state before it, and fades out.
//!
//! The canvas below shows the outcome at once, and the style sheet runs the animation. A step
//! therefore costs one more scene, and nothing waits for it.

use js_sys::Date;
use yew::prelude::*;

use super::step_context::StepContext;
use crate::scene::{Rect, Scene};
use crate::web::browser::platform;

/// A step that follows the previous one sooner than this is not animated.
const MIN_STEP_INTERVAL_MS: f64 = 300.0;

#[derive(PartialEq, Clone)]
pub struct Transition {
    pub context: StepContext,
    /// Draws the first frame. `None` if this step has no animation.
    pub draw_start: Option<Callback<Rect, Scene>>,
}

#[derive(Default)]
pub struct TransitionOverlay {
    pub canvas: NodeRef,
    /// The step whose animation is running.
    pub animated_step: Option<usize>,
    last_step_time: f64,
}

impl TransitionOverlay {
    /// Starts an animation at a step forward, and cancels it at any other change of step.
    pub fn update(&mut self, previous: Option<&Transition>, current: Option<&Transition>) {
        let (Some(previous), Some(Transition { context, draw_start: Some(_) })) =
            (previous, current)
        else {
            self.animated_step = None;
            return;
        };
        if context.model != previous.context.model {
            self.animated_step = None;
        } else if context.step != previous.context.step {
            let now = Date::now();
            let is_animated = context.step > previous.context.step
                && now - self.last_step_time >= MIN_STEP_INTERVAL_MS
                && !platform::prefers_reduced_motion();
            self.animated_step = is_animated.then_some(context.step);
            self.last_step_time = now;
        }
    }

    pub fn render(&self, on_end: Callback<AnimationEvent>) -> Html {
        html! {
            // A new key restarts the animation.
            if let Some(step) = self.animated_step {
                <canvas key={step} ref={&self.canvas} class="transition" aria-hidden="true" onanimationend={on_end} />
            }
        }
    }
}
