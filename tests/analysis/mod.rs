//! Liveness, intervals, interference, loops and bases, against their definitions.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use regscope::analysis::{CfgInfo, Interference};
use regscope::generate::{self, Random};
use regscope::ir::{Block, EdgeData, Function, Inst, InstKind, Point, Range, Value};
use regscope::pipeline::{Compiled, Settings, compile, compile_traced};
use regscope::trace::{StepEvent, Trace};

use crate::common::{build_qbe_function, parse_first_function, parse_module};

type ValueSet = BTreeSet<Value>;

fn parse_body(body: &str) -> Function {
    parse_first_function(&build_qbe_function("$f(w %c)", &body.replace(';', "\n")))
}

/// Generates a random CFG, possibly with unreachable blocks, that uses and defines six values.
fn generate_random_cfg(random: &mut Random) -> Function {
    let block_count = 1 + random.next_below(40);
    let mut body = String::from_iter((0..6).map(|value| format!("%v{value} =w copy 0;")));
    for block in 0..block_count {
        let pick_nearby_block =
            |random: &mut Random| (block + random.next_below(4)).saturating_sub(1) % block_count;
        let [a, b] = [(); 2].map(|()| {
            if random.sample_one_in(8) {
                random.next_below(block_count)
            } else {
                pick_nearby_block(random)
            }
        });
        let [def, source] = [(); 2].map(|()| random.next_below(6));
        body += &format!("@b{block};");
        if random.sample_one_in(3) {
            body += &format!("%v{def} =w copy %v{source};");
        }
        body += &if random.sample_one_in(12) {
            "ret;".to_owned()
        } else {
            format!("jnz %c, @b{a}, @b{b};")
        };
    }
    parse_body(&body)
}

fn compile_samples() -> impl Iterator<Item = Compiled<'static>> {
    let generated_functions = (0..150).flat_map(|seed| {
        let text = generate::generate_program(
            seed,
            generate::Options { size: seed as u32 % 60, asm: true },
        );
        parse_module(&text).functions
    });
    let random_cfgs = (0..1000).map(|seed| generate_random_cfg(&mut Random::new(seed)));
    generated_functions
        .chain(random_cfgs)
        .map(|function| compile(&function, &Settings::default()).unwrap().into_owned())
}

fn collect_defs(function: &Function, inst: Inst) -> ValueSet {
    function.defs(inst).iter().map(|def| def.value).collect()
}

fn collect_phi_results(function: &Function, block: Block) -> ValueSet {
    function.phis(block).map(|(_, result)| result).collect()
}

/// What is live before and after each instruction, by iterating the equations until they hold.
fn compute_naive_liveness(function: &Function) -> Vec<[ValueSet; 2]> {
    let mut live = vec![<[ValueSet; 2]>::default(); function.insts().len()];
    loop {
        let old = live.clone();
        for inst in function.insts().rev() {
            let mut after = ValueSet::new();
            if function.inst(inst).kind.is_terminator() {
                for edge in function.outgoing_edges(function.get_inst_block(inst)) {
                    let to = function.edge(edge).to;
                    after.extend(
                        &live[function.first_inst(to).index()][0]
                            - &collect_phi_results(function, to),
                    );
                    after.extend(function.edge_copies(edge).filter_map(|(_, input)| input.value()));
                }
            } else {
                after.clone_from(&live[inst.index() + 1][0]);
            }
            let mut before = &after - &collect_defs(function, inst);
            before.extend(function.uses(inst).iter().map(|operand| operand.value));
            live[inst.index()] = [before, after];
        }
        if live == old {
            return live;
        }
    }
}

#[test]
fn liveness_matches_naive_dataflow() {
    for Compiled { function, analysis, .. } in compile_samples() {
        let (live, liveness) = (compute_naive_liveness(&function), &analysis.liveness);
        for block in function.blocks() {
            // The parameters are defined before the entry block.
            let live_set_index = usize::from(block == function.entry_block());
            let live_at_label = &live[function.first_inst(block).index()][live_set_index];
            let live_in = ValueSet::from_iter(liveness.members(liveness.live_in(block)));
            assert_eq!(live_in, live_at_label - &collect_phi_results(&function, block));
            let live_out = ValueSet::from_iter(liveness.members(liveness.live_out(block)));
            assert_eq!(live_out, live[function.terminator(block).index()][1]);
        }
        let collect_live_values = |point| {
            let is_live_at_point =
                |&value: &Value| analysis.intervals.find_range_at(value, point).is_some();
            ValueSet::from_iter(function.values().filter(is_live_at_point))
        };
        for (inst, [before, after]) in function.insts().zip(&live) {
            let live_or_defined = after | &collect_defs(&function, inst);
            if !function.inst(inst).kind.is_terminator() {
                assert_eq!(
                    [collect_live_values(Point::at(inst)), collect_live_values(Point::after(inst))],
                    [before.clone(), live_or_defined]
                );
            } else if let Some(label) = function.find_label_at(Point::after(inst)) {
                assert_eq!(collect_live_values(Point::at(inst)), before.clone());
                assert_eq!(
                    collect_live_values(Point::after(inst)),
                    live[function.first_inst(label).index()][0]
                );
            }
        }
    }
}

#[test]
fn defs_interfere_with_live_values() {
    for Compiled { function, analysis, .. } in compile_samples() {
        let live = compute_naive_liveness(&function);
        let inst_def_sites = function.insts().map(|inst| {
            let copy_source =
                (function.inst(inst).kind == InstKind::Copy).then(|| function.uses(inst)[0].value);
            (collect_defs(&function, inst), &live[inst.index()][1], copy_source)
        });
        let phi_def_sites = function.blocks().map(|block| {
            (
                collect_phi_results(&function, block),
                &live[function.first_inst(block).index()][0],
                None,
            )
        });
        let mut pairs = BTreeSet::new();
        for (defs, live, copy_source) in inst_def_sites.chain(phi_def_sites) {
            for (&a, &b) in defs.iter().flat_map(|a| live.union(&defs).map(move |b| (a, b))) {
                if a != b
                    && Some(b) != copy_source
                    && function.value_type(a).bank() == function.value_type(b).bank()
                {
                    pairs.insert((a.min(b), a.max(b)));
                }
            }
        }
        let max_live = live.iter().flatten().map(ValueSet::len).max().unwrap();
        let expected = Interference { max_live, pairs: Vec::from_iter(pairs) };
        assert_eq!(Interference::compute(&function, &analysis.liveness), expected);
    }
}

/// The blocks of `allowed_blocks` that `from` reaches in one step or more.
fn find_reachable(
    function: &Function,
    from: Block,
    allowed_blocks: &BTreeSet<Block>,
) -> BTreeSet<Block> {
    let (mut visited, mut stack) = (BTreeSet::new(), vec![from]);
    while let Some(block) = stack.pop() {
        stack.extend(
            function.successors(block).filter(|b| allowed_blocks.contains(b) && visited.insert(*b)),
        );
    }
    visited
}

/// A loop is a strongly connected component. The loops inside it are those that are left without
/// its header, which a depth-first search finishes last.
#[test]
fn loops_match_nested_sccs() {
    let mut irreducible_count = 0;
    for Compiled { function, analysis, .. } in compile_samples() {
        let mut enclosing_headers = vec![Vec::new(); function.blocks().len()];
        let mut remaining_blocks = BTreeSet::from_iter(function.blocks());
        for &header in analysis.flow.postorder.iter().rev() {
            let mut body = find_reachable(&function, header, &remaining_blocks);
            body.retain(|&block| {
                find_reachable(&function, block, &remaining_blocks).contains(&header)
            });
            body.iter().for_each(|block| enclosing_headers[block.index()].insert(0, header));
            let is_entry =
                |&&b: &&Block| function.predecessors(b).any(|from| !body.contains(&from));
            irreducible_count += usize::from(body.iter().filter(is_entry).count() > 1);
            remaining_blocks.remove(&header);
        }
        for (block, enclosing_headers) in function.blocks().zip(enclosing_headers) {
            assert_eq!(
                Vec::from_iter(analysis.flow.iter_enclosing_loops(block)),
                enclosing_headers
            );
            assert_eq!(analysis.flow.depth(block) as usize, enclosing_headers.len());
        }
    }
    assert!(irreducible_count > 100, "{irreducible_count}");
}

#[test]
fn detects_irreducible_loop() {
    let function = parse_body("jnz %c, @a, @b; @a; jmp @b; @b; jnz %c, @a, @end; @end; ret");
    let flow = CfgInfo::compute(&function);
    assert_eq!(Vec::from_iter(function.blocks().map(|block| flow.depth(block))), [0, 1, 1, 0]);
}

#[test]
fn liveness_rounds_are_independent_of_loop_depth() {
    let headers =
        (0..200).map(|i| format!("%v{i} =w copy 0; @h{i}; jnz %v{i}, @b{i}, @e{i}; @b{i};"));
    let latches = (0..200).rev().map(|i| format!("jmp @h{i}; @e{i};"));
    let function = parse_body(&(String::from_iter(headers.chain(latches)) + "ret"));
    let mut trace = Trace::default();
    compile_traced(&function, &Settings::default(), &mut trace).unwrap().check().unwrap();
    let rounds = trace.step_events().find_map(|event| match event {
        StepEvent::LivenessConverged { rounds } => Some(rounds),
        _ => None,
    });
    assert!(rounds.unwrap() < 10, "{rounds:?}");
}

/// Each derived pointer, with its base.
fn format_bases(body: &str) -> String {
    let source =
        parse_body(&format!("%a =p new 16; %b =p new 16; {body}; safepoint; storew 0, %d; ret"));
    let compiled = compile(&source, &Settings::default()).unwrap();
    compiled.check().unwrap();
    let function = &compiled.function;
    let format_pair = |value| {
        Some(format!(
            "{} of {}",
            function.value_name(value),
            function.value_name(function.base(value)?)
        ))
    };
    Vec::from_iter(function.values().filter_map(format_pair)).join(", ")
}

#[test]
fn finds_base_through_offsets_and_copies() {
    assert_eq!(format_bases("%d =p copy %a"), "");
    assert_eq!(
        format_bases("%x =p add %a, 8; %y =p copy %x; %d =p sub %y, 4"),
        "%x of %a, %y of %a, %d of %a"
    );
}

#[test]
fn loop_carried_pointer_keeps_base() {
    let body = "@loop; %d =p phi @start %a, @loop %n; %n =p add %d, 0; jnz %c, @loop, @end; @end";
    assert_eq!(format_bases(body), "%d of %a, %n of %a");
}

#[test]
fn path_dependent_base_gets_synthetic_base() {
    let body = "jnz %c, @l, @r; @l; %x =p add %a, 8; jmp @j; @r; %y =p add %b, 8; @j; %d =p phi @l %x, @r %y";
    assert_eq!(format_bases(body), "%x of %a, %y of %b, %d of base(%d)");
}

#[test]
fn redefined_base_gets_synthetic_base() {
    assert_eq!(format_bases("%d =p add %a, 8; %a =p new 8"), "%d of base(%d)");
}

#[test]
fn finds_edges_entering_and_leaving_range() {
    let mut random = Random::new(0);
    for _ in 0..50 {
        let function = generate_random_cfg(&mut random);
        let points = 2 * function.insts().len() as u32;
        for _ in 0..50 {
            let [a, b] = [(); 2].map(|()| Point(random.next_below(points)));
            let range = Range::new(a.min(b), a.max(b));
            let collect_edges_in_range = |end: &dyn Fn(EdgeData) -> Point| {
                BTreeSet::from_iter(
                    function.edges().filter(|&edge| range.contains(end(function.edge(edge)))),
                )
            };
            let outgoing_edges =
                collect_edges_in_range(&|edge| function.get_block_range(edge.from).last);
            assert_eq!(BTreeSet::from_iter(function.find_edges_leaving(range)), outgoing_edges);
            let incoming_edges =
                collect_edges_in_range(&|edge| function.get_block_range(edge.to).first);
            assert_eq!(
                BTreeSet::from_iter(function.find_edges_entering(range).iter().copied()),
                incoming_edges
            );
        }
    }
}

#[test]
fn interference_fails_only_above_pair_limit() {
    let mut random = Random::new(0);
    for _ in 0..50 {
        let source = generate_random_cfg(&mut random);
        let Compiled { function, analysis, .. } = compile(&source, &Settings::default()).unwrap();
        let full_graph = Interference::compute(&function, &analysis.liveness);
        let compute_with_limit =
            |max_pairs| Interference::compute_with_limit(max_pairs, &function, &analysis.liveness);
        assert_eq!(full_graph.pairs.len().checked_sub(1).and_then(compute_with_limit), None);
        assert_eq!(compute_with_limit(full_graph.pairs.len()), Some(full_graph));
    }
}
