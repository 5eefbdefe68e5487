//! The allocator of the Factor compiler: [`linear_scan`] with every switch off.

pub use linear_scan::allocate;

use super::{Algorithm, Allocator, Switches, linear_scan};

pub const ALLOCATOR: Allocator = Allocator {
    name: "factor",
    title: "Factor",
    summary: "Linear scan as Factor's compiler does it",
    default_switches: Some(|_| Switches::NONE),
    baseline: Algorithm::LinearScan,
    ..linear_scan::ALLOCATOR
};
