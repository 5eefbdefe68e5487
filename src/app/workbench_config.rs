//! The workbench state except the source text, serialized as `key: value` lines in links, drafts
//! and lessons. Enums are stored by name, so that the format survives changes to the types.
//!
//! In version 1, linear scan has `use-weights` by default on every machine. In version 2, which a
//! `version: 2` line selects, the default depends on the machine.

use std::fmt;

use crate::pipeline::{Algorithm, Settings};
use crate::regalloc::{ColoringOption, MachineKind, Switch, SwitchOverrides};
use crate::replay::StepSelector;
use crate::scene::{VIEWS, View};
use crate::syntax::Notation;
use crate::target::{MAX_REGISTERS_PER_BANK, Target};

/// The key prefix for the baseline settings of a comparison.
const BASELINE_PREFIX: &str = "rival-";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorkbenchConfig {
    pub name: Option<String>,
    pub notation: Option<Notation>,
    pub function: Option<String>,
    pub settings: Settings,
    pub baseline: Option<Settings>,
    pub view: &'static View,
    pub step: StepSelector,
    /// The name of a value.
    pub selection: Option<String>,
    pub is_run_phase: bool,
}

fn find_by_name<T: Copy>(
    choices: &[T],
    get_name: fn(T) -> &'static str,
    requested_name: &str,
) -> Result<T, String> {
    choices.iter().copied().find(|&choice| get_name(choice) == requested_name).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&choice| get_name(choice)).collect();
        format!("`{requested_name}` is not one of {}", names.join(", "))
    })
}

/// Whether `lines` select version 2.
pub fn declares_version_2(lines: &str) -> bool {
    let mut entries = lines.lines().filter_map(|line| line.split_once(':'));
    entries.any(|(key, value)| (key.trim(), value.trim()) == ("version", "2"))
}

/// Whether `settings` leave `use-weights` to a default on which the versions differ.
fn depends_on_version(settings: &Settings) -> bool {
    settings.algorithm == Algorithm::LinearScan
        && settings.switch_overrides.get(Switch::UseWeights).is_none()
}

impl WorkbenchConfig {
    /// Restates switches that were parsed as version 1, whose defaults are those of a real machine.
    /// Call it after the last [`Self::apply_line`].
    pub fn upgrade_from_version_1(&mut self) {
        for settings in std::iter::once(&mut self.settings).chain(&mut self.baseline) {
            let defaults = settings.algorithm.get_default_switches(MachineKind::Real);
            settings.switch_overrides =
                settings.resolve_switches(MachineKind::Real).compute_overrides(defaults);
            if depends_on_version(settings) {
                settings.switch_overrides =
                    settings.switch_overrides.with(Switch::UseWeights, true);
            }
        }
    }

    /// Applies one `key: value` line. A blank line is ignored.
    pub fn apply_line(&mut self, line: &str) -> Result<(), String> {
        if line.trim().is_empty() {
            return Ok(());
        }
        let (key, value) = line.split_once(':').ok_or("expected `key: value`")?;
        let (key, value) = (key.trim(), value.trim());
        match (key, key.strip_prefix(BASELINE_PREFIX)) {
            ("version", _) if ["1", "2"].contains(&value) => {}
            ("version", _) => return Err(format!("format {value} needs a newer regscope")),
            ("name", _) => self.name = Some(value.to_owned()),
            ("syntax", _) => self.notation = Some(value.parse()?),
            ("function", _) => self.function = Some(value.to_owned()),
            ("view", _) => self.view = find_by_name(VIEWS, |view| view.name, value)?,
            ("step", _) if value == "run" => {
                (self.step, self.is_run_phase) = (StepSelector::End, true)
            }
            ("step", _) => (self.step, self.is_run_phase) = (value.parse()?, false),
            ("select", _) => self.selection = Some(value.to_owned()),
            (_, Some(key)) => {
                apply_setting(self.baseline.get_or_insert(self.settings), key, value)?
            }
            (_, None) => apply_setting(&mut self.settings, key, value)?,
        }
        Ok(())
    }

    /// The error message quotes the invalid line.
    pub fn parse(lines: &str) -> Result<Self, String> {
        let mut config = Self::default();
        for line in lines.lines() {
            config.apply_line(line).map_err(|cause| format!("in `{line}`, {cause}"))?;
        }
        if !declares_version_2(lines) {
            config.upgrade_from_version_1();
        }
        Ok(config)
    }
}

fn apply_setting(settings: &mut Settings, key: &str, value: &str) -> Result<(), String> {
    let parse_count = || {
        let count = value.parse().ok().filter(|count| (1..=MAX_REGISTERS_PER_BANK).contains(count));
        count.ok_or(format!("invalid value `{value}` for `{key}`; expected a count from 1 to {MAX_REGISTERS_PER_BANK}"))
    };
    match key {
        "algorithm" => {
            settings.algorithm = find_by_name(&Algorithm::ALL, Algorithm::name, value)?;
            settings.switch_overrides = SwitchOverrides::NONE;
            settings.coloring_options = Default::default();
        }
        "target" => {
            (settings.target, settings.limit) =
                (find_by_name(&Target::ALL, Target::name, value)?, None);
        }
        "registers" => settings.registers = parse_count()?,
        "shrink-to" => settings.limit = Some(parse_count()?),
        "with" | "without" => {
            for name in value.split([',', ' ']).filter(|name| !name.is_empty()) {
                let switch = find_by_name(&Switch::ALL, Switch::name, name)?;
                settings.switch_overrides = settings.switch_overrides.with(switch, key == "with");
            }
        }
        _ => {
            let option = ColoringOption::ALL.into_iter().find(|option| option.name() == key);
            let option = option.ok_or(format!("unknown setting `{key}`"))?;
            let choice = find_by_name(option.choices(), |(name, _)| name, value)?.0;
            settings.coloring_options =
                settings.coloring_options.with(option, choice).unwrap_or_default();
        }
    }
    Ok(())
}

fn write_settings(
    f: &mut fmt::Formatter<'_>,
    prefix: &str,
    settings: Settings,
    is_version_1: bool,
) -> fmt::Result {
    let mut write_line =
        |key: &str, value: &dyn fmt::Display| writeln!(f, "{prefix}{key}: {value}");
    write_line("algorithm", &settings.algorithm.name())?;
    write_line("target", &settings.target.name())?;
    write_line("registers", &settings.registers)?;
    settings.limit.map_or(Ok(()), |limit| write_line("shrink-to", &limit))?;
    let implies_weights = is_version_1 && settings.algorithm == Algorithm::LinearScan;
    for (switch, is_enabled) in settings.switch_overrides.iter() {
        if !(implies_weights && switch == Switch::UseWeights && is_enabled) {
            write_line(if is_enabled { "with" } else { "without" }, &switch.name())?;
        }
    }
    let mut non_default_options = ColoringOption::ALL
        .into_iter()
        .filter(|&option| !settings.coloring_options.is_default(option));
    non_default_options
        .try_for_each(|option| write_line(option.name(), &settings.coloring_options.get(option)))
}

/// The output is in the oldest version that can express the config, and contains no blank lines.
impl fmt::Display for WorkbenchConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts = [
            ("name", self.name.as_deref()),
            ("syntax", self.notation.map(Notation::name)),
            ("function", self.function.as_deref()),
            ("select", self.selection.as_deref()),
            ("view", Some(self.view.name)),
        ];
        for (key, text) in texts {
            text.map_or(Ok(()), |text| writeln!(f, "{key}: {}", text.replace(['\n', '\r'], " ")))?;
        }
        let is_version_1 = !self.baseline.iter().chain([&self.settings]).any(depends_on_version);
        if !is_version_1 {
            writeln!(f, "version: 2")?;
        }
        write_settings(f, "", self.settings, is_version_1)?;
        if let Some(baseline) = self.baseline {
            write_settings(f, BASELINE_PREFIX, baseline, is_version_1)?;
        }
        if self.is_run_phase {
            writeln!(f, "step: run")
        } else {
            writeln!(f, "step: {}", self.step)
        }
    }
}
