//! Every claim of every explanation is true: of each step, quiz question and Why? report.

mod arithmetic;
mod explanations;
mod nodes;
mod oracle;
mod overrides;
mod program;
mod questions;
mod registers;
mod sentences;
mod spill_costs;
mod values;

use std::collections::BTreeSet;

use regscope::allocation::Location;
use regscope::allocation::listing::{Line, MovePosition};
use regscope::explain::{BlockFact, Claim, CountKind, NodeFact, RegisterFact, ValueFact};
use regscope::generate::Random;
use regscope::ir::{Function, PinDirective, Point, Value};
use regscope::pipeline::{Algorithm, Settings};
use regscope::replay::causes::{CauseIndex, CauseReport};
use regscope::replay::rich_text::{RichText, TextSpan};
use regscope::replay::{GcMapBit, Recording, Replay, Selection};
use regscope::target::Target;
use regscope::trace::StepEvent;

use crate::common::{
    PanicContext, Sample, format_cli_options, generate_settings, get_corpus_path, get_env_number,
    get_llvm_corpus_directory, get_repository_path, list_files, load_qbe_corpus, load_samples_from,
    parse_module,
};
use explanations::{collect_claims, explain_with_expanded_table, iter_rows, list_paragraphs};
use oracle::{ClaimContext, Oracle};

/// A report costs time linear in the function, so only about this many are checked for each.
const MAX_REPORTS: usize = 30;

type ClaimFilter = fn(&Claim) -> bool;

/// If a highlighted pseudocode line contains the text, the step must make a claim of that kind.
const PSEUDOCODE_RULES: [(&str, ClaimFilter); 9] = [
    ("if weights apply", |claim| matches!(claim, Claim::Register(_, RegisterFact::LeastWeight))),
    ("evict the furthest", |claim| {
        matches!(claim, Claim::Register(_, RegisterFact::FurthestNextUse))
    }),
    ("needed last", |claim| matches!(claim, Claim::Value(_, ValueFact::NoRegisterUse { .. }))),
    ("if a register is free", |claim| {
        matches!(
            claim,
            Claim::Register(_, RegisterFact::FreeFor(_)) | Claim::Node(_, NodeFact::Colored(_))
        )
    }),
    ("a hole ends in a def", |claim| matches!(claim, Claim::Value(_, ValueFact::Evicted(_)))),
    ("ends last", |claim| matches!(claim, Claim::Node(_, NodeFact::EndsLast))),
    ("degree < K", |claim| matches!(claim, Claim::Node(_, NodeFact::LowDegree(_)))),
    ("a potential spill", |claim| matches!(claim, Claim::Node(_, NodeFact::BestSpillCandidate))),
    ("revisit", |claim| matches!(claim, Claim::Block(_, BlockFact::Revisited))),
];

impl Oracle<'_> {
    fn assert_claims(&self, claims: &[Claim], context: ClaimContext, texts: &[&RichText]) {
        for &claim in claims {
            assert!(
                self.is_true(claim, context),
                "false at step {}: {claim:?} in {:?}",
                context.step + 1,
                self.format_texts(texts)
            );
        }
    }

    fn format_texts(&self, texts: &[&RichText]) -> Vec<String> {
        texts.iter().map(|text| text.spell(self.replay.compiled())).collect()
    }

    /// Asserts that each value in `texts` is the subject of one of `claims`.
    fn assert_values_claimed(&self, claims: &[Claim], step: usize, texts: &[&RichText]) {
        let mut claimed_values = BTreeSet::new();
        for &claim in claims {
            match claim {
                Claim::Value(
                    value,
                    ValueFact::Copied { other, .. }
                    | ValueFact::ReusesInput { input: other, .. }
                    | ValueFact::SameWeb(other),
                ) => claimed_values.extend([value, other]),
                Claim::Value(value, _) => claimed_values.extend([value]),
                Claim::Node(node, _) => {
                    let state = self.replay.coloring(step).unwrap();
                    claimed_values.extend(
                        state.members(node).filter_map(|member| state.nodes[member].value()),
                    );
                }
                _ => {}
            }
        }
        for span in texts.iter().flat_map(|text| &text.spans) {
            let is_unclaimed =
                matches!(span, TextSpan::Value(value) if !claimed_values.contains(value));
            assert!(!is_unclaimed, "no claim about {span:?} in {:?}", self.format_texts(texts));
        }
    }

    fn check_step(&self, step: usize) {
        let state = self.replay.at(step);
        let explanation = explain_with_expanded_table(&state);
        let (claims, texts) = (collect_claims(&explanation), list_paragraphs(&explanation));
        let context = ClaimContext { step, claims: &claims, table: explanation.table.as_ref() };
        self.assert_claims(&claims, context, &texts);

        self.assert_values_claimed(&claims, step, &texts);
        for detail in iter_rows(&explanation).filter_map(|row| row.detail.as_ref()) {
            arithmetic::assert_equations(&detail.spell(self.replay.compiled()));
        }
        self.check_question(context);
        for line in &explanation.pseudocode[explanation.current_lines.clone()] {
            for (text, is_required_claim) in PSEUDOCODE_RULES {
                let is_applied = !line.contains(text) || claims.iter().any(is_required_claim);
                assert!(is_applied, "`{line}` is highlighted for {:?}", self.format_texts(&texts));
            }
        }
        if state.event == StepEvent::AllocationFinished
            && let Some(set) = state.build_worklist_views().iter().find(|set| set.name == "spilled")
        {
            assert!(
                set.count > 0 || claims.contains(&Claim::Count(0, CountKind::SpilledValues)),
                "the spilled set is empty under {:?}",
                self.format_texts(&texts)
            );
        }
    }

    fn check_report(&self, report: &CauseReport) {
        let last_step = self.replay.step_count() - 1;
        let mut texts = vec![(&report.question, last_step), (&report.summary, last_step)];
        texts.extend(
            report.chain.iter().map(|reason| (&reason.statement, reason.step.unwrap_or(last_step))),
        );
        let all_texts = Vec::from_iter(texts.iter().map(|entry| entry.0));
        let (mut spilled_range, mut has_decision) = (None, false);
        for (text, step) in texts {
            self.assert_claims(
                &text.claims,
                ClaimContext { step, claims: &text.claims, table: None },
                &all_texts,
            );
            for &claim in &text.claims {
                match claim {
                    Claim::Count(count, CountKind::LiveAt(..) | CountKind::LiveAcross(..)) => {
                        assert!(
                            count > 0 && !has_decision,
                            "no cause leads {:?}",
                            self.format_texts(&all_texts)
                        );
                    }
                    Claim::Value(_, ValueFact::Spilled(range)) => {
                        (spilled_range, has_decision) = (Some(range), true)
                    }
                    Claim::Value(value, fact) => {
                        let points = self.find_stack_points(value, fact);
                        let is_explained = points.is_empty()
                            || spilled_range.is_none_or(|range| {
                                points.iter().any(|&point| range.contains(point))
                            });
                        assert!(
                            is_explained,
                            "the spill does not reach the access in {:?}",
                            self.format_texts(&all_texts)
                        );
                    }
                    _ => {}
                }
            }
        }
    }

    /// If `fact` is an access that finds `value` in its slot, the points where it may have been there.
    fn find_stack_points(&self, value: Value, fact: ValueFact) -> Vec<Point> {
        let function = self.function;
        let spill_slot = self.allocation.frame.spill_slot(value).map(Location::Slot);
        let get_exit = |edge| function.get_block_range(function.edge(edge).from).last;
        match fact {
            ValueFact::StackOperand(inst) => vec![Point::at(inst), Point::after(inst)],
            ValueFact::InsertedMove(position, inserted_move)
                if spill_slot.is_some() && inserted_move.from.location() == spill_slot =>
            {
                match position {
                    MovePosition::OnEdge(edge) => vec![get_exit(edge)],
                    MovePosition::Before(inst) => {
                        let previous_point = Point::at(inst).previous();
                        let edges = function
                            .find_label_at(previous_point)
                            .map_or(&[][..], |block| function.incoming_edges(block));
                        edges
                            .iter()
                            .map(|&edge| get_exit(edge))
                            .chain([previous_point, Point::at(inst)])
                            .collect()
                    }
                }
            }
            _ => Vec::new(),
        }
    }

    fn list_selections(&self) -> Vec<Selection> {
        let (function, allocation) = (self.function, self.allocation);
        let mut selections = Vec::from_iter(function.values().map(Selection::Value));
        if function.exercise.is_none() {
            selections.extend(allocation.frame.slots.keys().map(Selection::Slot));
            allocation.code(function).for_each_line(|line, _| {
                if let Line::Move(position, inserted_move) = line {
                    selections.push(Selection::Move(position, inserted_move));
                }
            });
            for (row, site) in allocation.gc_maps.sites.iter().enumerate() {
                let words = site.roots.iter().chain(site.derived.iter().map(|entry| &entry.0));
                selections.extend(
                    words.map(|&word| Selection::Bit(GcMapBit { row, word: word as usize })),
                );
            }
        }
        selections
    }
}

fn check_replay(replay: &Replay) {
    let oracle = Oracle::new(replay);
    (0..replay.step_count()).for_each(|step| oracle.check_step(step));

    let causes = CauseIndex::new(replay);
    let (query, selections) = (causes.query(replay), oracle.list_selections());
    let ranking = query.compute_ranking(10);
    for peak in &ranking.peaks {
        let claims = &peak.description.claims;
        oracle.assert_claims(
            claims,
            ClaimContext { step: peak.step, claims, table: None },
            &[&peak.description],
        );
    }
    let sampled_selections = selections.iter().copied().step_by(1 + selections.len() / MAX_REPORTS);
    for selection in
        ranking.spills.iter().map(|spill| Selection::Value(spill.value)).chain(sampled_selections)
    {
        oracle.check_report(&query.explain_selection(selection).unwrap());
    }
}

/// Returns false if `function` cannot be allocated under `settings`, as with too few registers.
fn check_function(function: &Function, settings: Settings, source_name: &str) -> bool {
    let settings = settings.with_supported_algorithm(function.source_kind);
    let _context = PanicContext(format!(
        "{} of {source_name} under {}",
        function.name,
        format_cli_options(&settings)
    ));
    Recording::make(function, settings)
        .map(|recording| check_replay(&Replay::new(recording)))
        .is_ok()
}

/// Checks each function under every algorithm, each on `target_count` machines in rotation.
fn check_samples(samples: Vec<Sample>, target_count: usize) {
    let (mut random, mut targets) = (Random::new(0), Target::ALL.into_iter().cycle());
    for Sample { name, text } in samples {
        for function in &parse_module(&text).functions {
            for algorithm in Algorithm::ALL {
                for target in targets.by_ref().take(target_count) {
                    let settings = Settings::new(algorithm, 3).with_target(target);
                    let is_checked = random.sample_one_in(2)
                        && check_function(function, settings.with_registers(4), &name)
                        || check_function(function, settings, &name)
                        || check_function(function, settings.with_target(Target::Teaching), &name);
                    assert!(is_checked, "{} of {name} cannot be allocated", function.name);
                }
            }
        }
    }
}

#[test]
fn claims_hold_for_examples() {
    check_samples(load_samples_from(&get_repository_path("www/examples")), Target::ALL.len());
}

#[test]
fn claims_hold_for_test_programs() {
    check_samples(load_samples_from(&get_repository_path("tests/programs")), 1);
}

fn add_random_pin(function: &Function, settings: Settings, random: &mut Random) -> Function {
    let (mut pinned_function, machine) = (function.clone(), settings.build_machine(function));
    let Some(value) = function.values().nth(random.next_index(function.values().len().max(1)))
    else {
        return pinned_function;
    };
    let registers = machine.bank(function.value_type(value).bank()).iter();
    let registers = Vec::from_iter(registers.map(|register| machine.register_name(register)));
    let location =
        if random.sample_one_in(2) { PinDirective::STACK } else { random.choose(&registers) };
    let (value, location) = (function.value_name(value).to_owned(), location.to_owned());
    pinned_function.pin_directives.push(PinDirective { value, location, span: function.span });
    pinned_function
}

/// The seed also chooses the algorithm, the machine, the options and a pin.
fn check_random_program(seed: u64) {
    let mut random = Random::new(!seed);
    let max_size = random.choose(&[5, 15, 30]);
    let Sample { name, text } = Sample::generate(seed, random.next_below(max_size + 1), true);
    let settings = random.choose(&generate_settings(&mut random.clone()));
    let _context =
        PanicContext(format!("{text}\nrepeat with REGSCOPE_SEED={seed} REGSCOPE_PROGRAMS=1"));
    for function in &parse_module(&text).functions {
        // A random pin may be unsatisfiable.
        let is_checked = random.sample_one_in(4)
            && check_function(&add_random_pin(function, settings, &mut random), settings, &name);
        assert!(is_checked || check_function(function, settings, &name));
    }
}

#[test]
fn claims_hold_for_random_programs() {
    let first_seed = get_env_number("REGSCOPE_SEED", 0);
    (first_seed..first_seed + get_env_number("REGSCOPE_PROGRAMS", 300))
        .for_each(check_random_program);
}

#[test]
fn claims_hold_for_hint_from_dead_pinned_value() {
    check_random_program(2227);
}

#[test]
fn claims_hold_for_spilled_fragment_that_ends_before_later_use() {
    check_random_program(10631);
}

#[test]
fn lists_coalesced_spill_candidate_once() {
    check_random_program(2200);
}

#[test]
fn claims_hold_for_edge_of_dead_phi() {
    check_random_program(489);
}

#[test]
#[ignore = "needs REGSCOPE_CORPUS"]
fn claims_hold_for_corpus() {
    let bril = load_samples_from(&get_corpus_path("bril"));
    check_samples(load_qbe_corpus().into_iter().chain(bril).collect(), 1);
}

/// Each function is checked under linear scan on aarch64, and under one random setting.
#[test]
#[ignore = "needs REGSCOPE_LLVM_CORPUS"]
fn claims_hold_for_llvm_corpus() {
    let mut random = Random::new(0);
    for path in list_files(&get_llvm_corpus_directory()) {
        if path.extension() != Some("ll".as_ref()) {
            continue;
        }
        let name = path.display().to_string();
        for function in &parse_module(&std::fs::read_to_string(&path).unwrap()).functions {
            assert!(check_function(
                function,
                Settings::default().with_target(Target::Aarch64),
                &name
            ));
            let settings = generate_settings(&mut random);
            check_function(function, random.choose(&settings), &name);
        }
    }
}
