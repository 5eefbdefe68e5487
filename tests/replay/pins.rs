//! Pin directives: every algorithm honors them, and unsatisfiable ones are rejected.

use regscope::app::service::{AnalysisConfig, Request, Response, Service};
use regscope::generate::Random;
use regscope::ir::{PinDirective, PinnedLocation, Point};
use regscope::pipeline::{Algorithm, Settings, compile};
use regscope::replay::{Recording, Replay};
use regscope::support::Diagnostic;
use regscope::syntax;
use regscope::target::Target;

use crate::common::{
    PanicContext, Sample, get_env_number, load_samples, parse_module, replay_function,
};

const TOUR: &str = include_str!("../../www/examples/tour.ssa");

fn get_first_error(text: &str) -> (u32, String) {
    let error: Diagnostic = match syntax::read(text) {
        Ok(module) => compile(&module.functions[0], &Settings::default()).unwrap_err(),
        Err(mut errors) => errors.remove(0),
    };
    (error.span.line, error.message)
}

#[test]
fn rejects_invalid_pin_at_its_line() {
    let cases = [
        ("%k", "a pin needs a value and a location"),
        ("%nope r1", "$pick has no value `%nope` to pin"),
        ("%k r7", "`r7` is not one of the integer registers"),
        ("%x stack", "%x is already pinned"),
        ("k r1", "%k cannot stay in r1: %x is there too, and both are live on line 9"),
        ("%n r0", "%n cannot stay in r0: `%b =p new 16` on line 5 overwrites r0 while it is live"),
    ];
    for (pin, message) in cases {
        assert_eq!(
            get_first_error(&format!("# pin: %x r1\n# pin: {pin}\n{TOUR}")),
            (2, message.into())
        );
    }
    let high_pressure_source = "# pin: a r0\n# pin: b r1\na = 1\nb = 2\nc = 3\nd = 4\ne = c + d\ne = e + a\ne = e + b\nreturn e\n";
    let (line, message) = get_first_error(high_pressure_source);
    assert!(line == 2 && message.starts_with("b cannot stay in r1: on line 7, "), "{message}");
    let (line, message) = get_first_error(&("# pin: %k stack\n".repeat(65) + TOUR));
    assert_eq!((line, &*message), (65, "this pin is past the limit of 64 in a function"));
}

#[test]
fn pin_applies_to_enclosing_or_next_function() {
    let second = TOUR.replace("$pick", "$other").replace("\n@fast\n", "\n@fast\n  # pin: %r r2\n");
    let text = format!("# pin the loop counter\n{TOUR}# pin: %k r0\n{second}# pin: %t stack");
    let module = parse_module(&text);
    let list_pinned_values = |index: usize| {
        Vec::from_iter(
            module.functions[index].pin_directives.iter().map(|directive| &*directive.value),
        )
    };
    assert_eq!((list_pinned_values(0), list_pinned_values(1)), (vec![], vec!["%k", "%r", "%t"]));
}

#[test]
fn service_applies_pin_in_or_above_llvm_function() {
    let build_function =
        |name, pin| format!("define i32 @{name}(i32 %a) {{\n{pin}  ret i32 %a\n}}\n");
    let pin = "; pin: %a r2\n";
    for second in [build_function("g", pin), format!("{pin}{}", build_function("g", ""))] {
        let options = AnalysisConfig { function: Some("@g".into()), ..AnalysisConfig::default() };
        let request =
            Request::Analyze { text: Some(build_function("f", "") + &second), config: options };
        let Response::Analyzed(analysis) = Service::default().handle_request(request) else {
            panic!()
        };
        assert!(analysis.unpinned_score.is_some());
        assert_eq!(analysis.recording.unwrap().compiled.function.pinned_locations().len(), 1);
    }
}

#[test]
fn generated_pin_comment_parses_in_every_notation() {
    for Sample { name, text } in
        load_samples().into_iter().filter(|sample| !sample.name.ends_with(".json"))
    {
        let (_context, module) = (PanicContext(name), parse_module(&text));
        let settings = Settings::default().with_supported_algorithm(module.source_kind);
        let index = module.functions.len() - 1;
        let replay = replay_function(&module.functions[index], settings);
        let is_unpinned = |&value: &_| replay.function().pin(value).is_none();
        let Some(value) = replay.function().values().find(is_unpinned) else { continue };
        let (mut lines, pin) =
            (Vec::from_iter(text.lines()), replay.format_pin_comment(value, PinnedLocation::Stack));
        lines.insert(replay.get_pin_insertion_line() as usize - 1, &pin);
        let pinned_module = parse_module(&lines.join("\n"));
        assert_eq!(pinned_module.notation_name, module.notation_name);
        let compiled = compile(&pinned_module.functions[index], &settings).unwrap();
        assert_eq!(compiled.function.pinned_locations(), [(value, PinnedLocation::Stack)]);
    }
}

fn assert_pins_honored(recording: &Recording) {
    let (function, allocation) = (&recording.compiled.function, &recording.compiled.allocation);
    let intervals = &recording.compiled.analysis.intervals;
    for &(value, location) in function.pinned_locations() {
        let segments = &allocation.segments[value];
        match location {
            PinnedLocation::Register(register) => {
                assert!(segments.iter().all(|segment| segment.register == register));
                assert_eq!(allocation.frame.spill_slot(value), None);
            }
            PinnedLocation::Stack => {
                let is_needed = |point: Point| {
                    let mut uses = intervals.uses[value].iter();
                    uses.any(|position| {
                        position.needs_register() && position.point.inst() == point.inst()
                    })
                };
                let mut points = segments
                    .iter()
                    .flat_map(|segment| segment.range.first.0..=segment.range.last.0);
                assert!(points.all(|point| is_needed(Point(point))), "{segments:?}");
            }
        }
    }
}

#[test]
fn every_algorithm_honors_random_pins_on_every_target() {
    let count = get_env_number("REGSCOPE_REPLAYED_PROGRAMS", 12);
    let generated_samples = (0..count).map(|seed| Sample::generate(seed, 6, true));
    let (mut random, mut register_pin_count) = (Random::new(1), 0);
    for Sample { name, text } in load_samples().into_iter().chain(generated_samples) {
        let Some(source) = parse_module(&text).functions.pop() else { continue };
        for algorithm in Algorithm::ALL {
            let target = Target::ALL[random.next_below(Target::ALL.len() as u32) as usize];
            let settings = Settings::new(algorithm, 4)
                .with_target(target)
                .with_supported_algorithm(source.source_kind);
            let (mut function, machine) = (source.clone(), settings.build_machine(&source));
            if compile(&function, &settings).is_err() {
                continue;
            }
            for _ in 0..5 {
                let index = random.next_below(source.values().len().max(1) as u32);
                let Some(value) = source.values().nth(index as usize) else { continue };
                let bank = machine.bank(source.value_type(value).bank());
                let register =
                    bank.iter().nth(random.next_below(bank.len() as u32 * 3 / 2) as usize);
                function.pin_directives.push(PinDirective {
                    value: source.value_name(value).to_owned(),
                    location: register
                        .map_or(PinDirective::STACK, |register| machine.register_name(register))
                        .to_owned(),
                    span: Default::default(),
                });
                if let Err(error) = compile(&function, &settings) {
                    assert_eq!(error.span, Default::default(), "{name}: {error:?}");
                    function.pin_directives.pop();
                }
            }
            let _context = PanicContext(format!(
                "{name} under {settings:?} with {:?}",
                function.pin_directives
            ));
            let recording = Recording::make(&function, settings).unwrap();
            recording.verdict.as_ref().unwrap();
            assert_pins_honored(&recording);
            let pins = recording.compiled.function.pinned_locations();
            register_pin_count += pins.iter().filter(|pin| pin.1 != PinnedLocation::Stack).count();
            let replay = Replay::new(recording);
            for step in replay.phase_steps(regscope::trace::Phase::Allocate) {
                assert!(!replay.at(step).explain().title.spans.is_empty());
            }
        }
    }
    assert!(register_pin_count > 500, "{register_pin_count}");
}
