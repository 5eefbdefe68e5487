//! The step that the panels show, and the rendering of its rich text and code, in which names are
//! links that can be hovered and selected.

use yew::prelude::*;

use super::expandable_list::ExpandableList;
use super::widgets::format_register_style;
use crate::allocation::Move;
use crate::allocation::listing::MovePosition;
use crate::app::state::function_model::FunctionModel;
use crate::app::state::{Action, CowRc};
use crate::replay::rich_text::{RichText, TextSpan};
use crate::replay::{Selection, StepState, glossary};
use crate::target::Register;
use crate::web::browser::Dispatch;

/// Cloned and compared in constant time, so that properties and row callbacks can hold it.
#[derive(Clone, PartialEq)]
pub struct StepContext {
    pub model: CowRc<FunctionModel>,
    pub step: usize,
    pub selection: Option<Selection>,
    pub hovered: Option<Selection>,
    pub dispatch: Dispatch,
}

/// Selects the state to draw: that of the step, or the one from which it is animated.
pub type StateGetter = fn(&StepContext) -> StepState<'_>;

/// The properties of a card that shows nothing but the step.
#[derive(Properties, PartialEq)]
pub struct StepProps {
    pub context: StepContext,
}

impl StepContext {
    pub fn step_state(&self) -> StepState<'_> {
        self.model.replay.at(self.step)
    }

    pub fn get_previous_state(&self) -> StepState<'_> {
        self.model.replay.at(self.step.saturating_sub(1))
    }

    /// The entity to highlight: the hovered one, or else the selected one.
    pub fn focus(&self) -> Option<Selection> {
        self.hovered.or(self.selection)
    }

    /// Renders an element that highlights `target` in all views while it is hovered.
    pub fn render_link(
        &self,
        target: Selection,
        class: Classes,
        style: Option<String>,
        content: Html,
    ) -> Html {
        html! {
            <span
                class={classes!("link", class, (self.focus() == Some(target)).then_some("is-focused"))}
                {style}
                onmouseenter={self.dispatch.bind(Action::Hover(Some(target)))}
                onmouseleave={self.dispatch.bind(Action::Hover(None))}
                onclick={self.dispatch.bind(Action::Select(target))}
            >
                { content }
            </span>
        }
    }

    pub fn render_rich_text(&self, rich_text: &RichText) -> Html {
        iter_spans(rich_text).map(|span| self.render_span(span)).collect()
    }

    /// Like [`Self::render_rich_text`], with a definition tooltip on each glossary term.
    pub fn render_with_glossary(&self, rich_text: &RichText) -> Html {
        let render_term = |(text, definition): (&str, Option<&'static str>)| match definition {
            Some(definition) => {
                html! { <span class="term" tabindex="0" data-definition={definition}>{ text }</span> }
            }
            None => text.into(),
        };
        let render_annotated_span = |span: &TextSpan| match span {
            TextSpan::Text(text) => glossary::annotate_terms(text).map(render_term).collect(),
            _ => self.render_span(span),
        };
        iter_spans(rich_text).map(render_annotated_span).collect()
    }

    pub fn render_span(&self, span: &TextSpan) -> Html {
        let compiled = self.model.replay.compiled();
        let text = span.spell(compiled);
        let render_name =
            |target, style| self.render_link(target, classes!("name"), style, text.as_str().into());
        match *span {
            TextSpan::Text(_) => text.into(),
            TextSpan::Value(value) => render_name(Selection::Value(value), None),
            TextSpan::Slot(slot) => render_name(Selection::Slot(slot), None),
            TextSpan::Register(register) => {
                render_name(Selection::Register(register), Some(format_register_style(register)))
            }
            TextSpan::Line(point) => {
                let line = Selection::Line(compiled.function.get_line_at(point));
                self.render_link(line, classes!("line"), None, text.into())
            }
            TextSpan::Omitted(ref items) => self.render_omitted_items(items.clone()),
            _ => html! { <code>{ text }</code> },
        }
    }

    /// Continues a list in a sentence: " and 3 more", which expands to ", x, y and z".
    fn render_omitted_items(&self, items: Vec<RichText>) -> Html {
        let (context, count) = (self.clone(), items.len());
        let render = move |visible_count: usize| {
            let render_item = |(index, item): (usize, &RichText)| {
                let separator = if index + 1 == count { " and " } else { ", " };
                html! { <>{ separator }{ context.render_rich_text(item) }</> }
            };
            items[..visible_count].iter().enumerate().map(render_item).collect::<Html>()
        };
        html! { <ExpandableList {count} initial_count={0} {render} /> }
    }

    /// Allocated code, with its registers in their colors.
    pub fn render_allocated_code(&self, code: &str) -> Html {
        let machine = &self.model.replay.compiled().machine;
        let resolve_name = |name: &str| {
            let has_name = |&register: &Register| {
                machine.register_name(register) == name.trim_start_matches('%')
            };
            machine.named_registers.iter().find(has_name).map(TextSpan::Register)
        };
        self.render_code(code, resolve_name)
    }

    /// Renders the move as one link, which overlays the links of its registers.
    pub fn render_inserted_move(&self, position: MovePosition, inserted: Move, code: &str) -> Html {
        self.render_link(
            Selection::Move(position, inserted),
            classes!("move"),
            None,
            self.render_allocated_code(code),
        )
    }

    pub fn render_source_code(&self, code: &str) -> Html {
        self.render_code(code, |name| self.model.find_value(name).map(TextSpan::Value))
    }

    fn render_code(&self, code: &str, resolve_name: impl Fn(&str) -> Option<TextSpan>) -> Html {
        let is_name_byte = |&byte: &u8| {
            !byte.is_ascii() || byte.is_ascii_alphanumeric() || b"%@$_.'".contains(&byte)
        };
        let tokens = code.as_bytes().chunk_by(|a, b| is_name_byte(a) == is_name_byte(b));
        let render_token = |token: &str| {
            resolve_name(token).map_or_else(|| token.into(), |span| self.render_span(&span))
        };
        tokens.map(|token| render_token(&String::from_utf8_lossy(token))).collect()
    }
}

/// Skips the separator before a list's omitted items, which render their own.
fn iter_spans(RichText { spans, .. }: &RichText) -> impl Iterator<Item = &TextSpan> {
    let is_separator = |index: usize| matches!(spans.get(index + 1), Some(TextSpan::Omitted(_)));
    (0..spans.len()).filter(move |&index| !is_separator(index)).map(|index| &spans[index])
}
