//! Facts about a function, computed from its operands and edges alone.

use cranelift_entity::EntityRef;
use regscope::analysis::Numbering;
use regscope::ir::{Block, Function, Inst, InstKind, OperandConstraint, Point, Range, Value};

/// A use or a def. Keep-alive uses and phis are not accesses.
#[derive(Clone, Copy)]
pub struct Access {
    pub point: Point,
    pub is_use: bool,
    pub needs_register: bool,
}

pub struct ProgramFacts<'a> {
    function: &'a Function,
    /// The sorted values that are live after each instruction.
    live_after: Vec<Vec<Value>>,
    /// The sorted values that need a location at each point, which include dead defs.
    live_at: Vec<Vec<Value>>,
    /// For each value, the ascending points at which it is in `live_at`.
    points: Vec<Vec<Point>>,
    /// For each value, in ascending order, with a use before a def.
    accesses: Vec<Vec<Access>>,
    /// For each value, the least value that a chain of moves connects it with.
    webs: Vec<usize>,
}

pub fn has_use(function: &Function, inst: Inst, value: Value) -> bool {
    function.uses(inst).iter().any(|operand| operand.value == value)
}

pub fn has_phi_result(function: &Function, block: Block, value: Value) -> bool {
    function.phis(block).any(|(_, result)| result == value)
}

pub fn has_phi_input(function: &Function, block: Block, value: Value) -> bool {
    function.outgoing_copies(block).iter().any(|copy| copy.2.value() == Some(value))
}

impl<'a> ProgramFacts<'a> {
    pub fn new(function: &'a Function, numbering: Numbering) -> Self {
        let [live_before, live_after] = compute_liveness(function);
        let mut live_at = vec![Vec::new(); 2 * function.insts().len()];
        let mut accesses = vec![Vec::new(); function.values().len()];
        for inst in function.insts() {
            let (at, after) = (Point::at(inst), Point::after(inst));
            live_at[at.0 as usize].extend(&live_before[inst.index()]);
            live_at[after.0 as usize].extend(match function.inst(inst).kind.is_terminator() {
                true => live_before.get(inst.index() + 1).map_or(&[][..], Vec::as_slice),
                false => &live_after[inst.index()],
            });
            let uses = function.uses(inst).iter().map(|operand| (operand, true, at));
            let defs =
                function.defs(inst).iter().map(|def| (def, false, numbering.def_point(inst)));
            for (operand, is_use, point) in uses.chain(defs) {
                let (value, needs_register) = (operand.value, operand.constraint.needs_register());
                live_at[point.0 as usize].push(value);
                if operand.constraint != OperandConstraint::KeepAlive {
                    accesses[value.index()].push(Access { point, is_use, needs_register });
                }
                if operand.late {
                    live_at[after.0 as usize].push(value);
                    if is_use && needs_register && !function.defines_value(inst, value) {
                        accesses[value.index()].push(Access {
                            point: after,
                            is_use,
                            needs_register,
                        });
                    }
                }
            }
        }
        accesses
            .iter_mut()
            .for_each(|list| list.sort_by_key(|access| (access.point, !access.is_use)));
        let mut points = vec![Vec::new(); function.values().len()];
        for (values, point) in live_at.iter_mut().zip(0..) {
            values.sort_unstable();
            values.dedup();
            values.iter().for_each(|value| points[value.index()].push(Point(point)));
        }
        Self { function, live_after, live_at, points, accesses, webs: compute_webs(function) }
    }

    pub fn get_live_at(&self, point: Point) -> &[Value] {
        &self.live_at[point.0 as usize]
    }

    pub fn is_live_at(&self, value: Value, point: Point) -> bool {
        self.get_live_at(point).binary_search(&value).is_ok()
    }

    pub fn is_live_after(&self, value: Value, inst: Inst) -> bool {
        self.live_after[inst.index()].binary_search(&value).is_ok()
    }

    pub fn is_live_across(&self, value: Value, inst: Inst) -> bool {
        self.is_live_after(value, inst) && !self.function.defines_value(inst, value)
    }

    /// The inputs of the function are defined before its entry block.
    pub fn is_live_in(&self, value: Value, block: Block) -> bool {
        let function = self.function;
        if block == function.entry_block() {
            return self.is_live_after(value, function.first_inst(block));
        }
        self.is_live_at(value, function.get_block_range(block).first)
            && !has_phi_result(function, block, value)
    }

    pub fn get_points(&self, value: Value) -> &[Point] {
        &self.points[value.index()]
    }

    pub fn get_points_in(&self, value: Value, range: Range) -> &[Point] {
        let points = self.get_points(value);
        &points[range.find_overlapping(points, |&point| Range::at(point))]
    }

    pub fn get_extent(&self, value: Value) -> Option<Range> {
        let points = self.get_points(value);
        Some(Range::new(*points.first()?, *points.last()?))
    }

    pub fn get_accesses_from(&self, value: Value, from: Point) -> &[Access] {
        let accesses = &self.accesses[value.index()];
        &accesses[accesses.partition_point(|access| access.point < from)..]
    }

    pub fn are_in_same_web(&self, a: Value, b: Value) -> bool {
        self.webs[a.index()] == self.webs[b.index()]
    }

    /// Whether a path without a def of `value` leads from `from` to `target`.
    pub fn has_path(&self, value: Value, from: Point, target: Inst) -> bool {
        let function = self.function;
        let mut visited = vec![false; function.insts().len()];
        let mut stack = vec![Inst::from_u32(from.0.div_ceil(2))];
        while let Some(inst) = stack.pop() {
            if inst == target {
                return true;
            }
            if std::mem::replace(&mut visited[inst.index()], true)
                || function.defines_value(inst, value)
            {
                continue;
            }
            if function.inst(inst).kind.is_terminator() {
                let successors = function.successors(function.get_inst_block(inst));
                let reachable_blocks =
                    successors.filter(|&block| !has_phi_result(function, block, value));
                stack.extend(reachable_blocks.map(|block| function.first_inst(block)));
            } else {
                stack.push(Inst::new(inst.index() + 1));
            }
        }
        false
    }
}

/// Returns the values that are live before and after each instruction, by walking back from each
/// use to the defs.
fn compute_liveness(function: &Function) -> [Vec<Vec<Value>>; 2] {
    // Each entry is an instruction, and whether the value is live after it rather than before it.
    let mut worklists = vec![Vec::new(); function.values().len()];
    for inst in function.insts() {
        function
            .uses(inst)
            .iter()
            .for_each(|operand| worklists[operand.value.index()].push((inst, false)));
    }
    for (edge, _, input) in function.all_edge_copies() {
        if let Some(value) = input.value() {
            worklists[value.index()].push((function.terminator(function.edge(edge).from), true));
        }
    }
    let mut live_sets = [(); 2].map(|()| vec![Vec::new(); function.insts().len()]);
    for (value, mut worklist) in function.values().zip(worklists) {
        while let Some((inst, is_after)) = worklist.pop() {
            let (set, block) = (
                &mut live_sets[usize::from(is_after)][inst.index()],
                function.get_inst_block(inst),
            );
            if set.last() == Some(&value) {
                continue;
            }
            set.push(value);
            if is_after {
                worklist.extend((!function.defines_value(inst, value)).then_some((inst, false)));
            } else if inst != function.first_inst(block) {
                worklist.push((Inst::new(inst.index() - 1), true));
            } else if !has_phi_result(function, block, value) {
                worklist.extend(
                    function.predecessors(block).map(|from| (function.terminator(from), true)),
                );
            }
        }
    }
    live_sets
}

fn compute_webs(function: &Function) -> Vec<usize> {
    let phi_pairs =
        function.all_edge_copies().filter_map(|(_, result, input)| Some([result, input.value()?]));
    let mut pairs = Vec::from_iter(phi_pairs);
    for inst in function.insts() {
        for (index, operand) in function.uses(inst).iter().enumerate() {
            let def = match operand.constraint {
                OperandConstraint::Reused { def } => usize::from(def),
                _ if index == 0 && function.inst(inst).kind == InstKind::Copy => 0,
                _ => continue,
            };
            pairs.push([operand.value, function.defs(inst)[def].value]);
        }
    }
    let mut webs = Vec::from_iter(0..function.values().len());
    while pairs.iter().any(|[a, b]| webs[a.index()] != webs[b.index()]) {
        for [a, b] in &pairs {
            let min_web = webs[a.index()].min(webs[b.index()]);
            [webs[a.index()], webs[b.index()]] = [min_web; 2];
        }
    }
    webs
}
