//! Paints a scene on a canvas.

use std::f64::consts::FRAC_PI_2;

use gloo::utils::document;
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

use crate::scene::drawing::path_geometry::{self, PathGeometry};
use crate::scene::figure::Figure;
use crate::scene::{Align, Color, Font, Rect, Scene, ScenePoint, Shape, Stroke, Text};

/// PNG pixels per figure pixel.
const PNG_SCALE: f64 = 2.0;

/// The background behind a scene. `Opaque` is filled opaquely; the others stay transparent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Background {
    Light,
    Dark,
    Opaque,
}

/// Caches the context's state to avoid redundant calls into the browser.
struct Painter {
    context: CanvasRenderingContext2d,
    to_css: fn(Color) -> &'static str,
    fill: Option<Color>,
    stroke: Option<Stroke>,
    font: Option<(Font, f64, Align)>,
}

pub fn rasterize_figure(figure: &Figure) -> Option<HtmlCanvasElement> {
    let canvas: HtmlCanvasElement = document().create_element("canvas").ok()?.unchecked_into();
    canvas.set_width((figure.size.0 * PNG_SCALE) as u32);
    canvas.set_height((figure.size.1 * PNG_SCALE) as u32);
    paint_scene(&canvas, &figure.scene, PNG_SCALE, Background::Opaque).ok()?;
    Some(canvas)
}

/// `scale` is the number of canvas pixels per scene pixel.
pub fn paint_scene(
    canvas: &HtmlCanvasElement,
    scene: &Scene,
    scale: f64,
    background: Background,
) -> Result<(), JsValue> {
    let context: CanvasRenderingContext2d = canvas.get_context("2d")?.ok_or("")?.unchecked_into();
    context.reset();
    context.scale(scale, scale)?;
    context.set_text_baseline("middle");
    let to_css = if background == Background::Dark { Color::dark_css } else { Color::css };
    let mut painter = Painter { context, to_css, fill: None, stroke: None, font: None };
    if background == Background::Opaque {
        let bounds = Rect::new(0.0, 0.0, canvas.width().into(), canvas.height().into());
        painter.draw_rect(bounds, 0.0, Some(Color::Background), None)?;
    }
    scene.shapes.iter().try_for_each(|shape| match shape {
        &Shape::Box { rect, radius, fill, stroke } => painter.draw_rect(rect, radius, fill, stroke),
        Shape::Path { points, stroke, has_arrow } => painter.draw_path(points, *stroke, *has_arrow),
        Shape::Text(text) => painter.draw_text(text),
    })
}

impl Painter {
    fn set_fill(&mut self, color: Color) {
        if self.fill.replace(color) != Some(color) {
            self.context.set_fill_style_str((self.to_css)(color));
        }
    }

    fn set_stroke(&mut self, stroke: Stroke) -> Result<(), JsValue> {
        let previous_stroke = self.stroke.replace(stroke);
        if previous_stroke != Some(stroke) {
            self.context.set_stroke_style_str((self.to_css)(stroke.color));
            self.context.set_line_width(stroke.width);
        }
        if previous_stroke.and_then(|last_stroke| last_stroke.dashes) != stroke.dashes {
            let dashes = stroke.dashes.iter().flat_map(|&(dash, gap)| [dash, gap]);
            self.context.set_line_dash(&dashes.map(JsValue::from).collect::<Array>())?;
        }
        Ok(())
    }

    fn draw_rect(
        &mut self,
        rect: Rect,
        radius: f64,
        fill: Option<Color>,
        stroke: Option<Stroke>,
    ) -> Result<(), JsValue> {
        self.context.begin_path();
        self.context.round_rect_with_f64(rect.x, rect.y, rect.width, rect.height, radius)?;
        match fill {
            Some(Color::Hatch) => self.draw_hatching(rect)?,
            Some(color) => {
                self.set_fill(color);
                self.context.fill();
            }
            None => {}
        }
        if let Some(stroke) = stroke {
            self.set_stroke(stroke)?;
            self.context.stroke();
        }
        Ok(())
    }

    /// Draws the stripes as the dashes of one wide, sheared line.
    fn draw_hatching(&mut self, rect: Rect) -> Result<(), JsValue> {
        self.set_stroke(Stroke {
            color: Color::Hatch,
            width: rect.width,
            dashes: Some((2.6, 3.2)),
        })?;
        let context = &self.context;
        context.save();
        context.clip();
        context.transform(1.0, -0.8, 0.0, 1.0, rect.center().0, rect.y)?;
        context.begin_path();
        context.move_to(0.0, -rect.width);
        context.line_to(0.0, rect.height + rect.width);
        context.stroke();
        context.restore();
        Ok(())
    }

    fn draw_path(
        &mut self,
        points: &[ScenePoint],
        stroke: Stroke,
        has_arrow: bool,
    ) -> Result<(), JsValue> {
        let Some(PathGeometry { start, end, arrowhead }) =
            PathGeometry::new(points, stroke, has_arrow)
        else {
            return Ok(());
        };
        if let Some(corners) = arrowhead {
            self.set_fill(stroke.color);
            self.context.begin_path();
            corners.into_iter().for_each(|(x, y)| self.context.line_to(x, y));
            self.context.fill();
        }
        self.set_stroke(stroke)?;
        self.context.begin_path();
        self.context.move_to(start.0, start.1);
        for [before, corner, after] in path_geometry::compute_corners(points) {
            self.context.line_to(before.0, before.1);
            self.context.quadratic_curve_to(corner.0, corner.1, after.0, after.1);
        }
        self.context.line_to(end.0, end.1);
        self.context.stroke();
        Ok(())
    }

    fn draw_text(&mut self, text: &Text) -> Result<(), JsValue> {
        self.set_fill(text.color);
        let (context, font) = (&self.context, (text.font, text.size, text.align));
        if self.font.replace(font) != Some(font) {
            context.set_font(&format!(
                "{} {}px {}",
                text.font.weight(),
                text.size,
                text.font.family()
            ));
            context.set_text_align(match text.align {
                Align::Start => "left",
                Align::Center => "center",
                Align::End => "right",
            });
        }
        if !text.is_rotated {
            return context.fill_text(&text.text, text.position.0, text.position.1 + 0.5);
        }
        context.save();
        context.translate(text.position.0, text.position.1)?;
        context.rotate(FRAC_PI_2)?;
        context.fill_text(&text.text, 0.0, 0.5)?;
        context.restore();
        Ok(())
    }
}
