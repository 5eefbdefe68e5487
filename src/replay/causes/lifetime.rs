//! Starts a chain that no single instruction or peak of pressure causes.

use super::program_cause::SpillCause;
use super::{CauseQuery, Reason};
use crate::explain::ValueFact;
use crate::ir::{Range, SourceKind, Value};
use crate::replay::rich_text::{RichText, TextList, rich_text};
use crate::trace::Phase;

impl CauseQuery<'_> {
    /// States where `value` is live and what it competes with. Returns `None` if it is never live.
    pub(super) fn explain_lifetime(self, value: Value) -> Option<Reason> {
        let (replay, function) = (self.replay, self.replay.function());
        let intervals = &replay.compiled().analysis.intervals;
        let (extent, bank) = (intervals.extent(value)?, function.value_type(value).bank());
        let register_count = self.format_register_count(bank);
        if function.source_kind == SourceKind::Graph {
            let neighbors = self.list_graph_neighbors(value, extent)?;
            let statement = rich_text![
                value,
                " interferes with ",
                neighbors,
                ", and the graph is colored with ",
                register_count,
                "."
            ];
            return Some(Reason::new(statement, None));
        }
        let peak = replay.pressure().find_peak(bank, &intervals.ranges[value])?;
        let (count, count_kind) = self.count_live_values(SpillCause::HighPressure(peak), bank);
        let spans_blocks =
            function.get_block_at(extent.first) != function.get_block_at(extent.last);
        let statement = rich_text![
            ValueFact::Extent(Some(extent)).attach_to(value),
            " is live from ",
            extent.first,
            " to ",
            extent.last,
            spans_blocks.then_some(", in more than one block"),
            ". The pressure there peaks at ",
            self.get_bank_label(bank).format(count_kind, count, "value"),
            ", for ",
            register_count,
            "."
        ];
        Some(Reason::new(statement, None))
    }

    /// Lists the nodes and registers that the text joins to `value`.
    fn list_graph_neighbors(self, value: Value, extent: Range) -> Option<RichText> {
        let state =
            self.replay.coloring(self.replay.phase_steps(Phase::Allocate).start)?.at_round(0);
        let (_, node) = state.find_overlapping_nodes(value, extent).next()?;
        let nodes =
            state.graph().1.adjacent[node].iter().map(|&other| state.format_base_name(other));
        let registers = state.nodes[node].forbidden.iter().map(RichText::from);
        Some((&TextList::new(nodes.chain(registers))).into())
    }
}
