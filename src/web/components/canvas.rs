//! A virtualized canvas: it has the size of the pane, under a transparent scroll container that
//! has the size of the scene.

use gloo::events::{EventListener, EventListenerOptions};
use gloo::utils::{document, window};
use wasm_bindgen::prelude::*;
use web_sys::{Element, EventTarget, HtmlCanvasElement};
use yew::prelude::*;

use super::canvas_gesture::{Gesture, GestureTarget};
use super::canvas_transition::{Transition, TransitionOverlay};
use super::element_size::ResizeListener;
use super::list_popover::{ExpandedList, ListPopover};
use crate::replay::Selection;
use crate::scene::{Rect, RelativePosition, Scene, ScenePoint};
use crate::web::browser::painter::{self, Background};
use crate::web::browser::platform::{self, APPEARANCE_EVENT, get_zoom};

#[derive(Properties, PartialEq)]
pub struct Props {
    /// Draws the part of the scene that is on screen.
    pub draw: Callback<Rect, Scene>,
    #[prop_or_default]
    pub transition: Option<Transition>,
    /// The size of the scene, unless the children determine it.
    #[prop_or_default]
    pub extent: (f64, f64),
    /// CSS pixels for each scene unit. The default follows the page's font size.
    #[prop_or_default]
    pub scale: Option<f64>,
    /// Scrolled into view whenever it changes.
    #[prop_or_default]
    pub scroll_target: Option<Rect>,
    #[prop_or_default]
    pub on_hover: Callback<Option<Selection>>,
    #[prop_or_default]
    pub on_select: Callback<Selection>,
    /// Receives the size of the pane, at the default font size.
    #[prop_or_default]
    pub on_resize: Callback<ScenePoint>,
    /// Receives the factor by which Ctrl+wheel zooms. If it is set, dragging pans the scene.
    #[prop_or_default]
    pub on_zoom: Option<Callback<f64>>,
    /// Receives the name and the new position of a drag handle.
    #[prop_or_default]
    pub on_drag: Callback<(String, RelativePosition)>,
    /// The accessible name of the canvas.
    pub label: AttrValue,
    #[prop_or_default]
    pub class: Classes,
    #[prop_or_default]
    pub children: Html,
}

pub enum Message {
    Repaint,
    EndTransition,
    Resize,
    PointerDown(PointerEvent),
    PointerMove(PointerEvent),
    Click(MouseEvent),
    SetList(Option<ExpandedList>),
    Zoom(WheelEvent),
}

pub struct Canvas {
    canvas: NodeRef,
    scroller: NodeRef,
    scene: Scene,
    overlay: TransitionOverlay,
    /// Where an overflow marker was clicked. Its list arrives with the first scene that focuses it.
    pending_list_position: Option<(i32, i32)>,
    expanded_list: Option<ExpandedList>,
    last_scroll_target: Option<Rect>,
    /// The viewport and the scale of `scene`.
    painted_viewport: (Rect, f64),
    /// The point of the pane that the next change of scale keeps in place, in CSS pixels.
    zoom_anchor: Option<ScenePoint>,
    /// Outlasts the release of the pointer, so that the click that ends a drag is ignored.
    gesture: Option<Gesture>,
    wheel_listener: Option<EventListener>,
    resize_listener: ResizeListener,
    _listeners: [EventListener; 2],
}

fn get_viewport(scroller: &Element, zoom: f64) -> Rect {
    let (left, top) = (scroller.scroll_left(), scroller.scroll_top());
    let [x, y, width, height] = [left, top, scroller.client_width(), scroller.client_height()]
        .map(|pixels| pixels as f64 / zoom);
    Rect::new(x, y, width, height)
}

impl Props {
    fn get_effective_scale(&self) -> f64 {
        self.scale.unwrap_or_else(get_zoom)
    }
}

/// Sizes the bitmap of `canvas` to its element, and paints `scene` on it.
fn paint_canvas(canvas: &HtmlCanvasElement, scene: &Scene, zoom: f64) -> Option<()> {
    let pixel_ratio = window().device_pixel_ratio();
    let to_device_pixels = |length: i32| (f64::from(length) * pixel_ratio).round() as u32;
    let size = (to_device_pixels(canvas.client_width()), to_device_pixels(canvas.client_height()));
    if size != (canvas.width(), canvas.height()) {
        canvas.set_width(size.0);
        canvas.set_height(size.1);
    }
    let background = if platform::is_dark_theme() { Background::Dark } else { Background::Light };
    painter::paint_scene(canvas, scene, zoom * pixel_ratio, background).ok()
}

impl Canvas {
    fn paint(&mut self, props: &Props) -> Option<()> {
        let zoom = props.get_effective_scale();
        let viewport = get_viewport(&self.scroller.cast()?, zoom);
        let is_visible = viewport.width > 0.0 && viewport.height > 0.0;
        self.scene = if is_visible { props.draw.emit(viewport) } else { Scene::default() };
        self.painted_viewport = (viewport, zoom);
        paint_canvas(&self.canvas.cast()?, &self.scene, zoom)?;

        let overlay_canvas = self.overlay.canvas.cast().filter(|_| is_visible)?;
        let draw_start = props.transition.as_ref()?.draw_start.as_ref()?;
        paint_canvas(&overlay_canvas, &draw_start.emit(viewport), zoom)
    }

    fn scroll_into_view(&self, rect: Rect, zoom: f64) -> Option<()> {
        let scroller = self.scroller.cast::<Element>()?;
        let viewport = get_viewport(&scroller, zoom);
        if !(viewport.contains((rect.x, rect.y))
            && viewport.contains((rect.right(), rect.bottom())))
        {
            let (x, y) = rect.center();
            let (left, top) = (x - viewport.width / 2.0, y - viewport.height / 2.0);
            scroller.scroll_to_with_x_and_y(left * zoom, top * zoom);
        }
        Some(())
    }

    /// Scrolls so that a change of scale keeps the zoom anchor in place. Without one, it keeps the
    /// revealed rectangle if that is visible, and otherwise the center.
    fn scroll_to_zoom_anchor(&mut self, props: &Props) -> Option<()> {
        let ((viewport, old_scale), scale) = (self.painted_viewport, props.get_effective_scale());
        let anchor = self.zoom_anchor.take();
        if scale == old_scale || props.on_zoom.is_none() {
            return None;
        }
        let scroller = self.scroller.cast::<Element>()?;
        // A scene that is smaller than the viewport is centered in it.
        let left = viewport.x - (viewport.width - props.extent.0).max(0.0) / 2.0;
        let top = viewport.y - (viewport.height - props.extent.1).max(0.0) / 2.0;
        let visible_area = Rect { x: left, y: top, ..viewport };
        let (x, y) = match (anchor, props.scroll_target.map(Rect::center)) {
            (Some((x, y)), _) => (left + x / old_scale, top + y / old_scale),
            (None, Some(center)) if visible_area.contains(center) => center,
            (None, _) => visible_area.center(),
        };
        scroller.scroll_to_with_x_and_y(
            x * scale - (x - left) * old_scale,
            y * scale - (y - top) * old_scale,
        );
        Some(())
    }

    /// The position of `event` within the pane, in CSS pixels.
    fn locate_pointer(&self, event: &MouseEvent) -> Option<ScenePoint> {
        let bounds = self.canvas.cast::<Element>()?.get_bounding_client_rect();
        let (x, y) = (f64::from(event.client_x()), f64::from(event.client_y()));
        Some((x - bounds.left(), y - bounds.top()))
    }

    /// Returns `None` if `event` is over a scroll bar, or over a child, which handles its own events.
    fn locate_in_scene(&self, event: &MouseEvent) -> Option<ScenePoint> {
        let target = event.target_dyn_into::<Element>()?;
        let is_over_scene = Some(&target) == self.scroller.cast().as_ref()
            || target.class_name() == "canvas-extent";
        let ((viewport, scale), (x, y)) = (self.painted_viewport, self.locate_pointer(event)?);
        let (x, y) = (x / scale, y / scale);
        (is_over_scene && x < viewport.width && y < viewport.height).then_some((x, y))
    }

    fn hit_test(&self, event: &MouseEvent) -> Option<Selection> {
        self.scene.hit_test(self.locate_in_scene(event)?)
    }

    fn start_gesture(&self, props: &Props, event: &PointerEvent) -> Option<Gesture> {
        let point = self.locate_in_scene(event).filter(|_| event.button() == 0)?;
        let target = match self.scene.find_drag_handle(point) {
            Some(handle) => GestureTarget::Handle(handle.clone()),
            // The browser pans for a touch.
            None if props.on_zoom.is_none() || event.pointer_type() == "touch" => return None,
            None => GestureTarget::Scene((self.painted_viewport.0.x, self.painted_viewport.0.y)),
        };
        Some(Gesture::new(target, self.locate_pointer(event)?))
    }

    /// Continues the gesture while a button is pressed, and otherwise reports what is hovered.
    fn handle_pointer_move(&mut self, props: &Props, event: &PointerEvent) -> Option<()> {
        let (scroller, scale) = (self.scroller.cast::<Element>()?, self.painted_viewport.1);
        if event.buttons() == 0 {
            self.gesture = None;
            let point = self.locate_in_scene(event)?;
            let target = self.scene.hit_test(point);
            let can_drag = self.scene.find_drag_handle(point).is_some()
                || props.on_zoom.is_some() && target.is_none();
            _ = scroller.toggle_attribute_with_force("data-points", target.is_some());
            _ = scroller.toggle_attribute_with_force("data-grab", can_drag);
            props.on_hover.emit(target);
            return Some(());
        }
        let pointer = self.locate_pointer(event)?;
        let gesture = self.gesture.as_mut()?;
        let (dx, dy) = gesture.track_pointer(pointer)?;
        _ = scroller.set_pointer_capture(event.pointer_id());
        match &gesture.target {
            GestureTarget::Handle(handle) => {
                let position = handle.compute_position((dx / scale, dy / scale));
                props.on_drag.emit((handle.name.clone(), position));
            }
            GestureTarget::Scene((x, y)) => {
                scroller.scroll_to_with_x_and_y(x * scale - dx, y * scale - dy)
            }
        }
        Some(())
    }

    /// Yew would make the listener global, which delays all scrolling.
    fn add_wheel_listener(scroller: &Element, on_wheel: Callback<WheelEvent>) -> EventListener {
        let options = EventListenerOptions::enable_prevent_default();
        EventListener::new_with_options(scroller, "wheel", options, move |event| {
            let event: &WheelEvent = event.unchecked_ref();
            if event.ctrl_key() || event.meta_key() {
                event.prevent_default();
                on_wheel.emit(event.clone());
            }
        })
    }
}

impl Component for Canvas {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let repaint = context.link().callback(|()| Message::Repaint);
        let add_repaint_listener = |target: &EventTarget, event_name: &'static str| {
            let repaint = repaint.clone();
            EventListener::new(target, event_name, move |_| repaint.emit(()))
        };
        Self {
            canvas: NodeRef::default(),
            scroller: NodeRef::default(),
            scene: Scene::default(),
            overlay: TransitionOverlay::default(),
            pending_list_position: None,
            expanded_list: None,
            last_scroll_target: None,
            painted_viewport: (Rect::default(), 1.0),
            zoom_anchor: None,
            gesture: None,
            wheel_listener: None,
            resize_listener: ResizeListener::new(context.link().callback(|()| Message::Resize)),
            _listeners: [
                add_repaint_listener(&document().fonts(), "loadingdone"),
                add_repaint_listener(&window(), APPEARANCE_EVENT),
            ],
        }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let props = context.props();
        match message {
            Message::Repaint => _ = self.paint(props),
            Message::EndTransition => return self.overlay.animated_step.take().is_some(),
            Message::Resize => {
                if let Some(canvas) = self.canvas.cast::<Element>() {
                    let bounds = canvas.get_bounding_client_rect();
                    props
                        .on_resize
                        .emit((bounds.width() / get_zoom(), bounds.height() / get_zoom()));
                }
                self.paint(props);
            }
            Message::PointerDown(event) => self.gesture = self.start_gesture(props, &event),
            Message::PointerMove(event) => _ = self.handle_pointer_move(props, &event),
            Message::Click(event) => match self.hit_test(&event) {
                _ if self.gesture.take().is_some_and(|gesture| gesture.is_drag) => {}
                marker @ Some(Selection::OverflowMarker(..)) => {
                    props.on_hover.emit(marker);
                    self.pending_list_position = Some((event.client_x(), event.client_y()));
                    return true;
                }
                Some(target) => props.on_select.emit(target),
                None => {}
            },
            Message::SetList(list) => {
                self.expanded_list = list;
                return true;
            }
            Message::Zoom(event) => {
                self.zoom_anchor = self.locate_pointer(&event);
                // A notch of a wheel is about 100 pixels, and a pinch sends many small deltas.
                let factor = (-0.01 * event.delta_y().clamp(-25.0, 25.0)).exp();
                props.on_zoom.iter().for_each(|on_zoom| on_zoom.emit(factor));
            }
        }
        false
    }

    fn changed(&mut self, context: &Context<Self>, old_props: &Props) -> bool {
        self.overlay.update(old_props.transition.as_ref(), context.props().transition.as_ref());
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (props, link) = (context.props(), context.link());
        let (factor, unit) = props.scale.map_or((1.0 / 16.0, "rem"), |scale| (scale, "px"));
        let (width, height) = (props.extent.0 * factor, props.extent.1 * factor);
        html! {
            <div class={classes!("canvas", props.class.clone())}>
                <canvas ref={&self.canvas} role="img" aria-label={&props.label} />
                { self.overlay.render(link.callback(|_| Message::EndTransition)) }
                <div
                    ref={&self.scroller}
                    class="canvas-scroller"
                    tabindex={(props.extent != (0.0, 0.0)).then_some("0")}
                    onscroll={link.callback(|_| Message::Repaint)}
                    onpointerdown={link.callback(Message::PointerDown)}
                    onpointermove={link.callback(Message::PointerMove)}
                    onmouseleave={props.on_hover.reform(|_| None)}
                    onclick={link.callback(Message::Click)}
                >
                    <div class="canvas-extent" style={format!("width:{width}{unit};height:{height}{unit}")} />
                    { props.children.clone() }
                </div>
                if let Some(list) = self.expanded_list.clone() {
                    <ListPopover {list} on_select={&props.on_select} on_close={link.callback(|()| Message::SetList(None))} />
                }
            </div>
        }
    }

    fn rendered(&mut self, context: &Context<Self>, is_first_render: bool) {
        let props = context.props();
        if let Some(scroller) = self.scroller.cast().filter(|_| is_first_render) {
            self.resize_listener.observer.observe(&scroller);
            let add_listener =
                |_| Self::add_wheel_listener(&scroller, context.link().callback(Message::Zoom));
            self.wheel_listener = props.on_zoom.as_ref().map(add_listener);
        }
        self.scroll_to_zoom_anchor(props);
        if std::mem::replace(&mut self.last_scroll_target, props.scroll_target)
            != props.scroll_target
        {
            props
                .scroll_target
                .and_then(|rect| self.scroll_into_view(rect, props.get_effective_scale()));
        }
        self.paint(props);
        let items = self.scene.expanded_list.as_slice();
        if let Some(position) = self.pending_list_position.take_if(|_| !items.is_empty()) {
            let list = ExpandedList { items: items.into(), position };
            context.link().send_message(Message::SetList(Some(list)));
        }
    }
}
