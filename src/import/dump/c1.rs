//! The `.cfg` of c1visualizer, as V8, HotSpot's C1 and Graal write it.

use std::rc::Rc;

use super::{Compilation, Location, Phase, PhaseBuilder, Row, RowKind, format_label, push_row};
use crate::support::json::trim_input;
use crate::support::{Diagnostic, Span};

const END_OF_COLUMN: &str = "<|@";

/// The lines between `begin_NAME` and `end_NAME`.
struct Section<'a> {
    name: &'a str,
    body: &'a str,
}

/// The top-level sections of a text, and its non-blank lines outside them.
#[derive(Default)]
struct SectionContents<'a> {
    sections: Vec<Section<'a>>,
    lines: Vec<&'a str>,
    /// The `begin_` line of a section that has no matching `end_`.
    unterminated_header: Option<&'a str>,
}

/// The body of the latest `cfg` section, and its lazily parsed rows.
type CachedCfg<'a> = (&'a str, Option<Rc<[Row]>>);

/// Returns the complete compilations, and a diagnostic if the last section is truncated.
pub fn read(text: &str) -> Result<(Vec<Compilation>, Option<Diagnostic>), Diagnostic> {
    let (contents, mut compilations) = (SectionContents::parse(trim_input(text)), Vec::new());
    let mut cfg: CachedCfg = ("", None);
    for (index, &Section { name, body }) in contents.sections.iter().enumerate() {
        match name {
            "compilation" => {
                let contents = SectionContents::parse(body);
                let name = contents.find_field("method").or(contents.find_field("name"));
                compilations.push(Compilation { name: unquote_name(name), phases: Vec::new() });
                cfg = ("", None);
            }
            "cfg" => cfg = (body, None),
            "intervals" => {
                if compilations.is_empty() {
                    compilations.push(Compilation { name: unquote_name(None), phases: Vec::new() });
                }
                // At `Dump=:2`, Graal writes the numbered flow graph only after the intervals.
                if cfg.1.is_none() && lacks_positions(cfg.0) {
                    let mut later_sections =
                        contents.sections[index..].iter().take_while(|it| it.name != "compilation");
                    cfg.0 = later_sections.find(|it| it.name == "cfg").map_or("", |it| it.body);
                }
                let phase = parse_phase(text, &SectionContents::parse(body), &mut cfg)?;
                compilations.last_mut().expect("`compilations` is not empty").phases.push(phase);
            }
            _ => {}
        }
    }
    let truncation = contents.unterminated_header.map(|line| {
        let message = "the dump is cut short in this section, most likely because the compiler \
                       was still running or was killed";
        Diagnostic::new(
            Span::from_substring(text, line),
            message,
            "let it exit before you copy the file",
        )
    });
    Ok((compilations, truncation))
}

impl<'a> SectionContents<'a> {
    fn parse(text: &'a str) -> Self {
        let (mut contents, mut offset, mut start) = (Self::default(), 0, 0);
        for raw_line in text.split_inclusive('\n') {
            let line = raw_line.trim();
            match contents.unterminated_header.map(|first| &first["begin_".len()..]) {
                None if line.starts_with("begin_") => {
                    (contents.unterminated_header, start) = (Some(line), offset + raw_line.len());
                }
                None => contents.lines.extend((!line.is_empty()).then_some(line)),
                Some(name) if line.strip_prefix("end_") == Some(name) => {
                    contents.sections.push(Section { name, body: &text[start..offset] });
                    contents.unterminated_header = None;
                }
                Some(_) => {}
            }
            offset += raw_line.len();
        }
        contents
    }

    fn find_field(&self, key: &str) -> Option<&'a str> {
        let is_key_boundary =
            |remainder: &&str| remainder.is_empty() || remainder.starts_with([' ', '\t', '"']);
        self.lines
            .iter()
            .find_map(|line| line.strip_prefix(key).filter(is_key_boundary))
            .map(str::trim)
    }
}

/// Whether the first instruction of a Graal flow graph, which is a label, has no position.
fn lacks_positions(cfg: &str) -> bool {
    let first_position = cfg.lines().find_map(|line| line.trim_start().strip_prefix("nr "));
    first_position.is_some_and(|text| text.trim_start().starts_with("-1"))
}

fn unquote_name(name: Option<&str>) -> String {
    name.map(|name| name.trim_matches('"').trim())
        .filter(|name| !name.is_empty())
        .unwrap_or("(unnamed)")
        .into()
}

fn parse_phase(
    text: &str,
    section: &SectionContents,
    cfg: &mut CachedCfg,
) -> Result<Phase, Diagnostic> {
    let (mut builder, mut is_turbofan) = (PhaseBuilder::default(), false);
    for line in section.lines.iter().filter(|line| !line.starts_with("name")) {
        parse_interval(line, &mut builder).ok_or_else(|| {
            let help = r#"an interval is `id type "location" parent hint [from, to[ … use kind … "state"`"#;
            Diagnostic::new(Span::from_substring(text, line), "this is not an interval", help)
        })?;
        let id = line.split_whitespace().next().and_then(|id| id.split_once(':'));
        is_turbofan |= id.is_some_and(|(value, _)| value.parse::<i32>().is_ok());
    }
    let rows = cfg.1.get_or_insert_with(|| parse_rows(cfg.0, is_turbofan).into()).clone();
    Ok(Phase { name: unquote_name(section.find_field("name")), rows, ..builder.phase })
}

fn take_word<'a>(remainder: &mut &'a str) -> Option<&'a str> {
    let (word, after) = remainder.trim_start().split_once(char::is_whitespace)?;
    *remainder = after.trim_start();
    Some(word)
}

/// Negative positions mark the ends of lists.
fn parse_position(text: &str) -> Option<u32> {
    Some(text.trim().parse::<i64>().ok()?.clamp(0, u32::MAX.into()) as u32)
}

fn parse_interval(mut remainder: &str, builder: &mut PhaseBuilder) -> Option<()> {
    let (id, type_name) = (take_word(&mut remainder)?, take_word(&mut remainder)?);
    let is_fixed = type_name == "fixed";
    let mut location = None;
    if let Some(quoted) = remainder.strip_prefix('"') {
        let (name, after) = quoted.split_once('"')?;
        (location, remainder) = (Some(name), after);
    }
    let parent = take_word(&mut remainder)?;
    remainder =
        remainder.split_once(char::is_whitespace).map_or("", |(_hint, after)| after.trim_start());
    let mut ranges = Vec::new();
    while let Some(range) = remainder.strip_prefix('[') {
        let (range, after) = range.split_once('[')?;
        let (start, end) = range.split_once(',')?;
        ranges.push((parse_position(start)?, parse_position(end)?));
        remainder = after.trim_start();
    }
    // Graal's move resolver gives this range to its temporaries, whose lifetimes it does not record.
    if !is_fixed && ranges == [(1, 2)] && remainder.trim() == r#""NoDefinitionFound""# {
        location = None;
    }
    let uses = remainder.split('"').next()?.split_whitespace().step_by(2).map(parse_position);
    let parent = strip_operand_type(parent);
    // TurboFan's `7:2` is a split child of value 7, but Graal's `vstack:2` is a whole name.
    let number = parent.split(':').next()?;
    let value =
        if number.parse::<i64>().is_ok() { format!("v{number}") } else { parent.to_owned() };
    let location = location.and_then(|name| self::parse_location(name, id, is_fixed));
    builder.add_interval(
        id,
        (!is_fixed).then_some(&value),
        location,
        parse_type_bytes(type_name),
        ranges,
        uses.collect::<Option<_>>()?,
    );
    Some(())
}

/// The size of one of Graal's types, such as `DWORD` or `V128_SINGLE`.
fn parse_type_bytes(type_name: &str) -> Option<u8> {
    match type_name.split('_').next()? {
        "BYTE" | "MASK8" => Some(1),
        "WORD" | "MASK16" => Some(2),
        "DWORD" | "SINGLE" | "MASK32" | "V32" => Some(4),
        "QWORD" | "DOUBLE" | "MASK64" | "V64" => Some(8),
        "V128" => Some(16),
        "V256" => Some(32),
        "V512" => Some(64),
        _ => None,
    }
}

/// Strips the brackets and the type suffix from a HotSpot or Graal operand.
fn strip_operand_type(operand: &str) -> &str {
    operand.trim_start_matches('[').split(['|', ']']).next().unwrap_or("")
}

fn parse_location(name: &str, id: &str, is_fixed: bool) -> Option<Location> {
    let name = strip_operand_type(name);
    // For an unassigned interval, the compilers print its virtual register as the location. Graal
    // prints `-` for one that it rematerializes.
    if matches!(name, "" | "-")
        || !is_fixed && (name == strip_operand_type(id) || name.strip_prefix('R') == Some(id))
    {
        return None;
    }
    // HotSpot names the register of a long twice, for its two halves.
    let halves = name.split_at_checked(name.len() / 2).filter(|(low, high)| low == high);
    let name =
        if name.starts_with("const") { "constant" } else { halves.map_or(name, |halves| halves.0) };
    Some(Location::from_name(name))
}

/// TurboFan numbers its instructions from 0, gives each four positions, and puts its gaps before it.
fn parse_rows(cfg: &str, is_turbofan: bool) -> Vec<Row> {
    let mut blocks = Vec::new();
    for block in SectionContents::parse(cfg).sections {
        let block = SectionContents::parse(block.body);
        let is_lir = |section: &&Section| {
            section.name == "LIR"
                || section.name == "IR" && section.body.trim_start().starts_with("LIR")
        };
        let Some(instructions) = block.sections.iter().find(is_lir).map(parse_instructions) else {
            continue;
        };
        let first_position = instructions.iter().find_map(|&(id, _)| id);
        let first_position =
            first_position.map(|id| if is_turbofan { id.saturating_mul(4) } else { id });
        blocks.push((
            first_position.or_else(|| parse_position(block.find_field("first_lir_id")?)),
            block,
            instructions,
        ));
    }
    let mut order = Vec::from_iter(
        blocks.iter().zip(0u32..).map(|(entry, index)| (entry.0.unwrap_or(0), index)),
    );
    order.sort();
    let mut rows = Vec::new();
    for (first_position, index) in order {
        let (_, block, instructions) = &blocks[index as usize];
        let successors = block.find_field("successors").unwrap_or("").split('"').skip(1).step_by(2);
        let successors = Vec::from_iter(successors.map(str::to_owned));
        push_row(
            &mut rows,
            first_position,
            RowKind::Label,
            &format_label(&unquote_name(block.find_field("name")), &successors, ""),
        );
        let mut move_position = first_position;
        for &(id, text) in instructions {
            let Some(mut position) = id else {
                push_row(&mut rows, move_position, RowKind::Moves, text);
                continue;
            };
            let (mut gap, mut text) = text.strip_prefix("gap ").map_or(("", text), |gap| (gap, ""));
            if is_turbofan {
                (gap, text) = gap.split_once('\n').unwrap_or((gap, text));
                position = position.saturating_mul(4);
            }
            let gap = gap.replace("()", "");
            if !gap.trim().is_empty() {
                push_row(&mut rows, position, RowKind::Moves, &gap);
            }
            if !text.is_empty() {
                let (position, text) = (
                    position.saturating_add(if is_turbofan { 2 } else { 0 }),
                    text.replace("() ", ""),
                );
                push_row(&mut rows, position, RowKind::Instruction, text.trim_end_matches("()"));
            }
            move_position = position.saturating_add(1);
        }
    }
    rows
}

/// Returns each instruction's id and text. An inserted move has no id.
fn parse_instructions<'a>(section: &Section<'a>) -> Vec<(Option<u32>, &'a str)> {
    let (mut instructions, mut id) = (Vec::new(), None);
    let body = section.body.trim_start();
    for column in body.strip_prefix("LIR").unwrap_or(body).split(END_OF_COLUMN) {
        let Some((head, remainder)) = column.trim().split_once(char::is_whitespace) else {
            continue;
        };
        match (section.name, head) {
            ("LIR", _) => instructions.push((head.parse().ok(), remainder.trim_start())),
            (_, "nr") => id = remainder.trim().parse().ok(),
            (_, "instruction") => instructions.push((id.take(), remainder)),
            _ => {}
        }
    }
    instructions
}
