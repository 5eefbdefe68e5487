//! `regscope explain`.

use std::io::{self, Write};
use std::process::ExitCode;

use regscope::ir::Function;
use regscope::pipeline::Settings;
use regscope::pipeline::score::{self, Score};
use regscope::replay::causes::{CauseIndex, CauseReport, SpillRanking};
use regscope::replay::rich_text::RichText;
use regscope::replay::{Recording, Replay, Selection, Table};
use regscope::support::Diagnostic;
use serde::Serialize;
use serde_json::json;

use crate::arguments::Format;
use crate::input::{Input, report_failure};
use crate::{Failure, output};

/// The maximum number of spills, and of pressure peaks, in a ranking.
const MAX_RANKING_ENTRIES: usize = 10;

struct Report {
    replay: Replay,
    unpinned_score: Option<Score>,
    content: ReportContent,
}

enum ReportContent {
    Ranking(SpillRanking),
    Causes(CauseReport),
}

pub fn run_explain(
    input: &mut Input,
    settings: &Settings,
    name: Option<&str>,
    format: Format,
) -> Result<ExitCode, Failure> {
    // Slot names repeat across functions, so they cannot select one.
    let is_slot = |name: &str| name.starts_with('[');
    if let Some(name) = name.filter(|name| !is_slot(name)) {
        input.select_function_by_value(name)?;
    } else if name.is_some() && input.functions().len() != 1 {
        return Err(report_failure(
            "a slot belongs to one function; name it with --function".to_owned(),
        ));
    }
    output::write_reports(input, format, |function| Report::new(function, settings, name))
}

impl Report {
    fn new(
        function: &Function,
        settings: &Settings,
        name: Option<&str>,
    ) -> Result<Self, Diagnostic> {
        let replay = Replay::new(Recording::make(function, *settings)?);
        let causes = CauseIndex::new(&replay);
        let query = causes.query(&replay);
        let content = match name {
            None => ReportContent::Ranking(query.compute_ranking(MAX_RANKING_ENTRIES)),
            Some(name) => {
                let mut slots = replay.compiled().allocation.frame.slots.iter();
                let slot = slots.find(|(_, slot)| format!("[{}]", slot.name()) == name);
                let value = replay.function().find_value(name).map(Selection::Value);
                let cause_report = value
                    .or(slot.map(|(slot, _)| Selection::Slot(slot)))
                    .and_then(|selection| query.explain_selection(selection));
                ReportContent::Causes(cause_report.ok_or_else(|| {
                    let message = format!("{} has no slot {name}", function.name);
                    let header =
                        regscope::support::Span { end: function.span.start, ..function.span };
                    Diagnostic::new(header, message, "`regscope alloc` lists its slots")
                })?)
            }
        };
        Ok(Self {
            unpinned_score: score::compute_unpinned_score(function, settings),
            replay,
            content,
        })
    }

    fn format_rich_text(&self, rich_text: &RichText) -> String {
        rich_text.spell(self.replay.compiled())
    }

    fn write_ranking(&self, ranking: &SpillRanking, out: &mut impl Write) -> io::Result<()> {
        let function = self.replay.function();
        writeln!(out, "{}: {}", function.name, ranking.format_total())?;
        for spill in &ranking.spills {
            let cost_detail = spill.line.map(|line| {
                format!(
                    ": {}, the costliest at line {line}",
                    self.format_rich_text(&spill.access_summary)
                )
            });
            writeln!(
                out,
                "{:>8}  {}{}",
                spill.cost,
                function.value_name(spill.value),
                cost_detail.unwrap_or_default()
            )?;
        }
        if !ranking.peaks.is_empty() {
            writeln!(out, "The program points behind the cost:")?;
        }
        ranking.peaks.iter().try_for_each(|peak| {
            writeln!(out, "{:>8}  {}", peak.cost, self.format_rich_text(&peak.description))
        })
    }

    fn write_cause_report(
        &self,
        cause_report: &CauseReport,
        out: &mut impl Write,
    ) -> io::Result<()> {
        writeln!(
            out,
            "{} {}",
            self.format_rich_text(&cause_report.question),
            self.format_rich_text(&cause_report.summary)
        )?;
        for (reason, number) in cause_report.chain.iter().zip(1..) {
            let step = reason.step.map(|step| format!(" (step {})", step + 1)).unwrap_or_default();
            writeln!(out, "{number}. {}{step}", self.format_rich_text(&reason.statement))?;
            reason.rationale.iter().try_for_each(|rationale| {
                writeln!(out, "   {}", self.format_rich_text(rationale))
            })?;
            reason.table.iter().try_for_each(|table| self.write_table(table, out))?;
        }
        Ok(())
    }

    fn write_table(&self, table: &Table, out: &mut impl Write) -> io::Result<()> {
        let mut lines =
            vec![(Vec::from_iter(table.headings.iter().map(|&heading| heading.to_owned())), None)];
        for row in table.rows.iter().chain(&table.omitted_rows) {
            let mut cells =
                Vec::from_iter(row.cells.iter().map(|cell| self.format_rich_text(cell)));
            cells.extend(row.chosen.then(|| "chosen".to_owned()));
            lines.push((cells, row.detail.as_ref()));
        }
        let compute_width = |column: usize| {
            let cells = lines.iter().filter_map(|(cells, _)| cells.get(column));
            cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        for (cells, detail) in lines.iter().filter(|(cells, _)| !cells.is_empty()) {
            let mut line = String::new();
            for (column, cell) in cells.iter().enumerate() {
                line += &format!("  {cell:width$}", width = compute_width(column));
            }
            writeln!(out, "   {}", line.trim_end())?;
            if let Some(detail) = detail {
                writeln!(out, "       {}", self.format_rich_text(detail))?;
            }
        }
        match table.omitted_count - table.omitted_rows.len() {
            0 => Ok(()),
            count => writeln!(out, "     and {count} more"),
        }
    }
}

impl output::Report for Report {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        match &self.content {
            ReportContent::Ranking(ranking) => self.write_ranking(ranking, out)?,
            ReportContent::Causes(cause_report) => self.write_cause_report(cause_report, out)?,
        }
        let Some(unpinned_score) = self.unpinned_score else { return Ok(()) };
        let (unpinned_cost, pinned_cost) =
            (unpinned_score.cost, Score::new(self.replay.compiled(), None).cost);
        writeln!(
            out,
            "The function costs {pinned_cost} with its pins, and {unpinned_cost} without them."
        )
    }

    fn to_json(&self) -> impl Serialize {
        let function = self.replay.function();
        let mut report = json!({ "name": function.name, "stats": self.replay.compiled().stats() });
        match &self.content {
            ReportContent::Ranking(SpillRanking { spills, peaks, .. }) => {
                let spills = spills.iter().map(|spill| json!({ "value": function.value_name(spill.value), "cost": spill.cost, "line": spill.line }));
                let peaks = peaks.iter().map(
                    |peak| json!({ "line": peak.line, "cost": peak.cost, "text": self.format_rich_text(&peak.description) }),
                );
                (report["spills"], report["peaks"]) = (spills.collect(), peaks.collect());
            }
            ReportContent::Causes(cause_report) => {
                let chain = cause_report.chain.iter().map(|reason| {
                    let rationale = reason.rationale.as_ref().map(|rationale| self.format_rich_text(rationale));
                    json!({ "claim": self.format_rich_text(&reason.statement), "step": reason.step.map(|index| index + 1), "grounds": rationale })
                });
                report["question"] = self.format_rich_text(&cause_report.question).into();
                report["summary"] = self.format_rich_text(&cause_report.summary).into();
                report["chain"] = chain.collect();
            }
        }
        self.unpinned_score.inspect(|score| report["unpinned"] = json!(score.stats));
        report
    }

    fn get_error(&self) -> Option<Diagnostic> {
        self.replay.recording.verdict.clone().err().map(Diagnostic::from)
    }
}
