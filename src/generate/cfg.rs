//! A random CFG. Blocks are numbered so that each reachable one is reached by forward edges alone.

use super::Random;

/// In blocks. Jumps ignore the loop structure, so many loops are irreducible.
const MAX_JUMP_DISTANCE: usize = 5;

#[derive(Clone, Copy)]
pub enum Terminator {
    Return,
    Jump(usize),
    /// The two targets may be equal.
    Branch(usize, usize),
    /// A back edge to the first target while fuel remains; otherwise jumps to the second.
    Loop(usize, usize),
}

impl Terminator {
    fn targets(self) -> Vec<usize> {
        match self {
            Terminator::Return => vec![],
            Terminator::Jump(to) => vec![to],
            Terminator::Branch(a, b) | Terminator::Loop(a, b) if a == b => vec![a],
            Terminator::Branch(a, b) | Terminator::Loop(a, b) => vec![a, b],
        }
    }
}

pub struct Cfg {
    pub terminators: Vec<Terminator>,
    /// Without duplicates, even for parallel edges.
    pub predecessors: Vec<Vec<usize>>,
    /// The immediate dominator. For an unreachable block, any reachable one.
    pub idom: Vec<usize>,
}

impl Cfg {
    /// Generates `reachable_count` reachable blocks, sometimes followed by a few unreachable ones.
    pub fn generate(reachable_count: usize, random: &mut Random) -> Self {
        let unreachable_count = if random.sample_one_in(3) {
            1 + random.next_index(1 + reachable_count / 16)
        } else {
            0
        };
        let block_count = reachable_count + unreachable_count;
        let mut predecessors = vec![Vec::new(); block_count];
        let mut terminators = Vec::new();
        for block in 0..block_count {
            let terminator = if block >= reachable_count {
                Terminator::Branch(
                    1 + random.next_index(block_count - 1),
                    1 + random.next_index(block_count - 1),
                )
            } else if block + 1 == reachable_count {
                Terminator::Return
            } else {
                generate_terminator(
                    block,
                    reachable_count - 1,
                    !predecessors[block + 1].is_empty(),
                    random,
                )
            };
            terminator.targets().into_iter().for_each(|to| predecessors[to].push(block));
            terminators.push(terminator);
        }
        let mut idom = compute_dominators(&predecessors[..reachable_count]);
        idom.extend((0..unreachable_count).map(|_| random.next_index(reachable_count)));
        Self { terminators, predecessors, idom }
    }

    /// Whether `ancestor` dominates `block` within `MAX_JUMP_DISTANCE` dominator-tree levels.
    pub fn is_near_dominator(&self, ancestor: usize, block: usize) -> bool {
        let chain = std::iter::successors(Some(block), |&block| Some(self.idom[block]));
        chain.take(MAX_JUMP_DISTANCE + 1).any(|block| block == ancestor)
    }
}

/// One successor is `block + 1`, except possibly when `next_has_predecessor`.
fn generate_terminator(
    block: usize,
    last_block: usize,
    next_has_predecessor: bool,
    random: &mut Random,
) -> Terminator {
    let pick_forward_target =
        |random: &mut Random| (block + 1 + random.next_index(MAX_JUMP_DISTANCE)).min(last_block);
    let next = if next_has_predecessor && random.sample_one_in(2) {
        pick_forward_target(random)
    } else {
        block + 1
    };
    match random.next_below(10) {
        0..3 if block > 0 => {
            Terminator::Loop(block - random.next_index(MAX_JUMP_DISTANCE.min(block)), next)
        }
        0..5 => Terminator::Branch(next, pick_forward_target(random)),
        5..7 => Terminator::Branch(pick_forward_target(random), next),
        7 if next_has_predecessor && last_block - block < MAX_JUMP_DISTANCE => Terminator::Return,
        _ => Terminator::Jump(next),
    }
}

/// The iteration of Cooper, Harvey and Kennedy. A dominator always has the lower number.
fn compute_dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let get_first_index = |from: &Vec<usize>| from.first().copied().unwrap_or(0);
    let mut idom: Vec<usize> = predecessors.iter().map(get_first_index).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (block, from) in predecessors.iter().enumerate() {
            let mut common_dominator = idom[block];
            for mut other in from.iter().copied().filter(|&from| from < predecessors.len()) {
                while common_dominator != other {
                    (common_dominator, other) =
                        (common_dominator.min(other), idom[common_dominator.max(other)]);
                }
            }
            changed |= std::mem::replace(&mut idom[block], common_dominator) != common_dominator;
        }
    }
    idom
}
