//! `samples/graal-mix.cfg` has five unedited sections of what GraalVM CE 23.0 wrote for `Mix.java`:
//!
//! ```sh
//! java -Xbatch -Dgraal.Dump=:3 -Dgraal.PrintGraph=Disable -Dgraal.PrintBackendCFG=true \
//!     -XX:CompileCommand=compileonly,Mix::mix -XX:CompileCommand=dontinline,Mix::step Mix
//! ```

use super::*;

const MIX: &str = include_str!("samples/graal-mix.cfg");

#[test]
fn real_dump_has_no_conflicts() {
    let file = dump::read(MIX).unwrap();
    assert_valid_dump(&file);
    let compilation = &file.compilations[0];
    assert_eq!(compilation.find_final_phases(), [0, 1]);
    assert_eq!(compilation.choose_default_phase(), 0);
    assert_eq!(compilation.phases[1].values, ["vstack:0", "vstack:1", "vstack:2", "vstack:4"]);
}

#[test]
fn default_phase_shows_injected_conflict() {
    for (from, to, expected) in [
        ("v6|q QWORD \"[r8|", "v6|q QWORD \"[r10|", "v4 and v6 are both in r10 over [24, 28)"),
        (
            "v3|q QWORD \"[rax|",
            "v3|q QWORD \"[vstack:0|",
            "v1 and v3 are both in vstack:0 over [20, 23)",
        ),
        (
            "[stack:44|d]",
            "[stack:28|d]",
            "vstack:1 and vstack:2 are both in stack:28 over [40, 46)",
        ),
        (
            "[stack:44|d]",
            "[stack:36|d]",
            "vstack:4 and vstack:2 overlap in stack:40 and stack:36 over [40, 46)",
        ),
    ] {
        let file = dump::read(&MIX.replace(from, to)).unwrap();
        let index = file.compilations[0].choose_default_phase();
        assert_eq!(describe_conflicts(&file.compilations[0].phases[index]), [expected]);
        assert!(file.record_phase(0, index).unwrap().recording.verdict.is_err());
    }
}

#[test]
fn wide_vector_register_conflicts_with_its_low_half() {
    let intervals = "1 double \"xmm1\" 1 -1 [2, 8[ \"\"\n2 double \"ymm1\" 2 -1 [4, 6[ \"\"";
    let file = dump::read(&format!("begin_intervals\n{intervals}\nend_intervals\n")).unwrap();
    let expected = ["v1 and v2 overlap in xmm1 and ymm1 over [4, 6)"];
    assert_eq!(describe_conflicts(get_last_phase(&file)), expected);
}

#[test]
fn takes_rows_from_later_flow_graph_if_earlier_is_unnumbered() {
    let (start, end) = (GRAAL.find("begin_cfg").unwrap(), GRAAL.find("begin_intervals").unwrap());
    let mut unnumbered_dump = GRAAL.to_owned();
    for position in ["nr    0", "nr    4", "nr   12"] {
        unnumbered_dump = unnumbered_dump.replace(position, "nr   -1");
    }
    let file = dump::read(&(unnumbered_dump + &GRAAL[start..end])).unwrap();
    assert_eq!(file, dump::read(GRAAL).unwrap());
}
