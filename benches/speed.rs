//! Time and spill code compared with regalloc2, and scaling. docs/performance.md has the method.

mod common;

use std::borrow::Cow;
use std::hint::black_box;

use common::regalloc2_adapter::{Cost, Regalloc2Function};
use common::shapes::FUNCTION_SHAPES;
use common::{Corpus, REGISTER_COUNTS, begin_table, build_settings, format_thousands};
use cpu_time::ThreadTime;
use regalloc2::Algorithm::{Fastalloc, Ion};
use regscope::analysis::apply_constraints;
use regscope::ir::Function;
use regscope::pipeline::{Compiled, Settings, allocate, compile};
use regscope::target::Machine;
use regscope::trace::{EventSink, Trace, Untraced};

const REPEAT_COUNT: usize = 15;

fn main() {
    let corpora = Corpus::load_all();
    report_quality(&corpora);
    report_speed(&corpora);
    report_scaling();
}

/// The minimum CPU time of each job, in seconds. Jobs are interleaved to spread noise evenly.
fn measure_min_times<const N: usize>(mut jobs: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..REPEAT_COUNT {
        for (job, best) in jobs.iter_mut().zip(&mut best) {
            let start = ThreadTime::now();
            job();
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best
}

fn allocate_corpus(corpus: &Corpus, registers: u8) -> impl Iterator<Item = Compiled<'_>> {
    corpus
        .functions
        .iter()
        .map(move |function| compile(function, &build_settings(registers)).unwrap())
}

fn report_speed(corpora: &[Corpus]) {
    let headings = [
        "Input",
        "Instructions",
        "Registers",
        "regscope",
        "Ion",
        "Fastalloc",
        "Ion ÷ regscope",
        "Traced ÷ untraced",
        "With the machine's rules",
    ];
    if !begin_table("speed", "Nanoseconds for each instruction:", &headings) {
        return;
    }
    let largest_functions = Vec::from_iter(corpora.iter().map(Corpus::extract_largest));
    for (corpus, registers) in
        corpora.iter().chain(&largest_functions).flat_map(pair_with_register_counts)
    {
        let regalloc2_functions = Vec::from_iter(
            allocate_corpus(corpus, registers)
                .map(|compiled| Regalloc2Function::from_compiled(&compiled)),
        );
        let reordered_functions = Vec::from_iter(
            regalloc2_functions.iter().map(Regalloc2Function::reorder_for_fastalloc),
        );
        let make_regalloc2_job = |algorithm| {
            let regalloc2_functions =
                if matches!(algorithm, Ion) { &regalloc2_functions } else { &reordered_functions };
            let mut context = regalloc2::Ctx::default();
            move || {
                regalloc2_functions.iter().for_each(|regalloc2_function| {
                    _ = black_box(regalloc2_function.run_regalloc2(algorithm, &mut context))
                })
            }
        };
        // regalloc2 receives precomputed operand constraints, so neither side's time includes them.
        let (settings, machine) = (
            build_settings(registers),
            build_settings(registers).build_machine(&corpus.functions[0]),
        );
        let constrain_function = |function| {
            apply_constraints(function, &machine, settings.select_numbering(function)).unwrap()
        };
        let constrained_functions = Vec::from_iter(corpus.functions.iter().map(constrain_function));
        let mut run_untraced = || {
            constrained_functions
                .iter()
                .for_each(|function| run_allocator(function, &machine, &settings, Untraced))
        };
        let mut run_traced = || {
            constrained_functions
                .iter()
                .for_each(|function| run_allocator(function, &machine, &settings, Trace::default()))
        };
        let mut run_full_pipeline =
            || allocate_corpus(corpus, registers).for_each(|compiled| drop(black_box(compiled)));
        let times = measure_min_times([
            &mut run_untraced,
            &mut make_regalloc2_job(Ion),
            &mut make_regalloc2_job(Fastalloc),
            &mut run_traced,
            &mut run_full_pipeline,
        ]);
        let count = corpus.instruction_count();
        let [regscope, ion, fastalloc, _, full_pipeline] =
            times.map(|time| format_thousands((time * 1e9) as u64 / count as u64));
        let (name, count) = (&corpus.name, format_thousands(count as u64));
        let (speedup, tracing_overhead) = (times[1] / times[0], times[3] / times[0]);
        println!(
            "| {name} | {count} | {registers} | {regscope} | {ion} | {fastalloc} | {speedup:.2} | {tracing_overhead:.2} | {full_pipeline} |"
        );
    }
}

fn run_allocator(
    function: &Function,
    machine: &Machine,
    settings: &Settings,
    mut sink: impl EventSink,
) {
    black_box(
        allocate(Cow::Borrowed(function), &[], machine.clone(), settings, &mut sink).unwrap(),
    );
    black_box(sink);
}

fn pair_with_register_counts(corpus: &Corpus) -> [(&Corpus, u8); 2] {
    REGISTER_COUNTS.map(|registers| (corpus, registers))
}

fn report_quality(corpora: &[Corpus]) {
    let headings = [
        "Measure",
        "Corpus",
        "Registers",
        "regscope",
        "Ion",
        "Fastalloc",
        "regscope ÷ Ion",
        "Geometric mean",
    ];
    if !begin_table("quality", "Inserted code:", &headings) {
        return;
    }
    let compute_costs = |compiled: Compiled| {
        compiled.check().unwrap();
        let (stats, regalloc2_function) =
            (compiled.stats(), Regalloc2Function::from_compiled(&compiled));
        let (memory_ops, moves) = (stats.weighted_memory_ops, stats.weighted_moves);
        let regscope = Cost { memory_ops, moves, saves: stats.saves.into() };
        [
            regscope,
            regalloc2_function.compute_checked_cost(Ion),
            regalloc2_function.reorder_for_fastalloc().compute_checked_cost(Fastalloc),
        ]
    };
    let runs = corpora.iter().flat_map(pair_with_register_counts).map(|(corpus, registers)| {
        (
            &corpus.name,
            registers,
            Vec::from_iter(allocate_corpus(corpus, registers).map(compute_costs)),
        )
    });
    let runs = Vec::from_iter(runs);
    let print_rows = |measure: &str, metric: fn(Cost) -> u64| {
        for (name, registers, costs) in &runs {
            let totals = [0, 1, 2]
                .map(|allocator| costs.iter().map(|cost| metric(cost[allocator])).sum::<u64>());
            // Many functions have zero cost, so add one to both sides of the ratio.
            let log_ratios = costs
                .iter()
                .map(|cost| ((metric(cost[0]) + 1) as f64 / (metric(cost[1]) + 1) as f64).ln());
            let mean = (log_ratios.sum::<f64>() / costs.len() as f64).exp();
            let (ratio, [regscope, ion, fastalloc]) =
                (totals[0] as f64 / totals[1] as f64, totals.map(format_thousands));
            println!(
                "| {measure} | {name} | {registers} | {regscope} | {ion} | {fastalloc} | {ratio:.2} | {mean:.2} |"
            );
        }
    };
    print_rows("Memory traffic", |cost| cost.memory_ops);
    print_rows("Register moves", |cost| cost.moves);
    print_rows("Callee-saved registers", |cost| cost.saves);
}

fn report_scaling() {
    let headings = ["Shape", "5,000 instructions", "50,000", "Ratio"];
    if !begin_table("growth", "Milliseconds to allocate and check:", &headings) {
        return;
    }
    for shape in &FUNCTION_SHAPES {
        let [small, large] = &common::build_scaling_functions(shape);
        let compile_and_check =
            |function| _ = compile(function, &build_settings(6)).unwrap().check().unwrap();
        let [small, large] =
            measure_min_times([&mut || compile_and_check(small), &mut || compile_and_check(large)])
                .map(|seconds| seconds * 1e3);
        println!("| {} | {small:.1} | {large:.1} | {:.1} |", shape.name, large / small);
    }
}
