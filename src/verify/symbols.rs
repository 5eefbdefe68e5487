//! Symbols, which represent run-time values, and their provenance.
//!
//! Verification compares only symbols. Provenance is for error messages.

use crate::allocation::Slot;
use crate::ir::{Block, Constant, Inst, Value};
use crate::target::Register;

/// Ordered by creation time. The default is the symbol of an empty cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

/// What wrote a symbol. For a merged symbol, the origin of the newer input.
#[derive(Clone, Copy, Debug)]
pub enum SymbolOrigin {
    Undefined,
    Def(Value, Inst),
    Constant(Constant),
    Zero,
    /// A call, or another instruction that clobbers.
    Clobber(Inst),
    Caller(Register),
    /// A write to this other slot, which overlaps.
    Overlap(Slot),
    /// A write to this sub-register, which destroys the rest of its full register.
    SubRegister(Register),
}

/// How a symbol derives from older ones.
#[derive(Clone, Copy, Debug)]
pub enum Derivation {
    None,
    /// One of `inputs`, depending on the path. All symbols created by one merge share `first`, the
    /// earliest of them.
    Merged {
        first: Symbol,
        inputs: [Symbol; 2],
    },
    /// Varies between iterations of the loop with this header.
    LoopCarried(Block),
    /// The pointer `from`, after the collector may have moved its object.
    Relocated {
        from: Symbol,
        safepoint: Inst,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Provenance {
    pub origin: SymbolOrigin,
    pub derivation: Derivation,
}

pub struct SymbolTable(Vec<Provenance>);

impl SymbolTable {
    /// Creates a table with space for `capacity` symbols.
    pub fn new(capacity: usize) -> Self {
        let mut provenances = Vec::with_capacity(capacity);
        provenances
            .push(Provenance { origin: SymbolOrigin::Undefined, derivation: Derivation::None });
        Self(provenances)
    }

    /// The symbol that will be created next.
    pub fn next_symbol(&self) -> Symbol {
        Symbol(self.0.len() as u32)
    }

    #[inline]
    pub fn create_derived(&mut self, origin: SymbolOrigin, derivation: Derivation) -> Symbol {
        let symbol = self.next_symbol();
        self.0.push(Provenance { origin, derivation });
        symbol
    }

    pub fn create_symbol(&mut self, origin: SymbolOrigin) -> Symbol {
        self.create_derived(origin, Derivation::None)
    }

    pub fn provenance(&self, symbol: Symbol) -> Provenance {
        self.0[symbol.0 as usize]
    }

    /// Removes `first` and all later symbols. No state that is still in use may refer to them.
    pub fn truncate(&mut self, first: Symbol) {
        self.0.truncate(first.0 as usize);
    }
}
