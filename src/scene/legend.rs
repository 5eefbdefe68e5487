//! Legends, as data.

/// A symbol, and what it means in a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LegendEntry {
    pub symbol: Symbol,
    pub label: &'static str,
}

/// The marks that views are made of. The page's style sheet draws a sample of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    FilledDot,
    HollowDot,
    Cross,
    RegisterBar,
    StackBar,
    HollowBar,
    PaleBar,
    GrayBlock,
    DottedBar,
    ClosedEnd,
    LiveMarker,
    NewLiveMarker,
    Arrow,
    LeftArrow,
    /// A set bit of a GC map.
    RootBit,
    DashedArrow,
    PointerArrow,
    DangerArrow,
    Line,
    DashedLine,
    Badge,
    FilledBadge,
    DottedNode,
    ShadedRow,
}

impl Symbol {
    pub const fn with_label(self, label: &'static str) -> LegendEntry {
        LegendEntry { symbol: self, label }
    }

    /// The classes that the sample has in addition to `key`.
    pub fn css_class(self) -> &'static str {
        match self {
            Symbol::FilledDot => "write",
            Symbol::HollowDot => "read",
            Symbol::Cross => "cross",
            Symbol::RegisterBar => "register",
            Symbol::StackBar => "stack",
            Symbol::HollowBar => "undecided",
            Symbol::PaleBar => "constant",
            Symbol::GrayBlock => "fixed",
            Symbol::DottedBar => "hole",
            Symbol::ClosedEnd => "closed-end",
            Symbol::LiveMarker => "cap",
            Symbol::NewLiveMarker => "new-cap",
            Symbol::Arrow => "move",
            Symbol::LeftArrow => "move left",
            Symbol::RootBit => "root-bit",
            Symbol::DashedArrow => "back",
            Symbol::PointerArrow => "pointer",
            Symbol::DangerArrow => "stale",
            Symbol::Line => "edge",
            Symbol::DashedLine => "link-edge",
            Symbol::Badge => "badge",
            Symbol::FilledBadge => "badge high",
            Symbol::DottedNode => "away",
            Symbol::ShadedRow => "inserted",
        }
    }
}
