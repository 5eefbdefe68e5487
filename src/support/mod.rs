//! Containers, diagnostics and limits that know nothing about register allocation.

mod diagnostic;
pub mod json;
pub mod limits;
pub mod lists;
pub mod text_format;
mod union_find;
mod work;

pub use diagnostic::{Diagnostic, Span};
pub use union_find::UnionFind;
pub use work::count_work;
#[cfg(debug_assertions)]
pub use work::measure_work;
