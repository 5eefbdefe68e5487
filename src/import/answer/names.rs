//! The names of values, instructions, points, blocks and registers in an answer.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::strip_sigil;
use crate::ir::{Block, Function, Inst, InstKind, InstOrigin, Point, Value};
use crate::support::Diagnostic;
use crate::support::json::Json;
use crate::syntax::{QuotedText, suggest_similar_name};
use crate::target::{Machine, Register};

/// An error message and its help text, without a span.
pub type NameError = (String, String);

/// Maps indexes to unique names. A repeated name gets the suffix `#2`, `#3` and so on.
#[derive(Default)]
pub struct NameTable {
    pub names: Vec<String>,
    /// Each name's index, and the number of times that it has been added.
    indexes: FxHashMap<String, (usize, u32)>,
}

impl NameTable {
    pub fn add(&mut self, mut name: String) {
        while let Some((_, count)) = self.indexes.get_mut(&name) {
            *count += 1;
            name = format!("{name}#{count}");
        }
        self.indexes.insert(name.clone(), (self.names.len(), 1));
        self.names.push(name);
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.indexes.get(name).map(|&(index, _)| index)
    }

    /// Looks up `name`. On failure, the help suggests a similar name or else is `default_help`.
    pub fn resolve_index(
        &self,
        name: &str,
        kind: &str,
        default_help: &str,
    ) -> Result<usize, NameError> {
        self.find(name).ok_or_else(|| {
            let help = suggest_similar_name(name, self.names.iter().map(String::as_str));
            (
                format!("there is no {kind} {}", QuotedText(name)),
                help.unwrap_or(default_help.to_owned()),
            )
        })
    }
}

pub struct NameResolver<'a> {
    pub function: &'a Function,
    pub machine: &'a Machine,
    values: NameTable,
    blocks: NameTable,
    insts: NameTable,
}

/// Resolves the string `json` with `find`, and reports a failure at the span of `json`.
pub fn resolve_name<T>(
    json: Json,
    find: impl FnOnce(&str) -> Result<T, NameError>,
) -> Result<T, Diagnostic> {
    find(&json.parse_string()?).map_err(|(message, help)| json.error(message, help))
}

impl<'a> NameResolver<'a> {
    pub fn new(function: &'a Function, machine: &'a Machine) -> Self {
        let [mut values, mut blocks, mut insts] = <[NameTable; 3]>::default();
        function.values().for_each(|value| values.add(function.value_name(value).to_owned()));
        function.blocks().for_each(|block| blocks.add(function.block_name(block).to_owned()));
        for inst in function.insts() {
            let instruction = function.inst(inst);
            let line =
                function.get_source_position(Point::at(inst)).unwrap_or(instruction.span.line);
            insts.add(match (instruction.kind, function.origin(inst)) {
                (InstKind::Entry, _) => "entry".to_owned(),
                (InstKind::FallThrough, _) => {
                    format!("end of {}", blocks.names[function.get_inst_block(inst).index()])
                }
                (_, InstOrigin::Synthetic(_)) => format!("{line}+"),
                (_, InstOrigin::Source(_)) => line.to_string(),
            });
        }
        Self { function, machine, values, blocks, insts }
    }

    pub fn value_name(&self, value: Value) -> &str {
        &self.values.names[value.index()]
    }

    pub fn block_name(&self, block: Block) -> &str {
        &self.blocks.names[block.index()]
    }

    pub fn format_point(&self, point: Point) -> String {
        let inst = &self.insts.names[point.inst().index()];
        match self.function.find_label_at(point) {
            Some(block) => format!("start of {}", self.block_name(block)),
            None if point.is_use_point() => inst.clone(),
            None => format!("after {inst}"),
        }
    }

    /// The sigil is optional. A precolored graph node resolves to its register's value.
    pub fn find_value(&self, name: &str) -> Result<Value, NameError> {
        let index = match self.find_value_index(name) {
            Some(index) => index,
            None => {
                let help = format!("name a value of {}", QuotedText(&self.function.name));
                self.values.resolve_index(name, "value", &help)?
            }
        };
        Ok(Value::new(index))
    }

    pub fn has_value(&self, name: &str) -> bool {
        self.find_value_index(name).is_some()
    }

    fn find_value_index(&self, name: &str) -> Option<usize> {
        let mut precolored =
            self.function.exercise.iter().flat_map(|exercise| &exercise.precolored);
        let index = self.values.find(name).or_else(|| self.values.find(&format!("%{name}")));
        index.or_else(|| precolored.find(|node| node.0 == name).map(|node| node.1.index()))
    }

    pub fn find_block(&self, name: &str) -> Result<Block, NameError> {
        self.blocks.resolve_index(name, "block", "write its label, with the sigil").map(Block::new)
    }

    pub fn find_inst(&self, name: &str) -> Result<Inst, NameError> {
        match (self.insts.find(name), name.strip_prefix("end of ")) {
            (Some(index), _) => Ok(Inst::new(index)),
            (None, Some(block)) => Ok(self.function.terminator(self.find_block(block)?)),
            (None, None) => Err((
                format!(
                    "{} has no instruction at {}",
                    QuotedText(&self.function.name),
                    QuotedText(name)
                ),
                "give the line of an instruction that is not a phi, `entry` or `end of LABEL`"
                    .into(),
            )),
        }
    }

    pub fn find_point(&self, name: &str) -> Result<Point, NameError> {
        match (name.strip_prefix("after "), name.strip_prefix("start of ")) {
            (Some(inst), _) => self.find_inst(inst).map(Point::after),
            (_, Some(block)) => Ok(self.function.get_block_range(self.find_block(block)?).first),
            _ => self.find_inst(name).map(Point::at),
        }
    }

    /// Case-insensitive. The assembler's sigil is optional.
    pub fn find_register(&self, name: &str) -> Option<Register> {
        let has_name = |&register: &Register| {
            strip_sigil(self.machine.register_name(register))
                .eq_ignore_ascii_case(strip_sigil(name))
        };
        self.machine
            .find_register(name)
            .or_else(|| self.machine.named_registers.iter().find(has_name))
    }

    /// A register, or `None` for the stack.
    pub fn find_location(&self, name: &str) -> Result<Option<Register>, NameError> {
        const STACK_KEYWORDS: [&str; 5] = ["spill", "spilled", "stack", "memory", "mem"];
        match self.find_register(name) {
            None if !STACK_KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(name)) => {
                Err(self.make_unknown_register_error(name))
            }
            register => Ok(register),
        }
    }

    pub fn make_unknown_register_error(&self, name: &str) -> NameError {
        let register_names = self.machine.format_registers(self.machine.registers);
        let help = format!("it has {register_names}; their number is a setting (--registers)");
        (format!("the machine has no register {} to give", QuotedText(name)), help)
    }
}
