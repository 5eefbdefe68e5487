//! The interference graph and the maximum register pressure.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::Liveness;
use crate::ir::{Function, InstKind, Value};
use crate::trace::LiveSet;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interference {
    /// The maximum number of values live between two instructions.
    pub max_live: usize,
    /// Each pair once, sorted by id. A def interferes with the live values of its bank, except
    /// with the source of a copy.
    pub pairs: Vec<(Value, Value)>,
}

/// Pairs of value ids, each packed into a `u64`. Values with several defs produce duplicates.
struct PairBuffer {
    packed_pairs: Vec<u64>,
    max_pairs: usize,
    /// The length above which duplicates are next removed.
    dedup_threshold: usize,
}

impl PairBuffer {
    fn deduplicate(&mut self) -> Option<()> {
        self.packed_pairs.sort_unstable();
        self.packed_pairs.dedup();
        self.dedup_threshold = self.packed_pairs.len() + self.max_pairs / 2;
        (self.packed_pairs.len() <= self.max_pairs).then_some(())
    }
}

impl Interference {
    pub fn compute(function: &Function, liveness: &Liveness) -> Self {
        Self::compute_with_limit(usize::MAX / 2, function, liveness)
            .expect("pair count is below usize::MAX / 2")
    }

    /// Returns `None` if there are more than `max_pairs` pairs.
    pub fn compute_with_limit(
        max_pairs: usize,
        function: &Function,
        liveness: &Liveness,
    ) -> Option<Self> {
        let (mut max_live, mut pairs) =
            (0, PairBuffer { packed_pairs: Vec::new(), max_pairs, dedup_threshold: max_pairs });
        let (mut live, mut previous_live_in) = (FxHashSet::default(), LiveSet::default());
        let mut process_defs =
            |live: &mut FxHashSet<Value>, defs: &[Value], copy_source: Option<Value>| {
                max_live = max_live.max(live.len());
                for &def in defs {
                    let bank = function.value_type(def).bank();
                    let neighbors = live.iter().chain(defs).copied().filter(|&other| {
                        other != def
                            && Some(other) != copy_source
                            && function.value_type(other).bank() == bank
                    });
                    let pack_pair =
                        |low: Value, high: Value| (low.index() as u64) << 32 | high.index() as u64;
                    pairs
                        .packed_pairs
                        .extend(neighbors.map(|other| pack_pair(def.min(other), def.max(other))));
                    if pairs.packed_pairs.len() > pairs.dedup_threshold {
                        pairs.deduplicate()?;
                    }
                }
                defs.iter().for_each(|def| _ = live.remove(def));
                Some(())
            };
        for block in function.blocks().rev() {
            liveness.for_each_change(
                previous_live_in,
                liveness.live_out(block),
                |value, is_live| {
                    _ = if is_live { live.insert(value) } else { live.remove(&value) };
                },
            );
            for inst in function.block_insts(block).rev() {
                let defs: Vec<_> = function.defs(inst).iter().map(|def| def.value).collect();
                let is_copy = function.inst(inst).kind == InstKind::Copy;
                process_defs(&mut live, &defs, is_copy.then(|| function.uses(inst)[0].value))?;
                live.extend(function.uses(inst).iter().map(|operand| operand.value));
            }
            let results: Vec<_> = function.phis(block).map(|(_, result)| result).collect();
            process_defs(&mut live, &results, None)?;
            previous_live_in = liveness.live_in(block);
        }
        pairs.deduplicate()?;
        let unpack_pair =
            |pair: u64| (Value::from_u32((pair >> 32) as u32), Value::from_u32(pair as u32));
        Some(Self { max_live, pairs: pairs.packed_pairs.into_iter().map(unpack_pair).collect() })
    }
}
