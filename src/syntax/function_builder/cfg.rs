//! Resolves jump targets to blocks, and phi entries to predecessors.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{InstBuilder, SourceBlock, SourceFunctionBuilder, check_limit};
use crate::ir::{Block, Label, PhiInput, Value};
use crate::support::Span;
use crate::support::limits;
use crate::support::lists::EntityLists;
use crate::syntax::errors::{ErrorReported, Errors, ParseResult, QuotedText, suggest_similar_name};

/// A function with validated control flow. Its first block has no predecessors.
pub struct SourceCfg<'a> {
    pub function: SourceFunctionBuilder<'a>,
    block_by_label: SecondaryMap<Label, usize>,
    /// In source order, without duplicates.
    predecessors: EntityLists<Block, usize>,
    /// For each phi in source order, its `(predecessor, input)` pairs.
    pub(super) phi_inputs: Vec<Vec<(usize, PhiInput)>>,
}

impl<'a> SourceFunctionBuilder<'a> {
    /// Inserts a first block that consists of `terminator`.
    pub fn prepend_block(&mut self, terminator: InstBuilder) {
        let mut block = SourceBlock::new(None, terminator.span);
        block.insts.push(terminator);
        self.blocks.insert(0, block);
    }

    /// The last block must be terminated. `header` is the span of the function's entry.
    pub fn build_cfg(mut self, header: Span, errors: &mut Errors) -> ParseResult<SourceCfg<'a>> {
        self.check_labels_defined(errors)?;
        let first_label = self.blocks[0].label;
        let mut terminators = self.blocks.iter().filter_map(SourceBlock::terminator);
        if first_label.is_some()
            && terminators.any(|terminator| terminator.targets.contains(&first_label))
        {
            self.blocks.insert(0, SourceBlock::new(None, header));
        }
        let mut block_by_label = SecondaryMap::new();
        for (index, block) in self.blocks.iter().enumerate() {
            block.label.inspect(|&label| block_by_label[label] = index);
        }
        let predecessors = EntityLists::from_pairs(0, std::iter::empty());
        let mut cfg =
            SourceCfg { function: self, block_by_label, predecessors, phi_inputs: Vec::new() };
        let block_count = cfg.function.blocks.len();
        let mut last_predecessor = vec![usize::MAX; block_count];
        let edges =
            (0..block_count).flat_map(|from| cfg.successors(from).map(move |to| (to, from)));
        let edges: Vec<_> = edges
            .filter(|&(to, from)| std::mem::replace(&mut last_predecessor[to], from) != from)
            .map(|(to, from)| (Block::new(to), from))
            .collect();
        cfg.predecessors = EntityLists::from_pairs(block_count, edges.iter().copied());
        cfg.phi_inputs = cfg.resolve_phis(errors)?;
        Ok(cfg)
    }

    fn check_labels_defined(&self, errors: &mut Errors) -> ParseResult<()> {
        let mut result = Ok(());
        for label in self.labels.values().filter(|label| label.definition_line.is_none()) {
            let defined_labels =
                self.labels.values().filter(|other| other.definition_line.is_some());
            let help = suggest_similar_name(&label.name, defined_labels.map(|other| &*other.name));
            let help = help.as_deref().unwrap_or("define that label at the jump target");
            let message = format!("there is no label {}", QuotedText(&label.name));
            result = Err(errors.report(label.span, message, help));
            if errors.is_stopped() {
                break;
            }
        }
        result
    }
}

impl SourceCfg<'_> {
    pub fn block_count(&self) -> usize {
        self.function.blocks.len()
    }

    pub fn insts(&self, block: usize) -> &[InstBuilder] {
        &self.function.blocks[block].insts
    }

    /// The targets of terminators must not be changed.
    pub fn insts_mut(&mut self, block: usize) -> &mut [InstBuilder] {
        &mut self.function.blocks[block].insts
    }

    /// Solves a forward dataflow problem over a lattice of finite height. Returns the state at the
    /// start of each block, or `None` if it is unreachable.
    pub fn solve_forward<State: Copy + PartialEq>(
        &self,
        entry_state: State,
        join: impl Fn(State, State) -> State,
        transfer: impl Fn(usize, State) -> State,
    ) -> Vec<Option<State>> {
        let mut states = vec![None; self.block_count()];
        states[0] = Some(entry_state);
        let mut worklist = vec![(0, entry_state)];
        while let Some((block, state)) = worklist.pop() {
            let state = transfer(block, state);
            for successor in self.successors(block) {
                let joined_state =
                    states[successor].map_or(state, |old_state| join(old_state, state));
                if states[successor].replace(joined_state) != Some(joined_state) {
                    worklist.push((successor, joined_state));
                }
            }
        }
        states
    }

    pub(super) fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        let terminator = self.function.blocks[block].terminator();
        let targets = terminator.map_or(&[None][..], |terminator| &terminator.targets);
        targets
            .iter()
            .map(move |target| target.map_or(block + 1, |label| self.block_by_label[label]))
    }

    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[Block::new(block)]
    }

    fn describe_block(&self, block: usize) -> String {
        let block = &self.function.blocks[block];
        match block.label {
            Some(label) => QuotedText(&self.function.labels[label].name).to_string(),
            None => format!("the block that starts on line {}", block.span.line),
        }
    }

    fn resolve_phis(&self, errors: &mut Errors) -> ParseResult<Vec<Vec<(usize, PhiInput)>>> {
        let blocks = &self.function.blocks;
        let (mut resolved_inputs, mut input_by_block) = (Vec::new(), vec![None; blocks.len()]);
        let mut incoming_edge_counts = vec![0; blocks.len()];
        (0..blocks.len())
            .flat_map(|from| self.successors(from))
            .for_each(|to| incoming_edge_counts[to] += 1);
        let (mut input_count, mut last_phi_block) =
            (0, SecondaryMap::<Value, Option<usize>>::new());
        for (to, block) in blocks.iter().enumerate() {
            for phi in &block.phis {
                if last_phi_block[phi.defs[0]].replace(to) == Some(to) {
                    let name = QuotedText(&self.function.variables[phi.defs[0]].name);
                    let message = format!("{name} already has a phi in this block");
                    let help = "remove one: the phis of a block take effect at once";
                    return Err(errors.report(phi.span, message, help));
                }
                input_count += incoming_edge_counts[to];
                check_limit(
                    input_count,
                    limits::MAX_FUNCTION_PHI_INPUTS,
                    "phi inputs",
                    phi.span,
                    errors,
                )?;
                resolved_inputs.push(self.resolve_phi(phi, to, &mut input_by_block, errors)?);
            }
        }
        Ok(resolved_inputs)
    }

    /// Returns the inputs in source order. `input_by_block` is scratch space, cleared on success.
    fn resolve_phi(
        &self,
        phi: &InstBuilder,
        to: usize,
        input_by_block: &mut [Option<PhiInput>],
        errors: &mut Errors,
    ) -> ParseResult<Vec<(usize, PhiInput)>> {
        let predecessors = self.predecessors(to);
        if phi.phi_entries.iter().any(|entry| entry.from.is_none()) {
            if phi.phi_entries.len() != predecessors.len() {
                return Err(report_phi_arity_mismatch(phi, predecessors.len(), errors));
            }
            let inputs = phi.phi_entries.iter().map(|entry| entry.input);
            return Ok(predecessors.iter().copied().zip(inputs).collect());
        }
        let mut inputs = Vec::with_capacity(phi.phi_entries.len());
        for entry in &phi.phi_entries {
            let from = self.block_by_label[entry.from.expect("every entry has a label")];
            let previous = input_by_block[from].replace(entry.input);
            let message = if predecessors.binary_search(&from).is_err() {
                format!(
                    "control never passes from {} to {}",
                    self.describe_block(from),
                    self.describe_block(to)
                )
            } else if previous.is_some_and(|previous| !self.is_same_input(previous, entry.input)) {
                format!("this phi already has another value for {}", self.describe_block(from))
            } else {
                inputs.push((from, entry.input));
                continue;
            };
            let help = "remove this entry: a phi has one for each predecessor of its block";
            return Err(errors.report(entry.span, message, help));
        }
        for &from in predecessors.iter().filter(|&&from| input_by_block[from].take().is_none()) {
            let Some(constant) = phi.default_phi_input else {
                let message = format!("this phi has no entry for {}", self.describe_block(from));
                let help = "add one: a phi needs a value for each predecessor of its block";
                return Err(errors.report(phi.span, message, help));
            };
            inputs.push((from, PhiInput::Constant(constant)));
        }
        Ok(inputs)
    }

    fn is_same_input(&self, a: PhiInput, b: PhiInput) -> bool {
        match (a, b) {
            (PhiInput::Constant(a), PhiInput::Constant(b)) => {
                self.function.constants[a] == self.function.constants[b]
            }
            _ => a == b,
        }
    }
}

fn report_phi_arity_mismatch(
    phi: &InstBuilder,
    predecessor_count: usize,
    errors: &mut Errors,
) -> ErrorReported {
    let value_count = phi.phi_entries.len();
    let get_plural_suffix = |count| if count == 1 { "" } else { "s" };
    let message = format!(
        "this phi has {value_count} value{}, but its block has {predecessor_count} predecessor{}",
        get_plural_suffix(value_count),
        get_plural_suffix(predecessor_count)
    );
    errors.report(phi.span, message, "give one value for each predecessor, in source order")
}
