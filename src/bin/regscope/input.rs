//! Reads the input file and prints its diagnostics.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use annotate_snippets::Level;
use regscope::ir::{Function, Module};
use regscope::support::Diagnostic;
use regscope::support::limits;
use regscope::syntax;

use crate::Failure;
use crate::arguments::SourceArgs;
use crate::terminal;

/// The maximum number of function names listed in an unknown-function error.
const MAX_SUGGESTED_NAMES: usize = 12;

pub struct Input {
    file: SourceFile,
    pub module: Module,
    /// The index of the function that `--function` selects.
    selected_index: Option<usize>,
}

pub struct SourceFile {
    pub name: String,
    pub text: String,
}

impl Input {
    pub fn read(source: &SourceArgs) -> Result<Self, Failure> {
        Self::parse(SourceFile::read(&source.file)?, source)
    }

    pub fn parse(file: SourceFile, source: &SourceArgs) -> Result<Self, Failure> {
        if regscope::import::dump::detect_format(&file.text).is_some() {
            let name = &file.name;
            return Err(report_failure(format!(
                "{name} is a compiler's dump: use `regscope dump {name}`"
            )));
        }
        let module = syntax::read_as(&file.text, source.syntax)
            .map_err(|errors| file.report_errors(&errors))?;
        file.print_diagnostics(Level::NOTE, "note", &module.notes);
        if let Some(declared_machine) = &module.machine
            && source.target.builtin_machine().is_some_and(|target| target != &**declared_machine)
        {
            let (name, declared_machine, target) =
                (&file.name, declared_machine.name(), source.target.name());
            return Err(report_failure(format!(
                "{name} is for the machine `{declared_machine}`, so it cannot have --target {target}"
            )));
        }
        let mut input = Self { file, module, selected_index: None };
        input.selected_index =
            source.function.as_deref().map(|name| input.find_function(name)).transpose()?;
        Ok(input)
    }

    fn find_function(&self, requested_name: &str) -> Result<usize, Failure> {
        let is_requested_name = |name: &str| {
            name == requested_name || name.strip_prefix(['$', '@']) == Some(requested_name)
        };
        if let Some(unparsed) =
            self.module.unparsed.iter().find(|unparsed| is_requested_name(&unparsed.name))
        {
            return Err(self.file.report_errors(&unparsed.diagnostics));
        }
        let names = self.module.functions.iter().map(|function| function.name.as_str());
        names.clone().position(is_requested_name).ok_or_else(|| {
            let mut suggestions: Vec<_> = names.clone().take(MAX_SUGGESTED_NAMES).collect();
            suggestions.extend((names.len() > MAX_SUGGESTED_NAMES).then_some("…"));
            let suggestions =
                if suggestions.is_empty() { "none".to_owned() } else { suggestions.join(", ") };
            report_failure(format!(
                "{} has no function {requested_name}; it has {suggestions}",
                self.file.name
            ))
        })
    }

    /// Selects the function that has a value called `name`. Fails unless there is exactly one.
    pub fn select_function_by_value(&mut self, name: &str) -> Result<(), Failure> {
        let is_allowed =
            |index| self.selected_index.is_none_or(|selected_index| selected_index == index);
        let functions = self.module.functions.iter().enumerate();
        let mut matches = functions
            .filter(|(index, function)| is_allowed(*index) && function.find_value(name).is_some());
        match (matches.next(), matches.next()) {
            (Some((index, _)), None) => self.selected_index = Some(index),
            (Some((_, a)), Some((_, b))) => {
                let (a, b) = (&a.name, &b.name);
                return Err(report_failure(format!(
                    "both {a} and {b} have {name}; pick one with --function"
                )));
            }
            (None, _) => {
                let scope_name = self.selected_name().unwrap_or(self.name());
                return Err(self.report_parse_errors().unwrap_or_else(|| {
                    report_failure(format!("{scope_name} has no value {name}"))
                }));
            }
        }
        Ok(())
    }

    pub fn selected_index(&self) -> Option<usize> {
        self.selected_index
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    pub fn selected_name(&self) -> Option<&str> {
        Some(&self.module.functions[self.selected_index?].name)
    }

    pub fn functions(&self) -> &[Function] {
        let functions = &self.module.functions;
        self.selected_index.map_or(functions, |index| &functions[index..=index])
    }

    /// Reports the requested functions that failed to parse, if there are any.
    pub fn report_parse_errors(&self) -> Option<Failure> {
        let unparsed = self.module.unparsed.iter().filter(|_| self.selected_index.is_none());
        let errors: Vec<_> = unparsed.flat_map(|function| function.diagnostics.clone()).collect();
        (!errors.is_empty()).then(|| self.file.report_errors(&errors))
    }

    pub fn report_error(&self, error: Diagnostic) -> Failure {
        self.file.report_errors(&[error])
    }
}

impl SourceFile {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = if is_stdin {
            read_with_size_limit(io::stdin())
        } else {
            File::open(path).and_then(read_with_size_limit)
        };
        let bytes =
            bytes.map_err(|error| report_failure(format!("cannot read {name}: {error}")))?;
        if bytes.len() > limits::MAX_FILE_BYTES {
            return Err(SourceFile { name, text: String::new() }
                .report_errors(&[syntax::make_file_too_large_error()]));
        }
        Ok(SourceFile { name, text: encoding_rs::UTF_8.decode(&bytes).0.into_owned() })
    }

    pub fn report_errors(&self, errors: &[Diagnostic]) -> Failure {
        self.print_diagnostics(Level::ERROR, "error", errors);
        Failure::BadInput
    }

    fn print_diagnostics(&self, level: Level, level_name: &str, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            let (line, column) = (diagnostic.span.line, diagnostic.span.column(&self.text));
            let heading = format!("{}:{line}:{column}: {level_name}", self.name);
            terminal::print_diagnostic(level.clone(), &heading, &self.text, diagnostic);
        }
    }
}

/// Reads at most `MAX_FILE_BYTES + 1` bytes, so that the caller can detect oversized input.
pub fn read_with_size_limit(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limits::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn report_failure(message: String) -> Failure {
    terminal::print_message(format!("error: {message}"));
    Failure::BadInput
}
