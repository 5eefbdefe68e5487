//! Display names of nodes, and explanations of why nodes interfere.

use super::ColoringState;
use crate::explain::rich_text::{RichText, rich_text};
use crate::explain::{
    Claim, NodeFact, RegisterFact, ValueFact, describe_constraining_inst, describe_instruction,
};
use crate::ir::{SourceKind, ValueType};
use crate::regalloc::coloring::{ForbidReason, InterferenceGraph, NodeOwner};
use crate::target::Register;
use crate::trace::Node;

/// The name of a coalesced node lists at most this many members.
const MAX_NAMED_MEMBERS: usize = 3;
/// The same limit for a name that may wrap. It bounds the cost of a step.
const MAX_LONG_NAME_MEMBERS: usize = 16;

fn format_subscript(number: u32) -> String {
    let to_subscript = |digit: char| char::from_u32(u32::from('₀') + digit.to_digit(10)?);
    number.to_string().chars().filter_map(to_subscript).collect()
}

impl ColoringState<'_> {
    /// `c`, or `c₂` for a version or a temporary.
    pub fn format_base_name(self, node: Node) -> RichText {
        match (self.nodes[node].owner, self.nodes[node].number) {
            (NodeOwner::Register(register), _) => register.into(),
            (NodeOwner::Value(value), 0) => value.into(),
            (NodeOwner::Value(value), number) => rich_text![value, format_subscript(number)],
        }
    }

    /// The name including the nodes coalesced into `representative`, as in `a·e`.
    pub fn format_coalesced_name(self, representative: Node) -> RichText {
        self.join_member_names(representative, MAX_NAMED_MEMBERS)
    }

    /// Like [`Self::format_label`], for a list in which the name may wrap.
    pub fn format_long_label(self, representative: Node) -> String {
        self.join_member_names(representative, MAX_LONG_NAME_MEMBERS).spell(self.context.compiled)
    }

    fn join_member_names(self, representative: Node, max_count: usize) -> RichText {
        let mut members: Vec<_> = self.members(representative).take(max_count + 1).collect();
        let has_more = members.drain(max_count.min(members.len())..).next().is_some();
        members.sort_by_key(|&member| {
            (self.nodes.register(member).is_none(), self.nodes.rank(member), member)
        });
        let mut name = RichText::default();
        for (index, member) in members.into_iter().enumerate() {
            name.push(rich_text![(index > 0).then_some("·"), self.format_base_name(member)]);
        }
        rich_text![name, has_more.then_some("…")]
    }

    /// Returns [`Self::format_coalesced_name`], which claims `fact` about `representative`.
    pub fn format_name_with_fact(self, representative: Node, fact: NodeFact) -> RichText {
        rich_text![self.format_coalesced_name(representative), Claim::Node(representative, fact)]
    }

    pub fn format_label(self, representative: Node) -> String {
        self.format_coalesced_name(representative).spell(self.context.compiled)
    }

    /// Returns a clause explaining why the uncoalesced nodes `a` and `b` interfere, and its line.
    pub fn explain_interference(self, a: Node, b: Node) -> Option<(RichText, u32)> {
        let (function, nodes) = (self.coloring_input.function, self.nodes);
        match (nodes.register(a), nodes.register(b)) {
            (Some(_), Some(_)) => return None,
            (Some(register), None) => return self.explain_forbidden_register(b, register),
            (None, Some(register)) => return self.explain_forbidden_register(a, register),
            (None, None) => {}
        }
        let (point, defined_node) =
            InterferenceGraph::find_interfering_def(self.coloring_input, nodes, a, b)?;
        let (name, other) = (
            self.format_base_name(defined_node),
            self.format_base_name(if defined_node == a { b } else { a }),
        );
        let use_position = self
            .coloring_input
            .analysis
            .intervals
            .get_uses_from(nodes.value(defined_node), point)
            .first();
        let is_reload = nodes[defined_node].is_temporary
            && use_position.is_some_and(|position| position.bytes_written == 0);
        let clause = match function.source_kind {
            SourceKind::Graph => rich_text![point, " joins ", name, " and ", other],
            SourceKind::Intervals => {
                rich_text![name, " starts at ", point, ", while ", other, " is live"]
            }
            _ if is_reload => {
                rich_text![name, " is loaded for ", point, " while ", other, " is live"]
            }
            _ => rich_text![point, " defines ", name, " while ", other, " is live"],
        };
        let claims = [a, b].map(|node| Claim::Value(nodes.value(node), ValueFact::LiveAt(point)));
        let clause = rich_text![clause, claims[0], claims[1]];
        let interval_exercise =
            function.exercise.as_ref().filter(|_| function.source_kind == SourceKind::Intervals);
        let line = interval_exercise.map(|exercise| exercise.spans[nodes.value(defined_node)].line);
        Some((clause, line.unwrap_or_else(|| function.get_line_at(point))))
    }

    /// Like [`Self::explain_interference`], for coalesced nodes. Searches a bounded set of pairs.
    pub fn explain_coalesced_interference(self, a: Node, b: Node) -> Option<(RichText, u32)> {
        const MAX_MEMBERS_SEARCHED: usize = 32;
        let get_members =
            move |representative| self.members(representative).take(MAX_MEMBERS_SEARCHED);
        get_members(a).find_map(|a| get_members(b).find_map(|b| self.explain_interference(a, b)))
    }

    /// Returns a clause explaining why `register` is forbidden for `node`, and its source line.
    pub fn explain_forbidden_register(
        self,
        node: Node,
        register: Register,
    ) -> Option<(RichText, u32)> {
        let (function, name) = (self.coloring_input.function, self.format_base_name(node));
        let is_forbidden = self.nodes[node].forbidden.contains(register);
        let reason = is_forbidden
            .then(|| self.nodes.find_forbid_reason(self.coloring_input, node, register))??;
        let point_at = crate::ir::Point::at;
        let (clause, point) = match reason {
            ForbidReason::RegisterDefined(point) | ForbidReason::RegisterOccupied(point)
                if function.source_kind == SourceKind::Graph =>
            {
                (rich_text![point, " joins ", name, " and ", register], point)
            }
            ForbidReason::RegisterDefined(point) => {
                (rich_text![point, " defines ", register, " while ", name, " is live"], point)
            }
            ForbidReason::RegisterOccupied(point) => {
                (rich_text![point, " defines ", name, " while ", register, " is live"], point)
            }
            ForbidReason::Clobbered(inst) => (
                rich_text![
                    describe_constraining_inst(function, inst),
                    " clobbers ",
                    RegisterFact::Clobbered(inst).attach_to(register),
                    " while ",
                    name,
                    " is live"
                ],
                point_at(inst),
            ),
            ForbidReason::ValueType(inst) => {
                let suffix = match function.value_type(self.nodes.value(node)) {
                    ValueType::Pointer => ", where the collector finds pointers only in slots",
                    _ => ", and a callee preserves only half of a wide register",
                };
                let claim = Claim::Value(self.nodes.value(node), ValueFact::LiveAcross(inst));
                (
                    rich_text![
                        name,
                        " is live across ",
                        describe_instruction(function, inst),
                        suffix,
                        claim
                    ],
                    point_at(inst),
                )
            }
        };
        Some((clause, function.get_line_at(point)))
    }
}
