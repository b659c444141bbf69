//! Why some bytes cannot be decoded at all.

use crate::model::{Diagnostic, DiagnosticKind};

/// The messages leave the file's name to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the file is empty: the profiler wrote no trace, or the copy failed")]
    Empty,
    #[error("the file holds only zeros in place of trace data: the GPU never wrote to the trace buffer")]
    ZeroFilled,
    #[error("the file is cut short: it ends after {length} bytes, before any trace data; copy or capture it again")]
    Cut { length: usize },
    #[error("not a thread trace: the file does not start with the header of any known AMD GPU")]
    Foreign,
    #[error("a thread trace's header is followed by something else ({damage}); capture it again")]
    Garbage { damage: Damage },
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Empty => DiagnosticKind::EmptyFile,
            Error::ZeroFilled => DiagnosticKind::ZeroFilledFile,
            Error::Foreign => DiagnosticKind::ForeignFile,
            Error::Cut { .. } | Error::Garbage { .. } => DiagnosticKind::UnreadableFile,
        };
        Self::new(kind, error.to_string())
    }
}

/// A token that no GPU writes. Tokens have no synchronisation marks, so nothing after it can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the token at byte {offset} {fault}")]
pub struct Damage {
    pub offset: usize,
    pub fault: &'static str,
}
