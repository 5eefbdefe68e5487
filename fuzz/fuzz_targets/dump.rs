//! Any text is rejected with an error that points into it, or its phases are stepped and drawn.

#![no_main]

use regscope::replay::Replay;
use regscope::scene::columns::Chart;
use regscope::scene::{DrawRequest, Rect, SourceLayout, ViewModel};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let file = match regscope::import::dump::read(text) {
        Ok(file) => file,
        Err(error) => return assert!(text.get(error.span.bytes()).is_some()),
    };
    for (compilation_index, compilation) in file.compilations.iter().enumerate() {
        for phase_index in 0..compilation.phases.len() {
            let Ok(phase) = file.record_phase(compilation_index, phase_index) else { continue };
            let replay = Replay::new(phase.recording);
            let chart = Chart::new(&replay);
            for (top_row, step) in [(0.0, 0), (4.0, replay.step_count() / 2)] {
                let state = replay.at(step);
                let request = DrawRequest {
                    source: SourceLayout {
                        text_width: 300.0,
                        top_row,
                        row_height: 22.0,
                        ..Default::default()
                    },
                    ..DrawRequest::new(Rect::new(0.0, 0.0, 900.0, 200.0))
                };
                chart.draw(&state, &request);
                state.explain();
                state.build_worklist_views();
            }
        }
    }
});
