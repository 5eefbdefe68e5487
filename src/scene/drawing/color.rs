//! Semantic colors. The register colors are reserved for registers.

use crate::target::Register;

/// Light and dark theme variants, each with a contrast ratio of at least 4.5:1 to the background.
/// The first eight differ in lightness as well as hue, for color-blind users. Labels and columns
/// also identify each register, so color is never the only indication.
const REGISTER_COLORS: [[&str; 2]; 16] = [
    ["#125fe2", "#6b9bff"],
    ["#b84400", "#fe7b0c"],
    ["#0b7160", "#2fdea7"],
    ["#a3429f", "#c78ab4"],
    ["#514100", "#c3f48d"],
    ["#155279", "#7ff3ff"],
    ["#8f2b42", "#ffbe78"],
    ["#18209b", "#b3c6f7"],
    ["#007183", "#3cc3d6"],
    ["#8a6100", "#e0b84d"],
    ["#c2256e", "#ff7fb0"],
    ["#3b7312", "#86c95a"],
    ["#5a1a5e", "#efb3f0"],
    ["#7a3410", "#d99a7a"],
    ["#0d4030", "#9fd8c0"],
    ["#5b63b5", "#9a9ee8"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    Background,
    Band,
    GridLine,
    Outline,
    Muted,
    Text,
    /// Highlights for the current step: a background color and a line color.
    Current,
    CurrentLine,
    /// Highlight for the focused item.
    Focus,
    /// Translucent. It covers what the step is not about.
    Dim,
    Slot,
    /// Stripes: a value that is on the stack.
    Hatch,
    Gc,
    GcTint,
    Danger,
    DangerTint,
    Register(Register),
}

impl Color {
    /// For [`Color::Hatch`], the color of the stripes.
    pub fn css(self) -> &'static str {
        self.get_theme_colors()[0]
    }

    pub fn dark_css(self) -> &'static str {
        self.get_theme_colors()[1]
    }

    fn get_theme_colors(self) -> [&'static str; 2] {
        match self {
            Color::Background => ["#ffffff", "#151922"],
            Color::Band => ["#f5f7fa", "#1b202b"],
            Color::GridLine => ["#e1e5ec", "#2e3645"],
            Color::Outline => ["#98a1b2", "#6b778c"],
            Color::Muted => ["#566275", "#a3aec0"],
            Color::Text => ["#1c2330", "#e6eaf1"],
            Color::Current => ["#fff2cf", "#383014"],
            Color::CurrentLine => ["#b98200", "#e5b53b"],
            Color::Focus => ["#1c233018", "#e6eaf124"],
            Color::Dim => ["#ffffff9e", "#151922a6"],
            Color::Slot => ["#eceff4", "#252c39"],
            Color::Hatch => ["#7d889b", "#8e9ab0"],
            Color::Gc => ["#7638c4", "#c3a0f7"],
            Color::GcTint => ["#cdb8ec", "#5b4682"],
            Color::Danger => ["#c4162a", "#ff8b96"],
            Color::DangerTint => ["#fde7e9", "#421d24"],
            Color::Register(register) => {
                // Offset the float bank by half the palette, so that r0 and f0 differ.
                let offset = register.bank().index() * REGISTER_COLORS.len() / 2;
                REGISTER_COLORS[(usize::from(register.number()) + offset) % REGISTER_COLORS.len()]
            }
        }
    }
}
