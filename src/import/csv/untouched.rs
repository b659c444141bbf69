//! Reads a sample by a short way if its line is exactly as rocprofv3 wrote it. Any other line is left to the general
//! reader, which gives the same samples and takes several times as long.
//!
//! Fields are taken off both ends of the line, so that the long strings between them are never searched.

use std::str::FromStr;

use foldhash::HashMap;

use super::columns::Column::{self, *};
use super::fields::take_line;
use super::header::Header;
use super::number::{is_rounded_full_mask, leading_digits};
use crate::import::sdk;
use crate::model::{self, Sample, SampleMethod, WaveSnapshot};

const COLUMNS: [Column; 10] = [
    SampleTime,
    ExecMask,
    DispatchId,
    Instruction,
    Source,
    CorrelationId,
    Issued,
    InstructionType,
    StallReason,
    WaveCount,
];

pub struct Reader<'a> {
    method: SampleMethod,
    types: Names<'a, model::InstructionType>,
    reasons: Names<'a, model::StallReason>,
}

impl<'a> Reader<'a> {
    /// `None` unless the header is rocprofv3's own.
    pub fn new(header: &Header) -> Option<Self> {
        let method = match header.names.len() {
            6 => SampleMethod::HostTrap,
            10 => SampleMethod::Stochastic,
            _ => return None,
        };
        let in_order = (0..header.names.len()).zip(COLUMNS).all(|(at, column)| header.position(column) == Some(at));
        (in_order && !header.saved_again).then(|| Self { method, types: Names::default(), reasons: Names::default() })
    }

    /// Takes a line off `text`, or leaves it as it is. `site` gets what stands within the site's outer quotes.
    #[inline]
    pub fn take_sample(&mut self, text: &mut &'a str, site: impl FnOnce(&str) -> Option<u32>) -> Option<Sample> {
        let mut rest = *text;
        let (line, true) = take_line(&mut rest)? else { return None };
        let mut line = Line(line);
        let time_ns = line.number_before(",")?;
        let exec_mask = line.number_before::<u64>(",").filter(|&mask| !is_rounded_full_mask(mask.into()))?;
        let dispatch_id = sdk::nonzero(line.number_before(",\"")?);
        let snapshot = if self.method == SampleMethod::Stochastic { Some(self.snapshot(&mut line)?) } else { None };
        let correlation_id = Some(line.number_after("\",")?);
        let site = site(line.0)?;
        *text = rest;
        Some(Sample { time_ns, exec_mask, dispatch_id, correlation_id, site, snapshot, ..Sample::default() })
    }

    #[inline(always)]
    fn snapshot(&mut self, line: &mut Line<'a>) -> Option<WaveSnapshot> {
        let wave_count = Some(line.number_after("\",")?);
        let stall_reason = Some(self.reasons.take_last(line, sdk::stall_reason)?);
        line.drop_last("\",")?;
        let instruction_type = Some(self.types.take_last(line, sdk::instruction_type)?);
        line.drop_last(",")?;
        let issued = line.number_after::<u8>(",")? != 0;
        Some(WaveSnapshot { issued, instruction_type, stall_reason, wave_count, ..WaveSnapshot::default() })
    }
}

/// The names met in a column, each with its opening quote. AMD's differ in their last eight bytes.
#[derive(Default)]
struct Names<'a, T>(HashMap<u64, (&'a str, T)>);

impl<'a, T: Copy> Names<'a, T> {
    #[inline(always)]
    fn take_last(&mut self, line: &mut Line<'a>, parse: fn(&str) -> Option<T>) -> Option<T> {
        let ending = u64::from_le_bytes(*line.0.as_bytes().last_chunk()?);
        if let Some(&(name, value)) = self.0.get(&ending) {
            return line.drop_last(name).map(|()| value);
        }
        let name = &line.0[line.0.rfind('"')?..];
        let value = parse(&name[1..])?;
        self.0.insert(ending, (name, value));
        line.drop_last(name).map(|()| value)
    }
}

/// What is left of a line.
struct Line<'a>(&'a str);

impl Line<'_> {
    #[inline(always)]
    fn number_before<T: TryFrom<u64>>(&mut self, end: &str) -> Option<T> {
        let (value, length) = leading_digits(self.0.as_bytes())?;
        self.0 = self.0.get(length..)?.strip_prefix(end)?;
        T::try_from(value).ok()
    }

    #[inline(always)]
    fn number_after<T: FromStr>(&mut self, start: &str) -> Option<T> {
        let (rest, number) = self.0.split_at_checked(self.0.bytes().rposition(|byte| !byte.is_ascii_digit())? + 1)?;
        self.0 = rest.strip_suffix(start)?;
        number.parse().ok()
    }

    #[inline(always)]
    fn drop_last(&mut self, expected: &str) -> Option<()> {
        self.0.strip_suffix(expected).map(|rest| self.0 = rest)
    }
}
