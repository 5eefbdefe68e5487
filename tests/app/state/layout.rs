//! The stored zoom and pane edges.

use std::rc::Rc;

use regscope::app::pane_layout::Zoom;
use regscope::app::state::Storage;
use regscope::app::state::history::LaunchOptions;
use regscope::app::state::layout::{LayoutAction, LayoutPreferences};
use regscope::scene::CanvasZoom;

use super::page::Page;

#[test]
fn zoom_and_pane_edges_survive_reload_and_stay_out_of_links() {
    let mut page = Page::open();
    page.send(LayoutAction::ZoomText(Zoom::Fixed(1.5)));
    page.send(LayoutAction::ZoomView("flow main".to_owned(), CanvasZoom::Fit));
    page.send(LayoutAction::MoveTextSplitter(Some(0.25)));
    page.send(LayoutAction::MovePanelSplitter(Some(0.5)));
    page.reload();
    let layout = &page.state.ui.layout;
    assert_eq!(layout.text_zoom, Zoom::Fixed(1.5));
    assert_eq!([layout.text_edge, layout.panel_edge], [Some(0.25), Some(0.5)]);
    assert_eq!(layout.get_view_zoom("flow main"), CanvasZoom::Fit);
    assert_eq!(layout.get_view_zoom("flow other"), CanvasZoom::default());
    assert_eq!(page.share_to_new_profile().state.ui.layout, LayoutPreferences::default());
}

#[test]
fn embedded_page_stores_no_layout() {
    let options = LaunchOptions { is_embedded: true, ..LaunchOptions::default() };
    let mut page = Page::launch(Rc::default(), options);
    page.send(LayoutAction::ZoomText(Zoom::Fit));
    assert_eq!(page.host.list_keys(), Vec::<String>::new());
}
