//! The effect of a call on the registers.

use serde::{Deserialize, Serialize};

use super::{Bank, Machine, RegisterSet};

/// The number of low bytes of a callee-saved register that a callee preserves.
pub const PRESERVED_BYTES: u8 = 8;

/// The registers that one call overwrites. It preserves all others entirely.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClobberMask {
    pub clobbered: RegisterSet,
    /// The registers of which only the low [`PRESERVED_BYTES`] survive, as `d8` of `q8` does.
    pub partly_clobbered: RegisterSet,
}

impl Machine {
    /// The mask of a call that has none of its own.
    pub fn compute_default_clobber_mask(&self) -> ClobberMask {
        let callee_saved = self.callee_saved();
        let partly_clobbered = callee_saved.difference(callee_saved.in_bank(Bank::INTEGER));
        ClobberMask { clobbered: self.call_clobbers, partly_clobbered }
    }
}
