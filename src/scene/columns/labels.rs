//! Places the names of the bars, and the annotations, so that none covers a label or a mark.
//!
//! A name is on its bar if it fits. Otherwise it is a callout: a box with a leader line to the bar.

use super::occupancy::Occupancy;
use super::occupancy::RegionKind::{self, Label, Line, LongBar, Mark, ShortBar};
use crate::replay::Selection;
use crate::scene::{Color, Rect, Scene, ScenePoint, Stroke, Text};

const FONT_SIZE: f64 = 10.0;
const LARGE_FONT_SIZE: f64 = 11.5;
/// A longer name is always abbreviated.
const MAX_NAME_WIDTH: f64 = 16.0 * 6.0;
/// The length of the shortest abbreviation, with its ellipsis.
const MIN_ABBREVIATION_LENGTH: usize = 4;
const CALLOUT_HEIGHT: f64 = 12.0;
const ANNOTATION_HEIGHT: f64 = 16.0;
/// The lengths of a leader line, in order of preference.
const SHORT_LEADERS: &[f64] = &[3.0];
const LONG_LEADERS: &[f64] = &[3.0, 10.0, 17.0, 30.0, 44.0, 58.0, 72.0, 96.0, 120.0];
/// A bar that the viewport clips below this height is scrolling in or out, and gets no callout.
const MIN_CLIPPED_BAR_HEIGHT: f64 = 26.0;
const MAX_ATTEMPTS: usize = 4;

const ALL_REGION_KINDS: &[RegionKind] = &[Label, Mark, ShortBar, LongBar, Line];
const SMALL_REGION_KINDS: &[RegionKind] = &[Label, Mark, ShortBar];

/// A bar that needs a name.
pub struct BarLabel<'a> {
    pub name: &'a str,
    pub selection: Selection,
    pub rect: Rect,
    /// `None` for a lane, whose color varies along it.
    pub fill: Option<Color>,
    pub is_dimmed: bool,
}

/// Text in a filled box, as near to the position of its text as possible.
pub struct Annotation {
    pub text: Text,
    pub fill: Color,
    /// How far it may be from that position. It is omitted if that leaves no space.
    pub max_distance: f64,
}

/// The content of the columns, in painting order.
#[derive(Default)]
pub struct Layers<'a> {
    pub bars: Scene,
    pub marks: Scene,
    pub annotations: Vec<Annotation>,
    pub bar_labels: Vec<BarLabel<'a>>,
}

#[derive(Clone)]
struct LabelPlacer {
    occupancy: Occupancy,
    scene: Scene,
}

impl Layers<'_> {
    /// Appends the layers to `scene`, with their labels within `area`.
    pub fn paint(mut self, area: Rect, scene: &mut Scene) {
        let occupancy = Occupancy::new(area, &self.bars, &self.marks);
        let mut placer = LabelPlacer { occupancy, scene: Scene::default() };
        for annotation in self.annotations {
            placer.place_annotation(annotation);
        }
        // A short bar has the fewest positions for its name.
        let get_visible_height =
            |bar: &BarLabel| bar.rect.intersect(area).map_or(0.0, |rect| rect.height);
        self.bar_labels.sort_by(|a, b| get_visible_height(a).total_cmp(&get_visible_height(b)));
        placer.place_names(self.bar_labels.iter().collect());
        scene.append(self.bars);
        scene.append(self.marks);
        scene.append(placer.scene);
    }
}

impl LabelPlacer {
    fn place_annotation(&mut self, Annotation { text, fill, max_distance }: Annotation) {
        const STRIDE: f64 = 4.0;
        let area = self.occupancy.area;
        let text = text.centered().truncate_to(area.width - 8.0);
        let mut rect = Rect::from_center(text.position, text.width() + 6.0, ANNOTATION_HEIGHT);
        rect.x = rect.x.min(area.right() - rect.width - 0.5).max(area.x);
        rect.y = rect.y.min(area.bottom() - rect.height - 2.0).max(area.y);
        for kinds in [&[Label, Mark, ShortBar, Line], SMALL_REGION_KINDS, &[Label, Mark]] {
            for index in 0..=(max_distance.min(area.height) / STRIDE) as u32 {
                for y in [1.0, -1.0].map(|sign| rect.y + sign * f64::from(index) * STRIDE) {
                    if let Some(rect) = self.occupancy.find_free_rect(Rect { y, ..rect }, y, kinds)
                    {
                        self.scene.fill_rect(rect, 5.0, fill);
                        return self.draw_label(text, rect);
                    }
                }
            }
        }
    }

    /// Names `bars` in order. If that leaves no space for some, starts again with those.
    fn place_names(&mut self, mut bars: Vec<&BarLabel>) {
        let initial_state = self.clone();
        for attempt in 1..=MAX_ATTEMPTS {
            let (named_bars, unnamed_bars): (Vec<_>, Vec<_>) =
                bars.iter().partition(|bar| self.place_name(bar));
            if unnamed_bars.is_empty() || attempt == MAX_ATTEMPTS {
                return;
            }
            bars = [unnamed_bars, named_bars].concat();
            self.clone_from(&initial_state);
        }
    }

    /// Tries each form of label, from the clearest to the most intrusive. Returns `false` if `bar`
    /// needs a name and none fits.
    fn place_name(&mut self, bar: &BarLabel) -> bool {
        let Some(rect) = bar.rect.intersect(self.occupancy.area) else { return true };
        let name = Text::code(bar.name, (0.0, 0.0), Color::Text).with_size(FONT_SIZE).centered();
        let name = name.truncate_to(MAX_NAME_WIDTH);
        if rect.height < bar.rect.height - 0.01 && rect.height < MIN_CLIPPED_BAR_HEIGHT {
            self.place_on_bar(bar, rect, &name);
            return true;
        }
        // A name on a lane hides the value's location, so free space is preferable.
        let is_lane = bar.fill.is_none();
        is_lane && self.place_callout(bar, rect, &name, SHORT_LEADERS, ALL_REGION_KINDS)
            || self.place_on_bar(bar, rect, &name)
            || self.place_callout(bar, rect, &name, SHORT_LEADERS, ALL_REGION_KINDS)
            || self.place_callout(bar, rect, &name, SHORT_LEADERS, SMALL_REGION_KINDS)
            || self.place_callout(bar, rect, &name, LONG_LEADERS, SMALL_REGION_KINDS)
            || self.place_abbreviation(bar, rect, &name)
            || self.place_callout(bar, rect, &name, LONG_LEADERS, &[Label, Mark])
    }

    /// `rect` is the visible part of `bar`. Returns whether `name` fits on it.
    fn place_on_bar(&mut self, bar: &BarLabel, rect: Rect, name: &Text) -> bool {
        let mut text = name.clone().with_size(LARGE_FONT_SIZE);
        if text.width() > rect.width - 2.0 || rect.height < 15.0 {
            text.size = FONT_SIZE;
        }
        text.is_rotated = text.width() > rect.width;
        let Rect { width, height, .. } = text.bounds();
        let padding = ((rect.height - height) / 2.0).clamp(0.0, 5.0);
        let start = Rect::new(rect.center().0 - width / 2.0, rect.y, width, height);
        let find_rect = |padding, kinds| {
            self.occupancy.find_free_rect(
                start.translate((0.0, padding)),
                rect.bottom() - height,
                kinds,
            )
        };
        let free_rect = find_rect(padding, &[Label, Mark, Line]);
        // The label's background interrupts a line that crosses the bar, or the bars of a lane.
        let needs_background = free_rect.is_none() || bar.fill.is_none();
        let Some(label_rect) = free_rect.or_else(|| find_rect(0.0, &[Label, Mark])) else {
            return false;
        };
        if needs_background {
            self.scene.fill_rect(label_rect, 0.0, bar.fill.unwrap_or(Color::Background));
            if bar.is_dimmed {
                self.scene.fill_rect(label_rect, 0.0, Color::Dim);
            }
        }
        if matches!(bar.fill, Some(Color::Register(_))) && !bar.is_dimmed {
            text.color = Color::Background;
        }
        self.draw_label(text, label_rect);
        true
    }

    fn place_abbreviation(&mut self, bar: &BarLabel, rect: Rect, name: &Text) -> bool {
        let name_length = name.text.chars().count();
        let character_width = name.width() / name_length as f64;
        (MIN_ABBREVIATION_LENGTH..name_length).rev().any(|length| {
            self.place_on_bar(bar, rect, &name.clone().truncate_to(length as f64 * character_width))
        })
    }

    /// Returns whether `name` fits at one of `leader_lengths` from `rect`, the visible part of `bar`.
    fn place_callout(
        &mut self,
        bar: &BarLabel,
        rect: Rect,
        name: &Text,
        leader_lengths: &[f64],
        kinds: &[RegionKind],
    ) -> bool {
        let size = (name.width() + 4.0, CALLOUT_HEIGHT);
        let mut callouts = leader_lengths
            .iter()
            .filter_map(|&length| self.find_callout(rect, size, length, kinds));
        let Some((callout, [from, to])) = callouts.next() else { return false };
        let color = match bar.fill {
            Some(color @ Color::Register(_)) if !bar.is_dimmed => color,
            _ => Color::Muted,
        };
        self.scene.draw_line(from, to, Stroke::solid(color, 1.2));
        self.occupancy.insert(Rect::from_corners(from, to), Mark);
        self.scene.draw_box(callout, 3.0, Color::Background, Stroke::solid(color, 0.7));
        self.scene.add_hit_region(callout, bar.selection);
        self.draw_label(Text { color, ..name.clone() }, callout);
        true
    }

    /// Returns a free box of `size` at `distance` from `bar`, and its leader line from within `bar`.
    fn find_callout(
        &self,
        bar: Rect,
        (width, height): ScenePoint,
        distance: f64,
        kinds: &[RegionKind],
    ) -> Option<(Rect, [ScenePoint; 2])> {
        let (area, center) = (self.occupancy.area, bar.center());
        let centered_x = (center.0 - width / 2.0).min(area.right() - width - 0.5).max(area.x);
        let (above_y, below_y) = (bar.y - distance - height, bar.bottom() + distance);
        let (first_y, last_y) = (bar.y - height / 2.0 + 1.0, bar.bottom() - height / 2.0 - 1.0);
        let middle_y = (center.1 - height / 2.0).min(bar.y);
        let (right_x, left_x) = (bar.right() + distance, bar.x - distance - width);
        // Each candidate is a position, and the y coordinate down to which it may move.
        let candidates = [
            (right_x, middle_y, last_y),
            (left_x, middle_y, last_y),
            (centered_x, above_y, above_y),
            (centered_x, below_y, below_y),
            (right_x, first_y, first_y),
            (left_x, first_y, first_y),
        ];
        candidates.into_iter().find_map(|(x, y, max_y)| {
            let callout =
                self.occupancy.find_free_rect(Rect::new(x, y, width, height), max_y, kinds)?;
            let from = bar.inflate(-0.5).clamp_point(callout.center());
            let to = callout.clamp_point(from);
            let crosses_label = self.occupancy.find_overlap(Rect::from_corners(from, to), &[Label]);
            crosses_label.is_none().then_some((callout, [from, to]))
        })
    }

    /// Centers `text` in `rect`, which no later label may overlap.
    fn draw_label(&mut self, text: Text, rect: Rect) {
        self.occupancy.insert(rect, Label);
        self.scene.draw_text(Text { position: rect.center(), ..text });
    }
}
