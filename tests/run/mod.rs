//! The interpreter and the collector.

mod calls;
mod collector;
mod corpus;
mod fault_injection;
mod harness;
mod inspect;
mod library;
mod limits;
mod memory;
mod operations;
mod programs;
