//! Classifies aggregate types for the C ABIs, and annotates the arguments that have one.

use cranelift_entity::PrimaryMap;

use super::operations::get_memory_bytes;
use crate::ir::semantics::{Aggregate, AggregateData, Type};
use crate::ir::{Bank, OperandAnnotation, PassingRule, RegisterCounts, StructureLayout, ValueType};

/// No ABI passes a larger aggregate in registers: it is four 16-byte vectors.
const MAX_REGISTER_BYTES: u64 = 64;

/// Has the same keys as [`crate::ir::Semantics::aggregates`].
#[derive(Default)]
pub struct AggregateLayouts(PrimaryMap<Aggregate, Structure>);

struct Structure {
    layout: StructureLayout,
    /// The distinct scalars at any depth, with their offsets. `None` if it is opaque or too large.
    scalars: Option<Vec<(u64, ValueType)>>,
    has_union: bool,
}

impl AggregateLayouts {
    /// The types of the fields of `aggregate` must have been added.
    pub fn add(&mut self, aggregate: &AggregateData) {
        let scalars = self.collect_scalars(aggregate);
        let mut fields = aggregate.variants.iter().flatten();
        let has_union = aggregate.variants.len() > 1
            || fields.any(|field| matches!(field.ty, Type::Aggregate(id) if self.0[id].has_union));
        let (bytes, known_scalars) = (aggregate.bytes, scalars.as_deref());
        let layout = StructureLayout {
            bytes: bytes as u32,
            alignment: aggregate.alignment as u32,
            eightbytes: known_scalars.filter(|_| bytes <= 16).map(classify_eightbytes),
            homogeneous_count: known_scalars
                .map_or(0, |scalars| count_homogeneous_floats(scalars, bytes)),
            flattened_counts: known_scalars.filter(|_| !has_union).and_then(flatten_fields),
        };
        self.0.push(Structure { layout, scalars, has_union });
    }

    fn collect_scalars(&self, aggregate: &AggregateData) -> Option<Vec<(u64, ValueType)>> {
        if aggregate.bytes > MAX_REGISTER_BYTES || aggregate.variants.is_empty() {
            return None;
        }
        let mut scalars = Vec::new();
        for field in aggregate.variants.iter().flatten().filter(|field| field.count > 0) {
            let scalar = [(0, field.ty.value_type())];
            let (members, stride) = match field.ty {
                Type::Aggregate(id) => {
                    (self.0[id].scalars.as_deref()?, self.0[id].layout.bytes.into())
                }
                Type::SubWord(width) => (&scalar[..], u64::from(width.bytes)),
                ty => (&scalar[..], get_memory_bytes(ty.value_type()).into()),
            };
            for &(offset, value_type) in members {
                for index in 0..field.count {
                    let member = (field.offset + index * stride + offset, value_type);
                    if !scalars.contains(&member) {
                        scalars.push(member);
                    }
                }
            }
        }
        Some(scalars)
    }

    /// Returns `annotations`, those of a call or the entry, with the rules for its aggregates.
    /// `types` has the type of each argument, without the callee.
    pub fn annotate(
        &self,
        annotations: impl Iterator<Item = OperandAnnotation>,
        types: impl Iterator<Item = Type>,
        result: Option<Type>,
    ) -> Vec<OperandAnnotation> {
        let mut all_annotations = Vec::new();
        if let Some(Type::Aggregate(id)) = result {
            all_annotations.push(OperandAnnotation::PassingRule(PassingRule::StructureResult(
                self.0[id].layout,
            )));
        }
        let mut types = types.filter(|&ty| ty != Type::Environment);
        for annotation in annotations {
            if let OperandAnnotation::Argument(_) | OperandAnnotation::Constant(_) = annotation
                && let Some(Type::Aggregate(id)) = types.next()
            {
                all_annotations.push(OperandAnnotation::PassingRule(PassingRule::Structure(
                    self.0[id].layout,
                )));
            }
            all_annotations.push(annotation);
        }
        all_annotations
    }
}

/// An eightbyte is of class INTEGER if it has an integer, and otherwise SSE if it has a float.
fn classify_eightbytes(scalars: &[(u64, ValueType)]) -> RegisterCounts {
    let mut counts = RegisterCounts::default();
    for word in 0..2 {
        let members = scalars.iter().filter(|(offset, _)| offset / 8 == word);
        match members.map(|(_, value_type)| value_type.bank()).min() {
            Some(Bank::INTEGER) => counts.integer += 1,
            Some(_) => counts.float += 1,
            None => {}
        }
    }
    counts
}

fn count_homogeneous_floats(scalars: &[(u64, ValueType)], bytes: u64) -> u8 {
    let Some(&(_, first)) = scalars.first() else { return 0 };
    let is_homogeneous = first.bank() == Bank::FLOAT
        && scalars.len() <= 4
        && scalars.iter().all(|&(_, value_type)| value_type == first)
        && scalars.len() as u64 * u64::from(first.bytes()) == bytes;
    if is_homogeneous { scalars.len() as u8 } else { 0 }
}

fn flatten_fields(scalars: &[(u64, ValueType)]) -> Option<RegisterCounts> {
    if scalars.len() > 2 || scalars.iter().any(|scalar| scalar.1 == ValueType::Wide) {
        return None;
    }
    let float = scalars.iter().filter(|scalar| scalar.1.bank() == Bank::FLOAT).count() as u8;
    (float > 0).then_some(RegisterCounts { integer: scalars.len() as u8 - float, float })
}
