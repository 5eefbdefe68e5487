//! Optional optimizations of linear scan. With all disabled, it matches Factor's allocator.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    ReuseDyingInputs,
    Hints,
    PartlyFree,
    KeepAfterEvicting,
    SecondChance,
    SplitPlacement,
    LazyReload,
    RegisterArguments,
    PointerSync,
    StoreOnce,
    ShareSlots,
    ScratchRegister,
    CalleeSaved,
    Webs,
    UseWeights,
    PhiSlots,
}

impl Switch {
    pub const ALL: [Switch; 16] = [
        Switch::ReuseDyingInputs,
        Switch::Hints,
        Switch::PartlyFree,
        Switch::KeepAfterEvicting,
        Switch::SecondChance,
        Switch::SplitPlacement,
        Switch::LazyReload,
        Switch::RegisterArguments,
        Switch::PointerSync,
        Switch::StoreOnce,
        Switch::ShareSlots,
        Switch::ScratchRegister,
        Switch::CalleeSaved,
        Switch::Webs,
        Switch::UseWeights,
        Switch::PhiSlots,
    ];

    pub fn name(self) -> &'static str {
        self.get_name_and_summary().0
    }

    /// Describes the effect of enabling the switch.
    pub fn summary(self) -> &'static str {
        self.get_name_and_summary().1
    }

    fn get_name_and_summary(self) -> (&'static str, &'static str) {
        match self {
            Switch::ReuseDyingInputs => {
                ("handover", "A result may take the register of an operand that dies")
            }
            Switch::Hints => ("hints", "Prefer the register that would make a move unnecessary"),
            Switch::PartlyFree => (
                "partly-free",
                "Take a register that is free for only the first part of an interval",
            ),
            Switch::KeepAfterEvicting => (
                "keep-after-evicting",
                "An interval that evicts another keeps the register until it is evicted itself",
            ),
            Switch::SecondChance => (
                "second-chance",
                "An evicted inactive interval may find another register when its hole ends",
            ),
            Switch::SplitPlacement => {
                ("split-placement", "Split outside loops and where edges need the fewest moves")
            }
            Switch::LazyReload => {
                ("lazy-reload", "Reload only for a use that cannot read the slot itself")
            }
            Switch::RegisterArguments => {
                ("register-arguments", "Calls read their arguments from, and write to, registers")
            }
            Switch::PointerSync => (
                "pointer-sync",
                "A safepoint spills only the pointers, instead of saving every register",
            ),
            Switch::StoreOnce => (
                "store-once",
                "Store a value after each def, if that is cheaper than at every spill",
            ),
            Switch::ShareSlots => {
                ("share-slots", "Values whose intervals are disjoint share a stack slot")
            }
            Switch::ScratchRegister => {
                ("scratch-register", "Break a cycle of moves with a free register, if there is one")
            }
            Switch::CalleeSaved => {
                ("callee-saved", "Keep values in the registers that a call preserves")
            }
            Switch::Webs => {
                ("webs", "Keep a whole chain of phis and copies in one register, given hints")
            }
            Switch::UseWeights => {
                ("use-weights", "Evict the least spill weight instead of the furthest next use")
            }
            Switch::PhiSlots => {
                ("phi-slots", "A phi shares a slot with its inputs, given shared slots")
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Switches(u32);

impl Switches {
    pub const NONE: Switches = Switches(0);
    pub const ALL: Switches = Switches((1 << Switch::ALL.len()) - 1);

    pub fn has(self, switch: Switch) -> bool {
        self.0 & 1 << switch as u32 != 0
    }

    #[must_use]
    pub fn with(self, switch: Switch, enabled: bool) -> Self {
        Self(self.0 & !(1 << switch as u32) | u32::from(enabled) << switch as u32)
    }

    /// Returns the least overrides that turn `defaults` into this set.
    pub fn compute_overrides(self, defaults: Switches) -> SwitchOverrides {
        SwitchOverrides {
            mask: Switches(self.0 ^ defaults.0),
            values: Switches(self.0 & !defaults.0),
        }
    }
}

/// What the default switches depend on, besides the algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MachineKind {
    Teaching,
    /// A built-in target, or a machine that the text declares.
    Real,
}

/// The switches that the user has set. The others have their defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SwitchOverrides {
    mask: Switches,
    /// A subset of `mask`.
    values: Switches,
}

impl SwitchOverrides {
    pub const NONE: Self = Self { mask: Switches::NONE, values: Switches::NONE };

    pub fn get(self, switch: Switch) -> Option<bool> {
        self.mask.has(switch).then(|| self.values.has(switch))
    }

    #[must_use]
    pub fn with(self, switch: Switch, enabled: bool) -> Self {
        Self { mask: self.mask.with(switch, true), values: self.values.with(switch, enabled) }
    }

    pub fn apply_to(self, defaults: Switches) -> Switches {
        Switches(defaults.0 & !self.mask.0 | self.values.0)
    }

    pub fn iter(self) -> impl Iterator<Item = (Switch, bool)> {
        Switch::ALL.into_iter().filter_map(move |switch| Some((switch, self.get(switch)?)))
    }
}

impl FromIterator<(Switch, bool)> for SwitchOverrides {
    fn from_iter<I: IntoIterator<Item = (Switch, bool)>>(entries: I) -> Self {
        entries.into_iter().fold(Self::NONE, |set, (switch, enabled)| set.with(switch, enabled))
    }
}
