//! Identifies a step by its event, so that the selector stays valid when earlier steps change.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::{Replay, StepState};
use crate::regalloc::Algorithm;
use crate::trace::{Action, DetailEvent, Phase, StepEvent};

/// As text: `end`, `allocate`, `allocate 3`, `allocate end`, `liveness 2.3`, `evict`, `evict %b`
/// or `evict %b 2`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum StepSelector {
    #[default]
    End,
    /// The one-based step number within the phase, clamped to the phase's last step. The instruction
    /// steps of liveness do not count.
    InPhase(Phase, usize),
    /// The one-based numbers of a visit of liveness and of a step within it. Both are clamped.
    InBlockVisit(usize, usize),
    Event {
        keyword: &'static str,
        name: Option<String>,
        occurrence: usize,
    },
}

/// The words that apply to every allocator. Each allocator adds its own.
const ALLOCATION_KEYWORDS: [&str; 4] = ["visit", "assign", "evict", "defer"];
const REWRITE_KEYWORDS: [&str; 6] = ["slot", "share", "move", "edge", "cycle", "map"];

/// Every word that names a kind of step, in the order of the phases.
fn list_keywords() -> Vec<&'static str> {
    let mut words = Vec::from(ALLOCATION_KEYWORDS);
    for algorithm in Algorithm::ALL {
        for keyword in algorithm.allocator().explainer.keywords {
            if !words.contains(&keyword.word) {
                words.push(keyword.word);
            }
        }
    }
    words.extend(REWRITE_KEYWORDS);
    words
}

impl StepState<'_> {
    /// Whether `keyword` names this step and, if `name` is given, that value or block.
    fn matches_keyword(&self, keyword: &str, name: Option<&str>) -> bool {
        let function = self.replay.function();
        let step = self.context();
        let is_named = |value| name.is_none_or(|name| function.value_name(value) == name);
        let is_match = match (keyword, self.event) {
            ("visit", StepEvent::BlockVisited { block, .. }) => {
                return name.is_none_or(|name| function.block_name(block) == name);
            }
            // One step may assign one value and evict another.
            ("assign", _) => {
                let mut values = step.assignments().map(|(fragment, _)| fragment.value);
                return values.any(|value| function.pin(value).is_none() && is_named(value));
            }
            ("evict", _) => return step.iter_evicted_values().any(is_named),
            ("defer", StepEvent::Decision { .. } | StepEvent::Imported { .. }) => {
                let is_spill = |action: &Action| matches!(action, Action::Spill(_));
                step.actions().iter().any(is_spill)
                    && step.assignments().next().is_none()
                    && step.iter_evicted_values().next().is_none()
            }
            ("slot", StepEvent::SlotAssigned { .. })
            | ("share", StepEvent::SlotAssigned { shared: true, .. })
            | ("edge", StepEvent::EdgeResolved { .. })
            | ("map", StepEvent::GcMapBuilt { .. }) => true,
            ("move", _) => {
                self.details().any(|detail| matches!(detail, DetailEvent::MoveEmitted(_)))
            }
            ("cycle", _) => {
                self.details().any(|detail| matches!(detail, DetailEvent::CycleBroken { .. }))
            }
            _ if self.phase() == Phase::Allocate => self.explainer().is_some_and(|explainer| {
                explainer.keywords.iter().any(|allocator_keyword| {
                    allocator_keyword.word == keyword && (allocator_keyword.matches)(step)
                })
            }),
            _ => false,
        };
        is_match && (name.is_none() || self.collect_involved_values().into_iter().any(is_named))
    }
}

/// Returns the step of `steps` with the one-based `number`, or else the last.
fn find_clamped_step(mut steps: Range<usize>, number: usize) -> Option<usize> {
    steps.clone().nth(number - 1).or(steps.next_back())
}

impl Replay {
    /// Returns `None` if no step matches `selector`.
    pub fn find_step(&self, selector: &StepSelector) -> Option<usize> {
        match selector {
            StepSelector::End => Some(self.step_count() - 1),
            &StepSelector::InPhase(Phase::Liveness, number) => {
                self.find_step(&StepSelector::InBlockVisit(number, usize::MAX))
            }
            &StepSelector::InBlockVisit(visit_number, number) => {
                match self.block_visits().get(visit_number - 1) {
                    Some(visit) => find_clamped_step(visit.steps.clone(), number),
                    None => self.phase_steps(Phase::Liveness).next_back(),
                }
            }
            &StepSelector::InPhase(phase, number) => {
                find_clamped_step(self.phase_steps(phase), number)
            }
            StepSelector::Event { keyword, name, occurrence } => {
                self.find_keyword_steps(keyword, name.as_deref()).nth(occurrence - 1)
            }
        }
    }

    /// Whether `selector` matches a step without being clamped to the end of its phase.
    pub fn has_step(&self, selector: &StepSelector) -> bool {
        let Some(step) = self.find_step(selector) else { return false };
        match selector {
            StepSelector::InPhase(_, ..usize::MAX) | StepSelector::InBlockVisit(..) => {
                self.build_numbered_selector(step) == *selector
            }
            _ => true,
        }
    }

    /// The steps that `keyword` names and, if `name` is given, that concern that value or block.
    pub fn find_keyword_steps(
        &self,
        keyword: &str,
        name: Option<&str>,
    ) -> impl Iterator<Item = usize> {
        (0..self.step_count()).filter(move |&step| self.at(step).matches_keyword(keyword, name))
    }

    /// Returns a selector that resolves to `step`.
    pub fn build_step_selector(&self, step: usize) -> StepSelector {
        if step + 1 == self.step_count() {
            StepSelector::End
        } else {
            self.build_numbered_selector(step)
        }
    }

    fn build_numbered_selector(&self, step: usize) -> StepSelector {
        let (event, visit_index) =
            (self.step_event(step), self.liveness_history.find_visit_index(step));
        match (event, event.phase()) {
            (StepEvent::InstVisited(_), _) => {
                let first_step = self.block_visits()[visit_index].steps.start;
                StepSelector::InBlockVisit(visit_index + 1, step - first_step + 1)
            }
            (_, Phase::Liveness) => StepSelector::InPhase(Phase::Liveness, visit_index + 1),
            (_, phase) => StepSelector::InPhase(phase, step - self.phase_steps(phase).start + 1),
        }
    }
}

impl FromStr for StepSelector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words: Vec<_> = text.split_whitespace().collect();
        let parse_number = |word: &str| word.parse::<usize>().ok().filter(|&number| number > 0);
        let keyword = words.first().copied().unwrap_or_default();
        let phase = Phase::ALL.into_iter().find(|phase| phase.name() == keyword);
        let keywords = list_keywords();
        let keyword = keywords.iter().copied().find(|&word| word == keyword);
        let build_event_selector = |name: Option<&str>, occurrence| {
            Some(StepSelector::Event {
                keyword: keyword?,
                name: name.map(str::to_owned),
                occurrence,
            })
        };
        let selector = match (phase, &words[..]) {
            (_, ["end"]) => Some(StepSelector::End),
            (Some(phase), [_]) => Some(StepSelector::InPhase(phase, 1)),
            (Some(phase), [_, "end"]) => Some(StepSelector::InPhase(phase, usize::MAX)),
            (Some(Phase::Liveness), [_, numbers])
                if let Some((visit_number, number)) = numbers.split_once('.') =>
            {
                let numbers = parse_number(visit_number).zip(parse_number(number));
                numbers
                    .map(|(visit_number, number)| StepSelector::InBlockVisit(visit_number, number))
            }
            (Some(phase), [_, count]) => {
                parse_number(count).map(|count| StepSelector::InPhase(phase, count))
            }
            (None, [_]) => build_event_selector(None, 1),
            (None, [_, word]) => parse_number(word).map_or_else(
                || build_event_selector(Some(word), 1),
                |occurrence| build_event_selector(None, occurrence),
            ),
            (None, [_, name, count]) => {
                parse_number(count).and_then(|count| build_event_selector(Some(name), count))
            }
            _ => None,
        };
        selector.ok_or_else(|| {
            let phases = Phase::ALL.map(Phase::name);
            format!(
                "invalid step `{text}`; expected `end`, a phase ({}) with an optional number, or an event ({}) with an optional name and number",
                phases.join(", "),
                keywords.join(", ")
            )
        })
    }
}

impl fmt::Display for StepSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            StepSelector::End => f.write_str("end"),
            StepSelector::InPhase(phase, usize::MAX) => write!(f, "{} end", phase.name()),
            StepSelector::InPhase(phase, number) => write!(f, "{} {number}", phase.name()),
            StepSelector::InBlockVisit(visit_number, number) => {
                write!(f, "{} {visit_number}.{number}", Phase::Liveness.name())
            }
            StepSelector::Event { keyword, name: Some(name), occurrence } => {
                write!(f, "{keyword} {name} {occurrence}")
            }
            StepSelector::Event { keyword, name: None, occurrence } => {
                write!(f, "{keyword} {occurrence}")
            }
        }
    }
}
