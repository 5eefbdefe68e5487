//! `explain` and `reduce`.

use regscope::generate;

use super::{TWO_FUNCTIONS, run_json_command, run_regscope};

const TOUR_EXAMPLE: &str = include_str!("../../www/examples/tour.ssa");

#[test]
fn explain_prints_cause_chain_or_spill_ranking() {
    let stdout = run_regscope("explain - b", TOUR_EXAMPLE).stdout;
    assert!(
        stdout.contains(". %b was evicted from r0 at line 8 to make room for %y. (step "),
        "{stdout}"
    );
    let [report] = &run_json_command("explain", TOUR_EXAMPLE)[..] else { panic!() };
    let costs =
        report["spills"].as_array().unwrap().iter().map(|spill| spill["cost"].as_u64().unwrap());
    assert_eq!(costs.sum::<u64>(), report["stats"]["weighted_memory_ops"]);
    assert!(
        run_regscope("explain - [ptr0]", TOUR_EXAMPLE)
            .stdout
            .starts_with("Why is there ptr0? It holds %a")
    );
}

#[test]
fn explain_resolves_value_and_rejects_unknown_or_ambiguous_names() {
    assert!(run_regscope("explain - %o", TWO_FUNCTIONS).stdout.starts_with("Why is %o spilled?"));
    let ambiguous_text = TWO_FUNCTIONS.replace("%n", "%c");
    for (arguments, text, error) in [
        ("%q", TOUR_EXAMPLE, "<stdin> has no value %q"),
        ("[sc9]", TOUR_EXAMPLE, "$pick has no slot [sc9]"),
        ("c", &ambiguous_text, "both $sum and $main have c; pick one with --function"),
    ] {
        let output = run_regscope(&format!("explain - {arguments}"), text);
        assert!(output.status == 1 && output.stderr.contains(error), "{output:?}");
    }
}

#[test]
fn explain_reports_pin_cost() {
    let [unpinned_report] = &run_json_command("alloc", TOUR_EXAMPLE)[..] else { panic!() };
    let [pinned_report] =
        &run_json_command("explain", &format!("# pin: %k stack\n{TOUR_EXAMPLE}"))[..]
    else {
        panic!()
    };
    assert_eq!(pinned_report["unpinned"], unpinned_report["stats"]);
    assert_eq!(pinned_report["spills"][0]["value"], "%k");
}

#[test]
fn reduce_preserves_spill() {
    let text = generate::generate_program(3, generate::Options { size: 40, asm: false });
    let value = run_json_command("explain --function main", &text)[0]["spills"][0]["value"].clone();
    let output = run_regscope(
        &format!("reduce - --function main --spills {}", value.as_str().unwrap()),
        &text,
    );
    assert!(text.lines().count() > 200 && output.stdout.lines().count() < 15, "{output:?}");
    assert!(
        run_json_command("alloc", &output.stdout)[0]["spilled"]
            .as_array()
            .unwrap()
            .contains(&value)
    );

    let output = run_regscope("reduce - --spills z", TOUR_EXAMPLE);
    assert_eq!(
        (output.status, &*output.stderr),
        (1, "error: z is not spilled in the original input with these options\n")
    );
}

#[test]
fn reduce_deletes_block_ranges_in_few_tests() {
    let generate_block = |index: u32| {
        let (next, inputs) =
            (index + 1, format!("[ %x{index}, %t{index} ], [ %v{index}, %b{index} ]"));
        format!(
            "b{index}:\n%v{index} = add i32 %a, {index}\n%c{index} = icmp eq i32 %v{index}, 0\n\
             br i1 %c{index}, label %t{index}, label %j{index}\nt{index}:\n%x{index} = call i32 @g(i32 %v{index})\n\
             br label %j{index}\nj{index}:\n%p{index} = phi i32 {inputs}\nbr label %b{next}\n"
        )
    };
    let blocks = String::from_iter((0..500).map(generate_block));
    let text = format!("define i32 @f(i32 %a) {{\n{blocks}b500:\nret i32 %a\n}}\n");
    let output = run_regscope("reduce - --spills %a", text);
    let test_count: u32 = output.stderr.rsplit(' ').nth(1).unwrap().parse().unwrap();
    assert!(output.stdout.lines().count() < 10 && test_count < 60, "{output:?}");
}

#[test]
fn reduce_preserves_command_failure() {
    let command = format!("--command {} alloc {{}} --registers", env!("CARGO_BIN_EXE_regscope"));
    let output = run_regscope(
        &format!("reduce - --matching mul {command} 1"),
        TOUR_EXAMPLE.replace("add %x, %k", "add %x, 1"),
    );
    assert!(
        output.stdout.contains("=w mul %y, %x") && output.stdout.lines().count() < 9,
        "{output:?}"
    );
    for (arguments, error) in [
        (format!("{command} 3"), "does not fail on the original input"),
        (format!("--matching nonsense {command} 1"), "lacks the text of --matching"),
        ("--command ./no-such-program".to_owned(), "cannot run ./no-such-program"),
    ] {
        let output = run_regscope(&format!("reduce - {arguments}"), TOUR_EXAMPLE);
        assert!(output.status == 1 && output.stderr.contains(error), "{output:?}");
    }
}

#[cfg(unix)]
#[test]
fn reduce_kills_command_on_timeout() {
    let output = run_regscope("reduce - --timeout 1 --command tail -f", TOUR_EXAMPLE);
    assert!(
        output.status == 1 && output.stderr.contains("timed out on the original input"),
        "{output:?}"
    );
}
