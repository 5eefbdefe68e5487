//! Block order, loop nesting (including irreducible loops) and block weights.
//!
//! Loops are found as in Havlak, "Nesting of reducible and irreducible loops" (1997): the header
//! is the loop's first block in DFS preorder. Following Ramalingam, each edge is deferred to the
//! lowest common ancestor of its endpoints, so that it is processed only once.

use cranelift_entity::{EntityRef, SecondaryMap, packed_option::PackedOption};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::ir::{Block, Edge, EdgeData, Function};
use crate::support::UnionFind;
use crate::support::lists::EntityLists;

/// The loop depth at which block weights stop growing.
const MAX_WEIGHTED_DEPTH: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CfgInfo {
    /// Every block, each after its successors except along back edges. Unreachable ones come last.
    pub postorder: Vec<Block>,
    /// The header of the innermost loop that contains each block, excluding the block's own loop.
    parent_header: SecondaryMap<Block, PackedOption<Block>>,
    is_header: SecondaryMap<Block, bool>,
    /// Empty if there are no loops.
    depth: Vec<u32>,
    max_depth: u32,
    /// [`Function::block_frequencies`].
    frequencies: Vec<u32>,
}

/// A depth-first forest.
struct DfsForest {
    preorder: Vec<Block>,
    postorder: Vec<Block>,
    /// Edges grouped by the lowest common ancestor of their endpoints. An edge between two trees
    /// has none and is in no loop. `None` if the CFG is acyclic.
    edges_by_ancestor: Option<EntityLists<Block, Edge>>,
}

impl DfsForest {
    fn compute(function: &Function) -> Self {
        let [mut preorder, mut postorder] =
            [(); 2].map(|()| Vec::with_capacity(function.blocks().len()));
        // Every cycle has an edge that goes backward in layout order.
        let has_backward_edge =
            function.edges().map(|edge| function.edge(edge)).any(|edge| edge.to <= edge.from);
        let capacity = if has_backward_edge { function.edges().len() } else { 0 };
        let (mut edges, mut has_cycle) = (Vec::with_capacity(capacity), false);
        // Preorder numbers start at 1; 0 means unvisited.
        let mut preorder_number = vec![0; function.blocks().len()];
        let mut stack = Vec::with_capacity(function.blocks().len());
        for root in function.blocks() {
            if preorder.len() == preorder_number.len() {
                break;
            }
            let mut next = Some(root);
            loop {
                if let Some(block) = next.filter(|&block| preorder_number[block.index()] == 0) {
                    preorder.push(block);
                    preorder_number[block.index()] = preorder.len() as u32;
                    stack.push((block, function.outgoing_edges(block)));
                }
                let Some((block, outgoing)) = stack.last_mut() else { break };
                let (block, edge) = (*block, outgoing.next());
                next = edge.map(|edge| function.edge(edge).to);
                if let Some((edge, to)) = edge.zip(next) {
                    if !has_backward_edge {
                        continue;
                    }
                    let ancestor_count = match preorder_number[to.index()] {
                        0 => stack.len(),
                        target_number => stack.partition_point(|entry| {
                            preorder_number[entry.0.index()] <= target_number
                        }),
                    };
                    if let Some(&(ancestor, _)) = stack[..ancestor_count].last() {
                        has_cycle |= ancestor == to;
                        edges.push((ancestor, edge));
                    }
                } else {
                    postorder.push(block);
                    stack.pop();
                }
            }
        }
        let edges_by_ancestor = has_cycle
            .then(|| EntityLists::from_pairs(function.blocks().len(), edges.iter().copied()));
        Self { preorder, postorder, edges_by_ancestor }
    }
}

impl CfgInfo {
    pub fn compute(function: &Function) -> Self {
        let dfs = DfsForest::compute(function);
        let frequencies = function.block_frequencies().to_vec();
        let mut parent_header = SecondaryMap::<Block, PackedOption<Block>>::new();
        let (mut is_header, mut depth) = (SecondaryMap::new(), Vec::new());
        let Some(edges_by_ancestor) = dfs.edges_by_ancestor else {
            return Self {
                postorder: dfs.postorder,
                parent_header,
                is_header,
                depth,
                max_depth: 0,
                frequencies,
            };
        };
        let block_count = function.blocks().len();
        depth.resize(block_count, 0);
        parent_header.resize(block_count);
        is_header.resize(block_count);
        // Each finished loop is one set, whose root is its header.
        let mut collapsed_loops = UnionFind::new(block_count);
        // The known predecessors of each block, or of the collapsed loop that it heads.
        let mut predecessors = SecondaryMap::<Block, SmallVec<Block, 4>>::new();
        predecessors.resize(block_count);
        let mut worklist = Vec::with_capacity(block_count);
        for &header in dfs.preorder.iter().rev() {
            for edge in edges_by_ancestor[header].iter().map(|&edge| function.edge(edge)) {
                if edge.to == header {
                    is_header[header] = true;
                    worklist.push(edge.from);
                } else {
                    predecessors[collapsed_loops.find_root(edge.to)].push(edge.from);
                }
            }
            while let Some(block) = worklist.pop() {
                let block = collapsed_loops.find_root(block);
                if block != header {
                    parent_header[block] = header.into();
                    collapsed_loops.union(header, block);
                    worklist.extend(std::mem::take(&mut predecessors[block]));
                }
            }
        }
        for &block in &dfs.preorder {
            let parent_depth =
                parent_header[block].expand().map_or(0, |header| depth[header.index()]);
            depth[block.index()] = parent_depth + u32::from(is_header[block]);
        }
        let max_depth = depth.iter().copied().max().unwrap_or(0);
        Self { postorder: dfs.postorder, parent_header, is_header, depth, max_depth, frequencies }
    }

    pub fn has_loops(&self) -> bool {
        self.max_depth > 0
    }

    /// The greatest [`Self::depth`].
    pub fn max_depth(&self) -> u32 {
        self.max_depth
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.is_header[block]
    }

    /// How many loops contain `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.depth.get(block.index()).copied().unwrap_or(0)
    }

    /// A factor of ten for each enclosing loop. Statistics use this, so that they are comparable
    /// whatever frequencies a reader supplies.
    pub fn loop_weight(&self, block: Block) -> u64 {
        const WEIGHTS: [u64; MAX_WEIGHTED_DEPTH as usize + 1] = [1, 10, 100, 1_000, 10_000];
        WEIGHTS[self.depth(block).min(MAX_WEIGHTED_DEPTH) as usize]
    }

    fn find_explicit_weight(&self, block: Block) -> Option<u64> {
        self.frequencies.get(block.index()).map(|&frequency| frequency.into())
    }

    /// The execution frequency by which allocators weigh decisions in `block`: the one that the
    /// reader supplied, or else [`Self::loop_weight`].
    pub fn weight(&self, block: Block) -> u64 {
        self.find_explicit_weight(block).unwrap_or_else(|| self.loop_weight(block))
    }

    /// The estimated execution frequency of `edge`: the lesser weight of its endpoints.
    pub fn edge_weight(&self, edge: EdgeData) -> u64 {
        self.weight(edge.from).min(self.weight(edge.to))
    }

    /// Like [`Self::weight`], with `loop_factor` instead of ten.
    pub fn compute_weight_with_factor(&self, loop_factor: u64, block: Block) -> u64 {
        self.find_explicit_weight(block)
            .unwrap_or_else(|| loop_factor.pow(self.depth(block).min(MAX_WEIGHTED_DEPTH)))
    }

    /// Orders blocks as [`Self::weight`] does, and also those too deep for weights to differ.
    pub fn weight_rank(&self, block: Block) -> u32 {
        self.frequencies.get(block.index()).copied().unwrap_or_else(|| self.depth(block))
    }

    /// Whether all blocks are known to have the same [`Self::weight`].
    pub fn has_uniform_weights(&self) -> bool {
        !self.has_loops() && self.frequencies.is_empty()
    }

    /// The headers of the loops that contain `block`, innermost first.
    pub fn iter_enclosing_loops(&self, block: Block) -> impl Iterator<Item = Block> {
        let innermost =
            if self.is_header[block] { Some(block) } else { self.parent_header[block].expand() };
        std::iter::successors(innermost, |&header| self.parent_header[header].expand())
    }
}
