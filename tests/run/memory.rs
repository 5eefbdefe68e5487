//! Data, the stack and `malloc`.

use crate::run::harness::{assert_prints, assert_traps, wrap_in_main};

#[test]
fn loads_and_stores_are_little_endian_and_extend() {
    let loads = ["sb", "ub", "sh", "uh", "sw", "uw", "w", "l"];
    let loads = loads.map(|name| format!("%r =l load{name} %m; call $print(l %r)")).join("; ");
    let body = format!("%m =l alloc8 8; storel -1, %m; storew 2147516544, %m; {loads}");
    let expected = "-128\n128\n-32640\n32896\n-2147450752\n2147516544\n-2147450752\n-2147450752\n";
    assert_prints(&wrap_in_main(&body), expected);
    let body =
        "%m =l alloc8 8; storeh 197121, %m; storeb 260, %m; %r =l load %m; call $print(l %r)";
    assert_prints(&wrap_in_main(body), "516\n");
}

#[test]
fn loads_and_stores_floats_and_wide_values() {
    let body = "%x =x loadx $from; %f =s loads $float; call $print(s %f); %m =l alloc16 16; \
        storex %x, %m; %high =l add %m, 8; %r =l loadl %high; call $print(l %r)";
    assert_prints(
        &(wrap_in_main(body) + "data $from = { l 1 2 }\ndata $float = { s s_1.5 }"),
        "1.5\n2\n",
    );
}

#[test]
fn data_is_packed_and_can_point_to_data_and_functions() {
    let data = "data $table = { l $text + 3, l $puts }\n\
        data $text = align 64 { b 1, z 2, b \"hi\", h 33 }";
    let body = "%s =l loadl $table; %second =l add $table, 8; %f =l loadl %second; call %f(l %s); \
        %low =l and $text, 63; call $print(l %low)";
    assert_prints(&(wrap_in_main(body) + data), "hi!\n0\n");
}

#[test]
fn stack_allocations_are_aligned_and_distinct() {
    let body = "%odd =l alloc4 1; %n =l copy 24; %a =l alloc16 %n; %b =l alloc16 %n; \
        %low =l and %b, 15; %apart =l sub %b, %a; call $print(l %low); call $print(l %apart)";
    assert_prints(&wrap_in_main(body), "0\n32\n");
}

#[test]
fn blit_may_overlap() {
    let body = "%to =l add $text, 1; blit $text, %to, 3; blit 0, 0, 0; call $puts(l $text)";
    assert_prints(&(wrap_in_main(body) + "data $text = { b \"abcd\", b 0 }"), "aabc\n");
}

#[test]
fn reports_invalid_address() {
    let escaping_function =
        "function l $escape() {\n@start\n%m =l alloc8 8\nret %m\n}\ndata $last = { w 1 }";
    let cases = [
        ("%r =w loadw 0", "line 3 reads 4 bytes at 0x0, through a null pointer"),
        (
            "storeb 1, -1",
            "line 3 writes 1 byte at 0xffffffffffffffff, outside all allocated memory",
        ),
        ("%r =l loadl $last", "line 3 reads 8 bytes at …, beyond the end of the data"),
        ("%r =l loadl $missing", "line 3 reads $missing, which this file does not define"),
        ("storel 1, $main", "line 3 writes 8 bytes at …, in the code of $main"),
        ("%m =l call $escape(); storel 1, %m", "line 4 writes …, beyond the top of the stack"),
        (
            "%m =l call $malloc(l 7); storel 1, %m",
            "line 4 writes …, outside every block from `malloc`",
        ),
        (
            "%m =l call $malloc(l 8); call $free(l %m); %n =l call $malloc(l 8); %r =l loadl %m",
            "line 6 reads …, outside every block from `malloc`",
        ),
        (
            "%m =l call $malloc(l 8); call $free(l %m); call $free(l %m)",
            "line 5 calls $free, which is given …, where no block from `malloc` starts",
        ),
        ("blit $last, $last, 9223372036854775807", "line 3 reads 9223372036854775807 bytes …"),
    ];
    for (body, message) in cases {
        assert_traps(&(wrap_in_main(body) + escaping_function), message);
    }
}
