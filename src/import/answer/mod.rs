//! Externally produced allocations (answers): parsing, checking and scoring them, and serializing
//! regscope's allocations in the same format. `docs/allocation-json.md` describes the formats.
//!
//! An answer gives the location of each value. Either it also lists every inserted move, or the
//! rewrite passes generate them. The same checker verifies both forms.

mod clobber_trace;
mod code;
mod complete;
mod conflicts;
mod list;
mod locations;
mod metadata;
mod names;
mod occupancy;
mod record;
mod rules;
mod scavenge;
mod score;
mod steps;
mod write;

pub use crate::pipeline::score::Score;
pub use score::{compute_rank, compute_scores};
pub use write::{build_document, build_report, serialize_function};

use rustc_hash::FxHashMap;

use crate::analysis::{self, Numbering};
use crate::ir::Function;
use crate::pipeline::Settings;
use crate::recording::Recording;
use crate::regalloc;
use crate::support::json::{self, Json, Object, ParseError};
use crate::support::{Diagnostic, Span};
use crate::syntax::QuotedText;
use crate::trace::Trace;
use locations::ValueLocations;
use names::NameResolver;

/// The newest version of the JSON. Every earlier one stays readable.
pub const VERSION: u32 = 1;

/// The answers in one text, for any number of functions.
pub struct Answers<'a> {
    text: &'a str,
    /// Keyed by function name, without its sigil. An unnamed answer has the key "".
    bodies: FxHashMap<String, AnswerBody<'a>>,
}

enum AnswerBody<'a> {
    List(Vec<list::Row<'a>>),
    Json(Object<'a>),
}

/// An error that prevents an answer from being checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AnswerError {
    /// The span refers to the answer's text.
    Answer(Diagnostic),
    /// The span refers to the program's text.
    Program(Diagnostic),
}

/// Detects a JSON answer by its leading `version` key, which no notation or dump starts with.
pub fn is_json(text: &str) -> bool {
    json::trim_input(text)
        .strip_prefix('{')
        .is_some_and(|remaining| remaining.trim_start().starts_with("\"version\""))
}

fn strip_sigil(name: &str) -> &str {
    name.strip_prefix(['$', '@', '%']).unwrap_or(name)
}

impl<'a> Answers<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Diagnostic> {
        let mut answers = Self { text, bodies: FxHashMap::default() };
        if json::trim_input(text).starts_with(['{', '[']) {
            for function in parse_functions(text)? {
                let function = function.parse_object()?;
                let name = function.get("name");
                let (word, token) =
                    (name.map(Json::parse_string).transpose()?, name.unwrap_or(function.json));
                answers.add(
                    &word.unwrap_or_default(),
                    &token.raw[..1],
                    AnswerBody::Json(function),
                )?;
            }
        } else {
            for (name, rows) in list::split_sections(text) {
                answers.add(name, name, AnswerBody::List(rows))?;
            }
        }
        Ok(answers)
    }

    fn add(&mut self, name: &str, token: &str, body: AnswerBody<'a>) -> Result<(), Diagnostic> {
        match self.bodies.insert(strip_sigil(name).to_owned(), body) {
            Some(_) => {
                Err(self.make_error(token, "duplicate answer for this function", "keep one"))
            }
            None => Ok(()),
        }
    }

    fn make_error(
        &self,
        token: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(Span::from_substring(self.text, token), message, help)
    }

    /// Checks the answer for `source`. If `is_only_function`, an unnamed answer also applies.
    pub fn check(
        &self,
        source: &Function,
        is_only_function: bool,
        settings: &Settings,
    ) -> Result<Recording, AnswerError> {
        let unnamed = self.bodies.get("").filter(|_| is_only_function);
        let body = self.bodies.get(strip_sigil(&source.name)).or(unnamed).ok_or_else(|| {
            let message = format!("there is no answer for {}", QuotedText(&source.name));
            let help =
                "head each list with `function NAME`; in JSON, give each function its `name`";
            AnswerError::Answer(self.make_error(&self.text[..0], message, help))
        })?;
        let (machine, mut trace) = (settings.build_machine(source), Trace::default());
        let declares_closed_ends = match body {
            AnswerBody::Json(object) => {
                parse_closed_ends(object, machine.name()).map_err(AnswerError::Answer)?
            }
            AnswerBody::List(_) => false,
        };
        let is_closed = declares_closed_ends || settings.coloring_options.has_closed_ends();
        let numbering = if is_closed { Numbering::DefsAtUses } else { Numbering::DefsAfterUses };
        let (mut function, analysis) =
            analysis::analyze_for_machine(source, &machine, numbering, &mut trace)
                .map_err(AnswerError::Program)?;
        regalloc::check_feasibility(&function, &analysis.intervals, &machine)
            .map_err(AnswerError::Program)?;
        if !source.pin_directives.is_empty() {
            let (directives, intervals) = (&source.pin_directives, &analysis.intervals);
            regalloc::pins::apply_pins(directives, function.to_mut(), intervals, &machine)
                .map_err(AnswerError::Program)?;
        }

        let names = NameResolver::new(&function, &machine);
        let mut locations = ValueLocations::new(self.text, &names, &analysis.intervals);
        let (mut imported_events, mut code) = (Vec::new(), None);
        let mut parse_body = || match body {
            AnswerBody::List(rows) => {
                locations.parse_list(&list::parse_rows(self.text, rows, &names)?, source)
            }
            AnswerBody::Json(object) => {
                locations.parse_json(object, source)?;
                imported_events = record::parse_events(object, &names)?;
                code = code::parse_allocation(object, &names, &locations.build_segments())?;
                if code.is_none() { locations.check_segment_starts() } else { Ok(()) }
            }
        };
        parse_body().map_err(AnswerError::Answer)?;
        let (assigned_segments, is_split) = (locations.build_segments(), locations.is_split);
        let parsed_answer = record::ParsedAnswer {
            function,
            machine,
            analysis,
            assigned_segments,
            is_split,
            imported_events,
            code,
        };
        parsed_answer.into_recording(settings, trace).map_err(AnswerError::Program)
    }
}

fn parse_functions(text: &str) -> Result<Vec<Json<'_>>, Diagnostic> {
    let document = Json::parse(text).map_err(|parse_error| match parse_error {
        ParseError::Truncated(span) => {
            let help = "close every bracket; a program that writes it must flush its output";
            Diagnostic::new(span, "the JSON ends too soon", help)
        }
        ParseError::Syntax(error) => error,
    })?;
    let help = r#"an answer is `{"version": 1, "functions": [...]}`"#;
    let add_help = |error| Diagnostic { help: help.to_owned(), ..error };
    let document = document.parse_object().map_err(add_help)?;
    let version = document.get_required("version").map_err(add_help)?;
    if !(1..=VERSION).contains(&version.parse_u32()?) {
        let message = format!("this regscope reads version {VERSION}, not {}", version.raw);
        return Err(version.error(message, "use a newer regscope"));
    }
    document.get_required("functions").map_err(add_help)?.parse_array()
}

/// Returns whether range ends are closed. The answer's `machine`, if any, must equal `machine`:
/// the caller selects the target, never the answer.
fn parse_closed_ends(object: &Object, machine: &str) -> Result<bool, Diagnostic> {
    if let Some(machine_json) = object.get("machine")
        && machine_json.parse_string()? != machine
    {
        let message = format!(
            "the answer is for {}, not `{machine}`",
            QuotedText(&machine_json.parse_string()?)
        );
        return Err(
            machine_json.error(message, "choose the machine that it was made for (--target)")
        );
    }
    let Some(ends) = object.get("ends") else { return Ok(false) };
    match &*ends.parse_string()? {
        "half-open" => Ok(false),
        "closed" => Ok(true),
        _ => Err(ends.error(
            format!("invalid value {} for `ends`", QuotedText(&ends.parse_string()?)),
            "use `half-open` or `closed`",
        )),
    }
}
