//! The interference graph as of the current step, beside the select stack and the rewritten code.
//!
//! The picture is the first of these that fits its pane: a diagram of the whole graph, a matrix of
//! the whole graph, or an excerpt around one node. In a diagram, node positions are fixed within a
//! round, and stay as close as possible between rounds.

mod code_pane;
mod content;
mod diagram;
mod graph_layout;
mod history;
mod layout;
mod manual_graph;
mod matrix;
mod panes;
mod round_graph;
mod source_graph;
mod table;

use std::cell::OnceCell;

pub use graph_layout::MAX_NODES;
pub use manual_graph::{MANUAL_LEGEND, ManualGraph, ManualNode};

use super::{
    Color, DrawRequest, Layout, LegendEntry, Rect, Scene, Symbol, Table, Text, View, ViewCache,
    ViewModel,
};
use crate::regalloc::coloring::ColoringEvent;
use crate::replay::{ColoringState, Replay, StepState};
use crate::support::text_format::format_count;
use crate::trace::Phase;
use content::{Excerpt, GraphSource};
use diagram::Diagram;
use graph_layout::GraphLayout;
use history::RewriteHistory;
use round_graph::RoundGraph;
use source_graph::{SourceEdges, SourceGraph};

pub static VIEW: View = View {
    name: "interference",
    title: |_| "Interference",
    description: "The interference graph, and the select stack",
    layout: Layout::Canvas,
    is_available: |replay| replay.capabilities().has_graph(),
    legend: get_legend,
    build_model: |replay| Ok(Box::new(InterferenceGraph::new(replay))),
};

const INTERFERENCE_EDGE: LegendEntry = Symbol::Line.with_label("interference");
const MOVE_EDGE: LegendEntry = Symbol::DashedLine.with_label("move");
const REMOVED_NODE: LegendEntry = Symbol::DottedNode.with_label("on the select stack");

/// A graph with more edges than this is too dense for a diagram.
const MAX_DIAGRAM_EDGES: usize = 90;
/// An excerpt with more nodes than this is a matrix, and not a ring.
const MAX_RING_NODES: usize = 17;
const CAPTION_HEIGHT: f64 = 44.0;
const CAPTION_MARGIN: f64 = 14.0;

pub struct InterferenceGraph {
    /// By round. `None` if that graph is too large.
    layouts: Vec<OnceCell<Option<GraphLayout>>>,
    history: RewriteHistory,
    /// The graph before the first round, and its layout unless it is too large.
    source: OnceCell<(SourceEdges, Option<GraphLayout>)>,
}

/// Returns `None` unless [`VIEW`] is available.
pub fn get_graph<'a>(cache: &'a ViewCache, replay: &Replay) -> Option<&'a InterferenceGraph> {
    cache.get_concrete_model(&VIEW, replay)
}

fn get_coloring<'a>(state: &StepState<'a>) -> ColoringState<'a> {
    state.coloring().expect("the interference view requires a recording that colors a graph")
}

/// Whether `state` precedes the first round of a program. An exercise has no steps that build its graph.
fn shows_source_graph(state: ColoringState) -> bool {
    state.coloring_input.function.source_kind.is_program() && state.step < state.at_round(0).step
}

fn get_legend(state: &StepState) -> &'static [LegendEntry] {
    const DEGREE: LegendEntry = Symbol::Badge.with_label("degree");
    const SATURATION: LegendEntry = Symbol::Badge.with_label("saturation");
    const SIGNIFICANT_DEGREE: LegendEntry =
        Symbol::FilledBadge.with_label("degree ≥ K, above its spill cost ÷ degree");
    const NOT_YET_LIVE_NODE: LegendEntry = Symbol::DottedNode.with_label("not yet live");
    let state = get_coloring(state);
    if shows_source_graph(state) {
        &[INTERFERENCE_EDGE, MOVE_EDGE, NOT_YET_LIVE_NODE]
    } else if state.has_simplify_phase() {
        &[INTERFERENCE_EDGE, MOVE_EDGE, DEGREE, SIGNIFICANT_DEGREE, REMOVED_NODE]
    } else if round_graph::shows_saturation(state) {
        &[INTERFERENCE_EDGE, MOVE_EDGE, SATURATION]
    } else {
        &[INTERFERENCE_EDGE, MOVE_EDGE, DEGREE]
    }
}

impl InterferenceGraph {
    fn new(replay: &Replay) -> Self {
        let round_count = get_coloring(&replay.at(0)).round_count();
        Self {
            layouts: vec![OnceCell::new(); round_count],
            history: RewriteHistory::new(replay),
            source: OnceCell::new(),
        }
    }

    fn get_source(&self, state: ColoringState) -> &(SourceEdges, Option<GraphLayout>) {
        self.source.get_or_init(|| {
            let (edges, first_round) = (SourceEdges::new(state), state.at_round(0));
            // Nodes stay in place if the first round colors the same graph.
            let layout = match self.get_round_layout(state, 0) {
                layout if self.history.is_rewritten(first_round.step) => {
                    edges.compute_layout(state, layout)
                }
                layout => layout.cloned(),
            };
            (edges, layout)
        })
    }

    fn get_round_layout(&self, state: ColoringState, round: usize) -> Option<&GraphLayout> {
        let find_previous = || self.get_round_layout(state, round.checked_sub(1)?);
        let compute_layout = || GraphLayout::from_round(state.at_round(round), find_previous);
        self.layouts[round].get_or_init(compute_layout).as_ref()
    }
}

impl ViewModel for InterferenceGraph {
    fn build_table(&self, state: &StepState, limit: usize) -> Table {
        table::build_node_table(get_coloring(state), limit)
    }

    /// The request's `selection` is the center of the excerpt of a large graph.
    fn draw(&self, state: &StepState, request: &DrawRequest) -> Scene {
        let DrawRequest { viewport: Rect { width, height, .. }, focus, .. } = *request;
        let (replay, phase, state) = (state.replay, state.phase(), get_coloring(state));
        let (mut scene, mut notes) = (Scene::default(), Vec::new());
        let area = Rect::new(0.0, CAPTION_HEIGHT, width, height - CAPTION_HEIGHT);
        let area = panes::draw_panes(state, &self.history, area, focus, &mut scene);
        let title = if shows_source_graph(state) {
            if let Some(area) = area {
                let (edges, layout) = self.get_source(state);
                let graph = SourceGraph::new(state, phase, edges, focus);
                notes = draw_graph(&graph, layout.as_ref(), area, request, &mut scene);
            }
            format_source_title(replay, state)
        } else {
            if let Some(area) = area {
                let graph = RoundGraph::new(state, focus, replay.recording.verdict.is_err());
                let layout = self.get_round_layout(state, state.round);
                notes = draw_graph(&graph, layout, area, request, &mut scene);
            }
            format_round_title(state.at_round(state.round))
        };
        draw_caption(title, &notes, width, &mut scene);
        scene
    }
}

/// Draws `graph` in the first form that fits `area`, and returns sentences on how to read it.
fn draw_graph(
    graph: &dyn GraphSource,
    layout: Option<&GraphLayout>,
    area: Rect,
    request: &DrawRequest,
    scene: &mut Scene,
) -> Vec<String> {
    const MATRIX_LEGEND: &str = "■ interference, ○ move.";
    let capacity = matrix::compute_capacity(area);
    if let Some(layout) = layout {
        let nodes = Vec::from_iter(layout.nodes.iter().map(|node| node.node));
        let diagram = Diagram::new(&layout.nodes, area, request.overrides);
        if diagram.is_overlap_free && layout.edge_count <= MAX_DIAGRAM_EDGES {
            diagram.draw(graph.build_content(&nodes), scene);
            return Vec::new();
        } else if nodes.len() <= capacity {
            matrix::draw_matrix(graph.build_content(&nodes), area, scene);
            return vec![MATRIX_LEGEND.to_owned()];
        }
    }

    let Some(excerpt) = graph.find_excerpt(request.selection) else { return Vec::new() };
    let Excerpt { nodes, is_truncated, description, is_sparse } = excerpt;
    if is_sparse && nodes.len() <= MAX_RING_NODES {
        let content = graph.build_content(&nodes);
        let ring = diagram::compute_circular_layout(&content.nodes);
        let diagram = Diagram::new(&ring, area, request.overrides);
        if diagram.is_overlap_free {
            diagram.draw(content, scene);
            return vec![description + ".", "Click a value to see its own.".to_owned()];
        }
    }
    matrix::draw_matrix(graph.build_content(&nodes[..capacity.min(nodes.len())]), area, scene);
    let description = match nodes.len() {
        node_count if is_truncated => {
            format!("{description}: {} of at least {node_count} nodes.", capacity.min(node_count))
        }
        node_count if node_count > capacity => {
            format!("{description}: {capacity} of {node_count} nodes.")
        }
        _ => description + ".",
    };
    vec![description, MATRIX_LEGEND.to_owned()]
}

fn format_source_title(replay: &Replay, state: ColoringState) -> String {
    let step_state = replay.at(state.step);
    match (step_state.phase(), step_state.line()) {
        (Phase::Interference, Some(line)) => format!("The graph up to line {line}"),
        (Phase::Allocate, _) => "The graph before the code is rewritten".to_owned(),
        _ => format!(
            "The graph is built from step {}.",
            replay.phase_steps(Phase::Interference).start + 1
        ),
    }
}

/// `start` is the initial state of a round.
fn format_round_title(start: ColoringState) -> String {
    let Some(ColoringEvent::GraphBuilt { round, nodes, edges, move_count }) = start.event() else {
        return String::new();
    };
    let counts = [(nodes, "node"), (edges, "edge"), (move_count, "move")];
    let counts = counts.map(|(count, noun)| format_count(count, noun)).join(", ");
    if start.round_count() > 1 { format!("Round {round}: {counts}") } else { counts }
}

/// Draws the first of `notes` under `title`, and as many more as fit on that line.
fn draw_caption(title: String, notes: &[String], width: f64, scene: &mut Scene) {
    let max_width = width - 2.0 * CAPTION_MARGIN;
    scene.draw_text(Text::label(title, (CAPTION_MARGIN, 16.0), Color::Text).truncate_to(max_width));
    let build_subtitle = |count: usize| {
        Text::label(notes[..count].join(" "), (CAPTION_MARGIN, 33.0), Color::Muted).with_size(11.0)
    };
    if !notes.is_empty() {
        let count = (2..=notes.len()).rfind(|&count| build_subtitle(count).width() <= max_width);
        scene.draw_text(build_subtitle(count.unwrap_or(1)).truncate_to(max_width));
    }
}
