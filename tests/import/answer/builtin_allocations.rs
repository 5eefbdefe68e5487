//! regscope's own allocations, submitted as answers.

use regscope::generate::Random;
use regscope::ir::{Bank, OperandConstraint, PinDirective};
use regscope::pipeline::compile;
use regscope::pipeline::score::Score;
use regscope::regalloc::ColoringOptions;

use super::*;
use crate::common::{
    PanicContext, Sample, format_cli_options, generate_settings, get_env_number, parse_module,
};

/// Pins a random value to the stack or to a register.
fn add_random_pin(source: &Function, settings: &Settings, random: &mut Random) -> Function {
    let machine = settings.build_machine(source);
    let registers = Vec::from_iter(machine.bank(Bank::INTEGER).iter());
    let location = match random.sample_one_in(2) {
        true => PinDirective::STACK,
        false => machine.register_name(random.choose(&registers)),
    };
    let mut pinned_function = source.clone();
    if source.values().len() > 0 {
        let value = random.choose(&Vec::from_iter(source.values()));
        pinned_function.pin_directives.push(PinDirective {
            value: source.value_name(value).to_owned(),
            location: location.to_owned(),
            span: Default::default(),
        });
    }
    pinned_function
}

/// Asserts that each operand that needs a register is drawn in one.
fn assert_segments_cover_operands(Compiled { function, allocation, analysis, .. }: &Compiled) {
    for (operand, &site) in function.operands().iter().zip(function.sites()) {
        if operand.constraint == OperandConstraint::Register && !site.is_phi() && !operand.late {
            let point = analysis.intervals.numbering.operand_point(site);
            assert!(allocation.segments[operand.value].iter().any(|it| it.range.contains(point)));
        }
    }
}

#[test]
fn accepts_builtin_allocation_with_same_cost() {
    let first_seed = get_env_number("REGSCOPE_SEED", 0);
    let (mut accepted_count, mut pinned_count) = (0, 0);
    for seed in first_seed..first_seed + get_env_number("REGSCOPE_PROGRAMS", 300).div_ceil(15) {
        let (text, mut random) = (Sample::generate(seed, 8, true).text, Random::new(seed));
        for source in &parse_module(&text).functions {
            for mut settings in generate_settings(&mut random) {
                // An answer is held to `--ends`, even if the algorithm that made it ignores it.
                if !settings.select_options(source).coloring.has_closed_ends() {
                    settings.coloring_options = ColoringOptions::default();
                }
                let pinned_function = add_random_pin(source, &settings, &mut random);
                let source = if random.sample_one_in(2) { &pinned_function } else { source };
                let Ok(original) = compile(source, &settings) else { continue };
                let (options, pins) = (format_cli_options(&settings), &source.pin_directives);
                let _context =
                    PanicContext(format!("seed {seed} {} {options} {pins:?}", source.name));
                let answer = format_document(&serialize_allocation(&original));
                let recording = check_answer(source, &answer, settings).unwrap();
                assert_eq!(recording.verdict, original.check(), "{}", original.printer().listing());
                let [actual, expected] =
                    [&recording.compiled, &original].map(|it| Score::new(it, None));
                assert_eq!((actual.cost, actual.stats), (expected.cost, expected.stats));
                assert_segments_cover_operands(&recording.compiled);
                accepted_count += 1;
                pinned_count += pins.len();
            }
        }
    }
    assert!(
        accepted_count > 0 && pinned_count * 5 > accepted_count,
        "{pinned_count} of {accepted_count}"
    );
}

#[test]
fn accepts_save_of_clobbered_register_beyond_limit() {
    let text = "function l $f(l %a) {\n@start\nasm \"nop\" clobber(r12)\nret %a\n}";
    let settings =
        Settings::default().with_target(regscope::target::Target::ALL[1]).with_registers(3);
    let source = parse_first_function(text);
    let answer = format_document(&serialize_allocation(&compile(&source, &settings).unwrap()));
    assert!(answer.contains(r#""from": "r12""#), "{answer}");
    assert_eq!(format_verdict(text, &answer, settings), "right");
}
