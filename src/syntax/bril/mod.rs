//! Bril, as text or as JSON, as `docs/notations/bril.md` describes it.

mod ast;
mod function;
mod instruction;
mod json;
mod literal;
mod notation;
mod operations;
mod text;

pub(super) use notation::NOTATION;

use super::cursor::is_blank;
use super::symbols::Symbols;
use crate::ir::Module;
use crate::support::Diagnostic;
use function::FunctionLowering;

fn is_json(text: &str) -> bool {
    text.trim_start_matches(is_blank).starts_with('{')
}

fn parse(text: &str) -> Result<Module, Vec<Diagnostic>> {
    let (functions, mut errors) = if is_json(text) { json::parse(text) } else { text::parse(text) };
    let mut module = Module::default();
    module.semantics.arguments = parse_args_comment(text);
    let mut symbols = Symbols::default();
    let define_symbol = |function: &ast::Function| {
        symbols.define(&function.name.text, function.name.span, &mut module.semantics, &mut errors)
    };
    let function_symbols: Vec<_> = functions.iter().map(define_symbol).collect();
    if !errors.is_empty() {
        return errors.finish(module);
    }
    let functions_by_name =
        functions.iter().map(|function| (&*function.name.text, function)).collect();
    for (function, symbol) in functions.iter().zip(function_symbols.into_iter().flatten()) {
        let lowering = FunctionLowering {
            function,
            functions: &functions_by_name,
            module: &mut module,
            symbols: &mut symbols,
            errors: &mut errors,
            builder: Default::default(),
            types: Default::default(),
        };
        _ = lowering.lower(symbol);
    }
    errors.finish(module)
}

/// Returns the arguments of the first `# ARGS: 1 2` comment, as used by Bril's benchmarks.
fn parse_args_comment(text: &str) -> Vec<String> {
    let comments =
        text.lines().filter_map(|line| line.trim_start_matches(is_blank).strip_prefix('#'));
    let mut argument_lists =
        comments.filter_map(|comment| comment.trim_start_matches(is_blank).strip_prefix("ARGS:"));
    let words = argument_lists.next().unwrap_or("").split(is_blank);
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
