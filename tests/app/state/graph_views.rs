//! The state behind the flow graph and the interference graph.

use regscope::app::state::Action;
use regscope::app::state::comparison::ComparisonAction;
use regscope::app::state::ui::UiAction;
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::Selection;
use regscope::scene::{LayoutOverrides, Rect, RelativePosition, columns, flow, interference};

use super::page::Page;

fn choose_algorithm(page: &mut Page, algorithm: Algorithm) {
    page.send_and_wait(Action::Configure(Settings::new(algorithm, 3)));
}

#[test]
fn choosing_a_coloring_allocator_shows_its_graph() {
    let mut page = Page::open();
    choose_algorithm(&mut page, Algorithm::Irc);
    assert_eq!(page.state.get_effective_view(), &interference::VIEW);
    page.send_and_wait(Action::ShowView(&flow::VIEW));
    choose_algorithm(&mut page, Algorithm::Chordal);
    assert_eq!(page.state.get_effective_view(), &flow::VIEW);

    let mut page = Page::open();
    page.send_and_wait(ComparisonAction::Toggle);
    choose_algorithm(&mut page, Algorithm::Irc);
    assert_eq!(page.state.get_effective_view(), &columns::VIEW);
}

#[test]
fn link_keeps_dragged_nodes_and_collapsed_loops() {
    let mut page = Page::with_text("i = 0\nloop: i = i + 1\nif i < 9 goto loop\nreturn i");
    let header = page.get_model().replay.function().blocks().nth(1).unwrap();
    let position = RelativePosition::new((1.0, 3.0), Rect::new(0.0, 0.0, 4.0, 4.0));
    page.send_and_wait(Action::Select(Selection::Loop(header)));
    page.send_and_wait(UiAction::MoveNode("i".to_owned(), position));
    let expected = LayoutOverrides {
        collapsed_loops: ["loop".to_owned()].into(),
        node_positions: [("i".to_owned(), position)].into(),
    };
    assert_eq!(page.share_to_new_profile().state.ui.display.overrides, expected);

    page.open_example("square.graph");
    assert_eq!(page.state.ui.display.overrides, LayoutOverrides::EMPTY);
}
