//! Calls, returns and variadic arguments.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::arithmetic::extend_integer;
use super::cell::{Cell, Poison};
use super::library::{self, CallArgument, VA_LIST_BYTES, VaList};
use super::operation::{Call, Input, Op, Output};
use super::program::{Definition, LoweredFunction, Program};
use super::trap::{Trap, TrapResult};
use super::{Run, Status};
use crate::allocation::listing::{Line, MovePosition};
use crate::ir::semantics::Type;
use crate::ir::{Value, ValueType};
use crate::support::Span;
use crate::support::limits;
use crate::support::text_format::format_count;
use crate::target::{ClobberMask, PRESERVED_BYTES, Register, RegisterSet};

/// Accounted sizes of a cell and an activation. Fixed, so that limits are host-independent.
const CELL_BYTES: u64 = 24;
const ACTIVATION_BYTES: u64 = 64;

/// The activation record of an active call.
#[derive(Clone)]
pub struct Activation {
    pub function: usize,
    /// Index of the frame's first cell in `Run::cells`.
    pub base: usize,
    /// Index of the call operation in the caller.
    pub caller: usize,
    /// The top of the stack before the call.
    saved_stack_top: u64,
    /// Address of the area that receives aggregates returned by this function's callees.
    result_area: u64,
    variadic: VaList,
    /// Restored on return. See `Run::save_preserved_registers`.
    preserved_registers: Vec<(Register, Cell)>,
}

impl Run {
    pub(super) fn get_current_activation(&self) -> &Activation {
        self.call_stack.last().expect("the first call is never popped")
    }

    pub(super) fn get_current_function(&self) -> &LoweredFunction {
        &self.program.functions[self.get_current_activation().function]
    }

    /// Each activation with the index of its current operation, innermost first.
    pub(super) fn iter_activations(&self) -> impl Iterator<Item = (&Activation, usize)> {
        let mut next = self.next_operation;
        self.call_stack
            .iter()
            .rev()
            .map(move |activation| (activation, std::mem::replace(&mut next, activation.caller)))
    }

    /// The source span of `operation`. Inserted code uses the span of the adjacent instruction.
    pub(super) fn find_source_span(&self, activation: &Activation, operation: usize) -> Span {
        let function = &self.program.functions[activation.function].function;
        let inst = match self.program.positions[operation].line {
            Line::Inst(inst) | Line::Move(MovePosition::Before(inst), _) => inst,
            Line::EdgeJump(edge) | Line::Move(MovePosition::OnEdge(edge), _) => {
                function.terminator(function.edge(edge).from)
            }
            _ => unreachable!("only instructions, moves and edge jumps are executed"),
        };
        function.inst(inst).span
    }

    pub(super) fn get_current_line(&self) -> u32 {
        self.find_source_span(self.get_current_activation(), self.next_operation).line
    }

    /// The mask of the call at the current operation. It is empty in a source program.
    fn get_current_clobber_mask(&self) -> ClobberMask {
        match (&self.program.machine, self.program.positions[self.next_operation].line) {
            (Some(machine), Line::Inst(call)) => {
                self.get_current_function().function.get_clobber_mask(call, machine)
            }
            _ => ClobberMask::default(),
        }
    }

    /// Poisons the registers that the call at the current operation clobbers.
    pub(super) fn poison_call_clobbers(&mut self) {
        let mask = self.get_current_clobber_mask();
        for register in mask.partly_clobbered.iter() {
            self.cells[register.index()] =
                self.cells[register.index()].truncate_to(PRESERVED_BYTES);
        }
        self.poison_registers(mask.clobbered, |line| Poison::Clobbered { line });
    }

    /// Every callee is allocated for the machine's mask. Returns the registers that the current
    /// call preserves beyond that, which the interpreter saves on the callee's behalf.
    fn save_preserved_registers(&self) -> Vec<(Register, Cell)> {
        let Some(machine) = self.program.machine.as_ref().filter(|_| !self.call_stack.is_empty())
        else {
            return Vec::new();
        };
        let default_mask = machine.compute_default_clobber_mask();
        let mask = self.get_current_clobber_mask();
        let possibly_clobbered = default_mask
            .clobbered
            .union(default_mask.partly_clobbered.difference(mask.partly_clobbered));
        let preserved_registers = possibly_clobbered.difference(mask.clobbered).iter();
        preserved_registers.map(|register| (register, self.cells[register.index()])).collect()
    }

    pub(super) fn poison_registers(
        &mut self,
        clobbered: RegisterSet,
        make_poison: fn(u32) -> Poison,
    ) {
        if !clobbered.is_empty() {
            let poison = Cell::Poison(make_poison(self.get_current_line()));
            clobbered.iter().for_each(|register| self.cells[register.index()] = poison);
        }
    }

    fn read_argument(&self, &(ref input, ty): &(Input, Type)) -> TrapResult<CallArgument> {
        let bits = match ty {
            Type::Aggregate(id) => self.read_address(input, self.program.layouts[id].bytes)?.into(),
            Type::SubWord(width) => extend_integer(self.read_number(input)?, width).into(),
            _ => self.read_escaping_bits(input)?,
        };
        Ok(CallArgument { bits, ty })
    }

    pub(super) fn execute_call(&mut self, program: &Program, call: &Call) -> TrapResult<()> {
        let address = self.read_number(&call.callee)?;
        let (mut arguments, mut environment) = (SmallVec::<CallArgument, 8>::new(), 0);
        for argument in &call.arguments {
            match self.read_argument(argument)? {
                CallArgument { bits, ty: Type::Environment } => environment = bits,
                argument => arguments.push(argument),
            }
        }
        match program.find_global(address).map(|global| (&global.name, global.definition)) {
            Some((_, Definition::Function(function))) => {
                self.enter_function(program, function, &mut arguments, environment)
            }
            Some((name, Definition::Builtin(builtin))) => {
                let result = library::call_builtin(builtin, &mut self.memory, &arguments);
                let result = result.map_err(|trap| trap.with_builtin_name(name))?;
                self.complete_call(
                    call,
                    Some(CallArgument { bits: result.into(), ty: Type::Base(ValueType::Long) }),
                )
            }
            Some((name, _)) => Err(Trap::new(
                format!("calls {name}, which is neither in this file nor built in"),
                if program.conventions.has_c_runtime {
                    "define it here: a run has only `$print` and the common functions of C"
                } else {
                    "define it here: a run has only `print`"
                },
            )),
            None => Err(Trap::new(
                format!("calls {address:#x}, which is not the address of a function"),
                "call a `$name`, or a temporary that holds one",
            )),
        }
    }

    pub(super) fn enter_function(
        &mut self,
        program: &Program,
        function: usize,
        arguments: &mut [CallArgument],
        environment: u128,
    ) -> TrapResult<()> {
        let lowered_function = &program.functions[function];
        let types = &lowered_function.signature.parameters;
        let named_count = types.iter().filter(|&&ty| ty != Type::Environment).count();
        self.check_call(lowered_function, named_count, arguments.len())?;

        // Fallible steps precede the frame push, so that errors report the caller's line.
        let saved_stack_top = self.memory.stack_top();
        for argument in arguments.iter_mut() {
            if let Type::Aggregate(id) = argument.ty {
                let copy = self.memory.push_stack(program.layouts[id])?;
                self.memory.copy(argument.bits as u64, copy, program.layouts[id].bytes)?;
                argument.bits = copy.into();
            }
        }
        let variadic_arguments =
            if lowered_function.signature.variadic { &arguments[named_count..] } else { &[] };
        let variadic = VaList::push_arguments(&mut self.memory, variadic_arguments)?;
        let result_area = self.memory.push_stack(lowered_function.result_area)?;
        let (mut remaining_arguments, mut parameters) =
            (arguments.iter(), SmallVec::<Cell, 8>::new());
        for (index, parameter) in lowered_function.parameters.iter().enumerate() {
            let bits = match types.get(index) {
                Some(Type::Environment) => environment,
                Some(_) => remaining_arguments.next().map_or(0, |argument| argument.bits),
                // The hidden parameter: the variadic arguments are on the stack instead.
                None => 0,
            };
            parameters.push(self.decode_cell(parameter.value_type, bits, "passes")?);
        }
        self.memory.reserve(compute_frame_bytes(lowered_function))?;

        let preserved_registers = self.save_preserved_registers();
        self.frame_base = self.cells.len();
        self.push_frame(program, lowered_function);
        let (base, caller) = (self.frame_base, self.next_operation);
        self.call_stack.push(Activation {
            function,
            base,
            caller,
            saved_stack_top,
            result_area,
            variadic,
            preserved_registers,
        });
        self.next_operation = lowered_function.entry;
        lowered_function
            .parameters
            .iter()
            .zip(parameters)
            .for_each(|(&to, cell)| self.write_cell(to, cell));
        Ok(())
    }

    fn check_call(
        &self,
        lowered_function: &LoweredFunction,
        named_count: usize,
        argument_count: usize,
    ) -> TrapResult<()> {
        let name = &lowered_function.function.name;
        if argument_count < named_count {
            let argument_count = format_count(argument_count, "argument");
            let message = format!("passes {argument_count} to {name}, which takes {named_count}");
            return Err(Trap::new(message, "pass one for each parameter"));
        }
        if self.call_stack.len() == limits::MAX_CALL_DEPTH {
            let message =
                format!("calls {name} past the limit of {} nested calls", limits::MAX_CALL_DEPTH);
            return Err(Trap::new(message, "check that the recursion ends, or write it as a loop"));
        }
        Ok(())
    }

    fn push_frame(&mut self, program: &Program, lowered_function: &LoweredFunction) {
        if lowered_function.frame_metadata.is_none() {
            // A temporary that is read before it is written is zero, as in a prepared function.
            let build_zero_cell =
                |index| Cell::new(0, lowered_function.function.value_type(Value::new(index)));
            return self
                .cells
                .extend((0..lowered_function.frame_cell_count()).map(build_zero_cell));
        }
        self.cells.resize(self.frame_base + lowered_function.frame_cell_count(), Cell::UNWRITTEN);
        // Callee-saved registers keep their contents: the callee's code must save and restore them.
        for register in program.machine.iter().flat_map(|machine| machine.call_clobbers.iter()) {
            self.cells[register.index()] = Cell::UNWRITTEN;
        }
    }

    pub(super) fn execute_return(
        &mut self,
        program: &Program,
        result: Option<&(Input, Type)>,
    ) -> TrapResult<()> {
        let mut result = result.map(|result| self.read_argument(result)).transpose()?;
        let [.., caller, callee] = &self.call_stack[..] else {
            let cell = result
                .map(|result| self.decode_cell(result.ty.value_type(), result.bits, "returns"))
                .transpose()?;
            return Err(Trap::from_exit_status(Status::Returned(
                cell.map(|cell| self.inspect_cell(cell)),
            )));
        };
        let Op::Call(call) = &program.operations[callee.caller] else {
            unreachable!("an activation's `caller` must be an `Op::Call`")
        };
        if let (Some((_, Type::Aggregate(id))), Some(result)) = (call.result, &mut result) {
            let copy = caller.result_area + call.result_offset;
            self.memory.copy(result.bits as u64, copy, program.layouts[id].bytes)?;
            result.bits = copy.into();
        }

        let lowered_function = &program.functions[callee.function];
        self.cells.truncate(callee.base);
        for &(register, cell) in &callee.preserved_registers {
            self.cells[register.index()] = cell;
        }
        self.memory.release(compute_frame_bytes(lowered_function));
        self.memory.pop_stack(callee.saved_stack_top);
        (self.frame_base, self.next_operation) = (caller.base, callee.caller);
        self.call_stack.pop();
        self.complete_call(call, result)
    }

    /// Completes the call at the current operation and runs its safepoint. At this point the
    /// arguments are dead and `result` is the only pointer outside a frame.
    fn complete_call(&mut self, call: &Call, result: Option<CallArgument>) -> TrapResult<()> {
        self.poison_call_clobbers();
        if let Some((to, _)) = call.result {
            let mut cell = match result {
                Some(result) => self.decode_cell(to.value_type, result.bits, "receives")?,
                // The collector must be able to read a `p`.
                None if to.value_type == ValueType::Pointer => Cell::new(0, to.value_type),
                None => Cell::Poison(Poison::NoResult { line: self.get_current_line() }),
            };
            self.handle_safepoint(Some(&mut cell))?;
            self.write_cell(to, cell);
        } else {
            self.handle_safepoint(None)?;
        }
        self.next_operation += 1;
        Ok(())
    }

    pub(super) fn execute_va_start(&mut self, list_address: &Input) -> TrapResult<()> {
        let (list_address, variadic) = (
            self.read_address(list_address, VA_LIST_BYTES)?,
            self.get_current_activation().variadic,
        );
        variadic.store(&mut self.memory, list_address)
    }

    pub(super) fn execute_va_arg(&mut self, list_address: &Input, to: Output) -> TrapResult<()> {
        let list_address = self.read_address(list_address, VA_LIST_BYTES)?;
        let mut va_list = VaList::load(&self.memory, list_address)?;
        let bits = va_list.next_argument(&self.memory)?;
        va_list.store(&mut self.memory, list_address)?;
        self.write_cell(to, self.decode_cell(to.value_type, bits, "takes")?);
        Ok(())
    }
}

fn compute_frame_bytes(lowered_function: &LoweredFunction) -> u64 {
    ACTIVATION_BYTES + CELL_BYTES * lowered_function.frame_cell_count() as u64
}
