//! The solution of an interval or graph exercise, which has no code to list.

use super::Printer;
use crate::ir::{Exercise, Range, Value};

impl Printer<'_> {
    /// Returns each node or interval with its locations, in source order. `None` for a program.
    pub fn format_answer(self) -> Option<Vec<(String, String)>> {
        let (function, exercise) = (self.function, self.function.exercise.as_ref()?);
        let non_precolored_values =
            function.values().filter(|&value| function.precolor(value).is_none());
        let named_values = non_precolored_values.map(|value| (function.value_name(value), value));
        let precolored = exercise.precolored.iter().map(|(name, value)| (name.as_str(), *value));
        let format_entry = |(name, value): (&str, Value)| {
            (name.to_owned(), self.format_locations(exercise, value))
        };
        Some(named_values.chain(precolored).map(format_entry).collect())
    }

    /// `r0`, `spilled`, or for an interval that is split `r0 from 1 to 4, else spilled`.
    fn format_locations(self, exercise: &Exercise, value: Value) -> String {
        let segments = &self.allocation.segments[value];
        let is_spilled = self.allocation.frame.spill_slot(value).is_some();
        match segments {
            [] => "spilled".to_owned(),
            [first, ..]
                if !is_spilled
                    && segments.iter().all(|segment| segment.register == first.register) =>
            {
                self.machine.register_name(first.register).to_owned()
            }
            _ => {
                let descriptions = segments.iter().map(|segment| {
                    let (Range { first, last }, name) =
                        (segment.range, self.machine.register_name(segment.register));
                    match [first, last]
                        .map(|point| exercise.positions[exercise.get_position_index(point)])
                    {
                        [from, to] if from == to => format!("{name} at {from}"),
                        [from, to] => format!("{name} from {from} to {to}"),
                    }
                });
                Vec::from_iter(descriptions.chain(is_spilled.then(|| "else spilled".into())))
                    .join(", ")
            }
        }
    }
}
