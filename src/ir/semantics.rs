//! Instruction semantics: a side table for the interpreter, which allocators never access.
//!
//! It is independent of the notation. QBE proof temporaries do not appear in it.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::{Constant, Inst, ValueType, id};
use crate::support::Span;

id! {
    /// A global name: a function, a data definition or an external symbol.
    Symbol, "symbol"
}
id! {
    /// A structure, union or opaque type.
    Aggregate, "aggregate"
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Semantics {
    /// One for each of [`super::Module::functions`], in the same order.
    pub functions: Vec<FunctionSemantics>,
    /// Each name with its sigil.
    pub symbols: PrimaryMap<Symbol, String>,
    pub aggregates: PrimaryMap<Aggregate, AggregateData>,
    pub data: Vec<Data>,
    /// Default program arguments from the source, used when a run specifies none.
    pub arguments: Vec<String>,
    pub word_memory_image: WordMemoryImage,
}

/// The address space of [`Operation::LoadWord`] and [`Operation::StoreWord`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WordMemoryImage {
    /// An access to an address that is not a multiple of this traps.
    pub alignment: u8,
    /// The initial contents, as `(address, bits)` pairs. All other words are zero.
    pub words: Vec<(u64, u64)>,
}

impl Default for WordMemoryImage {
    fn default() -> Self {
        Self { alignment: 1, words: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionSemantics {
    pub symbol: Symbol,
    pub signature: Signature,
    /// The value of each constant phi input.
    pub constants: PrimaryMap<Constant, Literal>,
    /// The file that debug locations refer to, starting with this function.
    pub debug_file: Option<Vec<u8>>,
    insts: PrimaryMap<Inst, InstSemantics>,
    arguments: Vec<Argument>,
}

impl FunctionSemantics {
    pub fn new(symbol: Symbol, signature: Signature) -> Self {
        let (constants, insts) = (PrimaryMap::new(), PrimaryMap::new());
        Self { symbol, signature, constants, debug_file: None, insts, arguments: Vec::new() }
    }

    /// Appends the semantics of the function's next instruction.
    pub fn push(&mut self, operation: Operation, result: Option<Type>, arguments: &[Argument]) {
        let start = self.arguments.len() as u32;
        self.arguments.extend(arguments);
        let arguments = (start, self.arguments.len() as u32);
        self.insts.push(InstSemantics { operation, result, arguments });
    }

    /// `inst` is the id that the parser assigned: see [`super::Function::origin`].
    pub fn inst(&self, inst: Inst) -> &InstSemantics {
        &self.insts[inst]
    }

    pub fn arguments(&self, inst: &InstSemantics) -> &[Argument] {
        &self.arguments[inst.arguments.0 as usize..inst.arguments.1 as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// Parameter `i` is def `i` of the entry.
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
    /// The entry then has one more def, [`super::Function::va_snapshot`].
    pub variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstSemantics {
    pub operation: Operation,
    /// The type of def 0.
    pub result: Option<Type>,
    arguments: (u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub input: Input,
    /// The type of the read, which may be narrower than the type of the value.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    /// An index into the instruction's use list.
    Use(u32),
    Literal(Literal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Literal {
    /// An integer, or the bits of a float.
    Bits(u64),
    Address(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Base(ValueType),
    /// An integer narrower than a word, passed in a word.
    SubWord(Width),
    /// Passed by value. The temporary holds its address.
    Aggregate(Aggregate),
    /// The static chain parameter, which caller and callee may each omit.
    Environment,
    /// Longs that are printed, and parsed from program arguments, like `true` and like `a`.
    Boolean,
    Character,
}

impl Type {
    /// The [`ValueType`] of a temporary of this type.
    pub fn value_type(self) -> ValueType {
        match self {
            Type::Base(value_type) => value_type,
            Type::SubWord(_) => ValueType::Word,
            Type::Aggregate(_) | Type::Environment | Type::Boolean | Type::Character => {
                ValueType::Long
            }
        }
    }
}

/// A width in bytes, and whether it is sign-extended or zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Width {
    pub bytes: u8,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    /// The entry, a debug location, or a copy of a proof temporary.
    Nop,
    /// A bitwise copy, possibly between register banks.
    Copy,
    Negate,
    Arithmetic(Arithmetic),
    Compare(Comparison),
    Extend(Width),
    /// Numeric conversion to the result's type. `signed` applies to the integer type.
    Convert {
        signed: bool,
    },
    Load(Width),
    /// Arguments: value, address. The collector traces a cell that was stored as a pointer.
    Store {
        bytes: u8,
    },
    /// Arguments: address, index. Computes `address + index * bytes`.
    Index {
        bytes: u8,
    },
    /// Loads the word at the sum of two arguments. If one is a managed pointer, the word is in its
    /// object. Otherwise it is in a separate address space that has one word per integer address.
    LoadWord,
    /// Arguments: the two address terms, as for `LoadWord`, then the value.
    StoreWord,
    /// One line of output: the arguments, with spaces between them.
    Print,
    /// Prints the word at an unmanaged address in the address space of `LoadWord`.
    PrintWord,
    /// Arguments: source, destination, size.
    CopyMemory,
    /// Allocates memory that is freed when the function returns.
    StackAllocate {
        alignment: u8,
    },
    /// Allocates a zeroed managed object.
    New,
    Safepoint,
    /// Arguments: the callee, then the call's arguments; the first `fixed_count` are not variadic.
    Call {
        fixed_count: Option<u32>,
    },
    VaStart,
    VaArg,
    /// Jumps to the only target.
    Jump,
    /// Jumps to target 0 if the argument is nonzero, else to target 1.
    Branch,
    /// Jumps to target 0 if the comparison of the two arguments is true, else to target 1.
    BranchIf(Comparison),
    Return,
    Halt,
    /// Has a template and operands, but no defined semantics.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideUnsigned,
    Remainder,
    RemainderUnsigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    /// 1 if both operands are nonzero (`LogicalOr`: if either is), else 0.
    LogicalAnd,
    LogicalOr,
    /// -1, 0 or 1, as the first is less than the second, equal to it or greater.
    ThreeWayCompare,
}

/// Compares signed integers or floats, unless the variant name ends in `Unsigned`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    LessUnsigned,
    LessOrEqualUnsigned,
    GreaterUnsigned,
    GreaterOrEqualUnsigned,
    /// Neither float is a NaN.
    Ordered,
    Unordered,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AggregateData {
    /// Includes the sigil. A later type may redefine the name.
    pub name: String,
    pub span: Span,
    pub bytes: u64,
    pub alignment: u64,
    /// One for a structure, several for a union, none for an opaque type.
    pub variants: Vec<Vec<Field>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub ty: Type,
    pub count: u64,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Data {
    pub symbol: Symbol,
    pub span: Span,
    /// The linkage keywords as in the source. The interpreter ignores them.
    pub linkage: String,
    pub alignment: u64,
    /// Packed, with no padding.
    pub items: Vec<DataItem>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DataItem {
    /// The low bytes of `literal + offset`, least significant first.
    Number {
        bytes: u8,
        literal: Literal,
        offset: u64,
    },
    Text(Vec<u8>),
    Zeros(u64),
}

impl DataItem {
    pub fn bytes(&self) -> u64 {
        match self {
            DataItem::Number { bytes, .. } => u64::from(*bytes),
            DataItem::Text(text) => text.len() as u64,
            DataItem::Zeros(count) => *count,
        }
    }
}
