//! An 8-bit or 16-bit write keeps the upper bytes of its register. It is a use of the old value
//! exactly where those bytes are live, so `sete %al; movzbq %al, x` reads no earlier `%rax`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::instruction::InstProperties;
use crate::ir::Value;
use crate::ir::x86::REGISTER_BYTES;
use crate::syntax::function_builder::SourceCfg;

/// A write of at least this many bytes zeroes the rest of the register.
pub const MIN_FULL_WRITE_BYTES: u8 = 4;

/// How many low bytes of a value are read, or are overwritten by an instruction of the block.
#[derive(Clone, Copy)]
enum Access {
    Read(u8),
    Write { bytes: u8, inst_index: usize },
}

/// The accesses to one value in each block, in order.
type AccessesByBlock = BTreeMap<usize, Vec<Access>>;

/// Ties each partial write to a use of its value where needed. `properties` is indexed like `cfg`.
pub fn add_merge_uses(cfg: &mut SourceCfg, properties: &[Vec<InstProperties>]) {
    for (value, accesses) in collect_accesses(cfg, properties) {
        for (block, index) in find_merging_writes(cfg, &accesses) {
            let inst = &mut cfg.insts_mut(block)[index];
            if properties[block][index].has_explicit_def && !inst.has_tied_def {
                inst.uses.push(value);
                inst.has_tied_def = true;
            }
        }
    }
}

/// Returns the accesses to each value that has a partial write.
fn collect_accesses(
    cfg: &SourceCfg,
    properties: &[Vec<InstProperties>],
) -> BTreeMap<Value, AccessesByBlock> {
    let mut accesses = BTreeMap::<Value, AccessesByBlock>::new();
    for (block, properties) in properties.iter().enumerate() {
        for (inst, properties) in cfg.insts(block).iter().zip(properties) {
            if properties.operand_sizes.defs < MIN_FULL_WRITE_BYTES {
                accesses.extend(inst.defs.iter().map(|&value| (value, AccessesByBlock::new())));
            }
        }
    }
    for (block, properties) in properties.iter().enumerate() {
        for (inst_index, (inst, properties)) in cfg.insts(block).iter().zip(properties).enumerate()
        {
            let mut record_access = |value: &Value, access| {
                if let Some(accesses) = accesses.get_mut(value) {
                    accesses.entry(block).or_default().push(access);
                }
            };
            let sizes = &properties.operand_sizes;
            for (index, value) in inst.uses.iter().enumerate() {
                record_access(value, Access::Read(sizes.use_bytes(index)));
            }
            let bytes = if sizes.defs < MIN_FULL_WRITE_BYTES { sizes.defs } else { REGISTER_BYTES };
            for value in &inst.defs {
                record_access(value, Access::Write { bytes, inst_index });
            }
        }
    }
    accesses
}

/// Propagates the number of live low bytes backward. Returns the block and index of each write
/// after which more bytes are live than it writes, possibly with duplicates.
fn find_merging_writes(cfg: &SourceCfg, accesses: &AccessesByBlock) -> Vec<(usize, usize)> {
    let (mut merging_writes, mut live_out_bytes) = (Vec::new(), FxHashMap::<usize, u8>::default());
    let mut worklist = Vec::from_iter(accesses.keys().copied());
    while let Some(block) = worklist.pop() {
        let mut live_bytes = live_out_bytes.get(&block).copied().unwrap_or(0);
        for &access in accesses.get(&block).into_iter().flatten().rev() {
            match access {
                Access::Read(bytes) => live_bytes = live_bytes.max(bytes),
                Access::Write { bytes, inst_index } if live_bytes > bytes => {
                    merging_writes.push((block, inst_index));
                }
                Access::Write { .. } => live_bytes = 0,
            }
        }
        for &predecessor in cfg.predecessors(block) {
            let bytes = live_out_bytes.entry(predecessor).or_default();
            if *bytes < live_bytes {
                *bytes = live_bytes;
                worklist.push(predecessor);
            }
        }
    }
    merging_writes
}
