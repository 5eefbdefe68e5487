//! The assumed invariant of a loop, which each dataflow pass weakens.

use rustc_hash::FxHashMap;

use super::executor::SymbolicExecutor;
use super::state::State;
use super::symbols::{Derivation, Symbol, SymbolOrigin};
use crate::ir::Block;

#[derive(Default)]
pub struct LoopSummary {
    /// The known effects of an iteration, sorted by key. They refer to no symbols, so they stay
    /// valid across passes, and their number is proportional to what the loop writes.
    effects: Vec<CellEffect>,
    /// The state assumed at the header in the current pass.
    assumed_state: State,
    /// The number of back edges that the current pass has not yet processed.
    pub pending_back_edges: usize,
}

#[derive(Clone, Copy)]
struct CellEffect {
    key: u32,
    /// Cells of one group stay equal if they enter the loop equal. `None` means loop-invariant.
    group: Option<u32>,
    /// The minimum number of valid bytes on any back edge.
    bytes: u8,
    origin: SymbolOrigin,
}

impl LoopSummary {
    /// Weakens the entry `state` to one that is assumed to hold on every iteration.
    pub fn apply_at_header(
        &mut self,
        header: Block,
        back_edge_count: usize,
        state: &mut State,
        executor: &mut SymbolicExecutor,
    ) {
        let SymbolicExecutor { states, symbols, .. } = executor;
        let mut renamed_symbols = FxHashMap::default();
        for effect in &self.effects {
            let key = effect.key as usize;
            let mut cell = states.get(state, key).truncate_to_size(effect.bytes);
            if let Some(group) = effect.group.filter(|_| !cell.is_empty()) {
                let create_loop_symbol =
                    || symbols.create_derived(effect.origin, Derivation::LoopCarried(header));
                cell.symbol =
                    *renamed_symbols.entry((group, cell.symbol)).or_insert_with(create_loop_symbol);
            }
            states.set(state, key, cell);
        }
        (self.assumed_state, self.pending_back_edges) =
            (states.clone_state(state), back_edge_count);
    }

    /// Updates the effects from `back_edge_state`. Returns whether it refutes the assumed state.
    pub fn update_from_back_edges(
        &mut self,
        back_edge_state: &State,
        executor: &SymbolicExecutor,
    ) -> bool {
        let SymbolicExecutor { states, symbols, .. } = executor;
        let assumed_state = &self.assumed_state;
        let mut keys = states.find_changed_keys(assumed_state, back_edge_state);
        keys.retain(|&key| {
            self.effects.binary_search_by_key(&key, |effect| effect.key as usize).is_err()
        });
        let build_identity_effect = |key| CellEffect {
            key: key as u32,
            group: None,
            bytes: u8::MAX,
            origin: SymbolOrigin::Undefined,
        };
        self.effects.extend(keys.into_iter().map(build_identity_effect));
        self.effects.sort_by_key(|effect| effect.key);
        let mut is_refuted = false;
        let mut successor_symbols = FxHashMap::<Symbol, (Symbol, i16)>::default();
        let mut groups = FxHashMap::default();
        for effect in &mut self.effects {
            let [header_cell, back_edge_cell] = [assumed_state, back_edge_state]
                .map(|state| states.get(state, effect.key as usize));
            if back_edge_cell.bytes < header_cell.bytes {
                (effect.bytes, is_refuted) = (back_edge_cell.bytes, true);
            }
            let is_unchanged = effect.group.is_none() && header_cell.has_same_start(back_edge_cell);
            if is_unchanged || header_cell.is_empty() || back_edge_cell.is_empty() {
                continue;
            }
            let successor =
                (back_edge_cell.symbol, back_edge_cell.compute_offset_delta(header_cell));
            let has_diverged =
                *successor_symbols.entry(header_cell.symbol).or_insert(successor) != successor;
            is_refuted |= has_diverged || effect.group.is_none();
            let next_group = groups.len() as u32;
            effect.group =
                Some(*groups.entry((header_cell.symbol, successor)).or_insert(next_group));
            if !header_cell.has_same_start(back_edge_cell) {
                effect.origin = symbols.provenance(back_edge_cell.symbol).origin;
            }
        }
        is_refuted
    }
}
