//! Text shapes, their measurement and their truncation.

use super::{Color, Rect, ScenePoint};

/// The advance width of the monospace font, as a fraction of the font size.
const ADVANCE_WIDTH_RATIO: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Font {
    Code,
    BoldCode,
    Proportional,
    Heading,
}

impl Font {
    /// The CSS `font-family` value.
    pub fn family(self) -> &'static str {
        match self {
            Font::Code | Font::BoldCode => "'JetBrains Mono', ui-monospace, monospace",
            Font::Proportional | Font::Heading => "Inter, system-ui, sans-serif",
        }
    }

    pub fn weight(self) -> u16 {
        match self {
            Font::Code | Font::Proportional => 430,
            Font::Heading => 620,
            Font::BoldCode => 750,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Start,
    Center,
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub text: String,
    /// The anchor point. Its y coordinate is the vertical center of the text.
    pub position: ScenePoint,
    pub font: Font,
    pub size: f64,
    pub color: Color,
    pub align: Align,
    /// Whether the text is rotated 90° clockwise.
    pub is_rotated: bool,
}

impl Text {
    pub fn code(text: impl Into<String>, position: ScenePoint, color: Color) -> Self {
        Self {
            text: text.into(),
            position,
            font: Font::Code,
            size: 12.0,
            color,
            align: Align::Start,
            is_rotated: false,
        }
    }

    pub fn label(text: impl Into<String>, position: ScenePoint, color: Color) -> Self {
        Self { font: Font::Proportional, ..Self::code(text, position, color) }
    }

    pub fn heading(text: &str, position: ScenePoint) -> Self {
        Self {
            font: Font::Heading,
            size: 10.5,
            ..Self::code(text.to_ascii_uppercase(), position, Color::Muted)
        }
    }

    pub fn with_align(self, align: Align) -> Self {
        Self { align, ..self }
    }

    pub fn centered(self) -> Self {
        self.with_align(Align::Center)
    }

    pub fn with_size(self, size: f64) -> Self {
        Self { size, ..self }
    }

    pub fn with_bold(self, is_bold: bool) -> Self {
        Self { font: if is_bold { Font::BoldCode } else { self.font }, ..self }
    }

    /// Exact for the monospace font, and a slight overestimate for the proportional one.
    pub fn width(&self) -> f64 {
        self.text.chars().count() as f64 * self.size * ADVANCE_WIDTH_RATIO
    }

    /// The bounding box, one em high.
    pub fn bounds(&self) -> Rect {
        let ((x, y), length) = (self.position, self.width());
        let offset = match self.align {
            Align::Start => 0.0,
            Align::Center => length / 2.0,
            Align::End => length,
        };
        if self.is_rotated {
            Rect::new(x - self.size / 2.0, y - offset, self.size, length)
        } else {
            Rect::new(x - offset, y - self.size / 2.0, length, self.size)
        }
    }

    /// Truncates the text with an ellipsis to `max_width`. A name ending in a digit keeps its end.
    pub fn truncate_to(mut self, max_width: f64) -> Self {
        let max_chars = (max_width / (self.size * ADVANCE_WIDTH_RATIO) + 0.01) as usize;
        if self.text.chars().nth(max_chars).is_some() {
            self.text = match max_chars {
                0..=2 => String::new(),
                _ if self.text.ends_with(|character: char| character.is_ascii_digit())
                    && !self.text.contains(' ') =>
                {
                    let dropped_count = self.text.chars().count() + 1 - max_chars;
                    std::iter::once('…').chain(self.text.chars().skip(dropped_count)).collect()
                }
                _ => self.text.chars().take(max_chars - 1).chain(['…']).collect(),
            };
        }
        self
    }
}
