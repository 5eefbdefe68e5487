//! Definitions of the terms that explanations use.

/// A term must precede any term that it contains. Plurals in -s also match.
pub const TERMS: &[(&str, &str)] = &[
    ("live out", "The values that are live at the end of a block."),
    ("live in", "The values that are live at the start of a block."),
    (
        "interval",
        "The ranges of the program over which a value is live: defined, and still to be used.",
    ),
    (
        "hole",
        "A gap in an interval over which the value is not live, so that another value can use its register.",
    ),
    ("inactive", "Has a register, but is in a lifetime hole here."),
    ("active", "Is live here, and in a register."),
    ("next use", "The first use or def further down the text that needs the value in a register."),
    (
        "web",
        "Values that copies, phis and two-address instructions connect. In one register they need no moves.",
    ),
    ("frequency", "How often a line is expected to run: ten times for each loop around it."),
    ("spill cost", "The loads and stores that spilling a value adds, each times its frequency."),
    ("potential spill", "A node that is pushed although it may find no register in select."),
    ("safepoint", "An instruction at which the collector may run, and move objects."),
    ("clobber", "Overwrites a register with something that is of no use to this function."),
    (
        "callee-saved",
        "A register that a function must give back as it found it, and that thus outlasts calls.",
    ),
    ("caller-saved", "A register that any call may overwrite."),
    ("derived pointer", "A pointer into the middle of an object. It has to move with its base."),
    (
        "return address",
        "The address of the instruction after a call, by which the collector finds that call's map.",
    ),
    ("weight", "The frequencies of a value's defs and uses, ÷ (1 + length ÷ 100)."),
    ("root", "A pointer in a frame, from which the collector starts."),
    ("pool", "The slots for one kind of value: pointers, scalars or wide values."),
    (
        "phi",
        "Picks a value by the edge along which its block was entered. All phis of a block act at once.",
    ),
    ("degree", "The number of a node's neighbors in the interference graph."),
    (
        "interfere",
        "Two values interfere if one is defined while the other is live. They cannot share a register.",
    ),
    ("coalesce", "Combines the two sides of a move into one node, so that the move needs no code."),
    ("precolored", "Has a register that the machine or the program prescribes."),
    ("saturation", "The number of different registers among a node's neighbors."),
];

/// Splits `text` into spans, each with its definition if it is a glossary term.
pub fn annotate_terms(mut text: &str) -> impl Iterator<Item = (&str, Option<&'static str>)> {
    std::iter::from_fn(move || {
        let starts_word = |&(offset, _): &(usize, char)| {
            !text[..offset]
                .ends_with(|character: char| character.is_alphanumeric() || character == '-')
        };
        let mut words = text.char_indices().filter(starts_word);
        let first_match =
            words.find_map(|(offset, _)| Some((offset, match_term_prefix(&text[offset..])?)));
        let (length, definition) = match first_match {
            Some((0, (length, definition))) => (length, Some(definition)),
            Some((offset, _)) => (offset, None),
            None => (text.len(), None),
        };
        let span;
        (span, text) = text.split_at(length);
        (length > 0).then_some((span, definition))
    })
}

fn match_term_prefix(text: &str) -> Option<(usize, &'static str)> {
    TERMS.iter().find_map(|&(term, definition)| {
        text.get(..term.len()).filter(|prefix| prefix.eq_ignore_ascii_case(term))?;
        let length = term.len() + usize::from(text[term.len()..].starts_with('s'));
        (!text[length..].starts_with(char::is_alphanumeric)).then_some((length, definition))
    })
}
