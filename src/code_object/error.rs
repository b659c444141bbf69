//! Why bytes could not be read as code. The caller adds the file's name.

use crate::model::{DiagnosticKind, limits};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("the file holds only zeros")]
    ZeroFilled,
    #[error("neither an ELF file nor an offload bundle")]
    Foreign,
    #[error("not an AMDGPU code object: it is an ELF file for another machine")]
    OtherMachine,
    #[error("the {what} is cut short: it needs {needed} bytes and has {found}")]
    Cut { what: &'static str, needed: u64, found: u64 },
    #[error("the {what} is damaged: {cause}")]
    Damaged { what: &'static str, cause: String },
    #[error("the offload bundle has {what} {number}, which this version of wavelake does not know")]
    Unsupported { what: &'static str, number: u16 },
    #[error("it decompresses to more than the limit of {} GiB", limits::MOST_DECOMPRESSED_BYTES >> 30)]
    TooLarge,
    #[error(
        "it decompresses to more than the limit of {} MiB or {} times its size",
        limits::DECOMPRESSED_BYTES >> 20,
        limits::EXPANSION
    )]
    TooCompressed,
    #[error("it has a symbol longer than the limit of {} MiB", limits::NAME_BYTES >> 20)]
    LongSymbol,
    #[error("its debug information has a path longer than the limit of {} bytes", limits::PATH_BYTES)]
    LongPath,
    #[error("its debug information has functions inlined deeper than the limit of {}", limits::INLINE_DEPTH)]
    DeepInlining,
}

impl Error {
    pub(super) fn damaged(what: &'static str, cause: impl ToString) -> Self {
        Self::Damaged { what, cause: cause.to_string() }
    }

    pub fn kind(&self) -> DiagnosticKind {
        match self {
            Self::Empty => DiagnosticKind::EmptyFile,
            Self::ZeroFilled => DiagnosticKind::ZeroFilledFile,
            Self::Foreign | Self::OtherMachine => DiagnosticKind::ForeignFile,
            Self::Cut { .. } => DiagnosticKind::CutFile,
            Self::Damaged { .. } => DiagnosticKind::DamagedFile,
            Self::Unsupported { .. }
            | Self::TooLarge
            | Self::TooCompressed
            | Self::LongSymbol
            | Self::LongPath
            | Self::DeepInlining => DiagnosticKind::UnreadableFile,
        }
    }

    /// For bytes that start with no known magic.
    pub(super) fn unrecognised(bytes: &[u8]) -> Self {
        match bytes {
            [] => Self::Empty,
            _ if bytes.iter().all(|&byte| byte == 0) => Self::ZeroFilled,
            _ => Self::Foreign,
        }
    }
}

/// What may still be decompressed from one file.
#[derive(Default)]
pub(super) struct Allowance(u64);

impl Allowance {
    pub fn of(file: &[u8]) -> Self {
        Self(limits::expanded(file.len() as u64, limits::DECOMPRESSED_BYTES))
    }

    pub fn draw(&mut self, bytes: u64) -> Result<(), Error> {
        if bytes > limits::MOST_DECOMPRESSED_BYTES {
            return Err(Error::TooLarge);
        }
        self.0 = self.0.checked_sub(bytes).ok_or(Error::TooCompressed)?;
        Ok(())
    }
}

/// The `size` bytes at `offset` of a `what`, or the error that says it is cut.
pub(super) fn part<'a>(what: &'static str, bytes: &'a [u8], offset: u64, size: u64) -> Result<&'a [u8], Error> {
    let (needed, found) = (offset.saturating_add(size), bytes.len() as u64);
    if needed > found {
        return Err(Error::Cut { what, needed, found });
    }
    Ok(&bytes[offset as usize..needed as usize])
}
