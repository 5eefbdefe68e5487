//! Lays out a flow graph by its loops: every block lies below its predecessors and as near to their
//! barycenter as its layer allows, and a loop's exits lie below the whole loop.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::routing::{self, Route};
use crate::analysis::CfgInfo;
use crate::compiled::Compiled;
use crate::ir::{Block, Function};
use crate::scene::{Rect, ScenePoint};

const MARGIN: f64 = 20.0;
const COLUMN_GAP: f64 = 28.0;
pub const LAYER_GAP: f64 = 46.0;

/// The boxes of a flow graph, in layers.
pub struct Placement {
    /// For each block, the header of the outermost collapsed loop around it, or else itself.
    representatives: Vec<Block>,
    pub layer_indexes: SecondaryMap<Block, usize>,
    pub layers: Vec<Layer>,
    /// Set only for representatives.
    pub boxes: SecondaryMap<Block, Rect>,
}

#[derive(Clone, Default)]
pub struct Layer {
    /// From left to right.
    pub blocks: Vec<Block>,
    pub top: f64,
    pub bottom: f64,
}

pub struct Layout {
    pub placement: Placement,
    pub routes: Vec<Route>,
    pub size: ScenePoint,
}

/// The header of the innermost loop around `block`, other than the loop that it heads.
pub fn find_parent_loop(flow: &CfgInfo, block: Block) -> Option<Block> {
    flow.iter_enclosing_loops(block).find(|&header| header != block)
}

/// Returns the blocks in reverse postorder, except that each loop is contiguous.
pub fn compute_loop_order(flow: &CfgInfo) -> Vec<Block> {
    let (mut children, mut stack) = (SecondaryMap::<Block, Vec<Block>>::new(), Vec::new());
    for &block in &flow.postorder {
        match find_parent_loop(flow, block) {
            Some(header) => children[header].push(block),
            None => stack.push(block),
        }
    }
    let mut order = Vec::new();
    while let Some(block) = stack.pop() {
        order.push(block);
        stack.append(&mut children[block]);
    }
    order
}

/// Returns the non-decreasing sequence that is nearest to `targets`, by pooling adjacent violators.
fn fit_non_decreasing(targets: &[f64]) -> impl Iterator<Item = f64> + use<> {
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for &target in targets {
        let (mut sum, mut count) = (target, 1);
        while let Some(pool) = pools.pop_if(|pool| pool.0 / pool.1 as f64 > sum / count as f64) {
            sum += pool.0;
            count += pool.1;
        }
        pools.push((sum, count));
    }
    pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count))
}

impl Placement {
    pub fn get_representative(&self, block: Block) -> Block {
        self.representatives[block.index()]
    }

    fn assign_layers(function: &Function, flow: &CfgInfo, collapsed_headers: &[Block]) -> Self {
        let mut representatives = Vec::from_iter(function.blocks());
        let mut is_collapsed = SecondaryMap::<Block, bool>::new();
        for &header in collapsed_headers {
            is_collapsed[header] = true;
        }
        let mut assigned_layers = SecondaryMap::<Block, Option<usize>>::new();
        let mut loop_bottoms = SecondaryMap::<Block, usize>::new();
        for block in compute_loop_order(flow) {
            if let Some(header) = find_parent_loop(flow, block)
                && is_collapsed[header]
            {
                is_collapsed[block] = true;
                representatives[block.index()] = representatives[header.index()];
                assigned_layers[block] = assigned_layers[header];
                continue;
            }
            let get_layer_below = |from: Block| {
                let source_layer = assigned_layers[from]?;
                let exited_loops = flow.iter_enclosing_loops(from).take_while(|&header| {
                    !flow
                        .iter_enclosing_loops(block)
                        .any(|enclosing_header| enclosing_header == header)
                });
                Some(exited_loops.last().map_or(source_layer, |header| loop_bottoms[header]) + 1)
            };
            let layer = function.predecessors(block).filter_map(get_layer_below).max().unwrap_or(0);
            assigned_layers[block] = Some(layer);
            for header in flow.iter_enclosing_loops(block) {
                loop_bottoms[header] = loop_bottoms[header].max(layer);
            }
        }

        let (mut layer_indexes, mut layers) = (SecondaryMap::new(), Vec::new());
        for block in function.blocks().filter(|&block| representatives[block.index()] == block) {
            let index = assigned_layers[block].unwrap_or(0);
            layer_indexes[block] = index;
            layers.resize(layers.len().max(index + 1), Layer::default());
            layers[index].blocks.push(block);
        }
        Self { representatives, layer_indexes, layers, boxes: SecondaryMap::new() }
    }

    /// The mean x coordinate of the predecessors of `block` that are in earlier layers.
    fn compute_barycenter(&self, function: &Function, block: Block) -> f64 {
        let (mut sum, mut count) = (0.0, 0.0);
        for from in function.predecessors(block).map(|from| self.get_representative(from)) {
            if self.layer_indexes[from] < self.layer_indexes[block] {
                sum += self.boxes[from].center().0;
                count += 1.0;
            }
        }
        sum / f64::max(count, 1.0)
    }

    fn place_boxes(&mut self, function: &Function, measure_box: impl Fn(Block) -> ScenePoint) {
        let mut top = MARGIN;
        for index in 0..self.layers.len() {
            let blocks = self.layers[index].blocks.iter();
            let mut row = Vec::from_iter(
                blocks.map(|&block| (self.compute_barycenter(function, block), block)),
            );
            row.sort_by(|a, b| a.0.total_cmp(&b.0));
            // The boxes are packed from zero, and then shifted right by non-decreasing amounts.
            let (mut x, mut bottom, mut shifts) = (0.0, top, Vec::new());
            for &(barycenter, block) in &row {
                let (width, height) = measure_box(block);
                self.boxes[block] = Rect::new(x, top, width, height);
                shifts.push(barycenter - (x + width / 2.0));
                x += width + COLUMN_GAP;
                bottom = f64::max(bottom, top + height);
            }
            for (&(_, block), shift) in row.iter().zip(fit_non_decreasing(&shifts)) {
                self.boxes[block].x += shift;
            }
            let blocks = row.into_iter().map(|(_, block)| block).collect();
            self.layers[index] = Layer { blocks, top, bottom };
            top = bottom + LAYER_GAP;
        }
    }
}

impl Layout {
    /// Each loop in `collapsed_headers` is one box. `measure_box` returns a width and a height.
    pub fn new(
        compiled: &Compiled,
        collapsed_headers: &[Block],
        measure_box: impl Fn(Block) -> ScenePoint,
    ) -> Self {
        let (function, flow) = (&*compiled.function, &compiled.analysis.flow);
        let mut placement = Placement::assign_layers(function, flow, collapsed_headers);
        placement.place_boxes(function, measure_box);
        let mut routes = routing::route_edges(compiled, &placement, collapsed_headers);

        let blocks = placement.layers.iter().flat_map(|layer| &layer.blocks);
        let bounds = blocks
            .map(|&block| placement.boxes[block])
            .chain(routes.iter().map(|route| route.bounds))
            .reduce(Rect::union)
            .expect("a function has an entry block")
            .inflate(MARGIN);
        let offset = (-bounds.x, 0.0);
        for rect in placement.boxes.values_mut() {
            *rect = rect.translate(offset);
        }
        for route in &mut routes {
            route.translate(offset);
        }
        Self { placement, routes, size: (bounds.width, bounds.bottom()) }
    }
}
