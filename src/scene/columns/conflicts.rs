//! Marks each conflict in an imported allocation: the def that clobbers a value, and the path on which
//! that value is still live.

use super::labels::{Annotation, Layers};
use super::{HEADER_HEIGHT, RenderContext};
use crate::recording::LocationConflict;
use crate::scene::{Color, Rect, Stroke, Text};

impl<'a> RenderContext<'a> {
    /// The conflict of an answer, or those of a dump that overlap the viewport.
    pub(super) fn collect_conflicts(&self) -> Vec<&'a LocationConflict> {
        let Some(dump) = self.state.dump() else { return Vec::from_iter(self.state.conflict()) };
        let conflicts = self.values.iter().flat_map(|&value| dump.find_conflicts(value));
        conflicts.filter(|conflict| conflict.path[0].intersect(self.points).is_some()).collect()
    }

    pub(super) fn draw_conflicts(&self, layers: &mut Layers) {
        for conflict in &self.conflicts {
            self.draw_conflict(conflict, layers);
        }
    }

    fn draw_conflict(&self, conflict: &LocationConflict, layers: &mut Layers) {
        let scene = &mut layers.marks;
        let (stroke, clobber_point) = (Stroke::solid(Color::Danger, 2.2), conflict.write_point());
        let column = self.find_column(conflict.location);
        let lane = self.find_lane_x(conflict.value).map(|x| (x, self.compute_bar_width() + 7.0));
        let point_to_y = |point| self.compute_start_y(point).max(HEADER_HEIGHT);
        let visible_ranges =
            conflict.path.iter().filter(|range| range.intersect(self.points).is_some());
        for range in visible_ranges {
            let (top, bottom) = (point_to_y(range.first), point_to_y(range.last.next()));
            for (x, width) in lane.into_iter().chain(column) {
                scene.stroke_rect(
                    Rect::new(x - width / 2.0, top, width, bottom - top),
                    4.0,
                    stroke,
                );
            }
        }
        if !self.points.contains(clobber_point)
            || self.compute_start_y(clobber_point) < HEADER_HEIGHT
        {
            return;
        }
        let y = self.compute_start_y(clobber_point);
        if let Some(((to, width), from)) =
            lane.zip(conflict.conflicting_value.and_then(|value| self.find_lane_x(value)))
        {
            scene.draw_arrow(vec![(from, y), (to + (from - to).signum() * width / 2.0, y)], stroke);
        }
        let get_name = |value| self.function.value_name(value);
        let label = match conflict.conflicting_value {
            other if self.state.dump().is_some() => {
                format!(
                    "{} overlaps {}",
                    get_name(conflict.value),
                    other.map_or("a fixed use", get_name)
                )
            }
            Some(conflicting_value) => {
                format!("{} overwrites {}", get_name(conflicting_value), get_name(conflict.value))
            }
            None => format!("{} is clobbered", get_name(conflict.value)),
        };
        if let Some((x, _)) = column.or(lane) {
            let text = Text::code(label, (x, y - 11.0), Color::Background)
                .with_size(11.0)
                .truncate_to(260.0);
            layers.annotations.push(Annotation {
                text,
                fill: Color::Danger,
                max_distance: f64::INFINITY,
            });
        }
    }
}
