//! Observation of the size of an element.

use wasm_bindgen::prelude::*;
use web_sys::{Element, ResizeObserver};
use yew::prelude::*;

/// Reports each change in the size of an element, until it is dropped.
pub struct ResizeListener {
    pub observer: ResizeObserver,
    _callback: Closure<dyn Fn()>,
}

impl ResizeListener {
    pub fn new(on_resize: Callback<()>) -> Self {
        let callback = Closure::<dyn Fn()>::new(move || on_resize.emit(()));
        let observer = ResizeObserver::new(callback.as_ref().unchecked_ref());
        Self { observer: observer.expect("ResizeObserver must be supported"), _callback: callback }
    }
}

impl Drop for ResizeListener {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

/// The size of the element `node`, in CSS pixels.
#[hook]
pub fn use_element_size(node: NodeRef) -> (f64, f64) {
    let size = use_state_eq(|| (0.0, 0.0));
    let setter = size.setter();
    use_effect_with(node, |node| {
        let element: Element = node.cast().expect("the observed element must be rendered");
        let observed_element = element.clone();
        let measure_size =
            move |()| setter.set((element.client_width().into(), element.client_height().into()));
        measure_size(());
        let listener = ResizeListener::new(measure_size.into());
        listener.observer.observe(&observed_element);
        move || drop(listener)
    });
    *size
}
