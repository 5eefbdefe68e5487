//! Each invalid input yields one error with a span, a message and help. `«…»` marks the span.

use regscope::generate::Random;

use crate::syntax::qbe::valid_input::ALL_CONSTRUCTS;
use crate::syntax::qbe::{collect_parse_errors, locate_error};

/// The marked text, the whole message, and a part of the help.
type ErrorCase = (&'static str, &'static str, &'static str);

const BODY_CASES: &[ErrorCase] = &[
    ("%x =w «ad» %a, 1", "unknown operation `ad`", "did you mean `add`?"),
    ("%x =w «mov» %a", "unknown operation `mov`", "`copy`"),
    ("%x = «add» %a, 1", "expected a class, found `add`", "right after `=`"),
    ("%x =«i32» add %a, 1", "expected a class, found `i32`", "is `w`"),
    ("%x =w «%a»", "expected an operation, found `%a`", "write `copy`"),
    ("«x» =w add %a, 1", "the temporary `x` lacks its `%`", "write `%x`"),
    ("«loop»:", "the label `loop` lacks its `@`", "write `@loop`"),
    ("@loop«:»", "expected the end of the line, found `:`", "no colon"),
    ("«%1» =w copy 1", "a name cannot start with `1`", "`%t1`"),
    ("%x =w add «%a»", "expected an operand after `%a`", "`%r =w add %a, %b`"),
    ("%x =w add %a «1»", "expected `,`, found `1`", "`%r =w add %a, %b`"),
    ("%x =w copy 1«;»", "expected the end of the line, found `;`", "needs no `;`"),
    ("%x =w copy «0x10»", "`0x10` is not a valid number", "write `16`"),
    ("%x =d copy «1.5»", "`1.5` is not a valid number", "write `d_1.5`"),
    ("%x =w copy «−»1", "expected an operand, found `−`", "minus sign"),
    ("«add» %a, 1", "the result of `add` needs a name", "`%result =w add"),
    ("%x =w «storew» %a, %o", "`storew` has no result", "remove"),
    ("%x =«d» and 1, 2", "`and` cannot give a result of class `d`", "`=w` or `=l`"),
    ("%x =w add «%cuont», 1", "`%cuont` is never assigned", "did you mean `%count`?"),
    ("%x =l add «%a», 1", "`%a` is a word (`w`), but `add` needs a long (`l`) here", "`extsw`"),
    ("«%a» =d copy 0", "`%a` is assigned `d` here, but `w` on line 1", "another name"),
    ("%x =p copy «8»", "the only constant managed pointer is `0`", "`new`"),
    ("«%x =p add %count, 8»", "a derived pointer needs a managed pointer to start from", "`=l`"),
    (
        "«%x =p add %o, %o»",
        "a derived pointer has one base, but both operands are managed pointers",
        "`=l sub`",
    ),
    ("«%x =p sub 8, %o»", "subtracting a managed pointer does not give a pointer", "pointer first"),
    ("call «puts»(l 0)", "expected the `$name` of a function, found `puts`", "call $f("),
    ("call $f(«%a»)", "expected a class, found `%a`", "put one first"),
    ("call $f(l «\"hi\"»)", "expected an operand, found `\"hi\"`", "`data $name"),
    ("call $f(..., «...»)", "this call already has a `...`", "once"),
    ("«vastart» %count", "`vastart` is in a function that is not variadic", "`...`"),
    ("blit %o, %o, «-1»", "the size cannot be negative", "blit %from"),
    ("asm \"neg «{use1}»\" use(%a)", "`{use1}` names no operand", "the last one is `{use0}`"),
    ("asm \"neg «{a}»\"", "`{a}` is not a valid placeholder", "`{{`"),
    ("asm «\"neg»", "this string is never closed", "same line"),
    ("jmp «@finsih»\n@finish", "there is no block `@finsih`", "did you mean `@finish`?"),
    ("jmp «@start»\n@b", "`@start` is the first block, which nothing may jump to", "another label"),
    ("jnz «@b», @b\n@b", "expected a condition, found `@b`", "jnz %condition"),
    ("«@start»", "`@start` already labels the block on line 2", "another name"),
    ("hlt\n«%x =w copy 1»", "the block has already ended with `hlt` on line 3", "new block"),
    ("ret «1»\n@b", "this function is declared to return nothing", "function w $f()"),
    (
        "@b\n%y =w copy 1\n«%x =w phi @start 1»",
        "a phi must come before the other instructions of its block",
        "move it up",
    ),
    ("@b\n«%x =w phi @start 1»\njmp @b\n@c", "this phi has no entry for `@b`", "add one"),
    ("@b\n%x =w phi «@b» 1", "control never passes from `@b` to `@b`", "did you mean `@start`?"),
    ("@b\n%x =w phi @start 1, «@start» 2", "this phi already has an entry for `@start`", "remove"),
];

const FILE_CASES: &[ErrorCase] = &[
    (
        "«fucntion» $f() {\n@a\nret\n}",
        "expected `function`, `data` or `type`, found `fucntion`",
        "did you mean `function`?",
    ),
    ("«%x» =w copy 1", "expected `function`, `data` or `type`, found `%x`", "code belongs"),
    (
        "function «f»() {\n@a\nret\n}",
        "expected the function's `$name`, found `f`",
        "function w $name",
    ),
    ("function $f(«)»\n@a\nret\n}", "expected `{` after `)`", "function w $name"),
    ("«function $f() {»\n@a\nret\n", "this function is never closed", "`}`"),
    ("«function $f() {»\n}", "this function has no body", "`@start`"),
    ("function $f() {\n«ret»\n}", "this instruction is in no block", "`@start`"),
    (
        "function $f() {\n@a\n«safepoint»\n}",
        "the last block runs off the end of the function",
        "`ret`",
    ),
    (
        "function $f(w %a, w «%a») {\n@a\nret\n}",
        "`%a` is assigned twice in one statement or phi group",
        "another name",
    ),
    (
        "type :pair = { w }\nfunction $f(«:piar» %a) {\n@a\nret\n}",
        "unknown type `:piar`",
        "did you mean `:pair`?",
    ),
    ("«thread» function $f() {\n@a\nret\n}", "only data can be `thread`", "remove"),
    ("data $d = { }\ndata «$d» = { }", "`$d` is already defined on line 1", "another name"),
    (
        "data $d = { b \"é\", «q» 1 }",
        "expected `b`, `h`, `w`, `l`, `s`, `d` or `z`, found `q`",
        "data $name",
    ),
    ("data $d = align «3» { }", "3 is not a possible alignment", "power of two"),
    (
        "type :t = { «8» }",
        "a type that gives only its size must also give its alignment",
        "align 8",
    ),
    (
        "«\u{1}»",
        "expected `function`, `data` or `type`, found the character U+0001",
        "function w $name",
    ),
];

fn wrap_in_function(body: &str) -> String {
    format!("function $f(w %a, l %count, p %o) {{\n@start\n{body}\nret\n}}\n")
}

/// Each case as a whole file.
pub fn build_marked_files() -> impl Iterator<Item = (String, &'static str, &'static str)> {
    let bodies =
        BODY_CASES.iter().map(|&(body, message, help)| (wrap_in_function(body), message, help));
    bodies.chain(FILE_CASES.iter().map(|&(text, message, help)| (text.to_owned(), message, help)))
}

pub fn strip_markers(marked_text: &str) -> String {
    marked_text.replace(['«', '»'], "")
}

#[test]
fn reports_one_error_with_expected_span() {
    let mut failures = Vec::new();
    for (marked_text, message, help) in build_marked_files() {
        let (prefix, suffix) = marked_text.split_once('«').unwrap();
        let line = prefix.split('\n').count() as u32;
        let column = prefix.rsplit('\n').next().unwrap().chars().count() + 1;
        let expected = ((line, column, suffix.split_once('»').unwrap().0), message, true);
        let text = strip_markers(&marked_text);
        let errors = collect_parse_errors(&text);
        let actual = errors.iter().map(|error| {
            (locate_error(error, &text), error.message.as_str(), error.help.contains(help))
        });
        if !actual.eq([expected]) {
            failures.push(format!("{marked_text}\n{errors:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn reports_multiple_errors_in_source_order() {
    let text = "function w $f(w %a) {\n@start\n%x =w add %b, 1\n%y =w mull %x, 2\n%z =w add %y, %x\n\
        jmp @nowhere\n}\ndata $d = { w }\nfunction $g() {\n@start\nret 1\n}";
    let errors = collect_parse_errors(text);
    let locations: Vec<_> = errors.iter().map(|error| locate_error(error, text)).collect();
    assert_eq!(
        locations,
        [(3, 11, "%b"), (4, 7, "mull"), (6, 5, "@nowhere"), (8, 15, "}"), (11, 5, "1")]
    );
}

/// Asserts that every error for `text` has a valid non-empty span, a message and help.
#[track_caller]
fn assert_diagnostics_well_formed(text: &str) {
    for error in regscope::syntax::read(text).err().unwrap_or_default() {
        let line = text[..error.span.start as usize].split('\n').count();
        assert_eq!(error.span.line as usize, line, "{error:?} in\n{text}");
        assert!(
            text.get(error.span.bytes()).is_some_and(|span_text| !span_text.is_empty()),
            "{error:?} in\n{text}"
        );
        assert!(!error.message.is_empty() && !error.help.is_empty());
    }
}

#[test]
fn handles_every_truncation_and_deletion() {
    for offset in 0..ALL_CONSTRUCTS.len() {
        let (prefix, suffix) = ALL_CONSTRUCTS.split_at(offset);
        assert_diagnostics_well_formed(prefix);
        assert_diagnostics_well_formed(&format!("{prefix}{}", &suffix[1..]));
    }
}

#[test]
fn handles_random_token_substitutions() {
    let invalid_tokens = ["é", "\"", "\\", "💥", "\0", "\r", "\n", "$\"", "{", "}"];
    let words: Vec<_> = ALL_CONSTRUCTS.split_inclusive([' ', '\n', '(', ',']).collect();
    let mut random = Random::new(0);
    for _ in 0..5000 {
        let mut text = words.clone();
        for _ in 0..=random.next_below(3) {
            let word = if random.sample_one_in(4) {
                random.choose(&invalid_tokens)
            } else {
                random.choose(&words)
            };
            text[random.next_below(words.len() as u32) as usize] = word;
        }
        assert_diagnostics_well_formed(&text.concat());
    }
}
