//! The macro that registers the allocators, and the queries on the registry.

use super::{
    Algorithm, Capabilities, ColoringOption, ColoringOptions, MachineKind, Options, Switches,
};
use crate::ir::{Function, SourceKind};
use crate::support::{Diagnostic, Span};

/// Declares each module, and defines [`Algorithm`] with one variant for each.
macro_rules! register_allocators {
    ($($variant:ident => $module:ident,)*) => {
        $(pub mod $module;)*

        /// Identifies an allocator. Other modules ask for its [`Capabilities`], and do not match
        /// on the variants.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum Algorithm {
            $($variant,)*
        }

        impl Algorithm {
            pub const ALL: [Algorithm; [$(Algorithm::$variant),*].len()] =
                [$(Algorithm::$variant),*];

            pub fn allocator(self) -> &'static Allocator {
                match self {
                    $(Algorithm::$variant => &$module::ALLOCATOR,)*
                }
            }

            /// Dispatches statically, so that an untraced run contains no tracing code.
            pub fn allocate(
                self,
                input: Input,
                sink: &mut impl $crate::trace::EventSink,
            ) -> Result<Assignment, $crate::support::Diagnostic> {
                match self {
                    $(Algorithm::$variant => $module::allocate(input, sink),)*
                }
            }
        }
    };
}
pub(super) use register_allocators;

impl Algorithm {
    pub fn name(self) -> &'static str {
        self.allocator().name
    }

    pub fn title(self) -> &'static str {
        self.allocator().title
    }

    pub fn summary(self) -> &'static str {
        self.allocator().summary
    }

    pub fn capabilities(self) -> Capabilities {
        self.allocator().capabilities
    }

    /// The algorithm that a comparison starts with.
    pub fn baseline(self) -> Algorithm {
        self.allocator().baseline
    }

    pub fn supports_source_kind(self, source_kind: SourceKind) -> bool {
        source_kind != SourceKind::Graph || self.capabilities().has_graph()
    }

    /// Fails if the allocator does not support the kind or the size of `source`.
    pub fn check_source(self, source: &Function) -> Result<(), Diagnostic> {
        if self.supports_source_kind(source.source_kind) {
            return self.allocator().check_size(source);
        }
        let mut names = Vec::new();
        for algorithm in Algorithm::ALL {
            if algorithm.supports_source_kind(source.source_kind) {
                names.push(format!("`{}`", algorithm.name()));
            }
        }
        let last_name = names.pop().expect("every source kind has an allocator");
        let message = format!("a graph has no intervals for `{}` to work on", self.name());
        let help = format!("use {} or {last_name}", names.join(", "));
        Err(Diagnostic::new(Span { end: 0, ..source.span }, message, help))
    }

    /// Whether the switches affect the allocation.
    pub fn has_switches(self) -> bool {
        self.allocator().default_switches.is_some()
    }

    pub fn get_default_switches(self, machine_kind: MachineKind) -> Switches {
        self.allocator()
            .default_switches
            .map_or(Switches::ALL, |get_switches| get_switches(machine_kind))
    }

    /// Whether `option` can affect the allocation of a function of `source_kind`.
    pub fn uses_option(self, option: ColoringOption, source_kind: SourceKind) -> bool {
        option.applies_to(source_kind)
            && (self.allocator().coloring_options)(source_kind).contains(&option)
    }

    /// Resets the switches and options that the allocator does not honor.
    pub fn select_options(
        self,
        switches: Switches,
        coloring: ColoringOptions,
        source_kind: SourceKind,
    ) -> Options {
        Options {
            switches: if self.has_switches() { switches } else { Switches::ALL },
            coloring: coloring.filter(|option| self.uses_option(option, source_kind)),
        }
    }
}
