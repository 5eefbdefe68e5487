//! The picture and the explanation of a GC map agree with its bytes.

use regscope::app::state::Action;
use regscope::replay::{GcMapBit, Selection};
use regscope::scene::figure::Figure;
use regscope::scene::{Color, columns};

use super::page::Page;

#[test]
fn chart_draws_only_bits_that_are_encoded() {
    let mut page = Page::open();
    page.open_example("derived.ssa");
    let model = page.get_model();
    let step = model.replay.at(model.last_step());
    let figure = Figure::without_caption(&columns::VIEW, &model.views, &step, &|_| String::new());
    let scene = figure.unwrap().scene;
    let digits = scene.texts().filter(|text| {
        ["0", "1"].contains(&&*text.text) && matches!(text.color, Color::Gc | Color::Background)
    });
    let layout = model.replay.inspect_gc_maps().unwrap().decoder.layout;
    assert!(layout.root_slot_count < layout.derived_slot_count);
    assert_eq!(digits.count(), layout.site_count * layout.root_slot_count);
}

#[test]
fn explanation_shows_flipped_bits() {
    let mut page = Page::with_text(
        "function p $f(p %a) {\n@start\n%b =p new 16\nstorep %a, %b\nsafepoint\nret %b\n}\n",
    );
    let get_entries = |page: &Page| {
        let model = page.get_model();
        let step = model.replay.find_step(&"map 2".parse().unwrap()).unwrap();
        let rows = model.replay.at(step).explain().table.unwrap().rows;
        let cells = rows.iter().flat_map(|row| [&row.cells[0], &row.cells[2]]);
        Vec::from_iter(cells.map(|cell| model.format_plain(cell.clone())))
    };
    assert_eq!(get_entries(&page), ["%b", "bit set"]);
    for word in 0..page.get_model().replay.inspect_gc_maps().unwrap().decoder.layout.root_slot_count
    {
        page.send_and_wait(Action::Select(Selection::Bit(GcMapBit { row: 1, word })));
    }
    assert_eq!(get_entries(&page), ["%b", "bit clear", "none", "bit set"]);
}
