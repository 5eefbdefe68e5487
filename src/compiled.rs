//! An allocated function, with its machine and analysis.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::allocation::listing::Printer;
use crate::allocation::{Allocation, Stats};
use crate::analysis::Analysis;
use crate::ir::Function;
use crate::target::{Machine, RegisterSet};
use crate::verify::{self, CheckError, CheckSummary};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiled<'a> {
    /// As prepared by [`crate::analysis::analyze`].
    pub function: Cow<'a, Function>,
    pub machine: Machine,
    pub analysis: Analysis,
    pub allocation: Allocation,
}

impl Compiled<'_> {
    pub fn check(&self) -> Result<CheckSummary, CheckError> {
        verify::check(&self.function, &self.machine, &self.allocation)
    }

    pub fn stats(&self) -> Stats {
        Stats::compute(&self.function, &self.allocation, |block| {
            self.analysis.flow.loop_weight(block)
        })
    }

    /// The registers that the code uses, plus all of each small bank that has a value.
    pub fn compute_visible_registers(&self) -> RegisterSet {
        const MAX_FULLY_VISIBLE_BANK_SIZE: usize = 8;
        let Self { function, machine, allocation, .. } = self;
        let moves = allocation.moves_before.items().iter().chain(allocation.edge_moves.items());
        let move_locations = moves.flat_map(|mov| [mov.from.location(), Some(mov.to)]);
        let used_registers = move_locations
            .chain(allocation.operands.iter().copied())
            .filter_map(|location| location?.register());
        let assigned_registers = allocation.segments.items().iter().map(|segment| segment.register);
        let banks =
            machine.banks().filter(|&bank| function.uses_bank(bank)).map(|bank| machine.bank(bank));
        // The user chose the size of the teaching machine, so its banks are shown in full.
        let full_banks = banks
            .filter(|bank| bank.len() <= MAX_FULLY_VISIBLE_BANK_SIZE || !machine.has_constraints());
        full_banks.fold(used_registers.chain(assigned_registers).collect(), RegisterSet::union)
    }

    pub fn printer(&self) -> Printer<'_> {
        Printer { function: &self.function, machine: &self.machine, allocation: &self.allocation }
    }

    pub fn into_owned(self) -> Compiled<'static> {
        let Self { function, machine, analysis, allocation } = self;
        Compiled { function: Cow::Owned(function.into_owned()), machine, analysis, allocation }
    }
}
