//! The workbench without a DOM: its state, the worker's service, teaching and the test-case reducer.

pub mod examples;
pub mod function_name;
pub mod machine_diagram;
pub mod pane_layout;
pub mod reduce;
pub mod service;
pub mod state;
pub mod teaching;
pub mod workbench_config;
