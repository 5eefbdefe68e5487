//! Parses the statements and headings of a graph.

use crate::support::Span;
use crate::syntax::errors::{ParseResult, QuotedText};
use crate::syntax::exercise::{ExerciseParser, Kind, Token};

const SYNTAX_HELP: &str = "write `a -- b`, `a: b c`, `move a b`, `cost a 5` or `a = r1`";
/// The column names that the first row of a CSV edge list may have.
const CSV_HEADERS: [[&str; 2]; 4] =
    [["source", "target"], ["from", "to"], ["src", "dst"], ["node1", "node2"]];

pub enum Statement<'a> {
    Node(Token<'a>),
    Edge([Token<'a>; 2]),
    Move([Token<'a>; 2]),
    Cost(Token<'a>, u32),
    Precolor([Token<'a>; 2]),
    RegisterCount(u32, Span),
}

/// What a list of names denotes. A heading that is alone on its line sets it for the next lines.
#[derive(Clone, Copy, Default)]
enum Section {
    Nodes,
    #[default]
    Edges,
    Moves,
}

enum Heading {
    Section(Section),
    RegisterCount,
    Unsupported,
}

#[derive(Default)]
pub struct StatementList<'a> {
    pub statements: Vec<Statement<'a>>,
    section: Section,
}

fn at_node(parser: &ExerciseParser) -> bool {
    parser.cursor.at(Kind::Name) || parser.cursor.at(Kind::Number)
}

fn parse_node<'a>(parser: &mut ExerciseParser<'a>) -> ParseResult<Token<'a>> {
    let number = parser.cursor.eat(Kind::Number);
    number.map_or_else(|| parser.cursor.expect(Kind::Name, "a node", SYNTAX_HELP), Ok)
}

/// Returns the heading that starts at the next token, if it is one and not a node.
fn peek_heading(parser: &ExerciseParser) -> Option<Heading> {
    let mut lookahead = parser.cursor.lookahead().map(|token| token.kind).skip(1);
    let [second, third, fourth] = [(); 3].map(|()| lookahead.next().unwrap_or(Kind::End));
    let ends_statement = |kind| matches!(kind, Kind::Newline | Kind::Semicolon | Kind::End);
    let is_heading = second == Kind::Colon || ends_statement(second);
    let has_count = matches!(second, Kind::Colon | Kind::Equals)
        && third == Kind::Number
        && ends_statement(fourth);
    Some(match parser.cursor.token.text.to_ascii_lowercase().as_str() {
        "nodes" | "vertices" | "variables" | "temporaries" if is_heading => {
            Heading::Section(Section::Nodes)
        }
        "edges" | "interference" | "interferences" | "graph" if is_heading => {
            Heading::Section(Section::Edges)
        }
        "move" | "moves" | "copies" | "affinities" if is_heading => {
            Heading::Section(Section::Moves)
        }
        "k" | "colors" | "colours" if has_count => Heading::RegisterCount,
        "colors" | "colours" | "cost" | "costs" | "weights" | "precolored" | "precoloured"
        | "spill" | "spills" | "spilled"
            if second == Kind::Colon =>
        {
            Heading::Unsupported
        }
        _ => return None,
    })
}

impl<'a> StatementList<'a> {
    pub fn parse_statement(&mut self, parser: &mut ExerciseParser<'a>) -> ParseResult<()> {
        if let Some(heading) = peek_heading(parser) {
            return self.parse_heading(parser, heading);
        }
        let first = parse_node(parser)?;
        let is_keyword = |word: &str| first.text.eq_ignore_ascii_case(word) && at_node(parser);
        if is_keyword("move") {
            let to = parse_node(parser)?;
            self.parse_moves(parser, to)?;
        } else if is_keyword("cost") {
            let node = parse_node(parser)?;
            parser.cursor.eat(Kind::Equals).or_else(|| parser.cursor.eat(Kind::Colon));
            let cost = parser.parse_number("a whole number", SYNTAX_HELP)?;
            self.statements.push(Statement::Cost(node, cost));
        } else if parser.cursor.eat(Kind::Equals).is_some() {
            let register = parser.cursor.expect(Kind::Name, "a register", SYNTAX_HELP)?;
            self.statements.push(Statement::Precolor([first, register]));
        } else if parser.cursor.eat(Kind::Colon).is_some() {
            self.statements.push(Statement::Node(first));
            while !parser.at_statement_end() {
                let neighbor = parse_node(parser)?;
                self.statements.push(match self.section {
                    Section::Moves => Statement::Move([first, neighbor]),
                    Section::Nodes | Section::Edges => Statement::Edge([first, neighbor]),
                });
                parser.cursor.eat(Kind::Comma);
            }
        } else {
            self.parse_list(parser, self.section, first)?;
        }
        Ok(())
    }

    fn parse_heading(
        &mut self,
        parser: &mut ExerciseParser<'a>,
        heading: Heading,
    ) -> ParseResult<()> {
        let name = parser.cursor.advance();
        parser.cursor.eat(Kind::Colon).or_else(|| parser.cursor.eat(Kind::Equals));
        match heading {
            Heading::Section(section) if parser.at_statement_end() => self.section = section,
            Heading::Section(section) => {
                self.section = Section::default();
                let first = parse_node(parser)?;
                self.parse_list(parser, section, first)?;
            }
            Heading::RegisterCount => {
                let count = parser.parse_number("the number of registers", SYNTAX_HELP)?;
                let span = parser.cursor.span_since(name.span);
                self.statements.push(Statement::RegisterCount(count, span));
            }
            Heading::Unsupported => {
                let message = format!("the heading {} is not supported", QuotedText(name.text));
                return Err(parser.cursor.errors.report(name.span, message, SYNTAX_HELP));
            }
        }
        Ok(())
    }

    fn parse_list(
        &mut self,
        parser: &mut ExerciseParser<'a>,
        section: Section,
        first: Token<'a>,
    ) -> ParseResult<()> {
        match section {
            Section::Moves => return self.parse_moves(parser, first),
            _ if parser.cursor.at(Kind::Dash) => return self.parse_edges(parser, first),
            Section::Edges if !parser.at_statement_end() => return self.parse_row(parser, first),
            Section::Nodes | Section::Edges => self.statements.push(Statement::Node(first)),
        }
        while !parser.at_statement_end() {
            parser.cursor.eat(Kind::Comma);
            self.statements.push(Statement::Node(parse_node(parser)?));
        }
        Ok(())
    }

    /// Parses the rest of `a b, c -- d`.
    fn parse_moves(
        &mut self,
        parser: &mut ExerciseParser<'a>,
        mut to: Token<'a>,
    ) -> ParseResult<()> {
        loop {
            if matches!(parser.cursor.token.kind, Kind::Comma | Kind::Dash | Kind::Equals) {
                parser.cursor.advance();
            }
            self.statements.push(Statement::Move([to, parse_node(parser)?]));
            if parser.cursor.eat(Kind::Comma).is_none() {
                return Ok(());
            }
            to = parse_node(parser)?;
        }
    }

    /// Parses the rest of `a -- b -- c, d, e -- f`. After a comma, a node starts a new chain if a
    /// dash follows it, and is otherwise one more neighbor of the node before the last dash.
    fn parse_edges(
        &mut self,
        parser: &mut ExerciseParser<'a>,
        first: Token<'a>,
    ) -> ParseResult<()> {
        let (mut source, mut last) = (first, first);
        while !parser.at_statement_end() {
            let follows_comma = parser.cursor.eat(Kind::Comma).is_some();
            if !follows_comma {
                parser.cursor.expect(Kind::Dash, "`--`", SYNTAX_HELP)?;
                source = last;
            }
            last = parse_node(parser)?;
            if !(follows_comma && parser.cursor.at(Kind::Dash)) {
                self.statements.push(Statement::Edge([source, last]));
            }
        }
        Ok(())
    }

    /// Parses the rest of `a,b`, a row of a CSV edge list.
    fn parse_row(&mut self, parser: &mut ExerciseParser<'a>, first: Token<'a>) -> ParseResult<()> {
        parser.cursor.expect(Kind::Comma, "`--`", SYNTAX_HELP)?;
        let second = parse_node(parser)?;
        if !parser.at_statement_end() {
            let help =
                "a row `a,b` is one edge; write neighbors as `a: b c`, nodes as `nodes: a b`";
            return Err(parser.cursor.report_expected("the end of the row", help));
        }
        let is_header = CSV_HEADERS.iter().any(|[from, to]| {
            first.text.eq_ignore_ascii_case(from) && second.text.eq_ignore_ascii_case(to)
        });
        if !(is_header && self.statements.is_empty()) {
            self.statements.push(Statement::Edge([first, second]));
        }
        Ok(())
    }
}
