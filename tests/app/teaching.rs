//! Tests of the lessons, quizzes, manual coloring and generated problems.

use regscope::app::examples::EXAMPLES;
use regscope::app::teaching::lesson::{
    self, COURSE, ElementKind, Lesson, MarkdownNode, Page, Program,
};
use regscope::app::teaching::manual_coloring::{ColoringAction, ManualColoring, NodeState};
use regscope::app::teaching::problems::{self, ProblemFeature};
use regscope::app::teaching::{quiz, worksheet};
use regscope::app::workbench_config::WorkbenchConfig;
use regscope::pipeline::{Algorithm, Settings};
use regscope::regalloc::{ColoringOption, MachineKind, Switch};
use regscope::replay::{Replay, StepSelector, glossary};

use crate::common::{build_replay, replay_example};

/// Runs a `check` block, which edits the page's program and config and lists expected output.
/// Returns a message for each failed expectation.
fn run_check_block(page: &Page, check: &str) -> Vec<String> {
    let (mut page, mut failures) = (page.clone(), Vec::new());
    let mut text = match &page.program {
        Program::Example(example) => example.text.to_owned(),
        Program::Text(text) => text.clone(),
        Program::None => unreachable!(),
    };
    for line in check.lines() {
        if let Some((old, new)) =
            line.strip_prefix("replace: ").and_then(|rule| rule.split_once(" => "))
        {
            assert!(text.contains(old), "{line}");
            text = text.replacen(old, &new.replace("\\n", "\n"), 1);
        } else if let Some(expected) = line.strip_prefix("expect: ") {
            let actual = render_step(&build_replay(&text, page.config.settings), &page.config.step);
            failures.extend(
                (!actual.contains(expected))
                    .then(|| format!("{}: `{expected}` is not in: {actual}", page.title)),
            );
        } else {
            page.apply_line(line).unwrap();
        }
    }
    failures
}

fn render_step(replay: &Replay, selector: &StepSelector) -> String {
    let Some(step) = replay.find_step(selector) else { return "no such step".to_owned() };
    let (explanation, compiled) = (replay.at(step).explain(), replay.compiled());
    let rows = explanation.table.iter().flat_map(|table| &table.rows);
    let cells = rows.flat_map(|row| &row.cells);
    let texts =
        [&explanation.title, &explanation.body].into_iter().chain(cells).chain(&explanation.notes);
    let plain_texts: Vec<_> = texts.map(|text| text.spell(compiled)).collect();
    format!("{} | {} | {}", plain_texts.join(" | "), compiled.stats(), compiled.printer().listing())
}

#[test]
fn lessons_pass_their_checks_and_end_with_question() {
    let mut failures = Vec::new();
    for text in COURSE {
        let lesson = Lesson::parse(text).unwrap();
        for page in &lesson.pages {
            assert!(page.checks.iter().any(|check| check.contains("expect: ")), "{}", page.title);
            failures.extend(page.checks.iter().flat_map(|check| run_check_block(page, check)));
        }
        let answers = &lesson.pages.last().unwrap().answers;
        assert_eq!(
            answers.iter().filter(|answer| answer.is_correct).count(),
            1,
            "{}",
            lesson.title
        );
        assert!(
            answers.len() > 1
                && answers
                    .iter()
                    .all(|answer| !lesson::to_plain_text(&answer.reason).trim().is_empty())
        );
        let crlf_lesson =
            Lesson::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        let get_page_content = |page: &Page| {
            (page.config.clone(), page.program.clone(), lesson::to_plain_text(&page.content))
        };
        assert!(
            crlf_lesson
                .pages
                .iter()
                .map(get_page_content)
                .eq(lesson.pages.iter().map(get_page_content))
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn rejects_invalid_lesson_with_line_number() {
    let get_parse_error = |text| Lesson::parse(text).map(drop).unwrap_err();
    let error = get_parse_error("# A\n\n```regscope\nexample: tour.ssa\nalgorithm: best\n```\n");
    assert_eq!(error.span.line, 5);
    assert!(error.message.starts_with("`best` is not one of linear-scan"));
    assert!(get_parse_error("# A\n\nWords only.\n").message.contains("opens no program"));
    assert!(get_parse_error("```regscope\nversion: 3\n```\n").message.contains("newer"));
    assert!(Lesson::parse(&">".repeat(100_000)).unwrap_err().message.contains("nested"));
}

#[test]
fn lesson_allows_only_http_links_and_no_html() {
    fn collect_links(content: &[MarkdownNode]) -> Vec<&str> {
        let mut urls = Vec::new();
        for node in content {
            match node {
                MarkdownNode::Link(url, _) => urls.push(url.as_str()),
                MarkdownNode::Element(_, content) => urls.extend(collect_links(content)),
                MarkdownNode::Text(_) | MarkdownNode::Code(_) | MarkdownNode::Answer(_) => {}
            }
        }
        urls
    }
    let text = "```program\nreturn 1\n```\n[a](javascript:alert(1)) [b](https://example.org) \
                ![c](https://example.org/c.png) <b onclick=x>d</b>\n";
    let page = &Lesson::parse(text).unwrap().pages[0];
    assert_eq!(collect_links(&page.content), ["https://example.org"]);
    assert_eq!(lesson::to_plain_text(&page.content), "a b c <b onclick=x>d</b>");
}

#[test]
fn lesson_keeps_each_question_at_its_position() {
    let text = "```program\nreturn 1\n```\nFirst?\n\n- [x] a\n- [ ] b\n\nSecond?\n\n- [ ] c\n- [x] d\n\nEnd.\n";
    let build_paragraph = |text: &str| {
        MarkdownNode::Element(ElementKind::Paragraph, vec![MarkdownNode::Text(text.to_owned())])
    };
    let build_question = |answers: [usize; 2]| {
        MarkdownNode::Element(ElementKind::Question, answers.map(MarkdownNode::Answer).into())
    };
    let expected = [
        build_paragraph("First?"),
        build_question([0, 1]),
        build_paragraph("Second?"),
        build_question([2, 3]),
        build_paragraph("End."),
    ];
    assert_eq!(Lesson::parse(text).unwrap().pages[0].content, expected);
    let error = Lesson::parse(&text.replace("- [ ] b", "  - [ ] b")).unwrap_err();
    assert_eq!((error.span.line, &*error.message), (7, "an answer is nested in another answer"));
}

#[test]
fn answer_is_split_only_at_separator() {
    for (item, expected) in [
        ("Use --coloring pessimistic -- It spills.", ["Use --coloring pessimistic", "It spills."]),
        ("`a -- b` --\n  An edge -- in a graph.", ["a -- b", "An edge -- in a graph."]),
        ("Only --coloring", ["Only --coloring", ""]),
        ("Yes -- One.\n\n  Two.", ["Yes", "One.Two."]),
    ] {
        let lesson = Lesson::parse(&format!("```program\nreturn 1\n```\n- [x] {item}\n")).unwrap();
        let answer = &lesson.pages[0].answers[0];
        assert_eq!(
            [&answer.label, &answer.reason].map(|nodes| lesson::to_plain_text(nodes)),
            expected
        );
    }
}

#[test]
fn version_1_keeps_weights_on_teaching_machine() {
    let uses_weights = |settings: Settings| {
        settings.resolve_switches(MachineKind::Teaching).has(Switch::UseWeights)
    };
    for (lines, expected) in [
        ("", true),
        ("version: 1\nalgorithm: linear-scan", true),
        ("without: use-weights", false),
        ("algorithm: factor", false),
        ("version: 2", false),
        ("version: 2\nwith: use-weights", true),
        ("version: 2\nwith: use-weights\nrival-algorithm: linear-scan", true),
    ] {
        let config = WorkbenchConfig::parse(lines).unwrap();
        assert_eq!(uses_weights(config.settings), expected, "{lines}");
        assert_eq!(WorkbenchConfig::parse(&config.to_string()), Ok(config), "{lines}");
        let lesson = Lesson::parse(&format!("```regscope\nexample: tour.ssa\n{lines}\n```\n"));
        assert_eq!(uses_weights(lesson.unwrap().pages[0].config.settings), expected, "{lines}");
    }
    let comparison =
        WorkbenchConfig::parse("algorithm: irc\nrival-algorithm: linear-scan").unwrap();
    assert!(uses_weights(comparison.baseline.unwrap()));
}

#[test]
fn setup_round_trips() {
    let lines = "name: x: y\nsyntax: tac\nalgorithm: factor\nwith: hints\ntarget: x86-64\nshrink-to: 5\n\
                 rival-algorithm: irc\nrival-registers: 7\nrival-coloring: pessimistic\nview: flow\nstep: evict %b 2\nselect: %b";
    let config = WorkbenchConfig::parse(lines).unwrap();
    assert_eq!((config.settings.limit, config.baseline.unwrap().registers), (Some(5), 7));
    assert_eq!(WorkbenchConfig::parse(&config.to_string()), Ok(config));
    assert!(WorkbenchConfig::parse("registers: 99").unwrap_err().contains("from 1 to 32"));
}

#[test]
fn step_selector_round_trips() {
    let replay = replay_example("tour.ssa");
    for step in 0..replay.step_count() {
        assert_eq!(
            replay.find_step(&replay.build_step_selector(step).to_string().parse().unwrap()),
            Some(step)
        );
    }
}

/// Returns each answer's label and whether it is correct.
fn collect_answers(replay: &Replay, selector: &str) -> Vec<(String, bool)> {
    let question =
        quiz::build_question(replay, replay.find_step(&selector.parse().unwrap()).unwrap())
            .unwrap();
    question
        .answers
        .iter()
        .map(|answer| (answer.label.spell(replay.compiled()), answer.error_feedback.is_none()))
        .collect()
}

#[test]
fn quiz_accepts_all_valid_answers() {
    let tour = replay_example("tour.ssa");
    let collect_correct_labels = |selector| {
        collect_answers(&tour, selector)
            .into_iter()
            .filter(|answer| answer.1)
            .map(|answer| answer.0)
            .collect::<Vec<_>>()
    };
    assert_eq!(collect_correct_labels("assign %n"), ["r1", "r2"]);
    assert_eq!(collect_correct_labels("evict %b"), ["%b in r0"]);
    assert_eq!(collect_correct_labels("pause"), ["inactive"]);
    assert_eq!(collect_correct_labels("share"), ["sc0"]);
    assert_eq!(collect_correct_labels("map"), ["10"]);
}

#[test]
fn every_question_has_correct_answer_and_error_feedback() {
    let mut question_count = 0;
    for (example, algorithm) in
        EXAMPLES.iter().flat_map(|example| Algorithm::ALL.map(|algorithm| (example, algorithm)))
    {
        let registers = example.settings().registers.max(4);
        let replay = build_replay(
            example.text,
            Settings::new(algorithm, registers).with_target(example.settings().target),
        );
        for question in
            (1..replay.step_count()).filter_map(|step| quiz::build_question(&replay, step))
        {
            assert!(
                question.answers.iter().any(|answer| answer.error_feedback.is_none()),
                "{question:?}"
            );
            let feedback_texts = question.answers.iter().flat_map(|answer| &answer.error_feedback);
            assert!(
                feedback_texts
                    .map(|feedback| feedback.spell(replay.compiled()))
                    .all(|feedback| feedback.len() > 10)
            );
            question_count += 1;
        }
    }
    assert!(question_count > 500);
}

fn find_node(coloring: &ManualColoring, name: &str) -> usize {
    coloring.nodes.iter().position(|node| node.name == name).unwrap()
}

#[test]
fn manual_coloring_colors_square_and_rejects_invalid_actions() {
    let mut coloring = ManualColoring::from_replay(&replay_example("square.graph")).unwrap();
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| find_node(&coloring, name));
    let [first, second] = coloring.nodes[a].allowed_registers.iter().collect::<Vec<_>>()[..] else {
        panic!()
    };
    assert!(coloring.apply_action(ColoringAction::Push(a)).unwrap().contains("potential spill"));
    assert!(
        coloring.apply_action(ColoringAction::Push(c)).unwrap_err().contains("c has 2 neighbors")
    );
    assert!(
        coloring
            .apply_action(ColoringAction::Color(first))
            .unwrap_err()
            .contains("only when every node")
    );
    for action in [
        ColoringAction::Push(b),
        ColoringAction::Push(c),
        ColoringAction::Push(d),
        ColoringAction::Color(first),
    ] {
        coloring.apply_action(action).unwrap();
    }
    assert_eq!(
        coloring.apply_action(ColoringAction::Color(first)).unwrap_err(),
        "d has that register, and interferes with c."
    );
    assert!(coloring.apply_action(ColoringAction::Spill).unwrap_err().contains("still free"));
    for register in [second, first, second] {
        coloring.apply_action(ColoringAction::Color(register)).unwrap();
    }
    assert!(coloring.is_finished() && coloring.nodes[a].state == NodeState::Colored(second));
}

/// As in the first round of Appel's example.
#[test]
fn manual_coalescing_applies_briggs_and_george_tests() {
    let mut coloring =
        ManualColoring::from_replay(&replay_example("appel-precolored.tac")).unwrap();
    let [a, c, e, r3] = ["a", "c", "e", "r3"].map(|name| find_node(&coloring, name));
    assert!(
        coloring
            .apply_action(ColoringAction::Coalesce(a.min(e), a.max(e)))
            .unwrap_err()
            .starts_with("Briggs")
    );
    assert!(
        coloring.apply_action(ColoringAction::Coalesce(c, r3)).unwrap_err().starts_with("George")
    );
    coloring.apply_action(ColoringAction::Push(c)).unwrap();
    coloring.apply_action(ColoringAction::Coalesce(a.min(e), a.max(e))).unwrap();
}

#[test]
fn manual_coalescing_follows_coalescing_option() {
    let text = EXAMPLES.iter().find(|example| example.file == "appel-precolored.tac").unwrap().text;
    for (choice, expected) in
        [("aggressive", "are one node"), ("conservative", "Briggs's test fails"), ("off", "is off")]
    {
        let mut settings = Settings::new(Algorithm::ChaitinBriggs, 3);
        settings.coloring_options =
            settings.coloring_options.with(ColoringOption::Coalescing, choice).unwrap();
        let mut coloring = ManualColoring::from_replay(&build_replay(text, settings)).unwrap();
        let [a, e] = ["a", "e"].map(|name| find_node(&coloring, name));
        let (Ok(feedback) | Err(feedback)) =
            coloring.apply_action(ColoringAction::Coalesce(a.min(e), a.max(e)));
        assert!(feedback.contains(expected), "{choice}: {feedback}");
    }
}

#[test]
fn generated_problems_are_small_deterministic_and_exhibit_feature() {
    for feature in ProblemFeature::ALL {
        let texts: std::collections::BTreeSet<_> =
            (0..20).map(|seed| problems::generate_problem(feature, seed).0).collect();
        assert!(texts.len() > 15 && texts.contains(&problems::generate_problem(feature, 7).0));
        for text in texts {
            assert!(text.lines().count() <= 18, "{text}");
            assert!(feature.occurs_in(&build_replay(&text, feature.settings())));
        }
        let html = worksheet::render_worksheet(feature, 7, 1);
        let (problem, answer_key) = html.split_once("Answers to problem 7").unwrap();
        assert!(problem.contains("<svg") && problem.contains("☐"));
        assert!(
            feature == ProblemFeature::FailedCoalesce
                || problem.contains("Give <code>r0</code> to")
        );
        assert_eq!(problem.matches("<li>").count(), answer_key.matches("<li>").count());
    }
}

#[test]
fn glossary_matches_whole_words() {
    let segments: Vec<_> = glossary::annotate_terms("Inactive é holes, a whole graph")
        .map(|segment| (segment.0, segment.1.is_some()))
        .collect();
    assert_eq!(
        segments,
        [("Inactive", true), (" é ", false), ("holes", true), (", a whole graph", false)]
    );
}
