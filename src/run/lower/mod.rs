//! Lowers one source or allocated function to operations.

mod instruction;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::memory;
use super::operation::{CellRef, Op, Output, Position};
use super::program::{FrameMetadata, Layout, LoweredFunction, Program, get_header_span};
use super::trap::{INVALID_ALLOCATION_HELP, Trap, TrapResult};
use crate::allocation::listing::Line;
use crate::allocation::{Allocation, Location, Move, MoveSource};
use crate::ir::semantics::FunctionSemantics;
use crate::ir::{Block, Constant, Edge, Function, Inst, InstKind, PhiInput, ValueType};
use crate::support::Diagnostic;

struct Lowering<'a> {
    program: &'a mut Program,
    function: &'a Function,
    semantics: &'a FunctionSemantics,
    allocation: Option<&'a Allocation>,
    constant_types: SecondaryMap<Constant, Option<ValueType>>,
    /// The first operation of each block, and of each edge that has any of its own.
    block_starts: SecondaryMap<Block, u32>,
    edge_starts: SecondaryMap<Edge, Option<u32>>,
    result_area: Layout,
}

/// Appends the lowered function to `program`.
pub fn lower_function(
    program: &mut Program,
    function: &Function,
    semantics: &FunctionSemantics,
    allocation: Option<&Allocation>,
) -> Result<(), Diagnostic> {
    let entry = program.operations.len();
    let mut lowering = Lowering {
        program,
        function,
        semantics,
        allocation,
        constant_types: SecondaryMap::new(),
        block_starts: SecondaryMap::new(),
        edge_starts: SecondaryMap::new(),
        result_area: Layout { bytes: 0, alignment: memory::WORD_BYTES },
    };
    let parameters =
        function.inst(Inst::new(0)).def_indexes().map(|def| lowering.lower_operand(def));
    let parameters: TrapResult<_> = parameters.collect();
    let parameters = parameters.map_err(|trap| trap.into_diagnostic(get_header_span(function)))?;

    // Jumps may go forward, so all lines are laid out before any is lowered.
    match allocation {
        Some(allocation) => lowering.lay_out_allocated(allocation),
        None => lowering.lay_out_source(),
    }
    for index in entry..lowering.program.positions.len() {
        let operation = lowering.lower_line(lowering.program.positions[index].line);
        lowering.program.operations.push(operation.unwrap_or_else(Op::Trap));
    }
    let result_area = lowering.result_area;
    program.functions.push(LoweredFunction {
        function: function.clone(),
        signature: semantics.signature.clone(),
        entry,
        parameters,
        result_area,
        frame_metadata: allocation.map(FrameMetadata::new),
    });
    Ok(())
}

impl Lowering<'_> {
    fn add_position(&mut self, position: Position) {
        let next = self.program.positions.len() as u32;
        match position.line {
            Line::Label(block) => self.block_starts[block] = next,
            Line::EdgeLabel(edge) => self.edge_starts[edge] = Some(next),
            Line::Header | Line::Elided(_) => {}
            Line::Inst(_) | Line::Move(..) | Line::EdgeJump(_) => {
                self.program.positions.push(position);
            }
        }
    }

    fn lay_out_allocated(&mut self, allocation: &Allocation) {
        let function = self.function;
        for (result, input) in function.edges().flat_map(|edge| function.edge_copies(edge)) {
            if let PhiInput::Constant(constant) = input {
                self.constant_types[constant] = Some(function.value_type(result));
            }
        }
        let mut index = 0;
        allocation.code(function).for_each_line(|line, address| {
            self.add_position(Position { line, index, address });
            index += 1;
        });
    }

    /// An edge into phis gets its own block, whose jump performs the phi copies.
    fn lay_out_source(&mut self) {
        let function = self.function;
        let mut add_line = |line| self.add_position(Position { line, index: 0, address: 0 });
        let has_phis = |edge: &Edge| function.edge_copies(*edge).next().is_some();
        for block in function.blocks() {
            add_line(Line::Label(block));
            for inst in function.block_insts(block) {
                match function.inst(inst).kind {
                    InstKind::Entry => {}
                    InstKind::FallThrough => {
                        function
                            .outgoing_edges(block)
                            .filter(has_phis)
                            .map(Line::EdgeJump)
                            .for_each(&mut add_line);
                    }
                    _ => add_line(Line::Inst(inst)),
                }
            }
        }
        for edge in function.edges().filter(has_phis) {
            if function.inst(function.terminator(function.edge(edge).from)).kind
                == InstKind::Terminator
            {
                add_line(Line::EdgeLabel(edge));
                add_line(Line::EdgeJump(edge));
            }
        }
    }

    fn lower_line(&mut self, line: Line) -> TrapResult<Op> {
        match line {
            Line::Inst(inst) => self.lower_instruction(inst),
            Line::Move(_, inserted_move) => self.lower_move(inserted_move),
            Line::EdgeJump(edge) => Ok(self.lower_edge_jump(edge)),
            _ => unreachable!("only instructions, moves and edge jumps are laid out"),
        }
    }

    fn lower_edge_jump(&mut self, edge: Edge) -> Op {
        let function = self.function;
        let target = self.block_starts[function.edge(edge).to];
        if self.allocation.is_some() {
            return Op::Jump { target };
        }
        let copies = function.edge_copies(edge).map(|(result, input)| {
            let value_type = function.value_type(result);
            let from = match input {
                PhiInput::Value(value) => make_frame_cell_ref(value.index()),
                PhiInput::Constant(id) => {
                    self.program.intern_literal(self.semantics.constants[id], value_type)
                }
            };
            (
                from,
                Output {
                    cell_ref: make_frame_cell_ref(result.index()),
                    value_type,
                    capacity: ValueType::Wide.bytes(),
                },
            )
        });
        Op::Phis { copies: copies.collect(), target }
    }

    fn lower_move(&mut self, inserted_move: Move) -> TrapResult<Op> {
        let from = match inserted_move.from {
            MoveSource::Location(location) => {
                self.lower_location(location, ValueType::Long)?.cell_ref
            }
            MoveSource::Constant(constant) => {
                let value_type = self.constant_types[constant];
                let value_type = value_type.ok_or_else(|| {
                    Trap::new("loads an unknown constant", INVALID_ALLOCATION_HELP)
                })?;
                self.program.intern_literal(self.semantics.constants[constant], value_type)
            }
        };
        Ok(Op::Move { from, to: self.lower_location(inserted_move.to, ValueType::Long)? })
    }

    fn lower_location(&self, location: Location, value_type: ValueType) -> TrapResult<Output> {
        let cell_and_capacity = match location {
            Location::Register(register) if !register.is_full() => {
                let help = "only the checker models register aliases";
                return Err(Trap::new("uses a sub-register or a register group", help));
            }
            Location::Register(register) => {
                let machine = self.program.machine.as_ref();
                let exists = machine.is_some_and(|machine| machine.has_register(register));
                let cell_ref = CellRef { index: register.index() as u32, in_frame: false };
                exists
                    .then_some((cell_ref, ValueType::Wide.bytes()))
                    .ok_or("a register that the machine")
            }
            Location::Slot(slot) => {
                let data = self.allocation.and_then(|allocation| allocation.frame.slots.get(slot));
                let capacity = data.map(|data| data.bytes.try_into().unwrap_or(u8::MAX));
                capacity
                    .map(|capacity| (make_frame_cell_ref(slot.index()), capacity))
                    .ok_or("a slot that the frame")
            }
        };
        let (cell_ref, capacity) = cell_and_capacity.map_err(|description| {
            Trap::new(format!("uses {description} does not have"), INVALID_ALLOCATION_HELP)
        })?;
        Ok(Output { cell_ref, value_type, capacity })
    }

    /// Resolves the operand at `index` in the function's operand table to a cell.
    fn lower_operand(&self, index: usize) -> TrapResult<Output> {
        let operand = self.function.operands()[index];
        let value_type = self.function.value_type(operand.value);
        let Some(allocation) = self.allocation else {
            let cell_ref = make_frame_cell_ref(operand.value.index());
            return Ok(Output { cell_ref, value_type, capacity: ValueType::Wide.bytes() });
        };
        let make_missing_error = |description: &str, location| {
            let name = self.function.value_name(operand.value);
            Trap::new(format!("has no {description} for {name}"), INVALID_ALLOCATION_HELP)
                .with_operand(Some(operand.value), location)
        };
        let location =
            allocation.operands[index].ok_or_else(|| make_missing_error("location", None))?;
        let output = self.lower_location(location, value_type)?;
        let is_compatible = match location {
            Location::Register(register) => {
                register.bank() == value_type.bank() || operand.constraint.is_fixed()
            }
            Location::Slot(_) => !operand.constraint.needs_register(),
        };
        if !is_compatible {
            let machine = self.program.machine.as_ref().expect("allocated code has a machine");
            let description = format!("{} register", machine.bank_name(value_type.bank()));
            return Err(make_missing_error(&description, Some(location)));
        }
        Ok(output)
    }
}

fn make_frame_cell_ref(index: usize) -> CellRef {
    CellRef { index: index as u32, in_frame: true }
}
