//! The interpreter: runs a source program or its allocated code, one line at a time.
//!
//! Both are lowered to the same operations on *cells*. In a source program, a frame has one cell
//! per value. Allocated code has only the machine's registers and the frame's slots, and a call
//! poisons the registers that it clobbers.
//!
//! The collector copies objects and never reuses an address. A pointer that is missing from the
//! GC maps is therefore detectably stale, and the run stops where that pointer is read.
//!
//! The interpreter is independent of the allocation algorithm and has no access to the host.

mod arithmetic;
mod calls;
mod cell;
mod collector;
mod execute;
mod heap;
mod inspect;
mod library;
mod lower;
mod memory;
mod operands;
mod operation;
mod print;
mod program;
mod report;
mod roots;
mod segment;
mod start;
mod trap;
mod word_memory;

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use cell::Poison;
pub use inspect::{CellValue, FrameView, ObjectView};
pub use operation::Position;
pub use program::Program;
pub use report::{Collection, DerivedSlot, FrameScan, GcOutcome, ObjectId, Root};
pub use trap::RuntimeError;

use calls::Activation;
use cell::Cell;
use memory::Memory;
use trap::Trap;
use word_memory::WordMemory;

/// The fuel that [`Run::finish`] spends between two writes.
const FUEL_PER_WRITE: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// Move every object at every safepoint.
    pub gc_stress: bool,
    /// The minimum size of the managed space. A `new` that does not fit collects first.
    pub space_bytes: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { gc_stress: false, space_bytes: 1 << 20 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Running,
    /// The entry function returned, with its result if it has one.
    Returned(Option<CellValue>),
    /// The program called `exit`.
    Exited(i32),
    Trapped(RuntimeError),
}

impl Status {
    /// The process exit code, if the program returned or called `exit`.
    pub fn exit_code(&self) -> Option<u8> {
        match *self {
            Status::Running | Status::Trapped(_) => None,
            Status::Returned(Some(CellValue::Integer(code))) => Some(code as u8),
            Status::Returned(_) => Some(0),
            Status::Exited(code) => Some(code as u8),
        }
    }
}

/// The state of an executing program. A clone is a snapshot that can be resumed independently.
#[derive(Clone)]
pub struct Run {
    program: Arc<Program>,
    options: Options,
    status: Status,
    steps: u64,
    /// The index of the next operation. It does not advance past one that stops or ends the run.
    next_operation: usize,
    /// The registers, the program's literals, and then the frames.
    cells: Vec<Cell>,
    /// Where the innermost frame starts in `cells`.
    frame_base: usize,
    call_stack: Vec<Activation>,
    memory: Memory,
    word_memory: WordMemory,
    last_collection: Option<Collection>,
}

impl Run {
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// How many lines have run.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Runs one line of code. Labels and copies that emit no code take no step.
    pub fn step(&mut self) -> &Status {
        self.run(1)
    }

    /// Runs at most `fuel` lines. Bulk copies, output and collections cost extra fuel, so that the
    /// running time is proportional to `fuel`.
    pub fn run(&mut self, fuel: u64) -> &Status {
        if self.status != Status::Running {
            return &self.status;
        }
        let program = Arc::clone(&self.program);
        let fuel_limit = (self.steps + self.memory.extra_fuel()).saturating_add(fuel);
        while self.steps + self.memory.extra_fuel() < fuel_limit {
            self.steps += 1;
            if let Err(trap) = self.execute(&program, &program.operations[self.next_operation]) {
                self.status = self.convert_trap_to_status(trap);
                break;
            }
        }
        &self.status
    }

    /// Runs to completion, periodically writing the program's output to `output`.
    pub fn finish(&mut self, output: &mut impl io::Write) -> io::Result<&Status> {
        loop {
            self.run(FUEL_PER_WRITE);
            output.write_all(&self.take_output())?;
            if self.status != Status::Running {
                return Ok(&self.status);
            }
        }
    }

    /// What has been printed and not yet taken. It counts towards the limit on memory.
    pub fn output(&self) -> &[u8] {
        self.memory.output()
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        self.memory.take_output()
    }

    /// The report of the latest collection. Its number is the count of collections so far.
    pub fn last_collection(&self) -> Option<&Collection> {
        self.last_collection.as_ref()
    }

    fn convert_trap_to_status(&self, trap: Trap) -> Status {
        trap.into_status(
            self.get_current_activation().function,
            self.find_source_span(self.get_current_activation(), self.next_operation),
        )
    }
}
