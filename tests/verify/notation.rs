//! A notation for a function together with an allocation, so that no allocator is involved.
//!
//! ```text
//! @name                        starts a block
//! op %a:r0 %b:sc1 => %c:r0     an instruction's uses and defs; `op` gives its kind
//! call %a:r0 | ptr0 ptr1/ptr0  its GC map: a root, and a slot derived from that root
//! jump %c:r0 @yes @no          a terminator and its targets
//! phi %i @start 0 @loop %j     a phi
//! sc0 <- r0                    a move before the next instruction
//! on 1 r0 <- 5                 a move on the second edge of the last terminator
//! ```
//!
//! A value's first letter gives its type: `p` pointer, `s` single, `d` double, any other long.
//! `%a!r0` requires a register, `%a=r0` is tied, and a bare `%a` is only kept alive. The slots are
//! `ptr0`–`ptr2` and `sc0`–`sc2`, of 8 bytes, `tmp0` of 4 and `tmp1` of 16.
//!
//! For machine code, `B` is one integer byte, `W` four, `X` a 16-byte vector, `Q` a 32-byte one,
//! `M` a mask in bank 2 and `Z` has no bytes. These tokens may follow an instruction's operands:
//!
//! ```text
//! class:use0:abcd   reuse:def1:use0   part:use0:1:2 (the bytes 1..2)   fixed:use0:eax   early:def0
//! clobbers:rax,rbx  truncates:xmm1    template:{use0}
//! ```
//!
//! The lines `frequencies 1 20` and `base %pd %p` set the block frequencies and a pointer's base.

use std::collections::HashMap;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use regscope::allocation::gc_map::GcSite;
use regscope::allocation::{Allocation, Frame, GcMaps, Location, Move, MoveSource, SlotKind};
use regscope::ir::{
    Constant, Edge, Function, FunctionBuilder, Inst, InstKind, Label, NewInstruction, OpcodeKind,
    Operand, OperandAnnotation, OperandConstraint, OperandRef, PhiInput, SlotPool, Value,
    ValueType,
};
use regscope::support::Span;
use regscope::support::lists::EntityLists;
use regscope::target::{Bank, ByteRange, ClobberMask, Machine};

pub struct AllocationFixture {
    pub function: Function,
    pub machine: Machine,
    pub allocation: Allocation,
}

struct ExampleParser<'a> {
    builder: FunctionBuilder,
    machine: Machine,
    frame: Frame,
    locations: HashMap<String, Location>,
    values: HashMap<&'a str, Value>,
    labels: HashMap<&'a str, Label>,
    constants: HashMap<&'a str, Constant>,
    operands: Vec<Option<Location>>,
    moves_before: Vec<(Inst, Move)>,
    edge_moves: Vec<(Edge, Move)>,
    sites: HashMap<Inst, GcSite>,
    inst_count: usize,
    /// The edge indexes of the most recent terminator.
    edges: std::ops::Range<usize>,
}

/// Line numbers start at the first non-empty line of `text`.
pub fn parse_example(text: &str) -> AllocationFixture {
    parse_example_with_slots(text, 0)
}

/// Like [`parse_example`], with `extra_slot_count` more 8-byte slots, from `sc3` on.
pub fn parse_example_with_slots(text: &str, extra_slot_count: usize) -> AllocationFixture {
    parse_lines(Machine::teaching(3), text, extra_slot_count).finish()
}

/// Like [`parse_example`], for `machine` instead of the teaching machine.
pub fn parse_machine_example(machine: &Machine, text: &str) -> AllocationFixture {
    let mut example = parse_lines(machine.clone(), text, 0).finish();
    example.function.machine = Some(Arc::new(machine.clone()));
    example
}

/// Only the function of [`parse_machine_example`], which may be malformed.
pub fn parse_machine_function(machine: &Machine, text: &str) -> Function {
    let mut function = parse_lines(machine.clone(), text, 0).builder.finish(Span::default(), 0);
    function.machine = Some(Arc::new(machine.clone()));
    function
}

fn parse_operand_ref(text: &str) -> OperandRef {
    match text.split_at(3) {
        ("use", index) => OperandRef::Use(index.parse().unwrap()),
        (_, index) => OperandRef::Def(index.parse().unwrap()),
    }
}

fn parse_lines(machine: Machine, text: &str, extra_slot_count: usize) -> ExampleParser<'_> {
    let mut frame = Frame::default();
    for pool in [SlotPool::Pointer, SlotPool::Scalar].into_iter().flat_map(|pool| [pool; 3]) {
        frame.add_slot(SlotKind::SlotPool(pool), 8);
    }
    frame.add_slot(SlotKind::Scratch, 4);
    frame.add_slot(SlotKind::Scratch, 16);
    for _ in 0..extra_slot_count {
        frame.add_slot(SlotKind::SlotPool(SlotPool::Scalar), 8);
    }

    let slots = frame.slots.iter().map(|(slot, data)| (data.name(), Location::Slot(slot)));
    let mut parser = ExampleParser {
        locations: slots.collect(),
        builder: FunctionBuilder::new("$f"),
        machine,
        frame,
        values: HashMap::new(),
        labels: HashMap::new(),
        constants: HashMap::new(),
        operands: Vec::new(),
        moves_before: Vec::new(),
        edge_moves: Vec::new(),
        sites: HashMap::new(),
        inst_count: 0,
        edges: 0..0,
    };
    for (line, code) in (1..).zip(text.trim().lines()) {
        parser.parse_line(
            &code.split_whitespace().collect::<Vec<_>>(),
            Span { start: 0, end: 0, line },
        );
    }
    parser
}

impl<'a> ExampleParser<'a> {
    fn parse_line(&mut self, tokens: &[&'a str], span: Span) {
        match *tokens {
            [] => {}
            [name] if name.starts_with('@') => {
                let label = self.intern_label(name);
                self.builder.start_block(label, name, span);
            }
            [to, "<-", from] => {
                let mov = self.parse_move(to, from);
                self.moves_before.push((Inst::new(self.inst_count), mov));
            }
            ["on", target, to, "<-", from] => {
                let edge = Edge::new(self.edges.start + target.parse::<usize>().unwrap());
                let mov = self.parse_move(to, from);
                self.edge_moves.push((edge, mov));
            }
            ["frequencies", ref numbers @ ..] => {
                let frequencies = numbers.iter().map(|number| number.parse().unwrap());
                self.builder.set_block_frequencies(frequencies.collect());
            }
            ["base", derived, base] => {
                let [derived, base] = [derived, base].map(|name| self.intern_value(name));
                self.builder.set_base(derived, base);
            }
            ["phi", result, ref inputs @ ..] => self.parse_phi(result, inputs, span),
            [op, ref operands @ ..] => self.parse_instruction(op, operands, span),
        }
    }

    fn parse_phi(&mut self, result: &'a str, inputs: &[&'a str], span: Span) {
        let mut phi_inputs = Vec::new();
        for pair in inputs.chunks(2) {
            let input = if pair[1].starts_with('%') {
                self.operands.push(None);
                PhiInput::Value(self.intern_value(pair[1]))
            } else {
                PhiInput::Constant(self.intern_constant(pair[1]))
            };
            phi_inputs.push((self.intern_label(pair[0]), input));
        }
        self.operands.push(None);
        let result = self.intern_value(result);
        self.builder.add_phi("phi", Some(result), &phi_inputs, span);
    }

    fn parse_instruction(&mut self, op: &str, tokens: &[&'a str], span: Span) {
        let kind = match op {
            "entry" => InstKind::Entry,
            "op" => InstKind::Plain,
            "copy" => InstKind::Copy,
            "derive" => InstKind::DerivePointer,
            "call" => InstKind::Call,
            "safepoint" => InstKind::Safepoint,
            "jump" => InstKind::Terminator,
            "fall" => InstKind::FallThrough,
            "listed-phi" => InstKind::Phi,
            _ => panic!("unknown instruction {op}"),
        };
        let mut parts = tokens.split(|&token| token == "|");
        let (mut operand_lists, mut list_index, mut targets) =
            ([Vec::new(), Vec::new()], 0, Vec::new());
        let mut template = op;
        let mut rules = Vec::new();
        for &token in parts.next().unwrap() {
            match token {
                "=>" => list_index = 1,
                _ if token.starts_with('@') => targets.push(self.intern_label(token)),
                _ if let Some(text) = token.strip_prefix("template:") => template = text,
                _ if !token.starts_with('%') => rules.push(token),
                _ => operand_lists[list_index].push(self.parse_operand(token)),
            }
        }
        let new_inst = NewInstruction {
            kind,
            template,
            uses: &operand_lists[0],
            defs: &operand_lists[1],
            span,
        };
        let inst = self.builder.push(&new_inst, &targets);
        self.parse_rules(&rules, span);
        self.inst_count += 1;
        self.edges = self.edges.end..self.edges.end + targets.len();
        if let Some(map) = parts.next() {
            self.sites.insert(inst, self.parse_gc_site(map));
        }
    }

    /// Applies `tokens` to the last instruction.
    fn parse_rules(&mut self, tokens: &[&str], span: Span) {
        let mut annotations = Vec::new();
        let mut mask: Option<ClobberMask> = None;
        let parse_registers = |names: &str| {
            names
                .split_terminator(',')
                .map(|name| self.machine.find_register(name).unwrap())
                .collect()
        };
        for token in tokens {
            match *Vec::from_iter(token.split(':')) {
                ["clobbers", names] => {
                    mask.get_or_insert_default().clobbered = parse_registers(names)
                }
                ["truncates", names] => {
                    mask.get_or_insert_default().partly_clobbered = parse_registers(names)
                }
                ["class", operand, name] => {
                    let class = self.machine.find_class(name).unwrap();
                    annotations.push(OperandAnnotation::Class(parse_operand_ref(operand), class));
                }
                ["reuse", def, input] => {
                    let [def, input] = [def, input].map(|text| text[3..].parse().unwrap());
                    annotations.push(OperandAnnotation::Reuse { def, input });
                }
                ["part", operand, start, end] => {
                    let [offset, end]: [u8; 2] = [start, end].map(|text| text.parse().unwrap());
                    let range = ByteRange { offset, bytes: end - offset };
                    annotations
                        .push(OperandAnnotation::SubRegister(parse_operand_ref(operand), range));
                }
                ["fixed", operand, name] => {
                    let name = self.builder.add_register_name(name, span);
                    annotations
                        .push(OperandAnnotation::FixedRegister(parse_operand_ref(operand), name));
                }
                ["early", def] => {
                    annotations.push(OperandAnnotation::EarlyClobber(parse_operand_ref(def)))
                }
                _ => panic!("unknown rule {token}"),
            }
        }
        self.builder.set_constraint_info(OpcodeKind::Other, annotations);
        if let Some(mask) = mask {
            self.builder.set_clobber_mask(mask);
        }
    }

    fn parse_gc_site(&self, entries: &[&str]) -> GcSite {
        let get_word_index =
            |name| self.frame.slots[self.find_location(name).unwrap().slot().unwrap()].word_index();
        let mut site = GcSite::default();
        for &entry in entries {
            match entry.split_once('/') {
                Some((slot, base)) => {
                    site.derived.push((get_word_index(slot), get_word_index(base)))
                }
                None => site.roots.push(get_word_index(entry)),
            }
        }
        site
    }

    fn parse_operand(&mut self, token: &'a str) -> Operand {
        let (name, suffix) = token.split_at(token.find([':', '!', '=']).unwrap_or(token.len()));
        let constraint = match suffix.chars().next() {
            Some(':') => OperandConstraint::Anywhere,
            Some('!') => OperandConstraint::Register,
            Some(_) => OperandConstraint::Tied,
            None => OperandConstraint::KeepAlive,
        };
        self.operands.push(suffix.get(1..).map(|name| self.find_location(name).unwrap()));
        Operand::new(self.intern_value(name), constraint)
    }

    fn parse_move(&mut self, to: &str, from: &'a str) -> Move {
        let from = match self.find_location(from) {
            Some(location) => MoveSource::Location(location),
            None => MoveSource::Constant(self.intern_constant(from)),
        };
        Move { from, to: self.find_location(to).unwrap(), value: None }
    }

    fn find_location(&self, name: &str) -> Option<Location> {
        let register = self.machine.find_register(name).map(Location::Register);
        register.or(self.locations.get(name).copied())
    }

    fn intern_value(&mut self, name: &'a str) -> Value {
        let value_type = match &name[1..2] {
            "p" => ValueType::Pointer,
            "s" => ValueType::Single,
            "d" => ValueType::Double,
            "B" => ValueType::Bits { bank: Bank::INTEGER, bytes: 1 },
            "W" => ValueType::Bits { bank: Bank::INTEGER, bytes: 4 },
            "X" => ValueType::Wide,
            "Q" => ValueType::Bits { bank: Bank::FLOAT, bytes: 32 },
            "M" => ValueType::Bits { bank: Bank::new(2), bytes: 8 },
            "Z" => ValueType::Bits { bank: Bank::INTEGER, bytes: 0 },
            _ => ValueType::Long,
        };
        *self.values.entry(name).or_insert_with(|| self.builder.add_value(name, value_type))
    }

    fn intern_constant(&mut self, text: &'a str) -> Constant {
        *self.constants.entry(text).or_insert_with(|| self.builder.add_constant(text))
    }

    fn intern_label(&mut self, name: &'a str) -> Label {
        let next = Label::new(self.labels.len());
        *self.labels.entry(name).or_insert(next)
    }

    fn finish(mut self) -> AllocationFixture {
        let function = self.builder.finish(Span::default(), 0);
        let mut allocation = Allocation {
            operands: self.operands,
            moves_before: EntityLists::from_pairs(
                self.inst_count,
                self.moves_before.iter().copied(),
            ),
            edge_moves: EntityLists::from_pairs(self.edges.end, self.edge_moves.iter().copied()),
            frame: self.frame,
            gc_maps: GcMaps::new(Vec::new(), 0),
            segments: EntityLists::from_pairs(0, std::iter::empty()),
        };
        let (safepoints, code_size) = allocation.code(&function).compute_return_addresses();
        let sites = safepoints.into_iter().filter_map(|(inst, return_address)| {
            Some(GcSite { return_address, ..self.sites.remove(&inst)? })
        });
        allocation.gc_maps = GcMaps::new(sites.collect(), code_size);
        AllocationFixture { function, machine: self.machine, allocation }
    }
}
