//! Supplies the editor with the rows of inserted code that exist at the current step.

use serde::Serialize;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use super::step_context::StepContext;
use crate::app::state::{Action, CowRc};
use crate::scene::columns::inserted_rows::InsertedRow;
use crate::scene::view_filter::ViewFilter;
use crate::scene::{InsertedRowFilter, columns};
use crate::web::browser::Editor;

/// See `www/editor/inserted_rows.ts`.
#[derive(Serialize)]
struct EditorRow {
    gap: u32,
    text: String,
    frequency: Option<f64>,
}

#[derive(Clone, PartialEq)]
pub struct InsertedRowSource {
    /// Its selection is ignored.
    pub context: StepContext,
    pub filter: CowRc<ViewFilter>,
    pub kinds: InsertedRowFilter,
}

impl InsertedRowSource {
    fn list_rows(&self, first_gap: u32, last_gap: u32) -> Vec<InsertedRow> {
        let model = &self.context.model;
        let Some(chart) = columns::get_chart(&model.views, &model.replay) else {
            return Vec::new();
        };
        let step_state = self.context.step_state();
        chart.list_inserted_rows(&step_state, &self.filter, self.kinds, first_gap..=last_gap)
    }

    fn format_rows(&self, first_gap: u32, last_gap: u32) -> JsValue {
        let step_state = self.context.step_state();
        let format_row = |row: InsertedRow| EditorRow {
            gap: row.gap,
            text: row.format(&step_state),
            frequency: row.frequency(&step_state).map(|frequency| frequency as f64),
        };
        let rows = Vec::from_iter(self.list_rows(first_gap, last_gap).into_iter().map(format_row));
        serde_wasm_bindgen::to_value(&rows).expect("a row must be serializable")
    }

    fn handle_pointer(&self, gap: u32, index: usize, is_click: bool) {
        let selection = self.list_rows(gap, gap).get(index).and_then(|row| row.selection());
        self.context.dispatch.send(match selection {
            Some(selection) if is_click => Action::Select(selection),
            _ => Action::Hover(selection),
        });
    }
}

#[hook]
pub fn use_inserted_rows(editor: Option<Editor>, source: Option<InsertedRowSource>) {
    let source = source.map(|mut source| {
        (source.context.selection, source.context.hovered) = (None, None);
        source
    });
    // The editor calls these closures, so they live until it has received the next ones.
    let callbacks = use_mut_ref(|| None);
    use_effect_with((editor, source), move |(editor, source)| {
        let Some(editor) = editor else { return };
        let (rows_source, pointer_source) = (source.clone(), source.clone());
        let list_rows = Closure::<dyn Fn(u32, u32) -> JsValue>::new(move |first_gap, last_gap| {
            match &rows_source {
                Some(source) => source.format_rows(first_gap, last_gap),
                None => js_sys::Array::new().into(),
            }
        });
        let on_pointer = Closure::<dyn Fn(u32, usize, bool)>::new(move |gap, index, is_click| {
            if let Some(source) = &pointer_source {
                source.handle_pointer(gap, index, is_click);
            }
        });
        editor.set_inserted_row_source(list_rows.as_ref(), on_pointer.as_ref());
        callbacks.replace(Some((list_rows, on_pointer)));
    });
}
