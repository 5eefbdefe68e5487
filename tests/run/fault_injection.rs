//! An invalid allocation causes a descriptive runtime error, never a panic.

use regscope::allocation::gc_map::GcSite;
use regscope::allocation::{Allocation, GcMaps, Location, MoveKind, Slot};
use regscope::generate;
use regscope::ir::{Bank, Inst};
use regscope::pipeline::Algorithm;
use regscope::run::{Run, Status};
use regscope::support::lists::EntityLists;
use regscope::target::{Register, RegisterSet};

use crate::common::{GC_STRESS, load_regression_programs};
use crate::run::harness::{
    CompiledModule, NO_ARGUMENTS, assert_runtime_error, run_to_completion, wrap_in_main,
};

/// Under `stack`, each value has a slot, and the last site is that of line 8.
const DERIVED_POINTER_BODY: &str = "%n =l copy 7; %a =p new 16; %b =p new 16; %f =p add %a, 8; storel %n, %f; \
    safepoint; %r =l loadl %f; storel %n, %b; storel %n, %a; ret %r; @end";

fn compile_fixture() -> CompiledModule {
    CompiledModule::new(&wrap_in_main(DERIVED_POINTER_BODY), Algorithm::Stack, 3)
}

fn find_spill_slot(module: &CompiledModule, name: &str) -> Slot {
    let compiled = &module.functions[0];
    let value =
        compiled.function.values().find(|&value| compiled.function.value_name(value) == name);
    compiled.allocation.frame.spill_slot(value.unwrap()).unwrap()
}

/// `edit` gets the map of line 8, and the words of `%n`, `%a`, `%b` and `%f`.
fn run_with_edited_map(edit: impl FnOnce(&mut GcSite, [u32; 4])) -> Status {
    let mut module = compile_fixture();
    let slots = &module.functions[0].allocation.frame.slots;
    let words =
        ["%n", "%a", "%b", "%f"].map(|name| slots[find_spill_slot(&module, name)].word_index());
    let maps = &mut module.functions[0].allocation.gc_maps;
    let mut sites = maps.sites.clone();
    edit(sites.last_mut().unwrap(), words);
    maps.bytes = GcMaps::new(sites, maps.code_size).bytes;
    run_to_completion(module.start()).1
}

#[test]
fn collector_reads_only_encoded_maps() {
    let mut module = compile_fixture();
    module.functions[0].allocation.gc_maps.sites.clear();
    assert_eq!(run_to_completion(module.start()).1.exit_code(), Some(7));
}

#[test]
fn missing_root_frees_live_object() {
    let error = assert_runtime_error(
        run_with_edited_map(|site, [_, _, b, _]| site.roots.retain(|&root| root != b)),
        "line 10 reads %b from r…, but the pointer is stale: \
        collection 2, on line 8, freed object #2 at 0x40001018, as no root led to it",
    );
    let module = compile_fixture();
    assert_eq!(module.functions[0].function.value_name(error.value.unwrap()), "%b");
    assert!(matches!(error.location, Some(Location::Register(_))));
}

#[test]
fn derived_pointer_with_wrong_base_becomes_stale() {
    let message = "line 9 reads %f from r…, but the pointer is stale: \
        collection 2, on line 8, moved object #1 from 0x40001000 to 0x4000…";
    assert_runtime_error(run_with_edited_map(|site, _| site.derived.clear()), message);
    assert_runtime_error(
        run_with_edited_map(|site, [n, _, _, f]| site.derived = vec![(f, n)]),
        message,
    );
}

#[test]
fn traps_on_invalid_gc_map() {
    let format_expected =
        |reason: &str| format!("line 8 has a GC map that stops collection 2: it names {reason}");
    let non_pointer = "sc… as a root, but that holds 7, which is in no object";
    assert_runtime_error(
        run_with_edited_map(|site, [n, ..]| site.roots.push(n)),
        &format_expected(non_pointer),
    );
    let root_and_derived = "ptr… as derived, but also as a root";
    assert_runtime_error(
        run_with_edited_map(|site, [.., f]| site.roots.push(f)),
        &format_expected(root_and_derived),
    );
    let out_of_frame = "word 99 of the frame, where no slot starts";
    assert_runtime_error(
        run_with_edited_map(|site, _| site.roots.push(99)),
        &format_expected(out_of_frame),
    );

    let mut module = compile_fixture();
    *module.functions[0].allocation.gc_maps.bytes.last_mut().unwrap() = 0xff;
    assert_runtime_error(
        run_to_completion(module.start()).1,
        "line 5 …: the GC maps are shorter than the counts at their end say",
    );
}

fn drop_moves(allocation: &mut Allocation, kind: MoveKind) {
    let moves = &allocation.moves_before;
    let retained_moves = moves.pairs().filter(|(_, inserted_move)| inserted_move.kind() != kind);
    allocation.moves_before = EntityLists::from_pairs(moves.key_count(), retained_moves);
}

const LIVE_ACROSS_CALL: &str = "%a =l loadl $five; call $other(); %b =w add %a, 1; ret %b; @end";
const CALLEE: &str = "function $other() {\n@start\n%x =l copy 99\nret\n}\ndata $five = { l 5 }";

#[test]
fn call_poisons_only_clobbered_registers() {
    let mut module =
        CompiledModule::new(&(wrap_in_main(LIVE_ACROSS_CALL) + CALLEE), Algorithm::LinearScan, 3);
    drop_moves(&mut module.functions[0].allocation, MoveKind::Reload);
    let message = "line 5 reads %a from r0, but the call on line 4 clobbered it";
    assert_runtime_error(run_to_completion(module.start()).1, message);

    // A callee-saved register keeps the callee's last write: the callee must restore it.
    module.functions[0].machine.call_clobbers = RegisterSet::EMPTY;
    assert_eq!(run_to_completion(module.start()).1.exit_code(), Some(100));
}

#[test]
fn unwritten_slot_is_poison() {
    let mut module =
        CompiledModule::new(&(wrap_in_main(LIVE_ACROSS_CALL) + CALLEE), Algorithm::LinearScan, 3);
    drop_moves(&mut module.functions[0].allocation, MoveKind::Store);
    let message = "line 5 reads %a from r0, but nothing has been written there";
    assert_runtime_error(run_to_completion(module.start()).1, message);
}

#[test]
fn traps_on_invalid_operand_location() {
    let build_register_location =
        |bank, number| Some(Location::Register(Register::new(bank, number)));
    let build_slot_location = |index| Some(Location::Slot(Slot::from_u32(index)));
    let cases = [
        (None, "line 3 has no location for %n"),
        (build_register_location(Bank::FLOAT, 0), "line 3 has no integer register for %n"),
        (build_slot_location(0), "line 3 has no integer register for %n"),
        (
            build_register_location(Bank::INTEGER, 31),
            "line 3 uses a register that the machine does not have",
        ),
        (build_slot_location(99), "line 3 uses a slot that the frame does not have"),
    ];
    for (location, message) in cases {
        let mut module = compile_fixture();
        let def = module.functions[0].function.inst(Inst::from_u32(1)).def_indexes().start;
        module.functions[0].allocation.operands[def] = location;
        assert_runtime_error(run_to_completion(module.start()).1, message);
    }
}

#[test]
fn rejects_mismatched_allocation() {
    let get_error_message = |inject_fault: fn(&mut CompiledModule)| {
        let mut module = compile_fixture();
        inject_fault(&mut module);
        module.load_program().err().unwrap().message
    };
    assert_eq!(
        get_error_message(|module| module.functions[0].allocation.operands.clear()),
        "the allocation of $main was made for another function"
    );
    assert_eq!(
        get_error_message(
            |module| module.functions[0].allocation.frame.slots[Slot::from_u32(1)].offset = 4
        ),
        "the allocation of $main starts ptr1 before the end of ptr0"
    );
    assert_eq!(
        get_error_message(|module| module.functions[0].function.to_mut().name = "$other".into()),
        "$main has no allocation"
    );
}

/// Every flipped bit of the maps, every operand in another register, and every dropped move.
fn generate_mutants(allocation: &Allocation) -> Vec<Allocation> {
    let mut mutants = Vec::new();
    let mut add_mutant = |inject_fault: &dyn Fn(&mut Allocation)| {
        mutants.push(allocation.clone());
        inject_fault(mutants.last_mut().unwrap());
    };
    for bit in 0..8 * allocation.gc_maps.bytes.len() {
        add_mutant(&|mutant| mutant.gc_maps.bytes[bit / 8] ^= 1 << (bit % 8));
    }
    for (index, location) in allocation.operands.iter().enumerate() {
        if let Some(register) = location.and_then(Location::register) {
            let other = Register::new(register.bank(), (register.number() + 1) % 3);
            add_mutant(&|mutant| mutant.operands[index] = Some(Location::Register(other)));
        }
    }
    let moves = &allocation.moves_before;
    for dropped_index in 0..moves.items().len() {
        let retained_moves =
            moves.pairs().enumerate().filter(move |&(index, _)| index != dropped_index);
        add_mutant(&|mutant| {
            mutant.moves_before = EntityLists::from_pairs(
                moves.key_count(),
                retained_moves.clone().map(|(_, pair)| pair),
            )
        });
    }
    mutants
}

#[test]
fn checker_rejects_every_behavior_changing_mutant() {
    let run_module = |module: &CompiledModule| {
        let mut run = Run::main(module.load_program().ok()?, NO_ARGUMENTS, GC_STRESS).ok()?;
        Some((run.run(200_000).exit_code()?, run.take_output()))
    };
    let random_programs = (0..4)
        .map(|seed| generate::generate_program(seed, generate::Options { size: 6, asm: false }));
    let (mut mutant_count, mut changed_count) = (0, 0);
    for text in
        load_regression_programs().into_iter().map(|sample| sample.text).chain(random_programs)
    {
        let mut module = CompiledModule::new(&text, Algorithm::LinearScan, 3);
        let expected = run_module(&module);
        assert!(expected.is_some(), "{text}");
        for index in 0..module.functions.len() {
            let original = module.functions[index].allocation.clone();
            for mutant in generate_mutants(&original) {
                module.functions[index].allocation = mutant;
                mutant_count += 1;
                if run_module(&module) != expected {
                    changed_count += 1;
                    let compiled = &module.functions[index];
                    assert!(compiled.check().is_err(), "{}", compiled.printer().listing());
                }
            }
            module.functions[index].allocation = original;
        }
    }
    println!("{changed_count} of {mutant_count} mutants changed a run");
    assert!(changed_count > mutant_count / 4);
}
