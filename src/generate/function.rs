//! Generates one function: its blocks, phis and terminators, and the variables in scope in each.

use std::fmt::Write;

use super::cfg::{Cfg, Terminator};
use super::kind::{
    ARGUMENT_KINDS, DERIVED_POINTER_KINDS, DOUBLE, LONG, Variable, VariableKind, WORD,
};
use super::statements::{ASM_STATEMENT, DEFINE_STATEMENT, STATEMENTS, StatementEmitter};
use super::{Options, Random};

/// Appends one instruction to the current block.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {
        $writer.emit_instruction(format_args!($($format)*))
    };
}
pub(super) use emit;

pub struct Signature {
    pub name: String,
    pub parameters: Vec<VariableKind>,
    /// What every caller passes after `...`. Empty if the function is not variadic.
    pub variadic: Vec<VariableKind>,
    pub result: Option<VariableKind>,
}

impl Signature {
    pub fn main() -> Self {
        Self { name: "$main".into(), parameters: vec![], variadic: vec![], result: Some(WORD) }
    }

    pub fn generate(number: u32, random: &mut Random) -> Self {
        let parameter_count_bound = random.choose(&[3, 5, 13]);
        let parameters = (0..random.next_below(parameter_count_bound))
            .map(|_| random.choose(&ARGUMENT_KINDS))
            .collect();
        let variadic_count = if random.sample_one_in(4) { 1 + random.next_below(4) } else { 0 };
        let variadic = (0..variadic_count).map(|_| random.choose(&[WORD, LONG, DOUBLE])).collect();
        let result = (!random.sample_one_in(5)).then(|| random.choose(&ARGUMENT_KINDS));
        Self { name: format!("$f{number}"), parameters, variadic, result }
    }
}

/// A block of the graph. Its statements may branch and join, and so add labels of their own.
#[derive(Default)]
pub struct GeneratedBlock {
    phis: Vec<Variable>,
    body: String,
    terminator: String,
    last_label: String,
    /// The variables that may be read at the end of `body`.
    pub scope: Vec<Variable>,
}

/// Every function has `%sum`, its checksum, and `%fuel`, which bounds its loop iterations.
pub struct FunctionGenerator<'a> {
    pub random: &'a mut Random,
    pub callees: &'a [Signature],
    pub block: GeneratedBlock,
    /// The variable kinds, statements and register pressure are chosen at random per function, so
    /// that some functions have no calls or pointers and others consist mostly of them.
    pub kinds: Vec<VariableKind>,
    statements: Vec<StatementEmitter>,
    max_pressure: usize,
    name_count: u32,
}

pub fn generate_function(
    signature: &Signature,
    callees: &[Signature],
    options: Options,
    random: &mut Random,
) -> String {
    let graph = Cfg::generate(1 + random.next_index(2 + options.size as usize / 3), random);
    let mut generator = FunctionGenerator::new(callees, options, random);
    let header = generator.emit_header(signature, &graph);
    let mut blocks: Vec<GeneratedBlock> = Vec::new();
    let mut statement_counts = vec![0; graph.terminators.len()];
    (0..options.size)
        .for_each(|_| statement_counts[generator.random.next_index(graph.terminators.len())] += 1);
    for (block_index, &terminator) in graph.terminators.iter().enumerate() {
        generator.block.last_label = format!("@b{block_index}");
        if block_index > 0 {
            generator.block.scope = blocks[graph.idom[block_index]].scope.clone();
        }
        if !graph.predecessors[block_index].is_empty() {
            generator.declare_phis();
        }
        (0..statement_counts[block_index]).for_each(|_| generator.emit_statement());
        generator.block.terminator = generator.generate_terminator(terminator, signature);
        blocks.push(std::mem::take(&mut generator.block));
    }
    let phis: Vec<_> =
        (0..blocks.len()).map(|to| generator.generate_phis(to, &graph, &mut blocks)).collect();
    header + &generator.emit_blocks(&graph, &blocks, &phis) + "}\n\n"
}

impl<'a> FunctionGenerator<'a> {
    fn new(callees: &'a [Signature], options: Options, random: &'a mut Random) -> Self {
        let mut kinds = vec![LONG];
        let (uses_floats, uses_pointers) = (!random.sample_one_in(3), !random.sample_one_in(3));
        kinds.extend(ARGUMENT_KINDS.into_iter().chain(DERIVED_POINTER_KINDS).filter(|kind| {
            match kind {
                VariableKind::Pointer { .. } => uses_pointers && !random.sample_one_in(4),
                &LONG | &WORD => true,
                VariableKind::NonPointer(_) => uses_floats,
            }
        }));
        let mut statements = vec![DEFINE_STATEMENT; 4];
        let asm = options.asm.then_some(ASM_STATEMENT);
        for statement in STATEMENTS.into_iter().chain(asm) {
            statements.extend(std::iter::repeat_n(statement, random.choose(&[0, 1, 1, 3])));
        }
        let max_pressure = random.choose(&[3, 6, 10, 24]);
        Self {
            random,
            callees,
            block: GeneratedBlock::default(),
            kinds,
            statements,
            max_pressure,
            name_count: 0,
        }
    }

    /// Returns the function header, and emits the prologue into the first block.
    fn emit_header(&mut self, signature: &Signature, graph: &Cfg) -> String {
        let loop_count = graph
            .terminators
            .iter()
            .filter(|terminator| matches!(terminator, Terminator::Loop(..)))
            .count();
        emit!(self, "%sum =l copy 1");
        if loop_count > 0 {
            emit!(self, "%fuel =w copy {}", 2 * loop_count + 2);
        }
        let mut parameters = Vec::new();
        for &kind in &signature.parameters {
            let parameter = self.new_variable(kind);
            self.block.scope.push(parameter);
            parameters.push(format!("{} {parameter}", kind.letter()));
        }
        if !signature.variadic.is_empty() {
            parameters.push("...".into());
            emit!(self, "%list =l alloc8 32");
            emit!(self, "vastart %list");
        }
        for &kind in &signature.variadic {
            let argument = self.new_variable(kind);
            emit!(self, "{argument} ={} vaarg %list", kind.letter());
            self.block.scope.push(argument);
        }
        let result = signature.result.map_or(String::new(), |kind| format!("{} ", kind.letter()));
        format!("export function {result}{}({}) {{\n", signature.name, parameters.join(", "))
    }

    pub fn emit_instruction(&mut self, text: std::fmt::Arguments) {
        let _ = writeln!(self.block.body, "    {text}");
    }

    /// A variable that has no def yet, and so is not in scope.
    pub fn new_variable(&mut self, kind: VariableKind) -> Variable {
        self.name_count += 1;
        Variable {
            number: self.name_count,
            kind,
            is_reassignable: self.random.sample_one_in(2),
            guard_flag: None,
        }
    }

    /// Emits `body` guarded by `condition != 0`. Its definitions go out of scope afterwards.
    pub fn emit_conditional(&mut self, condition: &str, body: impl FnOnce(&mut Self)) {
        self.name_count += 1;
        let (then_label, end_label) =
            (format!("@then{}", self.name_count), format!("@end{}", self.name_count));
        let scope = self.block.scope.clone();
        emit!(self, "jnz {condition}, {then_label}, {end_label}\n{then_label}");
        body(self);
        let _ = writeln!(self.block.body, "{end_label}");
        (self.block.scope, self.block.last_label) = (scope, end_label);
    }

    fn emit_statement(&mut self) {
        self.random.choose(&self.statements)(self);
        while self.block.scope.len() > self.max_pressure {
            let removed_variable =
                self.block.scope.swap_remove(self.random.next_index(self.block.scope.len()));
            if !self.random.sample_one_in(4) {
                self.add_variable_to_checksum(removed_variable);
            }
        }
    }

    fn declare_phis(&mut self) {
        let mut kind = self.random.choose(&self.kinds);
        for _ in 0..self.random.choose(&[0, 0, 0, 1, 1, 2, 3, 6]) {
            // Phis of one kind can form cycles.
            if self.random.sample_one_in(3) {
                kind = self.random.choose(&self.kinds);
            }
            let result = Variable { is_reassignable: false, ..self.new_variable(kind) };
            self.block.phis.push(result);
            self.block.scope.push(result);
        }
    }

    fn generate_terminator(&mut self, terminator: Terminator, signature: &Signature) -> String {
        match terminator {
            Terminator::Jump(to) => format!("jmp @b{to}"),
            Terminator::Branch(true_target, false_target) => {
                format!("jnz {}, @b{true_target}, @b{false_target}", self.emit_condition())
            }
            Terminator::Loop(loop_target, exit_target) => {
                // Every third test fails, so that a single loop cannot consume all the fuel.
                let should_repeat = self.new_variable(WORD);
                emit!(self, "%fuel =w sub %fuel, 1");
                emit!(self, "{should_repeat} =w rem %fuel, 3");
                emit!(self, "{should_repeat} =w csgtw {should_repeat}, 0");
                format!("jnz {should_repeat}, @b{loop_target}, @b{exit_target}")
            }
            Terminator::Return => {
                let result = match signature.result {
                    _ if signature.name == "$main" => " 0".to_owned(),
                    Some(kind) => format!(" {}", self.generate_operand(kind)),
                    None => String::new(),
                };
                self.block
                    .scope
                    .clone()
                    .into_iter()
                    .for_each(|variable| self.add_variable_to_checksum(variable));
                emit!(self, "call $print(l %sum)");
                format!("ret{result}")
            }
        }
    }

    /// Returns the phis of block `to`. A missing input is defined at the end of the predecessor.
    fn generate_phis(&mut self, to: usize, graph: &Cfg, blocks: &mut [GeneratedBlock]) -> String {
        let (results, mut text) = (blocks[to].phis.clone(), String::new());
        for result in &results {
            let compatible_phis: Vec<_> =
                results.iter().filter(|phi| phi.kind.is_assignable_to(result.kind)).collect();
            let mut inputs = Vec::new();
            for &from in &graph.predecessors[to] {
                std::mem::swap(&mut self.block, &mut blocks[from]);
                let input = if graph.is_near_dominator(to, from) && self.random.sample_one_in(2) {
                    self.random.choose(&compatible_phis).to_string()
                } else {
                    self.generate_operand(result.kind)
                };
                inputs.push(format!("{} {input}", self.block.last_label));
                std::mem::swap(&mut self.block, &mut blocks[from]);
            }
            let _ =
                writeln!(text, "    {result} ={} phi {}", result.kind.letter(), inputs.join(", "));
        }
        text
    }

    /// Concatenates the blocks, often shuffled so that source order differs from execution order.
    fn emit_blocks(&mut self, graph: &Cfg, blocks: &[GeneratedBlock], phis: &[String]) -> String {
        let mut order: Vec<usize> = (0..blocks.len()).collect();
        let max_shuffle_distance = self.random.choose(&[1, 4, 30]);
        for position in 1..order.len() {
            let swap_position =
                position + self.random.next_index(max_shuffle_distance.min(order.len() - position));
            order.swap(position, swap_position);
        }
        let mut text = String::new();
        for (position, &block_index) in order.iter().enumerate() {
            let _ =
                write!(text, "@b{block_index}\n{}{}", phis[block_index], blocks[block_index].body);
            let next = order.get(position + 1);
            if !matches!(graph.terminators[block_index], Terminator::Jump(to) if Some(&to) == next)
                || self.random.sample_one_in(3)
            {
                let _ = writeln!(text, "    {}", blocks[block_index].terminator);
            }
        }
        text
    }
}
