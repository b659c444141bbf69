//! What was lost, cut, unmatched or missing.

use super::enumeration;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub kind: DiagnosticKind,
    /// The cause and what the user can do, without the file's name.
    pub message: String,
    /// The input that it concerns. Readers that take bytes leave it to their caller.
    pub file: Option<String>,
    /// How many waves, records or rows it concerns.
    pub count: Option<i64>,
}

impl Diagnostic {
    pub fn new(kind: DiagnosticKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), file: None, count: None }
    }

    pub fn counting(self, count: i64) -> Self {
        Self { count: Some(count), ..self }
    }

    pub fn in_file(self, file: impl Into<String>) -> Self {
        Self { file: Some(file.into()), ..self }
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.file {
            Some(file) => write!(formatter, "{file}: {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}

enumeration! {
    pub enum Severity {
        /// Answers are whole.
        Note = "note",
        /// Answers lack something.
        Warning = "warning",
        /// A file could not be read.
        Error = "error",
    }
}

enumeration! {
    pub enum DiagnosticKind {
        EmptyFile = "empty_file",
        ZeroFilledFile = "zero_filled_file",
        ForeignFile = "foreign_file",
        UnreadableFile = "unreadable_file",
        DamagedFile = "damaged_file",
        CutFile = "cut_file",
        LostData = "lost_data",
        IncompleteWaves = "incomplete_waves",
        UnknownAddresses = "unknown_addresses",
        MissingCodeObject = "missing_code_object",
        AmbiguousCodeObject = "ambiguous_code_object",
        WrongCodeObject = "wrong_code_object",
        MatchedCodeObject = "matched_code_object",
        MatchedSource = "matched_source",
        UnusedCodeObject = "unused_code_object",
        NoTracedWaves = "no_traced_waves",
        NoInstructions = "no_instructions",
        TracingStalled = "tracing_stalled",
        Repaired = "repaired",
        NoDebugInfo = "no_debug_info",
        NoRecords = "no_records",
        EmptyProfile = "empty_profile",
        StrayRows = "stray_rows",
        RoundedNumbers = "rounded_numbers",
        MissingWaves = "missing_waves",
        Copy = "copy",
        MissingFile = "missing_file",
        SkippedLink = "skipped_link",
        NoMeasurements = "no_measurements",
    }
}

impl DiagnosticKind {
    pub fn severity(self) -> Severity {
        use DiagnosticKind::*;
        match self {
            EmptyFile | ZeroFilledFile | ForeignFile | UnreadableFile | NoMeasurements => Severity::Error,
            DamagedFile | CutFile | LostData | IncompleteWaves | UnknownAddresses | MissingCodeObject
            | AmbiguousCodeObject | WrongCodeObject | SkippedLink | MissingFile | MissingWaves | RoundedNumbers
            | StrayRows | EmptyProfile => Severity::Warning,
            NoRecords | MatchedCodeObject | UnusedCodeObject | MatchedSource | Copy | NoTracedWaves
            | NoInstructions | TracingStalled | Repaired | NoDebugInfo => Severity::Note,
        }
    }
}
