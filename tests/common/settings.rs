//! Generates and formats allocator settings.

use regscope::generate::Random;
use regscope::pipeline::{Algorithm, Settings};
use regscope::regalloc::{ColoringOption, Switch};
use regscope::target::Target;

/// Returns settings for each algorithm with its default switches, and for linear scan with random
/// switches, on each target.
pub fn generate_settings(random: &mut Random) -> Vec<Settings> {
    let mut all_settings = Vec::new();
    for algorithm in Algorithm::ALL.into_iter().chain([Algorithm::LinearScan; 2]) {
        let max_registers = random.choose(&[3, 4, 6, 32]);
        let registers = 3 + random.next_below(max_registers - 2) as u8;
        let settings = Settings::new(algorithm, registers).with_registers(registers);
        all_settings.extend(Target::ALL.map(|target| settings.with_target(target)));
    }
    for settings in &mut all_settings[Algorithm::ALL.len() * Target::ALL.len()..] {
        settings.switch_overrides =
            Switch::ALL.into_iter().map(|switch| (switch, random.sample_one_in(2))).collect();
    }
    for settings in &mut all_settings {
        for option in
            ColoringOption::ALL.into_iter().filter(|_| random.sample_one_in(4)).collect::<Vec<_>>()
        {
            let (choice, _) = random.choose(option.choices());
            settings.coloring_options = settings.coloring_options.with(option, choice).unwrap();
        }
    }
    all_settings
}

/// Formats `settings` as command-line options.
pub fn format_cli_options(settings: &Settings) -> String {
    let Settings { algorithm, registers, switch_overrides, target, limit, .. } = *settings;
    let mut options = format!("--algorithm {} --target {}", algorithm.name(), target.name());
    if let Some(count) = limit.or(target.builtin_machine().is_none().then_some(registers)) {
        options += &format!(" --registers {count}");
    }
    for (switch, is_enabled) in switch_overrides.iter() {
        options += &format!(" --{} {}", if is_enabled { "with" } else { "without" }, switch.name());
    }
    for option in ColoringOption::ALL
        .into_iter()
        .filter(|&option| !settings.coloring_options.is_default(option))
    {
        options += &format!(" --{} {}", option.name(), settings.coloring_options.get(option));
    }
    options
}
