//! Records allocations and builds their replays.

use regscope::app::examples::Example;
use regscope::generate::Random;
use regscope::ir::Function;
use regscope::pipeline::{Algorithm, Settings, compile};
use regscope::regalloc::Switch;
use regscope::replay::{Recording, Replay};
use regscope::target::Target;

use super::environment::get_env_number;
use super::parse::{parse_first_function, parse_module};
use super::samples::{Sample, load_samples};

/// Allocates `function` with tracing, and asserts that the allocation passes the checker.
#[track_caller]
pub fn replay_function(function: &Function, settings: Settings) -> Replay {
    let recording = Recording::make(function, settings).unwrap();
    assert_eq!(recording.verdict.as_ref().err(), None);
    Replay::new(recording)
}

/// Replays the first function of `text`, with another algorithm if its notation requires one.
#[track_caller]
pub fn build_replay(text: &str, settings: Settings) -> Replay {
    let function = parse_first_function(text);
    replay_function(&function, settings.with_supported_algorithm(function.source_kind))
}

/// Replays the example `file` of `www/examples` with the settings that the page gives it.
#[track_caller]
pub fn replay_example(file: &str) -> Replay {
    let example = Example::find_by_file(file).unwrap();
    build_replay(example.text, example.settings())
}

/// Prints the name of the current test case if it is dropped during a panic.
pub struct PanicContext(pub String);

impl Drop for PanicContext {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("in {}", self.0);
        }
    }
}

/// Calls `visit` with a replay of each algorithm, and one with random switches, for each function
/// of the samples and of `default_count` random programs. `REGSCOPE_REPLAYED_PROGRAMS` overrides
/// `default_count`.
pub fn for_each_replay(default_count: u64, mut visit: impl FnMut(&Replay)) {
    let program_count = get_env_number("REGSCOPE_REPLAYED_PROGRAMS", default_count);
    let generated_samples = (0..program_count).map(|seed| {
        let size = if seed % 50 == 49 { 100 } else { [3, 8, 20][seed as usize % 3] };
        Sample::generate(seed, size, true)
    });
    let mut random = Random::new(0);
    for Sample { name, text } in load_samples().into_iter().chain(generated_samples) {
        let mut random_settings =
            Settings::new(Algorithm::LinearScan, 3 + random.next_below(3) as u8);
        random_settings = random_settings.with_target(random.choose(&Target::ALL));
        random_settings.switch_overrides =
            Switch::ALL.into_iter().map(|switch| (switch, random.sample_one_in(2))).collect();
        let presets = Algorithm::ALL.map(|algorithm| Settings::new(algorithm, 3));
        for function in &parse_module(&text).functions {
            for settings in presets.into_iter().chain([random_settings]) {
                let settings = settings.with_supported_algorithm(function.source_kind);
                let _context =
                    PanicContext(format!("{} of {name} under {settings:?}", function.name));
                let replay = replay_function(function, settings);
                assert!(replay.recording.compiled == compile(function, &settings).unwrap());
                visit(&replay);
            }
        }
    }
}
