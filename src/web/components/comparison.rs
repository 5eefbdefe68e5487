//! The cards of Compare: the two sides' steps, the ranking of all algorithms, and the plot.

use yew::prelude::*;

use super::canvas::Canvas;
use super::step::render_step_counter;
use super::step_context::StepContext;
use super::widgets::{render_button, render_card};
use crate::app::state::CowRc;
use crate::app::state::analysis::Analysis;
use crate::app::state::comparison::{ComparisonAction, compute_plotted_register_counts};
use crate::app::state::function_model::FunctionModel;
use crate::app::state::navigation::Navigation;
use crate::pipeline::Settings;
use crate::pipeline::score::{self, Score};
use crate::scene::Rect;
use crate::scene::plot::{self, Curve};
use crate::support::Diagnostic;
use crate::support::text_format::capitalize;

const RANKING_HEADINGS: [(&str, &str); 5] = [
    ("Store", "Stores"),
    ("Load", "Reloads"),
    ("Move", "Moves between registers"),
    ("Cost", "Stores, reloads and stack operands, weighted by loop depth"),
    ("Frame", "Bytes of the frame"),
];

#[derive(Properties, PartialEq)]
pub struct Props {
    pub context: StepContext,
    pub analysis: CowRc<Analysis>,
    /// The settings of A and B.
    pub sides: [Settings; 2],
}

#[component]
pub fn ComparisonCards(props: &Props) -> Html {
    html! { <>{ render_sides_card(props) }{ render_ranking_card(props) }{ render_plot_card(props) }</> }
}

fn render_side(name: &str, title: Html, body: Option<Html>) -> Html {
    html! { <div class="side"><b class="side-name">{ name }</b><div><h3>{ title }</h3><p>{ body }</p></div></div> }
}

fn render_sides_card(Props { context, analysis, sides: [a, b] }: &Props) -> Html {
    let results = &analysis.comparison;
    let dispatch = &context.dispatch;
    // The bodies are shown only at the divergence step, to leave space for the table.
    let shows_bodies = results.divergence.is_some_and(|[_, step]| step == context.step);
    let baseline_step = results.find_baseline_step(&context.model, context.step);
    let side_a = match (&results.baseline, baseline_step) {
        (Some(Ok(baseline)), Some(step)) => {
            let explanation = baseline.replay.at(step).explain();
            let body = shows_bodies.then(|| baseline.format_plain(explanation.body).into());
            render_side("A", baseline.format_plain(explanation.title).into(), body)
        }
        (Some(Err(error)), _) => {
            render_side("A", "No allocation".into(), Some(capitalize(&error.message).into()))
        }
        _ => html! {},
    };
    let step_state = context.step_state();
    let explanation = step_state.explain();
    let body = shows_bodies.then(|| context.render_rich_text(&explanation.body));
    let content = html! {
        <>
            <div data-testid="explanation" aria-live="polite">
                { side_a }
                { render_side("B", context.render_rich_text(&explanation.title), body) }
            </div>
            <div class="actions">
                if let Some([_, step]) = results.divergence {
                    { render_button(dispatch, "First difference", Navigation::ToStep(step).into()) }
                } else if results.baseline_model().is_some() {
                    <small>{ "They decide alike." }</small>
                }
                <button title="The top bar sets B" onclick={dispatch.bind(ComparisonAction::SetSettings([*b, *b]))}>
                    { "Make A like B" }
                </button>
                { render_button(dispatch, "Swap", ComparisonAction::SetSettings([*b, *a]).into()) }
            </div>
        </>
    };
    render_card(render_step_counter(&step_state), "step sides", content)
}

fn render_ranking_card(&Props { ref context, ref analysis, sides: [a, b] }: &Props) -> Html {
    let get_cost = |settings| analysis.comparison.get_cost(settings);
    let mut ranking: Vec<_> = score::iter_candidate_settings(b, analysis.source_kind()).collect();
    ranking.sort_by_key(|&settings| {
        score::compute_ranking_key(get_cost(settings).and_then(Result::ok))
    });
    let render_row = |settings: Settings| {
        let render_side_button = |name: &str, is_pressed: bool, sides| {
            html! {
                <button
                    class="side-name"
                    aria-label={format!("{} as {name}", settings.algorithm.title())}
                    aria-pressed={is_pressed.to_string()}
                    onclick={context.dispatch.bind(ComparisonAction::SetSettings(sides))}
                >
                    { name }
                </button>
            }
        };
        html! {
            <tr>
                <th scope="row">
                    { render_side_button("A", settings == a, [settings, b]) }
                    { render_side_button("B", settings == b, [a, settings]) }
                    { settings.algorithm.name() }
                </th>
                { render_cost_cells(get_cost(settings)) }
            </tr>
        }
    };
    let render_heading =
        |(label, tooltip): (&str, &'static str)| html! { <th title={tooltip}>{ label }</th> };
    let table = html! {
        <table data-testid="ranking">
            <tr><td />{ for RANKING_HEADINGS.map(render_heading) }</tr>
            { for ranking.into_iter().map(render_row) }
        </table>
    };
    render_card("All algorithms, the cheapest first", "ranking", table)
}

fn render_cost_cells(cost: Option<Result<&Score, &Diagnostic>>) -> Html {
    match cost {
        Some(Ok(Score { stats, cost, .. })) => {
            let [stores, reloads, moves, frame_bytes] =
                [stats.stores, stats.reloads, stats.moves, stats.frame_bytes].map(u64::from);
            let render_cell = |number| html! { <td>{ format_compact_number(number) }</td> };
            [stores, reloads, moves, *cost, frame_bytes].into_iter().map(render_cell).collect()
        }
        Some(Err(error)) => html! {
            <td colspan="5" class="quiet" title={capitalize(&error.message)}>
                { format!("fails on line {}", error.span.line) }
            </td>
        },
        None => html! { <td colspan="5" class="quiet">{ "…" }</td> },
    }
}

fn render_plot_card(Props { context, analysis, sides: [a, b] }: &Props) -> Html {
    let results = &analysis.comparison;
    let counts = compute_plotted_register_counts(analysis);
    let build_curve = |side: &Settings, model: Option<&CowRc<FunctionModel>>| {
        let get_cost = |count| Some(results.get_cost(side.with_registers(count))?.ok()?.cost);
        Curve {
            costs: counts.clone().map(get_cost).collect(),
            selected_count: model.map_or(0, |model| model.register_count()),
        }
    };
    let curves = [build_curve(a, results.baseline_model()), build_curve(b, Some(&context.model))];
    let draw = Callback::from(move |Rect { width, height, .. }| {
        plot::draw_plot(counts.clone(), &curves, width, height)
    });
    let title = html! { <>{ "Cost against registers" }<small>{ "A dashed, B solid" }</small></> };
    let label = "The cost of A and of B for each number of registers";
    render_card(title, "plot", html! { <Canvas {label} {draw} /> })
}

/// Abbreviates `number` with a `k` or `M` suffix to at most five characters.
fn format_compact_number(number: u64) -> String {
    match number {
        0..100_000 => number.to_string(),
        100_000..10_000_000 => format!("{}k", (number + 500) / 1000),
        _ => format!("{}M", (number + 500_000) / 1_000_000),
    }
}
