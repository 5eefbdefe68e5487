//! The documented limits. Input that exceeds one is rejected early, with an error that names it.

const MIB: usize = 1 << 20;

/// The text of one file.
pub const MAX_FILE_BYTES: usize = 256 * MIB;
/// The instructions and phis written in one function.
pub const MAX_FUNCTION_INSTRUCTIONS: usize = 600_000;
/// The labels of one function.
pub const MAX_FUNCTION_BLOCKS: usize = 600_000;
/// The phis of one function, each counted once per incoming edge of its block. QBE IL lists every
/// input explicitly, so there the file size is the limit.
pub const MAX_FUNCTION_PHI_INPUTS: usize = 4_000_000;
/// The pin directives of one function.
pub const MAX_FUNCTION_PINS: usize = 64;
/// The size of an aggregate type. Types nest only by name, so their depth needs no limit.
pub const MAX_TYPE_BYTES: u64 = 1 << 30;
/// The alignment of a type or of data.
pub const MAX_ALIGNMENT: u64 = 1 << 16;
/// How deep the types of LLVM IR and the expressions of three-address code may nest.
pub const MAX_NESTING_DEPTH: usize = 100;
/// The bytes by which the frame of an imported allocation may exceed the size of its slots.
pub const MAX_FRAME_PADDING: u64 = 4096;
/// The GC maps of one function. They grow with the product of its safepoints and its pointer slots.
pub const MAX_GC_MAP_BYTES: usize = 256 * MIB;
/// The interfering pairs and the members of live sets that `regscope analyze` lists for one function.
pub const MAX_ANALYSIS_ENTRIES: usize = 30_000_000;
/// Parsing stops after this many errors.
pub const MAX_DIAGNOSTICS: usize = 25;

/// The memory of an interpreted program: data, stack and both heaps, including metadata.
pub const MAX_RUN_MEMORY_BYTES: u64 = 256 * MIB as u64;
/// The call stack depth of an interpreted program.
pub const MAX_CALL_DEPTH: usize = 100_000;
/// The width or precision of one `printf` conversion.
pub const MAX_PRINTF_FIELD: usize = 10_000;
/// The most recent object relocations that are recorded to diagnose stale pointers.
pub const MAX_RECORDED_RELOCATIONS: usize = 1 << 19;
/// The frames, and the moved or freed objects, that the report of one collection lists.
pub const MAX_REPORTED_ITEMS: usize = 1_000;
