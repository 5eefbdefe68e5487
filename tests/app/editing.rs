//! Incremental edits to a module that is parsed in excerpts give the same result as a full parse.

use proptest::prelude::*;
use regscope::app::service::{AnalysisConfig, AnalysisResult, Request, Response, Service, Splice};

use crate::common::parse_module;

const MODULE: &str = r#"; é 😀
%pair = type { i32, double }
declare void @sink(i32)

; The first 😀
define double @first(%pair %p) {
  %d = extractvalue %pair %p, 1
  ret double %d
}

define i32 @"sec ond"(i32 %a) {
entry:
  call void @sink(i32 %a)
  br label %out
out:
  ret i32 %a
}
@global = global i32 0
define i32 @third(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
"#;
const INSERTS: [&str; 9] = [
    "",
    "\n",
    " ",
    "x",
    "😀",
    "}\n",
    "\n  %n = add i32 1, 2\n",
    "\n%t = type { i8 }\n",
    "\ndefine void @new() {\n  ret void\n}\n",
];

fn request_analysis(service: &mut Service, request: Request) -> AnalysisResult {
    match service.handle_request(request) {
        Response::Analyzed(analysis) => *analysis,
        other => panic!("{other:?}"),
    }
}

fn analyze_from_scratch(text: &str, options: AnalysisConfig) -> AnalysisResult {
    request_analysis(
        &mut Service::default(),
        Request::Analyze { text: Some(text.to_owned()), config: options },
    )
}

fn utf16_len(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

#[test]
fn excerpt_matches_full_parse_lines_and_types() {
    for function in parse_module(MODULE).functions {
        let analysis = analyze_from_scratch(
            MODULE,
            AnalysisConfig { line: function.last_line, ..AnalysisConfig::default() },
        );
        let excerpt = analysis.recording.unwrap().compiled.function;
        let summarize = |function: &regscope::ir::Function| {
            let lines: Vec<_> =
                function.insts().map(|inst| function.inst(inst).span.line).collect();
            (
                function.name.clone(),
                lines,
                function.values().map(|value| function.value_type(value)).collect::<Vec<_>>(),
            )
        };
        assert_eq!(summarize(&excerpt), summarize(&function));
    }
}

#[test]
fn excerpt_error_has_module_relative_position() {
    let text = MODULE.replace("add i32 %a, 1", "add i32 %oops, 1");
    let analysis =
        analyze_from_scratch(&text, AnalysisConfig { line: 20, ..AnalysisConfig::default() });
    let from = utf16_len(&text[..text.find("%oops").unwrap()]);
    let positions: Vec<_> = analysis
        .diagnostics
        .iter()
        .map(|diagnostic| (diagnostic.line, diagnostic.column, diagnostic.from, diagnostic.to))
        .collect();
    assert_eq!(positions, [(20, 16, from, from + 5)]);
    assert_eq!(analysis.functions.unwrap().len(), 3);
}

#[test]
fn summary_request_parses_other_functions() {
    let mut service = Service::default();
    request_analysis(
        &mut service,
        Request::Analyze { text: Some(MODULE.to_owned()), config: AnalysisConfig::default() },
    );
    let names = ["@\"sec ond\"", "@third", "@none"].map(str::to_owned).to_vec();
    assert_eq!(
        service.handle_request(Request::CountSpills(names)),
        Response::SpillCounts(vec![Some(2), Some(0), None])
    );
}

proptest! {
    #[test]
    fn incremental_edits_match_full_analysis(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, 0..INSERTS.len(), 1..25u32), 1..5),
    ) {
        let (mut service, mut text) = (Service::default(), MODULE.to_owned());
        request_analysis(&mut service, Request::Analyze { text: Some(text.clone()), config: AnalysisConfig::default() });
        for (position, removed_len, insert, line) in edits {
            let start = text.floor_char_boundary(position.index(text.len()));
            let end = text.floor_char_boundary(start + removed_len);
            let insert = INSERTS[insert].to_owned();
            let splice = Splice { from: utf16_len(&text[..start]), to: utf16_len(&text[..end]), insert };
            text.replace_range(start..end, &splice.insert);
            let options = AnalysisConfig { line, ..AnalysisConfig::default() };
            let incremental_result = request_analysis(&mut service, Request::Edit { splice, config: options.clone() });
            prop_assert_eq!(incremental_result, analyze_from_scratch(&text, options));
        }
    }
}
