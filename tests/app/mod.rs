//! The workbench without a DOM.

mod editing;
mod examples;
mod function_name;
mod service;
mod state;
mod teaching;
