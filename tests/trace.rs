//! The index of a trace, against a naive replay of arbitrary actions.

use regscope::generate::Random;
use regscope::ir::{Point, Range, Value};
use regscope::target::{Bank, Register};
use regscope::trace::{
    Action, EventSink, Fragment, Item, LocationState, Trace, TraceIndex, WorklistDescriptor,
    WorklistEntry, WorklistId, WorklistOrder,
};

const VALUE_COUNT: usize = 3;
const POINT_COUNT: u32 = 24;

const WORKLISTS: [WorklistDescriptor; 3] = [
    WorklistDescriptor::new(WorklistId(0), "queue", "", WorklistOrder::OldestFirst),
    WorklistDescriptor::new(WorklistId(1), "stack", "", WorklistOrder::NewestFirst),
    WorklistDescriptor::new(WorklistId(2), "heap", "", WorklistOrder::Priority),
];

/// The state of an allocator, as plain tables.
#[derive(Clone)]
struct ReferenceModel {
    locations: [[LocationState; POINT_COUNT as usize]; VALUE_COUNT],
    spill_limit: Option<Point>,
    /// In insertion order.
    entries: Vec<(WorklistId, WorklistEntry)>,
}

impl ReferenceModel {
    fn apply(&mut self, action: Action) {
        if let Some((Fragment { range, value }, location)) = action.to_location_update() {
            let points = range.first.0 as usize..=range.last.0 as usize;
            self.locations[value.as_u32() as usize][points].fill(location);
        }
        match action {
            Action::SpillUndecidedThrough(point) => self.spill_limit = Some(point),
            Action::Enqueue(id, entry) => {
                self.apply(Action::Dequeue(entry.item));
                self.entries.push((id, entry));
            }
            Action::Dequeue(item) => self.entries.retain(|(_, entry)| entry.item != item),
            Action::Restart => {
                self.entries.clear();
                for location in self.locations.as_flattened_mut() {
                    if matches!(location, LocationState::Register(_)) {
                        *location = LocationState::Undecided;
                    }
                }
            }
            _ => {}
        }
    }

    fn get_location(&self, value: Value, point: u32) -> LocationState {
        match self.locations[value.as_u32() as usize][point as usize] {
            LocationState::Undecided if Some(Point(point)) <= self.spill_limit => {
                LocationState::Stack
            }
            location => location,
        }
    }

    fn list_entries(&self, descriptor: WorklistDescriptor) -> Vec<WorklistEntry> {
        let entries = self.entries.iter().filter(|(id, _)| *id == descriptor.id);
        let mut entries: Vec<_> = entries.map(|&(_, entry)| entry).collect();
        match descriptor.order {
            WorklistOrder::OldestFirst => {}
            WorklistOrder::NewestFirst => entries.reverse(),
            WorklistOrder::Priority => entries.sort_by_key(|entry| (entry.priority, entry.item)),
        }
        entries
    }
}

fn generate_range(random: &mut Random) -> Range {
    let first = random.next_below(POINT_COUNT);
    Range::new(Point(first), Point(first + random.next_below(POINT_COUNT - first)))
}

fn generate_action(random: &mut Random) -> Action {
    let value = Value::from_u32(random.next_below(VALUE_COUNT as u32));
    let fragment = Fragment { range: generate_range(random), value };
    // There are few distinct items, so that they move between worklists.
    let item = Item::Fragment(Fragment { range: Range::at(Point(random.next_below(5))), value });
    match random.next_below(40) {
        0 => Action::Restart,
        1 => Action::SpillUndecidedThrough(fragment.range.first),
        2..10 => Action::Assign(fragment, Register::new(Bank::INTEGER, random.choose(&[0, 1, 2]))),
        10..14 => Action::Unassign(fragment),
        14..17 => Action::Spill(fragment),
        17..20 => Action::Split(fragment),
        20..25 => Action::Dequeue(item),
        _ => {
            let priority = u64::from(random.next_below(4));
            let entry = WorklistEntry { priority, ..WorklistEntry::new(item) };
            Action::Enqueue(random.choose(&WORKLISTS).id, entry)
        }
    }
}

/// Returns a trace, and the state after each of its steps.
fn generate_trace(random: &mut Random) -> (Trace, Vec<ReferenceModel>) {
    let mut trace = Trace::default();
    let mut states = Vec::new();
    let mut model = ReferenceModel {
        locations: [[LocationState::Undecided; _]; _],
        spill_limit: None,
        entries: Vec::new(),
    };
    for step in 0..=random.next_below(80) {
        for _ in 0..random.next_below(4) {
            let action = generate_action(random);
            trace.emit_action(|| action);
            model.apply(action);
        }
        trace.emit_decision(None, || step);
        states.push(model.clone());
    }
    (trace, states)
}

#[test]
fn seeking_equals_replaying_arbitrary_actions() {
    for seed in 0..200 {
        let mut random = Random::new(seed);
        let (trace, states) = generate_trace(&mut random);
        let index = TraceIndex::new(&trace, VALUE_COUNT, &WORKLISTS);
        for (step, model) in states.iter().enumerate() {
            assert_eq!(trace.reason(step), Some(step as u32));
            for descriptor in WORKLISTS {
                let expected = model.list_entries(descriptor);
                let entries = index.worklists.iter_entries(descriptor.id, step);
                let entries: Vec<_> = entries.map(|(entry, _)| entry).collect();
                assert_eq!(entries, expected, "seed {seed}, step {step}");
                assert_eq!(index.worklists.count_entries(descriptor.id, step), expected.len());
            }
            for value in (0..VALUE_COUNT as u32).map(Value::from_u32) {
                let query = generate_range(&mut random);
                let mut actual = Vec::new();
                for (range, location) in index.locations.compute_ranges(value, query, step) {
                    actual.extend((range.first.0..=range.last.0).map(|point| (point, location)));
                }
                let expected: Vec<_> = (query.first.0..=query.last.0)
                    .map(|point| (point, model.get_location(value, point)))
                    .collect();
                assert_eq!(actual, expected, "seed {seed}, step {step}, {value}");
            }
        }
    }
}
