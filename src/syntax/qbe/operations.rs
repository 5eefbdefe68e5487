//! QBE's names for types and for the operations of the form `%result =k name a, b`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::ValueType;
use crate::ir::semantics::{Arithmetic, Comparison, Operation, Type, Width};
use crate::syntax::errors::suggest_similar_name;

const fn make_signed_width(bytes: u8) -> Width {
    Width { bytes, signed: true }
}

const fn make_unsigned_width(bytes: u8) -> Width {
    Width { bytes, signed: false }
}

pub const SUB_WORD_TYPES: [(&str, Width); 4] = [
    ("sb", make_signed_width(1)),
    ("ub", make_unsigned_width(1)),
    ("sh", make_signed_width(2)),
    ("uh", make_unsigned_width(2)),
];

pub fn parse_class(letter: char) -> Option<ValueType> {
    use ValueType::*;
    [Word, Long, Single, Double, Pointer, Wide].into_iter().find(|class| class.letter() == letter)
}

/// The bytes that a value takes in memory.
pub fn get_memory_bytes(value_type: ValueType) -> u8 {
    if value_type == ValueType::Word { 4 } else { value_type.bytes() }
}

/// The type of a field or of a data item.
pub fn parse_field_type(name: &str) -> Option<Type> {
    match name {
        "b" => Some(Type::SubWord(make_unsigned_width(1))),
        "h" => Some(Type::SubWord(make_unsigned_width(2))),
        _ => parse_class(name.parse().ok()?).map(Type::Base),
    }
}

#[derive(Clone, Copy)]
pub struct OpcodeSignature {
    pub operation: Operation,
    /// The letters of the classes that the result may have. Empty if there is no result.
    pub results: &'static str,
    /// A class letter for each operand, or `=` for the result's class, `~` for the class of the
    /// same size in the other bank, `m` for an address, `n` for a literal count.
    pub operands: &'static str,
}

/// The instructions that have a grammar of their own.
const SPECIAL_OPCODES: [&str; 8] = ["call", "phi", "asm", "jmp", "jnz", "ret", "hlt", "dbgloc"];

static SIGNATURES: LazyLock<FxHashMap<String, OpcodeSignature>> = LazyLock::new(|| {
    let mut signatures = FxHashMap::default();
    let mut add_opcode = |name: &str, operation, results, operands| {
        signatures.insert(name.to_owned(), OpcodeSignature { operation, results, operands });
    };
    add_arithmetic_opcodes(&mut add_opcode);
    add_comparison_opcodes(&mut add_opcode);
    add_conversion_opcodes(&mut add_opcode);
    add_memory_opcodes(&mut add_opcode);
    signatures
});

type AddOpcode<'a> = &'a mut dyn FnMut(&str, Operation, &'static str, &'static str);

fn add_arithmetic_opcodes(add_opcode: AddOpcode) {
    use Arithmetic::*;
    let operations = [
        ("add", Add, "wlsdp", "=="),
        ("sub", Subtract, "wlsdp", "=="),
        ("mul", Multiply, "wlsd", "=="),
        ("div", Divide, "wlsd", "=="),
        ("udiv", DivideUnsigned, "wl", "=="),
        ("rem", Remainder, "wl", "=="),
        ("urem", RemainderUnsigned, "wl", "=="),
        ("and", And, "wl", "=="),
        ("or", Or, "wl", "=="),
        ("xor", Xor, "wl", "=="),
        ("shl", ShiftLeft, "wl", "=w"),
        ("sar", ShiftRight, "wl", "=w"),
        ("shr", ShiftRightUnsigned, "wl", "=w"),
    ];
    for (name, arithmetic, results, operands) in operations {
        add_opcode(name, Operation::Arithmetic(arithmetic), results, operands);
    }
    add_opcode("neg", Operation::Negate, "wlsd", "=");
}

fn add_comparison_opcodes(add_opcode: AddOpcode) {
    use Comparison::*;
    let (all, integers, floats) = (["ww", "ll", "ss", "dd"], ["ww", "ll"], ["ss", "dd"]);
    let comparisons: [(_, _, &[_]); 16] = [
        ("eq", Equal, &all),
        ("ne", NotEqual, &all),
        ("slt", Less, &integers),
        ("sle", LessOrEqual, &integers),
        ("sgt", Greater, &integers),
        ("sge", GreaterOrEqual, &integers),
        ("ult", LessUnsigned, &integers),
        ("ule", LessOrEqualUnsigned, &integers),
        ("ugt", GreaterUnsigned, &integers),
        ("uge", GreaterOrEqualUnsigned, &integers),
        ("lt", Less, &floats),
        ("le", LessOrEqual, &floats),
        ("gt", Greater, &floats),
        ("ge", GreaterOrEqual, &floats),
        ("o", Ordered, &floats),
        ("uo", Unordered, &floats),
    ];
    for (name, comparison, classes) in comparisons {
        for &operands in classes {
            let name = format!("c{name}{}", &operands[..1]);
            add_opcode(&name, Operation::Compare(comparison), "wl", operands);
        }
    }
}

fn add_conversion_opcodes(add_opcode: AddOpcode) {
    add_opcode("copy", Operation::Copy, "wlsdpxaf", "=");
    add_opcode("cast", Operation::Copy, "wlsd", "~");
    for (name, width) in SUB_WORD_TYPES {
        add_opcode(&format!("ext{name}"), Operation::Extend(width), "wl", "w");
    }
    add_opcode("extsw", Operation::Extend(make_signed_width(4)), "l", "w");
    add_opcode("extuw", Operation::Extend(make_unsigned_width(4)), "l", "w");
    let conversions = [
        ("exts", true, "d", "s"),
        ("truncd", true, "s", "d"),
        ("stosi", true, "wl", "s"),
        ("stoui", false, "wl", "s"),
        ("dtosi", true, "wl", "d"),
        ("dtoui", false, "wl", "d"),
        ("swtof", true, "sd", "w"),
        ("uwtof", false, "sd", "w"),
        ("sltof", true, "sd", "l"),
        ("ultof", false, "sd", "l"),
    ];
    for (name, signed, results, operands) in conversions {
        add_opcode(name, Operation::Convert { signed }, results, operands);
    }
}

fn add_memory_opcodes(add_opcode: AddOpcode) {
    let accesses = [
        ("w", make_signed_width(4), "wl", "wm"),
        ("l", make_unsigned_width(8), "wl", "lm"),
        ("s", make_unsigned_width(4), "s", "sm"),
        ("d", make_unsigned_width(8), "d", "dm"),
        ("p", make_unsigned_width(8), "p", "pm"),
        ("x", make_unsigned_width(16), "x", "xm"),
    ];
    for (name, width, results, store_operands) in accesses {
        add_opcode(&format!("load{name}"), Operation::Load(width), results, "m");
        add_opcode(
            &format!("store{name}"),
            Operation::Store { bytes: width.bytes },
            "",
            store_operands,
        );
    }
    for (name, width) in SUB_WORD_TYPES
        .into_iter()
        .chain([("sw", make_signed_width(4)), ("uw", make_unsigned_width(4))])
    {
        add_opcode(&format!("load{name}"), Operation::Load(width), "wl", "m");
    }
    add_opcode("load", UNSIZED_LOAD, "wlsdpx", "m");
    add_opcode("storeb", Operation::Store { bytes: 1 }, "", "wm");
    add_opcode("storeh", Operation::Store { bytes: 2 }, "", "wm");
    for alignment in [1, 2, 4, 8, 16] {
        add_opcode(&format!("alloc{alignment}"), Operation::StackAllocate { alignment }, "l", "l");
    }
    add_opcode("blit", Operation::CopyMemory, "", "mmn");
    add_opcode("new", Operation::New, "p", "w");
    add_opcode("safepoint", Operation::Safepoint, "", "");
    add_opcode("vastart", Operation::VaStart, "", "m");
    add_opcode("vaarg", Operation::VaArg, "wlsdpx", "m");
}

/// The bare `load`, which takes its size from its result.
pub const UNSIZED_LOAD: Operation = Operation::Load(make_unsigned_width(0));

pub fn find_signature(name: &str) -> Option<OpcodeSignature> {
    SIGNATURES.get(name).copied()
}

pub fn is_opcode(name: &str) -> bool {
    name.len() > 1 && (SIGNATURES.contains_key(name) || SPECIAL_OPCODES.contains(&name))
}

/// Returns help text for the unknown opcode `name`.
pub fn suggest_opcode(name: &str) -> String {
    let foreign_opcode_help = match name {
        "mov" | "move" | "const" | "id" | "li" => "`copy` sets a temporary to a value",
        "return" => "write `ret`",
        "goto" | "jump" | "j" | "b" => "write `jmp @label`",
        "br" | "if" | "jz" | "beq" | "bne" | "branch" => {
            "a branch is `jnz %condition, @if_not_zero, @if_zero`"
        }
        "cmp" | "icmp" | "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "ceq" | "cne" | "cslt" => {
            "a comparison names its test and its operands' class, like `ceqw` or `csltl`"
        }
        "mod" | "srem" => "write `rem`",
        "not" => "flip the bits with `xor %a, -1`, or test for zero with `ceqw %a, 0`",
        "store" => "say how much to store: `storeb`, `storeh`, `storew`, `storel`, `storep`…",
        "alloc" | "alloca" => "name the alignment: `alloc4`, `alloc8` or `alloc16`",
        "print" => "write `call $print(l %x)`",
        _ => "",
    };
    if !foreign_opcode_help.is_empty() {
        return foreign_opcode_help.to_owned();
    }
    let mut names: Vec<_> = SIGNATURES.keys().map(String::as_str).chain(SPECIAL_OPCODES).collect();
    // Sorted, so that the choice among equally close names does not depend on hashing.
    names.sort_by_key(|&other| (!other.starts_with(name), other));
    suggest_similar_name(name, names).unwrap_or_else(|| {
        "common operations are `copy`, `add`, `mul`, `csltw`, `loadl`, `storel` and `call`".into()
    })
}
