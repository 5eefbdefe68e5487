//! Routes the edges of a flow graph. An edge that passes a layer runs in a vertical track: the
//! nearest free one to the left for a back edge, and to the right for a forward edge.

use std::collections::BTreeMap;
use std::ops::Range;

use super::layout::{LAYER_GAP, Placement};
use crate::compiled::Compiled;
use crate::ir::{Block, Edge};
use crate::scene::{Rect, ScenePoint};

const TRACK_GAP: f64 = 12.0;
/// After this many sweeps over the layers, a track goes around them all.
const MAX_SWEEPS: usize = 6;
/// Where back edges and long forward edges leave and enter a box, as a fraction of its width.
const BACK_PORT: f64 = 0.15;
const FORWARD_PORT: f64 = 0.85;
/// The size of the label that counts the moves of an edge.
const LABEL_SIZE: ScenePoint = (54.0, 14.0);

pub struct Route {
    pub edge: Edge,
    /// The boxes that it connects.
    pub ends: [Block; 2],
    pub points: Vec<ScenePoint>,
    /// `None` if the edge has no moves, or if other labels cover the route.
    pub label: Option<Rect>,
    /// Includes the label.
    pub bounds: Rect,
}

impl Route {
    pub fn translate(&mut self, (dx, dy): ScenePoint) {
        for point in &mut self.points {
            *point = (point.0 + dx, point.1 + dy);
        }
        self.label = self.label.map(|rect| rect.translate((dx, dy)));
        self.bounds = self.bounds.translate((dx, dy));
    }
}

/// The open intervals of one layer in which no track may run. They are sorted and disjoint.
#[derive(Default)]
struct OccupiedRanges(Vec<(f64, f64)>);

impl OccupiedRanges {
    /// Keeps tracks away from the span between `left` and `right`.
    fn insert(&mut self, left: f64, right: f64) {
        let mut merged_range = (left - TRACK_GAP, right + TRACK_GAP);
        let start = self.0.partition_point(|interval| interval.1 <= merged_range.0);
        let end = self.0.partition_point(|interval| interval.0 < merged_range.1);
        for interval in &self.0[start..end] {
            merged_range = (merged_range.0.min(interval.0), merged_range.1.max(interval.1));
        }
        self.0.splice(start..end, [merged_range]);
    }

    /// The nearest free coordinate from `x` on, to the left or to the right.
    fn find_free_x(&self, x: f64, is_leftward: bool) -> f64 {
        match self.0.get(self.0.partition_point(|interval| interval.1 <= x)) {
            Some(&(left, right)) if left < x => {
                if is_leftward {
                    left
                } else {
                    right
                }
            }
            _ => x,
        }
    }
}

fn find_free_track(layers: &[OccupiedRanges], mut x: f64, is_leftward: bool) -> f64 {
    for _ in 0..MAX_SWEEPS {
        let start = x;
        for layer in layers {
            x = layer.find_free_x(x, is_leftward);
        }
        if x == start {
            return x;
        }
    }
    match is_leftward {
        true => layers.iter().filter_map(|layer| layer.0.first()).fold(x, |x, edge| x.min(edge.0)),
        false => layers.iter().filter_map(|layer| layer.0.last()).fold(x, |x, edge| x.max(edge.1)),
    }
}

/// The edges that enter a box from the same side share a track. The key is that box, and whether
/// they are back edges.
type TrackKey = (Block, bool);

/// Returns the x coordinate of each track. Shorter tracks are innermost.
fn assign_tracks(placement: &Placement, edges: &[(Edge, [Block; 2])]) -> BTreeMap<TrackKey, f64> {
    // The layers that each track passes, and where the search for it starts.
    let mut requests = BTreeMap::<TrackKey, (Range<usize>, f64)>::new();
    for &(_, ends) in edges {
        let [from, to] = ends.map(|block| placement.layer_indexes[block]);
        let [source, target] = ends.map(|block| placement.boxes[block]);
        let (layers, x) = match to.checked_sub(from + 1) {
            None => (to..from + 1, target.x),
            Some(0) => continue,
            Some(1..) => (from + 1..to, source.x + FORWARD_PORT * source.width),
        };
        let request = requests.entry((ends[1], to <= from)).or_default();
        if layers.len() > request.0.len() {
            *request = (layers, x);
        }
    }
    let mut occupied_ranges = Vec::new();
    for layer in &placement.layers {
        let mut layer_ranges = OccupiedRanges::default();
        for &block in &layer.blocks {
            layer_ranges.insert(placement.boxes[block].x, placement.boxes[block].right());
        }
        occupied_ranges.push(layer_ranges);
    }
    let mut requests = Vec::from_iter(requests);
    requests.sort_by_key(|(_, (layers, _))| layers.len());
    let mut tracks = BTreeMap::new();
    for (key @ (_, is_back_edge), (layers, x)) in requests {
        let x = find_free_track(&occupied_ranges[layers.clone()], x, is_back_edge);
        for layer in &mut occupied_ranges[layers] {
            layer.insert(x, x);
        }
        tracks.insert(key, x);
    }
    tracks
}

fn compute_points(
    placement: &Placement,
    tracks: &BTreeMap<TrackKey, f64>,
    ends: [Block; 2],
) -> Vec<ScenePoint> {
    let [from, to] = ends.map(|block| placement.layer_indexes[block]);
    let [source, target] = ends.map(|block| placement.boxes[block]);
    // Each kind of edge has its own ports and its own height in the gap between two layers.
    let (ports, track, clearance) = match to.checked_sub(from + 1) {
        None => ((BACK_PORT, BACK_PORT), Some(tracks[&(ends[1], true)]), 10.0),
        Some(1..) => ((FORWARD_PORT, FORWARD_PORT), Some(tracks[&(ends[1], false)]), 15.0),
        Some(0) => {
            let distance = target.center().0 - source.center().0;
            let port_offset = 0.16 * (distance / source.width).clamp(-1.0, 1.0);
            ((0.5 + port_offset, 0.5 - port_offset), None, LAYER_GAP / 2.0)
        }
    };
    let start = (source.x + source.width * ports.0, source.bottom());
    let end = (target.x + target.width * ports.1, target.y);
    let (exit_y, entry_y) = (placement.layers[from].bottom + clearance, target.y - 15.0);
    match track {
        Some(x) => vec![start, (start.0, exit_y), (x, exit_y), (x, entry_y), (end.0, entry_y), end],
        None => vec![start, (start.0, exit_y), (end.0, exit_y), end],
    }
}

/// Places a label on a horizontal segment of `points` that lies in the gap below layer `from` or
/// above layer `to`. `labels` has the labels in the gap above each layer.
fn place_label(
    points: &[ScenePoint],
    [from, to]: [usize; 2],
    labels: &mut [Vec<Rect>],
) -> Option<Rect> {
    let segments = [(&points[1..3], from + 1), (&points[points.len() - 3..points.len() - 1], to)];
    for fraction in [0.5, 1.0, 0.0, 0.75, 0.25] {
        for (segment, gap) in segments {
            let center = (segment[0].0 + fraction * (segment[1].0 - segment[0].0), segment[0].1);
            let rect = Rect::from_center(center, LABEL_SIZE.0, LABEL_SIZE.1);
            if !labels[gap].iter().any(|other| other.intersects(rect)) {
                labels[gap].push(rect);
                return Some(rect);
            }
        }
    }
    None
}

/// Omits the edges within the loops of `collapsed_headers`, which must be sorted.
pub fn route_edges(
    compiled: &Compiled,
    placement: &Placement,
    collapsed_headers: &[Block],
) -> Vec<Route> {
    let function = &compiled.function;
    let mut edges = Vec::new();
    for edge in function.edges() {
        let data = function.edge(edge);
        let [from, to] = [data.from, data.to].map(|block| placement.get_representative(block));
        if from != to || collapsed_headers.binary_search(&to).is_err() {
            edges.push((edge, [from, to]));
        }
    }
    let tracks = assign_tracks(placement, &edges);
    let mut labels = vec![Vec::new(); placement.layers.len() + 1];
    let mut routes = Vec::new();
    for (edge, ends) in edges {
        let points = compute_points(placement, &tracks, ends);
        let mut label = None;
        if !compiled.allocation.edge_moves[edge].is_empty() {
            let layers = ends.map(|block| placement.layer_indexes[block]);
            label = place_label(&points, layers, &mut labels);
        }
        let corners = points.iter().map(|&point| Rect::from_center(point, 0.0, 0.0));
        let bounds = corners.chain(label).reduce(Rect::union).unwrap_or_default();
        routes.push(Route { edge, ends, points, label, bounds });
    }
    routes
}
