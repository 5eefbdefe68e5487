//! Coloring options: the details on which textbooks differ and that affect an exercise's answer.

use serde::{Deserialize, Serialize};

use crate::ir::SourceKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColoringOption {
    IntervalEndpoints,
    CopyInterference,
    TieBreaking,
    LoopWeight,
    SpillChoice,
    Coloring,
    Coalescing,
    Bias,
}

/// The name and the description of one value of an option.
pub type OptionValue = (&'static str, &'static str);

impl ColoringOption {
    pub const ALL: [ColoringOption; 8] = [
        ColoringOption::IntervalEndpoints,
        ColoringOption::CopyInterference,
        ColoringOption::TieBreaking,
        ColoringOption::LoopWeight,
        ColoringOption::SpillChoice,
        ColoringOption::Coloring,
        ColoringOption::Coalescing,
        ColoringOption::Bias,
    ];

    /// The spelling on the command line.
    pub fn name(self) -> &'static str {
        self.get_name_and_title().0
    }

    pub fn title(self) -> &'static str {
        self.get_name_and_title().1
    }

    fn get_name_and_title(self) -> (&'static str, &'static str) {
        match self {
            ColoringOption::IntervalEndpoints => ("ends", "Ends of live ranges"),
            ColoringOption::CopyInterference => ("move-sides", "The two sides of a move"),
            ColoringOption::TieBreaking => ("ties", "Tie-break"),
            ColoringOption::LoopWeight => ("loop-weight", "Weight of a loop"),
            ColoringOption::SpillChoice => ("spill-choice", "What to spill"),
            ColoringOption::Coloring => ("coloring", "When simplify is stuck"),
            ColoringOption::Coalescing => ("coalescing", "Coalescing"),
            ColoringOption::Bias => ("bias", "Biased coloring"),
        }
    }

    /// Whether the option has a meaning for `source_kind`.
    pub fn applies_to(self, source_kind: SourceKind) -> bool {
        match self {
            ColoringOption::IntervalEndpoints => source_kind != SourceKind::Graph,
            ColoringOption::CopyInterference | ColoringOption::LoopWeight => {
                source_kind.is_program()
            }
            _ => true,
        }
    }

    /// The allowed values. The first is the default.
    pub fn choices(self) -> &'static [OptionValue] {
        match self {
            ColoringOption::IntervalEndpoints => &[
                ("half-open", "A range that starts where another ends may take its register"),
                ("closed", "Ranges that share an end overlap"),
            ],
            ColoringOption::CopyInterference => &[
                ("share", "A move alone does not make its two sides interfere"),
                ("interfere", "They interfere if the source is still live after the move"),
            ],
            ColoringOption::TieBreaking => &[
                ("name", "The first in the alphabet"),
                ("first", "The one that is live first"),
                ("last", "The one that is live last"),
            ],
            ColoringOption::LoopWeight => &[
                ("10", "A use counts ten times for each loop around it"),
                ("1", "Loops do not count"),
                ("2", "Twice"),
                ("5", "Five times"),
                ("8", "Eight times"),
                ("100", "A hundred times"),
            ],
            ColoringOption::SpillChoice => &[
                ("cost-per-degree", "The lowest cost divided by degree"),
                ("cost", "The lowest cost"),
                ("degree", "The highest degree"),
                ("equal", "All candidates are equal, so the tie-break decides"),
            ],
            ColoringOption::Coloring => &[
                ("optimistic", "Push a node anyway, and spill it only if select finds no color"),
                ("pessimistic", "Spill a node at once"),
            ],
            ColoringOption::Coalescing => &[
                ("aggressive", "Coalesce the sides of any move unless they interfere"),
                ("conservative", "Coalesce them only if Briggs's test passes"),
                ("off", "Coalesce nothing"),
            ],
            ColoringOption::Bias => &[
                ("on", "Prefer the register of a node that a move joins to this one"),
                ("off", "Always take the first free register"),
            ],
        }
    }
}

/// The index of the selected value of each [`ColoringOption`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColoringOptions([u8; ColoringOption::ALL.len()]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TieBreak {
    Name,
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillHeuristic {
    CostPerDegree,
    Cost,
    Degree,
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coalescing {
    Aggressive,
    Conservative,
    Off,
}

impl ColoringOptions {
    pub fn get(self, option: ColoringOption) -> &'static str {
        option.choices()[self.get_choice_index(option)].0
    }

    /// `None` if `choice` is not a value of `option`.
    pub fn with(mut self, option: ColoringOption, choice: &str) -> Option<Self> {
        let index = option.choices().iter().position(|&(name, _)| name == choice)?;
        self.0[option as usize] = index as u8;
        Some(self)
    }

    /// Resets each option for which `is_enabled` returns false to its default.
    pub fn filter(self, is_enabled: impl Fn(ColoringOption) -> bool) -> Self {
        Self(
            ColoringOption::ALL
                .map(|option| if is_enabled(option) { self.0[option as usize] } else { 0 }),
        )
    }

    /// Settings may be decoded from a URL, so an out-of-range index maps to the default.
    fn get_choice_index(self, option: ColoringOption) -> usize {
        let index = usize::from(self.0[option as usize]);
        if index < option.choices().len() { index } else { 0 }
    }

    pub fn is_default(self, option: ColoringOption) -> bool {
        self.get_choice_index(option) == 0
    }

    pub fn has_closed_ends(self) -> bool {
        !self.is_default(ColoringOption::IntervalEndpoints)
    }

    pub fn has_copy_interference(self) -> bool {
        !self.is_default(ColoringOption::CopyInterference)
    }

    pub fn is_pessimistic(self) -> bool {
        !self.is_default(ColoringOption::Coloring)
    }

    pub fn is_biased(self) -> bool {
        self.is_default(ColoringOption::Bias)
    }

    pub fn tie_break(self) -> TieBreak {
        [TieBreak::Name, TieBreak::First, TieBreak::Last]
            [self.get_choice_index(ColoringOption::TieBreaking)]
    }

    pub fn loop_weight(self) -> u64 {
        self.get(ColoringOption::LoopWeight)
            .parse()
            .expect("every `loop-weight` value is an integer")
    }

    pub fn spill_heuristic(self) -> SpillHeuristic {
        use SpillHeuristic::*;
        [CostPerDegree, Cost, Degree, Equal][self.get_choice_index(ColoringOption::SpillChoice)]
    }

    pub fn coalescing(self) -> Coalescing {
        use Coalescing::*;
        [Aggressive, Conservative, Off][self.get_choice_index(ColoringOption::Coalescing)]
    }
}
