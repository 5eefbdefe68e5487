//! Any answer to one program is rejected with an error whose span is valid, or is checked and drawn.

#![no_main]

use std::sync::LazyLock;

use regscope::import::answer::{AnswerError, Answers};
use regscope::ir::Module;
use regscope::pipeline::Settings;
use regscope::replay::Replay;
use regscope::scene::{DrawRequest, Rect, ViewCache, iterate_available_views};

static PROGRAM: LazyLock<Module> = LazyLock::new(|| {
    regscope::syntax::read(include_str!("../../tests/import/answer/samples/program.ssa")).unwrap()
});

fn explain_and_draw(replay: &Replay) {
    let compiled = replay.compiled();
    compiled.stats();
    compiled.printer().listing();
    let cache = ViewCache::default();
    let request = DrawRequest::new(Rect::new(0.0, 0.0, 900.0, 500.0));
    for step in (0..replay.step_count()).rev().step_by(3) {
        let state = replay.at(step);
        state.explain().body.spell(compiled);
        for view in iterate_available_views(replay) {
            cache.get_model(view, replay).unwrap().draw(&state, &request);
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let answers = Answers::parse(text).map_err(AnswerError::Answer);
    let function = &PROGRAM.functions[0];
    match answers.and_then(|answers| answers.check(function, true, &Settings::default())) {
        Err(AnswerError::Answer(error)) => assert!(text.get(error.span.bytes()).is_some()),
        Err(AnswerError::Program(_)) => {}
        Ok(recording) => explain_and_draw(&Replay::new(recording)),
    }
});
