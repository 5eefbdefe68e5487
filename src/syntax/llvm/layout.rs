//! Type legalization: splits a value into *parts* that each fit a register, as LLVM's instruction
//! selection does. Also measures types in memory, for `byval`.

use smallvec::SmallVec;

use super::declarations::Declarations;
use super::types::{Scalar, Type};
use crate::ir::{PassingRule, ValueType};
use crate::support::limits;
use crate::syntax::errors::QuotedText;
use crate::target::Target;

/// Bounds the factor by which splitting enlarges a function.
const MAX_PARTS: usize = 64;
/// Bounds the work for one type, whose members may be empty or recursive.
const MAX_MEMBERS: usize = 4 * MAX_PARTS;
const VECTOR_REGISTER_BITS: u64 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub value_type: ValueType,
    /// The rule that starts at this part when the value is an argument or a result.
    pub passing: Option<PassingRule>,
}

pub type Parts = SmallVec<Part, 2>;

#[derive(Clone, Copy)]
pub struct TypeLayout {
    pub bytes: u64,
    pub alignment: u64,
}

impl Scalar {
    fn count_bits(self) -> u64 {
        match self {
            Scalar::Integer(bits) => bits.into(),
            Scalar::Half => 16,
            Scalar::Single => 32,
            Scalar::Double | Scalar::Pointer | Scalar::ManagedPointer => 64,
            Scalar::X87Float | Scalar::Float128 => 128,
        }
    }
}

fn describe_oversized_value() -> String {
    format!("a value of more than {MAX_PARTS} registers or {MAX_MEMBERS} members")
}

/// Appends `count` parts, of which the first has `passing`.
fn push_parts(
    parts: &mut Parts,
    count: u64,
    value_type: ValueType,
    mut passing: Option<PassingRule>,
) -> Result<(), String> {
    if count > (MAX_PARTS - parts.len()) as u64 {
        return Err(describe_oversized_value());
    }
    parts.extend((0..count).map(|_| Part { value_type, passing: passing.take() }));
    Ok(())
}

fn split_vector(length: u64, element: Scalar, parts: &mut Parts) -> Result<(), String> {
    if element == Scalar::ManagedPointer {
        return Err("a vector of managed pointers".to_owned());
    }
    let element_bits = element.count_bits();
    let bits = length.saturating_mul(element_bits.next_power_of_two().max(8));
    let is_legal_vector = length > 1
        && length.is_power_of_two()
        && matches!(element_bits, 8 | 16 | 32 | 64)
        && bits <= VECTOR_REGISTER_BITS;
    let passing = if is_legal_vector { PassingRule::Vector } else { PassingRule::TargetDependent };
    // A mask is as wide as the vectors that were compared, so it gets a whole register.
    let value_type =
        if is_legal_vector && bits <= 64 { ValueType::Double } else { ValueType::Wide };
    push_parts(parts, bits.div_ceil(VECTOR_REGISTER_BITS), value_type, Some(passing))
}

impl<'a> Declarations<'a> {
    /// The error is a noun phrase for the unsupported type.
    pub fn split_type(&self, ty: &Type<'a>) -> Result<Parts, String> {
        let mut parts = Parts::new();
        self.append_parts(ty, &mut parts, &mut 0)?;
        if *ty == Type::Scalar(Scalar::Integer(128)) {
            parts[0].passing = Some(PassingRule::Pair { is_i128: true });
        }
        Ok(parts)
    }

    fn append_parts(
        &self,
        ty: &Type<'a>,
        parts: &mut Parts,
        member_count: &mut usize,
    ) -> Result<(), String> {
        *member_count += 1;
        if *member_count > MAX_MEMBERS {
            return Err(describe_oversized_value());
        }
        match *ty {
            Type::Void | Type::CompileTimeOnly => Ok(()),
            Type::Scalar(scalar) => self.split_scalar(scalar, parts),
            Type::Vector(length, element) => split_vector(length, element, parts),
            Type::Array(length, ref element) => {
                (0..length).try_for_each(|_| self.append_parts(element, parts, member_count))
            }
            Type::Structure { ref fields, .. } => {
                fields.iter().try_for_each(|field| self.append_parts(field, parts, member_count))
            }
            Type::Named(name) => match self.types.get(name) {
                Some(definition) => self.append_parts(definition, parts, member_count),
                None => Err(format!("a value of the undefined type {}", QuotedText(name))),
            },
            Type::Unsupported(name) => Err(format!("a value of type {}", QuotedText(name))),
        }
    }

    fn split_scalar(&self, scalar: Scalar, parts: &mut Parts) -> Result<(), String> {
        let pair_passing = Some(PassingRule::Pair { is_i128: false });
        let (count, value_type, passing) = match scalar {
            Scalar::Integer(..=32) => (1, ValueType::Word, None),
            Scalar::Integer(..=64) | Scalar::Pointer => (1, ValueType::Long, None),
            Scalar::Integer(..=128) => (2, ValueType::Long, pair_passing),
            Scalar::Integer(bits) => {
                (bits.div_ceil(64), ValueType::Long, Some(PassingRule::TargetDependent))
            }
            Scalar::ManagedPointer => (1, ValueType::Pointer, None),
            Scalar::Half | Scalar::Single => (1, ValueType::Single, None),
            Scalar::Double => (1, ValueType::Double, None),
            Scalar::X87Float => (1, ValueType::Wide, Some(PassingRule::X87Float)),
            // RISC-V's `long double` is never in a float register.
            Scalar::Float128 if self.architecture == Some(Target::Riscv64) => {
                (2, ValueType::Long, pair_passing)
            }
            Scalar::Float128 => (1, ValueType::Wide, Some(PassingRule::Float128)),
        };
        push_parts(parts, count.into(), value_type, passing)
    }

    /// Returns the type of member `index` of `aggregate`, and the number of parts that precede it.
    pub fn find_member(&self, aggregate: &Type<'a>, index: usize) -> Option<(Type<'a>, usize)> {
        let count_parts = |ty: &Type<'a>| self.split_type(ty).ok().map(|parts| parts.len());
        let definition = match aggregate {
            Type::Named(name) => self.types.get(name)?,
            _ => aggregate,
        };
        match definition {
            Type::Array(length, element) if (index as u64) < *length => {
                Some(((**element).clone(), index.checked_mul(count_parts(element)?)?))
            }
            Type::Structure { fields, .. } => {
                let field = fields.get(index)?.clone();
                Some((field, fields[..index].iter().map(count_parts).sum::<Option<usize>>()?))
            }
            _ => None,
        }
    }

    /// The size under the data layout of the three 64-bit machines. `None` if `ty` has no size, or
    /// is larger than [`limits::MAX_TYPE_BYTES`].
    pub fn compute_type_layout(&self, ty: &Type<'a>, depth: usize) -> Option<TypeLayout> {
        if depth > limits::MAX_NESTING_DEPTH {
            return None;
        }
        let size = match *ty {
            Type::Void | Type::CompileTimeOnly | Type::Unsupported(_) => return None,
            Type::Scalar(scalar) => {
                let bytes = scalar.count_bits().div_ceil(8);
                TypeLayout { bytes, alignment: bytes.next_power_of_two().min(16) }
            }
            Type::Vector(length, element) => {
                let bytes = length.checked_mul(element.count_bits())?.div_ceil(8);
                TypeLayout { bytes, alignment: bytes.next_power_of_two() }
            }
            Type::Array(length, ref element) => {
                let element = self.compute_type_layout(element, depth + 1)?;
                TypeLayout { bytes: element.bytes.checked_mul(length)?, ..element }
            }
            Type::Structure { ref fields, is_packed } => {
                let mut size = TypeLayout { bytes: 0, alignment: 1 };
                for field in fields.iter() {
                    let field = self.compute_type_layout(field, depth + 1)?;
                    let alignment = if is_packed { 1 } else { field.alignment };
                    size.bytes = size.bytes.next_multiple_of(alignment) + field.bytes;
                    size.alignment = size.alignment.max(alignment);
                }
                size
            }
            Type::Named(name) => {
                let cached_size = self.sizes.borrow().get(name).copied();
                let size = cached_size
                    .unwrap_or_else(|| self.compute_type_layout(self.types.get(name)?, depth + 1));
                self.sizes.borrow_mut().insert(name, size);
                size?
            }
        };
        let bytes = size.bytes.checked_next_multiple_of(size.alignment)?;
        (bytes <= limits::MAX_TYPE_BYTES).then_some(TypeLayout { bytes, ..size })
    }
}
