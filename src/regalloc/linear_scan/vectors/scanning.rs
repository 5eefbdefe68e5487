//! Test vectors for the unhandled queue, register selection and the full scan.

use serde_json::{Value as Json, json};

use super::case::{self, OwnedInterval, OwnedIntervalTables, parse_list, parse_point};
use crate::ir::{Bank, InstKind, Point, Value};
use crate::regalloc::linear_scan::candidates::RegisterCandidate;
use crate::regalloc::linear_scan::interval::Interval;
use crate::regalloc::linear_scan::queue::{ClobberSite, QueueItem, UnhandledQueue};
use crate::regalloc::linear_scan::registers::RegisterState;
use crate::regalloc::linear_scan::scan::LinearScan;
use crate::target::{Machine, REGISTER_LIMIT, Register, RegisterSet};
use crate::trace::Untraced;

/// An upper bound on the points of every case.
const LAST_POINT: Point = Point(10_000);

/// Assigns the case's active and inactive intervals, and checks the candidate from `select_register`.
fn assert_selects_register(
    case: &Json,
    select_register: impl for<'a> Fn(
        &RegisterState<'a>,
        RegisterSet,
        &Interval<'a>,
    ) -> Option<RegisterCandidate>,
) {
    let intervals: Vec<_> =
        parse_list(&case["inactive"]).chain(parse_list(&case["active"])).collect();
    let mut names: Vec<_> = parse_list(&case["registers"]).collect();
    for assigned_interval in &intervals {
        if !names.contains(&&assigned_interval["register"]) {
            names.push(&assigned_interval["register"]);
        }
    }
    let get_register = |name: &Json| {
        Register::new(Bank::INTEGER, names.iter().position(|&other| other == name).unwrap() as u8)
    };

    let lifetimes: Vec<_> =
        intervals.iter().map(|assigned_interval| OwnedInterval::parse(assigned_interval)).collect();
    let (current, mut registers) =
        (OwnedInterval::parse(&case["new"]), RegisterState::new(REGISTER_LIMIT, LAST_POINT));
    for (index, (json, lifetime)) in intervals.iter().zip(&lifetimes).enumerate() {
        let interval = lifetime.to_interval();
        let remaining = interval.ranges.skip_to(current.to_interval().start()).unwrap();
        let assigned_interval =
            registers.create_assignment(interval, remaining, get_register(&json["register"]));
        if index < parse_list(&case["inactive"]).count() {
            registers.deactivate(assigned_interval);
        } else {
            registers.activate(assigned_interval);
        }
    }
    let bank = names.iter().map(|name| get_register(name)).collect();
    let candidate = select_register(&registers, bank, &current.to_interval()).unwrap();
    let expected = &case["expected"];
    assert_eq!(candidate.register, get_register(&expected["register"]));
    assert_eq!(candidate.until, parse_point(&expected["position"]));
}

pub fn check_free_register(case: &Json) {
    assert_selects_register(case, |registers, bank, current| {
        registers.find_longest_free(bank, current)
    });
}

pub fn check_blocked_register(case: &Json) {
    assert_selects_register(case, |registers, bank, current| {
        registers.find_furthest_use(bank, current)
    });
}

fn create_scan<'a>(
    machine: &'a Machine,
    unhandled: UnhandledQueue<'a>,
    sink: &'a mut Untraced,
) -> LinearScan<'a, Untraced> {
    LinearScan {
        machine,
        fixed_intervals: Default::default(),
        unhandled,
        registers: RegisterState::new(REGISTER_LIMIT, LAST_POINT),
        splitter: case::create_splitter(),
        hints: None,
        weights: None,
        position: Point(0),
        sink,
    }
}

pub fn check_allocate(case: &Json) {
    let lifetimes = OwnedInterval::parse_all(&case["intervals"]);
    let (machine, sink) =
        (Machine::teaching(parse_list(&case["registers"]).count() as u8), &mut Untraced);
    let tables = OwnedIntervalTables::new(lifetimes.iter());
    let mut scan = create_scan(&machine, tables.build_queue(Vec::new()), sink);
    let result = scan.run();
    assert_eq!(result.is_ok(), case["must_succeed"] == true);
    assert_eq!(result.is_err(), case["must_fail"] == true);

    // In addition to Factor's assertions: each use has a register that no other use shares.
    let (mut occupied, segments) = (Vec::new(), scan.registers.take_segments());
    for lifetime in lifetimes.iter().filter(|_| result.is_ok()) {
        for use_position in &lifetime.uses {
            let mut segments = segments.iter().filter(|entry| entry.0 == lifetime.value);
            let (_, segment) =
                segments.find(|entry| entry.1.range.contains(use_position.point)).unwrap();
            assert!(!occupied.contains(&(use_position.point, segment.register)));
            occupied.push((use_position.point, segment.register));
        }
    }
}

pub fn check_clobber_site(case: &Json) {
    let lifetimes = OwnedInterval::parse_all(&case["active"]);
    let (machine, sink) = (Machine::teaching(lifetimes.len() as u8), &mut Untraced);
    let tables = OwnedIntervalTables::new([].iter());
    let mut scan = create_scan(&machine, tables.build_queue(Vec::new()), sink);
    for (lifetime, register) in lifetimes.iter().zip(machine.registers.iter()) {
        let interval = lifetime.to_interval();
        let assigned_interval =
            scan.registers.create_assignment(interval, interval.ranges, register);
        scan.registers.activate(assigned_interval);
    }
    // One interval ends before the clobber site. As in a real scan, advancing expires it.
    scan.position = parse_point(&case["at"]);
    scan.registers.advance(scan.position, &mut Untraced);
    assert!(!scan.registers.occupied.is_empty());
    let kind = if case["keep_dst"] == true { InstKind::Allocate } else { InstKind::Call };
    scan.handle_clobber_site(ClobberSite { point: scan.position, kind });
    let active = machine.registers.iter().filter_map(|register| scan.registers.active(register));
    let active: Json =
        active.map(|assigned_interval| assigned_interval.interval.value.as_u32()).collect();
    assert_eq!(active, case["expected"]);
}

fn parse_lifetime(item: &Json) -> Option<OwnedInterval> {
    item["sync"].is_null().then(|| OwnedInterval::parse(item))
}

fn parse_item<'a>(json: &Json, lifetime: &'a Option<OwnedInterval>) -> QueueItem<'a> {
    match lifetime {
        Some(lifetime) => QueueItem::Interval(lifetime.to_interval()),
        None => QueueItem::ClobberSite(ClobberSite {
            point: parse_point(&json["sync"]),
            kind: InstKind::Call,
        }),
    }
}

pub fn check_queue_key(case: &Json) {
    let (start, end, value) = parse_item(&case["item"], &parse_lifetime(&case["item"])).key();
    let expected: Vec<_> = parse_list(&case["expected"]).map(parse_point).collect();
    assert_eq!(expected, [start, end, Point(value)]);
}

pub fn check_queue_order(case: &Json) {
    let parse_numbered_lifetime = |(item, number)| {
        Some(OwnedInterval { value: Value::from_u32(number), ..parse_lifetime(item)? })
    };
    let lifetimes: Vec<_> =
        parse_list(&case["items"]).zip(0..).map(parse_numbered_lifetime).collect();
    let items = parse_list(&case["items"])
        .zip(&lifetimes)
        .map(|(json, lifetime)| parse_item(json, lifetime));
    let items: Vec<_> = items.collect();
    // The order is the same whether an interval is there from the start or is queued later.
    let as_site =
        |item: &QueueItem| if let QueueItem::ClobberSite(site) = *item { Some(site) } else { None };
    let clobber_sites = Vec::from_iter(items.iter().filter_map(as_site));
    let (full_tables, empty_tables) =
        (OwnedIntervalTables::new(lifetimes.iter().flatten()), OwnedIntervalTables::new([].iter()));
    let mut heap_queue = empty_tables.build_queue(clobber_sites.clone());
    lifetimes.iter().flatten().for_each(|lifetime| heap_queue.push(lifetime.to_interval()));
    for mut queue in [full_tables.build_queue(clobber_sites), heap_queue] {
        let order = std::iter::from_fn(|| queue.pop());
        let order: Vec<_> =
            order.map(|next| items.iter().position(|item| item.key() == next.key())).collect();
        assert_eq!(json!(order), case["expected"]);
    }
}
