//! An interference graph, as `docs/notations/graph.md` describes it.
//!
//! An edge is lowered to an instruction that defines both nodes; a move, to a def and a copy.

mod notation;
mod statement;

pub(super) use notation::NOTATION;

use rustc_hash::FxHashMap;

use super::exercise::{ExerciseParser, Token};
use super::machine::build_from_registers;
use crate::ir::{Bank, InstKind, Module, Operand, OperandConstraint, Value};
use crate::support::{Diagnostic, Span};
use crate::syntax::errors::{ParseResult, QuotedText, suggest_similar_name};
use crate::target::MAX_REGISTERS_PER_BANK;
use statement::{Statement, StatementList};

/// Maps each precolored node to its register.
type Precoloring<'a> = FxHashMap<&'a str, Token<'a>>;

fn parse(text: &str) -> Result<Module, Vec<Diagnostic>> {
    let (mut parser, mut list) = (ExerciseParser::new(text), StatementList::default());
    parser.parse_statements(|parser| list.parse_statement(parser));
    let statements = list.statements;
    for statement in &statements {
        if let Statement::RegisterCount(count, span) = *statement {
            _ = declare_register_count(&mut parser, count, span);
        }
    }
    let mut precoloring = Precoloring::default();
    for statement in &statements {
        if let Statement::Precolor([node, register]) = *statement
            && check_precolor(&mut parser, &precoloring, node, register).is_ok()
            && precoloring.insert(node.text, register).is_none()
        {
            let value = parser.intern_value(register);
            parser.exercise.precolored.push((node.text.to_owned(), value));
        }
    }
    for statement in &statements {
        lower_statement(&mut parser, &precoloring, statement);
    }
    let mut costs = FxHashMap::default();
    for statement in &statements {
        let Statement::Cost(node, cost) = *statement else { continue };
        let (errors, name) = (&mut parser.cursor.errors, QuotedText(node.text));
        let Some(&value) = parser.values.get(precoloring.get(node.text).unwrap_or(&node).text)
        else {
            let help = "declare it in an edge or on its own line";
            errors.report(node.span, format!("the graph has no node {name}"), help);
            continue;
        };
        if costs.insert(node.text, cost).is_some_and(|previous_cost| previous_cost != cost) {
            errors.report(node.span, format!("{name} already has another cost"), "state it once");
        }
        parser.exercise.costs[value] = Some(cost.into());
    }
    parser.finish()
}

/// Declares the registers `r0` to `r{count - 1}`, unless `registers:` has named as many.
fn declare_register_count(parser: &mut ExerciseParser, count: u32, span: Span) -> ParseResult<()> {
    let errors = &mut parser.cursor.errors;
    if let Some(machine) = &parser.machine {
        let declared_count = machine.bank(Bank::INTEGER).len();
        if declared_count != count as usize {
            let message = format!("the register count is already {declared_count}");
            return Err(errors.report(span, message, "state it once"));
        }
    } else if (1..=MAX_REGISTERS_PER_BANK.into()).contains(&count) {
        let names = Vec::from_iter((0..count).map(|number| format!("r{number}")));
        let words = names.iter().map(|name| (name.as_str(), span)).collect();
        let machine = build_from_registers(span, words).map_err(|error| errors.push(error))?;
        parser.machine = Some(machine);
    } else {
        let help = format!("a machine has 1 to {MAX_REGISTERS_PER_BANK} registers");
        return Err(errors.report(span, format!("invalid register count {count}"), help));
    }
    Ok(())
}

fn check_precolor(
    parser: &mut ExerciseParser,
    precoloring: &Precoloring,
    node: Token,
    register: Token,
) -> ParseResult<()> {
    let (errors, [quoted_node, quoted_register]) =
        (&mut parser.cursor.errors, [node, register].map(|token| QuotedText(token.text)));
    let machine = parser.machine.as_ref();
    let names = machine.iter().flat_map(|machine| {
        machine.bank(Bank::INTEGER).iter().map(|register| machine.register_name(register))
    });
    let is_register = |name: &str| names.clone().any(|candidate| candidate == name);
    if !is_register(register.text) {
        let help = suggest_similar_name(register.text, names);
        let help = help.unwrap_or_else(|| "list the registers, as in `registers: r1 r2`".into());
        Err(errors.report(register.span, format!("{quoted_register} is not a register"), help))
    } else if is_register(node.text) {
        Err(errors.report(node.span, format!("{quoted_node} is a register"), "rename the node"))
    } else if precoloring
        .get(node.text)
        .is_some_and(|previous_register| previous_register.text != register.text)
    {
        let message = format!("{quoted_node} already has another register");
        Err(errors.report(register.span, message, "a node has one color"))
    } else {
        Ok(())
    }
}

fn lower_statement<'a>(
    parser: &mut ExerciseParser<'a>,
    precoloring: &Precoloring<'a>,
    statement: &Statement<'a>,
) {
    let mut build_operand = |node: Token<'a>| {
        let value: Value = parser.intern_value(*precoloring.get(node.text).unwrap_or(&node));
        parser.exercise.costs[value] = Some(1);
        Operand::new(value, OperandConstraint::Anywhere)
    };
    let join_spans = |[a, b]: [Token; 2]| Span { end: b.span.end, ..a.span };
    match *statement {
        Statement::Node(node) | Statement::Precolor([node, _]) => {
            let def = build_operand(node);
            parser.push_inst(InstKind::Plain, &[], &[def], node.span);
        }
        Statement::Edge(endpoints) => match endpoints.map(build_operand) {
            [a, b] if a != b => {
                parser.push_inst(InstKind::Plain, &[], &[a, b], join_spans(endpoints))
            }
            _ => {
                let [a, b] = endpoints.map(|end| QuotedText(end.text));
                let message = match endpoints[0].text == endpoints[1].text {
                    true => format!("{a} cannot interfere with itself"),
                    false => format!("{a} and {b} interfere, but have the same register"),
                };
                parser.cursor.errors.report(
                    join_spans(endpoints),
                    message,
                    "no coloring allows this edge",
                );
            }
        },
        Statement::Move(endpoints) => {
            let [to, from] = endpoints.map(build_operand);
            parser.push_inst(InstKind::Plain, &[], &[from], join_spans(endpoints));
            parser.push_inst(InstKind::Copy, &[from], &[to], join_spans(endpoints));
        }
        Statement::Cost(..) | Statement::RegisterCount(..) => {}
    }
}
