//! Register pressure: the number of live values of each bank at each program point.

use std::cmp::Reverse;

use crate::ir::{Bank, Inst, Point, Range};
use crate::replay::Replay;

/// The peak of each chunk of this many points is cached, to speed up queries on long ranges.
const CHUNK_SIZE: usize = 128;

pub struct RegisterPressure(Vec<BankPressure>);

struct BankPressure {
    live_counts: PointCounts,
    /// Just after each call, the values that are live across it, less the registers it preserves.
    call_excesses: PointCounts,
}

/// A number for each point.
struct PointCounts {
    counts: Vec<u32>,
    chunk_peaks: Vec<usize>,
}

impl RegisterPressure {
    pub fn new(replay: &Replay) -> Self {
        let (compiled, function) = (replay.compiled(), replay.function());
        let compute_pressure = |bank| {
            let mut live_counts = vec![0u32; 2 * function.insts().len() + 1];
            let mut call_excesses = live_counts.clone();
            for (value, range) in compiled.analysis.intervals.ranges.pairs() {
                if function.value_type(value).bank() == bank {
                    let [first, end] = [range.first.0 as usize, range.last.0 as usize + 1];
                    live_counts[first] = live_counts[first].wrapping_add(1);
                    live_counts[end] = live_counts[end].wrapping_sub(1);
                }
            }
            for index in 1..live_counts.len() {
                live_counts[index] = live_counts[index].wrapping_add(live_counts[index - 1]);
            }
            for &inst in function.safepoints() {
                let excess = compute_excess_across(replay, &live_counts, bank, inst);
                call_excesses[Point::after(inst).0 as usize] = excess as u32;
            }
            BankPressure {
                live_counts: PointCounts::new(live_counts),
                call_excesses: PointCounts::new(call_excesses),
            }
        };
        Self(compiled.machine.banks().map(compute_pressure).collect())
    }

    pub fn count_live_at(&self, bank: Bank, point: Point) -> usize {
        self.0[bank.index()].live_counts.counts[point.0 as usize] as usize
    }

    pub fn count_live_across(&self, replay: &Replay, bank: Bank, inst: Inst) -> usize {
        count_live_across(replay, &self.0[bank.index()].live_counts.counts, bank, inst)
    }

    /// The least number of values that must be on the stack across `inst`.
    pub fn compute_excess_across(&self, replay: &Replay, bank: Bank, inst: Inst) -> usize {
        compute_excess_across(replay, &self.0[bank.index()].live_counts.counts, bank, inst)
    }

    /// Returns the first point of maximum pressure in `ranges`.
    pub fn find_peak(&self, bank: Bank, ranges: &[Range]) -> Option<Point> {
        self.0[bank.index()].live_counts.find_peak(ranges)
    }

    /// Returns the call in `ranges` that forces the most values onto the stack, if any does.
    pub fn find_max_excess_call(&self, bank: Bank, ranges: &[Range]) -> Option<Inst> {
        let excesses = &self.0[bank.index()].call_excesses;
        let point = excesses.find_peak(ranges)?;
        (excesses.counts[point.0 as usize] > 0).then(|| point.inst())
    }
}

pub fn count_preserved_registers(replay: &Replay, bank: Bank, inst: Inst) -> usize {
    let machine = &replay.compiled().machine;
    machine.bank(bank).difference(replay.function().clobbers(inst, machine)).len()
}

fn compute_excess_across(replay: &Replay, live_counts: &[u32], bank: Bank, inst: Inst) -> usize {
    count_live_across(replay, live_counts, bank, inst)
        .saturating_sub(count_preserved_registers(replay, bank, inst))
}

/// Of the values that are live at `inst`, only its operands can fail to be live across it.
fn count_live_across(replay: &Replay, live_counts: &[u32], bank: Bank, inst: Inst) -> usize {
    let (function, intervals) = (replay.function(), &replay.compiled().analysis.intervals);
    let operands = function.uses(inst).iter().chain(function.defs(inst));
    let mut dying_values = Vec::from_iter(operands.map(|operand| operand.value));
    dying_values.sort_unstable();
    dying_values.dedup();
    dying_values.retain(|&value| {
        function.value_type(value).bank() == bank
            && intervals.find_range_at(value, Point::at(inst)).is_some()
            && !replay.is_live_across(value, inst)
    });
    live_counts[Point::at(inst).0 as usize] as usize - dying_values.len()
}

impl PointCounts {
    fn new(counts: Vec<u32>) -> Self {
        let find_chunk_peak =
            |start: usize| find_max_index(&counts, start..counts.len().min(start + CHUNK_SIZE));
        let chunk_peaks =
            (0..counts.len()).step_by(CHUNK_SIZE).filter_map(find_chunk_peak).collect();
        Self { counts, chunk_peaks }
    }

    /// Returns the first point of `ranges` with the greatest number.
    fn find_peak(&self, ranges: &[Range]) -> Option<Point> {
        let candidates = ranges.iter().flat_map(|range| {
            let (first, end) = (range.first.0 as usize, range.last.0 as usize + 1);
            let head_end = first.next_multiple_of(CHUNK_SIZE).min(end);
            let tail_start = (end / CHUNK_SIZE * CHUNK_SIZE).max(head_end);
            let full_chunk_peaks =
                self.chunk_peaks[head_end / CHUNK_SIZE..tail_start / CHUNK_SIZE].iter().copied();
            (first..head_end).chain(full_chunk_peaks).chain(tail_start..end)
        });
        find_max_index(&self.counts, candidates).map(|index| Point(index as u32))
    }
}

fn find_max_index(counts: &[u32], points: impl Iterator<Item = usize>) -> Option<usize> {
    points.min_by_key(|&index| Reverse(counts[index]))
}
