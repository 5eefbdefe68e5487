//! Generates a random x86 function twice: with variables, and as a reference in which each variable
//! has a register of its own. The reference shares no code with regscope.

use regscope::generate::Random;

/// The names of each variable's reference register, by the index into `SUFFIXES`.
const REFERENCE_REGISTERS: [[&str; 4]; 9] = [
    ["bl", "bx", "ebx", "rbx"],
    ["r12b", "r12w", "r12d", "r12"],
    ["r13b", "r13w", "r13d", "r13"],
    ["r14b", "r14w", "r14d", "r14"],
    ["r8b", "r8w", "r8d", "r8"],
    ["r9b", "r9w", "r9d", "r9"],
    ["r10b", "r10w", "r10d", "r10"],
    ["r11b", "r11w", "r11d", "r11"],
    ["r15b", "r15w", "r15d", "r15"],
];
const SUFFIXES: [char; 4] = ['b', 'w', 'l', 'q'];
const CONDITIONS: [&str; 6] = ["e", "ne", "l", "ge", "a", "s"];
/// The other variable counts loop iterations.
const PARAMETER_COUNT: usize = 8;
const MAX_DEPTH: u32 = 3;
const SAVE_REGISTERS: &str = "pushq %r15; pushq %r14; pushq %r13; pushq %r12; pushq %rbx";
const RESTORE_REGISTERS: &str = "popq %rbx; popq %r12; popq %r13; popq %r14; popq %r15";

pub struct Generator<'a> {
    random: Random,
    name: &'a str,
    label_count: u32,
    /// Whether the function sets `%rbp` itself.
    has_own_frame: bool,
    /// Whether calls state their argument count. Otherwise there are no shifts by `%cl`, which could
    /// be a fourth argument, and so leave too few registers on the smallest machine.
    has_argument_counts: bool,
    pub source: String,
    pub reference: String,
}

impl<'a> Generator<'a> {
    pub fn generate(name: &'a str, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let [has_own_frame, has_argument_counts] = [2, 3].map(|count| random.sample_one_in(count));
        let (source, reference) = Default::default();
        let mut generator = Self {
            random,
            name,
            label_count: 0,
            has_own_frame,
            has_argument_counts,
            source,
            reference,
        };
        generator.emit_function();
        generator
    }

    /// In `code`, `<3w>` is variable 3 as a 16-bit operand.
    fn emit(&mut self, code: &str) {
        for (index, part) in code.split(['<', '>']).enumerate() {
            if index % 2 == 0 {
                self.emit_variants(part, part);
                continue;
            }
            let variable: usize = part[..1].parse().unwrap();
            let size = SUFFIXES.iter().position(|&suffix| part.ends_with(suffix)).unwrap();
            let register = REFERENCE_REGISTERS[variable][size];
            self.emit_variants(&format!("v{variable}"), &format!("%{register}"));
        }
        self.emit_variants("\n", "\n");
    }

    fn emit_variants(&mut self, source: &str, reference: &str) {
        self.source += source;
        self.reference += reference;
    }

    fn create_label(&mut self) -> String {
        self.label_count += 1;
        format!("{}.{}", self.name, self.label_count)
    }

    fn emit_function(&mut self) {
        self.emit(&format!(".globl {0}\n{0}:", self.name));
        let frame = "pushq %rbp; movq %rsp, %rbp; subq $16, %rsp\n";
        self.emit_variants(if self.has_own_frame { frame } else { "" }, frame);
        self.reference += &format!(
            "{SAVE_REGISTERS}; subq $8, %rsp\nmovq %rdi, %rbx; movq %rsi, %r12; movq %rdx, %r13\n\
             movq %rcx, %r14; movq 16(%rbp), %r10; movq 24(%rbp), %r11\n"
        );
        // Parameters are ordered by their first mention.
        self.emit("cmpq <0q>, <1q>; cmpq <2q>, <3q>; cmpq <4q>, <5q>; cmpq <6q>, <7q>");
        self.emit("movq $1, -8(%rbp); movq $2, -16(%rbp); movq $6, <8q>");
        self.emit_statements(12, 0);
        self.emit("movq -8(%rbp), %rax; addq -16(%rbp), %rax");
        for variable in 0..PARAMETER_COUNT {
            self.emit(&format!("imulq $31, %rax; addq <{variable}q>, %rax"));
        }
        self.reference += &format!("leaq -56(%rbp), %rsp; {RESTORE_REGISTERS}\n");
        self.emit_variants(if self.has_own_frame { "leave\n" } else { "" }, "leave\n");
        self.emit("retq");
    }

    fn emit_statements(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            match self.random.next_below(8) {
                0 | 1 if depth < MAX_DEPTH => self.emit_compound_statement(depth + 1),
                2 => self.emit_call(),
                _ => self.emit_simple_statement(),
            }
        }
    }

    fn emit_compound_statement(&mut self, depth: u32) {
        let [a, b] = [(); 2].map(|()| self.random.next_index(PARAMETER_COUNT));
        let (label, condition) = (self.create_label(), self.random.choose(&CONDITIONS));
        let (prefix, suffix) = match self.random.next_below(4) {
            0 => (format!("cmpq <{a}q>, <{b}q>; j{condition} {label}"), format!("{label}:")),
            1 => (format!("{label}:"), format!("decq <8q>; jg {label}")),
            2 => (format!("pushq <{a}q>; pushq $7"), format!("addq $8, %rsp; popq <{b}q>")),
            _ => {
                // The stack depth after this varies, so only `%rbp` locates the slots.
                if self.has_own_frame && depth == 1 {
                    self.emit(&format!("testb $1, <{a}b>; je {label}; subq $32, %rsp\n{label}:"));
                }
                return self.emit(&format!("pushq <{a}q>; addq <{b}q>, (%rsp); popq <{b}q>"));
            }
        };
        self.emit(&prefix);
        self.emit_statements(3, depth);
        self.emit(&suffix);
    }

    fn emit_call(&mut self) {
        let [a, b, c, d] = [(); 4].map(|()| self.random.next_index(PARAMETER_COUNT));
        let (label, count) = (self.create_label(), self.random.next_below(8));
        let (size, register) = self.random.choose(&[('q', "%rax"), ('l', "%eax"), ('b', "%al")]);
        self.emit(&format!("movq <{a}q>, %rdi; movq <{b}q>, %rsi; mov{size} ${count}, {register}"));
        self.emit(&format!("cmpq <{c}q>, <{d}q>; jl {label}; addq <{c}q>, <{d}q>\n{label}:"));
        self.reference += "pushq %r8; pushq %r9; pushq %r10; pushq %r11\n";
        let suffix = if self.has_argument_counts { ", 2" } else { "" };
        self.emit_variants(&format!("callq hash_arguments{suffix}\n"), "callq hash_arguments\n");
        self.reference += "popq %r11; popq %r10; popq %r9; popq %r8\n";
        self.emit(&format!("xorq %rax, <{c}q>"));
    }

    fn emit_simple_statement(&mut self) {
        let random = &mut self.random;
        let [a, b, c] = [(); 3].map(|()| random.next_index(PARAMETER_COUNT));
        let (size, condition) = (random.choose(&SUFFIXES), random.choose(&CONDITIONS));
        let (number, local) = (random.next_below(100), random.choose(&["-8(%rbp)", "-16(%rbp)"]));
        let binary = random.choose(&["mov", "mov", "add", "sub", "xor", "or"]);
        let (unary, shift) = (random.choose(&["neg", "not"]), random.choose(&["sar", "rol"]));
        let (extension, from, to) = random.choose(&[
            ("movzb", 'b', 'q'),
            ("movsb", 'b', 'w'),
            ("movzw", 'w', 'l'),
            ("movsl", 'l', 'q'),
        ]);
        let code = match random.next_below(16) {
            0 | 1 => format!("{binary}{size} <{a}{size}>, <{b}{size}>"),
            2 => format!("{binary}{size} ${number}, <{a}{size}>"),
            3 => format!("movq <{a}q>, <{b}q>; imulq ${number}, <{c}q>, <{a}q>"),
            4 => format!("{unary}{size} <{a}{size}>; xor{size} <{b}{size}>, <{b}{size}>"),
            5 if !self.has_argument_counts => format!("{shift}{size} $3, <{b}{size}>"),
            5 => format!("movq <{a}q>, %rcx; {shift}{size} %cl, <{b}{size}>"),
            6 => format!("{extension}{to} <{a}{from}>, <{b}{to}>"),
            7 => format!("cmp{size} <{a}{size}>, <{b}{size}>; set{condition} <{c}b>"),
            8 => format!("cmpq <{a}q>, <{b}q>; set{condition} %dl; movzbq %dl, <{c}q>"),
            9 => format!("movq <{a}q>, %rax; negq <{b}q>; set{condition} %al; movq %rax, <{c}q>"),
            10 => format!("cmpq <{a}q>, <{b}q>; cmov{condition}l <{c}l>, <{a}l>"),
            11 => format!("leaq {number}(<{a}q>,<{b}q>,4), <{c}q>"),
            12 => format!("{binary}{size} <{a}{size}>, {local}; addq {local}, <{b}q>"),
            13 => format!(
                "shrq $1, <{b}q>; orq $1, <{b}q>; movq <{a}q>, %rax; cqto; idivq <{b}q>\n\
                 addq %rdx, <{c}q>"
            ),
            14 => format!(
                "pushq <{a}q>; pushq $3; movq %rsp, <{a}q>; movq $0, %rax; movq $0, %rdx\n\
                 movq 8(<{a}q>), %rax; divq (<{a}q>,%rdx); movq %rax, <{a}q>; addq $16, %rsp"
            ),
            _ => format!("addq 24(%rbp), <{a}q>"),
        };
        self.emit(&code);
    }
}
