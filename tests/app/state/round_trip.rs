//! After any sequence of actions, a link, a reload and Back each show what the page showed.

use std::fmt::{Debug, Write};

use regscope::allocation::listing::Line;
use regscope::app::examples::EXAMPLES;
use regscope::app::service::InjectedFault;
use regscope::app::state::answer::AnswerAction;
use regscope::app::state::comparison::{self, ComparisonAction};
use regscope::app::state::debugger::{DebugAction, FoldAction, Tab};
use regscope::app::state::dump::DumpAction;
use regscope::app::state::exercise::{Exercise, ExerciseAction};
use regscope::app::state::function_model::FunctionModel;
use regscope::app::state::lessons::LessonAction;
use regscope::app::state::navigation::Navigation;
use regscope::app::state::overrides::OverrideAction;
use regscope::app::state::run::RunAction;
use regscope::app::state::session::Mode;
use regscope::app::state::ui::UiAction;
use regscope::app::state::{Action, Timer};
use regscope::app::teaching::lesson::COURSE;
use regscope::app::teaching::manual_coloring::ColoringAction;
use regscope::app::teaching::problems::ProblemFeature;
use regscope::generate::Random;
use regscope::ir::Bank;
use regscope::replay::{GcMapBit, Selection};
use regscope::scene::VIEWS;
use regscope::trace::Phase;

use super::TWO_FUNCTIONS;
use super::page::Page;
use crate::common::{PanicContext, generate_settings, get_env_number};

const ROUND_COUNT: usize = 3;
const MAX_ACTIONS_PER_ROUND: u32 = 12;
const DUMPS: [&str; 2] = [
    include_str!("../../import/dump/samples/turbo.json"),
    include_str!("../../import/dump/samples/graal.cfg"),
];

/// Describes what the components render, one property a line. It reads the live state, and shares
/// no code with the serialization.
fn describe_page(page: &Page) -> String {
    let state = &page.state;
    let (session, analysis, debugger) = (&state.session, &state.analysis, &state.debugger);
    let mut lines = String::new();
    let mut add_line =
        |name: &str, value: &dyn Debug| writeln!(lines, "{name}: {value:?}").unwrap();
    add_line("text", page.listing.as_ref().unwrap_or(&page.host.text));
    add_line("display", &state.ui.display);
    add_line(
        "settings",
        &(session.settings, session.notation, comparison::get_compared_settings(state)),
    );
    add_line("debugger", &(debugger.tab, &debugger.query));
    add_line("diagnostics", &analysis.diagnostics);
    add_line("problem", &session.problem);
    if !session.mode.is_dump() {
        add_line("name", &session.document.name);
    }
    if session.mode.is_answer() {
        add_line("answer", &session.answer);
    }
    if let Some(progress) = &session.lesson {
        let page = &progress.lesson.pages[progress.page_index];
        add_line("lesson", &(progress.course_index, page, progress.selected_answer));
    }
    // The dimmed picture of an earlier text is not saved.
    let Some(model) = analysis.current_model() else { return lines };
    add_line("verdict", &model.replay.recording.verdict);
    add_line("overrides", &model.replay.recording.trace.applied_overrides());
    add_line("grade", &analysis.grade);
    add_line("code", &model.replay.compiled().printer().listing());
    add_line("position", &(state.get_effective_view().name, session.step, session.selection));
    add_line("marks", &(&debugger.breakpoints, &*debugger.view_filter));
    add_line("divergence", &analysis.comparison.divergence);
    match &session.mode {
        Mode::Stepping | Mode::Compare { .. } | Mode::Answer => {}
        Mode::Run(run) => {
            let arguments = Vec::from_iter(run.arguments.iter().map(|argument| &argument.text));
            add_line("run", &(arguments, run.gc_stress, &run.result));
            add_line("stage", &run.report().map(|report| report.explain(run.stage)));
        }
        Mode::Exercise(Exercise::Prediction { question, selected_answer }) => {
            add_line("prediction", &(&**question, selected_answer));
        }
        Mode::Exercise(Exercise::PredictionFinished) => add_line("prediction", &"finished"),
        Mode::Exercise(Exercise::Coloring { graph, feedback }) => {
            add_line("coloring", &(&**graph, feedback));
        }
        Mode::Dump(dump) => {
            add_line("dump", &(&dump.file_name, dump.compilation_index, dump.phase_index));
        }
    }
    lines
}

fn choose_selection(model: &FunctionModel, random: &mut Random) -> Selection {
    let compiled = model.replay.compiled();
    let function = model.replay.function();
    let mut selections_by_kind = [const { Vec::new() }; 5];
    selections_by_kind[0].extend(function.values().map(Selection::Value));
    selections_by_kind[1]
        .extend(compiled.machine.bank(Bank::INTEGER).iter().map(Selection::Register));
    selections_by_kind[2]
        .extend(compiled.allocation.frame.slots.iter().map(|(slot, _)| Selection::Slot(slot)));
    compiled.allocation.code(function).for_each_line(|line, _| {
        if let Line::Move(position, inserted) = line {
            selections_by_kind[3].push(Selection::Move(position, inserted));
        }
    });
    if let Some(inspector) = model.replay.inspect_gc_maps() {
        let bytes = 0..compiled.allocation.gc_maps.bytes.len();
        selections_by_kind[4]
            .extend(bytes.flat_map(|byte| inspector.iter_bits_in_byte(byte)).map(Selection::Bit));
    }
    let selections = &selections_by_kind[random.next_index(selections_by_kind.len())];
    if selections.is_empty() { Selection::Line(1) } else { random.choose(selections) }
}

/// Assigns the first registers at random, so the answer is usually complete and wrong.
fn generate_answer(model: &FunctionModel, random: &mut Random) -> String {
    let function = model.replay.function();
    let format_assignment =
        |value| format!("{} = r{}\n", function.value_name(value), random.next_below(3));
    function.values().map(format_assignment).collect()
}

/// An action that the current mode's own controls offer.
fn choose_mode_action(page: &Page, random: &mut Random) -> Option<Action> {
    let model = page.state.analysis.model.as_ref()?;
    let registers = Vec::from_iter(model.replay.compiled().machine.bank(Bank::INTEGER).iter());
    Some(match &page.state.session.mode {
        Mode::Run(run) => match random.next_below(6) {
            0 if !run.arguments.is_empty() => {
                let index = random.next_index(run.arguments.len());
                RunAction::SetArgument { index, text: random.choose(&["2", "5", "?"]).into() }
                    .into()
            }
            1 => RunAction::SetGcStress(!run.gc_stress).into(),
            2 => Action::ToggleFault(InjectedFault::FlipBit(GcMapBit { row: 0, word: 0 })),
            3 => Navigation::NextEvent.into(),
            _ => Navigation::Forward.into(),
        },
        Mode::Exercise(Exercise::Prediction { question, .. }) => {
            ExerciseAction::AnswerQuestion(random.next_index(question.answers.len())).into()
        }
        Mode::Exercise(Exercise::Coloring { graph, .. }) => {
            let mut actions =
                Vec::from_iter(graph.iterate_remaining_nodes().map(ColoringAction::Push));
            actions
                .extend(graph.iterate_pending_moves().map(|(a, b)| ColoringAction::Coalesce(a, b)));
            actions
                .extend([ColoringAction::Color(random.choose(&registers)), ColoringAction::Spill]);
            ExerciseAction::Color(random.choose(&actions)).into()
        }
        Mode::Dump(dump) => {
            let phase_count = dump.file.compilations[dump.compilation_index].phases.len();
            let select_action = DumpAction::SelectPhase(random.next_index(phase_count));
            random.choose(&[select_action, DumpAction::GoToPosition(6), DumpAction::Close]).into()
        }
        Mode::Answer => AnswerAction::Edit(generate_answer(model, random)).into(),
        _ => {
            let progress = page.state.session.lesson.as_ref()?;
            let answer_count = progress.lesson.pages[progress.page_index].answers.len();
            if answer_count > 0 {
                LessonAction::Answer(random.next_index(answer_count)).into()
            } else {
                LessonAction::GoToPage(random.next_index(progress.lesson.pages.len())).into()
            }
        }
    })
}

fn choose_action(page: &Page, random: &mut Random) -> Option<Action> {
    let model = page.state.analysis.model.as_ref()?;
    let is_executable = page.state.analysis.notation.is_executable();
    Some(match random.next_below(22) {
        0 | 1 => {
            let settings = generate_settings(random);
            Action::Configure(random.choose(&settings))
        }
        2 => Action::ShowView(random.choose(VIEWS)),
        3 => Navigation::ToStep(random.next_index(model.replay.step_count())).into(),
        4 => {
            let to_phase = Navigation::ToPhase(Phase::Allocate);
            random.choose(&[Navigation::Back, Navigation::Forward, to_phase]).into()
        }
        5 | 6 => Action::Select(choose_selection(model, random)),
        7 | 8 if is_executable => RunAction::Start.into(),
        9 => ComparisonAction::Toggle.into(),
        10 => AnswerAction::Toggle.into(),
        11 => ExerciseAction::AskQuestion.into(),
        12 => ExerciseAction::StartColoring.into(),
        13 => LessonAction::Start(random.next_index(COURSE.len())).into(),
        14 => DebugAction::OpenTab(random.choose(&[Tab::Step, Tab::Find])).into(),
        15 => DebugAction::Fold(random.choose(&[FoldAction::All, FoldAction::None])).into(),
        16 => UiAction::ToggleTable.into(),
        17 => DebugAction::ToggleVisibleValue(model.replay.function().values().next()?).into(),
        18 | 19 if matches!(page.state.session.mode, Mode::Stepping) => {
            let steps = model.replay.phase_steps(Phase::Allocate).skip(random.next_index(8));
            let mut alternatives = steps.flat_map(|step| model.replay.at(step).list_alternatives());
            OverrideAction::Add(alternatives.next()?).into()
        }
        20 => OverrideAction::Undo(page.state.session.overrides.last()?.decision).into(),
        _ => ExerciseAction::GenerateProblem(ProblemFeature::Hole).into(),
    })
}

fn perform_random_input(page: &mut Page, random: &mut Random) {
    let is_editable = page.listing.is_none();
    let text = page.host.text.clone();
    match random.next_below(40) {
        0 | 1 => page.open_example(EXAMPLES[random.next_index(EXAMPLES.len())].file),
        2 => page.open_example(random.choose(&["list.ssa", "appel-graph.tac"])),
        3 => page.open_file("dump", random.choose(&DUMPS)),
        4 => page.open_file("lesson.md", random.choose(COURSE)),
        5 if is_editable => {
            page.open_file("two.ssa", TWO_FUNCTIONS);
            page.send_and_wait(Action::SelectFunction("$main".to_owned()));
        }
        6 if is_editable => match text.strip_suffix("\n) )") {
            Some(fixed_text) => page.edit(fixed_text),
            None => page.edit(&format!("{text}\n) )")),
        },
        7 if is_editable => page.edit(&format!("{text}{}", "\n".repeat(9000))),
        8 => page.click_gutter(&[1 + random.next_below(2)]),
        9 => _ = page.expire_timer(Timer::Save),
        choice => {
            let mode_action = if choice < 25 { choose_mode_action(page, random) } else { None };
            if let Some(action) = mode_action.or_else(|| choose_action(page, random)) {
                page.send_and_wait(action);
            }
        }
    }
}

fn assert_page_description(page: &Page, expected: &str, restore_method: &str) {
    let actual = describe_page(page);
    for (actual, expected) in actual.lines().zip(expected.lines()) {
        assert_eq!(actual, expected, "after {restore_method}");
    }
    assert_eq!(actual.lines().count(), expected.lines().count(), "after {restore_method}");
}

#[test]
fn link_reload_and_back_show_the_same_page() {
    let first_seed = get_env_number("REGSCOPE_SEED", 0);
    for seed in first_seed..first_seed + get_env_number("REGSCOPE_SESSIONS", 30) {
        let _context = PanicContext(format!("REGSCOPE_SEED={seed} REGSCOPE_SESSIONS=1"));
        let mut random = Random::new(seed);
        let mut page = Page::open();
        page.open_example(EXAMPLES[random.next_index(EXAMPLES.len())].file);
        for _ in 0..ROUND_COUNT {
            for _ in 0..=random.next_below(MAX_ACTIONS_PER_ROUND) {
                perform_random_input(&mut page, &mut random);
            }
            let expected = describe_page(&page);
            assert_page_description(&page.share_to_new_profile(), &expected, "sharing");
            page.reload();
            assert_page_description(&page, &expected, "reloading");
            page.follow_link("#v1.\n\nreturn 1");
            page.go_back();
            assert_page_description(&page, &expected, "going back");
        }
    }
}
