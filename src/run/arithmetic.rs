//! Arithmetic on raw bits. Word operands and results are sign-extended to 64 bits; a single
//! occupies the low 32 bits.
//!
//! Target-dependent cases have one fixed result, so that all hosts agree: computed NaNs are
//! canonical, float-to-integer conversion saturates, and signed division overflow wraps.

use std::cmp::Ordering;

use crate::ir::semantics::{Arithmetic, Comparison, Width};
use crate::ir::{Bank, ValueType};

#[inline]
pub fn extend_integer(bits: u64, width: Width) -> u64 {
    let unused_bits = 64 - 8 * u32::from(width.bytes);
    let shifted_bits = bits << unused_bits;
    if width.signed {
        (shifted_bits.cast_signed() >> unused_bits).cast_unsigned()
    } else {
        shifted_bits >> unused_bits
    }
}

/// Sign-extends the low 32 bits if `value_type` is `Word`; otherwise returns `bits` unchanged.
#[inline]
pub fn normalize_bits(bits: u64, value_type: ValueType) -> u64 {
    if value_type == ValueType::Word { i64::from(bits as i32).cast_unsigned() } else { bits }
}

#[inline]
fn to_unsigned(bits: u64, value_type: ValueType) -> u64 {
    if value_type == ValueType::Word { u64::from(bits as u32) } else { bits }
}

/// Decodes `bits` as a float. Widening a single to a double is exact.
#[inline]
pub fn to_float(bits: u64, value_type: ValueType) -> f64 {
    if value_type == ValueType::Single {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    }
}

#[inline]
pub fn float_to_bits(number: f64, value_type: ValueType) -> u64 {
    match (value_type, number.is_nan()) {
        (ValueType::Single, false) => (number as f32).to_bits().into(),
        (ValueType::Single, true) => 0x7fc0_0000,
        (_, false) => number.to_bits(),
        (_, true) => 0x7ff8_0000_0000_0000,
    }
}

/// `None` for an integer division by zero.
#[inline]
pub fn apply_operator(
    operator: Arithmetic,
    value_type: ValueType,
    left: u64,
    right: u64,
) -> Option<u64> {
    use Arithmetic::*;
    if value_type.bank() == Bank::FLOAT {
        // A double has over twice a single's precision, so double rounding is harmless for + - * /.
        let (left, right) = (to_float(left, value_type), to_float(right, value_type));
        let result = match operator {
            Add => left + right,
            Subtract => left - right,
            Multiply => left * right,
            _ => left / right,
        };
        return Some(float_to_bits(result, value_type));
    }
    let shift = right & if value_type == ValueType::Word { 31 } else { 63 };
    Some(match operator {
        Add => left.wrapping_add(right),
        Subtract => left.wrapping_sub(right),
        Multiply => left.wrapping_mul(right),
        Divide | Remainder if right == 0 => return None,
        Divide => left.cast_signed().wrapping_div(right.cast_signed()).cast_unsigned(),
        Remainder => left.cast_signed().wrapping_rem(right.cast_signed()).cast_unsigned(),
        DivideUnsigned => {
            to_unsigned(left, value_type).checked_div(to_unsigned(right, value_type))?
        }
        RemainderUnsigned => {
            to_unsigned(left, value_type).checked_rem(to_unsigned(right, value_type))?
        }
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        ShiftLeft => left << shift,
        ShiftRight => (left.cast_signed() >> shift).cast_unsigned(),
        ShiftRightUnsigned => to_unsigned(left, value_type) >> shift,
        LogicalAnd => (left != 0 && right != 0).into(),
        LogicalOr => (left != 0 || right != 0).into(),
        ThreeWayCompare => left.cast_signed().cmp(&right.cast_signed()) as u64,
    })
}

pub fn negate_number(bits: u64, value_type: ValueType) -> u64 {
    match value_type {
        ValueType::Single => bits ^ 1 << 31,
        ValueType::Double => bits ^ 1 << 63,
        _ => bits.wrapping_neg(),
    }
}

#[inline]
pub fn compare_numbers(
    comparison: Comparison,
    value_type: ValueType,
    left: u64,
    right: u64,
) -> bool {
    use Comparison::*;
    let order = match value_type.bank() {
        Bank::FLOAT => to_float(left, value_type).partial_cmp(&to_float(right, value_type)),
        _ => Some(left.cast_signed().cmp(&right.cast_signed())),
    };
    // Sign extension keeps the unsigned order of words.
    match comparison {
        Equal => order == Some(Ordering::Equal),
        NotEqual => order != Some(Ordering::Equal),
        Less => order.is_some_and(Ordering::is_lt),
        LessOrEqual => order.is_some_and(Ordering::is_le),
        Greater => order.is_some_and(Ordering::is_gt),
        GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        LessUnsigned => left < right,
        LessOrEqualUnsigned => left <= right,
        GreaterUnsigned => left > right,
        GreaterOrEqualUnsigned => left >= right,
        Ordered => order.is_some(),
        Unordered => order.is_none(),
    }
}

pub fn convert_number(bits: u64, from: ValueType, to: ValueType, signed: bool) -> u64 {
    if from.bank() == Bank::INTEGER {
        let number =
            if signed { i128::from(bits.cast_signed()) } else { to_unsigned(bits, from).into() };
        // Convert directly: going through a double would round a long twice.
        return match to {
            ValueType::Single => (number as f32).to_bits().into(),
            _ => (number as f64).to_bits(),
        };
    }
    let number = to_float(bits, from);
    match (to, signed) {
        (ValueType::Word, true) => i64::from(number as i32).cast_unsigned(),
        (ValueType::Word, false) => (number as u32).into(),
        (ValueType::Long, true) => (number as i64).cast_unsigned(),
        (ValueType::Long, false) => number as u64,
        _ => float_to_bits(number, to),
    }
}
