//! Group headings and column labels.

use super::groups::{ColumnGroup, ColumnGroups, GROUP_PADDING};
use super::{HEADER_HEIGHT, RenderContext};
use crate::allocation::Slot;
use crate::ir::Value;
use crate::replay::Selection;
use crate::scene::{Align, Color, Rect, Scene, Stroke, Text, name_list};
use crate::trace::Phase;

const ROTATED_LABEL_HEIGHT: f64 = 33.0;
const STAGGERED_FONT_SIZE: f64 = 10.5;
/// Labels on two lines are hard to match with narrower columns.
const MIN_STAGGERED_COLUMN_WIDTH: f64 = 16.0;

impl RenderContext<'_> {
    /// Returns the values whose lanes it labels with their whole names.
    pub(super) fn draw_header(&self, scene: &mut Scene) -> Vec<Value> {
        let (groups, width, omitted) = (self.groups, self.viewport.width, &self.omitted_columns);
        scene.fill_rect(Rect::new(0.0, 0.0, width, HEADER_HEIGHT), 0.0, Color::Background);
        let stroke = Stroke::solid(Color::GridLine, 1.0);
        scene.draw_line((0.0, HEADER_HEIGHT), (width, HEADER_HEIGHT), stroke);
        self.draw_heading(groups.pressure, &["Live"], scene);
        self.draw_register_counts(scene);
        let titles: &[_] = match groups.is_compact {
            true => &["Step"],
            false => &["Live intervals", "Intervals", "Values", "Live"],
        };
        self.draw_heading(groups.intervals, titles, scene);
        let named_columns =
            self.draw_labels(groups.intervals, self.list_lane_labels(), &omitted.values, scene);

        if self.state.phase() < Phase::Allocate {
            self.draw_heading(self.get_live_sets_group(), &["Live sets", "Sets"], scene);
        } else {
            self.draw_heading(groups.registers, &["Registers", "Regs"], scene);
            let registers = self.registers.iter().map(Selection::Register).enumerate();
            self.draw_labels(groups.registers, registers.collect(), &omitted.registers, scene);
            let list_slots =
                |slots: &[Slot]| slots.iter().copied().map(Selection::Slot).enumerate().collect();
            self.draw_heading(groups.slots, &["Stack slots", "Slots"], scene);
            self.draw_labels(groups.slots, list_slots(&self.slots), &omitted.slots, scene);
            self.draw_heading(groups.maps, &["GC map", "GC"], scene);
            self.draw_labels(
                groups.maps,
                list_slots(&self.gc_map_slots),
                &omitted.gc_map_slots,
                scene,
            );
        }
        let mut named_values = Vec::new();
        for selection in named_columns {
            if let Selection::Value(value) = selection {
                named_values.push(value);
            }
        }
        named_values
    }

    /// Continues the left edge of each group below the header.
    pub(super) fn draw_group_edges(&self, scene: &mut Scene) {
        let ColumnGroups { pressure, intervals, registers, slots, maps, .. } = self.groups;
        let groups: &[_] = match self.state.phase() < Phase::Allocate {
            true => &[pressure, intervals, self.get_live_sets_group()],
            false => &[pressure, intervals, registers, slots, maps],
        };
        for group in groups.iter().filter(|group| group.is_visible()) {
            let stroke = Stroke::solid(Color::GridLine, 1.0);
            scene.draw_line(
                (group.left, HEADER_HEIGHT),
                (group.left, self.viewport.height),
                stroke,
            );
        }
    }

    fn get_live_sets_group(&self) -> ColumnGroup {
        ColumnGroup::from_span(self.groups.intervals.right(), self.get_columns_right())
    }

    fn draw_register_counts(&self, scene: &mut Scene) {
        let (machine, group) = (&self.state.replay.compiled().machine, self.groups.pressure);
        let bank_count = machine.banks().filter(|&bank| self.function.uses_bank(bank)).count();
        let max_width =
            group.column_width() + if group.count == 1 { 2.0 * GROUP_PADDING } else { 0.0 } - 1.0;
        for (column, &(bank, _)) in self.chart.bank_peaks.iter().take(group.count).enumerate() {
            let mut draw_label = |text: String, y, size| {
                let label = Text::label(text, (group.get_column_center(column), y), Color::Muted);
                scene.draw_text(label.with_size(size).centered().truncate_to(max_width));
            };
            if bank_count > 1 {
                draw_label(machine.bank_name(bank).to_owned(), 30.0, 9.5);
            }
            draw_label(format!("K={}", self.count_registers(bank)), 43.0, 10.5);
        }
    }

    /// A shared lane is labeled with the interval that occupies it at the top of the viewport.
    fn list_lane_labels(&self) -> Vec<(usize, Selection)> {
        let intervals = &self.state.replay.compiled().analysis.intervals;
        let is_live_at_top = |&value: &Value| {
            let (top, bottom) = intervals
                .extent(value)
                .map_or((0.0, 0.0), |extent| self.compute_y_span(value, extent));
            (top..bottom).contains(&(HEADER_HEIGHT + 1.0))
        };
        let build_label = |value| Some((self.find_lane_index(value)?, Selection::Value(value)));
        if self.groups.shares_lanes {
            let values =
                self.values.iter().copied().filter(|&value| self.find_lane_index(value).is_some());
            values.filter(is_live_at_top).filter_map(build_label).collect()
        } else {
            self.chart.lanes.values().filter_map(build_label).collect()
        }
    }

    /// Draws the left edge of `group`, and the first of `titles` that fits.
    fn draw_heading(&self, group: ColumnGroup, titles: &[&str], scene: &mut Scene) {
        if !group.is_visible() {
            return;
        }
        let stroke = Stroke::solid(Color::GridLine, 1.0);
        scene.draw_line((group.left, 0.0), (group.left, HEADER_HEIGHT), stroke);
        let mut headings =
            titles.iter().map(|title| Text::heading(title, (group.left + 8.0, 13.0)));
        // Capitals are wider than the estimate for proportional text.
        if let Some(heading) = headings.find(|heading| 1.12 * heading.width() + 10.0 <= group.width)
        {
            scene.draw_text(heading);
        }
    }

    /// The name of the value, register or slot that a column shows.
    fn build_column_label(&self, selection: Selection) -> Text {
        let compiled = self.state.replay.compiled();
        let build_text = |name: &str, color| Text::code(name, (0.0, 0.0), color).centered();
        match selection {
            Selection::Value(value) => build_text(self.function.value_name(value), Color::Text)
                .with_bold(self.step_values.contains(&value)),
            Selection::Register(register) => {
                build_text(compiled.machine.register_name(register), Color::Register(register))
                    .with_bold(true)
            }
            Selection::Slot(slot) => build_text(
                shorten_slot_name(&compiled.allocation.frame.slot_name(slot)),
                Color::Text,
            ),
            _ => unreachable!("a column cannot show {selection:?}"),
        }
    }

    /// Labels `columns` by index, and the last column with the number of `omitted_columns`. Returns
    /// those whose labels are not truncated.
    fn draw_labels(
        &self,
        group: ColumnGroup,
        columns: Vec<(usize, Selection)>,
        omitted_columns: &[Selection],
        scene: &mut Scene,
    ) -> Vec<Selection> {
        let mut named_columns = Vec::new();
        if !group.is_visible() {
            return named_columns;
        }
        let labels = Vec::from_iter(columns.iter().map(|column| self.build_column_label(column.1)));
        let marker =
            Text::code(format!("+{}", omitted_columns.len()), (0.0, 0.0), Color::Muted).centered();
        let all_labels = labels.iter().chain((!omitted_columns.is_empty()).then_some(&marker));
        let max_label_width = all_labels.map(Text::width).fold(0.0, f64::max);
        for ((column, selection), label) in columns.into_iter().zip(labels) {
            let name = label.text.clone();
            let label = lay_out_label(label, group, column, max_label_width);
            if label.text == name {
                named_columns.push(selection);
            }
            let bounds = label.bounds();
            let rect = Rect::from_center(
                bounds.center(),
                bounds.width.max(group.column_width() - 4.0),
                bounds.height,
            );
            if self.focus == Some(selection) {
                scene.fill_rect(rect.inflate(2.0), 4.0, Color::Focus);
            }
            scene.add_hit_region(rect.inflate(2.0), selection);
            scene.draw_text(label);
        }
        if !omitted_columns.is_empty() {
            let marker = lay_out_label(marker, group, group.count - 1, max_label_width);
            let items = omitted_columns
                .iter()
                .map(|&column| (self.build_column_label(column).text, column));
            name_list::draw_overflow_marker(marker, items, self.focus, scene);
        }
        named_columns
    }
}

/// Positions `label` above `column`. If the widest label of `group` does not fit, the labels
/// alternate between two lines or are rotated, whichever shows more of it.
fn lay_out_label(label: Text, group: ColumnGroup, column: usize, max_label_width: f64) -> Text {
    let (x, width, font_size) = (group.get_column_center(column), group.column_width(), label.size);
    let measure_widest = |size: f64| max_label_width * size / font_size;
    if let Some(size) = [12.0, 11.0].into_iter().find(|&size| measure_widest(size) <= width - 2.0) {
        return Text { position: (x, 41.0), ..label }.with_size(size);
    }
    let staggered_width = (2.0 * width - 2.0).min(width + 2.0 * GROUP_PADDING - 2.0);
    let is_staggered = measure_widest(STAGGERED_FONT_SIZE) <= staggered_width
        || staggered_width > 1.2 * ROTATED_LABEL_HEIGHT;
    if is_staggered && width >= MIN_STAGGERED_COLUMN_WIDTH {
        let label = Text { position: (x, 45.0 - 14.0 * (column % 2) as f64), ..label };
        return label.with_size(STAGGERED_FONT_SIZE).truncate_to(staggered_width);
    }
    let size = if measure_widest(10.0) <= ROTATED_LABEL_HEIGHT { 10.0 } else { 9.0 };
    let label = Text { position: (x, HEADER_HEIGHT - 3.0), is_rotated: true, ..label };
    label.with_size(size).with_align(Align::End).truncate_to(ROTATED_LABEL_HEIGHT)
}

/// Drops the prefix of a name such as `stack:5`, which the group's heading makes redundant.
fn shorten_slot_name(name: &str) -> &str {
    name.rsplit_once("stack:").map_or(name, |(_, number)| number)
}
