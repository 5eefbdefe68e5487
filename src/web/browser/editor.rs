//! Bindings to the CodeMirror editor in `www/editor`, which owns the document text.

use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::Element;

use super::Dispatch;
use crate::app::service::Splice;
use crate::app::state::EditorCommand;
use crate::app::state::source::EditorEvent;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = regscope)]
    #[derive(Clone, PartialEq)]
    pub type Editor;

    #[wasm_bindgen(constructor, js_namespace = regscope)]
    fn new(
        parent: &Element,
        header: &Element,
        on_change: JsValue,
        on_paste: JsValue,
        on_hover: JsValue,
    ) -> Editor;

    #[wasm_bindgen(method)]
    pub fn text(this: &Editor) -> String;

    #[wasm_bindgen(method)]
    pub fn line(this: &Editor, number: u32) -> String;

    #[wasm_bindgen(method)]
    pub fn length(this: &Editor) -> usize;

    #[wasm_bindgen(method, js_name = lineCount)]
    pub fn line_count(this: &Editor) -> usize;

    #[wasm_bindgen(method, js_name = takeUnsavedSplices)]
    fn take_unsaved_splices(this: &Editor) -> JsValue;

    #[wasm_bindgen(method, js_name = rowHeight)]
    pub fn row_height(this: &Editor) -> f64;

    #[wasm_bindgen(method, js_name = topRow)]
    pub fn top_row(this: &Editor) -> f64;

    #[wasm_bindgen(method, js_name = insertedRowScrollOffset)]
    pub fn inserted_row_scroll_offset(this: &Editor) -> f64;

    #[wasm_bindgen(method, js_name = gutterWidth)]
    pub fn gutter_width(this: &Editor) -> f64;

    #[wasm_bindgen(method, js_name = setInsertedRowSource)]
    pub fn set_inserted_row_source(this: &Editor, list_rows: &JsValue, on_pointer: &JsValue);

    #[wasm_bindgen(method, js_name = takeSplice)]
    fn take_splice(this: &Editor) -> JsValue;

    #[wasm_bindgen(method)]
    fn open(this: &Editor, text: &str);

    #[wasm_bindgen(method, js_name = showListing)]
    fn show_listing(this: &Editor, text: &str);

    #[wasm_bindgen(method, js_name = closeListing)]
    fn close_listing(this: &Editor);

    #[wasm_bindgen(method, js_name = setGrammar)]
    fn set_grammar(this: &Editor, grammar: JsValue);

    #[wasm_bindgen(method, js_name = showDiagnostics)]
    fn set_diagnostics(this: &Editor, diagnostics: JsValue);

    #[wasm_bindgen(method, js_name = highlightName)]
    fn highlight_name(this: &Editor, name: &str, first_line: u32, last_line: u32);

    #[wasm_bindgen(method, js_name = revealLine)]
    fn reveal_line(this: &Editor, line: u32);

    #[wasm_bindgen(method, js_name = scrollTo)]
    pub fn scroll_to(this: &Editor, line: u32);

    #[wasm_bindgen(method, js_name = setCursor)]
    fn set_cursor(this: &Editor, offset: u32);

    /// Breakpoints, folds and programmatic edits. See `www/editor/debugging.ts`.
    type DebugExtension;

    #[wasm_bindgen(method, getter, js_name = debugExtension)]
    fn debug_extension(this: &Editor) -> DebugExtension;

    #[wasm_bindgen(method)]
    fn breakpoints(this: &DebugExtension) -> Vec<u32>;

    #[wasm_bindgen(method, js_name = toggleBreakpoints)]
    fn toggle_breakpoints(this: &DebugExtension, lines: Vec<u32>);

    #[wasm_bindgen(method)]
    fn folds(this: &DebugExtension) -> Vec<u32>;

    #[wasm_bindgen(method, js_name = setFolds)]
    fn set_folds(this: &DebugExtension, lines: Vec<u32>);

    #[wasm_bindgen(method, js_name = replaceLines)]
    fn replace_lines(this: &DebugExtension, line: u32, count: u32, text: &str);
}

fn to_js_value(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).expect("an editor command must be serializable")
}

impl Editor {
    pub(super) fn mount(parent: &Element, header: &Element, dispatch: &Dispatch) -> Self {
        let change_dispatch = dispatch.clone();
        let on_change = Closure::<dyn Fn(bool, u32)>::new(move |is_edit, cursor_line| {
            change_dispatch.send(if is_edit {
                EditorEvent::Edited { cursor_line }
            } else {
                EditorEvent::CursorMoved { cursor_line }
            });
        });
        let paste_dispatch = dispatch.clone();
        let on_paste = Closure::<dyn Fn(String)>::new(move |text| {
            paste_dispatch.send(EditorEvent::Pasted(text));
        });
        let hover_dispatch = dispatch.clone();
        let on_hover = Closure::<dyn Fn(String, u32)>::new(move |name, line| {
            hover_dispatch.send(EditorEvent::NameHovered { name, line });
        });
        Self::new(
            parent,
            header,
            on_change.into_js_value(),
            on_paste.into_js_value(),
            on_hover.into_js_value(),
        )
    }

    pub(super) fn take_edits(&self) -> Option<Splice> {
        serde_wasm_bindgen::from_value(self.take_splice())
            .expect("takeSplice must return a splice or null")
    }

    pub(super) fn take_unsaved_edits(&self) -> Vec<Splice> {
        serde_wasm_bindgen::from_value(self.take_unsaved_splices())
            .expect("takeUnsavedSplices must return an array of splices")
    }

    pub(super) fn read_marks(&self) -> EditorEvent {
        let debug_extension = self.debug_extension();
        let folds = debug_extension.folds().as_chunks().0.to_vec();
        EditorEvent::MarksChanged { breakpoints: debug_extension.breakpoints(), folds }
    }

    pub(super) fn run_command(&self, command: EditorCommand, dispatch: &Dispatch) {
        match command {
            EditorCommand::Open { text, marks } => {
                self.open(&text);
                self.debug_extension().toggle_breakpoints(marks.breakpoints);
                self.debug_extension().set_folds(marks.folds.into_flattened());
                dispatch.send(EditorEvent::Opened);
            }
            EditorCommand::ShowListing(text) => self.show_listing(&text),
            EditorCommand::CloseListing => self.close_listing(),
            EditorCommand::SetNotation(notation) => {
                self.set_grammar(to_js_value(&notation.grammar()));
            }
            EditorCommand::ShowDiagnostics(diagnostics) => {
                self.set_diagnostics(to_js_value(&diagnostics));
            }
            EditorCommand::HighlightName { name, first_line, last_line } => {
                self.highlight_name(&name, first_line, last_line);
            }
            EditorCommand::RevealLine(line) => self.reveal_line(line),
            EditorCommand::ScrollToLine(line) => self.scroll_to(line),
            EditorCommand::SetCursor(offset) => self.set_cursor(offset),
            EditorCommand::ToggleBreakpoints(lines) => {
                self.debug_extension().toggle_breakpoints(lines)
            }
            EditorCommand::SetFolds(folds) => {
                self.debug_extension().set_folds(folds.into_flattened())
            }
            EditorCommand::ReplaceLines { line, count, text } => {
                self.debug_extension().replace_lines(line, count, &text);
            }
        }
    }
}
