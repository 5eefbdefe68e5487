//! Text with typed entity references, so that the page can link names and never parses them as
//! markup.

use super::Claim;
use crate::allocation::{Location, MoveSource, Slot};
use crate::compiled::Compiled;
use crate::ir::{Block, Constant, Inst, Point, Value};
use crate::target::Register;

/// A list is truncated to this many items, unless it has exactly one more.
const MAX_LISTED_ITEMS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TextSpan {
    Text(String),
    Code(String),
    Value(Value),
    Block(Block),
    Register(Register),
    Slot(Slot),
    Constant(Constant),
    /// "line 8".
    Line(Point),
    /// The items that a [`TextList`] does not show: "7 more".
    Omitted(Vec<RichText>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RichText {
    pub spans: Vec<TextSpan>,
    /// What the text asserts. Concatenation keeps the claims of every part.
    pub claims: Vec<Claim>,
}

/// Concatenates values that convert into [`RichText`].
macro_rules! rich_text {
    ($($part:expr),* $(,)?) => {{
        let mut text = $crate::explain::rich_text::RichText::default();
        $(text.push($part);)*
        text
    }};
}
pub(crate) use rich_text;

impl TextSpan {
    pub fn spell(&self, compiled: &Compiled) -> String {
        let function = &compiled.function;
        match *self {
            TextSpan::Text(ref text) | TextSpan::Code(ref text) => text.clone(),
            TextSpan::Value(value) => function.value_name(value).to_owned(),
            TextSpan::Block(block) => function.block_name(block).to_owned(),
            TextSpan::Register(register) => compiled.machine.register_name(register).to_owned(),
            TextSpan::Slot(slot) => compiled.allocation.frame.slot_name(slot),
            TextSpan::Constant(constant) => function.constant_text(constant).to_owned(),
            TextSpan::Omitted(ref items) => format!("{} more", items.len()),
            TextSpan::Line(point) => match function.get_source_position(point) {
                Some(position) => format!("position {position}"),
                None => format!("line {}", function.get_line_at(point)),
            },
        }
    }
}

impl RichText {
    pub fn push(&mut self, content: impl Into<RichText>) {
        let RichText { spans, claims } = content.into();
        self.spans.extend(spans);
        self.claims.extend(claims);
    }

    /// Adds a sentence, with a space before it if it is not the first.
    pub fn push_sentence(&mut self, sentence: impl Into<RichText>) {
        if !self.spans.is_empty() {
            self.push(" ");
        }
        self.push(sentence);
    }

    pub fn spell(&self, compiled: &Compiled) -> String {
        self.spans.iter().map(|span| span.spell(compiled)).collect()
    }
}

/// "a, b and c", or "a, b and 7 more".
pub struct TextList {
    text: RichText,
    pub count: usize,
}

impl TextList {
    pub fn new<T: Into<RichText>>(items: impl IntoIterator<Item = T>) -> Self {
        let mut listed_items: Vec<RichText> = items.into_iter().map(Into::into).collect();
        let count = listed_items.len();
        if count > MAX_LISTED_ITEMS + 1 {
            let mut omitted_items = listed_items.split_off(MAX_LISTED_ITEMS);
            let claims = omitted_items.iter_mut().flat_map(|item| item.claims.drain(..)).collect();
            listed_items.push(RichText { spans: vec![TextSpan::Omitted(omitted_items)], claims });
        }
        let (mut text, last_index) = (RichText::default(), listed_items.len().saturating_sub(1));
        for (index, item) in listed_items.into_iter().enumerate() {
            if index > 0 {
                text.push(if index == last_index { " and " } else { ", " });
            }
            text.push(item);
        }
        Self { text, count }
    }

    /// `None` if there are no items.
    pub fn non_empty<T: Into<RichText>>(items: impl IntoIterator<Item = T>) -> Option<Self> {
        Some(Self::new(items)).filter(|list| list.count > 0)
    }

    /// Returns `plural` if the list has more than one item, otherwise `singular`.
    pub fn pluralize(&self, singular: &'static str, plural: &'static str) -> &'static str {
        if self.count > 1 { plural } else { singular }
    }
}

impl From<&TextList> for RichText {
    fn from(list: &TextList) -> Self {
        if list.count == 0 { "nothing".into() } else { list.text.clone() }
    }
}

macro_rules! impl_from_for_rich_text {
    ($($from:ty => $to_span:expr),* $(,)?) => {$(
        impl From<$from> for RichText {
            fn from(part: $from) -> Self {
                RichText { spans: vec![$to_span(part)], claims: Vec::new() }
            }
        }
    )*};
}

impl_from_for_rich_text! {
    TextSpan => std::convert::identity,
    String => TextSpan::Text,
    &str => |text: &str| TextSpan::Text(text.to_owned()),
    u32 => |number: u32| TextSpan::Text(number.to_string()),
    Value => TextSpan::Value,
    Block => TextSpan::Block,
    Register => TextSpan::Register,
    Slot => TextSpan::Slot,
    Point => TextSpan::Line,
    Inst => |inst| TextSpan::Line(Point::at(inst)),
}

/// Empty text that makes the claim, for a sentence that does not name the claim's subject.
impl From<Claim> for RichText {
    fn from(claim: Claim) -> Self {
        Self { spans: Vec::new(), claims: vec![claim] }
    }
}

impl From<Location> for RichText {
    fn from(location: Location) -> Self {
        match location {
            Location::Register(register) => register.into(),
            Location::Slot(slot) => slot.into(),
        }
    }
}

impl From<MoveSource> for RichText {
    fn from(source: MoveSource) -> Self {
        match source {
            MoveSource::Location(location) => location.into(),
            MoveSource::Constant(constant) => TextSpan::Constant(constant).into(),
        }
    }
}

impl<T: Into<RichText>> From<Option<T>> for RichText {
    fn from(content: Option<T>) -> Self {
        content.map_or_else(RichText::default, Into::into)
    }
}
