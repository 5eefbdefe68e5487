//! `--algorithm factor`, rule by rule. Each expectation was worked out from Factor's rules.

use regscope::allocation::SlotKind;
use regscope::allocation::listing::Line;
use regscope::pipeline::{Algorithm, Compiled, Settings, compile};

use crate::common::{allocate_shorthand, expand_shorthand, find_value, parse_module};

#[track_caller]
fn allocate_factor(registers: u8, statements: &str) -> Compiled<'static> {
    allocate_shorthand(statements, &Settings::new(Algorithm::Factor, registers))
}

fn get_ranges(compiled: &Compiled, name: &str) -> Vec<[u32; 2]> {
    let ranges = &compiled.analysis.intervals.ranges[find_value(compiled, name)];
    ranges.iter().map(|range| [range.first.0, range.last.0]).collect()
}

/// Each entry of `expected` is a value name followed by the register and range of each segment.
#[track_caller]
fn assert_segments(compiled: &Compiled, expected: &[&str]) {
    let format_segments = |line: &&str| {
        let name = line.split(':').next().unwrap();
        let segments =
            compiled.allocation.segments[find_value(compiled, name)].iter().map(|segment| {
                let (first, last) = (segment.range.first.0, segment.range.last.0);
                format!("{} {first}-{last}", compiled.machine.register_name(segment.register))
            });
        format!("{name}: {}", Vec::from_iter(segments).join(", "))
    };
    assert_eq!(Vec::from_iter(expected.iter().map(format_segments)), expected);
}

/// The instructions and moves of the allocated code.
fn render_code(compiled: &Compiled) -> String {
    let mut lines = Vec::new();
    compiled.allocation.code(&compiled.function).for_each_line(|line, _| {
        if matches!(line, Line::Inst(_) | Line::Move(..)) {
            let text = compiled.printer().format_line(line).0;
            lines.push(text.trim().to_owned());
        }
    });
    lines.join("; ")
}

fn get_slot_offset(compiled: &Compiled, name: &str) -> u32 {
    let frame = &compiled.allocation.frame;
    frame.slots[frame.spill_slot(find_value(compiled, name)).unwrap()].offset
}

#[test]
fn block_range_spans_label_to_last_instruction() {
    let compiled = allocate_factor(1, "a =; jnz 1, @one, @two; @one; ret; @two; = a");
    assert_eq!(get_ranges(&compiled, "a"), [[2, 4], [7, 8]]);
}

#[test]
fn merges_adjacent_ranges() {
    assert_eq!(get_ranges(&allocate_factor(1, "a =; jmp @next; @next; = a"), "a"), [[2, 6]]);
}

#[test]
fn use_overlaps_def_and_dead_def_covers_one_point() {
    assert_segments(&allocate_factor(2, "a =; b = a"), &["a: r0 2-4", "b: r1 4-4"]);
}

#[test]
fn reuses_register_in_lifetime_hole() {
    let compiled = allocate_factor(1, "a =; = a; b =; = b; a =; = a");
    assert_eq!(get_ranges(&compiled, "a"), [[2, 4], [10, 12]]);
    assert_segments(&compiled, &["a: r0 2-12", "b: r0 6-8"]);
}

#[test]
fn orders_equal_starts_by_end_then_value() {
    assert_segments(&allocate_factor(2, "a b =; = b; = a"), &["b: r0 2-4", "a: r1 2-6"]);
    assert_segments(&allocate_factor(2, "a b =; = b a"), &["a: r0 2-4", "b: r1 2-4"]);
}

#[test]
fn selects_first_longest_free_register() {
    assert_segments(
        &allocate_factor(3, "a =; = a; b =; a =; = a b"),
        &["a: r0 2-10", "b: r1 6-10"],
    );
}

#[test]
fn rejects_register_blocked_at_interval_end() {
    let compiled = allocate_factor(2, "a c =; = a; b =; a = b; = a; = c");
    assert_segments(&compiled, &["a: r0 2-10", "b: r1 6-8", "c: r1 2-3, r0 12-12"]);
}

#[test]
fn evicts_furthest_register_use() {
    let compiled = allocate_factor(2, "a b =; c =; = c; call $g(l %a); = b; = a");
    assert_segments(&compiled, &["a: r1 2-3, r0 12-12", "c: r1 4-6"]);
}

#[test]
fn next_use_tie_evicts_earliest_activated() {
    let compiled = allocate_factor(2, "t =; a =; = t; b =; c =; = c; = a b");
    assert_segments(&compiled, &["b: r0 8-14", "a: r1 4-5, r1 14-14", "c: r1 10-12"]);
}

#[test]
fn appends_reactivated_interval_to_active_list() {
    let allocate_with_hole =
        |hole| allocate_factor(2, &format!("a =; b = a; {hole}; a =; c =; = c; = a b"));
    assert_segments(&allocate_with_hole("%f =d copy d_1"), &["a: r0 2-14", "c: r1 10-12"]);
    assert_segments(&allocate_with_hole("="), &["b: r1 4-14", "c: r0 10-12"]);
}

#[test]
fn next_use_tie_evicts_inactive_before_active() {
    let compiled = allocate_factor(2, "a =; b =; = b; c =; = c; b = a; = b; = c");
    assert_segments(&compiled, &["a: r0 2-12", "b: r1 4-14", "c: r1 8-11, r0 16-16"]);
}

#[test]
fn next_use_tie_follows_register_visit_order() {
    let compiled = allocate_factor(2, "x =; a = x; b =; c =; = c; = a b; x =; = x; = c");
    assert_segments(&compiled, &["x: r0 2-16", "b: r0 6-12", "c: r1 8-11, r0 18-18"]);
}

#[test]
fn spills_blocked_interval_with_furthest_use() {
    let compiled = allocate_factor(1, "a =; jmp @next; @next; %p =l phi @start 0; = a; = p");
    assert_eq!(get_ranges(&compiled, "p"), [[5, 8]]);
    assert_segments(&compiled, &["a: r0 2-6", "p: r0 8-8"]);
}

#[test]
fn short_blocked_interval_also_splits_inactive_interval() {
    let compiled =
        allocate_factor(1, "a =; jnz 1, @one, @two; @one; b =; = b; ret; @two; b =; = b; = a");
    assert_segments(&compiled, &["a: r0 2-3, r0 16-16", "b: r0 6-14"]);
}

#[test]
fn splits_blocked_interval_before_victim_next_use() {
    // Even though `r1` is free by then.
    let compiled = allocate_factor(2, "c a =; b =; = c; = a; = b");
    assert_segments(&compiled, &["c: r0 2-6", "a: r1 2-3, r0 8-8", "b: r1 4-5, r0 10-10"]);
}

#[test]
fn segment_ending_at_jump_extends_to_label_without_phi() {
    let compiled = allocate_factor(1, "a =; jnz %a, @one, @two; @one; b =; @two; = a");
    assert_segments(&compiled, &["a: r0 2-5, r0 10-10"]);
    let compiled =
        allocate_factor(1, "a =; jnz %a, @one, @two; @one; %p =l phi @start 0; = p; @two; = a");
    assert_segments(&compiled, &["a: r0 2-4, r0 10-10", "p: r0 5-6"]);
}

#[test]
fn inserts_store_after_last_use_and_before_reloads() {
    let compiled = allocate_factor(1, "a =; =; b =; = a; = b");
    let expected = "op; [sc1] = store r0; op; op; [sc0] = store r0; r0 = reload [sc1]; op; \
        r0 = reload [sc0]; op; ret";
    assert_eq!(render_code(&compiled), expected);
}

#[test]
fn call_operands_use_slots_and_redefinition_skips_reload() {
    let compiled = allocate_factor(3, "a =; %r =l call $g(l %a); a =; = a r");
    assert_segments(&compiled, &["a: r0 2-3, r0 6-8", "r: r1 8-8"]);
    let expected =
        "op; [sc0] = store r0; [sc1] =l call $g(l [sc0]); op; r1 = reload [sc1]; op; ret";
    assert_eq!(render_code(&compiled), expected);
}

#[test]
fn call_does_not_spill_inactive_interval() {
    assert_segments(&allocate_factor(1, "a =; = a; call $g(); a =; = a"), &["a: r0 2-10"]);
}

#[test]
fn heap_allocation_spills_all_but_its_result() {
    let compiled = allocate_factor(3, "a =; %o =p new 8; = a o");
    assert_segments(&compiled, &["a: r0 2-3, r0 6-6", "o: r1 4-6"]);
}

#[test]
fn call_spills_in_bank_order() {
    let compiled = allocate_factor(3, "%f =d copy d_1; b =; a =; call $g(); = a b; stored %f, $x");
    assert_eq!(["b", "a", "f"].map(|name| get_slot_offset(&compiled, name)), [0, 8, 16]);
}

#[test]
fn slots_are_unshared_and_naturally_aligned() {
    let compiled = allocate_factor(
        3,
        "%s =s call $g(); call $g(s %s); %x =x call $g(); call $g(x %x); \
        %t =s call $g(); call $g(s %t); a =; call $g(l %a); b =; call $g(l %b)",
    );
    assert_eq!(
        ["s", "x", "t", "a", "b"].map(|name| get_slot_offset(&compiled, name)),
        [0, 16, 32, 40, 48]
    );
    assert_eq!(
        (compiled.allocation.frame.alignment(), compiled.allocation.frame.bytes()),
        (16, 64)
    );
}

#[test]
fn safepoint_saves_and_restores_live_registers() {
    let compiled = allocate_factor(3, "%o =p new 8; d =; a = d; safepoint; = a o");
    let expected = "r0 =p new 8; op; op; [ptr0] = store r0; [sc0] = store r2; safepoint; \
        r0 = reload [ptr0]; r2 = reload [sc0]; op; ret";
    assert_eq!(render_code(&compiled), expected);
    assert_eq!(compiled.allocation.gc_maps.sites[0].roots, [get_slot_offset(&compiled, "o") / 8]);
}

#[test]
fn edge_cycles_use_one_scratch_slot_per_size() {
    let format_swap_phis = |value_type, a, b| {
        format!(
            "%{a} ={value_type} phi @start 0, @loop %{b}; %{b} ={value_type} phi @start 1, @loop %{a}"
        )
    };
    let swaps = [
        format_swap_phis('l', 'a', 'b'),
        format_swap_phis('d', 'c', 'd'),
        format_swap_phis('s', 'e', 'f'),
    ]
    .join(";");
    let compiled =
        allocate_factor(8, &format!("jmp @loop; @loop; {swaps}; jnz 1, @loop, @end; @end"));
    let slots = compiled.allocation.frame.slots.values().map(|slot| (slot.kind, slot.bytes));
    assert_eq!(Vec::from_iter(slots), [(SlotKind::Scratch, 8), (SlotKind::Scratch, 4)]);
    let stats = compiled.stats();
    assert_eq!((stats.stores, stats.moves, stats.reloads), (3, 3, 3));
}

#[test]
fn def_counts_towards_required_registers() {
    let module = parse_module(&expand_shorthand("a b =; c = a b"));
    let error = compile(&module.functions[0], &Settings::new(Algorithm::Factor, 2)).unwrap_err();
    assert!(error.message.ends_with("needs 3 integer registers at once, but the machine has 2"));
}
