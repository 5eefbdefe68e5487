//! Names the register bank in counts of values and registers.

use super::CountKind;
use super::rich_text::RichText;
use crate::compiled::Compiled;
use crate::ir::Bank;

/// The bank that a count is restricted to. It is omitted if the function uses no other.
#[derive(Clone, Copy)]
pub struct BankLabel<'a> {
    pub bank: Option<Bank>,
    compiled: &'a Compiled<'static>,
}

impl<'a> BankLabel<'a> {
    pub fn new(compiled: &'a Compiled<'static>, bank: Bank) -> Self {
        let value_types = compiled.function.distinct_value_types();
        let has_other_bank = value_types.iter().any(|value_type| value_type.bank() != bank);
        Self { bank: has_other_bank.then_some(bank), compiled }
    }

    /// Returns `noun`, or text such as "float register".
    pub fn qualify_noun(self, noun: &str) -> String {
        match self.bank {
            Some(bank) => format!("{} {noun}", self.compiled.machine.bank_name(bank)),
            None => noun.to_owned(),
        }
    }

    /// Like [`CountKind::format`], with the bank before `noun`.
    pub fn format(self, count_kind: CountKind, count: usize, noun: &str) -> RichText {
        count_kind.format(count, &self.qualify_noun(noun))
    }
}
