//! Transitions of the page's state, driven against the real service and a simulated browser.

mod debugger;
mod documents;
mod dump;
mod export;
mod gc_maps;
mod graph_views;
mod history;
mod host;
mod layout;
mod links;
mod modes;
mod overrides;
mod page;
mod round_trip;
mod stepping;
mod storage;
mod targets;
mod teaching;
mod worker;

const PROGRAM: &str = "c = a + b\nd = c * b\ne = d - a\nreturn e\n";
const TWO_FUNCTIONS: &str =
    "function w $f() {\n@start\nret 1\n}\n\nfunction w $main() {\n@start\nret 2\n}\n";
