//! Lays out a small graph, minimizing edges through nodes and edge crossings.
//!
//! A force-directed pass gives the initial positions. A fixed-seed local search refines them.

use crate::scene::drawing::{ScenePoint, compute_segment_distance};

/// The size of the layout coordinate space. It is scaled linearly to fit the view.
pub const WIDTH: f64 = 520.0;
pub const HEIGHT: f64 = 440.0;
const SPRING_ITERATIONS: usize = 200;
/// The approximate number of operations in the local search, independent of the graph's size.
const WORK_BUDGET: usize = 6_000_000;
/// With more edges than this, the cost function ignores crossings.
const MAX_EDGES_FOR_CROSSINGS: usize = 90;
const MIN_EDGE_DISTANCE: f64 = 30.0;

struct LayoutSearch<'a> {
    positions: Vec<ScenePoint>,
    edges: &'a [(usize, usize)],
    adjacency_lists: Vec<Vec<usize>>,
    previous_positions: &'a [Option<ScenePoint>],
    /// The distance that nodes would have if they were spread evenly.
    spacing: f64,
}

fn compute_distance(a: ScenePoint, b: ScenePoint) -> f64 {
    ((a.0 - b.0) * (a.0 - b.0) + (a.1 - b.1) * (a.1 - b.1)).sqrt()
}

fn segments_intersect((a, b): (ScenePoint, ScenePoint), (c, d): (ScenePoint, ScenePoint)) -> bool {
    let compute_orientation = |p: ScenePoint, q: ScenePoint, r: ScenePoint| {
        (q.0 - p.0) * (r.1 - p.1) - (q.1 - p.1) * (r.0 - p.0)
    };
    compute_orientation(a, b, c) * compute_orientation(a, b, d) < 0.0
        && compute_orientation(c, d, a) * compute_orientation(c, d, b) < 0.0
}

fn compute_overlap_penalty(position: ScenePoint, from: ScenePoint, to: ScenePoint) -> f64 {
    // Labels are wider than they are high.
    let scale_x = |(x, y): ScenePoint| (0.8 * x, y);
    let gap = compute_segment_distance(scale_x(position), scale_x(from), scale_x(to));
    (1.0 - gap / MIN_EDGE_DISTANCE).max(0.0)
}

/// `previous_positions` has one entry per node: its position in the previous layout, if any.
pub fn compute_positions(
    edges: &[(usize, usize)],
    previous_positions: &[Option<ScenePoint>],
) -> Vec<ScenePoint> {
    let node_count = previous_positions.len();
    let mut adjacency_lists = vec![Vec::new(); node_count];
    for &(a, b) in edges {
        adjacency_lists[a].push(b);
        adjacency_lists[b].push(a);
    }
    let mut seed = 1u32;
    let mut next_random = move || {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        f64::from(seed >> 8) / f64::from(1 << 24)
    };
    let mut choose_initial_position = |previous_position: &Option<ScenePoint>| {
        previous_position.unwrap_or_else(|| (WIDTH * next_random(), HEIGHT * next_random()))
    };
    let positions = previous_positions.iter().map(&mut choose_initial_position).collect();
    let spacing = (WIDTH * HEIGHT / node_count.max(6) as f64).sqrt();
    let mut search =
        LayoutSearch { positions, edges, adjacency_lists, previous_positions, spacing };
    if previous_positions.iter().all(Option::is_none) {
        search.run_force_layout();
    }
    search.run_local_search(next_random);
    search.positions
}

impl LayoutSearch<'_> {
    fn run_force_layout(&mut self) {
        let (node_count, center) = (self.positions.len(), (WIDTH / 2.0, HEIGHT / 2.0));
        for round in 0..SPRING_ITERATIONS {
            let limit = 40.0 * (1.0 - round as f64 / SPRING_ITERATIONS as f64);
            for node in 0..node_count {
                let position = self.positions[node];
                let mut force = (0.5 * (center.0 - position.0), 0.5 * (center.1 - position.1));
                let mut apply_force = |from: ScenePoint, strength: f64| {
                    force = (
                        force.0 + (position.0 - from.0) * strength,
                        force.1 + (position.1 - from.1) * strength,
                    );
                };
                for &other in &self.positions {
                    apply_force(
                        other,
                        (self.spacing / compute_distance(position, other).max(1.0)).powi(2) * 0.5,
                    );
                }
                for other in self.adjacency_lists[node].iter().map(|&other| self.positions[other]) {
                    apply_force(other, -compute_distance(position, other) / self.spacing);
                }
                let scale = (limit / compute_distance(force, (0.0, 0.0))).min(1.0);
                self.positions[node] = (position.0 + force.0 * scale, position.1 + force.1 * scale);
            }
        }
        let compute_bounds = |coordinate: fn(&ScenePoint) -> f64| {
            self.positions
                .iter()
                .map(coordinate)
                .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
        };
        let (x_bounds, y_bounds) =
            (compute_bounds(|position| position.0), compute_bounds(|position| position.1));
        // Shrink graphs of fewer than ten nodes towards the center.
        let fill_ratio = (node_count as f64 / 10.0).sqrt().min(1.0);
        let fit_coordinate = |coordinate: f64, (low, high): (f64, f64)| {
            0.5 + fill_ratio * (coordinate - low.midpoint(high)) / (high - low).max(1.0)
        };
        self.positions.iter_mut().for_each(|position| {
            *position = (
                WIDTH * fit_coordinate(position.0, x_bounds),
                HEIGHT * fit_coordinate(position.1, y_bounds),
            )
        });
    }

    /// Returns the layout cost of placing `node` at `position`.
    fn compute_cost(&self, node: usize, position: ScenePoint) -> f64 {
        let iterate_other_nodes =
            || self.positions.iter().copied().enumerate().filter(|&(other, _)| other != node);
        let compute_proximity_penalty = |(_, other): (usize, ScenePoint)| {
            let gap = compute_distance((0.8 * position.0, position.1), (0.8 * other.0, other.1));
            (1.0 - gap / (0.85 * self.spacing)).max(0.0).powi(2)
        };
        let mut sum = 60.0 * iterate_other_nodes().map(compute_proximity_penalty).sum::<f64>();
        sum += self.previous_positions[node].map_or(0.0, |previous_position| {
            5.0 * compute_distance(position, previous_position) / self.spacing
        });
        let iterate_nonincident_edges =
            || self.edges.iter().copied().filter(|&(a, b)| a != node && b != node);
        let overlap_penalties = iterate_nonincident_edges().map(|(a, b)| {
            compute_overlap_penalty(position, self.positions[a], self.positions[b]).powi(2)
        });
        sum += 10.0 * overlap_penalties.sum::<f64>();
        for &neighbor in &self.adjacency_lists[node] {
            let neighbor_position = self.positions[neighbor];
            sum +=
                0.3 * (compute_distance(position, neighbor_position) / self.spacing - 1.0).powi(2);
            let other_nodes = iterate_other_nodes().filter(|&(other, _)| other != neighbor);
            sum += 10.0
                * other_nodes
                    .map(|(_, other)| {
                        compute_overlap_penalty(other, position, neighbor_position).powi(2)
                    })
                    .sum::<f64>();
            if self.edges.len() <= MAX_EDGES_FOR_CROSSINGS {
                let lines = iterate_nonincident_edges()
                    .map(|(a, b)| (self.positions[a], self.positions[b]));
                sum += 0.5
                    * lines
                        .filter(|&line| segments_intersect((position, neighbor_position), line))
                        .count() as f64;
            }
        }
        sum
    }

    fn run_local_search(&mut self, mut random: impl FnMut() -> f64) {
        const ATTEMPTS_PER_NODE: usize = 4;
        let (node_count, edge_count) = (self.positions.len(), self.edges.len());
        let edge_pair_count =
            if edge_count <= MAX_EDGES_FOR_CROSSINGS { edge_count * edge_count / 2 } else { 0 };
        let operations_per_round = (ATTEMPTS_PER_NODE + 1)
            * (node_count * (node_count + 3 * edge_count) + edge_pair_count);
        let round_count = (WORK_BUDGET / operations_per_round.max(1)).clamp(12, 150);
        for round in 0..round_count {
            let max_step =
                self.spacing * (0.1 + 1.4 * (1.0 - round as f64 / round_count as f64).powi(2));
            for node in 0..node_count {
                let mut min_cost = self.compute_cost(node, self.positions[node]);
                for _ in 0..ATTEMPTS_PER_NODE {
                    let mut perturb = |coordinate: f64, size| {
                        (coordinate + max_step * (2.0 * random() - 1.0)).clamp(0.0, size)
                    };
                    let position = (
                        perturb(self.positions[node].0, WIDTH),
                        perturb(self.positions[node].1, HEIGHT),
                    );
                    let cost = self.compute_cost(node, position);
                    if cost < min_cost {
                        (min_cost, self.positions[node]) = (cost, position);
                    }
                }
            }
        }
    }
}
