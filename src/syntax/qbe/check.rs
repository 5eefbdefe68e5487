//! Function-level semantic checks: names, classes and control flow.
//!
//! After the first error about a name, further errors about it are suppressed.

use cranelift_entity::EntityRef;

use super::ast::{Atom, FunctionAst, SourceType, Statement, StatementKind, Temporary, Use};
use crate::ir::semantics::{Arithmetic, Literal, Operation};
use crate::ir::{Block, Label};
use crate::support::Span;
use crate::support::lists::EntityLists;
use crate::syntax::errors::{Errors, QuotedText, suggest_similar_name};

struct Checker<'c, 'a> {
    ast: &'c mut FunctionAst<'a>,
    errors: &'c mut Errors,
}

pub fn check_function(ast: &mut FunctionAst, errors: &mut Errors) {
    let mut checker = Checker { ast, errors };
    for index in 0..checker.ast.statements.len() {
        checker.check_statement(&checker.ast.statements[index].clone());
    }
    if !checker.ast.has_control_flow_error && !checker.errors.is_stopped() {
        checker.check_last_block();
        checker.check_phis();
    }
}

impl Checker<'_, '_> {
    fn check_statement(&mut self, statement: &Statement) {
        if self.ast.is_pointer_arithmetic(statement) {
            self.check_derived_pointer(statement);
        } else {
            for index in statement.uses.clone() {
                self.check_use(self.ast.uses[index], statement);
            }
        }
        for index in statement.labels.clone() {
            let (label, span) = self.ast.label_uses[index];
            self.check_label_use(label, span, statement.is_terminator());
        }
    }

    /// The class of `temporary`, or `None` if it is undefined or its errors are suppressed.
    fn resolve_class(&mut self, temporary: Temporary, span: Span) -> Option<char> {
        let ast = &mut *self.ast;
        let data = &ast.temporaries[temporary];
        if data.suppress_errors || self.errors.is_stopped() {
            return None;
        }
        if let Some((class, _)) = data.class {
            return Some(class);
        }
        if !ast.skipped_words.contains(&data.name[1..]) {
            let defined_temporaries =
                ast.temporaries.values().filter(|other| other.class.is_some());
            let help = suggest_similar_name(data.name, defined_temporaries.map(|other| other.name));
            let help = help.as_deref().unwrap_or("assign it first, or make it a parameter");
            self.errors.report(span, format!("{} is never assigned", QuotedText(data.name)), help);
        }
        ast.temporaries[temporary].suppress_errors = true;
        None
    }

    fn check_use(&mut self, operand: Use, statement: &Statement) {
        let expected = operand.expected.map(SourceType::letter);
        let temporary = match operand.atom {
            Atom::Temporary(temporary) => temporary,
            Atom::Literal(literal) => {
                if expected == Some('p') && literal != Literal::Bits(0) {
                    let message = "the only constant managed pointer is `0`";
                    let help = "make an object with `new`, or use class `l` for a plain address";
                    self.errors.report(operand.span, message, help);
                }
                return;
            }
        };
        let Some(class) = self.resolve_class(temporary, operand.span) else { return };
        let data = &mut self.ast.temporaries[temporary];
        let (name, operation) = (QuotedText(data.name), statement.name);
        let (message, help) = match (class, expected) {
            ('a' | 'f', None) if matches!(statement.kind, StatementKind::Asm(_)) => (
                format!("{name} is a proof, so it has no register for `asm` to use"),
                "remove it from the list".to_owned(),
            ),
            (_, None) | ('l' | 'p', Some('w')) | ('p', Some('l')) => return,
            (_, Some(expected)) if class == expected => return,
            (_, Some(expected)) => {
                let line = data.class.map_or(0, |(_, line)| line);
                let (actual_name, expected_name) =
                    (describe_class(class), describe_class(expected));
                let message = format!(
                    "{name} is {actual_name}, but `{operation}` needs {expected_name} here"
                );
                (
                    message,
                    format!(
                        "it gets its class on line {line}; {}",
                        suggest_conversion(class, expected)
                    ),
                )
            }
        };
        data.suppress_errors = true;
        self.errors.report(operand.span, message, help);
    }

    /// Finds which operand is the base, and checks the other as the offset.
    fn check_derived_pointer(&mut self, statement: &Statement) {
        let first = statement.uses.start;
        let is_pointer = [first, first + 1].map(|index| match self.ast.uses[index] {
            Use { atom: Atom::Temporary(temporary), span, .. } => {
                self.resolve_class(temporary, span).map(|class| class == 'p')
            }
            _ => Some(false),
        });
        let is_subtraction =
            statement.kind == StatementKind::Operation(Operation::Arithmetic(Arithmetic::Subtract));
        let (message, help) = match is_pointer {
            [None, _] | [_, None] => return,
            [Some(false), Some(false)] => (
                "a derived pointer needs a managed pointer to start from",
                "one operand must be a `p` temporary; for a plain address, write `=l`",
            ),
            [Some(true), Some(true)] => (
                "a derived pointer has one base, but both operands are managed pointers",
                "make the offset an `l`; for the distance between two pointers, write `=l sub`",
            ),
            [Some(false), Some(true)] if is_subtraction => (
                "subtracting a managed pointer does not give a pointer",
                "put the pointer first and the offset second",
            ),
            [Some(is_base_first), _] => {
                let offset = &mut self.ast.uses[first + usize::from(is_base_first)];
                offset.expected = Some(SourceType::from_value_type(crate::ir::ValueType::Long));
                let offset = *offset;
                return self.check_use(offset, statement);
            }
        };
        self.errors.report(statement.span, message, help);
    }

    fn check_label_use(&mut self, label: Label, span: Span, is_jump_target: bool) {
        let ast = &mut *self.ast;
        let data = &ast.labels[label];
        let name = QuotedText(data.name);
        match data.block {
            _ if self.errors.is_stopped() => return,
            Some(0) if is_jump_target && !data.suppress_errors => {
                let message = format!("{name} is the first block, which nothing may jump to");
                self.errors.report(span, message, "add another label above it, such as `@entry`");
            }
            Some(_) => return,
            None if data.suppress_errors || ast.skipped_words.contains(&data.name[1..]) => {}
            None => {
                let defined_labels = ast.labels.values().filter(|other| other.block.is_some());
                let help = suggest_similar_name(data.name, defined_labels.map(|other| other.name))
                    .unwrap_or_else(|| format!("start a block with a line {name}"));
                self.errors.report(span, format!("there is no block {name}"), help);
            }
        }
        ast.labels[label].suppress_errors = true;
        ast.has_control_flow_error = true;
    }

    fn check_last_block(&mut self) {
        let ast = &*self.ast;
        if let Some(block) = ast.blocks.last().filter(|block| ast.terminator(block).is_none()) {
            let span = ast.body(block).last().map_or(block.span, |last| last.span);
            let help = "end it with `ret`, `jmp`, `jnz` or `hlt`";
            self.errors.report(span, "the last block runs off the end of the function", help);
        }
    }

    /// Checks that each phi has exactly one entry for each predecessor.
    fn check_phis(&mut self) {
        let ast = &*self.ast;
        let get_label_block = |label: Label| ast.labels[label].block.unwrap_or_default();
        let get_name = |block: usize| {
            QuotedText(ast.blocks[block].label.map_or("", |label| ast.labels[label].name))
        };
        let edges = ast.blocks.iter().enumerate().flat_map(|(from, block)| {
            let jump = ast.terminator(block);
            let targets = jump.map_or(&[][..], |jump| &ast.label_uses[jump.labels.clone()]);
            let next = (jump.is_none() && from + 1 < ast.blocks.len()).then_some(from + 1);
            let targets = targets.iter().map(move |&(label, _)| get_label_block(label));
            targets.chain(next).map(move |to| (Block::new(to), from))
        });
        let predecessors = EntityLists::from_pairs(ast.blocks.len(), edges);

        // For each block, its most recently visited successor, and the last phi that referenced it.
        let mut last_successor = vec![usize::MAX; ast.blocks.len()];
        let mut last_phi_span = vec![None; ast.blocks.len()];
        for (to, block) in ast.blocks.iter().enumerate().skip(1) {
            let predecessors = &predecessors[Block::new(to)];
            predecessors.iter().for_each(|&from| last_successor[from] = to);
            for phi in ast.body(block).iter().take_while(|phi| phi.kind == StatementKind::Phi) {
                let mut invalid_entry = None;
                for &(label, span) in &ast.label_uses[phi.labels.clone()] {
                    let from = get_label_block(label);
                    if last_phi_span[from].replace(phi.span) == Some(phi.span)
                        || last_successor[from] != to
                    {
                        invalid_entry = invalid_entry.or(Some((from, span)));
                    }
                }
                let missing_predecessor =
                    predecessors.iter().find(|&&from| last_phi_span[from] != Some(phi.span));
                let (span, message) = match (invalid_entry, missing_predecessor) {
                    (Some((from, span)), _) if last_successor[from] == to => {
                        (span, format!("this phi already has an entry for {}", get_name(from)))
                    }
                    (Some((from, span)), _) => (
                        span,
                        format!("control never passes from {} to {}", get_name(from), get_name(to)),
                    ),
                    (None, Some(&from)) => {
                        (phi.span, format!("this phi has no entry for {}", get_name(from)))
                    }
                    (None, None) => continue,
                };
                let help = match (invalid_entry, missing_predecessor) {
                    (Some(_), Some(&from)) => format!("did you mean {}?", get_name(from)),
                    (None, _) => "add one: a phi needs a value for each way into its block".into(),
                    (_, None) => {
                        "remove this entry: a phi has one for each way into its block".into()
                    }
                };
                self.errors.report(span, message, help);
                // An incorrect jump invalidates every phi of the block, so report only the first.
                break;
            }
        }
    }
}

fn describe_class(class: char) -> &'static str {
    match class {
        'w' => "a word (`w`)",
        'l' => "a long (`l`)",
        's' => "a single (`s`)",
        'd' => "a double (`d`)",
        'p' => "a managed pointer (`p`)",
        'x' => "a wide value (`x`)",
        'a' => "a proof (`a`)",
        _ => "a proof (`f`)",
    }
}

fn suggest_conversion(from: char, to: char) -> &'static str {
    match (from, to) {
        ('w', 'l') => "make it `l` there, or widen it with `extsw` or `extuw`",
        ('w', 's' | 'd') => "convert it with `swtof`",
        ('l', 's' | 'd') => "convert it with `sltof`",
        ('s', 'w' | 'l') => "convert it with `stosi`",
        ('d', 'w' | 'l') => "convert it with `dtosi`",
        ('s', 'd') => "convert it with `exts`",
        ('d', 's') => "convert it with `truncd`",
        (_, 'p') => "the collector does not follow it, so make it `p` there",
        _ => "change the class there or here, as there is no conversion",
    }
}
