//! Finds a file's header among its first lines, and from it the separator and the format.

use super::Format;
use super::columns::{Column, hardware_counter};
use super::fields::{Field, split, take_line, unwrapped};
use super::number::{DecimalMark, is_missing};
use crate::model::Enumeration;

const SEPARATORS: [u8; 4] = *b",;\t|";

/// The header starts within this much text.
const SEARCHED_BYTES: usize = 16 * 1024;

/// This many lines show how the file writes numbers.
const PREVIEWED_LINES: usize = 50;

pub struct Header {
    pub format: Format,
    pub separator: u8,
    /// Without the empty ones at the end.
    pub names: Vec<String>,
    /// rocprofv3's columns, but not with its quotes and commas.
    pub saved_again: bool,
    /// Each line is one quoted cell.
    pub wrapped: bool,
    pub decimal_mark: DecimalMark,
    positions: [Option<usize>; Column::ALL.len()],
    /// Columns of words, such as notes that a user added.
    wordy: Vec<bool>,
}

pub struct Found<'a> {
    pub header: Header,
    pub above: Vec<&'a str>,
    pub below: &'a str,
}

impl Header {
    pub fn find(text: &str) -> Option<Found<'_>> {
        let (mut above, mut below) = (Vec::new(), text);
        while text.len() - below.len() < SEARCHED_BYTES {
            let (line, _) = take_line(&mut below)?;
            let plain = SEPARATORS.into_iter().find_map(|separator| Self::parse(line, separator));
            let wrapped = || Some(Self { wrapped: true, saved_again: true, ..Self::parse(&unwrapped(line), b',')? });
            if let Some(mut header) = plain.or_else(wrapped) {
                header.preview(below);
                return Some(Found { header, above, below });
            }
            above.push(line);
        }
        None
    }

    fn parse(line: &str, separator: u8) -> Option<Self> {
        memchr::memchr(separator, line.as_bytes())?;
        let mut names = Vec::new();
        split(line, separator, &mut names);
        names.truncate(names.iter().rposition(|name| !name.is_empty())? + 1);
        let mut positions = [None; Column::ALL.len()];
        for (position, name) in names.iter().enumerate() {
            if let Some(column) = Column::called(name) {
                positions[column.index()].get_or_insert(position);
            }
        }
        let names = names.into_iter().map(String::from).collect();
        let mut header = Self {
            format: Format::Derived,
            separator,
            names,
            saved_again: false,
            wrapped: false,
            decimal_mark: DecimalMark::Unknown,
            positions,
            wordy: Vec::new(),
        };
        header.format = header.format()?;
        let as_rocprofv3_writes = separator == b',' && line.starts_with('"');
        header.saved_again = !as_rocprofv3_writes && !header.has(Column::GpuId);
        Some(header)
    }

    fn preview(&mut self, mut below: &str) {
        let lines = std::iter::from_fn(|| take_line(&mut below)).take(PREVIEWED_LINES);
        let mut rows = Vec::new();
        for (line, _) in lines {
            let mut fields = Vec::new();
            split(line, self.separator, &mut fields);
            rows.extend((fields.len() >= self.names.len()).then_some(fields));
        }
        self.decimal_mark = DecimalMark::of(rows.iter().flatten().map(|field| &**field), self.separator);
        let numeric =
            |field: &Field| field.bytes().any(|byte| byte.is_ascii_digit()) && !field.starts_with(char::is_alphabetic);
        let wordy = |position: usize| {
            let mut filled = rows.iter().map(|row| &row[position]).filter(|field| !is_missing(field)).peekable();
            filled.peek().is_some() && !filled.any(numeric)
        };
        self.wordy = (0..self.names.len()).map(wordy).collect();
    }

    fn format(&self) -> Option<Format> {
        use Column::*;
        let all = |columns: &[Column]| columns.iter().all(|&column| self.has(column));
        let any = |columns: &[Column]| columns.iter().any(|&column| self.has(column));
        let numbered = self.has(KernelName) && any(&[DispatchId, Index]);
        let sized = any(&[DispatchId, Index]) && any(&[Grid, GridX]) && any(&[Workgroup, WorkgroupX]);
        let timed = all(&[KernelName, Start, End]);
        if self.has(SampleTime) && any(&[ExecMask, Instruction]) {
            Some(Format::Samples)
        } else if all(&[Instruction, Hits, Latency]) && any(&[Vaddr, LoadAddress, Line])
            || all(&[CodeObject, Vaddr]) && any(&[Hits, Latency])
            || all(&[LoadAddress, Hits]) && any(&[Instruction, Latency])
        {
            Some(Format::Listing)
        } else if all(&[NodeId, AgentType]) || all(&[Architecture, ComputeUnits]) {
            Some(Format::Agents)
        } else if any(&[CounterName, CounterValue]) {
            // Counters that are streamed have one timestamp in a row, and are no totals of a launch.
            (all(&[DispatchId, CounterName, CounterValue]) && !self.has(Timestamp)).then_some(Format::Counters)
        } else if numbered && self.has(GpuId) && self.counter_columns().next().is_some() {
            Some(Format::Counters)
        } else if timed && any(&[DispatchId, Index, AgentId])
            || numbered && self.has(GpuId)
            || sized && !self.has(KernelName)
        {
            Some(Format::KernelTrace)
        } else {
            all(&[Name, Calls]).then_some(Format::Derived)
        }
    }

    /// The name of a column that the format needs and the file lacks.
    pub fn lacking(&self) -> Option<&'static str> {
        use Column::*;
        let needed: &[_] = match self.format {
            Format::Samples => &[(ExecMask, "Exec_Mask"), (Instruction, "Instruction")],
            Format::Listing => &[(Instruction, "Instruction"), (Hits, "Hitcount"), (Latency, "Latency")],
            Format::KernelTrace => &[(KernelName, "Kernel_Name")],
            _ => &[],
        };
        needed.iter().find(|&&(column, _)| !self.has(column)).map(|&(_, name)| name)
    }

    pub fn producer(&self) -> &'static str {
        use Column::*;
        if self.has(AgentId) || self.has(NodeId) || self.has(SampleTime) {
            "rocprofv3"
        } else if !self.has(QueueId) || self.has(KernelId) {
            "rocprof-compute"
        } else if self.has(Index) {
            "rocprof"
        } else {
            "rocprofv2"
        }
    }

    #[inline]
    pub fn position(&self, column: Column) -> Option<usize> {
        self.positions[column.index()]
    }

    pub fn has(&self, column: Column) -> bool {
        self.position(column).is_some()
    }

    /// In a file with a column for each counter, their positions and names.
    pub fn counter_columns(&self) -> impl Iterator<Item = (usize, String)> {
        // rocprof-compute joins its passes side by side, and numbers the columns that repeat: `wave_size_1`.
        let describes_launch = |name: &str| Column::called(name.trim_end_matches(char::is_numeric)).is_some();
        let is_identifier = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_[].".contains(letter))
        };
        self.names.iter().enumerate().filter_map(move |(position, name)| {
            let is_metric = is_identifier(name) && !describes_launch(name) && self.wordy.get(position) != Some(&true);
            Some((position, hardware_counter(name).or_else(|| is_metric.then(|| name.clone()))?))
        })
    }

    /// The position of the text that can hold any character.
    pub fn free_text(&self) -> Option<usize> {
        [Column::KernelName, Column::Source].into_iter().find_map(|column| self.position(column))
    }

    /// The column that tells processes apart. rocprof-compute merges its passes, whose processes are one program.
    pub fn process_column(&self) -> Option<Column> {
        let merged = self.has(Column::GpuId) && self.has(Column::CounterName);
        [Column::Guid, Column::ProcessId].into_iter().find(|&column| self.has(column) && !merged)
    }
}

/// Whether `head` ends within a header of counters, which can be so long that the launch's columns come after it.
pub fn is_long_counter_header(head: &str) -> bool {
    const TELLING_COUNT: usize = 100;
    let last_line = head.rsplit(['\n', '\r']).next().unwrap_or_default();
    let names = last_line.split(SEPARATORS.map(char::from)).map(|name| name.trim_matches([' ', '"']));
    last_line.len() > SEARCHED_BYTES / 4 && names.filter_map(hardware_counter).count() >= TELLING_COUNT
}
