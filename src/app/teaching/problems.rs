//! Generates small problems that exhibit a chosen feature, deterministically on every platform.

use serde::{Deserialize, Serialize};

use crate::generate::Random;
use crate::pipeline::{Algorithm, Settings};
use crate::replay::{Recording, Replay};
use crate::syntax;
use crate::trace::Phase;

const VARIABLE_NAMES: &[u8] = b"abcdefghkmnpqstuvwxyz";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemFeature {
    Spill,
    Hole,
    FailedCoalesce,
    SharedSlot,
}

impl ProblemFeature {
    pub const ALL: [ProblemFeature; 4] = [
        ProblemFeature::Spill,
        ProblemFeature::Hole,
        ProblemFeature::FailedCoalesce,
        ProblemFeature::SharedSlot,
    ];

    pub fn name(self) -> &'static str {
        ["spill", "hole", "failed-coalesce", "shared-slot"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["One spill", "A lifetime hole", "A failed coalesce", "A shared slot"][self as usize]
    }

    pub fn settings(self) -> Settings {
        let algorithm = if self == ProblemFeature::FailedCoalesce {
            Algorithm::Irc
        } else {
            Algorithm::LinearScan
        };
        Settings::new(algorithm, 3)
    }

    pub fn occurs_in(self, replay: &Replay) -> bool {
        let count_steps = |keyword| replay.find_keyword_steps(keyword, None).count();
        let spill_count = replay.compiled().allocation.frame.spilled_values().count();
        match self {
            ProblemFeature::Spill => spill_count == 1 && count_evictions(replay) == 1,
            ProblemFeature::Hole => spill_count == 0 && count_steps("pause") > 0,
            ProblemFeature::FailedCoalesce => spill_count <= 1 && count_steps("refuse") > 0,
            ProblemFeature::SharedSlot => spill_count <= 4 && count_steps("share") > 0,
        }
    }
}

fn count_evictions(replay: &Replay) -> usize {
    let steps = replay.phase_steps(Phase::Allocate);
    steps.map(|step| replay.at(step).context().iter_evicted_values().count()).sum()
}

/// Returns three-address code and its replay. Generates candidates until one exhibits `feature`.
pub fn generate_problem(feature: ProblemFeature, seed: u64) -> (String, Replay) {
    let mut random = Random::new(seed);
    loop {
        let text = ProgramGenerator::generate_program(feature, &mut random);
        let module = syntax::read(&text).expect("a generated program must parse");
        let recording = Recording::make(&module.functions[0], feature.settings());
        if let Ok(replay) = recording.map(Replay::new)
            && feature.occurs_in(&replay)
        {
            return (text, replay);
        }
    }
}

struct ProgramGenerator<'a> {
    random: &'a mut Random,
    text: String,
    /// The variables that are defined at this point, and the subset that has no use yet.
    defined_variables: Vec<char>,
    unused_variables: Vec<char>,
    name_count: usize,
}

impl ProgramGenerator<'_> {
    fn generate_program(feature: ProblemFeature, random: &mut Random) -> String {
        let text = "live-in: a b\n".to_owned();
        let mut generator = ProgramGenerator {
            random,
            text,
            defined_variables: vec!['a', 'b'],
            unused_variables: vec!['a', 'b'],
            name_count: 2,
        };
        if feature == ProblemFeature::Hole {
            generator.emit_statements(1, feature);
            let (condition, defined_variables) =
                (generator.pick_operand(), generator.defined_variables.clone());
            generator.text += &format!("if {condition} > 0 goto other\n");
            generator.emit_statements(2, feature);
            generator.emit_return();
            generator.text += "other:\n";
            generator.defined_variables = defined_variables;
            generator.emit_statements(2, feature);
        } else {
            let count = 5 + generator.random.next_below(3);
            generator.emit_statements(count, feature);
        }
        generator.emit_return();
        generator.text
    }

    fn pick_operand(&mut self) -> char {
        let candidates = if self.unused_variables.is_empty() || self.random.sample_one_in(2) {
            &self.defined_variables
        } else {
            &self.unused_variables
        };
        let name = self.random.choose(candidates);
        self.unused_variables.retain(|&other| other != name);
        name
    }

    fn emit_statements(&mut self, count: u32, feature: ProblemFeature) {
        for _ in 0..count {
            let left = self.pick_operand();
            let right = match feature {
                ProblemFeature::FailedCoalesce if self.random.sample_one_in(3) => left.to_string(),
                ProblemFeature::SharedSlot if self.random.sample_one_in(3) => {
                    format!("call work({left})")
                }
                _ => {
                    let (operator, right) =
                        (self.random.choose(&['+', '-', '*']), self.pick_operand());
                    let right = if right == left {
                        (2 + self.random.next_below(8)).to_string()
                    } else {
                        right.to_string()
                    };
                    format!("{left} {operator} {right}")
                }
            };
            let name = char::from(VARIABLE_NAMES[self.name_count]);
            self.name_count += 1;
            self.text += &format!("{name} = {right}\n");
            self.defined_variables.push(name);
            self.unused_variables.push(name);
        }
    }

    /// Emits code that returns the sum of the unused variables, so that no value is dead.
    fn emit_return(&mut self) {
        let mut unused_variables = std::mem::take(&mut self.unused_variables).into_iter().rev();
        let sum = unused_variables.next().unwrap_or('a');
        unused_variables.for_each(|name| self.text += &format!("{sum} = {sum} + {name}\n"));
        self.text += &format!("return {sum}\n");
    }
}
