//! Print templates: text in which `{use0}`, `{def0}` and `{to0}` stand for operands and jump
//! targets by index, and `{{` and `}}` for braces.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder {
    Use(usize),
    Def(usize),
    Target(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplatePart<'a> {
    Text(&'a str),
    Placeholder(Placeholder),
    /// A brace that starts no valid placeholder, with the text up to the closing brace.
    Malformed(&'a str),
}

pub fn parse_parts(mut template: &str) -> impl Iterator<Item = TemplatePart<'_>> {
    std::iter::from_fn(move || {
        let (part, length) = parse_first_part(template)?;
        template = &template[length..];
        Some(part)
    })
}

fn parse_first_part(template: &str) -> Option<(TemplatePart<'_>, usize)> {
    if template.starts_with("{{") || template.starts_with("}}") {
        return Some((TemplatePart::Text(&template[..1]), 2));
    }
    if template.starts_with(['{', '}']) {
        let length = template.find('}').map_or(template.len(), |close| close + 1);
        let placeholder_text = &template[..length];
        return Some((
            parse_placeholder(placeholder_text)
                .map_or(TemplatePart::Malformed(placeholder_text), TemplatePart::Placeholder),
            length,
        ));
    }
    let length = template.find(['{', '}']).unwrap_or(template.len());
    (length > 0).then(|| (TemplatePart::Text(&template[..length]), length))
}

fn parse_placeholder(placeholder_text: &str) -> Option<Placeholder> {
    let inner = placeholder_text.strip_prefix('{')?.strip_suffix('}')?;
    let (list_name, index) = inner.split_at(inner.find(|c: char| c.is_ascii_digit())?);
    let index = index.parse().ok()?;
    match list_name {
        "use" => Some(Placeholder::Use(index)),
        "def" => Some(Placeholder::Def(index)),
        "to" => Some(Placeholder::Target(index)),
        _ => None,
    }
}

/// Appends `text` to `template`, escaping its braces.
pub fn push_literal(template: &mut String, text: &str) {
    // Parsers call this for each token, and few tokens have a brace.
    if !text.bytes().any(|byte| matches!(byte, b'{' | b'}')) {
        return template.push_str(text);
    }
    for chunk in text.split_inclusive(['{', '}']) {
        template.push_str(chunk);
        template.extend(chunk.chars().next_back().filter(|c| matches!(c, '{' | '}')));
    }
}

/// Appends `template` to `out`, calling `write_placeholder` for each placeholder.
pub fn print(
    template: &str,
    out: &mut String,
    mut write_placeholder: impl FnMut(Placeholder, &mut String),
) {
    for part in parse_parts(template) {
        match part {
            TemplatePart::Text(text) | TemplatePart::Malformed(text) => out.push_str(text),
            TemplatePart::Placeholder(placeholder) => write_placeholder(placeholder, out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_placeholders_escapes_and_unmatched_braces() {
        let actual: Vec<_> = parse_parts("a {use12}{{{def0}}} {usex} }").collect();
        let expected = [
            TemplatePart::Text("a "),
            TemplatePart::Placeholder(Placeholder::Use(12)),
            TemplatePart::Text("{"),
            TemplatePart::Placeholder(Placeholder::Def(0)),
            TemplatePart::Text("}"),
            TemplatePart::Text(" "),
            TemplatePart::Malformed("{usex}"),
            TemplatePart::Text(" "),
            TemplatePart::Malformed("}"),
        ];
        assert_eq!(actual, expected);
    }

    #[test]
    fn escaped_literal_round_trips() {
        let (mut template, mut out) = (String::new(), String::new());
        push_literal(&mut template, "$\"{use0}}\"");
        print(&template, &mut out, |placeholder, _| {
            panic!("unexpected placeholder {placeholder:?}")
        });
        assert_eq!(out, "$\"{use0}}\"");
    }
}
