//! Random answers, checked against the interference graph.

use regscope::analysis::Interference;
use regscope::generate::{self, Random};
use regscope::ir::{Point, Value, ValueType};
use regscope::pipeline::compile;
use regscope::target::Register;

use super::*;
use crate::common::{Sample, load_samples, parse_module};

/// Gives each value a random register that no neighbor has, or spills it.
fn color_randomly(
    compiled: &Compiled,
    pairs: &[(Value, Value)],
    random: &mut Random,
) -> Vec<Option<Register>> {
    let Compiled { function, machine, analysis, .. } = compiled;
    let mut colors = vec![None; function.values().len()];
    for value in function.values() {
        let mut free_registers = machine.bank(function.value_type(value).bank());
        let neighbors = pairs.iter().filter(|pair| pair.1 == value);
        neighbors
            .filter_map(|pair| colors[pair.0.as_u32() as usize])
            .for_each(|register| free_registers.remove(register));
        let crosses_clobber = function.insts().any(|inst| {
            let kind = function.inst(inst).kind;
            (kind.is_call()
                || kind.is_safepoint() && function.value_type(value) == ValueType::Pointer)
                && analysis.intervals.is_live_into(value, Point::after(inst))
        });
        if !crosses_clobber && !free_registers.is_empty() && !random.sample_one_in(5) {
            colors[value.as_u32() as usize] =
                free_registers.iter().nth(random.next_below(free_registers.len() as u32) as usize);
        }
    }
    colors
}

fn format_answer(compiled: &Compiled, colors: &[Option<Register>]) -> String {
    let get_location = |(value, color): (Value, &Option<Register>)| {
        (
            compiled.function.value_name(value),
            color.map_or("spill", |register| compiled.machine.register_name(register)),
        )
    };
    format_document(
        &json!({ "values": Json::from_iter(compiled.function.values().zip(colors).map(get_location)) }),
    )
}

#[test]
fn accepts_proper_colorings_and_explains_injected_conflicts() {
    let (mut random, mut explained_count) = (Random::new(1), 0);
    for seed in 0..150 {
        let text = generate::generate_program(seed, generate::Options { size: 8, asm: false });
        let settings = settings_with_registers(3 + seed as u8 % 4);
        for source in &parse_module(&text).functions {
            let compiled = compile(source, &settings).unwrap();
            let pairs =
                Interference::compute(&compiled.function, &compiled.analysis.liveness).pairs;
            let mut colors = color_randomly(&compiled, &pairs, &mut random);
            let proper_answer = format_answer(&compiled, &colors);
            let recording = check_answer(source, &proper_answer, settings).unwrap();
            assert!(recording.verdict.is_ok(), "{:?}\n{text}\n{proper_answer}", recording.verdict);

            let Some(&(a, b)) = pairs.get(random.next_below(pairs.len().max(1) as u32) as usize)
            else {
                continue;
            };
            colors[a.as_u32() as usize] = colors[b.as_u32() as usize];
            let Ok(recording) = check_answer(source, &format_answer(&compiled, &colors), settings)
            else {
                continue;
            };
            if let Some(location_conflict) = &recording.origin.answer().unwrap().conflict {
                let error = recording.verdict.as_ref().unwrap_err();
                explained_count += usize::from(location_conflict.involves(a));
                assert!(
                    location_conflict.involves(a),
                    "{error} is not about {a:?}\n{}\n{text}",
                    format_answer(&compiled, &colors)
                );
            }
            if seed % 5 == 0 {
                replay_and_draw(recording);
            }
        }
    }
    assert!(explained_count > 50, "{explained_count}");
}

#[test]
fn checks_arbitrary_locations_without_panic() {
    let (mut random, mut checked_count) = (Random::new(2), 0);
    let generated_samples = (0..40).map(|seed| Sample::generate(seed, 6, true));
    for Sample { text, .. } in load_samples().into_iter().chain(generated_samples) {
        for source in &parse_module(&text).functions {
            for target in regscope::target::Target::ALL {
                let settings = Settings::default()
                    .with_target(target)
                    .with_registers(5)
                    .with_supported_algorithm(source.source_kind);
                let Ok(compiled) = compile(source, &settings) else { continue };
                let mut values = serialize_allocation(&compiled)["values"].take();
                let names = compiled
                    .machine
                    .format_registers(compiled.machine.bank(regscope::ir::Bank::INTEGER));
                let names: Vec<_> = names.split(' ').chain(["spill"]).collect();
                let mut mutate_location = |location: &mut Json| {
                    if names.contains(&location.as_str().unwrap())
                        && *location != "spill"
                        && random.sample_one_in(3)
                    {
                        *location = names[random.next_below(names.len() as u32) as usize].into();
                    }
                };
                for locations in values.as_object_mut().unwrap().values_mut() {
                    match locations {
                        Json::Array(changes) => {
                            changes.iter_mut().for_each(|change| mutate_location(&mut change["in"]))
                        }
                        location => mutate_location(location),
                    }
                }
                if let Ok(recording) =
                    check_answer(source, &format_document(&json!({ "values": values })), settings)
                {
                    checked_count += 1;
                    if checked_count % 8 == 0 {
                        replay_and_draw(recording);
                    }
                }
            }
        }
    }
    assert!(checked_count > 300, "{checked_count}");
}
