//! The operations whose operand and result types are fixed.

use super::ast::Type;
use crate::ir::semantics::{Arithmetic, Comparison, Operation};
use crate::syntax::errors::suggest_similar_name;

#[derive(Clone, Copy)]
pub struct MonomorphicOperation {
    pub operation: Operation,
    pub operand: Type,
    pub arity: usize,
    pub result: Type,
}

const ARITHMETIC: [(&str, Arithmetic); 4] = [
    ("add", Arithmetic::Add),
    ("sub", Arithmetic::Subtract),
    ("mul", Arithmetic::Multiply),
    ("div", Arithmetic::Divide),
];

const COMPARISONS: [(&str, Comparison); 5] = [
    ("eq", Comparison::Equal),
    ("lt", Comparison::Less),
    ("le", Comparison::LessOrEqual),
    ("gt", Comparison::Greater),
    ("ge", Comparison::GreaterOrEqual),
];

/// The names that are not made of a prefix and an entry of the tables above.
const OTHER_OPERATIONS: [&str; 24] = [
    "and",
    "or",
    "not",
    "char2int",
    "int2char",
    "float2bits",
    "bits2float",
    "const",
    "id",
    "print",
    "nop",
    "jmp",
    "br",
    "call",
    "ret",
    "alloc",
    "free",
    "load",
    "store",
    "ptradd",
    "phi",
    "set",
    "get",
    "undef",
];

pub fn find_monomorphic(name: &str) -> Option<MonomorphicOperation> {
    let build_unary =
        |operation, operand, result| MonomorphicOperation { operation, operand, arity: 1, result };
    let build_binary =
        |operation, operand, result| MonomorphicOperation { operation, operand, arity: 2, result };
    let build_logical =
        |operator| build_binary(Operation::Arithmetic(operator), Type::BOOL, Type::BOOL);
    Some(match name {
        "and" => build_logical(Arithmetic::And),
        "or" => build_logical(Arithmetic::Or),
        "not" => build_unary(Operation::Compare(Comparison::Equal), Type::BOOL, Type::BOOL),
        "char2int" => build_unary(Operation::Copy, Type::CHAR, Type::INT),
        "int2char" => build_unary(Operation::Copy, Type::INT, Type::CHAR),
        "float2bits" => build_unary(Operation::Copy, Type::FLOAT, Type::INT),
        "bits2float" => build_unary(Operation::Copy, Type::INT, Type::FLOAT),
        _ => {
            let (base_name, ty) = match name.split_at_checked(1)? {
                ("f", base_name) => (base_name, Type::FLOAT),
                ("c", base_name) => (base_name, Type::CHAR),
                _ => (name, Type::INT),
            };
            match ARITHMETIC
                .iter()
                .find(|&&(candidate, _)| candidate == base_name && ty != Type::CHAR)
            {
                Some(&(_, operator)) => build_binary(Operation::Arithmetic(operator), ty, ty),
                None => {
                    let &(_, comparison) =
                        COMPARISONS.iter().find(|&&(candidate, _)| candidate == base_name)?;
                    build_binary(Operation::Compare(comparison), ty, Type::BOOL)
                }
            }
        }
    })
}

/// Returns the help text for an unknown operation, or `None` if `name` is known.
pub fn format_unknown_operation_help(name: &str) -> Option<String> {
    if OTHER_OPERATIONS.contains(&name) || find_monomorphic(name).is_some() {
        return None;
    }
    let base_names =
        ARITHMETIC.iter().map(|entry| entry.0).chain(COMPARISONS.iter().map(|entry| entry.0));
    let default_help = "the core, memory, float, char, bitcast and SSA operations are known";
    Some(
        suggest_similar_name(name, base_names.chain(OTHER_OPERATIONS))
            .unwrap_or_else(|| default_help.to_owned()),
    )
}
