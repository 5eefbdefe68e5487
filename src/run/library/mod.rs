//! Built-in functions: `$print` and a subset of the C standard library.

mod arguments;
mod printf;
mod strings;

pub use arguments::{CallArgument, VA_LIST_BYTES, VaList};

use super::Status;
use super::arithmetic::{float_to_bits, to_float};
use super::memory::Memory;
use super::trap::{Trap, TrapResult};
use crate::ir::{Bank, ValueType};
use arguments::BuiltinContext;

pub type Builtin = fn(&mut BuiltinContext) -> TrapResult<u64>;

/// The `FILE *` values of standard output and standard error. Both write to the run's output.
const STREAMS: [(&str, u64); 2] = [("$stdout", 1), ("$stderr", 2)];
const END_OF_FILE: u64 = u64::MAX;

pub fn call_builtin(
    builtin: Builtin,
    memory: &mut Memory,
    arguments: &[CallArgument],
) -> TrapResult<u64> {
    builtin(&mut BuiltinContext { memory, direct_arguments: arguments.iter(), va_list: None })
}

/// The `FILE *` value of the global `name`, if it is a standard stream.
pub fn find_stream(name: &str) -> Option<u64> {
    STREAMS.iter().find(|&&(stream_name, _)| stream_name == name).map(|&(_, stream)| stream)
}

pub fn find_builtin(name: &str) -> Option<Builtin> {
    if matches!(name, "$print" | "print") {
        return Some(print);
    }
    Some(match name.strip_prefix('$')? {
        "putchar" => put_char,
        "putc" | "fputc" => |context| {
            put_char(context).and_then(|byte| read_stream_argument(context).map(|()| byte))
        },
        "puts" => |context| {
            context
                .next_string()
                .and_then(|text| emit_output(context, &[&text[..], b"\n"].concat()))
        },
        "fputs" => |context| {
            context.next_string().and_then(|text| {
                read_stream_argument(context).and_then(|()| emit_output(context, &text))
            })
        },
        "fwrite" => write_items,
        "fflush" => |_| Ok(0),
        "getchar" => |_| Ok(END_OF_FILE),
        "printf" => |context| print_formatted(context, false),
        "vprintf" => |context| print_formatted(context, true),
        "fprintf" => {
            |context| read_stream_argument(context).and_then(|()| print_formatted(context, false))
        }
        "vfprintf" => {
            |context| read_stream_argument(context).and_then(|()| print_formatted(context, true))
        }
        "sprintf" => |context| {
            context.next_argument().and_then(|to| store_formatted(context, [to, u64::MAX], false))
        },
        "vsprintf" => |context| {
            context.next_argument().and_then(|to| store_formatted(context, [to, u64::MAX], true))
        },
        "snprintf" => |context| {
            context.next_arguments().and_then(|buffer| store_formatted(context, buffer, false))
        },
        "vsnprintf" => |context| {
            context.next_arguments().and_then(|buffer| store_formatted(context, buffer, true))
        },

        "malloc" => {
            |context| context.next_argument().and_then(|bytes| context.memory.allocate_block(bytes))
        }
        "calloc" => |context| {
            context.next_arguments().and_then(|[count, item_size]| {
                context.memory.allocate_block(count.saturating_mul(item_size))
            })
        },
        "realloc" => reallocate,
        "free" => |context| {
            context.next_argument().and_then(|block| free(context.memory, block)).map(|()| 0)
        },

        "exit" | "_Exit" => {
            |context| Err(Trap::from_exit_status(Status::Exited(context.next_argument()? as i32)))
        }
        "abort" => |_| {
            Err(Trap::new(
                "terminates the program abnormally",
                "check the conditions that lead to this call",
            ))
        },

        "abs" => |context| Ok((context.next_argument()? as i32).unsigned_abs().into()),
        "labs" | "llabs" => |context| Ok(context.next_argument()?.cast_signed().unsigned_abs()),
        // Only functions with exact results, which are the same on every host.
        "sqrt" => |context| apply_to_double(context, f64::sqrt),
        "fabs" => |context| apply_to_double(context, f64::abs),
        "floor" => |context| apply_to_double(context, f64::floor),
        "ceil" => |context| apply_to_double(context, f64::ceil),
        other => return strings::find_builtin(other),
    })
}

fn emit_output(context: &mut BuiltinContext, text: &[u8]) -> TrapResult<u64> {
    context.memory.print(text).map(|()| text.len() as u64)
}

/// Prints a number of any value type, followed by a newline.
fn print(context: &mut BuiltinContext) -> TrapResult<u64> {
    let CallArgument { bits, ty } = context.next_typed_argument()?;
    let text = match (ty.value_type(), ty.value_type().bank()) {
        (ValueType::Wide, _) => format!("{bits}\n"),
        (ValueType::Single, _) => format!("{:?}\n", f32::from_bits(bits as u32)),
        (_, Bank::FLOAT) => format!("{:?}\n", f64::from_bits(bits as u64)),
        _ => format!("{}\n", bits as i64),
    };
    emit_output(context, text.as_bytes())
}

fn put_char(context: &mut BuiltinContext) -> TrapResult<u64> {
    let byte = context.next_argument()? as u8;
    emit_output(context, &[byte]).map(|_| byte.into())
}

fn read_stream_argument(context: &mut BuiltinContext) -> TrapResult<()> {
    let stream = context.next_argument()?;
    if STREAMS.iter().any(|&(_, handle)| handle == stream) {
        return Ok(());
    }
    let help = "a run has no files; load the stream with `%out =l loadl $stdout`";
    Err(Trap::new(format!("is given {stream:#x} as a stream"), help))
}

fn write_items(context: &mut BuiltinContext) -> TrapResult<u64> {
    let [address, item_size, count] = context.next_arguments()?;
    read_stream_argument(context)?;
    let text = context.memory.read(address, item_size.saturating_mul(count))?.to_vec();
    emit_output(context, &text).map(|bytes| if bytes == 0 { 0 } else { count })
}

/// Reads a format string, then its arguments or, if `uses_va_list`, the address of a `va_list`.
fn format_arguments(context: &mut BuiltinContext, uses_va_list: bool) -> TrapResult<Vec<u8>> {
    let format = context.next_string()?;
    if uses_va_list {
        let list = context.next_argument()?;
        context.va_list = Some(VaList::load(context.memory, list)?);
    }
    printf::format(&format, context)
}

fn print_formatted(context: &mut BuiltinContext, uses_va_list: bool) -> TrapResult<u64> {
    format_arguments(context, uses_va_list).and_then(|text| emit_output(context, &text))
}

fn store_formatted(
    context: &mut BuiltinContext,
    [to, buffer_size]: [u64; 2],
    uses_va_list: bool,
) -> TrapResult<u64> {
    let text = format_arguments(context, uses_va_list)?;
    if let Some(max_length) = buffer_size.checked_sub(1) {
        strings::store_string(
            context.memory,
            to,
            &text[..max_length.min(text.len() as u64) as usize],
        )?;
    }
    Ok(text.len() as u64)
}

fn free(memory: &mut Memory, block: u64) -> TrapResult<()> {
    if block == 0 { Ok(()) } else { memory.free_block(block) }
}

fn reallocate(context: &mut BuiltinContext) -> TrapResult<u64> {
    let [old_address, bytes] = context.next_arguments()?;
    let copied_bytes =
        if old_address == 0 { 0 } else { context.memory.get_block_size(old_address)?.min(bytes) };
    let new_address = context.memory.allocate_block(bytes)?;
    context.memory.copy(old_address, new_address, copied_bytes)?;
    free(context.memory, old_address).map(|()| new_address)
}

fn apply_to_double(context: &mut BuiltinContext, function: fn(f64) -> f64) -> TrapResult<u64> {
    Ok(float_to_bits(
        function(to_float(context.next_argument()?, ValueType::Double)),
        ValueType::Double,
    ))
}
