//! A view that is drawn on a canvas of its own. It follows the step and the editor's cursor, and
//! zooms if it has a content size.

use yew::prelude::*;

use super::canvas::Canvas;
use super::canvas_transition::Transition;
use super::step_context::{StateGetter, StepContext};
use super::view_pane::ViewProps;
use super::widgets::render_button;
use crate::app::state::Action;
use crate::app::state::layout::LayoutAction;
use crate::app::state::ui::UiAction;
use crate::replay::{Selection, StepState};
use crate::scene::{CanvasZoom, DrawRequest, Rect, Scene, ScenePoint, ViewModel, interference};
use crate::web::browser::platform::get_zoom;

/// The factor by which a button zooms.
const ZOOM_STEP: f64 = 1.4;

pub enum Message {
    Resize(ScenePoint),
    ZoomBy(f64),
    Fit,
    Select(Selection),
}

/// Requires that the model of the view can be built.
pub struct CanvasView {
    pane_size: ScenePoint,
    /// The line to keep in view, or `None` to follow the step.
    tracked_line: Option<u32>,
}

fn get_view_model(ViewProps { context, view, .. }: &ViewProps) -> &dyn ViewModel {
    let model = context.model.views.get_model(view, &context.model.replay);
    model.expect("`ViewPane` shows the error of a model that cannot be built")
}

impl CanvasView {
    fn compute_scale(&self, props: &ViewProps) -> f64 {
        let model = get_view_model(props);
        let zoom = props.preferences.get_view_zoom(&props.format_key());
        match model.compute_content_size(&props.context.step_state(), &props.overrides) {
            Some(size) => zoom.compute_scale(size, self.pane_size, model.get_min_scale()),
            None => 1.0,
        }
    }
}

impl Component for CanvasView {
    type Message = Message;
    type Properties = ViewProps;

    fn create(context: &Context<Self>) -> Self {
        let props = context.props();
        let step_rect =
            get_view_model(props).find_current_rect(&props.context.step_state(), &props.overrides);
        Self {
            pane_size: (0.0, 0.0),
            tracked_line: step_rect.is_none().then_some(props.cursor_line),
        }
    }

    fn changed(&mut self, context: &Context<Self>, old_props: &ViewProps) -> bool {
        let props = context.props();
        // An edit can renumber the step, but it is the cursor that the user watches.
        let is_same_model = props.context.model == old_props.context.model;
        if props.cursor_line != old_props.cursor_line {
            self.tracked_line = Some(props.cursor_line);
        } else if is_same_model && props.context.step != old_props.context.step {
            self.tracked_line = None;
        }
        true
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let props = context.props();
        let set_zoom =
            |zoom| props.context.dispatch.send(LayoutAction::ZoomView(props.format_key(), zoom));
        match message {
            Message::Resize(size) => self.pane_size = size,
            Message::ZoomBy(factor) => {
                set_zoom(CanvasZoom::Scale(self.compute_scale(props) * factor))
            }
            Message::Fit => set_zoom(CanvasZoom::Fit),
            Message::Select(selection) => {
                // Collapsing a loop moves its header, and zooming should keep a clicked line.
                if let Selection::Loop(_) | Selection::Line(_) = selection {
                    self.tracked_line = props.context.step_state().find_source_line(selection);
                }
                props.context.dispatch.send(Action::Select(selection));
            }
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (props, link) = (context.props(), context.link());
        let ViewProps { view, overrides, .. } = props;
        let (model, state) = (get_view_model(props), props.context.step_state());
        let (extent, scale) =
            (model.compute_content_size(&state, overrides), self.compute_scale(props));
        let scroll_target = match self.tracked_line {
            Some(line) => model.find_line_rect(&state, overrides, line),
            None => model.find_current_rect(&state, overrides),
        };
        let focus = props.context.focus().or(self.tracked_line.map(Selection::Line));
        let bind_draw = |get_state: StateGetter| {
            let props = props.clone();
            Callback::from(move |viewport| {
                draw_view(&props, &get_state(&props.context), viewport, scale, focus)
            })
        };
        let transition = Transition {
            context: props.context.clone(),
            draw_start: Some(bind_draw(StepContext::get_previous_state)),
        };
        let dispatch = &props.context.dispatch;
        let render_zoom_button = |text: &str, label: &'static str, factor: f64| {
            let onclick = link.callback(move |_| Message::ZoomBy(factor));
            html! { <button title={label} aria-label={label} {onclick}>{ text }</button> }
        };
        html! {
            <div class="beside canvas-view">
                <Canvas
                    class={view.name}
                    label={view.description}
                    draw={bind_draw(StepContext::step_state)}
                    transition={Some(transition)}
                    extent={extent.unwrap_or_default()}
                    scale={extent.map(|_| scale * get_zoom())}
                    {scroll_target}
                    on_hover={dispatch.map(Action::Hover)}
                    on_select={link.callback(Message::Select)}
                    on_resize={link.callback(Message::Resize)}
                    on_zoom={extent.map(|_| link.callback(Message::ZoomBy))}
                    on_drag={dispatch.map(|(name, position)| UiAction::MoveNode(name, position))}
                />
                <div class="canvas-controls">
                    if extent.is_some() {
                        { render_zoom_button("−", "Zoom out", ZOOM_STEP.recip()) }
                        <button onclick={link.callback(|_| Message::Fit)}>{ "Fit" }</button>
                        { render_zoom_button("+", "Zoom in", ZOOM_STEP) }
                    } else if !overrides.node_positions.is_empty() {
                        { render_button(dispatch, "Reset layout", UiAction::ResetNodes.into()) }
                    }
                </div>
            </div>
        }
    }
}

fn draw_view(
    props: &ViewProps,
    state: &StepState,
    viewport: Rect,
    scale: f64,
    focus: Option<Selection>,
) -> Scene {
    let ViewProps { context, overrides, manual_coloring, .. } = props;
    let request = DrawRequest {
        scale,
        overrides,
        selection: context.selection,
        focus,
        ..DrawRequest::new(viewport)
    };
    match manual_coloring {
        Some(coloring) => interference::get_graph(&context.model.views, &context.model.replay)
            .and_then(|graph| graph.draw_manual_graph(state, &request, &coloring.to_graph()))
            .unwrap_or_default(),
        None => get_view_model(props).draw(state, &request),
    }
}
