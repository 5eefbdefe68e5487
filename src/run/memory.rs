//! The address space of a run, and its memory accounting.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cell::Cell;
use super::heap::Heap;
use super::program::{Definition, Layout, Program};
use super::segment::MemorySegment;
use super::trap::{Trap, TrapResult};
use crate::ir::ValueType;
use crate::support::limits;
use crate::support::text_format::format_count;

/// The size of a pointer.
pub const WORD_BYTES: u64 = 8;

// The base address of each region. The memory limit keeps data and stack within their regions.
pub const SYMBOLS_BASE: u64 = 0x1_0000;
pub const DATA_BASE: u64 = 0x1000_0000;
const STACK_BASE: u64 = 0x2000_0000;
pub const HEAP_BASE: u64 = 0x4000_0000;
const MALLOC_BASE: u64 = 1 << 52;

const BLOCK_ALIGNMENT: u64 = 16;
/// The accounted overhead of one `malloc` block.
const BLOCK_ENTRY_BYTES: u64 = 128;
/// Handling this many bytes in bulk costs the fuel of one step.
const BYTES_PER_STEP: u64 = 16;

pub const STALE_ADDRESS_HELP: &str =
    "the collector updates only `p` values and what `storep` wrote, never an `l`";

/// The first address at or after `address` at which a semispace or block may start. `jnz` tests
/// only the low 32 bits of a pointer, so no allocation may span a multiple of 2³².
pub fn find_region_start(address: u64) -> u64 {
    let max_end = address + 2 * limits::MAX_RUN_MEMORY_BYTES;
    address.max((max_end >> 32 << 32) + SYMBOLS_BASE)
}

pub fn format_out_of_memory_message() -> String {
    format!("needs more than the limit of {} MiB of memory", limits::MAX_RUN_MEMORY_BYTES >> 20)
}

#[derive(Clone)]
pub struct Memory {
    program: Arc<Program>,
    data: MemorySegment,
    /// It grows upwards.
    stack: MemorySegment,
    pub heap: Heap,
    /// From `malloc`, by address.
    blocks: BTreeMap<u64, MemorySegment>,
    next_block: u64,
    output: Vec<u8>,
    used_bytes: u64,
    /// The fuel spent beyond one for each step.
    extra_fuel: u64,
}

impl Memory {
    pub fn new(program: Arc<Program>, space_bytes: u64) -> Self {
        Self {
            data: MemorySegment::new(DATA_BASE, program.data.clone()),
            stack: MemorySegment::new(STACK_BASE, Vec::new()),
            heap: Heap::new(space_bytes),
            blocks: BTreeMap::new(),
            next_block: MALLOC_BASE,
            output: Vec::new(),
            used_bytes: program.data.len() as u64,
            extra_fuel: 0,
            program,
        }
    }

    pub fn has_capacity(&self, bytes: u64) -> bool {
        self.used_bytes.saturating_add(bytes) <= limits::MAX_RUN_MEMORY_BYTES
    }

    pub fn check_capacity(&self, bytes: u64) -> TrapResult<()> {
        if self.has_capacity(bytes) {
            return Ok(());
        }
        let help = "data, frames, the stack, both heaps and output that is kept all count";
        Err(Trap::new(format_out_of_memory_message(), help))
    }

    /// Counts `bytes` against the memory limit. Must precede every allocation for the program.
    pub fn reserve(&mut self, bytes: u64) -> TrapResult<()> {
        self.check_capacity(bytes)?;
        self.used_bytes += bytes;
        self.consume_fuel(bytes);
        Ok(())
    }

    pub fn release(&mut self, bytes: u64) {
        self.used_bytes -= bytes;
    }

    pub fn consume_fuel(&mut self, bytes: u64) {
        self.extra_fuel += bytes / BYTES_PER_STEP;
    }

    #[inline]
    pub fn extra_fuel(&self) -> u64 {
        self.extra_fuel
    }

    pub fn output(&self) -> &[u8] {
        &self.output
    }

    pub fn print(&mut self, text: &[u8]) -> TrapResult<()> {
        self.reserve(text.len() as u64)?;
        self.output.extend(text);
        Ok(())
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        self.release(self.output.len() as u64);
        std::mem::take(&mut self.output)
    }

    pub fn stack_top(&self) -> u64 {
        self.stack.end()
    }

    /// Zeroed, and aligned so that it can hold pointers.
    pub fn push_stack(&mut self, layout: Layout) -> TrapResult<u64> {
        let address = self.stack_top().next_multiple_of(layout.alignment.max(WORD_BYTES));
        self.reserve(layout.bytes.saturating_add(address - self.stack_top()))?;
        self.stack.set_end(address + layout.bytes);
        Ok(address)
    }

    pub fn pop_stack(&mut self, top: u64) {
        self.release(self.stack_top() - top);
        self.stack.set_end(top);
    }

    /// Zeroed.
    pub fn allocate_block(&mut self, bytes: u64) -> TrapResult<u64> {
        self.reserve(bytes.saturating_add(BLOCK_ENTRY_BYTES))?;
        let address = find_region_start(self.next_block);
        self.next_block = (address + bytes).next_multiple_of(BLOCK_ALIGNMENT) + BLOCK_ALIGNMENT;
        self.blocks.insert(address, MemorySegment::new(address, vec![0; bytes as usize]));
        Ok(address)
    }

    pub fn get_block_size(&self, address: u64) -> TrapResult<u64> {
        self.blocks.get(&address).map(MemorySegment::len).ok_or_else(|| {
            let message = format!("is given {address:#x}, where no block from `malloc` starts");
            Trap::new(message, "a block is freed once, by the address that `malloc` gave")
        })
    }

    pub fn free_block(&mut self, address: u64) -> TrapResult<()> {
        self.release(self.get_block_size(address)? + BLOCK_ENTRY_BYTES);
        self.blocks.remove(&address);
        Ok(())
    }

    /// Everything outside the managed heap that can hold a pointer into it.
    pub fn iter_unmanaged_segments(&mut self) -> impl Iterator<Item = &mut MemorySegment> {
        [&mut self.data, &mut self.stack].into_iter().chain(self.blocks.values_mut())
    }

    /// The segment that contains `address`, and the number of accessible bytes from `address` on.
    #[inline]
    fn find_segment(&self, address: u64) -> Option<(&MemorySegment, u64)> {
        let (segment, end) = match address {
            STACK_BASE..HEAP_BASE => (&self.stack, self.stack.end()),
            DATA_BASE..STACK_BASE => (&self.data, self.data.end()),
            HEAP_BASE..MALLOC_BASE => {
                (&self.heap.space.segment, self.heap.space.find_object(address)?.end())
            }
            _ => self
                .blocks
                .range(..=address)
                .next_back()
                .map(|(_, segment)| (segment, segment.end()))?,
        };
        Some((segment, end.checked_sub(address)?))
    }

    #[inline]
    fn find_readable_segment(
        &self,
        address: u64,
        bytes: u64,
        verb: &str,
    ) -> TrapResult<&MemorySegment> {
        match self.find_segment(address) {
            Some((segment, available_bytes)) if bytes <= available_bytes => Ok(segment),
            _ => Err(self.make_invalid_access_trap(verb, address, bytes)),
        }
    }

    #[inline]
    fn find_writable_segment(
        &mut self,
        address: u64,
        bytes: u64,
    ) -> TrapResult<&mut MemorySegment> {
        let start = self.find_readable_segment(address, bytes, "writes")?.start();
        Ok(match address {
            STACK_BASE..HEAP_BASE => &mut self.stack,
            DATA_BASE..STACK_BASE => &mut self.data,
            HEAP_BASE..MALLOC_BASE => &mut self.heap.space.segment,
            _ => self.blocks.get_mut(&start).expect("the block was just found"),
        })
    }

    pub fn read(&mut self, address: u64, bytes: u64) -> TrapResult<&[u8]> {
        if bytes == 0 {
            return Ok(&[]);
        }
        self.consume_fuel(bytes.min(limits::MAX_RUN_MEMORY_BYTES));
        Ok(self.find_readable_segment(address, bytes, "reads")?.read(address, bytes))
    }

    pub fn write(&mut self, address: u64, bytes: u64) -> TrapResult<&mut [u8]> {
        if bytes == 0 {
            return Ok(&mut []);
        }
        self.consume_fuel(bytes.min(limits::MAX_RUN_MEMORY_BYTES));
        Ok(self.find_writable_segment(address, bytes)?.write(address, bytes))
    }

    /// Reads the bytes before the null terminator, at most `max_length` of them.
    pub fn read_string(&mut self, address: u64, max_length: u64) -> TrapResult<Vec<u8>> {
        let readable_bytes =
            self.find_segment(address).map_or(&[][..], |(segment, available_bytes)| {
                segment.read(address, available_bytes.min(max_length))
            });
        let length =
            readable_bytes.iter().position(|&byte| byte == 0).unwrap_or(readable_bytes.len());
        if length == readable_bytes.len() && (length as u64) < max_length {
            return Err(self.make_invalid_access_trap("reads", address + length as u64, 1));
        }
        self.read(address, length as u64).map(<[u8]>::to_vec)
    }

    /// `bytes` is a power of two up to 16. Fixed-size copies are much faster than a variable one.
    #[inline]
    pub fn load(&self, address: u64, bytes: u8) -> TrapResult<u128> {
        let from =
            self.find_readable_segment(address, bytes.into(), "reads")?.read(address, bytes.into());
        Ok(match *from {
            [a] => a.into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]).into(),
            _ => u128::from_le_bytes(std::array::from_fn(|index| from[index])),
        })
    }

    #[inline]
    pub fn store(&mut self, address: u64, bytes: u8, bits: u128) -> TrapResult<()> {
        let to = self.find_writable_segment(address, bytes.into())?.write(address, bytes.into());
        let from = bits.to_le_bytes();
        match to.len() {
            1 => to[0] = from[0],
            4 => to.copy_from_slice(&from[..4]),
            8 => to.copy_from_slice(&from[..8]),
            length => to.copy_from_slice(&from[..length]),
        }
        Ok(())
    }

    /// `pointer` must be null or point into a live object. The collector keeps it up to date.
    pub fn store_pointer(&mut self, address: u64, pointer: u64) -> TrapResult<()> {
        let segment = self.find_writable_segment(address, WORD_BYTES)?;
        if !address.is_multiple_of(WORD_BYTES) {
            let message = format!("puts a managed pointer at {address:#x}, not a multiple of 8");
            return Err(Trap::new(message, "the collector looks only at whole words"));
        }
        segment.set_pointer(address, pointer);
        Ok(())
    }

    /// The ranges may overlap. Copied pointers stay marked if their destination is word-aligned.
    pub fn copy(&mut self, from: u64, to: u64, bytes: u64) -> TrapResult<()> {
        if bytes == 0 {
            return Ok(());
        }
        let source = self.find_readable_segment(from, bytes, "reads")?;
        let pointers: Vec<u64> = source.find_pointers(from, bytes).collect();
        let content = source.read(from, bytes).to_vec();
        self.write(to, bytes)?.copy_from_slice(&content);
        let target = self.find_writable_segment(to, bytes)?;
        let fields = pointers.into_iter().map(|field| field - from + to);
        for field in fields.filter(|field| field.is_multiple_of(WORD_BYTES)) {
            target.set_pointer(field, target.read_word(field));
        }
        Ok(())
    }

    /// Converts `address`, loaded from memory or passed by another function, to a `p` cell.
    pub fn validate_pointer(&self, address: u64, verb: &str) -> TrapResult<Cell> {
        let reason = match self.heap.space.find_object(address) {
            Some(object) => return Ok(object.make_pointer(address)),
            None if address == 0 => return Ok(Cell::new(0, ValueType::Pointer)),
            None if self.heap.is_stale(address) => {
                format!("is stale: {}", self.heap.describe_outcome(address))
            }
            None => "is in no managed object".to_owned(),
        };
        Err(Trap::new(format!("{verb} {address:#x} as a `p`, but it {reason}"), STALE_ADDRESS_HELP))
    }

    #[cold]
    fn make_invalid_access_trap(&self, verb: &str, address: u64, bytes: u64) -> Trap {
        const BOUNDS_HELP: &str = "check the offset against the size that was allocated";
        let access = format!("{verb} {} at {address:#x}", format_count(bytes, "byte"));
        let (reason, help) = match (address, self.program.find_global(address)) {
            (_, Some(global)) if matches!(global.definition, Definition::Undefined) => {
                let message = format!("{verb} {}, which this file does not define", global.name);
                return Trap::new(message, format!("add `data {} = {{ z 8 }}`", global.name));
            }
            (_, Some(global)) => (format!("in the code of {}", global.name), "call it instead"),
            (..SYMBOLS_BASE, _) => ("through a null pointer".into(), "test the pointer first"),
            _ if self.heap.is_stale(address) => (
                format!("which is stale: {}", self.heap.describe_outcome(address)),
                STALE_ADDRESS_HELP,
            ),
            (STACK_BASE..HEAP_BASE, _) => {
                ("beyond the top of the stack".into(), "`alloc` lasts until its function returns")
            }
            (MALLOC_BASE.., _) if address < self.next_block => (
                "outside every block from `malloc`".into(),
                "it is freed, or the offset is too large",
            ),
            (DATA_BASE..STACK_BASE, _) => ("beyond the end of the data".into(), BOUNDS_HELP),
            _ => ("outside all allocated memory".into(), BOUNDS_HELP),
        };
        Trap::new(format!("{access}, {reason}"), help)
    }
}
