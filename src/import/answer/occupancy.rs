//! Computes which location holds each value, from the operands and moves of checked code alone.
//!
//! Each use is traced backward, through moves, copies and phis, to the defs that reach it. The work
//! is proportional to the size of the code plus that of the blocks' live-in sets.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::allocation::{Allocation, Location};
use crate::ir::{Block, Edge, Function, Inst, InstKind, PhiInput, Point, Range, Value};

/// `location` holds `value` within one block, from one write to the last read of that write.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    pub value: Value,
    pub location: Location,
    /// `None` if the write and the read are moves of one gap or edge.
    pub range: Option<Range>,
    /// The instruction at or before which the last read runs.
    pub last_inst: Inst,
    /// Whether the write is a def, or a read is a use.
    pub is_operand: bool,
}

/// An instruction with the moves before it, or the moves of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MoveSite {
    Inst(Inst),
    Edge(Edge),
}

/// A site and an index among its moves, or [`USES`] or [`DEFS`]. Ordered by time within a block.
pub type Position = (MoveSite, u32);
const USES: u32 = u32::MAX - 2;
const DEFS: u32 = u32::MAX - 1;
/// Follows everything in its site.
const END: u32 = u32::MAX;

pub struct ValueFlow {
    /// Sorted by value.
    pub occupancies: Vec<Occupancy>,
    /// Each move whose result is used, with a value that it carries.
    pub moved_values: Vec<(Position, Value)>,
}

/// The requirement that `location` holds `value` just before `position`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PendingRead {
    value: Value,
    location: Location,
    position: Position,
    is_use: bool,
}

struct ValueFlowTracer<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    /// Sorted.
    writes: Vec<(Location, Position)>,
    /// Sorted.
    defs: Vec<(Value, Position)>,
    phi_inputs: FxHashMap<(Edge, Value), PhiInput>,
    pending_reads: Vec<PendingRead>,
    /// Keyed by the position of the write, or of the start of the block.
    occupancies: FxHashMap<(Value, Location, Position), Occupancy>,
    moved_values: FxHashSet<(Position, Value)>,
}

impl Occupancy {
    /// The instructions both before and after which the value is in the location.
    pub fn iter_crossed_insts(&self) -> impl Iterator<Item = Inst> + use<> {
        let indexes = self.range.map(|range| range.first.0.div_ceil(2)..range.last.0.div_ceil(2));
        indexes.into_iter().flatten().map(Inst::from_u32)
    }
}

impl ValueFlow {
    /// Requires that `allocation` has passed the checker.
    pub fn compute(function: &Function, allocation: &Allocation) -> Self {
        let mut tracer = ValueFlowTracer::new(function, allocation);
        while let Some(read) = tracer.pending_reads.pop() {
            match read.position.0 {
                MoveSite::Inst(inst) => tracer.trace_in_block(read, inst),
                MoveSite::Edge(edge) => tracer.trace_on_edge(read, edge),
            }
        }
        let mut occupancies = Vec::from_iter(tracer.occupancies);
        occupancies.sort_by_key(|&((value, location, position), _)| (value, position, location));
        let mut moved_values = Vec::from_iter(tracer.moved_values);
        moved_values.sort();
        Self { occupancies: occupancies.into_iter().map(|entry| entry.1).collect(), moved_values }
    }
}

/// The last position of `key` in the sorted `table` that is in `start..end`.
fn find_last<K: Copy + Ord>(
    table: &[(K, Position)],
    key: K,
    start: Position,
    end: Position,
) -> Option<Position> {
    let &last = table[..table.partition_point(|&entry| entry < (key, end))].last()?;
    (last >= (key, start)).then_some(last.1)
}

impl<'a> ValueFlowTracer<'a> {
    fn new(function: &'a Function, allocation: &'a Allocation) -> Self {
        let (mut writes, mut defs, mut pending_reads) = (Vec::new(), Vec::new(), Vec::new());
        let gaps =
            allocation.moves_before.iter().map(|(inst, moves)| (MoveSite::Inst(inst), moves));
        let edges = allocation.edge_moves.iter().map(|(edge, moves)| (MoveSite::Edge(edge), moves));
        for (site, moves) in gaps.chain(edges) {
            writes.extend(moves.iter().zip(0..).map(|(mov, index)| (mov.to, (site, index))));
        }
        for inst in function.insts() {
            let (site, def_indexes) = (MoveSite::Inst(inst), function.inst(inst).def_indexes());
            for index in function.inst(inst).use_indexes().chain(def_indexes.clone()) {
                let Some(location) = allocation.operands[index] else { continue };
                let value = function.operands()[index].value;
                let mut position = (site, USES);
                if def_indexes.contains(&index) {
                    writes.push((location, (site, DEFS)));
                    defs.push((value, (site, DEFS)));
                    // Even a dead def occupies its location.
                    position = (site, END);
                }
                pending_reads.push(PendingRead { value, location, position, is_use: true });
            }
        }
        writes.sort();
        defs.sort();
        let phi_inputs =
            function.all_edge_copies().map(|(edge, result, input)| ((edge, result), input));
        Self {
            function,
            allocation,
            writes,
            defs,
            phi_inputs: phi_inputs.collect(),
            pending_reads,
            occupancies: FxHashMap::default(),
            moved_values: FxHashSet::default(),
        }
    }

    /// Records `occupancy`, which starts at `start`. Returns whether it is the first that does.
    fn add_occupancy(&mut self, start: Position, occupancy: Occupancy) -> bool {
        let key = (occupancy.value, occupancy.location, start);
        let Some(existing_occupancy) = self.occupancies.get_mut(&key) else {
            self.occupancies.insert(key, occupancy);
            return true;
        };
        existing_occupancy.range = existing_occupancy.range.max(occupancy.range);
        existing_occupancy.last_inst = existing_occupancy.last_inst.max(occupancy.last_inst);
        existing_occupancy.is_operand |= occupancy.is_operand;
        false
    }

    fn push_read(&mut self, value: Value, location: Location, position: Position) {
        self.pending_reads.push(PendingRead { value, location, position, is_use: false });
    }

    fn trace_in_block(&mut self, read: PendingRead, inst: Inst) {
        let PendingRead { value, location, position, is_use } = read;
        let (function, block) = (self.function, self.function.get_inst_block(inst));
        let block_start = (MoveSite::Inst(function.first_inst(block)), 0);
        let write = find_last(&self.writes, location, block_start, position);
        let def = find_last(&self.defs, value, block_start, position);
        let last = match position.1 {
            END => Point::after(inst),
            USES => Point::at(inst),
            _ => Point::at(inst).previous(),
        };
        let create_occupancy = |first: Point, is_def: bool| Occupancy {
            value,
            location,
            range: (first <= last).then_some(Range { first, last }),
            last_inst: inst,
            is_operand: is_use || is_def,
        };
        match write.max(def) {
            Some(start @ (MoveSite::Inst(writer), DEFS)) => {
                let occupancy = create_occupancy(Point::after(writer), write == def);
                if self.add_occupancy(start, occupancy) && write != def {
                    self.trace_copy(read, writer, def > write);
                }
            }
            Some(start @ (MoveSite::Inst(next), _)) => {
                if self.add_occupancy(start, create_occupancy(Point::at(next), false)) {
                    self.trace_move(value, start);
                }
            }
            _ => {
                // No move has the index `USES`, so this key is distinct from those of the writes.
                let occupancy = create_occupancy(function.get_block_range(block).first, false);
                if self.add_occupancy((block_start.0, USES), occupancy) {
                    self.trace_incoming_edges(read, block);
                }
            }
        }
    }

    /// `inst` either `defines_value` in another location, or defines another value in this one.
    /// The two values are then equal, which is possible after a copy.
    fn trace_copy(&mut self, read: PendingRead, inst: Inst, defines_value: bool) {
        let (instruction, position) = (self.function.inst(inst), (MoveSite::Inst(inst), USES));
        if instruction.kind != InstKind::Copy {
            return;
        }
        let source = instruction.use_indexes().start;
        if defines_value {
            self.push_read(self.function.operands()[source].value, read.location, position);
        } else if let Some(location) = self.allocation.operands[source] {
            self.push_read(read.value, location, position);
        }
    }

    fn trace_move(&mut self, value: Value, position: Position) {
        let moves = match position.0 {
            MoveSite::Inst(inst) => &self.allocation.moves_before[inst],
            MoveSite::Edge(edge) => &self.allocation.edge_moves[edge],
        };
        let source = moves[position.1 as usize].from.location();
        self.moved_values.insert((position, value));
        if let Some(location) = source {
            self.push_read(value, location, position);
        }
    }

    fn trace_incoming_edges(&mut self, read: PendingRead, block: Block) {
        for &edge in self.function.incoming_edges(block) {
            let input = self.phi_inputs.get(&(edge, read.value));
            if let Some(value) = input.map_or(Some(read.value), |input| input.value()) {
                self.push_read(value, read.location, (MoveSite::Edge(edge), END));
            }
        }
    }

    fn trace_on_edge(
        &mut self,
        PendingRead { value, location, position, .. }: PendingRead,
        edge: Edge,
    ) {
        let last_inst = self.function.terminator(self.function.edge(edge).from);
        let Some(write) = find_last(&self.writes, location, (position.0, 0), position) else {
            return self.push_read(value, location, (MoveSite::Inst(last_inst), USES));
        };
        // If the read is in the target block, that block has recorded the occupancy.
        let occupancy = Occupancy { value, location, range: None, last_inst, is_operand: false };
        if position.1 == END || self.add_occupancy(write, occupancy) {
            self.trace_move(value, write);
        }
    }
}
