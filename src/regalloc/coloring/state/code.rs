//! Renders the code as it would be if spilling rewrote the function.

use super::ColoringState;
use crate::allocation::listing::format_spill;
use crate::ir::{Block, Edge, Inst, InstKind, OperandConstraint, PhiInput, Point, Range, Value};
use crate::regalloc::coloring::{ColoringDetail, ColoringEvent};
use crate::trace::Node;

/// A phi shows at most this many inputs.
const MAX_PHI_INPUTS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeLine {
    pub text: String,
    /// For a load or a store, the spill temporary.
    pub temporary: Option<Node>,
}

impl ColoringState<'_> {
    fn find_node_at(self, value: Value, point: Point) -> Option<Node> {
        let mut nodes = self.find_overlapping_nodes(value, Range::at(point)).map(|(_, node)| node);
        nodes.find(|&node| self.exists(node))
    }

    /// Renders the phis of `block` with the current node names, including those that SSA
    /// construction has added.
    pub fn render_phis(self, block: Block) -> impl Iterator<Item = String> {
        let function = self.coloring_input.function;
        let source_phis = function.phis(block).map(move |(phi, result)| {
            self.render_phi(block, result, |edge| function.phi_input(phi, edge))
        });
        let added_phis =
            self.coloring_history.iter_added_phis(block, self.step as u32).map(move |node| {
                let value = self.nodes.value(node);
                self.render_phi(block, value, |_| PhiInput::Value(value))
            });
        source_phis.chain(added_phis)
    }

    fn render_phi(
        self,
        block: Block,
        result: Value,
        get_input: impl Fn(Edge) -> PhiInput,
    ) -> String {
        let function = self.coloring_input.function;
        // A phi accesses a spilled value in its slot.
        let format_value = |value, point| match self.find_node_at(value, point) {
            Some(node) if !self.nodes[node].is_temporary => {
                self.format_base_name(node).spell(self.context.compiled)
            }
            _ => function.value_name(value).to_owned(),
        };
        let edges = function.incoming_edges(block);
        let mut inputs = Vec::new();
        for &edge in edges.iter().take(MAX_PHI_INPUTS) {
            inputs.push(match get_input(edge) {
                PhiInput::Value(value) => {
                    format_value(value, function.get_block_range(function.edge(edge).from).last)
                }
                PhiInput::Constant(constant) => function.constant_text(constant).to_owned(),
            });
        }
        if edges.len() > MAX_PHI_INPUTS {
            inputs.push("…".to_owned());
        }
        let result_name = format_value(result, function.get_block_range(block).first);
        format!("{result_name} = phi({})", inputs.join(", "))
    }

    /// Whether this step inserts the load or store of `temporary`.
    pub fn is_new_temporary(self, temporary: Node) -> bool {
        self.step == 0 || !self.coloring_history.exists(temporary, self.step as u32 - 1)
    }

    /// Renders `inst` with the current node names, preceded by reloads and followed by stores.
    pub fn render_rewritten_inst(self, inst: Inst) -> Vec<CodeLine> {
        let (function, intervals) =
            (self.coloring_input.function, &self.coloring_input.analysis.intervals);
        let instruction = function.inst(inst);
        let resolve_operand = |index: usize| {
            let is_def = instruction.def_indexes().contains(&index);
            let point = if is_def { intervals.numbering.def_point(inst) } else { Point::at(inst) };
            let value = function.operands()[index].value;
            (value, self.find_node_at(value, point))
        };
        let format_node = |node| self.format_base_name(node).spell(self.context.compiled);
        let mut text = String::new();
        let write_operand = |index, output: &mut String| match resolve_operand(index) {
            (_, Some(node)) => output.push_str(&format_node(node)),
            (value, None) => output.push_str(function.value_name(value)),
        };
        let write_target = |edge, output: &mut String| {
            output.push_str(function.block_name(function.edge(edge).to))
        };
        function.print_instruction(
            instruction,
            function.get_inst_block(inst),
            &mut text,
            write_operand,
            write_target,
        );

        let build_spill_code = |indexes: std::ops::Range<usize>, is_store: bool| {
            let operand_indexes = indexes.filter(|&index| {
                function.operands()[index].constraint != OperandConstraint::KeepAlive
            });
            let nodes = operand_indexes.filter_map(|index| resolve_operand(index).1);
            let mut temporaries: Vec<_> =
                nodes.filter(|&node| self.nodes[node].is_temporary).collect();
            temporaries.sort();
            temporaries.dedup();
            let is_needed = move |&node: &Node| {
                !is_store
                    || intervals.is_live_into(self.nodes.value(node), Point::after(inst).next())
            };
            temporaries.into_iter().filter(is_needed).map(move |node| {
                let value = self.nodes.value(node);
                let text = format_spill(function, value, &format_node(node), is_store);
                CodeLine { text, temporary: Some(node) }
            })
        };
        let is_code = !text.is_empty() && instruction.kind != InstKind::FallThrough;
        build_spill_code(instruction.use_indexes(), false)
            .chain(is_code.then_some(CodeLine { text, temporary: None }))
            .chain(build_spill_code(instruction.def_indexes(), true))
            .collect()
    }

    /// Whether this step renames nodes or inserts spill code.
    pub fn is_rewriting(self) -> bool {
        use ColoringEvent::*;
        matches!(
            self.event(),
            Some(Rewritten { .. } | Renamed { .. } | PressureSpill { .. } | Unallocatable(_))
        )
    }

    /// Returns the first instruction that this step's spills modify.
    pub fn find_first_rewritten_inst(self) -> Option<Inst> {
        let spilled_node = self.details().find_map(|detail| match detail {
            ColoringDetail::Spilled(node) => Some(node),
            _ => None,
        });
        Some(self.nodes.extent(spilled_node?).first.inst())
    }
}
