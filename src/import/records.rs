//! One way in to the formats that hold dispatches, counters, samples and GPUs.

use anyhow::Result;

use super::{InputFile, csv, results_json, rocminfo, rocpd, sdk};
use crate::model::{CounterValue, Diagnostic, Run, SampleBatch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    ResultsJson,
    Rocpd,
    Csv(csv::Format),
    Rocminfo,
}

impl Format {
    /// From a file's first bytes, and the same as text.
    pub fn recognise(head: &[u8], text: &str) -> Option<Self> {
        if rocpd::recognise(head) {
            Some(Self::Rocpd)
        } else if results_json::recognise(head) {
            Some(Self::ResultsJson)
        } else {
            csv::recognise(text).map(Self::Csv).or_else(|| rocminfo::recognise(text).then_some(Self::Rocminfo))
        }
    }

    /// Where several files hold the same fact, the one of the lowest rank says most about it.
    pub fn rank(self) -> u8 {
        match self {
            Self::ResultsJson => 0,
            Self::Rocpd => 1,
            Self::Csv(csv::Format::KernelTrace) => 2,
            Self::Csv(_) => 3,
            Self::Rocminfo => 4,
        }
    }

    /// It holds nothing of any one run.
    pub fn describes_machine(self) -> bool {
        matches!(self, Self::Rocminfo | Self::Csv(csv::Format::Agents))
    }

    /// Its samples say where in which code object they lie.
    pub fn has_addresses(self) -> bool {
        matches!(self, Self::ResultsJson | Self::Rocpd)
    }

    /// One for each process in the file.
    pub fn runs(self, file: &InputFile) -> Result<Vec<Run>, Diagnostic> {
        let runs = match self {
            Self::ResultsJson => results_json::runs(file),
            Self::Rocpd => rocpd::runs(file),
            Self::Csv(format) => csv::runs(file, format),
            Self::Rocminfo => rocminfo::read(file).map(|run| vec![run]),
        }?;
        sdk::check_processes(file, runs.len()).map(|()| runs)
    }

    /// Streams the samples of one of the file's runs, and returns what was wrong with them.
    pub fn samples(
        self,
        file: &InputFile,
        run: &Run,
        sink: &mut dyn FnMut(&SampleBatch) -> Result<()>,
    ) -> Result<Vec<Diagnostic>> {
        let process = run.process.as_deref();
        match self {
            Self::ResultsJson => results_json::samples(file, process, sink),
            Self::Rocpd => rocpd::samples(file, process, sink),
            Self::Csv(_) => csv::samples(file, process, sink),
            Self::Rocminfo => Ok(Vec::new()),
        }
    }

    /// The same for its counters.
    pub fn counters(
        self,
        file: &InputFile,
        run: &Run,
        sink: &mut dyn FnMut(CounterValue) -> Result<()>,
    ) -> Result<Vec<Diagnostic>> {
        let process = run.process.as_deref();
        match self {
            Self::ResultsJson => results_json::counters(file, process, sink),
            Self::Rocpd => rocpd::counters(file, process, sink),
            Self::Csv(_) => csv::counters(file, process, sink),
            Self::Rocminfo => Ok(Vec::new()),
        }
    }
}
