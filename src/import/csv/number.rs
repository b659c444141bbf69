//! Numbers as rocprof and spreadsheets write them. Whole numbers never pass through floating point.

use itertools::Itertools;

/// Why a field is not the number that its column needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    NotANumber,
    NotWhole,
    OutOfRange,
    /// As `1,234`, which is one or a thousand.
    Ambiguous,
}

#[derive(Clone, Copy)]
pub struct Whole {
    pub value: u128,
    /// How far off the true value can be. 0 if it is exact.
    pub slack: u128,
}

/// What marks decimals in a file. It decides what `1,234` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// Other numbers of the file leave no doubt.
    Shown(char),
    /// It goes with the file's separator.
    Usual(char),
    Unknown,
}

impl DecimalMark {
    /// From some of a file's fields. Spreadsheets separate by semicolons where the comma marks decimals.
    pub fn of<'a>(fields: impl Iterator<Item = &'a str>, separator: u8) -> Self {
        match (fields.filter_map(shown_mark).all_equal_value(), separator) {
            (Ok(mark), _) => Self::Shown(mark),
            (_, b',') => Self::Usual('.'),
            (_, b';') => Self::Usual(','),
            _ => Self::Unknown,
        }
    }

    fn likely(self) -> Option<char> {
        match self {
            Self::Shown(mark) | Self::Usual(mark) => Some(mark),
            Self::Unknown => None,
        }
    }
}

/// The point for `0.5` and for `1,234,567`.
fn shown_mark(text: &str) -> Option<char> {
    let at = text.rfind(['.', ','])?;
    let number = Decimal::parse(text, |_| None).ok()?;
    Some(if text[at..].starts_with('.') == number.floating { '.' } else { ',' })
}

/// The most that floating point holds exactly.
const EXACT_IN_FLOAT: u128 = 1 << 53;

/// Whether it is one of the ways to write that there is no value.
pub fn is_missing(text: &str) -> bool {
    ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"].iter().any(|missing| missing.eq_ignore_ascii_case(text))
}

/// As 18446744073709552000, which floating point makes of 64 ones, or a spreadsheet's 18446744073709500000.
#[inline]
pub fn is_rounded_full_mask(value: u128) -> bool {
    (1..200_000).contains(&value.abs_diff(u64::MAX.into())) && value.is_multiple_of(1000)
}

/// Plain digits, which nearly every field is.
#[inline]
pub fn digits(text: &str) -> Option<u64> {
    leading_digits(text.as_bytes()).filter(|&(_, length)| length == text.len()).map(|(value, _)| value)
}

/// The number that `bytes` start with, and its length. It takes eight digits at a time while it can.
#[inline]
pub fn leading_digits(bytes: &[u8]) -> Option<(u64, usize)> {
    let (mut value, mut rest) = (0u64, bytes);
    while let Some((&eight, after)) = rest.split_first_chunk()
        && let Some(digits) = eight_digits(eight)
    {
        (value, rest) = (value.checked_mul(100_000_000)?.checked_add(digits)?, after);
    }
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        (value, rest) = (value.checked_mul(10)?.checked_add((digit - b'0').into())?, after);
    }
    (rest.len() < bytes.len()).then_some((value, bytes.len() - rest.len()))
}

/// Joins neighbouring digits into pairs, those into fours, and those into one.
#[inline]
fn eight_digits(text: [u8; 8]) -> Option<u64> {
    let each = |byte| u64::from_le_bytes([byte; 8]);
    let ones = u64::from_le_bytes(text) ^ each(b'0');
    if (ones | ones.wrapping_add(each(6))) & each(0xf0) != 0 {
        return None;
    }
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff)
}

/// Of `1248227792617386.5`.
pub fn without_fraction(text: &str) -> Option<i64> {
    let (integer, fraction) = text.split_once(['.', ','])?;
    integer.parse().ok().filter(|_| all_digits(integer) && all_digits(fraction))
}

pub fn whole(text: &str, decimal_mark: DecimalMark) -> Result<Whole, Unfit> {
    if let Some(hex) = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        return u128::from_str_radix(hex, 16).map(|value| Whole { value, slack: 0 }).map_err(|_| Unfit::NotANumber);
    }
    // Where only whole numbers stand, a mark that is not the file's decimal mark groups thousands.
    let number = Decimal::parse(text, |mark| decimal_mark.likely().map(|decimal| mark == decimal))?;
    let digits = number.digits.parse::<u128>().map_err(|_| Unfit::OutOfRange)?;
    let scale = 10u128.checked_pow(number.exponent.unsigned_abs()).ok_or(Unfit::OutOfRange)?;
    if number.negative && digits != 0 {
        return Err(Unfit::OutOfRange);
    }
    if number.exponent > 0 {
        return Ok(Whole { value: digits.checked_mul(scale).ok_or(Unfit::OutOfRange)?, slack: scale });
    }
    let value = digits / scale;
    let was_float = number.floating && (text.contains(['e', 'E']) || value as f64 as u128 == value);
    let slack = if was_float && value > EXACT_IN_FLOAT { value / EXACT_IN_FLOAT } else { 0 };
    if digits.is_multiple_of(scale) { Ok(Whole { value, slack }) } else { Err(Unfit::NotWhole) }
}

/// Also says whether a spreadsheet shortened it.
pub fn real(text: &str, decimal_mark: DecimalMark) -> Result<(f64, bool), Unfit> {
    if decimal_mark.likely() == Some('.')
        && !text.contains('E')
        && let Ok(value) = text.parse::<f64>()
    {
        return if value.is_finite() { Ok((value, false)) } else { Err(Unfit::OutOfRange) };
    }
    let number = Decimal::parse(text, |mark| match decimal_mark {
        DecimalMark::Shown(decimal) => Some(mark == decimal),
        _ => (decimal_mark == DecimalMark::Usual(mark)).then_some(true),
    })?;
    let value = format!("{}e{}", number.digits, number.exponent).parse::<f64>().map_err(|_| Unfit::NotANumber)?;
    let signed = if number.negative { -value } else { value };
    if value.is_finite() { Ok((signed, number.exponent > 0 && text.contains('E'))) } else { Err(Unfit::OutOfRange) }
}

/// `digits` times ten to the `exponent`.
struct Decimal {
    negative: bool,
    digits: String,
    exponent: i32,
    /// It has a fraction or an exponent.
    floating: bool,
}

impl Decimal {
    /// `is_decimal` is asked about a mark that could also group thousands.
    fn parse(text: &str, is_decimal: impl Fn(char) -> Option<bool>) -> Result<Self, Unfit> {
        // `="12"` and `'12` keep a spreadsheet from rounding.
        let text = text.trim_matches(['=', '"', '\'']).trim();
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, Some(exponent.parse::<i16>().map_err(|_| Unfit::NotANumber)?)),
            None => (unsigned, None),
        };
        let (integer, fraction) = match mantissa.rfind(['.', ',']) {
            Some(at) if exponent.is_some() || ends_integer(mantissa, at, is_decimal)? => {
                (&mantissa[..at], &mantissa[at + 1..])
            }
            _ => (mantissa, ""),
        };
        if !(all_digits(integer) || is_grouped(integer)) || !all_digits(fraction) {
            return Err(Unfit::NotANumber);
        }
        let digits = integer.chars().chain(fraction.chars()).filter(char::is_ascii_digit).collect::<String>();
        let decimals = i16::try_from(fraction.len()).ok().filter(|_| !digits.is_empty()).ok_or(Unfit::NotANumber)?;
        Ok(Self {
            negative: text.starts_with('-'),
            digits,
            exponent: i32::from(exponent.unwrap_or(0)) - i32::from(decimals),
            floating: exponent.is_some() || decimals > 0,
        })
    }
}

/// Whether the last point or comma, which is `at`, marks decimals.
fn ends_integer(mantissa: &str, at: usize, is_decimal: impl Fn(char) -> Option<bool>) -> Result<bool, Unfit> {
    if !is_grouped(mantissa) {
        Ok(true)
    } else if all_digits(&mantissa[..at]) {
        mantissa[at..].chars().next().and_then(is_decimal).ok_or(Unfit::Ambiguous)
    } else {
        Ok(false)
    }
}

/// As `1,234,567`, with one kind of mark.
fn is_grouped(text: &str) -> bool {
    let is_mark = |mark: &char| mark.is_whitespace() || ",.'’".contains(*mark);
    let Some(mark) = text.chars().find(is_mark) else { return false };
    let mut groups = text.split(mark);
    let leads = |group: &str| (1..=3).contains(&group.len()) && all_digits(group) && !group.starts_with('0');
    groups.next().is_some_and(leads) && groups.all(|group| group.len() == 3 && all_digits(group))
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
