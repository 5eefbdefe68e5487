//! `regscope analyze`.

use std::borrow::Cow;
use std::io::{self, Write};

use regscope::analysis::{self, Analysis, Interference, Numbering};
use regscope::ir::{Block, Function, Point, Range};
use regscope::pipeline::Settings;
use regscope::support::Diagnostic;
use regscope::support::limits;
use regscope::support::lists::EntityLists;
use regscope::support::text_format::format_count;
use regscope::trace::Untraced;
use serde::Serialize;
use serde_json::{Value as Json, json};

pub struct Report<'a> {
    function: Cow<'a, Function>,
    analysis: Analysis,
    interference: Interference,
}

impl<'a> Report<'a> {
    pub fn new(source: &'a Function) -> Result<Self, Diagnostic> {
        let (function, analysis) =
            analysis::analyze(source, Numbering::DefsAfterUses, &mut Untraced);
        let liveness = &analysis.liveness;
        let mut sets =
            function.blocks().flat_map(|block| [liveness.live_in(block), liveness.live_out(block)]);
        let entry_budget = sets.try_fold(limits::MAX_ANALYSIS_ENTRIES, |remaining, set| {
            remaining.checked_sub(liveness.count_members(set))
        });
        let Some(interference) = entry_budget
            .and_then(|budget| Interference::compute_with_limit(budget, &function, liveness))
        else {
            let (name, limit) = (&source.name, limits::MAX_ANALYSIS_ENTRIES / 1_000_000);
            let message = format!(
                "the live sets and interfering pairs of {name} pass the limit of {limit} million"
            );
            let span = source.inst(source.first_inst(source.entry_block())).span;
            return Err(Diagnostic::new(span, message, "`alloc` and `explain` have no such limit"));
        };
        Ok(Self { function, analysis, interference })
    }

    /// Returns the value names in the live-in and live-out sets of `block`.
    fn collect_live_names(&self, block: Block) -> [Vec<&str>; 2] {
        let liveness = &self.analysis.liveness;
        [liveness.live_in(block), liveness.live_out(block)]
            .map(|set| liveness.members(set).map(|value| self.function.value_name(value)).collect())
    }
}

impl crate::output::Report for Report<'_> {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let (function, Interference { max_live, pairs }) = (&self.function, &self.interference);
        let (max_live_text, pair_count) =
            (format_count(*max_live, "value"), format_count(pairs.len(), "interfering pair"));
        writeln!(out, "{}: at most {max_live_text} live at once, {pair_count}", function.name)?;
        for block in function.blocks() {
            let [live_in, live_out] = self.collect_live_names(block).map(|names| names.join(" "));
            let (name, depth) = (function.block_name(block), self.analysis.flow.depth(block));
            writeln!(out, "  {name}: loop depth {depth}, in {{{live_in}}}, out {{{live_out}}}")?;
        }
        let symmetric_pairs = pairs.iter().map(|&(a, b)| (b, a)).chain(pairs.iter().copied());
        for (value, neighbors) in
            EntityLists::from_pairs(function.values().len(), symmetric_pairs).iter()
        {
            let names: Vec<_> =
                neighbors.iter().map(|&neighbor| function.value_name(neighbor)).collect();
            if !names.is_empty() {
                writeln!(
                    out,
                    "  {} interferes with {}",
                    function.value_name(value),
                    names.join(" ")
                )?;
            }
        }
        Ok(())
    }

    fn to_json(&self) -> impl Serialize {
        // `json!` copies every string, which is too costly for millions of names.
        #[derive(Serialize)]
        struct BlockEntry<'a> {
            name: &'a str,
            loop_depth: u32,
            live_in: Vec<&'a str>,
            live_out: Vec<&'a str>,
        }
        #[derive(Serialize)]
        struct FunctionEntry<'a> {
            name: &'a str,
            max_live: usize,
            values: Vec<Json>,
            blocks: Vec<BlockEntry<'a>>,
            interference: Vec<[&'a str; 2]>,
        }

        let function = &self.function;
        let blocks = function.blocks().map(|block| {
            let [live_in, live_out] = self.collect_live_names(block);
            let (name, depth) = (function.block_name(block), self.analysis.flow.depth(block));
            BlockEntry { name, loop_depth: depth, live_in, live_out }
        });
        let safepoints = function.insts().filter(|&inst| function.inst(inst).kind.is_safepoint());
        let safepoints = Vec::from_iter(safepoints);
        let machine = Settings::default().build_machine(function);
        let values = self.analysis.intervals.ranges.iter().map(|(value, ranges)| {
            let crosses_safepoint = ranges.iter().any(|range| {
                let overlapping_indexes =
                    range.find_overlapping(&safepoints, |&inst| Range::at(Point::after(inst)));
                safepoints[overlapping_indexes]
                    .iter()
                    .any(|&inst| !function.defines_value(inst, value))
            });
            let (name, bank) =
                (function.value_name(value), machine.bank_name(function.value_type(value).bank()));
            json!({ "name": name, "bank": bank, "crosses_safepoint": crosses_safepoint })
        });
        let pairs = self.interference.pairs.iter();
        let pairs = pairs.map(|&(a, b)| [function.value_name(a), function.value_name(b)]);
        FunctionEntry {
            name: &function.name,
            max_live: self.interference.max_live,
            values: values.collect(),
            blocks: blocks.collect(),
            interference: pairs.collect(),
        }
    }
}
