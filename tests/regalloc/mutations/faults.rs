//! Injected faults that simulate allocator bugs.

use cranelift_entity::EntityRef;
use regscope::allocation::gc_map::GcSite;
use regscope::allocation::{Allocation, GcMaps, Location, Move, MoveKind, MoveSource, SlotData};
use regscope::generate::Random;
use regscope::ir::Function;
use regscope::pipeline::Compiled;
use regscope::support::lists::EntityLists;
use regscope::target::Machine;

#[derive(Clone, Copy, Debug)]
pub enum InjectedFault {
    WrongRegister,
    DroppedStore,
    DroppedReload,
    DroppedEdgeMove,
    /// Merges two slots, as if slot packing had treated their values' intervals as disjoint.
    OverlappingSlots,
    MissingRoot,
    StaleRoot,
    WrongBase,
}

impl InjectedFault {
    pub const ALL: [InjectedFault; 8] = [
        InjectedFault::WrongRegister,
        InjectedFault::DroppedStore,
        InjectedFault::DroppedReload,
        InjectedFault::DroppedEdgeMove,
        InjectedFault::OverlappingSlots,
        InjectedFault::MissingRoot,
        InjectedFault::StaleRoot,
        InjectedFault::WrongBase,
    ];

    /// Returns `None` and changes nothing if this fault is not applicable to `compiled`.
    pub fn inject(self, compiled: &mut Compiled, random: &mut Random) -> Option<()> {
        let Compiled { function, machine, allocation, .. } = compiled;
        let mut sites = collect_sites(function, allocation);
        let Allocation { moves_before, edge_moves, .. } = allocation;
        match self {
            InjectedFault::WrongRegister => replace_register(machine, allocation, random)?,
            InjectedFault::DroppedStore => drop_move(moves_before, Some(MoveKind::Store), random)?,
            InjectedFault::DroppedReload => {
                drop_move(moves_before, Some(MoveKind::Reload), random)?
            }
            InjectedFault::DroppedEdgeMove => drop_move(edge_moves, None, random)?,
            InjectedFault::OverlappingSlots => merge_slots(allocation, &mut sites, random)?,
            InjectedFault::MissingRoot => {
                let site =
                    pick_random(sites.iter_mut().filter(|site| !site.roots.is_empty()), random)?;
                site.roots.remove(random.next_index(site.roots.len()));
            }
            InjectedFault::StaleRoot => {
                let site = pick_random(&mut sites, random)?;
                let slots = allocation.frame.slots.values().filter(|slot| slot.bytes == 8);
                // A map has no word for a stack argument.
                let slots = slots
                    .filter(|slot| allocation.frame.find_slot_at_word(slot.word_index()).is_some());
                let word = pick_random(
                    slots.map(SlotData::word_index).filter(|&word| !contains_word(site, word)),
                    random,
                )?;
                site.roots.push(word);
                site.roots.sort_unstable();
            }
            InjectedFault::WrongBase => {
                let has_alternative_base =
                    |site: &&mut GcSite| site.roots.len() > 1 && !site.derived.is_empty();
                let site = pick_random(sites.iter_mut().filter(has_alternative_base), random)?;
                let (_, base) = pick_random(&mut site.derived, random)?;
                *base = *pick_random(site.roots.iter().filter(|&root| root != base), random)?;
            }
        }
        // Update the return addresses in the GC maps. Otherwise a dropped move would be detected
        // only because it shifts them.
        let (safepoints, code_size) = allocation.code(function).compute_return_addresses();
        for (site, (_, address)) in sites.iter_mut().zip(safepoints) {
            site.return_address = address;
        }
        allocation.gc_maps = GcMaps::new(sites, code_size);
        Some(())
    }
}

fn pick_random<T>(items: impl IntoIterator<Item = T>, random: &mut Random) -> Option<T> {
    let items = Vec::from_iter(items);
    let index = random.next_index(items.len());
    items.into_iter().nth(index)
}

fn contains_word(site: &GcSite, word: u32) -> bool {
    site.roots.contains(&word) || site.derived.iter().any(|&(slot, _)| slot == word)
}

/// Returns one site per safepoint, including the empty sites that the GC maps omit.
fn collect_sites(function: &Function, allocation: &Allocation) -> Vec<GcSite> {
    let find_site = |(_, address)| {
        let mut sites = allocation.gc_maps.sites.iter();
        sites.find(|site| site.return_address == address).cloned().unwrap_or_default()
    };
    allocation.code(function).compute_return_addresses().0.into_iter().map(find_site).collect()
}

fn replace_register(
    machine: &Machine,
    allocation: &mut Allocation,
    random: &mut Random,
) -> Option<()> {
    let operands = allocation.operands.iter_mut().flatten();
    let operand = pick_random(operands.filter(|location| location.register().is_some()), random)?;
    let original = operand.register()?;
    let other_registers =
        machine.bank(original.bank()).iter().filter(|&register| register != original);
    *operand = Location::Register(pick_random(other_registers, random)?);
    Some(())
}

fn edit_moves<K: EntityRef>(
    moves: &mut EntityLists<K, Move>,
    edit: impl FnOnce(&mut Vec<(K, Move)>),
) {
    let mut pairs = moves.pairs().collect();
    edit(&mut pairs);
    *moves = EntityLists::from_pairs(moves.key_count(), pairs.into_iter());
}

fn drop_move<K: EntityRef>(
    moves: &mut EntityLists<K, Move>,
    kind: Option<MoveKind>,
    random: &mut Random,
) -> Option<()> {
    let entries = moves.items();
    let index = pick_random(
        (0..entries.len()).filter(|&i| kind.is_none_or(|kind| kind == entries[i].kind())),
        random,
    )?;
    edit_moves(moves, |pairs| _ = pairs.remove(index));
    Some(())
}

fn merge_slots(
    allocation: &mut Allocation,
    sites: &mut [GcSite],
    random: &mut Random,
) -> Option<()> {
    let slots = &allocation.frame.slots;
    let used_slots = allocation.moves_before.items().iter().filter_map(|mov| mov.to.slot());
    let removed_slot = pick_random(used_slots, random)?;
    let is_compatible = |data: &SlotData| {
        (data.kind, data.bytes) == (slots[removed_slot].kind, slots[removed_slot].bytes)
    };
    let (retained_slot, _) = pick_random(
        slots.iter().filter(|&(slot, data)| slot != removed_slot && is_compatible(data)),
        random,
    )?;

    let rename = |location: &mut Location| {
        if *location == Location::Slot(removed_slot) {
            *location = Location::Slot(retained_slot);
        }
    };
    let rename_move = |mov: &mut Move| {
        rename(&mut mov.to);
        if let MoveSource::Location(from) = &mut mov.from {
            rename(from);
        }
    };
    allocation.operands.iter_mut().flatten().for_each(rename);
    edit_moves(&mut allocation.moves_before, |pairs| {
        pairs.iter_mut().for_each(|pair| rename_move(&mut pair.1))
    });
    edit_moves(&mut allocation.edge_moves, |pairs| {
        pairs.iter_mut().for_each(|pair| rename_move(&mut pair.1))
    });

    for site in sites {
        let (removed_slot, retained_slot) =
            (slots[removed_slot].word_index(), slots[retained_slot].word_index());
        if contains_word(site, retained_slot) {
            site.roots.retain(|&root| root != removed_slot);
            site.derived.retain(|&(slot, _)| slot != removed_slot);
        }
        let derived = site.derived.iter_mut().flat_map(|(slot, base)| [slot, base]);
        site.roots
            .iter_mut()
            .chain(derived)
            .filter(|word| **word == removed_slot)
            .for_each(|word| *word = retained_slot);
        site.roots.sort_unstable();
        site.derived.sort_unstable();
    }
    for &value in &allocation.frame.group_values_by_slot()[removed_slot] {
        allocation.frame.set_spill_slot(value, retained_slot);
    }
    Some(())
}
