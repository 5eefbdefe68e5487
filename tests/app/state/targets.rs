//! The machine on which an LLVM file opens.

use std::rc::Rc;

use regscope::app::state::Action;
use regscope::app::state::history::LaunchOptions;
use regscope::app::state::source::EditorEvent;
use regscope::target::Target;

use super::page::Page;

fn format_module(triple: &str) -> String {
    format!("target triple = \"{triple}\"\ndefine i32 @f(i32 %a) {{\n  ret i32 %a\n}}\n")
}

fn get_target(page: &Page) -> Target {
    page.get_model().replay.recording.settings.target
}

#[test]
fn opened_or_pasted_module_selects_machine_of_its_triple() {
    for (triple, expected) in [
        ("x86_64-unknown-linux-gnu", Target::X86_64),
        ("arm64-apple-macosx15.0.0", Target::Aarch64),
        ("riscv64gc-unknown-linux-gnu", Target::Riscv64),
        ("wasm32-unknown-unknown", Target::default()),
    ] {
        let text = format_module(triple);
        assert_eq!(get_target(&Page::with_text(&text)), expected, "{triple}");
        let mut page = Page::open();
        page.type_text(&text);
        page.send_and_wait(EditorEvent::Pasted(text));
        assert_eq!(get_target(&page), expected, "{triple}");
    }
}

#[test]
fn selected_machine_persists_across_edit_reload_and_link() {
    let text = format_module("x86_64-unknown-linux-gnu");
    let mut page = Page::with_text(&text);
    let settings = page.state.session.settings.with_target(Target::Aarch64);
    page.send_and_wait(Action::Configure(settings));
    page.edit(&text.replace("%a", "%b"));
    assert_eq!(get_target(&page), Target::Aarch64);
    page.reload();
    assert_eq!(get_target(&page), Target::Aarch64);
    assert_eq!(get_target(&page.share_to_new_profile()), Target::Aarch64);
}

#[test]
fn target_option_overrides_triple_of_watched_file_only() {
    let target = Some(Target::Riscv64);
    let options = LaunchOptions { is_watching: true, target, ..LaunchOptions::default() };
    let mut page = Page::launch(Rc::default(), options);
    let text = format_module("x86_64-unknown-linux-gnu");
    for text in [text.clone(), text.replace("%a", "%b")] {
        page.open_file("watched.ll", &text);
        assert_eq!(get_target(&page), Target::Riscv64);
    }
    page.open_file("other.ll", &text);
    assert_eq!(get_target(&page), Target::X86_64);
}
