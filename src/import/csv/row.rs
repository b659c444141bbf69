//! A line's fields, by column and type. A column that is absent or empty gives `None`.

use super::columns::Column;
use super::fields::Field;
use super::header::Header;
use super::ledger::Ledger;
use super::number::{self, Unfit, Whole, is_missing, is_rounded_full_mask};

/// Why a line gives no record.
pub enum Flaw {
    Stray(String),
    /// It fails the whole file, since other numbers in it may have been misread.
    Ambiguous(String),
}

/// Spreadsheets keep 15 digits.
const SPREADSHEET_DIGITS: u32 = 15;

pub struct Row<'a> {
    pub header: &'a Header,
    pub fields: &'a [Field<'a>],
    /// It ends the file without a line end, so its last field may be cut.
    pub unterminated: bool,
    pub ledger: &'a mut Ledger,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn text(&self, column: Column) -> Option<&'a str> {
        self.text_at(self.header.position(column)?)
    }

    #[inline]
    fn text_at(&self, position: usize) -> Option<&'a str> {
        self.fields.get(position).map(|field| &**field).filter(|field| !field.is_empty())
    }

    /// Like [`Self::text`], but `NA` and the like give `None` too.
    pub fn value(&self, column: Column) -> Option<&'a str> {
        self.text(column).filter(|text| !is_missing(text))
    }

    pub fn process(&self) -> &'a str {
        self.header.process_column().and_then(|column| self.text(column)).unwrap_or_default()
    }

    pub fn belongs_to(&self, process: Option<&str>) -> bool {
        process.is_none_or(|process| process == self.process())
    }

    #[inline]
    pub fn integer<T: TryFrom<u128>>(&mut self, column: Column) -> Result<Option<T>, Flaw> {
        let Some(Whole { value, slack }) = self.whole(column)? else { return Ok(None) };
        if slack > 0 {
            self.note_rounding(column);
        }
        T::try_from(value).map(Some).map_err(|_| self.unfit(self.header.position(column), Unfit::OutOfRange))
    }

    #[inline]
    pub fn required<T: TryFrom<u128>>(&mut self, column: Column) -> Result<T, Flaw> {
        self.integer(column)?.ok_or_else(|| self.lacks(column))
    }

    #[inline]
    pub fn time(&mut self, column: Column) -> Result<Option<i64>, Flaw> {
        let time = match self.integer::<i64>(column) {
            // rocprof-compute averages the timestamps of its passes.
            Err(flaw @ Flaw::Stray(_)) => Some(self.text(column).and_then(number::without_fraction).ok_or(flaw)?),
            time => time?,
        };
        if self.header.saved_again
            && let Some(padding) = time.and_then(|time| padding(time.unsigned_abs().into()))
        {
            self.ledger.long_times += 1;
            if padding > 0 && self.text(column).and_then(number::digits).is_some() {
                let quoted = self.quoting(self.header.position(column));
                self.ledger.padded_times.add(self.ledger.lines, quoted);
            }
        }
        Ok(time)
    }

    /// 64 bits. What rounding made of all ones becomes all ones again.
    #[inline]
    pub fn mask(&mut self, column: Column) -> Result<u64, Flaw> {
        let Whole { value, mut slack } = self.whole(column)?.ok_or_else(|| self.lacks(column))?;
        let distance = value.abs_diff(u64::MAX.into());
        if is_rounded_full_mask(value) {
            slack = distance;
        } else if self.header.saved_again && value > 10u128.pow(19) {
            slack = slack.max(padding(value).unwrap_or(0));
        }
        if slack > 0 {
            self.note_rounding(column);
        }
        let mask = if distance <= slack { Ok(u64::MAX) } else { u64::try_from(value) };
        mask.map_err(|_| self.unfit(self.header.position(column), Unfit::OutOfRange))
    }

    /// A value that is no number is noted and left out, so that the row's other counters stay.
    pub fn counter(&mut self, position: usize) -> Result<Option<f64>, Flaw> {
        let Some(text) = self.text_at(position).filter(|text| !is_missing(text)) else { return Ok(None) };
        match number::real(text, self.header.decimal_mark) {
            Ok((value, shortened)) => {
                if shortened {
                    self.ledger.rounded.add(self.ledger.lines, self.quoting(Some(position)));
                }
                Ok(Some(value))
            }
            Err(Unfit::Ambiguous) => Err(self.unfit(Some(position), Unfit::Ambiguous)),
            Err(_) => {
                self.ledger.unread_counters.add(self.ledger.lines, self.quoting(Some(position)));
                Ok(None)
            }
        }
    }

    #[inline]
    fn whole(&self, column: Column) -> Result<Option<Whole>, Flaw> {
        let Some(text) = self.text(column) else { return Ok(None) };
        match number::digits(text) {
            Some(value) => Ok(Some(Whole { value: value.into(), slack: 0 })),
            None if is_missing(text) => Ok(None),
            None => number::whole(text, self.header.decimal_mark)
                .map(Some)
                .map_err(|unfit| self.unfit(self.header.position(column), unfit)),
        }
    }

    fn note_rounding(&mut self, column: Column) {
        self.ledger.rounded.add(self.ledger.lines, self.quoting(self.header.position(column)));
    }

    pub fn lacks(&self, column: Column) -> Flaw {
        self.rejects(column, "but every record has one")
    }

    pub fn rejects(&self, column: Column, why: &str) -> Flaw {
        Flaw::Stray(format!("{}, {why}", self.quoting(self.header.position(column))()))
    }

    #[cold]
    fn unfit(&self, position: Option<usize>, unfit: Unfit) -> Flaw {
        let field = self.quoting(position)();
        match unfit {
            Unfit::NotANumber => Flaw::Stray(format!("{field}, which is not a number")),
            Unfit::NotWhole => Flaw::Stray(format!("{field}, which is not a whole number")),
            Unfit::OutOfRange => Flaw::Stray(format!("{field}, which is out of range")),
            Unfit::Ambiguous => Flaw::Ambiguous(format!("{field}, where the mark could be for decimals or thousands")),
        }
    }

    /// Describes a field, if it comes to that.
    fn quoting(&self, position: Option<usize>) -> impl FnOnce() -> String + use<'a> {
        let name = position.and_then(|position| self.header.names.get(position)).map_or("a field", String::as_str);
        let text = position.and_then(|position| self.text_at(position));
        move || match text {
            Some(text) => format!("{name} is {:?}", &text[..text.floor_char_boundary(40)]),
            None => format!("{name} is empty"),
        }
    }
}

/// For a number of more digits than a spreadsheet keeps: the unit of the last one kept if only zeros follow, else 0.
fn padding(value: u128) -> Option<u128> {
    let unit = 10u128.pow(value.checked_ilog10()?.checked_sub(SPREADSHEET_DIGITS)? + 1);
    Some(if value.is_multiple_of(unit) { unit } else { 0 })
}
