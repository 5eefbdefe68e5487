//! Tracks `%rsp` and `%rbp` through a function, so that spill slots stay addressable while the
//! program uses the stack itself. [`crate::ir::x86`] defines the depth.

use smallvec::SmallVec;

use super::instruction::InstProperties;
use super::mnemonics::{Effect, Mnemonic};
use super::operand::Operand;
use crate::ir::Function;
use crate::ir::x86::{FrameBase, FunctionInfo, InstInfo, REGISTER_BYTES};
use crate::syntax::errors::{Errors, ParseResult};
use crate::syntax::function_builder::SourceCfg;
use StackRegister::{Rbp, Rsp};

const WORD_BYTES: i64 = REGISTER_BYTES as i64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackRegister {
    Rsp,
    Rbp,
}

#[derive(Clone, Copy)]
pub struct StackAddress {
    pub base: StackRegister,
    pub displacement: i64,
}

impl StackRegister {
    fn offset_by(self, displacement: i64) -> StackAddress {
        StackAddress { base: self, displacement }
    }
}

/// What one instruction does with `%rsp` and `%rbp`.
#[derive(Default)]
pub struct StackEffect {
    /// In order. `None` assigns a value that is not tracked.
    assignments: SmallVec<(StackRegister, Option<StackAddress>), 2>,
    /// The memory operand, relative to the registers before the instruction.
    address: Option<StackAddress>,
    /// Whether `address` is only computed, and so may be the end of the program's own stack area.
    is_address_only: bool,
    /// A register whose value goes to a variable or to memory, where it cannot be tracked.
    escaping_register: Option<StackRegister>,
    pub pops_return_address: bool,
}

impl StackEffect {
    /// `bytes` is the size of the last operand, and `writes_last_operand` whether that is a destination.
    pub fn new(
        mnemonic: Mnemonic,
        operands: &[Operand],
        bytes: u8,
        writes_last_operand: bool,
    ) -> Self {
        let mut effect = Self {
            address: operands.iter().find_map(|operand| operand.stack_address),
            is_address_only: mnemonic.effect == Effect::LoadAddress,
            ..Self::default()
        };
        let size = i64::from(bytes);
        match mnemonic.effect {
            Effect::Push => {
                effect.assignments.push((Rsp, Some(Rsp.offset_by(-size))));
                effect.escaping_register =
                    operands[0].stack_register().filter(|&register| register == Rsp);
            }
            Effect::Pop => {
                effect.assignments.push((Rsp, Some(Rsp.offset_by(size))));
                // The destination's address is computed after the increment.
                if let Some(StackAddress { base: Rsp, displacement }) = &mut effect.address {
                    *displacement += size;
                }
            }
            Effect::Leave => {
                effect.assignments.extend([(Rsp, Some(Rbp.offset_by(WORD_BYTES))), (Rbp, None)]);
            }
            _ => {}
        }
        let Some((destination, sources)) = operands.split_last().filter(|_| writes_last_operand)
        else {
            return effect;
        };
        let Some(register) = destination.stack_register() else {
            effect.escaping_register = sources.iter().find_map(Operand::stack_register);
            return effect;
        };
        let value = match (mnemonic.base_mnemonic, sources) {
            _ if bytes != REGISTER_BYTES => None,
            ("mov", [source]) => source.stack_register().map(|base| base.offset_by(0)),
            ("lea", [source]) if !source.has_index() => effect.address.take(),
            ("add", [source]) => source.to_integer().map(|amount| register.offset_by(amount)),
            ("sub", [source]) => source.to_integer().map(|amount| register.offset_by(-amount)),
            _ => None,
        };
        effect.assignments.push((register, value));
        effect
    }
}

/// The value of `%rsp` or `%rbp`.
#[derive(Clone, Copy, PartialEq)]
enum PointerState {
    Depth(i64),
    /// The `%rbp` of the generated prologue.
    Prologue,
    Unknown,
}

/// Indexed by `StackRegister`.
#[derive(Clone, Copy, PartialEq)]
struct StackState([PointerState; 2]);

impl StackState {
    const ENTRY: Self = Self([PointerState::Depth(0), PointerState::Prologue]);

    fn join(self, other: Self) -> Self {
        let join_pointers = |index: usize| {
            if self.0[index] == other.0[index] { self.0[index] } else { PointerState::Unknown }
        };
        Self(std::array::from_fn(join_pointers))
    }

    fn get_pointer(self, register: StackRegister) -> PointerState {
        self.0[register as usize]
    }

    fn compute_depth(self, address: StackAddress) -> Option<i64> {
        match self.get_pointer(address.base) {
            PointerState::Depth(depth) => Some(depth - address.displacement),
            PointerState::Prologue | PointerState::Unknown => None,
        }
    }

    fn apply(mut self, effect: &StackEffect) -> Self {
        for &(register, value) in &effect.assignments {
            let depth = value.and_then(|address| self.compute_depth(address));
            self.0[register as usize] = depth.map_or(PointerState::Unknown, PointerState::Depth);
        }
        self
    }

    fn find_frame_base(self) -> Option<FrameBase> {
        match self.0 {
            [PointerState::Depth(depth), _] => Some(FrameBase::StackPointer { depth }),
            [_, PointerState::Depth(depth)] => Some(FrameBase::FramePointer { depth }),
            [_, PointerState::Prologue] => Some(FrameBase::Prologue),
            [_, PointerState::Unknown] => None,
        }
    }

    /// Returns the message and help if `effect` cannot be compiled in this state.
    fn find_error(self, effect: &StackEffect) -> Option<(&'static str, &'static str)> {
        const FRAME_HELP: &str = "start the function with `pushq %rbp` and `movq %rsp, %rbp`";
        let bases = effect.assignments.iter().filter_map(|&(_, value)| Some(value?.base));
        let mut read_registers = bases.chain(effect.escaping_register);
        let (rsp_before, rsp_after) = (self.get_pointer(Rsp), self.apply(effect).get_pointer(Rsp));
        if self.find_frame_base().is_none() {
            let message = "neither `%rsp` nor `%rbp` has a fixed offset in the frame here";
            Some((message, "keep `%rbp` unchanged while the stack depth varies"))
        } else if read_registers.any(|base| self.get_pointer(base) == PointerState::Prologue) {
            Some(("this reads `%rbp` before the function has set it", FRAME_HELP))
        } else if effect
            .escaping_register
            .is_some_and(|base| self.get_pointer(base) == PointerState::Depth(0))
        {
            Some(("copying a pointer to the return address is not supported", FRAME_HELP))
        } else if matches!(rsp_after, PointerState::Depth(..0)) {
            Some(("this pops more than the function has pushed", "balance `push` and `pop`"))
        } else if effect.pops_return_address && matches!(rsp_before, PointerState::Depth(1..)) {
            Some((
                "this returns before the function has restored `%rsp`",
                "balance `push` and `pop`",
            ))
        } else {
            None
        }
    }
}

/// The state at the start of each block.
pub struct StackAnalysis(Vec<Option<StackState>>);

impl StackAnalysis {
    /// Reports the first reachable instruction that cannot be compiled. `properties` is indexed like `cfg`.
    pub fn new(
        cfg: &SourceCfg,
        properties: &[Vec<InstProperties>],
        errors: &mut Errors,
    ) -> ParseResult<Self> {
        let states = cfg.solve_forward(StackState::ENTRY, StackState::join, |block, state| {
            properties[block]
                .iter()
                .fold(state, |state, properties| state.apply(&properties.stack_effect))
        });
        for (block, state) in states.iter().enumerate() {
            let Some(mut state) = *state else { continue };
            for (inst, properties) in cfg.insts(block).iter().zip(&properties[block]) {
                if let Some((message, help)) = state.find_error(&properties.stack_effect) {
                    return Err(errors.report(inst.span, message, help));
                }
                state = state.apply(&properties.stack_effect);
            }
        }
        Ok(Self(states))
    }

    /// `function` is the lowered form of the analyzed CFG.
    pub fn build_info(
        self,
        function: &Function,
        properties: Vec<Vec<InstProperties>>,
        is_global: bool,
    ) -> FunctionInfo {
        let mut info = FunctionInfo {
            is_global,
            writes_frame_pointer: false,
            local_bytes: 0,
            insts: Default::default(),
        };
        for ((block, state), properties) in function.blocks().zip(self.0).zip(properties) {
            let (mut state, mut properties) =
                (state.unwrap_or(StackState::ENTRY), properties.into_iter());
            for inst in function.block_insts(block) {
                let properties =
                    if function.inst(inst).kind.is_pseudo() { None } else { properties.next() };
                let InstProperties { operand_sizes, stack_effect: effect, .. } =
                    properties.unwrap_or_default();
                if let Some(StackAddress { base, displacement: displacement @ ..0 }) =
                    effect.address
                    && state.get_pointer(base) == PointerState::Prologue
                {
                    info.local_bytes = info.local_bytes.max(displacement.unsigned_abs() as u32);
                }
                let depth = effect.address.and_then(|address| state.compute_depth(address));
                info.insts.push(InstInfo {
                    // Only unreachable code has no base.
                    frame_base: state.find_frame_base().unwrap_or(FrameBase::Prologue),
                    accesses_caller_frame: depth
                        .is_some_and(|depth| depth < 0 || depth == 0 && !effect.is_address_only),
                    operand_sizes,
                });
                state = state.apply(&effect);
                info.writes_frame_pointer |= state.get_pointer(Rbp) != PointerState::Prologue;
            }
        }
        info
    }
}
