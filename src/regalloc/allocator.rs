//! The contract of an allocator: what it declares, and what it receives.

use super::coloring::ColoringMethod;
use super::{Algorithm, ColoringOption, ColoringOptions, Explainer, MachineKind, Switches};
use crate::analysis::{Analysis, Numbering};
use crate::compiled::Compiled;
use crate::ir::{Function, SourceKind};
use crate::support::{Diagnostic, Span};
use crate::target::Machine;

/// An entry of the registry. The allocator's module exports it as `ALLOCATOR`, beside
/// `fn allocate(Input, &mut impl EventSink) -> Result<Assignment, Diagnostic>`.
pub struct Allocator {
    /// The spelling on the command line and in links.
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    /// `None` if the allocator ignores the switches.
    pub default_switches: Option<fn(MachineKind) -> Switches>,
    /// The coloring options that the allocator honors for a kind of source.
    pub coloring_options: fn(SourceKind) -> &'static [ColoringOption],
    pub capabilities: Capabilities,
    /// A function with more instructions is rejected.
    pub max_instructions: Option<usize>,
    /// The algorithm that a comparison starts with.
    pub baseline: Algorithm,
    pub explainer: Explainer,
}

/// What an allocation and its trace can show, whoever made them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Whether a value may be in different registers over its lifetime.
    pub splits_intervals: bool,
    /// `Some` if the allocation colors an interference graph.
    pub graph: Option<GraphCapabilities>,
    /// `Some` if the trace refers to nodes. Only [`super::coloring`] interprets the method.
    pub coloring_method: Option<ColoringMethod>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GraphCapabilities {
    pub order: NodeOrder,
}

/// How the order of coloring is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeOrder {
    /// Nodes are removed from the graph onto a stack, and colored as they are popped.
    Simplify,
    MaximumCardinality,
    Saturation,
    /// The coloring was made elsewhere.
    Imported,
}

/// The options of one run. Those that the allocator does not honor have their default values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub switches: Switches,
    pub coloring: ColoringOptions,
}

/// A prepared function that has passed [`super::check_feasibility`].
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub function: &'a Function,
    pub analysis: &'a Analysis,
    pub machine: &'a Machine,
    pub options: Options,
}

impl<'a> Input<'a> {
    /// The input from which `compiled` was allocated.
    pub fn new(compiled: &'a Compiled, options: Options) -> Self {
        let Compiled { function, analysis, machine, .. } = compiled;
        Self { function, analysis, machine, options }
    }
}

impl Capabilities {
    /// Those of an allocator that assigns registers to fragments of intervals, without a graph.
    pub const INTERVALS: Self = Self { splits_intervals: true, graph: None, coloring_method: None };

    pub fn has_graph(self) -> bool {
        self.graph.is_some()
    }

    pub fn node_order(self) -> Option<NodeOrder> {
        self.graph.map(|graph| graph.order)
    }
}

impl Options {
    /// The options of an allocation that was made elsewhere, which chose only its `numbering`.
    pub fn from_numbering(numbering: Numbering) -> Self {
        let coloring = match numbering {
            Numbering::DefsAtUses => ColoringOptions::default()
                .with(ColoringOption::IntervalEndpoints, "closed")
                .expect("`closed` is a value of `ends`"),
            Numbering::DefsAfterUses => ColoringOptions::default(),
        };
        Self { switches: Switches::ALL, coloring }
    }
}

impl Allocator {
    /// Fails if `function` exceeds [`Self::max_instructions`].
    pub fn check_size(&self, function: &Function) -> Result<(), Diagnostic> {
        let count = function.insts().len();
        if let Some(limit) = self.max_instructions
            && count > limit
        {
            let message = format!(
                "the function has {count} instructions; `{}` accepts at most {limit}",
                self.name
            );
            let span = Span { end: 0, ..function.span };
            return Err(Diagnostic::new(span, message, "use another algorithm"));
        }
        Ok(())
    }
}
