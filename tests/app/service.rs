//! The requests that the page sends to its worker.

use regscope::app::machine_diagram;
use regscope::app::service::{
    AnalysisConfig, AnalysisResult, GcStage, InjectedFault, Request, Response, RunReport,
    RunRequest, RunTarget, Service,
};
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::Replay;
use regscope::run::Status;

use crate::common::{PanicContext, Sample, assert_finite_coordinates, load_samples};

const TWO_FUNCTIONS: &str =
    "function w $f() {\n@start\nret 1\n}\n\nfunction w $main() {\n@start\nret 2\n}\n";
const GC_ROOT_PROGRAM: &str = "function w $main() {
@start
    %o =p new 8
    storel 7, %o
    safepoint
    %x =l loadl %o
    call $print(l %x)
    ret 0
}";

fn analyze(service: &mut Service, text: Option<&str>, options: AnalysisConfig) -> AnalysisResult {
    match service
        .handle_request(Request::Analyze { text: text.map(str::to_owned), config: options })
    {
        Response::Analyzed(analysis) => *analysis,
        other => panic!("{other:?}"),
    }
}

fn try_run(service: &mut Service, target: RunTarget) -> Result<RunReport, String> {
    match service.handle_request(Request::Run(RunRequest {
        arguments: Vec::new(),
        gc_stress: true,
        target,
    })) {
        Response::Ran(report) => report.map_err(|error| error.message),
        other => panic!("{other:?}"),
    }
}

/// Runs to `target`, and checks that the report can be drawn at each collection stage.
fn run_and_draw(service: &mut Service, target: RunTarget) -> RunReport {
    let report = try_run(service, target).unwrap();
    for stage in [GcStage::ReadMaps, GcStage::MoveObjects, GcStage::FollowPointers] {
        assert_finite_coordinates(
            &machine_diagram::draw_machine(&report, stage, (0.0, 0.0), true).0,
        );
    }
    report
}

#[test]
fn selects_function_by_name_then_by_line() {
    let mut service = Service::default();
    let initial_analysis = analyze(&mut service, Some(TWO_FUNCTIONS), AnalysisConfig::default());
    let lines = initial_analysis
        .functions
        .unwrap()
        .into_iter()
        .map(|function| (function.first_line, function.last_line));
    assert_eq!(Vec::from_iter(lines), [(1, 4), (6, 9)]);
    let cases = [
        (None, 4, "$f"),
        (None, 5, "$main"),
        (None, 99, "$main"),
        (Some("$f"), 7, "$f"),
        (Some("$gone"), 7, "$main"),
    ];
    for (name, line, expected) in cases {
        let options =
            AnalysisConfig { function: name.map(str::to_owned), line, ..AnalysisConfig::default() };
        let analysis = analyze(&mut service, None, options);
        assert_eq!(analysis.function.as_deref(), Some(expected));
        assert_eq!(analysis.recording.unwrap().compiled.function.name, expected);
    }
}

#[test]
fn diagnostic_uses_utf16_offsets_and_clears_after_fix() {
    let (mut service, text) =
        (Service::default(), format!("# 𝄞é\n{}", TWO_FUNCTIONS.replace("ret 2", "ret %no")));
    let failed_analysis = analyze(&mut service, Some(&text), AnalysisConfig::default());
    let [diagnostic] = &failed_analysis.diagnostics[..] else { panic!("{failed_analysis:?}") };
    let units = Vec::from_iter(text.encode_utf16());
    assert_eq!(
        String::from_utf16_lossy(&units[diagnostic.from as usize..diagnostic.to as usize]),
        "%no"
    );
    assert_eq!((diagnostic.line, diagnostic.column, failed_analysis.recording), (9, 5, None));
    assert_eq!(try_run(&mut service, RunTarget::End), Err("the text has errors".to_owned()));

    assert_eq!(
        analyze(&mut service, Some(TWO_FUNCTIONS), AnalysisConfig::default()).diagnostics,
        []
    );
    let llvm_config =
        AnalysisConfig { notation: Some("llvm".parse().unwrap()), ..AnalysisConfig::default() };
    assert!(!analyze(&mut service, None, llvm_config).diagnostics.is_empty());
}

#[test]
fn rejects_unallocatable_or_unrunnable_input() {
    let mut service = Service::default();
    assert!(try_run(&mut service, RunTarget::End).is_err());
    assert_eq!(
        analyze(&mut service, Some(""), AnalysisConfig::default()).functions,
        Some(Vec::new())
    );
    assert!(try_run(&mut service, RunTarget::End).is_err());

    let options = AnalysisConfig {
        settings: Settings::new(Algorithm::LinearScan, 1),
        ..AnalysisConfig::default()
    };
    let too_few_registers = analyze(&mut service, Some("x = a + b\nprint x"), options);
    assert_eq!((too_few_registers.diagnostics.len(), too_few_registers.recording), (1, None));

    let text = "define void @f() {\n bogus\n}\ndefine void @g() {\n ret void\n}\n";
    assert_eq!(analyze(&mut service, Some(text), AnalysisConfig::default()).diagnostics[0].line, 2);
    let second_analysis =
        analyze(&mut service, None, AnalysisConfig { line: 5, ..AnalysisConfig::default() });
    assert!(second_analysis.diagnostics.is_empty() && second_analysis.recording.is_some());
    assert_eq!(try_run(&mut service, RunTarget::End), Err("LLVM IR cannot be run".to_owned()));
}

#[test]
fn samples_report_each_collection_and_expected_output() {
    let mut collection_count = 0;
    for sample in load_samples().into_iter().filter(|sample| !sample.text.contains("# ARGS:")) {
        let Some(expected) = sample.read_expected_output() else { continue };
        let Sample { name, text } = sample;
        let (mut service, _context) = (Service::default(), PanicContext(name));
        let functions =
            analyze(&mut service, Some(&text), AnalysisConfig::default()).functions.unwrap();
        let function =
            functions.into_iter().map(|entry| entry.name).find(|entry| entry.ends_with("main"));
        analyze(&mut service, None, AnalysisConfig { function, ..AnalysisConfig::default() });
        let final_report = loop {
            let report = run_and_draw(&mut service, RunTarget::NextCollection);
            if report.status != Status::Running {
                break report;
            }
            collection_count += usize::from(report.collection.is_some());
            assert!(report.reached_target && report.collection.is_some(), "step {}", report.steps);
            // Seeking backwards restarts the run, which must reproduce the same report.
            run_and_draw(&mut service, RunTarget::Step(0));
            assert_eq!(run_and_draw(&mut service, RunTarget::Step(report.steps)), report);
        };
        assert_eq!((final_report.status.exit_code(), &final_report.output), (Some(0), &expected));
        for step in 0..final_report.steps.min(200) {
            assert_eq!(run_and_draw(&mut service, RunTarget::Step(step)).steps, step);
        }
        assert_eq!(run_and_draw(&mut service, RunTarget::End).snapshot, final_report.snapshot);
    }
    assert!(collection_count > 20, "{collection_count}");
}

#[test]
fn cleared_map_bit_fails_checker_and_run() {
    let mut service = Service::default();
    let baseline = Replay::new(
        analyze(&mut service, Some(GC_ROOT_PROGRAM), AnalysisConfig::default()).recording.unwrap(),
    );
    assert_eq!(run_and_draw(&mut service, RunTarget::End).output, "7\n");

    let inspector = baseline.inspect_gc_maps().unwrap();
    let bit = inspector.iter_bits_in_byte(inspector.decoder.fields.bitmap.start).next().unwrap();
    let build_config_with_bit_flips = |flip_count| AnalysisConfig {
        faults: vec![InjectedFault::FlipBit(bit); flip_count],
        ..AnalysisConfig::default()
    };
    let error = analyze(&mut service, None, build_config_with_bit_flips(1))
        .recording
        .unwrap()
        .verdict
        .unwrap_err();
    assert_eq!(error.value, inspector.find_value(bit));
    let Status::Trapped(trap) = run_and_draw(&mut service, RunTarget::End).status else { panic!() };
    assert_eq!((trap.span.line, trap.value), (6, error.value));

    assert!(
        analyze(&mut service, None, build_config_with_bit_flips(2)).recording.unwrap()
            == baseline.recording
    );
    assert_eq!(run_and_draw(&mut service, RunTarget::End).output, "7\n");
}

#[test]
fn injects_any_register_into_any_operand() {
    let mut service = Service::default();
    let baseline = analyze(&mut service, Some(GC_ROOT_PROGRAM), AnalysisConfig::default())
        .recording
        .unwrap()
        .compiled;
    let registers =
        Vec::from_iter(baseline.machine.banks().map(|bank| baseline.machine.bank(bank)));
    // The out-of-range index simulates an injected fault that an edit has made stale.
    for operand in 0..=baseline.allocation.operands.len() {
        for register in registers.iter().flat_map(|bank| bank.iter()) {
            let faults = vec![InjectedFault::SetRegister { operand, register }];
            let options = AnalysisConfig { faults, ..AnalysisConfig::default() };
            let recording = analyze(&mut service, None, options).recording.unwrap();
            let output = try_run(&mut service, RunTarget::End).map(|report| report.output);
            assert!(recording.verdict.is_err() || output.as_deref() == Ok("7\n"));
            assert_eq!(recording.verdict.is_ok(), recording.compiled == baseline);
        }
    }
}

#[test]
fn infinite_loop_yields_to_caller() {
    let mut service = Service::default();
    analyze(&mut service, Some("L: print 1\ngoto L"), AnalysisConfig::default());
    let mut steps = 0;
    for target in [RunTarget::End, RunTarget::NextCollection, RunTarget::Step(u64::MAX)] {
        let report = run_and_draw(&mut service, target);
        assert!(!report.reached_target && report.steps > steps && report.output.len() <= 16 << 10);
        steps = report.steps;
    }
}

#[test]
fn machine_change_alters_every_fingerprint() {
    let compute_fingerprints = |registers: &str| {
        let text = format!("machine m {{\nregisters: {registers}\n}}\n{TWO_FUNCTIONS}");
        let functions =
            analyze(&mut Service::default(), Some(&text), AnalysisConfig::default()).functions;
        Vec::from_iter(functions.unwrap().iter().map(|function| function.fingerprint))
    };
    let (two_register_hashes, three_register_hashes) =
        (compute_fingerprints("a b"), compute_fingerprints("a b c"));
    assert!(
        two_register_hashes[0] != three_register_hashes[0]
            && two_register_hashes[1] != three_register_hashes[1]
    );
    assert_eq!(two_register_hashes, compute_fingerprints("a  b"));
}
