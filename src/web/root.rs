//! The root component, which connects the state to the browser.

use yew::prelude::*;

use super::browser::{Browser, Dispatch, platform};
use super::components::EditorElements;
use super::page;
use crate::app::state::{Action, Event, Message, State};

pub struct Root {
    state: State,
    dispatch: Dispatch,
    editor_elements: EditorElements,
    /// `None` until the first render has created the editor's elements.
    browser: Option<Browser>,
}

impl Component for Root {
    type Message = Message;
    type Properties = ();

    fn create(context: &Context<Self>) -> Self {
        Self {
            state: State::default(),
            dispatch: Dispatch::new(context.link().callback(|message| message)),
            editor_elements: EditorElements::default(),
            browser: None,
        }
    }

    fn update(&mut self, _: &Context<Self>, message: Message) -> bool {
        // The pointer reports every movement, even within one entity.
        if let Message::Action(Action::Hover(selection)) = message
            && selection == self.state.hovered
        {
            return false;
        }
        let browser = self.browser.as_mut().expect("messages must follow the first render");
        for effect in self.state.update(message, browser) {
            browser.run_effect(effect);
        }
        browser.set_unload_warning(self.state.has_unsaved_work());
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        let editor = self.browser.as_ref().map(Browser::editor);
        page::render_page(&self.state, &self.dispatch, &self.editor_elements, editor)
    }

    fn rendered(&mut self, _: &Context<Self>, is_first_render: bool) {
        if is_first_render {
            let EditorElements { parent, header } = &self.editor_elements;
            let [parent, header] = [parent, header]
                .map(|node| node.cast().expect("the editor's elements must always be rendered"));
            self.browser = Some(Browser::mount(&parent, &header, &self.dispatch));
            self.dispatch.send(Event::Start(platform::read_launch_options()));
        }
    }
}
