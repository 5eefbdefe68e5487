//! A list of live intervals, as `docs/notations/intervals.md` describes it.

mod notation;

pub(super) use notation::NOTATION;

use std::collections::BTreeMap;

use super::exercise::{ExerciseParser, Kind};
use crate::ir::{InstKind, Module, Operand, OperandConstraint, Value};
use crate::support::{Diagnostic, Span};
use crate::syntax::errors::{ParseResult, QuotedText};

const SYNTAX_HELP: &str = "an interval looks like `A [1, 4)`, or `B [2, 5] [8, 9] uses 2 9`";

#[derive(Clone, Copy)]
struct SourceRange {
    start: u32,
    end: u32,
    is_closed: bool,
}

/// The operands of the instructions generated for one position.
#[derive(Default)]
struct PositionOperands {
    /// The span of the first interval that refers to this position.
    span: Span,
    use_operands: Vec<Operand>,
    def_operands: Vec<Operand>,
    closed_end_operands: Vec<Operand>,
}

fn parse(text: &str) -> Result<Module, Vec<Diagnostic>> {
    let (mut parser, mut positions) = (ExerciseParser::new(text), BTreeMap::new());
    parser.parse_statements(|parser| parse_interval(parser, &mut positions));
    for (number, PositionOperands { span, use_operands, def_operands, closed_end_operands }) in
        positions
    {
        parser.exercise.positions.push(number);
        parser.push_inst(InstKind::Plain, &use_operands, &def_operands, span);
        parser.push_inst(InstKind::Plain, &closed_end_operands, &[], span);
    }
    parser.finish()
}

fn parse_interval(
    parser: &mut ExerciseParser,
    positions: &mut BTreeMap<u32, PositionOperands>,
) -> ParseResult<()> {
    let name = parser.cursor.expect(Kind::Name, "the name of an interval", SYNTAX_HELP)?;
    if parser.values.contains_key(name.text) {
        let message = format!("{} is already defined", QuotedText(name.text));
        let help = "put all its ranges on one line, as in `A [1, 4) [6, 9)`";
        return Err(parser.cursor.errors.report(name.span, message, help));
    }
    let value = parser.intern_value(name);
    parser.cursor.eat(Kind::Colon).or_else(|| parser.cursor.eat(Kind::Equals));
    let mut ranges = vec![parse_range(parser, None)?];
    while parser.cursor.at(Kind::OpenBracket) || parser.cursor.at(Kind::Number) {
        ranges.push(parse_range(parser, ranges.last().copied())?);
    }
    let mut uses = Vec::new();
    if ["use", "uses"].iter().any(|word| parser.cursor.token.text.eq_ignore_ascii_case(word)) {
        parser.cursor.advance();
        parser.cursor.eat(Kind::Colon);
        while uses.is_empty() || !parser.at_statement_end() {
            let position = parser.parse_number("the position of a use", SYNTAX_HELP)?;
            let next = ranges.get(ranges.partition_point(|range| range.end < position));
            if next.is_none_or(|range| position < range.start) {
                let message = format!("{} is not live at {position}", QuotedText(name.text));
                let help = "a use lies within one of the ranges, or at its end";
                return Err(parser.cursor.errors.report(
                    parser.cursor.previous_span,
                    message,
                    help,
                ));
            }
            uses.push(position);
            parser.cursor.eat(Kind::Comma);
        }
    }
    uses.sort();
    uses.dedup();
    add_interval_operands(value, &ranges, &uses, parser.cursor.span_since(name.span), positions);
    Ok(())
}

/// `[1, 4)`, `[1, 4]`, or without brackets `1-4`, which is half-open.
fn parse_range(
    parser: &mut ExerciseParser,
    previous: Option<SourceRange>,
) -> ParseResult<SourceRange> {
    let first = parser.cursor.token.span;
    let has_brackets = parser.cursor.eat(Kind::OpenBracket).is_some();
    let start = parser.parse_number("the start of a range", SYNTAX_HELP)?;
    parser.cursor.eat(Kind::Comma).or_else(|| parser.cursor.eat(Kind::Dash));
    let end = parser.parse_number("the end of the range", SYNTAX_HELP)?;
    let is_closed = has_brackets && parser.cursor.eat(Kind::CloseBracket).is_some();
    if has_brackets && !is_closed {
        parser.cursor.expect(Kind::CloseParenthesis, "`)` or `]`", SYNTAX_HELP)?;
    }
    let span = parser.cursor.span_since(first);
    parser.cursor.eat(Kind::Comma);
    let (problem, help) = match previous {
        _ if end < start => ("ends before it starts", "put the smaller number first"),
        _ if end == start && !is_closed => ("is empty", "a single position looks like `[3, 3]`"),
        Some(previous) if start < previous.end || start == previous.end && previous.is_closed => {
            ("does not come after the one before it", "list the ranges in order, without overlap")
        }
        _ => return Ok(SourceRange { start, end, is_closed }),
    };
    Err(parser.cursor.errors.report(span, format!("this range {problem}"), help))
}

/// A use gets a register constraint. A range endpoint that is not a use may be in a stack slot.
fn add_interval_operands(
    value: Value,
    ranges: &[SourceRange],
    uses: &[u32],
    span: Span,
    positions: &mut BTreeMap<u32, PositionOperands>,
) {
    let mut add_operand = |position: u32,
                           select_list: fn(&mut PositionOperands) -> &mut Vec<Operand>,
                           is_use: bool| {
        let operands = positions
            .entry(position)
            .or_insert_with(|| PositionOperands { span, ..PositionOperands::default() });
        let constraint =
            if is_use { OperandConstraint::Register } else { OperandConstraint::Anywhere };
        select_list(operands).push(Operand::new(value, constraint));
    };
    for &SourceRange { start, end, is_closed } in ranges {
        let is_use = |position| uses.binary_search(&position).is_ok();
        add_operand(start, |operands| &mut operands.def_operands, is_use(start));
        let later_uses = &uses[uses.partition_point(|&position| position <= start)..];
        later_uses.iter().take_while(|&&position| position < end).for_each(|&position| {
            add_operand(position, |operands| &mut operands.use_operands, true)
        });
        match is_closed {
            true => add_operand(end, |operands| &mut operands.closed_end_operands, is_use(end)),
            false => add_operand(end, |operands| &mut operands.use_operands, is_use(end)),
        }
    }
}
