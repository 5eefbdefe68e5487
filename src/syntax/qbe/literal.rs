//! The values of number and string tokens.

/// Decimal, wrapping modulo 2^64.
pub fn parse_integer(text: &str) -> Option<u64> {
    let digits = text.strip_prefix('-');
    let magnitude = digits.unwrap_or(text).chars().try_fold(0u64, |sum, digit| {
        Some(sum.wrapping_mul(10).wrapping_add(digit.to_digit(10)?.into()))
    })?;
    Some(if digits.is_some() { magnitude.wrapping_neg() } else { magnitude })
}

/// The bits of `s_…` or `d_…`.
pub fn parse_float(text: &str) -> Option<u64> {
    let (prefix, number) = text.split_at(2);
    let hex = parse_hex_float(number);
    Some(match prefix {
        "s_" => hex.map(|value| value as f32).or_else(|| number.parse().ok())?.to_bits().into(),
        _ => hex.or_else(|| number.parse().ok())?.to_bits(),
    })
}

/// Parses a C hexadecimal float such as `0x1.8p3`, which the standard library does not support.
fn parse_hex_float(text: &str) -> Option<f64> {
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let unsigned_text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let remaining =
        unsigned_text.strip_prefix("0x").or_else(|| unsigned_text.strip_prefix("0X"))?;
    let (digits, exponent) = remaining.split_once(['p', 'P']).unwrap_or((remaining, "0"));
    let (integer_part, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if integer_part.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in integer_part.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits that no longer fit only set the sticky bit for rounding.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // Two factors, because the whole power of two may be out of range when the result is not.
    let exponent = exponent.clamp(-2044, 2046);
    let compute_power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    Some(
        sign * mantissa as f64
            * compute_power_of_two(exponent / 2)
            * compute_power_of_two(exponent - exponent / 2),
    )
}

/// The bytes of a quoted string, with the escapes of the GNU assembler.
pub fn parse_string(quoted: &str) -> Vec<u8> {
    let mut remaining = quoted[1..quoted.len() - 1].bytes().peekable();
    let mut bytes = Vec::new();
    while let Some(byte) = remaining.next() {
        let Some(escape) = remaining.next_if(|_| byte == b'\\') else {
            bytes.push(byte);
            continue;
        };
        let mut parse_digits = |mut value: u8, radix: u8, max_digits: usize| {
            for _ in 0..max_digits {
                let digit =
                    remaining.peek().and_then(|&next| char::from(next).to_digit(radix.into()));
                let Some(digit) = digit else { break };
                value = value.wrapping_mul(radix).wrapping_add(digit as u8);
                remaining.next();
            }
            value
        };
        bytes.push(match escape {
            b'b' => 8,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 11,
            b'f' => 12,
            b'r' => b'\r',
            b'0'..=b'7' => parse_digits(escape - b'0', 8, 2),
            b'x' | b'X' => parse_digits(0, 16, usize::MAX),
            other => other,
        });
    }
    bytes
}

/// The inverse of [`parse_string`].
pub fn quote_string(bytes: &[u8]) -> String {
    let escaped_parts = bytes.iter().map(|&byte| match byte {
        b'\n' => "\\n".to_owned(),
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped_parts.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_wrap() {
        assert_eq!(parse_integer("18446744073709551615"), parse_integer("-1"));
        assert_eq!(parse_integer("18446744073709551617"), Some(1));
        assert_eq!(parse_integer("0x10"), None);
    }

    #[test]
    fn parses_floats_like_scanf() {
        let cases = [
            ("d_1", 1.0),
            ("d_.5", 0.5),
            ("d_+1e-3", 1e-3),
            ("d_-inf", f64::NEG_INFINITY),
            ("d_0x1p3", 8.0),
            ("d_-0x1.8p-1", -0.75),
            ("d_0x1p-1074", 5e-324),
            ("d_0x1.fffffffffffffp1023", f64::MAX),
            ("d_0x1.00000000000008000001p0", 1.0 + f64::EPSILON),
            ("d_0x1p99999", f64::INFINITY),
        ];
        for (text, value) in cases {
            assert_eq!(parse_float(text), Some(value.to_bits()), "{text}");
        }
        assert_eq!(parse_float("s_0.1"), Some(0.1f32.to_bits().into()));
        assert_eq!([parse_float("d_"), parse_float("d_0x"), parse_float("s_1.2.3")], [None; 3]);
    }

    #[test]
    fn quoting_round_trips_every_byte() {
        assert_eq!(parse_string(r#""a\n\0\1012\x41\"\\é""#), b"a\n\0A2A\"\\\xc3\xa9");
        let all_bytes: Vec<u8> = (0..=255).collect();
        assert_eq!(parse_string(&quote_string(&all_bytes)), all_bytes);
    }
}
