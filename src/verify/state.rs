//! The abstract state at one program point.
//!
//! A state is a shallow copy-on-write trie. Cloning takes constant time, and comparing two states
//! takes time proportional to the writes since they diverged.

use super::symbols::Symbol;
use crate::support::count_work;
use crate::target::{ByteRange, REGISTER_LIMIT};

const FANOUT_BITS: u32 = 3;
const FANOUT: usize = 1 << FANOUT_BITS;

/// The contents of one register unit, slot, value or base. The default is an empty cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub symbol: Symbol,
    /// The cell holds `bytes` consecutive bytes of `symbol`, from this one on.
    pub offset: u8,
    pub bytes: u8,
}

impl Cell {
    /// The low `bytes` of `symbol`.
    pub fn new(symbol: Symbol, bytes: u8) -> Self {
        Self { symbol, offset: 0, bytes }
    }

    /// Whether both cells start with the same byte of the same symbol.
    pub fn has_same_start(self, other: Cell) -> bool {
        self.symbol == other.symbol && self.offset == other.offset
    }

    /// Whether this cell holds the bytes that follow those of `previous`.
    pub fn is_continuation_of(self, previous: Cell) -> bool {
        self.symbol == previous.symbol
            && previous.offset.checked_add(previous.bytes) == Some(self.offset)
    }

    /// How many bytes further into its symbol this cell starts than `other` does into its own.
    pub fn compute_offset_delta(self, other: Cell) -> i16 {
        i16::from(self.offset) - i16::from(other.offset)
    }

    /// The valid bytes of this cell within `range`.
    pub fn slice(self, range: ByteRange) -> Cell {
        let Some(offset) = self.offset.checked_add(range.offset) else { return Cell::default() };
        Cell { offset, ..self }
            .truncate_to_size(range.bytes.min(self.bytes.saturating_sub(range.offset)))
    }

    pub fn is_empty(self) -> bool {
        self.bytes == 0
    }

    /// Returns the cell after it passes through a location of size `bytes`.
    pub fn truncate_to_size(self, bytes: u8) -> Cell {
        if bytes == 0 { Cell::default() } else { Cell { bytes: self.bytes.min(bytes), ..self } }
    }
}

/// An index into `leaves` at level 0, and into `branches` at higher levels.
type NodeIndex = u32;
/// At every level, the tree whose cells are all empty.
const EMPTY_NODE: NodeIndex = 0;

const REGISTER_LEAVES: usize = REGISTER_LIMIT / FANOUT;

/// The leaves of the registers, which have the lowest keys and most of the writes, and then one
/// tree for the rest.
#[derive(Default)]
pub struct State([NodeIndex; REGISTER_LEAVES + 1]);

/// Holds the nodes of all states. Counting references instead would touch every child of a node
/// that is copied.
pub struct StateArena {
    leaves: Vec<[Cell; FANOUT]>,
    branches: Vec<[NodeIndex; FANOUT]>,
    /// Nodes created after this checkpoint have a single owner, which may mutate them in place.
    shared_checkpoint: Checkpoint,
    /// The levels of branches above the leaves: at most ten, which bounds the recursion here.
    height: u32,
}

/// A snapshot of the leaf count and the branch count.
#[derive(Clone, Copy)]
pub struct Checkpoint(usize, usize);

fn get_child_index(key: usize, level: u32) -> usize {
    (key >> (level * FANOUT_BITS)) % FANOUT
}

/// `tree`, or a copy of it if it is among the first `shared_count`.
#[inline]
fn make_unique<T: Copy>(nodes: &mut Vec<T>, shared_count: usize, tree: NodeIndex) -> NodeIndex {
    if tree as usize >= shared_count { tree } else { push_node(nodes, nodes[tree as usize]) }
}

fn push_node<T>(nodes: &mut Vec<T>, node: T) -> NodeIndex {
    // Grow by an eighth: these vectors dominate memory use, and doubling could waste half.
    if nodes.len() == nodes.capacity() {
        nodes.reserve_exact(nodes.len() / 8 + 64);
    }
    nodes.push(node);
    nodes.len() as NodeIndex - 1
}

impl StateArena {
    pub fn new(key_count: usize) -> Self {
        let height = key_count.ilog2() / FANOUT_BITS;
        let (leaves, branches) = (vec![Default::default()], vec![[EMPTY_NODE; FANOUT]]);
        Self { leaves, branches, shared_checkpoint: Checkpoint(1, 1), height }
    }

    pub fn clone_state(&mut self, state: &State) -> State {
        self.checkpoint();
        State(state.0)
    }

    /// Marks all existing nodes as shared, and so immutable.
    pub fn checkpoint(&mut self) -> Checkpoint {
        self.shared_checkpoint = Checkpoint(self.leaves.len(), self.branches.len());
        self.shared_checkpoint
    }

    /// Frees the nodes created since `checkpoint`. States that refer to them become invalid.
    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.leaves.truncate(checkpoint.0);
        self.branches.truncate(checkpoint.1);
        self.shared_checkpoint = checkpoint;
    }

    #[inline]
    pub fn get(&self, state: &State, key: usize) -> Cell {
        count_work();
        let root = REGISTER_LEAVES.min(key / FANOUT);
        let mut tree = state.0[root];
        for level in (1..self.get_root_height(root) + 1).rev() {
            tree = self.branches[tree as usize][get_child_index(key, level)];
        }
        self.leaves[tree as usize][key % FANOUT]
    }

    #[inline]
    pub fn set(&mut self, state: &mut State, key: usize, cell: Cell) {
        count_work();
        let leaf = match key < REGISTER_LIMIT {
            true => &mut state.0[key / FANOUT],
            false => {
                let branch = self.make_path_unique(&mut state.0[REGISTER_LEAVES], key);
                &mut self.branches[branch][get_child_index(key, 1)]
            }
        };
        *leaf = make_unique(&mut self.leaves, self.shared_checkpoint.0, *leaf);
        self.leaves[*leaf as usize][key % FANOUT] = cell;
    }

    fn get_root_height(&self, root: usize) -> u32 {
        if root == REGISTER_LEAVES { self.height } else { 0 }
    }

    /// Unshares the branches down to `key`, and returns the lowest.
    fn make_path_unique(&mut self, root: &mut NodeIndex, key: usize) -> usize {
        *root = make_unique(&mut self.branches, self.shared_checkpoint.1, *root);
        let mut branch = *root as usize;
        for level in (2..self.height + 1).rev() {
            let child = self.branches[branch][get_child_index(key, level)];
            let child = make_unique(&mut self.branches, self.shared_checkpoint.1, child);
            self.branches[branch][get_child_index(key, level)] = child;
            branch = child as usize;
        }
        branch
    }

    /// A result cell is empty if it is empty in `a` or `b`. `merge` combines differing cells.
    pub fn meet(&mut self, a: State, b: State, mut merge: impl FnMut(Cell, Cell) -> Cell) -> State {
        let mut roots = a.0;
        for index in (0..=REGISTER_LEAVES).filter(|&index| a.0[index] != b.0[index]) {
            roots[index] =
                self.meet_trees([a.0[index], b.0[index]], self.get_root_height(index), &mut merge);
        }
        State(roots)
    }

    /// `left` and `right` must differ.
    fn meet_trees(
        &mut self,
        [left, right]: [NodeIndex; 2],
        level: u32,
        merge: &mut impl FnMut(Cell, Cell) -> Cell,
    ) -> NodeIndex {
        count_work();
        if left == EMPTY_NODE || right == EMPTY_NODE {
            return EMPTY_NODE;
        }
        let mut has_changed = false;
        if level == 0 {
            let mut cells = self.leaves[left as usize];
            for (cell, &other) in cells.iter_mut().zip(&self.leaves[right as usize]) {
                if *cell != other && !cell.is_empty() {
                    let merged_cell =
                        if other.is_empty() { Cell::default() } else { merge(*cell, other) };
                    has_changed |= std::mem::replace(cell, merged_cell) != merged_cell;
                }
            }
            return if has_changed { push_node(&mut self.leaves, cells) } else { left };
        }
        let (mut children, other_children) =
            (self.branches[left as usize], self.branches[right as usize]);
        for (child, other) in children.iter_mut().zip(other_children) {
            if *child != other {
                let merged_child = self.meet_trees([*child, other], level - 1, merge);
                has_changed |= std::mem::replace(child, merged_child) != merged_child;
            }
        }
        if has_changed { push_node(&mut self.branches, children) } else { left }
    }

    /// Returns the keys whose cells are non-empty in `old` and differ in `new`, in ascending order.
    pub fn find_changed_keys(&self, old: &State, new: &State) -> Vec<usize> {
        let mut keys = Vec::new();
        for index in (0..=REGISTER_LEAVES).filter(|&index| old.0[index] != new.0[index]) {
            let prefix = index % REGISTER_LEAVES;
            self.collect_changed_keys(
                [old.0[index], new.0[index]],
                self.get_root_height(index),
                prefix,
                &mut keys,
            );
        }
        keys
    }

    fn collect_changed_keys(
        &self,
        trees: [NodeIndex; 2],
        level: u32,
        prefix: usize,
        keys: &mut Vec<usize>,
    ) {
        count_work();
        if level == 0 {
            let [old, new] = trees.map(|tree| &self.leaves[tree as usize]);
            let changed_indexes =
                (0..FANOUT).filter(|&index| !old[index].is_empty() && old[index] != new[index]);
            return keys.extend(changed_indexes.map(|index| prefix * FANOUT + index));
        }
        let [old, new] = trees.map(|tree| &self.branches[tree as usize]);
        for index in
            (0..FANOUT).filter(|&index| old[index] != EMPTY_NODE && old[index] != new[index])
        {
            self.collect_changed_keys(
                [old[index], new[index]],
                level - 1,
                prefix * FANOUT + index,
                keys,
            );
        }
    }
}
