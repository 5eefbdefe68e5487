//! Allocations that were made elsewhere.

mod answer;
mod dump;
