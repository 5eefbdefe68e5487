//! The AST shared by Bril's text and JSON forms. Names include the sigils of the text form.

use std::borrow::Cow;
use std::fmt;

use crate::ir::{ValueType, semantics};
use crate::support::Span;
use crate::support::limits;
use crate::syntax::errors::{Errors, ParseResult};
use crate::syntax::function_builder::check_limit;

#[derive(Clone)]
pub struct Lexeme<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Int,
    Bool,
    Float,
    Char,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub primitive: Primitive,
    /// How many times it is wrapped in `ptr<…>`.
    pub pointer_depth: usize,
}

pub struct Function<'a> {
    pub name: Lexeme<'a>,
    pub parameters: Vec<(Lexeme<'a>, Type)>,
    pub result: Option<Type>,
    pub items: Vec<Item<'a>>,
    pub header: Span,
    /// The closing brace.
    pub end: Span,
}

pub enum Item<'a> {
    Label(Lexeme<'a>),
    Instruction(Box<Instruction<'a>>),
}

pub struct Instruction<'a> {
    pub span: Span,
    pub destination: Option<Lexeme<'a>>,
    pub ty: Option<Type>,
    pub operation: Lexeme<'a>,
    pub arguments: Vec<Lexeme<'a>>,
    pub functions: Vec<Lexeme<'a>>,
    pub labels: Vec<Lexeme<'a>>,
    /// The operand of a `const`, in the syntax of the text form.
    pub literal: Option<Lexeme<'a>>,
}

/// Rejects an oversized function during parsing, before its whole AST is built.
pub fn check_item_limit(count: usize, span: Span, errors: &mut Errors) -> ParseResult<()> {
    let max_items = limits::MAX_FUNCTION_INSTRUCTIONS + limits::MAX_FUNCTION_BLOCKS;
    check_limit(count, max_items, "instructions and labels", span, errors)
}

pub const TYPE_HELP: &str = "the types are `int`, `bool`, `float`, `char` and `ptr<…>`";

const PRIMITIVE_NAMES: [(&str, Type); 4] =
    [("int", Type::INT), ("bool", Type::BOOL), ("float", Type::FLOAT), ("char", Type::CHAR)];

impl Type {
    pub const INT: Type = Type { primitive: Primitive::Int, pointer_depth: 0 };
    pub const BOOL: Type = Type { primitive: Primitive::Bool, pointer_depth: 0 };
    pub const FLOAT: Type = Type { primitive: Primitive::Float, pointer_depth: 0 };
    pub const CHAR: Type = Type { primitive: Primitive::Char, pointer_depth: 0 };

    pub fn from_name(name: &str, pointer_depth: usize) -> Option<Type> {
        PRIMITIVE_NAMES
            .iter()
            .find(|(candidate, _)| *candidate == name)
            .map(|&(_, ty)| Type { pointer_depth, ..ty })
    }

    pub fn pointee(self) -> Option<Type> {
        Some(Type { pointer_depth: self.pointer_depth.checked_sub(1)?, ..self })
    }

    /// Bril's memory is freed by hand, so its pointers are not managed.
    pub fn to_semantic_type(self) -> semantics::Type {
        match self {
            Type::BOOL => semantics::Type::Boolean,
            Type::CHAR => semantics::Type::Character,
            Type::FLOAT => semantics::Type::Base(ValueType::Double),
            _ => semantics::Type::Base(ValueType::Long),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, _) = PRIMITIVE_NAMES[self.primitive as usize];
        write!(f, "{}{name}{}", "ptr<".repeat(self.pointer_depth), ">".repeat(self.pointer_depth))
    }
}

impl<'a> Function<'a> {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.items.iter().filter_map(|item| match item {
            Item::Instruction(instruction) => Some(&**instruction),
            Item::Label(_) => None,
        })
    }
}
