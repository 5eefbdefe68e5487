//! What each command reports.

use serde_json::json;

use crate::cli::{TWO_FUNCTIONS, assert_fails_with, run_json_command, run_regscope};

#[test]
fn alloc_json_has_expected_fields() {
    let reports = run_json_command("alloc", TWO_FUNCTIONS);
    assert_eq!([&reports[0]["name"], &reports[1]["name"]], ["$sum", "$main"]);
    let main = &reports[1];
    assert_eq!((&main["checked"], &main["spilled"]), (&json!(true), &json!(["%o"])));
    let keys = ["stores", "reloads", "moves", "frame_bytes", "weighted_memory_ops"];
    assert_eq!(keys.map(|key| &main["stats"][key]), [1, 1, 0, 8, 2]);
    assert!(main.get("allocate_ns").is_none());

    // `new`, a store and the call come to 12 bytes; four more instructions make 28, and the 17
    // bytes of the map then need 3 of padding.
    let maps = &main["gc_maps"];
    assert_eq!(maps["sites"], json!([{ "return_address": 12, "roots": [0], "derived": [] }]));
    assert_eq!(
        maps["bytes"],
        ["000000", "01", "0c000000", "01000000", "00000000", "01000000"].concat()
    );
}

#[test]
fn timings_flag_adds_allocate_ns() {
    assert!(run_json_command("alloc --timings", TWO_FUNCTIONS)[0]["allocate_ns"].is_u64());
}

#[test]
fn analyze_json_has_expected_fields() {
    let sum = &run_json_command("analyze", TWO_FUNCTIONS)[0];
    assert_eq!((&sum["max_live"], &sum["interference"]), (&json!(2), &json!([["%a", "%b"]])));
}

#[test]
fn default_text_output_includes_check_result() {
    let output = run_regscope("alloc -", TWO_FUNCTIONS);
    assert_eq!((output.status, output.stdout.matches("# checked: ").count()), (0, 2));
}

#[test]
fn function_flag_accepts_name_with_or_without_sigil() {
    for command in ["alloc", "slots", "analyze"] {
        for name in ["sum", "$sum"] {
            let reports = run_json_command(&format!("{command} --function {name}"), TWO_FUNCTIONS);
            assert_eq!(Vec::from_iter(reports.iter().map(|function| &function["name"])), ["$sum"]);
        }
    }
    let expected_error = "error: <stdin> has no function other; it has $sum, $main\n";
    assert_fails_with(&run_regscope("alloc - --function other", TWO_FUNCTIONS), 1, expected_error);
}

#[test]
fn factor_equals_linear_scan_with_switches_disabled() {
    let all_switches = regscope::regalloc::Switch::ALL.map(|switch| switch.name()).join(",");
    let run_alloc = |options: &str| run_json_command(&format!("alloc {options}"), TWO_FUNCTIONS);
    assert_eq!(run_alloc(&format!("--without {all_switches}")), run_alloc("--algorithm factor"));
    assert_eq!(
        run_alloc(&format!("--algorithm factor --with {all_switches}")),
        run_alloc("--with use-weights")
    );
    assert_ne!(run_alloc("--algorithm factor"), run_alloc(""));
}

#[test]
fn unallocatable_instruction_fails_only_its_function() {
    let output = run_regscope("alloc - --algorithm factor --registers 2", TWO_FUNCTIONS);
    let error = "<stdin>:3:5: error: `%c =w add %a, %b` needs 3 integer registers at once, \
        but the machine has 2\n";
    assert_fails_with(&output, 1, error);
    assert!(output.stderr.contains("use at least 3 registers"));
    assert!(output.stdout.contains("$main") && output.stdout.matches("# checked").count() == 1);
}

#[test]
fn compare_ranks_all_algorithms_and_matches_alloc_stats() {
    let ranking =
        run_json_command("compare", TWO_FUNCTIONS)[1]["ranking"].as_array().unwrap().clone();
    assert_eq!(ranking.len(), regscope::pipeline::Algorithm::ALL.len());
    assert!(ranking.is_sorted_by_key(|entry| entry["stats"]["weighted_memory_ops"].as_u64()));
    for entry in &ranking {
        let command = format!("alloc --algorithm {}", entry["algorithm"].as_str().unwrap());
        assert_eq!(entry["stats"], run_json_command(&command, TWO_FUNCTIONS)[1]["stats"]);
    }
    assert_fails_with(&run_regscope("compare - --registers 1", TWO_FUNCTIONS), 1, "<stdin>:3:");
}

#[test]
fn alloc_writes_assembly_for_x86_only() {
    let output = run_regscope("alloc - --format asm", "movl $7, a\nmovq a, %rax\n");
    let lines = output.stdout.lines().map(|line| line.split('#').next().unwrap().trim());
    assert_eq!(
        Vec::from_iter(lines.filter(|line| !line.is_empty())).join("; "),
        ".text; .globl main; .type main, @function; main:; pushq %rbp; movq %rsp, %rbp; \
         movl $7, %eax; leave; retq; .size main, .-main; \
         .section .note.GNU-stack,\"\",@progbits"
    );
    let output = run_regscope("alloc - --format asm", "x = 1");
    assert_eq!((output.status, output.stdout.as_str()), (1, ""));
    assert!(output.stderr.contains("only x86 with variables can be written as assembly"));
    assert_eq!(run_regscope("analyze - --format asm", "negq x").status, 2);
}
