//! The allocated code, with inserted instructions highlighted.

use std::ops::Range;
use std::rc::Rc;

use yew::prelude::*;

use super::step_context::StepContext;
use super::virtual_list::VirtualList;
use crate::allocation::listing::Line;
use crate::app::service::RunReport;
use crate::scene::output::{self, Listing, ListingRow};

const ROW_HEIGHT: f64 = 22.0;

fn get_listing(context: &StepContext) -> Option<&Listing> {
    output::get_listing(&context.model.views, &context.model.replay)
}

pub fn get_rows(context: &StepContext) -> &[ListingRow] {
    get_listing(context).map_or(&[], |listing| &listing.rows)
}

/// Marks the rows of the current step.
pub fn render_listing(context: &StepContext) -> Html {
    let Some(listing) = get_listing(context) else { return html! {} };
    let current_rows: Range<usize> = listing.find_current_rows(&context.step_state());
    let scroll_target = current_rows.clone().next();
    let row_context = context.clone();
    let row = Callback::from(move |index: usize| {
        let row = get_rows(&row_context)[index];
        let is_current = current_rows.contains(&index) && !matches!(row.line, Line::Label(_));
        render_listing_row(&row_context, row, is_current)
    });
    let count = listing.rows.len();
    html! {
        <VirtualList class="beside listing" label="Allocated code" {count} {row} {scroll_target} row_height={ROW_HEIGHT} />
    }
}

/// The code of the innermost frame, with the line that runs next marked.
pub fn render_running_code(context: &StepContext, report: Option<&Rc<RunReport>>) -> Html {
    let next_line_index = report.map(|report| report.get_highlighted_line_index());
    let row_context = context.clone();
    let (count, scroll_target, row) = match report {
        Some(report) if !report.callee_code.is_empty() => {
            let row_report = Rc::clone(report);
            let row = Callback::from(move |row_index: usize| {
                let (index, code, comment) = &row_report.callee_code[row_index];
                let class = classes!((Some(*index) == next_line_index).then_some("is-current"));
                render_row(None, class, row_context.render_allocated_code(code), comment.into())
            });
            let scroll_target =
                report.callee_code.iter().position(|(index, ..)| Some(*index) == next_line_index);
            (report.callee_code.len(), scroll_target, row)
        }
        _ => {
            let row = Callback::from(move |row_index: usize| {
                let row = get_rows(&row_context)[row_index];
                render_listing_row(&row_context, row, Some(row.index) == next_line_index)
            });
            let rows = get_rows(context);
            (
                rows.len(),
                next_line_index
                    .map(|next_line_index| rows.partition_point(|row| row.index < next_line_index)),
                row,
            )
        }
    };
    html! {
        <VirtualList class="listing running-code" label="Running code" {count} {row} {scroll_target} row_height={ROW_HEIGHT} />
    }
}

fn render_listing_row(context: &StepContext, row: ListingRow, is_current: bool) -> Html {
    let (code, comment) = context.model.replay.compiled().printer().format_line(row.line);
    let class =
        classes!(row.is_inserted().then_some("is-inserted"), is_current.then_some("is-current"));
    let address = (row.line.bytes() > 0).then_some(row.address);
    let code = match row.line {
        Line::Move(position, inserted) => context.render_inserted_move(position, inserted, &code),
        _ => context.render_allocated_code(&code),
    };
    render_row(address, class, code, context.render_source_code(&comment))
}

fn render_row(address: Option<u32>, class: Classes, code: Html, comment: Html) -> Html {
    html! {
        <div class={classes!("code-row", class)}>
            <span class="address">{ address }</span>
            <span class="code">{ code }</span>
            <span class="comment">{ comment }</span>
        </div>
    }
}
