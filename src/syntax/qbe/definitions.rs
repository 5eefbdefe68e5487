//! Parses `type` and `data` definitions. Newlines are insignificant inside both.

use super::lexer::{self, Kind};
use super::operations::{get_memory_bytes, parse_field_type};
use super::{Parser, literal};
use crate::ir::ValueType;
use crate::ir::semantics::{AggregateData, Data, DataItem, Field, Literal, Type};
use crate::support::Span;
use crate::support::limits;
use crate::syntax::errors::ParseResult;

const TYPE_HELP: &str = "a type looks like `type :pair = { w, l 2 }`";
const OPAQUE_HELP: &str = "an opaque type looks like `type :blob = align 8 { 24 }`";
const DATA_HELP: &str = "data looks like `data $name = { b \"text\", b 0, w 1 2, z 8 }`";
const DEFAULT_DATA_ALIGNMENT: u64 = 8;

impl Parser<'_> {
    fn expect_skipping_newlines(
        &mut self,
        kind: Kind,
        description: &str,
        help: &str,
    ) -> ParseResult<()> {
        self.skip_newlines();
        self.expect(kind, description, help)?;
        self.skip_newlines();
        Ok(())
    }

    /// Parses `= align N {` and returns the optional alignment.
    fn parse_definition_start(&mut self, help: &str) -> ParseResult<Option<u64>> {
        self.expect_skipping_newlines(Kind::Equals, "`=`", help)?;
        let mut alignment = None;
        if self.eat_word("align") {
            let help = format!("use a power of two up to {}", limits::MAX_ALIGNMENT);
            let bytes = self.parse_count("the alignment", &help)?;
            if !bytes.is_power_of_two() || bytes > limits::MAX_ALIGNMENT {
                let message = format!("{bytes} is not a possible alignment");
                return Err(self.cursor.errors.report(self.cursor.previous_span, message, help));
            }
            alignment = Some(bytes);
        }
        self.expect_skipping_newlines(Kind::OpenBrace, "`{`", help)?;
        Ok(alignment)
    }

    /// Parses `item, item }`. A trailing comma is allowed.
    fn parse_braced_list(
        &mut self,
        help: &str,
        mut parse_item: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        while self.cursor.eat(Kind::CloseBrace).is_none() {
            parse_item(self)?;
            self.skip_newlines();
            if !self.cursor.at(Kind::CloseBrace) {
                self.expect_skipping_newlines(Kind::Comma, "`,` or `}`", help)?;
            }
        }
        Ok(())
    }

    pub fn parse_type_definition(&mut self, start: Span) -> ParseResult<()> {
        self.skip_newlines();
        let name = self.expect(Kind::TypeName, "the type's `:name`", TYPE_HELP)?;
        self.check_name(name);
        let mut aggregate = AggregateData {
            name: name.text.to_owned(),
            span: start,
            bytes: 0,
            alignment: 1,
            variants: Vec::new(),
        };
        let parse_result = self.parse_layout(&mut aggregate);
        aggregate.span = self.cursor.span_since(start);
        if parse_result.is_ok() {
            self.structures.add(&aggregate);
        }
        let id = parse_result.is_ok().then(|| self.module.semantics.aggregates.push(aggregate));
        self.aggregates.insert(name.text, id);
        parse_result
    }

    fn parse_layout(&mut self, aggregate: &mut AggregateData) -> ParseResult<()> {
        let alignment = self.parse_definition_start(TYPE_HELP)?;
        aggregate.alignment = alignment.unwrap_or(1);
        if self.cursor.at(Kind::Integer) {
            aggregate.bytes = self.parse_count("the size", OPAQUE_HELP)?;
            if alignment.is_none() {
                let message = "a type that gives only its size must also give its alignment";
                return Err(self.cursor.errors.report(
                    self.cursor.previous_span,
                    message,
                    OPAQUE_HELP,
                ));
            }
            self.check_size(aggregate.bytes)?;
            self.skip_newlines();
            return self.expect(Kind::CloseBrace, "`}`", OPAQUE_HELP).map(drop);
        }
        if self.cursor.at(Kind::OpenBrace) {
            while self.cursor.eat(Kind::CloseBrace).is_none() {
                let help = "a union looks like `type :either = { { w } { d } }`, with no commas";
                self.expect_skipping_newlines(Kind::OpenBrace, "`{` or `}`", help)?;
                self.parse_variant(aggregate)?;
                self.skip_newlines();
            }
        } else {
            self.parse_variant(aggregate)?;
        }
        aggregate.bytes = aggregate.bytes.next_multiple_of(aggregate.alignment);
        Ok(())
    }

    /// Parses one field list and computes its offsets by the C layout rules.
    fn parse_variant(&mut self, aggregate: &mut AggregateData) -> ParseResult<()> {
        let (mut fields, mut end) = (Vec::new(), 0u64);
        self.parse_braced_list(TYPE_HELP, |parser| {
            let ty = match parser.cursor.token.kind {
                Kind::TypeName => parser.parse_aggregate_type()?,
                _ => parser.parse_scalar_type(
                    "a field (`b`, `h`, `w`, `l`, `s`, `d` or a `:type`)",
                    TYPE_HELP,
                )?,
            };
            parser.skip_newlines();
            let count = if parser.cursor.at(Kind::Integer) {
                parser.parse_count("the count", TYPE_HELP)?
            } else {
                1
            };
            let (bytes, alignment) = parser.get_size_and_alignment(ty);
            let offset = end.next_multiple_of(alignment);
            end = offset.saturating_add(bytes.saturating_mul(count));
            aggregate.alignment = aggregate.alignment.max(alignment);
            fields.push(Field { ty, count, offset });
            parser.check_size(end)
        })?;
        aggregate.bytes = aggregate.bytes.max(end);
        aggregate.variants.push(fields);
        Ok(())
    }

    fn parse_scalar_type(&mut self, description: &str, help: &str) -> ParseResult<Type> {
        let ty = parse_field_type(self.cursor.token.text)
            .ok_or_else(|| self.report_expected(description, help))?;
        self.cursor.advance();
        Ok(ty)
    }

    fn get_size_and_alignment(&self, ty: Type) -> (u64, u64) {
        let bytes = match ty {
            Type::Aggregate(id) => {
                let aggregate = &self.module.semantics.aggregates[id];
                return (aggregate.bytes, aggregate.alignment);
            }
            Type::SubWord(width) => width.bytes,
            _ => get_memory_bytes(ty.value_type()),
        };
        (bytes.into(), bytes.into())
    }

    fn check_size(&mut self, bytes: u64) -> ParseResult<()> {
        if bytes <= limits::MAX_TYPE_BYTES {
            return Ok(());
        }
        let message =
            format!("this type is larger than the limit of {} MiB", limits::MAX_TYPE_BYTES >> 20);
        Err(self.cursor.errors.report(
            self.cursor.previous_span,
            message,
            "pass a pointer to the data instead",
        ))
    }

    pub fn parse_data_definition(&mut self, start: Span, linkage: Option<Span>) -> ParseResult<()> {
        self.cursor.advance();
        self.skip_newlines();
        let name = self.expect(Kind::Global, "the data's `$name`", DATA_HELP)?;
        let symbol = self.define_symbol(name);
        let alignment = self.parse_definition_start(DATA_HELP)?.unwrap_or(DEFAULT_DATA_ALIGNMENT);
        let mut items = Vec::new();
        self.parse_braced_list(DATA_HELP, |parser| parser.parse_data_group(&mut items))?;
        let linkage = lexer::normalize(linkage.map_or("", |span| &self.cursor.text[span.bytes()]));
        let span = self.cursor.span_since(start);
        self.module.semantics.data.push(Data { symbol, span, linkage, alignment, items });
        Ok(())
    }

    /// Parses a type letter and the items that follow it.
    fn parse_data_group(&mut self, items: &mut Vec<DataItem>) -> ParseResult<()> {
        const TYPE_LETTERS: &str = "`b`, `h`, `w`, `l`, `s`, `d` or `z`";
        if self.eat_word("z") {
            self.skip_newlines();
            items.push(DataItem::Zeros(self.parse_count("the number of zero bytes", DATA_HELP)?));
            return Ok(());
        }
        if matches!(
            parse_field_type(self.cursor.token.text),
            Some(Type::Base(ValueType::Pointer | ValueType::Wide))
        ) {
            return Err(
                self.report_expected(TYPE_LETTERS, "reserve the bytes with `z 8` or `z 16`")
            );
        }
        let ty = self.parse_scalar_type(TYPE_LETTERS, DATA_HELP)?;
        let bytes = self.get_size_and_alignment(ty).0 as u8;
        let initial_count = items.len();
        loop {
            self.skip_newlines();
            let token = self.cursor.token;
            items.push(match token.kind {
                Kind::String => DataItem::Text(literal::parse_string(self.cursor.advance().text)),
                Kind::Integer | Kind::Float => {
                    DataItem::Number { bytes, literal: Literal::Bits(self.parse_number()?), offset: 0 }
                }
                Kind::Global => {
                    self.cursor.advance();
                    let literal = Literal::Address(self.intern_symbol(token));
                    DataItem::Number { bytes, literal, offset: self.parse_offset()? }
                }
                _ if items.len() > initial_count => return Ok(()),
                _ => return Err(self.report_expected("a number, a string or a `$global`", DATA_HELP)),
            });
        }
    }

    fn parse_offset(&mut self) -> ParseResult<u64> {
        match self.cursor.eat(Kind::Plus) {
            None => Ok(0),
            Some(_) if self.cursor.at(Kind::Integer) => self.parse_number(),
            Some(_) => Err(self.report_expected("an offset", "an address looks like `$name + 8`")),
        }
    }
}
