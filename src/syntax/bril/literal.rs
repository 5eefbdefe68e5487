//! The operand of `const`.

use super::ast::Type;

const ESCAPES: [(char, char); 8] = [
    ('0', '\0'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('t', '\t'),
    ('n', '\n'),
    ('v', '\x0b'),
    ('f', '\x0c'),
    ('r', '\r'),
];

pub fn quote_char(character: char) -> String {
    match ESCAPES.iter().find(|&&(_, escaped_char)| escaped_char == character) {
        Some((letter, _)) => format!("'\\{letter}'"),
        None => format!("'{character}'"),
    }
}

fn unquote_char(text: &str) -> Option<char> {
    let inner = text.strip_prefix('\'')?.strip_suffix('\'')?;
    let parse_escape = || {
        ESCAPES
            .iter()
            .find(|(letter, _)| inner.strip_prefix('\\') == Some(letter.encode_utf8(&mut [0; 4])))
    };
    inner.parse().ok().or_else(|| parse_escape().map(|&(_, escaped_char)| escaped_char))
}

pub fn parse_bits(text: &str, ty: Type) -> Option<u64> {
    match ty {
        Type::INT => text.parse().ok().map(i64::cast_unsigned),
        Type::BOOL => text.parse::<bool>().ok().map(u64::from),
        Type::FLOAT => text.parse().ok().map(f64::to_bits),
        Type::CHAR => unquote_char(text).map(u64::from),
        _ => matches!(text, "nullptr" | "0").then_some(0),
    }
}

/// The type of a `const` that has no type annotation.
pub fn infer_type(text: &str) -> Option<Type> {
    [Type::INT, Type::BOOL, Type::FLOAT, Type::CHAR]
        .into_iter()
        .find(|&ty| parse_bits(text, ty).is_some())
}
