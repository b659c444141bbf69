//! Finds a file's header among its first lines, and from it the separator and the format.

use super::Format;
use super::columns::Column;
use super::fields::{split, take_line};
use crate::model::Enumeration;

const SEPARATORS: [u8; 4] = *b",;\t|";

/// The header starts within this much text.
const SEARCHED_BYTES: usize = 16 * 1024;

pub struct Header {
    pub format: Format,
    pub separator: u8,
    /// Without the empty ones at the end.
    pub names: Vec<String>,
    /// rocprofv3's columns, but not with its quotes and commas.
    pub saved_again: bool,
    positions: [Option<usize>; Column::ALL.len()],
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
            if let Some(header) = SEPARATORS.into_iter().find_map(|separator| Self::parse(line, separator)) {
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
        let mut header = Self { format: Format::Derived, separator, names, saved_again: false, positions };
        header.format = header.format()?;
        let as_rocprofv3_writes = separator == b',' && line.starts_with('"');
        header.saved_again = !as_rocprofv3_writes && !header.has(Column::GpuId);
        Some(header)
    }

    fn format(&self) -> Option<Format> {
        use Column::*;
        let all = |columns: &[Column]| columns.iter().all(|&column| self.has(column));
        let any = |columns: &[Column]| columns.iter().any(|&column| self.has(column));
        let numbered = self.has(KernelName) && any(&[DispatchId, Index]);
        let timed = all(&[KernelName, Start, End]);
        if all(&[SampleTime, ExecMask, Instruction]) {
            Some(Format::Samples)
        } else if all(&[Instruction, Hits, Latency]) && any(&[Vaddr, LoadAddress, Line]) {
            Some(Format::Listing)
        } else if all(&[NodeId, AgentType]) || all(&[Architecture, ComputeUnits]) {
            Some(Format::Agents)
        } else if any(&[CounterName, CounterValue]) {
            // Counters that are streamed have one timestamp in a row, and are no totals of a launch.
            (all(&[DispatchId, CounterName, CounterValue]) && !self.has(Timestamp)).then_some(Format::Counters)
        } else if numbered && self.has(GpuId) && self.counter_columns().next().is_some() {
            Some(Format::Counters)
        } else if timed && any(&[DispatchId, Index, AgentId]) || numbered && self.has(GpuId) {
            Some(Format::KernelTrace)
        } else {
            all(&[Name, Calls]).then_some(Format::Derived)
        }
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

    /// In a file with a column for each counter, those columns.
    pub fn counter_columns(&self) -> impl Iterator<Item = (usize, &str)> {
        // rocprof-compute joins its passes side by side, and numbers the columns that repeat: `wave_size_1`.
        let describes_launch = |name: &str| Column::called(name.trim_end_matches(char::is_numeric)).is_some();
        let is_identifier = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_[].".contains(letter))
        };
        let names = self.names.iter().map(String::as_str).enumerate();
        names.filter(move |(_, name)| is_identifier(name) && !describes_launch(name))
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

    /// Spreadsheets separate by semicolons where the comma marks decimals. Tabs say nothing.
    pub fn decimal_mark(&self) -> Option<char> {
        match self.separator {
            b',' => Some('.'),
            b';' => Some(','),
            _ => None,
        }
    }
}
