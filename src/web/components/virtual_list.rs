//! A virtualized list: only the visible rows are in the DOM.

use web_sys::Element;
use yew::prelude::*;

use super::element_size::ResizeListener;
use crate::web::browser::platform::get_zoom;

/// Extra rows rendered beyond each edge of the viewport, so that fast scrolling shows no gap.
const OVERSCAN_ROWS: usize = 4;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub count: usize,
    pub row: Callback<usize, Html>,
    /// In pixels at the default font size.
    pub row_height: f64,
    /// Scrolled into view whenever it changes.
    #[prop_or_default]
    pub scroll_target: Option<usize>,
    #[prop_or_default]
    pub class: Classes,
    pub label: AttrValue,
}

pub struct VirtualList {
    scroller: NodeRef,
    visible_rows: std::ops::Range<usize>,
    last_scroll_target: Option<usize>,
    resize_listener: ResizeListener,
}

impl Component for VirtualList {
    /// Sent when the list is scrolled or resized.
    type Message = ();
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let resize_listener = ResizeListener::new(context.link().callback(|()| ()));
        Self {
            scroller: NodeRef::default(),
            visible_rows: 0..0,
            last_scroll_target: None,
            resize_listener,
        }
    }

    fn update(&mut self, context: &Context<Self>, (): ()) -> bool {
        let Some(scroller) = self.scroller.cast::<Element>() else { return false };
        let height = context.props().row_height * get_zoom();
        let first = (f64::from(scroller.scroll_top()) / height) as usize;
        let count = (f64::from(scroller.client_height()) / height) as usize + 1;
        let visible_rows = first.saturating_sub(OVERSCAN_ROWS)..first + count + OVERSCAN_ROWS;
        std::mem::replace(&mut self.visible_rows, visible_rows.clone()) != visible_rows
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let props = context.props();
        let (visible_rows, row_height) = (
            self.visible_rows.start..self.visible_rows.end.min(props.count),
            props.row_height / 16.0,
        );
        let (top_padding, total_height) = (
            visible_rows.start.min(props.count) as f64 * row_height,
            props.count as f64 * row_height,
        );
        html! {
            <div
                ref={&self.scroller}
                class={classes!("rows", props.class.clone())}
                role="group"
                aria-label={&props.label}
                tabindex="0"
                onscroll={context.link().callback(|_| ())}
            >
                <div style={format!("--row:{row_height}rem;height:{total_height}rem;padding-top:{top_padding}rem")}>
                    { for visible_rows.map(|index| props.row.emit(index)) }
                </div>
            </div>
        }
    }

    fn rendered(&mut self, context: &Context<Self>, is_first_render: bool) {
        let (props, Some(scroller)) = (context.props(), self.scroller.cast::<Element>()) else {
            return;
        };
        if is_first_render {
            self.resize_listener.observer.observe(&scroller);
            // The observer first reports a frame later, and the list would be empty until then.
            context.link().send_message(());
        }
        let previous_target = std::mem::replace(&mut self.last_scroll_target, props.scroll_target);
        if let Some(index) = props.scroll_target.filter(|_| previous_target != props.scroll_target)
        {
            let (height, viewport_height) =
                (props.row_height * get_zoom(), f64::from(scroller.client_height()));
            let (top, margin) =
                (index as f64 * height, (2.0 * height).min((viewport_height - height) / 2.0));
            let scroll_top = f64::from(scroller.scroll_top())
                .min(top - margin)
                .max(top + height + margin - viewport_height);
            scroller.scroll_to_with_x_and_y(f64::from(scroller.scroll_left()), scroll_top);
            context.link().send_message(());
        }
    }
}
