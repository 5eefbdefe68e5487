//! Peak heap usage compared with regalloc2, and its scaling. The counting allocator adds overhead,
//! so this is a separate binary.

mod common;

use common::regalloc2_adapter::Regalloc2Function;
use common::shapes::FUNCTION_SHAPES;
use common::{Corpus, REGISTER_COUNTS, begin_table, build_settings};
use regalloc2::Algorithm::{Fastalloc, Ion};
use regscope::pipeline::compile;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// The peak heap growth during `job`, in megabytes.
fn measure_peak_megabytes<T>(job: impl FnOnce() -> T) -> f64 {
    HEAP.reset_peak_usage();
    let initial_usage = HEAP.current_usage();
    std::hint::black_box(job());
    (HEAP.peak_usage() - initial_usage) as f64 / 1e6
}

fn main() {
    let headings = ["Function", "Registers", "regscope", "Ion", "Fastalloc", "regscope ÷ Ion"];
    if begin_table("memory", "Peak megabytes:", &headings) {
        for Corpus { name, functions } in Corpus::load_all().iter().map(Corpus::extract_largest) {
            for registers in REGISTER_COUNTS {
                let allocate = || compile(&functions[0], &build_settings(registers)).unwrap();
                let (regscope, regalloc2_function) = (
                    measure_peak_megabytes(allocate),
                    Regalloc2Function::from_compiled(&allocate()),
                );
                let [ion, fastalloc] = [
                    (Ion, &regalloc2_function),
                    (Fastalloc, &regalloc2_function.reorder_for_fastalloc()),
                ]
                .map(|(algorithm, regalloc2_function)| {
                    measure_peak_megabytes(|| {
                        regalloc2_function
                            .run_regalloc2(algorithm, &mut Default::default())
                            .edits
                            .len()
                    })
                });
                let ratio = regscope / ion;
                println!(
                    "| {name} | {registers} | {regscope:.1} | {ion:.1} | {fastalloc:.1} | {ratio:.2} |"
                );
            }
        }
    }
    let headings = ["Shape", "5,000 instructions", "50,000", "Ratio"];
    if begin_table("growth", "Peak megabytes to allocate and check:", &headings) {
        for shape in &FUNCTION_SHAPES {
            let [small, large] = common::build_scaling_functions(shape).map(|function| {
                measure_peak_megabytes(|| {
                    compile(&function, &build_settings(6)).unwrap().check().unwrap()
                })
            });
            println!("| {} | {small:.1} | {large:.1} | {:.1} |", shape.name, large / small);
        }
    }
}
