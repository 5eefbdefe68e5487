//! A loaded module: lowered code, resolved symbol addresses and laid-out data.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::cell::Cell;
use super::library::{self, Builtin};
use super::lower;
use super::memory::{DATA_BASE, SYMBOLS_BASE, format_out_of_memory_message};
use super::operation::{CellRef, Op, Output, Position};
use super::trap::INVALID_ALLOCATION_HELP;
use crate::allocation::gc_map::Decoder;
use crate::allocation::{Allocation, Frame};
use crate::ir::semantics::{Aggregate, DataItem, Literal, Signature, Symbol, WordMemoryImage};
use crate::ir::{Function, Inst, Module, RunConventions, Semantics, ValueType};
use crate::support::limits;
use crate::support::{Diagnostic, Span};
use crate::target::{Machine, REGISTER_LIMIT};

/// The distance between the addresses of two symbols that are not data.
const SYMBOL_BYTES: u64 = 16;

/// Self-contained, so that any number of runs can share it.
pub struct Program {
    pub(super) conventions: RunConventions,
    /// Used by a run that is started without arguments.
    pub(super) default_arguments: Vec<String>,
    pub(super) word_memory_image: WordMemoryImage,
    /// `None` for a source program.
    pub(super) machine: Option<Machine>,
    pub(super) functions: Vec<LoweredFunction>,
    pub(super) operations: Vec<Op>,
    /// One for each operation.
    pub(super) positions: Vec<Position>,
    /// The initial cells of a run: the registers, then the literals.
    pub(super) initial_cells: Vec<Cell>,
    pub(super) data: Vec<u8>,
    pub(super) layouts: PrimaryMap<Aggregate, Layout>,
    symbols: PrimaryMap<Symbol, Global>,
    literals: FxHashMap<(u64, ValueType), CellRef>,
}

pub struct LoweredFunction {
    pub function: Function,
    pub signature: Signature,
    /// The first operation.
    pub entry: usize,
    /// The signature's parameters, then the hidden one.
    pub parameters: Vec<Output>,
    /// The area that receives aggregates returned by this function's callees.
    pub result_area: Layout,
    /// `None` for a source function, whose frame has one cell per value.
    pub frame_metadata: Option<FrameMetadata>,
}

pub struct FrameMetadata {
    pub frame: Frame,
    pub map_bytes: Vec<u8>,
    /// The first row of `map_bytes` for each return address.
    pub rows: FxHashMap<u32, usize>,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub bytes: u64,
    pub alignment: u64,
}

pub struct Global {
    pub name: String,
    pub definition: Definition,
}

#[derive(Clone, Copy)]
pub enum Definition {
    Function(usize),
    Builtin(Builtin),
    Data { address: u64 },
    Undefined,
}

impl Program {
    /// Loads the source program. Fails only if its notation cannot run or its data is too large.
    pub fn as_written(module: &Module) -> Result<Self, Diagnostic> {
        let mut program = Self::new_without_code(module, None)?;
        for (function, semantics) in module.functions.iter().zip(&module.semantics.functions) {
            lower::lower_function(&mut program, function, semantics, None)?;
        }
        Ok(program)
    }

    /// `functions` has the prepared function and its allocation for each function of `module`, in
    /// order. An invalid frame or table is rejected here; other errors trap when they are executed.
    pub fn allocated<'a>(
        module: &Module,
        machine: &Machine,
        functions: impl IntoIterator<Item = (&'a Function, &'a Allocation)>,
    ) -> Result<Self, Diagnostic> {
        let mut program = Self::new_without_code(module, Some(machine.clone()))?;
        let mut functions = functions.into_iter();
        for (source, semantics) in module.functions.iter().zip(&module.semantics.functions) {
            let next_function =
                functions.next().filter(|(function, _)| function.name == source.name);
            let (function, allocation) = next_function.ok_or_else(|| {
                let message = format!("{} has no allocation", source.name);
                Diagnostic::new(
                    get_header_span(source),
                    message,
                    "a run needs every function, in order",
                )
            })?;
            if let Some(problem) = find_layout_error(function, allocation) {
                let message = format!("the allocation of {} {problem}", source.name);
                return Err(Diagnostic::new(
                    get_header_span(source),
                    message,
                    INVALID_ALLOCATION_HELP,
                ));
            }
            lower::lower_function(&mut program, function, semantics, Some(allocation))?;
        }
        Ok(program)
    }

    fn new_without_code(module: &Module, machine: Option<Machine>) -> Result<Self, Diagnostic> {
        let semantics = &module.semantics;
        let Some(conventions) = module.run_conventions.clone() else {
            let span = module
                .functions
                .first()
                .map_or(Span { start: 0, end: 0, line: 1 }, get_header_span);
            let help = "only its operands and jumps are read, so it can be allocated and checked";
            let message = format!("{} cannot be run", module.notation_title);
            return Err(Diagnostic::new(span, message, help));
        };
        let build_global = |name: &String| Global {
            name: name.clone(),
            definition: library::find_builtin(name)
                .map_or(Definition::Undefined, Definition::Builtin),
        };
        let layouts = semantics.aggregates.values();
        let mut program = Self {
            conventions,
            default_arguments: semantics.arguments.clone(),
            word_memory_image: semantics.word_memory_image.clone(),
            machine,
            functions: Vec::new(),
            operations: Vec::new(),
            positions: Vec::new(),
            initial_cells: vec![Cell::UNWRITTEN; REGISTER_LIMIT],
            data: Vec::new(),
            layouts: layouts
                .map(|ty| Layout { bytes: ty.bytes, alignment: ty.alignment })
                .collect(),
            symbols: semantics.symbols.values().map(build_global).collect(),
            literals: FxHashMap::default(),
        };
        for (index, function) in semantics.functions.iter().enumerate() {
            program.symbols[function.symbol].definition = Definition::Function(index);
        }
        program.lay_out_data(semantics)?;
        Ok(program)
    }

    fn lay_out_data(&mut self, semantics: &Semantics) -> Result<(), Diagnostic> {
        let (mut starts, mut end) = (Vec::new(), 0u64);
        for data in &semantics.data {
            let start = end.next_multiple_of(data.alignment);
            end = data.items.iter().map(DataItem::bytes).fold(start, u64::saturating_add);
            if end > limits::MAX_RUN_MEMORY_BYTES {
                let message = format!("the data {}", format_out_of_memory_message());
                return Err(Diagnostic::new(data.span, message, "make it smaller"));
            }
            self.symbols[data.symbol].definition = Definition::Data { address: DATA_BASE + start };
            starts.push(start as usize);
        }
        self.data = vec![0; end as usize];
        for global in self.symbols.values_mut() {
            if let (Definition::Undefined, Some(stream)) =
                (global.definition, library::find_stream(&global.name))
            {
                global.definition =
                    Definition::Data { address: DATA_BASE + self.data.len() as u64 };
                self.data.extend(stream.to_le_bytes());
            }
        }
        for (data, mut position) in semantics.data.iter().zip(starts) {
            for item in &data.items {
                let range = position..position + item.bytes() as usize;
                position = range.end;
                match *item {
                    DataItem::Number { bytes, literal, offset } => {
                        let number =
                            self.resolve_literal(literal).wrapping_add(offset).to_le_bytes();
                        self.data[range].copy_from_slice(&number[..bytes.into()]);
                    }
                    DataItem::Text(ref text) => self.data[range].copy_from_slice(text),
                    DataItem::Zeros(_) => {}
                }
            }
        }
        Ok(())
    }

    fn resolve_literal(&self, literal: Literal) -> u64 {
        match literal {
            Literal::Bits(bits) => bits,
            Literal::Address(symbol) => match self.symbols[symbol].definition {
                Definition::Data { address } => address,
                _ => SYMBOLS_BASE + SYMBOL_BYTES * symbol.index() as u64,
            },
        }
    }

    /// The cell that holds `literal` in every run.
    pub(super) fn intern_literal(&mut self, literal: Literal, value_type: ValueType) -> CellRef {
        let bits = self.resolve_literal(literal);
        *self.literals.entry((bits, value_type)).or_insert_with(|| {
            self.initial_cells.push(Cell::new(bits.into(), value_type));
            CellRef { index: self.initial_cells.len() as u32 - 1, in_frame: false }
        })
    }

    /// The function or external that has exactly this address.
    pub(super) fn find_global(&self, address: u64) -> Option<&Global> {
        let is_symbol =
            (SYMBOLS_BASE..DATA_BASE).contains(&address) && address.is_multiple_of(SYMBOL_BYTES);
        let index = is_symbol.then(|| (address - SYMBOLS_BASE) / SYMBOL_BYTES)?;
        let global = self.symbols.get(Symbol::new(index as usize))?;
        (!matches!(global.definition, Definition::Data { .. })).then_some(global)
    }
}

impl LoweredFunction {
    /// How many cells its frame has.
    pub fn frame_cell_count(&self) -> usize {
        self.frame_metadata
            .as_ref()
            .map_or(self.function.values().len(), |metadata| metadata.frame.slots.len())
    }
}

impl FrameMetadata {
    pub fn new(allocation: &Allocation) -> Self {
        let map_bytes = allocation.gc_maps.bytes.clone();
        let rows = Decoder::new(&map_bytes).map(|maps| {
            (0..maps.layout.site_count).rev().map(|row| (maps.return_address(row), row)).collect()
        });
        Self { frame: allocation.frame.clone(), rows: rows.unwrap_or_default(), map_bytes }
    }
}

pub fn get_header_span(function: &Function) -> Span {
    function.inst(Inst::new(0)).span
}

/// Describes a table size that does not match `function`, or overlapping slots, if there are any.
fn find_layout_error(function: &Function, allocation: &Allocation) -> Option<String> {
    if allocation.operands.len() != function.operands().len()
        || allocation.moves_before.key_count() != function.insts().len()
        || allocation.edge_moves.key_count() != function.edges().len()
    {
        return Some("was made for another function".to_owned());
    }
    let slots = allocation.frame.locals().map(|(_, slot)| slot);
    let mut adjacent_pairs = slots.clone().zip(slots.skip(1));
    let (low, high) =
        adjacent_pairs.find(|(low, high)| low.offset.saturating_add(low.bytes) > high.offset)?;
    Some(format!("starts {} before the end of {}", high.name(), low.name()))
}
