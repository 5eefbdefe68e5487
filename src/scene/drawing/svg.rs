//! Writes a scene as a standalone SVG file.

use std::fmt::{self, Write};

use super::{Align, Color, Rect, Scene, ScenePoint, Shape, Stroke, Text, path_geometry};

/// Escapes text for XML and HTML. Characters that XML forbids become U+FFFD.
pub struct XmlEscaped<'a>(pub &'a str);

impl fmt::Display for XmlEscaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\t' | '\n' => f.write_char(character),
            ..' ' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(character),
        })
    }
}

/// Rounds `length` to a tenth of a pixel.
fn round_length(length: f64) -> f64 {
    (length * 10.0).round() / 10.0 + 0.0
}

/// Writes alpha as a separate opacity attribute, since many SVG importers reject `#rrggbbaa`.
fn format_paint(attribute: &str, color: Color) -> String {
    let (rgb, alpha) = color.css().split_at(7);
    match u8::from_str_radix(alpha, 16) {
        Ok(alpha) => {
            format!(r#" {attribute}="{rgb}" {attribute}-opacity="{:.2}""#, f64::from(alpha) / 255.0)
        }
        Err(_) => format!(r#" {attribute}="{rgb}""#),
    }
}

fn format_stroke(stroke: Stroke) -> String {
    let dashes = stroke.dashes.map(|(dash, gap)| format!(r#" stroke-dasharray="{dash} {gap}""#));
    let (paint, width) = (format_paint("stroke", stroke.color), round_length(stroke.width));
    format!(r#"{paint} stroke-width="{width}"{}"#, dashes.unwrap_or_default())
}

fn format_point((x, y): ScenePoint) -> String {
    format!("{} {}", round_length(x), round_length(y))
}

impl Scene {
    /// `title` is for screen readers.
    pub fn to_svg(&self, (width, height): ScenePoint, title: &str) -> String {
        let (width, height, title, stripes) =
            (round_length(width), round_length(height), XmlEscaped(title), Color::Hatch.css());
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" xml:space="preserve" style="font-variant-ligatures:none">
<title>{title}</title>
<pattern id="hatch" width="5" height="4.5" patternUnits="userSpaceOnUse" patternTransform="rotate(-40)"><rect width="5" height="2" fill="{stripes}"/></pattern>
<rect width="{width}" height="{height}" fill="#ffffff"/>
"##
        );
        for shape in &self.shapes {
            svg += &match shape {
                &Shape::Box { rect, radius, fill, stroke } => {
                    format_rect(rect, radius, fill, stroke)
                }
                Shape::Path { points, stroke, has_arrow } => {
                    format_path(points, *stroke, *has_arrow)
                }
                Shape::Text(label) => format_text(label),
            };
            svg.push('\n');
        }
        svg + "</svg>\n"
    }
}

fn format_rect(rect: Rect, radius: f64, fill: Option<Color>, stroke: Option<Stroke>) -> String {
    let fill = match fill {
        None => r#" fill="none""#.to_owned(),
        Some(Color::Hatch) => r#" fill="url(#hatch)""#.to_owned(),
        Some(color) => format_paint("fill", color),
    };
    let [x, y, width, height] =
        [rect.x, rect.y, rect.width.max(0.0), rect.height.max(0.0)].map(round_length);
    let (radius, stroke) =
        (round_length(radius.min(height / 2.0)), stroke.map(format_stroke).unwrap_or_default());
    format!(
        r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}"{fill}{stroke}/>"#
    )
}

fn format_path(points: &[ScenePoint], stroke: Stroke, has_arrow: bool) -> String {
    let Some(geometry) = path_geometry::PathGeometry::new(points, stroke, has_arrow) else {
        return String::new();
    };
    let mut data = format!("M{}", format_point(geometry.start));
    for [curve_start, corner, curve_end] in path_geometry::compute_corners(points) {
        data += &format!(
            "L{}Q{} {}",
            format_point(curve_start),
            format_point(corner),
            format_point(curve_end)
        );
    }
    let line = format!(
        r#"<path d="{data}L{}" fill="none"{}/>"#,
        format_point(geometry.end),
        format_stroke(stroke)
    );
    let arrowhead = geometry.arrowhead.map(|corners| {
        format!(
            r#"<path d="M{}Z"{}/>"#,
            corners.map(format_point).join("L"),
            format_paint("fill", stroke.color)
        )
    });
    line + &arrowhead.unwrap_or_default()
}

fn format_text(text: &Text) -> String {
    let (x, y) = (round_length(text.position.0), round_length(text.position.1));
    let anchor = match text.align {
        Align::Start => "",
        Align::Center => r#" text-anchor="middle""#,
        Align::End => r#" text-anchor="end""#,
    };
    let transform =
        if text.is_rotated { format!(r#" transform="rotate(90 {x} {y})""#) } else { String::new() };
    let (family, size) = (text.font.family(), text.size);
    let weight = if text.font.weight() > 500 { r#" font-weight="bold""# } else { "" };
    // Browsers reset `white-space` on each text element, so it cannot be inherited from the root.
    let has_indentation = text.text.starts_with(' ') || text.text.contains("  ");
    let spacing = if has_indentation { r#" style="white-space:pre""# } else { "" };
    format!(
        r#"<text x="{x}" y="{}" font-family="{family}" font-size="{size}"{weight}{anchor}{transform}{spacing}{}>{}</text>"#,
        round_length(y + 0.35 * size),
        format_paint("fill", text.color),
        XmlEscaped(&text.text)
    )
}
