//! The badge with the checker's verdict.

use yew::prelude::*;

use crate::app::state::CowRc;
use crate::app::state::analysis::Analysis;
use crate::support::text_format::format_count;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub analysis: CowRc<Analysis>,
    /// Whether the user is waiting for an analysis.
    pub is_analysis_pending: bool,
    /// Whether the text may differ from the file that `regscope view` was started with.
    pub has_watch_error: bool,
}

#[component]
pub fn Verdict(Props { analysis, is_analysis_pending, has_watch_error }: &Props) -> Html {
    let model = analysis.current_model().filter(|_| !analysis.is_answer_incomplete());
    let error_count = analysis.diagnostics.iter().filter(|diagnostic| !diagnostic.is_note).count();
    let mut tooltip = None;
    let (class, text) = match model.map(|model| &model.replay.recording.verdict) {
        _ if analysis.worker_error.is_some() => ("is-bad", "Failed".to_owned()),
        _ if *has_watch_error => ("is-bad", "No file".to_owned()),
        _ if *is_analysis_pending => ("is-busy", "Working…".to_owned()),
        Some(Ok(summary)) => {
            let reads = format_count(summary.reads, "read");
            let safepoints = format_count(summary.safepoints, "safepoint");
            tooltip = Some(format!("An independent checker proved {reads} and {safepoints} right"));
            ("is-good", "Checked".to_owned())
        }
        Some(Err(_)) => ("is-bad", "Check failed".to_owned()),
        None if error_count > 0 => ("is-bad", format_count(error_count, "error")),
        None if analysis.is_answer_incomplete() => ("", "Not checked".to_owned()),
        None => ("", "No function".to_owned()),
    };
    html! {
        <span class={classes!("verdict", class)} data-testid="verdict" role="status" title={tooltip}>
            { text }
        </span>
    }
}
