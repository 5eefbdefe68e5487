//! The control-flow graph, with the live sets as of the current step.

mod block;
mod layout;
mod routing;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::line_index::LineIndex;
use super::{
    Color, DrawRequest, LayoutOverrides, LegendEntry, Rect, Scene, ScenePoint, Stroke, Symbol,
    Table, Text, View, ViewModel, table,
};
use crate::ir::Block;
use crate::replay::{Replay, Selection, StepState};
use crate::support::text_format::format_count;
use crate::trace::StepEvent;
use block::{FlowBox, Highlights, MIN_DETAIL_SCALE};
use layout::Layout;
use routing::Route;

pub static VIEW: View = View {
    name: "flow",
    title: |_| "Flow graph",
    description: "The flow graph, with the values that are live into and out of each block",
    layout: super::Layout::Canvas,
    is_available: |replay| replay.function().source_kind.is_program(),
    legend: |_| LEGEND,
    build_model: |replay| Ok(Box::new(FlowGraph::new(replay)?)),
};

const LEGEND: &[LegendEntry] =
    &[Symbol::Arrow.with_label("forward edge"), Symbol::DashedArrow.with_label("back edge")];

/// Larger graphs are not drawn: routing is O(edges × layers), and the result is unreadable.
pub const MAX_BLOCKS: usize = 10_000;

pub struct FlowGraph {
    line_index: LineIndex,
    /// The number of blocks in the loop that each block heads.
    loop_sizes: SecondaryMap<Block, usize>,
    latest_layout: RefCell<Option<Rc<CachedLayout>>>,
}

struct CachedLayout {
    /// The cache key, from [`LayoutOverrides::collapsed_loops`].
    collapsed_names: BTreeSet<String>,
    /// Sorted.
    collapsed_headers: Vec<Block>,
    layout: Layout,
}

impl FlowGraph {
    /// Fails if the function has more than [`MAX_BLOCKS`] blocks.
    pub fn new(replay: &Replay) -> Result<Self, String> {
        let (function, flow) = (replay.function(), &replay.compiled().analysis.flow);
        if function.blocks().len() > MAX_BLOCKS {
            return Err(format!("A flow graph is drawn for at most {MAX_BLOCKS} blocks."));
        }
        let mut loop_sizes = SecondaryMap::with_default(1);
        for block in layout::compute_loop_order(flow).into_iter().rev() {
            if let Some(header) = layout::find_parent_loop(flow, block) {
                loop_sizes[header] += loop_sizes[block];
            }
        }
        let line_index = LineIndex::new(function);
        Ok(Self { line_index, loop_sizes, latest_layout: RefCell::default() })
    }

    fn get_box(&self, block: Block, collapsed_headers: &[Block]) -> FlowBox {
        let is_collapsed = collapsed_headers.binary_search(&block).is_ok();
        FlowBox { block, loop_size: is_collapsed.then(|| self.loop_sizes[block]) }
    }

    fn get_layout(&self, replay: &Replay, overrides: &LayoutOverrides) -> Rc<CachedLayout> {
        let mut cache_entry = self.latest_layout.borrow_mut();
        cache_entry
            .take_if(|cached_layout| cached_layout.collapsed_names != overrides.collapsed_loops);
        Rc::clone(cache_entry.get_or_insert_with(|| {
            let (function, flow) = (replay.function(), &replay.compiled().analysis.flow);
            let collapsed_names = overrides.collapsed_loops.clone();
            let collapsed_headers = Vec::from_iter(function.blocks().filter(|&block| {
                flow.is_header(block) && collapsed_names.contains(function.block_name(block))
            }));
            let measure_box = |block| self.get_box(block, &collapsed_headers).measure(replay);
            let layout = Layout::new(replay.compiled(), &collapsed_headers, measure_box);
            Rc::new(CachedLayout { collapsed_names, collapsed_headers, layout })
        }))
    }

    /// The box of `block`, or of the collapsed loop that contains it.
    pub fn find_block_rect(
        &self,
        replay: &Replay,
        overrides: &LayoutOverrides,
        block: Block,
    ) -> Rect {
        let placement = &self.get_layout(replay, overrides).layout.placement;
        placement.boxes[placement.get_representative(block)]
    }
}

fn find_current_block(state: &StepState) -> Option<Block> {
    Some(state.replay.function().get_block_at(state.point()?))
}

impl ViewModel for FlowGraph {
    /// A graph that is smaller than the viewport is centered in it.
    fn draw(&self, state: &StepState, request: &DrawRequest) -> Scene {
        let DrawRequest { mut viewport, focus, scale, overrides, .. } = *request;
        let CachedLayout { collapsed_headers, layout, .. } =
            &*self.get_layout(state.replay, overrides);
        let placement = &layout.placement;
        viewport.x -= (viewport.width - layout.size.0).max(0.0) / 2.0;
        viewport.y -= (viewport.height - layout.size.1).max(0.0) / 2.0;
        let visible_area = viewport.inflate(16.0);
        let focused_block = match focus {
            Some(Selection::Line(line)) => Some(self.line_index.find_block(line)),
            _ => None,
        };
        let [current_block, focused_block] = [find_current_block(state), focused_block]
            .map(|block| Some(placement.get_representative(block?)));

        let mut scene = Scene::default();
        let routes = layout.routes.iter().filter(|route| route.bounds.intersects(visible_area));
        let mut routes = Vec::from_iter(routes.map(|route| (route, EdgeEmphasis::None)));
        for (route, emphasis) in &mut routes {
            if matches!(state.event, StepEvent::EdgeResolved { edge, .. } if edge == route.edge) {
                *emphasis = EdgeEmphasis::Current;
            } else if focused_block.is_some_and(|block| route.ends.contains(&block)) {
                *emphasis = EdgeEmphasis::Focused;
            }
        }
        routes.sort_by_key(|&(_, emphasis)| emphasis);
        for &(route, emphasis) in &routes {
            draw_route(route, emphasis, viewport, scale, &mut scene);
        }

        let first_layer = placement.layers.partition_point(|layer| layer.bottom < visible_area.y);
        let layers = placement.layers[first_layer..].iter();
        let layers = layers.take_while(|layer| layer.top <= visible_area.bottom());
        for &block in layers.flat_map(|layer| &layer.blocks) {
            let (rect, flow_box) = (placement.boxes[block], self.get_box(block, collapsed_headers));
            let highlights = Highlights {
                is_current: current_block == Some(block),
                is_focused: focused_block == Some(block),
                focus,
            };
            if !rect.intersects(visible_area) {
                continue;
            } else if scale < MIN_DETAIL_SCALE {
                flow_box.draw_outline(state.replay.function(), rect, highlights, scale, &mut scene);
            } else {
                flow_box.draw(state, rect, highlights, &mut scene);
            }
        }
        if scale >= MIN_DETAIL_SCALE {
            for (route, _) in routes {
                draw_move_count(state, route, &mut scene);
            }
        }
        scene.translate((-viewport.x, -viewport.y));
        scene
    }

    fn compute_content_size(
        &self,
        state: &StepState,
        overrides: &LayoutOverrides,
    ) -> Option<ScenePoint> {
        Some(self.get_layout(state.replay, overrides).layout.size)
    }

    fn get_min_scale(&self) -> f64 {
        0.002
    }

    fn find_current_rect(&self, state: &StepState, overrides: &LayoutOverrides) -> Option<Rect> {
        Some(self.find_block_rect(state.replay, overrides, find_current_block(state)?))
    }

    fn find_line_rect(
        &self,
        state: &StepState,
        overrides: &LayoutOverrides,
        line: u32,
    ) -> Option<Rect> {
        Some(self.find_block_rect(state.replay, overrides, self.line_index.find_block(line)))
    }

    fn build_table(&self, state: &StepState, limit: usize) -> Table {
        table::build_block_table(state, limit)
    }
}

/// In painting order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EdgeEmphasis {
    None,
    Focused,
    Current,
}

fn draw_route(
    route: &Route,
    emphasis: EdgeEmphasis,
    viewport: Rect,
    scale: f64,
    scene: &mut Scene,
) {
    let is_back_edge = route.points[route.points.len() - 1].1 < route.points[0].1;
    let (color, width) = match emphasis {
        EdgeEmphasis::Current => (Color::CurrentLine, 2.6),
        EdgeEmphasis::Focused => (Color::Text, 2.0),
        EdgeEmphasis::None if is_back_edge => (Color::Text, 1.3),
        EdgeEmphasis::None => (Color::Muted, 1.3),
    };
    // A line keeps a visible width at any scale.
    let magnification = (MIN_DETAIL_SCALE / scale).max(1.0);
    let dashes = is_back_edge.then_some((5.0 * magnification, 3.0 * magnification));
    // The painter's time for a dashed line grows with its length, even off screen.
    let clip_rect = viewport.inflate(viewport.width + viewport.height);
    let points = route.points.iter().map(|&point| clip_rect.clamp_point(point)).collect();
    scene.draw_arrow(points, Stroke { color, width: width * magnification, dashes });
}

fn draw_move_count(state: &StepState, route: &Route, scene: &mut Scene) {
    let function = state.replay.function();
    if let Some(rect) = route.label
        && state.is_resolved(function.get_block_range(function.edge(route.edge).from).last)
    {
        let count = state.replay.compiled().allocation.edge_moves[route.edge].len();
        scene.draw_box(rect, 7.0, Color::Background, Stroke::solid(Color::Text, 1.0));
        let text = Text::label(format_count(count, "move"), rect.center(), Color::Text);
        scene.draw_text(text.with_size(10.0).centered());
    }
}
