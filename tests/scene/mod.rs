//! Tests of the drawing primitives, the view registry and each view.

mod columns;
mod drawing;
mod flow;
mod interference;
mod legibility;
mod liveness;
mod registry;
mod result;
mod snapshots;
