//! C's formatted output. Implementation-defined behavior follows glibc.

use super::arguments::BuiltinContext;
use crate::ir::semantics::Width;
use crate::run::arithmetic::extend_integer;
use crate::run::trap::{Trap, TrapResult};
use crate::support::limits;

const DEFAULT_PRECISION: usize = 6;

/// The flags, width, precision and length modifier between a `%` and its conversion letter.
struct ConversionSpec<'a> {
    flags: &'a [u8],
    is_left_aligned: bool,
    width: usize,
    precision: Option<usize>,
    /// The size of an integer argument.
    bytes: u8,
}

/// A formatted argument. Zero padding goes between `prefix` and `body`.
struct FormattedField {
    prefix: String,
    body: Vec<u8>,
    allows_zero_padding: bool,
}

impl FormattedField {
    fn from_text(body: Vec<u8>) -> Self {
        Self { prefix: String::new(), body, allows_zero_padding: false }
    }
}

pub fn format(mut format: &[u8], context: &mut BuiltinContext) -> TrapResult<Vec<u8>> {
    let mut output = Vec::new();
    loop {
        output.extend(take_while(&mut format, |byte| byte != b'%'));
        if format.split_off_first().is_none() {
            context.memory.consume_fuel(output.len() as u64);
            return Ok(output);
        }
        let spec = ConversionSpec::parse(&mut format, context)?;
        let field = spec.convert(format.split_off_first().copied(), context)?;
        spec.write_padded(field, &mut output);
        context.memory.check_capacity(output.len() as u64)?;
    }
}

fn take_while<'a>(text: &mut &'a [u8], predicate: impl Fn(u8) -> bool) -> &'a [u8] {
    let (prefix, remaining) =
        text.split_at(text.iter().take_while(|&&byte| predicate(byte)).count());
    *text = remaining;
    prefix
}

/// Parses a width or precision: digits, or `*` to read it from the next argument.
fn parse_count(format: &mut &[u8], context: &mut BuiltinContext) -> TrapResult<i64> {
    if let Some(remaining) = format.strip_prefix(b"*") {
        *format = remaining;
        return Ok((context.next_argument()? as i32).into());
    }
    let digits = take_while(format, |byte| byte.is_ascii_digit()).iter();
    Ok(digits.fold(0i64, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into())))
}

fn check_field_limit(count: u64) -> TrapResult<usize> {
    let limit = limits::MAX_PRINTF_FIELD;
    usize::try_from(count).ok().filter(|&count| count <= limit).ok_or_else(|| {
        let message = format!("is given a width or precision past the limit of {limit}");
        Trap::new(message, "print it in parts")
    })
}

impl<'a> ConversionSpec<'a> {
    fn parse(format: &mut &'a [u8], context: &mut BuiltinContext) -> TrapResult<Self> {
        let flags = take_while(format, |byte| b"-+ #0".contains(&byte));
        let width = parse_count(format, context)?;
        let mut precision = None;
        if let Some(remaining) = format.strip_prefix(b".") {
            *format = remaining;
            precision = u64::try_from(parse_count(format, context)?).ok();
        }
        let bytes = match take_while(format, |byte| b"hlzjt".contains(&byte)) {
            b"hh" => 1,
            b"h" => 2,
            b"" => 4,
            _ => 8,
        };
        Ok(Self {
            flags,
            is_left_aligned: width < 0 || flags.contains(&b'-'),
            width: check_field_limit(width.unsigned_abs())?,
            precision: precision.map(check_field_limit).transpose()?,
            bytes,
        })
    }

    fn has_flag(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn format_sign(&self, is_negative: bool) -> String {
        let signs = [('-', is_negative), ('+', self.has_flag(b'+')), (' ', self.has_flag(b' '))];
        signs
            .into_iter()
            .filter(|&(_, is_applicable)| is_applicable)
            .take(1)
            .map(|(sign, _)| sign)
            .collect()
    }

    fn convert(
        &self,
        letter: Option<u8>,
        context: &mut BuiltinContext,
    ) -> TrapResult<FormattedField> {
        let mut field = match letter {
            Some(b'%') => FormattedField::from_text(b"%".to_vec()),
            Some(b'c') => FormattedField::from_text(vec![context.next_argument()? as u8]),
            Some(b's') => {
                let (address, max_length) =
                    (context.next_argument()?, self.precision.map(|max_length| max_length as u64));
                FormattedField::from_text(
                    context.memory.read_string(address, max_length.unwrap_or(u64::MAX))?,
                )
            }
            Some(b'p') => FormattedField::from_text(match context.next_argument()? {
                0 => b"(nil)".to_vec(),
                address => format!("{address:#x}").into_bytes(),
            }),
            Some(letter @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X')) => {
                self.format_integer(letter.to_ascii_lowercase(), context.next_argument()?)
            }
            Some(letter @ (b'f' | b'F' | b'e' | b'E' | b'g' | b'G')) => self.format_float(
                letter.to_ascii_lowercase(),
                f64::from_bits(context.next_argument()?),
            ),
            _ => {
                let letter = letter.as_slice().escape_ascii();
                let help = "the conversions are d i u o x X c s p f F e E g G and %";
                return Err(Trap::new(format!("does not know the conversion `%{letter}`"), help));
            }
        };
        if letter.is_some_and(|letter| letter.is_ascii_uppercase()) {
            field.prefix.make_ascii_uppercase();
            field.body.make_ascii_uppercase();
        }
        Ok(field)
    }

    fn format_integer(&self, letter: u8, bits: u64) -> FormattedField {
        let signed = matches!(letter, b'd' | b'i');
        let bits = extend_integer(bits, Width { bytes: self.bytes, signed });
        let digits = match letter {
            _ if bits == 0 => String::new(),
            b'o' => format!("{bits:o}"),
            b'x' => format!("{bits:x}"),
            b'u' => bits.to_string(),
            _ => bits.cast_signed().unsigned_abs().to_string(),
        };
        let mut min_digits = self.precision.unwrap_or(1);
        if letter == b'o' && self.has_flag(b'#') {
            min_digits = min_digits.max(digits.len() + 1);
        }
        let prefix = match letter {
            _ if signed => self.format_sign(bits.cast_signed() < 0),
            b'x' if self.has_flag(b'#') && bits != 0 => "0x".to_owned(),
            _ => String::new(),
        };
        let body = format!("{digits:0>min_digits$}").into_bytes();
        FormattedField { prefix, body, allows_zero_padding: self.precision.is_none() }
    }

    fn format_float(&self, letter: u8, number: f64) -> FormattedField {
        let (magnitude, precision) = (number.abs(), self.precision.unwrap_or(DEFAULT_PRECISION));
        let prefix = self.format_sign(number.is_sign_negative());
        if !number.is_finite() {
            let body = if number.is_nan() { b"nan" } else { b"inf" }.to_vec();
            return FormattedField { prefix, body, allows_zero_padding: false };
        }
        let (mut digits, exponent) = match letter {
            b'f' => (format!("{magnitude:.precision$}"), None),
            b'e' => format_scientific(magnitude, precision),
            _ => {
                let fraction_digits = precision.saturating_sub(1);
                match format_scientific(magnitude, fraction_digits) {
                    (_, Some(exponent)) if (-4..=fraction_digits as i32).contains(&exponent) => (
                        format!("{magnitude:.*}", (fraction_digits as i32 - exponent) as usize),
                        None,
                    ),
                    scientific_form => scientific_form,
                }
            }
        };
        match (self.has_flag(b'#'), digits.contains('.')) {
            (true, false) => digits.push('.'),
            (false, true) if letter == b'g' => {
                digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
            }
            _ => {}
        }
        digits.extend(exponent.map(|exponent| format!("e{exponent:+03}")));
        FormattedField { prefix, body: digits.into_bytes(), allows_zero_padding: true }
    }

    fn write_padded(&self, field: FormattedField, output: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(field.prefix.len() + field.body.len());
        let (left_padding, zeros, right_padding) =
            match (self.is_left_aligned, field.allows_zero_padding && self.has_flag(b'0')) {
                (true, _) => (0, 0, padding),
                (false, true) => (0, padding, 0),
                (false, false) => (padding, 0, 0),
            };
        output.extend(std::iter::repeat_n(b' ', left_padding).chain(field.prefix.bytes()));
        output.extend(std::iter::repeat_n(b'0', zeros).chain(field.body));
        output.extend(std::iter::repeat_n(b' ', right_padding));
    }
}

/// Returns the mantissa, with one digit before the decimal point, and the decimal exponent.
fn format_scientific(magnitude: f64, precision: usize) -> (String, Option<i32>) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().ok())
}
