//! The parts of a figure below its picture: the legend, text and tables.

use super::figure::{Figure, MARGIN};
use super::{Color, Font, LegendEntry, Rect, Scene, Stroke, Text};
use crate::replay::StepState;
use crate::replay::rich_text::RichText;

const LINE_HEIGHT: f64 = 19.0;
const TEXT_SIZE: f64 = 13.5;
/// An upper bound for the average width of a character at `TEXT_SIZE`.
const CHARACTER_WIDTH: f64 = 7.6;
const SYMBOL_WIDTH: f64 = 24.0;
/// In characters.
const COLUMN_GAP: usize = 2;

impl Figure {
    #[must_use]
    pub fn with_legend(self, entries: &[LegendEntry]) -> Self {
        let mut section = Scene::default();
        let (mut x, mut y) = (MARGIN, LINE_HEIGHT / 2.0);
        for entry in entries {
            let label = Text::label(entry.label, (0.0, 0.0), Color::Muted).with_size(11.5);
            let width = SYMBOL_WIDTH + label.width();
            if x > MARGIN && x + width > self.size.0 - MARGIN {
                (x, y) = (MARGIN, y + LINE_HEIGHT);
            }
            entry.symbol.draw_sample((x + 10.0, y), &mut section);
            section.draw_text(Text { position: (x + SYMBOL_WIDTH, y), ..label });
            x += width + MARGIN;
        }
        self.append_section(section, y + LINE_HEIGHT / 2.0)
    }

    /// Appends the explanation of the step, with its table. `prefix` starts the title.
    #[must_use]
    pub fn with_explanation(self, prefix: &str, state: &StepState) -> Self {
        let explanation = state.explain();
        let render_text = |text: &RichText| text.spell(state.replay.compiled());
        let (number, count) = (state.step + 1, state.replay.step_count());
        let title =
            format!("{prefix}Step {number} of {count}: {}", render_text(&explanation.title));
        let paragraphs = std::iter::once(&explanation.body).chain(&explanation.notes);
        let figure =
            self.with_caption(&title, &Vec::from_iter(paragraphs.map(render_text)).join(" "));
        let Some(table) = explanation.table else { return figure };
        let mut rows: Vec<Vec<String>> = Vec::new();
        for row in &table.rows {
            let mut cells = Vec::from_iter(row.cells.iter().map(render_text));
            let marker = (row.chosen && !table.headings.is_empty()).then(|| "chosen".to_owned());
            let suffix_parts =
                Vec::from_iter(marker.into_iter().chain(row.detail.as_ref().map(render_text)));
            cells.extend((!suffix_parts.is_empty()).then(|| suffix_parts.join("; ")));
            rows.push(cells);
        }
        if table.omitted_count > 0 {
            rows.push(vec![format!("and {} more", table.omitted_count)]);
        }
        figure.with_table(table.headings, &rows)
    }

    /// Appends a heading and a paragraph. The first heading is also the figure's title.
    #[must_use]
    pub fn with_caption(mut self, title: &str, body: &str) -> Self {
        if self.title.is_empty() {
            self.title = title.to_owned();
        }
        let mut section = Scene::default();
        let mut height = 0.0;
        for (text, font) in [(title, Font::Heading), (body, Font::Proportional)] {
            for line in wrap_text(text, self.compute_max_line_length()) {
                let label = Text::label(line, (MARGIN, height + LINE_HEIGHT / 2.0), Color::Text);
                section.draw_text(Text { font, ..label.with_size(TEXT_SIZE) });
                height += LINE_HEIGHT;
            }
        }
        self.append_section(section, height)
    }

    /// Appends a table, whose widest columns wrap to fit the figure. `headings` may be empty.
    #[must_use]
    pub fn with_table(self, headings: &[&str], rows: &[Vec<String>]) -> Self {
        let headings = Vec::from_iter(headings.iter().map(|&heading| heading.to_owned()));
        let all_rows = std::iter::once(&headings).chain(rows);
        let widths = fit_columns(all_rows.clone(), self.compute_max_line_length());
        let mut section = Scene::default();
        let mut top = 0.0;
        for (row_index, row) in all_rows.enumerate() {
            let color = if row_index == 0 { Color::Muted } else { Color::Text };
            let (mut x, mut bottom) = (MARGIN, top);
            for (cell, &width) in row.iter().zip(&widths) {
                let mut y = top;
                for line in wrap_text(cell, width) {
                    section.draw_text(Text::code(line, (x, y + LINE_HEIGHT / 2.0), color));
                    y += LINE_HEIGHT;
                }
                bottom = f64::max(bottom, y);
                x += (width + COLUMN_GAP) as f64 * CHARACTER_WIDTH;
            }
            top = bottom;
        }
        self.append_section(section, top)
    }

    fn compute_max_line_length(&self) -> usize {
        ((self.size.0 - 2.0 * MARGIN) / CHARACTER_WIDTH) as usize
    }

    /// The section's background also covers shapes that overflow the bottom of the picture.
    fn append_section(mut self, mut section: Scene, height: f64) -> Self {
        if section.shapes.is_empty() {
            return self;
        }
        let (width, top) = self.size;
        self.scene.fill_rect(Rect::new(0.0, top, width, height + MARGIN), 0.0, Color::Background);
        self.scene.draw_line((0.0, top), (width, top), Stroke::solid(Color::GridLine, 1.0));
        section.translate((0.0, top + MARGIN / 2.0));
        self.scene.append(section);
        self.size.1 += height + MARGIN;
        self
    }
}

/// Returns the width of each column in characters. The widest are capped to fit `total_width`.
fn fit_columns<'a>(rows: impl Iterator<Item = &'a Vec<String>>, total_width: usize) -> Vec<usize> {
    let mut widths: Vec<usize> = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let fits_total_width = |&max_width: &usize| {
        widths.iter().map(|&width| width.min(max_width) + COLUMN_GAP).sum::<usize>() <= total_width
    };
    let max_width = (1..=total_width).rev().find(fits_total_width).unwrap_or(1);
    widths.iter().map(|&width| width.min(max_width)).collect()
}

/// Breaks `text` at spaces, and within a word only if that is longer than `columns`.
fn wrap_text(text: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let characters = Vec::from_iter(word.chars());
        match lines.last_mut() {
            Some(line) if line.chars().count() + characters.len() < columns => {
                line.extend([" ", word]);
            }
            _ => lines.extend(characters.chunks(columns.max(1)).map(String::from_iter)),
        }
    }
    lines
}
