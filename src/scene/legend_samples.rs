//! Draws the sample of each legend symbol, for figures.

use super::{Color, Rect, Scene, ScenePoint, Stroke, Symbol, Text};
use crate::ir::Bank;
use crate::target::Register;

impl Symbol {
    /// The sample is at most 20 pixels wide and 14 high.
    pub(super) fn draw_sample(self, center: ScenePoint, scene: &mut Scene) {
        let build_rect = |width, height| Rect::from_center(center, width, height);
        let (bar, dot, node) =
            (build_rect(10.0, 14.0), build_rect(8.0, 8.0), build_rect(13.0, 13.0));
        let (left, right) = ((center.0 - 9.0, center.1), (center.0 + 9.0, center.1));
        let (top, bottom) = ((center.0, bar.y), (center.0, bar.bottom()));
        let build_stroke = |color| Stroke::solid(color, 1.3);
        match self {
            Symbol::FilledDot => scene.fill_rect(dot, 4.0, Color::Text),
            Symbol::HollowDot => scene.stroke_rect(dot, 4.0, build_stroke(Color::Text)),
            Symbol::Cross => scene.draw_text(Text::code("×", center, Color::Text).centered()),
            Symbol::RegisterBar => {
                for number in 0..3 {
                    let stripe = Rect::new(bar.x, bar.y + 4.6 * f64::from(number), bar.width, 4.6);
                    let register = Register::new(Bank::INTEGER, number);
                    scene.fill_rect(stripe, 0.0, Color::Register(register));
                }
            }
            Symbol::StackBar => scene.fill_rect(bar, 2.0, Color::Hatch),
            Symbol::HollowBar => scene.stroke_rect(bar, 2.0, build_stroke(Color::Outline)),
            Symbol::PaleBar => scene.fill_rect(bar, 2.0, Color::GridLine),
            Symbol::GrayBlock => scene.fill_rect(build_rect(10.0, 4.0), 2.0, Color::Outline),
            Symbol::DottedBar => scene.draw_line(top, bottom, Stroke::dotted(Color::Outline, 2.0)),
            Symbol::ClosedEnd => scene.draw_line(top, bottom, Stroke::solid(Color::Text, 2.5)),
            Symbol::LiveMarker => scene.fill_rect(build_rect(10.0, 6.0), 2.0, Color::Outline),
            Symbol::NewLiveMarker => {
                scene.fill_rect(build_rect(10.0, 6.0), 2.0, Color::CurrentLine)
            }
            Symbol::Arrow => scene.draw_arrow(vec![left, right], build_stroke(Color::Muted)),
            Symbol::LeftArrow => scene.draw_arrow(vec![right, left], build_stroke(Color::Muted)),
            Symbol::RootBit => scene.fill_rect(node, 3.0, Color::Gc),
            Symbol::DashedArrow => {
                scene.draw_arrow(vec![left, right], Stroke::dashed(Color::Text, 1.3));
            }
            Symbol::PointerArrow => scene.draw_arrow(vec![left, right], build_stroke(Color::Gc)),
            Symbol::DangerArrow => scene.draw_arrow(vec![left, right], build_stroke(Color::Danger)),
            Symbol::Line => scene.draw_line(left, right, build_stroke(Color::Muted)),
            Symbol::DashedLine => scene.draw_line(left, right, Stroke::dashed(Color::Muted, 1.3)),
            Symbol::Badge => scene.fill_rect(node, 6.5, Color::GridLine),
            Symbol::FilledBadge => scene.fill_rect(node, 6.5, Color::Text),
            Symbol::DottedNode => scene.stroke_rect(node, 6.5, Stroke::dotted(Color::Outline, 1.5)),
            Symbol::ShadedRow => super::output::draw_inserted_band(bar, scene),
        }
    }
}
