//! Allocations that were made elsewhere: students' answers and compilers' dumps.

pub mod answer;
pub mod dump;
