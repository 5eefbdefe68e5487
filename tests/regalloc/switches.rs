//! For each switch, a small program and its cost under `factor` without and with the switch.

use regscope::pipeline::{Algorithm, Settings};
use regscope::regalloc::{Switch, SwitchOverrides};
use regscope::target::Target;

use crate::common::allocate_shorthand;

struct SwitchCase {
    registers: u8,
    statements: &'static str,
    /// Without the switch and with it, each with its weighted memory operations.
    costs: [(&'static str, u64); 2],
}

fn get_case(switch: Switch) -> SwitchCase {
    let (registers, statements, costs) = match switch {
        Switch::ReuseDyingInputs => {
            (2, "k a =; b = a; = b; = k", [(ONE_SPILL, 2), (NO_OVERHEAD, 0)])
        }
        Switch::Hints => (
            2,
            "t =; a =; = t; jmp @next; @next; %p =l phi @start %a; = p",
            [(ONE_MOVE, 0), (NO_OVERHEAD, 0)],
        ),
        Switch::PartlyFree => {
            (2, "a c =; = a; b =; = b c; a =; = a b", [(ONE_SPILL, 2), (ONE_MOVE, 0)])
        }
        Switch::KeepAfterEvicting => (
            2,
            "c a =; b =; = c; = a; = b",
            [("2 stores, 2 reloads, 0 moves, 16-byte frame", 4), (ONE_SPILL, 2)],
        ),
        Switch::SecondChance => (
            2,
            "a c =; jnz 1, @one, @two; @one; b =; = c b; ret; @two; b =; = b; = a",
            [(ONE_SPILL, 2), (ONE_MOVE, 0)],
        ),
        Switch::SplitPlacement => (
            1,
            "a =; call $g(); @loop; = a; jnz 1, @loop, @end; @end",
            [("2 stores, 1 reload, 0 moves, 8-byte frame", 21), (ONE_SPILL, 2)],
        ),
        Switch::LazyReload => (
            1,
            "a =; call $g(); call $g(l %a); call $g(l %a)",
            [("1 store, 2 reloads, 0 moves, 8-byte frame", 3), (ONE_STORE, 3)],
        ),
        Switch::RegisterArguments => (1, "a =; call $g(l %a)", [(ONE_STORE, 2), (NO_OVERHEAD, 0)]),
        Switch::PointerSync => (1, "a =; safepoint; = a", [(ONE_SPILL, 2), (NO_OVERHEAD, 0)]),
        Switch::StoreOnce => (
            1,
            "a =; call $g(); = a; call $g(); = a",
            [
                ("2 stores, 2 reloads, 0 moves, 8-byte frame", 4),
                ("1 store, 2 reloads, 0 moves, 8-byte frame", 3),
            ],
        ),
        Switch::ShareSlots => (
            1,
            "a =; call $g(); = a; b =; call $g(); = b",
            [
                ("2 stores, 2 reloads, 0 moves, 16-byte frame", 4),
                ("2 stores, 2 reloads, 0 moves, 8-byte frame", 4),
            ],
        ),
        Switch::CalleeSaved => (
            3,
            "a =; call $g(); = a",
            [
                ("1 store, 1 reload, 0 moves, 16-byte frame", 2),
                ("0 stores, 0 reloads, 0 moves, 1 save, 1 restore, 16-byte frame", 0),
            ],
        ),
        Switch::Webs => (
            2,
            "t =; a =; = t; jmp @loop; @last; b =; jmp @join; @join; %q =l phi @last %b; jmp @loop; \
            @loop; %p =l phi @start %a, @join %q; = p; jnz 1, @last, @end; @end",
            [(ONE_MOVE, 0), (NO_OVERHEAD, 0)],
        ),
        Switch::UseWeights => (
            2,
            "hot cold =; t =; = t; = cold; @loop; = hot; jnz 1, @loop, @end; @end",
            [("2 stores, 1 reload, 0 moves, 8-byte frame", 21), (ONE_SPILL, 2)],
        ),
        Switch::PhiSlots => (
            1,
            "z =; a =; call $g(); = z; jmp @next; @next; %p =l phi @start %a; call $g(); = p",
            [
                ("3 stores, 3 reloads, 0 moves, 16-byte frame", 6),
                ("2 stores, 2 reloads, 0 moves, 16-byte frame", 4),
            ],
        ),
        Switch::ScratchRegister => (
            3,
            "@loop; %a =l phi @start 0, @loop %b; %b =l phi @start 1, @loop %a; \
            jnz 1, @loop, @end; @end",
            [
                ("1 store, 1 reload, 1 move, 8-byte frame", 20),
                ("0 stores, 0 reloads, 3 moves, 0-byte frame", 0),
            ],
        ),
    };
    SwitchCase { registers, statements, costs }
}

const NO_OVERHEAD: &str = "0 stores, 0 reloads, 0 moves, 0-byte frame";
const ONE_MOVE: &str = "0 stores, 0 reloads, 1 move, 0-byte frame";
const ONE_STORE: &str = "1 store, 0 reloads, 0 moves, 8-byte frame";
const ONE_SPILL: &str = "1 store, 1 reload, 0 moves, 8-byte frame";

#[test]
fn each_switch_lowers_cost() {
    for switch in Switch::ALL {
        let SwitchCase { registers, statements, costs } = get_case(switch);
        // Factor's calls read only slots, so `LazyReload` needs `RegisterArguments`.
        let prerequisites = SwitchOverrides::NONE
            .with(Switch::RegisterArguments, switch == Switch::LazyReload)
            .with(Switch::Hints, switch == Switch::Webs)
            .with(Switch::ShareSlots, switch == Switch::PhiSlots);
        for (enabled, (cost, weighted_cost)) in [false, true].into_iter().zip(costs) {
            let switch_overrides = prerequisites.with(switch, enabled);
            let settings =
                Settings { switch_overrides, ..Settings::new(Algorithm::Factor, registers) };
            let target =
                if switch == Switch::CalleeSaved { Target::X86_64 } else { Target::Teaching };
            let stats = allocate_shorthand(statements, &settings.with_target(target)).stats();
            let actual = (stats.to_string(), stats.weighted_memory_ops);
            assert_eq!(actual, (cost.to_owned(), weighted_cost), "{switch:?}, on: {enabled}");
        }
    }
}

#[test]
fn weights_are_default_except_on_teaching_machine() {
    let uses_weights = |text: &str, settings: Settings| {
        let function = crate::common::parse_first_function(text);
        settings.select_options(&function).switches.has(Switch::UseWeights)
    };
    let (text, settings) = ("print a\n", Settings::default());
    assert!(!uses_weights(text, settings));
    assert!(uses_weights(text, settings.with_target(Target::X86_64)));
    assert!(uses_weights(include_str!("../../www/examples/x86-variables.s"), settings));
    for (target, is_enabled) in [(Target::Teaching, true), (Target::X86_64, false)] {
        let switch_overrides = SwitchOverrides::NONE.with(Switch::UseWeights, is_enabled);
        let settings = Settings { switch_overrides, ..settings.with_target(target) };
        assert_eq!(uses_weights(text, settings), is_enabled);
    }
}
