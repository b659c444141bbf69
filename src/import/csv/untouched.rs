//! Reads a sample in one pass if its line is exactly as rocprofv3 wrote it. Any other line is left to the general
//! reader, which gives the same samples and takes twice as long.

use memchr::memchr;

use super::columns::Column::{self, *};
use super::header::Header;
use super::number::{is_rounded_full_mask, leading_digits};
use super::sites::Sites;
use crate::import::sdk;
use crate::model::{Sample, SampleMethod, WaveSnapshot};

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

/// `None` unless the header is rocprofv3's own.
pub fn layout(header: &Header) -> Option<SampleMethod> {
    let method = match header.names.len() {
        6 => SampleMethod::HostTrap,
        10 => SampleMethod::Stochastic,
        _ => return None,
    };
    let in_order = (0..header.names.len()).zip(COLUMNS).all(|(at, column)| header.position(column) == Some(at));
    (in_order && !header.saved_again).then_some(method)
}

/// Takes a line off `text`, or leaves it as it is.
#[inline]
pub fn take_sample<'a>(text: &mut &'a str, method: SampleMethod, sites: &mut Sites<'a>) -> Option<Sample> {
    let mut line = Cursor(text);
    let time_ns = line.number_before(",")?;
    let exec_mask = line.number_before::<u64>(",").filter(|&mask| !is_rounded_full_mask(mask.into()))?;
    let dispatch_id = sdk::nonzero(line.number_before(",\"")?);
    let strings = line.0;
    let (instruction, source) = (line.text_before("\",\"")?, line.text_before("\",")?);
    let correlation_id = Some(line.number_before("")?);
    let snapshot = if method == SampleMethod::Stochastic { Some(line.snapshot()?) } else { None };
    line.skip("\n").or_else(|| line.skip("\r\n"))?;

    let both = strings.get(..instruction.len() + 3 + source.len())?;
    let site = sites.position_of_written(both, instruction.len())?;
    *text = line.0;
    Some(Sample { time_ns, exec_mask, dispatch_id, correlation_id, site, snapshot, ..Sample::default() })
}

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn snapshot(&mut self) -> Option<WaveSnapshot> {
        self.skip(",")?;
        Some(WaveSnapshot {
            issued: self.number_before::<u8>(",\"")? != 0,
            instruction_type: Some(sdk::instruction_type(self.text_before("\",\"")?)?),
            stall_reason: Some(sdk::stall_reason(self.text_before("\",")?)?),
            wave_count: Some(self.number_before("")?),
            ..WaveSnapshot::default()
        })
    }

    #[inline(always)]
    fn number_before<T: TryFrom<u64>>(&mut self, end: &str) -> Option<T> {
        let (value, length) = leading_digits(self.0.as_bytes())?;
        self.0 = self.0.get(length..)?.strip_prefix(end)?;
        T::try_from(value).ok()
    }

    /// Up to the next quote, with which `end` starts.
    #[inline(always)]
    fn text_before(&mut self, end: &str) -> Option<&'a str> {
        let (text, rest) = self.0.split_at_checked(memchr(b'"', self.0.as_bytes())?)?;
        self.0 = rest.strip_prefix(end)?;
        Some(text)
    }

    #[inline(always)]
    fn skip(&mut self, expected: &str) -> Option<()> {
        self.0.strip_prefix(expected).map(|rest| self.0 = rest)
    }
}
