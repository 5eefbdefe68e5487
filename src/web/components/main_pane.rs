//! The main pane: the editor, the view beside it, and the legend.

use yew::prelude::*;

use super::canvas::Canvas;
use super::canvas_transition::Transition;
use super::element_size::use_element_size;
use super::inserted_rows::{InsertedRowSource, use_inserted_rows};
use super::legend::render_legend_bar;
use super::splitter::Splitter;
use super::step_context::{StateGetter, StepContext};
use super::view_pane::{MachinePane, ViewPane};
use crate::app::pane_layout::{self, PaneLayout, Zoom};
use crate::app::state::analysis::Analysis;
use crate::app::state::exercise::Exercise;
use crate::app::state::layout::LayoutAction;
use crate::app::state::session::{Mode, Session};
use crate::app::state::source::select_inserted_rows;
use crate::app::state::ui::Ui;
use crate::app::state::{Action, CowRc, comparison};
use crate::app::teaching::manual_coloring::ManualColoring;
use crate::replay::StepState;
use crate::scene::columns::{self, Chart, JUMP_GUTTER_WIDTH};
use crate::scene::view_filter::ViewFilter;
use crate::scene::{
    DrawRequest, InsertedRowFilter, Layout, Rect, Scene, SourceLayout, View, interference,
};
use crate::trace::Phase;
use crate::web::browser::platform::get_zoom;
use crate::web::browser::{Dispatch, Editor};

/// The elements in which the editor is mounted. They are never replaced.
#[derive(Clone, Default, PartialEq)]
pub struct EditorElements {
    pub parent: NodeRef,
    pub header: NodeRef,
}

#[derive(Clone, Properties, PartialEq)]
pub struct Props {
    pub session: CowRc<Session>,
    pub analysis: CowRc<Analysis>,
    pub context: Option<StepContext>,
    pub view: &'static View,
    pub view_filter: CowRc<ViewFilter>,
    pub ui: CowRc<Ui>,
    pub cursor_line: u32,
    pub editor: Option<Editor>,
    pub editor_elements: EditorElements,
    /// The controls above the text.
    pub text_header: Html,
    pub dispatch: Dispatch,
}

impl Props {
    /// Whether the view is drawn on the editor's canvas, and not in a pane of its own.
    pub(super) fn is_view_line_aligned(&self) -> bool {
        self.view.layout == Layout::Aligned && !self.ui.display.shows_table
    }

    fn has_wide_view(&self) -> bool {
        matches!(self.session.mode, Mode::Compare { .. } | Mode::Dump(_))
    }

    /// A step that inserts code moves the lines, so its previous picture would be misaligned.
    fn can_animate(&self, context: &StepContext) -> bool {
        let phase = context.step_state().phase();
        self.is_view_line_aligned()
            && !self.has_wide_view()
            && !matches!(phase, Phase::Resolve | Phase::Result)
    }

    fn inserted_rows(&self) -> InsertedRowFilter {
        select_inserted_rows(&self.session, &self.analysis, &self.ui)
    }

    fn compute_jump_gutter_width(&self) -> f64 {
        let model = self.analysis.model.as_ref();
        let chart = model.and_then(|model| columns::get_chart(&model.views, &model.replay));
        if chart.is_some_and(Chart::has_jumps) { JUMP_GUTTER_WIDTH } else { 0.0 }
    }

    fn build_layout(&self, (width, height): (f64, f64)) -> PaneLayout {
        let (text_columns, last_line) = match &self.analysis.model {
            Some(model) => (model.text_columns, model.replay.function().last_line),
            None => (80, 1),
        };
        PaneLayout {
            width,
            height,
            page_scale: get_zoom(),
            is_presenting: self.ui.is_presenting,
            text_columns,
            gutter_width: pane_layout::measure_line_numbers(last_line)
                + self.compute_jump_gutter_width(),
            max_text_fraction: if self.has_wide_view() { 0.36 } else { 0.45 },
        }
    }

    /// The graph that the user is coloring, if it replaces the allocator's graph in the view.
    pub(super) fn manual_coloring(&self) -> Option<&CowRc<ManualColoring>> {
        match &self.session.mode {
            Mode::Exercise(Exercise::Coloring { graph, .. })
                if self.view == &interference::VIEW =>
            {
                Some(graph)
            }
            _ => None,
        }
    }
}

/// The scale of the text. It follows the function's height only coarsely, so typing seldom changes it.
#[hook]
fn use_text_scale(props: &Props, layout: PaneLayout, zoom: Zoom) -> f64 {
    let replay = props.analysis.model.as_ref().map(|model| &model.replay);
    let shows_spill_code = props.inserted_rows() == InsertedRowFilter::All;
    let height = replay.map_or(f64::INFINITY, |replay| {
        pane_layout::measure_function_height(replay, shows_spill_code)
    });
    let function_key = replay.map(|replay| {
        let function = replay.function();
        (function.name.clone(), function.last_line / 6, replay.recording.settings)
    });
    let key = (layout, zoom, shows_spill_code, props.session.document.name.clone(), function_key);
    *use_memo(key, move |_| layout.compute_text_scale(zoom, height))
}

/// Keeps the top line in place when the user changes the height of the lines. The browser would
/// keep the scroll offset in pixels.
#[hook]
fn use_scroll_anchor(editor: Option<Editor>, layout: PaneLayout, zoom: Zoom) {
    let key = (zoom, layout.page_scale, layout.is_presenting);
    // This runs before the new scale reaches the DOM, and the effect after.
    let anchor = use_memo(key, |_| editor.map(|editor| (editor.top_row(), editor)));
    use_effect_with(key, move |_| {
        if let Some((top_row, editor)) = &*anchor {
            // `scroll_to` leaves a margin of one line, except above line 1.
            editor.scroll_to(if *top_row < 0.5 { 1 } else { top_row.round() as u32 + 2 });
        }
    });
}

#[component]
pub fn MainPane(props: &Props) -> Html {
    let Props { session, context, editor_elements, dispatch, .. } = props;
    let layout_class = match session.mode {
        Mode::Run(_) => "shows-run",
        _ if props.is_view_line_aligned() => "shows-columns",
        _ => "shows-beside",
    };
    let second_pane = match (context.clone(), &session.mode) {
        (Some(context), Mode::Run(run)) => html! { <MachinePane {context} run={run.clone()} /> },
        (Some(context), _) if !props.is_view_line_aligned() => html! {
            <ViewPane
                {context}
                view={props.view}
                shows_table={props.ui.display.shows_table}
                cursor_line={props.cursor_line}
                preferences={props.ui.layout.clone()}
                overrides={props.ui.display.overrides.clone()}
                manual_coloring={props.manual_coloring().cloned()}
            />
        },
        _ => html! {},
    };
    let (panes, preferences) = (use_node_ref(), &props.ui.layout);
    let size = use_element_size(panes.clone());
    let pane_layout = props.build_layout(size);
    let text_scale = use_text_scale(props, pane_layout, preferences.text_zoom);
    use_scroll_anchor(props.editor.clone(), pane_layout, preferences.text_zoom);
    let scale = pane_layout.compute_scene_scale(text_scale);
    let text_width = match preferences.text_edge {
        Some(fraction) => fraction * pane_layout.width,
        None => pane_layout.compute_text_width(text_scale),
    };
    let jump_gutter = props.compute_jump_gutter_width() * scale;
    let style = format!(
        "--text:{text_width}px;--text-scale:{text_scale};--scene-scale:{scale};--jump-gutter:{jump_gutter}px"
    );
    let row_source = context.clone().map(|context| InsertedRowSource {
        context,
        filter: props.view_filter.clone(),
        kinds: props.inserted_rows(),
    });
    use_inserted_rows(props.editor.clone(), row_source);
    let aligned_view = if props.is_view_line_aligned() { props.view } else { &columns::VIEW };
    let bind_draw = |get_state: StateGetter| {
        let props = props.clone();
        Callback::from(move |viewport| {
            draw_aligned_view(&props, get_state, viewport, text_width / scale, scale)
        })
    };
    let transition = context.as_ref().map(|context| Transition {
        context: context.clone(),
        draw_start: props.can_animate(context).then(|| bind_draw(build_start_state)),
    });
    let on_move = dispatch.map(LayoutAction::MoveTextSplitter);
    let width_class = props.has_wide_view().then_some("is-wide");
    html! {
        <div class="stage">
            <div class={classes!("panes", layout_class, width_class)} {style} ref={panes}>
                <Canvas
                    class="columns"
                    label={aligned_view.description}
                    draw={bind_draw(StepContext::step_state)}
                    {transition}
                    scale={Some(scale)}
                    on_hover={dispatch.map(Action::Hover)}
                    on_select={dispatch.map(Action::Select)}
                >
                    <div class="text-header" ref={&editor_elements.header}>{ props.text_header.clone() }</div>
                    <div class="editor" ref={&editor_elements.parent} onmouseleave={dispatch.bind(Action::Hover(None))} />
                </Canvas>
                { second_pane }
                if !session.mode.is_run() {
                    <Splitter label="Width of the text" class="after-text" position={text_width / size.0.max(1.0)} limits={(0.15, 0.8)} {on_move} />
                }
            </div>
            { render_legend_bar(props, text_scale) }
        </div>
    }
}

/// The state from which a step is animated: a decision's conflict, or else the previous step.
fn build_start_state(context: &StepContext) -> StepState<'_> {
    let step_state = context.step_state();
    match step_state.phase() {
        Phase::Allocate => step_state.rewind_locations(),
        _ => context.get_previous_state(),
    }
}

/// Draws what is behind and beside the editor's lines.
fn draw_aligned_view(
    props: &Props,
    get_state: StateGetter,
    Rect { width, height, .. }: Rect,
    text_width: f64,
    scale: f64,
) -> Scene {
    let (Some(context), Some(editor)) = (&props.context, &props.editor) else {
        return Scene::default();
    };
    let jump_gutter = props.compute_jump_gutter_width();
    let source = SourceLayout {
        text_width: if props.is_view_line_aligned() { text_width } else { width },
        top_row: editor.top_row(),
        row_height: editor.row_height() / scale,
        inserted_row_scroll_offset: editor.inserted_row_scroll_offset(),
        inserted_rows: props.inserted_rows(),
        jump_gutter_right: (jump_gutter > 0.0).then(|| editor.gutter_width() / scale + jump_gutter),
    };
    let request = DrawRequest {
        source,
        filter: &props.view_filter,
        selection: context.selection,
        focus: context.focus(),
        ..DrawRequest::new(Rect::new(0.0, 0.0, width, height))
    };
    let StepContext { model, step, .. } = context;
    if !props.is_view_line_aligned() {
        return columns::draw_source_bands(&model.views, &context.step_state(), &request);
    }
    let results = &props.analysis.comparison;
    if let Some(baseline) = results.baseline_model()
        && let Some(baseline_step) = results.find_baseline_step(model, *step)
        && props.view == &columns::VIEW
    {
        return comparison::draw_sides([(baseline, baseline_step), (model, *step)], &request);
    }
    match model.views.get_model(props.view, &model.replay) {
        Ok(view_model) => view_model.draw(&get_state(context), &request),
        Err(_) => Scene::default(),
    }
}
