//! Tests the allocators and the rewrite passes on whole programs.

mod belady;
mod coloring;
mod factor;
mod gc_maps;
mod large;
mod machines;
mod mutations;
mod programs;
mod properties;
mod switches;
