//! Builds the machine and the frame from the locations that a phase gives its values.

use rustc_hash::FxHashMap;

use super::{LocationKind, Phase};
use crate::allocation::{Frame, Location};
use crate::target::{
    BankDescription, MAX_BANKS, MAX_REGISTERS_PER_BANK, Machine, MachineDescription,
};

pub(super) struct LocationTable {
    pub machine: Machine,
    pub frame: Frame,
    /// Indexed like [`Phase::locations`]. `None` for a constant, and for a location that only
    /// fixed intervals occupy.
    pub locations: Vec<Option<Location>>,
}

impl LocationTable {
    /// `None` if the phase has more registers than a machine can.
    pub fn new(phase: &Phase, machine_name: &str) -> Option<Self> {
        let register_names = collect_names(phase, LocationKind::Register);
        let machine = build_machine(machine_name, &register_names)?;
        let mut locations_by_name = FxHashMap::default();
        for register in machine.registers.iter() {
            locations_by_name.insert(machine.register_name(register), Location::Register(register));
        }

        // A slot has the file's spelling, unless the file spells it in several ways.
        let mut display_names = FxHashMap::default();
        for location in &phase.locations {
            let name = location.canonical_name();
            display_names.entry(name).and_modify(|it| *it = name).or_insert(location.name.as_str());
        }
        let mut frame = Frame::default();
        for name in collect_names(phase, LocationKind::Slot) {
            locations_by_name
                .insert(name, Location::Slot(frame.add_named_slot(display_names[name])));
        }

        let mut locations = Vec::new();
        for location in &phase.locations {
            let is_constant = location.kind == LocationKind::Constant;
            let mapped_location = locations_by_name.get(location.canonical_name()).copied();
            locations.push(mapped_location.filter(|_| !is_constant));
        }
        Some(Self { machine, frame, locations })
    }
}

/// The canonical names of the locations of `kind` that some value has, in column order.
fn collect_names(phase: &Phase, kind: LocationKind) -> Vec<&str> {
    let mut names = Vec::new();
    for interval in &phase.intervals {
        if interval.value.is_some()
            && let Some(location) = phase.location(interval)
            && location.kind == kind
        {
            names.push(location.canonical_name());
        }
    }
    names.sort_by_cached_key(|name| compute_sort_key(name));
    names.dedup();
    names
}

/// Sorts `rax` before `r8` before `r10` before `xmm0`, and `stack:-2` before `stack:5`.
fn compute_sort_key(name: &str) -> (char, Option<i64>, usize, &str) {
    let stem =
        name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '-');
    (name.chars().next().unwrap_or(' '), name[stem.len()..].parse().ok(), stem.len(), name)
}

/// A dump does not declare banks, so they are guessed from the names. They affect only the layout.
fn build_machine(name: &str, register_names: &[&str]) -> Option<Machine> {
    let (floats, integers): (Vec<_>, Vec<_>) =
        register_names.iter().partition(|name| is_float_register(name));
    let mut integers = integers.chunks(MAX_REGISTERS_PER_BANK.into()).map(<[_]>::to_vec);
    let mut floats = floats.chunks(MAX_REGISTERS_PER_BANK.into()).map(<[_]>::to_vec);
    let mut banks = vec![
        BankDescription::integer(integers.next().unwrap_or_default()),
        BankDescription::float(floats.next().unwrap_or_default()),
    ];
    banks.extend(integers.map(BankDescription::integer));
    banks.extend(floats.map(BankDescription::float));
    if banks.len() > MAX_BANKS {
        return None;
    }
    Some(MachineDescription { name, banks, ..MachineDescription::default() }.build_machine())
}

fn is_float_register(name: &str) -> bool {
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    ["xmm", "ymm", "zmm", "d", "q", "v", "f", "fa", "fs", "ft"].contains(&stem)
}
