//! The page's panels. Each is a component whose properties are the data that it shows, and a
//! [`Dispatch`](super::browser::Dispatch) for its actions.

// Building blocks.
mod canvas;
mod canvas_gesture;
mod canvas_transition;
mod element_size;
mod splitter;
mod step_context;
mod virtual_list;
mod widgets;

// The bars around the main area.
mod algorithm_menu;
mod documents_menu;
mod footer;
mod machine_controls;
mod tabs;
mod toolbar;
mod verdict;

// The main pane.
mod canvas_view;
mod function_picker;
mod inserted_rows;
mod legend;
mod list_popover;
mod listing;
mod main_pane;
mod notation_menu;
mod view_pane;

// The side panel and its cards.
mod answer;
mod comparison;
mod diagnostics;
mod dump;
mod exercise;
mod expandable_list;
mod find;
mod frame;
mod gc_map_bytes;
mod lesson;
mod overrides;
mod pins;
mod pseudocode;
mod run;
mod sets;
mod side_panel;
mod step;
mod why;

pub use algorithm_menu::AlgorithmMenu;
pub use documents_menu::DocumentsMenu;
pub use dump::{DumpPickers, DumpVerdict};
pub use footer::Footer;
pub use function_picker::FunctionPicker;
pub use lesson::LearnMenu;
pub use machine_controls::MachineControls;
pub use main_pane::{EditorElements, MainPane};
pub use notation_menu::NotationMenu;
pub use side_panel::SidePanel;
pub use splitter::ResizableMain;
pub use step_context::StepContext;
pub use tabs::Tabs;
pub use toolbar::{Toolbar, render_share_button};
pub use verdict::Verdict;
pub use widgets::render_file_button;
