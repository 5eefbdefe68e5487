//! Parses LLVM types.

use std::rc::Rc;

use super::lexer::Kind;
use super::scanner::Scanner;
use crate::syntax::errors::{ParseResult, QuotedText};

/// The address space whose pointers a collector manages.
const MANAGED_ADDRESS_SPACE: &str = "1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// Holds the width in bits.
    Integer(u32),
    /// `half` or `bfloat`.
    Half,
    Single,
    Double,
    /// `x86_fp80`.
    X87Float,
    /// `fp128`.
    Float128,
    Pointer,
    ManagedPointer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    Void,
    /// `token`, `metadata` or `label`, whose values exist only in the compiler.
    CompileTimeOnly,
    Scalar(Scalar),
    /// The length and the element type.
    Vector(u64, Scalar),
    Array(u64, Rc<Type<'a>>),
    Structure {
        fields: Rc<[Type<'a>]>,
        is_packed: bool,
    },
    Named(&'a str),
    /// A type that no machine here has registers for, with its keyword.
    Unsupported(&'a str),
}

impl Type<'_> {
    pub fn has_storage(&self) -> bool {
        !matches!(self, Type::Void | Type::CompileTimeOnly)
    }

    /// Whether this is a scalar of more than 8 bytes.
    pub fn is_wider_than_word(&self) -> bool {
        matches!(self, Type::Scalar(Scalar::Integer(65..) | Scalar::X87Float | Scalar::Float128))
    }
}

fn parse_primitive(word: &str) -> Option<Type<'_>> {
    Some(Type::Scalar(match word {
        "void" => return Some(Type::Void),
        "token" | "metadata" | "label" => return Some(Type::CompileTimeOnly),
        "target" | "opaque" | "ppc_fp128" | "x86_mmx" | "x86_amx" => {
            return Some(Type::Unsupported(word));
        }
        "ptr" => Scalar::Pointer,
        "half" | "bfloat" => Scalar::Half,
        "float" => Scalar::Single,
        "double" => Scalar::Double,
        "x86_fp80" => Scalar::X87Float,
        "fp128" => Scalar::Float128,
        // `b8` is the byte type of LLVM 23.
        _ => Scalar::Integer(word.strip_prefix(['i', 'b'])?.parse().ok()?),
    }))
}

const HELP: &str = "types look like `i32`, `ptr`, `[4 x i8]` or `{ i64, double }`";

impl<'a> Scanner<'a> {
    pub fn at_type(&self) -> bool {
        let token = self.cursor.token;
        match token.kind {
            Kind::Word => parse_primitive(token.text).is_some(),
            Kind::Local => true,
            // A bracket also opens the cases of a switch, and other lists.
            Kind::OpenBracket if token.text == "[" => self.cursor.peek().kind == Kind::Number,
            Kind::OpenBracket => token.text != "(",
            _ => false,
        }
    }

    pub fn parse_type(&mut self) -> ParseResult<Type<'a>> {
        self.parse_nested_type(0)
    }

    fn parse_nested_type(&mut self, depth: usize) -> ParseResult<Type<'a>> {
        let depth = self.cursor.increment_depth(depth, "type")?;
        if self.at_end() || !self.at_type() {
            return Err(self.report_expected("a type", HELP));
        }
        let first = self.consume()?;
        let mut ty = match (first.kind, first.text) {
            (Kind::Local, name) => Type::Named(name),
            (_, "ptr") => self.parse_pointer_type()?,
            (_, "[") => {
                let (length, element) = self.parse_elements(depth, "]")?;
                Type::Array(length, Rc::new(element))
            }
            (_, "{") => self.parse_fields(depth, false)?,
            (_, "<") if self.eat("{")? => {
                let packed_type = self.parse_fields(depth, true)?;
                self.expect(">", HELP)?;
                packed_type
            }
            (_, "<") => self.parse_vector_type(depth)?,
            (_, word) => parse_primitive(word).unwrap_or(Type::Void),
        };
        while !self.at_end() {
            match self.cursor.token.text {
                "*" | "addrspace" => {
                    ty = self.parse_pointer_type()?;
                    self.expect("*", HELP)?;
                }
                // The parameters of a function type. Only calls have one, and need its result.
                "(" => self.consume_group()?,
                _ => break,
            }
        }
        if let Type::Named(name) = ty {
            self.type_references.push((name, first.span));
        }
        Ok(ty)
    }

    /// Parses an optional `addrspace(N)` and returns the pointer type for that address space.
    pub fn parse_pointer_type(&mut self) -> ParseResult<Type<'a>> {
        let mut pointer = Scalar::Pointer;
        if self.eat("addrspace")? {
            if self.cursor.peek().text == MANAGED_ADDRESS_SPACE {
                pointer = Scalar::ManagedPointer;
            }
            self.expect("(", HELP)?;
            self.consume()?;
            self.expect(")", HELP)?;
        }
        Ok(Type::Scalar(pointer))
    }

    fn parse_vector_type(&mut self, depth: usize) -> ParseResult<Type<'a>> {
        let is_scalable = self.eat("vscale")?;
        if is_scalable {
            self.expect("x", HELP)?;
        }
        match self.parse_elements(depth, ">")? {
            _ if is_scalable => Ok(Type::Unsupported("<vscale x …>")),
            (length, Type::Scalar(element)) => Ok(Type::Vector(length, element)),
            _ => {
                let message = "the elements of a vector must be integers, floats or pointers";
                Err(self.cursor.errors.report(self.cursor.previous_span, message, HELP))
            }
        }
    }

    /// Parses `4 x T` and the closing bracket.
    fn parse_elements(&mut self, depth: usize, close: &str) -> ParseResult<(u64, Type<'a>)> {
        let Ok(length) = self.cursor.token.text.parse() else {
            return Err(self.report_expected("the number of elements", HELP));
        };
        self.consume()?;
        self.expect("x", HELP)?;
        let element = self.parse_nested_type(depth)?;
        self.expect(close, HELP)?;
        Ok((length, element))
    }

    fn parse_fields(&mut self, depth: usize, is_packed: bool) -> ParseResult<Type<'a>> {
        let mut fields = Vec::new();
        while !self.eat("}")? {
            if !fields.is_empty() {
                self.expect(",", HELP)?;
            }
            fields.push(self.parse_nested_type(depth)?);
        }
        Ok(Type::Structure { fields: fields.into(), is_packed })
    }

    /// Parses `%name = type T`.
    pub fn parse_type_definition(&mut self) -> ParseResult<(&'a str, Type<'a>)> {
        let name = self.consume()?;
        self.expect("=", HELP)?;
        self.expect("type", HELP)?;
        match self.parse_type()? {
            ty @ (Type::Structure { .. } | Type::Array(..) | Type::Unsupported(_)) => {
                Ok((name.text, ty))
            }
            _ => {
                let message = format!("{} does not name a structure", QuotedText(name.text));
                Err(self.cursor.errors.report(name.span, message, "write the type itself instead"))
            }
        }
    }
}
