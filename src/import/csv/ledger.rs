//! Accounts for a file's lines: the records, and what was wrong with the rest.

use crate::import::InputFile;
use crate::model::{Diagnostic, DiagnosticKind};

/// Of a file, or of a chunk of it.
#[derive(Default)]
pub struct Ledger {
    pub lines: i64,
    pub records: i64,
    /// Lines above the header that hold too little to be a record.
    pub titles: i64,
    pub strays: Tally,
    pub cut: Tally,
    pub ambiguous: Tally,
    pub unread_counters: Tally,
    pub rounded: Tally,
    /// Timestamps of more digits than a spreadsheet keeps, and those of them that end in zeros from there on.
    pub long_times: i64,
    pub padded_times: Tally,
}

/// How often something happened, and the first time.
#[derive(Default)]
pub struct Tally {
    count: i64,
    first_line: i64,
    first_cause: String,
}

impl Tally {
    pub fn add(&mut self, line: i64, cause: impl FnOnce() -> String) {
        if self.count == 0 {
            (self.first_line, self.first_cause) = (line, cause());
        }
        self.count += 1;
    }

    fn append(&mut self, later: Self, lines_before: i64) {
        if self.count == 0 {
            (self.first_line, self.first_cause) = (lines_before + later.first_line, later.first_cause);
        }
        self.count += later.count;
    }

    fn first(&self) -> String {
        format!("line {}: {}", self.first_line, self.first_cause)
    }
}

/// Fewer timestamps could all end in zeros by chance.
const PADDED_TIMES_TO_TELL: i64 = 4;

impl Ledger {
    /// Adds the next chunk's. Fails if a number in it can be read in two ways.
    pub fn append(&mut self, later: Self, file: &InputFile) -> Result<(), Diagnostic> {
        self.strays.append(later.strays, self.lines);
        self.cut.append(later.cut, self.lines);
        self.ambiguous.append(later.ambiguous, self.lines);
        self.unread_counters.append(later.unread_counters, self.lines);
        self.rounded.append(later.rounded, self.lines);
        self.padded_times.append(later.padded_times, self.lines);
        self.long_times += later.long_times;
        self.records += later.records;
        self.lines += later.lines;
        if self.ambiguous.count > 0 {
            let advice = "save it with commas between fields, decimal points and no thousands separators";
            return Err(file.unreadable(format!("{}; {advice}", self.ambiguous.first())));
        }
        Ok(())
    }

    /// What to tell the user once the whole file is read. Fails if it has rows and none is a record.
    pub fn findings(mut self, file: &InputFile) -> Result<Vec<Diagnostic>, Diagnostic> {
        use DiagnosticKind::*;
        if self.records == 0 && self.strays.count > 0 {
            return Err(file.unreadable(format!("no row is a record ({})", self.strays.first())));
        }
        if self.long_times >= PADDED_TIMES_TO_TELL && self.padded_times.count == self.long_times {
            self.rounded.append(self.padded_times, 0);
        }
        // A title alone is no finding, as nothing can be lost with it.
        if self.strays.count > 0 {
            self.strays.count += self.titles;
        }
        let kinds = [
            (StrayRows, self.strays, "lines that are no records were left out", ""),
            (CutFile, self.cut, "the file is cut short", "; the records before that line were kept"),
            (DamagedFile, self.unread_counters, "counter values that are no numbers were left out", ""),
            (
                RoundedNumbers,
                self.rounded,
                "numbers were rounded, as by a spreadsheet",
                "; use the profiler's own file",
            ),
        ];
        let mut findings = Vec::new();
        for (kind, tally, what, advice) in kinds.into_iter().filter(|(_, tally, ..)| tally.count > 0) {
            let more = if tally.count > 1 { format!(", and {} more", tally.count - 1) } else { String::new() };
            findings
                .push(file.problem(kind, format!("{what} ({}{more}){advice}", tally.first())).counting(tally.count));
        }
        if self.records == 0 {
            findings.push(file.problem(NoRecords, "it has a header and no rows"));
        }
        Ok(findings)
    }
}
