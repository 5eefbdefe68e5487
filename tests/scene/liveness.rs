//! The liveness table.

use regscope::pipeline::{Algorithm, Settings};
use regscope::scene::{DrawRequest, LayoutOverrides, Rect, ViewCache, liveness};
use regscope::trace::Phase;

use crate::common::{
    assert_finite_coordinates, build_replay, build_request, draw_view, for_each_replay,
};

#[test]
fn liveness_table_shows_sets_per_round() {
    // Appel's Graph 10.1.
    let text = "a = 0\nL: b = a + 1\nc = c + b\na = b * 2\nif a < 9 goto L\nreturn c";
    let replay = build_replay(text, Settings::new(Algorithm::LinearScan, 3));
    let fixpoint_step = replay.phase_steps(Phase::Liveness).end - 1;
    let scene =
        draw_view(&liveness::VIEW, &replay.at(fixpoint_step), &build_request(2000.0, 900.0));
    let y = scene.texts().find(|label| label.text == "a = b * 2").unwrap().position.1;
    let mut row = Vec::from_iter(scene.texts().filter(|label| label.position.1 == y));
    row.sort_by(|a, b| a.position.0.total_cmp(&b.position.0));
    let row = Vec::from_iter(row.iter().map(|label| label.text.as_str())).join(" ");
    assert_eq!(row, "a = b * 2 b a c b a c c b a c");

    for_each_replay(12, |replay| {
        if !(liveness::VIEW.is_available)(replay) {
            return;
        }
        let cache = ViewCache::default();
        let table = cache.get_model(&liveness::VIEW, replay).unwrap();
        for state in replay.phase_steps(Phase::Liveness).map(|step| replay.at(step)) {
            let bounds =
                table.find_current_rect(&state, &LayoutOverrides::EMPTY).unwrap_or_default();
            let request = DrawRequest::new(Rect { width: 600.0, height: 300.0, ..bounds });
            assert_finite_coordinates(&table.draw(&state, &request));
        }
    });
}
