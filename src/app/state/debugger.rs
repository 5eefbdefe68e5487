//! The side panel's Why and Find tabs: breakpoints, the view filter and pins.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::debugger_cache::DebuggerCache;
use super::function_model::FunctionModel;
use super::navigation::{self, Navigation};
use super::{CowRc, EditorCommand, State, TransitionContext};
use crate::ir::{Block, PinnedLocation, Value};
use crate::replay::step_index::StepFilter;
use crate::replay::{Replay, Selection};
use crate::scene::view_filter::{Fold, ViewFilter, compute_block_fold};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tab {
    #[default]
    Step,
    Why,
    Find,
}

/// The condition at which "Run to" stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StopCondition {
    #[default]
    Breakpoint,
    Matching(StepFilter),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Backward,
    Forward,
}

#[derive(Clone)]
pub enum DebugAction {
    OpenTab(Tab),
    /// Replaces the selection, and scrolls `line` into view.
    Select {
        selection: Option<Selection>,
        line: Option<u32>,
    },
    /// Selects a value, and goes to a step.
    GoToValueStep(Value, usize),
    Search(String),
    RunTo(StopCondition, Direction),
    /// Runs to the previous stop condition.
    RepeatRunTo(Direction),
    ClearBreakpoints,
    Fold(FoldAction),
    /// Adds a value to the view filter's visible values, or removes it.
    ToggleVisibleValue(Value),
    ShowAllValues,
    /// Writes the value's pin directive, or removes it if the location is `None`.
    Pin(Value, Option<PinnedLocation>),
    /// Removes the pin directive that made allocation fail.
    UndoPin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldAction {
    None,
    All,
    /// Folds the block that contains this line, or unfolds it.
    Toggle(u32),
    /// Folds every block that neither defines nor uses the value.
    AllNotReferencing(Value),
}

#[derive(Clone, Default)]
pub struct Debugger {
    pub tab: Tab,
    pub query: String,
    /// For the current model.
    pub cache: Option<CowRc<DebuggerCache>>,
    pub view_filter: CowRc<ViewFilter>,
    /// The step whose alternatives are listed.
    pub alternatives_step: Option<usize>,
    /// Copies of the editor's cursor line, breakpoints and folds.
    pub cursor_line: u32,
    pub breakpoints: Rc<[u32]>,
    pub(super) folds: Rc<[Fold]>,
    /// Stored by name, because value ids change on edits.
    pub(super) visible_names: Vec<String>,
    stop_condition: StopCondition,
}

impl Debugger {
    /// The nearest step after or before `step` that satisfies `condition`.
    pub fn find_stop_step(
        &self,
        step: usize,
        condition: StopCondition,
        direction: Direction,
    ) -> Option<usize> {
        let filters = match condition {
            // Avoids building the index.
            StopCondition::Breakpoint if self.breakpoints.is_empty() => return None,
            StopCondition::Breakpoint => {
                self.breakpoints.iter().map(|&line| StepFilter::Line(line)).collect()
            }
            StopCondition::Matching(filter) => vec![filter],
        };
        let index = self.cache.as_ref()?.step_index();
        match direction {
            Direction::Backward => index.find_previous(step, &filters),
            Direction::Forward => index.find_next(step, &filters),
        }
    }

    /// Whether `step` is about a line that has a breakpoint.
    pub(super) fn has_breakpoint_at(&self, step: usize) -> bool {
        let Some(cache) = &self.cache else { return false };
        self.breakpoints.iter().any(|&line| {
            cache
                .step_index()
                .get_matching_steps(StepFilter::Line(line))
                .binary_search(&step)
                .is_ok()
        })
    }

    pub(super) fn reset_for_new_text(&mut self) {
        *self = Self {
            tab: self.tab,
            query: std::mem::take(&mut self.query),
            stop_condition: self.stop_condition,
            ..Self::default()
        };
    }

    /// Discards everything that refers to the value ids or the steps of the previous model.
    pub(super) fn set_model(&mut self, model: CowRc<FunctionModel>) {
        self.cache = Some(CowRc::new(DebuggerCache::new(model)));
        self.alternatives_step = None;
        if let StopCondition::Matching(StepFilter::Value(_)) = self.stop_condition {
            self.stop_condition = StopCondition::default();
        }
        self.rebuild_view_filter();
    }

    pub(super) fn set_marks(&mut self, breakpoints: Vec<u32>, folds: Vec<Fold>) {
        self.breakpoints = breakpoints.into();
        self.folds = folds.into();
        self.rebuild_view_filter();
    }

    fn toggle_visible_name(&mut self, name: &str) {
        match self.visible_names.iter().position(|visible_name| visible_name == name) {
            Some(index) => _ = self.visible_names.remove(index),
            None => self.visible_names.push(name.to_owned()),
        }
        self.rebuild_view_filter();
    }

    fn rebuild_view_filter(&mut self) {
        let model = self.cache.as_ref().map(|cache| &cache.model);
        let values = self.visible_names.iter().filter_map(|name| model?.find_value(name));
        self.view_filter = CowRc::new(ViewFilter::new(self.folds.to_vec(), values.collect()));
    }
}

pub(super) fn apply_action(
    state: &mut State,
    context: &mut TransitionContext,
    action: DebugAction,
) {
    match action {
        DebugAction::OpenTab(tab) => state.debugger.tab = tab,
        DebugAction::Select { selection, line } => {
            state.session.selection = selection;
            state.hovered = None;
            if let Some(line) = line
                && !state.analysis.is_outdated
            {
                context.send_editor_command(EditorCommand::RevealLine(line));
            }
        }
        DebugAction::GoToValueStep(value, step) => {
            state.session.selection = Some(Selection::Value(value));
            state.hovered = None;
            navigation::navigate(state, context, Navigation::ToStep(step));
        }
        DebugAction::Search(query) => state.debugger.query = query,
        DebugAction::RunTo(condition, direction) => {
            state.debugger.stop_condition = condition;
            run_to_stop(state, context, direction);
        }
        DebugAction::RepeatRunTo(direction) => run_to_stop(state, context, direction),
        DebugAction::ClearBreakpoints => {
            let lines = state.debugger.breakpoints.to_vec();
            context.send_editor_command(EditorCommand::ToggleBreakpoints(lines));
        }
        DebugAction::Fold(action) => apply_fold_action(state, context, action),
        DebugAction::ToggleVisibleValue(value) => {
            if let Some(model) = &state.analysis.model {
                state.debugger.toggle_visible_name(model.replay.function().value_name(value));
            }
        }
        DebugAction::ShowAllValues => {
            state.debugger.visible_names.clear();
            state.debugger.rebuild_view_filter();
        }
        DebugAction::Pin(value, location) => set_pin(state, context, value, location),
        DebugAction::UndoPin => {
            if let Some(line) = state.analysis.rejected_pin_line
                && !state.scheduler.is_analyzing()
            {
                context.send_editor_command(EditorCommand::ReplaceLines {
                    line,
                    count: 1,
                    text: String::new(),
                });
            }
        }
    }
}

/// Folds apply only to a single program, not to a comparison, intervals or a graph. Runs after
/// every message.
pub(super) fn clear_unsupported_folds(state: &mut State, context: &mut TransitionContext) {
    let supports_folds =
        state.session.mode.baseline().is_none() && state.analysis.source_kind().is_program();
    if !supports_folds && !state.debugger.folds.is_empty() {
        state.debugger.folds = Rc::default();
        context.send_editor_command(EditorCommand::SetFolds(Vec::new()));
    }
}

fn run_to_stop(state: &mut State, context: &mut TransitionContext, direction: Direction) {
    let debugger = &state.debugger;
    if let Some(step) =
        debugger.find_stop_step(state.session.step, debugger.stop_condition, direction)
    {
        navigation::navigate(state, context, Navigation::ToStep(step));
    }
}

/// The replay, if its line numbers match the editor's text.
fn get_synchronized_replay(state: &State) -> Option<&Replay> {
    let model = state.analysis.current_model()?;
    (!state.scheduler.is_analyzing()).then_some(&model.replay)
}

fn apply_fold_action(state: &State, context: &mut TransitionContext, action: FoldAction) {
    let Some(replay) = get_synchronized_replay(state) else { return };
    let function = replay.function();
    let to_fold = |block| compute_block_fold(function, block);
    let folds = match action {
        FoldAction::None => Vec::new(),
        FoldAction::All => function.blocks().filter_map(to_fold).collect(),
        FoldAction::AllNotReferencing(value) => {
            find_blocks_not_referencing(replay, value).filter_map(to_fold).collect()
        }
        FoldAction::Toggle(line) => {
            let contains_line = |&[first, last]: &Fold| (first..=last).contains(&line);
            let mut folds = state.debugger.folds.to_vec();
            if folds.iter().any(contains_line) {
                folds.retain(|fold| !contains_line(fold));
            } else {
                folds.extend(function.blocks().filter_map(to_fold).find(contains_line));
            }
            folds
        }
    };
    context.send_editor_command(EditorCommand::SetFolds(folds));
    if !matches!(action, FoldAction::Toggle(_)) {
        context.send_editor_command(EditorCommand::ScrollToLine(context.host.top_line() + 1));
    }
}

/// The blocks whose instructions and phis neither define nor use `value`.
fn find_blocks_not_referencing(replay: &Replay, value: Value) -> impl Iterator<Item = Block> {
    let function = replay.function();
    let uses = &replay.compiled().analysis.intervals.uses[value];
    let use_blocks: Vec<Block> =
        uses.iter().map(|position| function.get_inst_block(position.point.inst())).collect();
    function.blocks().filter(move |&block| {
        let mut copies =
            function.incoming_edges(block).iter().flat_map(|&edge| function.edge_copies(edge));
        use_blocks.binary_search(&block).is_err()
            && !copies.any(|(result, input)| result == value || input.value() == Some(value))
    })
}

fn set_pin(
    state: &State,
    context: &mut TransitionContext,
    value: Value,
    location: Option<PinnedLocation>,
) {
    let Some(replay) = get_synchronized_replay(state) else { return };
    let text = match location {
        Some(location) => replay.format_pin_comment(value, location),
        None => String::new(),
    };
    context.send_editor_command(match replay.function().find_pin_directive(value) {
        Some(pin) => EditorCommand::ReplaceLines { line: pin.span.line, count: 1, text },
        None => {
            EditorCommand::ReplaceLines { line: replay.get_pin_insertion_line(), count: 0, text }
        }
    });
}
