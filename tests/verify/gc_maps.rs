//! Safepoints and their maps.

use regscope::allocation::{Allocation, GcMaps, gc_map};

use crate::verify::{
    assert_accepts, assert_rejects, assert_rejects_fault, check_example, parse_example,
};

const DERIVED_POINTER_EXAMPLE: &str = "
    @start
    entry => %p:ptr0 %pother:ptr2 %n:sc0
    derive %p:ptr0 => %pfield:r0
    ptr1 <- r0
    safepoint | ptr0 ptr2 ptr1/ptr0
    r0 <- ptr1
    jump %pfield:r0 %pother:ptr2 %n:sc0 %p";

#[test]
fn rejects_live_pointer_missing_from_map() {
    let missing_root_error = "line 5 may move objects while %pother is live, \
        but its GC map leaves out ptr2, so ptr2 holds a stale %pother afterwards";
    assert_rejects(DERIVED_POINTER_EXAMPLE, ["ptr0 ptr2", "ptr0"], missing_root_error);
    let text = "@start\n entry => %p:r0\n ptr0 <- r0\n safepoint | ptr0\n jump %p";
    let in_register_error = "line 3 may move objects while %p is live, \
        but only r0 holds it, and the collector updates only slots";
    assert_rejects(text, ["ptr0 <- r0\n safepoint | ptr0", "safepoint"], in_register_error);
}

#[test]
fn rejects_use_of_stale_pointer_copy() {
    let stale_error = "line 7 reads %pfield from r0, but r0 holds a stale %pfield, whose object line 5 may have moved";
    assert_rejects(DERIVED_POINTER_EXAMPLE, ["r0 <- ptr1", ""], stale_error);
}

#[test]
fn rejects_derived_pointer_with_wrong_base() {
    let format_entry_error =
        |description: &str| format!("the GC map of line 5 lists ptr1 {description}");
    let wrong_base =
        format_entry_error("as derived from ptr2, but ptr2 holds %pother, not the base of %pfield");
    assert_rejects(DERIVED_POINTER_EXAMPLE, ["ptr1/ptr0", "ptr1/ptr2"], &wrong_base);
    let root = format_entry_error("as a root, but ptr1 holds %pfield, which is a derived pointer");
    assert_rejects(DERIVED_POINTER_EXAMPLE, ["ptr2 ptr1/ptr0", "ptr1 ptr2"], &root);
    let both_kinds_error = format_entry_error("both as derived and as a root");
    assert_rejects(
        DERIVED_POINTER_EXAMPLE,
        ["ptr2 ptr1/ptr0", "ptr1 ptr2 ptr1/ptr0"],
        &both_kinds_error,
    );
    let unrooted_base_error = "as derived from ptr0, but ptr0 is not a root, so %pfield in ptr1 would not follow its object";
    assert_rejects(
        DERIVED_POINTER_EXAMPLE,
        ["| ptr0 ", "| "],
        &format_entry_error(unrooted_base_error),
    );
}

#[test]
fn accepts_dead_or_redefined_base_as_root() {
    assert_accepts(&DERIVED_POINTER_EXAMPLE.replace("%n:sc0 %p", "%n:sc0"));
    assert_accepts(
        &DERIVED_POINTER_EXAMPLE
            .replace("ptr1 <- r0", "op => %p:r1\n ptr1 <- r0\n ptr2 <- r1")
            .replace("%pother:ptr2 %n:sc0 %p", "%p:ptr2"),
    );
}

#[test]
fn rejects_root_without_live_pointer() {
    let format_root_error = |slot, description| {
        format!("the GC map of line 5 lists {slot} as a root, but {slot} holds {description}")
    };
    let non_pointer = format_root_error("sc0", "%n, which is not a managed pointer");
    assert_rejects(DERIVED_POINTER_EXAMPLE, ["ptr0 ptr2", "ptr0 ptr2 sc0"], &non_pointer);
    let unwritten_error = format_root_error("sc1", "nothing: some path never writes it");
    assert_rejects(DERIVED_POINTER_EXAMPLE, ["ptr0 ptr2", "ptr0 ptr2 sc1"], &unwritten_error);
    assert_rejects(
        DERIVED_POINTER_EXAMPLE,
        ["jump %pfield:r0 %pother:ptr2", "jump %pfield:r0"],
        &format_root_error("ptr2", "%pother, which is no longer live"),
    );
    let two_calls = "
        @start
        entry => %p:r0
        ptr0 <- r0
        ptr1 <- r0
        call | ptr0
        call => %presult:ptr2 | ptr0
        jump %p:ptr0 %presult:ptr2";
    let stale_error = "the GC map of line 6 lists ptr1 as a root, \
        but ptr1 holds a stale %p, whose object line 5 may have moved";
    assert_rejects(two_calls, ["ptr2 | ptr0", "ptr2 | ptr0 ptr1"], stale_error);
    let undefined_result =
        format_root_error("ptr2", "nothing: some path never writes it").replace('5', "6");
    assert_rejects(two_calls, ["ptr2 | ptr0", "ptr2 | ptr0 ptr2"], &undefined_result);
}

#[test]
fn does_not_relocate_integer_copy_of_pointer() {
    let text = "
        @start
        entry => %p:r0
        copy %p:r0 => %n:r0
        ptr0 <- r0
        safepoint | ptr0
        jump %n:r0 %p:ptr0";
    assert_rejects(
        text,
        ["%n:r0 %p:ptr0", "%n:ptr0 %p:ptr0"],
        "line 6 reads %n from ptr0, but ptr0 holds %p",
    );
}

#[test]
fn tracks_base_through_phis_and_loops() {
    let text = "
        @start
        entry => %pa:r0 %pb:r1
        jump @a @b
        @a
        derive %pa:r0 => %pfa:ptr1
        ptr0 <- r0
        jump @loop
        @b
        derive %pb:r1 => %pfb:ptr1
        ptr0 <- r1
        jump @loop
        @loop
        phi %pcursor @a %pfa @b %pfb @loop %pnext
        call | ptr0 ptr1/ptr0
        derive %pcursor:ptr1 => %pnext:ptr1
        jump @loop";
    let expected =
        "the GC map of line 14 lists ptr0 as a root, but ptr0 holds %pa, which is no longer live";
    assert_rejects(text, ["ptr0 <- r1", "ptr0 <- r0"], expected);
}

#[test]
fn requires_root_only_for_input_of_live_phi() {
    let text = "
        @start
        entry => %p:ptr0
        safepoint | ptr0
        jump @next
        @next
        phi %pmerged @start %p
        jump %pmerged:ptr0";
    let dead_phi_text = text.replace("%pmerged:ptr0", "");
    assert_accepts(&dead_phi_text);
    assert_accepts(&dead_phi_text.replace("| ptr0", ""));
    let stale_error = "line 7 reads %pmerged from ptr0, \
        but ptr0 holds a stale %pmerged, whose object line 3 may have moved";
    assert_rejects(text, ["| ptr0", ""], stale_error);
}

#[test]
fn reads_only_encoded_maps() {
    let mut example = parse_example(DERIVED_POINTER_EXAMPLE);
    example.allocation.gc_maps.sites.clear();
    check_example(&example).unwrap();
}

#[test]
fn rejects_malformed_map_encoding() {
    let edit_sites = |edit: fn(&mut Vec<gc_map::GcSite>)| {
        move |allocation: &mut Allocation| {
            let mut sites = allocation.gc_maps.sites.clone();
            edit(&mut sites);
            allocation.gc_maps = GcMaps::new(sites, allocation.gc_maps.code_size);
        }
    };
    let no_safepoint = "there is a GC map for address 8, but no safepoint";
    assert_rejects_fault(
        DERIVED_POINTER_EXAMPLE,
        edit_sites(|sites| sites[0].return_address = 8),
        no_safepoint,
    );
    let duplicate_error = "the GC maps repeat an address or are out of order";
    assert_rejects_fault(
        DERIVED_POINTER_EXAMPLE,
        edit_sites(|sites| sites.push(sites[0].clone())),
        duplicate_error,
    );
    let out_of_frame_error =
        "the GC map of line 5 names word 40 of the frame, where no slot starts";
    assert_rejects_fault(
        DERIVED_POINTER_EXAMPLE,
        edit_sites(|sites| sites[0].roots.push(40)),
        out_of_frame_error,
    );
    let alignment_error = "the code and its GC maps take 49 bytes, not a multiple of 16";
    assert_rejects_fault(
        DERIVED_POINTER_EXAMPLE,
        |allocation| allocation.gc_maps.bytes.insert(0, 0),
        alignment_error,
    );
    let padding = "the padding before the GC maps is not 0 to 15 zero bytes";
    assert_rejects_fault(
        DERIVED_POINTER_EXAMPLE,
        |allocation| drop(allocation.gc_maps.bytes.splice(0..0, [0; 16])),
        padding,
    );
    let truncation_error = "the GC maps are shorter than the counts at their end say";
    assert_rejects_fault(
        DERIVED_POINTER_EXAMPLE,
        |allocation| allocation.gc_maps.bytes.clear(),
        truncation_error,
    );
    assert_rejects_fault(
        DERIVED_POINTER_EXAMPLE,
        |allocation| allocation.gc_maps.code_size = 4,
        "the code is 20 bytes long, not 4",
    );
}

#[test]
fn detects_every_single_bit_flip() {
    let mut example = parse_example(DERIVED_POINTER_EXAMPLE);
    for bit in 0..8 * example.allocation.gc_maps.bytes.len() {
        example.allocation.gc_maps.bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(check_example(&example).is_err(), "bit {bit}");
        example.allocation.gc_maps.bytes[bit / 8] ^= 1 << (bit % 8);
    }
}
