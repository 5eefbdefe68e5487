//! Propagates states along the CFG edges to a fixed point.
//!
//! A block outside all loops is visited once. A loop nest is visited in repeated passes. The first
//! optimistically assumes that an iteration changes nothing, and each pass weakens the assumptions
//! that its back edges refute. A pass that refutes none is the fixed point. Since assumptions only
//! weaken, an error found in an earlier pass is a real error.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::CheckError;
use super::executor::SymbolicExecutor;
use super::loops::LoopSummary;
use super::order::BlockOrder;
use super::state::{Cell, State, StateArena};
use super::symbols::{Derivation, SymbolTable};
use crate::ir::{Block, Edge};

pub fn run_dataflow(executor: SymbolicExecutor, order: &BlockOrder) -> Result<(), CheckError> {
    let function = executor.context.function;
    let edge_states = function.edges().map(|_| None).collect();
    let mut dataflow = Dataflow {
        executor,
        order,
        edge_states,
        loops: Vec::new(),
        loop_indexes: SecondaryMap::new(),
    };
    for component in order.components() {
        let (first_symbol, first_node) =
            (dataflow.executor.symbols.next_symbol(), dataflow.executor.states.checkpoint());
        while dataflow.run_pass(component)? {
            component.iter().for_each(|&block| dataflow.executor.clear_locals(block));
            dataflow.executor.symbols.truncate(first_symbol);
            dataflow.executor.states.roll_back(first_node);
        }
    }
    Ok(())
}

struct Dataflow<'a> {
    executor: SymbolicExecutor<'a>,
    order: &'a BlockOrder,
    /// The state at the end of each edge that has been followed.
    edge_states: Vec<Option<State>>,
    loops: Vec<LoopSummary>,
    /// The index in `loops` of each visited loop header.
    loop_indexes: SecondaryMap<Block, Option<u32>>,
}

impl Dataflow<'_> {
    /// Visits each block of `component` once. Returns whether a loop assumption was refuted.
    fn run_pass(&mut self, component: &[Block]) -> Result<bool, CheckError> {
        let (function, order) = (self.executor.context.function, self.order);
        let mut has_changed = false;
        for &block in component {
            self.visit_block(block)?;
            for edge in
                function.outgoing_edges(block).filter(|&edge| order.is_back_edge(function, edge))
            {
                let header = function.edge(edge).to;
                if self.process_back_edge(header) {
                    has_changed = true;
                    // A `while` loop exits from its header. Revisiting the header propagates the
                    // change to all enclosing loops now, instead of to one more in each pass.
                    if function
                        .outgoing_edges(header)
                        .all(|edge| !order.is_back_edge(function, edge))
                    {
                        self.visit_block(header)?;
                    }
                }
            }
        }
        Ok(has_changed)
    }

    /// Computes the states on the outgoing edges of `block`.
    fn visit_block(&mut self, block: Block) -> Result<(), CheckError> {
        let function = self.executor.context.function;
        let mut state = self
            .merge_incoming_states(block, false)
            .unwrap_or_else(|| self.executor.build_initial_state());
        let is_back_edge = |&&edge: &&Edge| self.order.is_back_edge(function, edge);
        let back_edge_count = function.incoming_edges(block).iter().filter(is_back_edge).count();
        if back_edge_count > 0 {
            let index = *self.loop_indexes[block].get_or_insert(self.loops.len() as u32) as usize;
            self.loops.resize_with(self.loops.len().max(index + 1), LoopSummary::default);
            self.loops[index].apply_at_header(
                block,
                back_edge_count,
                &mut state,
                &mut self.executor,
            );
        }
        self.executor.execute_block(block, &mut state)?;
        for edge in function.outgoing_edges(block) {
            let mut state = self.executor.states.clone_state(&state);
            self.executor.execute_edge(edge, &mut state);
            self.edge_states[edge.index()] = Some(state);
        }
        Ok(())
    }

    /// Counts a back edge to `header`. After the last, returns whether an assumption was refuted.
    fn process_back_edge(&mut self, header: Block) -> bool {
        let index =
            self.loop_indexes[header].expect("a back edge leads to a visited block") as usize;
        self.loops[index].pending_back_edges -= 1;
        self.loops[index].pending_back_edges == 0
            && self.merge_incoming_states(header, true).is_some_and(|state| {
                self.loops[index].update_from_back_edges(&state, &self.executor)
            })
    }

    /// Merges the states on the back edges into `block` if `use_back_edges`, else on the others.
    fn merge_incoming_states(&mut self, block: Block, use_back_edges: bool) -> Option<State> {
        let function = self.executor.context.function;
        let mut states = SmallVec::<State, 4>::new();
        for &edge in function.incoming_edges(block) {
            if self.order.is_back_edge(function, edge) == use_back_edges {
                // Each pass recomputes the states within the component before they are read.
                let state = self.edge_states[edge.index()].as_ref();
                states.extend(state.map(|state| self.executor.states.clone_state(state)));
            }
        }
        // Merge pairwise, so that a change on one of n edges is merged only log n times.
        while states.len() > 1 {
            let mut remaining_states = std::mem::take(&mut states).into_iter();
            while let Some(state) = remaining_states.next() {
                let SymbolicExecutor { states: nodes, symbols, .. } = &mut self.executor;
                states.push(match remaining_states.next() {
                    Some(other) => merge_states(state, other, nodes, symbols),
                    None => state,
                });
            }
        }
        states.pop()
    }
}

/// Two cells share a symbol in the result only if they share one in both `state` and `other`, at
/// the same relative offset.
fn merge_states(
    state: State,
    other: State,
    states: &mut StateArena,
    symbols: &mut SymbolTable,
) -> State {
    let (first, mut merged_symbols) = (symbols.next_symbol(), FxHashMap::default());
    states.meet(state, other, |left, right| {
        let inputs = [left.symbol, right.symbol];
        if left.has_same_start(right) {
            return left.truncate_to_size(right.bytes);
        }
        let symbol = *merged_symbols
            .entry((inputs, right.compute_offset_delta(left)))
            .or_insert_with(|| {
                let origin = symbols.provenance(inputs[0].max(inputs[1])).origin;
                symbols.create_derived(origin, Derivation::Merged { first, inputs })
            });
        Cell { symbol, ..left.truncate_to_size(right.bytes) }
    })
}
