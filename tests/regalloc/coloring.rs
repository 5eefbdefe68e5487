//! Tests the coloring allocators and Poletto's linear scan against published results, and the
//! effect of each coloring option.

use regscope::analysis::Interference;
use regscope::generate;
use regscope::pipeline::{Algorithm, Settings};
use regscope::regalloc::ColoringOption;
use regscope::regalloc::coloring::ColoringEvent;
use regscope::replay::Replay;
use regscope::trace::Phase;

use crate::common::{expand_shorthand, parse_first_function, parse_module, replay_function};

const POLETTO: &str = include_str!("../../www/examples/poletto.intervals");
const SQUARE: &str = include_str!("../../www/examples/square.graph");
const APPEL_GRAPH: &str = include_str!("../programs/tac/appel-graph.tac");
const APPEL_PRECOLORED: &str = include_str!("../programs/tac/appel-precolored.tac");
const EXAM: &str = include_str!("../programs/tac/exam.tac");

const COLORING_ALGORITHMS: [Algorithm; 4] =
    [Algorithm::ChaitinBriggs, Algorithm::Irc, Algorithm::Chordal, Algorithm::Dsatur];

struct AllocationResult(Replay);

#[track_caller]
fn allocate(
    text: &str,
    algorithm: Algorithm,
    registers: u8,
    options: &[(ColoringOption, &str)],
) -> AllocationResult {
    let mut settings = Settings::new(algorithm, registers);
    for &(option, choice) in options {
        settings.coloring_options = settings.coloring_options.with(option, choice).unwrap();
    }
    AllocationResult(replay_function(&parse_first_function(text), settings))
}

impl AllocationResult {
    fn list_spilled(&self) -> String {
        let slot_occupants = self.0.compiled().allocation.frame.spilled_values();
        let mut names =
            Vec::from_iter(slot_occupants.map(|(value, _)| self.0.function().value_name(value)));
        names.sort_unstable();
        names.join(" ")
    }

    /// The registers that `name` is ever in.
    fn list_registers(&self, name: &str) -> String {
        let (compiled, function) = (self.0.compiled(), self.0.function());
        let value = function.values().find(|&value| function.value_name(value) == name).unwrap();
        compiled.machine.format_registers(
            compiled.allocation.segments[value].iter().map(|segment| segment.register).collect(),
        )
    }

    fn count_moves(&self) -> u32 {
        self.0.compiled().stats().moves
    }

    fn list_step_titles(&self) -> Vec<String> {
        let get_title = |step| self.0.at(step).explain().title.spell(self.0.compiled());
        self.0.phase_steps(Phase::Allocate).map(get_title).collect()
    }

    /// Renders the table rows of the first step whose title starts with `title`.
    fn render_table(&self, title: &str) -> Vec<String> {
        let index = self
            .list_step_titles()
            .iter()
            .position(|candidate| candidate.starts_with(title))
            .expect(title);
        let table = self.0.at(self.0.phase_steps(Phase::Allocate).start + index).explain().table;
        let get_cells = |row: &regscope::replay::Row| {
            Vec::from_iter(row.cells.iter().map(|cell| cell.spell(self.0.compiled()))).join(" ")
        };
        table.unwrap().rows.iter().map(get_cells).collect()
    }

    /// The interference edges between values in the first round.
    fn list_edges(&self) -> Vec<String> {
        let state = self.0.coloring(0).unwrap();
        let pairs = state
            .graph()
            .1
            .adjacent
            .pairs()
            .map(|(a, b)| [a, b].map(|node| state.format_label(node)));
        let mut edges = Vec::from_iter(pairs.filter(|[a, b]| a < b).map(|pair| pair.concat()));
        edges.sort();
        edges
    }
}

#[test]
fn matches_poletto_paper_spills() {
    assert_eq!(allocate(POLETTO, Algorithm::Poletto, 2, &[]).list_spilled(), "C");
    assert_eq!(allocate(POLETTO, Settings::default().algorithm, 2, &[]).list_spilled(), "C");
    assert_eq!(
        allocate(POLETTO, Algorithm::Poletto, 2, &[(ColoringOption::IntervalEndpoints, "closed")])
            .list_spilled(),
        "C D"
    );
    assert_eq!(
        allocate(&POLETTO.replace(")\n", "]\n"), Algorithm::Poletto, 2, &[]).list_spilled(),
        "C D"
    );
    assert_eq!(allocate(POLETTO, Algorithm::Poletto, 3, &[]).list_spilled(), "");
}

#[test]
fn appel_graph_has_19_edges_and_needs_four_colors() {
    let edges = "bc bd be bk bm cm dj dk dm ef ej em fj fm gh gj gk hj jk";
    for algorithm in [Algorithm::ChaitinBriggs, Algorithm::Irc] {
        let result = allocate(APPEL_GRAPH, algorithm, 4, &[]);
        assert_eq!(result.list_edges().join(" "), edges);
        assert_eq!((result.list_spilled().as_str(), result.count_moves()), ("", 0));
        assert_eq!(
            (result.list_registers("c"), result.list_registers("b")),
            (result.list_registers("d"), result.list_registers("j"))
        );
        assert_ne!(allocate(APPEL_GRAPH, algorithm, 3, &[]).list_spilled(), "");
    }
    assert_eq!(allocate(APPEL_GRAPH, Algorithm::Dsatur, 4, &[]).list_spilled(), "");
    assert_ne!(allocate(APPEL_GRAPH, Algorithm::Dsatur, 3, &[]).list_spilled(), "");
}

#[test]
fn chordal_colors_appel_graph_with_three_registers() {
    let result = allocate(APPEL_GRAPH, Algorithm::Chordal, 3, &[]);
    assert_eq!(result.list_spilled(), "");
    assert_eq!(
        result.list_step_titles()[..2],
        ["Split k into 2 versions", "Split j into 2 versions"]
    );
}

#[test]
fn matches_appel_precolored_example() {
    let result = allocate(APPEL_PRECOLORED, Algorithm::Irc, 3, &[]);
    let priorities = ["c 2 6 0.33", "a 2 4 0.50", "b 11 4 2.75", "d 22 4 5.50", "e 31 3 10.3"];
    assert_eq!(result.render_table("Push c as a potential spill"), priorities);
    assert_eq!(result.list_spilled(), "c");
    assert_eq!(
        ["a", "e", "b", "d", "c"].map(|name| result.list_registers(name)),
        ["r1", "r1", "r2", "r3", "r3"]
    );
    assert_eq!(result.count_moves(), 1);
    let rewritten_rows = ["line 2 c₁ ← r3", "new M[c] = c₁", "new c₂ = M[c]", "line 11 r3 ← c₂"];
    assert_eq!(result.render_table("Spill c, and start again"), rewritten_rows);
}

#[test]
fn matches_siek_example() {
    for algorithm in [Algorithm::ChaitinBriggs, Algorithm::Irc, Algorithm::Dsatur] {
        let result = allocate(include_str!("../programs/att/two-address.s"), algorithm, 3, &[]);
        assert_eq!(result.list_edges().join(" "), "tz vw wx wy wz yz");
        let mut colors =
            Vec::from(["t", "v", "w", "x", "y", "z"].map(|name| result.list_registers(name)));
        colors.sort();
        colors.dedup();
        assert_eq!((result.list_spilled().as_str(), colors.len()), ("", 3), "{algorithm:?}");
    }
}

#[test]
fn exam_program_needs_three_registers() {
    for algorithm in COLORING_ALGORITHMS {
        assert_eq!(allocate(EXAM, algorithm, 3, &[]).list_spilled(), "", "{algorithm:?}");
        assert_ne!(allocate(EXAM, algorithm, 2, &[]).list_spilled(), "", "{algorithm:?}");
    }
}

#[test]
fn only_pessimistic_coloring_spills_four_cycle() {
    for algorithm in COLORING_ALGORITHMS {
        assert_eq!(allocate(SQUARE, algorithm, 2, &[]).list_spilled(), "", "{algorithm:?}");
    }
    for algorithm in [Algorithm::ChaitinBriggs, Algorithm::Irc] {
        assert_eq!(
            allocate(SQUARE, algorithm, 2, &[(ColoringOption::Coloring, "pessimistic")])
                .list_spilled(),
            "a"
        );
    }
    let result_with_move = allocate(&format!("{SQUARE}move a c"), Algorithm::Irc, 2, &[]);
    assert!(
        result_with_move.list_step_titles().contains(&"Coalesce c with a".to_owned()),
        "{:?}",
        result_with_move.list_step_titles()
    );
}

#[test]
fn each_coloring_option_takes_effect() {
    use Algorithm::*;
    let copy = "a = 1\nb = a\nprint a\nprint b";
    assert!(allocate(copy, Irc, 3, &[]).list_edges().is_empty());
    assert_eq!(
        allocate(copy, Irc, 3, &[(ColoringOption::CopyInterference, "interfere")]).list_edges(),
        ["ab"]
    );

    let chain = "a = 1\nb = a + 1\nprint b";
    assert!(allocate(chain, Irc, 3, &[]).list_edges().is_empty());
    assert_eq!(
        allocate(chain, Irc, 3, &[(ColoringOption::IntervalEndpoints, "closed")]).list_edges(),
        ["ab"]
    );

    let triangle = "m -- t10 -- t2 -- m\ncost m 2";
    let list_spilled = |text, choice| allocate(text, ChaitinBriggs, 2, &[choice]).list_spilled();
    assert_eq!(list_spilled(triangle, (ColoringOption::TieBreaking, "name")), "t2");
    assert_eq!(list_spilled(triangle, (ColoringOption::TieBreaking, "first")), "t10");
    assert_eq!(list_spilled(triangle, (ColoringOption::SpillChoice, "equal")), "m");
    assert_eq!(list_spilled("a -- b -- c -- a", (ColoringOption::TieBreaking, "last")), "c");

    let butterfly_graph = "z: a b c d\na -- b\nc -- d\ncost z 3";
    assert_eq!(list_spilled(butterfly_graph, (ColoringOption::SpillChoice, "degree")), "z");
    assert_eq!(list_spilled(butterfly_graph, (ColoringOption::SpillChoice, "cost")), "a c");

    let unweighted_result =
        allocate(APPEL_PRECOLORED, Irc, 3, &[(ColoringOption::LoopWeight, "1")]);
    assert!(unweighted_result.render_table("Push c").contains(&"d 4 4 1.00".to_owned()));

    // Coalescing the endpoints of this path creates a triangle.
    let path = "a -- b -- c -- d\nmove a d";
    assert_ne!(list_spilled(path, (ColoringOption::Coalescing, "aggressive")), "");
    assert_eq!(list_spilled(path, (ColoringOption::Coalescing, "conservative")), "");

    let count_moves = |choice| {
        allocate("a -- b\nmove c b", Dsatur, 2, &[(ColoringOption::Bias, choice)]).count_moves()
    };
    assert_eq!((count_moves("on"), count_moves("off")), (0, 1));
}

#[test]
fn freezes_move_that_fails_conservative_test() {
    let titles = allocate("a -- b -- c -- d\nmove a d", Algorithm::Irc, 2, &[]).list_step_titles();
    assert_eq!(titles[1..4], ["Cannot coalesce d with a", "Freeze the moves of a", "Simplify a"]);
}

#[test]
fn irc_enables_callee_saved_registers_before_spilling() {
    let generate_text = |count: usize| {
        let generate_lines = |line: fn(usize) -> String| String::from_iter((0..count).map(line));
        let code = generate_lines(|n| format!("v{n} = {n}\n"))
            + &generate_lines(|n| format!("print v{n} + 1\n"));
        format!(
            "machine m {{ registers: p q s t; callee-saved: s t }}\n{}",
            code.replace("print", "M[0] =")
        )
    };
    let list_spill_step_titles = |count| {
        let titles =
            allocate(&generate_text(count), Algorithm::Irc, 3, &[]).list_step_titles().into_iter();
        Vec::from_iter(
            titles.filter(|title| title.starts_with("Free the") || title.starts_with("Spill")),
        )
    };
    assert_eq!(list_spill_step_titles(2), [""; 0]);
    assert_eq!(list_spill_step_titles(3), ["Free the callee-saved s"]);
    assert!(list_spill_step_titles(5).last().unwrap().starts_with("Spill"));
}

#[test]
fn poletto_scavenging_preserves_scan_assignment() {
    let result = allocate(
        &expand_shorthand("a =; b =; c =; = a; = b; = c; = a"),
        Algorithm::Poletto,
        2,
        &[],
    );
    assert!(result.list_step_titles().contains(&"Spill %a to make room for %c".to_owned()));
    assert_eq!(result.render_table("Scavenge registers for line 6"), ["%a r0 %c"]);
    assert_eq!(
        (result.list_registers("%b"), result.list_registers("%c")),
        ("r1".into(), "r0".into())
    );
}

fn generate_functions() -> impl Iterator<Item = regscope::ir::Function> {
    let generate_text =
        |seed| generate::generate_program(seed, generate::Options { size: 25, asm: false });
    (0..60).flat_map(move |seed| parse_module(&generate_text(seed)).functions)
}

#[test]
fn graph_edges_match_interference_analysis() {
    let mut compared_count = 0;
    for function in generate_functions() {
        let replay = replay_function(&function, Settings::new(Algorithm::Irc, 8));
        let (state, analysis) = (replay.coloring(0).unwrap(), &replay.compiled().analysis);
        let (function, (members, graph)) = (replay.function(), state.graph());
        let expected = Interference::compute(function, &analysis.liveness).pairs;
        let value_nodes =
            Vec::from_iter(members.iter().copied().filter(|&node| !state.nodes[node].is_temporary));
        for (index, &a) in value_nodes.iter().enumerate() {
            for &b in &value_nodes[index + 1..] {
                let pair = (state.nodes.value(a), state.nodes.value(b));
                // A copy between value types cannot share a register, and a dead phi has no range.
                let has_phi = |value| {
                    function.blocks().any(|block| function.phis(block).any(|phi| phi.1 == value))
                };
                if function.value_type(pair.0) == function.value_type(pair.1)
                    && !has_phi(pair.0)
                    && !has_phi(pair.1)
                {
                    assert_eq!(
                        graph.has_edge(a, b),
                        expected.binary_search(&pair).is_ok(),
                        "{pair:?}"
                    );
                    compared_count += 1;
                }
            }
        }
    }
    assert!(compared_count > 1000, "{compared_count}");
}

/// An SSA interference graph is colorable if register pressure never exceeds the register count.
#[test]
fn chordal_never_fails_to_color_on_the_teaching_machine() {
    for (function, registers) in generate_functions().zip([3, 4, 6].into_iter().cycle()) {
        let settings = Settings::new(Algorithm::Chordal, registers);
        let replay = replay_function(&function, settings);
        for step in replay.phase_steps(Phase::Allocate) {
            let event = replay.coloring(step).unwrap().event();
            assert!(!matches!(event, Some(ColoringEvent::Rewritten { .. })), "{}", function.name);
        }
    }
}

#[test]
fn allocates_instructions_that_need_every_register() {
    let text = expand_shorthand("a =; b =; c =; d =; a e = a b; c f = d c; = a e; = c f; = b d");
    for algorithm in COLORING_ALGORITHMS.into_iter().chain([Algorithm::Poletto]) {
        assert_ne!(allocate(&text, algorithm, 2, &[]).list_spilled(), "");
    }
}
