//! The forms in which an allocator or a pass explains itself: text, tables and questions.

mod arithmetic;
mod bank_label;
mod claim;
mod explanation;
mod instruction_text;
mod question;
pub mod rich_text;
mod spill;
mod tie_break;

pub use arithmetic::{MAX_LISTED_TERMS, SumTerm, format_sum};
pub use bank_label::BankLabel;
pub use claim::{BlockFact, Claim, CountKind, NodeFact, RegisterFact, ValueFact};
pub use explanation::{Explanation, MAX_TABLE_ROWS, Row, Table};
pub use instruction_text::{
    describe_constraining_inst, describe_instruction, get_instruction_noun,
};
pub use question::{Answer, PromptAndAnswers};
pub use spill::{EarlierDecision, SpillExplanation, SpillTrigger};
pub use tie_break::RegisterTieBreak;
