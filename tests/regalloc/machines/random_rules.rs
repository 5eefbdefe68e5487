//! Adds random classes, reuses, clobber masks and frequencies to random programs. Every allocator
//! must accept each, pass the checker, and preserve the program's behavior.

use std::sync::Arc;

use regscope::generate::{self, Random};
use regscope::ir::{
    Bank, Block, Function, FunctionBuilder, Inst, InstKind, Label, MAX_BLOCK_FREQUENCY, Module,
    NewInstruction, OpcodeKind, OperandAnnotation, OperandConstraint, OperandRef,
};
use regscope::pipeline::{Settings, build_program, compile_all};
use regscope::run::Program;
use regscope::target::{
    BankDescription, ClobberMask, Machine, MachineDescription, RegisterList, Target,
};

use crate::common::{
    GC_STRESS, allocate_all, format_cli_options, generate_settings, get_env_number, parse_module,
    run_main,
};

/// `has_rules` adds a calling convention and x86's rules for arithmetic.
fn build_machine(has_rules: bool) -> Machine {
    let split = |names: &'static str| Vec::from_iter(names.split(' '));
    let mut description = MachineDescription {
        name: "classes",
        banks: vec![
            BankDescription::integer(split("r0 r1 r2 r3 r4 r5 r6 r7")),
            BankDescription::float(split("f0 f1 f2 f3 f4 f5")),
        ],
        classes: vec![
            RegisterList { name: "integer", members: split("r3 r4 r5 r6") },
            RegisterList { name: "float", members: split("f2 f3 f4 f5") },
        ],
        ..MachineDescription::default()
    };
    if has_rules {
        description.callee_saved = split("r6 r7 f5");
        description.arguments = split("r1 r2 r3 f0 f1");
        description.results = split("r0 f0");
        description.two_address = true;
        description.shift_count = Some("r1");
    }
    description.build_machine()
}

/// Copies `source` for `machine`, and calls `add_rules` after each instruction.
fn rebuild_function(
    source: &Function,
    machine: &Machine,
    mut add_rules: impl FnMut(&mut FunctionBuilder, Inst),
) -> Function {
    let to_label = |block: Block| Label::from_u32(block.as_u32());
    let mut builder = FunctionBuilder::with_values_of(source);
    for block in source.blocks() {
        builder.start_block(to_label(block), source.block_name(block), source.block_span(block));
        for phi in source.source_phis(block) {
            builder.copy_phi(source, block, phi, to_label);
        }
        for inst in source.block_insts(block) {
            let instruction = source.inst(inst);
            let successors = source.successors(block).filter(|_| instruction.kind.is_terminator());
            let new_inst = NewInstruction {
                kind: instruction.kind,
                template: source.template(instruction),
                uses: source.uses(inst),
                defs: source.defs(inst),
                span: instruction.span,
            };
            builder.push(&new_inst, &Vec::from_iter(successors.map(to_label)));
            builder.copy_constraint_info(source, inst);
            add_rules(&mut builder, inst);
        }
    }
    let mut function = builder.finish(source.span, source.last_line);
    function.machine = Some(Arc::new(machine.clone()));
    function
}

fn generate_annotations(
    function: &Function,
    inst: Inst,
    machine: &Machine,
    random: &mut Random,
) -> Vec<OperandAnnotation> {
    let (uses, defs) = (function.uses(inst), function.defs(inst));
    let get_bank = |value| function.value_type(value).bank();
    let mut annotations = Vec::new();
    let operand_refs = (0..uses.len() as u32).map(OperandRef::Use);
    for operand_ref in operand_refs.chain((0..defs.len() as u32).map(OperandRef::Def)) {
        let operand = function.operands()[function.get_operand_index(inst, operand_ref)];
        let has_location = operand.constraint != OperandConstraint::KeepAlive;
        if has_location && uses.len() + defs.len() <= 4 && random.sample_one_in(3) {
            let name = if get_bank(operand.value) == Bank::INTEGER { "integer" } else { "float" };
            annotations
                .push(OperandAnnotation::Class(operand_ref, machine.find_class(name).unwrap()));
        }
    }
    let can_reuse = function.inst(inst).kind == InstKind::Plain
        && function.opcode_kind(inst) == OpcodeKind::Other;
    let mut inputs = Vec::from_iter((0..uses.len()).filter(|_| can_reuse));
    inputs.retain(|&input| uses[input].constraint != OperandConstraint::KeepAlive);
    for (def_index, def) in defs.iter().enumerate() {
        if !inputs.is_empty() {
            let input = inputs.swap_remove(random.next_index(inputs.len()));
            let is_tied = [def, &uses[input]]
                .iter()
                .any(|operand| operand.constraint == OperandConstraint::Tied);
            if !is_tied && get_bank(def.value) == get_bank(uses[input].value) {
                annotations
                    .push(OperandAnnotation::Reuse { def: def_index as u8, input: input as u8 });
            }
        }
    }
    annotations
}

fn add_random_rules(source: &Function, machine: &Machine, random: &mut Random) -> Function {
    rebuild_function(source, machine, |builder, inst| match source.inst(inst).kind {
        InstKind::Entry => {
            let frequencies = source.blocks().map(|_| 1 + random.next_below(MAX_BLOCK_FREQUENCY));
            builder.set_block_frequencies(frequencies.collect());
        }
        InstKind::Call => {
            let clobbered =
                machine.named_registers.iter().filter(|_| random.sample_one_in(2)).collect();
            builder.set_clobber_mask(ClobberMask {
                clobbered,
                ..machine.compute_default_clobber_mask()
            });
        }
        InstKind::Plain | InstKind::Copy | InstKind::DerivePointer => {
            let mut annotations = source.annotations(inst).to_vec();
            annotations.extend(generate_annotations(source, inst, machine, random));
            builder.set_constraint_info(source.opcode_kind(inst), annotations);
        }
        _ => {}
    })
}

#[test]
fn satisfies_random_operand_rules() {
    let first_seed = get_env_number("REGSCOPE_SEED", 0);
    for seed in first_seed..first_seed + get_env_number("REGSCOPE_PROGRAMS", 300) {
        let mut random = Random::new(!seed);
        let options = generate::Options { size: 15, asm: seed % 4 >= 2 };
        let mut module = parse_module(&generate::generate_program(seed, options));
        let expected =
            (!options.asm).then(|| run_main(Program::as_written(&module).unwrap(), GC_STRESS));
        let machine = build_machine(seed % 2 == 0);
        for function in &mut module.functions {
            *function = add_random_rules(function, &machine, &mut random);
        }
        for settings in generate_settings(&mut random) {
            if settings.target != Target::Teaching {
                continue;
            }
            let settings = Settings { limit: None, ..settings };
            let context = format!("seed {seed}, {}", format_cli_options(&settings));
            let functions = allocate_all(&module, &settings, &context);
            if let Some(expected) = &expected {
                let actual =
                    run_main(build_program(&module, &settings, &functions).unwrap(), GC_STRESS);
                assert_eq!(&actual, expected, "{context}");
            }
        }
    }
}

/// Gives every call of `module` a mask that clobbers `clobbered_names`.
fn set_clobber_masks(module: &mut Module, machine: &Machine, clobbered_names: &[&str]) {
    let clobbered = clobbered_names.iter().map(|name| machine.find_register(name).unwrap());
    let mask = ClobberMask { clobbered: clobbered.collect(), ..ClobberMask::default() };
    for function in &mut module.functions {
        let source = function.clone();
        *function = rebuild_function(&source, machine, |builder, inst| {
            if source.inst(inst).kind.is_call() {
                builder.set_clobber_mask(mask);
            }
        });
    }
}

#[test]
fn interpreter_poisons_exactly_the_mask_of_each_call() {
    let mut module = parse_module(
        "function w $f() {\n@start\n%x =w copy 1\nret %x\n}\n\
         function w $main() {\n@start\n%a =w copy 7\n%b =w call $f()\nret %a\n}",
    );
    let machine = build_machine(false);
    let settings = Settings::new(regscope::pipeline::Algorithm::Irc, 3);
    let expected = run_main(Program::as_written(&module).unwrap(), GC_STRESS);
    set_clobber_masks(&mut module, &machine, &[]);
    let mut clobbering_module = module.clone();
    set_clobber_masks(&mut clobbering_module, &machine, &["r0", "r1"]);

    let mut functions = compile_all(&module, &settings).unwrap();
    assert_eq!(functions[1].stats().stores, 0);
    assert_eq!(
        run_main(build_program(&module, &settings, &functions).unwrap(), GC_STRESS),
        expected
    );

    functions[1].function = std::borrow::Cow::Borrowed(&clobbering_module.functions[1]);
    let (_, status) = run_main(build_program(&module, &settings, &functions).unwrap(), GC_STRESS);
    assert!(format!("{status:?}").contains("the call on line 9 clobbered it"), "{status:?}");
}
