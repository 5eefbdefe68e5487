//! Tests of replay and explanations.

mod backtracking;
mod causes;
mod claims;
mod compare;
mod graph_construction;
mod graphs;
mod large;
mod liveness;
mod pins;
mod steps;
