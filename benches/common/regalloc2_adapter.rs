//! Translates a function's allocation problem to regalloc2, and costs the result as `Stats` does.

use std::collections::HashMap;

use cranelift_entity::EntityRef;
use regalloc2::{
    Algorithm, Block, Ctx, Edit, Inst, InstRange, MachineEnv, Operand, OperandConstraint,
    OperandKind, OperandPos, Output, PReg, PRegSet, RegClass, RegallocOptions, VReg,
};
use regscope::ir::{self, Bank, InstKind, PhiInput, Point, Value};
use regscope::pipeline::Compiled;
use regscope::target::{Register, RegisterSet};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub memory_ops: u64,
    pub moves: u64,
    /// The callee-saved registers that are used.
    pub saves: u64,
}

#[derive(Clone)]
pub struct Regalloc2Function {
    env: MachineEnv,
    blocks: Vec<BlockData>,
    insts: Vec<InstData>,
    operands: Vec<Operand>,
    vreg_count: usize,
    /// The operands whose fixed location is not an allocatable register, and whether it is a slot.
    /// regalloc2 may assign them anywhere and is charged for the move, as regscope is.
    unallocatable_operands: HashMap<usize, bool>,
}

#[derive(Clone, Default)]
struct BlockData {
    insts: std::ops::Range<usize>,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
    parameters: Vec<VReg>,
    /// For the parameters of the only successor.
    arguments: Vec<VReg>,
    weight: u64,
}

#[derive(Clone)]
struct InstData {
    operands: std::ops::Range<u32>,
    clobbers: PRegSet,
    is_branch: bool,
    is_return: bool,
}

fn to_reg_class(bank: Bank) -> RegClass {
    if bank == Bank::INTEGER { RegClass::Int } else { RegClass::Float }
}

fn to_preg(register: Register) -> PReg {
    PReg::new(register.number().into(), to_reg_class(register.bank()))
}

fn to_preg_set(registers: RegisterSet) -> PRegSet {
    registers.iter().map(to_preg).collect()
}

fn to_vreg(function: &ir::Function, value: Value) -> VReg {
    VReg::new(value.index(), to_reg_class(function.value_type(value).bank()))
}

/// regalloc2 cannot insert moves on a critical edge, or on one whose branch has operands.
fn needs_edge_block(function: &ir::Function, edge: ir::Edge) -> bool {
    let ir::EdgeData { from, to, .. } = function.edge(edge);
    let is_jump = function.outgoing_edges(from).len() == 1
        && function.uses(function.terminator(from)).is_empty();
    !is_jump && (function.incoming_edges(to).len() > 1 || function.phis(to).next().is_some())
}

impl Regalloc2Function {
    /// Takes the constraints from `compiled`, and nothing of its allocation.
    pub fn from_compiled(compiled: &Compiled) -> Self {
        let Compiled { function, machine, analysis, .. } = compiled;
        let split_by_class = |set: RegisterSet| {
            let [integer, float] =
                [Bank::INTEGER, Bank::FLOAT].map(|bank| to_preg_set(set.in_bank(bank)));
            [integer, float, PRegSet::empty()]
        };
        let env = MachineEnv {
            preferred_regs_by_class: split_by_class(
                machine.registers.difference(machine.callee_saved()),
            ),
            non_preferred_regs_by_class: split_by_class(
                machine.registers.difference(machine.call_clobbers),
            ),
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let (blocks, insts, operands, vreg_count) =
            (vec![], vec![], vec![], function.values().len());
        let mut translated_function = Self {
            env,
            blocks,
            insts,
            operands,
            vreg_count,
            unallocatable_operands: HashMap::new(),
        };

        // Each block is followed by the blocks of its split edges.
        let split_edges =
            |block| function.outgoing_edges(block).filter(|&edge| needs_edge_block(function, edge));
        let mut block_numbers = vec![0];
        for block in function.blocks() {
            block_numbers.push(block_numbers[block.index()] + 1 + split_edges(block).count());
        }
        let get_target = |edge| Block::new(block_numbers[function.edge(edge).to.index()]);
        for block in function.blocks() {
            let weight = analysis.flow.loop_weight(block);
            let (start, mut data) = (translated_function.insts.len(), BlockData::default());
            data.parameters = function.phis(block).map(|phi| to_vreg(function, phi.1)).collect();
            for inst in function.block_insts(block) {
                if inst == function.terminator(block) {
                    let unsplit_edges = function
                        .outgoing_edges(block)
                        .filter(|&edge| !needs_edge_block(function, edge));
                    unsplit_edges.for_each(|edge| {
                        translated_function.add_block_arguments(function, edge, &mut data)
                    });
                }
                translated_function.translate_inst(compiled, inst);
            }
            let mut edge_blocks = (block_numbers[block.index()] + 1..).map(Block::new);
            data.successors.extend(function.outgoing_edges(block).map(|edge| {
                if needs_edge_block(function, edge) {
                    edge_blocks.next().unwrap()
                } else {
                    get_target(edge)
                }
            }));
            translated_function.blocks.push(BlockData {
                insts: start..translated_function.insts.len(),
                weight,
                ..data
            });
            for edge in split_edges(block) {
                let weight = weight.min(analysis.flow.loop_weight(function.edge(edge).to));
                let (start, mut data) = (translated_function.insts.len(), BlockData::default());
                translated_function.add_block_arguments(function, edge, &mut data);
                translated_function.push_inst(&[], PRegSet::empty()).is_branch = true;
                let (insts, successors) =
                    (start..translated_function.insts.len(), vec![get_target(edge)]);
                translated_function.blocks.push(BlockData { insts, successors, weight, ..data });
            }
        }
        for from in 0..translated_function.blocks.len() {
            for to in translated_function.blocks[from].successors.clone() {
                translated_function.blocks[to.index()].predecessors.push(Block::new(from));
            }
        }
        translated_function
    }

    /// A constant is materialized just before the branch, in a register or directly in a slot.
    fn add_block_arguments(
        &mut self,
        function: &ir::Function,
        edge: ir::Edge,
        block: &mut BlockData,
    ) {
        for (result, input) in function.edge_copies(edge) {
            block.arguments.push(match input {
                PhiInput::Value(value) => to_vreg(function, value),
                PhiInput::Constant(_) => {
                    let constant = VReg::new(self.vreg_count, to_vreg(function, result).class());
                    self.vreg_count += 1;
                    self.push_inst(&[Operand::any_def(constant)], PRegSet::empty());
                    constant
                }
            });
        }
    }

    fn translate_inst(&mut self, compiled: &Compiled, inst: ir::Inst) {
        let Compiled { function, machine, analysis, .. } = compiled;
        let (kind, uses) = (function.inst(inst).kind, function.uses(inst));
        // regalloc2 cannot commute operands, so prefer to reuse an operand that dies here.
        let is_live_after =
            |value| analysis.intervals.find_range_at(value, Point::after(inst)).is_some();
        let reused_index = (0..uses.len())
            .filter(|&index| {
                uses[index].constraint == ir::OperandConstraint::Reused { def: 0 }
                    || kind == InstKind::Copy
            })
            .min_by_key(|&index| is_live_after(uses[index].value));
        // A shift reads its count register without clobbering it.
        let mut clobbers =
            function.compute_actual_clobbers(inst, machine).intersection(machine.registers);
        let defs = function.defs(inst).iter().map(|def| (def, OperandKind::Def));
        let mut operands = Vec::new();
        for (operand, kind) in uses.iter().map(|operand| (operand, OperandKind::Use)).chain(defs) {
            let is_def = kind == OperandKind::Def;
            let constraint = match (operand.constraint, reused_index) {
                (_, Some(index)) if is_def => OperandConstraint::Reuse(index),
                (ir::OperandConstraint::Register | ir::OperandConstraint::Reused { .. }, _) => {
                    OperandConstraint::Reg
                }
                (ir::OperandConstraint::Anywhere, _) => OperandConstraint::Any,
                (ir::OperandConstraint::Fixed(register), _)
                    if machine.registers.contains(register) =>
                {
                    if is_def {
                        clobbers.remove(register);
                    }
                    OperandConstraint::FixedReg(to_preg(register))
                }
                (ir::OperandConstraint::Fixed(_) | ir::OperandConstraint::Stack(_), _) => {
                    let operand_index = self.operands.len() + operands.len();
                    self.unallocatable_operands.insert(
                        operand_index,
                        matches!(operand.constraint, ir::OperandConstraint::Stack(_)),
                    );
                    OperandConstraint::Any
                }
                (ir::OperandConstraint::Tied | ir::OperandConstraint::KeepAlive, _) => {
                    panic!("C has no such operands")
                }
            };
            // regalloc2 already treats the other operands of a reusing instruction as late uses.
            let is_late = is_def || operand.late && reused_index.is_none();
            let position = if is_late { OperandPos::Late } else { OperandPos::Early };
            operands.push(Operand::new(
                to_vreg(function, operand.value),
                constraint,
                kind,
                position,
            ));
        }
        let is_exit = function.outgoing_edges(function.get_inst_block(inst)).len() == 0;
        let data = self.push_inst(&operands, to_preg_set(clobbers));
        data.is_branch = kind.is_terminator() && !is_exit;
        data.is_return = kind.is_terminator() && is_exit;
    }

    fn push_inst(&mut self, operands: &[Operand], clobbers: PRegSet) -> &mut InstData {
        let start = self.operands.len() as u32;
        self.operands.extend(operands);
        let operands = start..self.operands.len() as u32;
        self.insts.push_mut(InstData { operands, clobbers, is_branch: false, is_return: false })
    }

    pub fn run_regalloc2<'a>(&self, algorithm: Algorithm, context: &'a mut Ctx) -> &'a Output {
        let options = RegallocOptions { algorithm, ..RegallocOptions::default() };
        regalloc2::run_with_ctx(self, &self.env, &options, context).unwrap()
    }

    /// Renumbers the blocks, keeping the instructions. regalloc2's checker rejects valid code if a
    /// block precedes all of its predecessors.
    fn renumber_breadth_first(&self) -> Self {
        let (mut blocks, mut block_numbers) =
            (vec![self.blocks[0].clone()], vec![0; self.blocks.len()]);
        for next in 0..self.blocks.len() {
            for to in blocks[next].successors.clone() {
                if block_numbers[to.index()] == 0 {
                    block_numbers[to.index()] = blocks.len();
                    blocks.push(self.blocks[to.index()].clone());
                }
            }
        }
        let neighbor_lists =
            blocks.iter_mut().flat_map(|block| [&mut block.successors, &mut block.predecessors]);
        neighbor_lists
            .flatten()
            .for_each(|block| *block = Block::new(block_numbers[block.index()]));
        Self { blocks, ..self.clone() }
    }

    /// Also reorders the instructions breadth-first. Fastalloc miscompiles a use before its def.
    pub fn reorder_for_fastalloc(&self) -> Self {
        let mut translated_function = Self { insts: Vec::new(), ..self.renumber_breadth_first() };
        for block in &mut translated_function.blocks {
            let start = translated_function.insts.len();
            translated_function.insts.extend_from_slice(&self.insts[block.insts.clone()]);
            block.insts = start..translated_function.insts.len();
        }
        translated_function
    }

    /// Allocates with `algorithm`, validates input and output with regalloc2, and returns the cost.
    pub fn compute_checked_cost(&self, algorithm: Algorithm) -> Cost {
        let options = RegallocOptions { algorithm, validate_ssa: true, verbose_log: false };
        let output = regalloc2::run(self, &self.env, &options).unwrap();
        let renumbered_function = self.renumber_breadth_first();
        let mut checker = regalloc2::checker::Checker::new(&renumbered_function, &self.env);
        checker.prepare(&output);
        checker.run().unwrap();

        let mut cost = Cost::default();
        let mut used_registers = PRegSet::empty();
        for (index, block) in self.blocks.iter().enumerate() {
            for item in output.block_insts_and_edits(self, Block::new(index)) {
                let allocations = match item {
                    regalloc2::InstOrEdit::Inst(inst) => {
                        let first = self.insts[inst.index()].operands.start as usize;
                        for (index, allocation) in (first..).zip(output.inst_allocs(inst)) {
                            match self.unallocatable_operands.get(&index) {
                                Some(true) => cost.memory_ops += block.weight,
                                Some(false) if allocation.is_reg() => cost.moves += block.weight,
                                _ => {}
                            }
                        }
                        output.inst_allocs(inst)
                    }
                    regalloc2::InstOrEdit::Edit(&Edit::Move { from, to }) => {
                        cost.moves += block.weight * u64::from(from.is_reg() && to.is_reg());
                        &[from, to]
                    }
                };
                cost.memory_ops += block.weight
                    * allocations.iter().filter(|allocation| allocation.is_stack()).count() as u64;
                used_registers.union_from(
                    allocations.iter().filter_map(|allocation| allocation.as_reg()).collect(),
                );
            }
        }
        let save_counts =
            self.env.non_preferred_regs_by_class.map(|set| (set & used_registers).len());
        Cost { saves: save_counts.into_iter().map(u64::from).sum(), ..cost }
    }
}

impl regalloc2::Function for Regalloc2Function {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(Inst::new(insts.start), Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.insts[inst.index()].is_return
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.insts[inst.index()].is_branch
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        let operands = &self.insts[inst.index()].operands;
        &self.operands[operands.start as usize..operands.end as usize]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.insts[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.vreg_count
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
