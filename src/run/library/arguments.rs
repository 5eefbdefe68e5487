//! Call arguments, passed directly or through a `va_list`.

use crate::ir::ValueType;
use crate::ir::semantics::Type;
use crate::run::memory::{Memory, WORD_BYTES};
use crate::run::program::Layout;
use crate::run::trap::{Trap, TrapResult};

/// The size of a `va_list`: the smallest that any target of QBE has.
pub const VA_LIST_BYTES: u64 = 8;
/// The stack size of each variadic argument: that of the largest value type.
const ARGUMENT_BYTES: u8 = 16;

#[derive(Clone, Copy)]
pub struct CallArgument {
    pub bits: u128,
    pub ty: Type,
}

/// The remaining variadic arguments. They are on the stack, whose addresses fit in 32 bits.
#[derive(Clone, Copy, Default)]
pub struct VaList {
    next: u32,
    end: u32,
}

impl VaList {
    /// Puts `arguments` on the stack, where the collector finds the pointers among them.
    pub fn push_arguments(memory: &mut Memory, arguments: &[CallArgument]) -> TrapResult<Self> {
        if arguments.is_empty() {
            return Ok(Self::default());
        }
        let bytes = u64::from(ARGUMENT_BYTES) * arguments.len() as u64;
        let start = memory.push_stack(Layout { bytes, alignment: WORD_BYTES })?;
        for (argument, address) in arguments.iter().zip((start..).step_by(ARGUMENT_BYTES.into())) {
            match argument.ty {
                Type::Base(ValueType::Pointer) => {
                    memory.store_pointer(address, argument.bits as u64)?
                }
                _ => memory.store(address, ARGUMENT_BYTES, argument.bits)?,
            }
        }
        Ok(Self { next: start as u32, end: (start + bytes) as u32 })
    }

    pub fn load(memory: &Memory, address: u64) -> TrapResult<Self> {
        let bits = memory.load(address, VA_LIST_BYTES as u8)?;
        Ok(Self { next: bits as u32, end: (bits >> 32) as u32 })
    }

    pub fn store(self, memory: &mut Memory, address: u64) -> TrapResult<()> {
        memory.store(
            address,
            VA_LIST_BYTES as u8,
            u128::from(self.end) << 32 | u128::from(self.next),
        )
    }

    pub fn next_argument(&mut self, memory: &Memory) -> TrapResult<u128> {
        if self.next >= self.end {
            return Err(make_missing_argument_trap());
        }
        let bits = memory.load(self.next.into(), ARGUMENT_BYTES)?;
        self.next = self.next.saturating_add(ARGUMENT_BYTES.into());
        Ok(bits)
    }
}

fn make_missing_argument_trap() -> Trap {
    Trap::new("takes more arguments than were passed", "pass one for each that is taken")
}

/// The memory and arguments available to a built-in function.
pub struct BuiltinContext<'a> {
    pub memory: &'a mut Memory,
    pub direct_arguments: std::slice::Iter<'a, CallArgument>,
    /// If set, arguments are read from this list instead of `direct_arguments`.
    pub va_list: Option<VaList>,
}

impl BuiltinContext<'_> {
    pub fn next_typed_argument(&mut self) -> TrapResult<CallArgument> {
        self.direct_arguments.next().copied().ok_or_else(make_missing_argument_trap)
    }

    pub fn next_argument(&mut self) -> TrapResult<u64> {
        match &mut self.va_list {
            Some(va_list) => va_list.next_argument(self.memory).map(|bits| bits as u64),
            None => self.next_typed_argument().map(|argument| argument.bits as u64),
        }
    }

    pub fn next_arguments<const N: usize>(&mut self) -> TrapResult<[u64; N]> {
        let mut arguments = [0; N];
        for argument in &mut arguments {
            *argument = self.next_argument()?;
        }
        Ok(arguments)
    }

    /// Reads the null-terminated string that the next argument points to.
    pub fn next_string(&mut self) -> TrapResult<Vec<u8>> {
        let address = self.next_argument()?;
        self.memory.read_string(address, u64::MAX)
    }
}
