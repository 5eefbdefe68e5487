//! Starts a run, with arguments that are given as text.

use std::sync::Arc;

use super::arithmetic::extend_integer;
use super::library::CallArgument;
use super::memory::{Memory, WORD_BYTES};
use super::program::{Layout, Program, get_header_span};
use super::trap::{Trap, TrapResult};
use super::word_memory::WordMemory;
use super::{Options, Run, Status};
use crate::ir::semantics::{Type, Width};
use crate::ir::{Inst, Operand, ValueType};
use crate::support::text_format::format_count;
use crate::support::{Diagnostic, Span};

impl Run {
    /// Starts the entry function. `argv[0]` is the program's name. With a C runtime, the function
    /// may take `argc`, `argv` and an empty environment. Otherwise the rest of `argv` goes to its
    /// parameters, or to those of the only function, as in [`Self::function`].
    pub fn main(
        program: impl Into<Arc<Program>>,
        argv: &[impl AsRef<str>],
        options: Options,
    ) -> Result<Self, Diagnostic> {
        let program: Arc<Program> = program.into();
        let entry_name = program.conventions.entry_name.clone();
        if !program.conventions.has_c_runtime {
            let name = match program.functions.as_slice() {
                [only_function] => only_function.function.name.as_str(),
                _ => &entry_name,
            };
            let arguments: Vec<&str> = match argv {
                [] | [_] => program.default_arguments.iter().map(String::as_str).collect(),
                [_, user_arguments @ ..] => user_arguments.iter().map(AsRef::as_ref).collect(),
            };
            return Self::function(Arc::clone(&program), name, &arguments, options);
        }
        Self::start(program, &entry_name, options, |run, _| {
            let layout =
                Layout { bytes: WORD_BYTES * (argv.len() as u64 + 1), alignment: WORD_BYTES };
            let table = run.memory.push_stack(layout)?;
            let mut entry = table;
            for text in argv.iter().map(|argument| argument.as_ref().as_bytes()) {
                let bytes = text.len() as u64;
                let address = run.memory.push_stack(Layout { bytes: bytes + 1, alignment: 1 })?;
                run.memory.write(address, bytes)?.copy_from_slice(text);
                run.memory.store(entry, WORD_BYTES as u8, address.into())?;
                entry += WORD_BYTES;
            }
            let build_long_argument =
                |bits: u64| CallArgument { bits: bits.into(), ty: Type::Base(ValueType::Long) };
            Ok([argv.len() as u64, table, entry].map(build_long_argument).to_vec())
        })
    }

    /// Starts the function `name`, with or without its sigil. There is one argument for each
    /// parameter: a number, or `new N` for a zeroed object of N bytes. A `p` takes that or 0; for an
    /// `l` or an aggregate, the bytes are plain memory.
    pub fn function(
        program: impl Into<Arc<Program>>,
        name: &str,
        arguments: &[impl AsRef<str>],
        options: Options,
    ) -> Result<Self, Diagnostic> {
        Self::start(program.into(), name, options, |run, function| {
            let program = Arc::clone(&run.program);
            let lowered_function = &program.functions[function];
            let types = &lowered_function.signature.parameters;
            let defs = lowered_function.function.defs(Inst::from_u32(0));
            if arguments.len() != types.len() {
                let (expected, actual) = (format_count(types.len(), "argument"), arguments.len());
                let message = format!("takes {expected}, but is given {actual}");
                // Implicit parameters are not listed in the source, so the help names them.
                let names = defs.iter().map(|def| lowered_function.function.value_name(def.value));
                let help = if program.conventions.has_implicit_parameters && !defs.is_empty() {
                    format!("give one for each input: {}", names.collect::<Vec<_>>().join(", "))
                } else {
                    "give one for each parameter".to_owned()
                };
                return Err(Trap::new(message, help));
            }
            let parse_call_argument = |((text, &ty), def): ((&str, _), &Operand)| {
                let bits = run.parse_argument(text.trim(), ty)?.ok_or_else(|| {
                    let name = lowered_function.function.value_name(def.value);
                    Trap::new(
                        format!("cannot take `{}` for {name}", text.trim()),
                        get_argument_help(ty),
                    )
                })?;
                Ok(CallArgument { bits, ty })
            };
            arguments
                .iter()
                .map(AsRef::as_ref)
                .zip(types)
                .zip(defs)
                .map(parse_call_argument)
                .collect()
        })
    }

    fn start(
        program: Arc<Program>,
        name: &str,
        options: Options,
        build_arguments: impl FnOnce(&mut Run, usize) -> TrapResult<Vec<CallArgument>>,
    ) -> Result<Self, Diagnostic> {
        let iter_function_names = || {
            program.functions.iter().map(|lowered_function| lowered_function.function.name.as_str())
        };
        let function = iter_function_names().position(|candidate| {
            candidate == name || candidate.strip_prefix(['$', '@']) == Some(name)
        });
        let function = function.ok_or_else(|| {
            let help = if program.conventions.has_c_runtime {
                format!(
                    "a program starts at `export function w {}()`",
                    program.conventions.entry_name
                )
            } else {
                "a program starts at the function called main".to_owned()
            };
            let span = Span { start: 0, end: 0, line: 1 };
            Diagnostic::new(span, format!("there is no function {name} to run"), help)
        })?;
        let mut run = Run {
            options,
            status: Status::Running,
            steps: 0,
            next_operation: 0,
            cells: program.initial_cells.clone(),
            frame_base: 0,
            call_stack: Vec::new(),
            memory: Memory::new(Arc::clone(&program), options.space_bytes),
            word_memory: WordMemory::from_iter(program.word_memory_image.words.iter().copied()),
            last_collection: None,
            program: Arc::clone(&program),
        };
        let result = build_arguments(&mut run, function).and_then(|mut arguments| {
            let environment =
                arguments.iter().position(|argument| argument.ty == Type::Environment);
            let environment = environment.map_or(0, |index| arguments.remove(index).bits);
            run.enter_function(&program, function, &mut arguments, environment)
        });
        let span = get_header_span(&program.functions[function].function);
        result.map(|()| run).map_err(|trap| trap.into_diagnostic(span))
    }

    /// Returns `None` if `text` is not a valid argument of type `ty`.
    fn parse_argument(&mut self, text: &str, ty: Type) -> TrapResult<Option<u128>> {
        if let Some(bytes) =
            text.strip_prefix("new").and_then(|size| size.trim().parse::<u32>().ok())
        {
            return Ok(match ty {
                Type::Base(ValueType::Pointer) => self.allocate_object(bytes)?.bits().ok(),
                _ if ty.value_type() == ValueType::Long => {
                    Some(self.memory.allocate_block(bytes.into())?.into())
                }
                _ => None,
            });
        }
        let parse_integer = |bytes: u8| {
            let number = match text.strip_prefix("0x") {
                Some(digits) => i128::from_str_radix(digits, 16).ok()?,
                None => text.parse().ok()?,
            };
            let is_in_range = -(1 << (8 * bytes - 1)) <= number && number < 1 << (8 * bytes);
            is_in_range.then_some(number as u64)
        };
        let float_text = text.strip_prefix("s_").or(text.strip_prefix("d_")).unwrap_or(text);
        let bits = match ty {
            Type::Base(ValueType::Pointer) => matches!(text, "0" | "null").then_some(0),
            Type::Base(ValueType::Single) => {
                float_text.parse().ok().map(|number: f32| number.to_bits().into())
            }
            Type::Base(ValueType::Double) => float_text.parse().ok().map(f64::to_bits),
            Type::Base(ValueType::Word) => parse_integer(4),
            Type::SubWord(width @ Width { bytes, .. }) => {
                parse_integer(bytes).map(|bits| extend_integer(bits, width))
            }
            Type::Base(ValueType::Long | ValueType::Wide) | Type::Environment => parse_integer(8),
            Type::Boolean => text.parse::<bool>().ok().map(u64::from),
            Type::Character => text.parse::<char>().ok().map(u64::from),
            Type::Aggregate(_) | Type::Base(ValueType::Bits { .. }) => None,
        };
        Ok(bits.map(u128::from))
    }
}

fn get_argument_help(ty: Type) -> &'static str {
    match ty {
        Type::Base(ValueType::Pointer) => {
            "write `0` for null, or `new 16` for an object of 16 bytes"
        }
        Type::Base(ValueType::Single | ValueType::Double) => "write a number, like `1.5`",
        Type::Boolean => "write `true` or `false`",
        Type::Character => "write one character",
        Type::Aggregate(_) => "write `new 16` for 16 zero bytes, or as many as the type has",
        _ => "write a whole number that fits the parameter's class, like `-7` or `0xff`",
    }
}
