//! C's memory and string functions.

use std::cmp::Ordering;

use super::Builtin;
use super::arguments::BuiltinContext;
use crate::run::memory::Memory;
use crate::run::trap::TrapResult;

pub fn find_builtin(name: &str) -> Option<Builtin> {
    Some(match name {
        "memcpy" | "memmove" => |context| {
            let [to, from, bytes] = context.next_arguments()?;
            context.memory.copy(from, to, bytes).map(|()| to)
        },
        "memset" => |context| {
            let [to, byte, bytes] = context.next_arguments()?;
            context.memory.write(to, bytes)?.fill(byte as u8);
            Ok(to)
        },
        "memcmp" => |context| {
            let [left, right, bytes] = context.next_arguments()?;
            let left = context.memory.read(left, bytes)?.to_vec();
            Ok(encode_ordering(left[..].cmp(context.memory.read(right, bytes)?)))
        },
        "memchr" => |context| {
            let [start, byte, bytes] = context.next_arguments()?;
            Ok(index_to_address(
                start,
                context
                    .memory
                    .read(start, bytes)?
                    .iter()
                    .position(|&candidate| candidate == byte as u8),
            ))
        },
        "strlen" => |context| Ok(context.next_string()?.len() as u64),
        "strcmp" => {
            |context| Ok(encode_ordering(context.next_string()?.cmp(&context.next_string()?)))
        }
        "strncmp" => |context| {
            let [left, right, max_length] = context.next_arguments()?;
            Ok(encode_ordering(
                context
                    .memory
                    .read_string(left, max_length)?
                    .cmp(&context.memory.read_string(right, max_length)?),
            ))
        },
        "strcpy" => |context| {
            let (to, text) = (context.next_argument()?, context.next_string()?);
            store_string(context.memory, to, &text).map(|()| to)
        },
        "strncpy" => |context| {
            let [to, from, bytes] = context.next_arguments()?;
            let text = context.memory.read_string(from, bytes)?;
            let (start, padding) = context.memory.write(to, bytes)?.split_at_mut(text.len());
            start.copy_from_slice(&text);
            padding.fill(0);
            Ok(to)
        },
        "strcat" => |context| {
            let (to, text) = (context.next_argument()?, context.next_string()?);
            let end = to + context.memory.read_string(to, u64::MAX)?.len() as u64;
            store_string(context.memory, end, &text).map(|()| to)
        },
        "strdup" => |context| {
            let text = context.next_string()?;
            let copy = context.memory.allocate_block(text.len() as u64 + 1)?;
            store_string(context.memory, copy, &text).map(|()| copy)
        },
        "strchr" => |context| {
            search_string(context, |text, byte| {
                text.iter().position(|&candidate| candidate == byte)
            })
        },
        "strrchr" => |context| {
            search_string(context, |text, byte| {
                text.iter().rposition(|&candidate| candidate == byte)
            })
        },
        "atoi" | "atol" | "atoll" => |context| Ok(parse_leading_integer(&context.next_string()?)),
        _ => return None,
    })
}

/// Writes `text` and a null terminator at address `to`.
pub fn store_string(memory: &mut Memory, to: u64, text: &[u8]) -> TrapResult<()> {
    let (start, end) = memory.write(to, text.len() as u64 + 1)?.split_at_mut(text.len());
    start.copy_from_slice(text);
    end.fill(0);
    Ok(())
}

fn encode_ordering(order: Ordering) -> u64 {
    (order as i64).cast_unsigned()
}

fn index_to_address(start: u64, index: Option<usize>) -> u64 {
    index.map_or(0, |index| start + index as u64)
}

/// The search includes the null terminator.
fn search_string(
    context: &mut BuiltinContext,
    find_index: fn(&[u8], u8) -> Option<usize>,
) -> TrapResult<u64> {
    let [start, byte] = context.next_arguments()?;
    let mut text = context.memory.read_string(start, u64::MAX)?;
    text.push(0);
    Ok(index_to_address(start, find_index(&text, byte as u8)))
}

fn parse_leading_integer(text: &[u8]) -> u64 {
    let (is_negative, digits) = match text.trim_ascii_start() {
        [sign @ (b'-' | b'+'), digits @ ..] => (*sign == b'-', digits),
        digits => (false, digits),
    };
    let digits = digits.iter().map_while(|&byte| char::from(byte).to_digit(10));
    let magnitude = digits.fold(0u64, |sum, digit| sum.wrapping_mul(10).wrapping_add(digit.into()));
    if is_negative { magnitude.wrapping_neg() } else { magnitude }
}
