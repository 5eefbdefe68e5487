//! What each x86 instruction does with its operands.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Copies the first operand to the second.
    Move,
    /// Like `Move`, from a source of this many bytes.
    Extend(u8),
    /// Writes the address of the first operand to the second.
    LoadAddress,
    /// Writes one byte.
    Set,
    /// Reads all the operands, and changes the last in place. `imul` with three only writes it.
    ReadModifyWrite,
    /// Like `ReadModifyWrite`, with a count that is a constant or in `%cl`.
    Shift,
    Read,
    Push,
    Pop,
    Leave,
    /// Fills `%rdx` with the sign of `%rax`.
    ExtendSign,
    /// Reads its operand, and changes `%rax` and `%rdx`.
    Divide,
    Jump,
    Branch,
    Call,
    Return,
}

#[derive(Clone, Copy)]
pub struct Mnemonic<'a> {
    /// The name without its size suffix.
    pub base_mnemonic: &'a str,
    /// The operand size that the suffix states.
    pub suffix_bytes: Option<u8>,
    pub effect: Effect,
    /// The minimum and maximum operand count, inclusive.
    pub operand_count_range: (usize, usize),
}

/// Mnemonics without their size suffixes.
const BASE_MNEMONICS: &[(Effect, (usize, usize), &str)] = &[
    (Effect::Move, (2, 2), "mov movabs"),
    (Effect::LoadAddress, (2, 2), "lea"),
    (Effect::Extend(1), (2, 2), "movzb movsb"),
    (Effect::Extend(2), (2, 2), "movzw movsw"),
    (Effect::Extend(4), (2, 2), "movsl"),
    (Effect::Pop, (1, 1), "pop"),
    (Effect::ReadModifyWrite, (2, 2), "add adc sub sbb and or xor"),
    (Effect::ReadModifyWrite, (2, 3), "imul"),
    (Effect::ReadModifyWrite, (1, 1), "neg not inc dec"),
    (Effect::Shift, (1, 2), "sal shl sar shr rol ror"),
    (Effect::Read, (2, 2), "cmp test"),
    (Effect::Push, (1, 1), "push"),
    (Effect::Read, (0, 0), "nop"),
    (Effect::Leave, (0, 0), "leave"),
    (Effect::ExtendSign, (0, 0), "cqto cqo cltd cdq"),
    (Effect::Divide, (1, 1), "idiv div"),
    (Effect::Jump, (1, 1), "jmp"),
    (Effect::Call, (1, 2), "call"),
    (Effect::Return, (0, 0), "ret"),
];

const CONDITIONAL_PREFIXES: [(Effect, usize, &str); 3] =
    [(Effect::Branch, 1, "j"), (Effect::Set, 1, "set"), (Effect::ReadModifyWrite, 2, "cmov")];
const CONDITIONS: &str = "e z l le g ge a ae b be s o c p";
const SUFFIXES: [(char, u8); 4] = [('b', 1), ('w', 2), ('l', 4), ('q', 8)];

pub fn iter_base_mnemonics() -> impl Iterator<Item = &'static str> + Clone {
    BASE_MNEMONICS.iter().flat_map(|(.., names)| names.split(' '))
}

pub fn find_mnemonic(word: &str) -> Option<Mnemonic<'_>> {
    find_base_mnemonic(word).or_else(|| find_with_size_suffix(word))
}

/// Matches only if `word` is a mnemonic followed by a size suffix.
pub fn find_with_size_suffix(word: &str) -> Option<Mnemonic<'_>> {
    SUFFIXES.into_iter().find_map(|(suffix, bytes)| {
        Some(Mnemonic {
            suffix_bytes: Some(bytes),
            ..find_base_mnemonic(word.strip_suffix(suffix)?)?
        })
    })
}

fn find_base_mnemonic(base_mnemonic: &str) -> Option<Mnemonic<'_>> {
    let build_mnemonic = |effect, operand_count_range| {
        Some(Mnemonic { base_mnemonic, suffix_bytes: None, effect, operand_count_range })
    };
    for &(effect, operand_count_range, names) in BASE_MNEMONICS {
        if names.split(' ').any(|name| name == base_mnemonic) {
            return build_mnemonic(effect, operand_count_range);
        }
    }
    for (effect, count, prefix) in CONDITIONAL_PREFIXES {
        let Some(condition) = base_mnemonic.strip_prefix(prefix) else { continue };
        let condition = condition.strip_prefix('n').unwrap_or(condition);
        if CONDITIONS.split(' ').any(|candidate| candidate == condition) {
            return build_mnemonic(effect, (count, count));
        }
    }
    None
}
