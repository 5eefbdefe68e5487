//! The GC maps, read from their bytes as a collector would read them.

use super::{CheckContext, CheckError};
use crate::allocation::gc_map::{self, Decoder, GcSite};
use crate::allocation::{Location, Slot};
use crate::ir::Inst;
use crate::support::lists::EntityLists;

const BLOCK_ALIGNMENT: usize = 16;
const FORMAT_HELP: &str = "the maps must be laid out exactly as the collector expects";

/// A slot that the collector updates. A root is its own base.
#[derive(Clone, Copy)]
pub struct MapEntry {
    pub slot: Slot,
    pub base: Slot,
    pub base_is_root: bool,
}

pub struct DecodedMaps {
    /// The roots of each safepoint, then its derived slots.
    entries: EntityLists<Inst, MapEntry>,
    sites: Vec<GcSite>,
    padding: usize,
    code_size: u32,
}

impl DecodedMaps {
    pub fn decode(context: CheckContext) -> Result<Self, CheckError> {
        let CheckContext { function, allocation, .. } = context;
        let decoder = Decoder::new(&allocation.gc_maps.bytes)
            .map_err(|error| context.make_function_error(error.to_string(), FORMAT_HELP))?;
        let (safepoints, code_size) = allocation.code(function).compute_return_addresses();
        let sites: Vec<GcSite> = decoder.sites().collect();
        if !sites.is_sorted_by(|a, b| a.return_address < b.return_address) {
            return Err(context.make_function_error(
                "the GC maps repeat an address or are out of order",
                FORMAT_HELP,
            ));
        }
        let mut entries = Vec::new();
        for site in &sites {
            let address = site.return_address;
            let Ok(index) =
                safepoints.binary_search_by_key(&address, |&(_, return_address)| return_address)
            else {
                let message = format!("there is a GC map for address {address}, but no safepoint");
                return Err(context.make_function_error(
                    message,
                    "a map is found by the address after its safepoint",
                ));
            };
            let safepoint = safepoints[index].0;
            entries.extend(
                resolve_site(context, safepoint, site)?.into_iter().map(|entry| (safepoint, entry)),
            );
        }
        let entries = EntityLists::from_pairs(function.insts().len(), entries.iter().copied());
        Ok(Self { entries, sites, padding: decoder.fields.padding.len(), code_size })
    }

    pub fn entries(&self, safepoint: Inst) -> &[MapEntry] {
        &self.entries[safepoint]
    }

    /// Checks the format rules that do not affect what a collector reads.
    pub fn check_layout(&self, context: CheckContext) -> Result<(), CheckError> {
        let maps = &context.allocation.gc_maps;
        let (padding, body) = maps.bytes.split_at(self.padding);
        let length = self.code_size as usize + maps.bytes.len();
        let message = if maps.code_size != self.code_size {
            format!("the code is {} bytes long, not {}", self.code_size, maps.code_size)
        } else if !length.is_multiple_of(BLOCK_ALIGNMENT) {
            format!("the code and its GC maps take {length} bytes, not a multiple of 16")
        } else if padding.len() >= BLOCK_ALIGNMENT || padding.iter().any(|&byte| byte != 0) {
            "the padding before the GC maps is not 0 to 15 zero bytes".to_owned()
        } else if let Some(site) = self.sites.iter().find(|site| site.is_empty()) {
            format!("the GC map for address {} is empty, but is not left out", site.return_address)
        } else if body != gc_map::encode_sites(&self.sites) {
            "the GC maps have rows wider than their highest slot, or a spare bit set".to_owned()
        } else {
            return Ok(());
        };
        Err(context.make_function_error(message, FORMAT_HELP))
    }
}

/// Turns the word indexes of a site into slots.
fn resolve_site(
    context: CheckContext,
    safepoint: Inst,
    site: &GcSite,
) -> Result<Vec<MapEntry>, CheckError> {
    let span = context.function.inst(safepoint).span;
    let make_error = |problem: String, help| {
        CheckError::new(span, format!("the GC map of line {} {problem}", span.line), help)
    };
    let find_slot_at = |word| {
        context.allocation.frame.find_slot_at_word(word).ok_or_else(|| {
            let problem = format!("names word {word} of the frame, where no slot starts");
            make_error(problem, "a map may name only slots that hold live pointers")
        })
    };
    let is_root = |word| site.roots.binary_search(&word).is_ok();
    let mut entries = Vec::new();
    for &word in &site.roots {
        let slot = find_slot_at(word)?;
        entries.push(MapEntry { slot, base: slot, base_is_root: true });
    }
    for &(word, base_word) in &site.derived {
        let (slot, base) = (find_slot_at(word)?, find_slot_at(base_word)?);
        if is_root(word) || word == base_word {
            let location = Location::Slot(slot);
            let other = if is_root(word) { "a root" } else { "its own base" };
            let problem =
                format!("lists {} both as derived and as {other}", context.location_name(location));
            let help = "the collector would change the slot twice";
            return Err(make_error(problem, help).with_operand(None, location));
        }
        entries.push(MapEntry { slot, base, base_is_root: is_root(base_word) });
    }
    Ok(entries)
}
