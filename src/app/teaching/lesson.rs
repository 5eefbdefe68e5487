//! Lessons: Markdown files that drive the workbench. `docs/teaching.md` describes the format.
//!
//! The prose is parsed into a restricted tree that cannot contain raw HTML or load resources.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::app::examples::Example;
use crate::app::workbench_config::{WorkbenchConfig, declares_version_2};
use crate::support::{Diagnostic, Span};

const REASON_SEPARATOR: &str = " -- ";
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lesson {
    pub title: String,
    pub pages: Vec<Page>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    pub title: String,
    /// The program that the page opens. It may be inherited from an earlier page.
    pub program: Program,
    pub config: WorkbenchConfig,
    pub content: Vec<MarkdownNode>,
    /// The answers to all questions of the page. [`MarkdownNode::Answer`] marks the position of each.
    pub answers: Vec<Answer>,
    /// The `check` blocks, which only tests read.
    pub checks: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Program {
    #[default]
    None,
    Example(&'static Example),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MarkdownNode {
    Text(String),
    Code(String),
    /// The URL's scheme is always `http` or `https`.
    Link(String, Vec<MarkdownNode>),
    Element(ElementKind, Vec<MarkdownNode>),
    /// An index into [`Page::answers`]. It is a child of an [`ElementKind::Question`].
    Answer(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementKind {
    Paragraph,
    CodeBlock,
    Emphasis,
    Strong,
    UnorderedList,
    OrderedList,
    ListItem,
    /// A task list.
    Question,
    /// Any other element. Only its content is rendered.
    Plain,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub is_correct: bool,
    pub label: Vec<MarkdownNode>,
    /// What follows ` -- ` in the item. It is shown once the answer is chosen.
    pub reason: Vec<MarkdownNode>,
}

struct LessonParser<'a> {
    text: &'a str,
    lesson: Lesson,
    /// Whether any `regscope` block selects version 2, which then applies to the whole lesson.
    is_version_2: bool,
    /// The stack of open elements: tag, content, and the checkbox state of a task list item.
    open_elements: Vec<(Tag<'a>, Vec<MarkdownNode>, Option<bool>)>,
}

impl Lesson {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let text = text.trim_start_matches('\u{feff}');
        let mut parser = LessonParser {
            text,
            lesson: Lesson::default(),
            is_version_2: false,
            open_elements: Vec::new(),
        };
        if text.len() > MAX_BYTES {
            return Err(parser.build_error(0, "a lesson has at most 1 MiB", "split it in two"));
        }
        for (event, bytes) in Parser::new_ext(text, Options::ENABLE_TASKLISTS).into_offset_iter() {
            parser.handle_event(event, bytes.start)?;
        }
        if !parser.is_version_2 {
            parser.lesson.pages.iter_mut().for_each(|page| page.config.upgrade_from_version_1());
        }
        match parser.lesson.pages.first() {
            Some(page) if page.program != Program::None => Ok(parser.lesson),
            _ => Err(parser.build_error(
                0,
                "the lesson's first page opens no program",
                "give it a `program` block, or a `regscope` block with `example: tour.ssa`",
            )),
        }
    }
}

impl<'a> LessonParser<'a> {
    fn build_error(&self, offset: usize, message: &str, help: &str) -> Diagnostic {
        let line = 1 + self.text[..offset].matches('\n').count() as u32;
        Diagnostic::new(Span { start: offset as u32, end: offset as u32, line }, message, help)
    }

    fn current_page(&mut self) -> &mut Page {
        if self.lesson.pages.is_empty() {
            self.lesson.pages.push(Page::default());
        }
        self.lesson.pages.last_mut().expect("`pages` is not empty")
    }

    fn push_node(&mut self, node: MarkdownNode) {
        let Some((_, content, _)) = self.open_elements.last_mut() else {
            return self.current_page().content.push(node);
        };
        // Adjacent text is joined, so that an answer's separator is within one node.
        match (content.last_mut(), node) {
            (Some(MarkdownNode::Text(previous)), MarkdownNode::Text(text)) => *previous += &text,
            (_, node) => content.push(node),
        }
    }

    fn handle_event(&mut self, event: Event<'a>, offset: usize) -> Result<(), Diagnostic> {
        match event {
            Event::Start(_)
                if self.open_elements.len() >= crate::support::limits::MAX_NESTING_DEPTH =>
            {
                return Err(self.build_error(
                    offset,
                    "Markdown elements are nested too deeply",
                    "flatten it",
                ));
            }
            Event::Start(tag) => self.open_elements.push((tag, Vec::new(), None)),
            Event::End(end) => return self.close_element(end, offset),
            Event::Code(code) => self.push_node(MarkdownNode::Code(code.into_string())),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.push_node(MarkdownNode::Text(text.into_string()))
            }
            Event::TaskListMarker(_)
                if self.open_elements.iter().any(|(_, _, checkbox)| checkbox.is_some()) =>
            {
                let help = "align it with the other answers";
                return Err(self.build_error(
                    offset,
                    "an answer is nested in another answer",
                    help,
                ));
            }
            Event::TaskListMarker(is_checked) => {
                let mut items =
                    self.open_elements.iter_mut().rev().filter(|element| element.0 == Tag::Item);
                items.next().into_iter().for_each(|item| item.2 = Some(is_checked));
            }
            _ => self.push_node(MarkdownNode::Text(" ".to_owned())),
        }
        Ok(())
    }

    fn close_element(&mut self, end: TagEnd, offset: usize) -> Result<(), Diagnostic> {
        let Some((tag, content, checkbox)) = self.open_elements.pop() else { return Ok(()) };
        let kind = match (tag, checkbox) {
            (_, Some(is_correct)) => {
                let answers = &mut self.current_page().answers;
                let node = MarkdownNode::Answer(answers.len());
                answers.push(Answer::from_list_item(is_correct, content));
                self.push_node(node);
                return Ok(());
            }
            (Tag::Heading { level: HeadingLevel::H1, .. }, _) => {
                self.lesson.title = to_plain_text(&content);
                return Ok(());
            }
            (Tag::Heading { level: HeadingLevel::H2, .. }, _) => {
                self.start_page(to_plain_text(&content));
                return Ok(());
            }
            (Tag::CodeBlock(CodeBlockKind::Fenced(info)), _)
                if ["regscope", "program", "check"].contains(&&*info) =>
            {
                return self.apply_block(&info, to_plain_text(&content), offset);
            }
            (Tag::Link { dest_url, .. }, _)
                if dest_url.starts_with("https://") || dest_url.starts_with("http://") =>
            {
                self.push_node(MarkdownNode::Link(dest_url.into_string(), content));
                return Ok(());
            }
            _ => match end {
                TagEnd::Paragraph | TagEnd::HtmlBlock | TagEnd::Heading(_) => {
                    ElementKind::Paragraph
                }
                TagEnd::CodeBlock => ElementKind::CodeBlock,
                TagEnd::Emphasis => ElementKind::Emphasis,
                TagEnd::Strong => ElementKind::Strong,
                TagEnd::List(_)
                    if content.iter().any(|node| matches!(node, MarkdownNode::Answer(_))) =>
                {
                    ElementKind::Question
                }
                TagEnd::List(true) => ElementKind::OrderedList,
                TagEnd::List(false) => ElementKind::UnorderedList,
                TagEnd::Item => ElementKind::ListItem,
                _ => ElementKind::Plain,
            },
        };
        if !content.is_empty() {
            self.push_node(MarkdownNode::Element(kind, content));
        }
        Ok(())
    }

    /// What comes before the first heading belongs to the first page.
    fn start_page(&mut self, title: String) {
        let page = self.current_page();
        if page.title.is_empty() {
            page.title = title;
        } else {
            let (program, config) =
                (page.program.clone(), WorkbenchConfig { selection: None, ..page.config.clone() });
            self.lesson.pages.push(Page { title, program, config, ..Page::default() });
        }
    }

    fn apply_block(&mut self, kind: &str, block: String, offset: usize) -> Result<(), Diagnostic> {
        match kind {
            "check" => self.current_page().checks.push(block),
            "program" => self.current_page().program = Program::Text(block),
            _ => {
                self.is_version_2 |= declares_version_2(&block);
                for (index, line) in block.lines().enumerate() {
                    self.current_page().apply_line(line).map_err(|cause| {
                        let mut error =
                            self.build_error(offset, &cause, "docs/teaching.md lists the keys");
                        error.span.line += index as u32 + 1;
                        error
                    })?;
                }
            }
        }
        Ok(())
    }
}

impl Page {
    /// Applies one line of a `regscope` block.
    pub fn apply_line(&mut self, line: &str) -> Result<(), String> {
        match line.split_once(':').map(|(key, value)| (key.trim(), value.trim())) {
            Some(("example", file)) => {
                let example =
                    Example::find_by_file(file).ok_or(format!("unknown example `{file}`"))?;
                self.config =
                    WorkbenchConfig { settings: example.settings(), ..WorkbenchConfig::default() };
                self.program = Program::Example(example);
            }
            _ => self.config.apply_line(line)?,
        }
        Ok(())
    }
}

impl Answer {
    fn from_list_item(is_correct: bool, mut content: Vec<MarkdownNode>) -> Self {
        // In a list with blank lines, an item starts with a paragraph.
        if let Some(MarkdownNode::Element(ElementKind::Paragraph, children)) = content.first_mut() {
            let children = std::mem::take(children);
            content.splice(..1, children);
        }
        let mut label = Vec::new();
        let mut nodes = content.into_iter();
        let mut reason = Vec::new();
        for node in nodes.by_ref() {
            if let MarkdownNode::Text(text) = &node
                && let Some((label_text, reason_text)) = text.split_once(REASON_SEPARATOR)
            {
                label.push(MarkdownNode::Text(label_text.to_owned()));
                reason.push(MarkdownNode::Text(reason_text.to_owned()));
                break;
            }
            label.push(node);
        }
        reason.extend(nodes);
        Self { is_correct, label, reason }
    }
}

pub fn to_plain_text(content: &[MarkdownNode]) -> String {
    let to_text = |node: &MarkdownNode| match node {
        MarkdownNode::Text(text) | MarkdownNode::Code(text) => text.clone(),
        MarkdownNode::Answer(_) => String::new(),
        MarkdownNode::Link(_, content) | MarkdownNode::Element(_, content) => {
            to_plain_text(content)
        }
    };
    content.iter().map(to_text).collect()
}

macro_rules! lessons {
    ($($file:literal),* $(,)?) => { &[$(include_str!(concat!("../../../www/lessons/", $file, ".md"))),*] };
}

/// The course that comes with the page, in order. The first line of each is its title.
pub static COURSE: &[&str] = lessons![
    "liveness",
    "intervals",
    "classic-scan",
    "active-and-inactive",
    "splitting",
    "calls",
    "phis",
    "coloring",
    "coalescing",
    "machines",
    "slots",
    "gc-maps",
];
