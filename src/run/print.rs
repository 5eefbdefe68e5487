//! The `print` of Bril and the course notations. Formatting matches Bril's reference interpreter.

use super::Run;
use super::operation::Input;
use super::trap::{Trap, TrapResult};
use crate::ir::ValueType;
use crate::ir::semantics::Type;

/// The digits after the point.
const FRACTION_DIGITS: usize = 17;
/// Enough fraction digits to print every double exactly.
const EXACT_DIGITS: usize = 1100;

impl Run {
    pub(super) fn print_values(&mut self, values: &[(Input, Type)]) -> TrapResult<()> {
        let texts = values.iter().map(|(input, ty)| format_value(self.read_number(input)?, *ty));
        let line = texts.collect::<TrapResult<Vec<_>>>()?.join(" ") + "\n";
        self.memory.print(line.as_bytes())
    }

    pub(super) fn print_word(&mut self, address: &Input) -> TrapResult<()> {
        let word = self.read_word(self.compute_word_address(address, 0)?).cast_signed();
        self.memory.print(format!("{word}\n").as_bytes())
    }
}

fn format_value(bits: u64, ty: Type) -> TrapResult<String> {
    Ok(match ty {
        Type::Boolean => (bits != 0).to_string(),
        Type::Character => {
            let character = u32::try_from(bits).ok().and_then(char::from_u32);
            let format_message =
                || format!("prints {}, which is not the number of a character", bits.cast_signed());
            character
                .ok_or_else(|| Trap::new(format_message(), "check what `int2char` was given"))?
                .into()
        }
        Type::Base(ValueType::Double) => format_float(f64::from_bits(bits)),
        _ => bits.cast_signed().to_string(),
    })
}

/// Matches JavaScript's `toFixed`, or `toExponential` for very large or very small magnitudes.
fn format_float(number: f64) -> String {
    let magnitude = number.abs();
    if !number.is_finite() {
        return number.to_string().replace("inf", "Infinity");
    }
    if magnitude == 0.0 || 1e-10 < magnitude && magnitude < 1e10 {
        return round_half_away_from_zero(|digits| format!("{number:.digits$}"));
    }
    let format_scientific = |digits| format!("{number:.digits$e}");
    let scientific_text = format_scientific(FRACTION_DIGITS);
    let exponent = scientific_text.split_once('e').map_or("", |(_, exponent)| exponent);
    let mantissa = round_half_away_from_zero(|digits| {
        format_scientific(digits).split('e').next().unwrap_or("").to_owned()
    });
    format!("{mantissa}e{}{exponent}", if exponent.starts_with('-') { "" } else { "+" })
}

/// JavaScript rounds ties away from zero, and Rust to even. A tie's decimal expansion ends in 25
/// or 75, and the two modes differ only for 25.
fn round_half_away_from_zero(format_with_digits: impl Fn(usize) -> String) -> String {
    let extended_text = format_with_digits(FRACTION_DIGITS + 1);
    match extended_text.strip_suffix("25") {
        Some(prefix) if format_with_digits(EXACT_DIGITS).trim_end_matches('0') == extended_text => {
            format!("{prefix}3")
        }
        _ => format_with_digits(FRACTION_DIGITS),
    }
}
