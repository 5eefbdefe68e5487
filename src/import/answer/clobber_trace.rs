//! Traces a failed read backward through the allocated code to the write that clobbered its value.
//!
//! The trace only improves the error message. The checker decides validity.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::allocation::{Location, Move};
use crate::ir::{Edge, Inst, InstKind, Point, Range, Value};
use crate::pipeline::Compiled;
use crate::recording::LocationConflict;
use crate::verify::CheckError;

/// The maximum number of instructions and moves that the search visits.
const MAX_SEARCH_STEPS: usize = 5_000_000;

/// The maximum number of consecutive stores to one slot that are tested as the cause.
const MAX_SKIPPED_STORES: usize = 8;

/// The requirement that `value` is in `location` at the current point of the search.
#[derive(Clone, Copy)]
struct TrackedValue<'a> {
    value: Value,
    /// The result of the phi that uses `value`, which the edge moves name. Otherwise `value`.
    phi_result: Value,
    location: Location,
    /// The last move or phi before the read that wrote another value to the tracked location.
    candidate_overwrite: Option<Overwrite>,
    /// The last store before the read that the contents passed through, unless `candidate_overwrite` is later.
    store: Option<(&'a Move, Overwrite)>,
    /// Whether the search has passed the def of `value`, only to find what `store` stored instead.
    is_before_def: bool,
}

/// `value` in `location` is overwritten by `conflicting_value`, or by a clobber if that is `None`.
#[derive(Clone, Copy)]
struct Overwrite {
    value: Value,
    conflicting_value: Option<Value>,
    location: Location,
    point: Point,
}

enum TraceResult<'a> {
    Continue(TrackedValue<'a>),
    /// The path delivers the value.
    Defined,
    /// The value never reaches the tracked location on this path.
    Missing,
    Overwritten(TrackedValue<'a>, Overwrite),
}

enum SearchResult<'a> {
    /// The path is `nodes[first]` and its successors.
    Overwritten {
        tracked: TrackedValue<'a>,
        overwrite: Overwrite,
        nodes: Vec<PathNode<'a>>,
        first: usize,
    },
    Defined,
    Unknown,
}

/// One block of a path, up to instruction `last`. `next` indexes the following node.
struct PathNode<'a> {
    tracked: TrackedValue<'a>,
    last: Inst,
    next: Option<usize>,
}

pub fn trace_clobber(compiled: &Compiled, error: &CheckError) -> Option<LocationConflict> {
    let Compiled { function, allocation, .. } = compiled;
    let (value, location) = (error.value?, error.location?);
    let is_read_from_location = |index: usize| {
        function.operands()[index].value == value && allocation.operands[index] == Some(location)
    };
    let mut insts = function.insts().filter(|&inst| function.inst(inst).span == error.span);
    let use_inst =
        insts.find(|&inst| function.inst(inst).use_indexes().any(is_read_from_location))?;

    let start = TrackedValue {
        value,
        phi_result: value,
        location,
        candidate_overwrite: None,
        store: None,
        is_before_def: false,
    };
    let SearchResult::Overwritten { tracked, overwrite, nodes, first } =
        search_paths(compiled, use_inst, start, &[])
    else {
        return None;
    };
    if let Some((store, store_overwrite)) = tracked.store
        && overwrite.conflicting_value.is_some()
        && is_valid_without_store(compiled, use_inst, start, store)
    {
        let overwrite =
            Overwrite { conflicting_value: overwrite.conflicting_value, ..store_overwrite };
        return build_conflict(compiled, &nodes, first, overwrite);
    }
    build_conflict(compiled, &nodes, first, overwrite).filter(|_| !tracked.is_before_def)
}

/// Whether the slot would still hold the value without `store` and the stores just before it.
fn is_valid_without_store<'a>(
    compiled: &'a Compiled,
    use_inst: Inst,
    start: TrackedValue<'a>,
    store: &'a Move,
) -> bool {
    let mut skipped_stores = vec![store];
    while skipped_stores.len() <= MAX_SKIPPED_STORES {
        match search_paths(compiled, use_inst, start, &skipped_stores) {
            SearchResult::Defined => return true,
            SearchResult::Overwritten {
                tracked: TrackedValue { store: Some((earlier_store, _)), .. },
                ..
            } => skipped_stores.push(earlier_store),
            _ => break,
        }
    }
    false
}

/// Searches backward from the read at `use_inst`, breadth first, as if `skipped_stores` did not run.
fn search_paths<'a>(
    compiled: &'a Compiled,
    use_inst: Inst,
    tracked: TrackedValue<'a>,
    skipped_stores: &[&Move],
) -> SearchResult<'a> {
    let Compiled { function, allocation, .. } = compiled;
    let mut outcome = SearchResult::Unknown;
    let mut nodes = vec![PathNode { tracked, last: use_inst, next: None }];
    let (mut queue, mut visited, mut step_count) = (VecDeque::from([0]), FxHashSet::default(), 0);
    'nodes: while let Some(index) = queue.pop_front().filter(|_| step_count < MAX_SEARCH_STEPS) {
        let PathNode { mut tracked, last, .. } = nodes[index];
        let block = function.get_inst_block(last);
        for inst in function.block_insts(block).rev().skip_while(|&inst| inst > last) {
            step_count += 1 + allocation.moves_before[inst].len();
            let is_use_inst = index == 0 && inst == use_inst;
            let result = if is_use_inst {
                TraceResult::Continue(tracked)
            } else {
                trace_inst(compiled, inst, tracked)
            };
            let result =
                result.trace_moves(&allocation.moves_before[inst], Point::at(inst), skipped_stores);
            match result {
                TraceResult::Continue(earlier_value) => tracked = earlier_value,
                TraceResult::Defined => {
                    outcome = SearchResult::Defined;
                    continue 'nodes;
                }
                TraceResult::Missing => continue 'nodes,
                TraceResult::Overwritten(tracked, overwrite) => {
                    return SearchResult::Overwritten { tracked, overwrite, nodes, first: index };
                }
            }
        }
        for &edge in function.incoming_edges(block) {
            step_count += 1 + allocation.edge_moves[edge].len();
            match trace_edge(compiled, edge, tracked, skipped_stores) {
                TraceResult::Continue(tracked)
                    if visited.insert((edge, tracked.value, tracked.location)) =>
                {
                    let last = function.terminator(function.edge(edge).from);
                    queue.push_back(nodes.len());
                    nodes.push(PathNode { tracked, last, next: Some(index) });
                }
                TraceResult::Overwritten(tracked, overwrite) => {
                    return SearchResult::Overwritten { tracked, overwrite, nodes, first: index };
                }
                TraceResult::Defined => outcome = SearchResult::Defined,
                _ => {}
            }
        }
    }
    outcome
}

impl<'a> TrackedValue<'a> {
    fn make_overwrite(self, conflicting_value: Option<Value>, point: Point) -> Overwrite {
        Overwrite { value: self.value, conflicting_value, location: self.location, point }
    }

    fn into_overwritten(self, conflicting_value: Option<Value>, point: Point) -> TraceResult<'a> {
        TraceResult::Overwritten(
            self,
            self.candidate_overwrite.unwrap_or(self.make_overwrite(conflicting_value, point)),
        )
    }

    /// The requirement before a copy of `moved_value` from `from` to the tracked location.
    fn trace_copy(self, from: Location, moved_value: Option<Value>, point: Point) -> Self {
        let other = moved_value
            .filter(|&moved_value| moved_value != self.value && moved_value != self.phi_result);
        let candidate_overwrite = self
            .candidate_overwrite
            .or(other.map(|conflicting_value| self.make_overwrite(Some(conflicting_value), point)));
        Self { location: from, candidate_overwrite, ..self }
    }
}

impl<'a> TraceResult<'a> {
    /// Continues the trace backward through `moves`, which execute at `point`.
    fn trace_moves(self, moves: &'a [Move], point: Point, skipped_stores: &[&Move]) -> Self {
        let TraceResult::Continue(mut tracked) = self else { return self };
        for inserted_move in moves.iter().rev() {
            if inserted_move.to != tracked.location
                || skipped_stores.iter().any(|&store| std::ptr::eq(store, inserted_move))
            {
                continue;
            }
            if inserted_move.to.slot().is_some() && tracked.candidate_overwrite.is_none() {
                tracked.store =
                    tracked.store.or(Some((inserted_move, tracked.make_overwrite(None, point))));
            }
            match inserted_move.from.location() {
                Some(from) => tracked = tracked.trace_copy(from, inserted_move.value, point),
                None if inserted_move.value.is_none_or(|value| value == tracked.value) => {
                    return TraceResult::Defined;
                }
                None => return tracked.into_overwritten(inserted_move.value, point),
            }
        }
        TraceResult::Continue(tracked)
    }
}

fn trace_inst<'a>(compiled: &Compiled, inst: Inst, tracked: TrackedValue<'a>) -> TraceResult<'a> {
    let Compiled { function, machine, allocation, .. } = compiled;
    let (instruction, point) = (function.inst(inst), Point::after(inst));
    let locate_operand =
        |index: usize| Some((function.operands()[index].value, allocation.operands[index]?));
    let overwriting_def =
        instruction.def_indexes().filter_map(locate_operand).find(|def| def.1 == tracked.location);
    let source = instruction.use_indexes().next().filter(|_| instruction.kind == InstKind::Copy);
    let is_clobbered =
        |register| function.compute_actual_clobbers(inst, machine).contains(register);
    match (overwriting_def, source.and_then(locate_operand)) {
        (Some((value, _)), _) if value == tracked.value => TraceResult::Defined,
        (Some((value, _)), Some((_, from))) => {
            TraceResult::Continue(tracked.trace_copy(from, Some(value), point))
        }
        (Some((value, _)), None) => tracked.into_overwritten(Some(value), point),
        (None, Some((value, _))) if function.defines_value(inst, tracked.value) => {
            TraceResult::Continue(TrackedValue { value, ..tracked })
        }
        _ if tracked.location.register().is_some_and(is_clobbered) => {
            tracked.into_overwritten(None, point)
        }
        // The def wrote another location: a move of another value is wrong, or a move is missing.
        _ if function.defines_value(inst, tracked.value) => match tracked.candidate_overwrite {
            Some(_) => tracked.into_overwritten(None, point),
            None if tracked.store.is_some() => {
                TraceResult::Continue(TrackedValue { is_before_def: true, ..tracked })
            }
            None => TraceResult::Missing,
        },
        _ => TraceResult::Continue(tracked),
    }
}

fn trace_edge<'a>(
    compiled: &'a Compiled,
    edge: Edge,
    mut tracked: TrackedValue<'a>,
    skipped_stores: &[&Move],
) -> TraceResult<'a> {
    let Compiled { function, allocation, analysis, .. } = compiled;
    let block_start = function.get_block_range(function.edge(edge).to).first;
    let moves = &allocation.edge_moves[edge];
    if let Some((_, input)) = function.edge_copies(edge).find(|copy| copy.0 == tracked.value) {
        // Of two results that are given one register, only the first is moved there.
        let shares_register = |&(other, other_input): &(Value, _)| {
            let register =
                super::locations::find_register_at(&allocation.segments[other], block_start);
            other_input != input
                && register.map(Location::Register) == Some(tracked.location)
                && analysis.intervals.find_range_at(other, block_start).is_some()
        };
        let other = function.edge_copies(edge).find(shares_register);
        tracked.candidate_overwrite =
            tracked.candidate_overwrite.or(other.map(|(conflicting_value, _)| {
                tracked.make_overwrite(Some(conflicting_value), block_start)
            }));
        match (input.value(), tracked.candidate_overwrite) {
            (Some(value), _) => (tracked.phi_result, tracked.value) = (tracked.value, value),
            (None, Some(_)) => return tracked.into_overwritten(None, block_start),
            (None, None) => return TraceResult::Defined,
        }
    }
    TraceResult::Continue(tracked).trace_moves(moves, block_start, skipped_stores)
}

fn build_conflict(
    compiled: &Compiled,
    nodes: &[PathNode],
    first: usize,
    Overwrite { value, conflicting_value, location, point: write_point }: Overwrite,
) -> Option<LocationConflict> {
    let function = &compiled.function;
    let path_nodes = std::iter::successors(Some(&nodes[first]), |node| Some(&nodes[node.next?]));
    let get_node_range = |node: &PathNode| {
        let start = function.get_block_range(function.get_inst_block(node.last)).first;
        Range::new(start, Point::at(node.last))
    };
    let mut path: Vec<_> = path_nodes.map(get_node_range).collect();
    // A candidate overwrite lies later on the path than the point where the search ended.
    path.drain(..path.iter().position(|range| range.contains(write_point)).unwrap_or(0));
    if path[0].contains(write_point) {
        path[0].first = write_point;
    }
    // A stale copy of the same value is not a conflict; the checker's message describes it.
    (conflicting_value != Some(value)).then_some(LocationConflict {
        value,
        conflicting_value,
        location,
        path,
    })
}
