//! Parses a function's header and labels, and recovers from errors in its lines.

use super::ast::{BlockAst, SourceType, StatementKind, Temporary};
use super::lexer::{Kind, Token};
use super::operations::{SUB_WORD_TYPES, parse_class};
use super::{Parser, check, lower};
use crate::ir::Label;
use crate::ir::semantics::{Symbol, Type};
use crate::support::Span;
use crate::support::limits;
use crate::syntax::errors::{ErrorReported, ParseResult, QuotedText, suggest_similar_name};

const HEADER_HELP: &str = "a function starts like `function w $name(w %a, l %b) {`";

impl<'a> Parser<'a> {
    /// `start` is the first word of the definition, which may be on a line before `function`.
    pub fn parse_function(&mut self, start: Span) {
        self.ast.clear();
        let keyword = self.cursor.advance().span;
        let mut statement = self.ast.begin_statement(keyword);
        let symbol = self.parse_header(keyword);
        let header_span = self.cursor.span_since(start);
        let has_opening_brace = symbol.is_ok() && self.expect_opening_brace().is_ok();
        if symbol.is_err() {
            self.ast.has_header_error = true;
            self.skip_invalid_line();
        } else if !has_opening_brace && self.cursor.token.span.line == keyword.line {
            self.skip_invalid_line();
        }
        statement.span = if start.line == keyword.line { start } else { keyword };
        statement.span.end = if self.cursor.previous_span.line == keyword.line {
            self.cursor.previous_span.end
        } else {
            header_span.end
        };
        let header = statement.span;
        self.ast.push(statement);

        let has_closing_brace = self.parse_body();
        if !has_closing_brace && has_opening_brace {
            let help = "add a line with `}` after its last instruction";
            self.cursor.errors.report(header, "this function is never closed", help);
        } else if self.ast.blocks.is_empty()
            && has_opening_brace
            && !self.ast.has_control_flow_error
        {
            let help = "the shortest body is a line `@start` and a line `ret`";
            self.cursor.errors.report(header, "this function has no body", help);
        }
        self.ast.has_control_flow_error |= !has_closing_brace;
        check::check_function(&mut self.ast, &mut self.cursor.errors);

        if let (Ok(symbol), true) = (symbol, self.cursor.errors.is_empty()) {
            let source = lower::FunctionSource {
                text: self.cursor.text,
                name: &self.module.semantics.symbols[symbol],
                symbol,
                structures: &self.structures,
                header: header_span,
                span: self.cursor.span_since(start),
                last_line: self.cursor.previous_span.line,
            };
            let (function, mut semantics) = lower::lower_function(&self.ast, &source);
            // Only a change of file is recorded, so that a long name is not copied many times.
            semantics.debug_file = self.debug_file.take();
            self.module.functions.push(function);
            self.module.semantics.functions.push(semantics);
        }
    }

    fn parse_header(&mut self, keyword: Span) -> ParseResult<Symbol> {
        if self.cursor.at(Kind::TypeName)
            || self.cursor.at(Kind::Word) && !self.is_before_parenthesis()
        {
            self.ast.result = Some(self.parse_type()?);
        }
        let name = self.expect(Kind::Global, "the function's `$name`", HEADER_HELP)?;
        let symbol = self.define_symbol(name);
        let mut has_environment = false;
        self.parse_parenthesized_list(HEADER_HELP, |parser| {
            if parser.ast.variadic {
                return Err(
                    parser.report_expected("`)`", "`...` comes after every named parameter")
                );
            }
            if parser.cursor.eat(Kind::Ellipsis).is_some() {
                parser.ast.variadic = true;
                return Ok(());
            }
            let ty = parser.parse_parameter_type(&mut has_environment)?;
            let name = parser.expect(Kind::Temporary, "the parameter's `%name`", HEADER_HELP)?;
            parser.record_def(name, ty, keyword);
            Ok(())
        })?;
        Ok(symbol)
    }

    fn is_before_parenthesis(&self) -> bool {
        self.cursor.text[self.cursor.token.span.end as usize..].starts_with('(')
    }

    fn expect_opening_brace(&mut self) -> ParseResult<Token<'a>> {
        let header_end = self.cursor.previous_span;
        self.skip_newlines();
        if !self.cursor.at(Kind::OpenBrace) && self.cursor.token.span.line > header_end.line {
            return Err(self.cursor.errors.report(
                header_end,
                "expected `{` after `)`",
                HEADER_HELP,
            ));
        }
        self.expect(Kind::OpenBrace, "`{`", HEADER_HELP)
    }

    /// Parses the body. Returns whether a closing brace ended it.
    fn parse_body(&mut self) -> bool {
        loop {
            self.skip_newlines();
            if self.cursor.eat(Kind::CloseBrace).is_some() {
                return true;
            }
            if self.cursor.at(Kind::End) || self.at_definition() || self.cursor.errors.is_stopped()
            {
                return false;
            }
            let first = self.cursor.token;
            let parse_result = if self.cursor.at(Kind::Label) {
                self.parse_label_line()
            } else {
                self.parse_instruction()
            };
            if parse_result.is_err() {
                self.ast.has_control_flow_error |= first.kind != Kind::Temporary;
                self.suppress_errors_for(first);
                self.skip_invalid_line();
            }
            self.enforce_limits(first.span);
        }
    }

    fn enforce_limits(&mut self, line: Span) {
        let (limit, unit) = if self.ast.statements.len() - 1 > limits::MAX_FUNCTION_INSTRUCTIONS {
            (limits::MAX_FUNCTION_INSTRUCTIONS, "instructions")
        } else if self.ast.blocks.len() > limits::MAX_FUNCTION_BLOCKS {
            (limits::MAX_FUNCTION_BLOCKS, "blocks")
        } else {
            return;
        };
        let message = format!("this function has more than the limit of {limit} {unit}");
        self.cursor.errors.report(line, message, "split it into smaller functions");
        self.cursor.errors.stop();
    }

    /// Skips the line, except for a final `}`, which still closes the function.
    fn skip_invalid_line(&mut self) {
        let mut open_braces = 0;
        while !self.cursor.at_line_end() {
            match self.cursor.token.kind {
                Kind::OpenBrace => open_braces += 1,
                Kind::CloseBrace if open_braces > 0 => open_braces -= 1,
                Kind::CloseBrace if self.is_last_on_line() => return,
                _ => {}
            }
            let token = self.cursor.advance();
            self.suppress_errors_for(token);
        }
    }

    fn is_last_on_line(&self) -> bool {
        let remaining = self.cursor.text[self.cursor.token.span.end as usize..]
            .trim_start_matches([' ', '\t', '\r']);
        remaining.is_empty() || remaining.starts_with(['\n', '#'])
    }

    /// Suppresses further errors about `token`: an invalid line may have been intended to define
    /// any name in it, even one without its sigil.
    fn suppress_errors_for(&mut self, token: Token<'a>) {
        match token.kind {
            Kind::Temporary => {
                let (temporary, _) = self.ast.intern_temporary(token.text);
                self.ast.temporaries[temporary].suppress_errors = true;
            }
            Kind::Label => {
                let (label, _) = self.ast.intern_label(token.text);
                self.ast.labels[label].suppress_errors = true;
            }
            Kind::Word => {
                self.ast.skipped_words.insert(token.text);
            }
            _ => {}
        }
    }

    fn parse_label_line(&mut self) -> ParseResult<()> {
        let name = self.cursor.advance();
        let label = self.intern_label(name);
        let existing_block = self.ast.labels[label].block;
        if let Some(existing_block) = existing_block {
            let line = self.ast.blocks[existing_block].span.line;
            let message =
                format!("{} already labels the block on line {line}", QuotedText(name.text));
            self.cursor.errors.report(name.span, message, "give one of them another name");
        }
        self.start_block(existing_block.is_none().then_some(label), name.span);
        self.expect_line_end(match self.cursor.token.text {
            ":" => "a label needs no colon",
            _ => "a label stands on a line of its own",
        })
    }

    fn start_block(&mut self, label: Option<Label>, span: Span) {
        let ast = &mut self.ast;
        match label {
            Some(label) => ast.labels[label].block = Some(ast.blocks.len()),
            None => ast.has_control_flow_error = true,
        }
        let next = ast.statements.len();
        ast.blocks.push(BlockAst { label, span, statements: next..next });
    }

    pub fn expect_line_end(&mut self, help: &str) -> ParseResult<()> {
        if self.cursor.at_line_end() || self.cursor.at(Kind::CloseBrace) {
            return Ok(());
        }
        Err(self.report_expected("the end of the line", help))
    }

    /// Reports an instruction that cannot come next in the current block.
    pub fn check_statement_order(&mut self, statement_kind: StatementKind, span: Span) {
        let ast = &self.ast;
        let last = ast.blocks.last().map(|block| ast.body(block).last());
        let (message, help) = match last {
            None => {
                ("this instruction is in no block".into(), "put a label such as `@start` above it")
            }
            Some(Some(last)) if last.is_terminator() => (
                format!(
                    "the block has already ended with `{}` on line {}",
                    last.name, last.span.line
                ),
                "start a new block with a label, or move this line above the jump",
            ),
            Some(last) if statement_kind == StatementKind::Phi && !ast.has_control_flow_error => {
                if ast.blocks.len() == 1 {
                    let help = "nothing can jump to it, so start a new block above the phi";
                    self.cursor.errors.report(span, "the first block cannot have a phi", help);
                } else if last.is_some_and(|last| last.kind != StatementKind::Phi) {
                    let message = "a phi must come before the other instructions of its block";
                    self.cursor.errors.report(span, message, "move it up to just below the label");
                }
                return;
            }
            Some(_) => return,
        };
        // The label may be present on a line that failed to parse.
        if !ast.has_control_flow_error {
            self.cursor.errors.report(span, message, help);
        }
        self.start_block(None, span);
    }

    pub fn intern_label(&mut self, name: Token<'a>) -> Label {
        let (label, is_new) = self.ast.intern_label(name.text);
        if is_new && !self.check_name(name) {
            self.ast.labels[label].suppress_errors = true;
        }
        label
    }

    pub fn intern_temporary(&mut self, name: Token<'a>) -> Temporary {
        let (temporary, is_new) = self.ast.intern_temporary(name.text);
        if is_new && !self.check_name(name) {
            self.ast.temporaries[temporary].suppress_errors = true;
        }
        temporary
    }

    /// Records a def. All defs with the same `def_group_span` are simultaneous.
    pub fn record_def(&mut self, name: Token<'a>, ty: SourceType, def_group_span: Span) {
        let temporary = self.intern_temporary(name);
        self.ast.defs.push((temporary, ty));
        let data = &mut self.ast.temporaries[temporary];
        let (quoted_name, letter) = (QuotedText(name.text), ty.letter());
        if data.last_def_span.replace(def_group_span) == Some(def_group_span) {
            let message = format!("{quoted_name} is assigned twice in one statement or phi group");
            self.cursor.errors.report(name.span, message, "give one of them another name");
            data.suppress_errors = true;
        }
        match (data.class, letter) {
            (None, _) | (Some(('w', _)), 'l') => data.class = Some((letter, name.span.line)),
            (Some(('l', _)), 'w') => {}
            (Some((previous_letter, line)), _)
                if previous_letter != letter && !data.suppress_errors =>
            {
                let message = format!(
                    "{quoted_name} is assigned `{letter}` here, but `{previous_letter}` on line {line}"
                );
                let help = "a temporary keeps one class, so use another name for this value";
                self.cursor.errors.report(name.span, message, help);
                data.suppress_errors = true;
            }
            _ => {}
        }
    }

    /// Parses a type or `env`. `has_environment` tracks whether the list already contains `env`.
    pub fn parse_parameter_type(&mut self, has_environment: &mut bool) -> ParseResult<SourceType> {
        if !self.eat_word("env") {
            return self.parse_type();
        }
        if std::mem::replace(has_environment, true) {
            self.cursor.errors.report(
                self.cursor.previous_span,
                "there can be only one `env`",
                "pass this one as `l`",
            );
        }
        Ok(SourceType::Runtime(Type::Environment))
    }

    pub fn parse_type(&mut self) -> ParseResult<SourceType> {
        if self.cursor.at(Kind::TypeName) {
            return self.parse_aggregate_type().map(SourceType::Runtime);
        }
        let text = self.cursor.token.text;
        let sub_word_type = SUB_WORD_TYPES.iter().find(|(name, _)| *name == text);
        let ty = match text.parse() {
            Ok(letter @ ('a' | 'f')) => Some(SourceType::Proof(letter)),
            Ok(letter) => parse_class(letter).map(SourceType::from_value_type),
            Err(_) => sub_word_type.map(|&(_, width)| SourceType::Runtime(Type::SubWord(width))),
        };
        let Some(ty) = ty else {
            let help = match text {
                "int" | "i32" | "i" | "W" => "a 32-bit integer is `w`",
                "long" | "i64" | "L" => "a 64-bit integer is `l`",
                "float" | "f32" | "S" => "a 32-bit float is `s`",
                "double" | "f64" | "D" => "a 64-bit float is `d`",
                "ptr" | "P" => "a plain address is `l`, and a managed pointer is `p`",
                "void" => "a function that returns nothing has no type before its name",
                "b" | "h" => "a temporary is at least a word: use `w`",
                _ => {
                    "put one first: `w` or `l` for an integer, `s` or `d` for a float, `p` for a managed pointer"
                }
            };
            return Err(self.report_expected("a class", help));
        };
        self.cursor.advance();
        Ok(ty)
    }

    /// Parses a `:name`, which must be the current token.
    pub fn parse_aggregate_type(&mut self) -> ParseResult<Type> {
        let name = self.cursor.advance();
        if let Some(&aggregate) = self.aggregates.get(name.text) {
            return aggregate.map(Type::Aggregate).ok_or(ErrorReported);
        }
        let names =
            self.module.semantics.aggregates.values().map(|aggregate| aggregate.name.as_str());
        let help = suggest_similar_name(name.text, names).unwrap_or_else(|| {
            format!(
                "define it above its first use, like {}",
                QuotedText(&format!("type {} = {{ w, l }}", name.text))
            )
        });
        self.aggregates.insert(name.text, None);
        Err(self.cursor.errors.report(
            name.span,
            format!("unknown type {}", QuotedText(name.text)),
            help,
        ))
    }
}
