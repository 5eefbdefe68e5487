//! The instructions and intrinsics that code generators lower to calls.

use super::function::FunctionParser;
use super::operands::TypedOperand;
use super::types::{Scalar, Type};
use crate::ir::{InstKind, OpcodeKind, OperandAnnotation, OperandRef, ValueType};
use crate::syntax::errors::ParseResult;
use crate::syntax::function_builder::InstBuilder;
use crate::target::OptionalOperation;

enum Lowering {
    Instruction,
    OptionalOperation(OptionalOperation),
    Call,
}

/// `name` is an opcode or a family of intrinsics. `has_scalar` tests the operands and the result.
fn choose_lowering(name: &str, has_scalar: impl Fn(fn(Scalar) -> bool) -> bool) -> Lowering {
    let has_i128 = || has_scalar(|scalar| matches!(scalar, Scalar::Integer(65..=128)));
    let float_lowering = match name {
        "frem" | "memcpy" | "memmove" | "memset" | "pow" | "powi" | "exp" | "exp2" | "exp10"
        | "log" | "log2" | "log10" | "sin" | "cos" | "tan" | "sincos" | "sincospi" | "asin"
        | "acos" | "atan" | "atan2" | "sinh" | "cosh" | "tanh" | "ldexp" | "frexp" | "modf" => {
            return Lowering::Call;
        }
        "sdiv" | "udiv" | "srem" | "urem" | "fptosi" | "fptoui" | "sitofp" | "uitofp"
            if has_i128() =>
        {
            return Lowering::Call;
        }
        "floor" | "ceil" | "trunc" | "round" | "roundeven" | "rint" | "lround" | "llround" => {
            Lowering::OptionalOperation(OptionalOperation::Rounding)
        }
        "nearbyint" => Lowering::OptionalOperation(OptionalOperation::NearbyInt),
        "fma" => Lowering::OptionalOperation(OptionalOperation::FusedMultiplyAdd),
        "fadd" | "fsub" | "fmul" | "fdiv" | "fcmp" | "fcmps" | "fpext" | "fptrunc" | "fptosi"
        | "fptoui" | "sitofp" | "uitofp" | "sqrt" | "fmuladd" | "lrint" | "llrint" | "minnum"
        | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" => Lowering::Instruction,
        _ => return Lowering::Instruction,
    };
    if has_scalar(|scalar| scalar == Scalar::Float128) {
        Lowering::Call
    } else if has_scalar(|scalar| scalar == Scalar::Half) {
        Lowering::OptionalOperation(OptionalOperation::HalfPrecision)
    } else if has_scalar(|scalar| {
        matches!(scalar, Scalar::Single | Scalar::Double | Scalar::X87Float)
    }) {
        float_lowering
    } else {
        // `trunc` is also the name of an integer cast.
        Lowering::Instruction
    }
}

impl<'a> FunctionParser<'_, 'a> {
    /// Makes `inst`, which has its defs, a call on the machines that have no instruction for `name`.
    pub fn apply_library_lowering(
        &mut self,
        inst: &mut InstBuilder,
        name: &str,
        operands: &[TypedOperand<'a>],
        result: &Type<'a>,
    ) -> ParseResult<()> {
        let has_scalar = |predicate: fn(Scalar) -> bool| {
            let mut types = operands.iter().map(|operand| &operand.ty).chain([result]);
            types.any(|ty| matches!(*ty, Type::Scalar(scalar) | Type::Vector(_, scalar) if predicate(scalar)))
        };
        match choose_lowering(name, has_scalar) {
            Lowering::Instruction => return Ok(()),
            Lowering::OptionalOperation(operation) => {
                inst.push_annotation(OperandAnnotation::OptionalOperation(operation))
            }
            Lowering::Call => {
                inst.kind = InstKind::Call;
                inst.annotations = Some((OpcodeKind::Other, Vec::new()));
            }
        }
        // An operation on a vector is a sequence of scalar calls, which no rule for vectors affects.
        for operand in operands {
            match operand.ty {
                Type::Vector(..) if operand.uses.is_empty() => {
                    inst.push_annotation(OperandAnnotation::Constant(ValueType::Wide));
                }
                Type::Vector(..) => {
                    for index in operand.uses.clone() {
                        inst.push_annotation(OperandAnnotation::Argument(OperandRef::Use(
                            index as u32,
                        )));
                    }
                }
                _ => self.annotate_argument(inst, operand)?,
            }
        }
        if let Type::Scalar(_) = result { self.annotate_results(inst, result) } else { Ok(()) }
    }
}
