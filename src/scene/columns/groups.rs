//! Divides the width among the groups of columns.

use std::array;

pub const GROUP_PADDING: f64 = 6.0;
/// The narrowest column that holds a rotated name.
const MIN_COLUMN_WIDTH: f64 = 12.0;
/// The maximum factor by which columns are widened to fill unused space.
const MAX_SCALE: f64 = 1.35;
/// Below this total width, the register and then the pressure columns are hidden.
pub const NARROW_WIDTH: f64 = 340.0;
/// The number of lanes for the values of the step, if no others have one.
const STEP_LANE_COUNT: usize = 3;
/// If fewer lanes than this fit beside the registers, only the values of the step have one.
const MIN_LANE_COUNT: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum SizeClass {
    Minimum,
    Legible,
    Preferred,
}

/// The widths of one kind of group.
struct GroupMetrics {
    /// Indexed by [`SizeClass`].
    column_widths: [f64; 3],
    short_heading_width: f64,
    long_heading_width: f64,
}

const PRESSURE: GroupMetrics = GroupMetrics::new([30.0, 42.0, 54.0], 42.0, 42.0);
const INTERVALS: GroupMetrics = GroupMetrics::new([MIN_COLUMN_WIDTH, 16.0, 30.0], 48.0, 112.0);
const REGISTERS: GroupMetrics = GroupMetrics::new([MIN_COLUMN_WIDTH, 26.0, 42.0], 42.0, 80.0);
const SLOTS: GroupMetrics = GroupMetrics::new([MIN_COLUMN_WIDTH, 20.0, 38.0], 48.0, 56.0);
const MAPS: GroupMetrics = GroupMetrics::new([MIN_COLUMN_WIDTH, 20.0, 36.0], 36.0, 62.0);
const GROUP_METRICS: [GroupMetrics; 5] = [PRESSURE, INTERVALS, REGISTERS, SLOTS, MAPS];

/// Adjacent columns of equal width.
#[derive(Clone, Copy, Debug, Default)]
pub struct ColumnGroup {
    pub left: f64,
    pub width: f64,
    pub count: usize,
    max_column_width: f64,
}

/// How many columns each group has.
#[derive(Clone, Copy, Default)]
pub struct ColumnCounts {
    /// The banks that have a live count.
    pub banks: usize,
    pub lanes: usize,
    pub registers: usize,
    pub slots: usize,
    pub gc_map_words: usize,
}

/// Which group gets its width first when not all columns fit.
#[derive(Clone, Copy, PartialEq)]
pub enum GroupPriority {
    Intervals,
    /// The values of the step have lanes, and the registers precede the slots and GC maps.
    Registers,
    /// The values of the step have lanes.
    Step,
    /// No value needs a lane.
    Locations,
}

#[derive(Clone, Copy, Default)]
pub struct ColumnGroups {
    pub pressure: ColumnGroup,
    pub intervals: ColumnGroup,
    pub registers: ColumnGroup,
    pub slots: ColumnGroup,
    pub maps: ColumnGroup,
    pub shares_lanes: bool,
    /// Whether only the values of the step have lanes.
    pub is_compact: bool,
}

impl GroupMetrics {
    const fn new(
        column_widths: [f64; 3],
        short_heading_width: f64,
        long_heading_width: f64,
    ) -> Self {
        Self { column_widths, short_heading_width, long_heading_width }
    }

    fn compute_width(&self, count: usize, size: SizeClass) -> f64 {
        let heading_width = match size {
            _ if count == 0 => return 0.0,
            SizeClass::Preferred => self.long_heading_width,
            _ => self.short_heading_width,
        };
        (count as f64 * self.column_widths[size as usize] + 2.0 * GROUP_PADDING).max(heading_width)
    }

    /// The number of columns that fit in `width`.
    fn compute_capacity(&self, width: f64, size: SizeClass) -> usize {
        if width < self.short_heading_width {
            return 0;
        }
        ((width - 2.0 * GROUP_PADDING) / self.column_widths[size as usize]) as usize
    }

    /// Subtracts from `free_width` up to `count` columns of minimum width, which span at most
    /// `max_width` or the short heading. Returns their number.
    fn reserve_columns(&self, count: usize, max_width: f64, free_width: &mut f64) -> usize {
        let width = max_width.max(self.short_heading_width).min(*free_width);
        let count = count.min(self.compute_capacity(width, SizeClass::Minimum));
        *free_width -= self.compute_width(count, SizeClass::Minimum);
        count
    }
}

impl ColumnGroup {
    /// A group that has a heading but no columns.
    pub fn from_span(left: f64, right: f64) -> Self {
        Self { left, width: right - left, ..Self::default() }
    }

    pub fn column_width(self) -> f64 {
        let available_width = self.width - 2.0 * GROUP_PADDING;
        (available_width / self.count.max(1) as f64).clamp(0.0, self.max_column_width)
    }

    pub fn get_column_center(self, column: usize) -> f64 {
        self.left + GROUP_PADDING + (column as f64 + 0.5) * self.column_width()
    }

    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn is_visible(self) -> bool {
        self.width > 0.0
    }
}

impl ColumnCounts {
    fn to_array(self) -> [usize; 5] {
        [self.banks, self.lanes, self.registers, self.slots, self.gc_map_words]
    }

    fn compute_group_widths(self, size: SizeClass) -> [f64; 5] {
        let counts = self.to_array();
        array::from_fn(|group| GROUP_METRICS[group].compute_width(counts[group], size))
    }

    fn compute_total_width(self, size: SizeClass) -> f64 {
        self.compute_group_widths(size).iter().sum()
    }
}

impl ColumnGroups {
    /// Interpolates between the two size classes whose totals enclose `width`.
    fn new(counts: ColumnCounts, left: f64, width: f64) -> Self {
        let (lower, upper) = match width < counts.compute_total_width(SizeClass::Legible) {
            true => (SizeClass::Minimum, SizeClass::Legible),
            false => (SizeClass::Legible, SizeClass::Preferred),
        };
        let [lower_total, upper_total] =
            [lower, upper].map(|size| counts.compute_total_width(size));
        let [lower_widths, upper_widths] =
            [lower, upper].map(|size| counts.compute_group_widths(size));
        let fraction =
            ((width - lower_total) / (upper_total - lower_total).max(1.0)).clamp(0.0, 1.0);
        let scale = (width / upper_total.max(1.0)).clamp(1.0, MAX_SCALE);
        let mut right = left;
        let [pressure, intervals, registers, slots, maps] = array::from_fn(|group| {
            let width =
                lower_widths[group] + fraction * (upper_widths[group] - lower_widths[group]);
            let preferred_width = GROUP_METRICS[group].column_widths[SizeClass::Preferred as usize];
            let column_group = ColumnGroup {
                left: right,
                width: width * scale,
                count: counts.to_array()[group],
                max_column_width: preferred_width * MAX_SCALE,
            };
            right = column_group.right();
            column_group
        });
        Self { pressure, intervals, registers, slots, maps, shares_lanes: true, is_compact: false }
    }

    /// Lays out every column, with a lane for each of `value_count` values if those fit too.
    /// `None` if `width` is too small even for the shared lanes of `counts`.
    pub fn fit_all(
        counts: ColumnCounts,
        value_count: usize,
        left: f64,
        width: f64,
    ) -> Option<Self> {
        let mut variants = vec![(counts, SizeClass::Legible)];
        if width < NARROW_WIDTH {
            variants.push((ColumnCounts { registers: 0, ..counts }, SizeClass::Minimum));
            variants.push((ColumnCounts { registers: 0, banks: 0, ..counts }, SizeClass::Minimum));
        }
        for (shares_lanes, lanes) in [(false, value_count), (true, counts.lanes)] {
            for &(variant, size) in &variants {
                let counts = ColumnCounts { lanes: lanes.max(1), ..variant };
                if counts.compute_total_width(size) <= width {
                    return Some(Self { shares_lanes, ..Self::new(counts, left, width) });
                }
            }
        }
        None
    }

    /// Gives each group the part of its `counts` that fits. The result does not depend on the
    /// visible lines, so no group moves during scrolling.
    pub fn fit_subset(
        counts: ColumnCounts,
        priority: GroupPriority,
        left: f64,
        width: f64,
    ) -> Self {
        let (mut capacities, mut free_width) = (ColumnCounts::default(), width);
        if width >= NARROW_WIDTH {
            capacities.banks =
                PRESSURE.reserve_columns(counts.banks, 0.22 * width, &mut free_width);
        }
        let (lane_count, lanes_width) = match priority {
            GroupPriority::Intervals => (counts.lanes, 0.34 * width),
            GroupPriority::Registers | GroupPriority::Step => (STEP_LANE_COUNT, 0.0),
            GroupPriority::Locations => (0, 0.0),
        };
        capacities.lanes = INTERVALS.reserve_columns(lane_count, lanes_width, &mut free_width);
        if priority == GroupPriority::Registers {
            capacities.registers =
                REGISTERS.reserve_columns(counts.registers, width, &mut free_width);
        }
        capacities.gc_map_words =
            MAPS.reserve_columns(counts.gc_map_words, 0.14 * width, &mut free_width);
        capacities.slots = SLOTS.reserve_columns(counts.slots, 0.26 * width, &mut free_width);
        if priority != GroupPriority::Registers {
            capacities.registers =
                REGISTERS.reserve_columns(counts.registers, width, &mut free_width);
        }

        // What remains once the other groups are legible goes to more lanes, or else more slots.
        let spare_width = width - capacities.compute_total_width(SizeClass::Legible);
        let compute_extended_capacity = |metrics: &GroupMetrics, count| {
            let width = metrics.compute_width(count, SizeClass::Legible) + spare_width;
            metrics.compute_capacity(width, SizeClass::Legible).max(count)
        };
        let lane_capacity = compute_extended_capacity(&INTERVALS, capacities.lanes);
        let is_compact = priority != GroupPriority::Intervals
            && lane_capacity < counts.lanes.min(MIN_LANE_COUNT);
        if is_compact {
            capacities.slots =
                compute_extended_capacity(&SLOTS, capacities.slots).min(counts.slots);
        } else {
            capacities.lanes = lane_capacity.min(counts.lanes);
        }
        Self { is_compact, ..Self::new(capacities, left, width) }
    }
}
